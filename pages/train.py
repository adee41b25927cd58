import streamlit as st

from lcnn_viz.hosts.streamlit.recipe import recipe_controls
from lcnn_viz.hosts.streamlit.training import train_page

with st.sidebar:
    recipe_controls()
train_page()
