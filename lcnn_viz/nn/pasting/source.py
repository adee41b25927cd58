"""The pasted text as a syntax tree, and refusals that name its lines."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from textwrap import dedent

from lcnn_viz.core.errors import InputError

PRINTED_NAME = re.compile(r"^\s*\(\w+\): *", re.MULTILINE)
PRINTED_WORD = re.compile(r"=([a-z]+)\b(?!['\"])")  # As in padding=same.
PRINTED_CLASS = re.compile(r"\b(?!Sequential\b)(\w+)\(\s*\([\w-]+\):")
PASTE_THE_CLASS = "Paste the whole class, with its forward."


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
