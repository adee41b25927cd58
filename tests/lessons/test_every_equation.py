"""Every equation that Forward, Backward and Explore print is worked out again, for every kind of layer."""

import inspect
import math
import re
from dataclasses import replace

import numpy as np
import pytest

import lcnn_viz as lv
from lcnn_viz import nn
from lcnn_viz.drawing.cnn import pass_view
from lcnn_viz.lessons.backward.scene import backward_scene
from lcnn_viz.lessons.cnn.cases import Case
from lcnn_viz.lessons.explore.lesson import Explore
from lcnn_viz.lessons.forward.scene import forward_scene
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.explaining import Equation, Form, Role
from lcnn_viz.settings.pin import Pin
from lcnn_viz.work.jobs import finish
from tests.nn import test_layer_edges
from tests.nn.test_layer_edges import Square
from tests.readouts import Reader

CASES = test_layer_edges.CASES | {"erf": [nn.Erf()], "reshape": [nn.Reshape((10, 4, 2))]}
NUMBER = r"−?\d+(?:\.\d+)?(?:e[−+]?\d+)?"
BEFORE_A_SUM = re.compile(r": | = |makes it |Then ")
NAMES = re.compile(r"∂L|its score|the sum of|cell \([\d,]+\)$|…")  # A weight's long sum is cut short.
FRACTION = re.compile(r"\d+\.\d+(?:e-?\d+)?")
WORDS = re.compile(r"bias | from \d+ (more|subtotals?)")
FUNCTIONS = {"max": lambda *each: max(each), "exp": math.exp, "ln": math.log, "sqrt": math.sqrt}
SIGNS = str.maketrans({"·": "*", "−": "-", "√": "sqrt", "²": "**2", "½": "0.5", "^": "**"})


def case_of(layers, shape=(5, 4, 4)):
    random = np.random.RandomState(0)
    network = nn.Network(shape, [*layers, nn.Dense(3)], channels=True)
    statistics = [[random.uniform(1, 2, each.shape) for each in arrays] for arrays in network.statistics]
    network = network.with_parameters(random.normal(0, 0.3, network.parameter_count), statistics)
    return Case(network, random.normal(size=shape), ("A", "B", "C"), 0)


def worked_out(sum_written, network):
    """Its value, and how far off the rounding of its numbers can make that."""
    functions = dict(FUNCTIONS)
    for n, layer in enumerate(network.layers):
        if layer.role is Role.ACTIVATION:
            sum_written = sum_written.replace(f"{layer.title}(", f"f{'_' * n}(")
            functions[f"f{'_' * n}"] = lambda x, layer=layer: layer.value(np.array([float(x)]))[0]
    code = WORDS.sub("", sum_written).translate(SIGNS)
    numbers = [float(each) for each in FRACTION.findall(code)]
    places = iter(range(len(numbers)))
    value = eval(f"lambda x: {FRACTION.sub(lambda _: f'x[{next(places)}]', code)}", functions)
    nudged = (value(numbers * (1 + 5e-4 * one)) for one in np.eye(len(numbers)))
    return value(numbers), sum(abs(each - value(numbers)) for each in nudged)


def results_of(lines, network):
    """The right side of each equation, which must follow from its left side."""
    results = []
    for line in lines:
        for match in re.finditer(rf" = ({NUMBER})(?=$|\.(?!\d)|,| +\()", line):
            left, right = BEFORE_A_SUM.split(line[: match.start()])[-1], float(match[1].translate(SIGNS))
            if not NAMES.search(left):
                value, rounding = worked_out(left, network)
                assert abs(value - right) <= rounding + 6e-4 * abs(right) + 1e-12, line
                results.append(right)
    return results


def some(size):
    return sorted({0, size // 3, size // 2, size - 1})


def check_forward_and_backward(case):
    """The stages with no level, which only flatten, are left out."""
    network, forward = case.network, case.forward
    shown = [k for k, stage in enumerate(forward.stages, 1) if not pass_view.only_flattens(stage)]
    firsts = dict(zip(shown, np.cumsum([0, *(network.sizes[k] for k in shown)]), strict=False))
    ahead, back = (Reader(draw(case), whole=True) for draw in (forward_scene, backward_scene))
    for reader in ahead, back:
        for kind in {"stage", "filter"} & reader.kinds.keys():
            for index in range(reader.count(kind)) if kind == "stage" else some(reader.count(kind)):
                results_of(reader.lines(kind, index), network)
    for k in 0, *shown:
        for number in some(network.sizes[k]):
            selection = ("neuron", firsts[k] + number) if k else ("input", number)
            lines, gradient = back.lines(*selection), case.backward.gradients[k][number, 0]
            unwritten = gradient == 0 and "No gradient reaches it" in lines[-1]
            assert results_of(lines, network) == [pytest.approx(gradient, 6e-4, 1e-12)] or unwritten, lines
            if not k:
                continue
            lines, value = ahead.lines(*selection), forward.values[k][number, 0]
            if network.layers[k - 1].form is Form.OPAQUE:
                assert " = " not in "".join(lines)
            else:
                assert results_of(lines, network) == [pytest.approx(value, 6e-4, 1e-12)], lines


def check_explore(case):
    network, lesson = case.network, Explore.of_trace(lv.trace(case.network, case.tensor[None]))
    last = len(network.layers) - 1  # That of the layers under test.
    for direction, k in ("forward", last), ("backward", network.reads[last - 1][0]):
        chosen = lesson.changed(direction=direction).at(Neuron(k, network.sizes[k] // 3))
        reader = Reader(scene := finish(chosen.for_scene().build()), whole=True)
        lines = reader.lines(*scene.find(chosen.pin))
        results = results_of(lines, network)
        if direction == "forward" and network.layers[k - 1].form is Form.OPAQUE:
            assert not results
        elif direction == "forward" and not network.layers[k - 1].copies:
            value = case.forward.values[k][network.sizes[k] // 3, 0]
            assert pytest.approx(value, 6e-4, 1e-12) in results, lines
        for edge in some(reader.count("edge")) if reader.count("edge") else ():
            results_of(reader.lines("edge", edge), network)


def test_every_kind_of_layer_is_among_the_cases():
    tested = {type(layer) for layers in CASES.values() for layer in case_of(layers).network.layers}
    ours = (kind for kind in nn.Layer.kinds.values() if kind.__module__.startswith("lcnn_viz."))
    whole = {kind for kind in ours if hasattr(kind, "title") and not inspect.isabstract(kind)}
    assert {kind for kind in whole - tested if kind.form is not Form.OPAQUE} == set()


@pytest.mark.parametrize("name", CASES)
def test_every_printed_equation_holds(name):
    check_forward_and_backward(case := case_of(CASES[name]))
    check_explore(case)


class SquareAsASum(Square):
    """The fault that Explore once had: a slope was taken for a weight."""

    form = Form.SUM

    def equation(self, stage, outputs):
        return Equation("{terms}")


class WrongSlopes(nn.Tanh):
    def slopes(self, stage):
        return 1.01 * super().slopes(stage)


@pytest.mark.parametrize(
    ("layer", "check"),
    [
        (SquareAsASum(), check_forward_and_backward),
        (SquareAsASum(), check_explore),
        (WrongSlopes(), check_forward_and_backward),
    ],
)
def test_a_planted_fault_is_found(layer, check):
    with pytest.raises(AssertionError, match=" = "):
        check(case_of([layer]))


@pytest.mark.parametrize("draw", [forward_scene, backward_scene])
def test_a_large_network_says_the_same_of_whatever_is_pinned(draw, monkeypatch):
    layers = [nn.Convolution(2, 2, padding=1), nn.ReLU(), nn.MaxPool(2), nn.Convolution(2, 2), nn.Flatten()]
    case = replace(case_of(layers), holes=np.arange(80).reshape(5, 4, 4) == 7)
    small = Reader(draw(case))
    monkeypatch.setattr(pass_view, "SENT_EDGES", 0)
    for kind in "neuron", "input", "filter":
        for index in some(small.count(kind) - 3):
            large = Reader(scene := draw(case, pin=Pin(kind, number=index + 1)))
            assert kind in scene.asks and large.lines(kind, index) == small.lines(kind, index)
            assert large.marked(kind, index, "Input T") == small.marked(kind, index, "Input T")
    assert all(large.lines("stage", n) == small.lines("stage", n) for n in range(small.count("stage")))
    assert "Click it" in " ".join(large.lines("neuron", 8))
    if draw is forward_scene:  # It lights at once.
        assert large.marked("neuron", 8, "Input T") == small.marked("neuron", 8, "Input T") != []
