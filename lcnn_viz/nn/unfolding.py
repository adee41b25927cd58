"""Every window of a batch of maps as one array (unfolding, or "im2col"), and the way back (folding).

Maps come as `Block.of` gives them. The examples run fastest, so a batch is copied in long runs.
"""

from functools import lru_cache
from math import prod
from operator import mul
from typing import Any

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.windows import PowerTensor

BAND_VALUES = 1 << 18  # A band of this many stays in the cache.
SMALL_TABLE = 8192  # Up to this many cells, looking the windows up in a table is quicker than unfolding.
FEWEST_COLUMNS = 256  # A narrower matrix product is slow.


class Band:
    """The windows from `first` up to `stop` on the last axis. Padding a band spares a copy of the whole."""

    def __init__(self, windows: PowerTensor, first: int, stop: int) -> None:
        stride = tuple(map(min, windows.stride, windows.padded_shape))
        start = first * stride[-1] - windows.padding[-1][0]
        length = (stop - first - 1) * stride[-1] + windows.extent[-1]
        low, high = (min(max(end, 0), windows.shape[-1]) for end in (start, start + length))
        across = prod(windows.counts[:-1])
        self.windows = slice(first * across, stop * across)
        self.read = np.s_[:, low:high]
        self.inside = (slice(None), slice(low - start, high - start), *windows.inside[-2::-1])
        self.padded_shape = (length, *windows.padded_shape[-2::-1])
        self.padded = self.padded_shape != (high - low, *windows.shape[-2::-1])
        self.filter_shape, self.counts = windows.filter_shape[::-1], (stop - first, *windows.counts[-2::-1])
        self.steps = (*tuple(map(min, windows.dilation, windows.padded_shape))[::-1], *stride[::-1])

    def unfold(self, maps: Floats, padding_value: float = 0) -> Floats:
        """A view: channels × the filter's axes × the axes of the windows × examples."""
        if not self.padded:
            return self._windows_of(np.ascontiguousarray(maps[self.read]))
        padded = np.full((len(maps), *self.padded_shape, maps.shape[-1]), padding_value, maps.dtype)
        padded[self.inside] = maps[self.read]
        return self._windows_of(padded)

    def fold(self, pieces: Floats, maps: Floats) -> None:
        """Add each piece to the cell of `maps` that `unfold` would have read it from."""
        padded = np.zeros((len(maps), *self.padded_shape, maps.shape[-1]), maps.dtype)
        cells = self._windows_of(padded)
        pieces = pieces.reshape(cells.shape)
        # Windows overlap, so add one filter cell at a time or, if there are fewer of those, one window.
        if prod(self.filter_shape) <= prod(self.counts):
            for tap in np.ndindex(self.filter_shape):
                cells[:, *tap] += pieces[:, *tap]
        else:
            for window in np.ndindex(self.counts):
                cells[..., *window, :] += pieces[..., *window, :]
        maps[self.read] += padded[self.inside]

    def _windows_of(self, padded: Floats) -> Floats:
        """The window rule: a step in the filter moves by the dilation, one of the window by the stride."""
        channel, *axes, example = padded.strides
        shape = len(padded), *self.filter_shape, *self.counts, padded.shape[-1]
        return np.ndarray(shape, padded.dtype, padded, 0, (channel, *map(mul, axes * 2, self.steps), example))


@lru_cache(maxsize=256)
def bands(settings: tuple[Any, ...], channels: int, batch: int) -> list[Band]:
    """All the windows that have these settings, in bands of about equal size."""
    windows = PowerTensor(*settings)
    columns = max(BAND_VALUES // (channels * prod(windows.filter_shape)), FEWEST_COLUMNS)
    length = windows.counts[-1]
    count = min(max(windows.size * batch // columns, 1), length)
    return [Band(windows, length * n // count, length * (n + 1) // count) for n in range(count)]


def check_unfolding(windows: PowerTensor, channels: int) -> None:
    """A few windows can call for vast padding, and a band is never less than one step of the last axis."""
    if windows.padded_shape != windows.shape:
        limits.CELLS.check(prod(windows.padded_shape), "The padded input")
    row = channels * prod(windows.filter_shape) * prod(windows.counts[:-1])
    limits.CONNECTIONS.check(row, "One row of its windows")
