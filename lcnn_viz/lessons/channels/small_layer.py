"""One layer of nn/ on one small input. Every tensor here has its channels on the last axis."""

from functools import cached_property
from math import prod

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.core.words import axis_name, shape_text
from lcnn_viz.nn.layer import Stage

SlidingLayer = nn.Convolution | nn.TransposedConvolution


def through(layers: list[nn.Layer], batch: Floats) -> Floats:
    """What the layers make of each tensor along the first axis."""
    network = nn.Network(batch.shape[1:], layers, channels=True)
    maps = network.maps[-1]
    return network.forward(batch).values[-1].T.reshape((-1, *maps[0], len(maps)), order="F")


class SmallLayer:
    """For a transposed layer, `convolution` and what follows from it lead from output to input."""

    def __init__(self, layer: SlidingLayer, x: Floats) -> None:
        self.layer, self.x, self.rank = layer, x, x.ndim - 1
        layer.attach((x.shape[:-1],) * x.shape[-1])
        self.convolution = layer if isinstance(layer, nn.Convolution) else layer.convolution
        self.windows = self.convolution.banks[0].windows
        self.channels, self.count = len(self.convolution.maps_in), len(self.convolution.maps_out)
        self.filters = [each.values for each in self.convolution.given]
        self.bias = layer.first_biases

    def check_size(self) -> None:
        """Refuse what cannot be drawn cell by cell, and padding that PyTorch would not copy."""
        mode, axes = self.convolution.padding_mode, zip(self.windows.shape, self.windows.padding, strict=True)
        for k, (length, pair) in enumerate(axes):
            if max(pair) > (most := {"reflect": length - 1, "circular": length}.get(mode, max(pair))):
                raise InputError(
                    f"On {axis_name(k)}, {mode} padding can be {most} wide at most. Make it less."
                )
        padded = (*self.windows.padded_shape, self.channels)
        limits.CELLS_BY_HAND.check(prod(padded), f"With its padding, the {shape_text(padded)} tensor")
        limits.PRODUCTS_BY_HAND.check(self.convolution.work, "The layer")

    @cached_property
    def stage(self) -> Stage:
        return nn.Network(self.x.shape, [self.layer], channels=True).forward(self.x).stages[0]

    @cached_property
    def y(self) -> Floats:
        return np.stack(self.stage.maps(), axis=-1)

    @cached_property
    def matrix(self) -> Floats:
        """A row per output cell, and a column per input cell. Edges from copies of a cell add up."""
        limits.MATRIX_BY_HAND.check(self.x.size * self.y.size, "W")
        edges = self.stage.layer.edges_into(self.stage, np.arange(self.y.size))
        edges, matrix = edges.keep(edges.inputs != PADDING_CELL), np.zeros((self.y.size, self.x.size))
        np.add.at(matrix, (edges.outputs, edges.inputs), edges.slopes)
        return matrix

    @cached_property
    def sources(self) -> Ints:
        """For each cell of the padded input, the input cell that it holds, or −1."""
        shape = (*self.windows.shape, self.channels)
        numbers = np.arange(1.0, prod(shape) + 1).reshape(shape, order="F")
        padding = nn.Pad(self.windows.padding, self.convolution.padding_mode)
        return through([padding], numbers[None])[0, ...].astype(np.int64) - 1

    @cached_property
    def inside(self) -> Ints:
        """For each input cell, its place in the padded input."""
        spots = np.arange(self.sources.size).reshape(self.sources.shape, order="F")
        return spots[self.windows.inside].ravel("F")

    @cached_property
    def first_channels(self) -> Ints:
        """For each filter, the first channel of its group."""
        return self.convolution.group_of(np.arange(self.count)) * self.convolution.depth

    @property
    def spans(self) -> Mask:
        """Entry [c, m] says whether channel c is in filter m's group."""
        deep = np.arange(self.channels)[:, None] - self.first_channels
        return (deep >= 0) & (deep < self.convolution.depth)

    @property
    def padded(self) -> Floats:
        return np.where(self.sources >= 0, self.x.ravel("F")[self.sources], 0)
