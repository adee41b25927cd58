"""Pooling windows (Definition 5) and the winner μ of each (Definition 6, corrected)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats, Ints, Mask, Shape, as_shape, as_tensor, per_axis
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import index_table
from lcnn_viz.core.sliding import BLOCK_VALUES, blocks
from lcnn_viz.core.windows import Padding, Pairs, PerAxis, PowerTensor, padding_pairs
from lcnn_viz.core.words import axis_name

TIE = 1e-13  # Values this close, for their size, differ by rounding error alone.


def pooling_windows(
    shape: Sequence[int],
    size: PerAxis,
    stride: PerAxis | None = None,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    ceil: bool = False,
    wide_padding: bool = False,
) -> PowerTensor:
    """The stride defaults to the size. One number for the size passes over axes that have one cell.

    `ceil` adds padding at the end for a last window that does not fit, if it starts inside the input.
    `wide_padding` admits more than half of a window, as ONNX does.

    >>> pooling_windows((6, 7, 1), 2).counts
    (3, 3, 1)
    """
    shape = as_shape(shape)
    sizes = per_axis(size, len(shape), "pooling size", least=1)
    if not np.iterable(size) and not np.iterable(padding) and padding == 0:
        sizes = tuple(1 if n == 1 else p for n, p in zip(shape, sizes, strict=True))
    stride = sizes if stride is None else stride
    overhangs = ceil and not isinstance(padding, str)
    padded = (
        _rounded_up(shape, sizes, stride, padding_pairs(padding, len(shape)), dilation)
        if overhangs
        else padding
    )
    windows = PowerTensor(shape, sizes, stride, padded, dilation, called="pooling window")
    given = padding_pairs(padding, len(shape)) if overhangs else windows.padding
    for axis, (p, pair) in enumerate(zip(windows.extent, given, strict=True)):
        most = p - 1 if wide_padding else p // 2
        if max(pair) > most:
            share = "all" if wide_padding else "more than half"
            raise InputError(
                f"The pooling's padding is {max(pair)} on {axis_name(axis)}, {share} of its size {p}. "
                f"Use {most} or less."
            )
    if any(d > n and f > 1 for d, n, f in zip(windows.dilation, shape, sizes, strict=True)):
        raise InputError("The pooling's dilation steps over the whole input. Lower it.")
    return windows


def _rounded_up(shape: Shape, sizes: Shape, stride: PerAxis, padding: Pairs, dilation: PerAxis) -> Pairs:
    strides = per_axis(stride, len(shape), "stride", least=1)
    dilations = per_axis(dilation, len(shape), "dilation", least=1)
    pairs = []
    for n, f, s, d, (before, after) in zip(shape, sizes, strides, dilations, padding, strict=True):
        room = before + n + after - d * (f - 1) - 1
        extra = -room % s
        pairs.append((before, after + extra if room + extra < before + n else after))
    return tuple(pairs)


def reading_steps(windows: PowerTensor) -> tuple[Ints, Ints]:
    """Each window's start, and its cells' offsets in reading order, the order in which ties are settled.

    A winner is never padding, so both are numbered on the input itself.
    """
    firsts = [each - inside.start for each, inside in zip(windows.firsts, windows.inside, strict=True)]
    offsets = index_table(windows.taps, windows.shape).reshape(windows.filter_shape, order="F")
    return index_table(firsts, windows.shape), offsets.ravel()


def ties_with(values: Floats, largest: Floats) -> Mask:
    """Which values equal the largest, but for rounding error.

    >>> ties_with(np.array([0.3, 0.2999]), np.array(0.1 + 0.2))
    array([ True, False])
    """
    return values >= largest - TIE * abs(largest)


def first_tied(candidates: Floats, largest: Floats) -> Ints:
    """The first place on the first axis that ties with the largest. Whole rows are compared at once, which is
    several times faster than argmax."""
    claims = ties_with(candidates, largest).view(np.uint8) * _priorities(len(candidates), largest.ndim)
    places: Ints = np.subtract(len(candidates) - 1, np.maximum.reduce(claims), dtype=np.int64)
    return places


@lru_cache(maxsize=64)
def _priorities(places: int, rank: int) -> Ints:
    """Down to 0 along the first axis, in the narrowest type."""
    return np.arange(places - 1, -1, -1, dtype=np.min_scalar_type(places)).reshape(-1, *[1] * rank)


def first_largest(candidates: Floats) -> tuple[Floats, Ints]:
    """The largest value along the first axis, and the first place that has it.

    >>> first_largest(np.array([[1.0, 5.0], [2.0, 5.0]]))
    (array([2., 5.]), array([1, 0]))
    """
    largest = candidates.max(axis=0)
    return largest, first_tied(candidates, largest)


@dataclass(frozen=True, eq=False)
class Pooled:
    """`values` and `argmax` have one entry per pooling window. `argmax` is the winner's Lemma 2 index."""

    tensor: Floats
    windows: PowerTensor
    values: Floats
    argmax: Ints

    def tied(self, window: Sequence[int]) -> list[int]:
        """The Lemma 2 indices of the cells that equal one window's winner, but come after it."""
        cells = self.windows.linear_indices(window)
        at = tuple(g - 1 for g in window)
        values = self.tensor[np.unravel_index(np.array(cells) - 1, self.tensor.shape, order="F")]
        equal = ties_with(values, self.values[at])
        return [cell for cell, same in zip(cells, equal, strict=True) if same and cell != self.argmax[at]]


def max_pool(tensor: ArrayLike, size: PerAxis, stride: PerAxis | None = None, padding: Padding = 0) -> Pooled:
    """The largest value of each window. Padding never wins; of tied cells, the first in reading order does.

    >>> pooled = max_pool([[1, 2], [2, 2]], (2, 2))
    >>> pooled.values, pooled.argmax, pooled.tied((1, 1))
    (array([[2.]]), array([[3]]), [2, 4])
    """
    tensor = as_tensor(tensor)
    windows = pooling_windows(tensor.shape, size, stride, padding)
    rank, counts, cells = windows.rank, windows.counts, prod(windows.filter_shape)
    by_cell = np.moveaxis(windows.crop(tensor, -np.inf), range(rank), range(rank, 2 * rank))
    starts, offsets = reading_steps(windows)
    starts = starts.reshape(counts, order="F")
    values, argmax = np.empty(counts), np.empty(counts, np.int64)
    for block in blocks(counts, max(BLOCK_VALUES // cells, 1)):
        candidates = np.ascontiguousarray(by_cell[..., *block]).reshape(cells, *values[block].shape)
        values[block], places = first_largest(candidates)
        argmax[block] = starts[block] + offsets[places] + 1
    return Pooled(tensor, windows, values, argmax)
