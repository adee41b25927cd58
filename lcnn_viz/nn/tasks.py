"""The built-in tasks, each with a recipe for a network that learns it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.windows import PerAxis
from lcnn_viz.data.datasets_generated import clips, shifted_pairs, signals
from lcnn_viz.data.examples import DataSet, data_set
from lcnn_viz.data.mnist import mnist
from lcnn_viz.nn.architecture import ACTIVATIONS, OWN_CONVOLUTION, POOLINGS, Step, Steps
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
        """After the layers comes a dense one, with a score per class. Own layers train in float32."""
        nodes = [step.node() for step in (*self.steps, Step("dense", (len(data.classes),)))]
        channels, dtype = (None, np.float32) if self.layers else (False, np.float64)
        network = Network(data.shape, nodes, seed=self.seed, channels=channels, dtype=dtype)
        limits.PARAMETERS.check(network.parameter_count, "The network")
        return network

    def new_optimizer(self) -> Optimizer:
        return _choice(OPTIMIZERS, self.optimizer, "optimizer")(self.rate)

    def train(self, data: DataSet, every: int | None = None) -> Iterator[Moment]:
        return train(
            self.network(data), data, self.epochs, self.batch, self.new_optimizer(), self.seed, every
        )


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
