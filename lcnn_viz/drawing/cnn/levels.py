"""The neurons of one stage, and some of them, as look-ups that the player can follow."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats, Mask
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.drawing.explaining.order import address_of
from lcnn_viz.drawing.grids import coordinates
from lcnn_viz.nn.maps import Maps, blocks_of
from lcnn_viz.player import Address, Expr, concat, table, text


@dataclass(eq=False)
class Level:
    """`noun` names one of its neurons or maps. `names` has a word for each neuron, as classes do."""

    title: str
    noun: str
    maps: Maps
    values: Floats
    gradients: Floats
    holes: Mask | None = None
    names: Expr | None = None
    notation: Notation = PAPER

    def __post_init__(self) -> None:
        self.size, self.blocks = len(self.values), list(blocks_of(self.maps))
        self.gradients = without_rounding_errors(self.gradients)
        if self.holes is not None:
            self.gradients = np.where(self.holes, 0, self.gradients)
        self.value, self.gradient = table(self.values), table(self.gradients)
        self.is_vector = len(self.maps) == len(self.maps[0]) == 1
        self.hole = table([] if self.holes is None else self.holes)

    @cached_property
    def address(self) -> Address:
        """Its neurons' order in the notation: map after map."""
        return address_of(self.maps, self.notation)


class Neurons(NamedTuple):
    """Some of a level's neurons, by their 0-based numbers. NaN stands for padding."""

    level: Level
    numbers: Expr

    @property
    def value(self) -> Expr:
        return self.level.value[self.numbers]

    @property
    def gradient(self) -> Expr:
        return self.level.gradient[self.numbers]

    @property
    def is_hole(self) -> Expr:
        return self.level.hole[self.numbers].equals(1)

    @property
    def cell(self) -> Expr:
        """Each one's coordinates in its map."""
        blocks, notation = self.level.blocks, self.level.notation
        return concat(
            *(coordinates(within(self.numbers, b.neurons), b.shape, notation=notation) for b in blocks)
        )

    @property
    def place(self) -> Expr:
        """Each one's turn in the notation's order, from 0."""
        return self.level.address.place(self.numbers)

    @property
    def name(self) -> Expr:
        level, base = self.level, self.level.notation.base
        if level.names is not None:
            return text(f"{level.noun} ", level.names[self.numbers])
        if len(level.maps) > 1:
            maps = (within(self.numbers, b.neurons) // prod(b.shape) + (b.first + base) for b in level.blocks)
            return text(f"{level.noun} ", concat(*maps), ", cell ", self.cell)
        return (
            text(f"{level.noun} cell ", self.cell)
            if len(level.maps[0]) > 1
            else text(f"{level.noun} ", self.numbers + base)
        )


def within(numbers: Expr, run: slice) -> Expr:
    """Those that lie in a run, counted from its start. What follows from none of them is empty too."""
    return numbers.keep((numbers >= run.start) & (numbers < run.stop)) - int(run.start)


def without_rounding_errors(sums: Floats) -> Floats:
    """Terms that cancel should show as 0, not as 1e−16.

    >>> without_rounding_errors(np.array([0.1 + 0.2 - 0.3, 1e-9, 1]))
    array([0.e+00, 1.e-09, 1.e+00])
    """
    return np.where(abs(sums) < 1e-14 * abs(sums).max(initial=0), 0, sums)
