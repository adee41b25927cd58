"""Nearest-neighbour upsampling, at any rank."""

from dataclasses import dataclass
from functools import cached_property
from operator import floordiv, mul
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Floats, Ints, Shape, per_axis
from lcnn_viz.core.windows import Number, PerAxis
from lcnn_viz.nn.layer import Box, Layer, Stage, Weights
from lcnn_viz.nn.maps import Block, Maps, blocks_of, distinct, neuron_count

if TYPE_CHECKING:
    from scipy import sparse


@dataclass(eq=False)
class Upsample(Layer):
    """Repeats each cell `factor` times along each axis: a sparse layer with one edge, of 1, per output."""

    title = "upsampling"
    keeps_channels = True
    factor: PerAxis = 2

    def connect(self, maps: Maps) -> Maps:
        larger = tuple(tuple(map(mul, shape, self.factors(shape))) for shape in maps)
        self.blocks = list(zip(blocks_of(maps), blocks_of(larger), strict=True))
        return larger

    def factors(self, shape: Shape) -> Shape:
        return per_axis(self.factor, len(shape), "upsampling factor", least=1)

    def sees_channels(self, shape: Shape) -> bool:
        return np.size(self.factor) < len(shape)

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        outputs = np.empty((neuron_count(self.maps_out), inputs.shape[1]), inputs.dtype)
        for small, large in self.blocks:
            self._copies(small, large.of(outputs))[...] = np.expand_dims(small.of(inputs), _copy_axes(small))
        return outputs, None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        """Each input gets the sum of its copies' gradients."""
        sums = [
            self._copies(small, large.of(gradient)).sum(_copy_axes(small)) for small, large in self.blocks
        ]
        return np.concatenate(sums, axis=None).reshape(stage.inputs.shape)

    def originals(self, neurons: Ints) -> Ints:
        """The input neuron that each of these outputs copies. They must be in order."""
        found = []
        for small, large in self.blocks:
            channels, cells = large.cells(neurons)
            along = map(floordiv, np.unravel_index(cells, large.shape, order="F"), self.factors(small.shape))
            found.append(small.numbers(channels, np.ravel_multi_index(tuple(along), small.shape, order="F")))
        return np.concatenate(found)

    def sources(self, neurons: Ints) -> Ints:
        return distinct(self.originals(neurons))

    def reach(self, box: Box) -> Box:
        return box // self.factors(self.maps_in[0])

    @cached_property
    def weights(self) -> "sparse.csr_array":
        """W, inputs × outputs."""
        from scipy import sparse

        outputs = np.arange(neuron_count(self.maps_out))
        shape = neuron_count(self.maps_in), len(outputs)
        return sparse.csr_array((np.ones(len(outputs)), (self.originals(outputs), outputs)), shape=shape)

    def _copies(self, small: Block, large: NDArray[Number]) -> NDArray[Number]:
        """Each axis split in two: the original's position, and which of its copies."""
        pairs = zip(small.shape[::-1], self.factors(small.shape)[::-1], strict=True)
        return large.reshape(small.channels, *(n for pair in pairs for n in pair), -1)


def _copy_axes(small: Block) -> Shape:
    return tuple(range(2, 2 * len(small.shape) + 1, 2))
