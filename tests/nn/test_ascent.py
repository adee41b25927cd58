"""Steps along the input's gradient, against PyTorch's autograd."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

import lcnn_viz as lv
from lcnn_viz.nn.ascent import Ascent, higher_half, log_odds, smoothed
from lcnn_viz.nn.model import Scaling
from lcnn_viz.work.jobs import finish

MEAN, DEVIATION = (0.2, 0.5), (0.5, 2.0)


def twins(rank):
    """A module, the same as our model, and a picture with its channels last."""
    torch.manual_seed(rank)
    nn, sizes = torch.nn, (9, 6, 5)[:rank]
    convolution = getattr(nn, f"Conv{rank}d")(2, 3, 3)
    dense = nn.Linear(3 * int(np.prod(np.subtract(sizes, 2))), 4)
    module = nn.Sequential(convolution, nn.Tanh(), nn.Flatten(), dense).double().eval()
    model = lv.trace(module, torch.zeros(1, 2, *sizes, dtype=torch.float64)).model
    picture = np.random.RandomState(0).rand(*sizes, 2)
    return module, replace(model, scaling=Scaling(3, MEAN, DEVIATION)), picture


def scaled(leaf):
    return ((3 * leaf - torch.tensor(MEAN)) / torch.tensor(DEVIATION)).movedim(-1, 0)[None]


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_fooling_takes_the_steps_that_autograd_gives(rank):
    module, model, picture = twins(rank)
    ascent = Ascent(model, len(model.network.layers), partial(log_odds, wanted=2), {})
    leaf = torch.tensor(picture, requires_grad=True)
    for step in range(6):
        share = module(scaled(leaf)).softmax(1)[0, 2]
        (gradient,) = torch.autograd.grad(share.logit(), leaf)
        if step == 0:
            np.testing.assert_allclose(
                finish(ascent.gradient(finish(ascent.forward(picture)))), gradient, 1e-4
            )
        leaf = (leaf + gradient.sign() / 255).clamp(0, 1)
    reached = finish(ascent.fool(picture, 6, lambda reached: False))
    np.testing.assert_allclose(reached.picture, leaf.detach(), atol=1e-12)
    np.testing.assert_allclose(reached.outputs.T, module(scaled(leaf)).detach(), atol=1e-6)
    assert finish(ascent.fool(picture, 6, lambda reached: reached.steps == 2)).steps == 2


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_exciting_climbs_the_higher_half_of_one_map(rank):
    module, model, picture = twins(rank)
    size, seen = model.network.sizes[1] // 3, []
    ascent = Ascent(model, 1, partial(higher_half, cells=slice(size, 2 * size)), {}, report=seen.append)

    def height(leaf):
        return module[0](scaled(leaf))[0, 1].ravel().topk((size + 1) // 2).values.mean()

    (gradient,) = torch.autograd.grad(height(leaf := torch.tensor(picture, requires_grad=True)), leaf)
    np.testing.assert_allclose(finish(ascent.gradient(finish(ascent.forward(picture)))), gradient, atol=1e-6)
    grown = finish(ascent.excite(picture, 10)).picture
    assert [each.steps for each in seen] == list(range(11)) and 0 <= grown.min() <= grown.max() <= 1
    assert height(torch.tensor(grown)) > height(leaf) + 0.3
    np.testing.assert_array_equal(finish(ascent.excite(picture, 10)).picture, grown)


def test_smoothing_keeps_long_waves_and_never_turns_downhill():
    long, short = (np.cos(2 * np.pi * waves * np.arange(64) / 64)[:, None] for waves in (1, 16))
    smooth = smoothed(long + short)
    assert (smooth * long).sum() > 10 * (smooth * short).sum() > 0
    assert np.mean(smooth**2) == pytest.approx(1) and not smoothed(np.zeros((4, 4, 3))).any()
