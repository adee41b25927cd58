"""Nearest-neighbour upsampling, at any rank."""

from dataclasses import dataclass
from functools import cached_property
from operator import mul

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lcnn_viz.core.arrays import Floats, Ints, Shape, per_axis
from lcnn_viz.core.windows import Number, PerAxis
from lcnn_viz.nn.layer import Layer, Maps, Stage, Weights, as_maps, edges, neuron_count


def upsample(tensor: NDArray[Number], factor: PerAxis) -> NDArray[Number]:
    """
    >>> upsample(np.array([[1, 2]]), (1, 2))
    array([[1, 1, 2, 2]])
    """
    for axis, times in enumerate(_factors(tensor.shape, factor)):
        tensor = tensor.repeat(times, axis) if times > 1 else tensor
    return tensor


def _factors(shape: Shape, factor: PerAxis) -> Shape:
    return per_axis(factor, len(shape), "upsampling factor", least=1)


@dataclass(eq=False)
class Upsample(Layer):
    """Repeats each cell `factor` times along each axis: a sparse layer with one edge, of 1, per output."""

    title = "upsampling"
    factor: PerAxis = 2

    def connect(self, maps: Maps) -> Maps:
        return tuple(tuple(map(mul, shape, _factors(shape, self.factor))) for shape in maps)

    @cached_property
    def sources(self) -> Ints:
        """The 0-based input neuron that each output copies."""
        numbered = as_maps(np.arange(neuron_count(self.maps_in)), self.maps_in)
        return np.concatenate([upsample(each, self.factor).ravel(order="F") for each in numbered])

    @cached_property
    def weights(self) -> sparse.csr_array:
        """W, inputs × outputs."""
        outputs = len(self.sources)
        return edges(self.sources, np.arange(outputs), 1.0, (neuron_count(self.maps_in), outputs))

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return inputs.take(self.sources, axis=0), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        """Each input gets the sum of its copies' gradients."""
        return np.asarray(self.weights @ gradient)
