"""The sidebar of every lesson that runs the shared setting."""

import streamlit as st

from lcnn_viz.hosts.streamlit.controls import convolution_controls
from lcnn_viz.hosts.streamlit.own_data import own_data_control
from lcnn_viz.hosts.streamlit.take_away import take_away_control
from lcnn_viz.hosts.streamlit.widgets import examples
from lcnn_viz.lessons.lesson import Lesson


def convolution_sidebar(lesson: Lesson) -> None:
    with st.sidebar:
        examples(lesson.examples, lesson.groups)
        convolution_controls()
        own_data_control()
        take_away_control()
