import streamlit as st

from lcnn_viz.hosts.streamlit.page import finish, heading
from lcnn_viz.lessons.paper.lesson import BLOCKS, INTRODUCTION, LEAD
from lcnn_viz.paths import PACKAGE

st.html(PACKAGE / "hosts" / "streamlit" / "paper.css")
with st.container(key="paper"):
    heading("The paper", LEAD)
    st.markdown(INTRODUCTION)
    for block in BLOCKS:
        st.header(block.title, anchor=block.anchor)
        st.markdown(block.text)
        with st.container(key=f"cards-{block.anchor}"):
            for card in block.cards:
                with st.container(border=True, gap="xsmall", height="stretch"):
                    st.subheader(card.title, anchor=card.anchor)
                    st.markdown(card.text)
finish("paper")
