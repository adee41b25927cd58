"""A question bank as Moodle XML: a category of variants per topic, with each diagnosis as feedback."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.exercises.marking import RIGHT
from lcnn_viz.exercises.question import Answer, Form, Question
from lcnn_viz.exercises.quiz import TOPICS, Quiz
from lcnn_viz.exercises.worksheet import TEMPLATES
from lcnn_viz.work.jobs import Job, Progress, finish

PATIENCE = 50  # A topic has run out of variants once this many draws in a row repeat earlier ones.
NO_DIAGNOSIS = "That is none of the usual slips. Check your arithmetic, and how the answer is to be written."
STYLES = {  # Moodle keeps no style sheet with a question.
    "figure": "display:inline-block;vertical-align:top;max-width:100%;overflow-x:auto;margin:0 1.5em 1em 0;",
    "figcaption": "font-weight:bold;",
    "table": "display:inline-table;border-collapse:collapse;text-align:center;margin-right:.6em;",
    "caption": "caption-side:top;padding:0;text-align:center;",
    "th": "font-size:75%;font-weight:normal;padding:0 .4em;",
    "td": "border:1px solid #666;min-width:2em;height:2em;",
    "padding": "border:1px dotted #888;background:#eee;",
    "given": "border:3px solid #111;",
    "lit": "background:#cfe3f7;color:#111;font-weight:bold;",
    "small": "display:block;",
}


class Response(NamedTuple):
    """Moodle takes the first that matches. In its text, * matches anything."""

    text: str
    percent: int
    feedback: str
    tolerance: str = "0"


def question_bank(quiz: Quiz, variants: int) -> str:
    """Up to this many different questions on each of the quiz's topics."""
    return finish(writing_bank(quiz, variants))


def writing_bank(quiz: Quiz, variants: int) -> Job[str]:
    if variants < 1:
        raise InputError(f"Each topic has {variants} variants. Ask for 1 or more.")
    limits.QUESTIONS.check(variants, "Each topic")
    write: Any = TEMPLATES.get_template("moodle.xml").module
    folder = f"lcnn-viz/Level {quiz.level}, {quiz.notation.pick('paper', 'PyTorch')} notation"
    parts = []
    for done, topic in enumerate(quiz.topics):
        title = quiz.notation.worded(TOPICS[topic].title)
        parts.append(write.category(f"{folder}/{title.replace('/', '//')}"))
        for n, question in enumerate(islice(_different(replace(quiz, topics=(topic,))), variants), 1):
            yield Progress((done + n / variants) / len(quiz.topics), f"Writing the question bank: {title}")
            name = f"{title} {n:03} (seed {quiz.seed})"
            parts.append(write.variant(question, name, _instruction(question), _responses(question), STYLES))
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', "<quiz>", *parts, "</quiz>"])


def _different(quiz: Quiz) -> Iterator[Question]:
    asked, number, newest = set(), 0, 0
    while (number := number + 1) <= newest + PATIENCE:
        question = quiz.question(number)
        if (shown := (question.text, question.facts, question.diagrams)) not in asked:
            asked.add(shown)
            newest = number
            yield question


def _instruction(question: Question) -> str:
    """Moodle reads fewer spellings than the lesson does, so this names one that it is sure to read."""
    if question.form == "set":
        return "Give the numbers from the smallest to the largest, with commas between them."
    if question.form == "number":
        return f"{question.instruction} Write digits, with no thousands separator and no fraction bar."
    return f"{question.instruction} Write numbers and commas only."


def _responses(question: Question) -> Iterator[Response]:
    for answer in (question.answer, *question.mistakes):
        percent, feedback = (0, answer.diagnosis) if answer.diagnosis else (100, RIGHT)
        if question.form != "number":
            yield from (Response(text, percent, feedback) for text in _spellings(answer, question.form))
        elif len(answer.numbers) == 1:
            yield Response(_digits(answer.numbers[0]), percent, feedback, _digits(answer.tolerance))
    yield Response("*", 0, NO_DIAGNOSIS)


def _spellings(answer: Answer, form: Form) -> list[str]:
    """Each is listed, since a wildcard between 5 and 3 would pass 51,3. A mistake gets the common ones."""
    commas, crosses = [", ", ","], ["×", "x", " × ", " x "] if form == "shape" else []
    ways = [("{}", each) for each in (*commas, " ", *crosses)] + [("({})", each) for each in commas]
    if not answer.diagnosis:
        separators = *commas, " , ", " ,", " ", ";", "; ", *crosses, *([" by ", r"\*"] if crosses else [])
        brackets = "{}", "({})", "( {} )", "[{}]", "{{{}}}" if form == "set" else "({},)"
        ways += [(around, each) for around in brackets for each in separators]
    numbers = [_digits(number) for number in answer.numbers]
    return list(dict.fromkeys(around.format(each.join(numbers)) for around, each in ways))


def _digits(number: float) -> str:
    return np.format_float_positional(number + 0.0, precision=15, fractional=False, trim="-")
