"""The two ways to number, order and name the same cells: the paper's, and PyTorch's.

A tensor is always stored and drawn as the paper has it: rows, columns, then the axes of its slices. PyTorch
lists the slices' axes first, slowest first, so H×W×C is written C×H×W and H×W×D×C is written C×D×H×W. The
picture is then what `print(x)` shows, and a cell's number is its place in `x.flatten()`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import Order, place_values
from lcnn_viz.core.words import axes_called, cell_text, shape_text

T = TypeVar("T")
Index = TypeVar("Index", bound=Any)  # An int, an array of them, or the player's Expr.

EVERYDAY = {
    "filter": "kernel",
    "feature map": "output channel",
    "sop neuron": "output neuron",
    "linear index": "flat index",
    "linear indices": "flat indices",
    "power tensor": "unfolded input",
    "partial network": "sparse layer",
}
"""The paper's words, and what a lab calls the same things."""
_EITHER = re.compile(r"\{([^{|]*)\|([^}]*)\}")
_TERM = re.compile(rf"\b(a )?({'|'.join(EVERYDAY)})(s?)\b(?!\]\()", re.IGNORECASE)  # But not a link's text.


class UsersWords(str):
    """Text that no notation may change, such as a class called "filter"."""


@dataclass(frozen=True)
class Notation:
    """Its methods take shapes, cells and per-axis values as they are stored, and write them its own way.

    >>> PYTORCH.shape((6, 7, 3)), PYTORCH.cell((4, 2, 1)), PYTORCH.place(1, (6, 7, 3))
    ('3×6×7', '(0,3,1)', 7)
    """

    name: str
    base: int
    order: Order  # Of the axes as they are written. Windows are visited in this order too.
    is_pytorch: bool
    has_channels: bool = False

    @property
    def with_channels(self) -> "Notation":
        """For tensors whose last axis is known to be channels. It matters at rank 2: L×C is written C×L."""
        return replace(self, has_channels=True)

    @property
    def without_channels(self) -> "Notation":
        """For one map of such a tensor."""
        return replace(self, has_channels=False)

    def pick(self, paper: T, pytorch: T) -> T:
        return pytorch if self.is_pytorch else paper

    def axes(self, rank: int) -> Shape:
        """The stored axes, in the order in which they are written."""
        drawn = min(2, rank - self.has_channels)
        return self.pick(tuple(range(rank)), (*reversed(range(drawn, rank)), *range(drawn)))

    def arranged(self, per_axis: Sequence[T]) -> tuple[T, ...]:
        return tuple(per_axis[k] for k in self.axes(len(per_axis)))

    def stored(self, written: Sequence[T]) -> tuple[T, ...]:
        """It undoes `arranged`."""
        axes = self.axes(len(written))
        return tuple(written[axes.index(k)] for k in range(len(written)))

    def fastest_first(self, rank: int) -> Shape:
        """With its axes in this order, Lemma 2 numbers a tensor as this notation does."""
        return self.axes(rank)[:: 1 if self.order == "F" else -1]

    def array(self, tensor: NDArray[Any]) -> NDArray[Any]:
        return tensor.transpose(self.axes(tensor.ndim))

    def flat(self, tensor: NDArray[Any]) -> NDArray[Any]:
        return self.array(tensor).ravel(self.order)

    def place_values(self, shape: Shape) -> Shape:
        """How far one step along each stored axis moves a cell's number."""
        return self.stored(place_values(self.arranged(shape), self.order))

    def place(self, index: Index, shape: Shape) -> Index:
        """Where the cell with this index of Lemma 2 comes in this notation's order. Both count from 0."""
        return _renumbered(index, shape, place_values(shape), self.place_values(shape))

    def index(self, place: Index, shape: Shape) -> Index:
        """It undoes `place`."""
        return _renumbered(place, shape, self.place_values(shape), place_values(shape))

    def number(self, index: Index, shape: Shape) -> Index:
        """The number on show for the cell with this 0-based index of Lemma 2."""
        number: Index = self.place(index, shape) + self.base
        return number

    def shape(self, shape: Sequence[int]) -> str:
        return shape_text(self.arranged(shape))

    def cell(self, cell: Sequence[int]) -> str:
        """`cell` counts from 1, as in links and in the library."""
        return cell_text(i - 1 + self.base for i in self.arranged(cell))

    def axis(self, k: int, rank: int) -> str:
        """
        >>> PAPER.axis(2, 3), PYTORCH.axis(2, 3)
        ('axis 3', 'dim 0')
        """
        return self.pick(f"axis {k + 1}", f"dim {self.axes(rank).index(k)}")

    def run(self, first: Index, extent: Index | int, step: int = 1) -> tuple[Index | str, ...]:
        """The pieces of a run of cells, from its 0-based first. A Python slice leaves its end out.

        >>> ["".join(map(str, each.run(2, 3))) for each in (PAPER, PYTORCH)]
        ['3:5', '2:5']
        """
        start = first + self.base
        ends = start, ":", start + (extent - self.pick(1, 0))
        return ends if step == 1 else self.pick(("(", *ends, f" in steps of {step})"), (*ends, f":{step}"))

    @contextmanager
    def in_refusals(self, rank: int) -> Iterator[None]:
        """The core's refusals then have this notation's words, and its names for so many axes."""
        try:
            with axes_called(lambda k: self.axis(k, rank)):
                yield
        except InputError as error:
            raise InputError(self.worded(str(error))) from None

    def worded(self, text: str, introduce: bool = False) -> str:
        """Our own text, written in the paper's words, in this notation's. {this|that} picks between the two.

        To `introduce` is to give each of the paper's words together with its everyday one, the first time.

        >>> PYTORCH.worded("Filters count from {1|0}."), PAPER.worded("A filter, a filter.", introduce=True)
        ('Kernels count from 0.', 'A filter (kernel), a filter.')
        """
        if isinstance(text, UsersWords):
            return text
        strangers = set(EVERYDAY) if introduce else set()

        def word(match: re.Match[str]) -> str:
            article, term, plural = match.groups("")
            everyday = EVERYDAY[term.lower()] + plural
            written = self.pick(term + plural, everyday.capitalize() if term[0].isupper() else everyday)
            written = (f"{article[0]}n " if article and written[0].lower() in "aeiou" else article) + written
            if term.lower() not in strangers:
                return written
            strangers.remove(term.lower())
            return f"{written} ({self.pick(everyday, term.lower() + plural)})"

        return _TERM.sub(word, _EITHER.sub(lambda either: self.pick(*either.groups()), text))


PAPER = Notation("paper", base=1, order="F", is_pytorch=False)
PYTORCH = Notation("pytorch", base=0, order="C", is_pytorch=True)
NOTATIONS = {each.name: each for each in (PAPER, PYTORCH)}


def _renumbered(index: Index, shape: Shape, old: Shape, new: Shape) -> Index:
    """An index outside the shape stays outside it."""
    if all(a == b for a, b, n in zip(old, new, shape, strict=True) if n > 1):
        return index
    size = int(np.prod(shape))
    terms = (index // a % n * b for a, b, n in zip(old, new, shape, strict=True) if n > 1)
    renumbered: Index = sum(terms, index // size * size)
    return renumbered
