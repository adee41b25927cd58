"""Scaling one channel of a picture. It needs NumPy alone, so a browser gets the same numbers as the app.

The steps and their single precision are Pillow's, which made the numbers of the first links.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats

GAP = 3  # Blocks are averaged first, which is quick, until the picture is about this many times too large.


class Kernel(NamedTuple):
    """How much an old pixel counts, by its distance in new pixels."""

    reach: float
    weight: Callable[[Floats], Floats]


_FLAT, _WAVE = float(np.float32(0.54)), float(np.float32(0.46))
HAMMING = Kernel(1, lambda x: np.sinc(x) * (_FLAT + _WAVE * np.cos(np.pi * x)) * (abs(x) < 1))
BOX = Kernel(0.5, lambda x: ((x > -0.5) & (x <= 0.5)).astype(np.float64))


def fitted(size: tuple[int, ...], side: int) -> tuple[int, int]:
    """The same proportions, with this longest side."""
    first, second = (max(1, round(n * side / max(size))) for n in size)
    return first, second


def shrunk_plane(plane: Floats, side: int) -> Floats:
    """Scaled down if it must be to fit in side×side."""
    if max(plane.shape) <= side:
        return plane
    shape = fitted(plane.shape, side)
    down, across = (max(1, int(old / new / GAP)) for old, new in zip(plane.shape, shape, strict=True))
    extent = plane.shape[0] / down, plane.shape[1] / across
    return resampled(_block_means(_single(plane), down, across), shape, HAMMING, extent)


def resampled(
    plane: Floats, shape: tuple[int, int], kernel: Kernel, extent: tuple[float, float] | None = None
) -> Floats:
    """`extent` is the plane's size, if its last row or column is only a part of one.

    >>> resampled(np.array([[0.0, 1.0, 1.0, 1.0]]), (1, 2), BOX)
    array([[0.5, 1. ]])
    """
    height, width = extent or plane.shape
    narrow = _resized_rows(_single(plane).T, shape[1], width, kernel).T
    return _resized_rows(narrow, shape[0], height, kernel)


def _resized_rows(plane: Floats, count: int, extent: float, kernel: Kernel) -> Floats:
    """Each new row is a weighted mean of the old rows around its centre."""
    step = float(np.float32(extent)) / count
    centres, reach = (np.arange(count)[:, None] + 0.5) * step, kernel.reach * max(step, 1)
    rows = (centres - reach + 0.5).astype(int).clip(0) + np.arange(2 * int(np.ceil(reach)) + 1)
    inside = rows < np.minimum((centres + reach + 0.5).astype(int), len(plane))
    weights = kernel.weight((rows - centres + 0.5) * (1 / max(step, 1))) * inside
    weights /= weights.sum(axis=1, keepdims=True)
    total = np.zeros((count, plane.shape[1]))
    for row, weight in zip(rows.clip(max=len(plane) - 1).T, weights.T, strict=True):
        total += plane[row] * weight[:, None]
    return _single(total)


def _block_means(plane: Floats, down: int, across: int) -> Floats:
    for size in (across, down):
        starts = np.arange(0, plane.shape[1], size)
        plane = (np.add.reduceat(plane, starts, axis=1) / np.diff(starts, append=plane.shape[1])).T
    return plane


def _single(values: Floats) -> Floats:
    return values.astype(np.float32).astype(np.float64)
