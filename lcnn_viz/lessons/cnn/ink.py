"""Drawing a digit the way the data set was made: ink on 32×32 dots, counted in blocks of 4×4."""

from collections.abc import Sequence

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.data.ink import find_ink
from lcnn_viz.data.photos import channel
from lcnn_viz.data.scaling import BOX, resampled
from lcnn_viz.data.strokes import distance_to_line

CELLS, DOTS_PER_CELL = 8, 4
DOTS = CELLS * DOTS_PER_CELL
PEN_RADIUS = 0.72  # In cells.


def with_stroke(drawing: int, start: Sequence[float], end: Sequence[float]) -> int:
    """A drawing has one bit per dot. The stroke's ends are (across, down), in cells."""
    down, across = (np.indices((DOTS, DOTS)) + 0.5) / DOTS_PER_CELL
    inked = distance_to_line(across + 1j * down, complex(*start), complex(*end)) <= PEN_RADIUS
    return drawing | int.from_bytes(np.packbits(inked).tobytes())


def drawn_digit(drawing: int) -> Floats:
    """Each cell's share of inked dots.

    >>> drawn_digit(with_stroke(0, (3.5, 0), (3.5, 8)))[0]
    array([0.  , 0.  , 0.25, 1.  , 0.25, 0.  , 0.  , 0.  ])
    """
    dots = np.unpackbits(np.frombuffer(drawing.to_bytes(DOTS * DOTS // 8), np.uint8))
    return np.asarray(dots.reshape(CELLS, DOTS_PER_CELL, CELLS, DOTS_PER_CELL).mean(axis=(1, 3)))


def pictured_digit(picture: Floats) -> Floats:
    """A picture of one digit, dark on light or light on dark, as ink from 0 to 1 on 8×8 cells.

    One of another size is cropped to its ink and centred, and fills the height as the data set's digits do.
    """
    if picture.ndim < 2 or picture.shape[2:] not in ((), (3,)):
        raise InputError(f"It is {shape_text(picture.shape)}, but a digit is a picture, or a table of 8×8.")
    grey = channel(picture, "grey")
    if grey.shape == (CELLS, CELLS):
        ink = abs(grey - np.median(np.concatenate([grey[[0, -1]], grey[:, [0, -1]]], axis=None)))
    elif (inked := find_ink(picture)) is None:
        ink = np.zeros((CELLS, CELLS))
    else:
        margin = max(len(inked) - inked.shape[1], 0) // 2

        ink = resampled(np.pad(inked, [(0, 0), (margin, margin)]).astype(np.float64), (CELLS, CELLS), BOX)
    if not ink.any():
        raise InputError("It is all one colour, or nearly. Write one digit on plain paper, with a thick pen.")
    return np.asarray((ink / ink.max()).round(2))
