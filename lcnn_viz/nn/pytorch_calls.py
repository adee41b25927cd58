"""Calls such as nn.Conv2d(3, 8, 3), read and written as text. Nothing is run, and PyTorch is not needed."""

import ast
import operator
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.padding import PADDING_MODES

NEEDED = ...
_KERNEL = {"in_channels": NEEDED, "out_channels": NEEDED, "kernel_size": NEEDED, "stride": 1, "padding": 0}
_POOL = {"kernel_size": NEEDED, "stride": None, "padding": 0}
_IN_PLACE = {"inplace": False}
SIGNATURES: dict[str, Mapping[str, Any]] = {
    "Conv#d": {**_KERNEL, "dilation": 1, "groups": 1, "bias": True, "padding_mode": "zeros"},
    "ConvTranspose#d": {**_KERNEL, "output_padding": 0, "groups": 1, "bias": True, "dilation": 1},
    "MaxPool#d": {**_POOL, "dilation": 1, "return_indices": False, "ceil_mode": False},
    "AvgPool#d": {**_POOL, "ceil_mode": False, "count_include_pad": True},
    "AdaptiveAvgPool#d": {"output_size": NEEDED},
    "AdaptiveMaxPool#d": {"output_size": NEEDED},
    "ZeroPad#d": {"padding": NEEDED},
    "BatchNorm#d": {
        "num_features": NEEDED,
        "eps": 1e-5,
        "momentum": 0.1,
        "affine": True,
        "track_running_stats": True,
        "bias": True,
    },
    "Upsample": {"size": None, "scale_factor": None, "mode": "nearest", "align_corners": None},
    "Flatten": {"start_dim": 1, "end_dim": -1},
    "Linear": {"in_features": NEEDED, "out_features": NEEDED, "bias": True},
    "Dropout": {"p": 0.5, **_IN_PLACE},
    "Softmax": {"dim": None},
    "LeakyReLU": {"negative_slope": 0.01, **_IN_PLACE},
    "ELU": {"alpha": 1.0, **_IN_PLACE},
    "GELU": {"approximate": "none"},
    **dict.fromkeys(("ReLU", "ReLU6", "SiLU", "Hardsigmoid", "Hardswish"), _IN_PLACE),
    **{name: {} for name in ("Tanh", "Sigmoid", "Identity")},
}
"""Each layer's arguments in PyTorch's order, with their defaults. # stands for the number of axes."""
PER_AXIS = {
    "kernel_size": 1,
    "stride": 1,
    "padding": 0,
    "dilation": 1,
    "output_padding": 0,
    "output_size": 1,
    "scale_factor": 1,
}
COUNTS = ("in_channels", "out_channels", "groups", "in_features", "out_features", "num_features")
WORDS = {
    "padding": ("same", "valid"),
    "padding_mode": PADDING_MODES,
    "mode": ("nearest", "linear", "bilinear", "trilinear"),
    "approximate": ("none", "tanh"),
}
EXAMPLE = "nn.Conv2d(3, 8, 3, stride=2, padding=1)"
_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}
_OPENING = re.compile(r"\b(?<!class )(?:([A-Z]\w*)|(?:F|functional)\.(\w+)) *\(")


@dataclass(frozen=True)
class Call:
    """One layer. `call[name]` is an argument or its default; per-axis ones are in PyTorch's order of axes.

    >>> (call,) = read_calls("self.conv1 = torch.nn.Conv2d(3, 8, (3, 3), 2, padding='valid')")
    >>> call.family, call.per_axis("stride"), call["groups"], str(call)
    ('Conv#d', (2, 2), 1, 'nn.Conv2d(3, 8, kernel_size=3, stride=2)')
    """

    family: str
    rank: int  # 0 if its name does not say.
    arguments: Mapping[str, Any]

    @property
    def name(self) -> str:
        return self.family.replace("#", str(self.rank))

    def __getitem__(self, name: str) -> Any:
        """A tuple of equal numbers is given as one."""
        value = self.arguments.get(name, SIGNATURES[self.family][name])
        return value[0] if isinstance(value, tuple) and len(set(value)) == 1 else value

    def per_axis(self, name: str) -> Shape:
        return self[name] if isinstance(self[name], tuple) else (self[name],) * self.rank

    def __str__(self) -> str:
        written = (
            repr(self[name]) if name in COUNTS and default is NEEDED else f"{name}={self[name]!r}"
            for name, default in SIGNATURES[self.family].items()
            if self[name] != default
        )
        return f"nn.{self.name}({', '.join(written)})".replace("'", '"')


def read_calls(text: str) -> list[Call]:
    """The layers in a line, a Sequential, a model's `__init__`, or what `print(model)` shows."""
    limits.CODE_CHARACTERS.check(len(text), "The code")
    calls = [_call(name, source) for name, source in _sources(re.sub(r"#.*", "", text))]
    if not calls:
        raise InputError(f"That has no layer of PyTorch in it. Write one such as {EXAMPLE}.")
    return calls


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


def _call(name: str, source: str) -> Call:
    family = re.sub(r"[123]d$", "#d", name)
    if family not in SIGNATURES:
        known = ", ".join(each.replace("#", "2") for each in SIGNATURES)
        raise InputError(f"{name[:40]} is not a layer that can be read here. These are: {known}.")
    rank, given = 0 if family == name else int(name[-2]), _by_name(name, source, SIGNATURES[family])
    call = Call(family, rank, {each: _argument(each, value, family, rank) for each, value in given.items()})
    _check_together(call)
    return call


def _by_name(name: str, source: str, signature: Mapping[str, Any]) -> dict[str, ast.expr]:
    """The call's arguments, matched with the signature as Python would match them."""
    try:
        node = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        node = None
    if not isinstance(node, ast.Call):
        raise InputError(f"That {name}(…) is not Python. Check its brackets and commas, as in {EXAMPLE}.")
    if len(node.args) > len(signature):
        raise InputError(f"{name} has too many arguments. It takes: {', '.join(signature) or 'none'}.")
    given = dict(zip(signature, node.args, strict=False))
    for keyword in node.keywords:
        if keyword.arg in given:
            raise InputError(f"{name} is given {keyword.arg} twice. Remove one.")
        if keyword.arg and keyword.arg in signature:
            given[keyword.arg] = keyword.value
        elif keyword.arg not in ("device", "dtype"):
            raise InputError(
                f"{name} has no {keyword.arg or '**'}. It takes: {', '.join(signature) or 'none'}."
            )
    if missing := [each for each, default in signature.items() if default is NEEDED and each not in given]:
        raise InputError(f"{name} needs {' and '.join(missing)}.")
    return given


def _argument(name: str, node: ast.expr, family: str, rank: int) -> Any:
    """The value, if it is one that PyTorch takes there."""
    try:
        value, default = _value(node), SIGNATURES[family][name]
    except (ValueError, TypeError, ArithmeticError, RecursionError):
        raise InputError(f"Write {name} out in numbers. The line is read, and never run.") from None
    words = WORDS.get(name, ()) if name != "padding" or family == "Conv#d" else ()
    if value in words or (value is None and default is None):
        return 0 if value == "valid" else value
    if name in PER_AXIS or name in COUNTS:
        return _whole_numbers(name, value, 2 * rank if family == "ZeroPad#d" else rank, words)
    if words:
        raise InputError(f"Write {name} as one of: {', '.join(words)}.")
    if not isinstance(value, int | float):
        raise InputError(f"Write {name} as {'True or False' if isinstance(default, bool) else 'a number'}.")
    return value


def _whole_numbers(name: str, value: Any, count: int, words: tuple[str, ...]) -> int | Shape:
    least, several = PER_AXIS.get(name, 1), isinstance(value, tuple) and name in PER_AXIS
    numbers = value if several else (value,)
    if not numbers or not all(
        isinstance(n, int | float) and least <= n < 1e9 and n % 1 == 0 for n in numbers
    ):
        others = f", or {' or '.join(words)}" if words else ""
        raise InputError(f"Write {name} in whole numbers, from {least} to less than a billion{others}.")
    if count and len(numbers) not in (1, count):
        raise InputError(f"{name} has {len(numbers)} numbers. Give one for all, or {count}.")
    return tuple(map(int, numbers)) if several else int(value)


def _value(node: ast.expr) -> Any:
    """A literal, or arithmetic such as 16 * 5 * 5. A printout writes some words without quotes."""
    match node:
        case ast.Name(word) if any(word in words for words in WORDS.values()):
            return word
        case ast.Tuple(entries) | ast.List(entries):
            return tuple(map(_value, entries))
        case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
            return _ARITHMETIC[type(sign)](*(float(_value(each)) for each in (left, right)))
    return ast.literal_eval(node)


def _check_together(call: Call) -> None:
    """What PyTorch itself refuses."""
    if not call.family.startswith("Conv"):
        return
    for name in ("in_channels", "out_channels"):
        if call[name] % call["groups"]:
            raise InputError(f"{name} is {call[name]}, which {call['groups']} groups cannot share evenly.")
    if call["padding"] == "same" and call["stride"] != 1:
        raise InputError('PyTorch takes padding="same" only with stride 1. Give the padding in numbers.')
