"""The article's stack of volumes. A volume's last axis is its depth; one position on it is a slide."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from math import prod, sqrt

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Shape, as_shape, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import checked_cell
from lcnn_viz.core.sliding import slide
from lcnn_viz.core.windows import PADDING_CELL, PowerTensor
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.upsampling import upsample
from lcnn_viz.nn.volume_layers import Enlarge, Step, VolumeLayer, checked_layer, fitted_filters

BAND_WORK = 100_000_000  # Multiplications between two reports of progress.

Progress = Callable[[float], object]
Turn = Callable[[], AbstractContextManager[object]]


class VolumeStack:
    """Volume 0 is the input, and layer k makes volume k. The filters are random, and `seed` decides them.

    `own[k]` replaces layer k's first filter, or its first few if it has an extra first axis.
    One without a depth is repeated on every slide.

    >>> from lcnn_viz.nn.volume_layers import ARTICLE, ARTICLE_SHAPE
    >>> stack = VolumeStack(ARTICLE_SHAPE, ARTICLE)
    >>> stack.shapes[3], stack.shapes[5]
    ((64, 64, 128), (256, 256, 128))
    >>> [len(run) for run in stack.receptive_field(5, (100, 100, 1))[0]]
    [9, 9, 1]
    """

    def __init__(
        self,
        shape: Sequence[int],
        steps: Sequence[Step],
        seed: int = 0,
        relu: bool = False,
        own: Mapping[int, ArrayLike] = {},
    ) -> None:
        self.seed, self.relu = seed, relu
        self.shapes = [as_shape(shape)]
        self.layers: list[VolumeLayer] = []
        self.own: dict[int, Floats] = {}
        if len(self.shapes[0]) < 2:
            raise InputError("A volume needs an axis to slide along and a depth, as in (256, 256, 1).")
        limits.LAYERS.check(len(steps), "The stack")
        for number, step in enumerate(steps, 1):
            try:
                self.layers.append(checked_layer(VolumeLayer(step, self.shapes[-1])))
                if number in own:
                    self.own[number] = fitted_filters(as_tensor(own[number], "Your filter"), self.layers[-1])
            except InputError as error:
                raise InputError(f"Layer {number}: {error}") from None
            self.shapes.append(self.layers[-1].shape)
        limits.VOLUME_CELLS.check(sum(map(prod, self.shapes)), "The stack")
        limits.VOLUME_WORK.check(sum(layer.work for layer in self.layers), "The stack")
        limits.PARAMETERS.check(sum(layer.parameter_count for layer in self.layers), "The stack")

    def filters(self, number: int) -> Floats:
        """Layer `number`'s filters, along the first axis. They are scaled so that values keep their size."""
        layer = self.layers[number - 1]
        shape = layer.windows.filter_shape
        spread = sqrt((2 if self.relu else 1) / prod(shape))
        bank = (
            np.random.RandomState([self.seed, number]).normal(0, spread, (layer.shape[-1], *shape)).round(3)
        )
        if (own := self.own.get(number)) is not None:
            bank[: len(own)] = own
        return bank

    def receptive_field(self, volume: int, cell: Sequence[int]) -> list[list[Ints]]:
        """Entry [k][axis]: the positions of volume k, from 1, that a cell of a later volume depends on."""
        field = [[np.array([i - 1]) for i in checked_cell(cell, self.shapes[volume])]]
        for layer in reversed(self.layers[:volume]):
            read = (table[run] for table, run in zip(layer.sources, field[0], strict=True))
            field.insert(0, [np.setdiff1d(positions, PADDING_CELL) for positions in read])
        return [[run + 1 for run in runs] for runs in field]

    def run(
        self, tensor: ArrayLike, progress: Progress = lambda _: None, turn: Turn = nullcontext
    ) -> "Activations":
        """Every volume's values, a band of rows at a time, each inside a `turn`.

        `progress` hears the share of the work done, and may raise to stop it.
        """
        values = as_tensor(tensor)
        if values.shape != self.shapes[0]:
            raise InputError(
                f"The input is {shape_text(values.shape)}, but the stack is for {shape_text(self.shapes[0])}."
            )
        activations = Activations(self, {0: values})
        done, total = 0.0, sum(layer.work for layer in self.layers)
        for number, layer in enumerate(self.layers, 1):
            if isinstance(step := layer.step, Enlarge):
                continue
            before, bank = activations.volume(number - 1), self.filters(number)
            slides = np.empty((step.filters, *layer.shape[:-1]))
            rows = max(1, BAND_WORK * layer.shape[0] // layer.work)
            for first in range(0, layer.shape[0], rows):
                with turn():
                    maps = slide(*_band(before, layer.windows, slice(first, first + rows)), bank)[..., 0]
                    slides[:, first : first + rows] = np.maximum(maps, 0) if self.relu else maps
                done += maps.size * bank[0].size
                progress(done / total)
            slides.flags.writeable = False
            activations.stored[number] = np.moveaxis(slides, 0, -1)
        return activations


@dataclass(frozen=True, eq=False)
class ChannelSums:
    """How one cell comes about: window × filter, added up slide by slide, and then over the slides."""

    window: Floats
    filter: Floats

    @property
    def per_slide(self) -> Floats:
        return np.asarray((self.window * self.filter).reshape(-1, self.window.shape[-1]).sum(axis=0))

    @property
    def total(self) -> float:
        """The cell's value, before any ReLU."""
        return float(self.per_slide.sum())


@dataclass(frozen=True, eq=False)
class Activations:
    """The values of a stack. Upsampled volumes hold nothing new, so they are worked out when asked for."""

    stack: VolumeStack
    stored: dict[int, Floats]

    def volume(self, number: int, depths: slice = slice(None)) -> Floats:
        if number in self.stored:
            return self.stored[number][..., depths]
        step, before = self.stack.layers[number - 1].step, self.volume(number - 1, depths)
        assert isinstance(step, Enlarge)
        return upsample(before, [step.factor] * (before.ndim - 1) + [1])

    def slide(self, number: int, depth: int) -> Floats:
        """One slide of a volume, counted from 1."""
        checked_cell([depth], self.stack.shapes[number][-1:], "slide")
        return self.volume(number, slice(depth - 1, depth))[..., 0]

    def origin(self, number: int, cell: Sequence[int]) -> tuple[int, Shape]:
        """The volume and cell that an upsampled cell is a copy of; for any other cell, itself."""
        made = max(k for k in self.stored if k <= number)
        return made, tuple(int(run[0]) for run in self.stack.receptive_field(number, cell)[made])

    def channel_sums(self, number: int, cell: Sequence[int]) -> ChannelSums:
        """For a cell that a convolution made."""
        *window, depth = checked_cell(cell, self.stack.shapes[number])
        values = self.stack.layers[number - 1].windows.read(self.volume(number - 1), [*window, 1])
        return ChannelSums(values, self.stack.filters(number)[depth - 1])


def _band(volume: Floats, windows: PowerTensor, rows: slice) -> tuple[Floats, PowerTensor]:
    """What some rows of windows read, and those windows. Padding it all would copy the whole volume."""
    firsts = windows.firsts[0][rows] - windows.padding[0][0]
    start, stop = int(firsts[0]), int(firsts[-1]) + windows.extent[0]
    band = volume[max(start, 0) : stop]
    padding = [(max(-start, 0), max(stop - len(volume), 0)), *windows.padding[1:]]
    return band, PowerTensor(band.shape, windows.filter_shape, windows.stride, padding)
