"""How neurons are numbered between layers.

Values are always a matrix with one row per neuron and one column per example. The rows hold each map (each
channel) in the order of Lemma 2, one map after another.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Ints, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text

Maps = tuple[Shape, ...]


class Vector(tuple[int, ...]):
    """The shape of a flat vector, whose neurons are separate features and not the cells of a signal."""


class Block(NamedTuple):
    """Neighbouring maps of one shape, which one array can hold. `first` numbers its first map."""

    shape: Shape
    channels: int
    first: int
    neurons: slice

    def of(self, values: NDArray[Any]) -> NDArray[Any]:
        """Its rows, as channels × the axes from last to first × examples. Nothing is copied."""
        return values[self.neurons].reshape(self.channels, *self.shape[::-1], -1)

    def cells(self, neurons: Ints) -> tuple[Ints, Ints]:
        """The channel and the cell of each of these neurons that lies in the block."""
        inside = neurons[(neurons >= self.neurons.start) & (neurons < self.neurons.stop)]
        return np.divmod(inside - self.neurons.start, prod(self.shape))

    def numbers(self, channels: Ints, cells: Ints) -> Ints:
        """The neurons at these cells."""
        return np.asarray(self.neurons.start + channels * prod(self.shape) + cells)


def blocks_of(maps: Maps, keys: Iterable[Hashable] = ()) -> Iterator[Block]:
    """A new block starts wherever the shape changes, or a map's key."""
    first = start = 0
    for (shape, _), alike in groupby(zip(maps, keys or maps, strict=True)):
        channels = len(list(alike))
        yield Block(shape, channels, first, slice(start, start := start + channels * prod(shape)))
        first += channels


def one_block(maps: Maps, title: str) -> Block:
    if len(set(maps)) > 1:
        raise InputError(
            f"A {title} needs maps of one shape, but gets {', '.join(map(shape_text, maps))}. "
            "Give the filters before it the same size and stride."
        )
    return Block(maps[0], len(maps), 0, slice(0, len(maps) * prod(maps[0])))


def numbered(maps: Maps, channels_last: bool) -> Ints:
    """Maps of one shape as one tensor, with each cell's neuron number in it."""
    numbers = np.arange(neuron_count(maps)).reshape((*maps[0], len(maps)), order="F")
    return numbers if channels_last else np.moveaxis(numbers, -1, 0)


def distinct(neurons: Ints) -> Ints:
    """Each once, in order. For neurons, ticking them off is much faster than np.unique."""
    is_there = np.zeros(neurons.max(initial=-1) + 1, bool)
    is_there[neurons] = True
    return np.flatnonzero(is_there)


def channel_count(maps: Maps) -> int:
    """In a flat vector, each neuron is a channel."""
    return maps[0][0] if len(maps) == 1 and isinstance(maps[0], Vector) else len(maps)


def tensor_shape(maps: Maps) -> Shape:
    """The neurons as one tensor, with the channels last. Maps that do not stack make a flat vector.

    >>> tensor_shape(((6, 7),) * 3), tensor_shape(((2, 2), (3,)))
    ((6, 7, 3), (7,))
    """
    flat = isinstance(maps[0], Vector) or len(set(maps)) > 1
    return (neuron_count(maps),) if flat else (*maps[0], len(maps))


def stacked(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Rows after rows. A single part is not copied."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def neuron_count(maps: Maps) -> int:
    return sum(map(prod, maps))


def first_neurons(maps: Maps) -> list[int]:
    """How many neurons come before each map."""
    return list(accumulate(map(prod, maps[:-1]), initial=0))


def as_maps(vector: NDArray[Any], maps: Maps) -> list[NDArray[Any]]:
    """
    >>> as_maps(np.arange(5), ((2, 2), (1,)))
    [array([[0, 2],
           [1, 3]]), array([4])]
    """
    return [each[..., 0].T for block in blocks_of(maps) for each in block.of(vector)]


def maps_text(maps: Maps) -> str:
    """
    >>> maps_text(((6, 6),) * 4), maps_text(((2, 2), (3,)))
    ('4 maps of 6×6', '2 maps of 2×2, 3')
    """
    shapes = ", ".join(map(shape_text, dict.fromkeys(maps)))
    return f"{len(maps):,} maps of {shapes}" if len(maps) > 1 else shapes
