"""A neuron's edges, in every kind of layer, against the whole pass."""

import numpy as np
import pytest

import lcnn_viz as lv
from lcnn_viz.nn.edges import HAS_WINNERS, Neuron, edges_in, edges_out
from tests.nn.architectures import ARCHITECTURES, example


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_edges_carry_the_values_forward_and_the_gradients_back(architecture, rank):
    module, x = example(architecture, rank)
    forward, random = lv.trace(module, x[:1]).forward, np.random.RandomState(rank)
    last, sizes = len(forward.stages), forward.network.sizes
    gradients = forward.gradients_of(last, 1).gradients
    for stage, size in enumerate(sizes):
        for number in {0, size - 1, random.randint(size), abs(gradients[stage]).argmax()}:
            neuron, layer = Neuron(stage, number), forward.network.layers[stage - 1]
            if stage < last:
                edges = edges_out(forward, neuron, last)
                total = edges.carrying(gradients) @ edges.weights
                assert total == pytest.approx(gradients[stage][number, 0], rel=1e-3, abs=1e-7), neuron
            if stage and (layer.adds_up or isinstance(layer, HAS_WINNERS)):
                edges = edges_in(forward, neuron)
                total = edges.carrying(forward.values) @ edges.weights + (edges.bias or 0)
                assert total == pytest.approx(forward.values[stage][number, 0], abs=1e-5), neuron
