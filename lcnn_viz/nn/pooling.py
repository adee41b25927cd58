"""Max and mean pooling as layers. Each map may have its own pooling (Definition 5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from scipy import sparse

from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.pooling import first_largest, pooling_windows, reading_table
from lcnn_viz.core.windows import PADDING_CELL, Padding, PerAxis
from lcnn_viz.core.words import counted
from lcnn_viz.nn.layer import (
    Layer,
    Maps,
    Stage,
    Weights,
    check_padding,
    edges,
    first_neurons,
    neuron_count,
    with_padding_cell,
)


@dataclass(frozen=True)
class Pool:
    """One map's own pooling windows."""

    size: PerAxis
    stride: PerAxis | None = None
    padding: Padding = 0


@dataclass(eq=False)
class Pooling(Layer):
    """`size` is for every map, or it is a list with one Pool per map. The stride defaults to the size."""

    size: PerAxis | Sequence[Pool] = 2
    stride: PerAxis | None = None
    padding: Padding = 0

    def connect(self, maps: Maps) -> Maps:
        size: Any = self.size
        own = np.iterable(size) and all(isinstance(each, Pool) for each in size)
        pools = size if own else [Pool(size, self.stride, self.padding)] * len(maps)
        if len(pools) != len(maps):
            raise InputError(
                f"The pooling has {counted(len(pools), 'Pool')} for {counted(len(maps), 'map')}. "
                "Give one per map."
            )
        self.windows = [
            pooling_windows(shape, pool.size, pool.stride, pool.padding)
            for shape, pool in zip(maps, pools, strict=True)
        ]
        for each in self.windows:
            check_padding(each)
        return tuple(each.counts for each in self.windows)

    @property
    def widths(self) -> list[int]:
        """How many cells a window has, for each map."""
        return [prod(each.filter_shape) for each in self.windows]

    @property
    def work(self) -> int:
        return neuron_count(self.maps_out) * max(self.widths)

    @cached_property
    def table(self) -> Ints:
        """Column η has the input neurons of pooling window η, in reading order. PADDING_CELL fills it up."""
        table = np.full((max(self.widths), neuron_count(self.maps_out)), PADDING_CELL)
        firsts = zip(first_neurons(self.maps_in), first_neurons(self.maps_out), strict=True)
        for windows, (first_in, first_out) in zip(self.windows, firsts, strict=True):
            own = reading_table(windows).T
            part = table[: len(own), first_out : first_out + windows.size]
            np.add(own, first_in, out=part, where=own != PADDING_CELL)
        return table


class MaxPool(Pooling):
    """The largest value of each window. Its one edge, from the winner μ, depends on the input."""

    title = "max pooling"

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, Ints]:
        """The memo has each winner's place in its window."""
        return first_largest(self._candidates(inputs))

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        """Only the winners get gradient. A cell that wins several windows gets their sum."""
        batch = gradient.shape[1]
        cells = self.winners(stage) * batch + np.arange(batch)
        total = np.bincount(cells.ravel(), gradient.ravel(), stage.inputs.size)
        return np.asarray(total, np.float64).reshape(stage.inputs.shape)

    def winners(self, stage: Stage) -> Ints:
        """μ: entry [window, example] is the 0-based input neuron that won."""
        windows = self.table.shape[1]
        winners: Ints = self.table.take(stage.memo * windows + np.arange(windows)[:, None])
        return winners

    def ties(self, stage: Stage) -> Mask:
        """Entry [place, window, example] is true where the table's cell equals the winner, but lost."""
        later = np.arange(len(self.table))[:, None, None] > stage.memo
        ties: Mask = later & (self._candidates(stage.inputs) == stage.outputs)
        return ties

    def switches(self, stage: Stage) -> Ints:
        return self.winners(stage)

    @cached_property
    def _padded(self) -> bool:
        return PADDING_CELL in self.table

    def _candidates(self, inputs: Floats) -> Floats:
        return (with_padding_cell(inputs, -np.inf) if self._padded else inputs).take(self.table, axis=0)


class MeanPool(Pooling):
    """The mean of each window, padding included: a sparse layer whose edges never change."""

    title = "mean pooling"

    @cached_property
    def weights(self) -> sparse.csr_array:
        """W, inputs × pooling windows."""
        shares = np.repeat(1 / np.array(self.widths), [each.size for each in self.windows])
        return edges(self.table, np.arange(len(shares)), shares, (neuron_count(self.maps_in), len(shares)))

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return self.weights.T @ inputs, None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return np.asarray(self.weights @ gradient)
