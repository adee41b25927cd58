"""A convolution's filters, gathered into banks."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.filters import PlacedFilter
from lcnn_viz.core.padding import copied_positions
from lcnn_viz.core.sliding import Sliding
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.nn.separable import AxisEdges, carried, carried_back
from lcnn_viz.nn.unfolding import kernel_for
from lcnn_viz.work.jobs import Work


@dataclass(eq=False)
class Bank:
    """Neighbouring filters that read the same cells, so that one matrix product serves them all.

    `placed` is the first of them, laid on the channels of one group. `windows` leaves the channels out.
    `maps` are as `Block.of` gives them. `rows` has one row per filter: its weights, then its bias.
    """

    placed: PlacedFilter
    count: int
    windows: PowerTensor
    padding_mode: str = "zeros"
    groups: int = 1
    biased: bool = False

    def __post_init__(self) -> None:
        first = self.placed.first_sop
        self.sops = slice(first, first + self.count * self.placed.size)  # Among the layer's.
        # The shape of each filter's map. Chosen windows make a plain list.
        self.map = self.windows.counts if self.placed.chosen is None else (self.placed.size,)
        # Only cells that are not holes have a weight, so training cannot fill a hole.
        self.cells = np.flatnonzero(~self.placed.holes.ravel(order="F"))
        self.width = self.placed.values.size  # One filter's cells, holes included.
        self.channels = self.groups * self.width // prod(self.windows.filter_shape)

    def forward(self, maps: Floats, rows: Floats) -> Work[Floats]:
        """Its sop neurons, with a column per example."""
        examples = maps.shape[-1]
        sums = np.empty((self.count, self.windows.size, examples), maps.dtype)
        yield from self._kernel(examples).fill(self._grouped(sums), self._padded(maps), self._filters(rows))
        if self.biased:
            sums += rows[:, -1, None, None]
        kept = sums if self.placed.chosen is None else sums[:, self.placed.kept]
        return kept.reshape(-1, examples)

    def backward(self, gradient: Floats, rows: Floats) -> Floats:
        """Its part of ∂L/∂maps, from the whole layer's ∂L/∂sop."""
        arriving = self._grouped(self.on_all_windows(gradient))
        padded = self._kernel(gradient.shape[1]).backward(arriving, self._filters(rows))
        return carried_back(self.copying, padded)  # A cell also gets what its copies got.

    def weight_gradient(self, maps: Floats, gradient: Floats) -> Floats:
        """∂L/∂rows. A bias is a weight whose input is always 1."""
        arriving = self._grouped(self.on_all_windows(gradient))
        found = self._kernel(gradient.shape[1]).filter_gradient(self._padded(maps), arriving)
        if self.biased:
            found = np.concatenate([found, arriving.sum(axis=-1, keepdims=True)], axis=-1)
        return self.without_holes(found.reshape(self.count, -1))

    def sops_among(self, neurons: Ints) -> Ints:
        """Those of the layer's sop neurons that are this bank's, counted from its first."""
        found: Ints = neurons[(neurons >= self.sops.start) & (neurons < self.sops.stop)] - self.sops.start
        return found

    def _padded(self, maps: Floats) -> Floats:
        """With the padding that copies cells. Zeros are left to the kernel."""
        return carried(self.copying, maps)

    def _kernel(self, examples: int) -> Sliding:
        return kernel_for(self.padded_windows.settings, self.channels, examples)

    def _filters(self, rows: Floats) -> Floats:
        return self._grouped(self.with_holes(rows))[..., : self.width]

    def _grouped(self, rows: Floats) -> Floats:
        """One row per filter becomes one matrix per group."""
        return rows.reshape(self.groups, self.count // self.groups, -1)

    @cached_property
    def copying(self) -> list[AxisEdges]:
        """For each axis, the edges from the input to the padded input. Zeros need none."""
        if self.padding_mode == "zeros":
            return []
        axes = zip(self.windows.shape, self.windows.padding, strict=True)
        return [AxisEdges.copying(copied_positions(n, *pair, self.padding_mode), n) for n, pair in axes]

    @cached_property
    def padded_windows(self) -> PowerTensor:
        """The same windows, on what `_padded` makes."""
        windows = self.windows
        if not self.copying:
            return windows
        return PowerTensor(windows.padded_shape, windows.filter_shape, windows.stride, 0, windows.dilation)

    def with_holes(self, rows: Floats) -> Floats:
        """Rows of weights, with 0 in the holes."""
        if len(self.cells) == self.width:
            return rows
        weights_before = self._holes - np.arange(len(self._holes))
        return np.insert(rows, weights_before, 0, axis=1)

    def without_holes(self, rows: Floats) -> Floats:
        return rows if len(self.cells) == self.width else np.delete(rows, self._holes, axis=1)

    def on_all_windows(self, gradient: Floats) -> Floats:
        """Its part of ∂L/∂sop, as filters × windows × examples. A window that is not chosen has 0."""
        arriving = gradient[self.sops].reshape(self.count, self.placed.size, -1)
        if self.placed.chosen is None:
            return arriving
        whole = np.zeros((self.count, self.windows.size, arriving.shape[-1]), arriving.dtype)
        whole[:, self.placed.kept] = arriving
        return whole

    @cached_property
    def _holes(self) -> Ints:
        return np.flatnonzero(self.placed.holes.ravel(order="F"))
