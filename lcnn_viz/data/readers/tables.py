"""Rows of numbers, as spreadsheets save and copy them. Messages count rows and columns as the file does."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile, zip_longest
from typing import NamedTuple

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import NOTATIONS, PAPER, Notation
from lcnn_viz.core.words import counted
from lcnn_viz.data.readers.numbers import MARKS, cell_fault, check_commas, is_value, read_numbers
from lcnn_viz.data.readers.reading import YES_OR_NO, Account, Reading, quoted

SAMPLE = 50  # Rows enough to tell how a table is laid out.
PREVIEW = 8  # Rows and columns.
SPACES = " "
WORD = re.compile(r"[^\W\deE]")
BLANK = re.compile(r'[\s,;|"]*|(?=.*\|)[\s|:+=-]*')  # Or the line under a Markdown table's header.
INDENT = re.compile(r'[ \t,;|"]')
YEARS = re.compile(r"(?:(?:19|20)\d\d ){2,}")
TOTAL = re.compile(r"(?:(?:grand )?totals?|sum|summe|somme|suma|gesamt|(?P<doubtful>mean|average)):?", re.I)
TITLE = re.compile(r"[=:]\s*$|= *\d+[×x]\d+")  # As in "A =", or the Live Editor's "A = 3×3".
SUBTOTAL = re.compile(r"(?:.+ )?(?:sub-?)?totals?:?", re.I)
CORNER = re.compile(r"(?:sample|name|id|row|index|item|label|class|case|subject)s?", re.I)
KERNEL_CELLS = 200  # A table this small is more likely numbers alone than one with a header of numbers.


class Row(NamedTuple):
    number: int
    line: str
    separator: str

    @property
    def cells(self) -> list[str]:
        """Without the empty ones at the end. They are not kept, since a data set has tens of millions."""
        if self.separator == SPACES:
            return self.line.replace('"', " ").split()
        try:
            cells = next(csv.reader([self.line], delimiter=self.separator, skipinitialspace=True))
        except csv.Error:
            raise InputError(f"Row {self.number} has a cell far too long. Check its separators.") from None
        cells = list(map(str.strip, cells))
        while len(cells) > 1 and not cells[-1]:
            cells.pop()
        return cells


class Table(NamedTuple):
    header: list[str]  # The names of `columns`, if they have any.
    body: list[Row]
    columns: range  # Those that are left after margins, row names and totals.
    width: int  # The cells that every row has.

    def numbers(self, rows: list[Row], columns: range, account: Account) -> Floats:
        cells = []
        for row in rows:
            if len(found := row.cells) != self.width:
                _refuse_ragged(self.body[0], row, self.columns.start)
            if (
                row.separator == ","
                and not self.header
                and '"' not in row.line
                and not account.given.get("decimal")
            ):
                check_commas(row.line, f"row {row.number}")
            cells += found[columns.start : columns.stop]

        def place(index: int) -> str:
            return f"row {rows[index // len(columns)].number}, column {columns[index % len(columns)] + 1}"

        return read_numbers(cells, place, account, rows[0].separator != ";").reshape(len(rows), -1)


def read_table(table: Table, account: Account) -> Reading:
    """A matrix; a single row or column is a vector. Our own list of cells is the tensor that it lists."""
    values = as_tensor(table.numbers(table.body, table.columns, account), "The table")
    if notation := _listing_notation(table.header):
        return Reading(
            _listed(values, notation), "array", ("Each row gave a cell's coordinates, then its value.",)
        )
    return Reading(values.ravel() if 1 in values.shape else values, "table", *account.closed())


def listing_header(rank: int, notation: Notation = PAPER) -> list[str]:
    return [*(notation.axis(k, rank) for k in notation.axes(rank)), "value"]


def _listing_notation(header: list[str]) -> Notation | None:
    """That of one of our own lists of cells, if the table is one."""
    rank = len(header) - 1
    return next(
        (each for each in NOTATIONS.values() if rank > 0 and header == listing_header(rank, each)), None
    )


def _listed(rows: Floats, notation: Notation) -> Floats:
    rows = rows[:, [*notation.stored(range(rows.shape[1] - 1)), -1]]
    rows = rows[np.lexsort(rows[:, :-1].T)]
    cells = rows[:, :-1] - notation.base
    shape = [int(last) + 1 for last in cells[-1]]
    whole = (
        min(shape) > 0 and np.prod(shape, dtype=float) == len(rows) and len(shape) <= limits.ARRAY_RANK.most
    )
    if not whole or not np.array_equal(cells.T, np.unravel_index(np.arange(len(rows)), shape, order="F")):
        raise InputError(
            "The table lists cells by their coordinates, but not each exactly once. Use all its rows."
        )
    return rows[:, -1].reshape(shape, order="F").copy()


def find_table(
    lines: list[str], account: Account, separator: str = "", first_row: int = 1, labelled: bool = False
) -> Table:
    """Where the numbers are. In a `labelled` table, words in the first column are labels, not row names."""
    filled = [(n, line) for n, line in enumerate(lines, first_row) if not BLANK.fullmatch(line)]
    separator = separator or _separator([line for _, line in filled[-SAMPLE:]], account)
    rows = [Row(n, line, separator) for n, line in filled]
    numeric = [row for row in rows[-SAMPLE:] if any(map(is_value, row.cells))]
    if not numeric:
        last = f": row {rows[-1].number} is {quoted(rows[-1].line)}" if rows else ""
        raise InputError(f"No rows of numbers were found{last}. Give plain numbers, as in 1, 2.5, -3.")
    width = Counter(len(row.cells) for row in reversed(numeric)).most_common(1)[0][0]
    named = len(numeric) > 1 and all(_starts_with_word(row) for row in numeric[1:])
    start, header = _find_header(rows, width, named, account)
    body = rows[start:]
    margin = _margin(body[:1]) and _margin(body)
    named = named and not labelled and all(map(_starts_with_word, body))
    has_room = len(body[0].cells) > margin + 1 and not _listing_notation(header)
    if has_room and _has_names(header, body, margin, named, account):
        margin += 1
        account.notes.append(f"Skipped column {margin}, which names the rows.")
    table = Table(header[margin:], body, range(margin, len(body[0].cells)), len(body[0].cells))
    table = _without_summaries(table, account) if labelled else _without_totals(table, account)
    _record_skipped(rows[:start], body, table, account)
    if separator != SPACES and len(header) > max(width, table.width):
        place = f"row {body[0].number}, column {table.width + 1}"
        raise InputError(f"{cell_fault('', place)} Or remove its header, {quoted(header[table.width])}.")
    return table


def _separator(lines: list[str], account: Account) -> str:
    """Judged on the rows of numbers, since a title may contain anything."""
    numeric = [line for line in lines if re.search(r"\d", line) and not WORD.search(line)] or lines[-1:]
    unquoted = re.sub(r'"[^"\n]*"', "0", "\n".join(line.strip(" ") for line in numeric))
    if not re.search(r"[,;]\t", unquoted) and re.search(r"\S\t+\S", unquoted):
        return "\t"
    if marks := [mark for mark in ";|" if mark in unquoted]:
        return marks[0]
    if "," in unquoted and not re.search(r"\d +[-+]?\d", unquoted):
        return "\t" if _is_column_of_decimals(lines, account) else ","
    return "," if re.search(r",\s|,,", unquoted) else SPACES


def _is_column_of_decimals(lines: list[str], account: Account) -> bool:
    """Rows such as "2,25" are one number or two. One heading speaks for one, and so do uneven decimals."""
    headings = list(takewhile(WORD.search, lines))
    found = [re.fullmatch(r"\s*[-+]?\d+(?:,(\d+))?\s*", line) for line in lines[len(headings) :]]
    if not found or not all(found) or (headings and "," in headings[-1]):
        return False
    decimals = [each[1] or "" for each in found if each]
    trimmed = not any(each.endswith("0") for each in decimals)
    uneven = trimmed and len(set(map(len, decimals))) > 1
    signs = sum([bool(headings), uneven and len(found) > 2])
    doubt = f"The commas, as in {quoted(lines[-1])}, may mark decimals or separate two columns."
    if signs == 2 or not (headings or uneven):
        doubt = ""
    mark: str = account.choose("decimal", "Decimal mark", MARKS, "," if signs and trimmed else ".", doubt)
    return mark == ","


def _find_header(rows: list[Row], width: int, named: bool, account: Account) -> tuple[int, list[str]]:
    """Where the numbers start, and the header's cells. Titles above the header are always skipped."""
    start = len(list(takewhile(lambda row: _is_heading(row, width, named), rows[:-1])))
    worded = start > 0 and _spans_table(rows[start - 1], rows[start:], width, named)
    start -= worded
    if start == len(rows) - 1:
        return start, []
    first = rows[start]
    likeliest, sure = (
        (True, True) if worded else _numbers_columns(first, rows[start + 1 :], width, named, account)
    )
    doubt = "" if sure else f"Row {first.number}, {quoted(first.line)}, may be a header or data."
    if not account.choose("header", "First row is a header", YES_OR_NO, likeliest, doubt):
        return start, []
    if len(first.cells) != width - 1 or not first.cells[0]:
        return start + 1, first.cells
    # R and pandas leave out the corner. Without their indent or quotes, this may be a title after all.
    return start + 1, ["" if INDENT.match(first.line) else "?", *first.cells]


def _is_heading(row: Row, width: int, named: bool) -> bool:
    """A row with a typo is no heading: dropping it would lose a row of numbers."""
    cells = [cell for cell in row.cells if cell] or [""]
    values = sum(map(is_value, cells))
    if values == 0:
        return width > 1 or not re.fullmatch(r"\S{0,2}\d\S{0,2}|[-+.\d]\S*", " ".join(cells))
    if not _starts_with_word(row) and cells[0] not in ("#", "%"):
        return row.separator == SPACES and 2 * values < len(cells) != width
    if len(row.cells) != width:
        return not named or values == 1
    return row.separator == SPACES and not named and bool(re.fullmatch(r"[#%]|[^\W\d]{3,}:?", cells[0]))


def _spans_table(heading: Row, body: list[Row], width: int, named: bool) -> bool:
    """Whether a heading names the columns, rather than being a title."""
    has_names = named or _counts([row.cells[0] for row in body[:SAMPLE]])
    return len(heading.cells) >= width - has_names and not TITLE.search(heading.line)


def _numbers_columns(
    first: Row, body: list[Row], width: int, named: bool, account: Account
) -> tuple[bool, bool]:
    """Whether a row of numbers is likely a header (years, or pandas' 0, 1, 2), and whether that is sure."""
    cells = [cell for cell in first.cells if is_value(cell)]
    years = bool(YEARS.fullmatch(" ".join(cells) + " ")) and not YEARS.search(" ".join(body[0].cells) + " ")
    has_names = named or _counts([row.cells[0] for row in body[:SAMPLE]])
    if has_names and len(cells) == width - 1:
        no_corner = not _starts_with_word(first) and INDENT.match(first.line)
        if years or (no_corner and (named or (_counts(cells) and cells[0] == body[0].cells[0]))):
            return True, True
    has_one_word = len(cells) == width - 1 == len(first.cells) - 1 and all(first.cells)
    if has_one_word and _counts(cells) and account.given.get("corner") is not False:
        return _has_corner(first, body, named)
    from_zero = first.separator != SPACES and cells[:1] == ["0"] and _counts(cells) and width + len(body) > 3
    likely = years or (from_zero and not _counts(cells + body[0].cells))
    is_kernel = width * (len(body) + 1) <= KERNEL_CELLS and len(body) != width  # Unless the rest is square.
    return years or (likely and not is_kernel), not likely


def _has_corner(first: Row, body: list[Row], named: bool) -> tuple[bool, bool]:
    """The same, for a row such as "Sample, 1, 2, 3": its one word may head the words below, or be one."""
    column, word = next((n, cell) for n, cell in enumerate(first.cells) if not is_value(cell))
    below = [cell for row in body[:SAMPLE] for cell in row.cells[column : column + 1]]
    if CORNER.fullmatch(word) and not any(map(CORNER.fullmatch, below)):
        return True, True
    counts_on = _counts(first.cells[1:] + body[0].cells[1:])
    if not named or column or word in below or counts_on or len(first.cells) < 4:
        return False, True
    stands_out = word.istitle() and not any(map(str.istitle, below))
    return stands_out or len(first.cells) > 4, stands_out


def _has_names(header: list[str], body: list[Row], margin: int, named: bool, account: Account) -> bool:
    """Words name the rows, and so does whatever stands under an empty corner."""
    sure = named or (header[margin : margin + 1] == [""] and any(header[margin + 1 : margin + 2]))
    column = [cell for row in body[:SAMPLE] for cell in row.cells[margin : margin + 1]]
    likely = bool(header) and len(body) > 2 and _counts(column)
    width = len(body[0].cells) - margin
    is_kernel = (
        width == len(body)
        and width**2 <= KERNEL_CELLS
        and not CORNER.fullmatch("".join(header[margin : margin + 1]))
    )
    doubt = f"Column {margin + 1} counts {', '.join(column[:3])}, …, so it may number the rows or be data."
    return bool(
        account.choose(
            "names",
            "First column names the rows",
            YES_OR_NO,
            sure or (likely and not is_kernel),
            doubt if likely and not sure else "",
        )
    )


def _without_totals(table: Table, account: Account) -> Table:
    """A spreadsheet's sums, in its last row or column. A mean may as well be one figure among others."""
    header, body, columns, _ = table
    row = len(body) > 1 and TOTAL.fullmatch("".join(body[-1].cells[: columns.start]))
    column = len(header) > 1 and TOTAL.fullmatch(header[-1])
    if not (names := [each for each in (row, column) if each]):
        return table
    doubts = (f"{quoted(each[0])} may sum up the table, or be data." for each in names if each["doubtful"])
    if not account.choose("totals", "Skip the totals", YES_OR_NO, True, next(doubts, "")):
        return table
    if row:
        account.notes.append(f"Skipped row {body[-1].number}, {quoted(row[0])}.")
        table = table._replace(body=body[:-1])
    if column:
        account.notes.append(f"Skipped column {columns.stop}, {quoted(column[0])}.")
        table = table._replace(header=header[:-1], columns=columns[:-1])
    return table


def _without_summaries(table: Table, account: Account) -> Table:
    """Among labelled rows, a total has a word that no other row has. A mean counts only at the end."""
    words = [_end_cells(row) for row in table.body]
    uses = Counter(word for ends in words for word in ends)
    found: dict[int, str] = {}
    for n in reversed(range(len(words))):
        is_at_end = len(found) == len(words) - 1 - n
        for word in (word for word in words[n] if uses[word] == 1):
            if SUBTOTAL.fullmatch(word) or (is_at_end and TOTAL.fullmatch(word)):
                found[n] = word
    if not 0 < len(found) < len(words) or not account.choose("totals", "Skip the totals", YES_OR_NO, True):
        return table
    account.notes += [f"Skipped row {table.body[n].number}, {quoted(found[n])}." for n in sorted(found)[:5]]
    if len(found) > 5:
        account.notes.append(f"Skipped {counted(len(found) - 5, 'more row')} of totals.")
    return table._replace(body=[row for n, row in enumerate(table.body) if n not in found])


def _end_cells(row: Row) -> set[str]:
    """Its first and last that are not empty, without reading the hundreds between them."""
    line = row.line.strip(f'"{row.separator} ')
    return {
        cell.strip('" ') for cell in (line.partition(row.separator)[0], line.rpartition(row.separator)[2])
    }


def _counts(cells: Sequence[str]) -> bool:
    """Whether the cells run 0, 1, 2, … or 1, 2, 3, …"""
    return len(cells) > 1 and any(cells == [str(first + i) for i in range(len(cells))] for first in (0, 1))


def _starts_with_word(row: Row) -> bool:
    first = next(filter(None, row.cells), "")
    return bool(re.match(r"[#%]?\s*[^\W\d]", first)) and not is_value(first)


def _margin(rows: list[Row]) -> int:
    """How many columns at the left are empty throughout."""
    return min(next((i for i, cell in enumerate(row.cells) if cell), 0) for row in rows)


def _record_skipped(headings: list[Row], body: list[Row], table: Table, account: Account) -> None:
    texts = [quoted(" ".join(row.cells)) for row in headings[:3]]
    if len(headings) > 3:
        texts.append(counted(len(headings) - 3, "more row"))
    if texts:
        account.notes.append(f"Skipped {' and '.join(texts)} above the numbers.")
    if blank := body[-1].number - body[0].number + 1 - len(body):
        account.notes.append(f"Skipped {counted(blank, 'blank row')}.")
    if body[0].separator in "\t,;" and body[0].line.rstrip(' "').endswith(body[0].separator):
        account.notes.append(f"Skipped column {table.width + 1}, which is empty.")
    above = [row.cells for row in headings[-3:]]
    if table.header and len(above[-1]) < table.columns.start + len(table.header):
        above[-1].insert(0, "")
    shown = [cells[:PREVIEW] for cells in above + [row.cells for row in body[: PREVIEW - len(above)]]]
    kept = {row.number for row in table.body[:PREVIEW]}
    used = {n for n, row in enumerate(body[:PREVIEW], len(above)) if row.number in kept}
    account.preview = tuple(
        tuple((text, i not in used or j not in table.columns) for j, text in enumerate(cells))
        for i, cells in enumerate(zip(*zip_longest(*shown, fillvalue=""), strict=True))
    )


def _refuse_ragged(first: Row, row: Row, margin: int) -> None:
    short, long = sorted((first, row), key=lambda each: len(each.cells))
    if row.separator != SPACES and short.line.count(row.separator) >= long.line.count(row.separator) > 0:
        raise InputError(cell_fault("", f"row {short.number}, column {len(short.cells) + 1}"))
    raise InputError(
        f"The rows differ in length: row {row.number} has {counted(len(row.cells) - margin, 'cell')}, but "
        f"row {first.number} has {len(first.cells) - margin}. Correct or remove {quoted(row.line)}."
    )
