"""The convolution as a layer: the partial network (Theorem 1), on a batch and with a bias per filter.

Filters that read the same cells form a `Bank`, which is one matrix product. Most layers have just one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import accumulate, groupby, pairwise
from math import prod
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Shape, as_tensor, per_axis
from lcnn_viz.core.checks import count, one_of
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.filters import Filter, PlacedFilter, place
from lcnn_viz.core.notation import Index, Notation
from lcnn_viz.core.padding import PADDING_MODES
from lcnn_viz.core.windows import PADDING_CELL, Padding, PerAxis, PowerTensor
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.nn.arguments import Count, Flag, Sizes, Tensor, Word
from lcnn_viz.nn.banks import Bank
from lcnn_viz.nn.calls import Call, Signature, function, written
from lcnn_viz.nn.explaining import Edges, Equation, Form, Role, Window, Words, joined, weighted_sum
from lcnn_viz.nn.layer import Box, Layer, Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.map_edges import MapEdges, matches
from lcnn_viz.nn.maps import Maps, distinct, first_neurons, one_block, stacked
from lcnn_viz.nn.onnx_node import OnnxNode
from lcnn_viz.nn.padding import Pad
from lcnn_viz.nn.separable import carried_back
from lcnn_viz.nn.unfolding import check_unfolding
from lcnn_viz.nn.windowed import (
    check_regular,
    even_padding,
    kernels_in_order,
    onnx_steps,
    steps_text,
    window_arguments,
)
from lcnn_viz.work.jobs import Work, as_share, finish

FIRST_LENGTH = 0.3  # Random filters start small, so that what they learn soon outweighs their noise.

FILTERS = {
    "in_channels": Count(fits="channels_in"),
    "out_channels": Count(sets="filters"),
    "kernel_size": Sizes(sets="size"),
}
STRIDE, DILATION, GROUPS = Sizes(1, sets="stride"), Sizes(1, sets="dilation"), Count(1, sets="groups")
PADDING = Sizes(0, sets="padding", least=0, words=("same", "valid"))
BIAS, PADDING_MODE = Flag(True, sets="bias"), Word("zeros", sets="padding_mode", words=PADDING_MODES)


@dataclass(eq=False)
class Convolution(Layer):
    """`filters` is a list of arrays and Filters, or how many random filters of `size` to start with.

    The maps that arrive are channels. They stack on a last axis, which each filter spans whole. `size`,
    `stride`, `padding` and `dilation` leave that axis out, and so do the new maps. With `groups`,
    the channels and the filters are cut into that many equal runs, and each filter spans its own run only.
    """

    title = "convolution"
    form, role = Form.SUM, Role.WEIGHING
    adds_up = True
    filters: int | Sequence[Filter | ArrayLike]
    size: PerAxis = 3
    stride: PerAxis = 1
    padding: Padding = 0
    dilation: PerAxis = 1
    bias: bool | ArrayLike = True
    groups: int = 1
    padding_mode: str = "zeros"

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        """Wᵀ·inputs + b."""
        maps = self.block.of(inputs)
        sops = [finish(bank.forward(maps, rows)) for bank, rows in zip(self.banks, weights, strict=True)]
        return stacked(sops), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return self.spread(gradient, stage.weights)

    def spread(self, sops: Floats, weights: Weights) -> Floats:
        """W·sops: each edge carries its sop neuron's number, times ω, back to its input neuron."""
        maps = (bank.backward(sops, rows) for bank, rows in zip(self.banks, weights, strict=True))
        return reduce(np.add, maps).reshape(-1, sops.shape[1])

    def weight_gradients(self, stage: Stage, gradient: Floats) -> Weights:
        """For each weight, the sum over its tied edges of input × ∂L/∂sop."""
        return [bank.weight_gradient(self.block.of(stage.inputs), gradient) for bank in self.banks]

    def forward_in_slices(self, inputs: Floats, weights: Weights) -> Work[tuple[Floats, None]]:
        """`forward`, with pauses."""
        outputs = []
        for done, (bank, rows) in enumerate(zip(self.banks, weights, strict=True)):
            sums = yield from as_share(bank.forward(self.block.of(inputs), rows), done, 1, len(self.banks))
            outputs.append(sums)
        return stacked(outputs), None

    # Laying its filters on the maps.

    def connect(self, maps: Maps) -> Maps:
        """Lay each filter on the maps. It makes one new map."""
        self.block = one_block(maps, self.title)
        one_of(self.padding_mode, PADDING_MODES, "padding mode")
        self.depth = self._per_group(len(maps), "channel")
        self.biased = np.iterable(self.bias) or bool(self.bias)
        self.given = [self._place(each, number) for number, each in enumerate(self._filters(), 1)]
        self.banks = self._gathered(self.given)
        if self.groups > 1 and len(self.banks) > 1:
            raise InputError("With groups, the filters must have the same size, stride, holes and windows.")
        self._per_group(self.banks[0].count, "filter")
        limits.NETWORK_WORK.check(sum(b.count * b.windows.size * b.width for b in self.banks), "It")
        self.first_biases = first_biases(self.bias, sum(bank.count for bank in self.banks))
        self.keeps_channels = len(self.banks) == 1 and self.groups == len(maps) == self.banks[0].count
        return tuple(bank.map for bank in self.banks for _ in range(bank.count))

    def _filters(self) -> list[Filter]:
        """Those given, or one blank that stands for all the random ones."""
        given = list(cast(Any, self.filters)) if np.iterable(self.filters) else None
        number = count(self.filters if given is None else len(given), "number of filters")
        limits.NETWORK_FILTERS.check(number, "The convolution")
        if given is not None:
            return [each if isinstance(each, Filter) else Filter(each) for each in given]
        rank, channels = len(self.block.shape), self.depth
        spelt_out = _axes(self.size) == rank + 1
        shape = per_axis(self.size, rank + spelt_out, "filter's size", least=1)
        shape += (channels,) if channels > 1 and not spelt_out else ()
        limits.NETWORK_PARAMETERS.check(number * prod(shape), "The convolution")
        return [Filter(np.zeros(shape))]

    def _place(self, given: Filter, number: int) -> PlacedFilter:
        """On the channels of one group. Along them it neither slides nor is padded."""
        shape, channels = self.block.shape, self.depth
        size = as_tensor(given.values, f"Filter {number}").shape
        if channels == 1 and size[len(shape) :] != (1,):
            (placed,) = place(shape, [given], self.stride, self.padding, self.dilation)
        elif size[len(shape) :] != (channels,):
            raise InputError(
                f"Filter {number} is {shape_text(size)}, but it reads {channels} maps of "
                f"{shape_text(shape)}. Give it {len(shape) + 1} axes, with {channels} cells on the last."
            )
        else:
            stride = self.stride if given.stride is None else given.stride
            flat = PowerTensor(shape, size[:-1], stride, self.padding, self.dilation)
            chosen = (
                None if given.chosen is None else as_tensor(given.chosen, "The chosen windows")[..., None]
            )
            deep = replace(given, stride=(*flat.stride, 1), chosen=chosen)
            (placed,) = place((*shape, channels), [deep], 1, (*flat.padding, 0), (*flat.dilation, 1))
        if not placed.size:
            raise InputError(f"Filter {number} has no window left. Choose at least one.")
        return placed

    def _gathered(self, filters: list[PlacedFilter]) -> list[Bank]:
        """One bank for each run of filters that read the same cells."""
        banks: list[Bank] = []
        for _, (first, *alike) in groupby(filters, _cells_read):
            placed = replace(first, first_sop=banks[-1].sops.stop if banks else 0)
            in_bank = 1 + len(alike) if np.iterable(self.filters) else int(self.filters)
            windows = first.windows.along(range(len(self.block.shape)))
            banks.append(Bank(placed, in_bank, windows, self.padding_mode, int(self.groups), self.biased))
            check_unfolding(windows, self.block.channels)
        return banks

    def _per_group(self, number: int, noun: str) -> int:
        if number % count(self.groups, "number of groups"):
            raise InputError(
                f"{counted(number, noun)} cannot be shared equally among {self.groups} groups. "
                "Choose groups that divide both the channels and the filters."
            )
        return number // int(self.groups)

    def group_of(self, filters: Index) -> Index:
        """The group of each of these filters. Group g reads `depth` channels, from g·depth on."""
        groups: Index = filters // (len(self.maps_out) // self.groups)
        return groups

    @cached_property
    def placed(self) -> list[PlacedFilter]:
        """Each filter's windows and sop neurons. Its values are in the network's weights, not here."""
        return [
            replace(bank.placed, first_sop=bank.sops.start + n * bank.placed.size)
            for bank in self.banks
            for n in range(bank.count)
        ]

    def sees_channels(self, shape: Shape) -> bool:
        """The input's last axis holds channels if the settings leave it out, or if the filters span it whole
        while one padding is given for all axes."""
        if any(_axes(each) == len(shape) for each in (self.stride, self.padding, self.dilation)):
            return False
        if not np.iterable(self.filters):
            sizes = [tuple(self.size) if np.iterable(self.size) else ()]
        else:
            given = [each if isinstance(each, Filter) else Filter(each) for each in self.filters]
            if any(len(shape) in (_axes(each.stride), np.ndim(cast(Any, each.chosen))) for each in given):
                return False
            sizes = [as_tensor(each.values, "A filter").shape for each in given]
        padded = np.iterable(self.padding) or self.padding != 0
        spans = padded and not (isinstance(self.padding, str) and self.padding == "valid")
        return all(len(size) < len(shape) or (spans and size[-1] == shape[-1]) for size in sizes)

    @property
    def work(self) -> int:
        return sum(bank.count * bank.placed.size * bank.width for bank in self.banks)

    @property
    def multiply_adds(self) -> int:
        return sum(bank.count * bank.placed.size * len(bank.cells) for bank in self.banks)

    # Its weights.

    @property
    def weight_shapes(self) -> list[Shape]:
        """One row per filter: its weights in the order of Lemma 2, then its bias."""
        return [(bank.count, len(bank.cells) + self.biased) for bank in self.banks]

    def first_weights(self, random: np.random.RandomState) -> Weights:
        if np.iterable(self.filters):
            return self.as_weights([each.values for each in self.given])
        (bank,) = self.banks
        omega = random.normal(0, FIRST_LENGTH / bank.width**0.5, (bank.count, bank.width))
        return [omega if self.first_biases is None else np.column_stack([omega, self.first_biases])]

    def as_filters(self, weights: Weights) -> list[Floats]:
        """The layer's weights, or their gradients, as one tensor per filter. Holes read 0."""
        return [
            row[: bank.width].reshape(bank.placed.values.shape, order="F").copy()
            for bank, rows in zip(self.banks, weights, strict=True)
            for row in bank.with_holes(rows)
        ]

    def as_biases(self, weights: Weights) -> Floats:
        return np.concatenate([rows[:, -1] if self.biased else np.zeros(len(rows)) for rows in weights])

    def as_weights(self, filters: Sequence[Floats] | Floats, biases: Floats | None = None) -> Weights:
        """The reverse of `as_filters` and `as_biases`."""
        biases = self.first_biases if biases is None else biases
        weights, firsts = [], accumulate((bank.count for bank in self.banks), initial=0)
        for bank, first in zip(self.banks, firsts, strict=False):
            in_bank = slice(first, first + bank.count)
            rows = bank.without_holes(np.array([each.ravel(order="F") for each in filters[in_bank]]))
            weights.append(np.column_stack([rows, cast(Floats, biases)[in_bank]]) if self.biased else rows)
        return weights

    def biases(self, weights: Weights) -> Floats | None:
        return self.as_biases(weights) if self.biased else None

    def filter_places(self) -> list[Ints]:
        """Numbers stand in for the weights. They start at 1, since `as_filters` writes 0 in a hole."""
        ends = pairwise(accumulate(map(prod, self.weight_shapes), initial=1))
        from_1 = [
            np.arange(*each).reshape(shape) for each, shape in zip(ends, self.weight_shapes, strict=True)
        ]
        return [each.astype(np.int64) - 1 for each in self.as_filters(cast(Weights, from_1))]

    # Its edges.

    def edges_into(self, stage: Stage, outputs: Ints) -> Edges:
        """A sop neuron has an edge from each cell of its window, in every channel of its filter's group."""
        found = []
        for number, bank in enumerate(self.banks):
            sops = bank.sops_among(outputs)
            filters, windows = np.divmod(sops, bank.placed.size)
            _, read = MapEdges.of_windows(bank.windows, self.padding_mode).into(bank.placed.kept[windows])
            # Three axes: the sop neuron, the channel, and the cell of the window.
            cells = read.inputs.reshape(len(sops), 1, bank.width // self.depth)
            channels = (self.group_of(filters)[:, None] * self.depth + np.arange(self.depth))[..., None]
            inputs = np.where(cells == PADDING_CELL, PADDING_CELL, self.block.numbers(channels, cells))
            filter_cells = np.tile(np.arange(bank.width), len(sops))
            found.append(self._weighed(stage, number, inputs.ravel(), sops.repeat(bank.width), filter_cells))
        return joined(found)

    def edges_from(self, stage: Stage, inputs: Ints) -> Edges:
        """An input has an edge to each window that covers it, in every filter of its channel's group."""
        found, (channels, cells) = [], self.block.cells(inputs)
        groups, depths = np.divmod(channels, self.depth)
        for number, bank in enumerate(self.banks):
            asked, covering = MapEdges.of_windows(bank.windows, self.padding_mode).out_of(cells)
            chosen, windows = matches(covering.outputs, bank.placed.kept)
            asked, per_group = asked[chosen], bank.count // self.groups
            filter_cells = depths[asked] * (bank.width // self.depth) + cast(Ints, covering.cells)[chosen]
            filters = groups[asked, None] * per_group + np.arange(per_group)
            sops = filters * bank.placed.size + windows[:, None]
            ends = inputs[asked].repeat(per_group), sops.ravel()
            found.append(self._weighed(stage, number, *ends, filter_cells.repeat(per_group)))
        edges = joined(found)
        return edges.keep(np.lexsort((edges.outputs, edges.inputs)))

    def _weighed(self, stage: Stage, number: int, inputs: Ints, sops: Ints, filter_cells: Ints) -> Edges:
        """The edges of one bank, with their weights ω (Theorem 2). A hole has none."""
        bank, rows = self.banks[number], stage.weights[number]
        present, columns = matches(filter_cells, bank.cells)
        filters, earlier = sops[present] // bank.placed.size, sum(map(np.size, stage.weights[:number]))
        return Edges(
            inputs[present],
            bank.sops.start + sops[present],
            rows[filters, columns],
            filter_cells[present],
            earlier + filters * rows.shape[1] + columns,
        )

    @property
    def edge_count(self) -> int:
        return self.multiply_adds

    def sources(self, neurons: Ints) -> Ints:
        """A padded cell that copies a cell leads to that cell."""
        found = []
        for bank in self.banks:
            sops = bank.sops_among(neurons)
            filters, windows = np.divmod(sops, bank.placed.size)
            pairs = distinct(self.group_of(filters) * bank.placed.size + windows)
            groups, windows = np.divmod(pairs, bank.placed.size)
            cells = bank.padded_windows.table(bank.placed.kept[windows])
            present = ~bank.placed.holes.reshape(-1, self.depth, order="F").T
            # 1 for each cell that is read. A spare last entry takes those of the padding.
            read = np.zeros((self.groups, self.depth, prod(bank.padded_windows.shape) + 1), np.float32)
            for channel, taps in enumerate(present[:1] if present.all() else present):
                read[groups[:, None], channel, cells[:, taps]] = 1
            if present.all():  # Without holes, a window reads the same cells of every channel in its group.
                read[:, 1:] = read[:, :1]
            maps = read[..., :PADDING_CELL].reshape(-1, *bank.padded_windows.shape[::-1], 1)
            found.append(np.flatnonzero(carried_back(bank.copying, cast(Floats, maps)) > 0))
        return distinct(np.concatenate(found))

    def reach(self, box: Box) -> Box | None:
        """That of its first filter."""
        return self.banks[0].windows.reach(box) if self.banks[0].placed.chosen is None else None

    def window(self, output: int) -> Window:
        bank = next(bank for bank in self.banks if output < bank.sops.stop)
        first = self.group_of((output - bank.sops.start) // bank.placed.size) * self.depth
        return Window(bank.windows.filter_shape, range(first, first + self.depth))

    # Its words.

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        filters = np.searchsorted(first_neurons(self.maps_out), outputs, "right") - 1
        return weighted_sum(self.biases(stage.weights), filters)

    @property
    def words(self) -> Words:
        channels = "every channel" if self.groups == 1 else "the channels of its group"
        window = f"one window, through {channels}," if self.block.channels > 1 else "one window"
        return Words(
            f"Convolution: each {{sum of products (sop)|output}} is {window} times a filter"
            f"{', plus its bias' if self.biased else ''}.",
            "Back through a convolution: W times the {sop|conv} gradient, the transposed convolution.",
            "Σ ω·∂{sop|conv}",
            maps="{sop|conv}",
        )

    @property
    def short_title(self) -> str:
        return "conv"

    def describe(self, notation: Notation) -> str:
        shape = self.filter_notation(notation).shape
        return "; ".join(
            f"{counted(bank.count, 'filter')} of {shape(bank.placed.values.shape)}, "
            f"{steps_text(bank.windows, notation)}"
            for bank in self.banks
        )

    def filter_notation(self, notation: Notation) -> Notation:
        """Its filters have an axis for the channels only if there are several."""
        return (
            notation.with_channels if self.banks[0].placed.values.ndim > len(self.block.shape) else notation
        )

    # To and from links, PyTorch and ONNX.

    link = LinkSpelling(
        "conv",
        {
            "filters": Count(None),
            "stride": Sizes(1),
            "size": Sizes(3),
            "padding": Sizes(1, words=("same", "causal")),
        },
        {"groups": Count(1), "dilation": Sizes(1), "padding_mode": PADDING_MODE, "bias": BIAS},
        menu="Convolution",
        first=(8,),
    )
    pytorch = (
        Signature(
            "Conv#d",
            **FILTERS,
            stride=STRIDE,
            padding=PADDING,
            dilation=DILATION,
            groups=GROUPS,
            bias=BIAS,
            padding_mode=PADDING_MODE,
        ),
        function(
            "conv#d",
            weight=Tensor(),
            bias=Tensor(None),
            stride=STRIDE,
            padding=PADDING,
            dilation=DILATION,
            groups=GROUPS,
        ),
    )
    onnx = ("Conv",)

    @classmethod
    def from_link(cls, **settings: Any) -> Self:
        if settings["filters"] is None:
            raise InputError("Say how many filters the convolution has, as in conv:4.")
        return cls(**settings)

    @classmethod
    def check_call(cls, call: Call) -> None:
        for name in ("in_channels", "out_channels") if call.signature.is_module else ():
            if call[name] % call["groups"]:
                raise InputError(
                    f"{name} is {call[name]}, which {call['groups']} groups cannot share evenly."
                )
        if call["padding"] == "same" and call["stride"] != 1:
            raise InputError('PyTorch takes padding="same" only with stride 1. Give the padding in numbers.')

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        if call.signature.is_module:
            return super().from_pytorch(call)
        return cls.made_of(call["weight"], call["bias"], **call.settings)

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        kernels = node.array(1)
        steps = onnx_steps(node, kernels.shape[2:])
        return cls.made_of(kernels, node.constant(2), groups=node.get("group", 1), **steps)

    @classmethod
    def made_of(cls, kernels: Floats, bias: Floats | None, **settings: Any) -> Made:
        """From weights as PyTorch and ONNX keep them: filters × channels × the axes."""
        rows = kernels_in_order(kernels)
        if bias is not None:
            rows = np.column_stack([rows.reshape(len(kernels), -1), bias])
        return Made(cls(len(kernels), kernels.shape[2:], bias=bias is not None, **settings), [rows])

    def line(self, notation: Notation) -> str:
        check_regular([bank.placed for bank in self.banks])
        return convolution_line(
            [bank.windows for bank in self.banks],
            notation,
            in_channels=len(self.maps_in),
            out_channels=len(self.maps_out),
            groups=self.groups,
            bias=self.biased,
            padding_mode=self.padding_mode,
        )


def convolution_line(geometry: Sequence[PowerTensor], notation: Notation, **arguments: Any) -> str:
    """`geometry` has each filter's windows, without the channels. Uneven zeros take a layer of their own."""
    arguments |= window_arguments(geometry, notation)
    windows, module = geometry[0], Convolution.pytorch[0]
    is_even = all(before == after for before, after in windows.padding)
    if is_even or arguments.get("padding_mode", "zeros") != "zeros":
        return written(module, windows.rank, **arguments, padding=even_padding(windows.padding, notation))
    if windows == PowerTensor(windows.shape, windows.filter_shape, 1, "same", windows.dilation):
        return written(module, windows.rank, **arguments, padding="same")
    sides = tuple(side for pair in notation.arranged(windows.padding)[::-1] for side in pair)
    padding = written(Pad.pytorch[0], windows.rank, padding=sides)
    return f"nn.Sequential({padding}, {written(module, windows.rank, **arguments)})"


def first_biases(bias: bool | ArrayLike, filters: int) -> Floats | None:
    if not np.iterable(bias) and not bias:
        return None
    if isinstance(bias, bool | np.bool_):
        return np.zeros(filters)
    biases = as_tensor(bias if np.iterable(bias) else np.full(filters, bias), "The bias")
    if biases.shape != (filters,):
        raise InputError(
            f"The bias is {shape_text(biases.shape)}, for {counted(filters, 'filter')}. "
            "Give one number per filter, or True or False."
        )
    return biases


def _axes(setting: Any) -> int:
    """How many axes a setting names. One number for all names none."""
    return len(list(setting)) if np.iterable(setting) and not isinstance(setting, str) else 0


def _cells_read(each: PlacedFilter) -> tuple[PowerTensor, bytes, bytes | None]:
    return each.windows, each.holes.tobytes(), None if each.chosen is None else each.chosen.tobytes()
