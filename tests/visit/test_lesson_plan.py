"""Each "Try this" of the prose, and each link of the lesson plan, done as it is written."""

import re

import numpy as np
import pytest

from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.lessons.channels.equivariance import Shifts
from lcnn_viz.lessons.channels.small_layer import SmallLayer
from lcnn_viz.lessons.convolution.controls import LINE
from lcnn_viz.paths import HOME
from lcnn_viz.settings.numbers import numbers_of
from tests.visit.files import npy
from tests.visit.student import Student

PLAN = re.findall(
    r"\(http://localhost:8501/([^)]*)\)", (HOME / "docs/teaching.md").read_text(encoding="utf-8")
)


def point(student, *kinds):
    for kind in kinds:
        assert student.send({"type": "pin", "kind": kind, "index": 0}).view["options"]["pin"], kind


def test_the_plan_has_its_links():
    assert len(PLAN) >= 3


@pytest.mark.parametrize("link", PLAN)
def test_a_link_of_the_plan_opens_on_what_it_names(link):
    student = Student(link)
    assert student.view["digest"] and not student.messages
    assert bool(student.view["options"]["pin"]) == bool(re.search(r"\b(window|cell|at)=", link))


def changes(student, step):
    before = student.view["digest"]
    step()
    assert not student.messages and student.view["digest"] not in (before, None)


def test_windows():
    point(student := Student("windows"), "cell", "weight")
    changes(student, lambda: student.set("Stride, axis 2", 3))
    assert "leaves 1 cell over" in student.text
    for button in "View: Coverage", "Example 3":
        changes(student, lambda button=button: student.press(button))
    assert student["Axes"]["value"] == "4"


def test_indices():
    student = Student("indices")
    changes(student, lambda: student.press("Order: Row-major", "Count from: From 0"))
    student.unfold("Padding and dilation").set("Pad before, axis 1", 1)
    changes(student, lambda: student.press("What to number: Padded input"))
    assert student.scene["kinds"][0]["count"] == 7 * 7


def test_explore():
    for link in re.findall(r"\((explore\?[^)]*)\)", LESSONS["explore"].prose()):
        student = Student(link)
        assert student.view["digest"] and not student.messages, link
    student = Student("explore?layer=5&cell=5,5,3")
    changes(student, lambda: point(student, "edge"))
    student = Student("explore?direction=why")
    changes(student, lambda: student.send({"type": "pin", "kind": "class", "index": 3}))


def test_channels():
    student = Student("channels").press("View: Padding")
    modes = (f"Padding mode: {mode}" for mode in ("Reflect", "Replicate", "Circular"))
    assert [student.press(mode).lesson.layers()[0].padded[0, 0, 0] for mode in modes] == [6, 1, 12]

    scene = student.press("View: Transposed", "Doubling", "Seen as: Output padding").lesson.scene()
    assert [panel.shape for panel in scene.panels] == [(2, 2), (3, 3), (4, 4)]

    def overlaps():
        (small,) = student.lesson.layers()
        return len(np.unique(SmallLayer(small.layer, np.ones_like(small.x)).y[4:-4, 4:-4].round(9)))

    assert student.press("View: Checkerboard") and overlaps() == 3
    assert student.set("Filter size", 4) and overlaps() == 1

    def matching(example):
        return np.flatnonzero(Shifts(student.press(example).lesson.equivariance).counts == 0).tolist()

    student.press("View: Equivariance")
    assert matching("Strided") == matching("Pooled") == [0, 2, 4, 6, 8]
    assert (matching("Wrap"), matching("Border")) == (list(range(10)), list(range(7)))

    student.unfold("Paste PyTorch").set(LINE, "nn.Conv2d(4, 8, 3, groups=4)")
    assert student.lesson.layers()[0].spans.sum(axis=1).tolist() == [2] * 4


def test_network():
    point(student := Student("network"), "weight")
    network = numbers_of(student.edit("F1", 0, 0).lesson.convolution).network
    assert (network.connection_count, network.nonzero_count) == (90, 75)
    network = numbers_of(student.press("Example 3").lesson.convolution).network
    assert 400e6 < network.input_count * network.sop_count < 500e6


def test_picture():
    point(student := Student("picture"), "sop")
    changes(student.press("Edge detection"), lambda: student.edit("F1", 0, 2))
    tensor, network = student.press("Colour").lesson.numbers()
    assert tensor.ndim == 3 and all(each.windows.counts[2] == 1 for each in network.filters)


def test_forward():
    student = Student("forward")
    changes(student, lambda: student.edit("T", 12, 9))
    changes(student, lambda: student.press("Picture: Neurons").edit("T", 12, 1))
    assert (student["Pool size, F2"]["value"], student["Pool stride, F2"]["value"]) == ("3", "1")
    student.press("Picture: Tensors", "Network: Trained")
    changes(student, lambda: student.load(npy(np.pad(np.zeros((24, 4)), 10, constant_values=1))))
    changes(student, lambda: student.set("After epoch", 0))


def test_backward():
    student = Student("backward")
    changes(student, lambda: student.act("check", kind="filter", index=2))
    changes(student, lambda: student.act("step"))
    changes(student, lambda: student.set("Learning rate", 0.01).act("step"))
    changes(student, lambda: student.press("Picture: Transposed convolution"))


def run(student):
    while student.view["ticks"]:
        student.send({"type": "tick"})
    return student


def test_train():
    student = Student("train").press("Reset")
    changes(student, lambda: student.press("Step", "Step"))
    assert "moment=2" in student.act("forward", kind="mistake", index=0).link and not student.messages
    changes(student.go("train"), lambda: run(student.set("Layer's filters", 1)))
    for rate in 0.3, 100:
        assert f"rate:{rate}" in run(student.set("Learning rate", rate)).link and student.view["digest"]
    student.set("Learning rate", 0.003)
    changes(student, lambda: student.set("Data set", "grey-pairs").send({"type": "tick"}))


def test_volumes():
    student = Student("volumes")
    changes(student, lambda: student.press("Layer: 2").set("Stride", 1))
    assert student["Stride"]["value"] == "1"
    assert "3 → 2 → 4" in str(student.press("Odd size").scene["legend"])
    changes(student, lambda: student.load(b"[1 0 -1; 2 0 -2; 1 0 -1]", "Filter of layer 1"))
    assert np.array_equal(student.lesson.volumes.bank_of(1).values[1], [2, 0, -2])


@pytest.mark.parametrize("page", [page for page, lesson in LESSONS.items() if "Try this" in lesson.prose()])
def test_every_try_this_has_a_test(page):
    assert f"test_{page}" in globals()
