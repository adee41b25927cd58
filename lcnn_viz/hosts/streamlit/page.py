"""The lesson page: title, switches, scene, prose, and the way on."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import prod

import streamlit as st

from lcnn_viz.core.errors import InputError
from lcnn_viz.hosts.streamlit import state
from lcnn_viz.hosts.streamlit.messages import complain
from lcnn_viz.hosts.streamlit.navigation import page_file
from lcnn_viz.hosts.streamlit.player import Handlers, kept_scene, mailbox, post_scene, show_scene
from lcnn_viz.hosts.streamlit.share import share_dialog
from lcnn_viz.hosts.streamlit.widgets import switch
from lcnn_viz.lessons.contents import TITLES, next_after
from lcnn_viz.lessons.lesson import Lesson, prose_sections
from lcnn_viz.player import Scene
from lcnn_viz.settings import Settings
from lcnn_viz.settings.cases import source_of


def lesson_page(
    lesson: Lesson,
    handlers: Handlers | None = None,
    build: Callable[[Settings], Scene] | None = None,
    is_ready: Callable[[Settings], bool] | None = None,
) -> None:
    """A page that must show progress passes its own `build`; `is_ready` says when it has none to show."""
    settings = state.settings()
    state.visit().ahead = partial(_send_ahead, lesson, is_ready or (lambda _: build is None))
    heading(lesson.title, lesson.lead)
    if lesson.switches:
        with st.container(horizontal=True, key="switches"):
            for each in lesson.switches:
                switch(*each)
    messages = st.container(key="messages")
    problems, notes = list(state.visit().problems), ""
    with st.container(key="scene"):
        try:
            scene = build(settings) if build else scene_of(lesson, settings)
        except InputError as error:
            problems.append(str(error))
        else:
            try:
                pin = scene.find(settings.pin)
            except InputError as error:
                problems, pin = [*problems, str(error)], None
            show_scene(scene, handlers, pin)
            notes = lesson.notes(settings) if lesson.notes else ""
    with messages:
        for problem in problems:
            complain(problem)
    st.markdown(notes)
    prose(lesson.prose)
    finish(lesson.slug, lesson.groups)


def _send_ahead(lesson: Lesson, is_ready: Callable[[Settings], bool]) -> None:
    """The picture comes first. If that fails, the page will meet the same fault, and can report it."""
    with suppress(Exception):
        if is_ready(settings := state.settings()):
            scene = scene_of(lesson, settings)
            post_scene(scene, scene.find(settings.pin))


def scene_of(lesson: Lesson, settings: Settings) -> Scene:
    """The scene is built again only when something that it shows has changed."""
    key = (
        lesson.slug,
        settings.changed(present=False, predict=False, pin=settings.pin if lesson.reads_pin else None),
    )
    shows_shared = "convolution" in lesson.groups or ("cnn" in lesson.groups and source_of(settings) == "own")
    cells = prod(settings.convolution.shape) if shows_shared else 0
    return kept_scene(key, lambda: lesson.build(settings), cells)


def heading(title: str, lead: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", key="heading"):
        st.title(title, anchor=False, width="content")
        st.markdown(lead, width="content")


def prose(markdown: str) -> None:
    """Each "###" section is a column."""
    with st.container(key="prose"):
        for section in filter(None, prose_sections(markdown)):
            st.markdown(section)


def finish(slug: str, groups: tuple[str, ...] = ()) -> None:
    """Every page ends with this: the link to the next, and the address bar brought up to date."""
    if following := next_after(slug):
        with st.container(key="next"):
            st.page_link(page_file(following), label=f"{'Next' if slug else 'Begin'}: {TITLES[following]} →")
    state.write_link(groups)
    if mailbox().sharing:
        mailbox().sharing = False
        share_dialog(slug, groups)
