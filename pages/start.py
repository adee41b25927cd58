import streamlit as st

from lcnn_viz.hosts.streamlit.page import heading, link_to_next, mount, page_file, prose
from lcnn_viz.lessons.start.lesson import Start

introduction, _, rest = Start.prose().partition("\n\n")

heading("A convolution is one sparse layer of neurons", "")
with st.container(horizontal=True, wrap=False, vertical_alignment="center", key="introduction"):
    st.markdown(introduction, width="stretch")
    with st.container(key="begin", width="content"):
        st.page_link(page_file("windows"), label="Begin with Windows →")
mount(Start, "main")
prose(rest)
link_to_next(Start)
