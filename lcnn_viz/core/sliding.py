"""Sliding a bank of filters: copy the windows out as columns, and take one matrix product.

`plainly` does just that. The copying costs more than the product, so each `Way` copies in longer runs, or
less, or not at all, and in blocks that stay in the cache. All give the same maps.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import product
from math import ceil, prod
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.indices import index_table, place_values
from lcnn_viz.core.windows import PowerTensor

BLOCK_VALUES = 1 << 18
FEWEST_WINDOWS, FEWEST_ROWS = 128, 16  # In a block, and in one whose rows share their work.
LONG_RUN = 24  # Fewer cells, or a row of fewer windows, are not worth a product of their own.
FEW_CONNECTIONS = 1 << 15  # Of one filter. So few are quickest to copy at once.
FEW_FILTERS = 4  # With more, the product outweighs the copying.

Box = tuple[Any, ...]  # A slice for each axis of the maps.


def plainly(tensor: Floats, windows: PowerTensor, bank: Floats) -> Floats:
    """Entry [n, γ] is the sum of window γ times filter n of the bank (Definition 11).

    >>> plainly(np.array([1, 2, 3]), PowerTensor((3,), (2,)), np.array([[1, 10], [1, -1]]))
    array([[21, 32],
           [-1, -1]])
    """
    columns = windows.crop(tensor).reshape(windows.size, -1).T
    rows = bank.reshape(len(bank), -1)
    return (rows @ columns).reshape(len(bank), *windows.counts)


class Way(ABC):
    """The view that `crop` gives, with its axes in some `order`, and the blocks to take it in.

    It is worked out once for its sizes: on a small input, that takes longer than the sums.
    """

    boxes: list[Box]  # The windows of each block.

    def __init__(self, windows: PowerTensor, order: Sequence[int]) -> None:
        self.windows, self.cells, self.counts = windows, prod(windows.filter_shape), windows.counts
        sizes, places = windows.counts + windows.filter_shape, place_values(windows.padded_shape, "C") * 2
        self.shape = tuple(sizes[k] for k in order)
        self.strides = tuple(8 * places[k] * windows.jumps[k] for k in order)  # In bytes.

    def slide(self, tensor: Floats, bank: Floats) -> Floats:
        padded = self.windows.pad(np.ascontiguousarray(tensor, float))
        view = np.ndarray(self.shape, float, padded, 0, self.strides)
        return self.multiply(bank.reshape(-1, self.cells), view)

    def multiply(self, weights: Floats, view: Floats) -> Floats:
        maps = np.empty((len(weights), *self.counts))
        for box in self.boxes:
            self.fill(maps[:, *box], weights, view, box)
        return maps

    @abstractmethod
    def fill(self, maps: Floats, weights: Floats, view: Floats, box: Box) -> None:
        """One block of the maps. `weights` has a row for each filter."""

    def cut(self, values_per_window: int, tall: bool = False) -> list[Box]:
        return list(blocks(self.counts, max(BLOCK_VALUES // values_per_window, FEWEST_WINDOWS), tall))


class Copying(Way):
    """Copy window after window or, if the filter is narrow, one cell of all the windows at a time."""

    def __init__(self, windows: PowerTensor, by_cell: bool) -> None:
        of_map, of_filter = range(windows.rank), range(windows.rank, 2 * windows.rank)
        super().__init__(windows, (*of_filter, *of_map) if by_cell else (*of_map, *of_filter))
        self.by_cell, self.boxes = by_cell, self.cut(self.cells)

    def multiply(self, weights: Floats, view: Floats) -> Floats:
        if len(self.boxes) > 1:
            return super().multiply(weights, view)
        return (weights @ self.columns(view)).reshape(-1, *self.counts)  # `dot` would first fill it with 0.

    def fill(self, maps: Floats, weights: Floats, view: Floats, box: Box) -> None:
        columns = self.columns(view[..., *box] if self.by_cell else view[box])
        np.matmul(weights, columns, out=maps.reshape(len(maps), -1))

    def columns(self, view: Floats) -> Floats:
        return view.copy().reshape(self.cells, -1) if self.by_cell else view.copy().reshape(-1, self.cells).T


class SharingRows(Way):
    """Copy each row of the input once. The rows of windows then overlap in the copy, as on the input."""

    def __init__(self, windows: PowerTensor) -> None:
        rank, self.height, self.stride = windows.rank, windows.filter_shape[0], windows.stride[0]
        super().__init__(windows, (*range(rank, 2 * rank), *range(1, rank)))
        self.shape = windows.padded_shape[0], *self.shape[1:]  # As if the filter were as tall as the input.
        self.boxes = self.cut(self.cells * self.stride // self.height, tall=True)

    def fill(self, maps: Floats, weights: Floats, view: Floats, box: Box) -> None:
        rows = maps.reshape(*maps.shape[:2], -1).swapaxes(0, 1)
        read = view[box[0].start * self.stride : (box[0].stop - 1) * self.stride + self.height]
        copy, across = read[..., *box[1:]].copy(), rows.shape[-1]
        strides = self.stride * copy.strides[0], 8 * across, 8
        np.matmul(weights, np.ndarray((len(rows), self.cells, across), float, copy, 0, strides), out=rows)


class InPlace(Way):
    """Copy nothing. Multiply each of a window's runs where it lies, and add up their sums.

    A matrix has the runs of windows down the first axis. They must not overlap, so it takes them `apart`.
    """

    def __init__(self, windows: PowerTensor, filters: int) -> None:
        rank, axes = windows.rank, _axes_before_run(windows)
        super().__init__(windows, (*range(rank, rank + axes), *range(1, rank), 0))
        runs, run, apart = windows.filter_shape[:axes], _run(windows), _apart(windows)
        self.shape, self.strides = (*self.shape, run), (*self.strides, 8)
        self.pieces, self.summed = (*runs, *[1] * (rank - 1), run, filters), tuple(range(axes))
        self.boxes = [
            (slice(first, rows.stop, apart), *rest)
            for rows, *rest in self.cut(filters * prod(runs), tall=True)
            for first in range(rows.start, rows.stop)[:apart]
        ]

    def fill(self, maps: Floats, weights: Floats, view: Floats, box: Box) -> None:
        runs, pieces = view[..., *box[1:], box[0], :], weights.T.reshape(self.pieces)
        sums = maps.transpose(*range(2, maps.ndim), 1, 0)
        if self.summed:
            sums[...] = np.add.reduce(runs @ pieces, self.summed)
        else:
            np.matmul(runs, pieces, out=sums)


class BySlices(Way):
    """A filter is the sum of slices, one cell thick on the `thin` axes. Slide them; shift and add their maps.

    The thin axes are the last that slide, and have stride 1.
    """

    def __init__(self, windows: PowerTensor, filters: int, thin: list[int]) -> None:
        super().__init__(windows, ())
        sizes = [1 if k in thin else f for k, f in enumerate(windows.filter_shape)]
        slices = PowerTensor(windows.shape, sizes, windows.stride, windows.padding, windows.dilation)
        self.inner, self.rest = _copying_way(slices), slices.counts[thin[0] :]
        self.thin = [k + 1 for k in thin]  # In a bank, and in its maps.
        self.shape, self.strides = self.inner.shape, self.inner.strides
        taps, lengths = zip(*((windows.taps[k], slices.counts[k]) for k in reversed(thin)), strict=True)
        self.shifts = index_table(taps, lengths).tolist()  # In reading order.
        most = max(BLOCK_VALUES // (prod(self.rest) * (prod(sizes[1:]) + filters * len(self.shifts))), 1)
        boxes = blocks(self.counts[: thin[0]], most, tall=isinstance(self.inner, SharingRows))
        self.boxes = [box + (slice(None),) * len(self.rest) for box in boxes]

    def fill(self, maps: Floats, weights: Floats, view: Floats, box: Box) -> None:
        bank = weights.reshape(-1, *self.windows.filter_shape)
        slices = np.moveaxis(bank, self.thin, range(len(self.thin))).reshape(-1, self.inner.cells)
        parts = np.empty((len(slices), *maps.shape[1 : self.thin[0]], *self.rest))
        self.inner.fill(parts, slices, view, box)
        total, *others = parts.reshape(len(self.shifts), -1)
        for other, shift in zip(others, self.shifts[1:], strict=True):
            total[:-shift] += other[shift:]  # What wraps round an edge lands where no window stops.
        maps[...] = parts[tuple(map(slice, maps.shape))]


def way_for(windows: PowerTensor, filters: int) -> Way:
    """The way that suits the sizes. A product with one filter reads each cell once, so no copy can pay."""
    thin = _thin_axes(windows, filters) if _connections(windows) > BLOCK_VALUES else []
    if _suits_in_place(windows, filters) and (filters == 1 or not thin):
        return InPlace(windows, filters)
    return BySlices(windows, filters, thin) if thin else _copying_way(windows)


def _suits_in_place(windows: PowerTensor, filters: int) -> bool:
    run, apart = _run(windows), _apart(windows)
    if filters > FEW_FILTERS or _connections(windows) <= FEW_CONNECTIONS or windows.counts[0] < 4 * apart:
        return False
    # A signal's window is one run, with no sums to add. So a short one pays too, unless it moves by one cell.
    return run >= LONG_RUN or (not _axes_before_run(windows) and run > max(filters, apart))


def _copying_way(windows: PowerTensor) -> Way:
    if (run := _run(windows)) >= LONG_RUN:
        return Copying(windows, by_cell=False)
    rows_overlap = 0 < windows.stride[0] < windows.filter_shape[0] and windows.dilation[0] == 1
    if rows_overlap and prod(windows.counts[1:]) >= LONG_RUN and _connections(windows) > FEW_CONNECTIONS:
        return SharingRows(windows)
    return Copying(windows, by_cell=run <= max(windows.counts[-2:]))


def _connections(windows: PowerTensor) -> int:
    return windows.size * prod(windows.filter_shape)


def _thin_axes(windows: PowerTensor, filters: int) -> list[int]:
    """Thinner slices copy less, but there are more maps to add. So a slice must have far more cells than
    there are slices, and their work on the thin axes must fit a few blocks."""
    thin = [k for k in range(1, windows.rank) if windows.counts[k] > 1]
    while thin:
        slices, rest = (prod(each[k] for k in thin) for each in (windows.filter_shape, windows.padded_shape))
        cells = prod(windows.filter_shape) // slices
        slides = slices > 1 and all(windows.stride[k] == 1 for k in thin)
        if slides and 4 * filters * slices <= cells <= 8 * BLOCK_VALUES / rest:
            break
        del thin[0]
    return thin


def _run(windows: PowerTensor) -> int:
    """How many of a window's cells follow one another in memory, as channels do."""
    return prod(windows.filter_shape[_axes_before_run(windows) :])


def _apart(windows: PowerTensor) -> int:
    """How many steps along the first axis take a window's run clear of itself."""
    return ceil(_run(windows) / (max(windows.stride[0], 1) * prod(windows.padded_shape[1:])))


def _axes_before_run(windows: PowerTensor) -> int:
    """A run spans the last axes. It ends at a dilation's gap, or at an axis that the filter does not fill."""
    for axis in reversed(range(windows.rank)):
        if windows.extent[axis] > windows.filter_shape[axis]:
            return axis + 1
        if windows.extent[axis] < windows.padded_shape[axis]:
            return axis
    return 0


def blocks(counts: Shape, most: int, tall: bool = False) -> Iterator[Box]:
    """Cut the grid of windows into boxes of about `most`. Within a row, a box is one run in reading order."""
    if not counts:
        yield ()
        return
    rows = max(most // prod(counts[1:]), min(FEWEST_ROWS, counts[0], most) if tall else 1)
    inner = list(blocks(counts[1:], most // rows))
    for first, box in product(range(0, counts[0], rows), inner):
        yield slice(first, first + rows), *box
