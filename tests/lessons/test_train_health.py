"""Train's health, epoch by epoch, and the diagnosis that comes from the same findings."""

import json

import pytest

from lcnn_viz.lessons.cnn.runs import examined, run_of
from lcnn_viz.lessons.explore.depth_charts import log_chart
from lcnn_viz.lessons.train.diagnosis import diagnosis
from lcnn_viz.lessons.train.lesson import Train
from lcnn_viz.lessons.train.pairs import PLAIN_DESCENT, SIX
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


def test_small_first_weights_are_not_taken_for_large_steps():
    said = diagnosed(query := f"layers={SIX}&recipe={PLAIN_DESCENT}")
    run = run_of(Train.from_query(query).training).record(None)
    (dead,) = finish(examined(run.moments[-1].network, run.data)).findings
    for advice in said, dead.advice:
        assert "larger initial weights" in advice and "learning rate" not in advice


def test_a_scaling_to_bytes_is_found_in_the_first_layer():
    run = run_of(Train.from_query("task=mnist&start=lenet&fresh=1&scaling=255;0;1").training)
    (finding,) = finish(examined(run.start, run.data)).findings
    assert finding.kind == "input scale" and "scaled up to 255" in finding.measured


def test_a_zero_has_its_own_tick_on_a_log_chart():
    chart = log_chart("", [0, 0.1, 10])
    heights = {label.text: label.y for label in chart.texts}
    assert chart.y == [heights["0"], heights["0.1"], heights["10"]]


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
