import streamlit as st

from lcnn_viz.core import limits
from lcnn_viz.hosts.streamlit import state
from lcnn_viz.hosts.streamlit.own_data import own_data_control
from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.hosts.streamlit.picture import (
    keeping_own_picture,
    picture_controls,
    picture_slots,
    weight_editors,
)
from lcnn_viz.hosts.streamlit.take_away import take_away_control
from lcnn_viz.hosts.streamlit.widgets import examples
from lcnn_viz.lessons.picture.lesson import PICTURE
from lcnn_viz.lessons.results import convolution_results

with st.sidebar:
    examples(PICTURE.examples, PICTURE.groups, keeping_own_picture)
    picture_controls()
    own_data_control(picture_slots(), limits.MOST_SIDE)
    take_away_control(lambda: convolution_results(*state.settings().picture.numbers()))
lesson_page(PICTURE, weight_editors())
