import numpy as np
import pytest

from lcnn_viz import InputError, linear_index
from lcnn_viz.core import pooling
from lcnn_viz.core.pooling import max_pool


def test_the_first_tied_cell_in_reading_order_wins():
    pooled = max_pool([[1, 2], [2, 2]], (2, 2))
    assert pooled.argmax.tolist() == [[3]]
    assert pooled.tied((1, 1)) == [2, 4]


def test_padding_never_wins():
    assert max_pool([-3, -1, -2], 2, padding=1).values.tolist() == [-3, -1]


def test_a_window_of_more_than_256_cells():
    assert max_pool(np.arange(600) == 300, 600).argmax.tolist() == [301]


@pytest.mark.parametrize("seed", range(36))
@pytest.mark.parametrize("block", [20, pooling.BLOCK_VALUES])
def test_against_plain_loops(seed, block, monkeypatch):
    monkeypatch.setattr(pooling, "BLOCK_VALUES", block)
    random, rank = np.random.RandomState(seed), seed % 6 + 1
    shape = random.randint(2, 8 - rank + 2, rank)
    size, stride = random.randint(1, np.minimum(shape, 3) + 1), random.randint(1, 4, rank)
    padding = random.randint(0, size // 2 + 1)
    tensor = random.randint(-3, 0, shape)
    pooled = max_pool(tensor, size, stride, padding)
    assert pooled.values.shape == tuple((shape + 2 * padding - size) // stride + 1)
    for window in list(np.ndindex(pooled.values.shape))[::3]:
        cells = [window * stride + u - padding for u in np.ndindex(*size)]
        best = max((tuple(c) for c in cells if ((c >= 0) & (c < shape)).all()), key=tensor.__getitem__)
        assert pooled.values[window] == tensor[best]
        assert pooled.argmax[window] == linear_index(np.add(best, 1), tensor.shape)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": 2, "padding": 2}, "more than half of its size 2"),
        ({"size": 4}, "pooling window is 4 wide on axis 1, but the input is 3"),
        ({"size": 0}, "pooling size is 0"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(InputError, match=message):
        max_pool([1, 2, 3], **settings)
