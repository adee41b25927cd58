"""The one error that a student may see."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Entry = TypeVar("Entry")


class InputError(ValueError):
    """Bad input. The message gives the rule, the actual numbers and a way out."""


def read_each(texts: Iterable[str], read_one: Callable[[str], Entry], noun: str) -> tuple[Entry, ...]:
    """A refusal says which one is at fault, as in "Look at axis 2"."""
    entries = []
    for number, text in enumerate(texts, 1):
        try:
            entries.append(read_one(text))
        except InputError as error:
            raise InputError(f"Look at {noun} {number}. {error}") from None
    return tuple(entries)
