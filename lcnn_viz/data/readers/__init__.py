"""Users' pictures, tables and arrays. A file's contents decide how it is read, never its name."""

from dataclasses import replace
from os import PathLike
from typing import Unpack

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats
from lcnn_viz.data.readers.archives import ZIP, contents
from lcnn_viz.data.readers.arrays import arrays_in, read_array
from lcnn_viz.data.readers.foreign import refuse_foreign
from lcnn_viz.data.readers.pictures import PICTURE, read_picture
from lcnn_viz.data.readers.reading import Choice, FileError, Options, Preview, Reading, accounting
from lcnn_viz.data.readers.scans import NIFTI, read_nifti, read_stack
from lcnn_viz.data.readers.sounds import WAV, read_sound
from lcnn_viz.data.readers.tables import read_table
from lcnn_viz.data.readers.text import decoded, read_text
from lcnn_viz.data.readers.workbooks import workbook_table

__all__ = ["Choice", "FileError", "Preview", "Reading", "read_bytes", "read_file", "read_tensor", "read_text"]


def read_tensor(
    path: str | PathLike[str], longest_side: int | None = None, **options: Unpack[Options]
) -> Floats:
    """A picture (0..1; H×W or H×W×3), a table, an array file, a sound or a scan, as float64.

    A picture larger than `longest_side` is scaled down to it, which saves most of the time and memory.
    Where a file can be read in two ways, the error names the option that settles it, such as `header`.
    """
    return read_file(path, longest_side, **options).values


def read_file(
    path: str | PathLike[str], longest_side: int | None = None, **options: Unpack[Options]
) -> Reading:
    """As `read_tensor`, with an account of what was read."""
    return read_bytes(contents(path, limits.UPLOAD_BYTES), longest_side, **options)


def read_bytes(data: bytes, longest_side: int | None = None, **options: Unpack[Options]) -> Reading:
    """As `read_file`, for an upload.

    >>> read_bytes(b"1;2,5\\n-3;4").summary
    'Read a 2×2 table, with values from −3 to 4. Commas are decimal marks.'
    """
    with accounting(Options, options) as account:
        refuse_foreign(data := contents(data, limits.UPLOAD_BYTES))
        if WAV.match(data):
            return read_sound(data)
        if NIFTI.match(data):
            return read_nifti(data, shrinks=longest_side is not None)
        if stack := read_stack(data, longest_side is not None, account):
            return stack
        if PICTURE.match(data):
            return replace(read_picture(data, longest_side), choices=tuple(account.choices.values()))
        if arrays := arrays_in(data, limits.CELLS):
            return read_array(arrays, account)
        if data.startswith(ZIP):
            return read_table(workbook_table(data, account), account)
        text = decoded(data)
    return read_text(text, **options)
