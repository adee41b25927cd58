"""A homework's result: the set, each question's outcome and the total, on the page and as a file."""

from collections.abc import Iterator

from lcnn_viz.exercises import LEVELS, TOPICS
from lcnn_viz.lessons.exercises.quiz import QuizLesson
from lcnn_viz.lessons.lesson import markdown_table
from lcnn_viz.lessons.share import address_of
from lcnn_viz.player.controls import Control, Download, button, note
from lcnn_viz.settings.fields import SHORT_TEXT
from lcnn_viz.settings.pin import Mode

NAME, ASKED = "student", "result asked for"  # What the tab remembers.
RULE = "A question scores if it is right at the first try, with no hint and no answer seen."


def total(lesson: QuizLesson) -> str:
    return f"{sum(each.attempt.scores for each in lesson.records())} of {lesson.quiz.questions}"


def result_controls(lesson: QuizLesson) -> Iterator[Control]:
    name = lesson.picked(NAME, "")
    table = markdown_table(("No.:", "Topic", "Outcome", "Score:"), *_rows(lesson))
    yield note(f"Your result: {total(lesson)}", "title")
    yield note(_set(lesson))
    if numbers := ", ".join(map(str, _unchecked(lesson))):
        yield note(f"An answer counts once you press Check. Not checked yet: question {numbers}.", "info")
    yield Control("markdown", "Each question's outcome", value=table)
    yield lesson.picked_entry(NAME, "Your name", SHORT_TEXT, "")
    yield button("Save it to hand in", lambda: Download("lcnn-result.txt", _text(lesson, name)), primary=True)


def _set(lesson: QuizLesson) -> str:
    quiz = lesson.quiz
    level = f"level {quiz.level} ({LEVELS[quiz.level].lower()})"
    notation = lesson.notation.pick("the paper's", "PyTorch's")
    return f"Set {lesson.name}: {level}, seed {quiz.seed}, in {notation} notation."


def _unchecked(lesson: QuizLesson) -> Iterator[int]:
    for number, record in enumerate(lesson.records(), 1):
        if not record.attempt.solved and lesson.unchecked(number).strip() not in ("", record.text.strip()):
            yield number


def _rows(lesson: QuizLesson) -> Iterator[tuple[int, str, str, int]]:
    for number, record in enumerate(lesson.records(), 1):
        title = lesson.notation.worded(TOPICS[record.topic].title)
        yield number, title, record.attempt.outcome, int(record.attempt.scores)


def _text(lesson: QuizLesson, name: str) -> bytes:
    """It has the student's answers, but not the right ones."""
    address = address_of(lesson.changed(question=1, mode=Mode()))
    lines = ["lcnn-viz homework", f"Name: {name}", _set(lesson), *filter(None, [address]), ""]
    for (number, title, outcome, score), record in zip(_rows(lesson), lesson.records(), strict=True):
        last = f" Last answer: {' '.join(record.text.split())}" if record.text else ""
        lines.append(f"{number}. [{score}] {title}: {outcome}.{last}")
    lines += [
        "",
        f"Total: {total(lesson)}",
        RULE,
        "The student's browser made this file, and nothing checks it.",
    ]
    return "\n".join([*lines, ""]).encode(errors="replace")
