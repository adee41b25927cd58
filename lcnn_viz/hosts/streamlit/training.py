"""The Train page: Run, Pause, Step and Reset, with the work done in turns."""

import time
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from lcnn_viz.hosts.streamlit import state
from lcnn_viz.hosts.streamlit.messages import complain
from lcnn_viz.hosts.streamlit.navigation import page_file
from lcnn_viz.hosts.streamlit.page import lesson_page, scene_of
from lcnn_viz.hosts.streamlit.player import Event
from lcnn_viz.hosts.streamlit.turns import heavy_turn
from lcnn_viz.lessons.cnn import TRAIN
from lcnn_viz.lessons.train.scene import shown_mistakes
from lcnn_viz.player import Scene
from lcnn_viz.settings import Settings
from lcnn_viz.settings.runs import Run, plan_of, run_of, shared_run

RUN_SECONDS = 5  # A quick run is spread over this long, so that it can be watched and paused.
FRAME_SECONDS = 0.3
HALF = 126  # Pixels, for two controls side by side in the sidebar.

FRESH: dict[str, Any] = {
    "moment": None,
    "typed": (),
    "drawing": None,
    "sample": (),
    "target": None,
    "steps": 0,
    "check": None,
    "pin": None,
}
"""The settings that mean nothing for another network."""


@dataclass
class Desk:
    """What this visitor's Train page is in the middle of."""

    last_frame: float | None = None  # While it runs.
    leaving_for: str = ""


def desk() -> Desk:
    found: Desk = state.keep("desk", None, Desk)
    return found


def start_running() -> None:
    desk().last_frame = time.monotonic()


def own_run(settings: Settings) -> Run:
    """A visitor holds on to their run, however many others are started meanwhile."""
    run: Run = state.keep("run", plan := plan_of(settings), lambda: shared_run(plan))
    return run


def wait_for(run: Run, epoch: int | None, progress: DeltaGenerator) -> None:
    """Streamlit ends the script at the progress bar if the visitor has left or pressed something."""
    if run.has_reached(epoch):
        return
    while not run.has_reached(epoch):
        with heavy_turn():
            run.work(epoch)
        show_progress(progress, max(len(run.moments) - 1, 0), run.epochs)
    progress.empty()


def show_progress(place: DeltaGenerator, epoch: int, epochs: int) -> None:
    place.progress(epoch / epochs, f"Epoch {epoch} of {epochs}")


def train_page() -> None:
    if slug := desk().leaving_for:
        desk().leaving_for = ""
        st.switch_page(page_file(slug))
    lesson_page(TRAIN, {"forward": _open_moment, "backward": _open_moment}, _build)
    if desk().last_frame is not None:
        time.sleep(FRAME_SECONDS)
        st.rerun()


def _build(settings: Settings) -> Scene:
    last_frame, desk().last_frame = desk().last_frame, None  # A refusal stops the run.
    run = own_run(settings)
    desk().last_frame = last_frame
    wanted, began = settings.cnn.epoch, time.monotonic()
    if last_frame is not None:
        # Epochs go by the clock, so a busy server draws fewer frames rather than falling behind.
        # A frame waits for two new epochs at most.
        due = min(began - last_frame, RUN_SECONDS) / RUN_SECONDS * run.epochs
        done = wanted or 0
        wanted = min(done + max(1, round(due)), max(done + 1, len(run.moments) + 1), run.epochs)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="switches"):
        buttons, progress = st.container(horizontal=True, gap="xsmall", width="content"), st.empty()
    with buttons:
        _buttons(run, settings.cnn.epoch, running=last_frame is not None)
    wait_for(run, wanted, progress)
    epoch = len(run.history(wanted)) - 1
    stopped = bool(run.divergence) and epoch == len(run.moments) - 1
    show_progress(progress, epoch, run.epochs)
    if last_frame is not None:
        desk().last_frame = None if stopped or epoch == run.epochs else began
        state.update(lambda old: old.changed(epoch=epoch, pin=None), undoable=False)
        if desk().last_frame is None:
            st.rerun()  # The buttons have changed.
    with st.container():
        if stopped:
            complain(run.divergence)
    return scene_of(TRAIN, state.settings())


def _buttons(run: Run, epoch: int | None, running: bool) -> None:
    finished = epoch is None or epoch >= (len(run.moments) - 1 if run.divergence else run.epochs)

    def go_to(epoch: int | None, keep_running: bool = False) -> None:
        state.update(lambda old: old.changed(epoch=epoch, pin=None), undoable=False, jump=True)
        desk().last_frame = time.monotonic() if keep_running else None

    st.button(
        "Run",
        on_click=go_to,
        args=(0 if finished else epoch, True),
        disabled=running,
        type="primary",
        size="small",
    )
    st.button("Pause", on_click=lambda: go_to(state.settings().cnn.epoch), disabled=not running, size="small")
    st.button(
        "Step",
        on_click=go_to,
        args=((epoch or 0) + 1,),
        disabled=finished,
        help="One more epoch",
        size="small",
    )
    st.button("Reset", on_click=go_to, args=(0,), disabled=epoch == 0 and not running, size="small")


def _open_moment(event: Event) -> None:
    """Forward or Backward opens on this epoch, with the selected mistake or else the watched example."""

    def revise(old: Settings) -> Settings:
        run, epoch, example = run_of(old), event["held"]["moment"], old.cnn.example
        mistakes = shown_mistakes(run.data, run.history(epoch)[-1].held_out)
        if event["kind"] == "mistake" and event["index"] < len(mistakes):
            example = mistakes[event["index"]] + 1
        return old.changed(net="trained", example=example, **{**FRESH, "moment": epoch})

    state.update(revise)
    desk().last_frame, desk().leaving_for = None, event["name"]
