"""A chain of layers, and the record of a pass through it."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, as_shape, as_tensor
from lcnn_viz.core.checks import seeded
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.layer import Layer, Maps, Stage, neuron_count
from lcnn_viz.nn.losses import Loss, SoftmaxCrossEntropy


class Network:
    """Layers on inputs of one shape. All their weights lie in one vector, `parameters`.

    >>> from lcnn_viz.nn import Convolution, MaxPool, SquaredError
    >>> network = Network((3, 3), [Convolution([[[1, 2], [3, 4]]]), MaxPool(2)], SquaredError())
    >>> forward = network.forward([[1, 2, 3], [4, 5, 6], [7, 8, 9]])
    >>> forward.stages[0].maps()
    [array([[37., 47.],
           [67., 77.]])]
    >>> forward.backward([76]).parameters
    array([5., 8., 6., 9., 1.])
    """

    def __init__(
        self, shape: Sequence[int], layers: Sequence[Layer], loss: Loss | None = None, seed: int = 0
    ) -> None:
        self.shape = as_shape(shape)
        self.loss = loss or SoftmaxCrossEntropy()
        if not layers or not all(isinstance(layer, Layer) for layer in layers):
            raise InputError("Give the layers as a list, as in [Convolution(4), ReLU(), Dense(10)].")
        limits.LAYERS.check(len(layers), "The network")
        limits.RANK.check(len(self.shape), "The input")
        limits.CELLS.check(prod(self.shape), "The input")
        self.layers = [replace(layer) for layer in layers]  # Copies, so that networks can share a list.
        self.work = self.parameter_count = 0
        maps: Maps = (self.shape,)
        for number, layer in enumerate(self.layers, 1):
            try:
                layer.attach(maps)
            except InputError as error:
                raise InputError(f"Layer {number}, {layer.title}: {error}") from None
            maps = layer.maps_out
            self.work += layer.work
            self.parameter_count += sum(map(prod, layer.weight_shapes))
            limits.CONNECTIONS.check(self.work, "The network")
            limits.PARAMETERS.check(self.parameter_count, "The network")
        self.output_count = neuron_count(maps)
        random = seeded(seed)
        firsts = [each.ravel() for layer in self.layers for each in layer.first_weights(random)]
        self.parameters: Floats = np.concatenate([np.zeros(0), *firsts])
        self.weights = self.split(self.parameters)

    def split(self, vector: NDArray[Any]) -> list[list[NDArray[Any]]]:
        """Views of a vector like `parameters`: for each layer, its arrays."""
        views: list[list[NDArray[Any]]] = [[] for _ in self.layers]
        for own, layer in zip(views, self.layers, strict=True):
            for shape in layer.weight_shapes:
                own.append(vector[: prod(shape)].reshape(shape))
                vector = vector[prod(shape) :]
        return views

    def with_parameters(self, parameters: ArrayLike) -> Self:
        """The same layers with a copy of other weights."""
        other = copy(self)
        other.parameters = np.array(parameters, np.float64)
        if other.parameters.shape != (self.parameter_count,):
            raise InputError(
                f"The network has {self.parameter_count:,} parameters, not {other.parameters.size:,}. "
                "Give one number for each, as a vector."
            )
        other.weights = self.split(other.parameters)
        return other

    def forward(self, inputs: ArrayLike) -> "Forward":
        """A pass on one tensor, or on a batch of them along a new first axis."""
        batch = as_tensor(inputs)
        if batch.shape == self.shape:
            batch = batch[None]
        if batch.shape[1:] != self.shape:
            raise InputError(
                f"The input is {shape_text(batch.shape)}, but the network is for {shape_text(self.shape)}."
            )
        return self.run(np.ascontiguousarray(batch.T).reshape(-1, len(batch)))

    def run(self, neurons: Floats) -> "Forward":
        """A pass on inputs that are already checked and numbered, one column per example."""
        stages = []
        for layer, weights in zip(self.layers, self.weights, strict=True):
            stages.append(Stage(layer, weights, neurons, *layer.forward(neurons, weights)))
            neurons = stages[-1].outputs
        return Forward(self, stages)


@dataclass(eq=False)
class Forward:
    """Every stage of a forward pass."""

    network: Network
    stages: list[Stage]

    @property
    def outputs(self) -> Floats:
        return self.stages[-1].outputs

    @cached_property
    def prediction(self) -> Floats:
        """One row per example: its probabilities or, with squared error, the outputs themselves."""
        return self.network.loss.predict(self.outputs).T

    def loss(self, targets: ArrayLike) -> float:
        return float(self.network.loss.measure(self.outputs, self._targets(targets))[0].mean())

    def backward(self, targets: ArrayLike) -> "Backward":
        """A target is a class's position, counted from 0, or a vector of wanted outputs; one per example."""
        return self.run_backward(self._targets(targets))

    def run_backward(self, targets: Floats, to_input: bool = True) -> "Backward":
        """The chain rule, last layer first. Training has no use for the input's own gradient."""
        losses, gradient = self.network.loss.measure(self.outputs, targets)
        gradients = [gradient / len(losses)]
        pieces: list[Floats] = []
        for stage in reversed(self.stages):
            pieces[:0] = stage.layer.weight_gradients(stage, gradients[0])
            if to_input or stage is not self.stages[0]:
                gradients.insert(0, stage.layer.backward(stage, gradients[0]))
        parameters = np.concatenate(pieces, axis=None) if pieces else np.zeros(0)
        return Backward(self, targets, float(losses.sum()) / len(losses), gradients, parameters)

    def _targets(self, given: ArrayLike) -> Floats:
        classes, batch = self.outputs.shape
        targets = as_tensor(given if np.iterable(given) else np.array([given]), "The target")
        one_vector = batch == 1 and targets.shape == (classes,)
        if one_vector or targets.shape == (batch, classes):
            return targets.reshape(batch, classes).T
        if targets.shape != (batch,) or not np.isin(targets, np.arange(classes)).all():
            raise InputError(
                f"Give a target for each of the {batch:,} examples: a class from 0 to {classes - 1}, "
                f"or a vector of {classes} wanted outputs."
            )
        return one_hot(targets, classes)


@dataclass(eq=False)
class Backward:
    """Every stage of a backward pass.

    `gradients[k]` is ∂L/∂ the neurons that enter layer k, and its last entry is at the network's outputs.
    `parameters` is ∂L/∂ the network's parameters.
    """

    forward: Forward
    targets: Floats
    loss: float
    gradients: list[Floats]
    parameters: Floats

    @property
    def weights(self) -> list[list[Floats]]:
        """The parameters' gradient, layer by layer."""
        return self.forward.network.split(self.parameters)

    @property
    def inputs(self) -> Floats:
        """The input's gradient: one tensor per example."""
        return self.gradients[0].reshape(*self.forward.network.shape[::-1], -1).T


def one_hot(labels: NDArray[Any], classes: int) -> Floats:
    """One column per label, with a 1 in its class's row."""
    return np.asarray(np.arange(classes)[:, None] == labels, np.float64)
