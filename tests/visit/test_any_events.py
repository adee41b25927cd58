"""Random events on every lesson. tests/visit/walk.py has what is checked after each."""

from dataclasses import replace

import pytest

from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.lessons.windows.lesson import Windows
from lcnn_viz.player.controls import button
from lcnn_viz.visit.memory import Memory
from lcnn_viz.visit.state import State
from tests.visit.files import png
from tests.visit.student import Student
from tests.visit.walk import Walk

STEPS = 25


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("page", LESSONS)
def test_any_events(page, seed):
    Walk(page, seed).take(STEPS)


def test_a_walk_meets_every_case():
    walk = Walk("windows", 0).take(60)
    walk.student = Student("windows").load(png(20, 24))
    walk.check_stranger()
    seen = walk.seen
    assert [
        case
        for case in ("refusals", "entries", "undos", "links", "lesson files", "second presses")
        if not seen[case]
    ] == []


def only_sizes(lesson):
    return Lesson.link(lesson)._replace(parameters={"shape": lesson.to_link()["shape"]})


def one_more_row(lesson):
    rows, *others = lesson["shape"]
    yield button("One more row", lambda: lesson.changed(shape=(rows + 1, *others)))


def refused_too_late(state, new, control):
    state._write(new, control.undoable)
    state.job()


@pytest.mark.parametrize(
    ("owner", "name", "fault", "complaint"),
    [
        (Windows, "link", only_sizes, "A stranger has other|A reload lost"),
        (Windows, "below", lambda _: iter([button("Undo", print, name="undo")]), "Two controls"),
        (Windows, "with_convolution", lambda lesson, _: lesson, "was entered"),
        (
            Windows,
            "opened",
            lambda lesson: replace(lesson, convolution=Windows().convolution),
            "lost|Undo|A stranger",
        ),
        (Windows, "on_edit", lambda *_: 1 / 0, "Something went wrong"),
        (State, "accept", refused_too_late, "A refusal changed"),
        (State, "revisited", lambda _, link: link, "Back lost"),
        (Windows, "above", one_more_row, "late second press"),
        (Memory, "take_back", lambda *_: None, "Undo did not"),
    ],
)
def test_the_checks_can_fail(owner, name, fault, complaint, monkeypatch):
    walk = Walk("windows", 0)
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(AssertionError, match=complaint):
        walk.take(100)
