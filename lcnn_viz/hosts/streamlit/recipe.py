"""The Train page's sidebar: the data, the network's recipe, and its files."""

from typing import Any

import numpy as np
import streamlit as st

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.drawing.cnn.pipeline import check_form
from lcnn_viz.hosts.streamlit import state
from lcnn_viz.hosts.streamlit.training import FRESH, HALF, desk, start_running
from lcnn_viz.hosts.streamlit.widgets import Revise, bound, boxed, section, typed
from lcnn_viz.nn.architecture import ACTIVATIONS, POOLINGS
from lcnn_viz.nn.files import load_network, save_network
from lcnn_viz.nn.tasks import OPTIMIZERS, TASKS
from lcnn_viz.settings import Settings
from lcnn_viz.settings.cnn import RECIPE
from lcnn_viz.settings.runs import Plan, data_of, plan_of, run_of
from lcnn_viz.settings.uploads import Upload

OWN = "own"


def recipe_controls() -> None:
    settings = state.settings()
    cnn = settings.cnn
    titles = {name: f"Rank {len(task.shape)}: {task.title}" for name, task in TASKS.items()}
    titles |= {OWN: "Your data set"} if cnn.dataset else {}
    task = bound("task", OWN if cnn.dataset else cnn.task, _restarting(_with_task))
    st.selectbox("Data set", list(titles), format_func=titles.__getitem__, **task)
    try:
        plan = plan_of(settings)
        examples = len(data_of(plan.source).held_out)
    except InputError:
        return  # The lesson reports it.
    fixed = bool(plan.start)
    with st.container(horizontal=True, gap="xsmall"):
        st.number_input("Filters", 1, limits.FILTERS.most, **_entry(plan, "filters", fixed))
        st.number_input("Hidden neurons", 0, limits.MOST_HIDDEN, **_entry(plan, "hidden", fixed))
        st.selectbox("Pooling", list(POOLINGS), **_entry(plan, "pooling", fixed))
        st.text_input("Pool size", **_text_entry(plan, "pool", fixed))
        st.text_input("Learning rate", **_text_entry(plan, "rate"))
        seed = boxed("seed", plan.recipe.seed, _restarting(lambda old, new: old.changed(seed=new)))
        st.number_input("Seed", 0, limits.LAST_SEED, width=HALF, **seed)
    watched = boxed("example", cnn.example_among(examples) + 1, lambda old, new: old.changed(example=new))
    st.number_input("Watched example", 1, examples, **watched)
    if folded := section("More settings"):
        with folded:
            wide: dict[str, Any] = {"width": "stretch"}
            st.text_input("Filter size", **_text_entry(plan, "size", fixed) | wide)
            st.text_input("Stride", **_text_entry(plan, "stride", fixed) | wide)
            st.selectbox("Activation", list(ACTIVATIONS), **_entry(plan, "activation", fixed) | wide)
            st.selectbox("Optimizer", list(OPTIMIZERS), **_entry(plan, "optimizer") | wide)
            st.number_input("Epochs", 1, limits.MOST_EPOCHS, **_entry(plan, "epochs") | wide)
            st.number_input("Batch size", 1, limits.MOST_BATCH, **_entry(plan, "batch") | wide)
    if folded := section("Your data, save and load"):
        with folded:
            _file_controls(settings)
    if fixed:
        st.caption("The run starts from the network that you loaded.")
    default = _restarting(lambda old, _: old.changed(recipe=(), network=()))
    st.button(
        "Default settings",
        on_click=state.update,
        args=(lambda old: default(old, None),),
        disabled=not cnn.recipe and not fixed,
        size="small",
        width="stretch",
    )


def _restarting(revise: Revise) -> Revise:
    """A change starts a new run, from its first epoch."""

    def restarted(old: Settings, entered: Any) -> Settings:
        new = revise(old, entered).changed(epoch=0, **FRESH)
        start_running()
        return new

    return restarted


def _with_task(old: Settings, task: str) -> Settings:
    return old if task == OWN else old.changed(task=task, dataset=(), network=(), recipe=(), example=1)


def _with_change(old: Settings, name: str, value: Any) -> Settings:
    return old.changed(recipe=tuple({**dict(old.cnn.recipe), name: value}.items()))


def _entry(plan: Plan, name: str, disabled: bool = False) -> dict[str, Any]:
    revise = _restarting(lambda old, new: _with_change(old, name, new))
    value = getattr(plan.recipe, name)
    arguments = bound(f"recipe {name}", value, revise, box=isinstance(value, int))
    return {**arguments, "disabled": disabled, "width": HALF}


def _text_entry(plan: Plan, name: str, disabled: bool = False) -> dict[str, Any]:
    value, spelling = getattr(plan.recipe, name), RECIPE[name]
    revise = _restarting(lambda old, text: _with_change(old, name, spelling.read(text)))
    shown = spelling.write((value,) if isinstance(value, int) else value)
    return {**typed(f"recipe {name}", shown, revise), "disabled": disabled, "width": HALF}


def _file_controls(settings: Settings) -> None:
    def saved() -> bytes:
        return save_network(run_of(settings).history(settings.cnn.epoch)[-1].network)

    def uploader(label: str, kind: str, revise: Revise, hint: str) -> None:
        def receive() -> None:
            if file := st.session_state[label]:
                state.update(
                    lambda old: revise(old, Upload(np.frombuffer(file.getvalue(), np.uint8))), jump=True
                )

        st.file_uploader(label, type=kind, key=label, on_change=receive, help=hint)

    hint = 'Made by `numpy.savez("data.npz", inputs=…, labels=…)`, with the examples along the first axis.'
    uploader("Your data set", "npz", _restarting(_with_data_set), hint)
    st.download_button("Save the network", saved, "network.json", on_click="ignore", width="stretch")
    uploader("Load a network", "json", _with_network, "A run then starts from it.")


def _with_data_set(old: Settings, file: Upload) -> Settings:
    data_of(file)  # A file that is refused leaves the last one in place.
    return old.changed(dataset=(file,), network=(), recipe=(), example=1)


def _with_network(old: Settings, file: Upload) -> Settings:
    """If the network is for another built-in task, that task comes with it."""
    network = load_network(file.values.tobytes())
    check_form(network)
    loaded = old.changed(network=(file,), epoch=0, **{**FRESH, "moment": 0})
    if network.shape != data_of(plan_of(old).source).shape:
        task = next((name for name, task in TASKS.items() if task.shape == network.shape), None)
        loaded = loaded.changed(task=task, dataset=(), recipe=()) if task else loaded
    run_of(loaded)  # It refuses a network that does not fit the data.
    desk().last_frame = None
    return loaded
