"""Channels, skip connections, bands, number types, receptive fields and the layers' text."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from torch.nn import functional

import lcnn_viz as lv
from lcnn_viz import nn
from lcnn_viz.core import sliding
from lcnn_viz.nn import unfolding
from lcnn_viz.nn.architecture import read_layers, write_layers


@dataclass(eq=False)
class Sum(nn.Layer):
    title = "sum"

    def connect(self, maps):
        return self.parts[0]

    def forward(self, inputs, weights):
        return inputs.reshape(len(self.parts), -1, inputs.shape[1]).sum(axis=0), None

    def backward(self, stage, gradient):
        return np.tile(gradient, (len(self.parts), 1))


def network_of(shape, text, **more):
    return nn.Network(shape, [step.node() for step in read_layers(text)], **more)


@pytest.fixture(params=[1, 1 << 18], ids=["many blocks", "one block"])
def block_size(request, monkeypatch):
    monkeypatch.setattr(sliding, "BLOCK_VALUES", request.param)
    monkeypatch.setattr(sliding, "FEWEST_COLUMNS", 1)
    unfolding.kernel_for.cache_clear()
    yield
    unfolding.kernel_for.cache_clear()


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-5)])
def test_a_residual_block_and_a_joined_skip_agree_with_pytorch(block_size, dtype, tolerance):
    layers = [
        *(nn.Convolution(4, 3, 2, 4, bias=[1, 0, -1, 0.5]), nn.ReLU(), nn.Convolution(4, padding=1)),
        *(nn.Node(Sum(), (-1, 2)), nn.Node(nn.Convolution(2, 2), (4, 1)), nn.MaxPool(2)),
    ]
    network = nn.Network((7, 6, 3), layers, dtype=dtype)
    network = nn.load_network(nn.save_network(network))
    inputs = np.random.RandomState(0).normal(size=(2, 7, 6, 3))
    forward = network.forward(inputs)
    gradients = forward.gradients_of(5, 44)

    def arrays(weights):
        layers = [(network.layers[k], weights[k]) for k in (0, 2, 4)]
        return [
            a for layer, w in layers for a in (np.moveaxis(layer.as_filters(w), -1, 1), layer.as_biases(w))
        ]

    x, *w = (
        torch.tensor(each, dtype=torch.float64, requires_grad=True)
        for each in (inputs, *arrays(network.weights))
    )
    first = functional.conv2d(x.movedim(-1, 1), *w[:2], 2, 4)
    added = functional.conv2d(first.relu(), *w[2:4], padding=1) + first.relu()
    joined = functional.conv2d(torch.cat([added, first], 1), *w[4:])
    joined.mT.flatten(1)[:, 44].sum().backward()
    assert w[1].tolist() == [1, 0, -1, 0.5]
    assert np.allclose(
        forward.stages[-1].maps(1), functional.max_pool2d(joined, 2)[1].detach(), atol=tolerance
    )
    for ours, theirs in zip([gradients.inputs, *arrays(gradients.weights)], [x, *w], strict=True):
        assert ours.dtype == dtype and np.allclose(ours, theirs.grad, atol=tolerance)


@pytest.mark.parametrize(
    ("shape", "layers", "parameters", "last_maps"),
    [
        ((32, 32, 3), [nn.Convolution(10, 5, padding=2)], 760, ((32, 32),) * 10),
        ((32, 32, 3), [nn.Convolution(1, (5, 5))], 76, ((28, 28),)),
        ((32, 32, 3), [nn.Convolution(1, (5, 5, 3), padding=2)], 76, ((32, 32),)),
        ((32, 32, 3), [nn.Convolution([np.ones((5, 5, 3))], padding="same")], 76, ((32, 32),)),
        ((8, 8, 3), [nn.ReLU(), nn.Convolution(2), nn.Convolution(1)], 56 + 19, ((4, 4),)),
        ((28, 28, 1), [nn.Convolution(1, 5)], 26, ((24, 24),)),
        ((8, 8, 3), [nn.MaxPool(2)], 0, ((4, 4),) * 3),
        ((8, 8, 3), [nn.Convolution(1, (2, 2, 2))], 9, ((7, 7, 2),)),
        ((8, 8, 3), [nn.Convolution(1, 3, padding=(1, 1, 1))], 28, ((8, 8, 3),)),
        ((8, 8, 3), [nn.Convolution(1, (3, 3, 3)), nn.MaxPool((2, 2, 1))], 28, ((3, 3, 1),)),
        ((8, 8, 4), [nn.Convolution(1, 3)], 28, ((6, 6, 2),)),
    ],
)
def test_which_axis_is_channels(shape, layers, parameters, last_maps):
    network = nn.Network(shape, layers)
    assert (network.parameter_count, network.maps[-1]) == (parameters, last_maps)


def test_channels_can_be_stated_and_a_file_of_format_1_has_none():
    assert nn.Network((9, 4), [nn.Convolution(2)], channels=True).maps[1] == ((7,), (7,))
    old = nn.Network((8, 8, 3), [nn.Convolution(10, 5, padding=2)], channels=False)
    content = json.loads(nn.save_network(old))
    content = {name: content[name] for name in ("format", "shape", "layers", "loss", "parameters")}
    content["layers"][0]["bias"] = [1, 0]
    assert nn.load_network(json.dumps(content | {"version": 1}).encode()).parameter_count == 1260


def test_a_bias_must_fit():
    with pytest.raises(lv.InputError, match="bias is 3, for 2 filters"):
        nn.Network((5,), [nn.Convolution(2, bias=[1, 2, 3])])


@pytest.mark.parametrize("reads", [(), (2,), (-3,), (0.5,), 1])
def test_a_layer_reads_earlier_stages_only(reads):
    with pytest.raises(lv.InputError, match=r"Layer 2, ReLU: .* from 0 \(the input\) to 1"):
        nn.Network((5,), [nn.ReLU(), nn.Node(nn.ReLU(), reads)])


@pytest.mark.parametrize(
    "text",
    [
        "conv:2,2,3,1;mean:2,1,1;tanh;conv:2,1,2,0",
        "conv:2;mean:2/3,2/1;up:2x3;flat",
        "conv:1;conv:2@0,1;dense:2",
    ],
)
def test_the_receptive_field_is_what_has_a_gradient(text):
    network = network_of((6, 5), text)
    network = network.with_parameters(np.full(network.parameter_count, 0.1))
    forward, last = network.forward(np.ones((6, 5))), len(network.layers)
    for neuron in range(network.output_count):
        felt = [np.flatnonzero(each).tolist() for each in forward.gradients_of(last, neuron).gradients]
        assert [each.tolist() for each in network.receptive_field(last, [neuron])] == felt


@pytest.mark.parametrize("seed", range(20))
def test_tenths_tie_and_close_relus_as_whole_numbers_do(seed):
    random = np.random.RandomState(seed)
    tensor, filters = random.randint(0, 4, (9, 9)), random.randint(-2, 3, (2, 2, 2))
    layers = [
        nn.Convolution(filters),
        nn.ReLU(),
        nn.MaxPool(3, 1),
        nn.Convolution(filters[None], bias=False),
        nn.ReLU(),
    ]
    whole, tenths = (nn.Network((9, 9), layers).forward(each) for each in (tensor, tensor / 10))
    for one, other in zip(whole.stages, tenths.stages, strict=True):
        assert np.array_equal(one.outputs / 10, other.outputs)
        assert np.array_equal(one.layer.switches(one), other.layer.switches(other))


def test_rounding_error_alone_decides_no_tie_and_small_numbers_survive():
    pooled = lv.max_pool([0.3, 0.1 + 0.2], 2)
    assert (pooled.argmax.tolist(), pooled.tied((1,))) == ([1], [2])
    outputs = nn.Network((2,), [nn.Convolution([[1]])]).forward([1e12, 1.234567890123e-9]).outputs
    assert outputs.ravel().tolist() == [1e12, 1.234567890123e-9]


def test_long_work_comes_in_slices():
    shares = list(network_of((99, 99), "conv:16;relu;conv:16").forward_in_slices(np.ones((99, 99))))
    assert len(shares) > 5 and shares == sorted(shares) and shares[-1] == 1


def test_layers_as_text():
    assert (
        write_layers(read_layers("CONV:64,2,3,1; up\nmax:2,,1;mean:2/3x1;conv;"))
        == "conv:64,2;up:2;max:2,,1;mean:2/3x1;conv"
    )
    assert read_layers("max:2/3") != read_layers("max:2x3")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("relu;pool:2", "layer 2. Start it with one of: conv"),
        ("relu:2", "just relu"),
        ("conv:1,1,1,1,1,1,zeros,1,1", "conv:filters,stride,size,padding"),
        ("conv:2x2", '"filters"'),
        ("up:-1", '"factor"'),
        ("relu@", "layers that it reads"),
        ("conv", "how many filters"),
        ("conv:2;max:2/2,1/1/1", "as many"),
    ],
)
def test_bad_text(text, message):
    with pytest.raises(lv.InputError, match=message):
        network_of((5, 5), text)
