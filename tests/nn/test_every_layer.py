"""Every layer against PyTorch: values, gradients, sources and files."""

import numpy as np
import pytest
import torch

from lcnn_viz import InputError, nn
from lcnn_viz.nn.architecture import KINDS, read_layers, write_layers

F = torch.nn.functional
SHAPES = [(7,), (7, 6), (5, 6, 4)]
ranks = pytest.mark.parametrize("shape", SHAPES, ids=len)


def their_weights(layer, arrays):
    if isinstance(layer, nn.Convolution):
        filters = np.array(layer.as_filters(arrays))
        filters = filters.reshape(len(filters), *layer.banks[0].windows.filter_shape, -1)
        return [np.moveaxis(filters, -1, 1), layer.as_biases(arrays)]
    if isinstance(layer, nn.TransposedConvolution):
        return [their_weights(layer.convolution, arrays[:1])[0], arrays[1].ravel()]
    return [each.ravel() for each in arrays]


def all_weights(network, weights):
    return [each for pair in zip(network.layers, weights, strict=True) for each in their_weights(*pair)]


def as_neurons(tensor):
    return tensor.permute(1, *range(tensor.ndim - 1, 1, -1), 0).reshape(-1, len(tensor))


def agrees(shape, layers, theirs, training=None, dense=True):
    """`theirs` takes a channels-first batch and the weights. If `dense`, every source has a gradient."""
    random = np.random.RandomState(0)
    network = nn.Network((*shape, 4), layers, channels=True)
    network = network.with_parameters(random.normal(size=network.parameter_count))
    x = torch.tensor(3 * random.normal(size=(3, 4, *shape)), requires_grad=True)
    weights = [torch.tensor(each, requires_grad=True) for each in all_weights(network, network.weights)]
    y = as_neurons(theirs(x, *weights))
    neurons = as_neurons(x).detach().numpy()
    forward = network.run(neurons, training=training)
    np.testing.assert_allclose(forward.outputs, y.detach(), atol=1e-10)

    upstream = random.normal(size=y.shape)
    wanted = torch.autograd.grad(y, [x, *weights], torch.tensor(upstream), retain_graph=True)
    network.loss = nn.SquaredError()
    backward = forward.run_backward(forward.outputs - 3 * upstream)
    found = [backward.gradients[0], *all_weights(network, backward.weights)]
    for ours, expected in zip(found, [as_neurons(wanted[0]), *wanted[1:]], strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-9)

    for neuron in () if training else (0, len(y) // 3, len(y) - 1):
        felt = np.flatnonzero(as_neurons(torch.autograd.grad(y[neuron, 0], x, retain_graph=True)[0])[:, 0])
        sources = network.receptive_field(len(layers), [neuron])[0]
        assert sources.tolist() == felt.tolist() if dense else set(felt) <= set(sources)

    expected = network.run(neurons).outputs
    np.testing.assert_array_equal(nn.load_network(nn.save_network(network)).run(neurons).outputs, expected)
    single = network.with_dtype(np.float32).run(neurons).gradients_of(len(layers), 0)
    assert {each.dtype.name for each in single.forward.values + single.gradients} == {"float32"}
    return network


def at_rank(name, shape):
    return getattr(F, name.format(len(shape)))


@ranks
@pytest.mark.parametrize("groups", [1, 2, 4])
@pytest.mark.parametrize("mode", ["zeros", "reflect", "replicate", "circular"])
def test_convolution(shape, groups, mode):
    def theirs(x, w, b):
        padded = F.pad(x, (2, 1) * len(shape), mode.replace("zeros", "constant"))
        return at_rank("conv{}d", shape)(padded, w, b, 2, 0, 2, groups)

    agrees(shape, [nn.Convolution(8, 3, 2, [(2, 1)] * len(shape), 2, True, groups, mode)], theirs)


def test_causal_padding():
    layer = nn.Convolution(2, 3, padding="causal", dilation=2)
    agrees((9,), [layer], lambda x, w, b: F.conv1d(F.pad(x, (4, 0)), w, b, dilation=2))


@ranks
@pytest.mark.parametrize(
    ("size", "stride", "padding", "extra", "groups", "dilation"),
    [(2, 2, 0, 0, 1, 1), (3, 2, 1, 1, 2, 1), (2, 3, 1, 2, 4, 2)],
)
def test_transposed(shape, size, stride, padding, extra, groups, dilation):
    layer = nn.TransposedConvolution(4, size, stride, padding, dilation, True, groups, extra)
    theirs = at_rank("conv_transpose{}d", shape)
    agrees(shape, [layer], lambda x, w, b: theirs(x, w, b, stride, padding, extra, groups, dilation))


@ranks
@pytest.mark.parametrize("ceil", [False, True])
@pytest.mark.parametrize("windows", [(2, 2, 0), (3, 2, 1), (2, 3, 1), (3, 3, 1)])
def test_pooling(shape, ceil, windows):
    largest, mean = at_rank("max_pool{}d", shape), at_rank("avg_pool{}d", shape)
    agrees(shape, [nn.MaxPool(*windows, ceil=ceil)], lambda x: largest(x, *windows, 1, ceil), dense=False)
    agrees(shape, [nn.MeanPool(*windows, ceil=ceil)], lambda x: mean(x, *windows, ceil))
    agrees(
        shape,
        [nn.MeanPool(*windows, ceil=ceil, count_padding=False)],
        lambda x: mean(x, *windows, ceil, False),
    )


@ranks
@pytest.mark.parametrize("size", [1, 3, 9])
def test_adaptive_pooling(shape, size):
    largest, mean = at_rank("adaptive_max_pool{}d", shape), at_rank("adaptive_avg_pool{}d", shape)
    agrees(shape, [nn.GlobalMeanPool() if size == 1 else nn.AdaptiveMeanPool(size)], lambda x: mean(x, size))
    layers = [nn.Clip(), nn.GlobalMaxPool() if size == 1 else nn.AdaptiveMaxPool(size)]
    agrees(shape, layers, lambda x: largest(F.hardtanh(x), size), dense=False)


@ranks
def test_resizing_and_padding(shape):
    mode = ["linear", "bilinear", "trilinear"][len(shape) - 1]
    agrees(shape, [nn.Resize(2)], lambda x: F.interpolate(x, None, 2, mode))
    agrees(shape, [nn.Resize(1.5)], lambda x: F.interpolate(x, None, 1.5, mode))
    agrees(shape, [nn.Resize(size=9, align="corners")], lambda x: F.interpolate(x, 9, None, mode, True))
    agrees(shape, [nn.Resize(size=9, mode="floor", align="starts")], lambda x: F.interpolate(x, 9))
    agrees(shape, [nn.Pad(2, "reflect")], lambda x: F.pad(x, (2, 2) * len(shape), "reflect"))
    agrees(
        shape, [nn.Pad([(2, -1)] * len(shape), value=5)], lambda x: F.pad(x, (2, -1) * len(shape), value=5)
    )


CELLWISE = [
    (nn.ReLU6(), F.relu6),
    (nn.LeakyReLU(0.2), lambda x: F.leaky_relu(x, 0.2)),
    (nn.ELU(0.7), lambda x: F.elu(x, 0.7)),
    (nn.GELU(), F.gelu),
    (nn.TanhGELU(), lambda x: F.gelu(x, approximate="tanh")),
    (nn.SiLU(), F.silu),
    (nn.Softplus(), F.softplus),
    (nn.Erf(), torch.erf),
    (nn.HardSigmoid(), lambda x: F.relu6(x + 3) / 6),
    (nn.HardSwish(), F.hardswish),
    (nn.Dropout(), lambda x: x),
    (nn.Scale([1, 2, 3, 4], 5), lambda x: x * torch.arange(1, 5).view(4, 1, 1) + 5),
]


@pytest.mark.parametrize(("layer", "theirs"), CELLWISE, ids=lambda each: getattr(each, "title", ""))
def test_cellwise(layer, theirs):
    agrees((5, 3), [layer], theirs, dense=False)


@ranks
def test_softmax_and_orders(shape):
    agrees(shape, [nn.Softmax()], lambda x: x.softmax(1))
    agrees(shape, [nn.Flatten("pytorch"), nn.LogSoftmax()], lambda x: x.flatten(1).log_softmax(1))
    agrees(shape, [nn.Flatten("keras")], lambda x: x.movedim(1, -1).flatten(1))
    agrees(shape, [nn.Reshape((2, *shape), 2, "pytorch")], lambda x: x.reshape(3, 2, 2, *shape))


@ranks
def test_merging(shape):
    axes = tuple(range(2, 2 + len(shape)))
    agrees(shape, [nn.SiLU(), nn.Node(nn.Add(), (0, 1, 0))], lambda x: 2 * x + F.silu(x))
    agrees(shape, [nn.GlobalMeanPool(), nn.Node(nn.Multiply(), (1, 0))], lambda x: x * x.mean(axes, True))
    agrees(shape, [nn.SiLU(), nn.Node(nn.Concatenate(), (1, 0))], lambda x: torch.cat([F.silu(x), x], 1))
    agrees(shape, [nn.SiLU(), nn.Node(nn.Concatenate(0), (1, 0))], lambda x: torch.cat([F.silu(x), x], 2))


@pytest.mark.parametrize("flat", [False, True])
def test_batch_norm_learns_its_running_statistics(flat):
    mean, variance = torch.zeros(24 if flat else 4).double(), torch.ones(24 if flat else 4).double()
    layers, shaped = ([nn.Flatten("pytorch")], torch.nn.Flatten()) if flat else ([], torch.nn.Identity())
    layers.append(nn.BatchNorm())
    agrees((3, 2), layers, lambda x, *w: F.batch_norm(shaped(x), mean.clone(), variance.clone(), *w))
    random = np.random.RandomState(0)
    network = agrees((3, 2), layers, lambda x, *w: F.batch_norm(shaped(x), mean, variance, *w, True), random)
    np.testing.assert_allclose(np.array(network.statistics[-1])[..., 0], [mean, variance])


def test_dropout_drops_its_share_in_training_only():
    network = nn.Network((10_000,), [nn.Dropout(0.2)])
    forward = network.run(np.ones((10_000, 1)), training=np.random.RandomState(0))
    assert set(forward.outputs.ravel()) == {0, 1.25} and forward.outputs.mean() == pytest.approx(1, abs=0.02)
    assert (network.layers[0].backward(forward.stages[0], np.ones((10_000, 1))) == forward.outputs).all()


def test_a_residual_network_from_a_link_trains_and_keeps_each_moments_statistics():
    text = "conv:8;norm;relu;conv:8,1,3,same,4,1,reflect;norm;add@-1,-3;relu;max:2;drop:10;dense:10"
    assert write_layers(read_layers(text)) == text
    data = nn.TASKS["digits"].data
    network = nn.Network(data.shape, [step.node() for step in read_layers(text)], dtype=np.float32)
    first, *_, last = nn.train(network, data, epochs=4)
    assert last.held_out.accuracy > 0.9
    assert not first.network.statistics[1][0].any() and not network.statistics[1][0].any()
    assert nn.score(nn.load_network(nn.save_network(last.network)), data.held_out).loss == last.held_out.loss


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_a_link_builds_at_rank_4(kind):
    text = {"conv": "conv:2,1,3,1,2", "add": "add@1,1", "mul": "mul@1,1", "sub": "tanh;sub@1,2"}.get(
        kind, kind
    )
    network = nn.Network((3, 2, 4, 2), [step.node() for step in read_layers(f"conv:2;{text};dense:2")])
    backward = network.forward(np.random.RandomState(0).normal(size=network.shape)).backward(1)
    assert nn.check_input(backward, 5).verdict == nn.check_parameter(backward, 40).verdict == "agrees"


def test_a_channel_that_is_off_is_zero_and_passes_no_gradient():
    network = nn.Network((4,), [nn.Convolution([[1, 2], [10, 20]]), nn.MaxPool(3), nn.Dense(1, [[1], [1]])])
    forward = network.forward([1, 2, 3, 4], off={2: [1]})
    assert forward.outputs.item() == 11
    assert forward.gradients_of(3, 0).inputs.tolist() == [[0, 0, 1, 2]]
    with pytest.raises(InputError, match="channels 0 to 1"):
        network.forward([1, 2, 3, 4], off={2: [2]})


def test_the_summary_of_lenet():
    text = "conv:6,1,5,2;relu;max;conv:16,1,5,0;relu;max;dense:120;dense:84;dense:10"
    network = nn.Network((28, 28), [step.node() for step in read_layers(text)])
    summary = nn.summarize(network)
    assert (summary.parameters, summary.multiply_adds) == (61_706, 416_520)
    assert [row.field and row.field[0] for row in summary.rows] == [5, 5, 6, 14, 14, 16, None, None, None]
    assert nn.field_box(network, 6, 1) == (range(2, 18), range(14))


@pytest.mark.parametrize(
    "text",
    [
        "conv:2,2;conv:2,1,3,2,1,2;add@-1,-2",
        "max;up;conv:1",
        "max;linear;conv:1",
        "conv:2,2;tconv:2,2,4,1",
        "adaptive:9;conv:1",
    ],
)
def test_the_fields_size_is_that_of_the_middle_cells_box(text):
    network = nn.Network((40,), [step.node() for step in read_layers(text)])
    last = len(network.layers)
    assert nn.field_size(network, last) == tuple(
        map(len, nn.field_box(network, last, network.maps[-1][0][0] // 2))
    )


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (nn.Convolution(4, groups=3), "4 channels cannot be shared"),
        (nn.Convolution(3, groups=2), "3 filters cannot be shared"),
        (nn.Convolution(3, padding_mode="mirror"), "reflect"),
        (nn.TransposedConvolution(2, output_padding=1), "less than the stride"),
        (nn.TransposedConvolution(2, stride=10**6), "limit"),
        (nn.Pad(10**6), "limit"),
        (nn.Resize(1e9), "limit"),
        (nn.Add(), "two stages"),
        (nn.Reshape((5,)), "Make them equal"),
        (nn.Dropout(2), "from 0 to 1"),
        (nn.ELU("a"), "finite number"),
    ],
)
def test_refusals(layer, message):
    with pytest.raises(InputError, match=message):
        nn.Network((6, 6, 4), [layer], channels=True)
