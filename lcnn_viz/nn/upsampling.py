"""Nearest-neighbour upsampling, at any rank."""

from dataclasses import dataclass
from functools import cached_property
from operator import floordiv, mul
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Floats, Ints, Shape, per_axis
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.windows import Number, PerAxis
from lcnn_viz.nn.arguments import Sizes
from lcnn_viz.nn.explaining import (
    Edges,
    Form,
    Role,
    Words,
    joined,
)
from lcnn_viz.nn.layer import Box, Layer, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.map_edges import AxisSteps, ChannelEdges, MapEdges
from lcnn_viz.nn.maps import Block, Maps, blocks_of, distinct, neuron_count

if TYPE_CHECKING:
    from scipy import sparse


@dataclass(eq=False)
class Upsample(Layer):
    """Repeats each cell `factor` times along each axis: a sparse layer with one edge, of 1, per output."""

    title = "upsampling"
    link = LinkSpelling("up", {"factor": Sizes(2)}, menu="Upsampling")
    form, role = Form.SUM, Role.RESIZING
    keeps_channels = copies = True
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
        return box // self._first_factors

    @cached_property
    def _first_factors(self) -> Ints:
        return np.array(self.factors(self.maps_in[0]))

    @cached_property
    def wirings(self) -> list[ChannelEdges]:
        """One for each block of maps."""
        wirings = []
        for small, large in self.blocks:
            lengths = zip(large.shape, self.factors(small.shape), strict=True)
            axes = [AxisSteps(np.arange(n) // factor, np.arange(n), np.ones(n)) for n, factor in lengths]
            wirings.append(ChannelEdges(small, large, MapEdges(small.shape, large.shape, axes)))
        return wirings

    def edges_into(self, stage: Stage, outputs: Ints) -> Edges:
        return joined(wiring.into(outputs) for wiring in self.wirings)

    def edges_from(self, stage: Stage, inputs: Ints) -> Edges:
        return joined(wiring.out_of(inputs) for wiring in self.wirings)

    @property
    def words(self) -> Words:
        return Words(
            "In upsampling, each cell is a copy of one before it. No detail is added.",
            "Back through upsampling: a cell gets the sum of its copies' gradients.",
            "Σ ∂",
            "is copied to",
        )

    @property
    def short_title(self) -> str:
        return "upsample"

    def describe(self, notation: Notation) -> str:
        return f"upsampling, each cell copied {notation.shape(self.factors(self.maps_in[0]))} times"

    def line(self, notation: Notation) -> str:
        factors = notation.arranged(self.factors(self.maps_in[0]))
        return f"nn.Upsample(scale_factor={factors if len(set(factors)) > 1 else factors[0]})"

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
