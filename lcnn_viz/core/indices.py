"""Numbering the cells of a box (Lemma 2) and finding them again (Corollary 5)."""

from collections.abc import Sequence
from functools import reduce
from math import prod
from numbers import Integral
from typing import Literal

import numpy as np

from lcnn_viz.core.arrays import Ints, Shape, as_shape, whole_numbers
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import axis_name, cell_text, shape_text

Order = Literal["F", "C"]


def place_values(shape: Sequence[int], order: Order = "F") -> Shape:
    """How far one step along each axis moves the index. "F": the first axis runs fastest; "C": the last.

    >>> place_values((6, 7, 2)), place_values((6, 7, 2), "C")
    ((1, 6, 42), (14, 2, 1))
    """
    if order not in ("F", "C"):
        raise InputError(f'The order is {order!r}. Use "F" (first axis fastest) or "C" (last axis fastest).')
    return tuple(prod(shape[:k] if order == "F" else shape[k + 1 :]) for k in range(len(shape)))


def linear_index(cell: Sequence[int], shape: Sequence[int], order: Order = "F", base: int = 1) -> int:
    """The number of a cell (Lemma 2). Coordinates and the result both count from `base`.

    >>> linear_index((4, 3), (6, 7))
    16
    """
    shape = as_shape(shape)
    steps = [i - base for i in checked_cell(cell, shape, base=base)]
    return base + sum(step * place for step, place in zip(steps, place_values(shape, order), strict=True))


def cell_at(index: int, shape: Sequence[int], order: Order = "F", base: int = 1) -> Shape:
    """The cell with this number (Corollary 5, corrected).

    >>> cell_at(16, (6, 7))
    (4, 3)
    """
    shape = as_shape(shape)
    last = prod(shape) - 1 + base
    if not isinstance(index, Integral) or not base <= index <= last:
        raise InputError(f"There is no index {index} in {shape_text(shape)}. Pick one from {base} to {last}.")
    places = place_values(shape, order)
    return tuple((int(index) - base) // place % n + base for place, n in zip(places, shape, strict=True))


def checked_cell(cell: Sequence[int], shape: Shape, name: str = "cell", base: int = 1) -> Shape:
    """The cell itself, if the shape has it."""
    cell = whole_numbers(cell, name, least=base)
    if len(cell) != len(shape):
        raise InputError(
            f"The {name} {cell_text(cell)} does not fit {shape_text(shape)}. Give one coordinate per axis."
        )
    for axis, (i, n) in enumerate(zip(cell, shape, strict=True)):
        if i >= n + base:
            raise InputError(
                f"There is no {name} {cell_text(cell)}: {axis_name(axis)} runs from {base} to "
                f"{n - 1 + base}. Pick one in that range."
            )
    return cell


def every_sum(terms: Sequence[Ints]) -> Ints:
    """Every way to add one entry from each axis, in the order of Lemma 2.

    >>> every_sum([np.array([0, 1]), np.array([0, 10, 20])])
    array([ 0,  1, 10, 11, 20, 21])
    """
    return reduce(lambda faster, slower: np.add.outer(slower, faster).ravel(), terms)


def index_table(positions: Sequence[Ints], shape: Shape) -> Ints:
    """The 0-based indices of the product of these per-axis positions (Definition 7, then Lemma 2)."""
    return every_sum([along * place for along, place in zip(positions, place_values(shape), strict=True)])
