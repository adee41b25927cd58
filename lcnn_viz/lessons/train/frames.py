"""A picture at every epoch of a run, sent so that a growing run adds only its newest epochs."""

from collections.abc import Sequence
from math import ceil, prod, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Floats
from lcnn_viz.drawing.cnn.diagram import ink_scale
from lcnn_viz.player import CELL, Expr, Grid, Scale, concat, span, table
from lcnn_viz.player.wire_format import LONG

MOST_CELLS = 6400  # Of one picture. A larger one shows every few rows and columns.
SHADES = 127  # On each side of 0, so that a cell takes one byte.
STRONG = 90  # The percentile of sizes from which a cell has the full colour.
TALLEST_STRIP = 2.5


def folded(tensor: NDArray[Any]) -> NDArray[Any]:
    """Any tensor as a picture: the first half of its axes run down, and the rest across. A clip has its
    frames side by side.

    >>> [folded(np.zeros(shape)).shape for shape in ((24,), (7, 7, 4), (6, 6, 6, 6), (200, 200))]
    [(1, 24), (7, 28), (36, 36), (67, 67)]
    """
    every = ceil(sqrt(tensor.size / MOST_CELLS))
    return tensor.reshape(prod(tensor.shape[: tensor.ndim // 2]), -1, order="F")[::every, ::every]


def colour_planes(picture: Floats) -> Floats:
    """Its red, green and blue along the first axis, each thinned as `folded` thins it."""
    return np.array([folded(picture[..., channel]) for channel in range(3)])


def colours_at(epoch: Expr, frames: Sequence[Floats], low: float, high: float) -> Expr:
    """The values of a Grid with `rgb` set. A frame has a row each for red, green and blue."""
    shares = ((np.array(frames) - low) / (high - low or 1)).clip(0, 1).reshape(len(frames), -1)
    levels, cells = _row_at(epoch, np.rint(SHADES * shares)) * 2, frames[0].shape[1]
    return levels[CELL] + levels[CELL + cells] * 256 + levels[CELL + 2 * cells] * 256**2


def heighten(grid: Grid, room: float) -> None:
    """Signals are one cell high, so their cells grow downwards into the room, and keep their width."""
    if grid.shape[0] == 1:
        height = max(grid.zoom, min(room / grid.height, TALLEST_STRIP))
        grid.aspect, grid.zoom = grid.aspect * grid.zoom / height, height


def scale_of(frames: Sequence[Floats]) -> Scale:
    """One for all epochs. It leaves out the few peaks, which would dim everything else."""
    values = np.array(frames)
    strong = np.percentile(abs(values[values != 0]), STRONG) if values.any() else 0
    return ink_scale(values.clip(-strong, strong))


def frame_at(epoch: Expr, frames: Sequence[Floats]) -> Expr:
    """The vector `frames[epoch]`, as precisely as a colour shows it."""
    units = abs(np.array(frames)).max(axis=1) / SHADES
    return _row_at(epoch, np.rint(frames / np.where(units, units, 1)[:, None])) * table(units)[epoch]


def _row_at(epoch: Expr, rows: Floats) -> Expr:
    """A long table travels once, by its digest. So every few rows get one, which no later row changes."""
    size, together = rows.shape[1], ceil(LONG / rows.shape[1])
    filled = np.pad(rows, ((0, -len(rows) % together), (0, 0)))  # A short table would not be kept.
    tables = (table(each.T) for each in filled.reshape(-1, together, size))
    start, chosen = epoch % together * size, epoch // together
    return concat(*(each[start + span(chosen.equals(n) * size)] for n, each in enumerate(tables)))
