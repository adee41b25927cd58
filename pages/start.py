import streamlit as st

from lcnn_viz.hosts.streamlit.navigation import page_file
from lcnn_viz.hosts.streamlit.page import finish, heading, prose, scene_of
from lcnn_viz.hosts.streamlit.player import show_scene
from lcnn_viz.hosts.streamlit.share import lesson_opener
from lcnn_viz.hosts.streamlit.state import settings
from lcnn_viz.lessons.convolution import START

introduction, _, rest = START.prose.partition("\n\n")
heading("A convolution is one sparse layer of neurons", "")
with st.container(horizontal=True, wrap=False, vertical_alignment="center", key="introduction"):
    st.markdown(introduction, width="stretch")
    with st.container(key="begin", width="content"):
        st.page_link(page_file("windows"), label="Begin with Windows →")
with st.container(key="scene"):
    show_scene(scene_of(START, settings()))
prose(rest)
lesson_opener()
finish("")
