"""The convolution's one kernel: copy the windows out as columns, and take a matrix product.

`plainly` is all of the idea. `Sliding` does the same for channels and batches, forward and backward, in
blocks of windows that stay in the processor's cache.
"""

from collections.abc import Iterator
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

Box = tuple[Any, ...]  # Some windows: a slice for each axis.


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
        self.windows, self.channels, self.examples = windows, channels, examples
        self.cells = prod(windows.filter_shape)
        self.columns = windows.size * examples
        self.padded_shape = channels, *windows.padded_shape, examples
        self.inside = slice(None), *windows.inside
        self.unfolded_shape = channels, *windows.filter_shape, *windows.counts, examples
        # The window rule: a step in the filter moves by the dilation, and one of the window by the stride.
        channel, *axes, example = place_values(self.padded_shape, "C")
        stride, dilation = windows.jumps[: windows.rank], windows.jumps[windows.rank :]
        steps = channel, *map(mul, axes, dilation), *map(mul, axes, stride), example
        self._steps = {size: tuple(size * step for step in steps) for size in (4, 8)}  # By a number's bytes.
        most_columns = max(BLOCK_VALUES // (channels * self.cells), FEWEST_COLUMNS)
        self.blocks: list[tuple[Box, slice]] = []  # Each block's windows, and its columns.
        done = 0
        for box in blocks(windows.counts, max(most_columns // examples, 1)):
            columns = examples * prod(side.stop - side.start for side in box)
            self.blocks.append((box, slice(done, done + columns)))
            done += columns

    def forward(self, maps: Floats, filters: Floats) -> Floats:
        sums = np.empty((*filters.shape[:2], self.columns), maps.dtype)
        for _ in self.fill(sums, maps, filters):
            pass
        return sums

    def fill(self, sums: Floats, maps: Floats, filters: Floats) -> Iterator[float]:
        """Each sum is a filter's weights times a window's cells. It yields the share that is done."""
        unfolded = self.unfold(maps)
        for box, columns in self.blocks:
            np.matmul(filters, self.as_columns(unfolded, box, len(filters)), out=sums[..., columns])
            yield columns.stop / self.columns

    def backward(self, gradient: Floats, filters: Floats) -> Floats:
        """∂L/∂maps: each sum's gradient goes back to its window's cells, times the same weights."""
        padded = np.zeros(self.padded_shape, gradient.dtype)
        for box, columns in self.blocks:
            self._add_to_windows(padded, box, filters.mT @ gradient[..., columns])
        return padded[self.inside]

    def filter_gradient(self, maps: Floats, gradient: Floats) -> Floats:
        """∂L/∂filters: a weight is shared, so it gets the sum over all windows of cell × gradient."""
        unfolded = self.unfold(maps)
        parts = (
            self.as_columns(unfolded, box, len(gradient)) @ gradient[..., columns].mT
            for box, columns in self.blocks
        )
        return sum(parts, start=next(parts)).mT  # With few filters, the product is quicker this way round.

    def unfold(self, maps: Floats, padding_value: float = 0) -> Floats:
        """Every window's cells, as a view: channels × the filter's axes × the windows' axes × examples."""
        if maps.shape == self.padded_shape:
            return self._windows_of(np.ascontiguousarray(maps))
        padded = np.zeros(self.padded_shape, maps.dtype)
        if padding_value:
            padded.fill(padding_value)
        padded[self.inside] = maps
        return self._windows_of(padded)

    def as_columns(self, unfolded: Floats, box: Box, groups: int) -> Floats:
        """A copy of some windows: for each group, a row per weight and a column per window and example."""
        cells = np.ascontiguousarray(unfolded[..., *box, :])
        return cells.reshape(groups, self.channels // groups * self.cells, -1)

    def _windows_of(self, padded: Floats) -> Floats:
        return np.ndarray(self.unfolded_shape, padded.dtype, padded, 0, self._steps[padded.itemsize])

    def _add_to_windows(self, padded: Floats, box: Box, pieces: Floats) -> None:
        """Windows overlap, so add one filter cell at a time or, if there are fewer of those, one window."""
        cells = self._windows_of(padded)[..., *box, :]
        pieces = pieces.reshape(cells.shape)
        filter_shape, counts = self.windows.filter_shape, cells.shape[-1 - len(box) : -1]
        if self.cells <= prod(counts):
            for cell in np.ndindex(filter_shape):
                cells[:, *cell] += pieces[:, *cell]
        else:
            for window in np.ndindex(counts):
                cells[..., *window, :] += pieces[..., *window, :]


def blocks(counts: Shape, most: int, fewest_rows: int = 1) -> Iterator[Box]:
    """Cut a grid of windows into even boxes of at most `most`. Each is one run in reading order, unless
    `fewest_rows` makes it taller.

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
