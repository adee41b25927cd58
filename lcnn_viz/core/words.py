"""How shapes, cells and numbers are written for a student."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import ROUND_HALF_UP, Context
from math import floor

_AXIS_NAMES: ContextVar[Callable[[int], str]] = ContextVar("axis_names", default=lambda k: f"axis {k + 1}")


def axis_name(k: int) -> str:
    """What a refusal calls the stored axis k, which counts from 0.

    >>> axis_name(0)
    'axis 1'
    """
    return _AXIS_NAMES.get()(k)


@contextmanager
def axes_called(name_of: Callable[[int], str]) -> Iterator[None]:
    token = _AXIS_NAMES.set(name_of)
    try:
        yield
    finally:
        _AXIS_NAMES.reset(token)


def shape_text(shape: Iterable[int]) -> str:
    """
    >>> shape_text((6, 7))
    '6×7'
    """
    return "×".join(map(str, shape))


def cell_text(cell: Iterable[int]) -> str:
    """
    >>> cell_text((4, 2))
    '(4,2)'
    """
    return f"({','.join(map(str, cell))})"


def number_text(value: float, digits: int = 4) -> str:
    """Whole numbers in full, others to a few significant digits, with a true minus sign. Halves round up.

    >>> [number_text(value) for value in (-3.0, -0.004, -0.0, 12345.678)]
    ['−3', '−0.004', '0', '12346']
    >>> number_text(0.3125, 3), number_text(1000.5), number_text(2.5e-5)
    ('0.313', '1001', '2.5e−5')
    """
    if 10 ** (digits - 1) <= abs(value) < 1e15 or value == 0:
        return str(floor(value + 0.5)).replace("-", "−")
    rounded = float(Context(digits, ROUND_HALF_UP).create_decimal_from_float(float(value)))
    return f"{rounded:.{digits}g}".replace("e-0", "e-").replace("-", "−")


def factor_text(value: float, digits: int = 4) -> str:
    """A negative number is put in brackets."""
    written = number_text(float(value), digits)
    return f"({written})" if value < 0 else written


def anchor(title: str) -> str:
    """
    >>> anchor("### Theorem 1 and Claim 3")
    'theorem-1-and-claim-3'
    """
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "window"), counted(2535, "window")
    ('1 window', '2,535 windows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
