import json
from pathlib import Path

import pytest

from lcnn_viz.exercises import Attempt, Verdict, mark
from lcnn_viz.exercises.question import ask

SPELLINGS = json.loads(Path(__file__).with_name("spellings.json").read_text(encoding="utf-8"))
RIGHT, WRONG, UNREAD = (Verdict(kind, "") for kind in ("right", "wrong", "unread"))


def question(answer, form="number", slips=(), **more):
    return ask(
        "?", facts=[], diagrams=[], answer=answer, slips=slips, hint="", solution=[], form=form, **more
    )


@pytest.mark.parametrize(("form", "answer", "kind", "texts"), SPELLINGS)
def test_ordinary_spellings(form, answer, kind, texts):
    assert {text: mark(question(answer, form), text).kind for text in texts} == dict.fromkeys(texts, kind)


def test_slips_never_collide():
    slips = [
        (2.5, "same"),
        (2.51, "too near"),
        (3, "first"),
        (3, "second"),
        (float("inf"), "endless"),
        (0, "vague"),
    ]
    assert question(2.5, slips=slips).wrong_answers == {"first": ["3"]}
    assert question(2, if_zero="no edge").wrong_answers == {"no edge": ["0"]}
    assert question(0, if_zero="no edge").wrong_answers == {}


def test_a_diagnosis_then_a_hint_then_the_solution():
    first = Attempt().after(UNREAD).after(WRONG)
    second = first.after(WRONG)
    third = second.after(WRONG)
    assert [(a.hinted, a.solved) for a in (first, second, third)] == [
        (False, False),
        (True, False),
        (True, True),
    ]
    assert third.after(RIGHT) == third
    assert Attempt().helped().hinted and not Attempt().helped().solved and Attempt().helped().helped().solved


def test_only_a_right_first_try_scores():
    assert not Attempt().after(UNREAD).counts
    assert Attempt().after(UNREAD).after(RIGHT).scores
    for missed in (
        Attempt().after(WRONG).after(RIGHT),
        Attempt().helped().after(RIGHT),
        Attempt().helped().helped().after(RIGHT),
    ):
        assert missed.counts and not missed.scores


@pytest.mark.parametrize("text", ["2x", "2 × ", "2,", "2 by", "2x3x"])
def test_an_answer_that_breaks_off_costs_no_try(text):
    assert mark(question((2, 2), "shape"), text).kind == "unread"
    assert mark(question((2, 2), "shape"), "2, 2,").kind == "right"
