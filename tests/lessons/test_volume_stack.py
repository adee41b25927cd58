import tracemalloc

import numpy as np
import pytest
from scipy import signal

import lcnn_viz as lv
from lcnn_viz.lessons.volumes.volumes import VolumeStack
from lcnn_viz.nn.architecture import read_layers
from lcnn_viz.nn.edges import entering
from lcnn_viz.work.jobs import finish

SHAPE, ARTICLE = (256, 256, 1), "conv:64;conv:64,2;conv:128,2;up:2;up:2"


def random_stack(seed):
    random = np.random.RandomState(seed)
    shape = (*random.randint(5, 8, seed % 3 + 1).tolist(), int(random.randint(1, 3)))
    steps = []
    for _ in range(3):
        filters, stride, size = random.randint(1, 4, 3).tolist()
        steps.append(f"up:{stride}" if random.rand() < 0.3 else f"conv:{filters},{stride},{size},{size // 2}")
    return VolumeStack(shape, read_layers(";".join(steps)), seed, relu=seed % 2 == 1), random.randn(*shape)


def by_scipy(stack, tensor):
    values, rank = [tensor], tensor.ndim - 1
    for number, step in enumerate(stack.steps, 1):
        if step.kind == "up":
            values.append(np.kron(values[-1], np.ones([step.settings["factor"]] * rank + [1])))
            continue
        padded = np.pad(values[-1], [(step.settings["padding"],) * 2] * rank + [(0, 0)])
        maps = [signal.correlate(padded, each, "valid", "direct") for each in stack.filters(number)]
        strided = np.concatenate(maps, axis=-1)[(slice(None, None, step.settings["stride"]),) * rank]
        values.append(np.maximum(strided, 0) if stack.relu else strided)
    return values


@pytest.mark.parametrize("seed", range(24))
def test_volumes_counts_and_windows(seed):
    stack, tensor = random_stack(seed)
    volumes = finish(stack.run(tensor))
    for number, expected in enumerate(by_scipy(stack, tensor)):
        np.testing.assert_allclose(volumes.volume(number), expected, atol=1e-12, strict=True)
        np.testing.assert_allclose(volumes.channel(number, expected.shape[-1]), expected[..., -1], atol=1e-12)
        if number in stack.convolutions:
            filters, windows = stack.filters(number), stack.windows(number)
            stage = volumes.stages[number]
            total = entering(stage, np.array([len(stage.outputs) - 1])).products.sum()
            assert (max(total, 0) if stack.relu else total) == pytest.approx(expected.flat[-1])
            network = lv.PartialNetwork(
                stack.shapes[number - 1], filters, windows.stride[0], [*windows.padding, 0]
            )
            assert stack.counts(number) == (network.parameter_count, network.connection_count)


def test_the_largest_stack_opens_with_relu_in_the_memory_of_its_volumes():
    stack = VolumeStack((512, 512, 1), read_layers("conv:128,1,1,0"), relu=True)
    tracemalloc.start()
    volumes = finish(stack.run(np.ones((512, 512, 1))))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert volumes.volume(1)[0, 0].tolist() == stack.filters(1).clip(0).ravel().tolist()
    assert peak < 1.1 * volumes.volume(1).nbytes


@pytest.mark.parametrize("layer", ["conv:2,2,3,1", "max:3,2,1", "mean:2", "up:3", "tanh"])
def test_the_connections_are_the_layers_sources(layer):
    stack = VolumeStack((7, 6, 2), read_layers(layer))
    sources = (stack.layers[0].sources(np.array([n])) for n in range(stack.network.output_count))
    assert stack.counts(1)[1] == sum(map(len, sources))


def test_the_article_at_full_size():
    stack = VolumeStack(SHAPE, read_layers(ARTICLE))
    assert stack.shapes[1:4] == [(256, 256, 64), (128, 128, 64), (64, 64, 128)]
    assert [stack.counts(k)[0] for k in range(1, 6)] == [576, 36_864, 73_728, 0, 0]
    assert VolumeStack((256, 256, 64), read_layers("conv:64")).counts(1)[1] == 766**2 * 64**2
    tracemalloc.start()
    shares = list(stack.run(np.ones(SHAPE)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 55e6  # The three convolutions' volumes alone are 46 MB.
    assert len(shares) > 5 and shares == sorted(shares) and shares[-1] == 1


def test_the_article_runs_with_layer_2_at_stride_1():
    stack = VolumeStack(SHAPE, read_layers(ARTICLE.replace("64,2", "64,1")))
    assert finish(stack.run(np.ones(SHAPE))).channel(5, 128).shape == (512, 512)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ("up:2;conv:0", "Layer 2.* filters is 0"),
        ("conv:1,1,3,3", "only padding"),
        ("conv:1,256;conv:1,1,3,0", "Layer 2.* The filter is 3 wide"),
        ("up:1000000", "neurons"),
        ("conv:200;conv:200", "multiplications"),
        ("conv:2;dense:3", "Layer 2: A dense layer makes no volume"),
        ("conv:2;conv:2@0", "from the volume before it"),
    ],
)
def test_refusals(layers, message):
    with pytest.raises(lv.InputError, match=message):
        VolumeStack(SHAPE, read_layers(layers))
