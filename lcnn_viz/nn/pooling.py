"""What max and mean pooling share: their windows. Each map may have its own (Definition 5)."""

from abc import abstractmethod
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, Self, cast

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.pooling import pooling_windows, reading_steps
from lcnn_viz.core.sliding import Sliding
from lcnn_viz.core.windows import PADDING_CELL, Padding, Pairs, PerAxis, PowerTensor, padding_pairs
from lcnn_viz.core.words import counted
from lcnn_viz.nn.arguments import Flag, Sizes
from lcnn_viz.nn.calls import NoLine, written
from lcnn_viz.nn.explaining import Edges, Role, Window, joined
from lcnn_viz.nn.layer import Box, Layer, Made, Stage
from lcnn_viz.nn.links import PerMap
from lcnn_viz.nn.map_edges import ChannelEdges, MapEdges
from lcnn_viz.nn.maps import Block, Maps, blocks_of, distinct, first_neurons
from lcnn_viz.nn.onnx_node import OnnxNode
from lcnn_viz.nn.unfolding import all_windows, check_unfolding, kernel_for
from lcnn_viz.nn.windowed import even_padding, onnx_steps, steps_text, window_arguments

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

    # Its edges.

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

    # Its words.

    @property
    def short_title(self) -> str:
        return "pool"

    def describe(self, notation: Notation) -> str:
        sizes = (
            f"{notation.shape(group.windows.filter_shape)}, {steps_text(group.windows, notation)}"
            for group in self.groups
        )
        return f"{self.title} of {'; '.join(sizes)}"

    # To and from links, PyTorch and ONNX.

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
