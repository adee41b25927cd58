"""The controls of the Volumes lesson, its progress bar, and what a click does."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from lcnn_viz.core import limits
from lcnn_viz.hosts.streamlit import state
from lcnn_viz.hosts.streamlit.own_data import Slot
from lcnn_viz.hosts.streamlit.picture import photo_control
from lcnn_viz.hosts.streamlit.player import Event, kept_scene
from lcnn_viz.hosts.streamlit.turns import heavy_turn
from lcnn_viz.hosts.streamlit.widgets import bound, bound_to, boxed, boxed_to, section, undo_button
from lcnn_viz.lessons.results import Results, volume_results
from lcnn_viz.lessons.volumes.lesson import activations_of, stack_of, volumes_scene
from lcnn_viz.lessons.volumes.stack import probe_at
from lcnn_viz.nn.architecture import Step
from lcnn_viz.player import Scene
from lcnn_viz.settings import Settings
from lcnn_viz.settings.pin import Pin
from lcnn_viz.settings.uploads import Upload
from lcnn_viz.settings.volumes import RANGES, Volumes


def volume_controls() -> None:
    setting = state.settings().volumes
    if setting.stack:
        _layer_controls(setting)
    with st.container(horizontal=True, gap="xsmall"):
        _button("Add convolution", lambda old: old.with_added(Step("conv", (16,))))
        _button("Add upsampling", lambda old: old.with_added(Step("up")))
        _button("Remove layer", Volumes.without_chosen, disabled=len(setting.stack) <= 1)
        undo_button()
        if setting.banks:
            _button("Back to random filters", lambda old: replace(old, banks=()))
    deepest = max([3, setting.slide, *(step.numbers[0] for step in setting.stack if step.kind == "conv")])
    st.slider("Slide in front", 1, deepest, **boxed_to("slide"))
    if folded := section("Picture and filters"):
        with folded:
            photo_control()
            st.number_input(
                "Size", limits.LEAST_SIDE, limits.MOST_SIDE, **boxed_to("pixels", pin=None, probe=())
            )
            st.toggle("All three colours", **bound_to("colours"))
            st.toggle("ReLU after each convolution", **bound_to("relu"))
            st.number_input("Seed of the filters", 0, limits.LAST_SEED, **boxed_to("draw"))


def _layer_controls(setting: Volumes) -> None:
    def changed(name: str, old: Settings, value: int) -> Settings:
        revised = step.changed(**{name: value})
        return old.changed(volumes=old.volumes.with_step(revised), pin=None)

    step = setting.stack[setting.chosen - 1]
    chosen = bound(
        "layer", setting.chosen, lambda old, new: old.changed(volume=new, pin=None), undoable=False
    )
    st.segmented_control("Layer", range(1, len(setting.stack) + 1), required=True, size="small", **chosen)
    labels = {"size": "Filter size", "factor": "Upsampling factor"}
    with st.container(horizontal=True, gap="xsmall"):
        for name, value in step.settings.items():
            arguments = boxed(f"layer {name}", value, partial(changed, name))
            fixed = name == "size" and bool(setting.bank_of(setting.chosen))
            st.number_input(
                labels.get(name, name.title()), *RANGES[name], width=124, disabled=fixed, **arguments
            )


def filter_slots() -> list[Slot]:
    """One for each convolution."""

    def use(number: int, old: Settings, upload: Upload) -> Settings:
        how = {2: "It is filter F1, repeated on every slide.", 3: "It is filter F1."}
        note = f"{upload.note} {how.get(upload.values.ndim, 'These are the first filters.')}"
        new = old.changed(volumes=old.volumes.with_bank(number, Upload(upload.values, note)), pin=None)
        stack_of(new)  # A filter that does not fit leaves the last one in place.
        return new

    setting = state.settings().volumes
    return [
        Slot(f"Filter of layer {number}", setting.bank_of(number), partial(use, number))
        for number, step in enumerate(setting.stack, 1)
        if step.kind == "conv"
    ]


def _button(label: str, revise: Callable[[Volumes], Volumes], disabled: bool = False) -> None:
    def pressed() -> None:
        state.update(lambda old: old.changed(volumes=revise(old.volumes), pin=None))

    st.button(label, on_click=pressed, disabled=disabled, width="stretch", size="small")


def build_with_progress(settings: Settings) -> Scene:
    """Each report to the bar also lets Streamlit stop a run whose page was left."""
    bar = st.container(key="progress").empty()

    def build() -> Scene:
        try:
            return volumes_scene(settings, lambda share: bar.progress(share, "Convolving…"), heavy_turn)
        finally:
            bar.empty()

    return kept_scene(("volumes", settings.volumes, settings.picture), build)


def on_pin(event: Event) -> None:
    """A cell is taken apart, and a slide comes to the front."""

    def revise(old: Settings) -> Settings:
        kind, index = event.get("kind"), event.get("index", 0)
        pinned = old.changed(pin=Pin(kind, number=index + 1) if kind else None)
        if kind == "neuron":
            return pinned.changed(probe=probe_at(stack_of(old)[1], index))
        return pinned.changed(slide=index + 1) if kind == "slide" else pinned

    state.update(revise, undoable=False)


def results() -> Results:
    settings = state.settings()
    return volume_results(
        *stack_of(settings), settings.volumes.slide, partial(activations_of, settings, turn=heavy_turn)
    )
