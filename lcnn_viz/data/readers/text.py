"""Typed, pasted or saved text: a table, an array in brackets, or MATLAB's display of one."""

import re
from typing import Unpack

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers.brackets import OPENING, read_brackets
from lcnn_viz.data.readers.matlab import DISPLAY, read_display
from lcnn_viz.data.readers.reading import Options, Reading, accounting, quoted
from lcnn_viz.data.readers.tables import find_table, read_table

# What word processors, PDFs and East Asian keyboards put in place of plain characters.
PLAIN = str.maketrans(
    "−–—‐‑－＋．，；［］\u3000\r\u2028\f", "------+.,;[] \n\n\n", "\ufeff\u200b\u200e\u200f\x1a"
)
CODE_FENCE = re.compile(r"^```.*$", re.MULTILINE)
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
ACCEPTED = "Use a picture, a table (CSV or .xlsx), an array (.npy, .npz or .mat), a WAV or a NIfTI file."
# A copy from a console may end in the next prompt.
LAST_PROMPT = re.compile(r"^ *+(?:K?>>>?|In \[\d*\]:)\s*+\Z", re.MULTILINE)


def decoded(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # Rows of numbers are no language, so the guess from how natural the text looks is turned off.
    text = from_bytes(data, cp_isolation=ENCODINGS, steps=1, chunk_size=1, threshold=100).best()
    if text is None or "\0" in str(text):
        raise InputError(f"The file is neither a known kind of picture nor text in UTF-8. {ACCEPTED}")
    return str(text)


def plain(text: str) -> str:
    return text.replace("\r\n", "\n").translate(PLAIN)


def read_text(text: str, **options: Unpack[Options]) -> Reading:
    """Any string gives a reading or an InputError.

    >>> read_text("[1 2.5 −3; 4 0 6]").values
    array([[ 1. ,  2.5, -3. ],
           [ 4. ,  0. ,  6. ]])
    """
    limits.UPLOAD_BYTES.check(len(text), "The text")
    text = LAST_PROMPT.sub("", CODE_FENCE.sub("", plain(text)))
    limits.CELLS.check(_count_cells(text), "The text")
    limits.TEXT_ROWS.check(max(map(text.count, "\n[{")), "The text")
    if not text.strip():
        raise InputError("There is nothing to read. Give rows of numbers, as in 1, 2, 3.")
    if re.match(r'\s*\{\s*"', text):
        raise InputError("This is a JSON object. Give only its array of numbers, as in [[1, 2], [3, 4]].")
    with accounting(Options, options) as account:
        if opening := OPENING.search(text):
            return read_brackets(text, opening, account)
        return (
            read_display(text)
            if DISPLAY.search(text)
            else read_table(find_table(_lines(text), account), account)
        )


def _lines(text: str) -> list[str]:
    """Semicolons end the rows of MATLAB's "1 2; 3 4", typed without its brackets."""
    first, *others = filter(str.strip, text.split("\n"))
    if ";" not in first or (others and any(";" in line.strip()[:-1] for line in [first, *others])):
        return text.split("\n")
    parts = [part.strip() for part in first.split(";") if part.strip()]
    if not others and len(parts) > 1 and all(re.fullmatch(r"-?\d+,\d+", part) for part in parts):
        raise InputError(
            f"Row 1, {quoted(first)}, is ambiguous: its commas may mark decimals or separate cells. "
            "Write decimals with a point, or put each row on its own line without the semicolon."
        )
    if any(re.search(r"\d,? +[-+.\d]|,[^,]+,", part) for part in parts):
        return list(filter(str.strip, re.split("[;\n]", text)))
    return text.split("\n")


def _count_cells(text: str) -> int:
    """The runs of characters between separators, counted without making a string of each.

    In a table whose last rows have semicolons or tabs, a comma is part of its number.
    """
    commas_separate = OPENING.search(text) or not re.search("[;\t]", text[-1000:])
    separators = "\t;|," if commas_separate else "\t;|"
    between = np.zeros(256, bool)
    between[list(f" \n[]{separators}".encode())] = True
    gaps = between[np.frombuffer(f" {text}".encode(errors="replace"), np.uint8)]
    filled = int(np.count_nonzero(gaps[:-1] > gaps[1:]))
    return max(filled, *map(text.count, separators))  # Empty cells take memory too.
