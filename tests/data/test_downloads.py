from io import BytesIO

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmread

import lcnn_viz as lv
from lcnn_viz.data import downloads
from lcnn_viz.data.readers import read_bytes

RANDOM = np.random.RandomState(0)
NETWORK = lv.PartialNetwork((4, 5), [RANDOM.randn(2, 3), [[1, 0]]], padding=1)


@pytest.mark.parametrize(
    "shape", [(1,), (5,), (3, 4), (1, 4), (4, 1), (1, 1), (2, 3, 1), (2, 3, 1, 2, 4), (2,) * 8]
)
def test_tensors_read_back_exactly(shape):
    values = RANDOM.randn(*shape) * 10.0 ** RANDOM.randint(-20, 20, shape)
    for data in (downloads.npy(values), downloads.csv(values)):
        assert np.array_equal(read_bytes(data).values, values)


@pytest.mark.parametrize("rows", [[[0, 1, 2], [5, 0, 1]], [[1, 5], [2, 25], [3, 5]], [[2020, 2021], [1, 2]]])
def test_our_own_matrices_raise_no_doubt(rows):
    assert read_bytes(downloads.csv(np.array(rows, float))).values.tolist() == rows


def test_a_deep_csv_lists_cells_by_their_linear_index():
    values = RANDOM.randn(2, 3, 4)
    table = np.loadtxt(BytesIO(downloads.csv(values)), delimiter=",", skiprows=1)
    assert len(table) == values.size
    for number, (*cell, value) in enumerate(table, 1):
        assert tuple(cell) == lv.cell_at(number, values.shape)
        assert value == values[tuple(int(i) - 1 for i in cell)]


def test_w_and_the_graph_read_back_exactly():
    dense = NETWORK.weights.toarray()
    assert np.array_equal(mmread(BytesIO(downloads.matrix_market(NETWORK))).toarray(), dense)
    assert np.array_equal(sparse.load_npz(BytesIO(downloads.sparse_npz(NETWORK))).toarray(), dense)
    graph = nx.read_graphml(BytesIO(downloads.graphml(NETWORK)))
    assert np.array_equal(nx.to_numpy_array(graph)[:20, 20:], dense)
