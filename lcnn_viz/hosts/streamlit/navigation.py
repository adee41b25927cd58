"""The frame around every page."""

from pathlib import Path

import streamlit as st

from lcnn_viz.hosts.streamlit import state
from lcnn_viz.lessons.contents import SECTIONS
from lcnn_viz.paths import ASSETS, HOME

STYLE = Path(__file__).with_name("style.css")


def page_file(slug: str) -> Path:
    return HOME / "pages" / f"{slug or 'start'}.py"


def run_page() -> None:
    visit = state.visit()
    visit.echoes.settle()
    if visit.changed and visit.ahead:
        visit.ahead()
    pages = {
        section: [
            st.Page(page_file(slug), title=title, url_path=slug or None, default=not slug)
            for slug, title in titles.items()
        ]
        for section, titles in SECTIONS.items()
    }
    page = st.navigation(pages, position="top")
    st.set_page_config(
        f"{page.title} · lcnn-viz", str(ASSETS / "icon.svg"), "wide", initial_sidebar_state=300
    )
    st.html(STYLE)
    state.read_link(page.url_path)
    page.run()
