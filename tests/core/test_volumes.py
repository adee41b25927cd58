import tracemalloc

import numpy as np
import pytest
from scipy import signal

import lcnn_viz as lv
from lcnn_viz.core import volumes
from lcnn_viz.nn.volume_layers import ARTICLE, ARTICLE_SHAPE, Convolve, Enlarge
from lcnn_viz.nn.volumes import VolumeStack


def random_stack(seed):
    random = np.random.RandomState(seed)
    shape = (*random.randint(5, 8, seed % 3 + 1).tolist(), int(random.randint(1, 3)))
    steps = []
    for _ in range(3):
        filters, stride, size = random.randint(1, 4, 3).tolist()
        steps.append(Enlarge(stride) if random.rand() < 0.3 else Convolve(filters, stride, size, size // 2))
    cell_of = lambda shape: tuple(int(random.randint(n)) + 1 for n in shape)  # noqa: E731
    return VolumeStack(shape, steps, seed, relu=seed % 2 == 1), random.randn(*shape), cell_of


def by_scipy(stack, tensor, filters):
    values = [tensor]
    for number, layer in enumerate(stack.layers, 1):
        step, rank = layer.step, tensor.ndim - 1
        if isinstance(step, Enlarge):
            values.append(np.kron(values[-1], np.ones([step.factor] * rank + [1])))
            continue
        padded = np.pad(values[-1], [(step.padding,) * 2] * rank + [(0, 0)])
        slides = [signal.correlate(padded, each, "valid", "direct") for each in filters(number)]
        strided = np.concatenate(slides, axis=-1)[(slice(None, None, step.stride),) * rank]
        values.append(np.maximum(strided, 0) if stack.relu else strided)
    return values


@pytest.mark.parametrize("seed", range(24))
def test_activations_connections_and_channel_sums(seed, monkeypatch):
    monkeypatch.setattr(volumes, "BAND_WORK", 100)
    stack, tensor, cell_of = random_stack(seed)
    activations = stack.run(tensor)
    for number, expected in enumerate(by_scipy(stack, tensor, stack.filters)):
        np.testing.assert_allclose(activations.volume(number), expected, atol=1e-12, strict=True)
        cell = cell_of(expected.shape)
        np.testing.assert_allclose(
            activations.slide(number, cell[-1]), expected[..., cell[-1] - 1], atol=1e-12
        )
        made, source = activations.origin(number, cell)
        if made:
            total = activations.channel_sums(made, source).total
            assert (max(total, 0) if stack.relu else total) == pytest.approx(expected[*np.subtract(cell, 1)])
            layer = stack.layers[made - 1]
            network = lv.PartialNetwork(
                layer.shape_in, stack.filters(made), layer.step.stride, layer.windows.padding
            )
            assert layer.connection_count == network.connection_count
            assert layer.parameter_count == network.parameter_count


@pytest.mark.parametrize("seed", range(24))
def test_the_receptive_field_is_what_can_change_the_cell(seed):
    stack, _, cell_of = random_stack(seed)
    cell = cell_of(stack.shapes[-1])
    for axis, run in enumerate(stack.receptive_field(3, cell)[0]):
        felt = []
        for position in range(stack.shapes[0][axis]):
            probe = np.zeros(stack.shapes[0])
            probe.swapaxes(0, axis)[position] = 1
            if by_scipy(stack, probe, lambda k: np.ones_like(stack.filters(k)))[-1][*np.subtract(cell, 1)]:
                felt.append(position + 1)
        assert run.tolist() == felt


def test_the_article_at_full_size():
    stack = VolumeStack(ARTICLE_SHAPE, ARTICLE)
    assert stack.shapes[1:] == [
        (256, 256, 64),
        (128, 128, 64),
        (64, 64, 128),
        (128, 128, 128),
        (256, 256, 128),
    ]
    assert [layer.parameter_count for layer in stack.layers] == [576, 36_864, 73_728, 0, 0]
    assert VolumeStack((256, 256, 64), [Convolve(64)]).layers[0].connection_count == 766**2 * 64**2
    shares = []
    tracemalloc.start()
    stack.run(np.ones(ARTICLE_SHAPE), shares.append)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 120e6
    assert len(shares) > 5
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_an_odd_size_does_not_come_back():
    assert VolumeStack((3, 1), [Convolve(1, stride=2), Enlarge()]).shapes == [(3, 1), (2, 1), (4, 1)]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([Enlarge(), Convolve(0)], 'Layer 2: "filters" is 0'),
        ([Convolve(1, padding=3)], "only padding"),
        ([Convolve(1, stride=256), Convolve(1, padding=0)], "Layer 2: The filter is 3 wide"),
        ([Enlarge(10**6)], "cells"),
        ([Convolve(200), Convolve(200)], "multiplications"),
    ],
)
def test_refusals(steps, message):
    with pytest.raises(lv.InputError, match=message):
        VolumeStack(ARTICLE_SHAPE, steps)
