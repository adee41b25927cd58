import json
from dataclasses import dataclass

import numpy as np
import pytest

from lcnn_viz import Filter, InputError, nn


@dataclass(eq=False)
class Scale(nn.Layer):
    title = "scale"
    by: float

    def forward(self, inputs, weights):
        return self.by * inputs, None

    def backward(self, stage, gradient):
        return self.by * gradient


MASKED = np.ma.array([[1, 2], [3, 4]], mask=[[0, 1], [0, 0]])
FILTERS = [MASKED, Filter(MASKED, stride=2), Filter(np.ones((1, 6)), chosen=np.eye(7, 3))]
LAYERS = [
    *(nn.Convolution(FILTERS, padding=((1, 1), 1)), nn.ReLU(), Scale(0.1), nn.Upsample(2)),
    *(nn.MaxPool([nn.Pool(2), nn.Pool((3, 2), 1), nn.Pool(2, padding="same")]), nn.Flatten(), nn.Dense(3)),
]
NETWORK = nn.Network((5, 6), LAYERS, nn.SquaredError(), seed=5)


def test_a_network_comes_back_to_the_last_bit():
    loaded, tensor = nn.load_network(nn.save_network(NETWORK)), np.arange(30).reshape(5, 6)
    assert np.array_equal(loaded.parameters, NETWORK.parameters)
    assert loaded.forward(tensor).loss(1) == NETWORK.forward(tensor).loss(1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "format version 3"),
        ({"format": "other"}, "not a network"),
        ({"parameters": [1, 2]}, "parameters, not 2"),
        ({"parameters": [float("nan")]}, "must be finite"),
        ({"layers": [{"kind": "Magic"}]}, "unknown kind 'Magic'"),
        ({"layers": [{"kind": "Dense", "colour": 1}]}, "damaged"),
        ({"layers": [{"kind": "Dense", "neurons": 10**12}]}, "the limit is"),
        ({"shape": [10**6, 10**6]}, "the limit is"),
    ],
)
def test_refusals(change, message):
    one = {"reads": [[-1]], "names": [""]} if "layers" in change else {}
    with pytest.raises(InputError, match=message):
        nn.load_network(json.dumps(json.loads(nn.save_network(NETWORK)) | one | change).encode())


@pytest.mark.parametrize("file", [b"", b"\x80\x04", b"[]", b"3", b"[" * 100_000, b'{"format"'], ids=len)
def test_other_files(file):
    with pytest.raises(InputError, match="not a network"):
        nn.load_network(file)


def test_an_own_layer_is_never_taken_for_ours_of_the_same_name():
    both = nn.load_network(nn.save_network(nn.Network((2,), [Scale(3), nn.Scale(2, 1)])))
    assert [type(each) for each in both.layers] == [Scale, nn.Scale]
    old = json.loads(nn.save_network(nn.Network((2,), [nn.ReLU()]))) | {"version": 1}
    loaded = nn.load_network(json.dumps(old | {"layers": [{"kind": "Scale", "by": 3}]}).encode())
    assert type(loaded.layers[0]) is Scale
    with pytest.raises(InputError, match="Import its class first"):
        nn.load_network(json.dumps(old | {"layers": [{"kind": "Dropout"}]}).encode())
