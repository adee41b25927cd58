"""The window rule, written once: which input cell does filter cell u of window γ read?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, TypeVar

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Ints, Shape, as_shape, per_axis, whole_numbers
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import checked_cell, index_table
from lcnn_viz.core.words import axis_name, shape_text

PerAxis = int | Sequence[int]
Padding = int | str | Sequence[int | Sequence[int]]
Pairs = tuple[tuple[int, int], ...]
Number = TypeVar("Number", bound=np.generic)

PADDING_CELL = -1


def padding_pairs(padding: Any, rank: int, least: int = 0) -> Pairs:
    """Padding in numbers, as (before, after) per axis."""
    if isinstance(padding, int) and padding >= least:
        return ((padding, padding),) * rank
    axes = list(padding) if np.iterable(padding) else [padding] * rank
    sides = [tuple(axis) if np.iterable(axis) else (axis, axis) for axis in axes]
    if len(sides) != rank or any(len(pair) != 2 for pair in sides):
        raise InputError(
            f"The padding needs one number, or one (before, after) pair, for each of {rank} axes."
        )
    before, after = (whole_numbers(side, "padding", least) for side in zip(*sides, strict=True))
    return tuple(zip(before, after, strict=True))


@dataclass(frozen=True, init=False)
class PowerTensor:
    """All windows of a shape (Definition 4). It is geometry alone: it holds no values.

    >>> windows = PowerTensor((6, 7), (2, 3), stride=(1, 2))
    >>> windows.counts
    (5, 3)
    >>> windows.linear_indices((4, 2))
    [16, 17, 22, 23, 28, 29]
    """

    shape: Shape
    filter_shape: Shape
    stride: Shape
    dilation: Shape
    padding: Pairs

    def __init__(
        self,
        shape: Sequence[int],
        filter_shape: Sequence[int],
        stride: PerAxis = 1,
        padding: Padding = 0,
        dilation: PerAxis = 1,
        *,
        called: str = "filter",
    ) -> None:
        """A refusal says what the windows are `called`."""
        shape, filter_shape = as_shape(shape), as_shape(filter_shape, "filter's size")
        if len(filter_shape) != len(shape):
            raise InputError(
                f"The filter is {shape_text(filter_shape)}, but the input is {shape_text(shape)}. "
                "Give the filter one size per axis of the input."
            )
        vars(self).update(
            shape=shape,
            filter_shape=filter_shape,
            stride=per_axis(stride, len(shape), "stride", least=0),
            dilation=per_axis(dilation, len(shape), "dilation", least=1),
        )
        vars(self).update(padding=self._pairs(padding))
        self._check_fit(called)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @cached_property
    def extent(self) -> Shape:
        """How far the filter reaches on each axis, dilation gaps included."""
        return tuple(d * (f - 1) + 1 for f, d in zip(self.filter_shape, self.dilation, strict=True))

    @cached_property
    def padded_shape(self) -> Shape:
        return tuple(n + sum(pair) for n, pair in zip(self.shape, self.padding, strict=True))

    @cached_property
    def counts(self) -> Shape:
        """Windows per axis (Claim 1). With stride 0 the window stays put (Remark 4)."""
        axes = zip(self.padded_shape, self.extent, self.stride, strict=True)
        return tuple((n - e) // stride + 1 if stride else 1 for n, e, stride in axes)

    @property
    def size(self) -> int:
        return prod(self.counts)

    @property
    def settings(self) -> tuple[Any, ...]:
        """Its arguments. A cache keeps these, since it would keep the windows' tables alive."""
        return self.shape, self.filter_shape, self.stride, self.padding, self.dilation

    def along(self, axes: Sequence[int]) -> "PowerTensor":
        """The same windows on these axes alone, in this order."""
        return PowerTensor(*([each[k] for k in axes] for each in self.settings))

    # The rule. On axis k, filter cell u of window γ is at firsts[k][γ] + taps[k][u] of the padded input.

    @cached_property
    def firsts(self) -> list[Ints]:
        return [np.arange(q) * stride for q, stride in zip(self.counts, self._cut(self.stride), strict=True)]

    @cached_property
    def taps(self) -> list[Ints]:
        return [np.arange(f) * d for f, d in zip(self.filter_shape, self._cut(self.dilation), strict=True)]

    @cached_property
    def reached(self) -> list[NDArray[np.bool_]]:
        """For each axis of the padded shape, whether any window reads each position.

        >>> PowerTensor((5,), (2,), stride=2).reached
        [array([ True,  True,  True,  True, False])]
        """
        masks = [np.zeros(n, bool) for n in self.padded_shape]
        for mask, firsts, taps in zip(masks, self.firsts, self.taps, strict=True):
            for tap in taps:
                mask[firsts + tap] = True
        return masks

    # Lemma 2 is additive, so the cell's index on the padded shape is starts[window] + offsets[filter cell].

    @cached_property
    def starts(self) -> Ints:
        return index_table(self.firsts, self.padded_shape)

    @cached_property
    def offsets(self) -> Ints:
        return index_table(self.taps, self.padded_shape)

    def table(self, windows: Ints | slice = slice(None), cells: Ints | slice = slice(None)) -> Ints:
        """Entry [window, filter cell] is the 0-based index of the input cell read, or PADDING_CELL."""
        padded = self.starts[windows, None] + self.offsets[cells]
        return padded if self.padded_shape == self.shape else self._input_indices[padded]

    @cached_property
    def _input_indices(self) -> Ints:
        numbered = np.arange(prod(self.shape)).reshape(self.shape, order="F")
        return self.pad(numbered, PADDING_CELL).ravel(order="F")

    def reach(self, box: Ints) -> Ints:
        """From the first and last window on each axis, the first and last position read. All count from 0."""
        first, last = box * self._cut(self.stride) - np.array(self.padding)[:, 0]
        return np.array([first, last + self.extent - 1])

    def runs(self, window: Sequence[int]) -> list[Ints]:
        """One window's coordinates on each axis (Definition 9). Those outside 1..τ are padding."""
        window = checked_cell(window, self.counts, "window")
        axes = zip(window, self.firsts, self.taps, self.padding, strict=True)
        return [firsts[g - 1] + taps + 1 - before for g, firsts, taps, (before, _) in axes]

    def linear_indices(self, window: Sequence[int]) -> list[int]:
        """The input neurons that one window reads (Lemma 3). Padding cells are left out."""
        runs = zip(self.runs(window), self.shape, strict=True)
        inside = [run[(run >= 1) & (run <= n)] - 1 for run, n in runs]
        return [int(index) + 1 for index in index_table(inside, self.shape)]

    def read(self, tensor: NDArray[Number], window: Sequence[int]) -> NDArray[Number]:
        """One window's values, with 0 on padding. Unlike `crop`, it does not pad the whole tensor.

        >>> PowerTensor((3,), (2,), padding=1).read(np.array([7, 8, 9]), (1,))
        array([0, 7])
        """
        runs = self.runs(window)
        inside = [(run >= 1) & (run <= n) for run, n in zip(runs, self.shape, strict=True)]
        values = np.zeros(self.filter_shape, tensor.dtype)
        values[np.ix_(*inside)] = tensor[np.ix_(*(run[ok] - 1 for run, ok in zip(runs, inside, strict=True)))]
        return values

    @cached_property
    def inside(self) -> tuple[slice, ...]:
        """Where the input sits in the padded shape."""
        return tuple(slice(pad[0], pad[0] + n) for n, pad in zip(self.shape, self.padding, strict=True))

    def pad(self, tensor: NDArray[Number], value: float = 0) -> NDArray[Number]:
        if tensor.shape != self.shape:
            raise InputError(f"The input is {shape_text(tensor.shape)}, not {shape_text(self.shape)}.")
        if self.padded_shape == self.shape:
            return tensor
        padded = np.zeros(self.padded_shape, tensor.dtype, "F" if tensor.flags.fnc else "C")
        if value:
            padded.fill(value)
        padded[self.inside] = tensor
        return padded

    def crop(self, tensor: NDArray[Number], padding_value: float = 0) -> NDArray[Number]:
        """The windows' values, as a read-only view of shape counts + filter_shape. It uses no index table."""
        padded = self.pad(np.asarray(tensor), padding_value)
        strides = [step * jump for step, jump in zip(padded.strides * 2, self.jumps, strict=True)]
        return as_strided(padded, self.counts + self.filter_shape, strides, writeable=False)

    @cached_property
    def jumps(self) -> Shape:
        """In cells, on each axis: from one window to the next, and then from one filter cell to the next."""
        return self._cut(self.stride) + self._cut(self.dilation)

    def _cut(self, steps: Shape) -> Shape:
        """A step longer than its axis is never taken. Cut down to the axis, it cannot overflow."""
        return tuple(map(min, steps, self.padded_shape))

    def _pairs(self, padding: Any) -> Pairs:
        """Any way of writing the padding, as (before, after) per axis."""
        if isinstance(padding, str):
            if padding == "causal":  # No window reads past its own position.
                return tuple((e - 1, 0) for e in self.extent)
            if padding not in ("valid", "same"):
                raise InputError(f'The padding is "{padding}". Use numbers, "valid" or "same", or "causal".')
            return self._same_padding() if padding == "same" else ((0, 0),) * self.rank
        return padding_pairs(padding, self.rank)

    def _same_padding(self) -> Pairs:
        if 0 in self.stride:
            raise InputError(
                f'The stride is 0 on {axis_name(self.stride.index(0))}, so "same" padding has no size to '
                "keep. Raise the stride, or give the padding in numbers."
            )
        axes = zip(self.shape, self.stride, self.extent, strict=True)
        totals = [max(0, (n - 1) // stride * stride + e - n) for n, stride, e in axes]
        return tuple((total // 2, total - total // 2) for total in totals)

    def _check_fit(self, called: str) -> None:
        for k, (reach, room) in enumerate(zip(self.extent, self.padded_shape, strict=True)):
            if reach > room:
                dilated = " with its dilation" if reach != self.filter_shape[k] else ""
                padded = " with its padding" if room != self.shape[k] else ""
                raise InputError(
                    f"The {called} is {reach} wide on {axis_name(k)}{dilated}, but the input is "
                    f"{room}{padded}. Make the {called} smaller or the input larger."
                )
