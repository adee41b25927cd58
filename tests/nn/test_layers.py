import numpy as np
import pytest

import lcnn_viz as lv
from lcnn_viz import nn
from lcnn_viz.core.pooling import max_pool


def through(layers, tensor, upstream):
    """A backward pass whose gradient at the outputs is `upstream`."""
    forward = nn.Network(np.shape(tensor), layers, nn.SquaredError()).forward(tensor)
    return forward.backward(forward.prediction - upstream)


def test_known_gradients_of_a_convolution():
    backward = through([nn.Convolution([[1, 2, 3]], stride=2, bias=False)], range(1, 7), [1, 10])
    assert backward.inputs.tolist() == [[1, 2, 13, 20, 30, 0]]
    assert backward.parameters.tolist() == [31, 42, 53]


def test_overlapping_windows_add_their_gradients():
    backward = through([nn.MaxPool(3, 2)], [3, 0, 4, 2, 0], [0.7, 0.9])
    assert backward.inputs[0] == pytest.approx([0, 0, 1.6, 0, 0])


def test_relu_is_closed_at_zero():
    assert through([nn.ReLU()], [-1, 0, 1], [5, 5, 5]).inputs.tolist() == [[0, 0, 5]]


def test_upsampling_and_its_sparse_layer():
    assert through([nn.Upsample(2)], [1, 2], [1, 2, 3, 4]).inputs.tolist() == [[3, 7]]
    tensor = np.arange(24).reshape(2, 3, 4)
    stage = nn.Network(tensor.shape, [nn.Upsample((2, 1, 3))]).forward(tensor).stages[0]
    expected = np.kron(tensor, np.ones((2, 1, 3)))
    assert np.array_equal(stage.maps()[0], expected)
    assert np.array_equal(stage.layer.weights.T @ tensor.ravel("F"), expected.ravel("F"))


def test_huge_inputs_do_not_overflow():
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        assert nn.Network((2,), [nn.Sigmoid()]).forward([-1e4, 1e4]).outputs.ravel().tolist() == [0, 1]
        assert nn.Network((2,), [nn.Identity()]).forward([-1e4, 1e4]).loss(0) == 2e4


@pytest.mark.parametrize("rank", range(1, 5))
def test_irregular_filters_agree_with_the_partial_network(rank):
    random = np.random.RandomState(rank)
    tensor = random.normal(size=(5,) * rank)
    filters = [
        random.normal(size=(2,) * rank),
        random.normal(size=(2,) * rank),
        lv.Filter(random.normal(size=(3,) * rank), stride=2, holes=random.rand(*(3,) * rank) < 0.3),
        lv.Filter(random.normal(size=(2,) * rank), chosen=random.rand(*(5,) * rank) < 0.7),
    ]
    partial = lv.PartialNetwork(tensor.shape, filters, padding=1, dilation=2)
    upstream = random.normal(size=partial.sop_count)
    backward = through([nn.Convolution(filters, padding=1, dilation=2, bias=False)], tensor, upstream)
    stage = backward.forward.stages[0]
    input_gradient, filter_gradients = partial.backward(tensor, upstream)
    assert backward.forward.network.parameter_count == partial.parameter_count
    assert np.allclose(stage.outputs[:, 0], partial.sop(tensor))
    assert np.allclose(backward.inputs[0], input_gradient)
    for ours, theirs in zip(stage.layer.as_filters(backward.weights[0]), filter_gradients, strict=True):
        assert np.allclose(ours, theirs)


def test_each_map_has_its_own_pooling():
    tensor = np.random.RandomState(0).randint(0, 2, (6, 7))
    pools = [nn.Pool(2), nn.Pool((3, 2), 1, padding=1)]
    layers = [nn.Convolution([np.ones((2, 3)), np.ones((1, 1))]), nn.MaxPool(pools)]
    sop, pooling = nn.Network(tensor.shape, layers).forward(tensor).stages
    alone = [max_pool(m, p.size, p.stride, p.padding) for m, p in zip(sop.maps(), pools, strict=True)]
    winners = np.concatenate([alone[0].argmax.ravel("F"), 25 + alone[1].argmax.ravel("F")])
    assert np.array_equal(pooling.layer.winners(pooling)[:, 0] + 1, winners)
    assert len(pooling.layer.ties(pooling)[0]) == sum(
        len(each.tied(np.add(window, 1))) for each in alone for window in np.ndindex(each.values.shape)
    )


def test_networks_can_share_a_list_of_layers():
    layers = [nn.Convolution(1, 2), nn.MaxPool(2)]
    small, large = nn.Network((3,), layers), nn.Network((9,), layers)
    assert (len(small.forward(np.ones(3)).outputs), len(large.forward(np.ones(9)).outputs)) == (1, 4)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([], "Give the layers as a list"),
        ([nn.ReLU], "Give the layers as a list"),
        ([nn.Convolution(2, 9)], "Layer 1, convolution: The filter is 9 wide"),
        ([nn.Convolution([[1], [1, 2]]), nn.Convolution(1)], "maps of one shape, but gets 8, 7"),
        ([nn.Convolution(2), nn.Convolution([[1, 2]])], "2 axes, with 2 cells on the last"),
        ([nn.Convolution([lv.Filter([1], chosen=[0] * 8)])], "no window left"),
        ([nn.Convolution(10**9)], "the limit is 4,096"),
        ([nn.Convolution(2), nn.MaxPool([nn.Pool(2)])], "1 Pool for 2 maps"),
        ([nn.Dense(10**7)], "parameters, but the limit"),
        ([nn.Dense(2, np.ones((2, 8)))], "Make it 8×2"),
        ([nn.Upsample(10**12)], "neurons, but the limit"),
    ],
)
def test_refusals(layers, message):
    with pytest.raises(lv.InputError, match=message):
        nn.Network((8,), layers)


@pytest.mark.parametrize("target", [3, -1, 0.5, [0, 1], "cat"])
def test_bad_targets(target):
    with pytest.raises(lv.InputError, match="target"):
        nn.Network((2,), [nn.Dense(3)]).forward([1, 2]).backward(target)
