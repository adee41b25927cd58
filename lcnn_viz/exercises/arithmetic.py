"""Sums that a student can redo from the numbers on the page."""

from collections.abc import Iterable, Sequence
from math import floor, isfinite, log10

from lcnn_viz.core.words import factor_text, number_text


def as_printed(value: float) -> float:
    """The value rounded as it is shown, so that answers follow from what the student sees.

    >>> as_printed(2 / 3)
    0.6667
    """
    return float(number_text(float(value)).replace("−", "-"))


def total(terms: Iterable[float]) -> float:
    """The sum, without the dust that binary fractions leave.

    >>> total([0.1, 0.2, -0.3])
    0.0
    """
    terms = list(terms)
    largest, plain = max(map(abs, terms), default=0), float(sum(terms))
    if not isfinite(plain) or all(term % 1 == 0 for term in terms):
        return plain
    return round(plain, 12 - floor(log10(largest))) + 0.0


def dot(pairs: Iterable[tuple[float, float]]) -> float:
    return total(left * right for left, right in pairs)


def dot_text(pairs: Sequence[tuple[float, float]]) -> str:
    """
    >>> dot_text([(3, 1), (4, -1)])
    '3·1 + 4·(−1) = −1'
    """
    terms = " + ".join(f"{factor_text(left)}·{factor_text(right)}" for left, right in pairs)
    return f"{terms} = {number_text(dot(pairs))}" if pairs else "0"


def product_text(factors: Iterable[int]) -> str:
    return "·".join(map(str, factors))
