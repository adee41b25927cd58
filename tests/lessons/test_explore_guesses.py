"""Explore says what it takes a model's input and output for, and each guess has a switch."""

import numpy as np
import pytest
import torch
from torch import nn

from lcnn_viz.lessons.explore.answer import neuron_name
from lcnn_viz.lessons.explore.pictures import percent
from lcnn_viz.lessons.explore.settings import METHODS
from lcnn_viz.nn.outputs import OutputKind
from lcnn_viz.player.wire_format import to_json
from tests.lessons.exploring import Composed, answer, classifier, explored, figure_of, png, scene_of, uploaded
from tests.visit.student import Student

pytestmark = pytest.mark.filterwarnings("ignore")
COLOUR = 3, 8, 8


def ensemble():
    mean = lambda m, x: (m.a(x).softmax(1) + m.b(x).softmax(1)) / 2  # noqa: E731
    return Composed(mean, a=classifier(5.0, 0.0, 0.0), b=classifier(4.0, 0.0, 0.0))


@pytest.mark.parametrize(
    ("module", "kind", "shares"),
    [
        (classifier(1.0, 2.0, 0.0), "logits", lambda y: y.softmax(0)),
        (classifier(1.0, 2.0).append(nn.LogSoftmax(1)), "logits", torch.exp),
        (classifier(1.0, 2.0).append(nn.Softmax(1)), "probabilities", lambda y: y),
        (ensemble(), "probabilities", lambda y: y),
        (classifier(-1.0).append(nn.Sigmoid()), "yes-or-no", lambda y: torch.cat([1 - y, y])),
        (classifier(1.0, 2.0, -1.0).append(nn.Sigmoid()), "labels", lambda y: y),
        (classifier(3.0), "values", None),
        (classifier(1.0, 2.0).append(nn.Tanh()), "values", None),
        (nn.Sequential(nn.Conv2d(3, 5, 3, padding=1)), "mask", None),
        (nn.Sequential(nn.Conv2d(3, 3, 3, padding=1), nn.Sigmoid()), "maps", None),
    ],
)
def test_the_kind_of_output_and_its_percentages(module, kind, shares):
    lesson, x = explored(module, *COLOUR)
    figure = figure_of(lesson)
    found = figure.reading.shares(figure.run.forward.outputs)
    assert figure.reading.kind == kind and (found is None) == (shares is None)
    if shares:
        wanted = shares(module(x)[0]).detach()
        np.testing.assert_allclose(found[:, 0], wanted, atol=1e-6)
        assert percent(wanted.max().item()) in answer(lesson)
    for direction in ("forward", "backward", "why"):
        assert to_json(scene_of(lesson.changed(direction=direction)))


def test_one_sigmoid_answers_no_as_well_as_yes():
    for bias, name in ((-5.0, "cat"), (5.0, "dog")):
        lesson, _ = explored(classifier(bias).append(nn.Sigmoid()), *COLOUR)
        assert f"answers “{name}” (99" in answer(lesson.changed(classes=("cat", "dog")))


def test_a_confident_sigmoid_is_explained_by_its_score():
    module = classifier(18.0, 25.0, -3.0).append(nn.Sigmoid())
    lesson, x = explored(module, *COLOUR)
    figure = figure_of(lesson.changed(direction="why", method="saliency"))
    (wanted,) = torch.autograd.grad(module[:-1](x.requires_grad_())[0, 1], x)
    assert neuron_name(figure, figure.start) == "the score of “output 1”" and wanted.any()
    np.testing.assert_allclose(figure.gradient(0), wanted[0].permute(1, 2, 0), atol=1e-7)


def test_one_switch_shows_a_regression_as_values():
    student = uploaded(classifier(12.0, 40.0), *COLOUR)
    assert "softmax" in student.text and student["Take them as"]["value"] == "logits"
    lesson = student.set("Take them as", "values").reload().lesson
    assert "gives 2 values" in answer(lesson) and "%" not in to_json(scene_of(lesson))


def test_a_map_of_classes_lies_over_the_input():
    torch.manual_seed(3)
    module = nn.Sequential(nn.Conv2d(3, 4, 3, padding=1, bias=False))
    lesson, x = explored(module, *COLOUR)
    figure, wanted = figure_of(lesson), module(x)[0].argmax(0).numpy()
    np.testing.assert_array_equal(figure.reading.mask(figure.values(1)), wanted)
    legend = [meaning for _, meaning, _ in scene_of(lesson.changed(classes=tuple("abcd"))).legend]
    assert {f"{'abcd'[n]} {percent((wanted == n).mean())}" for n in np.unique(wanted)} <= set(legend)
    assert figure_of(lesson.changed(meaning=OutputKind.MAPS)).reading.kind == "maps"


@pytest.mark.parametrize(
    ("module", "shape"),
    [
        (nn.Sequential(nn.ConvTranspose2d(5, 3, 4), nn.Tanh()), (5, 1, 1)),
        (nn.Sequential(nn.Linear(6, 4), nn.ReLU(), nn.Linear(4, 2)), (6,)),
        (classifier(0.0), COLOUR),
    ],
)
def test_every_method_explains_a_generator_a_dense_network_and_one_number(module, shape):
    lesson, _ = explored(module, *shape)
    for method in METHODS:
        assert to_json(scene_of(lesson.changed(direction="why", method=method)))


def test_a_disc_reaches_a_model_for_clothes_as_a_disc():
    disc = 255 * (np.hypot(*(np.indices((112, 112)) - 55.5)) < 40)
    student = uploaded(classifier(0.0, 1.0, channels=1), 1, 28, 28).load(png(disc))
    picture = figure_of(student.lesson).run.given.picture[..., 0]
    assert abs(picture - disc[2::4, 2::4] / 255).mean() < 0.03 and "taken as it is" in student.text
    redrawn = figure_of(student.set("Redraw it as a digit", "1").reload().lesson).run.given
    assert redrawn.note == "cropped, centred" and "taken for a digit" in student.text
    assert "taken for a digit" in Student("explore").load(png(disc)).text


def test_lenets_classes_go_by_their_own_names():
    (part,) = scene_of(Student("explore?layer=3").lesson).kinds["class"].parts
    names = part.lines[0].phrases[0].entries.arguments[1].arguments[0].arguments[0]
    assert names.tolist() == list("0123456789") and part.base == 0
