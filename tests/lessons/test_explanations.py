"""What the explanations light and name: norms' cells, skips, biases, pooling windows and colour scales."""

import numpy as np
import pytest
import torch

import lcnn_viz as lv
from lcnn_viz import nn
from lcnn_viz.lessons.backward.scene import backward_scene
from lcnn_viz.lessons.catalogue import lesson_at
from lcnn_viz.lessons.explore.lesson import Explore
from lcnn_viz.lessons.forward.scene import forward_scene
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.work.jobs import finish
from tests.lessons.test_every_equation import Square, case_of
from tests.readouts import Reader
from tests.visit.student import Student


def reader_of(link):
    return Reader(finish(lesson_at(link).for_scene().build()))


def explored(model, x, neuron, direction="forward"):
    lesson = Explore.of_trace(lv.trace(model, x)).changed(direction=direction).at(neuron)
    scene = finish(lesson.for_scene().build())
    return scene, " ".join(Reader(scene).lines(*scene.find(lesson.pin)))


@pytest.mark.parametrize(
    ("norm", "peers", "is_stored"),
    [("norm", range(16, 32), True), ("instancenorm", range(16, 32), False), ("layernorm", range(32), False)],
)
def test_a_norm_lights_the_cells_of_its_mean_and_variance(norm, peers, is_stored):
    reader = reader_of(f"forward?layers=conv;{norm}")
    assert reader.marked("neuron", 32 + 20, "sop") == list(peers)
    assert ("stored" in " ".join(reader.lines("neuron", 32 + 20))) == is_stored


def test_explore_marks_the_maps_of_a_norms_group():
    module = torch.nn.Sequential(torch.nn.Conv2d(1, 6, 2), torch.nn.GroupNorm(2, 6))
    scene, said = explored(module, torch.rand(1, 1, 5, 5), Neuron(2, 4 * 16))
    (panel,) = (each for each in scene.panels if each.title == "mean and variance")
    assert panel.shape == (4, 4, 3) and "48 marked cells" in panel.note and "stored" not in said
    assert Reader(scene).marked(None, 0, "mean and variance", "box") == [0, 16, 32]


def test_the_skip_is_named_in_both_directions():
    layers = [nn.Scale(2), nn.Scale(3), nn.Scale(5), nn.Node(nn.Add(), [3, 1]), nn.Dense(1, [[7], [1]])]
    network, x = nn.Network((2,), layers), np.array([[1.0, 0]])
    assert "30 + 2 = 32. The 2 comes by the skip, from layer 1." in explored(network, x, Neuron(4, 0))[1]
    back = explored(network, x, Neuron(1, 0), "backward")[1]
    assert "105 + 7 = 112. The 7 comes by the skip, from layer 4." in back
    lines = reader_of("forward?layers=conv;relu;tanh;add@3,1").lines("neuron", 96)
    assert "The 11 comes by the skip, from layer 1." in lines


def test_a_click_on_the_bias_keeps_the_chosen_cell():
    student = Student(link := "explore?layer=1&cell=14,14,2")
    reader = reader_of(link)
    ((target,),) = (part["targets"] for part in reader.kinds["bias"]["parts"])
    reader.selected = {"cell": 1}  # The bar under the one subtotal.
    assert reader.value(target["index"]) == 0
    assert student.send({"type": "pin", "kind": "bias", "index": 0}).link == link


def test_an_opaque_layer_has_slopes_and_no_equation():
    scene, said = explored(nn.Network((3,), [Square(), nn.Dense(2)]), np.array([[5.0, 8, 13]]), Neuron(1, 0))
    assert said.count("=") == 1 and "at most" in said
    assert "5. Its edge has the slope 10." in Reader(scene).lines("edge", 0)[0]


def test_every_map_of_the_small_network_has_its_pooling_windows():
    assert reader_of("forward").marked(None, 0, "ReLU", "box") == [0, 2, 8, 10, 16, 17, 20, 21]


@pytest.mark.parametrize("draw", [forward_scene, backward_scene])
def test_layers_have_a_colour_bar_each_or_share_one_scale(draw):
    case = case_of([nn.Convolution(2, 2), nn.Sigmoid(), nn.Convolution(2, 2), nn.Sigmoid()])
    apart, shared = (
        [each for each in draw(case, shares_scale=shares).panels if each.title in ("sigmoid", "∂sigmoid")]
        for shares in (False, True)
    )
    assert all(each.colour_bar for each in apart) and apart[0].scale != apart[1].scale
    shown = case.forward.values[1:] if draw is forward_scene else case.backward.gradients
    assert shared[0].scale == shared[1].scale
    assert shared[0].scale.high == max(abs(each).max() for each in shown)
