"""What every reader returns: the values, what was decided on the way, and what can be decided otherwise."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import counted, number_text, shape_text

Preview = tuple[tuple[tuple[str, bool], ...], ...]  # A table's first cells: each text, and if it is skipped.
YES_OR_NO = {True: "Yes", False: "No"}


class Options(TypedDict, total=False):
    """How to read a file. What is left out, or None, is told from the file."""

    guess: bool  # Where there is a doubt, take the likeliest reading and note it, rather than refuse.
    header: bool | None  # Whether the first row, below any titles, names the columns.
    corner: bool | None  # False never takes a row such as "Sample, 1, 2, 3" for a header unasked.
    names: bool | None  # Whether the first column names the rows.
    totals: bool | None  # Whether a last row or column that is named like a total is one, and so is skipped.
    decimal: str | None  # "." or ",".
    sheet: str | None  # Of a workbook.
    variable: str | None  # Of an .npz or .mat file.
    unsaved: (
        bool | None
    )  # Whether a workbook's last rows or columns are skipped if their formulas have no values.
    frames: str | None  # Of a TIFF stack: "all" or "first".


@dataclass(frozen=True)
class Choice:
    """To read the file another way, pass `argument=` one of `options`, which maps each to its label."""

    argument: str
    label: str
    value: bool | int | str
    options: Mapping[Any, str]


class FileError(InputError):
    """A refusal, with the choices made until then: another choice may mend it."""

    choices: tuple[Choice, ...] = ()
    preview: Preview | None = None


class Account:
    """What a reader notes and chooses while it reads. `given` holds the caller's own choices."""

    def __init__(self, **given: Any) -> None:
        self.given = given
        self.notes: list[str] = []
        self.choices: dict[str, Choice] = {}
        self.preview: Preview | None = None

    def choose(
        self, argument: str, label: str, options: Mapping[Any, str], likeliest: Any, doubt: str = ""
    ) -> Any:
        """The caller's choice, or else the likeliest. Where there is a doubt, that needs `guess`."""
        given: Any = self.given.get(argument)
        value = given if given in list(options) else likeliest
        self.choices[argument] = Choice(argument, label, value, options)
        ways = " or ".join(f"{argument}={option!r}" for option in list(options)[:10])
        if given not in (None, value):
            raise InputError(f"{argument}={given!r} does not fit this file. Pass {ways}.")
        if doubt and given is None:
            if not self.given.get("guess"):
                raise InputError(f"{doubt} Pass {ways}.")
            self.notes.append(f"{doubt} The guess is “{label}: {options[value]}”.")
        return value

    def closed(self) -> tuple[tuple[str, ...], tuple[Choice, ...], Preview | None]:
        return tuple(dict.fromkeys(self.notes)), tuple(self.choices.values()), self.preview


@contextmanager
def accounting(known: type, options: Mapping[str, Any]) -> Iterator[Account]:
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"There is no option {min(unknown)!r}, only {', '.join(known.__annotations__)}.")
    account = Account(**options)
    try:
        yield account
    except InputError as error:
        refusal = FileError(str(error))
        _, refusal.choices, refusal.preview = account.closed()
        raise refusal from None


@contextmanager
def decoding(if_damaged: str) -> Iterator[None]:
    """Libraries report a damaged file with errors of every kind."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(if_damaged) from error


@dataclass(frozen=True, eq=False)
class Reading:
    """The values, and one sentence for each thing that was skipped, changed or decided on the way."""

    values: Floats
    kind: Literal["picture", "table", "array", "sound", "scan"]
    notes: tuple[str, ...] = ()
    choices: tuple[Choice, ...] = ()
    preview: Preview | None = None
    spacing: tuple[float, ...] = ()  # How long a cell is along each of the first axes, if the file says,
    unit: str = ""  # and in what: "s", "mm", …

    @property
    def summary(self) -> str:
        """Plain text. It may quote the file, so never show it as markup."""
        values = self.values
        size = shape_text(values.shape)
        article = "an" if size.startswith("8") or values.shape[0] in (11, 18) else "a"
        listed = ("a sound", "sample") if self.kind == "sound" else ("a list", "number")
        what = f"{listed[0]} of {counted(values.size, listed[1])}" if values.ndim == 1 else None
        span = f"from {number_text(values.min())} to {number_text(values.max())}"
        return " ".join([f"Read {what or f'{article} {size} {self.kind}'}, with values {span}.", *self.notes])


def quoted(text: str, most: int = 40) -> str:
    """A piece of the user's text, short enough for a message.

    >>> quoted("a long\\ttitle", most=8)
    '"a long…"'
    """
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= most else f'"{text[: most - 1].rstrip()}…"'
