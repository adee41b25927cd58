"""What the Channels lesson shows in the player, against PyTorch."""

import re

import numpy as np
import pytest

from lcnn_viz.core.words import number_text
from lcnn_viz.lessons.channels.lesson import Channels
from tests.browser.test_layer_views import number, selections
from tests.lessons.test_channels import TRANSPOSED, as_pytorch, run

SUMS = [
    "",
    "shape=5&stride=2&padding=1&border=circular",
    "shape=3,2,3&channels=4&groups=2",
    "view=groups&kind=depthwise&filters=8",
    "view=padding&channels=2",
    *TRANSPOSED[1:3],
    f"{TRANSPOSED[2]}&way=zeros",
    f"{TRANSPOSED[1]}&way=matrix",
]


def scene_of(query):
    return Channels.from_query(query).scene()


@pytest.mark.parametrize("query", SUMS)
def test_every_line_adds_up_to_what_pytorch_gives(offline, query):
    lesson = Channels.from_query(f"{query}&notation=pytorch")
    y, driver = run(lesson, "PyTorch")["y"], offline(scene := lesson.scene())
    for place, lines in selections(driver, scene, "output", 6):
        sums = [line.split(": ")[1].split(" = ") for line in lines if " = " in line]
        for terms, total in sums:
            written = re.sub("bias", "", terms).replace("·", "*").replace("−", "-")
            assert eval(written) == number(total)
        cell = tuple(map(int, re.findall(r"\d+", lines[0].split(":")[0])))
        assert number(sums[0][1]) == y.flat[place] == (y if len(y) > 1 else y[0])[cell]
    shown = driver.labels("Output, as" if "matrix" in query else "Output")
    assert (
        as_pytorch(
            np.reshape([number(shown[n]) for n in range(y.size)], lesson.layers()[-1].y.shape, order="F")
        ).tolist()
        == y.tolist()
    )


def test_a_filter_lights_its_group_alone(offline):
    driver = offline(scene_of("view=groups"))
    driver.point("Output", 8)
    assert driver.lit("Input") == [18, 19, 21, 22, 27, 28, 30, 31]
    assert len(driver.lit("Wᵀ")) == 8


def test_a_padded_cell_points_to_its_source_in_every_mode(offline):
    driver = offline(scene_of("view=padding"))
    driver.point("Circular", 0)
    assert [driver.lit(mode) for mode in ("Zeros", "Reflect", "Replicate", "Circular")] == [
        [0],
        [0, 12],
        [0, 6],
        [0, 23],
    ]
    driver.expect("Circular: 12, from (3,4)")


def test_the_stamps_add_up_to_the_output(offline):
    driver = offline(scene_of("view=transposed&at=input:1"))
    driver.press("End")
    driver.expect("Input (2,2)")
    assert driver.labels("Stamps so far") == driver.labels("Output")


def test_a_shift_that_the_stride_does_not_divide_is_blamed_on_it(offline):
    driver = offline(scene_of("view=equivariance&border=circular&stride=2"))
    driver.expect("With the stride")
    driver.press("ArrowRight")
    driver.expect("the two maps are the same")
    assert driver.labels("…and then shifted") == driver.labels("…and then convolved")


def test_every_view_fits_a_projector_and_takes_a_typed_weight(app):
    driver = app("channels", viewport={"width": 1280, "height": 720})
    driver.type_over("2 filters", 12, "7")
    driver.expect_link("edits=F2:1,1,1:7")
    y = Channels.from_query("edits=F2:1,1,1:7").layers()[0].y
    assert list(driver.ready().labels("Output").values()) == list(map(number_text, y.ravel("F")))
    for view in ("Groups", "Separable", "Padding", "Transposed", "W for Wᵀ", "Checkerboard", "Equivariance"):
        driver.main.get_by_role("button", name=view, exact=True).click()
        box = driver.ready().readout_element.bounding_box()
        assert box["y"] + box["height"] <= 720, view


def test_it_runs_in_the_browsers_own_python(site):
    driver = site("channels?view=checkerboard&stamp=5")
    driver.expect("Filter 6, stride 2")
    driver.unfold("Paste PyTorch").set(
        "Paste a line of PyTorch", "nn.ConvTranspose2d(2, 2, 3, stride=2, groups=2)"
    )
    driver.expect("stamps")
    y = (
        Channels.from_query("view=transposed&channels=2&filters=2&groups=2&size=3&stride=2&bias=1,-2")
        .layers()[0]
        .y
    )
    assert list(driver.ready().labels("Output").values()) == list(map(number_text, y.ravel("F")))
    for view, words in (("Groups", "Channel 2"), ("Padding", "Padded cell"), ("Equivariance", "Shift by")):
        driver.main.get_by_role("button", name=view, exact=True).click()
        driver.expect(words)
