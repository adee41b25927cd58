"""A toy 3-D U-Net, which tells grey from white matter in the bundled brain. See docs/unet.md."""

from functools import cache

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.data.scans import TISSUES, brain
from lcnn_viz.nn.activations import ReLU
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.max_pooling import MaxPool
from lcnn_viz.nn.merging import Concatenate
from lcnn_viz.nn.model import Model, Scaling
from lcnn_viz.nn.network import Network, Node
from lcnn_viz.nn.transposed import TransposedConvolution
from lcnn_viz.paths import ASSETS, large_asset

WEIGHTS = ASSETS / "unet" / "weights.npz"
TITLE = "Toy 3-D U-Net"
SCALING = Scaling(mean=(0.6,), deviation=(0.25,))
# The brain's left mirrors its right, so it is split from front to back, with a gap of 8 mm.
HELD_OUT, LEARNT_FROM = np.s_[20:76, 16:48, 13:85], np.s_[:, 52:, :]
NOISE = 0.1


def untrained_unet() -> Network:
    """Twice down to half the size, and twice up again. Each way up is joined by the maps of its size."""

    def convolution(filters: int) -> list[Layer]:
        return [Convolution(filters, 3, padding=1), ReLU()]

    def up(filters: int, skip: int) -> list[Layer | Node]:
        return [TransposedConvolution(filters, 2, 2), Node(Concatenate(), (skip, -1)), *convolution(filters)]

    down = [*convolution(4), MaxPool(2), *convolution(8), MaxPool(2), *convolution(16)]
    layers = [*down, *up(8, skip=5), *up(4, skip=2), Convolution(len(TISSUES), 1)]
    return Network((*brain()[HELD_OUT].shape, 1), layers, channels=True, dtype=np.float32)


@cache
def unet() -> Model:
    """It takes N×1×56×32×72, after its `scaling`, and gives each cell a score for each of `TISSUES`."""
    with np.load(large_asset(WEIGHTS)) as file:
        network = untrained_unet().with_parameters(file["parameters"])
    return Model(TITLE, network, "channels first", TISSUES, SCALING).frozen()


def with_noise(scan: Floats, seed: int = 0) -> Floats:
    """The template is an average of many scans, so it has far less noise than any one of them."""
    return (scan + NOISE * np.random.RandomState(seed).randn(*scan.shape)).clip(0, 1).round(2)
