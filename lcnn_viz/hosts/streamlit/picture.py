"""The controls of the Picture lesson. Volumes shares its choice of photograph."""

from functools import partial
from typing import Literal

import streamlit as st

from lcnn_viz.core import limits
from lcnn_viz.data.photos import PHOTOS
from lcnn_viz.hosts.streamlit import state
from lcnn_viz.hosts.streamlit.own_data import Slot
from lcnn_viz.hosts.streamlit.player import Event, Handlers
from lcnn_viz.hosts.streamlit.widgets import Revise, bound, boxed, boxed_to, undo_button
from lcnn_viz.settings import Settings
from lcnn_viz.settings.picture import NAMED
from lcnn_viz.settings.spots import INPUT, OWNERS
from lcnn_viz.settings.uploads import Upload

OWN = "own"
Width = int | Literal["stretch"]


def photo_control(width: Width = "stretch") -> None:
    def chosen(old: Settings, name: str) -> Settings:
        return old if name == OWN else _use(INPUT, old, None).changed(photo=name)

    picture = state.settings().picture
    titles = {name: photo.title for name, photo in PHOTOS.items()}
    _pick("Photograph", titles, picture.photo, picture.upload_of(INPUT), chosen, width)


def picture_controls() -> None:
    picture = state.settings().picture
    with st.container(horizontal=True, gap="xsmall"):
        photo_control(124)
        st.number_input("Size", limits.LEAST_SIDE, limits.MOST_SIDE, width=124, **boxed_to("side", pin=None))
    down, across = (*picture.strides, *picture.strides)[:2]
    with st.container(horizontal=True, gap="xsmall"):
        st.number_input(
            "Stride down", step=1, width=124, **boxed("down", down, lambda s, n: _strides(s, n, across))
        )
        st.number_input(
            "Stride across", step=1, width=124, **boxed("across", across, lambda s, n: _strides(s, down, n))
        )
    titles = {name: each.title for name, each in NAMED.items()}
    for n, name in enumerate(picture.kernels, 1):
        _pick(f"Filter F{n}", titles, name, picture.upload_of(n), partial(_with_kernel, n))
    count = len(picture.kernels)
    with st.container(horizontal=True, gap="xsmall"):
        for label, revise, disabled in (
            (
                "Add",
                lambda old: _with_kernel(count + 1, old, "outline"),
                count == limits.PICTURE_FILTERS.most,
            ),
            ("Remove", lambda old: _with_kernel(count, old, None), count <= 1),
        ):
            st.button(
                label, on_click=state.update, args=(revise,), disabled=disabled, width="stretch", size="small"
            )
        undo_button()


def picture_slots() -> list[Slot]:
    """The picture, then each filter."""
    picture = state.settings().picture
    labels = ["Picture", *(f"Filter {name}" for name in OWNERS[1 : len(picture.kernels) + 1])]
    return [Slot(label, picture.upload_of(n), partial(_use, n)) for n, label in enumerate(labels)]


def keeping_own_picture(old: Settings, example: Settings) -> Settings:
    """An example's filters are tried on the student's own picture, if there is one."""
    return example.changed(picture=example.picture.with_upload(INPUT, old.picture.upload_of(INPUT)))


def weight_editors() -> Handlers:
    def typed(number: int, event: Event) -> None:
        state.change(picture=state.settings().picture.with_typed(number, event["index"], event["text"]))

    return {OWNERS[n]: partial(typed, n) for n in range(1, limits.PICTURE_FILTERS.most + 1)}


def _pick(
    label: str,
    titles: dict[str, str],
    name: str,
    upload: Upload | None,
    revise: Revise,
    width: Width = "stretch",
) -> None:
    titles = {OWN: "Your own", **titles} if upload else titles
    st.selectbox(
        label,
        list(titles),
        format_func=titles.__getitem__,
        width=width,
        **bound(label, OWN if upload else name, revise),
    )


def _use(owner: int, old: Settings, upload: Upload | None) -> Settings:
    if upload and owner == INPUT:
        upload = Upload(upload.values, f"{upload.note} If it is larger than the Size, it is scaled to fit.")
    return old.changed(picture=old.picture.with_upload(owner, upload), pin=None)


def _with_kernel(number: int, old: Settings, name: str | None) -> Settings:
    return old if name == OWN else old.changed(picture=old.picture.with_kernel(number, name), pin=None)


def _strides(old: Settings, *strides: int) -> Settings:
    return old.changed(strides=strides, pin=None)
