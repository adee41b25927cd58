"""The fully connected layer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats, Ints, Shape, as_tensor
from lcnn_viz.core.checks import count
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.nn.arguments import Count, Flag, Tensor
from lcnn_viz.nn.calls import (
    Call,
    Signature,
    function,
    written,
)
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.explaining import (
    Edges,
    Equation,
    Form,
    Role,
    Words,
    weighted_sum,
)
from lcnn_viz.nn.layer import Layer, Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import Maps, Vector, neuron_count
from lcnn_viz.nn.onnx_node import OnnxNode, per_example


@dataclass(eq=False)
class Dense(Layer):
    """Wᵀ·x + b, with W inputs × neurons as in the partial network. W starts random, unless it is given."""

    title = "dense"
    link = LinkSpelling("dense", {"neurons": Count(10)}, {"bias": Flag(True)}, menu="Dense", first=(16,))
    pytorch = (
        Signature(
            "Linear",
            in_features=Count(fits="features"),
            out_features=Count(sets="neurons"),
            bias=Flag(True, sets="bias"),
        ),
        function("linear", weight=Tensor(), bias=Tensor(None)),
    )
    form, role = Form.SUM, Role.WEIGHING
    adds_up = True
    onnx = ("Gemm", "MatMul")
    neurons: int
    weights: ArrayLike | None = None
    bias: bool = True

    def connect(self, maps: Maps) -> Maps:
        self.shape = neuron_count(maps), count(self.neurons, "number of neurons")
        if self.weights is not None and (given := as_tensor(self.weights, "The dense W").shape) != self.shape:
            raise InputError(
                f"The dense W is {shape_text(given)}. Make it {shape_text(self.shape)}: inputs × neurons."
            )
        return (Vector(self.shape[1:]),)

    def sees_channels(self, shape: Shape) -> bool:
        return False

    @property
    def features(self) -> int:
        return self.shape[0]

    @property
    def weight_shapes(self) -> list[Shape]:
        return [self.shape, (self.neurons, 1)] if self.bias else [self.shape]

    @property
    def work(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def multiply_adds(self) -> int:
        return self.work

    def first_weights(self, random: np.random.RandomState) -> Weights:
        spread = self.shape[0] ** -0.5
        omega = random.normal(0, spread, self.shape) if self.weights is None else as_tensor(self.weights)
        return [omega, *map(np.zeros, self.weight_shapes[1:])]

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        sums = weights[0].T @ inputs
        if self.bias:
            sums += weights[1]
        return sums, None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return stage.weights[0] @ gradient

    def weight_gradients(self, stage: Stage, gradient: Floats) -> Weights:
        return [stage.inputs @ gradient.T, np.add.reduce(gradient, axis=1)][: len(stage.weights)]

    def edges_into(self, stage: Stage, outputs: Ints) -> Edges:
        inputs = np.arange(self.shape[0])
        return self._between(stage, np.tile(inputs, len(outputs)), outputs.repeat(len(inputs)))

    def edges_from(self, stage: Stage, inputs: Ints) -> Edges:
        outputs = np.arange(self.shape[1])
        return self._between(stage, inputs.repeat(len(outputs)), np.tile(outputs, len(inputs)))

    def _between(self, stage: Stage, inputs: Ints, outputs: Ints) -> Edges:
        slopes = stage.weights[0][inputs, outputs]
        return Edges(inputs, outputs, slopes, weights=inputs * self.shape[1] + outputs)

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return weighted_sum(self.biases(stage.weights), outputs)

    def biases(self, weights: Weights) -> Floats | None:
        return weights[1][:, 0] if self.bias else None

    def matrix(self, weights: Weights) -> Floats:
        return weights[0]

    @property
    def words(self) -> Words:
        return Words(
            f"A dense layer: each neuron weighs all {counted(self.shape[0], 'neuron')} before it.",
            "Back through a dense layer: along the same edges, with the same weights, the other way.",
            "Σ weight·∂",
            noun="neuron",
        )

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        if call.signature.is_module:
            return super().from_pytorch(call)
        if len(call.shape or ()) != 1 or call["weight"].ndim != 2:
            raise InputError("A dense layer takes one vector per example.")
        return cls.made_of(call["weight"].T, call["bias"])

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        """On maps with their channels last it weighs each cell's channels, as a 1×1 convolution does."""
        node.choice("transA", 0, [0])
        omega, bias = node.array(1).T if node.get("transB") else node.array(1), node.constant(2)
        if omega.ndim != 2 or not (len(node.shape) == 1 or node.channels_last):
            raise InputError("A dense layer takes one vector per example. Flatten its input first.")
        omega = omega * node.get("alpha") if node.get("alpha", 1) != 1 else omega
        bias = None if bias is None else node.get("beta", 1) * per_example(bias, omega.shape[1:])
        if len(node.shape) == 1:
            return cls.made_of(omega, bias)
        kernels = np.expand_dims(omega.T, tuple(range(2, len(node.shape) + 1)))
        return Convolution.made_of(kernels, bias)._replace(channels_last=True)

    @classmethod
    def made_of(cls, omega: Floats, bias: Floats | None) -> Made:
        return Made(cls(omega.shape[1], bias=bias is not None), [omega] if bias is None else [omega, bias])

    def line(self, notation: Notation) -> str:
        linear = written(self.pytorch[0], 0, **self.pytorch_arguments(self.pytorch[0], notation))
        is_flat = len(self.maps_in) == len(self.maps_in[0]) == 1
        return linear if is_flat else f"nn.Sequential(nn.Flatten(), {linear})"
