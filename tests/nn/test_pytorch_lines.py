"""Lines of PyTorch: each that we write is run in PyTorch, and each that we read is compared with its own."""

import numpy as np
import pytest
import torch

from lcnn_viz import nn
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.filters import Filter
from lcnn_viz.core.notation import PYTORCH
from lcnn_viz.nn.architecture import read_layers, write_layers
from lcnn_viz.nn.maps import as_maps
from lcnn_viz.nn.pasting import read_any_steps, read_calls
from lcnn_viz.nn.pytorch_lines import NoLine, line_of

LINES = [
    "nn.Conv2d(3, 8, 3, stride=2, padding=1)",
    "nn.Conv1d(in_channels=4, out_channels=6, kernel_size=5, groups=2, bias=False, padding_mode='circular')",
    "nn.Conv2d(1, 2, (2, 4), padding='same', dilation=(2, 1))",
    "nn.Conv3d(2, 2, [1, 2, 3], (3, 2, 1), (0, 1, 2))",
    "nn.ConvTranspose2d(4, 2, 3, 2, 1, 1, 2, False, 2)",
    "nn.MaxPool2d(3, 2, 1, ceil_mode=True)",
    "nn.AvgPool1d(2, 1, 1, False, False)",
    "nn.Linear(16 * 5 * 5, 120)",
    "nn.BatchNorm2d(8, eps=0.001)",
    "nn.LeakyReLU(0.2, inplace=True)",
    "nn.Upsample(scale_factor=2)",
    "nn.AdaptiveAvgPool2d((2, 3))",
]


@pytest.mark.parametrize("line", LINES)
def test_a_line_means_what_it_means_to_pytorch(line):
    module, (call,) = eval(line, {"nn": torch.nn}), read_calls(f"self.layer = torch.{line}  # Conv9d(")
    for name in call.signature.arguments.keys() - {"bias", "divisor_override"}:
        assert np.all(np.array(call[name]) == np.array(getattr(module, name))), name
    assert str(read_calls(str(call))[0]) == str(call)
    if "AvgPool1d" not in line:  # Its printout leaves arguments out.
        assert str(read_calls(repr(module))[0]) == str(call)


@pytest.mark.parametrize("joiner", ["\n", " "])
def test_a_sequential_and_its_printout_give_the_same_steps(joiner):
    line = (
        "nn.Sequential(nn.Conv2d(2, 6, 5, groups=2, padding=2, padding_mode='reflect'), nn.ReLU(), "
        "nn.Sequential(nn.MaxPool2d((2, 3), (2, 1)), nn.Dropout(0.25)), nn.Flatten(), nn.Linear(9, 4))"
    )
    printout = repr(eval(line, {"nn": torch.nn})).replace("\n", joiner)
    for text in (line, printout):
        assert (
            write_layers(read_any_steps(text))
            == "conv:6,1,5,2,2,1,reflect;relu;max:2x3,2x1;drop:25;flat;dense:4"
        )


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("nn.Conv2d(1, 4, 3, bias=False), nn.Linear(9, 5, bias=False)", "conv:4,1,3,0;dense:5"),
        ("nn.Linear(4, 3, device=device, dtype=torch.float32)", "dense:3"),
        ("nn.Dropout(0.125) nn.Softmax(dim=0)", "drop:12;softmax"),
        ("Net( (a): Conv2d(1, 2, kernel_size=(3, 3), padding=same) (b): ReLU() )", "conv:2,1,3,same;relu"),
    ],
)
def test_lines_in_a_link_give_the_steps_that_they_gave_at_b2157ab(text, steps):
    assert write_layers(read_any_steps(text)) == steps


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("()", "no layer"),
        ("__import__('os').getcwd()", "no layer"),
        ("nn.Conv2d(3, 8, print(1))", '"print" cannot be read'),
        ("nn.Conv2d(channels, 8, 3)", '"channels" cannot be read'),
        ("nn.Conv2d(3, 8, 9**9**9)", "out in numbers"),
        ("nn.Conv2d(3, 8, 'a' * 999999999999)", "never run"),
        ("nn.Conv2d(3, 8, " + "1+" * 9000 + "1)", "nests too deeply"),
        ("nn.Conv2d(3, 8", "brackets"),
        ("nn.Conv2d(3, 8)", "needs kernel_size"),
        ("nn.Conv2d(3, 8, 3, strides=2)", "has no strides"),
        ("nn.Conv2d(3, 8, 3, 1, stride=2)", "twice"),
        ("nn.Conv2d(3, 8, 3, stride=1, stride=2)", "twice"),
        ("nn.Conv2d(3, 8, (3, 3, 3))", "has 3 numbers"),
        ("nn.Conv2d(3, 8, 3, stride=0)", "from 1"),
        ("nn.Conv2d(3, 8, 2.5)", "whole numbers"),
        ("nn.Conv2d(3, 8, 3, groups=2)", "share evenly"),
        ("nn.Conv2d(3, 8, 3, 2, 'same')", "only with stride 1"),
        ("nn.Conv2d(3, 8, 3, padding_mode='mirror')", "one of: zeros"),
        ("nn.Conv4d(3, 8, 3)", "not a layer"),
        ("F.relu(x)", "is a function"),
        ("Net((0): Block((conv): Conv2d(3, 8, 3)))", "how Block joins"),
        ("nn.MaxPool2d(2, return_indices=True)", "always has return_indices=False"),
        ("nn.ReLU()" * 3000, "the limit"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_any_steps(text)


@pytest.mark.parametrize(
    ("shape", "step"),
    [
        ((5, 6), "conv:4,2x1,2x3,1x0,2"),
        ((5, 6), "conv:3,1,2x4,same"),
        ((7,), "conv:3,1,3,causal"),
        ((5, 6), "conv:3,2,3,same"),
        ((5, 6), "conv:2,1,3,1,1,2,reflect"),
        ((4, 5, 6), "conv:2,1x2x3,3x2x1,0x1x0"),
        ((3, 4), "tconv:2,2,3x2,1,1"),
        ((5, 6), "max:2x3,2x1,1"),
        ((4, 5, 6), "mean:2x1x3"),
        ((3, 2), "up:2x3"),
        ((5, 6), "adaptive:2x3"),
        ((5, 6), "globalmean"),
        *(((3, 2), name) for name in ("relu", "leaky", "gelu", "tanh", "sigmoid", "silu", "relu6", "elu")),
    ],
)
def test_a_layers_line_computes_what_the_layer_does(shape, step):
    layer, random = read_layers(step)[0].node().layer, np.random.RandomState(0)
    layer.attach((shape,) * 2)
    weights = [random.normal(size=each) for each in layer.weight_shapes]
    inputs = random.normal(size=(2 * np.prod(shape), 1))
    outputs, _ = layer.forward(inputs, weights)

    def stacked(vector, maps):
        return np.stack([PYTORCH.array(each) for each in as_maps(vector.ravel(), maps)])

    module = eval(line_of(layer), {"nn": torch.nn}).double()
    if parameters := list(module.parameters()):
        rows, biases = (weights[0], weights[1]) if weights[1:] else (weights[0][:, :-1], weights[0][:, -1])
        size = PYTORCH.stored(parameters[0].shape[2:])
        parameters[0].data = torch.tensor(
            np.stack([stacked(row, (size,) * parameters[0].shape[1]) for row in rows])
        )
        parameters[1].data = torch.tensor(biases.ravel())
    found = module(torch.tensor(stacked(inputs, layer.maps_in))[None])[0].detach()
    np.testing.assert_allclose(found, stacked(outputs, layer.maps_out), atol=1e-9)


@pytest.mark.parametrize(
    ("layer", "shape", "reason"),
    [
        (nn.Convolution(1, size=2), (3, 3, 3, 3), "at most 3 axes"),
        (nn.Convolution(1, size=2, stride=(0, 1)), (3, 3), "no stride 0"),
        (nn.Convolution([Filter([[1, 2]], holes=[[True, False]])]), (3, 3), "no holes"),
        (nn.Convolution([[[1, 2]], [[1], [2]]]), (3, 3), "one size and stride"),
    ],
)
def test_it_says_where_pytorch_has_no_line(layer, shape, reason):
    layer.attach((shape,))
    with pytest.raises(NoLine, match=reason):
        line_of(layer)
