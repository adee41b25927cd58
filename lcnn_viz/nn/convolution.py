"""The convolution as a layer: the partial network (Theorem 1), on a batch and with a bias per filter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from math import prod
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Shape, as_tensor, per_axis
from lcnn_viz.core.checks import count
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.filters import Filter, PlacedFilter, place
from lcnn_viz.core.windows import Padding, PerAxis, PowerTensor
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.layer import Layer, Maps, Stage, Weights, check_padding, edges, with_padding_cell

FIRST_LENGTH = 0.3  # Random filters start small, so that what they learn soon outweighs their noise.


@dataclass(eq=False)
class Bank:
    """Neighbouring filters that read the same cells, so that one matrix product serves them all."""

    filters: list[PlacedFilter]

    @cached_property
    def sops(self) -> slice:
        return slice(self.filters[0].sops.start, self.filters[-1].sops.stop)

    @cached_property
    def cells(self) -> Ints:
        """The filter cells that are not holes. Only they have a weight, so training cannot fill a hole."""
        return np.flatnonzero(~self.filters[0].holes.ravel(order="F"))

    @cached_property
    def table(self) -> Ints:
        """Entry [weight, window] is the input neuron that the weight multiplies there."""
        first = self.filters[0]
        return np.ascontiguousarray(first.windows.table(first.kept).T[self.cells])

    @cached_property
    def collect(self) -> sparse.csr_array:
        """Adds up, for each input neuron, the table's entries that read it."""
        shape = prod(self.filters[0].windows.shape), self.table.size
        return edges(self.table.ravel(), np.arange(self.table.size), 1.0, shape)


@dataclass(eq=False)
class Convolution(Layer):
    """`filters` is a list of arrays and Filters, or how many random filters of `size` to start with.

    After another convolution the maps stack on a new last axis, which each filter spans whole. `size`,
    `stride`, `padding` and `dilation` leave that axis out, and so do the new maps.
    """

    title = "convolution"
    filters: int | Sequence[Filter | ArrayLike]
    size: PerAxis = 3
    stride: PerAxis = 1
    padding: Padding = 0
    dilation: PerAxis = 1
    bias: bool = True

    def connect(self, maps: Maps) -> Maps:
        if len(set(maps)) > 1:
            raise InputError(
                f"A convolution needs maps of one shape, but gets {', '.join(map(shape_text, maps))}. "
                "Give the filters before it the same size and stride."
            )
        self.placed: list[PlacedFilter] = []
        for number, given in enumerate(self._given(maps), 1):
            each = self._place(given if isinstance(given, Filter) else Filter(given), number, maps)
            check_padding(each.windows)
            if not each.size:
                raise InputError(f"Filter {number} has no window left. Choose at least one.")
            self.placed.append(replace(each, first_sop=self.placed[-1].sops.stop if self.placed else 0))
        self.banks = [Bank(list(alike)) for _, alike in groupby(self.placed, _cells_read)]
        self._padded = any(each.windows.padded_shape != each.windows.shape for each in self.placed)
        rank = len(maps[0])
        return tuple(f.windows.counts[:rank] if f.chosen is None else (f.size,) for f in self.placed)

    @property
    def weight_shapes(self) -> list[Shape]:
        """One row per filter: its weights in the order of Lemma 2, then its bias."""
        return [(len(bank.filters), len(bank.cells) + bool(self.bias)) for bank in self.banks]

    @property
    def work(self) -> int:
        return sum(each.size * each.values.size for each in self.placed)

    def first_weights(self, random: np.random.RandomState) -> Weights:
        weights = [np.zeros(shape) for shape in self.weight_shapes]
        for bank, rows in zip(self.banks, weights, strict=True):
            omega = rows[:, : len(bank.cells)]
            if np.iterable(self.filters):
                omega[:] = [each.values.ravel(order="F")[bank.cells] for each in bank.filters]
            else:
                omega[:] = random.normal(0, FIRST_LENGTH / len(bank.cells) ** 0.5, omega.shape)
        return weights

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, list[Floats]]:
        """The memo is what each bank read: one row per weight, one column per window and example."""
        batch = inputs.shape[1]
        cells = with_padding_cell(inputs, 0) if self._padded else inputs
        outputs = np.empty((self.banks[-1].sops.stop, batch))
        reads = []
        for bank, rows in zip(self.banks, weights, strict=True):
            read = np.empty((rows.shape[1], bank.table.shape[1], batch))
            cells.take(bank.table, axis=0, out=read[: len(bank.cells)], mode="wrap")
            read[len(bank.cells) :] = 1  # A bias is a weight whose input is always 1.
            reads.append(read.reshape(len(read), read.shape[1] * batch))
            np.matmul(rows, reads[-1], out=outputs[bank.sops].reshape(len(rows), -1))
        return outputs, reads

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        """W·∂L/∂sop: each edge carries its sop neuron's gradient, times ω, back to its input neuron."""
        total = np.zeros_like(stage.inputs)
        for bank, rows in zip(self.banks, stage.weights, strict=True):
            carried = rows[:, : len(bank.cells)].T @ gradient[bank.sops].reshape(len(rows), -1)
            total += bank.collect @ carried.reshape(-1, gradient.shape[1])
        return total

    def weight_gradients(self, stage: Stage, gradient: Floats) -> Weights:
        """For each weight, the sum over its tied edges of input × ∂L/∂sop."""
        banks = zip(self.banks, stage.memo, strict=True)
        return [gradient[bank.sops].reshape(len(bank.filters), -1) @ read.T for bank, read in banks]

    def as_filters(self, weights: Weights) -> list[Floats]:
        """The layer's weights, or their gradients, as one tensor per filter. Holes read 0."""
        tensors = []
        for bank, rows in zip(self.banks, weights, strict=True):
            whole = np.zeros((len(rows), bank.filters[0].values.size), rows.dtype)
            whole[:, bank.cells] = rows[:, : len(bank.cells)]
            tensors += [row.reshape(bank.filters[0].values.shape, order="F") for row in whole]
        return tensors

    def as_biases(self, weights: Weights) -> Floats:
        return np.concatenate([rows[:, -1] for rows in weights]) if self.bias else np.zeros(len(self.placed))

    def _given(self, maps: Maps) -> list[Any]:
        given = list(cast(Any, self.filters)) if np.iterable(self.filters) else None
        number = count(self.filters if given is None else len(given), "number of filters")
        limits.LAYER_FILTERS.check(number, "The convolution")
        if given is not None:
            return given
        shape = per_axis(self.size, len(maps[0]), "filter's size", least=1)
        shape += (len(maps),) if len(maps) > 1 else ()
        limits.PARAMETERS.check(number * prod(shape), "The convolution")
        return [np.zeros(shape)] * number

    def _place(self, given: Filter, number: int, maps: Maps) -> PlacedFilter:
        shape, size = maps[0], as_tensor(given.values, f"Filter {number}").shape
        if len(maps) == 1 and size[len(shape) :] != (1,):
            return place(shape, [given], self.stride, self.padding, self.dilation)[0]
        if size[len(shape) :] != (len(maps),):
            raise InputError(
                f"Filter {number} is {shape_text(size)}, but it reads {len(maps)} maps of "
                f"{shape_text(shape)}. Give it {len(shape) + 1} axes, with {len(maps)} cells on the last."
            )
        stride = self.stride if given.stride is None else given.stride
        flat = PowerTensor(shape, size[:-1], stride, self.padding, self.dilation)
        chosen = None if given.chosen is None else as_tensor(given.chosen, "The chosen windows")[..., None]
        deep = replace(given, stride=(*flat.stride, 1), chosen=chosen)
        return place((*shape, len(maps)), [deep], 1, (*flat.padding, 0), (*flat.dilation, 1))[0]


def _cells_read(each: PlacedFilter) -> tuple[PowerTensor, bytes, bytes | None]:
    return each.windows, each.holes.tobytes(), None if each.chosen is None else each.chosen.tobytes()
