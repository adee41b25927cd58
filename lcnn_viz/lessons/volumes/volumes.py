"""The article's stack of volumes: a network whose stages are all tensors with their channels last."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod, sqrt

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Shape, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.windows import PADDING_CELL, PowerTensor
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.architecture import Step
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.layer import Layer, Stage
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.passes import Forward
from lcnn_viz.nn.pooling import Pooling
from lcnn_viz.nn.upsampling import Upsample
from lcnn_viz.work.jobs import Work, as_share, finish


class VolumeStack:
    """Volume 0 is the input, and layer k makes volume k. The filters are random, and `seed` decides them.

    `uploaded[k]` replaces layer k's first filter, or its first few if it has an extra first axis.
    One without a depth is repeated on every channel.

    >>> VolumeStack((3, 3, 1), [Step("conv", (8, 2)), Step("up")]).shapes
    [(3, 3, 1), (2, 2, 8), (4, 4, 8)]
    """

    def __init__(
        self,
        shape: Sequence[int],
        steps: Sequence[Step],
        seed: int = 0,
        relu: bool = False,
        uploaded: Mapping[int, ArrayLike] = {},
    ) -> None:
        self.steps, self.seed, self.relu = steps, seed, relu
        self.gain = 2 if relu else 1  # ReLU passes on half of the values' squares.
        nodes = [step.node() for step in steps]
        unbiased = [
            replace(node, layer=replace(node.layer, bias=False))
            if isinstance(node.layer, Convolution)
            else node
            for node in nodes
        ]
        self.network = Network(shape, unbiased, channels=True)
        self.layers = self.network.layers
        self.shapes: list[Shape] = [(*maps[0], len(maps)) for maps in self.network.maps]
        self.convolutions = {
            k: each for k, each in enumerate(self.layers, 1) if isinstance(each, Convolution)
        }
        self.uploaded: dict[int, Floats] = {}
        for number in range(1, len(steps) + 1):
            try:
                self._check(number)
                if number in uploaded:
                    self.uploaded[number] = self._fitted(as_tensor(uploaded[number], "Your filter"), number)
            except InputError as error:
                raise InputError(f"Layer {number}: {error}") from None
        limits.VOLUME_CELLS.check(sum(map(self._held, range(len(self.shapes)))), "The stack")
        limits.PARAMETERS.check(self.network.parameter_count, "The stack")

    def windows(self, number: int) -> PowerTensor | None:
        """Those of a convolution or a pooling, on one channel."""
        layer = self.layers[number - 1]
        if isinstance(layer, Convolution):
            return layer.banks[0].windows
        return layer.windows[0] if isinstance(layer, Pooling) else None

    def counts(self, number: int) -> tuple[int, int]:
        """A layer's parameters, and its connections. Padding makes none."""
        layer, (*sides, depth) = self.layers[number - 1], self.shapes[number]
        if windows := self.windows(number):
            sides = [int((windows.along([k]).table() != PADDING_CELL).sum()) for k in range(windows.rank)]
        channels_read = 1 if layer.keeps_channels else self.shapes[number - 1][-1]
        return layer.parameter_count, prod(sides) * channels_read * depth

    def original(self, number: int) -> int:
        """The volume that an upsampled one is a copy of; for any other, itself."""
        return (
            self.original(number - 1) if number and isinstance(self.layers[number - 1], Upsample) else number
        )

    def filter_shape(self, number: int) -> Shape:
        return *self.convolutions[number].banks[0].windows.filter_shape, self.shapes[number - 1][-1]

    def filters(self, number: int) -> Floats:
        """Layer `number`'s filters, along the first axis. They are scaled so that values keep their size."""
        shape, random = self.filter_shape(number), np.random.RandomState([self.seed, number])
        spread = sqrt(self.gain / prod(shape))
        bank = random.normal(0, spread, (self.shapes[number][-1], *shape)).round(3)
        if (given := self.uploaded.get(number)) is not None:
            bank[: len(given)] = given
        return bank

    def run(self, tensor: ArrayLike) -> Work["Activations"]:
        """Upsampling at the end is left out of the pass. It only copies, and its volumes are the largest."""
        layers = self.layers[: self.original(len(self.layers))]
        values, stages = [self.network.neurons_of(tensor)], {}
        done, work = 0, sum(layer.work for layer in layers)
        for number, layer in enumerate(layers, 1):
            weights = layer.as_weights(self.filters(number)) if isinstance(layer, Convolution) else []
            outputs, memo = yield from as_share(
                layer.forward_in_slices(values[-1], weights), done, layer.work, work
            )
            if self.relu and number in self.convolutions:
                outputs.clip(0.0, np.inf, out=outputs)  # As a layer, ReLU would double the memory.
            if number in self.convolutions:
                stages[number] = Stage(layer, weights, values[-1], outputs, memo)
            values.append(outputs)
            done += layer.work
        return Activations(self, values, stages)

    def _held(self, number: int) -> int:
        """Cells in memory. Upsampled volumes at the end are made one channel at a time."""
        shape = self.shapes[number]
        return prod(shape if number <= self.original(len(self.layers)) else shape[:-1])

    def _check(self, number: int) -> None:
        layer = self.layers[number - 1]
        if self.network.reads[number - 1] != (number - 1,) or (
            isinstance(layer, Pooling) and len(layer.groups) > 1
        ):
            raise InputError("Here each layer makes one volume, from the volume before it.")
        if isinstance(layer, Convolution):
            windows = layer.banks[0].windows
            for size, (padding, _) in zip(windows.filter_shape, windows.padding, strict=True):
                if padding >= size:
                    raise InputError(
                        f"With padding {padding}, some windows of {size} would hold only padding. "
                        f"Make the padding {size - 1} or less."
                    )
            limits.LAYER_FILTERS.check(len(layer.maps_out), "It")
            limits.FILTER_CELLS.check(prod(self.filter_shape(number)), "Its filter")
        elif not layer.keeps_channels:
            raise InputError(f"A {layer.title} layer makes no volume. The Forward lesson shows it.")

    def _fitted(self, values: Floats, number: int) -> Floats:
        """Own filters along the first axis, each as deep as the layer's volume or one channel deep."""
        if number not in self.convolutions:
            raise InputError(
                f"It is {self.layers[number - 1].title}, which has no filter. Choose a convolution."
            )
        shape, count = self.filter_shape(number), self.shapes[number][-1]
        if values.shape in (shape, shape[:-1]):
            return values.reshape(1, *shape[:-1], -1)
        if values.shape[1:] != shape or len(values) > count:
            raise InputError(
                f"Your filter is {shape_text(values.shape)}, but this layer takes {shape_text(shape[:-1])}, "
                f"{shape_text(shape)}, or up to {count} of the latter along a first axis. "
                "Load one of those, or remove your file."
            )
        return values


@dataclass(frozen=True, eq=False)
class Activations:
    """A stack's pass, volume by volume. As far as the pass goes, `values` has each one's neurons, and
    `stages` each convolution's part, whose outputs have been through its ReLU.
    """

    stack: VolumeStack
    values: list[Floats]
    stages: dict[int, Stage]

    def volume(self, number: int) -> Floats:
        return self._channels(number, slice(None))

    def channel(self, number: int, channel: int) -> Floats:
        """One channel of a volume, counted from 1."""
        return self._channels(number, slice(channel - 1, channel))[..., 0]

    def _channels(self, number: int, channels: slice) -> Floats:
        last = min(number, len(self.values) - 1)
        values = self.values[last].reshape(self.stack.shapes[last], order="F")[..., channels]
        if last == number:
            return values
        made = pass_through(self.stack.layers[last:number], values).outputs
        return made.reshape((*self.stack.shapes[number][:-1], -1), order="F")


def pass_through(layers: Sequence[Layer], volume: Floats) -> Forward:
    """Of layers that keep channels apart, so the volume may be a few of them."""
    return finish(Network(volume.shape, layers, channels=True).forward_in_slices(volume, by_hand=False))
