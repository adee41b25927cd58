"""The one control for a user's own data: upload, paste, or take a photo."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import streamlit as st

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers import Reading, read_bytes, read_text
from lcnn_viz.data.readers.reading import quoted
from lcnn_viz.hosts.streamlit import state
from lcnn_viz.hosts.streamlit.messages import plain
from lcnn_viz.hosts.streamlit.turns import heavy_turn
from lcnn_viz.hosts.streamlit.widgets import section
from lcnn_viz.settings import Settings
from lcnn_viz.settings.spots import INPUT
from lcnn_viz.settings.uploads import Upload


class Slot(NamedTuple):
    """Something that own values can replace."""

    label: str
    upload: Upload | None  # What it holds now.
    use: Callable[[Settings, Upload], Settings]


def own_data_control(slots: Sequence[Slot] = (), longest_side: int = limits.LONGEST_SIDE) -> None:
    """With no slots, it serves the input and the filters of the shared setting."""
    slots = slots or shared_slots()
    if folded := section("Your own data"):
        with folded:
            _ways_in(_chosen(slots), longest_side)
    for slot in slots:
        if slot.upload:
            st.caption(f"**{slot.label}:** {plain(slot.upload.note)}")


def shared_slots() -> list[Slot]:
    def use(owner: int, old: Settings, upload: Upload) -> Settings:
        return old.changed(convolution=old.convolution.with_upload(owner, upload), pin=None)

    settings = state.settings()
    owners = {"Input": INPUT, **{f"Filter F{n}": n for n in range(1, len(settings.convolution.filter) + 1)}}
    return [Slot(label, settings.convolution.upload_of(n), partial(use, n)) for label, n in owners.items()]


def _chosen(slots: Sequence[Slot]) -> Slot:
    if len(slots) == 1:
        return slots[0]
    by_label = {slot.label: slot for slot in slots}
    label = st.pills("Use it as", list(by_label), default=slots[0].label, required=True)
    return by_label[label]


def _ways_in(slot: Slot, longest_side: int) -> None:
    def take_file(key: str) -> None:
        if file := st.session_state[key]:
            _take(slot, quoted(file.name), lambda: read_bytes(file.getvalue(), longest_side))

    ways = ["Upload", "Paste", "Camera"]
    way = st.segmented_control("From", ways, default=ways[0], required=True, size="small", key="own way")
    key = f"own {way} {slot.label}"
    if way == "Upload":
        st.file_uploader("A picture, a table or a .npy file", key=key, on_change=take_file, args=(key,))
    elif way == "Camera":
        st.camera_input("Take a photo", key=key, on_change=take_file, args=(key,))
        st.caption("Browsers allow the camera only on localhost or over HTTPS.")
    else:
        with st.form(f"{key} form", border=False):
            st.text_area("Cells of a spreadsheet, or an array", placeholder="1 0 -1\n2 0 -2\n1 0 -1", key=key)
            st.form_submit_button(
                "Use these numbers",
                on_click=lambda: _take(slot, "Pasted text", lambda: read_text(st.session_state[key])),
            )


def _take(slot: Slot, source: str, read: Callable[[], Reading]) -> None:
    """If the data is refused, the settings stay as they were, with any earlier upload."""

    def revise(old: Settings) -> Settings:
        try:
            with heavy_turn():
                reading = read()
            return slot.use(old, Upload(reading.values, reading.summary))
        except InputError as error:
            raise InputError(f"{source} was not used. {error}") from None

    state.update(revise, jump=True)
