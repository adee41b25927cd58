"""The box that each cell of a stage reads in an earlier one, as a small table.

On each axis, a cell's box depends only on its position on that axis. So the cells along a map's diagonal tell
all: entry [position, end, axis] of a table is the first (end 0) or the last (end 1) position that is read.
"""

from math import ceil
from weakref import WeakKeyDictionary

import numpy as np

from lcnn_viz.core.arrays import Ints
from lcnn_viz.nn.graph import Graph
from lcnn_viz.nn.maps import tensor_shape
from lcnn_viz.nn.summary import without_padding

POSITIONS = 448  # A longer axis is measured at intervals, which are finer than its picture.


class BoxTables:
    """Each has at most `positions` rows, and is worked out once. It is None if a layer has no windows."""

    def __init__(self, network: Graph, positions: int) -> None:
        self.layers, self.reads, self.positions = network.layers, network.reads, positions
        self.sides = [tensor_shape(maps)[:-1] for maps in network.maps]
        self._in_stage: dict[int, dict[int, Ints | None]] = {}
        self._of_layer: dict[int, Ints | None] = {}

    def boxes(self, stage: int, earlier: int) -> Ints | None:
        """Each stage's table follows from those of the stages that it reads."""
        tables = self._in_stage.setdefault(earlier, {})
        for k in range(earlier, stage + 1):
            if k not in tables:
                tables[k] = self._diagonal(k) if k == earlier else self._through_layer(k, tables)
        return tables.get(stage)

    def intervals(self, stage: int) -> list[int]:
        """On each axis, the cells from one row of its table to the next."""
        return [ceil(n / self.positions) for n in self.sides[stage]]

    def _diagonal(self, stage: int) -> Ints | None:
        """Each cell as a box of its own."""
        if not (sides := self.sides[stage]):
            return None
        cells = np.arange(min(max(sides), self.positions))[:, None] * self.intervals(stage)
        return np.stack([np.minimum(cells, np.subtract(sides, 1))] * 2, axis=1)

    def _through_layer(self, stage: int, tables: dict[int, Ints | None]) -> Ints | None:
        """The box around the boxes of all the cells in a window."""
        if stage not in self._of_layer:
            self._of_layer[stage] = self._windows(stage)
        windows, reads = self._of_layer[stage], [k for k in self.reads[stage - 1] if k in tables]
        known = [(boxes, self.intervals(k)) for k in reads if (boxes := tables[k]) is not None]
        if windows is None or not known or len(known) < len(reads):
            return None
        spans = np.array([_spanned(boxes, windows // intervals) for boxes, intervals in known])
        return np.stack([spans[:, :, 0].min(axis=0), spans[:, :, 1].max(axis=0)], axis=1)

    def _windows(self, stage: int) -> Ints | None:
        """The table of one layer alone."""
        layer, cells = self.layers[stage - 1], self._diagonal(stage)
        if cells is None or layer.reach(cells[0]) is None:
            return None
        padded = np.array([layer.reach(cell) for cell in cells])
        return without_padding(padded.swapaxes(0, 1), layer).swapaxes(0, 1)


_KEPT: WeakKeyDictionary[Graph, dict[int, BoxTables]] = WeakKeyDictionary()


def box_tables(network: Graph, positions: int = POSITIONS) -> BoxTables:
    """They are kept for as long as their network is."""
    kept = _KEPT.setdefault(network, {})
    if positions not in kept:
        kept[positions] = BoxTables(network, positions)
    return kept[positions]


def _spanned(boxes: Ints, runs: Ints) -> Ints:
    """For each run of a table's rows, on each axis, the box around all of theirs."""
    spans, padded = np.empty_like(runs), np.concatenate([boxes, boxes[-1:]])
    for axis in range(runs.shape[-1]):
        # Given start, stop, start, stop, …, `reduceat` reduces each run, and also each gap between two.
        bounds = (np.sort(runs[..., axis]).clip(0, len(boxes) - 1) + np.array([0, 1])).ravel()
        spans[:, 0, axis] = np.minimum.reduceat(padded[:, 0, axis], bounds)[::2]
        spans[:, 1, axis] = np.maximum.reduceat(padded[:, 1, axis], bounds)[::2]
    return spans
