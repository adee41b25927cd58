"""Messages that may hold a user's own text."""

import re

import streamlit as st

WORD_JOINER = "\u2060"


def plain(text: str) -> str:
    """Text that Streamlit's Markdown leaves as it is: no formatting, and no links, emoji or icons."""
    unlinked = re.sub(r"(:(?=\S)|@|(?i:www)(?=\.))", rf"\1{WORD_JOINER}", " ".join(text.split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", unlinked)


def complain(message: object) -> None:
    st.error(plain(str(message)))


def apologise(_: Exception) -> bool:
    """For a fault of our own. The traceback goes to the server's log alone."""
    st.error("Something went wrong in lcnn-viz. Your setting is kept: press Undo, or open another page.")
    return True
