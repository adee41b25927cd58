"""Pooling to a given size, whatever size arrives. Global pooling leaves one cell of each map."""

from dataclasses import dataclass, field
from functools import cached_property
from math import prod

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Shape, per_axis
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import place_values
from lcnn_viz.core.pooling import first_tied
from lcnn_viz.core.windows import PerAxis
from lcnn_viz.nn.arguments import Argument, Fixed, Flag, Sizes
from lcnn_viz.nn.calls import (
    Call,
    function,
    module_and_function,
)
from lcnn_viz.nn.explaining import (
    LARGEST,
    Edges,
    Equation,
    Form,
    Role,
    Words,
)
from lcnn_viz.nn.layer import Box, Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import Maps
from lcnn_viz.nn.max_pooling import to_winners, winners_only
from lcnn_viz.nn.mean_pooling import mean_of
from lcnn_viz.nn.onnx_node import OnnxNode
from lcnn_viz.nn.separable import AxisEdges, Separable


def adaptive_windows(before: int, after: int) -> Ints:
    """Entry [window, place] is a position on one axis. A shorter window repeats its last.

    >>> adaptive_windows(5, 3).tolist()
    [[0, 1, 1], [1, 2, 3], [3, 4, 4]]
    """
    windows = np.arange(after)[:, None]
    first, last = windows * before // after, ((windows + 1) * before - 1) // after
    return np.minimum(first + np.arange((last - first).max() + 1), last)


@dataclass(eq=False)
class AdaptivePooling(Separable):
    role = Role.POOLING
    size: PerAxis = 1

    def new_shape(self, shape: Shape) -> Shape:
        return per_axis(self.size, len(shape), "pooled size", least=1)

    def axis_edges(self, axis: int, before: int, after: int) -> AxisEdges:
        cells = adaptive_windows(before, after)
        counted = np.diff(cells, prepend=-1) > 0
        shares = counted / counted.sum(axis=1, keepdims=True)
        return AxisEdges(
            cells.ravel(), np.arange(after).repeat(cells.shape[1]), shares.ravel(), (before, after)
        )

    def reach(self, box: Box) -> Box | None:
        return None if prod(self.after.shape) == 1 else super().reach(box)

    @property
    def short_title(self) -> str:
        return "pool"

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        if "dim" in call.arguments:
            _check_over_maps(call)
        return Made(pooling_to(call.settings.get("size", 1), cls.form is Form.MAXIMUM))

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        return Made(pooling_to([1] * len(node.map_shape), cls.form is Form.MAXIMUM))


class AdaptiveMeanPool(AdaptivePooling):
    title = "adaptive mean pooling"
    link = LinkSpelling("adaptive", {"size": Sizes(1)})
    pytorch = (
        *module_and_function("AdaptiveAvgPool#d", "adaptive_avg_pool#d", output_size=Sizes(sets="size")),
        function("mean", dim=Argument(), keepdim=Flag(False)),
    )
    onnx = ("GlobalAveragePool",)
    adds_up = True

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        _, counts = np.unique(self.edges_into(stage, outputs).outputs, return_counts=True)
        return mean_of(counts)


class AdaptiveMaxPool(AdaptivePooling):
    title = "adaptive max pooling"
    link = LinkSpelling("adaptivemax", {"size": Sizes(1)})
    pytorch = (
        *module_and_function(
            "AdaptiveMaxPool#d",
            "adaptive_max_pool#d",
            output_size=Sizes(sets="size"),
            return_indices=Fixed(False),
        ),
        function("amax", dim=Argument(), keepdim=Flag(False)),
    )
    onnx = ("GlobalMaxPool",)
    form = Form.MAXIMUM

    def connect(self, maps: Maps) -> Maps:
        pooled = super().connect(maps)
        read = prod(adaptive_windows(*edges.lengths).size for edges in self.axes)
        limits.CONNECTIONS.check(len(maps) * read, "It")
        return pooled

    @cached_property
    def table(self) -> Ints:
        """Entry [place, window] is an input neuron. A window's places are in reading order."""
        table = self.block.numbers(np.arange(self.block.channels), np.zeros((1, 1), np.int64))
        shape = self.block.shape
        axes = list(zip(shape, self.after.shape, place_values(shape), strict=True))
        for before, after, place in reversed(axes):
            steps = adaptive_windows(before, after).T[:, None, None, :] * place
            table = (steps + table[:, :, None]).reshape(len(steps) * len(table), -1)
        return table

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return inputs[self.table].max(axis=0), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return to_winners(self.winners(stage), gradient, len(stage.inputs))

    def winners(self, stage: Stage) -> Ints:
        """μ: entry [window, example] is the 0-based input neuron that won."""
        return np.take_along_axis(self.table.T, first_tied(stage.inputs[self.table], stage.outputs), axis=1)

    def switches(self, stage: Stage) -> Ints:
        return self.winners(stage)

    def edges_into(self, stage: Stage, outputs: Ints) -> Edges:
        return winners_only(self.wiring.into(outputs), self.winners(stage))

    def edges_from(self, stage: Stage, inputs: Ints) -> Edges:
        return winners_only(self.wiring.out_of(inputs), self.winners(stage))

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return LARGEST

    @property
    def words(self) -> Words:
        return Words(
            f"In {self.title}, each window keeps its largest value.",
            "Gradient passes to each window's winner alone.",
            "Σ ∂",
            "wins",
            "window",
        )


@dataclass(eq=False)
class GlobalMeanPool(AdaptiveMeanPool):
    title = "global mean pooling"
    link = LinkSpelling("globalmean", menu="Global mean")
    size: PerAxis = field(default=1, init=False)


@dataclass(eq=False)
class GlobalMaxPool(AdaptiveMaxPool):
    title = "global max pooling"
    link = LinkSpelling("globalmax")
    size: PerAxis = field(default=1, init=False)


def pooling_to(size: PerAxis, largest: bool) -> AdaptivePooling:
    if np.all(np.equal(size, 1)):
        return GlobalMaxPool() if largest else GlobalMeanPool()
    return AdaptiveMaxPool(size) if largest else AdaptiveMeanPool(size)


def _check_over_maps(call: Call) -> None:
    """Text does not tell how many axes the maps have, so it must name two or more."""
    dims = call["dim"] if isinstance(call["dim"], tuple) else (call["dim"],)
    rank = len(call.shape) - 1 if call.shape else max(len(dims), 2)
    if not all(isinstance(dim, int) for dim in dims) or {dim % (rank + 2) for dim in dims} != {
        *range(2, rank + 2)
    }:
        raise InputError(f"Here {call.name} is over whole maps, as in dim=(2, 3).")
