"""Sums in words. A long one is cut short, and says what the rest comes to."""

from functools import partial

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.words import factor_text

short_factor = partial(factor_text, digits=3)


def sum_text(left: Floats, right: Floats, most: int) -> str:
    """
    >>> sum_text(np.array([1, 2, 3, 4]), np.array([5, -1, 1, 1]), 2)
    '1·5 + 2·(−1) + 7 from 2 more'
    """
    terms = [f"{short_factor(a)}·{short_factor(b)}" for a, b in zip(left[:most], right[:most], strict=True)]
    if rest := len(left[most:]):
        terms.append(f"{short_factor(np.dot(left[most:], right[most:]))} from {rest:,} more")
    return " + ".join(terms) or "0"
