"""The edges between two maps, where each is one step on every axis: windows, copies and resizing."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple, Self

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.padding import copied_positions
from lcnn_viz.core.windows import PADDING_CELL, PowerTensor
from lcnn_viz.nn.explaining import Edges
from lcnn_viz.nn.maps import Block


class AxisSteps(NamedTuple):
    """On one axis, step s carries `shares[s]` of position `inputs[s]` to position `outputs[s]`."""

    inputs: Ints
    outputs: Ints
    shares: Floats


def matches(wanted: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """Every pair of places (i, j) with wanted[i] == keys[j], in order. None that is wanted is negative.

    >>> matches(np.array([7, 9, 5]), np.array([5, 7, 7]))
    (array([0, 0, 2]), array([1, 2, 0]))
    """
    order = np.argsort(keys, kind="stable")
    smaller = np.searchsorted(
        keys[order], np.arange(wanted.max(initial=0) + 2)
    )  # The keys below each number.
    first, end = smaller[wanted], smaller[wanted + 1]
    places = np.arange(len(wanted)).repeat(end - first)
    earlier = np.cumsum(end - first) - (end - first)
    return places, order[np.arange(len(places)) + (first - earlier)[places]]


@dataclass(frozen=True)
class MapEdges:
    """From a map of the shape `before` to one of the shape `after`. Both number their cells by Lemma 2.

    With a `window`, each axis lists its steps window by window, so a step's number tells its filter cell.
    """

    before: Shape
    after: Shape
    axes: Sequence[AxisSteps]
    window: Shape | None = None

    @classmethod
    def of_windows(cls, windows: PowerTensor, padding_mode: str = "zeros") -> Self:
        """Padding that copies a cell leads to that cell."""
        axes = []
        for axis, (firsts, taps) in enumerate(zip(windows.firsts, windows.taps, strict=True)):
            padded = copied_positions(windows.shape[axis], *windows.padding[axis], padding_mode)
            read = padded[firsts[:, None] + taps].ravel()
            axes.append(AxisSteps(read, np.arange(len(firsts)).repeat(len(taps)), np.ones(len(read))))
        return cls(windows.shape, windows.counts, axes, windows.filter_shape)

    @property
    def count(self) -> int:
        return prod(len(steps.inputs) for steps in self.axes)

    def into(self, cells: Ints) -> tuple[Ints, Edges]:
        """The edges that enter these cells, and for each the place in `cells` that asked for it."""
        return self._at(cells, self.after, [steps.outputs for steps in self.axes])

    def out_of(self, cells: Ints) -> tuple[Ints, Edges]:
        return self._at(cells, self.before, [steps.inputs for steps in self.axes])

    def _at(self, cells: Ints, shape: Shape, near_ends: list[Ints]) -> tuple[Ints, Edges]:
        """Axis by axis from the last, every edge so far branches into the steps at its cell's position."""
        positions, asked = np.unravel_index(cells, shape, order="F"), np.arange(len(cells))
        inputs = outputs = places = np.zeros(len(cells), np.int64)
        slopes, padding = np.ones(len(cells)), np.zeros(len(cells), bool)
        for axis in reversed(range(len(shape))):
            steps, width = self.axes[axis], self.window[axis] if self.window else 1
            branch, step = matches(positions[axis][asked], near_ends[axis])
            asked, slopes = asked[branch], slopes[branch] * steps.shares[step]
            inputs = inputs[branch] * self.before[axis] + steps.inputs[step]
            outputs = outputs[branch] * self.after[axis] + steps.outputs[step]
            places = places[branch] * width + step % width
            padding = padding[branch] | (steps.inputs[step] == PADDING_CELL)
        inputs[padding] = PADDING_CELL
        return asked, Edges(inputs, outputs, slopes, places if self.window else None)


@dataclass(frozen=True)
class ChannelEdges:
    """The same edges in every channel of a block, and none between channels."""

    before: Block
    after: Block
    of_one: MapEdges

    @property
    def count(self) -> int:
        return self.before.channels * self.of_one.count

    def into(self, outputs: Ints) -> Edges:
        channels, cells = self.after.cells(outputs)
        return self._numbered(channels, *self.of_one.into(cells))

    def out_of(self, inputs: Ints) -> Edges:
        channels, cells = self.before.cells(inputs)
        return self._numbered(channels, *self.of_one.out_of(cells))

    def _numbered(self, channels: Ints, asked: Ints, edges: Edges) -> Edges:
        inputs = self.before.numbers(channels[asked], edges.inputs)
        return edges._replace(
            inputs=np.where(edges.inputs == PADDING_CELL, PADDING_CELL, inputs),
            outputs=self.after.numbers(channels[asked], edges.outputs),
        )
