"""Filters, and what each becomes when it is laid on an input."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats, Ints, Mask, Shape, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.windows import PADDING_CELL, Padding, PerAxis, PowerTensor
from lcnn_viz.core.words import shape_text


@dataclass(frozen=True, eq=False)
class Filter:
    """A filter with its own stride (Remark 2), holes (Remark 1) or chosen windows (Remark 2).

    `holes` has the filter's shape, and is true where there is no weight.
    `chosen` has the feature map's shape, and is true for the windows to keep.
    """

    values: ArrayLike
    stride: PerAxis | None = None
    holes: ArrayLike | None = None
    chosen: ArrayLike | None = None


Filters = Iterable[Filter | ArrayLike]


@dataclass(frozen=True, eq=False)
class PlacedFilter:
    """A checked filter with its windows. Its sop neurons follow the `first_sop` of earlier filters."""

    values: Floats
    holes: Mask
    chosen: Mask | None
    windows: PowerTensor
    first_sop: int
    input_holes: Mask | None = None

    @cached_property
    def size(self) -> int:
        """How many sop neurons it has."""
        return self.windows.size if self.chosen is None else int(self.chosen.sum())

    @property
    def sops(self) -> slice:
        """Its part of the sop vector."""
        return slice(self.first_sop, self.first_sop + self.size)

    @cached_property
    def kept(self) -> Ints:
        """The 0-based window of each of its sop neurons."""
        if self.chosen is None:
            return np.arange(self.windows.size)
        return np.flatnonzero(self.chosen.ravel(order="F"))

    def sops_of(self, whole: Floats) -> Floats:
        """Its sop neurons' values, from its value on every window."""
        values = whole.ravel(order="F")
        return values if self.chosen is None else values[self.kept]

    def table(self, neurons: slice = slice(None), cells: Ints | slice = slice(None)) -> Ints:
        """Entry [sop neuron, filter cell] is the 0-based input neuron read. Padding and the input's holes
        give PADDING_CELL."""
        table = self.windows.table(neurons if self.chosen is None else self.kept[neurons], cells)
        if self.input_holes is None:
            return table
        return np.where(self.input_holes.ravel(order="F")[table], PADDING_CELL, table)

    @cached_property
    def ties(self) -> Ints:
        """How many connections share each filter cell. Holes and padding make none."""
        windows = self.windows
        if self.chosen is None and self.input_holes is None:
            per_axis = [
                np.searchsorted(firsts, inside.stop - taps) - np.searchsorted(firsts, inside.start - taps)
                for firsts, taps, inside in zip(windows.firsts, windows.taps, windows.inside, strict=True)
            ]
            counts = reduce(np.multiply.outer, per_axis)
        else:
            present = np.ones(windows.shape, bool) if self.input_holes is None else ~self.input_holes
            read = windows.crop(present)
            read = read if self.chosen is None else read[self.chosen]
            counts = read.sum(axis=tuple(range(read.ndim - windows.rank)))
        return np.where(self.holes, 0, counts)

    def coverage(self) -> Ints:
        """How many windows read each cell of the padded input. None reads a hole."""
        windows = self.windows
        counts = np.zeros(prod(windows.padded_shape), np.int64)
        starts = windows.starts[self.kept]
        for offset in windows.offsets[~self.holes.ravel(order="F")]:
            counts[starts + offset] += 1
        counts = counts.reshape(windows.padded_shape, order="F")
        return counts if self.input_holes is None else counts * ~windows.pad(self.input_holes)


def place(
    shape: Sequence[int],
    filters: Filters,
    stride: PerAxis = 1,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    input_holes: ArrayLike | None = None,
) -> list[PlacedFilter]:
    """Lay each filter on the input's shape, and number the sop neurons (Corollary 3, generalised)."""
    if not np.iterable(filters) or not (filters := list(filters)):
        raise InputError("Give the filters as a list with at least one entry, as in [my_filter].")
    absent = None if input_holes is None else _mask(input_holes, tuple(shape), "the input's holes")
    placed: list[PlacedFilter] = []
    geometry: dict[Shape, PowerTensor] = {}
    first_sop = 0
    for number, given in enumerate(filters, 1):
        spec = given if isinstance(given, Filter) else Filter(given)
        values = as_tensor(spec.values, f"Filter {number}")
        if spec.stride is not None:
            windows = PowerTensor(shape, values.shape, spec.stride, padding, dilation)
        elif values.shape in geometry:
            windows = geometry[values.shape]
        else:
            windows = geometry[values.shape] = PowerTensor(shape, values.shape, stride, padding, dilation)
        values, holes = values.copy(), np.zeros(values.shape, bool)
        if isinstance(spec.values, np.ma.MaskedArray):
            holes |= spec.values.mask
        if spec.holes is not None:
            holes |= _mask(spec.holes, values.shape, f"filter {number}'s holes")
            values[holes] = 0
        chosen = None if spec.chosen is None else _mask(spec.chosen, windows.counts, "the chosen windows")
        placed.append(PlacedFilter(values, holes, chosen, windows, first_sop, absent))
        first_sop += windows.size if chosen is None else placed[-1].size
    return placed


def _mask(given: ArrayLike, shape: Shape, name: str) -> Mask:
    mask = as_tensor(given, f"The mask of {name}").astype(bool)
    if mask.shape != shape:
        raise InputError(f"The mask of {name} is {shape_text(mask.shape)}. Make it {shape_text(shape)}.")
    return mask
