"""Array types, and the checks that every number and shape passes on its way in."""

from collections.abc import Iterable, Sequence
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import axis_name, cell_text

Shape = tuple[int, ...]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
FLOAT = np.dtype(np.float64)

# Once a block this large has been freed, the C library keeps smaller ones for reuse. Until then it hands
# each call's memory back to the system, which can take as long as the arithmetic. The block is never touched.
# It must be under 32 MiB to count, and twice its size must hold a pass of ResNet-18.
np.empty(31 << 20, np.uint8)


def as_tensor(values: ArrayLike, name: str = "The input") -> Floats:
    """Finite float64 values. The masked cells of a masked array are holes, and read 0 (Remark 1)."""
    if type(values) is np.ndarray and values.dtype is FLOAT and values.ndim:
        flat = values.ravel("K")  # One dot product is the quickest proof that all is finite.
        if flat.size and isfinite(np.vdot(flat, flat)):
            return values
    try:
        given = values.filled(0) if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
        tensor = given.real.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a box of numbers, with rows of equal length.") from None
    if tensor.ndim == 0 or tensor.size == 0:
        raise InputError(f"{name} needs at least one axis and one cell.")
    if given.dtype.kind == "c":
        cell = first_cell(given.imag != 0)
        raise InputError(f"{name} has complex values, as at cell {cell}. Use the real part or the magnitude.")
    if not (finite := np.isfinite(tensor)).all():
        raise InputError(
            f"{name} has {tensor[~finite][0]} at cell {first_cell(~finite)}. Every value must be finite."
        )
    return tensor


def first_cell(mask: Mask) -> str:
    """The first true cell in reading order, as the paper would write it."""
    return cell_text(int(i) + 1 for i in np.unravel_index(mask.argmax(), mask.shape))


def whole_numbers(values: Iterable[Any], name: str, least: int) -> Shape:
    """One whole number per axis, none below `least`."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"The {name} needs one whole number per axis, as in (6, 7), but it is {values!r}.")
    numbers = tuple(values)
    for axis, number in enumerate(numbers):
        if not isinstance(number, (int, np.integer)) or int(number) < least:
            raise InputError(
                f"The {name} is {number} on {axis_name(axis)}. Make it a whole number, {least} or more."
            )
    return tuple(map(int, numbers))


def as_shape(shape: Sequence[int], name: str = "input's size") -> Shape:
    sizes = whole_numbers(shape, name, least=1)
    if not sizes:
        raise InputError(f"The {name} needs at least one axis.")
    limits.ARRAY_RANK.check(len(sizes), f"The {name}")
    return sizes


def per_axis(value: int | Sequence[int], rank: int, name: str, least: int) -> Shape:
    """One number for all axes, or one for each."""
    numbers = whole_numbers(value if isinstance(value, Iterable) else [value] * rank, name, least)
    if len(numbers) != rank:
        raise InputError(
            f"The {name} has {len(numbers)} entries, but the input has {rank} axes. Give one per axis."
        )
    return numbers
