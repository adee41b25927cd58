"""Activations that change their rule at two bounds."""

import math
from dataclasses import dataclass, field

import numpy as np

from lcnn_viz.core.arrays import Floats, Mask
from lcnn_viz.core.notation import Notation
from lcnn_viz.nn.activations import Activation
from lcnn_viz.nn.arguments import Number
from lcnn_viz.nn.calls import IN_PLACE, Call, function, module_and_function
from lcnn_viz.nn.layer import Made, Stage
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.onnx_node import OnnxNode


@dataclass(eq=False)
class Clip(Activation):
    """Keeps x between two bounds. None is no bound. At a bound the slope is 0."""

    title = "clipping"
    low: float | None = -1.0
    high: float | None = 1.0

    def value(self, x: Floats) -> Floats:
        return np.clip(x, self.low, self.high)

    def derivative(self, x: Floats, y: Floats) -> Mask:
        return np.asarray((y != self.low) & (y != self.high))

    def switches(self, stage: Stage) -> Mask:
        return self.derivative(stage.inputs, stage.outputs)

    # To and from links, PyTorch and ONNX.

    link = LinkSpelling("clip", {"low": Number(-1.0), "high": Number(1.0)})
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
    link = LinkSpelling("relu6")
    pytorch = module_and_function("ReLU6", "relu6", inplace=IN_PLACE)
    low: float | None = field(default=0.0, init=False)
    high: float | None = field(default=6.0, init=False)


@dataclass(eq=False)
class HardSigmoid(Activation):
    """A straight line, kept between 0 and 1."""

    title = "hard sigmoid"
    link = LinkSpelling("hardsigmoid")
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
    link = LinkSpelling("hardswish")
    pytorch = module_and_function("Hardswish", "hardswish", inplace=IN_PLACE)
    onnx = ("HardSwish",)

    def value(self, x: Floats) -> Floats:
        return x * np.clip(x + 3, 0, 6) / 6

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return np.where(abs(x) < 3, x / 3 + 0.5, x > 0)

    def switches(self, stage: Stage) -> Mask:
        return abs(stage.inputs) < 3
