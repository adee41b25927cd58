"""Layers that scale and shift each channel. In a flat vector, each neuron is a channel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats, Ints, Shape, as_tensor
from lcnn_viz.core.checks import positive, share
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.nn.arguments import Argument, Count, Fixed, Number, Tensor
from lcnn_viz.nn.calls import (
    Arriving,
    Call,
    Signature,
    function,
)
from lcnn_viz.nn.explaining import (
    Equation,
    Form,
    Peers,
    Role,
    Words,
    weighted_sum,
)
from lcnn_viz.nn.layer import Cellwise, Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import Maps, channel_count, neuron_count, one_block
from lcnn_viz.nn.onnx_node import IN_TRAINING, OnnxNode, per_example

EPSILON, MOMENTUM = Number(1e-5, sets="epsilon"), Number(0.1, sets="momentum")


@dataclass(eq=False)
class BatchNorm(Cellwise):
    """γ·(x − mean) / √(variance + ε) + β.

    Training takes the batch's own mean and variance, and moves the running ones towards them by `momentum`.
    Every other pass uses the running ones.
    """

    title = "batch norm"
    form, role = Form.FUNCTION, Role.ADJUSTING
    epsilon: float = 1e-5
    momentum: float = 0.1

    def connect(self, maps: Maps) -> Maps:
        one_block(maps, self.title)
        positive(self.epsilon, "epsilon")
        share(self.momentum, "momentum")
        self.channels = channel_count(maps)
        return maps

    @property
    def weight_shapes(self) -> list[Shape]:
        """γ and β."""
        return [(self.channels, 1)] * 2

    def first_weights(self, random: np.random.RandomState) -> Weights:
        return [np.ones(self.channels), np.zeros(self.channels)]

    def first_statistics(self) -> Weights:
        """The running mean and variance."""
        return [np.zeros((self.channels, 1)), np.ones((self.channels, 1))]

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, Weights | None]:
        gamma, beta, mean, variance = weights
        factor = gamma / np.sqrt(variance + self.epsilon)
        outputs = self._rows(inputs) * factor
        outputs += beta - mean * factor
        return outputs.reshape(inputs.shape), None

    def forward_in_training(
        self, inputs: Floats, weights: Weights, random: np.random.RandomState
    ) -> tuple[Floats, Weights]:
        """The memo is the batch's mean and variance. One value has none, so it takes the running ones."""
        gamma, beta, running_mean, running_variance = weights
        rows = self._rows(inputs)
        if (n := rows.shape[1]) == 1:
            return self.forward(inputs, weights)[0], []
        mean, variance = rows.mean(axis=1, keepdims=True), rows.var(axis=1, keepdims=True)
        running_mean += self.momentum * (mean - running_mean)
        running_variance += self.momentum * (variance * n / (n - 1) - running_variance)
        return self.forward(inputs, [gamma, beta, mean, variance])[0], [mean, variance]

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        rows, (_, variance) = self._rows(gradient), stage.memo or stage.weights[2:]
        if stage.memo:  # Each input also moved the batch's mean and variance.
            standard = self._standardized(stage)
            rows = (
                rows
                - rows.mean(axis=1, keepdims=True)
                - standard * (rows * standard).mean(axis=1, keepdims=True)
            )
        factor: Floats = stage.weights[0] / np.sqrt(variance + self.epsilon)
        return (rows * factor).reshape(gradient.shape)

    def weight_gradients(self, stage: Stage, gradient: Floats) -> Weights:
        rows = self._rows(gradient)
        return [np.vecdot(rows, self._standardized(stage)), rows.sum(axis=1)]

    @cached_property
    def peers(self) -> Peers:
        return Peers.of(np.arange(neuron_count(self.maps_in)).reshape(self.channels, -1))

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        channels, rows = self.peers.sets[outputs], self._rows(stage.inputs[:, 0])
        gamma, beta, mean, variance = (each[channels, 0] for each in stage.weights)
        numbers = {"gamma": gamma, "beta": beta, "mean": mean, "variance": variance}
        numbers |= {"x": stage.inputs[outputs, 0], "epsilon": np.full(len(outputs), self.epsilon)}
        numbers |= {"seen_mean": rows.mean(axis=1)[channels], "seen_variance": rows.var(axis=1)[channels]}
        return Equation(
            "{gamma}·({x} − {mean}) / √({variance} + {epsilon}) + {beta}",
            numbers,
            note="Training measures this mean and variance on the marked cells of many inputs. Here they are "
            "{seen_mean} and {seen_variance}.",
        )

    @property
    def words(self) -> Words:
        return Words(
            "Batch norm: γ·(x − mean) / √(variance + ε) + β, with what training measured.",
            "Back through batch norm: multiply by the channel's γ / √(variance + ε).",
            "slope·∂",
        )

    # To and from links, PyTorch and ONNX.

    link = LinkSpelling("norm", options={"epsilon": Number(1e-5), "momentum": Number(0.1)}, menu="Batch norm")
    pytorch = (
        Signature(
            "BatchNorm#d",
            num_features=Count(fits="channels"),
            eps=EPSILON,
            momentum=MOMENTUM,
            affine=Fixed(True),
            track_running_stats=Fixed(True),
            bias=Fixed(True),
        ),
        function(
            "batch_norm",
            running_mean=Tensor(),
            running_var=Tensor(),
            weight=Tensor(None),
            bias=Tensor(None),
            training=Fixed(False),
            momentum=MOMENTUM,
            eps=EPSILON,
        ),
    )
    onnx = ("BatchNormalization",)

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        if call.signature.is_module:
            return super().from_pytorch(call)
        statistics = call["running_mean"], call["running_var"]
        gamma = np.ones_like(statistics[0]) if call["weight"] is None else call["weight"]
        beta = np.zeros_like(gamma) if call["bias"] is None else call["bias"]
        return Made(cls(**call.settings), (gamma, beta), statistics)

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        if node.get("training_mode"):
            raise InputError(IN_TRAINING)
        gamma, beta, mean, variance = map(node.array, range(1, 5))
        if (variance < 0).any():
            raise InputError("It has a negative variance. Export the model again.")
        layer = cls(node.number("epsilon", 1e-5), round(1 - node.get("momentum", 0.9), 6))
        return Made(layer, (gamma, beta), (mean, variance))

    def _standardized(self, stage: Stage) -> Floats:
        mean, variance = stage.memo or stage.weights[2:]
        return np.asarray((self._rows(stage.inputs) - mean) / np.sqrt(variance + self.epsilon))

    def _rows(self, values: Floats) -> Floats:
        return values.reshape(self.channels, -1)


@dataclass(eq=False)
class Scale(Cellwise):
    """factor·x + shift, with numbers that do not learn: one for all, one per channel, or one per neuron."""

    title = "scaling"
    pytorch = (
        function("div truediv itruediv divide", other=Argument(), rounding_mode=Fixed(None)),
        function("neg"),
    )
    onnx = ("Neg",)
    form, role = Form.SUM, Role.ADJUSTING
    factor: ArrayLike = 1.0
    shift: ArrayLike = 0.0

    def connect(self, maps: Maps) -> Maps:
        one_block(maps, self.title)
        self.factors, self.shifts = (
            as_tensor(np.atleast_1d(each), "The scaling").reshape(-1, 1) for each in (self.factor, self.shift)
        )
        if {len(self.factors), len(self.shifts)} - {1, len(maps), neuron_count(maps)}:
            raise InputError(f"Give one number, one per channel ({len(maps):,}), or one per neuron.")
        return maps

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        shifted = self._scaled(inputs).reshape(len(self.shifts), -1) + self.shifts.astype(inputs.dtype)
        return shifted.reshape(inputs.shape), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return self._scaled(gradient)

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        shifts = self.shifts[outputs // (len(stage.outputs) // len(self.shifts)), 0]
        return weighted_sum(shifts if self.shifts.any() else None)

    @property
    def words(self) -> Words:
        return Words(
            "Scaling: each number is multiplied and shifted, by amounts that do not learn.",
            "Back through scaling: multiply by the same factor.",
            "factor·∂",
        )

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        if call.family == "neg":
            return Made(cls(-1.0))
        if not isinstance(call["input"], Arriving):
            raise InputError(f"Here {call.name} takes a constant only as its second argument.")
        constant = constant_of(call)
        if not np.all(constant):
            raise InputError("It divides by 0.")
        return Made(cls(1 / constant))

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        return Made(cls(-1.0))

    def line(self, notation: Notation) -> str:
        if len(self.factors) > 1 or len(self.shifts) > 1:
            return "x * factor + shift"
        return f"x * {self.factors.item():g} + {self.shifts.item():g}"

    def _scaled(self, values: Floats) -> Floats:
        return (values.reshape(len(self.factors), -1) * self.factors.astype(values.dtype)).reshape(
            values.shape
        )


def constant_of(call: Call) -> Floats:
    """The operand that the network does not compute, as Scale takes it: per channel, if that says it all."""
    given = call["other"] if isinstance(call["input"], Arriving) else call["input"]
    if not isinstance(given, int | float | np.ndarray):
        raise InputError(f"Here {call.name} takes a constant, not a second stage.")
    constant, shape = np.asarray(given, np.float64), call.shape or ()
    if constant.size == 1:
        return constant.ravel()
    cells = per_example(constant, shape)
    rows: Floats = np.moveaxis(cells.T, -1, 0).reshape(len(cells), -1)
    return rows[:, 0] if (rows == rows[:, :1]).all() else rows.ravel()
