"""A table with one example in each row, and its label first or last."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers.numbers import COMMA, POINT, is_value
from lcnn_viz.data.readers.reading import Account, quoted
from lcnn_viz.data.readers.tables import Row, Table

BLOCK = 500_000  # Cells read at a time, so that a table of bytes is never all in float64.
LABEL = re.compile(r"labels?|class(es)?|targets?|category|digit", re.IGNORECASE)


def read_labelled_rows(table: Table, account: Account) -> tuple[NDArray[Any], NDArray[Any]]:
    if len(table.columns) < 2:
        raise InputError("The table has one column. Each row needs an example's values, and its label.")
    limits.DATA_CELLS.check(len(table.body) * len(table.columns), "The table")
    first = _label_end(table, account) == "first"
    label, columns = (
        (table.columns[0], table.columns[1:]) if first else (table.columns[-1], table.columns[:-1])
    )
    step = BLOCK // len(columns) + 1
    blocks = [
        _block(table, table.body[i : i + step], label, columns, account)
        for i in range(0, len(table.body), step)
    ]
    labels = [label for _, texts in blocks for label in map(_label, texts)]
    if None in labels:
        row = table.body[labels.index(None)]
        raise InputError(f"The label in row {row.number} is no whole number and no word. Correct it.")
    return np.concatenate([values for values, _ in blocks]), np.array(labels)


def _label(text: str) -> int | str | None:
    """A word, or a whole number however it is written."""
    text = text.strip()
    if not is_value(text) or text.lower() in ("true", "false", "none"):
        return text[:100] or None
    number = POINT.read(text) if POINT.read(text) is not None else COMMA.read(text)
    return int(number) if number is not None and number.is_integer() and abs(number) < 2**53 else None


def are_bytes(values: NDArray[Any]) -> bool:
    return bool(values.min() >= 0 and values.max() <= 255 and (values == values.astype(np.uint8)).all())


def _label_end(table: Table, account: Account) -> str:
    """The end whose header says so; else the one with words; else the one with a few whole numbers."""
    sample = [row.cells for row in table.body[:: len(table.body) // 200 + 1]]

    def evidence(end: int) -> tuple[bool, ...]:
        found = {cells[table.columns[end]] for cells in sample if len(cells) == table.columns.stop}
        few = 1 < len(found) <= max(2, min(len(sample) / 2, limits.CLASSES.most))
        named = bool(table.header and LABEL.fullmatch(table.header[end]))
        kinds = {type(_label(text)) for text in found}
        return named, few and kinds == {str}, few and kinds == {int}, kinds == {str}

    first, last = evidence(0), evidence(-1)
    doubt = "The labels may be in the first column or in the last." if first == last else ""
    if not (first[0] or last[0]) and (inner := next(filter(LABEL.fullmatch, table.header), None)):
        doubt = f"The column {quoted(inner)} is in the middle. If it has the labels, move it to one end."
    options = {"first": "The first column", "last": "The last column"}
    end: str = account.choose("label", "Labels", options, "first" if first >= last else "last", doubt)
    account.notes.append(f"The labels are the {end} column.")
    return end


def _block(
    table: Table, rows: list[Row], label: int, columns: range, account: Account
) -> tuple[NDArray[Any], list[str]]:
    """NumPy reads plain numbers. Any other style, and any fault, goes cell by cell."""
    values = None
    lines, separator = [row.line for row in rows], rows[0].separator
    if separator != ";" and all(line.count(separator) == table.columns.stop - 1 for line in lines):
        with suppress(ValueError):
            style: dict[str, Any] = {"delimiter": separator, "comments": None, "quotechar": '"', "ndmin": 2}
            labels = np.loadtxt(lines, object, usecols=label, **style).ravel().tolist()
            whole = not "".join(lines).encode().translate(None, b"0123456789, \t")  # Far quicker to read.
            values = np.loadtxt(lines, int if whole else float, usecols=columns, **style).reshape(
                len(rows), len(columns)
            )
    if values is None or not np.isfinite(values).all():
        values = table.numbers(rows, columns, account)
        labels = [row.cells[label] for row in rows]
    return values.astype(np.uint8) if are_bytes(values) else values, labels
