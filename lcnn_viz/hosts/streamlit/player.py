"""The player as a Streamlit component, and what its events do."""

import threading
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from lcnn_viz.core.errors import InputError
from lcnn_viz.hosts.streamlit import express, state
from lcnn_viz.hosts.streamlit.routes import SCRIPT_PATHS
from lcnn_viz.hosts.streamlit.turns import heavy_turn
from lcnn_viz.player import Scene
from lcnn_viz.player.html import page_html, pin_option, web_file
from lcnn_viz.player.pictures import gif_of
from lcnn_viz.player.wire_format import sealed, to_json
from lcnn_viz.settings.spots import OWNERS

HEAVY_CELLS = 1_000_000

Event = dict[str, Any]
Handlers = Mapping[str, Callable[[Event], None]]
"""What a page does with an event, by the name of its action, editor or brush, or "pin"."""

_component = st.components.v2.component(
    "lcnn_player",
    html=web_file("player.html"),
    css=web_file("player.css"),
    js=web_file("loader.js"),
    isolate_styles=False,
)


@dataclass
class Mailbox:
    """The player's unfinished business with this visitor."""

    handled: int = 0
    download: dict[str, Any] | None = None
    sharing: bool = False
    line: express.Line = field(default_factory=express.Line)
    posting: threading.Lock = field(default_factory=threading.Lock)
    page: str | None = None  # Where the last scene was posted.
    scene: Scene = field(default_factory=lambda: Scene(""))


def mailbox() -> Mailbox:
    box: Mailbox = state.keep("mailbox", None, Mailbox)
    return box


def kept_scene(key: object, build: Callable[[], Scene], cells: int = 0) -> Scene:
    """This visitor's scene, built again only when the key changes. One of many cells waits for its turn."""

    def make() -> Scene:
        with heavy_turn() if cells > HEAVY_CELLS else nullcontext():
            state.stop_if_overtaken()
            return sealed(build())

    scene: Scene = state.keep("scene", key, make)
    return scene


def post_scene(scene: Scene, pin: tuple[str, int] | None) -> dict[str, Any]:
    """Take the scene to the player at once, if this page has one yet."""
    visit, box = state.visit(), mailbox()
    with box.posting:
        state.stop_if_overtaken()
        view, same_page = visit.settings.view, box.page == visit.page
        box.page, box.scene = visit.page, scene
        options = {
            "pin": pin_option(pin),
            "jump": visit.jump,
            "present": view.present,
            "predict": view.predict,
        }
        return box.line.post(to_json(scene), options, express=same_page)


def show_scene(scene: Scene, handlers: Handlers | None = None, pin: tuple[str, int] | None = None) -> None:
    """Show the page's one scene. Pointing, stepping and playing stay in the browser."""
    visit, box = state.visit(), mailbox()
    key = f"player {visit.page}"
    data = {
        **post_scene(scene, pin),
        "handled": box.handled,
        "download": box.download,
        "express": express.PATH,
        **SCRIPT_PATHS,
    }

    def receive() -> None:
        box.download = None
        visit.note_action()
        for event in st.session_state[key]["events"]:
            if event["id"] > box.handled:
                box.handled = event["id"]
                try:
                    _act_on(event, box.scene, handlers or {})
                except InputError as error:
                    visit.problems = [str(error)]

    _component(key=key, data=data, on_events_change=receive)


def _act_on(event: Event, scene: Scene, handlers: Handlers) -> None:
    name = str(event.get("name", event["type"]))
    pin = scene.pin_at(event["kind"], event["index"]) if event.get("kind") in scene.kinds else None
    if name in handlers:
        handlers[name](event)
    elif name == "pin":
        state.update(lambda old: old.changed(pin=pin), undoable=False)
    elif name in OWNERS:
        typed = state.settings().convolution.with_typed(OWNERS.index(name), event["index"], event["text"])
        state.change(convolution=typed)
    elif name == "present":
        state.update(lambda old: old.changed(present=not old.view.present), undoable=False)
    elif name == "share":
        state.update(lambda old: old.changed(pin=pin, predict=event["predict"]), undoable=False)
        mailbox().sharing = True
    elif name == "html":
        _send_file(event, "html", page_html(replace(scene, pin=pin)).encode())
    elif name in ("png", "gif"):
        frames = [b64decode(frame.partition(",")[2]) for frame in event["frames"]]
        _send_file(event, name, frames[0] if name == "png" else gif_of(frames, scene.pace / event["speed"]))


def _send_file(event: Event, suffix: str, content: bytes) -> None:
    name = f"lcnn-{state.visit().page or 'start'}.{suffix}"
    mailbox().download = {"id": event["id"], "name": name, "base64": b64encode(content).decode()}
