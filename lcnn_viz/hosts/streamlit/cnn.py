"""The Forward and Backward pages: what their edits, strokes and buttons do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import streamlit as st

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.drawing.cnn.pipeline import check_form
from lcnn_viz.hosts.streamlit import state
from lcnn_viz.hosts.streamlit.cnn_sidebar import cnn_controls
from lcnn_viz.hosts.streamlit.page import lesson_page, scene_of
from lcnn_viz.hosts.streamlit.player import Event, Handlers
from lcnn_viz.hosts.streamlit.training import own_run, wait_for
from lcnn_viz.lessons.cnn import BACKWARD, show_backward, show_forward
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.player import Scene
from lcnn_viz.settings import Settings
from lcnn_viz.settings.cases import DRAWN, SMALL, Case, case_of, convolution_of, source_of
from lcnn_viz.settings.drawing import with_stroke
from lcnn_viz.settings.pin import Pin
from lcnn_viz.settings.runs import run_of
from lcnn_viz.settings.spots import OWNERS


@dataclass
class Shown:
    """The last two different cases on this page, to show which winners moved."""

    case: Case | None = None
    earlier: Case | None = None

    def show(self, case: Case) -> None:
        last, self.case = self.case, case
        if not last or case.before_step or case.origin not in (last.origin, DRAWN):
            self.earlier = None
        elif not (
            np.array_equal(last.tensor, case.tensor)
            and np.array_equal(last.network.parameters, case.network.parameters)
        ):
            self.earlier = last


def cnn_page(lesson: Lesson) -> None:
    backward, source = lesson is BACKWARD, source_of(state.settings())
    if source == "own" and not state.settings().cnn.net and not state.visit().problems:
        # Otherwise a change back to the default setting would switch to the small network.
        state.update(lambda old: old.changed(net="own"), undoable=False)
    with st.sidebar:
        cnn_controls(source, backward)
        progress = st.empty()

    lesson = replace(lesson, build=partial(_scene, backward=backward))

    def build(settings: Settings) -> Scene:
        if source == "trained":
            wait_for(own_run(settings), settings.cnn.moment, progress)
        return scene_of(lesson, settings)

    lesson_page(lesson, _handlers(source), build, _is_ready)


def _is_ready(settings: Settings) -> bool:
    return source_of(settings) != "trained" or own_run(settings).has_reached(settings.cnn.moment)


def _scene(settings: Settings, backward: bool) -> Scene:
    shown: Shown = state.keep("case", (backward, source_of(settings)), Shown)
    case = case_of(settings, settings.cnn.steps if backward else 0)
    check_form(case.network)
    shown.show(case)
    return (show_backward if backward else show_forward)(settings, case, shown.earlier)


def _handlers(source: str) -> Handlers:
    def on(revise: Callable[[Settings, Event], Settings], jump: bool = False) -> Callable[[Event], None]:
        return lambda event: state.update(lambda old: revise(old, event), jump=jump)

    typing = (
        {} if source == "own" else {name: on(partial(_typed, owner)) for owner, name in enumerate(OWNERS)}
    )
    return {
        **typing,
        "stroke": on(
            lambda old, e: old.changed(
                drawing=with_stroke(old.cnn.drawing or 0, e["start"], e["end"]), typed=()
            )
        ),
        "clear": on(lambda old, _: old.changed(drawing=0, typed=())),
        "check": on(_checked, jump=True),
        "step": on(_stepped, jump=True),
    }


def _typed(owner: int, old: Settings, event: Event) -> Settings:
    """These networks keep their edits apart from the student's own setting."""
    setting = convolution_of(old)
    if source_of(old) == "trained":
        setting = replace(SMALL, shape=run_of(old).data.shape, edits=old.cnn.typed)
    edited = setting.with_typed(owner, event["index"], event["text"])
    if edited.holes:
        raise InputError("This network has no holes. Type a number, or switch to Yours to make one.")
    return old.changed(typed=edited.edits)


def _checked(old: Settings, event: Event) -> Settings:
    kind = "input" if event["kind"] == "input" else "filter"
    pin = Pin(kind, number=1 + (event["index"] if event["kind"] == kind else event["held"][kind]))
    return old.changed(check=pin, pin=pin)


def _stepped(old: Settings, _: Event) -> Settings:
    if old.cnn.steps >= limits.MOST_STEPS:
        raise InputError(f"That was {limits.MOST_STEPS} steps on one input. Undo them, or go on to Train.")
    case_of(
        stepped := old.changed(steps=old.cnn.steps + 1, check=None, pin=Pin("stage", number=1)),
        old.cnn.steps + 1,
    )
    return stepped
