"""One visitor's settings, kept in step with the address bar."""

from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from lcnn_viz.core.errors import InputError
from lcnn_viz.hosts.streamlit.echoes import Echoes
from lcnn_viz.settings import Settings

UNDO_STEPS = 50


@dataclass
class Visit:
    """All that the server keeps for one browser tab. Nothing in it is shared with another visitor."""

    settings: Settings = field(default_factory=Settings)
    history: deque[Settings] = field(default_factory=lambda: deque(maxlen=UNDO_STEPS))
    problems: list[str] = field(default_factory=list)  # Shown until the next change.
    jump: int = 0  # Raised to send the player back to the pin.
    page: str | None = None
    link: dict[str, str] | None = None  # What the address bar was last known to hold.
    changed: bool = False  # The visitor has just acted, so the address bar may lag behind.
    ahead: Callable[[], None] | None = None  # Sends this page's scene before the page is written.
    echoes: Echoes = field(default_factory=Echoes)
    kept: dict[str, tuple[object, Any]] = field(default_factory=dict)

    def note_action(self) -> None:
        self.changed = self.echoes.acted = True


def visit() -> Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit()
    current: Visit = st.session_state["visit"]
    return current


def stop_if_overtaken() -> None:
    """When a newer run has begun, Streamlit ends this one at its next look at the session's state."""
    visit()


def settings() -> Settings:
    return visit().settings


def update(revise: Callable[[Settings], Settings], undoable: bool = True, jump: bool = False) -> None:
    """The one way in which settings change. If `revise` refuses, they stay and its message is shown."""
    current = visit()
    current.note_action()
    try:
        revised = revise(current.settings)
    except InputError as error:
        current.problems = [str(error)]
        return
    if undoable and revised != current.settings:
        if set(revised.uploads()) - set(current.settings.uploads()):
            current.history.clear()  # Old uploads would pile up in memory.
        current.history.append(current.settings)
    current.settings, current.problems = revised, []
    current.jump += jump


def change(**changes: Any) -> None:
    update(lambda old: old.changed(**changes))


def undo() -> None:
    if history := visit().history:
        update(lambda now: history.pop().changed(present=now.view.present), undoable=False)


def keep(name: str, key: object, make: Callable[[], Any]) -> Any:
    """This visitor's last result under this name, made again only when the key changes."""
    kept = visit().kept
    if name not in kept or kept[name][0] != key:
        kept.pop(name, None)
        kept[name] = key, make()
    return kept[name][1]


def read_link(page: str) -> None:
    """A link that we did not write (pasted, reloaded, or reached with Back) replaces the settings."""
    current, link = visit(), st.query_params.to_dict()
    if link and link != current.link and not current.changed:
        attached = {
            upload.digest: upload
            for past in (*current.history, current.settings)
            for upload in past.uploads()
        }
        current.settings, current.problems = Settings.read(link, attached)
        current.jump += 1
    elif page != current.page:
        current.problems = []
        if (pin := current.settings.pin) and not pin.cell and not current.changed:
            # A pin's number means something else on another page.
            current.settings = current.settings.changed(pin=None)
    if page != current.page:
        current.ahead = None
    current.page, current.link = page, link


def write_link(spelt_out: Collection[str] = ()) -> None:
    """A link with a fault stays in the address bar, to be mended, until something is changed."""
    current = visit()
    link = current.settings.to_link(spelt_out)
    if link != current.link and (current.changed or not current.problems):
        st.query_params.from_dict(link)
        current.link = link
    current.changed = current.echoes.acted = False
