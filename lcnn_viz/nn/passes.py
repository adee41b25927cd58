"""A pass, and its record: every stage's values going forward, and its gradients going back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lcnn_viz.core.arrays import Floats, Mask, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.graph import Graph
from lcnn_viz.nn.layer import Stage
from lcnn_viz.nn.maps import stacked
from lcnn_viz.nn.rounding import as_by_hand
from lcnn_viz.work.jobs import Work, as_share, finish

Off = Mapping[int, Sequence[int]]  # For some stages, the channels that are switched off. They count from 0.


@dataclass(eq=False)
class Forward:
    """`values[k]` is stage k's neurons, from the input on. `stages` has each layer's part of the pass.

    `off` marks the neurons that are switched off. They are 0 in `values`; a Stage has what its layer made.
    """

    network: Graph
    values: list[Floats]
    stages: list[Stage]
    off: dict[int, Mask] = field(default_factory=dict)

    def read(self, stages: Sequence[int]) -> Floats:
        """Their neurons, one stage after another."""
        return stacked([self.values[k] for k in stages])

    def add(self, stage: Stage) -> None:
        self.stages.append(stage)
        self.values.append(
            without(self.off.get(len(self.stages)), stage.outputs) if self.off else stage.outputs
        )

    @property
    def outputs(self) -> Floats:
        return self.values[-1]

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
        """Training has no use for the input's own gradient."""
        losses, gradient = self.network.loss.measure(self.outputs, targets)
        gradients = finish(self.chain_rule(len(self.stages), gradient / len(losses), to_input))
        return Backward(self, gradients, targets, float(losses.sum()) / len(losses))

    def gradients_of(self, stage: int, neuron: int) -> "Gradients":
        """How one neuron of any stage changes with everything before it. Both count from 0.

        >>> from lcnn_viz.nn import Convolution, Network, ReLU
        >>> Network((3,), [Convolution([[1, 10]]), ReLU()]).forward([1, 2, 3]).gradients_of(1, 1).inputs
        array([[ 0.,  1., 10.]])
        """
        if not 0 <= stage < len(self.values) or not 0 <= neuron < len(self.values[stage]):
            raise InputError(f"There is no neuron {neuron} in stage {stage}. Both count from 0.")
        gradient = np.zeros_like(self.values[stage])
        gradient[neuron] = 1
        return Gradients(self, finish(self.chain_rule(stage, gradient)))

    def chain_rule(
        self, stage: int, gradient: Floats, to_input: bool = True, down_to: int = 0
    ) -> Work[list[Floats]]:
        """Every stage's gradient, from that of one. A stage that several layers read gets their sum.

        Those before `down_to` are left unfinished.
        """
        network, found = self.network, {stage: gradient.astype(self.network.dtype, copy=False)}
        for number in range(stage, down_to - 1, -1):
            if number not in found:
                continue
            if number in self.off:
                found[number] = without(self.off[number], found[number])
            if number > down_to and (to_input or any(network.reads[number - 1])):
                part = self.stages[number - 1]
                arriving = part.layer.backward(part, found[number])
                for k, rows in network.parts_read[number - 1]:
                    found[k] = found[k] + arriving[rows] if k in found else arriving[rows]
                yield (stage - number + 1) / (stage - down_to)
        return [found[k] if k in found else np.zeros(v.shape, v.dtype) for k, v in enumerate(self.values)]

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
class Gradients:
    """`gradients[k]` is the gradient at stage k. In a plain list, those neurons enter `layers[k]`."""

    forward: Forward
    gradients: list[Floats]

    @cached_property
    def parameters(self) -> Floats:
        """The gradient of the network's parameters. It is worked out when first asked for."""
        pieces: list[Floats] = []
        for number, stage in enumerate(self.forward.stages, 1):
            if stage.weights:
                pieces += stage.layer.weight_gradients(stage, self.gradients[number])
        return np.concatenate(pieces, axis=None) if pieces else np.zeros(0)

    @property
    def weights(self) -> list[list[Floats]]:
        """The parameters' gradient, layer by layer."""
        return self.forward.network.split(self.parameters)

    @property
    def inputs(self) -> Floats:
        """The input's gradient: one tensor per example."""
        return self.forward.network.tensors_of(self.gradients[0])


@dataclass(eq=False)
class Backward(Gradients):
    """The gradients of the loss."""

    targets: Floats
    loss: float


def checked_pass(
    network: Graph, inputs: ArrayLike, off: Off | None = None, by_hand: bool = True
) -> Work[Forward]:
    """In float64, sums that are equal `by_hand` come out equal, so rounding decides no tie and no ReLU.

    That takes each sum twice.
    """
    record, done = _start(network, network.neurons_of(inputs), off), 0
    for layer, weights, reads in network.steps:
        arriving = record.read(reads)
        work = layer.forward_in_slices(arriving, weights)
        outputs, memo = yield from as_share(work, done, layer.work, network.work)
        if by_hand and layer.adds_up and network.dtype == np.float64:
            outputs = as_by_hand(outputs, layer.forward(abs(arriving), [abs(w) for w in weights])[0])
        record.add(Stage(layer, weights, arriving, outputs, memo))
        done += layer.work
    return record


def bare_pass(
    network: Graph, neurons: Floats, off: Off | None = None, training: np.random.RandomState | None = None
) -> Forward:
    """On inputs that are already checked and numbered, one column per example.

    With `training`, dropout draws from it, and batch norm measures the batch and updates `statistics`.
    """
    record = _start(network, neurons.astype(network.dtype, copy=False), off)
    for layer, weights, reads in network.steps:
        arriving = record.read(reads)
        if training:
            outputs, memo = layer.forward_in_training(arriving, weights, training)
        else:
            outputs, memo = layer.forward(arriving, weights)
        record.add(Stage(layer, weights, arriving, outputs, memo))
    return record


def _start(network: Graph, neurons: Floats, off: Off | None) -> Forward:
    if not off:
        return Forward(network, [neurons], [], {})
    masks = {stage: network.switched_off(stage, channels) for stage, channels in off.items()}
    return Forward(network, [without(masks.get(0), neurons)], [], masks)


def without(off: Mask | None, values: Floats) -> Floats:
    return values if off is None else np.where(off[:, None], 0, values)


def one_hot(labels: NDArray[Any], classes: int) -> Floats:
    """One column per label, with a 1 in its class's row."""
    return np.asarray(np.arange(classes)[:, None] == labels, np.float64)
