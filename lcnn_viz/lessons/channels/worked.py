"""One layer of nn/ worked out on one small input. Every tensor here has its channels on the last axis."""

from dataclasses import replace
from functools import cached_property
from math import prod

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text

Sliding = nn.Convolution | nn.TransposedConvolution


def through(layers: list[nn.Layer], batch: Floats) -> Floats:
    """What the layers make of each tensor along the first axis."""
    network = nn.Network(batch.shape[1:], layers, channels=True)
    maps = network.maps[-1]
    return network.forward(batch).values[-1].T.reshape((-1, *maps[0], len(maps)), order="F")


class Worked:
    """For a transposed layer, `convolution` and what follows from it lead from output to input."""

    def __init__(self, layer: Sliding, x: Floats) -> None:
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
        for k, (length, pair) in enumerate(axes, 1):
            if max(pair) > (most := {"reflect": length - 1, "circular": length}.get(mode, max(pair))):
                raise InputError(f"On axis {k}, {mode} padding can be {most} wide at most. Make it less.")
        padded = (*self.windows.padded_shape, self.channels)
        limits.CELLS_BY_HAND.check(prod(padded), f"With its padding, the {shape_text(padded)} tensor")
        limits.PRODUCTS_BY_HAND.check(self.convolution.work, "The layer")

    @cached_property
    def y(self) -> Floats:
        return through([self.layer], self.x[None])[0, ...]

    def unbiased(self, batch: Floats) -> Floats:
        return through([replace(self.layer, bias=False)], batch)

    @cached_property
    def subtotals(self) -> Floats:
        """Entry [c, …, m] is what filter m makes of channel c alone."""
        alone = np.eye(self.channels).reshape(self.channels, *[1] * self.rank, self.channels)
        return self.unbiased(self.x * alone)

    @cached_property
    def impulses(self) -> Floats:
        """For each input cell, an input that is 1 there and 0 elsewhere."""
        return np.eye(self.x.size).reshape((-1, *self.x.shape), order="F")

    @cached_property
    def matrix(self) -> Floats:
        """A row per output cell, and a column per input cell."""
        limits.MATRIX_BY_HAND.check(self.x.size * self.y.size, "W")
        return self.unbiased(self.impulses).reshape((self.x.size, -1), order="F").T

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

    @cached_property
    def kernels(self) -> Floats:
        """Entry […, c, m] is filter m's weight for channel c, or NaN outside its group."""
        kernels = np.full((*self.windows.filter_shape, self.channels, self.count), np.nan)
        for m, first in enumerate(self.first_channels):
            kernels[..., first : first + self.convolution.depth, m] = self.filters[m]
        return kernels

    @property
    def spans(self) -> Mask:
        """Entry [c, m] says whether channel c is in filter m's group."""
        return ~np.isnan(self.kernels.reshape(-1, self.channels, self.count)[0, ...])

    @property
    def padded(self) -> Floats:
        return np.where(self.sources >= 0, self.x.ravel("F")[self.sources], 0)
