"""The convolution's one kernel: copy the windows out as columns, and take a matrix product.

`plainly` is all of the idea. `Sliding` does the same for channels and batches, forward and backward, in
blocks of windows that stay in the processor's cache.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from math import ceil, prod
from operator import mul
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.indices import place_values
from lcnn_viz.core.windows import PowerTensor

BLOCK_VALUES = 1 << 18
FEWEST_COLUMNS = 256  # A narrower matrix product is slow.

Slices = tuple[Any, ...]  # One for each axis.


def plainly(tensor: Floats, windows: PowerTensor, bank: Floats) -> Floats:
    """Entry [n, γ] is the sum of window γ times filter n of the bank (Definition 11).

    >>> plainly(np.array([1, 2, 3]), PowerTensor((3,), (2,)), np.array([[1, 10], [1, -1]]))
    array([[21, 32],
           [-1, -1]])
    """
    columns = windows.crop(tensor).reshape(windows.size, -1).T
    rows = bank.reshape(len(bank), -1)
    return (rows @ columns).reshape(len(bank), *windows.counts)


class Sliding:
    """Windows over `maps`, which are channels × the windows' axes × examples. All is in reading order.

    `filters` are groups × filters × weights: a filter has a weight for each cell of its group's channels.
    `sums`, and their gradient, are groups × filters × columns, with a column for each window of each example.
    """

    def __init__(self, windows: PowerTensor, channels: int = 1, examples: int = 1) -> None:
        self.windows, self.maps_shape = windows, (channels, *windows.shape, examples)
        self.row_count, self.column_count = channels * prod(windows.filter_shape), windows.size * examples
        most_columns = max(BLOCK_VALUES // self.row_count, FEWEST_COLUMNS)
        self.blocks: list[tuple[WindowBlock, slice]] = []  # Each with its columns.
        done = 0
        for box in blocks(windows.counts, max(most_columns // examples, 1)):
            block = WindowBlock(windows, box, channels, examples)
            self.blocks.append((block, slice(done, done + prod(block.counts) * examples)))
            done += prod(block.counts) * examples

    def forward(self, maps: Floats, filters: Floats) -> Floats:
        sums = np.empty((*filters.shape[:2], self.column_count), maps.dtype)
        for _share_done in self.fill(sums, maps, filters):
            pass
        return sums

    def fill(self, sums: Floats, maps: Floats, filters: Floats) -> Iterator[float]:
        """Each sum is a filter's weights times a window's cells. It yields the share that is done."""
        maps = np.ascontiguousarray(maps)
        for block, columns in self.blocks:
            np.matmul(filters, self.as_columns(block.unfold(maps), len(filters)), out=sums[..., columns])
            yield columns.stop / self.column_count

    def backward(self, gradient: Floats, filters: Floats) -> Floats:
        """∂L/∂maps: each sum's gradient goes back to its window's cells, times the same weights."""
        maps = np.zeros(self.maps_shape, gradient.dtype)
        for block, columns in self.blocks:
            block.fold(filters.mT @ gradient[..., columns], maps)
        return maps

    def filter_gradient(self, maps: Floats, gradient: Floats) -> Floats:
        """∂L/∂filters: a weight is shared, so it gets the sum over all windows of cell × gradient."""
        maps = np.ascontiguousarray(maps)
        parts = (
            self.as_columns(block.unfold(maps), len(gradient)) @ gradient[..., columns].mT
            for block, columns in self.blocks
        )
        return reduce(np.add, parts).mT  # With few filters, the product is quicker this way round.

    def as_columns(self, unfolded: Floats, groups: int) -> Floats:
        """A copy of some windows: for each group, a row per weight and a column per window and example."""
        return np.ascontiguousarray(unfolded).reshape(groups, self.row_count // groups, -1)


class WindowBlock:
    """A box of windows, and the piece of the maps that they read. Only that piece is ever padded."""

    def __init__(self, windows: PowerTensor, box: Slices, channels: int, examples: int) -> None:
        self.filter_shape, self.counts = windows.filter_shape, tuple(side.stop - side.start for side in box)
        self.unfolded_shape = channels, *self.filter_shape, *self.counts, examples

        # On each axis the piece runs from `first` to `last`. What lies outside the maps is padding.
        first, last = windows.reach(np.array([(side.start, side.stop - 1) for side in box]).T)
        start, stop = (np.clip(end, 0, windows.shape) for end in (first, last + 1))
        self.piece_shape = channels, *(last + 1 - first).tolist(), examples
        self.is_padded = bool((stop - start < last + 1 - first).any())
        # The cells that are no padding, as the maps have them and as the piece has them.
        self.in_maps: Slices = slice(None), *map(slice, start.tolist(), stop.tolist())
        self.in_piece: Slices = slice(None), *map(slice, (start - first).tolist(), (stop - first).tolist())

        # The window rule: a step in the filter moves by the dilation, and one of the window by the stride.
        # A piece with no padding is read where it lies in the maps.
        stride, dilation = windows.jumps[: windows.rank], windows.jumps[windows.rank :]
        shape_read = self.piece_shape if self.is_padded else (channels, *windows.shape, examples)
        channel, *axes, example = place_values(shape_read, "C")
        steps = np.array([channel, *map(mul, axes, dilation), *map(mul, axes, stride), example])
        self._first_cell = 0 if self.is_padded else int(first @ axes)
        self._byte_steps = {size: tuple((size * steps).tolist()) for size in (4, 8)}  # float32, float64

    def unfold(self, maps: Floats, padding_value: float = 0) -> Floats:
        """The windows' cells, as a view: channels × the filter's axes × the windows' axes × examples."""
        if not self.is_padded:
            return self._windows_of(np.ascontiguousarray(maps))
        padded = np.zeros(self.piece_shape, maps.dtype)
        if padding_value:
            padded.fill(padding_value)
        padded[self.in_piece] = maps[self.in_maps]
        return self._windows_of(padded)

    def fold(self, pieces: Floats, maps: Floats) -> None:
        """Add each piece to the cell of `maps` that `unfold` would have read it from."""
        padded = np.zeros(self.piece_shape, maps.dtype) if self.is_padded else maps
        cells, pieces = self._windows_of(padded), pieces.reshape(self.unfolded_shape)
        # Windows overlap, so add one filter cell at a time or, if there are fewer of those, one window.
        if prod(self.filter_shape) <= prod(self.counts):
            for cell in np.ndindex(self.filter_shape):
                cells[:, *cell] += pieces[:, *cell]
        else:
            for window in np.ndindex(self.counts):
                cells[..., *window, :] += pieces[..., *window, :]
        if self.is_padded:
            maps[self.in_maps] += padded[self.in_piece]

    def _windows_of(self, cells: Floats) -> Floats:
        """A view that takes those steps through the cells. Nothing is copied."""
        offset, steps = self._first_cell * cells.itemsize, self._byte_steps[cells.itemsize]
        return np.ndarray(self.unfolded_shape, cells.dtype, cells, offset, steps)


def blocks(counts: Shape, most: int, fewest_rows: int = 1) -> Iterator[Slices]:
    """Cut a grid of windows into even boxes of at most `most`. Each is one run in reading order, unless
    `fewest_rows` makes it taller, as long_runs.py needs.

    >>> [(rows.start, rows.stop) for rows, _ in blocks((5, 10), 40)]
    [(0, 3), (3, 5)]
    """
    if not counts:
        yield ()
        return
    length, *others = counts
    most_rows = max(most // prod(others), min(fewest_rows, most))
    rows = ceil(length / ceil(length / most_rows))
    for first, box in product(range(0, length, rows), list(blocks(tuple(others), most // rows))):
        yield slice(first, min(first + rows, length)), *box
