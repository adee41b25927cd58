"""Excel's .xlsx files: one sheet, as the lines that copying it would give."""

from io import BytesIO
from itertools import islice
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.data.readers.archives import open_archive
from lcnn_viz.data.readers.numbers import is_value
from lcnn_viz.data.readers.reading import Account, quoted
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
        filled = [sheet.title for sheet in book.worksheets if _has_numbers(sheet)]
        name, *others = filled or book.sheetnames[:1]
        if others:
            doubt = f"The workbook has {len(filled)} sheets of numbers, {quoted(', '.join(filled))}."
            name = account.choose("sheet", "Sheet", {each: each for each in filled}, name, doubt)
        lines, cells = [], 0
        for row in book[name].values:
            limits.CELLS.check(cells := cells + max(len(row), 1), "The sheet")
            lines.append("\t".join(map(_cell_text, row)))
    return find_table(lines, account, "\t", labelled=labelled)


def _has_numbers(sheet: Any) -> bool:
    return any(
        is_value(_cell_text(cell)) for row in islice(sheet.values, SAMPLE) for cell in row if cell is not None
    )


def _cell_text(value: Any) -> str:
    return "" if value is None else " ".join(str(value).replace('"', "'").replace("−", "-").split())
