import streamlit as st

from lcnn_viz.hosts.streamlit.page import heading, mount
from lcnn_viz.hosts.streamlit.routes import WEB
from lcnn_viz.lessons.paper.lesson import BLOCKS, INTRODUCTION, Paper

st.html(WEB / "paper.css")
mount(Paper, "main")
with st.container(key="paper"):
    heading(Paper.title, Paper.lead)
    st.markdown(INTRODUCTION)
    for block in BLOCKS:
        st.header(block.title, anchor=block.anchor)
        st.markdown(block.text)
        with st.container(key=f"cards-{block.anchor}"):
            for card in block.cards:
                with st.container(border=True, gap="xsmall", height="stretch"):
                    st.subheader(card.title, anchor=card.anchor)
                    st.markdown(card.text)
