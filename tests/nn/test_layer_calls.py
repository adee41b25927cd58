"""One declaration of a PyTorch call serves a running model, pasted text, and the layer's own line."""

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

from lcnn_viz import InputError, nn
from lcnn_viz.core.notation import PAPER
from lcnn_viz.nn.architecture import KINDS, read_layers, write_layers
from lcnn_viz.nn.calls import Arriving
from lcnn_viz.nn.maps import Vector
from lcnn_viz.nn.pasting import read_calls
from lcnn_viz.nn.pasting.reader import read_pasted
from lcnn_viz.nn.pytorch_calls import heard, read_call
from lcnn_viz.nn.pytorch_lines import line_of, misfit, step_of

NAMES = {"nn": torch.nn, "F": torch.nn.functional, "torch": torch}
MAPS, SIGNALS, FLAT = (4, 5, 6), (4, 7), (6,)


class LastCall(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        self.call = func.__name__, args, kwargs or {}
        return func(*args, **(kwargs or {}))


def as_neurons(tensor):
    return tensor.detach().permute(*range(1, 2), *range(tensor.ndim - 1, 1, -1), 0).reshape(-1, 1).numpy()


def listen(code, shape):
    """The code's module or function, run on x and y, and what its last call becomes."""
    torch.manual_seed(0)
    given = {name: torch.randn(1, *shape).double().requires_grad_() for name in "xy"}
    module = eval(code, NAMES).double().eval() if code.startswith("nn.") else None
    for array in module.state_dict().values() if module else ():
        array.copy_(torch.rand(array.shape) + 0.5)
    with LastCall() as last:
        result = module(given["x"]) if module else eval(code, NAMES | given)

    def plain(value):
        if any(value is each for each in given.values()):
            return Arriving(shape, value)
        if isinstance(value, list | tuple):
            return [plain(each) for each in value]
        return value.detach().numpy() if isinstance(value, torch.Tensor) else value

    name, args, kwargs = last.call
    return module, result, heard(name, plain(args), {key: plain(each) for key, each in kwargs.items()})


RUNNING = {
    MAPS: """
        nn.Conv2d(4, 6, (2, 3), (2, 1), 1, groups=2)
        nn.Conv2d(4, 2, 3, padding='same', dilation=2, bias=False)
        nn.ConvTranspose2d(4, 6, (3, 2), 2, 1, 1, 2)
        nn.MaxPool2d((3, 2), 2, 1, ceil_mode=True)
        nn.AvgPool2d(3, 2, 1, True, False)
        nn.AdaptiveAvgPool2d((2, 3))
        nn.AdaptiveMaxPool2d(1)
        nn.BatchNorm2d(4, 0.01)
        nn.Dropout(0.3)
        nn.Dropout2d()
        nn.Upsample(scale_factor=(2, 3))
        nn.Upsample(scale_factor=1.5, mode='bilinear')
        nn.Upsample((7, 8), mode='bilinear', align_corners=True)
        nn.Upsample((3, 4))
        nn.Flatten()
        nn.ReLU6()
        nn.Hardtanh(-0.5, 2)
        nn.LeakyReLU(0.2)
        nn.ELU(0.5)
        nn.GELU('tanh')
        nn.Softplus()
        nn.Hardsigmoid()
        nn.Softmax(1)
        F.pad(x, (1, 2, 0, 1), 'reflect')
        F.pad(x, (1, 1), value=3.0)
        torch.max_pool2d(x, 2)
        x.clamp(min=0.1)
        x.mean((-1, -2), keepdim=True)
        x + y
        x - y
        x[:, :, 1:-1, 2:]
        x[..., ::2]
        x[:, 1:3]
        nn.PixelShuffle(2)
        nn.ChannelShuffle(2)
        nn.LocalResponseNorm(2, 0.5, 0.6, 2.0)
        x * y
        2 * x
        1 - x
        x / 4
        -x
        x - torch.arange(4.0).view(4, 1, 1)
        x * torch.arange(30.0).view(5, 6)
        torch.cat([y, x], 1)
        torch.cat((x, y), dim=-1)""",
    SIGNALS: "nn.Conv1d(4, 2, 3, 2)\nnn.AvgPool1d(2)",
    (2, 3, 4, 5): "nn.Conv3d(2, 2, (1, 2, 3), (2, 1, 1))\nnn.MaxPool3d((1, 2, 3))",
    FLAT: "nn.Linear(6, 3)\nnn.Linear(6, 3, False)\nnn.LogSoftmax(-1)\nnn.BatchNorm1d(6)",
}


def check_running(code, shape):
    module, result, ((layer, weights, statistics, _), reads) = listen(code, shape)
    layer.attach(*[(shape[1:],) * shape[0] if len(shape) > 1 else (Vector(shape),)] * len(reads))
    shapes = [*layer.weight_shapes, *map(np.shape, layer.first_statistics())]
    arrays = [np.reshape(*pair) for pair in zip([*weights, *statistics], shapes, strict=True)]
    inputs = np.concatenate([as_neurons(each.source) for each in reads])
    np.testing.assert_allclose(layer.forward(inputs, arrays)[0], as_neurons(result), atol=1e-7)
    if module:
        again = eval(line_of(layer, PAPER), NAMES).double().eval()
        again.load_state_dict(module.state_dict())
        torch.testing.assert_close(again(reads[0].source), result)


@pytest.mark.parametrize(
    ("code", "shape"),
    [(code.strip(), shape) for shape in RUNNING for code in RUNNING[shape].strip().split("\n")],
)
def test_a_running_call_becomes_a_layer_with_its_value_and_its_line(code, shape):
    check_running(code, shape)


@pytest.mark.parametrize(
    "code",
    [
        "nn.Linear(6, 3)",
        "nn.Softmax(3)",
        "nn.Softplus(2)",
        "F.dropout(x)",
        "x[0]",
        "x[:, :2, 1:]",
        "2 / x",
        "x.mean(1)",
        "torch.cat([x, y])",
        "torch.add(x, y, alpha=2)",
        "x.sin()",
    ],
)
def test_a_call_that_no_layer_of_ours_makes_is_left_alone(code):
    assert listen(code, MAPS)[2] is None


@pytest.mark.parametrize(
    ("text", "link"),
    [
        ("nn.Conv2d(1, 4, 3, bias=False)", "conv:4,1,3,0,1,1,zeros,0"),
        ("nn.Conv3d(1, 4, (1, 2, 3))", "conv:4,1,2x3x1,0"),
        ("nn.Linear(4, 2, bias=False)", "dense:2,0"),
        ("nn.LeakyReLU(0.2), nn.LeakyReLU(), nn.GELU('tanh')", "leaky:0.2;leaky;tanhgelu"),
        ("nn.MaxPool2d(2, ceil_mode=True), nn.AdaptiveAvgPool2d((1, 1))", "max:2,,0,1;globalmean"),
        ("nn.BatchNorm2d(4, eps=1e-6), nn.Dropout2d(0.07)", "norm:1e-06;dropmaps:7"),
        ("nn.Upsample(scale_factor=2), nn.Upsample(scale_factor=3, mode='bilinear')", "up:2;linear:3"),
        ("nn.ReflectionPad2d((1, 1, 2, 2)), nn.LogSoftmax(dim=1)", "pad:2x1,reflect;logsoftmax"),
    ],
)
def test_pasted_arguments_are_kept(text, link):
    steps = tuple(use.step for use in read_pasted(text).uses)
    assert write_layers(steps) == link and read_layers(link) == steps


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nn.Dropout(0.125)", "always has p=0.5|cannot have p"),
        ("nn.BatchNorm2d(4, affine=False)", "always has affine=True"),
        ("nn.Upsample(size=8)", "Upsample"),
        ("nn.Upsample(scale_factor=2, mode='bilinear', align_corners=True)", "align"),
        ("nn.ZeroPad2d((1, 0, 1, 0))", "both ends"),
        ("nn.Softmax(0)", "dim=1"),
    ],
)
def test_what_a_link_cannot_spell_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_pasted(text)


def test_pasted_functions():
    x, y = Arriving(source=1), Arriving(source=2)
    calls = [
        read_call("max_pool2d", (x, 2), {}),
        read_call("dropout", (x, 0.2), {"training": True}),
        read_call("view", (x, -1, 400), {}),
        read_call("flatten", (x, 1), {}),
        read_call("cat", ([x, y],), {"dim": 1}),
        read_call("add", (x, y), {}),
    ]
    assert write_layers(list(map(step_of, calls))) == "max:2;drop:20;flat;flat;cat;add"
    assert calls[2].expects == 400 and calls[4].reads == [x, y]
    with pytest.raises(InputError, match="batch too"):
        step_of(read_call("flatten", (x,), {}))


def test_a_size_that_does_not_fit_is_named():
    (call,) = read_calls("nn.Linear(256, 120)")
    (layer,) = nn.Network((5, 5, 16), [step_of(call).node()]).layers
    assert (call.expects, misfit(call, layer)) == (256, "in_features=400")


def test_the_menu_is_read_off_the_layers():
    assert [kind.title for kind in KINDS.values() if kind.in_menu][:3] == [
        "Convolution",
        "ReLU",
        "Max pooling",
    ]
    assert [name for name, kind in KINDS.items() if kind.joins] == ["add", "sub", "mul", "cat"]


def test_dropping_maps_drops_each_whole():
    network = nn.Network((3, 2, 50), [nn.ChannelDropout()], channels=True)
    maps = network.run(np.ones((300, 2)), training=np.random.RandomState(0)).outputs.reshape(50, 6, 2)
    assert (maps == maps[:, :1]).all() and set(maps.ravel()) == {0, 2}
