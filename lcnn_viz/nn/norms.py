"""Layer, group and instance norm. Unlike batch norm, they measure each example by itself, in every pass."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import cast

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.checks import count, positive
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.words import counted
from lcnn_viz.nn.arguments import Count, Fixed, Flag, Number, Sizes, Tensor
from lcnn_viz.nn.calls import Call, Signature, function, written
from lcnn_viz.nn.explaining import Edges, Equation, Form, Peers, Role, Words
from lcnn_viz.nn.layer import Box, Layer, Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import Maps, Vector, distinct, neuron_count, one_block
from lcnn_viz.nn.onnx_node import ACROSS_BATCH, OnnxNode

EPSILON, AFFINE = Number(1e-5, sets="epsilon"), Flag(True, sets="affine")
GAMMA_AND_BETA = {"weight": Tensor(None), "bias": Tensor(None)}


@dataclass(eq=False, kw_only=True)
class Norm(Layer):
    """γ·(x − mean) / √(variance + ε) + β, with the mean and the variance of a set of cells that x is in.

    Without `affine`, γ is 1 and β is 0.
    """

    form, role = Form.FUNCTION, Role.ADJUSTING
    measured = ""  # A set, in words.
    epsilon: float = 1e-5
    affine: bool = True

    @abstractmethod
    def split(self) -> tuple[int, int, int]:
        """The neurons as three axes, the last fastest. A set is a run along the middle one."""

    def weight_split(self) -> tuple[int, int, int]:
        """The same, where the middle axis says which γ and β a neuron has: its channel's."""
        return 1, self.channels_in, self.neurons // self.channels_in

    def connect(self, maps: Maps) -> Maps:
        one_block(maps, self.title)
        positive(self.epsilon, "epsilon")
        self.neurons = neuron_count(maps)
        self.set_size = self.split()[1]
        return maps

    @property
    def weight_shapes(self) -> list[Shape]:
        """γ and β."""
        return [(self.weight_split()[1], 1)] * 2 if self.affine else []

    def first_weights(self, random: np.random.RandomState) -> Weights:
        return [np.ones(self.weight_shapes[0]), np.zeros(self.weight_shapes[1])] if self.affine else []

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, tuple[Floats, Floats]]:
        """The memo is the standardized inputs, and each set's deviation."""
        sets = self._by_set(inputs)
        deviation = np.sqrt(sets.var(axis=1, keepdims=True) + self.epsilon)
        outputs = standard = (sets - sets.mean(axis=1, keepdims=True)) / deviation
        if self.affine:
            outputs = self._by_weight(standard) * weights[0] + weights[1]
        return outputs.reshape(inputs.shape), (standard, deviation)

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        """An input moves its own output, and through the mean and the variance all the others of its set."""
        standard, deviation = stage.memo
        arriving = self._by_set(self._by_weight(gradient) * stage.weights[0] if self.affine else gradient)
        through_mean = arriving.mean(axis=1, keepdims=True)
        through_variance = standard * (arriving * standard).mean(axis=1, keepdims=True)
        return np.reshape((arriving - through_mean - through_variance) / deviation, gradient.shape)

    def weight_gradients(self, stage: Stage, gradient: Floats) -> Weights:
        arriving, standard = self._by_weight(gradient), self._by_weight(stage.memo[0])
        return [(arriving * standard).sum(axis=(0, 2)), arriving.sum(axis=(0, 2))] if self.affine else []

    def _by_set(self, values: Floats) -> Floats:
        return values.reshape(*self.split()[:2], -1)

    def _by_weight(self, values: Floats) -> Floats:
        return values.reshape(*self.weight_split()[:2], -1)

    @cached_property
    def peers(self) -> Peers:
        return Peers.of(np.arange(self.neurons).reshape(self.split()).mT.reshape(-1, self.set_size))

    def sources(self, neurons: Ints) -> Ints:
        return distinct(self.peers.members[distinct(self.peers.sets[neurons])])

    def edges_into(self, stage: Stage, outputs: Ints) -> Edges:
        outputs, inputs = self.peers.pairs(outputs)
        return self._between(stage, inputs, outputs)

    def edges_from(self, stage: Stage, inputs: Ints) -> Edges:
        return self._between(stage, *self.peers.pairs(inputs))

    def _between(self, stage: Stage, inputs: Ints, outputs: Ints) -> Edges:
        standard, deviation = (each.reshape(-1, stage.inputs.shape[1])[:, 0] for each in stage.memo)
        slopes = (inputs == outputs) - (1 + standard[inputs] * standard[outputs]) / self.set_size
        gamma = self._weights_at(stage, outputs).get("gamma", 1)
        return Edges(inputs, outputs, gamma * slopes / deviation[self.peers.sets[outputs]])

    def _weights_at(self, stage: Stage, outputs: Ints) -> dict[str, Floats]:
        _, places, _ = np.unravel_index(outputs, self.weight_split())
        return {name: each[places, 0] for name, each in zip(("gamma", "beta"), stage.weights, strict=False)}

    @property
    def edge_count(self) -> int:
        return self.neurons * self.set_size

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        values, sets = stage.inputs[self.peers.members, 0], self.peers.sets[outputs]
        numbers = {"x": stage.inputs[outputs, 0], "epsilon": np.full(len(outputs), self.epsilon)}
        numbers |= {"mean": values.mean(axis=1)[sets], "variance": values.var(axis=1)[sets]}
        standard = "({x} − {mean}) / √({variance} + {epsilon})"
        return Equation(
            f"{{gamma}}·{standard} + {{beta}}" if self.affine else standard,
            numbers | self._weights_at(stage, outputs),
            note=f"The mean {{mean}} and the variance {{variance}} are those of {self.measured}: "
            f"{counted(self.set_size, 'cell')}.",
        )

    @property
    def words(self) -> Words:
        return Words(
            f"{self.title.capitalize()}: a cell is set against the mean and variance of {self.measured}.",
            f"Back through {self.title}: a cell also moved the mean and the variance, and so all its peers.",
        )

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        if call.signature.is_module:
            if call.settings["affine"] and not call["bias"]:
                raise call.refusal("bias")
            return super().from_pytorch(call)
        gamma, beta = call["weight"], call["bias"]
        if (gamma is None) != (beta is None):
            raise InputError(f"Here {call.name} has both a weight and a bias, or neither.")
        return Made(cls(**call.settings, affine=beta is not None), [] if beta is None else [gamma, beta])


@dataclass(eq=False)
class GroupNorm(Norm):
    """The channels are cut into equal groups, and each group is a set."""

    title, measured = "group norm", "its group of channels"
    link = LinkSpelling(
        "groupnorm", {"groups": Count(2)}, {"epsilon": EPSILON, "affine": AFFINE}, menu="Group norm"
    )
    pytorch = (
        Signature(
            "GroupNorm",
            num_groups=Count(sets="groups"),
            num_channels=Count(fits="channels_in"),
            eps=EPSILON,
            affine=AFFINE,
            bias=Flag(True),
        ),
        function("group_norm", num_groups=Count(sets="groups"), **GAMMA_AND_BETA, eps=EPSILON),
    )
    onnx = ("GroupNormalization",)
    groups: int = 2

    def split(self) -> tuple[int, int, int]:
        if self.channels_in % count(self.groups, "number of groups"):
            raise InputError(
                f"{counted(self.channels_in, 'channel')} cannot be shared equally among {self.groups} "
                "groups. Choose groups that divide the channels."
            )
        return self.groups, self.neurons // self.groups, 1

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        """Before version 21, γ and β were per group."""
        given = [each for each in map(node.constant, (1, 2)) if each is not None]
        layer = cls(node.get("num_groups"), epsilon=node.number("epsilon", 1e-5), affine=bool(given))
        return Made(layer, [each.repeat(node.shape[0] // each.size) for each in given])


@dataclass(eq=False, kw_only=True)
class InstanceNorm(Norm):
    """Each map is a set."""

    title, measured = "instance norm", "its own map"
    keeps_channels = True
    link = LinkSpelling(
        "instancenorm", options={"epsilon": EPSILON, "affine": Flag(False)}, menu="Instance norm"
    )
    pytorch = (
        Signature(
            "InstanceNorm#d",
            num_features=Count(fits="channels_in"),
            eps=EPSILON,
            momentum=Number(0.1),
            affine=Flag(False, sets="affine"),
            track_running_stats=Fixed(False),
            bias=Flag(True),
        ),
        function(
            "instance_norm",
            running_mean=Fixed(None),
            running_var=Fixed(None),
            **GAMMA_AND_BETA,
            use_input_stats=Fixed(True),
            momentum=Number(0.1),
            eps=EPSILON,
        ),
    )
    onnx = ("InstanceNormalization",)
    affine: bool = False

    def split(self) -> tuple[int, int, int]:
        if self.neurons == self.channels_in:
            raise InputError("Each channel has one cell, so it would always give 0. Use it on larger maps.")
        return self.channels_in, self.neurons // self.channels_in, 1

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        """A file has γ and β even where the model had none."""
        gamma, beta = node.array(1), node.array(2)
        affine = bool((gamma != 1).any() or beta.any())
        return Made(cls(epsilon=node.number("epsilon", 1e-5), affine=affine), [gamma, beta] if affine else [])


@dataclass(eq=False)
class LayerNorm(Norm):
    """All the neurons are one set, and each has its own γ and β.

    `axes` counts those of PyTorch's `normalized_shape`. If they are a map's axes alone, each map is a set.
    """

    title = "layer norm"
    link = LinkSpelling(
        "layernorm", options={"axes": Count(None), "epsilon": EPSILON, "affine": AFFINE}, menu="Layer norm"
    )
    pytorch = (
        Signature(
            "LayerNorm",
            normalized_shape=Sizes(fits="set_shape"),
            eps=EPSILON,
            elementwise_affine=AFFINE,
            bias=Flag(True),
        ),
        function("layer_norm", normalized_shape=Sizes(fits="set_shape"), **GAMMA_AND_BETA, eps=EPSILON),
    )
    onnx = ("LayerNormalization",)
    axes: int | None = None

    def connect(self, maps: Maps) -> Maps:
        whole = tuple(maps[0]) if isinstance(maps[0], Vector) else (len(maps), *maps[0])
        if self.axes not in (None, len(whole), len(maps[0])):
            raise InputError(
                f"It measures {self.axes!r:.20} of the {len(whole)} axes that it gets, channels included. "
                "Let it measure all of them, or whole maps."
            )
        self.set_shape = whole[-(self.axes or len(whole)) :]
        self.measured = "the whole layer" if self.set_shape == whole else "its own map"
        return super().connect(maps)

    def split(self) -> tuple[int, int, int]:
        return self.neurons // prod(self.set_shape), prod(self.set_shape), 1

    weight_split = split

    def pytorch_arguments(self, module: Signature, notation: Notation) -> dict[str, object]:
        rank = len(self.maps_in[0])
        shape = (*self.set_shape[:-rank], *notation.arranged(self.maps_in[0]))
        return super().pytorch_arguments(module, notation) | {"normalized_shape": shape}

    def line(self, notation: Notation) -> str:
        return written(self.pytorch[0], 0, **self.pytorch_arguments(self.pytorch[0], notation))

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        layer, weights, *_ = super().from_pytorch(call)
        axes = np.size(call["normalized_shape"])
        return Made(
            replace(cast(LayerNorm, layer), axes=axes),
            [_in_order(each, call.shape or ()) for each in weights],
        )

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        if not (first := range(len(node.shape) + 1)[node.get("axis", -1)]):
            raise InputError(ACROSS_BATCH)
        shape, epsilon, beta = node.shape[first - 1 :], node.number("epsilon", 1e-5), node.constant(2)
        weights = [np.broadcast_to(each, shape) for each in (node.array(1), 0.0 if beta is None else beta)]
        if node.channels_last and len(shape) == 1:
            return Made(ChannelNorm(epsilon=epsilon), weights, channels_last=True)
        return Made(cls(len(shape), epsilon=epsilon), [_in_order(each, node.shape) for each in weights])


class ChannelNorm(Norm):
    """Layer norm with the channels last, as in ConvNeXt: the channels at each cell are a set."""

    title, measured = "channel norm", "all channels at its cell"
    link = LinkSpelling("channelnorm", options={"epsilon": EPSILON, "affine": AFFINE})

    def split(self) -> tuple[int, int, int]:
        return self.weight_split()

    def reach(self, box: Box) -> Box:
        return box


def _in_order(weights: Floats, shape: Shape) -> Floats:
    """PyTorch's, for a tensor of this shape, as a view that reads each map in the order of Lemma 2."""
    return np.moveaxis(weights.T, -1, 0) if weights.ndim == len(shape) else weights.T
