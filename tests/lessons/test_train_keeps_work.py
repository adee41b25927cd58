"""Train, Forward and Backward act on what is on show, and lose nothing that a student has made."""

import numpy as np
import pytest

from lcnn_viz import nn
from lcnn_viz.lessons.cnn.runs import run_of
from lcnn_viz.lessons.train.pairs import PAIRS
from lcnn_viz.nn.architecture import write_layers
from lcnn_viz.work.jobs import finish
from tests.visit.student import Student

QUICK = "task=signals&recipe=epochs:2"


def layers(student):
    return write_layers(student.lesson.training.layers)


def notices(student):
    return " ".join(str(each) for each in student.controls() if each["kind"] == "notice")


def test_the_saved_file_is_the_chosen_epoch_and_says_so():
    student = Student(f"train?{QUICK}").act("save", kind="mistake", index=0, held={"moment": 1})
    name, content = student.downloads[0]
    assert name == "network-epoch-1.json"
    expected = run_of(student.lesson.training).moments[1].network.parameters
    assert np.array_equal(nn.load_network(content).parameters, expected)


def test_layers_settings_and_the_kept_run_come_along_to_other_data():
    student = Student(f"train?{QUICK}&epoch=0&layers=conv:3;tanh;max:2").press("Keep this run to compare")
    student.set("Data set", "digits")
    assert layers(student) == "conv:3;tanh;max:2" and student["Epochs"]["value"] == "2"
    assert student.lesson.kept.compare and not notices(student)


def test_layers_that_do_not_fit_other_data_are_said_to_go():
    student = Student(f"train?{QUICK}&epoch=0&layers=conv:3,1,11,0").set("Data set", "digits")
    assert not layers(student) and "your layers" in notices(student) and student["Epochs"]["value"] == "2"
    assert layers(student.press("undo that")) == "conv:3,1,11,0"


def test_layers_wait_while_lenet_is_on_show():
    student = Student("train?task=mnist&epoch=0&layers=max:4").set("Network", "lenet")
    assert (
        layers(student.press("Reset") if student.view["ticks"] else student.set("Network", "built"))
        == "max:4"
    )


def test_a_kept_run_can_be_opened_and_outlives_the_pairs():
    student = Student(f"train?{QUICK}&layers=conv:3").press("Keep this run to compare")
    student.set("Layer's filters", 2).press("Open the kept run")
    assert layers(student) == "conv:3" and write_layers(student.lesson.kept.kept_layers) == "conv:2"
    before = student.link
    student.press("Dense only").set("Learning rate", 0.02).press("Deeper").reload()
    assert student["Deeper"]["pressed"] and student.press("Back to your runs").link == before


def test_a_chosen_mistake_keeps_its_epoch_in_the_link():
    student = Student(f"train?{QUICK}").send(
        {"type": "pin", "kind": "mistake", "index": 2, "held": {"moment": 1}}
    )
    for each in student.reload(), Student(student.link):
        assert each.scene["opensOn"] == 1 and each.lesson.training.moment == 1
    assert "moment" not in student.send({"type": "pin"}).link


@pytest.mark.parametrize("page", ["forward", "backward"])
def test_a_target_and_steps_stay_with_their_data(page):
    student = Student("backward?net=trained&recipe=epochs:1").set("Target", 7).act("step")
    assert "target=7" in student.go("train").go(page).link and "chosen" not in student.link
    student.go("backward").act("step").go("train").set("Data set", "signals").go(page)
    assert student.view["digest"] and not student.messages
    assert student.lesson.cnn.target is None and student.lesson.descent.steps == 0
    assert "Target for the last one" in notices(student)


def test_steps_outlive_a_look_at_forward_but_not_a_change_on_another_page():
    student = Student("backward?net=own&steps=2").press("Direction: Forward")
    assert student.link.startswith("forward") and "steps=2" in student.press("Direction: Backward").link
    assert "steps" not in student.go("windows").set("Stride, axis 2", 1).go("backward").link


def test_a_diverged_run_opens_at_its_last_good_epoch():
    student = Student("forward?net=trained&recipe=rate:100")
    assert student["After epoch"]["value"] == "0" and "diverged at step" in student.text


def test_check_it_on_a_network_with_no_filters_checks_the_input():
    student = Student("backward?layers=dense:4;tanh").act("check", kind="stage", index=0, held={"input": 3})
    assert "check=input:4" in student.link and "Checked: " in str(student.scene)


def test_a_layer_is_added_at_the_top():
    student = (
        Student(f"train?{QUICK}&layers=conv:3;relu")
        .press("Layer 0")
        .set("New layer", "norm")
        .press("Add below")
    )
    assert layers(student) == "norm;conv:3;relu" and student["Layer 1"]["pressed"]


def test_a_late_remove_does_not_reach_the_next_layer():
    student = Student(f"train?{QUICK}&layers=conv:3;relu;max:2").press("Layer 3")
    event = student.event("Remove layer", None)
    assert layers(student.send(event).send(event)) == "conv:3;relu"


@pytest.mark.parametrize("number", [1, 5])
def test_a_residuals_two_widths_change_together(number):
    student = Student(f"train?{QUICK}&layers=conv:4;relu;conv:4;relu;conv:4;add@-1,-4")
    student.press(f"Layer {number}").set("Layer's filters", 6)
    assert layers(student) == "conv:6;relu;conv:4;relu;conv:6;add@-1,-4" and "6 filters too" in notices(
        student
    )


@pytest.mark.parametrize("kind", ["conv", "residual", "max", "norm", "dense"])
def test_the_menu_works_at_rank_6(kind):
    student = Student("train?task=colour-pairs&epoch=0").press("Layer 3" if kind == "dense" else "Layer 2")
    assert not student.set("New layer", kind).press("Add below").messages and layers(student)


@pytest.mark.parametrize("name", PAIRS)
def test_a_pair_shows_what_it_says(name):
    """benchmarks/pairs.py does this for five seeds."""
    pair = PAIRS[name]
    run, twin = (finish(run_of(each).history(None))[-1].held_out.accuracy for each in (pair.run, pair.twin))
    assert (run - twin if pair.helps else twin - run) > 0.03


def test_a_model_that_is_too_large_to_train_is_refused_by_its_size():
    student = Student(f"train?{QUICK}").unfold("Your data or network")
    assert "takes 21 MB" in student.upload("Load a network", bytes(21_000_000)).messages[0]
