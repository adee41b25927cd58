"""The transposed convolution: W in place of Wᵀ. Its forward is a convolution's backward, and the reverse."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Shape, as_shape, as_tensor, per_axis
from lcnn_viz.core.checks import count
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.windows import PADDING_CELL, Padding, PerAxis, padding_pairs
from lcnn_viz.core.words import counted
from lcnn_viz.nn.arguments import Count, Sizes, Tensor
from lcnn_viz.nn.calls import (
    Call,
    Signature,
    function,
    written,
)
from lcnn_viz.nn.convolution import BIAS, DILATION, FILTERS, GROUPS, STRIDE, Convolution, first_biases
from lcnn_viz.nn.explaining import (
    Edges,
    Equation,
    Form,
    Role,
    Words,
    weighted_sum,
)
from lcnn_viz.nn.layer import Box, Layer, Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import Maps, one_block
from lcnn_viz.nn.onnx_node import OnnxNode
from lcnn_viz.nn.windowed import (
    AUTO_PADS,
    SAME,
    even_padding,
    kernels_in_order,
    onnx_padding,
    window_arguments,
)

PADDINGS = {name: Sizes(0, sets=name, least=0) for name in ("padding", "output_padding")}


@dataclass(eq=False)
class TransposedConvolution(Layer):
    """Each input cell stamps a filter onto the output, and `padding` is then cut off.

    `filters` is how many maps to make, or one stamp per arriving map, whose last axis runs over the new maps
    of its group. `convolution` is the layer that leads from the new maps back to the old.
    """

    title = "transposed convolution"
    form, role = Form.SUM, Role.WEIGHING
    adds_up = True
    filters: int | Sequence[ArrayLike]
    size: PerAxis = 3
    stride: PerAxis = 1
    padding: Padding = 0
    dilation: PerAxis = 1
    bias: bool | ArrayLike = True
    groups: int = 1
    output_padding: PerAxis = 0

    def connect(self, maps: Maps) -> Maps:
        shape = one_block(maps, self.title).shape
        size, self.channels = self._size_and_channels(len(shape), len(maps))
        limits.NETWORK_FILTERS.check(self.channels, "It")
        larger = self._larger(shape, size)
        limits.NETWORK_NEURONS.check(self.channels * prod(larger), "It")
        stamps = self.filters if np.iterable(self.filters) else len(maps)
        self.convolution = Convolution(
            stamps, size, self.stride, self.padding, self.dilation, False, self.groups
        )
        self.convolution.attach((larger,) * self.channels)
        self.windows = self.convolution.banks[0].windows
        self.first_biases = first_biases(self.bias, self.channels)
        return (larger,) * self.channels

    @property
    def weight_shapes(self) -> list[Shape]:
        """One row per stamp, then one bias per new map."""
        return self.convolution.weight_shapes + ([] if self.first_biases is None else [(self.channels, 1)])

    @property
    def work(self) -> int:
        return self.convolution.work

    @property
    def multiply_adds(self) -> int:
        return self.convolution.multiply_adds

    def first_weights(self, random: np.random.RandomState) -> Weights:
        return [
            *self.convolution.first_weights(random),
            *([] if self.first_biases is None else [self.first_biases]),
        ]

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        outputs = self.convolution.spread(inputs, weights[:1])
        if self.first_biases is not None:
            outputs.reshape(self.channels, -1)[...] += weights[1]
        return outputs, None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return self.convolution.forward(gradient, stage.weights[:1])[0]

    def weight_gradients(self, stage: Stage, gradient: Floats) -> Weights:
        mirrored = Stage(self.convolution, stage.weights[:1], gradient, stage.inputs, None)
        biases = [gradient.reshape(self.channels, -1).sum(axis=1)] if self.first_biases is not None else []
        return [*self.convolution.weight_gradients(mirrored, stage.inputs), *biases]

    def sources(self, neurons: Ints) -> Ints:
        """The inputs whose stamps cover any of these cells."""
        chosen = np.bincount(neurons, minlength=self.convolution.block.neurons.stop).astype(np.float64)
        ones = np.ones(self.convolution.weight_shapes[0])
        return np.flatnonzero(self.convolution.forward(chosen[:, None], [ones])[0])

    def reach(self, box: Box) -> Box:
        low, high = box + np.array(self.windows.padding)[:, 0]
        return np.array(
            [-((self.windows.extent - low - 1) // self.windows.stride), high // self.windows.stride]
        )

    def edges_into(self, stage: Stage, outputs: Ints) -> Edges:
        return self.convolution.edges_from(self._mirrored(stage), outputs).turned()

    def edges_from(self, stage: Stage, inputs: Ints) -> Edges:
        """What a stamp puts on the padding is cut off."""
        edges = self.convolution.edges_into(self._mirrored(stage), inputs)
        return edges.keep(edges.inputs != PADDING_CELL).turned()

    def _mirrored(self, stage: Stage) -> Stage:
        return Stage(self.convolution, stage.weights[:1], stage.outputs, stage.inputs, None)

    @property
    def edge_count(self) -> int:
        return self.convolution.edge_count

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return weighted_sum(self.biases(stage.weights), outputs // prod(self.maps_out[0]))

    def biases(self, weights: Weights) -> Floats | None:
        return None if self.first_biases is None else weights[1][:, 0]

    def filter_places(self) -> list[Ints]:
        return self.convolution.filter_places()

    @property
    def words(self) -> Words:
        return Words(
            "Transposed convolution: each input cell stamps a filter on the output. Overlaps add up.",
            "Back through a transposed convolution: an ordinary convolution, with the same filters.",
            "Σ ω·∂output",
        )

    @property
    def short_title(self) -> str:
        return "up-conv"

    # To and from links, PyTorch and ONNX.

    link = LinkSpelling(
        "tconv",
        {"filters": Count(1), "stride": Sizes(2), "size": Sizes(2), **PADDINGS, "groups": GROUPS},
        {"dilation": DILATION, "bias": BIAS},
    )
    pytorch = (
        Signature(
            "ConvTranspose#d",
            **FILTERS,
            stride=STRIDE,
            **PADDINGS,
            groups=GROUPS,
            bias=BIAS,
            dilation=DILATION,
        ),
        function(
            "conv_transpose#d",
            weight=Tensor(),
            bias=Tensor(None),
            stride=STRIDE,
            **PADDINGS,
            groups=GROUPS,
            dilation=DILATION,
        ),
    )
    onnx = ("ConvTranspose",)

    @classmethod
    def check_call(cls, call: Call) -> None:
        Convolution.check_call(call)

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        if call.signature.is_module:
            return super().from_pytorch(call)
        return cls.made_of(call["weight"], call["bias"], **call.settings)

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        """A file may give the size that it wants, and leave the padding to follow."""
        kernels, shape, padding = node.array(1), np.array(node.map_shape), onnx_padding(node)
        stride, dilation = node.get("strides", 1), node.get("dilations", 1)
        extra, auto = node.get("output_padding", 0), node.choice("auto_pad", "NOTSET", AUTO_PADS)
        if (wanted := node.get("output_shape", shape * stride if auto in SAME else None)) is not None:
            extent = (np.array(kernels.shape[2:]) - 1) * dilation + 1
            excess = (shape - 1) * stride + extent + extra - wanted[-len(shape) :]
            extra = (np.maximum(-excess, 0) + extra).tolist()
            halves = [(n // 2, n - n // 2) for n in np.maximum(excess, 0).tolist()]
            padding = tuple((a, b) if auto == "SAME_UPPER" else (b, a) for a, b in halves)
        steps = {"stride": stride, "padding": padding, "dilation": dilation, "output_padding": extra}
        return cls.made_of(kernels, node.constant(2), node.get("group", 1), **steps)

    @classmethod
    def made_of(cls, kernels: Floats, bias: Floats | None, groups: int, **settings: Any) -> Made:
        """From weights as PyTorch and ONNX keep them: channels × the filters of a group × the axes."""
        filters, stamps = kernels.shape[1] * groups, kernels_in_order(kernels)
        layer = cls(filters, kernels.shape[2:], bias=bias is not None, groups=groups, **settings)
        return Made(layer, [stamps] if bias is None else [stamps, bias])

    def line(self, notation: Notation) -> str:
        arguments = self.pytorch_arguments(self.pytorch[0], notation)
        arguments |= window_arguments([self.windows], notation)
        arguments |= {"out_channels": self.channels, "bias": self.first_biases is not None}
        arguments["padding"] = even_padding(self.windows.padding, notation)
        return written(self.pytorch[0], self.windows.rank, **arguments)

    def _size_and_channels(self, rank: int, arriving: int) -> tuple[Shape, int]:
        if not np.iterable(self.filters):
            size = per_axis(self.size, rank, "filter's size", least=1)
            return size, count(self.filters, "number of filters")
        stamps = as_tensor(cast(ArrayLike, self.filters), "The list of filters")
        if len(stamps) != arriving or stamps.ndim - 1 not in (rank, rank + 1):
            raise InputError(
                f"It reads {counted(arriving, 'map')}. Give one filter for each, with {rank + 1} axes: "
                "the last runs over the new maps."
            )
        groups = count(self.groups, "number of groups")
        return stamps.shape[1 : rank + 1], prod(stamps.shape[rank + 1 :]) * groups

    def _larger(self, shape: Shape, size: Shape) -> Shape:
        """Claim 1 solved for τ. It rounds down, so `output_padding` says which of the solutions is meant."""
        stride = per_axis(self.stride, len(shape), "stride", least=1)
        dilation = per_axis(self.dilation, len(shape), "dilation", least=1)
        extra = per_axis(self.output_padding, len(shape), "output padding", least=0)
        if any(more >= step for more, step in zip(extra, stride, strict=True)):
            raise InputError(f"The output padding is {extra}. Make it less than the stride, {stride}.")
        axes = zip(shape, stride, size, dilation, padding_pairs(self.padding, len(shape)), extra, strict=True)
        sizes = [(q - 1) * s + d * (f - 1) + 1 - sum(pair) + more for q, s, f, d, pair, more in axes]
        return as_shape(sizes, "output's size")
