"""The sidebar of the shared setting: one row per axis, with the rest folded away."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import streamlit as st

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import checked_cell
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.hosts.streamlit import state
from lcnn_viz.hosts.streamlit.widgets import Revise, bound, boxed, boxed_to, section, typed, undo_button
from lcnn_viz.settings import Settings
from lcnn_viz.settings.convolution import Convolution
from lcnn_viz.settings.numbers import checked_windows
from lcnn_viz.settings.spots import CELLS, INPUT, Spot


def convolution_controls() -> None:
    settings = state.settings()
    setting, n = settings.convolution, settings.active_filter
    own = any(setting.data)
    with st.container(horizontal=True, gap="xsmall", horizontal_alignment="distribute"):
        rank = boxed("rank", setting.rank, _reshaping(Convolution.with_rank))
        st.number_input("Axes", 1, limits.RANK.most, disabled=own, width=122, **rank)
        count = boxed("filters", len(setting.filter), _with_filter_count)
        st.number_input("Filters", 1, limits.FILTERS.most, width=122, **count)
    if len(setting.filter) > 1:
        chosen = bound("active", n + 1, lambda old, new: old.changed(active=new, pin=None), undoable=False)
        numbers = range(1, len(setting.filter) + 1)
        st.segmented_control(
            "Filter to edit", numbers, format_func="F{}".format, required=True, size="small", **chosen
        )

    _axis_table(
        setting.rank,
        {
            "Input size": lambda k: _cell(
                setting.shape[k], "shape", k, disabled=bool(setting.upload_of(INPUT))
            ),
            "Filter size": lambda k: _cell(
                setting.filter[n][k], "filter", n, k, disabled=bool(setting.upload_of(n + 1))
            ),
            "Stride": lambda k: _cell(setting.stride[n][k], "stride", n, k),
        },
    )
    if folded := section("Padding and dilation"):
        with folded:
            _padding_controls(setting)
    if folded := section("Holes and skipped windows"):
        with folded:
            _spot_box("Holes in the input", "holes", INPUT, "1,1; 2,3")
            _spot_box("Holes in the filter", "holes", n + 1, "1,2")
            _spot_box("Windows to skip", "skip", n + 1, "2,*; 4,1")
            st.caption("List cells with ; between them. \\* means all along that axis (Remarks 1 and 2).")
    if folded := section("Values"):
        with folded:
            st.number_input("Seed", 0, limits.LAST_SEED, **boxed_to("seed"))
            st.caption("Double-click a cell of the input or a filter to type over it. An x makes a hole.")
    with st.container(horizontal=True, gap="xsmall"):
        undo_button()
        untouched: dict[str, Any] = {"edits": (), "holes": (), "skip": (), "data": ()}
        plain = replace(setting, **untouched) == setting
        st.button(
            "Reset values",
            on_click=state.change,
            kwargs=untouched,
            disabled=plain,
            width="stretch",
            size="small",
        )


def _reshaping(revise: Callable[[Convolution, Any], Convolution]) -> Revise:
    """A change of geometry lets go of the pin, which may no longer exist."""
    return lambda old, new: old.changed(convolution=revise(old.convolution, new), pin=None)


def _with_filter_count(old: Settings, count: int) -> Settings:
    return old.changed(convolution=old.convolution.with_filter_count(count), active=count, pin=None)


def _replaced(values: Any, path: tuple[int, ...], new: object) -> Any:
    """Nested tuples with one entry replaced."""
    if not path:
        return new
    return tuple(_replaced(each, path[1:], new) if i == path[0] else each for i, each in enumerate(values))


def _cell(value: int, name: str, *path: int, disabled: bool = False) -> dict[str, Any]:
    """A box for one entry of a setting. It takes any whole number; the lesson says what is wrong."""
    revise = _reshaping(lambda old, new: replace(old, **{name: _replaced(getattr(old, name), path, new)}))
    return {**boxed(f"{name} {path}", value, revise), "disabled": disabled}


def _axis_table(rank: int, columns: dict[str, Callable[[int], dict[str, Any]]]) -> None:
    """Each row's boxes have full labels for screen readers; style.css lays them out as a table."""
    with st.container(key=f"axis-table-{next(iter(columns)).split()[0]}"):
        for heading in ("Axis", *columns):
            st.text(heading)
        for k in range(rank):
            st.text(k + 1)
            for heading, arguments in columns.items():
                st.number_input(
                    f"{heading}, axis {k + 1}", step=1, label_visibility="collapsed", **arguments(k)
                )


def _padding_controls(setting: Convolution) -> None:
    padding = setting.padding
    none = ((0, 0),) * setting.rank
    same = bound(
        "same", padding == "same", _reshaping(lambda old, on: replace(old, padding="same" if on else none))
    )
    st.toggle('"Same" padding', help="Pads so that there are ⌈size / stride⌉ windows on each axis.", **same)
    pairs = none if isinstance(padding, str) else padding
    if padding == "same":
        n = state.settings().active_filter
        with suppress(InputError):  # The lesson reports it.
            pairs = PowerTensor(
                setting.shape, setting.filter[n], setting.stride[n], padding, setting.dilation
            ).padding
    _axis_table(
        setting.rank,
        {
            "Pad before": lambda k: _cell(pairs[k][0], "padding", k, 0, disabled=padding == "same"),
            "Pad after": lambda k: _cell(pairs[k][1], "padding", k, 1, disabled=padding == "same"),
            "Dilation": lambda k: _cell(setting.dilation[k], "dilation", k),
        },
    )


def _spot_box(label: str, name: str, owner: int, example: str) -> None:
    def revise(old: Settings, text: str) -> Settings:
        setting, spots = old.convolution, [Spot(owner, cell) for cell in CELLS.read(text)]
        shape = checked_windows(setting)[owner - 1].counts if name == "skip" else setting.shape_of(owner)
        for spot in spots:
            checked_cell([max(i, 1) for i in spot.cell], shape, "window" if name == "skip" else "cell")
        return old.changed(pin=None, **{name: (*(spot for spot in old[name] if spot.owner != owner), *spots)})

    cells = tuple(spot.cell for spot in state.settings()[name] if spot.owner == owner)
    st.text_input(
        label, placeholder=f"as in {example}", **typed(f"{name} {owner}", CELLS.write(cells), revise)
    )
