"""The exercises of the offline course, with everything that web/exercises.js needs to mark them."""

from dataclasses import asdict
from typing import Any

from lcnn_viz.exercises import LEVELS, TOPICS, Question, marking
from lcnn_viz.exercises.scenes import click_answers, question_scene
from lcnn_viz.hosts.site.store import Store
from lcnn_viz.hosts.site.views import scene_data
from lcnn_viz.lessons.exercises.lesson import Exercises

RANDOM = "Random settings"
PER_TOPIC, PER_TOPIC_ON_EXAMPLES = 10, 3

RULES = {
    "spellings": [marking.TIDYING + spelling for spelling in marking.SPELLINGS],
    "number": marking.NUMBER,
    "axisTags": marking.AXIS_TAGS,
    "tagged": marking.TAGGED,
    "right": marking.RIGHT,
    "wrong": marking.WRONG,
    "unread": marking.UNREAD,
    "triesToHint": marking.WRONG_TRIES_TO_HINT,
    "triesToSolution": marking.WRONG_TRIES_TO_SOLUTION,
}


def question_sets(store: Store) -> dict[str, dict[int, str]]:
    """The stored name of each setting's questions, level by level. They take every topic in turn."""
    queries = {RANDOM: "", **{name: f"about=setting&{query}" for name, query in Exercises.examples.items()}}
    sets: dict[str, dict[int, str]] = {name: {} for name in queries}
    for name, query in queries.items():
        count = len(TOPICS) * (PER_TOPIC_ON_EXAMPLES if query else PER_TOPIC)
        for level in LEVELS:
            quiz = Exercises.from_query(query).changed(level=level, topics=tuple(TOPICS)).questions()
            sets[name][level] = store.add([question_data(each) for each in quiz.questions(count)])
    return sets


def question_data(question: Question) -> dict[str, Any]:
    return {
        "topic": question.topic,
        "text": question.text,
        "setting": question.setting,
        "instruction": question.instruction,
        "form": question.form,
        "answers": [asdict(answer) for answer in (question.answer, *question.mistakes)],
        "answerText": question.answer_text,
        "hint": question.hint,
        "solution": question.solution,
        "clicks": click_answers(question) if question.clickable else [],
        "scenes": [scene_data(question_scene(question, solved)) for solved in (False, True)],
    }
