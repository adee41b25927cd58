"""Sliding a bank of filters: copy the windows out as columns, and take one matrix product.

`plainly` does just that. On a large input the copying costs more than the product, so the others copy less,
in blocks that stay in the cache. All give the same maps.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.indices import index_table
from lcnn_viz.core.windows import PowerTensor

BLOCK_VALUES = 1 << 18
FEW_WINDOWS = 1000
SHORTEST_ROW = 32  # A row of fewer windows is not worth a product of its own.
FEWEST_ROWS = 8  # In a block whose rows share copies.

windows_of = lru_cache(maxsize=128)(PowerTensor)  # On a small input, the checks take longer than the sums.


def plainly(tensor: Floats, windows: PowerTensor, bank: Floats) -> Floats:
    """Entry [n, γ] is the sum of window γ times filter n of the bank (Definition 11).

    >>> plainly(np.array([1, 2, 3]), PowerTensor((3,), (2,)), np.array([[1, 10], [1, -1]]))
    array([[21, 32],
           [-1, -1]])
    """
    columns = windows.crop(tensor).reshape(windows.size, -1).T
    rows = bank.reshape(len(bank), -1)
    return (rows @ columns).reshape(len(bank), *windows.counts)


def slide(tensor: Floats, windows: PowerTensor, bank: Floats) -> Floats:
    """The same maps, by the way that suits the sizes."""
    if windows.size <= FEW_WINDOWS and windows.size * bank[0].size <= BLOCK_VALUES // 4:
        return plainly(tensor, windows, bank)
    if axes := _axes_of_slices(windows, len(bank)):
        return by_slices(tensor, windows, bank, axes)
    if windows.rank > 2 and windows.counts[-1] == 1:  # Channels do not slide, but the axis before them may.
        swapped = _with_last_axes_swapped(windows)
        if axes := _axes_of_slices(swapped, len(bank)):
            return by_slices(tensor.mT, swapped, bank.mT, axes).mT
    return in_blocks(tensor, windows, bank)


def in_blocks(tensor: Floats, windows: PowerTensor, bank: Floats) -> Floats:
    weights, crops = bank.reshape(len(bank), -1), windows.crop(tensor)
    maps = np.empty((len(bank), *windows.counts))
    most = max(BLOCK_VALUES // _copied(windows), 256)
    for block in blocks(windows.counts, most, _shares_rows(windows)):
        _multiply(weights, crops[block], windows, out=maps[:, *block])
    return maps


def by_slices(tensor: Floats, windows: PowerTensor, bank: Floats, axes: int) -> Floats:
    """A filter is the sum of its slices that span the first `axes`. Slide them; shift and add their maps.

    The other axes have stride 1.
    """
    shape, rest = windows.padded_shape, windows.padded_shape[axes:]
    thin = windows_of(
        shape, windows.filter_shape[:axes] + (1,) * len(rest), windows.stride, 0, windows.dilation
    )
    crops = thin.crop(np.ascontiguousarray(windows.pad(tensor)))
    shifts = index_table(windows.taps[axes:][::-1], rest[::-1]).tolist()  # In reading order.
    slices = bank.reshape(len(bank), -1, len(shifts)).transpose(2, 0, 1).reshape(len(shifts) * len(bank), -1)

    maps = np.empty((len(bank), *windows.counts))
    most = max(BLOCK_VALUES // (prod(rest) * (_copied(thin) + len(slices))), 1)
    for block in blocks(windows.counts[:axes], most, _shares_rows(thin)):
        target = maps[:, *block]
        parts = np.empty((len(shifts), *target.shape[: axes + 1], *rest))
        _multiply(slices, crops[block], thin, out=parts.reshape(len(slices), *parts.shape[2:]))
        total, *others = parts.reshape(len(shifts), -1)
        for other, shift in zip(others, shifts[1:], strict=True):
            total[:-shift] += other[shift:]  # What wraps round an edge lands where no window stops.
        target[...] = parts[0][tuple(map(slice, target.shape))]
    return maps


def _axes_of_slices(windows: PowerTensor, filters: int) -> int | None:
    """Thinner slices copy less, but there are more maps to add. So a slice must have far more cells than
    there are slices, and their work on the other axes must fit a few blocks."""
    sizes = windows.filter_shape
    for axes in range(1, windows.rank):
        cells, per_filter, rest = prod(sizes[:axes]), prod(sizes[axes:]), prod(windows.padded_shape[axes:])
        slides = per_filter > 1 and set(windows.stride[axes:]) == {1} and min(windows.counts[axes:]) > 1
        if slides and 4 * filters * per_filter <= cells <= 8 * BLOCK_VALUES / rest:
            return axes
    return None


def _with_last_axes_swapped(windows: PowerTensor) -> PowerTensor:
    settings = windows.shape, windows.filter_shape, windows.stride, windows.padding, windows.dilation
    swapped: list[Any] = [(*each[:-2], each[-1], each[-2]) for each in settings]
    return windows_of(*swapped)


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


def blocks(counts: Shape, most: int, tall: bool = False) -> Iterator[tuple[Any, ...]]:
    """Cut the grid of windows into boxes of about `most`. Within a row, a box is one run in reading order."""
    if not counts:
        yield ()
        return
    rows = max(most // prod(counts[1:]), min(FEWEST_ROWS, counts[0], most) if tall else 1)
    inner = list(blocks(counts[1:], most // rows))
    for first, box in product(range(0, counts[0], rows), inner):
        yield slice(first, first + rows), *box
