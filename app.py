"""The Streamlit app. Start it with `lcnn-viz`, or in a checkout with `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from lcnn_viz.hosts.streamlit.compression import CompressedScripts
from lcnn_viz.hosts.streamlit.page import run_page
from lcnn_viz.hosts.streamlit.routes import routes
from lcnn_viz.hosts.streamlit.server import lifespan


def main() -> None:
    run_page()


# A callable, because beside a pages/ folder a deep link would skip a script's entry point.
app = st.App(main, routes=routes(), middleware=[Middleware(CompressedScripts)], lifespan=lifespan)
