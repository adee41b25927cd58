"""The visit in a kernel. Each view of the widget has its own memory, and sends it with each request."""

import json
from pathlib import Path
from string import Template
from typing import Any

from anywidget import AnyWidget
from traitlets import Unicode

from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.player.html import script, web_file
from lcnn_viz.visit.view import page_markup, reply_to

WEB = Path(__file__).with_name("web")


class LessonWidget(AnyWidget):
    """Its state is only a loader and a key, so it adds next to nothing to a saved notebook."""

    _esm = web_file("widget.js", WEB)
    key = Unicode().tag(sync=True)  # Of the saved picture that it stands in for.

    def __init__(self, lesson: Lesson, key: str = "") -> None:
        super().__init__(key=key)
        self.lesson = lesson
        self._arriving: dict[float, bytearray] = {}  # Each view's request, as far as it has come.
        self.on_msg(self._receive)

    def __repr__(self) -> str:
        return "Run this cell for the controls."

    def _receive(self, _: object, piece: dict[str, Any], buffers: list[memoryview]) -> None:
        """A request comes in pieces. If one is lost there is no reply, and the view sends them all again."""
        if piece["start"] == 0:
            self._arriving[piece["view"]] = bytearray()
        request = self._arriving.get(piece["view"], bytearray())
        if len(request) != piece["start"]:
            return
        request += b"".join(buffers)
        if len(request) == piece["size"]:
            del self._arriving[piece["view"]]
            self.send({"id": piece["id"]}, [self._reply(bytes(request))])

    def _reply(self, request: bytes) -> bytes:
        """An empty request asks for the page."""
        return reply_to(request, list(self.lesson.uploads())) if request else self._page().encode()

    def _page(self) -> str:
        start = {
            "markup": page_markup(),
            "page": self.lesson.slug,
            "query": self.lesson.link().query,
        }
        return Template(web_file("frame.html", WEB)).substitute(
            start=json.dumps(start).replace("<", r"\u003c"),
            lines=web_file("lines.js"),
            script=script("frame.js", WEB),
        )
