"""How values are spelt. A link and a control use the same text."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError, read_each
from lcnn_viz.core.notation import Notation

T = TypeVar("T")


@dataclass(frozen=True)
class Spelling(Generic[T]):
    """`read` raises an InputError that says what it expected."""

    read: Callable[[str], T]
    write: Callable[[T], str]
    range: tuple[int, int] | None = None  # Of a whole number.
    options: Mapping[str, str] | None = None  # Of a choice: each one's text, and its label.


def read_whole(text: str) -> int:
    digits = text.strip().replace("−", "-")
    if not re.fullmatch(r"[-+]?[0-9]+", digits):
        raise InputError("Write a whole number.")
    if len(digits) > 15:
        raise InputError("That number is too large.")
    return int(digits)


def read_number(text: str) -> float:
    """
    >>> read_number("−2.5")
    -2.5
    """
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        raise InputError("Write a number, such as 3 or -0.5.") from None
    if not math.isfinite(number) or abs(number) > limits.LARGEST_NUMBER:
        raise InputError(f"Write a number no larger than {limits.LARGEST_NUMBER:,.0f}.")
    return number


def write_number(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def read_axes(text: str, read_one: Callable[[str], Any] = read_whole) -> tuple[Any, ...]:
    """One entry per axis, in any ordinary spelling.

    >>> read_axes("6,7") == read_axes("(6, 7)") == read_axes("6x7") == (6, 7)
    True
    """
    entries = re.split(r"\s*[,x×]\s*|\s+", text.strip("()[] "))
    limits.RANK.check(len(entries), "It")
    return read_each(entries, read_one, "axis")


def write_axes(numbers: Iterable[object]) -> str:
    return ",".join(map(str, numbers))


def read_pairs(text: str) -> tuple[tuple[str, Any], ...]:
    """Names with plain values, as JSON."""
    try:
        hash(pairs := tuple(json.loads(text).items()))
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise InputError('Write names and plain values, as in {"label":"first"}.') from None
    return pairs


def whole(least: int, most: int) -> Spelling[int]:
    def read(text: str) -> int:
        if not least <= (number := read_whole(text)) <= most:
            raise InputError(f"Write a whole number from {least:,} to {most:,}.")
        return number

    return Spelling(read, str, range=(least, most))


def choice(*options: T) -> Spelling[T]:
    def read(text: str) -> T:
        for option in options:
            if str(option).lower() == text.strip().lower():
                return option
        raise InputError(f"Write one of: {', '.join(map(str, options))}.")

    return Spelling(read, str, options={str(option): str(option) for option in options})


def labelled(options: Mapping[T, str]) -> Spelling[T]:
    """A choice whose options have labels."""
    return replace(choice(*options), options={str(option): label for option, label in options.items()})


def optional(spelling: Spelling[T]) -> Spelling[T | None]:
    """None, which leaves the choice to the lesson, is not written."""
    return Spelling(
        lambda text: spelling.read(text) if text else None,
        lambda value: "" if value is None else spelling.write(value),
        spelling.range,
        spelling.options,
    )


def several(one: Spelling[T], limit: limits.Limit) -> Spelling[tuple[T, ...]]:
    """Entries with ";" between them."""

    def read(text: str) -> tuple[T, ...]:
        entries = [entry.strip() for entry in text.split(";") if entry.strip()]
        limit.check(len(entries), "It")
        return tuple(map(one.read, entries))

    return Spelling(read, lambda values: ";".join(map(one.write, values)))


def in_notation(per_axis: Spelling[Any], notation: Notation) -> Spelling[Any]:
    """With the axes in the notation's order. A word, such as "same", has none."""

    def ordered(order: Callable[[Any], Any], value: Any) -> Any:
        return value if isinstance(value, str) else order(value)

    return Spelling(
        lambda text: ordered(notation.stored, per_axis.read(text)),
        lambda value: per_axis.write(ordered(notation.arranged, value)),
    )


AXES: Spelling[Shape] = Spelling(read_axes, write_axes)
NUMBER = Spelling(read_number, write_number)
NUMBERS: Spelling[tuple[float, ...]] = Spelling(
    lambda text: read_axes(text, read_number), lambda numbers: write_axes(map(write_number, numbers))
)
WHOLE = Spelling(read_whole, str, range=(0, 10**15))  # Any at all: the mathematics says what is wrong.
TEXT = Spelling(str, str)
SHORT_TEXT: Spelling[str] = Spelling(lambda text: text[:100], str)  # A name or a title.
PAIRS = Spelling(read_pairs, lambda pairs: json.dumps(dict(pairs), separators=(",", ":")))
SEED = whole(0, limits.LAST_SEED)
FLAG = Spelling(lambda text: choice("0", "1").read(text) == "1", lambda on: str(int(on)))
