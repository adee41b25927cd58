"""A lesson file: a ZIP of lesson.json (format, page and link) and each large upload's raw values."""

import json
from io import BytesIO
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers.archives import open_archive
from lcnn_viz.settings.link import Link
from lcnn_viz.settings.uploads import Upload

FORMAT = 1
DAMAGED = "This is not a lesson file, or it is damaged. Save it again with Share."


class LessonFile(NamedTuple):
    link: Link
    arrays: dict[str, tuple[Upload, str]]  # By the link's name for each, with a note on what it is.


def write_lesson(link: Link) -> bytes:
    """It is refused unless it can be opened again."""
    large = {upload.digest: upload for upload in link.uploads if not upload.fits_link}
    arrays = {
        name: {
            "type": each.values.dtype.name,
            "shape": each.values.shape,
            "note": each.note,
        }
        for name, each in large.items()
    }
    text = json.dumps(
        {"format": FORMAT, "page": link.page, "link": link.parameters, "arrays": arrays}, indent=1
    )
    limits.LESSON_BYTES.check(
        len(text) + sum(each.values.nbytes for each in large.values()), "The lesson file"
    )
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("lesson.json", text)
        for name, upload in large.items():
            archive.writestr(name, upload.values.astype(upload.values.dtype.newbyteorder("<")).tobytes())
    limits.LESSON_BYTES.check(file.tell(), "The lesson file")
    return file.getvalue()


def read_lesson(content: bytes) -> LessonFile:
    try:
        with open_archive(content, DAMAGED) as archive:
            limits.LESSON_BYTES.check(sum(entry.file_size for entry in archive.infolist()), "The lesson file")
            limits.LESSON_TEXT.check(archive.getinfo("lesson.json").file_size, "The lesson file")
            lesson = json.loads(archive.read("lesson.json"))
            if lesson["format"] != FORMAT:
                raise InputError(
                    f"This lesson file has format {lesson['format']}, but this version reads {FORMAT}. "
                    "Update lcnn-viz."
                )
            arrays = {name: _array(archive.read(name), **array) for name, array in lesson["arrays"].items()}
            parameters = {name: text.strip() for name, text in lesson["link"].items()}
            return LessonFile(Link(str(lesson["page"]), parameters), arrays)
    except (AttributeError, KeyError, TypeError):
        raise InputError(DAMAGED) from None


def _array(content: bytes, type: str, shape: list[int], note: str) -> tuple[Upload, str]:
    values = np.frombuffer(content, {"float64": "<f8", "uint8": "u1"}[type]).reshape(shape)
    return Upload(as_tensor(values, "The lesson file's data") if type == "float64" else values), str(note)
