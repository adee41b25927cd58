"""Building a network in the page, starting from a given one, comparing two runs, and watching one grow."""

import json
from copy import deepcopy
from urllib.parse import unquote

import numpy as np
import pytest

from lcnn_viz import nn
from lcnn_viz.lessons.cnn.runs import run_of
from lcnn_viz.lessons.train.lesson import Train
from lcnn_viz.nn.architecture import Step, read_layers, rearranged, write_layers
from lcnn_viz.nn.pretrained import lenet
from lcnn_viz.player.wire_format import packed
from lcnn_viz.visit import figures
from lcnn_viz.visit.memory import Memory
from lcnn_viz.visit.view import view_of
from lcnn_viz.visit.visit import Visit
from lcnn_viz.work import jobs
from lcnn_viz.work.queue import QUEUE
from tests.visit.student import Student

QUICK = "train?task=signals&recipe=epochs:2"


def layers(student):
    return write_layers(student.lesson.training.layers)


def run(student):
    while student.view["ticks"]:
        student.send({"type": "tick"})
    assert not student.messages
    return student


def test_layers_are_changed_added_moved_and_removed():
    student = Student(QUICK).set("Layer's filters", 2).set("New layer", "norm").press("Add below")
    assert layers(student) == "conv:2,1,7,0;norm;relu;max:6;flat;dense:16;tanh"
    assert student["Layer 2"]["pressed"] and student["Layer 2"]["label"] == "2. Batch norm → 2 maps of 18"
    assert layers(student.press("↓")).startswith("conv:2,1,7,0;relu;norm;max")
    student.press("Remove layer", "Layer 1").set("Layer's filters", 4)
    assert "layers=" not in student.link


def test_a_residual_keeps_its_shortcut_while_layers_come_and_go():
    student = (
        Student(QUICK)
        .press("Layer 2")
        .set("New layer", "residual")
        .press("Add below")
        .set("New layer", "norm")
        .press("Add below")
    )
    assert "relu;conv:4;norm;relu;conv:4;add@-1,-5;max" in layers(run(student))
    assert student.press("Layer 7")["Its shortcut comes from"]["value"] == "2"
    assert "add@-1,-6" in layers(student.set("Its shortcut comes from", 1))
    assert "flat" in student.press("Layer 9").set("New layer", "conv").press("Add below").messages[0]


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ([1, 3, 4], "tanh;gelu;add@-1,-2"),
        ([2, 1, 3, 4], "relu;tanh;gelu;add@-1,-3"),
        ([Step("norm"), 1, 2, 3, 4], "norm;tanh;relu;gelu;add@-1,-2"),
    ],
)
def test_a_shortcut_follows_its_layer(order, expected):
    assert write_layers(rearranged(read_layers("tanh;relu;gelu;add@-1,2"), order)) == expected


def test_pasted_pytorch_has_pytorchs_parameters():
    code = b"nn.Conv1d(1, 3, 5),# 18\n nn.ReLU(), nn.Flatten(),\n nn.Linear(60, 4), nn.Softmax(1)"
    student = Student(QUICK).unfold("Paste PyTorch, or type").upload("Layers of PyTorch", code)
    assert layers(student) == "conv:3,1,5,0;relu;flat" and f"{18 + 61 * 4} parameters" in student.text
    assert "Line 1 is not Python" in student.upload("Layers of PyTorch", b"\xff").messages[0]


def test_a_pair_compares_two_runs_that_the_link_restores():
    student = run(Student(QUICK).press("Dense only"))
    other, lesson = Student(student.link), student.lesson
    assert other.digest == student.digest and not lesson.kept.kept_layers
    for each in run_of(lesson.training), lesson.kept_run:
        for figure in f"{each.start.parameter_count:,}", f"{each.moments[2].held_out.accuracy:.1%}":
            assert f'"{figure}"' in json.dumps(student.scene)


def test_a_kept_run_stays_through_changes():
    student = Student(QUICK).press("Keep this run to compare")
    kept = run_of(student.lesson.training)
    assert run(student.set("Learning rate", 0.1)).lesson.kept_run is kept
    assert "compare=1&kept_recipe=epochs:2" in unquote(student.link)


def test_lenet_starts_from_its_weights_or_afresh():
    student = Student("explore").press("Train this network")
    assert student.link == Student("train?task=signals&epoch=0").set("Network", "lenet").link
    trained = run_of(student.lesson.training)
    assert "task=mnist" in student.link and trained.moments[0].held_out.accuracy > 0.98
    fresh = run_of(student.lesson.changed(fresh=True).training).start
    assert fresh.maps == lenet().network.maps and not np.allclose(
        fresh.parameters, lenet().network.parameters
    )
    own = deepcopy(student).press("Change its layers").lesson
    assert np.array_equal(run_of(own.training).start.parameters, fresh.parameters)
    assert not student.act("forward", kind="moment", index=0).go("backward").messages


def test_an_onnx_file_is_trained_without_its_softmax():
    from onnx import TensorProto, helper, numpy_helper

    omega = np.random.RandomState(0).normal(size=(64, 10)).astype(np.float32)
    steps = ("Flatten", ["x"], ["f"]), ("MatMul", ["f", "w"], ["s"]), ("Softmax", ["s"], ["y"])
    x, y = (
        helper.make_tensor_value_info(n, TensorProto.FLOAT, s)
        for n, s in (("x", [1, 1, 8, 8]), ("y", [1, 10]))
    )
    nodes, weights = [helper.make_node(*step) for step in steps], [numpy_helper.from_array(omega, "w")]
    file = helper.make_model(helper.make_graph(nodes, "net", [x], [y], weights)).SerializeToString()
    student = Student(QUICK).unfold("Your data or network").upload("Load a network", file).press("Step")
    before, after = run_of(student.lesson.training).moments[:2]
    examples = nn.TASKS["digits"].data.held_out
    guesses = [(examples.tensor(n).ravel() @ omega).argmax() for n in range(len(examples))]
    assert before.held_out.guesses.tolist() == guesses and after.held_out.loss < before.held_out.loss
    assert not isinstance(after.network.layers[-1], nn.Softmax)

    box = "Input's white; mean; deviation"
    scaled = run_of(student.set(box, "2; 0.5; 0.25").reload().lesson.training).start
    tensor = examples.tensor(0)
    for network in scaled, nn.load_network(nn.save_network(scaled)):
        expected = ((2 * tensor - 0.5) / 0.25).ravel() @ omega
        np.testing.assert_allclose(network.forward(tensor).outputs[:, 0], expected, atol=1e-4)
    assert "one for each of the 1 channels" in student.set(box, "1;0,0;1").messages[0]
    assert "as in 1;0.13;0.31" in student.set(box, "1;0").messages[0]
    assert not student.press("Undo").act("forward", kind="moment", index=0).go("backward").messages

    exploring = Student("explore").unfold("Your own model")
    exploring.upload(next(each["name"] for each in exploring.controls() if each["kind"] == "file"), file)
    exploring.set("Minus mean", "0.5").press("Train this network")
    assert exploring[box]["value"] == "1;0.5;1" and exploring.lesson.notation.is_pytorch


def test_a_growing_run_keeps_the_tables_of_its_earlier_epochs():
    def tables(epoch):
        lesson = Train.from_query(f"task=colour-pairs&recipe=epochs:4&epoch={epoch}")
        return packed(jobs.finish(lesson.build())).tables

    before, after = tables(2), tables(3)
    added = sum(len(table.content) for name, table in after.items() if name not in before)
    assert 0 < added < sum(len(table.content) for table in after.values()) / 3


def test_a_network_that_overflows_is_drawn_until_its_run_says_so():
    lesson = Train.from_query("task=mnist&start=lenet&scaling=1e12;1e12;1e-30")
    assert "Watched" in packed(lesson.draft()).json
    assert "overflowed in layer 1" in Student(f"train?{lesson.link().query}").messages[0]


def test_any_epoch_opens_in_explore():
    student = Student(QUICK).act("explore", kind="moment", index=1, held={"moment": 1})
    assert student.link.startswith("explore?model=trained") and "moment=1" in student.link
    assert student["After epoch"]["value"] == "1" and student.view["digest"] and not student.messages


def test_a_convolution_fits_before_pooling_that_was_per_map():
    student = (
        Student("forward").unfold("More layers, and the loss").set("New layer", "conv").press("Add below")
    )
    assert "layers=conv;conv:8;relu;max:2" in student.link and not student.messages


def test_forward_shows_the_network_so_far(monkeypatch):
    monkeypatch.setattr(jobs, "TURN_SECONDS", 0)
    visit = Visit(Memory())
    visit.handle({"type": "open", "link": "forward?net=trained&task=signals&seed=78"})
    jobs.finish(run_of(visit.lesson.training).history(1))
    view, figure = view_of(visit)
    assert view["progress"] and figure.digest == Student(f"forward?{view['query']}&moment=1").digest


def test_a_link_shows_a_picture_at_once_which_grows_within_an_epoch_and_can_be_paused(monkeypatch):
    monkeypatch.setattr(jobs, "TURN_SECONDS", 0)
    monkeypatch.setattr(figures, "DRAFT_SECONDS", -1)
    visit, seen = Visit(Memory()), set()
    visit.handle({"type": "open", "link": "train?task=signals&seed=77&recipe=batch:200"})
    shared = run_of(visit.lesson.training)
    while len(shared.moments) < 3:
        view, figure = view_of(visit)
        assert view["progress"] and "Loss" in figure.scene.json and not view["ticks"]
        seen.add(figure.digest)
    assert len(seen) > 8
    visit.handle({"type": "control", "name": "Pause"})
    view, _ = view_of(visit)
    assert not view["progress"] and "epoch=2" in view["query"]


def test_a_run_that_waits_in_the_queue_is_drawn_once(monkeypatch):
    monkeypatch.setattr(figures, "DRAFT_SECONDS", -1)
    visit = Visit(Memory())
    visit.handle({"type": "open", "link": "train?task=signals&seed=76"})
    with QUEUE._turn:
        first, second, third = (view_of(visit)[1] for _ in range(3))
    assert first is second is third


def test_only_the_pin_of_a_mistake_changes_the_watched_example():
    student = Student(QUICK)
    example = run_of(student.lesson.training).moments[1].held_out.mistakes[2] + 1
    for event in {"kind": "mistake", "index": 2}, {"kind": "pair", "index": 3}, {}:
        student.send({"type": "pin", "held": {"moment": 1}, **event})
        assert student.lesson.training.example == example and f"example={example}" in student.link
    assert student.press("Undo").lesson.training.example == 1 and student["Undo"]["disabled"]
