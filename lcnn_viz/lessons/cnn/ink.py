"""Digits as the data set has them: ink on 32×32 dots, counted in blocks of 4×4."""

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.data.ink import find_ink
from lcnn_viz.data.photos import channel
from lcnn_viz.data.scaling import BOX, resampled

CELLS, DOTS_PER_CELL = 8, 4
DOTS = CELLS * DOTS_PER_CELL


def drawn_digit(drawing: int) -> Floats:
    """Each cell's share of inked dots. A link's drawing has one bit per dot, row by row.

    >>> drawn_digit(0xF1)[-1]
    array([0.    , 0.    , 0.    , 0.    , 0.    , 0.    , 0.25  , 0.0625])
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
