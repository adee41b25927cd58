"""The window rule, the sliding route and the network route, against known answers, loops and scipy."""

import tracemalloc

import numpy as np
import pytest
from scipy.signal import correlate

import lcnn_viz as lv
from lcnn_viz.core import convolution, long_runs, network, sliding
from lcnn_viz.data.gallery import SECTION_6
from tests.oracles import connections, random_layer

X = np.arange(1, 10).reshape(3, 3)
K = [[1, 2], [3, 4]]


def test_examples_1_and_2():
    windows = lv.PowerTensor((6, 7), (2, 3), stride=(1, 2))
    assert windows.counts == (5, 3)
    assert lv.linear_index((4, 2), windows.counts) == 9
    assert [run.tolist() for run in windows.runs((4, 2))] == [[4, 5], [3, 4, 5]]
    assert windows.linear_indices((4, 2)) == [16, 17, 22, 23, 28, 29]
    weights = lv.PartialNetwork((6, 7), [np.ones((2, 3))], stride=(1, 2)).weights
    assert (weights.shape, weights.nnz) == ((42, 15), 90)


def test_example_3():
    layer = lv.PartialNetwork((26, 37, 19, 28), [np.ones((3, 4, 5, 2))], stride=(6, 3, 7, 5))
    windows = layer.filters[0].windows
    assert windows.counts == (4, 12, 3, 6)
    assert (layer.weights.shape, layer.connection_count) == ((511_784, 864), 103_680)
    assert lv.linear_index((4, 7, 2, 5), windows.counts) == 652
    assert [(run[0], run[-1]) for run in windows.runs((4, 7, 2, 5))] == [
        (19, 21),
        (19, 22),
        (8, 12),
        (21, 22),
    ]
    inputs = windows.linear_indices((4, 7, 2, 5))
    assert (inputs[0], inputs[-1]) == (372_781, 394_987)
    assert (layer.weights[:, [651]].indices + 1).tolist() == inputs


def test_section_6():
    layer = lv.PartialNetwork((200, 200), [each.values for each in SECTION_6.values()], stride=(3, 5))
    assert [each.size for each in layer.filters] == [2535, 2640, 2640, 2640]
    assert (layer.sop_count, layer.connection_count, layer.weights.nnz) == (10_455, 241_740, 167_820)


@pytest.mark.parametrize(
    ("tensor", "kernel", "options", "expected"),
    [
        (X, K, {}, [[37, 47], [67, 77]]),
        (np.arange(1, 17).reshape(4, 4), K, {"stride": 2}, [[44, 64], [124, 144]]),
        (range(1, 8), [1, 1, 1], {"dilation": 2}, [9, 12, 15]),
        ([1, 2, 3, 4], [1, 10], {"padding": "same"}, [21, 32, 43, 4]),
        (np.uint8([255, 0, 0]), [-1, 0, 1], {"padding": 1}, [0, -255, 0]),
        ([1, 2, 3], [1, 10], {"stride": 0}, [21]),
        (X, [[1], [10]], {"stride": (1, 10**30), "dilation": (1, 10**30)}, [[41], [74]]),
        ([1, 2, 3], lv.Filter(np.ma.array([1, 10, 100], mask=[1, 0, 0]), holes=[0, 0, 1]), {}, [20]),
        ([1, 1, 2], lv.Filter([1, -1], chosen=[1, 1]), {}, [0, -1]),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), [1, 10], {}, [1, 30]),
    ],
)
def test_known_maps_by_both_routes(tensor, kernel, options, expected):
    assert lv.feature_maps(tensor, [kernel], **options)[0].tolist() == expected
    sop = lv.PartialNetwork(np.shape(tensor), [kernel], **options).sop(tensor)
    assert sop.tolist() == np.ravel(expected, order="F").tolist()


def test_known_gradients():
    assert lv.PartialNetwork((3, 3), [K]).backward(X, np.ones(4))[1][0].tolist() == [[12, 16], [24, 28]]


def test_the_three_counts_differ():
    sobel = [[1, 0, -1], [2, 0, -2], [1, 0, -1]]
    layer = lv.PartialNetwork((4, 4), [sobel])
    assert (layer.parameter_count, layer.connection_count, layer.nonzero_count) == (9, 36, 24)
    assert lv.PartialNetwork((4, 4), [sobel], padding=1).connection_count == 100


def test_masked_cells_and_given_holes_are_both_holes():
    spec = lv.Filter(np.ma.array([1, 2, 3], mask=[1, 0, 0]), holes=[0, 0, 1])
    assert lv.PartialNetwork((3,), [spec]).parameter_count == 1
    saved = lv.nn.save_network(lv.nn.Network((3,), [lv.nn.Convolution([spec], bias=False)]))
    assert lv.nn.load_network(saved).parameters.tolist() == [2]


@pytest.mark.parametrize("rank", range(1, 7))
@pytest.mark.parametrize("as_if_large", [False, True])
def test_everything_agrees_with_plain_loops(rank, as_if_large, monkeypatch):
    if as_if_large:
        monkeypatch.setattr(network, "BLOCK_CONNECTIONS", 7)
    random = np.random.RandomState(rank)
    for _ in range(12):
        shape, filters, padding, dilation = random_layer(random, rank, count=2)
        tensor = random.randint(-9, 10, shape)
        flat = tensor.ravel(order="F")
        layer = lv.PartialNetwork(shape, filters, padding=padding, dilation=dilation)
        upstream = random.randint(-3, 4, layer.sop_count)
        dense, joined, gradients = np.zeros((flat.size, layer.sop_count)), 0, []
        for spec, placed in zip(filters, layer.filters, strict=True):
            gradients.append(np.zeros(spec.values.size))
            coverage = np.zeros(flat.size)
            for i, j, u in connections(shape, spec, padding, dilation):
                dense[i, placed.first_sop + j] = spec.values.ravel(order="F")[u]
                gradients[-1][u] += flat[i] * upstream[placed.first_sop + j]
                coverage[i] += 1
                joined += 1
            assert (placed.coverage()[placed.windows.inside].ravel(order="F") == coverage).all()

        assert (layer.weights.toarray() == dense).all()
        assert layer.weights.nnz == layer.nonzero_count == np.count_nonzero(dense)
        assert layer.connection_count == joined
        assert (layer.sop(tensor) == flat @ dense).all()
        maps = lv.feature_maps(tensor, filters, padding=padding, dilation=dilation)
        assert (np.concatenate([each.ravel(order="F") for each in maps]) == flat @ dense).all()
        tensor_gradient, filter_gradients = layer.backward(tensor, upstream)
        assert (tensor_gradient.ravel(order="F") == dense @ upstream).all()
        assert [each.ravel(order="F").tolist() for each in filter_gradients] == [
            g.tolist() for g in gradients
        ]
        edges = {(int(a[1:]) - 1, int(b[3:]) - 1): w for a, b, w in layer.to_networkx().edges(data="weight")}
        assert edges == {(i, j): dense[i, j] for i, j in np.argwhere(dense)}


@pytest.mark.parametrize("rank", range(1, 5))
@pytest.mark.parametrize("block", [1, 300, sliding.BLOCK_VALUES])
def test_the_fast_ways_agree_with_the_plain_one(rank, block, monkeypatch):
    monkeypatch.setattr(sliding, "BLOCK_VALUES", block)
    monkeypatch.setattr(sliding, "FEWEST_COLUMNS", 5)
    monkeypatch.setattr(long_runs, "FEWEST_ROWS", 2)
    random = np.random.RandomState(rank)
    for _ in range(30):
        shape, sizes = random.randint(5, 8, rank), random.randint(1, 4, rank)
        stride, dilation = random.choice([0, 1, 1, 1, 2], rank), random.choice([1, 1, 2], rank)
        padding = random.randint(0, 2, (rank, 2))
        if rank > 1 and random.rand() < 0.5:  # Channels.
            sizes[-1], dilation[-1], padding[-1] = shape[-1], 1, 0
        tensor, bank = random.randint(-9, 10, shape), random.randint(-9, 10, (2, *sizes)).astype(float)
        windows = lv.PowerTensor(shape, sizes, stride, padding, dilation)
        tensor, expected = tensor.astype(float), sliding.plainly(tensor, windows, bank)
        assert np.array_equal(long_runs.in_place(tensor, windows, bank), expected)
        for kernel in (sliding.Sliding(windows), long_runs.WindowByWindow(windows)):
            sums = kernel.forward(tensor[None, ..., None], bank.reshape(1, 2, -1))
            assert np.array_equal(sums.reshape(expected.shape), expected)


def test_few_filters_over_many_channels_agree_with_scipy():
    random = np.random.RandomState(0)
    tensor, bank = random.randn(40, 35, 16), random.randn(2, 3, 4, 16)
    maps = lv.feature_maps(tensor, bank, (2, 1, 1), [(1, 0), (40, 2), 0])
    padded = np.pad(tensor, [(1, 0), (40, 2), (0, 0)])
    np.testing.assert_allclose(maps, [correlate(padded, each, "valid")[::2] for each in bank], atol=1e-9)


@pytest.mark.parametrize(("channels", "size", "stride"), [(1, 3, 2), (3, 2, 1), (3, 7, 2)])
def test_a_long_signal_is_multiplied_in_place(channels, size, stride):
    random = np.random.RandomState(size)
    tensor, bank = random.randn(30_001, channels), random.randn(2, size, channels)
    windows = lv.PowerTensor(tensor.shape, bank.shape[1:], (stride, 1))
    assert long_runs.suits_in_place(windows, 2)
    expected = [correlate(tensor, each, "valid")[::stride] for each in bank]
    np.testing.assert_allclose(lv.feature_maps(tensor, bank, (stride, 1)), expected, atol=1e-9)


def test_a_bank_is_refused_as_its_filters_are():
    lv.feature_maps([1, 2, 3], np.ones((2, 2)), stride=2)
    with pytest.raises(lv.InputError, match="whole number"):
        lv.feature_maps([1, 2, 3], np.ones((2, 2)), stride=2.0)
    with pytest.raises(lv.InputError, match="Filter 2 has nan"):
        lv.feature_maps([1, 2, 3], np.array([[1, 1], [1, np.nan]]))


@pytest.mark.parametrize("rank", range(1, 7))
@pytest.mark.parametrize("block", [1, 2000, sliding.BLOCK_VALUES])
def test_feature_maps_agree_with_scipy(rank, block, monkeypatch):
    convolution._way.cache_clear()
    monkeypatch.setattr(long_runs, "FEW_CONNECTIONS", block // 8)
    monkeypatch.setattr(sliding, "BLOCK_VALUES", block)
    random = np.random.RandomState(rank)
    for order in "CFCF":
        side = round(6000 ** (1 / rank))
        tensor = np.asarray(random.randn(*random.randint(side // 2 + 2, side + 2, rank)), order=order)
        sizes = [random.choice([1, 2, 3, min(n, 9)]) for n in tensor.shape]
        bank = random.randn(random.choice([1, 3, 9]), *sizes)
        stride, padding = random.randint(1, 3, rank), random.randint(0, 2)
        for kernel, ours in zip(bank, lv.feature_maps(tensor, bank, stride, padding), strict=True):
            whole = correlate(np.pad(tensor, padding), kernel, mode="valid", method="fft")
            np.testing.assert_allclose(ours, whole[tuple(slice(None, None, s) for s in stride)], atol=1e-9)


def test_same_padding_gives_the_ceiling_of_size_over_stride():
    for n, f, stride, dilation in np.ndindex(8, 4, 3, 2):
        windows = lv.PowerTensor((n + 1,), (f + 1,), stride + 1, "same", dilation + 1)
        (before, after), (count,) = windows.padding[0], windows.counts
        assert count == np.ceil((n + 1) / (stride + 1))
        assert after - before in (0, 1)


def test_w_is_built_only_when_asked_for_and_never_if_it_is_huge():
    tracemalloc.start()
    layer = lv.PartialNetwork((256, 256, 64), np.ones((64, 3, 3, 64)), padding=(1, 1, 0))
    assert layer.connection_count == 766**2 * 64 * 64
    with pytest.raises(lv.InputError, match="limit is 200,000,000"):
        layer.weights  # noqa: B018
    assert tracemalloc.get_traced_memory()[1] < 5e6
    tracemalloc.stop()


@pytest.mark.parametrize(
    ("tensor", "filters", "options", "message"),
    [
        (np.ones((4, 2)), [np.ones((1, 3))], {}, "3 wide on axis 2, but the input is 2"),
        (X, [K], {"dilation": (1, 3)}, "4 wide on axis 2 with its dilation"),
        (X, [K], {"stride": (1, -1)}, "stride is -1 on axis 2"),
        (X, [K], {"stride": (1, 1, 1)}, "3 entries, but the input has 2 axes"),
        (X, [K], {"stride": 0, "padding": "same"}, "stride is 0 on axis 1"),
        (X, [K], {"padding": ((0, -1), 0)}, "padding is -1 on axis 1"),
        (X, [K], {"padding": "full"}, '"valid" or "same"'),
        (X, K, {}, "one size per axis"),
        (np.ones([1] * 33), [np.ones([1] * 33)], {}, "33 axes, but the limit is 32"),
        (X, [], {}, "at least one"),
        ([[1, np.nan], [0, 0]], [K], {}, r"nan at cell \(1,2\)"),
        (X, [[[1, 1], [np.inf, 1]]], {}, r"Filter 1 has inf at cell \(2,1\)"),
        ([1, 2j], [[1]], {}, r"complex values, as at cell \(2\)"),
        ([[1, 2], [3]], [K], {}, "rows of equal length"),
        (X, [lv.Filter(K, holes=[1, 0])], {}, "Make it 2×2"),
    ],
)
def test_refusals(tensor, filters, options, message):
    with pytest.raises(lv.InputError, match=message):
        lv.feature_maps(tensor, filters, **options)


@pytest.mark.parametrize("seed", range(12))
def test_a_hole_in_the_input_has_no_edges(seed):
    random = np.random.RandomState(seed)
    shape = tuple(random.randint(3, 6, seed % 3 + 1))
    holes, tensor = random.rand(*shape) < 0.3, random.randint(1, 9, shape)
    values = random.randint(-1, 3, (2,) * len(shape))
    chosen = random.rand(*(n + 1 for n in shape)) < 0.7 if seed % 2 else None
    spec = lv.Filter(values, stride=(1,) * len(shape), chosen=chosen)
    network = lv.PartialNetwork(shape, [spec], padding=1, holes=holes)
    windows, omega = network.filters[0].windows, values.ravel(order="F")
    joined = connections(shape, spec, windows.padding, windows.dilation)
    joined = [(i, j, u) for i, j, u in joined if not holes.ravel(order="F")[i]]
    expected = np.zeros((tensor.size, network.sop_count))
    for i, j, u in joined:
        expected[i, j] = omega[u]
    assert network.connection_count == len(joined)
    assert network.nonzero_count == network.to_networkx().number_of_edges() == np.count_nonzero(expected)
    assert np.array_equal(network.sop(tensor), expected.T @ tensor.ravel(order="F"))
    assert np.array_equal(network.weights.toarray(), expected)
    assert not network.filters[0].coverage()[windows.inside][holes].any()
    assert not network.backward(tensor, np.ones(network.sop_count))[0][holes].any()
