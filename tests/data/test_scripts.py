import subprocess
import sys

import numpy as np
import pytest

import lcnn_viz as lv
from lcnn_viz.lessons.scripts import VALUES_FILE, numpy_script, torch_script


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


@pytest.mark.parametrize(("write", "ranks"), [(numpy_script, 5), (torch_script, 3)])
def test_scripts_reproduce_the_maps_and_the_sop_neurons(write, ranks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(40):
        tensor, filters, padding, dilation = random_case(seed, seed % ranks + 1)
        network = lv.PartialNetwork(tensor.shape, filters, 1, padding, dilation)
        script = write(tensor, network)
        (tmp_path / VALUES_FILE).write_bytes(script.values_file())
        exec(script.code, names := {})
        np.testing.assert_allclose(names["sop"], network.sop(tensor), atol=1e-12)
        for made, expected in zip(
            names["maps"], lv.feature_maps(tensor, filters, 1, padding, dilation), strict=True
        ):
            np.testing.assert_allclose(made, expected, atol=1e-12, strict=True)


def test_a_small_script_runs_alone(tmp_path):
    script = numpy_script(np.arange(1, 10).reshape(3, 3), lv.PartialNetwork((3, 3), [[[1, 2], [3, 4]]]))
    done = subprocess.run([sys.executable, "-c", script.code], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "[[37. 47.]\n [67. 77.]]\n"


def test_a_large_input_keeps_the_script_short():
    script = numpy_script(np.ones((200, 200)), lv.PartialNetwork((200, 200), [np.eye(3)]))
    assert list(script.stored) == ["T"]
    assert len(script.code) < 1500


def test_pytorch_stops_at_rank_three():
    ones = np.ones((1, 1, 1, 1))
    with pytest.raises(lv.InputError, match="at most 3"):
        torch_script(ones, lv.PartialNetwork(ones.shape, [ones]))
