"""A guide's file as numbered lines, so that a mistake can say where it is."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers.text import decoded

FRONT_MATTER = re.compile(r"\A---\n.*?\n---$", re.DOTALL | re.MULTILINE)  # Some editors add it.
FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")
STEP = re.compile(r"## +\S")


class Line(NamedTuple):
    file: Path
    number: int
    text: str
    is_code: bool = False

    def matches(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return None if self.is_code else pattern.match(self.text)


class Mistake(InputError):
    def __init__(self, line: Line, message: str) -> None:
        super().__init__(f"{line.file}, line {line.number}: {message}")


@contextmanager
def blaming(line: Line) -> Iterator[None]:
    try:
        yield
    except Mistake:
        raise
    except InputError as error:
        raise Mistake(line, str(error)) from None


def read_lines(file: Path) -> list[Line]:
    with blaming(Line(file, 1, "")):
        limits.GUIDE_BYTES.check(file.stat().st_size, "The file")
        text = re.sub(r"\r\n?", "\n", decoded(file.read_bytes())).replace("\N{NO-BREAK SPACE}", " ")
    text = FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    lines, fence = [], ""
    for number, each in enumerate(text.split("\n"), 1):
        lines.append(Line(file, number, each, bool(fence)))
        if found := FENCE.match(each):
            fence = ("" if found[1].startswith(fence) else fence) if fence else found[1]
    return lines


def sections(lines: list[Line]) -> list[list[Line]]:
    """What stands before the first step, and then each step from its heading on."""
    starts = [n for n, line in enumerate(lines) if line.matches(STEP)]
    return [lines[start:end] for start, end in zip([0, *starts], [*starts, None], strict=True)]
