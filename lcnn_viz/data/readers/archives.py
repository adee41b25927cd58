"""Getting at a file's bytes: from a path, through gzip, or inside a ZIP archive."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from os import PathLike
from pathlib import Path
from zipfile import ZipFile

from lcnn_viz.core.errors import InputError
from lcnn_viz.core.limits import Limit
from lcnn_viz.data.readers.reading import decoding

File = bytes | str | PathLike[str]
ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b"


def contents(file: File, limit: Limit) -> bytes:
    if isinstance(file, str | PathLike):
        path = Path(file)
        try:
            limit.check(path.stat().st_size, "The file")
            file = path.read_bytes()
        except OSError as error:
            raise InputError(f'"{path}" cannot be opened: {error.strerror}. Check the path.') from None
    limit.check(len(file), "The file")
    if file.startswith(GZIP):
        with decoding("The .gz file is damaged or cut short. Download it again."):
            file = gzip.GzipFile(fileobj=BytesIO(file)).read(limit.most + 1)
        limit.check(len(file), "The part of the .gz file that was unpacked")
    if not file:
        raise InputError("The file is empty. Save or export it again.")
    return file


@contextmanager
def open_archive(data: bytes, if_damaged: str) -> Iterator[ZipFile]:
    """Damage may show only when a member is read, so the whole block is covered."""
    with decoding(if_damaged), ZipFile(BytesIO(data)) as archive:
        yield archive
