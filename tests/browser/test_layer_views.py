"""What each kind of layer says and lights in the player, against the network's own numbers."""

import math
import re

import numpy as np
import pytest

from lcnn_viz import nn
from lcnn_viz.core.words import number_text
from lcnn_viz.lessons.backward.lesson import BackwardLesson
from lcnn_viz.lessons.forward.lesson import ForwardLesson
from lcnn_viz.lessons.volumes.lesson import Volumes
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.work.jobs import finish

SETTINGS = [
    "",
    "pooling=mean&activation=tanh&loss=squared&hidden=0",
    "shape=9&filter=3;2&stride=2;1&padding=1&pool=2;3&pool_stride=1&activation=sigmoid",
    "shape=5,6&filter=2,2;2,3&padding=1,0:2&dilation=2,1&holes=F1:1,2;T:2,2&skip=F2:2,*&pool_stride=1",
    "shape=3,4,3,3&filter=2,2,2,1&stride=1,2,1,1&activation=identity",
    "layers=conv;relu;conv:2,1,2,0;max:2,1,1;up:2x1;mean:2;dense:4",
    "shape=6,5,3&layers=conv:2,2,2,0;conv:2,1,1,0;tanh;conv:1,1,2,0@1,3",
    "layers=conv;conv:2,1,3,2,1,2;tanh;add@1,3;max:2",
    "layers=conv:4,1,2,0;conv:6,1,2,1,2;conv:6,2,2,1,6",
    "layers=conv:2,1,3,2,1,1,reflect;conv:2,2,3,1,2,1,circular;conv:1,1,2,1,1,1,replicate",
    "layers=conv:2,2;tconv:4,2,3,1,1,2;mean:2",
    "net=trained&moment=1&recipe=epochs:1&layers=conv:2,2;norm;drop;globalmean;mul@-1,-2;cat@-1,1;globalmax",
    "layers=conv:2,2;pad:1;linear:2x1;adaptive:3x2;softmax;globalmean;add@-1,-2",
]
NUMBER = r"−?[\d.]+(?:e[−+]?\d+)?"
FUNCTIONS = {"ReLU": lambda x: max(x, 0), "sigmoid": lambda x: 1 / (1 + math.exp(-x)), "identity": float}
FUNCTIONS |= {"max": lambda *x: max(x), "exp": math.exp, "tanh": math.tanh, "sqrt": math.sqrt}


def scene_of(lesson, query):
    return finish(lesson.from_query(query).build())


def selections(driver, scene, kind, most):
    """Some items' positions, each with its readout's lines."""
    count = scene.kinds[kind].count
    for index in sorted({*range(0, count, max(1, count // most)), count - 1}):
        driver.choose(kind, index)
        yield index, driver.readout_element.locator("p").all_text_contents()


def number(text):
    return float(text.replace("−", "-"))


def worked(lines):
    """The result of the readout's first sum, which must follow from the numbers written before it."""
    line = re.sub(r"\(∂sop is.*", "", next(line for line in lines if re.search(f"= {NUMBER}", line)))
    *steps, answer = line.split(" = ")
    written = re.sub(r"bias| from \d+ more", "", steps[-1].split(": ")[-1])
    written = written.translate(str.maketrans({"·": "*", "−": "-", "√": "sqrt"}))
    if not re.search("∂L|its score|…", written):
        largest = max(abs(number(each)) for each in re.findall(NUMBER, written))
        assert eval(written, FUNCTIONS) == pytest.approx(number(answer), rel=5e-3, abs=3e-3 * largest), line
    return number(answer)


@pytest.mark.parametrize("query", SETTINGS)
def test_every_sum_and_field_agrees_with_the_network(offline, query):
    case = finish(ForwardLesson.from_query(query).case())
    network, forward = case.network, case.backward.forward
    stages = [k for k, layer in enumerate(network.layers, 1) if not isinstance(layer, nn.Flatten)]
    neurons = [(k, n) for k in stages for n in range(network.sizes[k])]
    values = np.concatenate([*(forward.values[k] for k in stages), forward.prediction], axis=None)
    holes = set() if case.holes is None else set(np.flatnonzero(case.holes.ravel("F")))

    driver = offline(scene := scene_of(ForwardLesson, query))
    for index, lines in selections(driver, scene, "neuron", 40):
        assert worked(lines) == pytest.approx(values[index], rel=1e-3)
        for stage, neuron in neurons[index : index + 1]:
            field = set(network.receptive_field(stage, [neuron])[0]) - holes
            assert f"receptive field is {len(field)} of" in lines[-1]

    driver = offline(scene := scene_of(BackwardLesson, query))
    layers = zip(network.layers, case.backward.weights, strict=True)
    filters = [f for layer, w in layers if isinstance(layer, nn.Convolution) for f in layer.as_filters(w)]
    expected = {
        "neuron": np.concatenate([case.backward.gradients[k] for k in stages], axis=None),
        "input": case.backward.gradients[0].ravel(),
        "filter": np.concatenate([each.ravel("F") for each in filters]),
    }
    for kind, slopes in expected.items():
        for index, lines in selections(driver, scene, kind, 25):
            if index < len(slopes) and "a hole" not in " ".join(lines):
                assert worked(lines) == pytest.approx(slopes[index], rel=1e-3, abs=1e-12)


@pytest.mark.parametrize("query", SETTINGS[2:5])
def test_the_transposed_view_shows_the_partial_networks_w(offline, query):
    weights = numbers_of(BackwardLesson.from_query(query).convolution).network.weights.toarray().ravel("F")
    labels = offline(scene_of(BackwardLesson, f"{query}&route=matrix")).labels("Weights W")
    assert any(labels.values())
    assert labels == {cell: number_text(weights[cell]) if weights[cell] else "" for cell in labels}


def test_forward_opens_on_the_target_and_the_loss_and_lights_what_is_pointed_at(offline):
    driver = offline(scene_of(ForwardLesson, ""))
    driver.expect(re.compile(r"answers C.*target is A.*−ln\(0.1142\) = 2.17"))
    driver.point("pooled", 2)
    assert "cell (1,3), tied with (2,4)" in driver.readout
    assert driver.lit("Input T") == [10, 11, 12, 15, 16, 17, 20, 21, 22]
    driver.point("sop", 16)
    assert driver.lit("Input T") == [0, 1, 5, 6]


@pytest.mark.parametrize("lesson", [ForwardLesson, BackwardLesson])
def test_a_hole_in_the_input_has_no_edges(offline, lesson):
    driver = offline(scene_of(lesson, "shape=3,3&filter=2,2&holes=T:2,2"))
    driver.point("Input T", 4)
    assert "is a hole" in driver.readout and not driver.lit("∂sop" if lesson is BackwardLesson else "sop")
    driver.choose("filter", 0)
    driver.expect("shared by 3 tied edges")


def test_the_volumes_sums_belong_to_the_cell_that_is_lit_while_it_plays(offline):
    query = "pixels=12&stack=conv:3;conv:4,2;up:2&probe=3,5,8"
    scene, volumes = scene_of(Volumes, query), finish(Volumes.from_query(query).activations())
    driver = offline(scene)
    for channel in range(3):
        driver.expect(f"Channel {channel + 1} of volume 1")
        driver.expect(
            f"add up to {number_text(volumes.volume(3)[4, 7, 0])}. The lit cell, (5,8,1) of volume 3"
        )
        driver.press("ArrowRight")
    is_faded = """({ player: { stage } }) => {
        const { x, y } = stage.panels.at(-2).body;
        return stage.top.context.getImageData(x + 5, y + 5, 1, 1).data[3] > 0;
    }"""
    probed = 12 * 12 + 6 * 6 + 4 + 7 * 12
    for neuron in (0, probed, probed + 1):
        driver.choose("neuron", neuron)
        assert driver.scene.evaluate(is_faded) == (neuron != probed)


@pytest.mark.parametrize("page", [ForwardLesson, BackwardLesson])
@pytest.mark.parametrize(
    "query", ["", "net=own", *(f"net=trained&task={task}&moment=0" for task in nn.TASKS)]
)
def test_every_built_in_network_fits_a_projector(app, page, query):
    driver = app(f"{page.slug}?{query}", viewport={"width": 1280, "height": 720})
    box = driver.readout_element.bounding_box()
    assert box["y"] + box["height"] <= 720


def test_a_large_network_lights_at_once_and_asks_for_the_sum(app):
    driver = app("forward?net=own&shape=120,120&filter=7,7")
    sent = len(driver.sent)
    driver.point("sop", 57 + 57 * 114)
    driver.expect("Click it to see its edges")
    assert driver.lit("Input T") and len(driver.sent) == sent
    driver.click("sop", 57 + 57 * 114)
    driver.expect(re.compile(r"from 17 more \+ bias 0 = .*receptive field is 49 of"))
    cell = re.search(r"cell \((\d+),(\d+)\)", driver.readout)
    driver.page.mouse.move(0, 0)
    driver.press("ArrowRight")
    driver.expect(re.compile(rf"cell \({int(cell[1]) + 1},{cell[2]}\): .*from 17 more"))
