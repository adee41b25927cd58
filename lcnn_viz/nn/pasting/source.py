"""The pasted text as a syntax tree, and refusals that name its lines."""

import ast
import operator
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from textwrap import dedent
from typing import Any

from lcnn_viz.core.errors import InputError

PRINTED_NAME = re.compile(r"^\s*\(\w+\): *", re.MULTILINE)
PRINTED_WORD = re.compile(r"=([a-z]+)\b(?!['\"])")  # As in padding=same.
PRINTED_CLASS = re.compile(r"\b(?!Sequential\b)(\w+)\(\s*\([\w-]+\):")
PASTE_THE_CLASS = "Paste the whole class, with its forward."
EXAMPLE = "nn.Conv2d(3, 8, 3, stride=2, padding=1)"
_OPENING = re.compile(r"\b(?<!class )(?:([A-Z]\w*)|(?:F|functional)\.(\w+)) *\(")
_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}


class LineError(InputError):
    """It already names its line."""


def parsed(text: str) -> list[ast.stmt]:
    """What `print` shows of a Sequential becomes Python, line for line."""
    if re.search(r"^\s*class \w", text, re.MULTILINE):
        text = dedent(text)
    elif printed := PRINTED_CLASS.search(text):
        line = text.count("\n", 0, printed.start()) + 1
        raise InputError(
            f"Line {line}: this is a printout of {printed[1]:.40}. It lists the layers, but not how forward "
            f"joins them, nor its F. calls. {PASTE_THE_CLASS}"
        )
    else:
        lines = (line.strip() for line in text.split("\n"))
        if PRINTED_NAME.search(text):
            lines = (PRINTED_NAME.sub("", line) + "," * line.endswith(")") for line in lines)
            lines = (PRINTED_WORD.sub(r'="\1"', line) for line in lines)
        text = "\n".join(lines)
    try:
        return ast.parse(text).body
    except SyntaxError as error:
        raise InputError(f"Line {error.lineno or 1} is not Python: {error.msg}.") from None


def layers_written(text: str) -> Iterator[ast.Call]:
    """Each call that makes a layer, whatever stands between them.

    A box of one line loses the line breaks of what is pasted, so the text as a whole need not be Python.
    """
    for name, source in _sources(re.sub(r"#.*", "", text)):
        try:
            node = ast.parse(source, mode="eval").body
        except (SyntaxError, ValueError):
            node = None
        if not isinstance(node, ast.Call):
            raise InputError(f"That {name}(…) is not Python. Check its brackets and commas, as in {EXAMPLE}.")
        yield node


def _sources(text: str) -> Iterator[tuple[str, str]]:
    """Each layer's name and its call."""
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


def literal(node: ast.expr, names: Mapping[str, Any] = {}) -> Any:
    """A literal, one of these names, or arithmetic such as 16 * 5 * 5."""
    try:
        return _value(node, names)
    except (ValueError, TypeError, ArithmeticError, RecursionError):
        raise InputError("Write each argument out in numbers. The line is read, and never run.") from None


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


@contextmanager
def on_line(line: int) -> Iterator[None]:
    try:
        yield
    except LineError:
        raise
    except InputError as error:
        raise LineError(f"Line {line}: {error}") from None


def code_text(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return f'"{text:.60}{"…" * (len(text) > 60)}"'
