"""In the convolution lessons, a change alters only what it names, and a control shows what is in use."""

import numpy as np
import pytest

from lcnn_viz.core import limits
from lcnn_viz.data import paper
from lcnn_viz.lessons.convolution.controls import LINE
from lcnn_viz.lessons.indices.lesson import Indices
from lcnn_viz.lessons.picture.lesson import Picture
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.work.cache import CACHE
from lcnn_viz.work.jobs import finish
from tests.readouts import Reader
from tests.visit.student import Student


def paste(student, line):
    return student.unfold("Paste PyTorch").set(LINE, line)


def notices(student):
    return " ".join(
        str(each.get("value") or each["label"]) for each in student.controls() if each["kind"] == "notice"
    )


def test_a_pasted_line_keeps_typed_numbers_and_the_size():
    student = paste(
        Student("windows?shape=3,7&seed=4").edit("T", 0, 77).edit("F1", 0, 55), "nn.Conv2d(1, 1, 3)"
    )
    numbers = numbers_of(student.lesson.convolution)
    assert numbers.tensor.shape == (3, 7) and numbers.filters[0].values.shape == (3, 3)
    assert (numbers.tensor[0, 0], numbers.filters[0].values[0, 0]) == (77, 55)
    assert "no place for 2 typed cells" in notices(paste(student, "nn.Conv2d(3, 1, 3)"))
    assert numbers_of(paste(student, "nn.Conv2d(1, 1, 3)").lesson.convolution).tensor[0, 0] == 77


@pytest.mark.parametrize(
    "line",
    [
        "nn.Conv2d(3, 2, 3)",
        "nn.Conv2d(3, 3, 2, groups=3)",
        "nn.Conv2d(3, 2, 2, 1, 1, padding_mode='reflect')",
    ],
)
def test_on_channels_it_keeps_the_biases_too(line):
    student = paste(Student("channels?shape=5,6&bias=7,8").edit("T", 0, 77).edit("F1", 0, 55), line)
    (layer,) = student.lesson.layers()
    assert layer.x.shape == (5, 6, 3) and layer.bias[:2].tolist() == [7, 8]
    assert (layer.x.flat[0], layer.filters[0].flat[0]) == (77, 55) and not notices(student)


def test_what_a_pasted_line_must_change_is_said():
    student = paste(Student("channels?data=2,2,2:1,2,3,4,5,6,7,8"), "nn.Conv2d(3, 2, 3)")
    assert "input has grown" in notices(student) and "your own data" in notices(student)
    student = paste(Student("channels").edit("T", 0, 77), "nn.ConvTranspose2d(1, 1, 2)")
    assert "stay in the view Sums" in notices(student)
    assert student.press("View: Sums").lesson.layers()[0].x.flat[0] == 77


@pytest.mark.parametrize("kind", ["full", "pointwise", "grouped", "depthwise", "separable"])
def test_the_groups_view_shows_the_settings_of_its_layer(kind):
    student = Student(f"channels?view=groups&kind={kind}&filters=6&size=3&padding=1")
    first, last = student.lesson.layers()[0], student.lesson.layers()[-1]
    used = {
        "Groups": first.convolution.groups,
        "Filters": last.count,
        "Filter size": first.windows.filter_shape[0],
        "Padding": first.windows.padding[0][0],
    }
    assert {name: int(student[name]["value"]) for name in used} == used
    assert bool(student["Groups"].get("disabled")) == (kind != "grouped")
    if kind == "depthwise":
        assert "multiple of 4" in student.set("Filters", 6).messages[0]


def test_axes_that_are_taken_away_come_back():
    student = Student("channels?view=groups&shape=4,6&size=2,3&stride=1,2")
    link = student.link
    assert student.set("Axes", 1).reload().set("Axes", 2).link == link
    assert student.set("Filter size", 2).set("Axes", 1).set("Axes", 2)["Filter size"]["value"] == "2"


@pytest.mark.parametrize(("notation", "typed"), [("paper", "5x6x2"), ("pytorch", "2×5×6")])
def test_a_size_may_be_typed_as_its_caption_has_it(notation, typed):
    student = Student(f"channels?notation={notation}").set("Input size", typed)
    assert student.lesson.layers()[0].x.shape == (5, 6, 2) and "is the channels" in notices(student)
    assert "change Axes" in student.set("Input size", "2,2,2,2").messages[0]
    assert any("spans 2 channels, not 3" in each for each in student.set("Filter size", "3x3x3").messages)


def test_a_bias_is_typed_over():
    student = Student("channels?filters=3")
    before = student.lesson.layers()[0].y
    change = student.edit("bias", 2, 11).lesson.layers()[0].y - before
    assert (change == [0, 0, 10]).all() and "bias=1,-2,11" in student.link


def test_every_filter_of_a_separable_layer_takes_a_number():
    student = Student("channels").press("View: Groups", "Eight signals", "Convolution: Separable")
    assert student.edit("F16", 7, 9).reload().lesson.layers()[1].filters[7][0, 7] == 9


def test_picture_is_the_same_from_the_menu_from_a_link_and_from_the_paper():
    (link,) = [each.link for part in paper.SECTIONS.values() for each in part if each.name == "Section 6"]
    for student in (
        Student("").go("picture"),
        Student("picture"),
        Student("picture").press("Blur").open(link),
    ):
        assert student.lesson.for_link() == Picture()


def test_picture_keeps_its_filters_through_volumes_and_the_checkerboard():
    student = Student("picture?side=12&own=;2,2:1,2,3,4").edit("F2", 0, 9)
    link = student.link
    student.open("volumes?pixels=9&stack=conv:2").reload().press("Odd size").open(
        "channels?view=checkerboard"
    )
    assert student.press("Gaps").go("picture").link == link


def test_a_filter_keeps_its_name_whatever_the_index_counts_from():
    scene = finish(Indices.from_query("numbering=sop&filter=2,3;2,2&base=0").build())
    assert Reader(scene).lines("window", scene.kinds["window"].count - 1)[0].startswith("Filter 2's window")


def table(rows):
    values = np.arange(rows * 4.0).reshape(rows, 4) % 17
    return values, "\n".join(",".join(map(str, row)) for row in values).encode()


def test_picture_does_not_blend_a_table():
    values, text = table(250)
    student = Student("picture?kernels=identity&strides=1").load(text)
    assert np.array_equal(student.reload().lesson.numbers()[0], values)
    values, text = table(300)
    assert "Only its top left 256×4 cells" in student.load(text).text
    assert np.array_equal(student.lesson.numbers()[0], values[:256])
    assert "scaled down to 256×3" in student.press("To make it fit: Scale it down").text
    assert student.lesson.numbers()[0].shape == (256, 3)


def test_the_exercises_of_volumes_are_within_a_browsers_limits(monkeypatch):
    monkeypatch.setattr(limits, "IN_BROWSER", True)
    CACHE.release(0)
    student = Student("volumes?volume=2")
    assert "Set layer 2's stride to 4." in student.lesson.prose() and not student.set("Stride", 4).messages
    assert not student.press("Odd size").messages
    assert not student.press("Article").load(b"[1 0 -1; 2 0 -2; 1 0 -1]", "Filter of layer 1").messages
