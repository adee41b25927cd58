"""With `findings=0`, Train leaves its faults for the student to find."""

import json

from lcnn_viz.lessons.catalogue import lesson_at
from lcnn_viz.player.wire_format import to_json
from lcnn_viz.work.jobs import finish
from tests.visit.student import Student

BROKEN = "train?task=signals&layers=conv:4;conv:4&recipe=epochs:3;rate:1e-9"


def sent(link):
    return str(json.loads(to_json(finish(lesson_at(link).for_scene().build()))))


def test_neither_a_finding_nor_the_diagnosis_is_sent():
    for view, words in ("health", "between"), ("health", "⚠"), ("example", "learnt little"):
        assert words in sent(f"{BROKEN}&watch={view}")
        assert words not in sent(f"{BROKEN}&watch={view}&findings=0")
    assert "Nothing wrong" not in sent(f"{BROKEN}&watch=health&findings=0")


def test_the_box_brings_them_back():
    student = Student(f"{BROKEN}&findings=0")
    assert "findings=0" in student.link and "findings" not in student.set("Name the faults", 1).link
