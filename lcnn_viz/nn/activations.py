"""Activations: one function, applied to each neuron by itself. These are the classic ones."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.core.checks import finite
from lcnn_viz.nn.arguments import Number
from lcnn_viz.nn.calls import IN_PLACE, Signature, module_and_function
from lcnn_viz.nn.explaining import Equation, Form, Gives, Role, Words
from lcnn_viz.nn.layer import Cellwise, Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import Maps
from lcnn_viz.nn.onnx_node import OnnxNode


class Activation(Cellwise):
    form, role = Form.FUNCTION, Role.ACTIVATION

    @abstractmethod
    def value(self, x: Floats) -> Floats: ...

    @abstractmethod
    def derivative(self, x: Floats, y: Floats) -> Floats | Mask:
        """At x, where the function's value is y."""

    def connect(self, maps: Maps) -> Maps:
        for name, setting in vars(self).items():
            if name in self.__dataclass_fields__ and setting is not None:
                finite(setting, name)
        return maps

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return self.value(inputs), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return gradient * self.derivative(stage.inputs, stage.outputs)

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return Equation(f"{self.title}({{x}})", {"x": stage.inputs[outputs, 0]})

    @property
    def words(self) -> Words:
        return Words(
            f"Activation: each number passes through {self.title} on its own.",
            f"Back through {self.title}: multiply by its slope.",
            "slope·∂",
        )


class ReLU(Activation):
    """max(x, 0). At 0 it counts as closed, so its slope there is 0."""

    title = "ReLU"
    link = LinkSpelling("relu", menu="ReLU")
    pytorch = module_and_function("ReLU", "relu", inplace=IN_PLACE)
    onnx = ("Relu",)

    def value(self, x: Floats) -> Floats:
        return x.clip(0.0, np.inf)  # Three times as fast as np.maximum(x, 0).

    def derivative(self, x: Floats, y: Floats) -> Mask:
        return y > 0

    def switches(self, stage: Stage) -> Mask:
        return stage.outputs > 0

    @property
    def words(self) -> Words:
        forward, backward, rule, *_ = super().words
        return Words(
            f"{forward} Negative sums become 0.",
            f"{backward} A closed ReLU stops the gradient.",
            rule,
            closed="closed",
        )


@dataclass(eq=False)
class LeakyReLU(Activation):
    title = "leaky ReLU"
    link = LinkSpelling("leaky", options={"leak": Number(0.01)})
    pytorch = module_and_function(
        "LeakyReLU", "leaky_relu", negative_slope=Number(0.01, sets="leak"), inplace=IN_PLACE
    )
    onnx = ("LeakyRelu",)
    leak: float = 0.01

    def value(self, x: Floats) -> Floats:
        return np.where(x > 0, x, self.leak * x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return np.where(x > 0, 1, x.dtype.type(self.leak))

    def switches(self, stage: Stage) -> Mask:
        return stage.inputs > 0

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        return Made(cls(node.number("alpha", 0.01)))


class Tanh(Activation):
    title = "tanh"
    link = LinkSpelling("tanh", menu="tanh")
    pytorch = module_and_function("Tanh", "tanh")
    onnx = ("Tanh",)

    def value(self, x: Floats) -> Floats:
        return np.tanh(x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return 1 - y * y


class Sigmoid(Activation):
    title = "sigmoid"
    link = LinkSpelling("sigmoid", menu="Sigmoid")
    pytorch = module_and_function("Sigmoid", "sigmoid")
    onnx = ("Sigmoid",)
    gives = Gives.CHANCES

    def value(self, x: Floats) -> Floats:
        return sigmoid(x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return y * (1 - y)


class Identity(Activation):
    title = "identity"
    link = LinkSpelling("identity")
    pytorch = (Signature("Identity"),)

    def value(self, x: Floats) -> Floats:
        return x

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return np.ones_like(y)


def sigmoid(x: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -x))  # 1 / (1 + e⁻ˣ), in a form that cannot overflow
