"""Max and mean pooling as layers. Each map may have its own pooling (Definition 5)."""

from abc import abstractmethod
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from math import prod
from typing import Any, Self, cast

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Mask, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.pooling import first_tied, pooling_windows, reading_steps, ties_with
from lcnn_viz.core.sliding import Sliding
from lcnn_viz.core.windows import PADDING_CELL, Padding, Pairs, PerAxis, PowerTensor, padding_pairs
from lcnn_viz.core.words import counted
from lcnn_viz.nn.arguments import Fixed, Flag, Sizes
from lcnn_viz.nn.calls import (
    NoLine,
    Signature,
    function,
    module_and_function,
    written,
)
from lcnn_viz.nn.explaining import (
    LARGEST,
    Edges,
    Equation,
    Form,
    Role,
    Window,
    Words,
    joined,
)
from lcnn_viz.nn.layer import Box, Layer, Made, Stage, Weights
from lcnn_viz.nn.links import Link, PerMap
from lcnn_viz.nn.map_edges import ChannelEdges, MapEdges
from lcnn_viz.nn.maps import Block, Maps, blocks_of, distinct, first_neurons, stacked
from lcnn_viz.nn.onnx_node import OnnxNode
from lcnn_viz.nn.unfolding import all_windows, check_unfolding, kernel_for
from lcnn_viz.nn.windowed import (
    even_padding,
    onnx_steps,
    steps_text,
    window_arguments,
)

LINK_SETTINGS = {"size": Sizes(2), "stride": Sizes(None), "padding": Sizes(0)}
WINDOWS = {
    "kernel_size": Sizes(sets="size"),
    "stride": Sizes(None, sets="stride"),
    "padding": Sizes(0, sets="padding", least=0),
}
DILATION, CEIL = Sizes(1, sets="dilation"), Flag(False, sets="ceil")


@dataclass(frozen=True)
class Pool:
    """One map's own pooling windows."""

    size: PerAxis
    stride: PerAxis | None = None
    padding: Padding = 0


@dataclass(eq=False)
class PooledAlike:
    """Neighbouring maps that are pooled alike: their neurons before and after, and their windows."""

    before: Block
    after: Block
    windows: PowerTensor

    def __post_init__(self) -> None:
        self.width, rank = prod(self.windows.filter_shape), self.windows.rank
        self._places_first = (*range(rank, -1, -1), *range(rank + 1, 2 * rank + 2))

    def candidates(self, inputs: Floats, padding_value: float) -> Floats:
        """Entry [place, window, example]. A window's places are in reading order."""
        windows = all_windows(self.windows.settings, self.before.channels, inputs.shape[1])
        unfolded = windows.unfold(self.before.of(inputs), padding_value)
        return unfolded.transpose(self._places_first).reshape(self.width, -1, inputs.shape[1])

    def kernel(self, examples: int) -> Sliding:
        return kernel_for(self.windows.settings, self.before.channels, examples)

    @cached_property
    def steps(self) -> tuple[Ints, Ints]:
        """The input neuron at a place of a window is start[window] + offset[place]."""
        starts, offsets = reading_steps(self.windows)
        return self.before.numbers(np.arange(self.before.channels)[:, None], starts).reshape(-1, 1), offsets

    @cached_property
    def wiring(self) -> ChannelEdges:
        return ChannelEdges(self.before, self.after, MapEdges.of_windows(self.windows))


@dataclass(eq=False)
class Pooling(Layer):
    """`size` is for every map, or it is a list with one Pool per map. The stride defaults to the size.

    `ceil` and `wide_padding` are those of `pooling_windows`.
    """

    role = Role.POOLING
    keeps_channels = True
    size: PerAxis | Sequence[Pool] = 2
    stride: PerAxis | None = None
    padding: Padding = 0
    dilation: PerAxis = 1
    ceil: bool = False
    wide_padding: bool = False

    def connect(self, maps: Maps) -> Maps:
        options = self.dilation, self.ceil, self.wide_padding
        if (pools := self._pools_per_map()) is None:
            shared = {
                shape: pooling_windows(shape, cast(PerAxis, self.size), self.stride, self.padding, *options)
                for shape in set(maps)
            }
            self.windows = [shared[shape] for shape in maps]
        elif len(pools) == len(maps):
            each_map = zip(maps, pools, strict=True)
            self.windows = [
                pooling_windows(shape, pool.size, pool.stride, pool.padding, *options)
                for shape, pool in each_map
            ]
        else:
            raise InputError(
                f"The pooling has {counted(len(pools), 'Pool')} for {counted(len(maps), 'map')}. "
                "Give one per map."
            )
        pooled = tuple(each.counts for each in self.windows)
        pairs = zip(blocks_of(maps, self.windows), blocks_of(pooled, self.windows), strict=True)
        self.groups = [PooledAlike(before, after, self.windows[before.first]) for before, after in pairs]
        for group in self.groups:
            check_unfolding(group.windows, group.before.channels)
        limits.CONNECTIONS.check(self.work, "It")
        return pooled

    def sees_channels(self, shape: Shape) -> bool:
        if (pools := self._pools_per_map()) is not None:
            return len(pools) > 1
        settings = self.size, self.stride, self.padding
        return not any(
            np.iterable(s) and not isinstance(s, str) and len(list(s)) == len(shape) for s in settings
        )

    @property
    def work(self) -> int:
        return sum(group.after.channels * group.windows.size * group.width for group in self.groups)

    def sources(self, neurons: Ints) -> Ints:
        found = []
        for group in self.groups:
            channels, windows = group.after.cells(neurons)
            cells = group.windows.table(windows)
            found.append(group.before.numbers(channels[:, None], cells)[cells != PADDING_CELL])
        return distinct(np.concatenate(found))

    def reach(self, box: Box) -> Box:
        """That of its first map."""
        return self.windows[0].reach(box)

    @abstractmethod
    def with_slopes(self, stage: Stage, edges: Edges) -> Edges:
        """From the cells of its windows, the edges that it has."""

    def edges_into(self, stage: Stage, outputs: Ints) -> Edges:
        return self.with_slopes(stage, joined(group.wiring.into(outputs) for group in self.groups))

    def edges_from(self, stage: Stage, inputs: Ints) -> Edges:
        return self.with_slopes(stage, joined(group.wiring.out_of(inputs) for group in self.groups))

    @property
    def edge_count(self) -> int:
        return self.work

    def window(self, output: int) -> Window:
        number = bisect(first_neurons(self.maps_out), output) - 1
        return Window(self.windows[number].filter_shape, range(number, number + 1))

    @property
    def short_title(self) -> str:
        return "pool"

    def describe(self, notation: Notation) -> str:
        sizes = (
            f"{notation.shape(group.windows.filter_shape)}, {steps_text(group.windows, notation)}"
            for group in self.groups
        )
        return f"{self.title} of {'; '.join(sizes)}"

    @classmethod
    def from_link(cls, **settings: Any) -> Self:
        counts = {len(each) for each in settings.values() if isinstance(each, PerMap)}
        if len(counts) > 1:
            raise InputError('Give as many pooling sizes as strides, with "/" between the maps.')
        if counts:
            given = [settings.pop(name) for name in LINK_SETTINGS]
            columns = (each if isinstance(each, PerMap) else [each] * max(counts) for each in given)
            settings["size"] = [Pool(*row) for row in zip(*columns, strict=True)]
        return cls(**settings)

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        size = tuple(node.get("kernel_shape"))
        ceil = bool(node.get("ceil_mode")) and node.get("auto_pad", "NOTSET") == "NOTSET"
        return Made(cls(size, **onnx_steps(node, size), ceil=ceil, wide_padding=True))

    def line(self, notation: Notation) -> str:
        module, windows = self.pytorch[0], self.windows[0]
        arguments = window_arguments(self.windows, notation)
        arguments = self.pytorch_arguments(module, notation) | arguments
        if max(windows.dilation) > 1 and "dilation" not in module.arguments:
            raise NoLine(f"PyTorch's {self.title} has no dilation.")
        padding = even_padding(self._given_padding(0), notation)
        return written(module, windows.rank, **arguments | {"padding": padding})

    def _given_padding(self, number: int) -> Pairs:
        """That of one map, without what `ceil` adds."""
        pools, windows = self._pools_per_map(), self.windows[number]
        padding = pools[number].padding if pools else self.padding
        return windows.padding if isinstance(padding, str) else padding_pairs(padding, windows.rank)

    def _pools_per_map(self) -> list[Pool] | None:
        size: Any = self.size
        return list(size) if np.iterable(size) and all(isinstance(each, Pool) for each in size) else None


def to_winners(winners: Ints, gradient: Floats, inputs: int) -> Floats:
    """Only the winners get gradient. A cell that wins several windows gets their sum."""
    batch = gradient.shape[1]
    cells = winners * batch
    cells += np.arange(batch)
    total = np.bincount(cells.ravel(), gradient.ravel(), inputs * batch)
    return np.asarray(total, gradient.dtype).reshape(inputs, batch)


def winners_only(edges: Edges, winners: Ints) -> Edges:
    """Of a window's edges, the winner's has the slope 1, and the others 0. Padding cannot win."""
    won = edges.inputs == winners[edges.outputs, 0]
    return edges._replace(slopes=won.astype(np.float64)).keep(edges.inputs != PADDING_CELL)


def mean_of(counts: Floats | Ints) -> Equation:
    return Equation("({terms}) / {count}", {"count": counts.astype(np.float64)}, term="{x}")


class MaxPool(Pooling):
    """The largest value of each window. Its one edge, from the winner μ, depends on the input."""

    title = "max pooling"
    link = Link(
        "max", LINK_SETTINGS, {"ceil": Flag(False), "dilation": Sizes(1)}, "Max pooling", per_map=True
    )
    pytorch = (
        Signature("MaxPool#d", **WINDOWS, dilation=DILATION, return_indices=Fixed(False), ceil_mode=CEIL),
        function("max_pool#d", **WINDOWS, dilation=DILATION, ceil_mode=CEIL, return_indices=Fixed(False)),
    )
    onnx = ("MaxPool",)
    form = Form.MAXIMUM

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, list[Floats]]:
        """The memo is each group's candidates."""
        candidates = [group.candidates(inputs, -np.inf) for group in self.groups]
        return stacked([np.maximum.reduce(each) for each in candidates]), candidates

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return to_winners(self.winners(stage), gradient, len(stage.inputs))

    def winners(self, stage: Stage) -> Ints:
        """μ: entry [window, example] is the 0-based input neuron that won."""
        winners = []
        for group, candidates in zip(self.groups, stage.memo, strict=True):
            starts, offsets = group.steps
            winners.append(starts + offsets.take(first_tied(candidates, stage.outputs[group.after.neurons])))
        return stacked(winners)

    def ties(self, stage: Stage, example: int = 0) -> tuple[Ints, Ints]:
        """The input neurons that equal a window's winner but lost to it, and those windows."""
        winners, cells, windows = self.winners(stage)[:, example], [], []
        for group, candidates in zip(self.groups, stage.memo, strict=True):
            starts, offsets = group.steps
            equal: Mask = ties_with(candidates[..., example], stage.outputs[group.after.neurons, example])
            tied, places = np.nonzero(equal.T)
            cells.append(starts[tied, 0] + offsets[places])
            windows.append(tied + group.after.neurons.start)
        cell, window = np.concatenate(cells), np.concatenate(windows)
        return cell[cell != winners[window]], window[cell != winners[window]]

    def switches(self, stage: Stage) -> Ints:
        return self.winners(stage)

    def with_slopes(self, stage: Stage, edges: Edges) -> Edges:
        return winners_only(edges, self.winners(stage))

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return LARGEST

    @property
    def words(self) -> Words:
        return Words(
            "Pooling: each window keeps its largest value, from the winner μ.",
            "Gradient passes to each window's winner μ alone. Where windows overlap, it adds up.",
            "Σ ∂",
            "wins",
            "pooling window",
            maps="pooled",
        )


@dataclass(eq=False)
class MeanPool(Pooling):
    """The mean of each window: a sparse layer whose edges never change.

    Padding counts as 0, unless `count_padding` is off. What `ceil` adds never counts.
    """

    title = "mean pooling"
    link = Link(
        "mean",
        LINK_SETTINGS,
        {"ceil": Flag(False), "count_padding": Flag(True)},
        "Mean pooling",
        per_map=True,
    )
    pytorch = module_and_function(
        "AvgPool#d",
        "avg_pool#d",
        **WINDOWS,
        ceil_mode=CEIL,
        count_include_pad=Flag(True, sets="count_padding"),
        divisor_override=Fixed(None),
    )
    onnx = ("AveragePool",)
    form = Form.SUM
    adds_up = True
    count_padding: bool = True

    @cached_property
    def divisors(self) -> Floats:
        """For each output neuron, how many cells its mean is over."""
        counts = (
            self._counted(group.windows, self._given_padding(group.before.first)) for group in self.groups
        )
        return np.concatenate(
            [np.tile(cells, group.after.channels) for cells, group in zip(counts, self.groups, strict=True)]
        )

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        sums = stacked([group.candidates(inputs, 0).sum(axis=0) for group in self.groups])
        return np.divide(sums, self.divisors[:, None], dtype=sums.dtype), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        """Each cell of a window gets an equal share of its gradient, as from a filter of ones."""
        shares, examples = (
            np.divide(gradient, self.divisors[:, None], dtype=gradient.dtype),
            gradient.shape[1],
        )
        spread = []
        for group in self.groups:
            ones = np.ones((group.after.channels, 1, group.width), gradient.dtype)
            arriving = shares[group.after.neurons].reshape(len(ones), 1, -1)
            spread.append(group.kernel(examples).backward(arriving, ones).reshape(-1, examples))
        return stacked(spread)

    def with_slopes(self, stage: Stage, edges: Edges) -> Edges:
        shared = edges._replace(slopes=1 / self.divisors[edges.outputs])
        return shared if self.count_padding else shared.keep(edges.inputs != PADDING_CELL)

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return mean_of(self.divisors[outputs])

    @property
    def words(self) -> Words:
        return Words(
            "Pooling: each window keeps its mean.",
            "Mean pooling shares a gradient evenly. Where windows overlap, the shares add up.",
            "Σ ∂/cells",
            "lies in",
            "pooling window",
            maps="pooled",
        )

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        counts_padding = bool(node.get("count_include_pad"))
        if counts_padding and node.get("ceil_mode") and max(node.get("dilations", [1])) > 1:
            raise InputError(
                "With dilation and ceil_mode, it is unclear what padding counts. Turn one of them off."
            )
        return Made(replace(cast(MeanPool, super().from_onnx(node).layer), count_padding=counts_padding))

    def _counted(self, windows: PowerTensor, given: Pairs) -> Floats:
        per_axis = []
        for firsts, taps, n, (before, after) in zip(
            windows.firsts, windows.taps, windows.shape, given, strict=True
        ):
            low, high = (0, before + n + after) if self.count_padding else (before, before + n)
            per_axis.append(np.searchsorted(taps, high - firsts) - np.searchsorted(taps, low - firsts))
        return np.ravel(reduce(np.multiply.outer, per_axis), order="F").astype(np.float64)
