"""One cell's text as a number, however its decimals and thousands are marked."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers.reading import Account, quoted

Place = Callable[[int], str]  # Where the cell with this position in the list is, as in "row 2, column 3".

SPACERS = " \u00a0\u2009\u202f'’"  # Between thousands, in either style.
MARKS = {".": "Point, as in 2.5", ",": "Comma, as in 2,5"}
TRUTH = {"true": 1.0, "false": 0.0}
MISSING = re.compile(r"[-+]?(nan|inf(inity)?|∞)|n/?a|null|none|#[a-z/0]+[!?]|#n/a", re.IGNORECASE)
COMPLEX = re.compile(r"[-+(\d.e ]*[\d.][ij]\)?")
FRACTION = re.compile(r"([-+]?\d{1,15})/(\d{1,15})")
UNUSUAL = re.compile(r"[^0-9eE+\-.]")


class Style:
    """A way to write numbers: 1,234.5 or 1.234,5."""

    def __init__(self, decimal: str, thousands: str) -> None:
        whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}{SPACERS}]\d{{3}})++|\d++)"
        self.pattern = re.compile(rf"[-+]?(?:{whole}(?:[{decimal}]\d*+)?|[{decimal}]\d++)(?:[eE][-+]?\d++)?")
        self.plain = str.maketrans(decimal, ".", thousands + SPACERS)

    def read(self, cell: str) -> float | None:
        if self.pattern.fullmatch(cell):
            return float(cell.translate(self.plain))
        if (fraction := FRACTION.fullmatch(cell)) and int(fraction[2]):
            return int(fraction[1]) / int(fraction[2])
        return TRUTH.get(cell.lower())


POINT, COMMA = Style(".", ","), Style(",", ".")


def is_value(cell: str) -> bool:
    """Whether a cell is a number, or stands where one is missing. Such a cell is never a heading."""
    return POINT.read(cell) is not None or COMMA.read(cell) is not None or bool(MISSING.fullmatch(cell))


def read_numbers(cells: Sequence[str], place: Place, account: Account, point_is_sure: bool = True) -> Floats:
    """The cells' values, all in one style. A table with semicolons cannot be sure of "1.234".

    >>> read_numbers(["1.234", "2,5", "1/4"], str, Account()).tolist()
    [1234.0, 2.5, 0.25]
    """
    point_is_sure = point_is_sure and account.given.get("decimal") != ","
    limits.CELLS.check(len(cells), "The text")
    if point_is_sure and not UNUSUAL.search("".join(cells)):
        try:  # Plain numbers, as nearly all large tables have, are left to NumPy.
            return np.array(cells, np.float64)
        except ValueError:
            pass
    distinct = dict.fromkeys(cells)
    by_point, by_comma = ({cell: style.read(cell) for cell in distinct} for style in (POINT, COMMA))

    def first(test: Callable[[str], bool]) -> str | None:
        return next(filter(test, distinct), None)

    def found(cell: str) -> str:
        return f"{quoted(cell)} at {place(cells.index(cell))}"

    if (broken := first(lambda cell: by_point[cell] is None and by_comma[cell] is None)) is not None:
        raise InputError(cell_fault(broken, place(cells.index(broken))))
    needs_comma = first(lambda cell: by_point[cell] is None)
    needs_point = first(lambda cell: by_comma[cell] is None)
    if needs_comma and needs_point:
        raise InputError(
            f"{found(needs_comma)} has a decimal comma, but {found(needs_point)} has a decimal point. "
            "Use one of the two throughout."
        )
    unsure = first(lambda cell: by_point[cell] != by_comma[cell] and ("," in cell or not point_is_sure))
    comma = bool(needs_comma)
    if unsure and not needs_comma and not needs_point:
        doubt = f"{found(unsure)} is ambiguous: its mark may separate thousands or decimals."
        # Three decimals would be in every cell, but thousands are only in the large ones.
        likely = "," in unsure and (not point_is_sure or all("," in cell for cell in distinct))
        comma = account.choose("decimal", "Decimal mark", MARKS, "," if likely else ".", doubt) == ","
    if first(lambda cell: "," in cell):
        account.notes.append("Commas are decimal marks." if comma else "Commas separate thousands.")
    elif comma and first(lambda cell: "." in cell):
        account.notes.append("Points separate thousands.")
    return np.array(list(map((by_comma if comma else by_point).get, cells)), np.float64)


def check_commas(row: str, place: str) -> None:
    """Where commas separate cells, "1,000" and "2,05" are more likely one number than two."""
    if ",0" in row and (split := re.search(r"(?<![\d.])\d++,0\d+", row)) and not re.match(r"\s*0\d", row):
        raise InputError(
            f"{quoted(split[0])} in {place} is ambiguous: it may be one number or two. "
            "Write decimals with a point and thousands without a mark, or put a space after the comma."
        )


def cell_fault(cell: str, place: str) -> str:
    if not cell:
        return f"The cell at {place} is empty. Fill it in; write 0 for zero."
    if MISSING.fullmatch(cell):
        return f"The cell at {place} is {quoted(cell)}. Every value must be a finite number."
    if COMPLEX.fullmatch(cell):
        return f"The cell at {place} is complex, {quoted(cell)}. Use the real part or the magnitude."
    return f"The cell at {place} is {quoted(cell)}, which is not a number. Write it as in -2.5, 1e-3 or 1/9."
