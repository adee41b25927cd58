"""What every layer has in common.

Between layers, values are always numbered neurons: a matrix with one row per neuron and one column per
example. The rows hold each map in the order of Lemma 2, one map after another.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import prod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.windows import PADDING_CELL, PowerTensor

Maps = tuple[Shape, ...]
Weights = Sequence[Floats]


@dataclass(eq=False)
class Layer(ABC):
    """A layer's dataclass fields are its settings, and are saved with it. The network holds its weights."""

    kinds: ClassVar[dict[str, type["Layer"]]] = {}
    title: ClassVar[str]

    def __init_subclass__(cls) -> None:
        Layer.kinds[cls.__name__] = cls

    def attach(self, maps: Maps) -> None:
        self.maps_in = maps
        self.maps_out = self.connect(maps)

    def connect(self, maps: Maps) -> Maps:
        """Check the settings against the maps that arrive, and give the shapes of those that leave."""
        return maps

    @property
    def weight_shapes(self) -> list[Shape]:
        return []

    @property
    def work(self) -> int:
        """Multiplications or comparisons per example."""
        return neuron_count(self.maps_out)

    def first_weights(self, random: np.random.RandomState) -> Weights:
        return []

    @abstractmethod
    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, Any]:
        """The outputs, and a memo of whatever the backward pass needs besides."""

    @abstractmethod
    def backward(self, stage: "Stage", gradient: Floats) -> Floats:
        """∂L/∂inputs, from ∂L/∂outputs."""

    def weight_gradients(self, stage: "Stage", gradient: Floats) -> Weights:
        """∂L/∂weights, from ∂L/∂outputs."""
        return []

    def switches(self, stage: "Stage") -> NDArray[Any] | None:
        """The layer's either-or choices, if it makes any. Where one flips, the loss has a kink."""
        return None


@dataclass(eq=False, slots=True)
class Stage:
    """One layer's part of a pass."""

    layer: Layer
    weights: Weights
    inputs: Floats
    outputs: Floats
    memo: Any

    def maps(self, example: int = 0) -> list[Floats]:
        """One example's outputs, as tensors."""
        return as_maps(self.outputs[:, example], self.layer.maps_out)


def neuron_count(maps: Maps) -> int:
    return sum(prod(shape) for shape in maps)


def first_neurons(maps: Maps) -> list[int]:
    """How many neurons come before each map."""
    return list(accumulate((prod(shape) for shape in maps[:-1]), initial=0))


def as_maps(vector: NDArray[Any], maps: Maps) -> list[NDArray[Any]]:
    """
    >>> as_maps(np.arange(5), ((2, 2), (1,)))
    [array([[0, 2],
           [1, 3]]), array([4])]
    """
    pieces = np.split(vector, first_neurons(maps)[1:])
    return [piece.reshape(shape, order="F") for piece, shape in zip(pieces, maps, strict=True)]


def check_padding(windows: PowerTensor) -> None:
    """The index table numbers every padding cell, however few of them are read."""
    if windows.padded_shape != windows.shape:
        limits.CELLS.check(prod(windows.padded_shape), "The padded input")


def with_padding_cell(inputs: Floats, value: float) -> Floats:
    """One more row, which is the one that PADDING_CELL reads."""
    return np.concatenate([inputs, np.full((1, inputs.shape[1]), value)])


def edges(sources: Ints, targets: Ints, omega: Floats | float, shape: Shape) -> sparse.csr_array:
    """A sparse W with ω from each source to its target. Padding cells have no edge."""
    sources, targets, values = np.broadcast_arrays(sources, targets, omega)
    real = sources != PADDING_CELL
    return sparse.csr_array((values[real], (sources[real], targets[real])), shape=shape)
