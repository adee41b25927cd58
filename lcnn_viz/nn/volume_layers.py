"""A stack's layers, as geometry alone. The window rule works axis by axis, so W is never built."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.windows import PADDING_CELL, PowerTensor
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.upsampling import upsample


@dataclass(frozen=True)
class Convolve:
    """Filters that span the whole depth, and slide along every other axis. Each makes one slide."""

    filters: int
    stride: int = 1
    size: int = 3
    padding: int = 1


@dataclass(frozen=True)
class Enlarge:
    """Nearest-neighbour upsampling of every slide."""

    factor: int = 2


Step = Convolve | Enlarge
ARTICLE_SHAPE = (256, 256, 1)
ARTICLE = (Convolve(64), Convolve(64, stride=2), Convolve(128, stride=2), Enlarge(), Enlarge())


@dataclass(frozen=True)
class VolumeLayer:
    """A step laid on the volume before it."""

    step: Step
    shape_in: Shape

    @cached_property
    def windows(self) -> PowerTensor:
        step = self.step
        assert isinstance(step, Convolve)
        *sides, depth = self.shape_in
        rank = len(sides)
        return PowerTensor(
            self.shape_in, [step.size] * rank + [depth], step.stride, [step.padding] * rank + [0]
        )

    @cached_property
    def shape(self) -> Shape:
        if isinstance(self.step, Convolve):
            return *self.windows.counts[:-1], self.step.filters
        return *(n * self.step.factor for n in self.shape_in[:-1]), self.shape_in[-1]

    @property
    def parameter_count(self) -> int:
        return prod(self.windows.filter_shape) * self.step.filters if isinstance(self.step, Convolve) else 0

    @property
    def work(self) -> int:
        """Multiplications, those by the padding's zeros included."""
        return prod(self.shape[:-1]) * self.parameter_count

    @property
    def connection_count(self) -> int:
        """Pairs of neurons that it joins. Padding makes none."""
        return prod(int((table != PADDING_CELL).sum()) for table in self.sources)

    @cached_property
    def sources(self) -> list[Ints]:
        """Per axis, row i has the 0-based positions that output position i reads, or PADDING_CELL."""
        *sides, depth = self.shape_in
        if isinstance(step := self.step, Enlarge):
            along = [upsample(np.arange(n), step.factor).astype(np.int64)[:, None] for n in sides]
            return [*along, np.arange(depth)[:, None]]
        along = [PowerTensor([n], [step.size], step.stride, step.padding).table() for n in sides]
        return [*along, np.broadcast_to(np.arange(depth), (step.filters, depth))]


def fitted_filters(values: Floats, layer: VolumeLayer) -> Floats:
    """Own filters along the first axis, each as deep as the layer's volume or one slide deep."""
    if not isinstance(layer.step, Convolve):
        raise InputError("Upsampling has no filter. Choose a convolution.")
    shape, count = layer.windows.filter_shape, layer.step.filters
    if values.shape in (shape, shape[:-1]):
        return values.reshape(1, *shape[:-1], -1)
    if values.shape[1:] != shape or len(values) > count:
        raise InputError(
            f"Your filter is {shape_text(values.shape)}, but this layer takes {shape_text(shape[:-1])}, "
            f"{shape_text(shape)}, or up to {count} of the latter along a first axis. "
            "Load one of those, or go back to random filters."
        )
    return values


def checked_layer(layer: VolumeLayer) -> VolumeLayer:
    for name, value in vars(layer.step).items():
        least = 0 if name == "padding" else 1
        if not isinstance(value, int) or value < least:
            raise InputError(f'"{name}" is {value}. Make it a whole number, {least} or more.')
    if isinstance(step := layer.step, Convolve):
        if step.padding >= step.size:
            raise InputError(
                f"With padding {step.padding}, some windows of {step.size} would hold only padding. "
                f"Make the padding {step.size - 1} or less."
            )
        limits.LAYER_FILTERS.check(step.filters, "It")
        limits.FILTER_CELLS.check(prod(layer.windows.filter_shape), "Its filter")
    return layer
