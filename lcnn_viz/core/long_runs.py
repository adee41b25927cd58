"""Two shortcuts for one tensor whose windows have long runs: cells that follow one another in memory.

A picture with its channels last has them. Copying the windows costs more than the product, so both copy less
than the kernel in sliding.py. They give the same sums; docs/performance.md has what each is worth.
"""

from math import ceil, prod

import numpy as np

from lcnn_viz.core import sliding
from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.sliding import Slices, Sliding, blocks
from lcnn_viz.core.windows import PowerTensor

LONG_RUN = 24  # Fewer cells are not worth a copy or a product of their own.
FEW_CONNECTIONS = 1 << 15  # Of one filter. So few are quickest to copy at once.
FEW_FILTERS = 4  # With more, the product outweighs the copying.
FEWEST_ROWS = 16  # Of a matrix that is multiplied in place.


class WindowByWindow(Sliding):
    """The kernel, but it copies each window's cells together, and so a run at a time."""

    def __init__(self, windows: PowerTensor) -> None:
        super().__init__(windows)
        self._windows_first = *range(windows.rank + 1, 2 * windows.rank + 2), *range(windows.rank + 1)

    def as_columns(self, unfolded: Floats, groups: int) -> Floats:
        return np.ascontiguousarray(unfolded.transpose(self._windows_first)).reshape(1, -1, self.row_count).mT


def in_place(tensor: Floats, windows: PowerTensor, bank: Floats) -> Floats:
    """Copy nothing. Multiply each of a window's runs where it lies, and add up their sums."""
    rank, axes, apart = windows.rank, _axes_before_run(windows), _apart(windows)
    runs_shape = windows.filter_shape[:axes]
    # A matrix has the runs of the windows down the first axis.
    runs = windows.crop(np.ascontiguousarray(tensor)).reshape(*windows.counts, *runs_shape, -1, copy=False)
    runs = runs.transpose(*range(rank, rank + axes), *range(1, rank), 0, -1)
    weights = bank.reshape(len(bank), -1).T.reshape(*runs_shape, *[1] * (rank - 1), -1, len(bank))
    maps = np.empty((len(bank), *windows.counts))
    sums = maps.transpose(*range(2, rank + 1), 1, 0)
    most = max(sliding.BLOCK_VALUES // (len(bank) * prod(runs_shape)), 1)
    for rows, *others in blocks(windows.counts, most, FEWEST_ROWS):
        for first in range(rows.start, rows.stop)[:apart]:  # The rows of a matrix must not overlap.
            box: Slices = ..., *others, slice(first, rows.stop, apart), slice(None)
            if axes:
                sums[box] = np.add.reduce(runs[box] @ weights, tuple(range(axes)))
            else:
                np.matmul(runs[box], weights, out=sums[box])
    return maps


def suits_in_place(windows: PowerTensor, filters: int) -> bool:
    run, apart = _run(windows), _apart(windows)
    connections = windows.size * prod(windows.filter_shape)
    if filters > FEW_FILTERS or connections <= FEW_CONNECTIONS or windows.counts[0] < 4 * apart:
        return False
    # A signal's window is one run, with no sums to add. So a short one pays too, unless it moves by one cell.
    return run >= LONG_RUN or (not _axes_before_run(windows) and run > max(filters, apart))


def suits_window_by_window(windows: PowerTensor) -> bool:
    """The kernel copies a row of windows at a time. That is better where the row is the longer."""
    return _run(windows) >= LONG_RUN or _run(windows) > max(windows.counts[-2:])


def _run(windows: PowerTensor) -> int:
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
