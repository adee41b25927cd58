"""Statistics against PyTorch's, and findings on the benchmark's networks."""

import tracemalloc

import numpy as np
import pytest
import torch
from torch import nn

import lcnn_viz as lv
from benchmarks.faulty_networks import Kit, cases, changed, scaled, step
from benchmarks.findings import mistakes
from benchmarks.timing import one_thread
from lcnn_viz.nn.health import FindingKind, examine, statistics
from lcnn_viz.work.jobs import finish


@pytest.fixture
def kit():
    torch.manual_seed(0)
    return Kit(1)


def by_pytorch(module, x, y):
    """Each stage's values and gradients, in training mode."""
    stages = [x.clone().requires_grad_()]
    for layer in module.train():
        stages.append(layer(stages[-1]))
        stages[-1].retain_grad()
    nn.functional.cross_entropy(stages[-1], y).backward()
    return [(each.detach().double(), each.grad.double() * len(x)) for each in stages]


@pytest.mark.parametrize("loss", [None, nn.CrossEntropyLoss(), nn.CrossEntropyLoss(reduction="sum")])
@pytest.mark.parametrize(("norm", "most"), [(False, 5), (True, 64)], ids=["in chunks", "batch norm"])
def test_the_statistics_are_pytorchs(kit, monkeypatch, norm, most, loss):
    monkeypatch.setattr(statistics, "MOST", most)
    module = nn.Sequential(*kit.body(2, norm=norm), kit.conv(), nn.Tanh(), *kit.head())
    module[-5].weight.data *= 20
    health = lv.trace(module, kit.x, kit.y, loss=loss).health
    expected = by_pytorch(module, kit.x, kit.y)
    for stage, (found, (values, gradients)) in enumerate(zip(health.layers, expected, strict=True)):
        wanted = values.mean(), values.std(correction=0), gradients.square().mean().sqrt()
        np.testing.assert_allclose((found.mean, found.spread, found.gradient), wanted, 1e-3, 1e-6)
        counts, *ends = found.histogram
        np.testing.assert_allclose(ends, [values.min(), values.max()], 1e-4, 1e-5)
        whole = np.histogram(values, 40, ends)[0]
        assert abs(counts / counts.sum() - whole / whole.sum()).max() < 0.03
        layer = module[stage - 1] if stage else nn.Identity()
        if weights := [each.grad.flatten() for each in layer.parameters()]:
            assert found.weight_gradient == pytest.approx(
                torch.cat(weights).square().mean().item() ** 0.5, 1e-3
            )
        if isinstance(layer, nn.ReLU):
            assert (found.dead, found.saturated) == (values.amax((0, 2)).eq(0).double().mean(), 0)
        elif isinstance(layer, nn.Tanh):
            assert found.saturated == pytest.approx((1 - values**2 < 0.02).numpy().mean(), abs=0.03)
        else:
            assert found.dead is found.saturated is None


@one_thread()
def test_every_planted_fault_is_named_first_and_no_sound_network_has_a_finding():
    tried = list(cases(rank=1, seed=0))
    assert {each.kind for each in tried} == {"", *FindingKind}
    assert [(case.name, found) for case, found in mistakes(tried)] == []


def test_a_finding_has_its_module_its_words_and_a_cell_that_shows_it(kit):
    module = nn.Sequential()
    module.features = nn.Sequential(*changed(kit.stack(3), "2.bias", -5, slice(1, None)))
    module.features[2].bias.data[0] = 5
    trace = lv.trace(module, kit.x)
    (finding,) = trace.findings
    assert (finding.kind, finding.layer, finding.label) == ("dead", "features.3", "7 of 8 dead")
    assert str(finding).startswith("In features.3, 7 of 8 channels never open on 32 examples. They pass")
    assert "\ndead: In features.3, 7 of 8" in repr(trace)
    values = trace.forward.values[finding.stage]
    assert values[0].all() and not values[finding.neuron].any()

    (finding,) = (trace := lv.trace(scaled(kit.stack(8), 12), kit.x)).findings
    values = abs(trace.forward.values[finding.stage])
    assert finding.kind == "exploding" and values[finding.neuron, finding.example] == values.max()


def test_not_finite_names_the_first_layer_and_example(kit):
    (x := kit.x + 1)[7, 0, 3] = 0
    (finding,) = lv.trace(nn.Sequential(nn.ReLU(), step(torch.log), kit.conv(1)), x).findings
    assert (finding.kind, finding.layer, finding.example, finding.neuron) == ("not finite", "1", 7, 3)
    masked = step(lambda x: x.masked_fill(x > 1.5, -torch.inf))
    assert not lv.trace(nn.Sequential(masked, nn.Softmax(2)), x).findings


@pytest.mark.parametrize(
    ("part", "kind"), [(step(nn.functional.dropout), "random"), (nn.Softmax(0), "mixed batch")]
)
def test_one_example_is_enough_to_find_the_layer(kit, part, kind):
    finding = lv.trace(nn.Sequential(*kit.body(1), part, *kit.head()), kit.x[:1]).findings[0]
    assert (finding.kind, finding.layer, finding.stage) == (kind, "2", 3)


def test_our_own_networks_are_examined_and_left_alone():
    layers = [lv.nn.Dense(6), lv.nn.Node(lv.nn.Dense(5), name="spare"), lv.nn.Node(lv.nn.BatchNorm(), [1])]
    network = lv.nn.Network((6,), [*layers, lv.nn.Dense(2)])
    inputs = np.random.RandomState(0).normal(size=(6, 20))
    health = finish(examine(lv.nn.Model("", network), inputs, labels=np.arange(20) % 3, loss=network.loss))
    assert [(each.kind, each.layer) for each in health.findings] == [("labels", ""), ("unused", "spare")]
    assert health.on_batch and not network.statistics[2][0].any()


def test_bytes_to_the_bundled_lenet():
    digits = lv.nn.TASKS["mnist"].data.held_out
    x = digits.neurons(slice(32)).T.reshape(-1, 1, 28, 28).swapaxes(2, 3)
    assert not lv.trace("lenet", x, digits.labels[:32]).findings
    (finding,) = lv.trace("lenet", 255 * x, digits.labels[:32]).findings
    assert finding.kind == "input scale" and "divide by 255" in finding.advice


def test_memory_hardly_grows_with_the_batch(kit):
    module, peaks = nn.Sequential(kit.conv(1, 64), nn.ReLU(), kit.conv(64), *kit.head()), []
    for count in 64, 1024:
        trace = lv.trace(module, kit.examples(count)[0])
        tracemalloc.start()
        assert trace.health.count == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.parametrize("example", [0, 299])
def test_a_neuron_that_opens_in_any_chunk_of_the_batch_is_not_dead(example):
    x = -np.ones((300, 4))
    x[example, 0] = 1
    network = lv.nn.Network((4,), [lv.nn.Dense(4, np.eye(4)), lv.nn.ReLU(), lv.nn.Dense(2)])
    assert lv.trace(network, x).health.layers[2].dead == 0.75
