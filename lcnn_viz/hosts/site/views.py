"""A lesson's scenes, computed in advance: each example with every switch, and each linked setting."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from typing import Any
from urllib.parse import parse_qsl, urlencode

from lcnn_viz.core.errors import InputError
from lcnn_viz.hosts.site.rendering import as_html
from lcnn_viz.hosts.site.store import Store
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.player import Scene
from lcnn_viz.player.html import pin_option
from lcnn_viz.player.wire_format import to_json
from lcnn_viz.work.jobs import finish


def scene_data(scene: Scene) -> Any:
    return json.loads(to_json(scene))


def views_of(lesson: type[Lesson], linked: Iterable[str], store: Store) -> list[dict[str, Any]]:
    """What web/lesson.js picks from. `queries` are the addresses that open a view."""
    views: dict[Lesson, dict[str, Any]] = {}

    def add(query: str, example: str | None) -> None:
        settings = lesson.from_query(query)
        if settings not in views:
            views[settings] = _view(settings, example, store)
        if query not in views[settings]["queries"]:
            views[settings]["queries"].append(query)

    for name, query in lesson.examples.items():
        add(query, name)
    for name, query in lesson.examples.items():
        for switched in _switched(lesson, query):
            with suppress(InputError):  # A view that this example has not; its button is disabled.
                add(switched, name)
    for query in filter(None, linked):
        add(query, None)
    if not views:
        add("", None)
    next(iter(views.values()))["queries"].append("")  # The page opens on its first example.
    return list(views.values())


def _switched(lesson: type[Lesson], query: str) -> Iterator[str]:
    for values in product(*(lesson().setting(name).spelling.options or {} for name in lesson.switches)):
        link = dict(parse_qsl(query)) | dict(zip(lesson.switches, values, strict=True))
        yield urlencode(link, safe=",:;*")


def _view(lesson: Lesson, example: str | None, store: Store) -> dict[str, Any]:
    scene = finish(lesson.for_scene().build())
    content = {
        "scene": scene_data(scene),
        "pin": pin_option(scene.find(lesson.pin)),
        "notes": as_html(lesson.notes()),
    }
    switches = {name: str(lesson[name]) for name in lesson.switches}
    return {"queries": [], "choices": {"example": example, **switches}, "stored": store.add(content)}
