from collections import Counter

import numpy as np
import pytest

from lcnn_viz import Filter, nn

LAYERS = {
    "convolution": [nn.Convolution(2, 2, stride=2, padding=1, dilation=2)],
    "relu": [nn.ReLU()],
    "tanh": [nn.Tanh()],
    "sigmoid": [nn.Sigmoid()],
    "identity": [nn.Identity()],
    "max": [nn.MaxPool(2, stride=1, padding=1)],
    "mean": [nn.MeanPool(2, stride=1, padding=1)],
    "upsampling": [nn.Upsample(2), nn.MeanPool(3)],
    "flatten": [nn.Flatten()],
    "whole": [
        *(nn.Convolution(2, 2, padding="same"), nn.ReLU(), nn.MaxPool(2, 1)),
        *(nn.Convolution(3, 2), nn.Tanh(), nn.Flatten(), nn.Dense(4), nn.Sigmoid()),
    ],
}


def verdicts(layers, rank, loss=None):
    """Checks of a few inputs, and of a few weights of every array."""
    random = np.random.RandomState(rank)
    network = nn.Network((3,) * rank, [*layers, nn.Dense(3)], loss, seed=rank)
    network = network.with_parameters(network.parameters + random.normal(0, 0.01, network.parameter_count))
    backward = network.forward(random.normal(size=(2, *network.shape))).backward([2, 0])
    arrays = [each for own in network.split(np.arange(network.parameter_count)) for each in own]
    indices = [i for each in arrays for i in (each.flat[-1], *random.choice(each.ravel(), 3))]
    checks = [nn.check_parameter(backward, i) for i in indices]
    checks += [nn.check_input(backward, i, i % 2) for i in random.choice(3**rank, 8)]
    return Counter(check.verdict for check in checks)


@pytest.mark.parametrize("rank", range(1, 7))
@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("loss", [nn.SoftmaxCrossEntropy(), nn.SquaredError()], ids=lambda loss: loss.title)
def test_finite_differences(name, rank, loss):
    assert set(verdicts(LAYERS[name], rank, loss)) == {"agrees"}


def test_finite_differences_with_irregular_filters_and_own_pooling():
    filters = [Filter([[1, 2], [3, -4]], holes=[[0, 1], [0, 0]]), Filter([[1, -1, 2]], stride=(2, 1))]
    for pooling in nn.MaxPool, nn.MeanPool:
        layers = [nn.Convolution(filters, padding=1), pooling([nn.Pool(3, 1), nn.Pool(2, padding=1)])]
        assert set(verdicts(layers, 2)) == {"agrees"}


@pytest.mark.parametrize(
    ("layer", "method"),
    [(nn.Convolution, "backward"), (nn.MaxPool, "backward"), (nn.Tanh, "derivative"), (nn.Dense, "backward")],
)
def test_the_check_fails_on_a_planted_error(monkeypatch, layer, method):
    right = getattr(layer, method)
    monkeypatch.setattr(layer, method, lambda *given: 1.001 * right(*given))
    assert verdicts(LAYERS["whole"], 2)["differs"]


def test_a_tie_is_a_kink_and_a_loser_is_not():
    backward = nn.Network((3,), [nn.MaxPool(3)], nn.SquaredError()).forward([2, 2, 1]).backward([0])
    first, second, third = (nn.check_input(backward, i) for i in range(3))
    assert (first.verdict, second.verdict) == ("not differentiable here",) * 2
    assert (first.left, first.right) == pytest.approx((0, 2))
    assert third.verdict == "agrees"


def test_kinks_that_cancel_are_not_called_an_error():
    layers = [nn.Dense(2, [[1, -1]]), nn.ReLU(), nn.Dense(1, [[1], [-1]])]  # relu(x) − relu(−x) = x
    backward = nn.Network((1,), layers, nn.SquaredError()).forward([0]).backward([1])
    assert nn.check_input(backward, 0).verdict == "not differentiable here"


def test_a_kink_nearby_is_not_a_kink_here():
    backward = nn.Network((1,), [nn.ReLU()], nn.SquaredError()).forward([5e-6]).backward([1])
    assert nn.check_input(backward, 0).verdict == "agrees"
