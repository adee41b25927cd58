"""Activations: one function, applied to each neuron by itself."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.core.checks import finite
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.nn.arguments import Fixed, Number, Word
from lcnn_viz.nn.calls import (
    IN_PLACE,
    Call,
    Signature,
    function,
    module_and_function,
    written,
)
from lcnn_viz.nn.explaining import (
    Equation,
    Form,
    Gives,
    Role,
    Words,
)
from lcnn_viz.nn.layer import Cellwise, Made, Stage, Weights
from lcnn_viz.nn.links import Link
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
    link = Link("relu", menu="ReLU")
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


class Tanh(Activation):
    title = "tanh"
    link = Link("tanh", menu="tanh")
    pytorch = module_and_function("Tanh", "tanh")
    onnx = ("Tanh",)

    def value(self, x: Floats) -> Floats:
        return np.tanh(x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return 1 - y * y


class Sigmoid(Activation):
    title = "sigmoid"
    link = Link("sigmoid", menu="Sigmoid")
    pytorch = module_and_function("Sigmoid", "sigmoid")
    onnx = ("Sigmoid",)
    gives = Gives.CHANCES

    def value(self, x: Floats) -> Floats:
        return _sigmoid(x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return y * (1 - y)


class Identity(Activation):
    title = "identity"
    link = Link("identity")
    pytorch = (Signature("Identity"),)

    def value(self, x: Floats) -> Floats:
        return x

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return np.ones_like(y)


@dataclass(eq=False)
class Clip(Activation):
    """Keeps x between two bounds. None is no bound. At a bound the slope is 0."""

    title = "clipping"
    link = Link("clip", {"low": Number(-1.0), "high": Number(1.0)})
    pytorch = (
        *module_and_function(
            "Hardtanh",
            "hardtanh",
            min_val=Number(-1.0, sets="low"),
            max_val=Number(1.0, sets="high"),
            inplace=IN_PLACE,
        ),
        function("clamp clip", min=Number(None, sets="low"), max=Number(None, sets="high")),
    )
    onnx = ("Clip",)
    low: float | None = -1.0
    high: float | None = 1.0

    def value(self, x: Floats) -> Floats:
        return np.clip(x, self.low, self.high)

    def derivative(self, x: Floats, y: Floats) -> Mask:
        return np.asarray((y != self.low) & (y != self.high))

    def switches(self, stage: Stage) -> Mask:
        return self.derivative(stage.inputs, stage.outputs)

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        return cls._between(**call.settings)

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        low, high = node.number("min", -math.inf, 1), node.number("max", math.inf, 2)
        return cls._between(*(bound if math.isfinite(bound) else None for bound in (low, high)))

    @classmethod
    def _between(cls, low: float | None = 0, high: float | None = 6) -> Made:
        return Made(ReLU6() if (low, high) == (0, 6) else Clip(low, high))

    def line(self, notation: Notation) -> str:
        if None in (self.low, self.high):
            return f"x.clamp({self.low}, {self.high})"
        return super().line(notation)


@dataclass(eq=False)
class ReLU6(Clip):
    title = "ReLU6"
    link = Link("relu6")
    pytorch = module_and_function("ReLU6", "relu6", inplace=IN_PLACE)
    low: float | None = field(default=0.0, init=False)
    high: float | None = field(default=6.0, init=False)


@dataclass(eq=False)
class LeakyReLU(Activation):
    title = "leaky ReLU"
    link = Link("leaky", options={"leak": Number(0.01)})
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


@dataclass(eq=False)
class ELU(Activation):
    """x above 0, and α·(eˣ − 1) below."""

    title = "ELU"
    link = Link("elu", options={"alpha": Number(1.0)})
    pytorch = module_and_function("ELU", "elu", alpha=Number(1.0, sets="alpha"), inplace=IN_PLACE)
    onnx = ("Elu",)
    alpha: float = 1.0

    def value(self, x: Floats) -> Floats:
        return np.where(x > 0, x, self.alpha * np.expm1(np.minimum(x, 0)))

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return np.where(x > 0, 1, y + self.alpha)

    def switches(self, stage: Stage) -> Mask:
        return stage.inputs > 0

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        return Made(cls(node.number("alpha", 1.0)))


class Softplus(Activation):
    """ln(1 + eˣ)."""

    title = "softplus"
    link = Link("softplus")
    pytorch = module_and_function("Softplus", "softplus", beta=Fixed(1.0), threshold=Fixed(20.0))
    onnx = ("Softplus",)

    def value(self, x: Floats) -> Floats:
        return np.logaddexp(0, x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return _sigmoid(x)


class Erf(Activation):
    title = "error function"
    pytorch = (function("erf"),)
    onnx = ("Erf",)

    def value(self, x: Floats) -> Floats:
        return _erf(x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return 2 / math.sqrt(math.pi) * np.exp(-x * x)


class GELU(Activation):
    """x·Φ(x), where Φ is the normal distribution's."""

    title = "GELU"
    link = Link("gelu")
    pytorch = module_and_function("GELU", "gelu", approximate=Word("none", words=("none", "tanh")))
    onnx = ("Gelu",)

    def value(self, x: Floats) -> Floats:
        return x * (1 + _erf(x / math.sqrt(2))) / 2

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return (1 + _erf(x / math.sqrt(2))) / 2 + x * np.exp(-x * x / 2) / math.sqrt(2 * math.pi)

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        return Made(TanhGELU() if call["approximate"] == "tanh" else cls())

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        return Made(TanhGELU() if node.get("approximate") == "tanh" else cls())


class TanhGELU(Activation):
    """GELU's usual approximation."""

    title = "GELU by tanh"
    link = Link("tanhgelu")
    STEEPNESS, BEND = math.sqrt(2 / math.pi), 0.044715

    def value(self, x: Floats) -> Floats:
        return x * (1 + self._tanh(x)) / 2

    def derivative(self, x: Floats, y: Floats) -> Floats:
        t = self._tanh(x)
        return (1 + t + x * (1 - t * t) * self.STEEPNESS * (1 + 3 * self.BEND * x * x)) / 2

    def _tanh(self, x: Floats) -> Floats:
        return np.tanh(self.STEEPNESS * (x + self.BEND * x * x * x))

    def line(self, notation: Notation) -> str:
        return written(GELU.pytorch[0], 0, approximate="tanh")


class SiLU(Activation):
    """x·sigmoid(x), also called swish."""

    title = "SiLU"
    link = Link("silu")
    pytorch = module_and_function("SiLU", "silu", inplace=IN_PLACE)
    onnx = ("Swish",)

    def value(self, x: Floats) -> Floats:
        return x * _sigmoid(x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return y + _sigmoid(x) * (1 - y)

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        node.choice("alpha", 1, [1])
        return Made(cls())


@dataclass(eq=False)
class HardSigmoid(Activation):
    """A straight line, kept between 0 and 1."""

    title = "hard sigmoid"
    link = Link("hardsigmoid")
    pytorch = module_and_function("Hardsigmoid", "hardsigmoid", inplace=IN_PLACE)
    onnx = ("HardSigmoid",)
    steepness: float = 1 / 6
    middle: float = 0.5

    def value(self, x: Floats) -> Floats:
        return np.clip(self.steepness * x + self.middle, 0, 1)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return np.where((y > 0) & (y < 1), x.dtype.type(self.steepness), 0)

    def switches(self, stage: Stage) -> Mask:
        return (stage.outputs > 0) & (stage.outputs < 1)

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        return Made(cls(node.number("alpha", 0.2), node.number("beta", 0.5)))


class HardSwish(Activation):
    """x times its hard sigmoid."""

    title = "hard swish"
    link = Link("hardswish")
    pytorch = module_and_function("Hardswish", "hardswish", inplace=IN_PLACE)
    onnx = ("HardSwish",)

    def value(self, x: Floats) -> Floats:
        return x * np.clip(x + 3, 0, 6) / 6

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return np.where(abs(x) < 3, x / 3 + 0.5, x > 0)

    def switches(self, stage: Stage) -> Mask:
        return abs(stage.inputs) < 3


@dataclass(eq=False)
class Power(Activation):
    """x to a fixed power."""

    title = "power"
    onnx = ("Pow", "Sqrt", "Reciprocal")
    exponent: float = 2.0

    def value(self, x: Floats) -> Floats:
        return x**self.exponent

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return self.exponent * x ** (self.exponent - 1) if self.exponent else np.zeros_like(x)

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        exponents = np.full(len(outputs), float(self.exponent))
        return Equation("{x}^{exponent}", {"x": stage.inputs[outputs, 0], "exponent": exponents})

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        if node.kind != "Pow":
            return Made(cls(0.5 if node.kind == "Sqrt" else -1.0))
        if node.array(1).size > 1:
            raise InputError("Only one exponent for all cells can be opened.")
        return Made(cls(float(str(node.array(1).flat[0]))))


def _sigmoid(x: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -x))  # 1 / (1 + e⁻ˣ), in a form that cannot overflow


def _erf(x: Floats) -> Floats:
    return np.fromiter(map(math.erf, x.ravel().tolist()), x.dtype, x.size).reshape(x.shape)
