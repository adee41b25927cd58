"""Other people's models: PyTorch modules, files from both of its exporters, and channels-last files."""

import io
import os
import pickle
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from onnx.reference import ReferenceEvaluator

import lcnn_viz as lv
from lcnn_viz import InputError, nn
from tests.nn.architectures import ARCHITECTURES, Written, example, lenet, resnet, vgg

pytestmark = pytest.mark.filterwarnings("ignore")


def exported(module, x, dynamo=False, **options):
    if dynamo:
        return torch.onnx.export(module, (x,), verbose=False, **options).model_proto.SerializeToString()
    torch.onnx.export(module, (x,), file := io.BytesIO(), dynamo=False, **options)
    return file.getvalue()


def agrees(model, module, x):
    trace, y = lv.trace(model, x), module(x := x.clone().requires_grad_())
    np.testing.assert_allclose(trace.output, y.detach(), atol=2e-6, rtol=1e-5, strict=True)
    (gradient,) = torch.autograd.grad(y[0, 1].sum(), x)
    assert gradient.any()
    np.testing.assert_allclose(
        trace.gradient(1), gradient, atol=1e-4 * gradient.abs().max().item(), strict=True
    )
    return trace


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("way", ["module", "older exporter", "newer exporter"])
def test_the_classic_networks(way, architecture, rank):
    module, x = example(architecture, rank)
    if way == "module":
        trace = agrees(module, module, x)
        assert trace.model.network.parameter_count == sum(each.numel() for each in module.parameters())
    else:
        agrees(exported(module, x, way == "newer exporter"), module, torch.cat([x, x[:1] + 1]))


def test_sizes_that_the_file_leaves_open_come_from_the_input():
    module, x = example(resnet, 2)
    data = exported(module, x, input_names=["x"], dynamic_axes={"x": [0, 2, 3]})
    agrees(data, module, torch.randn(1, 3, 20, 9))
    with pytest.raises(InputError, match=r"N×3×\?×\?"):
        nn.load_model(data)


def test_adaptive_pooling_to_sizes_that_do_not_divide():
    layers = torch.nn.AdaptiveAvgPool2d((7, 5)), torch.nn.AdaptiveMaxPool2d(3), torch.nn.AdaptiveAvgPool2d(1)
    module = Written(
        lambda m, x: m.fc(m.pools(x).squeeze(-1).squeeze(-1)),
        pools=torch.nn.Sequential(*layers),
        fc=torch.nn.Linear(3, 2),
    )
    agrees(module, module, torch.randn(1, 3, 4, 9))


def test_batch_norm_keeps_its_epsilon_and_momentum():
    module = torch.nn.BatchNorm2d(2, eps=0.5, momentum=0.25).eval()
    (layer,) = agrees(module, module, torch.arange(24.0).reshape(1, 2, 3, 4)).model.network.layers
    assert (layer.epsilon, layer.momentum) == (0.5, 0.25)


def test_layers_keep_their_names_and_flatten_in_pytorchs_order():
    module, x = example(vgg, 2)
    trace = lv.trace(module, x)
    network = trace.model.network
    assert network.names[:4] == ["0.0", "0.1", "0.2", "1"]
    assert any(isinstance(layer, nn.Dropout) for layer in network.layers)
    (flatten,) = (layer for layer in network.layers if isinstance(layer, nn.Flatten))
    assert flatten.order == "pytorch"
    layers = [nn.Flatten() if layer is flatten else layer for layer in network.layers]
    wrong = nn.Network(network.shape, layers, channels=True).with_parameters(
        network.parameters, network.statistics
    )
    assert not np.allclose(lv.trace(nn.Model("", wrong, "channels first"), x).output, trace.output, atol=1e-3)
    again = nn.Model("", nn.load_network(nn.save_network(network)), "channels first")
    np.testing.assert_allclose(lv.trace(again, x).output, trace.output, atol=1e-6)


def test_the_module_is_left_as_it_was():
    module, x = example(vgg, 2)
    expected = module(x).detach()
    module.train()[0].eval()
    module[5].weight.grad = torch.ones_like(module[5].weight)
    modes, state = [each.training for each in module.modules()], deepcopy(module.state_dict())
    np.testing.assert_allclose(lv.trace(module, x.requires_grad_() * 1).output, expected, atol=1e-6)
    assert modes == [each.training for each in module.modules()]
    assert all(each.equal(state[name]) for name, each in module.state_dict().items())
    assert module[5].weight.grad.eq(1).all() and module[5].bias.grad is None and x.grad is None


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_any_float_type(dtype):
    module, x = example(lenet, 2)
    expected = module(x).detach()
    np.testing.assert_allclose(lv.trace(module, x.to(dtype)).output, expected, atol=0.02)
    np.testing.assert_allclose(lv.trace(module.to(dtype), x.numpy()).output, expected, atol=0.02)


def graph(text, **arrays):
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 15]> g {text}')
    random = np.random.RandomState(0)
    for name, given in arrays.items():
        array = random.normal(size=given).astype(np.float32) if isinstance(given, tuple) else np.array(given)
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return model


CHANNELS_LAST = {
    "picture": graph(
        """(float[N,6,8,3] x) => (float[N,4] y) {
        a = Mul(x, scale)  b = Pad(a, pads)  c = Transpose<perm=[0,3,1,2]>(b)
        d = Conv<auto_pad="SAME_UPPER", strides=[2,2]>(c, w)
        e = Transpose<perm=[0,2,3,1]>(d)  f = Add(e, bias)
        g = ReduceMean<axes=[1,2], keepdims=0>(f)  h = Sigmoid(g)  i = Reshape(h, gate)  j = Mul(f, i)
        k = Concat<axis=3>(j, f)  l = Reshape(k, flat)  m = MatMul(l, omega)  y = Add(m, last) }""",
        scale=(3,), pads=[0, 1, 0, 0, 0, 0, 1, 0], w=(5, 3, 3, 3), bias=(5,),
        gate=[-1, 1, 1, 5], flat=[-1, 200], omega=(200, 4), last=(4,),
    ),
    "grey picture": graph(
        """(float[N,6,8,1] x) => (float[N,4,6,2] y) {
        a = Reshape(x, first)  b = Conv(a, w)  c = Transpose<perm=[0,2,3,1]>(b)  y = Softmax(c) }""",
        first=[-1, 1, 6, 8], w=(2, 1, 3, 3),
    ),
    "upsampled": graph(
        """(float[N,4,5,2] x) => (float[N,6,12,3] y) {
        a = Transpose<perm=[0,3,1,2]>(x)  b = Conv(a, w)  c = Transpose<perm=[0,2,3,1]>(b)
        d = Unsqueeze(c, two)  e = Tile(d, down)  f = Reshape(e, taller)
        g = Unsqueeze(f, three)  h = Tile(g, across)  y = Reshape(h, wider) }""",
        w=(3, 2, 2, 2), two=[2], down=[1, 1, 2, 1, 1], taller=[-1, 6, 4, 3],
        three=[3], across=[1, 1, 1, 3, 1], wider=[-1, 6, 12, 3],
    ),
    "upsampled signal": graph(
        """(float[N,5,2] x) => (float[N,8,3] y) {
        a = Unsqueeze(x, one)  b = Transpose<perm=[0,3,1,2]>(a)  c = Conv(b, w)  d = Squeeze(c, two)
        e = Unsqueeze(d, one)  f = Tile(e, twice)  g = Transpose<perm=[0,3,1,2]>(f)
        y = Reshape(g, longer) }""",
        w=(3, 2, 1, 2), one=[1], two=[2], twice=[1, 2, 1, 1], longer=[-1, 8, 3],
    ),
    "signal": graph(
        """(float[N,9,2] x) => (float[N,4] y) {
        a = Unsqueeze(x, one)  b = Transpose<perm=[0,3,1,2]>(a)  c = Conv(b, w)  d = Squeeze(c, two)
        e = Transpose<perm=[0,2,1]>(d)  f = Tanh(e)  g = Flatten(f)  y = MatMul(g, omega) }""",
        one=[1], two=[2], w=(3, 2, 1, 3), omega=(21, 4),
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", CHANNELS_LAST)
def test_channels_last_files(name):
    model, reference = (
        nn.load_model(CHANNELS_LAST[name].SerializeToString()),
        ReferenceEvaluator(CHANNELS_LAST[name]),
    )
    x, step = np.random.RandomState(1).normal(size=(2, 2, *model.shape)).astype(np.float32)
    trace = lv.trace(model, x)
    assert model.layout == "channels last"
    np.testing.assert_allclose(trace.output, reference.run(None, {"x": x})[0], atol=1e-4, strict=True)
    index = (1,) * (trace.output.ndim - 1)
    above, below = (reference.run(None, {"x": x + by * step})[0][0, *index] for by in (1e-2, -1e-2))
    assert (trace.gradient(*index) * step).sum() == pytest.approx((above - below) / 2e-2, rel=0.02)


def test_a_tiling_of_whole_maps_is_refused():
    file = graph("(float[N,2,5] x) => (float[N,2,10] y) { y = Tile(x, twice) }", twice=[1, 1, 2])
    with pytest.raises(InputError, match="Only a tiling that repeats each cell"):
        nn.load_model(file.SerializeToString())


def test_a_file_from_keras_with_no_windows_has_its_channels_last():
    file = graph("(float[N,6,5,3] x) => (float[N,4] y) { a = Flatten(x)  y = MatMul(a, w) }", w=(90, 4))
    file.producer_name = "tf2onnx"
    assert nn.load_model(file.SerializeToString()).network.shape == (6, 5, 3)


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (Written(lambda m, x: x.sin()), r"'odd' \(Sin\): There is no such layer"),
        (torch.nn.Upsample(scale_factor=2, mode="bicubic"), r"'odd' \(Resize\): Its mode is 'cubic'"),
        (Written(lambda m, x: x.softmax(0)), "across the channels"),
        (Written(lambda m, x: x.view(-1, 2)), "batch axis"),
        (Written(lambda m, x: torch.nn.functional.dropout(x)), "training mode"),
        (Written(lambda m, x: (x, x + 1)), "2 outputs"),
    ],
)
def test_anything_else_is_refused_by_name(part, message):
    with pytest.raises(InputError, match=message):
        nn.load_model(exported(Written(lambda m, x: m.odd(x), odd=part), torch.randn(2, 4, 5, 5)))


def test_a_pickle_is_never_opened(tmp_path):
    torch.save(torch.nn.Linear(1, 1), path := tmp_path / "model.pt")
    for source in path, path.read_bytes(), pickle.dumps([1]):
        with pytest.raises(InputError, match=r"model.eval\(\)\ntorch.onnx.export"):
            nn.load_model(source)


def test_weights_in_a_second_file(tmp_path, monkeypatch):
    module, x = example(lenet, 1)
    (folder := tmp_path / "models").mkdir()
    model, path = onnx.load_from_string(exported(module, x)), folder / "m.onnx"
    onnx.save(model, path, save_as_external_data=True, location="m.data", size_threshold=0)
    first = agrees(path, module, x).model
    assert lv.trace(str(path), x).model is first
    with pytest.raises(ValueError, match="read-only"):  # An edit would change every later trace of the file.
        first.network.weights[0][0].fill(0)
    weights = (folder / "m.data").read_bytes()
    agrees(nn.load_model(path.read_bytes(), weights=weights), module, x)

    monkeypatch.chdir(folder)
    with pytest.raises(InputError, match=r"second file, 'm\.data'"):
        nn.load_model(path.read_bytes())
    (folder / "m.data").write_bytes(bytes(len(weights)))
    os.utime(folder / "m.data", (1, 1))
    assert not lv.trace(path, x).model.network.parameters.any()

    (tmp_path / "m.data").write_bytes(weights)
    model.graph.initializer[0].external_data[0].value = "../m.data"
    path.write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match="outside its folder"):
        nn.load_model(path)


def test_damaged_files_get_a_message():
    data, random = CHANNELS_LAST["signal"].SerializeToString(), np.random.RandomState(0)
    refused = 0
    for _ in range(400):
        damaged = bytearray(data)
        damaged[random.randint(len(data))] = random.randint(256)
        try:
            model = nn.load_model(bytes(damaged))
            lv.trace(model, np.ones((1, *model.shape)))
        except InputError:
            refused += 1
    assert refused > 50
    for source in b"", b"hello", "absent.onnx", 3:
        with pytest.raises(InputError):
            lv.trace(source, [[1]])


def test_the_limits_admit_resnet_50_and_come_before_allocation():
    model = nn.load_model(Path(onnx.__file__).parent / "backend/test/data/light/light_resnet50.onnx")
    assert (model.shape, model.network.parameter_count) == ((3, 224, 224), 25_557_032)
    vast = graph(
        "(float[1,4] x) => (float[1,4] y) { w = ConstantOfShape(size)  y = MatMul(x, w) }", size=[4, 10**12]
    )
    with pytest.raises(InputError, match="limit"):
        nn.load_model(vast.SerializeToString())


def test_a_trace_checks_its_input_and_index():
    trace = lv.trace(
        model := nn.Model("tiny", nn.Network((4, 4), [nn.Dense(3)]), "channels first"), np.ones((2, 1, 4, 4))
    )
    assert trace.gradient(-1).shape == (2, 1, 4, 4) and not trace.gradient(2)[1].any()
    with pytest.raises(InputError, match="from 0 to 2"):
        trace.gradient(3)
    with pytest.raises(InputError, match=r"tiny takes N×1×4×4.*x\[None\]"):
        lv.trace(model, np.ones((1, 4, 4)))
