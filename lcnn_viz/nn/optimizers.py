"""Rules that turn gradients into steps. Each keeps its memory in a closure, so every run starts afresh."""

from dataclasses import dataclass
from numbers import Real
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.checks import positive
from lcnn_viz.core.errors import InputError


class Update(Protocol):
    """From a gradient to what should be subtracted from the parameters. Only weight decay reads those."""

    def __call__(self, gradient: Floats, parameters: Floats | float = 0) -> Floats: ...


@dataclass(frozen=True)
class SGD:
    """Gradient descent with momentum: v ← momentum·v + gradient, and the step is rate·v.

    Weight decay adds that many times each parameter to its gradient.

    >>> step = SGD(rate=0.5, momentum=0.5).start(1)
    >>> step(np.ones(1)), step(np.ones(1))
    (array([0.5]), array([0.75]))
    """

    rate: float = 0.05
    momentum: float = 0.9
    weight_decay: float = 0

    def __post_init__(self) -> None:
        positive(self.rate, "learning rate")
        _check_decay(self.momentum, "momentum")
        _check_weight_decay(self.weight_decay)

    def start(self, size: int, dtype: DTypeLike = np.float64) -> Update:
        velocity = np.zeros(size, dtype)

        def step(gradient: Floats, parameters: Floats | float = 0) -> Floats:
            nonlocal velocity
            if self.weight_decay:
                gradient = gradient + self.weight_decay * parameters
            velocity = self.momentum * velocity + gradient
            return self.rate * velocity

        return step


@dataclass(frozen=True)
class Adam:
    """Steps along the gradient's running mean, divided by its running root mean square.

    With weight decay it is AdamW: each step also takes rate·weight_decay of every parameter away.
    """

    rate: float = 0.01
    mean_decay: float = 0.9
    square_decay: float = 0.999
    epsilon: float = 1e-8
    weight_decay: float = 0

    def __post_init__(self) -> None:
        positive(self.rate, "learning rate")
        positive(self.epsilon, "epsilon")
        _check_decay(self.mean_decay, "mean's decay")
        _check_decay(self.square_decay, "square's decay")
        _check_weight_decay(self.weight_decay)

    def start(self, size: int, dtype: DTypeLike = np.float64) -> Update:
        mean, square, steps = np.zeros(size, dtype), np.zeros(size, dtype), 0

        def step(gradient: Floats, parameters: Floats | float = 0) -> Floats:
            nonlocal mean, square, steps
            steps += 1
            mean += (1 - self.mean_decay) * (gradient - mean)
            square += (1 - self.square_decay) * (gradient * gradient - square)
            # Both averages start at 0, so early on they are too small by these factors.
            mean_share, root_share = 1 - self.mean_decay**steps, (1 - self.square_decay**steps) ** 0.5
            direction: Floats = mean / (np.sqrt(square) + self.epsilon * root_share)
            change = float(self.rate * root_share / mean_share) * direction
            return change + self.rate * self.weight_decay * parameters if self.weight_decay else change

        return step


Optimizer = SGD | Adam


def _check_weight_decay(value: float) -> None:
    if not isinstance(value, Real) or not 0 <= value < np.inf:
        raise InputError(f"The weight decay is {value}. Make it 0, or a number above 0.")


def _check_decay(value: float, name: str) -> None:
    if not isinstance(value, Real) or not 0 <= value < 1:
        raise InputError(f"The {name} is {value}. Make it at least 0 and less than 1.")
