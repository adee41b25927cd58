import streamlit as st

from lcnn_viz.core import limits
from lcnn_viz.hosts.streamlit.own_data import own_data_control
from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.hosts.streamlit.picture import picture_slots
from lcnn_viz.hosts.streamlit.take_away import take_away_control
from lcnn_viz.hosts.streamlit.volumes import (
    build_with_progress,
    filter_slots,
    on_pin,
    results,
    volume_controls,
)
from lcnn_viz.hosts.streamlit.widgets import examples
from lcnn_viz.lessons.volumes.lesson import VOLUMES

with st.sidebar:
    examples(VOLUMES.examples, VOLUMES.groups)
    volume_controls()
    own_data_control([picture_slots()[0], *filter_slots()], limits.MOST_SIDE)
    take_away_control(results)
lesson_page(VOLUMES, {"pin": on_pin}, build_with_progress)
