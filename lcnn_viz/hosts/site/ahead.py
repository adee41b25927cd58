"""Replies computed in advance. web/ahead.js plays them back.

The course's own are first pictures, and the examples of a site without Python. Those that a teacher chooses
are used in Python's place, so they may be too heavy for a browser.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from html import unescape
from typing import Any, NamedTuple

from lcnn_viz.core.errors import InputError
from lcnn_viz.hosts.site.store import Store
from lcnn_viz.lessons.catalogue import pages
from lcnn_viz.lessons.guides.guide import Guide
from lcnn_viz.lessons.lesson import EXAMPLES, Event, Lesson
from lcnn_viz.settings.link import Link
from lcnn_viz.visit.view import control_called, reply_to

View = dict[str, Any]


class Chosen(NamedTuple):
    """A link, or a lesson with its uploads, and what may be done there.

    Each path is a list of events in order, such as `{"type": "control", "name": "Run"}` or
    `{"type": "pin", "kind": "window", "index": 3}`. The view after each event is kept.
    """

    start: str | Lesson
    paths: Sequence[Sequence[Event]] = ()


def replies_ahead(chosen: Iterable[Chosen], store: Store, has_python: bool) -> dict[str, list[str]]:
    """For each page, the address of its replies, and then the files of its first scene if it has one."""
    recorders = [Recorder(store, each) for each in chosen]
    for recorder in recorders:
        recorder.record()
    course, first_scenes = Recorder(store), {}
    for slug, page in pages().items():
        first = course.go(slug)
        first_scenes[slug] = store.parts[course.scenes[first["digest"]]] if first["digest"] else []
        if isinstance(page, Guide):
            for number in range(2, len(page.steps) + 1):
                course.open(f"{slug}?step={number}")
        elif not has_python:
            examples = [course.open(f"{slug}?{query}") for query in page.examples.values()]
            course.explore([first, *examples], {EXAMPLES, *page.switches})
        for link in re.findall(r'href="/?([a-z]+\?[^"]*)"', str(first["text"])):
            course.open(unescape(link))
    return {
        slug: [
            store.add([step for each in (*recorders, course) for step in each.steps[slug]]),
            *first_scenes[slug],
        ]
        for slug in pages()
    }


class Recorder:
    """Visits as a browser would, and keeps each step: where it began, its event, and the next view."""

    def __init__(self, store: Store, chosen: Chosen | None = None) -> None:
        self.store, self.chosen = store, chosen
        self.steps: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self.scenes: dict[str, str] = {}  # Addresses, by digest.
        self.uploads = list(chosen.start.uploads()) if chosen and isinstance(chosen.start, Lesson) else []

    def record(self) -> None:
        """The teacher's start with each of its switches, and then the paths."""
        assert self.chosen
        start, paths = self.chosen
        link = start if isinstance(start, str) else f"{start.slug}?{start.link().query}"
        first = _checked(self.open(link), link)
        for each in _controls(first["parts"]["above"]):
            if each["kind"] == "switch":  # One at a time: their combinations could take hours.
                self.explore([first], {each["name"]})
        for path in paths:
            view = first
            for event in path:
                view = _checked(self.follow(view, event), json.dumps(event))

    def open(self, link: str) -> View:
        view = self._reply({}, {"type": "open", "link": link})
        for query in {Link.parse(link).query, view["query"]}:
            self._keep(view["page"], None, {"type": "open", "link": f"{view['page']}?{query}"}, view)
        return view

    def go(self, page: str) -> View:
        """The bare link's view. The menu's is kept too, if it is another."""
        event, opened = {"type": "go", "page": page}, self.open(page)
        if (view := self._reply({}, event))["digest"] != opened["digest"]:
            self._keep(page, None, event, view)
            self.steps[page].insert(0, self.steps[page].pop())  # The first that fits is played.
        return opened

    def follow(self, view: View, event: Event) -> View:
        if event["type"] == "control":  # The browser will send its name.
            if not (control := control_called(event["name"], view)):
                raise InputError(f'The page has no control "{event["name"]}" at that point.')
            event = {**event, "name": control["name"]}
        after = self._reply(view, event)
        self._keep(view["page"], view["digest"], event, after)
        return after

    def explore(self, views: list[View], rows: Collection[str]) -> None:
        """Every picture that the rows of buttons with these names can lead to."""
        seen = set()
        for view in views:  # The list grows.
            if view["digest"] not in seen:
                seen.add(view["digest"])
                names = _buttons(view, rows)
                views += [self.follow(view, {"type": "control", "name": name}) for name in names]

    def _reply(self, view: View, event: Event) -> View:
        events = [event]
        while events or view["progress"]:
            memory = {part: view.get(part, {}) for part in ("tab", "browser")}
            request = json.dumps({**memory, "address": "", "events": events, "digest": ""})
            view, events = json.loads(reply_to(request.encode(), self.uploads).partition(b"\n")[0]), []
        if (scene := view.pop("scene")) and view["digest"] not in self.scenes:
            self.scenes[view["digest"]] = self.store.add(scene)
        return view

    def _keep(self, page: str, digest: str | None, event: Event, view: View) -> None:
        shown = {name: value for name, value in view.items() if name not in ("tab", "browser")}
        if "article" in shown:  # All of a guide's steps share its words and pictures.
            shown["article"] = self.store.add(shown["article"])
        step = {"from": digest, "event": event, "view": shown, "scene": self.scenes.get(view["digest"])}
        self.steps[page].append(step | {"chosen": bool(self.chosen)})


def _controls(controls: list[View]) -> Iterator[View]:
    for control in controls:
        yield control
        yield from _controls(control.get("children", []))


def _all_controls(view: View) -> Iterator[View]:
    return _controls([control for part in view["parts"].values() for control in part])


def _buttons(view: View, rows: Collection[str]) -> list[str]:
    named = (
        each for each in _all_controls(view) if each["kind"] in ("row", "switch") and each["name"] in rows
    )
    return [button["name"] for row in named for button in row.get("children", [])]


def _checked(view: View, subject: str) -> View:
    if refusal := next((each for each in _all_controls(view) if each.get("tone") == "error"), None):
        raise InputError(f"{subject} cannot be computed in advance. {refusal['value']}")
    return view
