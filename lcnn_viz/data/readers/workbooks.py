"""Excel's .xlsx files: one sheet, as the lines that copying it would give."""

from io import BytesIO
from itertools import islice
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers.archives import open_archive
from lcnn_viz.data.readers.numbers import is_value
from lcnn_viz.data.readers.reading import YES_OR_NO, Account, quoted
from lcnn_viz.data.readers.tables import SAMPLE, Table, find_table


def workbook_table(data: bytes, account: Account, labelled: bool = False) -> Table:
    from openpyxl import load_workbook

    with open_archive(
        data, "The archive is neither an .npz file nor an .xlsx workbook. Unpack it."
    ) as archive:
        limits.DATA_BYTES.check(sum(member.file_size for member in archive.infolist()), "The workbook")
        book = load_workbook(BytesIO(data), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
        name = (
            _sheet([sheet for sheet in book.worksheets if _has_numbers(sheet)], account) or book.sheetnames[0]
        )
        rows, cells = [], 0
        for row in book[name].values:
            limits.CELLS.check(cells := cells + max(len(row), 1), "The sheet")
            rows.append(row)
        if any(None in row for row in rows):
            _check_formulas(load_workbook(BytesIO(data), read_only=True)[name], rows, account)
    return find_table(["\t".join(map(_cell_text, row)) for row in rows], account, "\t", labelled=labelled)


def _sheet(filled: list[Any], account: Account) -> str | None:
    """A hidden one is on offer, but is never the guess beside one that shows."""
    if len(filled) < 2:
        return filled[0].title if filled else None
    shown = [sheet.title for sheet in filled if sheet.sheet_state == "visible"]
    options = {each.title: each.title + ("" if each.title in shown else " (hidden)") for each in filled}
    likely = shown or list(options)
    doubt = f"The workbook has {len(likely)} sheets of numbers, {quoted(', '.join(likely))}."
    name: str = account.choose("sheet", "Sheet", options, likely[0], doubt if len(likely) > 1 else "")
    if name in shown and (hidden := [title for title in options if title not in shown]):
        account.notes.append(f"Passed over what is hidden: {quoted(', '.join(hidden))}.")
    return name


def _check_formulas(sheet: Any, rows: list[tuple[Any, ...]], account: Account) -> None:
    """A program that writes a workbook saves no values for its formulas, which would then look empty."""
    sheet.reset_dimensions()
    unsaved = [
        cell
        for cells, values in zip(sheet.rows, rows, strict=True)
        for cell, value in zip(cells, values, strict=True)
        if value is None and cell.data_type == "f"
    ]
    if not unsaved:
        return
    numbers = [
        (i, j) for i, row in enumerate(rows, 1) for j, x in enumerate(row, 1) if isinstance(x, int | float)
    ]
    last_row, last_column = map(max, zip(*numbers, (0, 0), strict=True))
    fault = f"The formula in cell {unsaved[0].coordinate} has no saved value."
    way_out = "Open the workbook in a spreadsheet, and save it."
    are_outside = numbers and all(cell.row > last_row or cell.column > last_column for cell in unsaved)
    label = "Skip formulas with no value"
    if not are_outside or not account.choose("unsaved", label, YES_OR_NO, True, f"{fault} {way_out}"):
        raise InputError(f"{fault} {way_out}")
    del rows[last_row:]


def _has_numbers(sheet: Any) -> bool:
    return any(
        is_value(_cell_text(cell)) for row in islice(sheet.values, SAMPLE) for cell in row if cell is not None
    )


def _cell_text(value: Any) -> str:
    return "" if value is None else " ".join(str(value).replace('"', "'").replace("−", "-").split())
