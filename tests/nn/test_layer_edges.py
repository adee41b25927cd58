"""Every layer's edges against its whole Jacobian, and its equation against its values."""

import math

import numpy as np
import pytest

from lcnn_viz import nn
from lcnn_viz.core.filters import Filter
from lcnn_viz.nn.architecture import KINDS, read_layers
from lcnn_viz.nn.explaining import Form


class Square(nn.Layer):
    title = "square"

    def forward(self, inputs, weights):
        return inputs**2, None

    def backward(self, stage, gradient):
        return 2 * stage.inputs * gradient


def linked(text):
    return [step.node() for step in read_layers(text)]


SPELT = {"conv": "conv:3", "add": "add@0,0", "mul": "tanh;mul@0,1", "cat": "cat@0,0", "sub": "tanh;sub@0,1"}
CASES = {kind: linked(SPELT.get(kind, kind)) for kind in KINDS} | {
    text: linked(text)
    for text in (
        "conv:6,2x1,2x3,1,2",
        "conv:2,1,3,2,1,2,reflect",
        "conv:4,0x1,3,1,4,1,circular",
        "tconv:2,2,3x2,1,1,2",
        "max:3,2,1",
        "mean:3,2,1",
        "max:2/3/1/2",
        "max:2/3/1/2;up:2x1",
        "adaptive:3x2",
        "adaptivemax:3",
        "globalmean;mul@0,1,0",
        "flat;softmax",
        "flat;norm",
        "layernorm:2",
        "prelu:1",
    )
}
HOLES = np.arange(16).reshape(2, 2, 4) % 3 == 0
CHOSEN = np.arange(12).reshape(4, 3) % 2 == 0
CASES |= {
    "banks": [nn.Convolution([Filter(HOLES + 1.0, holes=HOLES), Filter(HOLES, chosen=CHOSEN), HOLES[:1]])],
    "no bias": [nn.Convolution(2, bias=False), nn.Dense(2, bias=False)],
    "uncounted padding": [nn.MeanPool(3, 2, 1, ceil=True, count_padding=False)],
    "padded with 5": [nn.Pad([(2, -1), (0, 1)], value=5)],
    "channels": [nn.TakeChannels([3, 0, 3])],
    "pixel shuffle": [nn.PixelShuffle()],
    "even response norm": [nn.LocalResponseNorm(2, 0.5)],
    "power": [nn.Sigmoid(), nn.Power(-0.5)],
    "crop": [nn.Crop([(-1, 0), (0, -2)])],
    "take": [nn.Take([3, 0, 0])],
    "scale": [nn.Scale([1, 2, 3, 4], [0, 1, 0, 2])],
    "keras": [nn.Flatten("keras")],
    "end to end": [nn.Node(nn.Concatenate(1), (0, 0))],
    "a user's own": [Square()],
}
cases = pytest.mark.parametrize("case", CASES)


def last_stage(layers):
    random = np.random.RandomState(0)
    network = nn.Network((5, 4, 4), layers, channels=True)
    statistics = [[random.uniform(1, 2, each.shape) for each in arrays] for arrays in network.statistics]
    network = network.with_parameters(random.normal(size=network.parameter_count), statistics)
    return network.forward(random.normal(size=network.shape)).stages[-1]


def rows(edges):
    return sorted(zip(*(column.tolist() for column in edges if column is not None), strict=True))


@cases
def test_the_edges_are_the_jacobian_from_either_end(case):
    stage = last_stage(CASES[case])
    layer, inputs, outputs = stage.layer, np.arange(len(stage.inputs)), np.arange(len(stage.outputs))
    entering, leaving = layer.edges_into(stage, outputs), layer.edges_from(stage, inputs)
    assert len(entering.inputs) <= layer.edge_count
    assert (np.diff(entering.outputs) >= 0).all() and (np.diff(leaving.inputs) >= 0).all()
    assert rows(leaving) == rows(entering.keep(entering.inputs >= 0))

    found = np.zeros((len(outputs), len(inputs)))
    np.add.at(found, (leaving.outputs, leaving.inputs), leaving.slopes)
    jacobian = [layer.backward(stage, one[:, None])[:, 0] for one in np.eye(len(outputs))]
    np.testing.assert_allclose(found, jacobian, atol=1e-12)

    for some in np.array([1]), np.array([0, 1, len(outputs) - 1])[1 + (len(outputs) < 3) :], outputs[:0]:
        assert rows(layer.edges_into(stage, some)) == rows(entering.keep(np.isin(entering.outputs, some)))
        assert rows(layer.edges_from(stage, some)) == rows(leaving.keep(np.isin(leaving.inputs, some)))
    if entering.weights is not None:
        assert (np.concatenate(stage.weights, axis=None)[entering.weights] == entering.slopes).all()


@cases
def test_the_equation_gives_the_value(case):
    stage = last_stage(CASES[case])
    layer, outputs = stage.layer, np.arange(len(stage.outputs))
    equation, edges = layer.equation(stage, outputs), layer.edges_into(stage, outputs)
    assert (equation is None) == (layer.form is Form.OPAQUE) == (case == "a user's own")
    values = np.append(stage.inputs[:, 0], 0)
    functions = {
        "max": lambda *each: max(each),
        "min": min,
        "exp": math.exp,
        "ln": math.log,
        "sqrt": math.sqrt,
    }
    functions["f"] = lambda x: layer.value(np.array([x]))[0]
    for output in outputs if equation else ():
        entering, wanted = edges.keep(edges.outputs == output), pytest.approx(stage.outputs[output, 0])
        pairs = zip(values[entering.inputs], entering.slopes, strict=True)
        terms = equation.joint.join(equation.term.format(x=f"({x})", slope=slope) for x, slope in pairs)
        numbers = {name: each[output] for name, each in equation.numbers.items()}
        assert "{" not in equation.note.format(**numbers)
        text = equation.text.format(terms=terms or 0, **numbers).replace(f"{layer.title}(", "f(")
        assert (
            eval(
                text.translate(str.maketrans({"·": "*", "−": "-", "√": "sqrt", "²": "**2", "^": "**"})),
                functions,
            )
            == wanted
        )
        if layer.form in (Form.SUM, Form.MAXIMUM):
            assert values[entering.inputs] @ entering.slopes + numbers.get("bias", 0) == wanted


def test_a_filters_cells_and_window():
    stage = last_stage(linked("conv:2,1,2x1,1x0,2"))
    edges = stage.layer.edges_into(stage, np.array([24]))
    assert stage.layer.window(24) == ((2, 1), range(2, 4))
    assert (edges.inputs.tolist(), edges.cells.tolist()) == ([-1, 40, -1, 60], [0, 1, 2, 3])
    assert stage.layer.filter_places()[1].ravel().tolist() == [5, 7, 6, 8]


def test_batch_norms_peers_are_its_channel():
    peers = last_stage(linked("norm")).layer.peers
    assert peers.members[peers.sets[25]].tolist() == list(range(20, 40))


def test_a_subclass_with_its_own_forward_inherits_no_equation():
    class Twice(nn.Flatten):
        def forward(self, inputs, weights):
            return 2 * inputs, None

        def backward(self, stage, gradient):
            return 2 * gradient

    stage, first = last_stage([Twice()]), np.array([0])
    assert stage.layer.form is Form.OPAQUE and stage.layer.equation(stage, first) is None
    assert stage.layer.edges_into(stage, first).slopes.tolist() == [2]
