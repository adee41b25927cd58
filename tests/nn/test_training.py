from dataclasses import replace

import numpy as np
import pytest

from lcnn_viz import Filter, InputError, nn

SIGNALS = nn.TASKS["signals"]
DATA, RECIPE = SIGNALS.data, replace(SIGNALS.recipe, epochs=2)


def test_moments_are_snapshots_and_pausing_changes_nothing():
    by_epoch, often = list(RECIPE.train(DATA)), list(RECIPE.train(DATA, every=20))
    assert [(moment.step, moment.epoch) for moment in by_epoch] == [(0, 0), (25, 1), (50, 2)]
    assert [moment.step for moment in often] == [0, 20, 40, 50]
    assert np.array_equal(by_epoch[-1].network.parameters, often[-1].network.parameters)
    assert np.array_equal(by_epoch[0].network.parameters, RECIPE.network(DATA).parameters)


def test_scores_agree_with_passes_on_single_examples():
    *_, last = RECIPE.train(DATA)
    passes = [last.network.forward(DATA.held_out.tensor(i)) for i in range(len(DATA.held_out))]
    confusion = np.zeros((4, 4))
    for forward, label in zip(passes, DATA.held_out.labels, strict=True):
        confusion[label, forward.prediction.argmax()] += 1
    assert last.held_out.loss == pytest.approx(
        np.mean(list(map(type(forward).loss, passes, last.held_out.labels)))
    )
    assert np.array_equal(last.held_out.confusion, confusion)
    assert len(last.held_out.mistakes) == confusion.sum() - confusion.trace() > 0


def test_a_step_follows_the_mean_gradient():
    network = RECIPE.network(DATA)
    inputs = [DATA.training.tensor(i) for i in range(len(DATA.training))]
    gradient = network.forward(inputs).backward(DATA.training.labels).parameters
    *_, last = nn.train(network, DATA, 1, batch=10**6, optimizer=nn.SGD(0.5))
    assert np.allclose(last.network.parameters, network.parameters - 0.5 * gradient)


def test_holes_stay_empty():
    holed = nn.Convolution([Filter([1, 5, -1], holes=[0, 1, 0])], dilation=2)
    *_, last = nn.train(nn.Network(DATA.shape, [holed, nn.Dense(4)]), DATA, 1)
    left, hole, right = last.network.layers[0].as_filters(last.network.weights[0])[0]
    assert hole == 0 and left != 1 and right != -1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rate", [1e3, 1e200])
@pytest.mark.parametrize("every", [None, 1])
def test_divergence_says_where(rate, every):
    run = replace(RECIPE, optimizer="sgd", rate=rate, hidden=0).train(DATA, every)
    assert next(run).step == 0
    with pytest.raises(
        nn.Diverged, match=r"at step \d+, in epoch 1: .* layer \d \(.*Lower the learning rate"
    ):
        list(run)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"epochs": 10**6}, "steps, but the limit"),
        ({"epochs": 500, "filters": 500, "hidden": 0}, "multiplications, but the limit"),
        ({"epochs": 500, "hidden": 10_000}, "history has"),
        ({"rate": float("nan")}, "learning rate is nan"),
        ({"batch": 0}, "batch size is 0"),
        ({"seed": -1}, "seed is -1"),
        ({"pooling": "min"}, "Pick one of max, mean"),
    ],
)
def test_refusals_come_before_the_first_step(change, message):
    with pytest.raises(InputError, match=message):
        replace(RECIPE, **change).train(DATA)


def test_the_network_must_fit_the_data():
    with pytest.raises(InputError, match=r"3 outputs.* 4 classes"):
        nn.train(nn.Network(DATA.shape, [nn.Dense(3)]), DATA)


def test_adams_steps_on_a_steady_gradient_are_its_rate_from_the_first():
    step = nn.Adam(rate=0.1).start(2)
    for _ in range(3):
        assert step(np.array([3, -0.02])) == pytest.approx([0.1, -0.1], rel=1e-5)
