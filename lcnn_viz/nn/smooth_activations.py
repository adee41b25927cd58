"""Activations that curve: ReLU's smooth relatives, and powers."""

import math
from dataclasses import dataclass

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.nn.activations import Activation, sigmoid
from lcnn_viz.nn.arguments import Fixed, Number, Word
from lcnn_viz.nn.calls import IN_PLACE, Call, function, module_and_function, written
from lcnn_viz.nn.explaining import Equation
from lcnn_viz.nn.layer import Made, Stage
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.onnx_node import OnnxNode


@dataclass(eq=False)
class ELU(Activation):
    """x above 0, and α·(eˣ − 1) below."""

    title = "ELU"
    link = LinkSpelling("elu", options={"alpha": Number(1.0)})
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
    link = LinkSpelling("softplus")
    pytorch = module_and_function("Softplus", "softplus", beta=Fixed(1.0), threshold=Fixed(20.0))
    onnx = ("Softplus",)

    def value(self, x: Floats) -> Floats:
        return np.logaddexp(0, x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return sigmoid(x)


class SiLU(Activation):
    """x·sigmoid(x), also called swish."""

    title = "SiLU"
    link = LinkSpelling("silu")
    pytorch = module_and_function("SiLU", "silu", inplace=IN_PLACE)
    onnx = ("Swish",)

    def value(self, x: Floats) -> Floats:
        return x * sigmoid(x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return y + sigmoid(x) * (1 - y)

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        node.choice("alpha", 1, [1])
        return Made(cls())


class GELU(Activation):
    """x·Φ(x), where Φ is the normal distribution's."""

    title = "GELU"
    link = LinkSpelling("gelu")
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
    link = LinkSpelling("tanhgelu")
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


class Erf(Activation):
    title = "error function"
    pytorch = (function("erf"),)
    onnx = ("Erf",)

    def value(self, x: Floats) -> Floats:
        return _erf(x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return 2 / math.sqrt(math.pi) * np.exp(-x * x)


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


def _erf(x: Floats) -> Floats:
    return np.fromiter(map(math.erf, x.ravel().tolist()), x.dtype, x.size).reshape(x.shape)
