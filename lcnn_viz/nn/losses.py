"""Losses. Outputs and targets have one row per output neuron and one column per example."""

from abc import ABC, abstractmethod

import numpy as np

from lcnn_viz.core.arrays import Floats


class Loss(ABC):
    """The loss of a batch is the mean of its examples' losses."""

    title: str

    @abstractmethod
    def predict(self, outputs: Floats) -> Floats:
        """What the network answers, given its last layer's outputs."""

    @abstractmethod
    def measure(self, outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        """Each example's loss, and the gradient of that loss at the outputs."""


class SoftmaxCrossEntropy(Loss):
    """−ln of the probability that softmax gives to the target.

    >>> SoftmaxCrossEntropy().measure(np.zeros((2, 1)), np.array([[1.0], [0.0]]))
    (array([0.69314718]), array([[-0.5],
           [ 0.5]]))
    """

    title = "cross-entropy"

    def predict(self, outputs: Floats) -> Floats:
        return np.exp(log_softmax(outputs))

    def measure(self, outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        logs = log_softmax(outputs)
        return -np.add.reduce(targets * logs), np.exp(logs) * np.add.reduce(targets) - targets


class SquaredError(Loss):
    """½·Σ(y − t)²."""

    title = "squared error"

    def predict(self, outputs: Floats) -> Floats:
        return outputs

    def measure(self, outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        error = outputs - targets
        return (error * error).sum(axis=0) / 2, error


def log_softmax(outputs: Floats) -> Floats:
    # Softmax ignores a shift, and now exp cannot overflow.
    shifted: Floats = outputs - np.maximum.reduce(outputs)
    shifted -= np.log(np.add.reduce(np.exp(shifted)))
    return shifted
