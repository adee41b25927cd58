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
from lcnn_viz.settings import Settings


def scene_data(scene: Scene) -> Any:
    return json.loads(to_json(scene))


def views_of(lesson: Lesson, linked: Iterable[str], store: Store) -> list[dict[str, Any]]:
    """What web/lesson.js picks from. `queries` are the addresses that open a view."""
    views: dict[Settings, dict[str, Any]] = {}

    def add(query: str, example: str | None) -> None:
        settings = Settings.from_query(query)
        if settings not in views:
            views[settings] = _view(lesson, settings, example, store)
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


def _switched(lesson: Lesson, query: str) -> Iterator[str]:
    names = [switch.setting for switch in lesson.switches]
    for values in product(*(switch.options for switch in lesson.switches)):
        link = dict(parse_qsl(query)) | dict(zip(names, map(str, values), strict=True))
        yield urlencode(link, safe=",:;*")


def _view(lesson: Lesson, settings: Settings, example: str | None, store: Store) -> dict[str, Any]:
    scene = lesson.build(settings)
    content = {
        "scene": scene_data(scene),
        "pin": pin_option(scene.find(settings.pin)),
        "notes": as_html(lesson.notes(settings)) if lesson.notes else "",
    }
    switches = {switch.setting: str(settings[switch.setting]) for switch in lesson.switches}
    return {"queries": [], "choices": {"example": example, **switches}, "stored": store.add(content)}
