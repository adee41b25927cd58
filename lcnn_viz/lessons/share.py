"""Share: a link and its QR code, or a lesson file where a link cannot hold the data."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from lcnn_viz.core import limits
from lcnn_viz.core.words import shape_text
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.player.controls import Control, Download, button, note
from lcnn_viz.settings.fields import FLAG
from lcnn_viz.settings.files import lesson_in, named_files, read_upload
from lcnn_viz.settings.lesson_file import write_lesson
from lcnn_viz.settings.link import Link
from lcnn_viz.settings.uploads import Origin, Upload

QR_CHARACTERS = 1200  # A denser code cannot be scanned across a room.
STEP = "## A title\nScene: {link}\n\nYour words.\n"
LOOPBACK = re.compile(r"(.*\.)?localhost|127[.\d]+|0\.0\.0\.0|::1?")
PRESENTING = "presenting"


def address_of(lesson: Lesson) -> str | None:
    """The lesson's whole link, unless its data is too large for one."""
    link = lesson.link()
    fits = len(link.query) <= limits.SHARED_LINK.most and all(upload.fits_link for upload in link.uploads)
    return link.address(lesson.tab.address) if fits else None


def is_local(address: str) -> bool:
    """
    >>> [is_local(f"http://{host}:8501/") for host in ("127.0.0.1", "[::1]", "localhost", "192.0.2.10")]
    [True, True, True, False]
    """
    parts = urlsplit(address)
    return parts.scheme == "file" or bool(LOOPBACK.fullmatch(parts.hostname or ""))


def link_controls(label: str, address: str) -> Iterator[Control]:
    yield Control("code", label, value=address, wraps=True)
    if is_local(address):
        is_site = urlsplit(address).path.endswith(".html")
        way_out = (
            "put the folder on a web host" if is_site else "start lcnn-viz --host with its network address"
        )
        yield note(f"This address works on this computer only. For a class, {way_out}.", "wrong")


def share_controls(lesson: Lesson, step: Link | None = None) -> Iterator[Control]:
    """`step` leads to the step of a guide that is being read."""
    presenting = lesson.picked(PRESENTING, lesson.mode.present)
    shared = lesson.changed(present=presenting)
    link, address = shared.link(), address_of(shared)
    uploads = ", ".join(map(_described, link.uploads))
    data = f"your data: {uploads}" if uploads else "no data of yours"
    yield note(
        f"It holds this page's setting and selection, and {data}.",
        "plain",
    )
    if missing := lesson.left_behind():
        yield note(missing, "wrong")
    yield lesson.picked_entry(PRESENTING, "Open in presenter mode", FLAG, presenting)
    if address:
        yield from link_controls("The link", address)
    else:
        yield note(
            "This is too large for a link. Send the lesson file instead: it opens on the Start page.", "info"
        )
    if address and len(address) <= QR_CHARACTERS:
        import segno

        picture = segno.make(address, error="l", micro=False).png_data_uri(scale=10)
        yield Control("image", "The link as a QR code", value=picture)
    yield button("Save a lesson file", lambda: Download("lesson.lcnn", write_lesson(link)))
    if step:
        yield Control("code", "This step, with its words", value=step.address(lesson.tab.address), wraps=True)
    if address:
        pasted = STEP.format(link=lesson.changed(present=False).link().address(""))
        code = Control("code", "Paste this into its file", value=pasted, wraps=True)
        yield lesson.section("As a step of your own guided lesson", lambda: [code], name="as a step")


def _described(upload: Upload) -> str:
    size = f"{upload.values.size:,} bytes" if upload.values.itemsize == 1 else shape_text(upload.values.shape)
    return f"{upload.origin['name']} ({size})" if upload.origin else f"{size} values"


def open_lesson_file(sent: dict[str, Any]) -> Link:
    """The link that the file was saved from, with its data."""
    ((file, name),) = named_files(sent, limits.LESSON_BYTES)
    link, arrays = lesson_in(file)
    parameters, uploads = link.parameters or {}, []
    for member in arrays:
        uploads.append(read_upload(Origin(file=file, name=name, reader="lesson", options={"member": member})))
        old, new = f"file:{member}", f"file:{uploads[-1].digest}"
        parameters = {
            key: ";".join(new if part == old else part for part in text.split(";"))
            for key, text in parameters.items()
        }
    return Link(link.page, parameters, uploads)
