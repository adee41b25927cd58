"""What real exports hold, and what a file can say that must not be misread."""

import numpy as np
import onnx
import pytest
import torch

import lcnn_viz as lv
from lcnn_viz import InputError, nn
from lcnn_viz.nn.importing.files import MissingWeights, load_model_in_slices
from lcnn_viz.nn.pytorch_lines import line_of
from tests.nn.architectures import Written
from tests.nn.test_import import agrees, exported, graph

pytestmark = pytest.mark.filterwarnings("ignore")
T = torch.nn


def shuffled(x):
    n, channels, *shape = x.shape
    return x.view(n, 2, channels // 2, *shape).transpose(1, 2).reshape(n, -1, *shape)


def many_layers(m, x):
    first, second = m.prelu(m.group(m.conv(x))).chunk(2, dim=1)
    x = m.response(m.mix(shuffled(torch.cat([m.instance(first), second], 1))))
    x = x + m.widen(m.across(x.permute(0, 2, 3, 1))).permute(0, 3, 1, 2)
    x = torch.cat([m.whole(m.pixels(x)), x[:, :1].mean((2, 3), True).expand(-1, 2, 8, 10)], 1)
    return m.fc(m.bend(x.flatten(1)))


@pytest.mark.parametrize("dynamo", [False, True])
def test_norms_splits_and_shuffles(dynamo):
    torch.manual_seed(0)
    module = Written(
        many_layers,
        conv=T.Conv2d(3, 8, 3),
        group=T.GroupNorm(2, 8),
        prelu=T.PReLU(8),
        instance=T.InstanceNorm2d(4, affine=True),
        mix=T.Conv2d(8, 8, 1, groups=2),
        response=T.LocalResponseNorm(2, 0.5),
        across=T.LayerNorm(8),
        widen=T.Linear(8, 8),
        pixels=T.PixelShuffle(2),
        whole=T.LayerNorm((2, 8, 10)),
        bend=T.LeakyReLU(0.1),
        fc=T.Linear(320, 3),
    ).eval()
    for weights in module.parameters():
        weights.data += 0.1 * torch.randn_like(weights)
    x = torch.randn(2, 3, 6, 7)
    network = agrees(exported(module, x, dynamo), module, x).model.network
    assert network.parameter_count == sum(each.numel() for each in module.parameters())
    layers = dict(zip(network.names, network.layers, strict=True))
    assert line_of(layers["group"]) == "nn.GroupNorm(2, 8)"
    assert line_of(layers["bend"]) == "nn.LeakyReLU(negative_slope=0.1)"
    assert {nn.ChannelShuffle, nn.ChannelNorm, nn.PixelShuffle} <= set(map(type, network.layers))
    assert list(map(type, network.layers[-3:])) == [nn.Flatten, nn.LeakyReLU, nn.Dense]


def test_a_convolution_that_took_in_its_batch_norm_keeps_its_name():
    module = Written(lambda m, x: m.bn1(m.conv1(x)), conv1=T.Conv2d(2, 2, 3), bn1=T.BatchNorm2d(2)).eval()
    assert nn.load_model(exported(module, torch.ones(1, 2, 4, 4), dynamo=True)).network.names == ["conv1"]


def opened(body, version=15, shape="N,2,8", **arrays):
    file = graph(f"(float[{shape}] x) => (float[] y) {{ {body} }}", **arrays)
    file.opset_import[0].version = version
    return nn.load_model(file.SerializeToString())


def test_nodes_out_of_order():
    model = opened("y = Add(b, a)  b = Neg(a)  a = Tanh(x)")
    assert [layer.title for layer in model.network.layers] == ["tanh", "scaling", "sum"]
    with pytest.raises(InputError, match="circle"):
        opened("y = Add(x, a)  a = Neg(y)")


@pytest.mark.parametrize(
    ("step", "a", "b", "wanted"),
    [
        ("Mod<fmod=1>(a, b)", -7, 3, -1),
        ("Mod(a, b)", -7, 3, 2),
        ("Div(a, b)", -7, 2, -3),
        ("Div(a, b)  d = Sub(c, a)", 2**60 + 1, 1, 0),
        ("Pow(a, b)", 7, 0.5, 2),
        ("Pow(a, b)", 2, -1, 0),
        ("ReduceProd<noop_with_empty_axes=1>(a)", [[2], [3]], 0, [[2], [3]]),
        ("ReduceProd(a)", [[2], [3]], 0, 6),
    ],
)
def test_arithmetic_on_constants(step, a, b, wanted):
    last = "d" if "d =" in step else "c"
    model = opened(f"c = {step}  e = Cast<to=1>({last})  y = Add(x, e)", 18, a=a, b=b)
    assert (lv.trace(model, np.zeros((1, 2, 8))).output == wanted).all()


@pytest.mark.parametrize(
    ("body", "version", "arrays", "message"),
    [
        ('y = MaxPool<kernel_shape=[1], strides=[4], auto_pad="SAME_UPPER">(x)', 15, {}, "programs differ"),
        ("y = Resize(x, s)", 10, {"s": np.float32([1, 1, 0.6])}, "opset_version=11"),
        ("y = Slice(x, a, b, a)", 15, {"a": [0], "b": [1]}, "across the examples"),
        ("y = Slice(x, a, b, a)", 15, {"a": [0], "b": [100]}, "across the examples"),
        ("y = Reshape(x, s)", 15, {"s": [1, -1]}, "batch axis"),
        ("y = Flatten<axis=0>(x)", 15, {}, "batch axis"),
        ("y = Sin(x)", 15, {}, r"\(Sin\): There is no such layer here. Replace it, or open the PyTorch"),
    ],
)
def test_what_is_unclear_or_mixes_an_open_batch_is_refused(body, version, arrays, message):
    with pytest.raises(InputError, match=message):
        opened(body, version, **arrays)


def test_a_file_opens_node_by_node_and_asks_for_its_weights(tmp_path):
    file = graph("(float[N,4] x) => (float[N,2] y) { a = MatMul(x, w)  y = Relu(a) }", w=(4, 2))
    assert list(load_model_in_slices(file.SerializeToString())) == [0, 0.5, 1]
    onnx.save(file, tmp_path / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    with pytest.raises(MissingWeights, match="pip install onnxscript") as refusal:
        nn.load_model((tmp_path / "m.onnx").read_bytes())
    assert refusal.value.location == "m.data"
