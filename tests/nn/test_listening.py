"""Any PyTorch module opens. PyTorch says what is right, and the network must agree on other inputs too."""

import threading
from collections import namedtuple
from copy import deepcopy
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

import lcnn_viz as lv
from lcnn_viz.nn.opaque import Opaque
from lcnn_viz.work.jobs import finish
from tests.nn.architectures import ARCHITECTURES, Written, example

pytestmark = pytest.mark.filterwarnings("ignore")
PICTURE = (3, 6, 8)


def agrees(module, shape=PICTURE):
    """The trace, and the network alone on a batch of another size, against the module."""
    x = torch.randn(3, *shape)
    trace = lv.trace(module, x)
    module.eval()
    for found, batch in (trace, x), (lv.trace(trace.model, other := torch.randn(2, *shape)), other):
        y = module((leaf := batch.clone().requires_grad_()).clone())
        np.testing.assert_allclose(found.output, y.detach(), atol=2e-5, rtol=1e-5, strict=True)
        index = (1,) if y.ndim > 1 else ()
        (gradient,) = torch.autograd.grad(y[(0, *index)].sum(), leaf)
        assert gradient.any()
        np.testing.assert_allclose(found.gradient(*index), gradient, atol=1e-4 * gradient.abs().max().item())
    network = trace.model.network
    assert network.parameter_count == sum(each.numel() for each in module.parameters())
    assert lv.nn.summarize(network).parameters == network.parameter_count == sum(network.parameter_counts)
    return trace


def layers_of(trace):
    """Their names. An opaque layer's has its title too."""
    network = trace.model.network
    pairs = zip(network.names, network.layers, strict=True)
    return " ".join(f"{name}:{layer.title}" if isinstance(layer, Opaque) else name for name, layer in pairs)


def conv(after=4):
    return nn.Conv2d(3, after, 3)


class Reversal(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, factor):
        ctx.factor = factor
        return x

    @staticmethod
    def backward(ctx, gradient):
        return -ctx.factor * gradient, None


class Squared(torch.autograd.Function):
    """Its backward is not its slope."""

    @staticmethod
    def forward(x):
        return x * x

    @staticmethod
    def setup_context(ctx, inputs, output):
        pass

    @staticmethod
    def backward(ctx, gradient):
        return 3 * gradient


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize(
    "function",
    [partial(lambda apply, x: apply(x, 2), Reversal.apply), Squared.apply, lambda x: Squared.apply(x)],
)
def test_a_function_keeps_its_backward_however_it_is_called(function, is_nested):
    before = vars(torch.autograd.Function)["apply"]
    parts = {"own": Written(lambda _, x: function(x))} if is_nested else {}
    agrees(Written(lambda m, x: getattr(m, "own", function)(m.conv(x)).tanh(), conv=conv(), **parts))
    assert vars(torch.autograd.Function)["apply"] is before


class WithLambda(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm, self.lock = conv(), nn.BatchNorm2d(4), threading.Lock()
        self.step = lambda x: self.norm(self.conv(x))

    def forward(self, x):
        return self.step(x)


def channels_last_block(m, x):
    y = m.wide(m.norm(m.conv(x).permute(0, 2, 3, 1)))
    return m.narrow(F.gelu(y)).permute(0, 3, 1, 2) + x


def attention(m, x):
    tokens = m.conv(x).flatten(2).transpose(1, 2)
    return m.fc((tokens + m.attention(tokens, tokens, tokens)[0]).mean(1))


def shuffle(m, x):
    y = m.conv(x)
    return m.last(y.view(len(y), 2, 2, 4, 6).transpose(1, 2).reshape(y.shape))


def frozen(m, x):
    with torch.no_grad():
        features = m.conv(x).relu()
    return features + m.other(x)


def through(alias):
    def forward(m, x):
        y = m.conv(x)
        alias(y).mul_(3)
        return y.tanh()

    return Written(forward, conv=conv())


def filled(m, x):
    y = torch.zeros(len(x), 5, 4, 6)
    y[:, 1:] = m.conv(x)
    y[:, :2] += 1
    return y


def hooked():
    module = nn.Sequential(conv(), nn.Tanh())
    module[0].register_forward_hook(lambda _, x, y: y * 2)
    module[0].register_full_backward_hook(lambda *_: None)
    return module


def own_norm(_, x):
    return (x - x.mean(1, keepdim=True)) / x.std(1, keepdim=True)


MODULES = {
    "the student's order": (
        lambda: Written(
            lambda m, x: m.fc(m.drop(torch.flatten(m.pool(F.relu(m.conv(x))), 1))),
            **{"conv": conv(), "pool": nn.MaxPool2d(2), "drop": nn.Dropout(), "fc": nn.Linear(24, 3)},
        ),
        "conv relu pool flatten drop fc",
    ),
    "layers that we lack": (
        lambda: nn.Sequential(conv(), nn.Mish(), nn.Upsample(scale_factor=2, mode="bicubic"), nn.Flatten()),
        "0 1:Mish 2:Upsample 3",
    ),
    "a shared layer": (lambda: nn.Sequential(twice := conv(3), nn.Tanh(), twice), "0 1 0"),
    "a bare parameter": (
        lambda: Written(lambda m, x: x + m.offset.exp(), offset=nn.Parameter(torch.randn(1, 3, 1, 1))),
        "add",
    ),
    "a batch norm with no weights": (lambda: nn.Sequential(conv(), nn.BatchNorm2d(4, affine=False)), "0 1"),
    "weight norm": (lambda: nn.Sequential(nn.utils.parametrizations.weight_norm(conv())), "0"),
    "old weight norm": (lambda: nn.Sequential(nn.utils.weight_norm(conv())), "0"),
    "detach": (lambda: Written(lambda m, x: m.a(x) * m.a(x).detach(), a=conv()), "a a detach:detach mul"),
    "no_grad": (lambda: Written(frozen, conv=conv(), other=conv()), "conv relu other detach:detach add"),
    "a backward of its own": (
        lambda: Written(lambda m, x: Reversal.apply(m.conv(x), 2).tanh(), conv=conv()),
        "conv Reversal:Reversal tanh",
    ),
    "channels last": (
        lambda: Written(
            channels_last_block,
            conv=nn.Conv2d(3, 3, 3, padding=1),
            **{"norm": nn.RMSNorm(3), "wide": nn.Linear(3, 5), "narrow": nn.Linear(5, 3)},
        ),
        "conv norm:RMSNorm wide:Linear gelu narrow:Linear add",
    ),
    "attention": (
        lambda: Written(
            attention,
            conv=conv(),
            attention=nn.MultiheadAttention(4, 2, batch_first=True),
            fc=nn.Linear(4, 2),
        ),
        "conv flatten attention:MultiheadAttention add mean:mean fc",
    ),
    "a recurrent head": (
        lambda: Written(
            lambda m, x: m.fc(m.lstm(m.conv(x).flatten(2).permute(2, 0, 1))[1][0][-1]),
            **{"conv": conv(), "lstm": nn.LSTM(4, 5, 2), "fc": nn.Linear(5, 2)},
        ),
        None,
    ),
    "a channel shuffle": (lambda: Written(shuffle, conv=conv(), last=nn.Conv2d(4, 2, 1)), None),
    "a small module of the student's own": (lambda: nn.Sequential(conv(), Written(own_norm)), "0 1:Written"),
    "a change through a view": (lambda: through(lambda y: y[:, 1:]), None),
    "a change through .data": (lambda: through(lambda y: y.data), None),
    "a tensor that is filled in": (lambda: Written(filled, conv=conv()), None),
    "a change to the input": (lambda: nn.Sequential(nn.ReLU(inplace=True), conv()), "0 1"),
    "a squeeze that fails on one example": (
        lambda: Written(lambda m, x: F.log_softmax(m.net(x).squeeze(), 1), net=nn.Conv2d(3, 4, (6, 8))),
        "net squeeze log_softmax",
    ),
    "a squeeze that drops the batch axis": (
        lambda: Written(
            lambda m, x: m.fc(m.net(x).squeeze()), net=nn.Conv2d(3, 4, (6, 8)), fc=nn.Linear(4, 2)
        ),
        "net squeeze fc",
    ),
    "one number": (
        lambda: Written(lambda m, x: m.fc(x.flatten(1)).squeeze(1), fc=nn.Linear(144, 1)),
        "flatten fc",
    ),
    "a step that values steer": (
        lambda: nn.Sequential(conv(), Written(lambda _, x: x * 2 if x.numel() and x.abs().sum() > 0 else x)),
        "0 1:Written",
    ),
    "DataParallel": (lambda: nn.DataParallel(nn.Sequential(conv(), nn.ReLU())), "module.0 module.1"),
    "a scripted part": (lambda: nn.Sequential(conv(), torch.jit.script(nn.Tanh()), nn.ReLU()), "0 1:Tanh 2"),
    "a traced script": (lambda: torch.jit.trace(nn.Sequential(conv()), torch.ones(1, *PICTURE)), None),
    "hooks": (hooked, "0 mul 1"),
    "a lambda and a lock": (WithLambda, "conv norm"),
}


@pytest.mark.parametrize("case", MODULES)
def test_any_module_opens_with_the_students_names(case):
    torch.manual_seed(0)
    make, expected = MODULES[case]
    found = layers_of(agrees(make()))
    assert found == expected or expected is None


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_classic_networks_need_no_opaque_layer(architecture):
    assert ":" not in layers_of(lv.trace(*example(architecture, 2)))


def test_a_compiled_module():
    module, x = nn.Sequential(conv(), nn.ReLU()), torch.randn(2, *PICTURE)
    trace = lv.trace(torch.compile(module), x)
    assert (trace.model.name, layers_of(trace)) == ("Sequential", "0 1")
    np.testing.assert_array_equal(trace.output, module(x).detach())


def test_maps_keep_their_channels_wherever_pytorch_has_them():
    network = lv.trace(MODULES["channels last"][0](), torch.randn(1, *PICTURE)).model.network
    assert [(len(maps), maps[0]) for maps in network.maps] == [(n, (6, 8)) for n in (3, 3, 3, 5, 5, 3, 3)]


def test_words_reach_an_embedding_as_whole_numbers():
    module = Written(
        lambda m, x: m.conv(m.words(x).transpose(1, 2)), words=nn.Embedding(9, 4), conv=nn.Conv1d(4, 2, 3)
    )
    trace = lv.trace(module, x := torch.randint(9, (2, 7)))
    assert isinstance(trace.model.network.layers[-1], lv.nn.Convolution)
    np.testing.assert_allclose(trace.model.as_output(trace.forward.outputs), module(x).detach(), atol=1e-6)


@pytest.mark.parametrize(
    ("shape", "step"),
    [
        ((144,), lambda x: x.view(-1, *PICTURE)),
        ((6, 8, 3), lambda x: x.permute(0, 3, 1, 2)),
        ((144,), lambda x: x.float().reshape(len(x), 6, 8, 3).movedim(3, 1)),
    ],
)
def test_a_module_that_shapes_its_own_input_starts_from_the_picture(shape, step):
    trace = agrees(Written(lambda m, x: m.conv(step(x)), conv=conv()), shape)
    assert (trace.model.network.shape, trace.model.shape, layers_of(trace)) == ((6, 8, 3), shape, "conv")


def test_it_may_scale_its_input_before_it_shapes_it():
    module = Written(lambda m, x: m.conv((x / 2 - 1).permute(0, 3, 1, 2)), conv=conv())
    trace = agrees(module, (6, 8, 3))
    assert (trace.model.network.shape, layers_of(trace)) == ((6, 8, 3), "div sub conv")


def test_a_recurrent_head_goes_by_its_own_name():
    assert layers_of(agrees(MODULES["a recurrent head"][0]())) == "conv lstm:LSTM fc"


def test_of_several_outputs_one_is_chosen():
    Heads = namedtuple("Heads", "mask count")
    module = Written(lambda m, x: {"heads": Heads(m.a(x), m.b(x).sum((2, 3)))}, a=conv(), b=conv(2))
    first, second = (lv.trace(module, x := torch.ones(2, *PICTURE), output=k) for k in (0, 1))
    assert first.model.outputs == ("output['heads'].mask", "output['heads'].count")
    assert "2 outputs. This is output['heads'].mask" in repr(first) and layers_of(first) == "a"
    for trace in second, lv.trace(first.model.with_output(1), x):
        np.testing.assert_allclose(trace.output, module(x)["heads"].count.detach(), rtol=1e-5)
    with pytest.raises(lv.InputError, match="2 outputs, which count from 0"):
        lv.trace(module, x, output=2)


def test_a_batch_that_is_mixed_has_pytorchs_output_and_gradient():
    trace = lv.trace(Written(lambda _, x: x - x.mean(0)), [[1.0, 2.0], [3.0, 8.0]])
    assert trace.output.tolist() == [[-1, -3], [1, 3]]
    assert trace.gradient(1).tolist() == [[0, 0.5], [0, -0.5]]


def test_a_random_module_repeats_its_draws_and_leaves_the_generator():
    module, x = Written(lambda m, x: F.dropout(m.conv(x)), conv=conv()), torch.randn(1, *PICTURE)
    trace = lv.trace(module, x)
    ours, output = trace.model.as_output(trace.forward.outputs), trace.output
    np.testing.assert_allclose(ours, output, atol=1e-6)
    np.testing.assert_array_equal(output, module(x).detach())
    assert layers_of(trace) == "conv dropout:dropout"


def test_a_forward_that_reads_values_says_so():
    module = Written(lambda m, x: m.conv(x) / float(x.numpy().max()), conv=conv())
    trace = lv.trace(module, x := torch.rand(1, *PICTURE))
    assert "takes numbers out of the pass" in repr(trace) and trace.gradient(0).any()
    np.testing.assert_allclose(trace.output, module(x).detach())


class Fussy(nn.Sequential):
    """Its `train` changes its weights, and its forward keeps things."""

    def train(self, mode=True):
        self[0].weight.data += 1
        self[0].bias.requires_grad_(mode)
        return super().train(mode)

    def forward(self, x):
        self.log.append(x)
        self.kept = super().forward(x)
        return self.kept


def test_the_module_is_left_exactly_as_it_was():
    module = Fussy(conv(), nn.BatchNorm2d(4), WithLambda().norm, nn.utils.spectral_norm(nn.Conv2d(4, 2, 1)))
    module.log = []
    state, attributes = deepcopy(module.state_dict()), [dict(vars(each)) for each in module.modules()]
    trace = lv.trace(module, x := torch.randn(2, *PICTURE))
    assert trace.output.any() and trace.gradient(0).any()
    assert trace.module.listened(x.numpy(), training=True).outputs
    assert all(each.equal(state[name]) for name, each in module.state_dict().items())
    for part, before in zip(module.modules(), attributes, strict=True):
        assert vars(part).keys() == before.keys() and all(vars(part)[k] is before[k] for k in before)
    assert not module.log and all(each.requires_grad and each.grad is None for each in module.parameters())
    lv.trace(module := WithLambda(), x)
    assert module.training and module.norm.num_batches_tracked == 0


def test_a_trace_stays_as_it_is_when_the_module_changes():
    module, x = nn.Sequential(conv(), nn.PReLU(), nn.Softshrink(0.1)), torch.randn(1, *PICTURE)
    expected, trace = module(x).detach(), lv.trace(module, x)
    for each in (*module.parameters(), x):
        each.data.add_(1)
    module[2].lambd = 5
    np.testing.assert_array_equal(trace.output, expected)
    np.testing.assert_allclose(trace.model.as_output(trace.forward.outputs), expected, atol=1e-6)
    with pytest.raises(ValueError, match="read-only"):
        trace.model.network.parameters.fill(0)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_the_callers_own_mode_changes_nothing(mode):
    module, x = nn.Sequential(conv(), nn.Mish()), torch.randn(1, *PICTURE)
    expected = lv.trace(module, x).gradient(0)
    with mode():
        trace = lv.trace(module, x)
        np.testing.assert_allclose(lv.trace(trace.model, x).gradient(0), expected, atol=1e-6)
        np.testing.assert_array_equal(trace.gradient(0), expected)


def test_an_opaque_layer_has_edges():
    trace = lv.trace(nn.Sequential(nn.Softshrink(1), nn.GLU(1)), [[3.0, 0.5, 1.0, -1.0]])
    stage = trace.forward.stages[1]
    edges = stage.layer.edges_into(stage, np.array([0]))
    assert (edges.inputs.tolist(), edges.slopes.tolist()) == ([0, 2], [0.5, 0.5])
    assert finish(trace.forward.chain_rule(2, np.ones((2, 1))))[0].ravel().tolist() == [0.5, 0, 0, 0]


def test_receptive_fields_reach_through_an_opaque_layer_that_works_cell_by_cell():
    for part, field in (nn.Mish(), (3, 3)), (nn.RMSNorm(6), None), (Written(lambda _, x: x.flip(1)), None):
        network = lv.trace(nn.Sequential(conv(), part), torch.zeros(1, *PICTURE)).model.network
        assert isinstance(network.layers[1], Opaque) and lv.nn.field_size(network, 2) == field


def test_what_needs_our_own_layers_names_the_one_in_its_way():
    x = torch.randn(1, *PICTURE)
    opaque = lv.trace(nn.Sequential(conv(), nn.Mish()), x).model.network
    with pytest.raises(lv.InputError, match=r'cannot be saved.*"1" \(Mish\)'):
        lv.nn.save_network(opaque)
    shared = lv.trace(MODULES["a shared layer"][0](), x).model.network
    saved = lv.nn.save_network(shared)
    assert lv.nn.load_network(saved).layers
    with pytest.raises(lv.InputError, match="unknown kind 'Opaque'"):
        lv.nn.load_network(saved.replace(b'"Tanh"', b'"Opaque"'))
    for network, message in (opaque, r'"1" \(Mish\)'), (shared, '"0" are shared'):
        with pytest.raises(lv.InputError, match=f"cannot be trained.*{message}"):
            network.check_trainable()


def test_the_limit_is_the_free_memory(monkeypatch):
    deep = nn.Sequential(*(nn.ReLU() for _ in range(300)), nn.Conv1d(1, 5000, 1))
    assert len(lv.trace(deep, np.ones((1, 1, 2))).model.network.layers) == 301
    with pytest.raises(lv.InputError, match="limit is 256"):
        lv.nn.Network((2,), [lv.nn.ReLU()] * 300)
    monkeypatch.setattr("psutil.virtual_memory", lambda: namedtuple("Memory", "available")(10**6))
    with pytest.raises(lv.InputError, match=r"Linear has 90,300 parameters, which need .* GB of memory"):
        lv.trace(nn.Linear(300, 300), np.ones((1, 300)))
    with pytest.raises(lv.InputError, match=r"^Up to 0, the pass has 160,000 neurons"):
        lv.trace(nn.Sequential(nn.Upsample(scale_factor=100)), np.ones((1, 1, 4, 4)))


def test_a_trace_keeps_the_batch_its_labels_and_their_names():
    module, x = nn.Linear(2, 3), torch.randn(4, 2)
    trace = lv.trace(module, x, ["b", "a", "c", "c"], classes=["a", "b", "c"], loss=nn.CrossEntropyLoss())
    assert trace.labels.tolist() == [1, 0, 2, 2] and trace.model.classes == ("a", "b", "c")
    assert trace.inputs.shape == (4, 2) and trace.forward.outputs.shape == (3, 4)
    for options, message in [
        ({"y": torch.tensor([1, 2])}, "2 labels for 4 examples"),
        ({"y": ["a"] * 4}, "'a' is not among the classes"),
        ({"classes": ["a"]}, "1 class names for 3 outputs"),
        ({"classes": "abc"}, "as a list"),
        ({"loss": nn.CrossEntropyLoss}, r"such as nn.CrossEntropyLoss\(\)"),
    ]:
        with pytest.raises(lv.InputError, match=message):
            lv.trace(module, x, **options)


def test_a_layer_of_ours_that_gives_other_numbers_is_not_used(monkeypatch):
    forward = lv.nn.Dense.forward
    monkeypatch.setattr(lv.nn.Dense, "forward", lambda *given: (1.01 * forward(*given)[0], None))
    torch.manual_seed(0)
    module, x = torch.nn.Sequential(torch.nn.Linear(5, 3)), torch.randn(1, 5)
    outputs = lv.trace(module, x).forward.outputs
    assert np.allclose(outputs.T, module(x).detach(), atol=1e-6)
