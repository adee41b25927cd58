"""Sparse layers with fixed edges that treat each axis by itself: padding, resizing and adaptive means."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from math import prod

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.nn.explaining import (
    Edges,
    Equation,
    Form,
    Role,
    Words,
    weighted_sum,
)
from lcnn_viz.nn.layer import Box, Layer, Stage, Weights
from lcnn_viz.nn.map_edges import AxisSteps, ChannelEdges, MapEdges
from lcnn_viz.nn.maps import Maps, blocks_of, one_block


class AxisEdges:
    """On one axis, edge e carries `shares[e]` of the cell at `starts[e]` to the cell at `ends[e]`."""

    def __init__(self, starts: Ints, ends: Ints, shares: Floats, lengths: tuple[int, int]) -> None:
        order = np.argsort(ends, kind="stable")
        order = order[shares[order] != 0]
        self.starts, self.ends, self.shares, self.lengths = starts[order], ends[order], shares[order], lengths
        self._reached, self._firsts = np.unique(self.ends, return_index=True)

    @classmethod
    def copying(cls, positions: Ints, length: int) -> "AxisEdges":
        """Each cell copies one position of an axis of this length, or nothing."""
        shares = (positions != PADDING_CELL).astype(np.float64)
        return cls(positions, np.arange(len(positions)), shares, (length, len(positions)))

    @cached_property
    def reversed(self) -> "AxisEdges":
        return AxisEdges(self.ends, self.starts, self.shares, self.lengths[::-1])

    def carry(self, values: Floats, axis: int) -> Floats:
        values = np.moveaxis(values, axis, -1)
        sums = values.take(self.starts, -1) * self.shares.astype(values.dtype)
        if len(self._reached) < len(self.ends):
            sums = np.add.reduceat(sums, self._firsts, -1)
        result = np.zeros((*values.shape[:-1], self.lengths[1]), values.dtype)
        result[..., self._reached] = sums
        return np.moveaxis(result, -1, axis)


def carried(axes: Sequence[AxisEdges], maps: Floats) -> Floats:
    """Maps as `Block.of` gives them, taken along the edges of each axis in turn."""
    for axis, edges in enumerate(axes):
        maps = edges.carry(maps, -2 - axis)
    return maps


def carried_back(axes: Sequence[AxisEdges], maps: Floats) -> Floats:
    return carried([edges.reversed for edges in axes], maps)


class Separable(Layer):
    """An edge between two cells is the product of one edge on each axis. `axes` has them."""

    form, role = Form.SUM, Role.RESIZING
    keeps_channels = True

    @abstractmethod
    def new_shape(self, shape: Shape) -> Shape: ...

    @abstractmethod
    def axis_edges(self, axis: int, before: int, after: int) -> AxisEdges:
        """Those of one axis, given its length before and after."""

    def connect(self, maps: Maps) -> Maps:
        self.block = one_block(maps, self.title)
        old, new = self.block.shape, self.new_shape(self.block.shape)
        limits.NETWORK_NEURONS.check(len(maps) * prod(map(max, old, new)), "It")
        limits.CELLS.check(max(new), "Its longest axis")
        self.axes = [
            self.axis_edges(axis, *lengths) for axis, lengths in enumerate(zip(old, new, strict=True))
        ]
        (self.after,) = blocks_of((new,) * len(maps))
        return (new,) * len(maps)

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return carried(self.axes, self.block.of(inputs)).reshape(-1, inputs.shape[1]), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return carried_back(self.axes, self.after.of(gradient)).reshape(-1, gradient.shape[1])

    @cached_property
    def wiring(self) -> ChannelEdges:
        axes = [AxisSteps(edges.starts, edges.ends, edges.shares) for edges in self.axes]
        return ChannelEdges(self.block, self.after, MapEdges(self.block.shape, self.after.shape, axes))

    def edges_into(self, stage: Stage, outputs: Ints) -> Edges:
        return self.wiring.into(outputs)

    def edges_from(self, stage: Stage, inputs: Ints) -> Edges:
        return self.wiring.out_of(inputs)

    @property
    def edge_count(self) -> int:
        return self.wiring.count

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return weighted_sum()

    @property
    def words(self) -> Words:
        return Words(
            f"In {self.title}, each cell takes fixed shares of its own map's cells. Nothing is learnt.",
            f"Back through {self.title}: a cell gets the same shares of the gradient that it gave.",
            "Σ share·∂",
            "has a share in",
        )

    def shares(self, neurons: Ints) -> Floats:
        """For each input, the total weight of its edges to these outputs."""
        chosen = np.bincount(neurons, minlength=self.after.neurons.stop).astype(np.float64)
        return carried_back(self.axes, self.after.of(chosen)).ravel()

    def sources(self, neurons: Ints) -> Ints:
        return np.flatnonzero(self.shares(neurons))

    def reach(self, box: Box) -> Box | None:
        ends = []
        for edges, (low, high) in zip(self.axes, box.T, strict=True):
            scale, last = edges.lengths[0] / edges.lengths[1], edges.lengths[1] - 1
            read = edges.starts[(edges.ends >= min(low, last)) & (edges.ends <= max(high, 0))]
            overhang = np.ceil(scale * np.array([max(-low, 0), max(high - last, 0)])).astype(np.int64)
            ends.append((read.min() - overhang[0], read.max() + overhang[1]))
        return np.array(ends).T
