"""The menu, and a lesson's page. These run when a page is opened, and never for a change of setting."""

import re
from functools import partial
from pathlib import Path
from string import punctuation

import streamlit as st

from lcnn_viz.hosts.streamlit.routes import ADDRESSES, WEB
from lcnn_viz.lessons.catalogue import NEXT, menu, menu_entry, pages
from lcnn_viz.lessons.guides.guide import Guide
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.paths import ASSETS, HOME
from lcnn_viz.player.html import web_file

_component = st.components.v2.component("lcnn_visit", js=web_file("loader.js", WEB), isolate_styles=False)


def page_file(slug: str) -> Path:
    return HOME / "pages" / f"{slug or 'start'}.py"


def run_page() -> None:
    sections = {name: [_in_the_menu(each) for each in section] for name, section in menu().items()}
    page = st.navigation(sections, position="top")
    st.set_page_config(
        f"{pages()[page.url_path].title} · lcnn-viz",
        str(ASSETS / "icon.svg"),
        "wide",
        initial_sidebar_state=300,
    )
    st.html(WEB / "style.css")
    with st.container(gap="xsmall", key="page"):
        page.run()


def _in_the_menu(page: type[Lesson] | Guide) -> st.Page:
    script = partial(mount, page, "main") if isinstance(page, Guide) else page_file(page.slug)
    name, listed = menu_entry(page)
    title = re.sub(f"[{re.escape(punctuation)}]", r"\\\g<0>", name)  # The menu reads Markdown.
    return st.Page(
        script,
        title=title,
        url_path=page.slug or None,
        default=not page.slug,
        visibility="visible" if listed is page else "hidden",
    )


def lesson_page(lesson: type[Lesson]) -> None:
    mount(lesson, "main")
    if lesson.sidebar is not Lesson.sidebar:
        with st.sidebar:
            mount(lesson, "sidebar")
    link_to_next(lesson)


def mount(lesson: type[Lesson] | Guide, place: str) -> None:
    """The visit's picture or its sidebar."""
    data = {"page": lesson.slug, "place": place, "pages": list(pages()), **ADDRESSES}
    _component(key=f"{place}-{lesson.slug}", data=data)


def link_to_next(lesson: type[Lesson]) -> None:
    if following := NEXT.get(lesson):
        with st.container(key="next"):
            st.page_link(page_file(following.slug), label=f"Next: {following.title} →")
