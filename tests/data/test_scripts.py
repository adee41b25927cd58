import subprocess
import sys
from io import BytesIO

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import lcnn_viz as lv
from lcnn_viz.core.notation import PAPER, PYTORCH
from lcnn_viz.data.readers import read_bytes
from lcnn_viz.lessons.convolution.results import convolution_plan, convolution_results
from lcnn_viz.lessons.scripts import VALUES_FILE


def random_case(seed, rank):
    random = np.random.RandomState(seed)
    tensor = random.randn(*random.randint(5, 8, rank))
    padding, dilation = random.randint(0, 3, (rank, 2)).tolist(), random.randint(1, 3, rank).tolist()
    filters = []
    for _ in range(random.randint(1, 4)):
        values, stride = random.randn(*random.randint(1, 4, rank)), random.randint(0, 4, rank).tolist()
        counts = lv.PowerTensor(tensor.shape, values.shape, stride, padding, dilation).counts
        chosen = random.rand(*counts) < 0.7 if random.rand() < 0.5 else None
        filters.append(lv.Filter(values, stride, random.rand(*values.shape) < 0.2, chosen))
    return tensor, filters, padding, dilation


def numpy_script(tensor, network):
    return convolution_plan(tensor, network, PAPER).script("NumPy")


@pytest.mark.parametrize(("library", "ranks"), [("NumPy", 5), ("PyTorch", 3)])
def test_scripts_reproduce_the_maps_and_the_sop_neurons(library, ranks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(40):
        tensor, filters, padding, dilation = random_case(seed, seed % ranks + 1)
        network = lv.PartialNetwork(tensor.shape, filters, 1, padding, dilation)
        script = convolution_plan(tensor, network, PAPER).script(library)
        (tmp_path / VALUES_FILE).write_bytes(script.values_file())
        exec(script.code, names := {})
        np.testing.assert_allclose(names["sop"], network.sop(tensor), atol=1e-12)
        for made, expected in zip(
            names["maps"], lv.feature_maps(tensor, filters, 1, padding, dilation), strict=True
        ):
            np.testing.assert_allclose(made, expected, atol=1e-12, strict=True)


def test_a_small_script_runs_alone(tmp_path):
    script = numpy_script(np.arange(1.0, 10).reshape(3, 3), lv.PartialNetwork((3, 3), [[[1, 2], [3, 4]]]))
    done = subprocess.run([sys.executable, "-c", script.code], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "[[37. 47.]\n [67. 77.]]\n"


def test_a_large_input_keeps_the_script_short():
    script = numpy_script(np.ones((200, 200)), lv.PartialNetwork((200, 200), [np.eye(3)]))
    assert list(script.stored) == ["T"]
    assert len(script.code) < 2000


def test_pytorch_stops_at_rank_three():
    ones = np.ones((1, 1, 1, 1))
    assert convolution_plan(ones, lv.PartialNetwork(ones.shape, [ones]), PAPER).libraries == ["NumPy"]


@pytest.mark.parametrize("seed", range(8))
def test_in_pytorchs_notation_the_script_and_the_files_have_its_layout(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tensor, filters, padding, dilation = random_case(seed, seed % 4 + 1)
    network = lv.PartialNetwork(tensor.shape, filters, 1, padding, dilation)
    files, plan = convolution_results(tensor, network, PYTORCH)
    script = plan().script(plan().libraries[-1])
    (tmp_path / VALUES_FILE).write_bytes(script.values_file())
    exec(script.code, names := {})

    def saved(thing, form=0):
        return BytesIO(files[thing][form].make())

    x = np.load(saved("Input {T|x}"))
    assert x.shape == (*tensor.shape[:1:-1], *tensor.shape[:2]) and np.array_equal(x, names["x"])
    assert np.array_equal(np.load(saved("Filter F0")), names["F0"])
    assert np.array_equal(read_bytes(saved("Input {T|x}", 1).read()).values, tensor)
    maps = [np.load(saved(f"Feature map {n}")) for n in range(len(filters))]
    y = np.concatenate([each.flatten() for each in maps])
    np.testing.assert_allclose(names["sop"], y, atol=1e-12)
    weights = sparse.load_npz(saved("Weights W"))
    np.testing.assert_allclose(weights.T @ x.flatten(), y, atol=1e-12)
    if tensor.ndim < 3:
        edges = nx.read_graphml(saved("The graph")).edges(data="weight")
        assert all(weights[int(i[1:]), int(j[1:])] == omega for i, j, omega in edges)
