"""Checks on single settings."""

from collections.abc import Collection
from math import isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np

from lcnn_viz.core.errors import InputError
from lcnn_viz.core.limits import LAST_SEED


def count(value: Any, name: str) -> int:
    if not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"The {name} is {value}. Make it a whole number, 1 or more.")
    return int(value)


def positive(value: Any, name: str) -> float:
    if not isinstance(value, Real) or not isfinite(value) or value <= 0:
        raise InputError(f"The {name} is {value}. Make it a number above 0.")
    return float(value)


def finite(value: Any, name: str) -> float:
    if not isinstance(value, Real) or not isfinite(value):
        raise InputError(f"The {name} is {value!r:.40}. Make it a finite number.")
    return float(value)


def share(value: Any, name: str) -> float:
    if not 0 <= finite(value, name) <= 1:
        raise InputError(f"The {name} is {value}. Make it a number from 0 to 1.")
    return float(value)


def one_of(value: Any, options: Collection[str], name: str) -> str:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"The {name} is {value!r:.40}. Use one of: {', '.join(options)}.")
    return value


def seeded(seed: Any) -> np.random.RandomState:
    if not isinstance(seed, Integral) or not 0 <= int(seed) <= LAST_SEED:
        raise InputError(f"The seed is {seed}. Make it a whole number from 0 to {LAST_SEED:,}.")
    return np.random.RandomState(int(seed))
