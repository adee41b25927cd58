"""MATLAB's display of an array: pages above rank 2, a common factor, and wide rows cut into groups."""

import re
from collections.abc import Iterator

import numpy as np

from lcnn_viz.core.arrays import Floats, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers.reading import Account, Reading
from lcnn_viz.data.readers.tables import find_table

PAGE = re.compile(r"^ *+\w*+\(:,:((?:,\d{1,7}){1,30})\) *=.*$", re.MULTILINE)
# "1.0e+03 *", or the Live Editor's "10³ ×", which is copied as "10^3 ×" or "103 ×".
FACTOR = re.compile(r"^ *+(?:1\.0+e|10\^?)([-+⁻]?[\d⁰¹²³⁴-⁹]{1,3}) *+[*×] *$", re.MULTILINE)
RAISED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
PROMPT = re.compile(r"^ *+(?:>>|\w++ *+=).*$", re.MULTILINE)
COLUMNS = re.compile(r"^ *+Columns? \d+(?: (?:through|and) \d+)?:? *$", re.MULTILINE)
DISPLAY = re.compile("|".join(each.pattern for each in (PAGE, FACTOR, COLUMNS)), re.MULTILINE)


def read_display(text: str) -> Reading:
    """
    >>> read_display("A(:,:,1) =\\n 1 2\\nA(:,:,2) =\\n 1.0e+03 *\\n 3 4").values[0]
    array([[1.e+00, 3.e+03],
           [2.e+00, 4.e+03]])
    """
    pages = [_page(part, row) for part, row in _parts(PAGE, text, 1)]
    places = [tuple(map(int, numbers[1:].split(",")))[::-1] for numbers in PAGE.findall(text)] or [()]
    counts = places[-1]
    every_place = (tuple(i + 1 for i in place) for place in np.ndindex(counts))
    complete = np.prod(counts, dtype=float) == len(pages) and places == list(every_place)
    if not complete or len({page.shape for page in pages}) > 1:
        raise InputError("Some of MATLAB's pages are missing, or differ in size. Copy the whole array.")
    values = np.stack(pages, axis=-1).reshape(*pages[0].shape, *counts[::-1], order="F")
    notes = ("Multiplied by MATLAB's common factor.",) if FACTOR.search(text) else ()
    return Reading(as_tensor(values, "The array"), "array", notes)


def _page(text: str, first_row: int) -> Floats:
    factor = FACTOR.search(text)
    account = Account(header=False, names=False)
    parts = _parts(COLUMNS, PROMPT.sub("", FACTOR.sub("", text)), first_row)
    tables = [find_table(part.split("\n"), account, first_row=row) for part, row in parts]
    groups = [table.numbers(table.body, table.columns, account) for table in tables]
    if len({len(group) for group in groups}) > 1:
        raise InputError(f"The groups of columns from row {first_row} on differ in height. Copy all of them.")
    return np.hstack(groups) * (float(f"1e{factor[1].translate(RAISED)}") if factor else 1.0)


def _parts(heading: re.Pattern[str], text: str, first_row: int) -> Iterator[tuple[str, int]]:
    """The text under each heading, with the number of its first row; all of it if there is no heading."""
    found = list(heading.finditer(text))
    starts = [each.end() for each in found] or [0]
    done = 0
    for start, stop in zip(starts, [*(each.start() for each in found[1:]), len(text)], strict=True):
        first_row += text.count("\n", done, start)
        done = start
        yield text[start:stop], first_row
