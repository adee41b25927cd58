"""The sidebar of Forward and Backward."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.hosts.streamlit import state
from lcnn_viz.hosts.streamlit.controls import convolution_controls
from lcnn_viz.hosts.streamlit.own_data import Slot, own_data_control, shared_slots
from lcnn_viz.hosts.streamlit.training import FRESH, HALF
from lcnn_viz.hosts.streamlit.widgets import bound, bound_to, boxed, boxed_to, section, typed
from lcnn_viz.nn.architecture import ACTIVATIONS, POOLINGS
from lcnn_viz.settings import Settings
from lcnn_viz.settings.cases import CLASSES, case_of, pools_of
from lcnn_viz.settings.cnn import RATE
from lcnn_viz.settings.drawing import pictured_digit
from lcnn_viz.settings.fields import AXES
from lcnn_viz.settings.runs import plan_of, run_of
from lcnn_viz.settings.uploads import Upload

SOURCES = {"small": "Small", "own": "Yours", "trained": "Trained"}
RESTART: dict[str, Any] = {"steps": 0, "check": None}
UNEDITED: dict[str, Any] = {"typed": (), "drawing": None, "sample": ()}


def cnn_controls(source: str, backward: bool) -> None:
    _source_control(source)
    if backward:
        _backward_controls(source)
    if source == "trained":
        _trained_controls()
    else:
        _untrained_controls(source)


def _source_control(source: str) -> None:
    def revise(old: Settings, net: str) -> Settings:
        return old.changed(net=net, pool=(), pool_stride=(), **{**FRESH, "moment": old.cnn.moment})

    st.segmented_control(
        "Network",
        list(SOURCES),
        format_func=SOURCES.__getitem__,
        required=True,
        width="stretch",
        help="Small can be checked by hand. Yours is the setting of the earlier lessons.",
        **bound("net", source, revise, jump=True),
    )


def _backward_controls(source: str) -> None:
    settings, usual = state.settings(), 0
    classes: tuple[str, ...] = CLASSES
    if source == "trained":
        with suppress(InputError):  # The lesson reports it.
            data = run_of(settings).data
            classes, usual = (
                data.classes,
                int(data.held_out.labels[settings.cnn.example_among(len(data.held_out))]),
            )
    target = min(usual if settings.cnn.target is None else settings.cnn.target, len(classes) - 1)
    with st.container(horizontal=True, gap="xsmall"):
        chosen = bound("target", target, lambda old, new: old.changed(target=new, **RESTART))
        st.selectbox("Target", range(len(classes)), format_func=classes.__getitem__, width=HALF, **chosen)
        rate = typed(
            "rate",
            RATE.write(settings.cnn.rate),
            lambda old, new: old.changed(rate=RATE.read(new), **RESTART),
        )
        st.text_input("Learning rate", width=HALF, **rate)
    label = f"Undo the steps ({settings.cnn.steps})"
    st.button(
        label,
        on_click=state.change,
        kwargs=RESTART,
        disabled=not settings.cnn.steps,
        size="small",
        width="stretch",
    )


def _trained_controls() -> None:
    settings = state.settings()
    cnn = settings.cnn
    with suppress(InputError):  # The lesson reports it.
        run = run_of(settings)
        examples = len(run.data.held_out)
        example = boxed(
            "example",
            cnn.example_among(examples) + 1,
            lambda old, new: old.changed(example=new, target=None, **UNEDITED, **RESTART),
        )
        st.number_input("Held-out example", 1, examples, **example)
        epoch = run.epochs if cnn.moment is None else min(cnn.moment, run.epochs)
        st.slider(
            "After epoch",
            0,
            run.epochs,
            **boxed("moment", epoch, lambda old, new: old.changed(moment=new, **RESTART)),
        )
    st.caption(
        "This is the network of the Train page. The surer it is of the target, the smaller its gradients."
    )
    _reset_button(bool(cnn.typed or cnn.sample) or cnn.drawing is not None)
    sample = next(filter(None, cnn.sample), None) if cnn.drawing is None else None
    own_data_control([Slot("Input", sample, _with_sample)])


def _with_sample(old: Settings, upload: Upload) -> Settings:
    if plan_of(old).source == "digits":
        note = f"{upload.note} Its ink, from 0 to 1, is fitted to 8×8 cells."
        upload = Upload(pictured_digit(upload.values), note)
    new = old.changed(**{**UNEDITED, "sample": (upload,)}, **RESTART)
    case_of(new.changed(moment=0))  # An input that does not fit leaves the last one in place.
    return new


def _untrained_controls(source: str) -> None:
    settings = state.settings()
    relaid: dict[str, Any] = {**RESTART, "pin": None}
    pools = pools_of(settings)
    with st.container(horizontal=True, gap="xsmall"):
        names = {name: kind.build().title for name, kind in ACTIVATIONS.items()}
        st.selectbox(
            "Activation",
            list(names),
            format_func=names.__getitem__,
            width=HALF,
            **bound_to("activation", **RESTART),
        )
        st.selectbox("Pooling", list(POOLINGS), width=HALF, **bound_to("pooling", **RESTART))
        # Yours has a choice of the filter to edit, further down.
        for n in [settings.active_filter] if source == "own" else range(len(pools)):
            for name, label, shape in zip(
                ("pool", "pool_stride"), ("Pool size", "Pool stride"), pools[n], strict=True
            ):
                entry = typed(f"{name} {n}", AXES.write(shape), partial(_with_pool, name, n))
                st.text_input(label + f", F{n + 1}" * (len(pools) > 1), width=HALF, **entry)
    if folded := section("Dense layers and loss"):
        with folded:
            st.number_input("Hidden neurons", 0, limits.MOST_HIDDEN, **boxed_to("hidden", **relaid))
            losses = {"cross-entropy": "Softmax and cross-entropy", "squared": "Squared error"}
            st.selectbox("Loss", list(losses), format_func=losses.__getitem__, **bound_to("loss", **RESTART))
    if source == "own":
        convolution_controls()
        own_data_control()
    else:
        st.caption("Double-click a cell of the input or a filter to type over it.")
        _reset_button(bool(settings.cnn.typed))
        own_data_control([Slot(slot.label, None, partial(_as_yours, slot)) for slot in shared_slots()])


def _as_yours(slot: Slot, old: Settings, upload: Upload) -> Settings:
    """The small network is fixed, so own data goes to the student's setting, which then runs."""
    return slot.use(old, upload).changed(net="own", pool=(), pool_stride=(), **FRESH)


def _with_pool(name: str, n: int, old: Settings, text: str) -> Settings:
    """A stride that equalled the size goes on doing so."""
    sizes, strides = map(list, zip(*pools_of(old), strict=True))
    entry = AXES.read(text)
    if name == "pool_stride" or strides[n] == sizes[n]:
        strides[n] = entry
    if name == "pool":
        sizes[n] = entry
    return old.changed(pool=tuple(sizes), pool_stride=tuple(strides), pin=None, **RESTART)


def _reset_button(edited: bool) -> None:
    st.button(
        "Reset values",
        on_click=state.change,
        kwargs=UNEDITED,
        disabled=not edited,
        size="small",
        width="stretch",
    )
