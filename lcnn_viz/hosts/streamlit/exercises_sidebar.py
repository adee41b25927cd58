"""Choosing the exercises, and setting them as homework."""

from dataclasses import replace
from functools import partial

import streamlit as st

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.exercises import LEVELS, TOPICS
from lcnn_viz.exercises.worksheet import DEFAULT_TITLE, worksheet
from lcnn_viz.hosts.streamlit import state
from lcnn_viz.hosts.streamlit.controls import convolution_controls
from lcnn_viz.hosts.streamlit.own_data import own_data_control
from lcnn_viz.hosts.streamlit.share import link_to
from lcnn_viz.hosts.streamlit.widgets import bound, bound_to, boxed, examples, section
from lcnn_viz.lessons.exercises.lesson import EXERCISES, quiz_of
from lcnn_viz.settings import Settings
from lcnn_viz.settings.quiz import TOPIC_NAMES

ABOUT = {"generated": "Random settings", "setting": "My setting"}
USUAL_COUNT = 10
PRINTED_LINK = 300  # Characters; nobody would type a longer one.


def exercises_sidebar() -> None:
    quiz = state.settings().quiz
    with st.sidebar:
        level, about = bound_to("level", question=1), bound_to("about", question=1)
        st.segmented_control(
            "Level", list(LEVELS), format_func=LEVELS.__getitem__, required=True, size="small", **level
        )
        st.pills(
            "Topics" if quiz.topics else "Topics: all, until you pick some",
            TOPIC_NAMES,
            selection_mode="multi",
            format_func=lambda name: TOPICS[name].title,
            size="small",
            wrap=True,
            **bound("topics", list(quiz.topics), _with_topics),
        )
        st.segmented_control(
            "Ask about", list(ABOUT), format_func=ABOUT.__getitem__, required=True, size="small", **about
        )
        if folded := section("Set homework"):
            with folded:
                _homework()
        if quiz.about == "setting":
            st.caption("It is shared with the lessons. Start from an example, or change it.")
            examples(EXERCISES.examples, ("convolution",))
            convolution_controls()
            own_data_control()


def _with_topics(old: Settings, picked: list[str]) -> Settings:
    return old.changed(topics=tuple(name for name in TOPIC_NAMES if name in picked), question=1)


def _homework() -> None:
    now = state.settings()
    count = now.quiz.questions or USUAL_COUNT
    with st.container(horizontal=True, gap="xsmall"):
        asked = boxed("questions", count, lambda old, new: old.changed(questions=new, question=1))
        st.number_input("Questions", 1, limits.QUESTIONS.most, width=105, **asked)
        seed = boxed("quiz seed", now.convolution.seed, lambda old, new: old.changed(seed=new, question=1))
        st.number_input("Seed", 0, limits.LAST_SEED, width=105, **seed)
    title = st.text_input("Title on the sheet", placeholder=DEFAULT_TITLE, max_chars=100)
    homework = Settings(now.convolution, quiz=replace(now.quiz, questions=count, question=1))
    if now.quiz.about == "setting":
        link = link_to(homework, EXERCISES.groups) or ""
    else:  # Random settings take only the seed from the shared setting.
        link = f"{link_to(Settings(quiz=homework.quiz), ('quiz',))}&seed={now.convolution.seed}"
    if not link:
        st.caption("This data is too large for a link. Share offers a lesson file instead.")
    else:
        st.caption("The link for your class:")
        st.code(link, language=None, wrap_lines=True)
    printed = link if len(link) <= PRINTED_LINK else ""
    try:
        quiz = state.keep("homework", homework, lambda: quiz_of(homework))
    except InputError:
        return  # The page says what is wrong with the setting.
    for label, name in {"Worksheet": "worksheet", "Answer key": "answer-key"}.items():
        st.download_button(
            label,
            partial(worksheet, quiz, count, title, printed, key=name != "worksheet"),
            f"lcnn-{name}.html",
            "text/html",
            on_click="ignore",
            width="stretch",
        )
    st.caption("Open either file in a browser to print it.")
    if now.quiz.questions:
        st.button("Back to endless practice", on_click=state.change, kwargs={"questions": 0}, size="small")
