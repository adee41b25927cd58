"""A module that is traced again is exported only if it may have changed. PyTorch says what is right."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.parametrize import register_parametrization

import lcnn_viz as lv
from tests.nn.architectures import ARCHITECTURES, Written, example

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def exports(monkeypatch):
    """It gets an entry at each export."""
    entries, export = [], torch.onnx.export
    monkeypatch.setattr(torch.onnx, "export", lambda *a, **k: entries.append(export(*a, **k)))
    return entries


def agrees(module, x):
    trace = lv.trace(module, x)
    np.testing.assert_allclose(trace.output, module.eval()(x).detach(), atol=1e-5, strict=True)
    return trace


def small():
    outside = {"scale": 1.5, "array": np.ones(3, np.float32)}

    def forward(m, x):
        first = m.norm(m.conv(x))
        second = m.act(first * outside["scale"])
        second += first if m.skips else second
        pooled = F.adaptive_avg_pool2d(second[:, :, m.top :], 1).view(x.size(0), -1)
        y = m.fc(pooled) * torch.from_numpy(outside["array"]) + m.shift
        return y.tanh() if m.squashes else y

    torch.manual_seed(0)
    parts = {"conv": nn.Conv2d(2, 4, 3), "norm": nn.BatchNorm2d(4), "act": nn.ReLU(), "fc": nn.Linear(4, 3)}
    settings = {"skips": True, "squashes": False, "top": 1, "shift": torch.zeros(3), "outside": outside}
    return Written(forward, **parts, **settings).eval(), torch.randn(2, 2, 9, 9)


def optimizer_step(m):
    m.fc(torch.ones(4)).sum().backward()
    torch.optim.SGD(m.parameters(), 0.1).step()


CHANGES = {
    "an optimizer's step": optimizer_step,
    "one weight, through .data": lambda m: m.conv.weight.data[-1, -1, -1, -1].add_(5),
    "a weight, through NumPy": lambda m: m.fc.bias.detach().numpy().fill(2),
    "load_state_dict": lambda m: m.load_state_dict({k: v * 2 for k, v in m.state_dict().items()}),
    "a pass in training mode": lambda m: m.train()(torch.randn(4, 2, 9, 9) + 3),
    "another layer": lambda m: setattr(m, "fc", nn.Linear(4, 3)),
    "another activation": lambda m: setattr(m, "act", nn.Tanh()),
    "no bias": lambda m: setattr(m.conv, "bias", None),
    "a stride": lambda m: setattr(m.conv, "stride", (2, 2)),
    "an epsilon": lambda m: setattr(m.norm, "eps", 0.5),
    "a slice": lambda m: setattr(m, "top", 4),
    "a flag that rewires": lambda m: setattr(m, "skips", False),
    "a flag that adds a last step": lambda m: setattr(m, "squashes", True),
    "a tensor that is no parameter": lambda m: m.shift.add_(1),
    "a number outside the module": lambda m: m.outside.update(scale=2.5),
    "an array outside the module": lambda m: m.outside["array"].fill(3),
    "another forward": lambda m: setattr(m.act, "forward", torch.sigmoid),
    "a hook": lambda m: m.conv.register_forward_hook(lambda _, x, y: y * 2),
    "a hook before": lambda m: m.register_forward_pre_hook(lambda _, x: x[0] + 1),
    "a parametrization": lambda m: register_parametrization(m.fc, "weight", Written(lambda _, w: -w)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_module_gives_the_new_answer_and_leaves_the_old_trace(change, exports):
    module, x = small()
    agrees(module, x)
    exports.clear()
    before = agrees(module, x)
    assert not exports
    gradient = lv.trace(before.model, x).gradient(0)
    CHANGES[change](module)
    assert not np.allclose(agrees(module, x).output, before.output, atol=1e-4)
    np.testing.assert_array_equal(before.gradient(0), gradient)
    np.testing.assert_array_equal(lv.trace(before.model, x).output, before.output)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_an_unchanged_module_takes_new_inputs_with_no_export(architecture, exports):
    module, x = example(architecture, 2)
    with pytest.raises(ValueError, match="read-only"):
        agrees(module, x).model.network.parameters.fill(0)
    exports.clear()
    agrees(module.train(), x + 1)
    assert not exports


def test_another_shape_number_type_or_name():
    module, x = small()
    agrees(module, x)
    agrees(module, x[:1, :, :7])
    agrees(module.double(), x[:1, :, :7].double())
    for name in "first", "second":
        named = nn.Sequential()
        named.add_module(name, nn.ReLU())
        assert agrees(named, x).model.network.names == [name]


@pytest.mark.parametrize(
    "steer",
    [
        lambda x: x.sum() > 0,
        lambda x: x.max().item() > 0,
        lambda x: x.tolist()[0][0] > 0,
        lambda x: len(x[x > 0]) > 0,
    ],
)
def test_code_that_is_steered_by_values(steer):
    module = Written(lambda m, x: x.tanh() if steer(x) else x.sigmoid())
    for sign in 1, 1, -1, 1:
        agrees(module, sign * torch.ones(1, 3))


@pytest.mark.parametrize("frozen", [lambda x: x.data, lambda x: x.data.mean(), lambda x: x.mean().item()])
def test_what_the_export_freezes_follows_a_new_input(frozen):
    module = Written(lambda m, x: m.fc(x) + frozen(x), fc=nn.Linear(3, 3))
    for value in 1.0, 2.0:
        agrees(module, torch.full((1, 3), value))


@pytest.mark.parametrize("alias", [lambda y: y.view(-1), lambda y: y.data, lambda y: y.detach()])
def test_a_step_that_the_exporter_drops_is_refused(alias):
    def forward(m, x):
        y = x * 2
        alias(y).relu_()
        return y

    module = Written(forward)
    agrees(module, torch.ones(1, 3))  # The step changes nothing here.
    with pytest.raises(lv.InputError, match="up to 2 away from the module's own output"):
        lv.trace(module, -torch.ones(1, 3))


def test_an_output_that_is_small_beside_its_terms_is_not_refused():
    torch.manual_seed(0)
    module, x = nn.Linear(4000, 1), 100 * torch.randn(1, 4000)
    module.bias.data -= module(x).item()
    assert abs(lv.trace(module, x).output.item()) < 1e-3


def test_hooks_and_attributes_get_real_values_once_per_trace():
    def forward(m, x):
        hidden = m.fc(x)
        if m.keeps:
            m.kept = hidden
        return hidden.relu()

    module, x, seen = Written(forward, fc=nn.Linear(3, 2), keeps=False), torch.ones(1, 3), []
    expected = module.fc(x).detach()
    lv.trace(module, x)
    with module.fc.register_forward_hook(lambda _, x, y: seen.append(y)):
        lv.trace(module, x)
    assert len(seen) == 1 and seen[0].equal(expected)
    lv.trace(module, x)
    module.keeps = True
    lv.trace(module, x)
    assert module.kept.equal(expected)


def test_a_failed_trace_leaves_pytorch_as_it_was():
    module, x = small()
    agrees(module, x)
    module.fc = nn.Linear(5, 3)
    with pytest.raises(lv.InputError, match="could not be traced"):
        lv.trace(module, x)
    assert not torch.overrides.has_torch_function((x,))
    assert not module._forward_hooks and not module._forward_pre_hooks


def test_weights_that_are_shared_unsaved_or_in_a_script():
    module = nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3), nn.Linear(3, 3)).eval()
    module[2].weight = module[0].weight
    module[1].register_buffer("running_mean", torch.rand(3), persistent=False)
    x = torch.randn(2, 3)
    for each in module, torch.jit.script(deepcopy(module)), torch.jit.trace(deepcopy(module), x):
        agrees(each, x)
        next(each.parameters()).data.add_(1)
        agrees(each, x)
