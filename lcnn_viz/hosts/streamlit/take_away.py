"""Downloads, and "Show the code"."""

from collections.abc import Callable, Mapping
from pathlib import PurePath

import streamlit as st

from lcnn_viz.core.errors import InputError
from lcnn_viz.hosts.streamlit import state
from lcnn_viz.hosts.streamlit.messages import plain
from lcnn_viz.hosts.streamlit.widgets import section
from lcnn_viz.lessons.results import WEIGHTS, File, Results, convolution_results
from lcnn_viz.lessons.scripts import VALUES_FILE, Script
from lcnn_viz.settings.numbers import numbers_of

FORMATS = {".csv": "CSV", ".npz": "SciPy .npz", ".mtx": "Matrix Market", ".graphml": "GraphML"}


def _shared_results() -> Results:
    numbers = numbers_of(state.settings().convolution)
    return convolution_results(numbers.tensor, numbers.network)


def take_away_control(results: Callable[[], Results] = _shared_results) -> None:
    """With no argument, it serves the shared setting."""
    if not (folded := section("Downloads and code")):
        return
    with folded:
        try:
            files, scripts = results()
        except InputError:
            st.caption("There is nothing to take away until the setting works.")
            return
        thing = st.selectbox("Download", list(files))
        with st.container(horizontal=True, gap="xsmall"):
            refusals = [_download(file) for file in files[thing]]
        for refusal in filter(None, refusals):
            st.caption(plain(refusal))
        if thing == WEIGHTS:
            st.caption('The first axis runs fastest, so in Python the sop vector is `W.T @ T.ravel("F")`.')
        asked = st.button("Show the code", width="stretch")
    if asked:
        _code_dialog(scripts)


def _download(file: File) -> str:
    """A button that makes the file when it is pressed. The result says why it is disabled, if it is."""
    try:
        file.check()
        refusal = ""
    except InputError as error:
        refusal = str(error)
    suffix = PurePath(file.name).suffix
    label = FORMATS.get(suffix, f"NumPy {suffix}")
    st.download_button(
        label, file.make, file.name, on_click="ignore", disabled=bool(refusal), width="stretch", size="small"
    )
    return refusal


@st.dialog("The code for these numbers", width="large")
def _code_dialog(scripts: Mapping[str, Callable[[], Script]]) -> None:
    for (library, write), tab in zip(scripts.items(), st.tabs(list(scripts)), strict=True):
        script, name = write(), f"convolution_{library.lower()}.py"
        with tab.container(horizontal=True):
            st.download_button(f"Save {name}", script.code, name, on_click="ignore")
            if script.stored:
                st.download_button(
                    f"Save {VALUES_FILE}", script.values_file, VALUES_FILE, key=name, on_click="ignore"
                )
        tab.code(script.code)
