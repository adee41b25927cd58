"""Sliding a bank of filters quickly: copy the windows out as columns, and take one matrix product.

The copying costs more than the product. So it is done in blocks that stay in the cache, windows that overlap
on the first axis share their copies, and so do the slices that a large filter is first cut into.
"""

from collections.abc import Iterator
from itertools import product
from math import inf, prod
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.indices import index_table
from lcnn_viz.core.windows import PowerTensor

BLOCK_VALUES = 1 << 18
RUN_COST = 12  # Starting to copy a run of neighbouring cells costs as much as copying this many.
SHORTEST_ROW = 32  # A row of fewer windows is not worth a product of its own.
FEWEST_ROWS = 8  # In a block whose rows share copies.


def slide(tensor: Floats, windows: PowerTensor, bank: Floats) -> Floats:
    """Entry [n, γ] is the sum of window γ times filter n of the bank."""
    axes = min(range(1, windows.rank + 1), key=lambda axes: _cost(windows, len(bank), axes))
    return _whole(tensor, windows, bank) if axes == windows.rank else _by_slices(tensor, windows, bank, axes)


def _whole(tensor: Floats, windows: PowerTensor, bank: Floats) -> Floats:
    weights, crops = bank.reshape(len(bank), -1), windows.crop(tensor)
    maps = np.empty((len(bank), *windows.counts))
    most = max(BLOCK_VALUES // _copied(windows), 256)
    for block in blocks(windows.counts, most, _shares_rows(windows)):
        _multiply(weights, crops[block], windows, out=maps[:, *block])
    return maps


def _by_slices(tensor: Floats, windows: PowerTensor, bank: Floats, axes: int) -> Floats:
    """A filter is the sum of its slices that span the first `axes`. Slide them; shift and add their maps."""
    shape, sizes, rest = windows.padded_shape, windows.filter_shape, windows.padded_shape[axes:]
    ones = (1,) * len(rest)
    thin = PowerTensor(shape, sizes[:axes] + ones, windows.stride[:axes] + ones, 0, windows.dilation)
    crops = thin.crop(np.ascontiguousarray(windows.pad(tensor)))
    shifts = index_table(windows.taps[axes:][::-1], rest[::-1]).tolist()  # In reading order.
    slices = bank.reshape(len(bank), -1, len(shifts)).transpose(2, 0, 1).reshape(len(shifts) * len(bank), -1)
    stops: list[Any] = [
        slice(0, firsts[-1] + 1, step or 1)
        for firsts, step in zip(windows.firsts, windows.stride, strict=True)
    ]

    maps = np.empty((len(bank), *windows.counts))
    most = max(BLOCK_VALUES // (prod(rest) * (_copied(thin) + len(slices))), 1)
    for block in blocks(windows.counts[:axes], most, _shares_rows(thin)):
        target = maps[:, *block]
        parts = np.empty((len(shifts), *target.shape[: axes + 1], *rest))
        _multiply(slices, crops[block], thin, out=parts.reshape(len(slices), *parts.shape[2:]))
        total, *others = parts.reshape(len(shifts), -1)
        for other, shift in zip(others, shifts[1:], strict=True):
            total[:-shift] += other[shift:]  # What wraps round an edge lands where no window stops.
        target[...] = parts[0][..., *stops[axes:]]
    return maps


def _multiply(weights: Floats, crops: Floats, windows: PowerTensor, out: Floats) -> None:
    """Each row of weights times each of these windows."""
    rank, (filters, cells) = windows.rank, weights.shape
    if _shares_rows(windows):
        columns = _rows(crops, windows)
    elif _is_deep(windows):
        columns = np.ascontiguousarray(crops).reshape(1, -1, cells).mT
    else:
        by_cell = crops.transpose(*range(rank, 2 * rank), *range(rank))
        columns = np.ascontiguousarray(by_cell).reshape(1, cells, -1)
    np.matmul(weights, columns, out=out.reshape((filters, len(columns), -1), copy=False).swapaxes(0, 1))


def _rows(crops: Floats, windows: PowerTensor) -> Floats:
    """A matrix of columns for each row of windows. They overlap in memory, as the windows do."""
    rank, size, stride = windows.rank, windows.filter_shape[0], windows.stride[0]
    by_cell = crops.transpose(0, *range(rank, 2 * rank), *range(1, rank))
    height = (len(crops) - 1) * stride + size
    copy = np.ascontiguousarray(as_strided(by_cell, (height, *by_cell.shape[2:]), by_cell.strides[1:]))
    copy = copy.reshape(height, -1, prod(crops.shape[1:rank]))
    shape = len(crops), size * copy.shape[1], copy.shape[2]
    return np.ndarray(shape, float, copy, strides=(stride * copy[0].nbytes, copy[0, 0].nbytes, copy.itemsize))


def _is_deep(windows: PowerTensor) -> bool:
    """Whether the filter's last axis gives longer runs to copy than the map's, as channels do."""
    return windows.filter_shape[-1] > max(windows.counts[-1], 4)


def _shares_rows(windows: PowerTensor) -> bool:
    overlap = 0 < windows.stride[0] < windows.filter_shape[0] and windows.dilation[0] == 1
    return overlap and prod(windows.counts[1:]) >= SHORTEST_ROW and not _is_deep(windows)


def _copied(windows: PowerTensor) -> int:
    """How many values are copied for each window."""
    sizes = windows.filter_shape
    return prod(sizes[1:]) * (windows.stride[0] if _shares_rows(windows) else sizes[0])


def _cost(windows: PowerTensor, filters: int, axes: int) -> float:
    """Roughly how many values are moved, if the filters' slices span this many axes."""
    sizes, counts = windows.filter_shape, windows.counts
    run = RUN_COST / max(sizes[-1], counts[-1])
    if axes == windows.rank:
        return prod(sizes) * windows.size * (1 + run + filters / 16)
    cells, slices, rest = prod(sizes[:axes]), filters * prod(sizes[axes:]), prod(windows.padded_shape[axes:])
    if rest * (cells + slices) > 8 * BLOCK_VALUES:
        return inf
    columns = prod(counts[:axes]) * rest
    return columns * (cells + 2 * slices + cells * slices / 16) + filters * windows.size * (1 + run) + 200_000


def blocks(counts: Shape, most: int, tall: bool = False) -> Iterator[tuple[Any, ...]]:
    """Cut the grid of windows into boxes of about `most`. Within a row, a box is one run in reading order."""
    if not counts:
        yield ()
        return
    rows = max(most // prod(counts[1:]), min(FEWEST_ROWS, counts[0], most) if tall else 1)
    inner = list(blocks(counts[1:], most // rows))
    for first, box in product(range(0, counts[0], rows), inner):
        yield slice(first, first + rows), *box
