"""Padding and cropping as layers of their own."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import add

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape, as_shape
from lcnn_viz.core.checks import finite
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.padding import copied_positions
from lcnn_viz.core.windows import Padding, padding_pairs
from lcnn_viz.nn.explaining import (
    Equation,
    weighted_sum,
)
from lcnn_viz.nn.layer import Box, Stage, Weights
from lcnn_viz.nn.separable import AxisEdges, Separable


@dataclass(eq=False)
class Pad(Separable):
    """A negative amount crops. In the mode "zeros", the new cells hold `value`."""

    title = "padding"
    padding: Padding = 1
    mode: str = "zeros"
    value: float = 0.0

    def new_shape(self, shape: Shape) -> Shape:
        finite(self.value, "padding's value")
        self.pairs = padding_pairs(self.padding, len(shape), least=1 - max(shape))
        return as_shape(tuple(map(add, shape, map(sum, self.pairs))), "padded size")

    def axis_edges(self, axis: int, before: int, after: int) -> AxisEdges:
        return AxisEdges.copying(copied_positions(before, *self.pairs[axis], self.mode), before)

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        outputs, _ = super().forward(inputs, weights)
        if self.value:
            copies, _ = super().forward(np.ones_like(inputs), weights)
            outputs[copies == 0] = self.value
        return outputs, None

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        if not self.value:
            return weighted_sum()
        is_copy = np.isin(outputs, self.edges_into(stage, outputs).outputs)
        return weighted_sum(np.where(is_copy, 0.0, self.value))

    def reach(self, box: Box) -> Box:
        return box - np.array([before for before, _ in self.pairs], np.int64)


@dataclass(eq=False)
class Take(Separable):
    """Keeps these positions of one axis, in this order. Both count from 0."""

    title = "selection"
    positions: Sequence[int]
    axis: int = 0

    def new_shape(self, shape: Shape) -> Shape:
        known = self.axis in range(len(shape)) and np.iterable(self.positions)
        if not known or not all(
            each in range(-shape[self.axis], shape[self.axis]) for each in self.positions
        ):
            raise InputError("Give an axis of the maps, and a list of positions on it. Both count from 0.")
        return as_shape((*shape[: self.axis], len(self.positions), *shape[self.axis + 1 :]), "new size")

    def axis_edges(self, axis: int, before: int, after: int) -> AxisEdges:
        kept = np.array(self.positions, np.int64) % before if axis == self.axis else np.arange(before)
        return AxisEdges.copying(kept, before)
