"""Outlines and rings, which the browser's tests cannot read back from pixels, against plain loops."""

import itertools
import operator

import numpy as np
import pytest

from lcnn_viz.core.notation import PAPER
from lcnn_viz.lessons.catalogue import lesson_at
from lcnn_viz.player import Expr
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.work.jobs import finish
from tests.oracles import cells_of, connections, random_query, starts_of


def gather(table, places):
    known = (places >= 0) & (places < len(table))
    return np.append(table, np.nan)[np.where(known, places, -1).astype(int)]


OPERATIONS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "quotient": operator.floordiv,
    "remainder": operator.mod,
    "less": operator.lt,
    "atMost": operator.le,
    "equal": operator.eq,
    "gather": gather,
    "where": lambda test, a, b: np.where(np.nan_to_num(test), a, b),
    "keep": lambda values, test: np.extract(*np.broadcast_arrays(np.nan_to_num(test), values)),
    "unique": np.unique,
    "head": lambda values, count: values[: int(count[0])],
    "span": lambda count: np.arange(count[0]),
    "size": len,
}


def followed(value, selected, known):
    """What the player makes of a numeric look-up."""
    if not isinstance(value, Expr):
        return np.array([value], float)
    if value not in known:
        if value.operation == "variable":
            found = selected[value.arguments[0].removeprefix("selected ")]
        elif value.operation == "table":
            found = value.arguments[0]
        else:
            found = OPERATIONS[value.operation](*(followed(a, selected, known) for a in value.arguments))
        known[value] = np.array(found, float, ndmin=1)
    return known[value]


def marked(scene, kind, index, look, title):
    """The cells of one panel that a selection marks in this way. A box is its two corners."""
    (part,) = (each for each in scene.kinds[kind].parts if 0 <= index - each.first < each.count)
    found = set()
    for mark in part.marks:
        if (
            mark.look == look
            and isinstance(mark.panel.title, str)
            and PAPER.worded(mark.panel.title).startswith(title)
        ):
            cells = followed(mark.cells, {kind: index}, {}).tolist()
            if look == "box":
                cells = zip(cells, followed(mark.ends, {kind: index}, {}).tolist(), strict=True)
            found.update(cells)
    return found


def corners(windows):
    """Each window's first and last cell, as 0-based indices of the padded input."""
    starts = starts_of(windows.shape, windows.filter_shape, windows.stride, windows.padding, windows.dilation)
    number = {cell: i for i, cell in enumerate(cells_of(windows.padded_shape))}
    reach = (np.array(windows.filter_shape) - 1) * windows.dilation
    before = np.array(windows.padding)[:, 0]
    firsts = (first[::-1] + before for first in itertools.product(*starts[::-1]))
    return [(number[tuple(first)], number[tuple(first + reach)]) for first in firsts]


def random_case(page, seed):
    settings = lesson_at(f"{page}?{random_query(np.random.RandomState(seed), seed % 4 + 1)}")
    numbers = numbers_of(settings.convolution)
    (placed,), (spec,) = numbers.network.filters, numbers.filters
    joined = connections(numbers.tensor.shape, spec, placed.windows.padding, placed.windows.dilation)
    return settings, placed, joined


@pytest.mark.parametrize("seed", range(12))
def test_windows_are_outlined_from_corner_to_corner(seed):
    settings, placed, joined = random_case("windows", seed)
    scene, boxes = finish(settings.build()), corners(placed.windows)
    for j, window in enumerate(placed.kept):
        assert marked(scene, "window", j, "box", "Input T") == {boxes[window]}
        assert marked(scene, "window", j, "ring", "Feature map") == {window}
    for cell in range(scene.kinds["cell"].count):
        readers = [(placed.kept[j], u) for i, j, u in joined if i == cell]
        assert marked(scene, "cell", cell, "box", "Input T") == {boxes[window] for window, _ in readers}
        assert marked(scene, "cell", cell, "ring", "Filter F") == {u for _, u in readers}


@pytest.mark.parametrize("seed", range(12))
def test_a_neurons_edges_are_ringed_in_the_input_and_in_w(seed):
    settings, placed, joined = random_case("network", seed)
    scene, omega = finish(settings.build()), placed.values.ravel(order="F")
    for sop in range(placed.size):
        inputs = {i for i, j, u in joined if j == sop and omega[u]}
        assert marked(scene, "window", sop, "ring", "Input T") == inputs
        assert marked(scene, "window", sop, "ring", "W") == {sop + i * placed.size for i in inputs}


def test_a_window_is_outlined_on_the_photograph():
    settings = lesson_at("picture?side=14&strides=2,3")
    scene = settings.scene()
    boxes = [box for each in settings.numbers()[1].filters for box in corners(each.windows)]
    assert [marked(scene, "sop", j, "box", "Picture T") for j in range(len(boxes))] == [{b} for b in boxes]
