"""On Explore a change alters only what it names, and long work goes in short steps."""

import tracemalloc

import numpy as np
import onnx
import pytest
import torch

import lcnn_viz as lv
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers.class_names import read_class_names
from lcnn_viz.lessons.explore.lesson import Explore
from lcnn_viz.lessons.explore.own_model import CHOOSE
from lcnn_viz.nn import pretrained
from lcnn_viz.nn.attribution import Patches, occlusion
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.lean_pass import values_at
from lcnn_viz.work.jobs import finish
from tests.lessons.exploring import classifier, figure_of, notices, png, uploaded, with_model
from tests.nn.architectures import example, resnet
from tests.nn.test_import import exported
from tests.visit.student import Student

pytestmark = pytest.mark.filterwarnings("ignore")
PHOTO = np.random.RandomState(0).randint(0, 256, (20, 20, 3))


def test_another_model_keeps_the_picture():
    student = with_model(Student("explore").load(png(PHOTO)), classifier(0.0, 1.0), 3, 20, 20)
    np.testing.assert_allclose(figure_of(student.lesson).run.given.picture, PHOTO / 255, atol=0.006)
    assert student.set("Model", "lenet").lesson["input"] == "own" and not notices(student)


def test_a_picture_that_does_not_fit_the_next_model_is_kept_and_that_is_said():
    student = with_model(
        Student("explore").load(png(PHOTO)), example(resnet, 1)[0], *example(resnet, 1)[1].shape[1:]
    )
    assert not student.messages and "does not fit" in notices(student)[0]
    assert student.set("Model", "lenet").press("Input: Yours").lesson["input"] == "own"


def test_a_model_that_is_uploaded_again_keeps_its_names_and_its_scaling():
    student = (
        uploaded(classifier(0.0, 1.0), 3, 8, 8).set("Class names", "cat, dog").set("Scaling", "ImageNet")
    )
    model = with_model(student, classifier(5.0, 1.0), 3, 8, 8).lesson.inputs.model
    assert (model.classes, model.scaling) == (("cat", "dog"), pretrained.IMAGENET_SCALING)
    assert not notices(student)
    with_model(student, classifier(5.0, 1.0, 0.0), 3, 8, 8)
    assert "class names" in notices(student)[0] and student["Scaling"]["value"] == "ImageNet"
    assert student.press("undo that").lesson["classes"] == ("cat", "dog")


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_model_and_its_weights_may_come_one_after_the_other(order, tmp_path):
    module, names = classifier(0.0, 1.0), ("m.onnx", "m.onnx.data")
    graph = onnx.load_from_string(exported(module, torch.zeros(1, 3, 8, 8)))
    onnx.save(graph, tmp_path / names[0], save_as_external_data=True, location=names[1], size_threshold=0)
    student, (first, second) = Student("explore").unfold("Your own model"), (names[n] for n in order)
    student.upload(CHOOSE, (tmp_path / first).read_bytes(), name=first)
    assert "Now choose" in student.text and student.link == "explore?" and not student.messages
    run = figure_of(student.upload(CHOOSE, (tmp_path / second).read_bytes(), name=second).lesson).run
    wanted = module(torch.tensor(run.given.picture).float().permute(2, 0, 1)[None])[0].detach()
    np.testing.assert_allclose(run.forward.outputs[:, 0], wanted, atol=1e-6)
    assert "Now choose" not in student.text


def test_a_link_to_lenet_leaves_the_uploaded_model_in_the_menu():
    student = uploaded(classifier(0.0, 1.0), 3, 8, 8).set("Class names", "cat, dog")
    student.open("explore?layer=5&cell=5,5,3").set("Model", "own")
    assert student.lesson.inputs.model.classes == ("cat", "dog") and not student.messages


@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (1, 9), (9, 1), (2, 2)])
def test_a_tiny_picture_is_taken_or_refused_in_words(shape):
    student = Student("explore").load(png(np.full(shape, 200)))
    assert student.lesson["input"] == "own" or "picture" in student.messages[0]


@pytest.mark.parametrize(
    "text",
    [
        "cat\nhot dog\n",
        "0 cat\n1 hot dog",
        '["cat", "hot dog"]',
        "{'hot dog': 1, 'cat': 0}",
        '{"0": ["n01", "cat"], "1": ["n02", "hot dog"]}',
        "'cat',\n'hot dog',",
    ],
)
def test_class_names_in_any_usual_form(text):
    student = uploaded(classifier(0.0, 1.0), 3, 8, 8).upload("Or choose a file of names", text.encode())
    assert student.reload().lesson["classes"] == ("cat", "hot dog")


@pytest.mark.parametrize("text", ["[open('x')]", "{'1': 'cat', '3': 'dog'}", "['cat', '']", "[" * 5000])
def test_what_is_no_list_of_names_is_refused(text):
    with pytest.raises(InputError, match="one name on each line"):
        read_class_names(text)


def test_a_lean_pass_has_the_values_of_a_whole_one():
    module, x = example(resnet, 2)
    model = lv.trace(module, x).model
    forward = model.network.forward(model.to_network(x), off={2: [1]})
    for stage, values in enumerate(forward.values):
        np.testing.assert_allclose(
            finish(values_at(model.network, forward.values[0], stage, forward.off)), values, atol=1e-6
        )


def test_occlusion_of_resnet_steps_by_layers_and_holds_less_than_one_pass():
    pretrained.fetch("resnet18")
    figure = figure_of(Explore.from_query("model=resnet18"))
    forward, one_patch = figure.run.forward, Patches([np.array([0])] * 2, (56, 56))
    tracemalloc.start()
    steps = len(list(occlusion(forward, figure.values(0), one_patch, Neuron(len(forward.stages), 0))))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert steps == len(forward.stages) and peak < sum(each.nbytes for each in forward.values)
