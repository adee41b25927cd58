"""The built-in tasks, each with a recipe for a network that learns it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.checks import count, seeded
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.windows import PerAxis
from lcnn_viz.data.datasets_generated import clips, shifted_pairs, signals
from lcnn_viz.data.examples import DataSet, data_set
from lcnn_viz.data.mnist import mnist
from lcnn_viz.nn.architecture import ACTIVATIONS, OWN_CONVOLUTION, POOLINGS, Step, Steps
from lcnn_viz.nn.augmentation import Augmentation
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.optimizers import SGD, Adam, Optimizer
from lcnn_viz.nn.training import Moment, train
from lcnn_viz.paths import ASSETS

Choice = TypeVar("Choice")

OPTIMIZERS: dict[str, type[Optimizer]] = {"adam": Adam, "sgd": SGD}


@dataclass(frozen=True)
class Recipe:
    """A network and how to train it. Without `layers`, it is the paper's pipeline (Theorem 3).

    `activation` follows the convolution. The hidden layer, absent if `hidden` is 0, uses tanh: a few ReLUs
    on inputs that are all positive tend to close for good.
    """

    filters: int = 4
    size: PerAxis = 3
    stride: PerAxis = 1
    activation: str = "relu"
    pooling: str = "max"
    pool: PerAxis = 2
    hidden: int = 16
    optimizer: str = "adam"
    rate: float = 0.01
    epochs: int = 20
    batch: int = 32
    seed: int = 0
    layers: Steps = ()
    scale: float = 1  # Of the initial weights, against the usual ones.
    decay: float = 0  # Of the weights, at each step.
    shift: int = 0
    flip: bool = False
    examples: int | None = None  # It learns from only so many.

    @property
    def convolution(self) -> Step:
        return Step("conv", (self.filters, self.stride, self.size, 0))

    @property
    def usual_layers(self) -> Steps:
        _choice(ACTIVATIONS, self.activation, "activation")
        _choice(POOLINGS, self.pooling, "pooling")
        hidden = (Step("dense", (self.hidden,)), Step("tanh")) if self.hidden else ()
        return (
            OWN_CONVOLUTION,
            Step(self.activation),
            Step(self.pooling, (self.pool,)),
            Step("flat"),
            *hidden,
        )

    @property
    def steps(self) -> Steps:
        """The layers before the scores, each spelt out."""
        layers = self.layers or self.usual_layers
        return tuple(self.convolution if step == OWN_CONVOLUTION else step for step in layers)

    def network(self, data: DataSet) -> Network:
        """After the layers comes a dense one, with a score per class. A list of layers trains in float32."""
        nodes = [step.node() for step in (*self.steps, Step("dense", (len(data.classes),)))]
        channels, dtype = (None, np.float32) if self.layers else (False, np.float64)
        network = Network(data.shape, nodes, seed=self.seed, channels=channels, dtype=dtype)
        limits.PARAMETERS.check(network.parameter_count, "The network")
        return self.with_scaled_weights(network)

    def with_scaled_weights(self, network: Network) -> Network:
        """Those of the convolutions and the dense layers. A norm's factor stays 1."""
        scaled = network.with_parameters(network.parameters)
        for layer, weights in zip(scaled.layers, scaled.weights, strict=True):
            for array in weights if layer.multiply_adds else ():
                array *= self.scale
        return scaled

    def learnt_from(self, data: DataSet) -> DataSet:
        """The data with so many `examples` to train on. The classes take turns, so that each has some."""
        training = data.training
        if self.examples is None or count(self.examples, "number of examples") >= len(training):
            return data
        order = seeded(0).permutation(len(training))
        turns = np.zeros(len(order), np.int64)
        for label in range(len(data.classes)):
            places = np.flatnonzero(training.labels[order] == label)
            turns[places] = np.arange(len(places))
        chosen = order[turns.argsort(kind="stable")[: self.examples]]
        fewer = replace(training, vectors=training.vectors[chosen], labels=training.labels[chosen])
        return replace(data, training=fewer)

    @property
    def augmentation(self) -> Augmentation:
        return Augmentation(self.shift, self.flip)

    def new_optimizer(self) -> Optimizer:
        return _choice(OPTIMIZERS, self.optimizer, "optimizer")(self.rate, weight_decay=self.decay)

    def train(self, data: DataSet, every: int | None = None) -> Iterator[Moment]:
        network, optimizer = self.network(data), self.new_optimizer()
        data = self.learnt_from(data)
        return train(network, data, self.epochs, self.batch, optimizer, self.seed, every, self.augmentation)


@dataclass(frozen=True)
class Task:
    title: str
    shape: Shape
    make: Callable[[], DataSet]
    recipe: Recipe

    @cached_property
    def data(self) -> DataSet:
        return self.make()


def digits() -> DataSet:
    """The UCI handwritten digits, scaled to 0..1. assets/digits has their credit and licence."""
    with np.load(ASSETS / "digits" / "digits.npz") as file:
        return data_set(file["inputs"] / 16, file["labels"])


TASKS = {
    "digits": Task("digits", (8, 8), digits, Recipe(epochs=30)),
    "mnist": Task(
        "MNIST digits", (28, 28), mnist, Recipe(filters=6, size=5, stride=2, hidden=32, rate=0.005, epochs=8)
    ),
    "signals": Task("pulses in noise", (24,), signals, Recipe(size=7, pool=6, epochs=30)),
    "clips": Task(
        "a moving block", (7, 7, 4), clips, Recipe(size=(3, 3, 2), pool=(2, 2, 3), hidden=8, epochs=10)
    ),
    "grey-pairs": Task(
        "grey pairs",
        (6, 6) * 2,
        partial(shifted_pairs, (6, 6)),
        Recipe(filters=6, hidden=32, rate=0.003, epochs=12),
    ),
    "colour-pairs": Task(
        "colour pairs",
        (5, 5, 3) * 2,
        partial(shifted_pairs, (5, 5, 3)),
        Recipe(filters=6, size=(2, 2, 3, 2, 2, 3), hidden=32, rate=0.003, epochs=12),
    ),
}


def _choice(options: dict[str, Choice], name: str, subject: str) -> Choice:
    if name not in options:
        raise InputError(f"There is no {subject} called {name!r}. Pick one of {', '.join(options)}.")
    return options[name]
