"""What a page asks the student to try works within a browser's limits, which are lower than the app's."""

import re
from itertools import islice

import pytest

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.catalogue import LESSONS, OURS, lesson_at
from lcnn_viz.lessons.train.lesson import Train
from lcnn_viz.lessons.train.pairs import PAIRS
from tests.visit.student import Student

LINKS = [
    link
    for lesson in LESSONS.values()
    for link in re.findall(r"\]\((\w+\?[^)]*)\)", lesson.prose().partition("### Try this")[2])
]
EXAMPLES = [f"{slug}?{query}" for slug, lesson in LESSONS.items() for query in lesson.examples.values()]


@pytest.fixture(autouse=True)
def in_a_browser(monkeypatch):
    monkeypatch.setattr(limits, "IN_BROWSER", True)


def test_the_limits_are_a_browsers():
    assert "too many for a browser" in Student("volumes?pixels=256&stack=conv:128;conv:128").messages[0]
    assert "too many for a browser" in refusal(
        "train?task=digits&recipe=epochs:200&epoch=200&layers=conv:8;relu;conv:8"
    )


def refusal(link):
    """A job makes its checks as it begins, so it need not be finished."""
    try:
        list(islice(lesson_at(link).opened().build(), 3))
    except InputError as error:
        return str(error)
    return ""


@pytest.mark.parametrize("link", EXAMPLES)
def test_an_example(link):
    assert not refusal(link)


@pytest.mark.parametrize("name", PAIRS)
def test_a_pair_of_runs(name):
    for run in (PAIRS[name].run, PAIRS[name].twin):
        assert not refusal(Train(training=run).link().address(""))


@pytest.mark.parametrize("guide", OURS, ids=lambda guide: guide.slug)
def test_the_steps_of_a_guide(guide):
    links = {step.link_at(beat).address("") for step in guide.steps for beat in range(step.beats)}
    assert not any(refusal(link) for link in links)


@pytest.mark.parametrize("link", LINKS)
def test_a_link(link):
    assert Student(link).messages == []


@pytest.mark.parametrize("by_the_menu", [False, True])
def test_stacked_layers(by_the_menu):
    student = Student("").go("volumes") if by_the_menu else Student("volumes")
    assert student.messages == []
    assert student.press("Layer: 2").set("Stride", 4).messages == []
    assert student.lesson.volumes.stack[1].settings["stride"] == 4
    assert student.press("Odd size").messages == []
