"""The Linear index lesson's own control: from a typed index to its cell."""

import streamlit as st

from lcnn_viz.core.errors import InputError
from lcnn_viz.hosts.streamlit.page import scene_of
from lcnn_viz.hosts.streamlit.widgets import typed
from lcnn_viz.lessons.convolution import INDICES
from lcnn_viz.settings import Settings
from lcnn_viz.settings.fields import read_whole


def _pinned_at_index(settings: Settings, text: str) -> Settings:
    if not text.strip():
        return settings
    scene, base = scene_of(INDICES, settings), settings.view.base
    kind = next(iter(scene.kinds.values()))
    if not base <= (index := read_whole(text)) < kind.count + base:
        raise InputError(f"There is no index {index}. Pick one from {base} to {kind.count - 1 + base}.")
    return settings.changed(pin=scene.pin_at(kind.name, index - base))


def index_finder() -> None:
    st.sidebar.text_input(
        "Find the cell with index", placeholder="as in 16", **typed("index", "", _pinned_at_index, jump=True)
    )
