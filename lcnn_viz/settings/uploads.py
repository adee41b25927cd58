"""A user's own array inside the settings. A small one is spelt out in the link; a large one is only named."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from hashlib import sha256
from math import prod
from typing import Any, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import as_shape, first_cell
from lcnn_viz.core.errors import InputError
from lcnn_viz.settings.fields import Spelling, read_axes, read_number, write_axes, write_number


class Origin(TypedDict):
    """How an upload was read from a file that the browser keeps. With this, any server can read it again."""

    file: str  # A random name that only that browser knows.
    name: str
    reader: str
    options: dict[str, Any]
    kind: NotRequired[str]  # See Reading.kind.
    spacing: NotRequired[list[float]]  # See Reading.spacing,
    unit: NotRequired[str]  # and Reading.unit.
    note: NotRequired[str]  # What was read, as plain text.
    account: NotRequired[list[Any]]  # See files.account_of.


@dataclass(frozen=True)
class Upload:
    """Two uploads are equal when a digest of all their values is, so one can key a cache."""

    values: NDArray[Any] = field(compare=False, repr=False)
    origin: Origin | None = field(default=None, compare=False)
    digest: str = field(init=False)

    def __post_init__(self) -> None:
        values = self.values
        if values.dtype == np.uint8 and values.ndim == 1:  # The bytes of a file.
            limits.DATA_BYTES.check(values.size, "The file")
        else:
            limits.RANK.check(values.ndim, "The data")
            limits.CELLS.check(values.size, "The data")
            if max(-float(values.min()), float(values.max())) > limits.LARGEST_NUMBER:
                cell = first_cell(abs(values) > limits.LARGEST_NUMBER)
                raise InputError(
                    f"The data's cell {cell} is past ±{limits.LARGEST_NUMBER:,.0f}. Scale the values down."
                )
        digest = sha256(f"{self.values.dtype.str}{self.values.shape}".encode())
        digest.update(np.ascontiguousarray(self.values).data)
        object.__setattr__(self, "digest", digest.hexdigest()[:32])

    @property
    def content(self) -> bytes:
        """Of a file that was kept as it is. A large one is not copied."""
        whole = self.values.base
        while isinstance(whole, np.ndarray):
            whole = whole.base
        return whole if isinstance(whole, bytes) and len(whole) == self.values.size else self.values.tobytes()

    @property
    def note(self) -> str:
        return self.origin.get("note", "") if self.origin else ""

    @property
    def fits_link(self) -> bool:
        return self.values.dtype == np.float64 and self.values.size <= limits.LINK_CELLS


Uploads = tuple[Upload | None, ...]
Attached = Callable[[str], Upload | None]
"""Finds an upload by its digest."""


def unattached(digest: str) -> None:
    """For a link that comes alone."""


def trimmed(uploads: Iterable[Upload | None]) -> Uploads:
    """Without the empty places at the end, so that equal settings compare equal."""
    places = list(uploads)
    while places and places[-1] is None:
        places.pop()
    return tuple(places)


def read_uploads(
    text: str,
    attached: Attached = unattached,
    guard: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> Uploads:
    """Each is "2,2:1,2,3,4" (shape, then values in reading order), "file:" and a digest, or empty.

    If `guard` catches the refusal of one, the others are still used.
    """
    limits.UPLOADS.check(text.count(";") + 1, "It")
    uploads: list[Upload | None] = []
    for entry in text.split(";"):
        uploads.append(None)
        with guard():
            uploads[-1] = _read_upload(entry, attached) if entry else None
    return trimmed(uploads)


def _read_upload(text: str, attached: Attached) -> Upload:
    head, _, tail = text.partition(":")
    if head == "file":
        if upload := attached(tail):
            return upload
        raise InputError("It names data that was too large for a link. Load the data or its lesson file.")
    shape, values = as_shape(read_axes(head)), [read_number(value) for value in tail.split(",")]
    if len(values) != prod(shape):
        raise InputError(f"That shape needs {prod(shape):,} values, but there are {len(values):,}.")
    upload = Upload(np.reshape(values, shape))
    return replace(upload, origin=known.origin) if (known := attached(upload.digest)) else upload


def _write_upload(upload: Upload | None) -> str:
    if upload is None:
        return ""
    if not upload.fits_link:
        return f"file:{upload.digest}"
    return f"{write_axes(upload.values.shape)}:{write_axes(map(write_number, upload.values.flat))}"


UPLOADS = Spelling(read_uploads, lambda uploads: ";".join(map(_write_upload, uploads)))
