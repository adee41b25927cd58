"""Activations: one function, applied to each neuron by itself."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.core.checks import finite
from lcnn_viz.nn.explaining import (
    Equation,
    Form,
    Gives,
    Role,
    Words,
)
from lcnn_viz.nn.layer import Cellwise, Stage, Weights
from lcnn_viz.nn.maps import Maps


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

    def value(self, x: Floats) -> Floats:
        return np.tanh(x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return 1 - y * y


class Sigmoid(Activation):
    title = "sigmoid"
    gives = Gives.CHANCES

    def value(self, x: Floats) -> Floats:
        return _sigmoid(x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return y * (1 - y)


class Identity(Activation):
    title = "identity"

    def value(self, x: Floats) -> Floats:
        return x

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return np.ones_like(y)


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


@dataclass(eq=False)
class ReLU6(Clip):
    title = "ReLU6"
    low: float | None = field(default=0.0, init=False)
    high: float | None = field(default=6.0, init=False)


@dataclass(eq=False)
class LeakyReLU(Activation):
    title = "leaky ReLU"
    leak: float = 0.01

    def value(self, x: Floats) -> Floats:
        return np.where(x > 0, x, self.leak * x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return np.where(x > 0, 1, x.dtype.type(self.leak))

    def switches(self, stage: Stage) -> Mask:
        return stage.inputs > 0


@dataclass(eq=False)
class ELU(Activation):
    """x above 0, and α·(eˣ − 1) below."""

    title = "ELU"
    alpha: float = 1.0

    def value(self, x: Floats) -> Floats:
        return np.where(x > 0, x, self.alpha * np.expm1(np.minimum(x, 0)))

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return np.where(x > 0, 1, y + self.alpha)

    def switches(self, stage: Stage) -> Mask:
        return stage.inputs > 0


class Softplus(Activation):
    """ln(1 + eˣ)."""

    title = "softplus"

    def value(self, x: Floats) -> Floats:
        return np.logaddexp(0, x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return _sigmoid(x)


class Erf(Activation):
    title = "error function"

    def value(self, x: Floats) -> Floats:
        return _erf(x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return 2 / math.sqrt(math.pi) * np.exp(-x * x)


class GELU(Activation):
    """x·Φ(x), where Φ is the normal distribution's."""

    title = "GELU"

    def value(self, x: Floats) -> Floats:
        return x * (1 + _erf(x / math.sqrt(2))) / 2

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return (1 + _erf(x / math.sqrt(2))) / 2 + x * np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


class TanhGELU(Activation):
    """GELU's usual approximation."""

    title = "GELU by tanh"
    STEEPNESS, BEND = math.sqrt(2 / math.pi), 0.044715

    def value(self, x: Floats) -> Floats:
        return x * (1 + self._tanh(x)) / 2

    def derivative(self, x: Floats, y: Floats) -> Floats:
        t = self._tanh(x)
        return (1 + t + x * (1 - t * t) * self.STEEPNESS * (1 + 3 * self.BEND * x * x)) / 2

    def _tanh(self, x: Floats) -> Floats:
        return np.tanh(self.STEEPNESS * (x + self.BEND * x * x * x))


class SiLU(Activation):
    """x·sigmoid(x), also called swish."""

    title = "SiLU"

    def value(self, x: Floats) -> Floats:
        return x * _sigmoid(x)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return y + _sigmoid(x) * (1 - y)


@dataclass(eq=False)
class HardSigmoid(Activation):
    """A straight line, kept between 0 and 1."""

    title = "hard sigmoid"
    steepness: float = 1 / 6
    middle: float = 0.5

    def value(self, x: Floats) -> Floats:
        return np.clip(self.steepness * x + self.middle, 0, 1)

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return np.where((y > 0) & (y < 1), x.dtype.type(self.steepness), 0)

    def switches(self, stage: Stage) -> Mask:
        return (stage.outputs > 0) & (stage.outputs < 1)


class HardSwish(Activation):
    """x times its hard sigmoid."""

    title = "hard swish"

    def value(self, x: Floats) -> Floats:
        return x * np.clip(x + 3, 0, 6) / 6

    def derivative(self, x: Floats, y: Floats) -> Floats:
        return np.where(abs(x) < 3, x / 3 + 0.5, x > 0)

    def switches(self, stage: Stage) -> Mask:
        return abs(stage.inputs) < 3


def _sigmoid(x: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -x))  # 1 / (1 + e⁻ˣ), in a form that cannot overflow


def _erf(x: Floats) -> Floats:
    return np.fromiter(map(math.erf, x.ravel().tolist()), x.dtype, x.size).reshape(x.shape)
