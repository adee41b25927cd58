"""One question at a time: its picture, the answer box, the help and the score."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import streamlit as st

from lcnn_viz.core.errors import InputError
from lcnn_viz.exercises import TOPICS, Attempt, Question, mark
from lcnn_viz.exercises.quiz import CONVENTIONS
from lcnn_viz.exercises.scenes import click_answers, question_scene, walkthrough_scene
from lcnn_viz.hosts.streamlit import state
from lcnn_viz.hosts.streamlit.messages import complain, plain
from lcnn_viz.hosts.streamlit.navigation import page_file
from lcnn_viz.hosts.streamlit.player import Event, kept_scene, show_scene
from lcnn_viz.lessons.contents import TITLES
from lcnn_viz.lessons.exercises.lesson import quiz_of, run_name

STYLE = Path(__file__).with_name("exercises.css")
ANSWER_BOX = "answer box"
LONGEST_ANSWER = 200


@dataclass
class Record:
    """What this visitor has done with one question."""

    topic: str
    attempt: Attempt = Attempt()  # noqa: RUF009 (it is frozen)
    text: str = ""


def practice() -> None:
    st.html(STYLE)
    settings = state.settings()
    run = run_name(settings)
    number = settings.quiz.number
    problems = list(state.visit().problems)
    try:
        quiz = state.keep("quiz", run, lambda: quiz_of(settings))
        question: Question | None = state.keep("question", (run, number), lambda: quiz.question(number))
    except InputError as error:
        question, problems = None, [*problems, str(error)]
    with st.container(key="messages"):
        for problem in problems:
            complain(problem)
    if question is None:
        return
    records: dict[tuple[str, int], Record] = state.keep("records", None, dict)
    record = records.setdefault((run, number), Record(question.topic))
    with st.container(key="exercise"):
        with st.container(key="question", gap="xsmall"):
            of = f" of {settings.quiz.questions}" * bool(settings.quiz.questions)
            st.markdown(f"Question {number}{of} · {TOPICS[question.topic].title}")
            st.header(plain(question.text), anchor=False)
            st.markdown(plain(question.setting), help=CONVENTIONS)
        with st.container(key="scene"):
            _picture(question, record)
        with st.container(key="answering", gap="xsmall"):
            _answer_box(question, record)
            _feedback(question, record)
            if number == settings.quiz.last and record.attempt.solved:
                done = [records.get((run, n)) for n in range(1, settings.quiz.questions + 1)]
                right = sum(each.attempt.scores for each in done if each)
                st.markdown(f"**That was the last one: {right} of {len(done)} right at the first try.**")
    _score(list(records.values()))


def _move(by: int) -> None:
    quiz = state.settings().quiz
    number = min(max(quiz.number + by, 1), quiz.last)
    state.update(lambda old: old.changed(question=number), undoable=False, jump=True)


def _answer(question: Question, record: Record, text: str) -> None:
    if not record.attempt.solved:
        record.attempt, record.text = record.attempt.after(mark(question, text)), text
        state.visit().jump += record.attempt.solved


def _picture(question: Question, record: Record) -> None:
    def clicked(event: Event) -> None:
        if text := dict(enumerate(click_answers(question))).get(event.get("index", 0)):
            _answer(question, record, text)

    handlers: dict[str, Callable[[Event], None]] = {"next": lambda _: _move(1), "pin": lambda _: None}
    if state.settings().view.present:
        scene = kept_scene(
            question, lambda: replace(walkthrough_scene(question), actions={"next": "Next question"})
        )
    else:
        solved = record.attempt.solved
        scene = kept_scene((question, solved), lambda: question_scene(question, solved))
        handlers["pin"] = clicked
    show_scene(scene, handlers)


def _answer_box(question: Question, record: Record) -> None:
    """Enter checks the answer, and once the question is solved it moves on."""
    quiz, attempt = state.settings().quiz, record.attempt
    at_end = quiz.number == quiz.last

    def submit() -> None:
        if attempt.solved:
            _move(1)
        else:
            _answer(question, record, st.session_state[ANSWER_BOX])

    def help_further() -> None:
        record.attempt = record.attempt.helped()
        state.visit().jump += record.attempt.solved

    # The box is filled only when the question or its last answer changes, so a draft survives a hint.
    state.keep("answer", (question, record.text), lambda: st.session_state.update({ANSWER_BOX: record.text}))
    with (
        st.form("answer", border=False),
        st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"),
    ):
        label = f"Your answer. {question.instruction}"
        st.text_input(label, key=ANSWER_BOX, max_chars=LONGEST_ANSWER, autocomplete="off")
        st.form_submit_button(
            "Next" if attempt.solved else "Check",
            key="submit",
            type="primary",
            on_click=submit,
            disabled=attempt.solved and at_end,
        )
    with st.container(horizontal=True, gap="xsmall"):
        label = "Show the solution" if attempt.hinted else "Hint"
        st.button(label, key="help", on_click=help_further, disabled=attempt.solved, size="small")
        st.button("Back", on_click=_move, args=(-1,), disabled=quiz.number == 1, size="small")
        st.button("Skip", on_click=_move, args=(1,), disabled=at_end or attempt.solved, size="small")


def _feedback(question: Question, record: Record) -> None:
    attempt = record.attempt
    with st.container(key="feedback", gap="xsmall"):
        if verdict := attempt.verdict:
            show = {"right": st.success, "wrong": st.warning, "unread": st.info}[verdict.kind]
            show(plain(f"“{record.text}”: " * (verdict.kind == "wrong") + verdict.message))
        if attempt.solved:
            steps = (f"{n}. {plain(line)}" for n, line in enumerate(question.solution, 1))
            st.markdown("\n".join([f"**Answer: {plain(question.answer_text)}**\n", *steps]))
        elif attempt.hinted:
            st.info(f"**Hint.** {plain(question.hint)}")
            lesson = TOPICS[question.topic].lesson
            st.page_link(page_file(lesson), label=f"Look at the {TITLES[lesson]} lesson again →")


def _score(records: list[Record]) -> None:
    badges = []
    for name, topic in TOPICS.items():
        if tried := [each.attempt for each in records if each.topic == name and each.attempt.counts]:
            right = sum(attempt.scores for attempt in tried)
            badges.append(
                f":{'blue' if right == len(tried) else 'gray'}-badge[{topic.title}: {right} of {len(tried)}]"
            )
    with st.container(key="score"):
        st.markdown(f"**Right at the first try** {' '.join(badges) or '· no answers yet'}")
