"""Bicubic resizing, as models expect their inputs. The lessons' own pictures go through scaling.py."""

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text


def as_picture(given: ArrayLike) -> Floats:
    """H×W×1 or H×W×3, from 0 to 1. Bytes are divided by 255; any other wider range is squeezed in."""
    values = as_tensor(given, "The picture")
    if values.ndim < 2 or values.shape[2:] not in ((), (1,), (3,)):
        raise InputError(f"It is {shape_text(values.shape)}, but a picture is H×W, or H×W×3 in colour.")
    limits.PICTURE_SIDE.check(max(values.shape), "The picture")
    white = 255 if np.asarray(given).dtype == np.uint8 else max(values.max(), 1)
    black = min(values.min(), 0)
    return np.atleast_3d((values - black) / (white - black))


def resized(picture: Floats, scale: float) -> Floats:
    """An H×W or H×W×3 picture at `scale` times its size. Bicubic, so values can overshoot a little.

    >>> resized(np.ones((40, 20, 3)), 0.25).shape
    (10, 5, 3)
    """
    rows, columns = (cubic_weights(n, max(1, round(n * scale))) for n in picture.shape[:2])
    return mixed(picture, rows, columns)


def middle_square(picture: Floats, side: int, short_side: int) -> Floats:
    """The middle side×side of the picture, once it is resized so that its shorter side is `short_side`."""
    weights = []
    for old in picture.shape[:2]:
        new = old * short_side // min(picture.shape[:2])
        first = round((new - side) / 2)
        weights.append(cubic_weights(old, new, slice(first, first + side)))
    return mixed(picture, *weights)


def mixed(picture: Floats, rows: Floats, columns: Floats) -> Floats:
    """Each new row is a weighted sum of the old rows, and then each new column of the old columns."""
    return np.tensordot(columns, np.tensordot(rows, picture, (1, 0)), (1, 1)).swapaxes(0, 1)


def cubic_weights(old: int, new: int, kept: slice = slice(None)) -> Floats:
    """Entry [new pixel, old pixel], for the new pixels that are kept. Shrinking widens Keys's cubic."""
    centres = (np.array(range(new)[kept]) + 0.5) * old / new
    d = abs(np.arange(old) + 0.5 - centres[:, None]) / max(old / new, 1)
    weights = np.where(d < 1, (1.5 * d - 2.5) * d * d + 1, -0.5 * (d - 1) * (d - 2) ** 2 * (d < 2))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
