"""Users' files. The browser keeps them, and the server holds a copy only while they are in use."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers import read_bytes
from lcnn_viz.data.readers.reading import quoted
from lcnn_viz.settings.lesson_file import LessonFile, read_lesson
from lcnn_viz.settings.uploads import Origin, Upload
from lcnn_viz.work.cache import CACHE


class MissingFile(Exception):
    """Its argument names a file that the browser must send before the visit can go on."""


def named_files(sent: dict[str, Any], limit: limits.Limit) -> list[tuple[str, str]]:
    """The browser's name and the user's for each file. Too much is refused before it is sent."""
    limits.DATA_FILES.check(len(sent["files"]), "The upload")
    limit.check(sum(size for _, _, size in sent["files"]), "The upload")
    return [(file, name) for file, name, _ in sent["files"]]


def hold(file: str, content: bytes) -> None:
    CACHE.put(("file", file), content)


def content_of(file: str) -> bytes:
    def ask() -> NoReturn:
        raise MissingFile(file)

    return CACHE.get(("file", file), ask)


def read_upload(origin: Origin) -> Upload:
    key = "upload", origin["file"], origin["reader"], json.dumps(origin["options"])
    try:
        return CACHE.get(key, lambda: READERS[origin["reader"]](origin, **origin["options"]))
    except InputError as error:
        error.args = (f"{quoted(origin['name'])} was not used. {error}",)
        raise


def account_of(reading: Any) -> list[Any]:
    """The preview and the choices of a reading, a data set or a refused file, as plain lists."""
    choices = [[each.argument, each.label, each.value, [*each.options.items()]] for each in reading.choices]
    return [reading.preview, choices]


def _tensor(origin: Origin, longest_side: int, **choices: Any) -> Upload:
    content, side = content_of(origin["file"]), min(longest_side, limits.LONGEST_SIDE)
    reading = read_bytes(content, side, guess=True, **choices)
    return Upload(reading.values, {**origin, "note": reading.summary, "account": account_of(reading)})


def _bytes(origin: Origin, **_: Any) -> Upload:
    return Upload(np.frombuffer(content_of(origin["file"]), np.uint8), origin)


def lesson_in(file: str) -> LessonFile:
    return CACHE.get(("lesson", file), lambda: read_lesson(content_of(file)))


def _from_lesson(origin: Origin, member: str) -> Upload:
    upload, note = lesson_in(origin["file"]).arrays[member]
    return replace(upload, origin={**origin, "note": note})


READERS: dict[str, Callable[..., Upload]] = {"tensor": _tensor, "bytes": _bytes, "lesson": _from_lesson}
