"""Users' files. The browser keeps them, and the server holds a copy only while they are in use."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from typing import Any, NoReturn

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers import read_bytes
from lcnn_viz.data.readers.reading import quoted
from lcnn_viz.settings.lesson_file import LessonFile, read_lesson
from lcnn_viz.settings.uploads import Origin, Upload
from lcnn_viz.work.cache import CACHE, FileKey

READING_COST = 3  # While a file is read, it takes about this many times its size.


class MissingFile(Exception):
    """Its argument names a file that the browser must send before the visit can go on."""


def named_files(sent: dict[str, Any], limit: limits.Limit) -> list[tuple[str, str]]:
    """The browser's name and the user's for each file. Too much is refused before it is sent."""
    limits.DATA_FILES.check(len(sent["files"]), "The upload")
    limit.check(size := sum(size for _, _, size in sent["files"]), "The upload")
    limits.PAGE_FILES.check(size + CACHE.files_in_use(), "With this page's other files, the upload")
    return [(file, name) for file, name, _ in sent["files"]]


def hold(file: str, content: bytes) -> None:
    """A class often uploads one file, and then shares one copy of it."""

    def take_in() -> bytes:
        CACHE.make_room((1 + READING_COST) * len(content))
        return content

    CACHE.put(FileKey(file), CACHE.get(FileKey("", sha256(content).digest()), take_in))


def content_of(file: str) -> bytes:
    def ask() -> NoReturn:
        raise MissingFile(file)

    return CACHE.get(FileKey(file), ask)


def read_upload(origin: Origin) -> Upload:
    key = FileKey(origin["file"], (origin["reader"], json.dumps(origin["options"])))
    try:
        return CACHE.get(key, lambda: READERS[origin["reader"]](origin, **origin["options"]))
    except InputError as error:
        error.args = (f"{quoted(origin['name'])} was not used. {error}",)
        raise


def read_again(origin: Origin, digest: str) -> Upload:
    """With the values that it once gave. If a guess has changed since, the other choice gives them."""
    if (upload := read_upload(origin)).digest == digest or not upload.origin:
        return upload
    account: list[Any] = upload.origin.get("account", [None, ()])
    for argument, _, _, options in account[1]:
        for value, _ in options:
            with suppress(InputError):
                other = read_upload({**origin, "options": {**origin["options"], argument: value}})
                if other.digest == digest:
                    return other
    return upload


def account_of(reading: Any) -> list[Any]:
    """The preview and the choices of a reading, a data set or a refused file, as plain lists."""
    choices = [[each.argument, each.label, each.value, [*each.options.items()]] for each in reading.choices]
    return [reading.preview, choices]


def _tensor(origin: Origin, longest_side: int, **choices: Any) -> Upload:
    content, side = content_of(origin["file"]), min(longest_side, limits.LONGEST_SIDE)
    reading = read_bytes(content, side, guess=True, **choices)
    told: Origin = {**origin, "kind": reading.kind, "note": reading.summary, "account": account_of(reading)}
    if reading.spacing:
        told |= {"spacing": list(reading.spacing), "unit": reading.unit}
    return Upload(reading.values, told)


def _bytes(origin: Origin, **_: Any) -> Upload:
    return Upload(np.frombuffer(content_of(origin["file"]), np.uint8), origin)


def lesson_in(file: str) -> LessonFile:
    return CACHE.get(FileKey(file, "lesson"), lambda: read_lesson(content_of(file)))


def _from_lesson(origin: Origin, member: str) -> Upload:
    upload, note = lesson_in(origin["file"]).arrays[member]
    return replace(upload, origin={**origin, "note": note})


READERS: dict[str, Callable[..., Upload]] = {"tensor": _tensor, "bytes": _bytes, "lesson": _from_lesson}
