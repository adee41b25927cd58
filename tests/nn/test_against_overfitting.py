"""Weight decay, augmentation, the initial weights' scale and a smaller training set."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from lcnn_viz import nn
from lcnn_viz.nn.architecture import read_layers
from lcnn_viz.nn.augmentation import Augmentation


@pytest.mark.parametrize(
    ("ours", "theirs", "settings"),
    [(nn.Adam, torch.optim.AdamW, {}), (nn.SGD, torch.optim.SGD, {"momentum": 0.9})],
)
def test_weight_decay_is_pytorchs(ours, theirs, settings):
    weights, *gradients = np.random.RandomState(0).normal(size=(6, 4))
    tensor = torch.tensor(weights, requires_grad=True)
    oracle, update = theirs([tensor], 0.1, weight_decay=0.3, **settings), ours(0.1, weight_decay=0.3).start(4)
    for gradient in gradients:
        tensor.grad = torch.tensor(gradient)
        oracle.step()
        weights = weights - update(gradient, weights)
    np.testing.assert_allclose(weights, tensor.detach().numpy())


@pytest.mark.parametrize(("shape", "moving"), [((5,), 1), ((4, 5), 2), ((4, 5, 3), 2), ((3, 4, 2), 3)])
@pytest.mark.parametrize("flip", [False, True])
def test_augmentation_makes_every_shift_and_nothing_else(shape, moving, flip):
    tensor = np.arange(1.0, np.prod(shape) + 1).reshape(shape)
    expected = set()
    for each in [tensor, np.flip(tensor, min(1, len(shape) - 1))][: 1 + flip]:
        padded = np.pad(each, [(1, 1)] * moving + [(0, 0)] * (len(shape) - moving))
        for corner in product(range(3), repeat=moving):
            window = padded[tuple(slice(k, k + n) for k, n in zip(corner, shape, strict=False))]
            expected.add(tuple(window.ravel("F")))
    neurons = np.tile(tensor.ravel("F")[:, None], 1000)
    made = Augmentation(1, flip).apply(neurons, shape, np.random.RandomState(0))
    assert set(map(tuple, made.T)) == expected


def test_the_scale_reaches_filters_and_dense_weights_but_no_norm():
    task = nn.TASKS["signals"]
    recipe = replace(task.recipe, layers=read_layers("conv:2;norm"))
    usual, scaled = (each.network(task.data).weights for each in (recipe, replace(recipe, scale=4)))
    for layer, factor in enumerate((4, 1, 4)):
        assert usual[layer][0].any() and np.array_equal(scaled[layer][0], factor * usual[layer][0])


def test_fewer_examples_have_every_class_and_leave_the_held_out_ones():
    data = nn.TASKS["digits"].data
    fewer = replace(nn.TASKS["digits"].recipe, examples=30).learnt_from(data)
    assert np.bincount(fewer.training.labels).tolist() == [3] * 10 and fewer.held_out is data.held_out
