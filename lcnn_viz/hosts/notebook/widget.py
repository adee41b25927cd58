"""The visit in a kernel. Each view of the widget has its own memory, and sends it with each request."""

import json
from string import Template
from typing import Any

from anywidget import AnyWidget
from traitlets import Unicode

from lcnn_viz.hosts.notebook import WEB
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.player.html import script, web_file
from lcnn_viz.visit.view import page_markup, reply_to


class LessonWidget(AnyWidget):
    """Its state is only a loader and a key, so it adds next to nothing to a saved notebook."""

    _esm = web_file("widget.js", WEB)
    key = Unicode().tag(sync=True)  # Of the saved picture that it stands in for.

    def __init__(self, lesson: Lesson, key: str = "") -> None:
        super().__init__(key=key)
        self.lesson = lesson
        self.on_msg(self._answer)

    def __repr__(self) -> str:
        return "Run this cell for the controls."

    def _answer(self, _: object, content: dict[str, Any], buffers: list[memoryview]) -> None:
        """An empty message asks for the page."""
        reply = reply_to(bytes(buffers[0]), list(self.lesson.uploads())) if buffers else self._page().encode()
        self.send({"id": content["id"]}, [reply])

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
