"""How one example's values are laid out: rows are folded into pictures, and channels go last."""

import re
from math import isqrt, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Shape, whole_numbers
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.data.readers.reading import Account

FAMILIAR = (28, 28), (32, 32, 3)  # MNIST's rows and CIFAR's are folded unasked.
CLEARLY = 0.9  # A layout is clearly the smoother one below this share of the other's roughness.


def laid_out(inputs: NDArray[Any], account: Account) -> NDArray[Any]:
    """
    >>> laid_out(np.zeros((5, 3, 8, 8)), Account()).shape, laid_out(np.zeros((5, 3072)), Account()).shape
    ((5, 8, 8, 3), (5, 32, 32, 3))
    """
    if inputs.dtype.kind not in "biuf" or inputs.ndim < 2:  # data_set says what is wrong.
        return inputs
    if shape := _wanted_shape(inputs, account):
        if len(shape) == 3 and shape[2] == 3 and _has_planes(inputs, shape, account):
            account.notes.append(f"Folded each example into {shape_text(shape)}: red, then green, then blue.")
            return _from_planes(inputs, shape)
        account.notes.append(f"Folded each example into {shape_text(shape)}, row by row.")
        inputs = inputs.reshape(len(inputs), *shape)
    return inputs if "channels" in account.choices else _channels_last(inputs, account)


def _wanted_shape(inputs: NDArray[Any], account: Account) -> Shape | None:
    """A row that would fill a square picture, grey or in colour, is offered that shape."""
    cells, given = prod(inputs.shape[1:]), account.given.get("shape")
    pictures = (isqrt(cells),) * 2, (isqrt(cells // 3),) * 2 + (3,)
    square = next((shape for shape in pictures if prod(shape) == cells and shape[0] > 1), None)
    if square and inputs.ndim == 2 and given in (None, "flat", name := "x".join(map(str, square))):
        options = {"flat": f"A row of {cells}", name: shape_text(square)}
        given = account.choose("shape", "Each example is", options, name if square in FAMILIAR else "flat")
    if given in (None, "flat"):
        return None
    lengths = [int(n) for n in re.findall(r"\d{1,9}", given)] if isinstance(given, str) else given
    if prod(shape := whole_numbers(lengths, "shape", least=1)) != cells:
        raise InputError(f"Each example has {cells:,} values, which do not fill {given!r}. Change the shape.")
    return shape


def _has_planes(inputs: NDArray[Any], shape: Shape, account: Account) -> bool:
    """Pictures are smooth, so the right layout has the smaller steps between neighbours."""
    some = inputs[:: len(inputs) // 100 + 1].astype(np.float32)
    by_plane, by_pixel = map(_roughness, (_from_planes(some, shape), some.reshape(len(some), *shape)))
    if account.given.get("shape") is None:  # As CIFAR has them, unless they clearly are not.
        likely = by_pixel >= CLEARLY * by_plane
    else:
        likely = by_plane < CLEARLY * by_pixel
    options = {"first": "One colour after another", "stored": "Pixel by pixel"}
    return bool(account.choose("channels", "A row goes", options, "first" if likely else "stored") == "first")


def _from_planes(inputs: NDArray[Any], shape: Shape) -> NDArray[Any]:
    return np.moveaxis(inputs.reshape(len(inputs), 3, *shape[:2]), 1, -1)


@np.errstate(all="ignore")  # What is not finite is refused afterwards.
def _roughness(pictures: NDArray[Any]) -> float:
    return float(sum(abs(np.diff(pictures, axis=axis)).sum() for axis in (1, 2)))


def _channels_last(inputs: NDArray[Any], account: Account) -> NDArray[Any]:
    """PyTorch keeps them first. A grey picture needs no axis for its one channel."""
    shape = inputs.shape[1:]
    likely = len(shape) >= 3 and shape[0] in (1, 3) and shape[-1] not in (1, 3)
    if len(shape) < 2 or not (likely or account.given.get("channels") == "first"):
        return inputs
    options = {"first": "Its channels", "stored": "Like the others"}
    if account.choose("channels", "An example's first axis is", options, "first") == "stored":
        return inputs
    moved = inputs[:, 0] if shape[0] == 1 else np.moveaxis(inputs, 1, -1)
    account.notes.append(
        f"Its channels come first, so {shape_text(shape)} became {shape_text(moved.shape[1:])}."
    )
    return moved
