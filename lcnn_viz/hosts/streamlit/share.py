"""Share: a link and its QR code, or a lesson file where a link cannot hold the data."""

from io import BytesIO
from urllib.parse import urlsplit

import segno
import streamlit as st

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.hosts.streamlit import state
from lcnn_viz.hosts.streamlit.messages import complain
from lcnn_viz.hosts.streamlit.navigation import page_file
from lcnn_viz.lessons.contents import TITLES
from lcnn_viz.settings import Settings
from lcnn_viz.settings.lesson_file import read_lesson, write_lesson

QR_CHARACTERS = 1200  # A denser code cannot be scanned across a room.


def link_to(settings: Settings, groups: tuple[str, ...]) -> str | None:
    """This page's address with these settings, unless they are too large for a link."""
    query = settings.to_query(groups)
    fits = len(query) <= limits.SHARED_LINK.most and all(upload.fits_link for upload in settings.uploads())
    return f"{st.context.url}?{query}".rstrip("?") if fits else None


@st.dialog("Share")
def share_dialog(slug: str, groups: tuple[str, ...]) -> None:
    settings = state.settings()
    presenting = st.toggle("Open in presenter mode", value=settings.view.present)
    settings = settings.changed(present=presenting)
    if (link := link_to(settings, groups)) is None:
        st.info(
            "This data is too large for a link. Send the lesson file instead: it opens on the Start page."
        )
    else:
        st.code(link, language=None, wrap_lines=True)
        if len(link) <= QR_CHARACTERS:
            code = BytesIO()
            segno.make(link, error="l", micro=False).save(code, "png", scale=10)
            with st.container(horizontal_alignment="center"):
                st.image(code, width=300, alt="The link as a QR code")
        if urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1"):
            st.caption(
                "This address works on this computer only. "
                "For a class, start `lcnn-viz --host` with its network address."
            )
    st.download_button(
        "Save a lesson file", lambda: write_lesson(slug, settings, groups), "lesson.lcnn", on_click="ignore"
    )


def lesson_opener() -> None:
    """Opens a lesson file on the page that it was saved from."""
    if not (file := st.file_uploader("Open a lesson file that a teacher has sent you", type="lcnn")):
        return
    try:
        slug, settings = read_lesson(file.getvalue())
        if slug not in TITLES:
            raise InputError(
                "This lesson file names a page that this version does not have. Update lcnn-viz."
            )
    except InputError as error:
        complain(error)
    else:
        state.update(lambda _: settings, jump=True)
        if slug:
            st.switch_page(page_file(slug))
