"""Train's health, epoch by epoch, and the diagnosis that comes from the same findings."""

import json

import pytest

from lcnn_viz.lessons.cnn.runs import run_of
from lcnn_viz.lessons.train.diagnosis import diagnosis
from lcnn_viz.lessons.train.lesson import Train
from lcnn_viz.nn.health.finding import size_text
from lcnn_viz.work.jobs import finish
from tests.visit.student import Student

SIGMOIDS = "layers=" + "conv:4;sigmoid;" * 8 + "flat"


def diagnosed(query):
    run = run_of(Train.from_query(query).training)
    finish(run.history(None))
    return finish(diagnosis(run.record(None)))


@pytest.mark.parametrize("rate", [0.001, 0.01])
def test_eight_sigmoid_layers_are_told_of_their_gradient_and_not_of_the_rate(rate):
    said = diagnosed(f"{SIGMOIDS}&recipe=epochs:1;examples:320;rate:{rate}")
    assert "the gradient falls" in said and "sigmoid" in said and "learning rate" not in said


def test_health_has_every_epoch_and_its_findings():
    student = Student(f"train?{SIGMOIDS}&recipe=epochs:2;examples:320").press("Watch: Health")
    healths, scene = run_of(student.lesson.training).healths, json.dumps(student.scene, ensure_ascii=False)
    assert "watch=health" in student.link and len(healths) == 3
    for health in healths:
        assert next(str(each) for each in health.findings if each.kind == "vanishing") in scene
        assert f"Its gradients are about {size_text(health.layers[1].gradient)}" in scene


@pytest.mark.parametrize(
    "query",
    [
        "layers=flat",
        "recipe=epochs:1;scale:0",
        "recipe=rate:100",
        "compare=1&kept_layers=dense:4;relu&kept_recipe=epochs:1",
    ],
)
def test_health_shows_any_run(query):
    student = Student(f"train?task=signals&watch=health&epoch=2&{query}")
    assert "Gradients" in json.dumps(student.scene)
