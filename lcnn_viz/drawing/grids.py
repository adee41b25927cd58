"""Tensors as readable grids, whatever their size."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.indices import Order, place_values
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.words import counted, number_text
from lcnn_viz.player import CELL, Expr, Grid, table, text, where
from lcnn_viz.player.expressions import Value

ROWS, COLUMNS, SLICES = 14, 24, 32  # The most that a grid shows with its numbers.


def fit_view(shape: Shape, need: Sequence[int] = (), budget: int = 150) -> Shape:
    """How much of each axis to show: what the selection needs if it can be read, then as much more as fits.

    >>> fit_view((6, 7)), fit_view((26, 37, 19, 28), need=(3, 4, 5, 2))
    ((6, 7), (3, 4, 5, 2))
    """
    most = [min(n, cap) for n, cap in zip(shape, (ROWS, COLUMNS, *[SLICES] * len(shape)), strict=False)]
    if len(shape) == 1:
        return (min(shape[0], COLUMNS, budget),)
    if tuple(most) == shape and prod(shape) <= 1.5 * budget and prod(shape[2:]) <= SLICES:
        return shape
    view = [min(n, cap) for n, cap in zip(need or [1] * len(shape), most, strict=True)]
    while prod(view) > 2 * budget or prod(view[2:]) > SLICES:
        axes = [k for k in range(len(view)) if k > 1 and view[k] > 1] or [int(view[1] > view[0])]
        view[axes[-1]] -= 1
    return tuple(view) if 1.5 * prod(view) > budget else _grown(view, most, budget)


def _grown(view: list[int], most: list[int], budget: int) -> Shape:
    """Rows and columns in turn, and then slices, for as long as the budget lasts."""
    for axes in ([1, 0], *([k] for k in range(2, len(view)))):
        while growing := [
            k for k in axes if view[k] < most[k] and prod(view) // view[k] * (view[k] + 1) <= budget
        ]:
            k = min(growing, key=lambda k: view[k])
            if prod(view[2:]) // view[k] * (view[k] + 1) > SLICES and k > 1:
                break
            view[k] += 1
        if view[:2] != most[:2]:
            break  # More slices are added only to whole ones.
    return tuple(view)


def size_note(shape: Shape, view: Shape, notation: Notation = PAPER) -> str:
    size = counted(shape[0], "cell") if len(shape) == 1 else notation.shape(shape)
    return size if view == shape else f"part of {size}"


def aspect_for(characters: int) -> float:
    """Cells are square unless their labels are long."""
    return max(1, 0.33 * characters)


def label_length(values: Floats) -> int:
    """The characters in the longest of these values' labels."""
    ends = max(len(number_text(float(value), 3)) for value in (values.min(), values.max()))
    sample = values.flat[:200]
    return ends if (sample == np.rint(sample)).all() else max(min(ends, 5), 4)


def ruler(title: str, length: int, first: int = 1, **more: Any) -> Grid:
    """One axis on its own, numbered."""
    aspect = aspect_for(len(str(length)) + (length > 99))
    view = (length if length <= 40 else int(21 / aspect),)
    usual = {"values": table([0]), "labels": CELL + first, "largest": 1.9, "shrinks": True, "wraps": True}
    return Grid(
        title, (length,), view=view, aspect=aspect, ticks=False, title_beside=True, **{**usual, **more}
    )


def ravel(coordinates: Sequence[Expr], shape: Shape, order: Order = "F") -> Expr:
    """The 0-based index of 0-based coordinates (Lemma 2)."""
    terms = [along * place for along, place in zip(coordinates, place_values(shape, order), strict=True)]
    return sum(terms[1:], terms[0])


def places_among(kept: ArrayLike, count: int) -> Expr:
    """For each of `count` things, its place among those that are kept, or −1."""
    places = np.full(count, -1)
    places[np.asarray(kept)] = np.arange(np.size(kept))
    return table(places)


def clipped(value: Expr, most: int) -> Expr:
    """From 0 to `most`."""
    return where(value < 0, 0, where(value > most, most, value))


def joined(pieces: Sequence[Value], separator: str) -> Expr:
    return text(*[each for piece in pieces for each in (separator, piece)][1:])


def coordinates(index: Expr, shape: Shape, first: Sequence[int] = (), notation: Notation = PAPER) -> Expr:
    """ "(4,3)" for each 0-based index. `first` is the first cell's coordinates, as the paper counts."""
    per_axis = zip(index.unravel(shape), first or (1,) * len(shape), strict=True)
    return text("(", joined(notation.arranged([c + (f - 1 + notation.base) for c, f in per_axis]), ","), ")")


def factor(value: Expr) -> Expr:
    """A negative number is put in brackets."""
    return where(value < 0, text("(", value, ")"), value)


def product(left: Expr, right: Expr) -> Expr:
    """ "4·(−1)" for each pair."""
    return text(factor(left), "·", factor(right))


def plural(count: Expr, noun: str) -> Expr:
    return text(count, where(count.equals(1), f" {noun}", f" {noun}s"))
