"""Any drawn or photographed digit, made to look like MNIST's: 28×28, from 0 to 1, white on black."""

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats, Mask
from lcnn_viz.data.ink import find_ink, middle_lines, widened
from lcnn_viz.data.resizing import resized
from lcnn_viz.data.strokes import Strokes, stroke_picture

SIDE, BOX = 28, 20  # MNIST fits each digit in a box of 20×20, and puts its centre of mass in the middle.
LINES_SIDE, PEN_RADIUS = 76, 5  # A pen of 11 pixels in 86 is one of 2.6 in the box, as is usual in MNIST.
SMALLEST_DRAWING = 0.03  # Of the square's side. Anything less is a tap.


def digit_from_strokes(strokes: Strokes) -> Floats | None:
    """None if nothing is drawn.

    >>> digit = digit_from_strokes((((0.9, 0.1), (0.9, 0.2)),))
    >>> digit.shape, int(digit.any(axis=1).sum()), digit_from_strokes(())
    ((28, 28), 20, None)
    """
    points = np.concatenate([np.zeros((0, 2)), *strokes])
    if not points.size or (size := np.ptp(points, axis=0).max()) < SMALLEST_DRAWING:
        return None
    filling = tuple(tuple((stroke - points.min(axis=0)) / size) for stroke in strokes)
    return _as_in_mnist(stroke_picture(filling, LINES_SIDE, pen=1.5 / LINES_SIDE) >= 0.5)


def digit_from_picture(picture: ArrayLike) -> Floats | None:
    """From an H×W or H×W×3 picture of one digit, dark on light or light on dark. None if it is empty."""
    ink = find_ink(picture)
    return None if ink is None else _as_in_mnist(middle_lines(ink))


def _as_in_mnist(lines: Mask) -> Floats:
    """Thin lines of any size: traced with MNIST's pen, scaled into the box, and centred."""
    points = np.argwhere(lines)
    points -= points.min(axis=0)
    points = (points * (LINES_SIDE - 1) / max(points.max(), 1)).round().astype(int)
    page = np.zeros(points.max(axis=0) + 1, bool)
    page[*points.T] = True
    ink = widened(page, PEN_RADIUS).astype(float)
    return _centred(resized(ink, BOX / max(ink.shape)).clip(0, 1).round(2))


def _centred(box: Floats) -> Floats:
    """Moved by whole pixels, and never over the edge."""
    centre = (np.indices(box.shape) * box).sum(axis=(1, 2)) / box.sum()
    spare = np.subtract(SIDE, box.shape)
    before = (SIDE / 2 - centre).round().astype(int).clip(0, spare)
    return np.pad(box, np.column_stack([before, spare - before]))
