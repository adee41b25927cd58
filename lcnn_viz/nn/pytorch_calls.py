"""Which layer a call of PyTorch becomes. PyTorch itself is not needed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.arguments import NEEDED
from lcnn_viz.nn.calls import Arriving, Call, Signature
from lcnn_viz.nn.layer import Layer, Made
from lcnn_viz.nn.layers import LAYERS

PASSED_OVER = ("device", "dtype")  # Any layer takes these, and they do not change what it is.
SIGNATURES: dict[str, tuple[Signature, type[Layer]]] = {
    name: (signature, layer)
    for layer in LAYERS
    for signature in vars(layer).get("pytorch", ())
    for name in signature.names
}


def read_call(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Call:
    """A module such as "Conv2d" or a function such as "relu", with its arguments checked as PyTorch would.

    >>> call = read_call("Conv2d", (3, 8, (3, 3), 2), {"padding": "valid"})
    >>> call.family, call.per_axis("stride"), call["groups"], str(call)
    ('Conv#d', (2, 2), 1, 'nn.Conv2d(3, 8, kernel_size=3, stride=2)')
    """
    family = re.sub(r"[123]d$", "#d", name.strip("_"))
    if family not in SIGNATURES or "#" in name:
        is_module = name[:1].isupper()
        known = [each.replace("#", "2") for each in SIGNATURES if each[0].isupper() == is_module]
        raise InputError(
            f"{name[:40]} is not a {'layer' if is_module else 'function'} that can be read here. "
            f"These are: {', '.join(known)}."
        )
    (signature, layer), rank = SIGNATURES[family], int(name.strip("_")[-2]) if "#" in family else 0
    arguments = {}
    for key, given in _by_name(name, args, kwargs, signature).items():
        argument = signature.arguments[key]
        value = tuple(given) if isinstance(given, list | tuple) else given
        is_left_out = argument.default is None and (value is None or (isinstance(value, tuple) and not value))
        arguments[key] = None if is_left_out else argument.checked(value, key, rank)
    call = Call(family, signature, rank, arguments)
    layer.check_call(call)
    return call


def made_by(call: Call) -> Made:
    call.check_fixed()
    return SIGNATURES[call.family][1].from_pytorch(call)


def heard(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Made, list[Arriving]] | None:
    """The layer for a call of a running model, and the tensors that it reads. None if we have no such layer.

    Among the arguments, an Arriving stands for each tensor that follows from the input. Others are arrays.
    """
    try:
        call = read_call(name, args, kwargs)
        return (made_by(call), call.reads) if call.reads else None
    except InputError:
        return None


def _by_name(
    name: str, args: Sequence[Any], kwargs: Mapping[str, Any], signature: Signature
) -> dict[str, Any]:
    """The call's arguments, matched with the signature as Python would match them."""
    names = list(signature.arguments)
    takes = f"It takes: {', '.join(names) or 'none'}."
    if names[-1:] == ["shape"] and len(args) > len(names):  # As in x.view(-1, 400).
        args = [*args[: len(names) - 1], args[len(names) - 1 :]]
    if len(args) > len(names):
        raise InputError(f"{name} has too many arguments. {takes}")
    given = dict(zip(names, args, strict=False))
    for key, value in kwargs.items():
        if key in given:
            raise InputError(f"{name} is given {key} twice. Remove one.")
        if key in names:
            given[key] = value
        elif key not in PASSED_OVER:
            raise InputError(f"{name} has no {key}. {takes}")
    if missing := [key for key in names if signature.arguments[key].default is NEEDED and key not in given]:
        raise InputError(f"{name} needs {' and '.join(missing)}.")
    return given
