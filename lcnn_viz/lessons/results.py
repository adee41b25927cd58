"""What a lesson offers to take away, in its notation. Nothing is made until it is asked for."""

from collections.abc import Callable, Mapping
from functools import partial
from math import prod
from typing import NamedTuple

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.notation import Notation
from lcnn_viz.data import downloads
from lcnn_viz.lessons.scripts import ScriptPlan


class Format(NamedTuple):
    """One file of a thing. `check` raises an InputError if it would be too large, without making it."""

    name: str
    make: Callable[[], bytes]
    check: Callable[[], None]
    advice: str = ""  # On using it.


class Results(NamedTuple):
    files: Mapping[str, list[Format]]  # By the thing's name.
    plan: Callable[[], ScriptPlan]


def array_files(stem: str, shape: Shape, values: Callable[[], Floats], notation: Notation) -> list[Format]:
    """`values` gives the array as it is stored. The files have its axes in the notation's order."""
    fits = partial(limits.SAVED_CELLS.check, prod(shape), "The array")
    fits_text = partial(limits.TEXT_CELLS.check, prod(shape), "The table")
    return [
        Format(f"{stem}.npy", lambda: downloads.npy(notation.array(values())), fits),
        Format(f"{stem}.csv", lambda: downloads.csv(values(), notation), fits_text),
    ]
