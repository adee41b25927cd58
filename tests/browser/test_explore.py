"""Explore in a real browser: pointing stays there, and a click or a key brings the detail."""

import sys

import pytest
import torch

from benchmarks.harness import running_app
from tests.browser.driver import Driver
from tests.browser.line import Line


def test_pointing_asks_the_server_nothing_and_clicks_walk_to_a_pixel(app):
    page = app("explore", viewport={"width": 1280, "height": 720})
    page.expect("LeNet answers “8”")
    asked = len(page.sent)
    page.point("pool", 14 * 6 + 4)
    page.expect("Layer 3, max pooling, cell (5,7,1): about")
    assert len(page.sent) == asked
    page.click("pool", 14 * 6 + 4)
    page.expect("the winner is cell (10,14,1)")
    page.ready().click("window", 3)
    page.expect_link("layer=2&cell=10,14,1$")
    page.expect("Then ReLU(")
    box = page.ready().readout_element.bounding_box()
    assert box["y"] + box["height"] <= 720
    page.click("window", 0)
    page.expect_link(r"explore\?cell=8,12,1$")
    page.expect("The network gets this number")


def test_the_keys_reach_a_layer_a_cell_and_an_edge_and_climb_back(app):
    page = app("explore")
    page.press(*["ArrowRight"] * 4)
    page.expect("nn.Conv2d(6, 16, kernel_size=5)")
    page.ready().press("ArrowDown")
    page.expect("6 subtotals + bias")
    page.ready().press("ArrowDown", "ArrowDown", "ArrowRight")
    page.expect("press Enter, to go to that cell")
    page.press("Enter")
    page.expect_link("layer=3&cell=")
    page.ready().press("Escape")
    page.expect_link("layer=3$")
    page.ready().press("Escape")
    page.expect("LeNet answers")


def test_a_digit_drawn_with_the_mouse(app):
    page = app("explore?input=draw")
    page.expect("no answer")
    mouse, (x, y) = page.page.mouse, page.place("draw here", 84 * 20 + 15)
    mouse.move(x, y)
    mouse.down()
    mouse.move(x + 60, y, steps=8)
    mouse.move(x + 20, y + 90, steps=8)
    mouse.up()
    page.expect("LeNet answers “7”")
    page.push("Clear")
    page.expect("no answer")


def test_a_mistake_opens_from_examples_and_a_layer_from_health(app):
    page = app("explore?direction=examples")
    page.expect("of 2,000 MNIST digits")
    page.ready().point("worst mistakes", 48 * 24 + 24)
    page.expect("and gets the answer")
    page.click("worst mistakes", 48 * 24 + 24)
    page.expect_link(r"explore\?input=\d+$")
    page.ready().push("Health")
    page.expect("Nothing was found wrong")
    page.ready().point("Spread", 2)
    page.expect("Layer 3, max pooling: mean")
    page.click("Spread", 2)
    page.expect("nn.MaxPool2d")


def test_the_command_opens_a_model(new_page, tmp_path):
    module = torch.nn.Sequential(torch.nn.Conv1d(2, 3, 5), torch.nn.ReLU())
    with pytest.warns(DeprecationWarning):
        torch.onnx.export(module, (torch.zeros(1, 2, 40),), file := tmp_path / "beats.onnx", dynamo=False)
    command = [sys.executable, "-c", "from lcnn_viz.cli import main; main()", "open", str(file)]
    with running_app([*command, "--port", "{port}", "--no-browser"], log := tmp_path / "log.txt") as server:
        page = Driver(new_page())
        page.page.goto(link := f"{server.url}/explore?model=opened1")
        page.expect("beats makes 3×36 outputs")
    assert link in log.read_text()


def test_steps_may_run_ahead_of_the_server(app):
    page = app("explore")
    line = Line(page.page)
    line.shut = True
    page.press(*["ArrowRight"] * 4)
    page.expect("Layer 4, convolution")
    line.open()
    page.expect("nn.Conv2d(6, 16")
    page.ready().expect_link("layer=4$")


def test_steps_on_start_ask_for_nothing_until_enter_opens_the_layer(app):
    page = app("")
    page.expect("LeNet answers “3”")
    asked = len(page.sent)
    page.press(*["ArrowRight"] * 4)
    page.expect("Layer 4, convolution: 14×14×6 → 10×10×16")
    assert len(page.sent) == asked
    page.press("Enter")
    page.expect_link(r"explore\?input=draw.*layer=4$")


def test_lenet_runs_in_every_host(anywhere):
    page = anywhere("explore?layer=3&cell=5,7,1")
    page.expect("the winner is cell (10,14,1)")
    page.push("Why this answer?")
    page.expect("Grad-CAM of the score of “8”")
    page.push("7")
    page.expect("Grad-CAM of the score of “7”")


def test_a_trace_displays_itself(notebook):
    network = "lv.nn.Network((6, 7), [lv.nn.Convolution([[[1, 2], [3, 4]]]), lv.nn.MaxPool(2)])"
    page = notebook.show(f"import numpy as np\nlv.trace({network}, np.arange(42).reshape(1, 6, 7))")
    page.expect("makes 1×2×3 outputs")
    page.press("ArrowRight")
    page.ready().press("ArrowDown")  # To the cells of the layer that has just come.
    page.expect("41·4 + 40·3 + 34·2 + 33·1")
