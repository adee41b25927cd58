"""Slips that stop a student's own training, and what a trace says of them."""

from collections import namedtuple
from dataclasses import make_dataclass

import pytest
import torch
from torch import nn

import lcnn_viz as lv
from benchmarks.faulty_networks import Written

X, Y = torch.linspace(0, 1, 8 * 6).view(8, 1, 6), torch.arange(8) % 2
ENTROPY = nn.CrossEntropyLoss()


def dense(outputs):
    return nn.Sequential(nn.Flatten(), nn.Linear(6, outputs))


@pytest.mark.parametrize(
    ("outputs", "y", "loss", "mended"),
    [
        (2, Y.float(), ENTROPY, "y.long()"),
        (2, Y[:, None], ENTROPY, "y.squeeze(1)"),
        (1, Y, nn.BCEWithLogitsLoss(), "y[:, None].float()"),
    ],
)
def test_labels_that_the_loss_refuses_get_the_line_that_mends_them(outputs, y, loss, mended):
    module = dense(outputs)
    with pytest.raises((RuntimeError, ValueError)):
        loss(module(X), y)
    (note,) = lv.trace(module, X, y, loss=loss).notes
    assert note.endswith(f"give {mended}.")
    loss(module(X), y := eval(mended))
    assert not lv.trace(module, X, y, loss=loss).notes


def test_an_input_of_another_type_is_noted_unless_the_module_converts_it():
    assert "give x.to(torch.float32)" in lv.trace(dense(2), X.double()).notes[0]
    converts = Written(lambda m, x: m.net(x.flatten(1) / 255), net=dense(2))
    assert not lv.trace(converts, (255 * X).byte()).notes
    assert not lv.trace(dense(2), X.double().numpy()).notes


def test_a_layer_made_in_forward_is_not_taken_for_dropout():
    random, unlisted = lv.trace(Written(lambda m, x: nn.Linear(6, 2)(x.flatten(1))), X).findings
    assert "made in forward" in random.advice
    assert unlisted.measured.startswith("14 weights")


@pytest.mark.parametrize(
    ("forward", "said"),
    [
        (
            lambda m, x: torch.cat([x, m.a(x)], 1),
            "maps of one size, and gets 1×6 from the input and 2×4 from a",
        ),
        (lambda m, x: m.a(x) + m.b(x), "as many channels on both sides, and gets 2×4 from a and 3×4 from b"),
    ],
)
def test_a_skip_that_does_not_fit(forward, said):
    with pytest.raises(lv.InputError, match=said):
        lv.trace(Written(forward, a=nn.Conv1d(1, 2, 3), b=nn.Conv1d(1, 3, 3)), X)


def test_an_activations_class_in_place_of_its_function():
    with pytest.raises(lv.InputError, match="a gets a ReLU layer in place of a tensor"):
        lv.trace(Written(lambda m, x: m.a(nn.ReLU(x)), a=nn.Linear(6, 2)), X)


def test_a_loader_in_place_of_a_batch():
    with pytest.raises(lv.InputError, match="Give one batch"):
        lv.trace(dense(2), torch.utils.data.DataLoader(list(zip(X, Y, strict=True))))


def test_a_class_in_place_of_a_model():
    with pytest.raises(lv.InputError, match="Flatten is a class"):
        lv.trace(nn.Flatten, X)


@pytest.mark.parametrize("count", [1, 8])
def test_an_output_that_is_squeezed(count):
    module, loss = Written(lambda m, x: m.net(x).squeeze(), net=dense(1)), nn.BCEWithLogitsLoss()
    trace = lv.trace(module, X[:count], Y[:count].float(), loss=loss)
    assert "1×6 → " in repr(trace) and not trace.notes and not trace.findings
    assert lv.trace(module, X, Y, loss=loss).notes[0].endswith("give y.float().")


def test_maps_that_are_squeezed_keep_their_batch():
    module = Written(lambda m, x: m.conv(x).squeeze(), conv=nn.Conv1d(1, 2, 3))
    assert not lv.trace(module, X).model.notes


def embedding_and_logits(pack):
    def forward(m, x):
        embedding = m.body(x).relu()
        return pack(embedding, m.head(embedding))

    torch.manual_seed(0)
    return Written(forward, body=dense(16), head=nn.Linear(16, 2))


@pytest.mark.parametrize(
    ("pack", "logits"),
    [
        (lambda *both: both, lambda out: out[1]),
        (lambda emb, logits: {"emb": emb, "logits": logits}, lambda out: out["logits"]),
        (namedtuple("Out", "emb logits"), lambda out: out.logits),
        (make_dataclass("Out", ["emb", "logits"]), lambda out: out.logits),
    ],
)
@pytest.mark.filterwarnings("ignore:Using a non-tuple sequence")
def test_a_loss_gets_all_that_the_module_returns_or_else_the_chosen_output(pack, logits):
    module = embedding_and_logits(pack)
    scores = logits(module(X))
    (gradient,) = torch.autograd.grad(3 * ENTROPY(scores, Y) * len(X), scores)
    for loss in lambda out, y: 3 * ENTROPY(logits(out), y), lambda out, y: 3 * ENTROPY(out, y):
        trace = lv.trace(module, X, Y, loss=loss, output=1)
        assert not trace.findings and not trace.notes
        assert trace.health.layers[-1].gradient == pytest.approx(gradient.square().mean().sqrt().item(), 1e-4)
    assert not lv.trace(module, X, Y, loss=lambda out, y: ENTROPY(logits(out), y), output=0).findings
    (finding,) = lv.trace(module, X, Y, loss=lambda out, y: ENTROPY(logits(out), y[1:]), output=1).findings
    assert "batch_size (8)" in finding.measured


def test_a_wrong_view_is_not_also_blamed_on_the_loss():
    module = Written(lambda m, x: m.fc(x.view(-1, 3)), fc=nn.Linear(3, 2))
    assert [each.kind for each in lv.trace(module, X, Y, loss=ENTROPY).findings] == ["mixed batch"]


def test_the_answer_is_not_the_embedding_before_it():
    module = embedding_and_logits(lambda emb, logits: {"emb": emb, "logits": logits, "p": logits.softmax(1)})
    for output in None, 1, "logits", "output['logits']":
        trace = lv.trace(module, X, Y, loss=ENTROPY, output=output)
        assert trace.model.output == 1 and not trace.findings
    assert trace.model.notes[0].endswith("To check output['emb'], give lv.trace output=0.")
    table = str(lv.nn.summarize(lv.trace(module, X, output="emb").model.network))
    assert [line.split()[-1] for line in table.splitlines() if "Not used" in line] == ["34"]
    with pytest.raises(lv.InputError, match=r"output\['p'\]. There is no output 'scores'"):
        lv.trace(module, X, output="scores")


def adds_in_place(m, x):
    x = x.flatten(1) + 1
    out = m.a(x).relu()
    out += x
    return m.b(out)


def test_a_change_in_place_that_stops_the_backward_pass():
    module = Written(adds_in_place, a=nn.Linear(6, 6), b=nn.Linear(6, 2))
    with pytest.raises(RuntimeError, match="inplace"):
        module(X).sum().backward()
    (finding,) = (trace := lv.trace(module, X)).findings
    assert trace.model.network.names == ["add", "a", "relu", "add", "b"]
    assert (finding.kind, finding.stage) == ("not trained", 4) and "by layer 4 (add)" in finding.measured
    with pytest.raises(lv.InputError, match="Write x = x \\+ y"):
        trace.gradient(0)


@pytest.mark.parametrize(
    ("layers", "found"),
    [
        ((nn.ReLU(), nn.Dropout(inplace=True)), [("not trained", "2")]),
        ((nn.Dropout(inplace=True), nn.ReLU(inplace=True)), []),
        ((nn.ReLU(), nn.Dropout(1.0)), [("dead", "2")]),
    ],
)
def test_dropout_that_fails_in_training_only(layers, found):
    torch.manual_seed(0)
    trace = lv.trace(nn.Sequential(dense(16), *layers, nn.Linear(16, 2)), X)
    assert [(each.kind, each.layer) for each in trace.findings] == found


@pytest.mark.parametrize(
    ("between", "said"),
    [
        (lambda m, x: x.detach(), "No gradient reaches a, so only the other layers learn"),
        (lambda m, x: torch.from_numpy(x.detach().numpy()), "so it is one layer, and no gradient reaches"),
        (lambda m, x: m.a(x), "The weights of a are used more than once"),
    ],
)
def test_a_gradient_that_is_cut_or_shared_is_noted(between, said):
    module = Written(
        lambda m, x: m.b(between(m, m.a(x.flatten(1)).tanh())), a=nn.Linear(6, 6), b=nn.Linear(6, 2)
    )
    (note,) = lv.trace(module, X, Y, loss=ENTROPY).model.notes
    assert said in note


def test_each_use_of_a_layer_has_its_own_weight_gradient():
    first, second = nn.Linear(6, 6), nn.Linear(6, 6)
    second.load_state_dict(first.state_dict())
    ENTROPY(second(first(X[:, 0]).tanh()), Y).backward()
    layers = lv.trace(nn.Sequential(first, nn.Tanh(), first), X[:, 0], Y).health.layers
    for found, use in (layers[1], first), (layers[3], second):
        both = torch.cat([use.weight.grad.flatten(), use.bias.grad])
        assert found.weight_gradient == pytest.approx(both.square().mean().sqrt().item(), 1e-4)


@pytest.mark.parametrize("cells", [6, 8])
def test_a_batch_size_that_is_built_in(cells):
    module = Written(lambda m, x: m.fc(x.view(8, -1)), fc=nn.Linear(cells, 2))
    with pytest.raises(lv.InputError, match=r"runs on this batch of 8, but not on one example.* at view"):
        lv.trace(module, torch.rand(8, 1, cells))
