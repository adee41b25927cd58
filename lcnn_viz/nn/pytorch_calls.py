"""Which layer a call of PyTorch becomes. Text is read and never run, and PyTorch is not needed."""

import ast
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.arguments import NEEDED, Sizes, Word
from lcnn_viz.nn.calls import Arriving, Call, Signature
from lcnn_viz.nn.layer import Layer, Made
from lcnn_viz.nn.layers import LAYERS

__all__ = ["EXAMPLE", "SIGNATURES", "Call", "heard", "literal", "made_by", "read_call", "read_calls"]

SIGNATURES: dict[str, tuple[Signature, type[Layer]]] = {
    name: (signature, layer)
    for layer in LAYERS
    for signature in vars(layer).get("pytorch", ())
    for name in signature.names
}
EXAMPLE = "nn.Conv2d(3, 8, 3, stride=2, padding=1)"
_BARE_WORDS = {  # A printout writes these without quotes.
    word: word
    for signature, _ in SIGNATURES.values()
    for argument in signature.arguments.values()
    if isinstance(argument, Word | Sizes)
    for word in argument.words
}
_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}
_OPENING = re.compile(r"\b(?<!class )(?:([A-Z]\w*)|(?:F|functional)\.(\w+)) *\(")


def read_call(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Call:
    """A module such as "Conv2d" or a function such as "relu", with its arguments checked as PyTorch would.

    An argument may still be an expression of Python's `ast`.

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
        value = literal(given, _BARE_WORDS, key) if isinstance(given, ast.expr) else given
        value = tuple(value) if isinstance(value, list | tuple) else value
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


def read_calls(text: str) -> list[Call]:
    """The layers in a line, a Sequential, a model's `__init__`, or what `print(model)` shows."""
    limits.CODE_CHARACTERS.check(len(text), "The code")
    calls = [_parsed(name, source) for name, source in _sources(re.sub(r"#.*", "", text))]
    if not calls:
        raise InputError(f"That has no layer of PyTorch in it. Write one such as {EXAMPLE}.")
    return calls


def literal(node: ast.expr, names: Mapping[str, Any] = {}, what: str = "each argument") -> Any:
    """A literal, one of these names, or arithmetic such as 16 * 5 * 5."""
    try:
        return _value(node, names)
    except (ValueError, TypeError, ArithmeticError, RecursionError):
        raise InputError(f"Write {what} out in numbers. The line is read, and never run.") from None


def _value(node: ast.expr, names: Mapping[str, Any]) -> Any:
    match node:
        case ast.Name(name) if name in names:
            return names[name]
        case ast.Tuple(entries) | ast.List(entries):
            return tuple(_value(each, names) for each in entries)
        case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
            result = _ARITHMETIC[type(sign)](*(float(_value(each, names)) for each in (left, right)))
            return int(result) if result.is_integer() else result
    return ast.literal_eval(node)


def _sources(text: str) -> Iterator[tuple[str, str]]:
    """Each layer's name and its call. A printout is not Python as a whole, but each of its layers is."""
    end = 0
    while found := _OPENING.search(text, end):
        name, function, is_first, end = *found.groups(), not end, found.end()
        if function:
            raise InputError(
                f"F.{function} is a function. Write it as a layer, such as nn.ReLU() or {EXAMPLE}."
            )
        holds_layers = re.compile(r"\s*\(\w+\):").match(text, end)
        if holds_layers and not is_first and name != "Sequential":
            raise InputError(f"A printout does not say how {name} joins its layers. Paste them one by one.")
        if not holds_layers and name not in ("Sequential", "OrderedDict"):
            depth = 1
            while depth and end < len(text):
                depth, end = depth + {"(": 1, ")": -1}.get(text[end], 0), end + 1
            yield name, text[found.start() : end]


def _parsed(name: str, source: str) -> Call:
    try:
        node = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        node = None
    if not isinstance(node, ast.Call):
        raise InputError(f"That {name}(…) is not Python. Check its brackets and commas, as in {EXAMPLE}.")
    keywords = {each.arg or "**": each.value for each in node.keywords}
    if len(keywords) < len(node.keywords):
        raise InputError(f"{name} is given an argument twice. Remove one.")
    return read_call(name, node.args, keywords)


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
        elif key not in ("device", "dtype"):
            raise InputError(f"{name} has no {key}. {takes}")
    if missing := [key for key in names if signature.arguments[key].default is NEEDED and key not in given]:
        raise InputError(f"{name} needs {' and '.join(missing)}.")
    return given
