"""A neuron's terms, in every kind of layer, against the whole pass."""

import numpy as np
import pytest

import lcnn_viz as lv
from lcnn_viz import nn
from lcnn_viz.nn.edges import Neuron, edges_out, entering, skip_into, tied_edges
from lcnn_viz.nn.explaining import Form
from tests.nn.architectures import ARCHITECTURES, example


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_terms_carry_the_values_forward_and_the_gradients_back(architecture, rank):
    module, x = example(architecture, rank)
    forward, random = lv.trace(module, x[:1]).forward, np.random.RandomState(rank)
    last, sizes = len(forward.stages), forward.network.sizes
    gradients = forward.gradients_of(last, 1).gradients
    for k, size in enumerate(sizes):
        for number in {0, size - 1, random.randint(size), abs(gradients[k]).argmax()}:
            neuron, stage, chosen = Neuron(k, number), forward.stages[k - 1], np.array([number])
            if k < last:
                total = sum(terms.products.sum() for _, terms in edges_out(forward, gradients, neuron, last))
                assert total == pytest.approx(gradients[k][number, 0], rel=1e-3, abs=1e-7), neuron
            if k and stage.layer.form in (Form.SUM, Form.MAXIMUM):
                bias = np.sum(stage.layer.equation(stage, chosen).numbers.get("bias", 0))
                total = entering(stage, chosen).subtotals().carried.sum() + bias
                assert total == pytest.approx(forward.values[k][number, 0], abs=1e-5), neuron


def test_subtotals_go_by_channel_even_where_a_window_is_all_padding():
    layer = nn.Convolution([[[0.1, 10], [0.2, 20], [-0.3, 30]]] * 2, padding=3)
    stage = nn.Network((3, 2), [layer], channels=True).forward([[1, 2]] * 3).stages[0]
    subtotals = entering(stage, np.array([0, 3])).subtotals()
    assert (subtotals.near.tolist(), subtotals.maps.tolist()) == ([0, 0, 3, 3], [0, 1, 0, 1])
    assert subtotals.carried.tolist() == [0, 0, 0, 120]


@pytest.mark.parametrize("mode", ["zeros", "reflect"])
def test_one_weights_tied_edges_are_those_of_the_whole_list(mode):
    layer = nn.Convolution(4, 2, stride=2, padding=1, groups=2, padding_mode=mode)
    stage = nn.Network((4, 5, 4), [layer], channels=True).forward(np.ones((4, 5, 4))).stages[0]
    edges = stage.layer.edges_into(stage, np.arange(len(stage.outputs)))
    for weight in np.unique(edges.weights):
        tied = edges.keep((edges.weights == weight) & (edges.inputs >= 0))
        np.testing.assert_equal(tied_edges(stage, weight), (tied.inputs, tied.outputs))


def test_the_skip_is_the_shorter_way_even_if_it_has_a_layer():
    main = [nn.Convolution(2, 1), nn.ReLU(), nn.Convolution(2, 1)]
    network = nn.Network((4,), [*main, nn.Node(nn.Convolution(2, 1), [0]), nn.Node(nn.Add(), [3, 4])])
    assert [skip_into(network, k) for k in (4, 5)] == [None, 4]
