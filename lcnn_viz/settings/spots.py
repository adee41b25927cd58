"""Single cells that a student has changed: edited values, holes and skipped windows."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Mask, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.settings.fields import (
    Spelling,
    read_axes,
    read_number,
    several,
    whole,
    write_axes,
    write_number,
)

INPUT = 0
ANY = 0  # A coordinate written "*".
OWNERS = ["T", *(f"F{n}" for n in range(1, 2 * limits.FILTERS.most + 1))]  # A separable layer has two sets.


class Spot(NamedTuple):
    """A cell of the input (owner 0, "T") or of filter n (owner n, "F1")."""

    owner: int
    cell: Shape

    def where(self, shape: Shape) -> tuple[Any, ...] | None:
        """Its NumPy index. A spot outside the shape is kept, and waits for the shape to grow again."""
        if len(self.cell) != len(shape) or any(i > n for i, n in zip(self.cell, shape, strict=True)):
            return None
        return tuple(slice(None) if i == ANY else i - 1 for i in self.cell)

    def without(self, other: Self, shape: Shape) -> list[Self]:
        """Spots for the same cells but one.

        >>> [spot.cell for spot in Spot(1, (2, ANY)).without(Spot(1, (2, 1)), (3, 3))]
        [(2, 2), (2, 3)]
        """
        if self.owner != other.owner or not self.where(shape):
            return [self]
        if any(i not in (ANY, j) for i, j in zip(self.cell, other.cell, strict=True)):
            return [self]
        return [
            self._replace(cell=(*other.cell[:k], i, *self.cell[k + 1 :]))
            for k, size in enumerate(shape)
            if self.cell[k] == ANY
            for i in range(1, min(size, limits.EDITS.most + 2) + 1)
            if i != other.cell[k]
        ]


class Edit(NamedTuple):
    spot: Spot
    value: float


def mask_of(spots: Iterable[Spot], owner: int, shape: Shape) -> Mask | None:
    """True at this owner's spots, if it has any."""
    places = [place for spot in spots if spot.owner == owner and (place := spot.where(shape))]
    if not places:
        return None
    mask = np.zeros(shape, bool)
    for place in places:
        mask[place] = True
    return mask


def _read_spot(text: str) -> Spot:
    owner, _, cell = text.partition(":")
    if owner.upper() not in OWNERS:
        raise InputError("Start each cell with T: for the input or F1: for a filter, as in T:4,3.")
    return Spot(OWNERS.index(owner.upper()), CELL.read(cell))


def _read_edit(text: str) -> Edit:
    spot, _, value = text.rpartition(":")
    return Edit(_read_spot(spot), read_number(value))


def _write_spot(spot: Spot) -> str:
    return f"{OWNERS[spot.owner]}:{CELL.write(spot.cell)}"


def cell_spelling(notation: Notation) -> Spelling[Shape]:
    shift, coordinate = 1 - notation.base, whole(notation.base, limits.CELLS.most)
    return Spelling(
        lambda text: notation.stored(
            read_axes(text, lambda i: ANY if i == "*" else coordinate.read(i) + shift)
        ),
        lambda cell: write_axes("*" if i == ANY else i - shift for i in notation.arranged(cell)),
    )


CELL = cell_spelling(PAPER)
SPOTS = several(Spelling(_read_spot, _write_spot), limits.EDITS)
EDITS = several(
    Spelling(_read_edit, lambda e: f"{_write_spot(e.spot)}:{write_number(e.value)}"), limits.EDITS
)
