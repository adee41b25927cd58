"""Networks that come with their weights. See docs/models.md."""

from collections.abc import Callable

import numpy as np

from lcnn_viz.nn.activations import ReLU
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.flatten import Flatten
from lcnn_viz.nn.model import Model
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.pooling import MaxPool
from lcnn_viz.paths import ASSETS

LENET_WEIGHTS = ASSETS / "lenet" / "weights.npz"


def untrained_lenet(seed: int = 0) -> Network:
    """LeNet-5's shapes, with today's ReLU and max pooling."""
    features = [Convolution(6, 5, padding=2), ReLU(), MaxPool(2), Convolution(16, 5), ReLU(), MaxPool(2)]
    classifier = [Flatten(), Dense(120), ReLU(), Dense(84), ReLU(), Dense(10)]
    return Network((28, 28), [*features, *classifier], seed=seed, dtype=np.float32)


def lenet() -> Network:
    with np.load(LENET_WEIGHTS) as file:
        return untrained_lenet().with_parameters(file["parameters"])


# The names that `lv.trace` knows.
MODELS: dict[str, Callable[[], Model]] = {"lenet": lambda: Model("LeNet", lenet(), "channels first")}
