"""Widgets that show the settings and change them, and keep no state of their own."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from lcnn_viz.hosts.streamlit import state
from lcnn_viz.settings import Settings

Revise = Callable[[Settings, Any], Settings]


def bound(
    key: str, value: object, revise: Revise, undoable: bool = True, jump: bool = False, box: bool = False
) -> dict[str, Any]:
    """Arguments that make any widget show `value`, and pass what the student enters to `revise`.

    A `box` takes a `value=`. It is not sent what it shows already: by then the student may have typed on.
    """
    echoes, shown = state.visit().echoes, st.session_state.get(key, ...)

    def entered() -> None:
        new = st.session_state[key]
        echoes.receive(key, new, lambda: state.update(lambda old: revise(old, new), undoable, jump))

    echoes.note(key, shown, value)
    if box and shown == value and not echoes.behind:
        return {"key": key, "on_change": entered, "value": value}
    st.session_state[key] = value
    return {"key": key, "on_change": entered}


boxed = partial(bound, box=True)


def bound_to(name: str, box: bool = False, **others: Any) -> dict[str, Any]:
    """The same for one whole setting. A change sets the `others` too, as in pin=None."""
    now = state.settings()[name]
    return bound(f"set {name}", now, lambda old, new: old.changed(**{name: new}, **others), box=box)


boxed_to = partial(bound_to, box=True)


def typed(key: str, value: str, revise: Revise, jump: bool = False) -> dict[str, Any]:
    """The same for a text box. Text that was refused stays in the box, to be mended."""
    refused = state.visit().problems and key in st.session_state
    return boxed(key, st.session_state[key] if refused else value, revise, jump=jump)


def switch(name: str, label: str, options: Mapping[Any, str]) -> None:
    """A row of buttons that changes the view. The pinned thing stays selected."""
    now = state.settings()
    arguments = bound(
        f"set {name}", now[name], lambda old, new: old.changed(**{name: new}), False, now.pin is not None
    )
    st.segmented_control(
        label,
        list(options),
        format_func=options.__getitem__,
        required=True,
        label_visibility="collapsed",
        size="small",
        **arguments,
    )


def examples(named: Mapping[str, str], groups: tuple[str, ...], keep: Revise = lambda old, new: new) -> None:
    """One button per example. It replaces these groups and the pin, but for what `keep` carries over."""

    def opened(old: Settings, query: str) -> Settings:
        example = Settings.from_query(query)
        replaced = {group: getattr(example, group) for group in groups}
        return keep(old, old.changed(pin=example.pin, **replaced))

    now = state.settings()
    with st.container(horizontal=True, gap="xsmall", key="examples"):
        for name, query in named.items():
            st.button(
                name,
                type="primary" if opened(now, query) == now else "secondary",
                on_click=state.update,
                args=(lambda old, query=query: opened(old, query),),
                kwargs={"jump": True},
                width="stretch",
                size="small",
            )


def section(title: str) -> DeltaGenerator | None:
    """A folded part of the sidebar, if it is open. What is folded away costs nothing."""
    folded = st.expander(title, key=f"{title} section", on_change="rerun")
    return folded if folded.open else None


def undo_button() -> None:
    st.button("Undo", on_click=state.undo, disabled=not state.visit().history, width="stretch", size="small")
