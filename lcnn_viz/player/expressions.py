"""Look-ups that Python writes and the player follows, so that pointing never needs the server.

An Expr stands for a vector of numbers or strings that depends on the selection. It is written like
NumPy, and a vector of one entry stretches to fit any other. Python computes every value and every
index table; an Expr only finds the entries to show.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lcnn_viz.core.indices import Order, place_values

Value: TypeAlias = Union["Expr", int, float, str]

EXACT_FLOATS = 4096  # Longer tables of fractions travel as float32, which has more digits than are shown.


class Expr:
    __slots__ = ("arguments", "operation")

    def __init__(self, operation: str, *arguments: Any) -> None:
        self.operation, self.arguments = operation, arguments

    def __add__(self, other: Value) -> "Expr":
        return self if other == 0 else Expr("add", self, other)

    def __sub__(self, other: Value) -> "Expr":
        return self if other == 0 else Expr("subtract", self, other)

    def __rsub__(self, other: Value) -> "Expr":
        return Expr("subtract", other, self)

    def __mul__(self, other: Value) -> "Expr":
        return self if other == 1 else Expr("multiply", self, other)

    def __floordiv__(self, other: Value) -> "Expr":
        return self if other == 1 else Expr("quotient", self, other)

    def __mod__(self, other: Value) -> "Expr":
        return Expr("remainder", self, other)

    def __lt__(self, other: Value) -> "Expr":
        return Expr("less", self, other)

    def __gt__(self, other: Value) -> "Expr":
        return Expr("less", other, self)

    def __le__(self, other: Value) -> "Expr":
        return Expr("atMost", self, other)

    def __ge__(self, other: Value) -> "Expr":
        return Expr("atMost", other, self)

    def __invert__(self) -> "Expr":
        return self.equals(0)

    __radd__ = __add__
    __rmul__ = __and__ = __mul__  # Conditions are 0 or 1.

    def __getitem__(self, positions: Value) -> "Expr":
        """The entries at these 0-based positions. One out of range is NaN, which fails every comparison."""
        return Expr("gather", self, positions)

    def __bool__(self) -> bool:
        raise TypeError("An Expr has no value until the player runs. Use where(), keep() or when=.")

    def equals(self, other: Value) -> "Expr":
        return Expr("equal", self, other)

    def keep(self, condition: "Expr") -> "Expr":
        return Expr("keep", self, condition)

    def each_plus(self, offsets: "Expr") -> "Expr":
        """Every entry plus every offset, the offsets running fastest."""
        return Expr("eachPlus", self, offsets)

    def unique(self) -> "Expr":
        return Expr("unique", self)

    def head(self, count: int) -> "Expr":
        return Expr("head", self, count)

    @property
    def size(self) -> "Expr":
        return Expr("size", self)

    def join(self, separator: str) -> "Expr":
        return Expr("join", self, separator)

    def unravel(self, shape: Sequence[int], order: Order = "F") -> list["Expr"]:
        """The 0-based coordinates of these 0-based indices."""
        return [self // place % n for place, n in zip(place_values(shape, order), shape, strict=True)]


CELL = Expr("variable", "cell")
"""The 0-based cells of the panel at hand: those on show, or the one under the pointer."""


def table(values: ArrayLike) -> Expr:
    """Numbers or strings, flattened in the order of Lemma 2. Reuse the result: each call ships a copy."""
    return Expr("table", np.asarray(values).ravel(order="F"))


def verbatim(words: str) -> Expr:
    """Text with users' words in it, which no notation may change."""
    return table([words])


def span(count: Value) -> Expr:
    """0, 1, …, count − 1."""
    return Expr("span", count)


def concat(*vectors: Value) -> Expr:
    return Expr("concat", *vectors)


def where(condition: Expr, then: Value, otherwise: Value) -> Expr:
    return Expr("where", condition, then, otherwise)


def text(*pieces: Value) -> Expr:
    """The pieces written one after another, entry by entry."""
    return Expr("text", *pieces)


class Program:
    """All of a scene's expressions as one list of nodes, each after the nodes that it uses."""

    def __init__(self, worded: Callable[[str], str] = str) -> None:
        self.worded = worded
        self.nodes: dict[tuple[Any, ...], int] = {}  # Equal nodes are one node.
        self.used_whole: set[int] = set()
        self._added: dict[Value, int] = {}

    def add(self, value: Value, looked_up: bool = False) -> int:
        """The number of the node that computes this value. Only entries of a `looked_up` one are used."""
        if (number := self._added.get(value)) is None:
            number = self._added[value] = self.nodes.setdefault(self._node(value), len(self.nodes))
        if not looked_up:
            self.used_whole.add(number)
        return number

    def _node(self, value: Value) -> tuple[Any, ...]:
        if isinstance(value, str):
            return "list", (self.worded(value),)
        if not isinstance(value, Expr):
            return "list", (value.item() if isinstance(value, np.generic) else value,)
        operation, arguments = value.operation, value.arguments
        if operation == "table":
            return _packed(arguments[0])
        if operation == "variable":
            return operation, *arguments
        return operation, self.add(arguments[0], operation == "gather"), *map(self.add, arguments[1:])


def _packed(values: NDArray[Any]) -> tuple[Any, ...]:
    """A table as a node, in the narrowest type that holds it."""
    if values.dtype.kind == "U" or values.size <= 32:
        return "list", tuple((values.astype(int) if values.dtype == bool else values).tolist())
    low, high = float(values.min()), float(values.max())
    if values.dtype.kind == "f" and not (values == np.rint(values)).all():
        kind = "f4" if values.size > EXACT_FLOATS and 1e-20 < max(-low, high) < 1e6 else "f8"
    else:
        fitting = (k for k in ("i1", "u1", "i2", "i4") if np.iinfo(k).min <= low and high <= np.iinfo(k).max)
        kind = next(fitting, "f8")
    return "packed", kind, values.astype(f"<{kind}", copy=False).tobytes()
