"""A convolution's filters, gathered into banks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.filters import PlacedFilter
from lcnn_viz.core.padding import copied_positions
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.nn.separable import AxisEdges


@dataclass(eq=False)
class Bank:
    """Neighbouring filters that read the same cells, so that one matrix product serves them all.

    `placed` is the first of them, laid on the channels of one group. `windows` leaves the channels out.
    """

    placed: PlacedFilter
    count: int
    windows: PowerTensor
    padding_mode: str = "zeros"

    def __post_init__(self) -> None:
        first = self.placed.first_sop
        self.sops = slice(first, first + self.count * self.placed.size)
        self.map = self.windows.counts if self.placed.chosen is None else (self.placed.size,)
        # Only cells that are not holes have a weight, so training cannot fill a hole.
        self.cells = np.flatnonzero(~self.placed.holes.ravel(order="F"))
        self.width = self.placed.values.size

    @cached_property
    def copying(self) -> list[AxisEdges]:
        """For each axis, the edges from the input to the padded input. Zeros need none."""
        if self.padding_mode == "zeros":
            return []
        axes = zip(self.windows.shape, self.windows.padding, strict=True)
        return [AxisEdges.copying(copied_positions(n, *pair, self.padding_mode), n) for n, pair in axes]

    @cached_property
    def sliding(self) -> PowerTensor:
        """The same windows, on what `copying` makes."""
        own = self.windows
        if not self.copying:
            return own
        return PowerTensor(own.padded_shape, own.filter_shape, own.stride, 0, own.dilation)

    def with_holes(self, rows: Floats) -> Floats:
        """Rows of weights, with 0 in the holes."""
        if len(self.cells) == self.width:
            return rows
        return np.insert(rows, self._holes - np.arange(len(self._holes)), 0, axis=1)

    def without_holes(self, rows: Floats) -> Floats:
        return rows if len(self.cells) == self.width else np.delete(rows, self._holes, axis=1)

    def on_all_windows(self, gradient: Floats) -> Floats:
        """Its part of ∂L/∂sop, as filters × windows × examples. A window that is not chosen has 0."""
        own = gradient[self.sops].reshape(self.count, self.placed.size, -1)
        if self.placed.chosen is None:
            return own
        whole = np.zeros((self.count, self.windows.size, own.shape[-1]), own.dtype)
        whole[:, self.placed.kept] = own
        return whole

    @cached_property
    def _holes(self) -> Ints:
        return np.flatnonzero(self.placed.holes.ravel(order="F"))
