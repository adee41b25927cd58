"""Activations: one function, applied to each neuron by itself."""

from abc import abstractmethod

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.nn.layer import Layer, Stage, Weights


class Activation(Layer):
    keeps_channels = True

    @abstractmethod
    def value(self, x: Floats) -> Floats: ...

    @abstractmethod
    def slope(self, y: Floats) -> Floats | Mask:
        """The derivative, from the function's value y."""

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return self.value(inputs), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return gradient * self.slope(stage.outputs)

    def sources(self, neurons: Ints) -> Ints:
        return np.unique(neurons)


class ReLU(Activation):
    """max(x, 0). At 0 it counts as closed, so its slope there is 0."""

    title = "ReLU"

    def value(self, x: Floats) -> Floats:
        return np.maximum(x, 0.0)

    def slope(self, y: Floats) -> Mask:
        return y > 0

    def switches(self, stage: Stage) -> Mask:
        return self.slope(stage.outputs)


class Tanh(Activation):
    title = "tanh"

    def value(self, x: Floats) -> Floats:
        return np.tanh(x)

    def slope(self, y: Floats) -> Floats:
        return 1 - y * y


class Sigmoid(Activation):
    title = "sigmoid"

    def value(self, x: Floats) -> Floats:
        return np.exp(-np.logaddexp(0, -x))  # 1 / (1 + e⁻ˣ), in a form that cannot overflow

    def slope(self, y: Floats) -> Floats:
        return y * (1 - y)


class Identity(Activation):
    title = "identity"

    def value(self, x: Floats) -> Floats:
        return x

    def slope(self, y: Floats) -> Floats:
        return np.ones_like(y)
