"""Small random settings, with numbers that can be worked by hand."""

from math import prod

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.windows import Padding, PowerTensor
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.diagrams import MOST_CELLS
from lcnn_viz.exercises.layers import Layer

RANKS = {1: (2,), 2: (2,), 3: (2, 2, 3, 3, 4)}
SIDES = {2: (4, 7), 3: (3, 5), 4: (2, 4)}  # Of the first two axes, by rank.
MOST_WEIGHTS = {1: 4, 2: 6, 3: 8}  # By level.
WEIGHTS = (-4, -3, -2, -1, 1, 2, 3, 4, 5)  # All different, so that a wrong cell gives a wrong number.


def random_shape(chance: Chance, rank: int) -> Shape:
    """Never square, so that mixing up the axes shows."""
    low, high = SIDES[rank]
    return (*chance.shuffled(range(low, high + 1))[:2], *chance.several(rank - 2, 2, 3))


def random_values(chance: Chance, shape: Shape, low: int, high: int) -> Floats:
    return np.array(chance.several(prod(shape), low, high), np.float64).reshape(shape)


def random_layer(chance: Chance, level: int, zeros: bool = False, same: bool = False) -> Layer:
    """Level 2 adds padding; level 3 adds dilation, higher ranks and a second filter.

    With `zeros`, some weights are 0. With `same`, the padding is "same".
    """
    rank = chance.pick(RANKS[level])
    padded_axes = 2 if rank == 2 else 1
    while True:
        shape = random_shape(chance, rank)
        filters = [
            _filter(chance, level, rank, zeros) for _ in range(chance.between(1, 2) if level == 3 else 1)
        ]
        stride = chance.several(rank, 1, 2 if level == 1 or rank > 2 else 3)
        dilation = chance.several(rank, 1, 2) if level == 3 else 1
        padding: Padding = [chance.between(0, 1) if level > 1 and k < padded_axes else 0 for k in range(rank)]
        try:
            network = PartialNetwork(shape, filters, stride, "same" if same else padding, dilation)
        except InputError:  # A filter does not fit; draw again.
            continue
        if all(_suits(each.windows, level) for each in network.filters):
            return Layer(random_values(chance, shape, 0, 6), network, same)


def _suits(windows: PowerTensor, level: int) -> bool:
    """Small enough to be shown whole, and with something new for its level."""
    new = {
        1: max(windows.stride) > 1,
        2: max(windows.stride) > 2 or windows.padded_shape != windows.shape,
        3: windows.rank > 2 or windows.extent != windows.filter_shape,
    }
    return new[level] and min(windows.counts[:2]) > 1 and prod(windows.padded_shape) <= MOST_CELLS


def channel_layer(chance: Chance, level: int) -> Layer:
    """A small picture with its channels on the last axis, and filters that span them."""
    channels = chance.between(2, 3)
    shape = (*chance.shuffled(range(3, 6))[:2], channels)
    size = (*chance.pick([(1, 2), (2, 1), (2, 2)]), channels)
    filters = [random_values(chance, size, -2, 3) for _ in range(chance.pick([4, 5, 6, 8]))]
    stride = (*chance.several(2, 1, min(level, 2)), 1)
    return Layer(random_values(chance, shape, 0, 5), PartialNetwork(shape, filters, stride))


def _filter(chance: Chance, level: int, rank: int, zeros: bool) -> Floats:
    size = chance.several(rank, 1, 3)
    while not 4 <= prod(size) <= MOST_WEIGHTS[level]:
        size = chance.several(rank, 1, 3)
    weights = chance.shuffled(WEIGHTS)[: prod(size)]
    if zeros:
        count = chance.between(1, len(weights) // 2)
        weights = chance.shuffled([0] * count + weights[count:])
    return np.array(weights, np.float64).reshape(size)
