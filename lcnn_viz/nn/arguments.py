"""The kinds of value that a layer is given, in a link or in a call of PyTorch."""

import re
from dataclasses import KW_ONLY, dataclass
from math import isfinite
from typing import Any

import numpy as np

from lcnn_viz.core.errors import InputError

NEEDED = ...  # In place of a default.


@dataclass(frozen=True)
class Argument:
    """In a call, `sets` is the layer's name for it. `fits` names what the maps that arrive make of it."""

    default: Any = NEEDED
    _: KW_ONLY
    sets: str = ""
    fits: str = ""

    def checked(self, value: Any, name: str, rank: int) -> Any:
        """The value of a call, if it is one that PyTorch takes there."""
        return value

    def read(self, text: str, name: str) -> Any:
        """The value that a link spells."""
        if not re.fullmatch(r"\+?[0-9]{1,9}", text):
            raise InputError(f'Write a whole number for "{name}".')
        return int(text)


class Fixed(Argument):
    """Our layer has only its default."""


class Tensor(Argument):
    """Weights, which a running model has, and its text has not."""

    def checked(self, value: Any, name: str, rank: int) -> Any:
        if not isinstance(value, np.ndarray):
            raise InputError(f"Its {name} cannot be read here. Write it as a layer of torch.nn.")
        return value


class Flag(Argument):
    def checked(self, value: Any, name: str, rank: int) -> bool:
        if not isinstance(value, int):
            raise InputError(f"Write {name} as True or False.")
        return bool(value)

    def read(self, text: str, name: str) -> bool:
        if text not in ("0", "1"):
            raise InputError(f'Write 1 or 0 for "{name}".')
        return text == "1"


class Number(Argument):
    def checked(self, value: Any, name: str, rank: int) -> float:
        if not isinstance(value, int | float) or not abs(value) < 1e300:
            raise InputError(f"Write {name} as a number.")
        return value

    def read(self, text: str, name: str) -> float:
        if not re.fullmatch(r"-?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?", text) or not isfinite(float(text)):
            raise InputError(f'Write a number for "{name}".')
        return float(text)


@dataclass(frozen=True, kw_only=True)
class Word(Argument):
    words: tuple[str, ...]

    def checked(self, value: Any, name: str, rank: int) -> str:
        if not isinstance(value, str) or value not in self.words:
            raise InputError(f"Write {name} as one of: {', '.join(self.words)}.")
        return value

    def read(self, text: str, name: str) -> str:
        return self.checked(text, name, 0)


class Count(Argument):
    def checked(self, value: Any, name: str, rank: int) -> int:
        return _whole(value, name, 1)


@dataclass(frozen=True, kw_only=True)
class Sizes(Argument):
    """One whole number for all axes, or `per_axis` of them for each, or one of the `words`."""

    least: int = 1
    per_axis: int = 1
    words: tuple[str, ...] = ()

    def checked(self, value: Any, name: str, rank: int) -> Any:
        if isinstance(value, str) and value in self.words:
            return 0 if value == "valid" else value
        if not isinstance(value, tuple) or not value:
            return _whole(value, name, self.least, self.words)
        if rank and len(value) not in (1, rank * self.per_axis):
            raise InputError(f"{name} has {len(value)} numbers. Give one for all, or {rank * self.per_axis}.")
        return tuple(_whole(each, name, self.least, self.words) for each in value)

    def read(self, text: str, name: str) -> Any:
        if text in self.words:
            return text
        sizes = tuple(Argument.read(self, each, name) for each in re.split("[x×]", text))
        return sizes if len(sizes) > 1 else sizes[0]


def _whole(value: Any, name: str, least: int, words: tuple[str, ...] = ()) -> int:
    if not isinstance(value, int | float) or not least <= value < 1e9 or value % 1:
        others = f", or {' or '.join(words)}" if words else ""
        raise InputError(f"Write {name} in whole numbers, from {least} to less than a billion{others}.")
    return int(value)
