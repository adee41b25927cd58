import re

import numpy as np
import pytest

from lcnn_viz.core.words import number_text
from lcnn_viz.lessons.convolution.lesson import EXAMPLES
from lcnn_viz.lessons.network.lesson import NetworkLesson
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.work.jobs import finish
from tests.oracles import random_query

GRAPH = "42 input neurons"


def named_neurons(readout):
    return {int(n) - 1: omega for n, omega in re.findall(r"(\d+) \((?:ω = )?([^\s,]+?)\)", readout)}


def edges_drawn(lesson):
    """Counted in Plotly's own drawing."""
    return lesson.page.locator(".figure .js-line").count()


def test_neurons_edges_and_w_are_linked(app):
    lesson = app(f"network?{EXAMPLES['Example 2']}")
    assert "sop neuron 9 is window (4,2)" in lesson.readout
    assert list(named_neurons(lesson.readout)) == [15, 16, 21, 22, 27, 28]
    assert lesson.lit(GRAPH) == [15, 16, 21, 22, 27, 28, 42 + 8]
    lesson.sent.clear()
    lesson.point(GRAPH, 15)
    assert list(named_neurons(lesson.readout)) == lesson.lit("Feature map") == [2, 3, 7, 8]
    lesson.point("Wᵀ", 8 + 15 * 21)
    assert "Edge from input neuron 22 to sop neuron 9" in lesson.readout
    assert "filter cell (1,2)" in lesson.readout
    assert lesson.lit("Input T") == [21]
    lesson.point("Wᵀ", 14)
    assert "No edge joins input neuron 1 to sop neuron 15" in lesson.readout
    lesson.page.mouse.move(*np.mean([lesson.place(GRAPH, 0), lesson.place(GRAPH, 42)], axis=0))
    assert "Edge from input neuron 1 to sop neuron 1" in lesson.readout
    lesson.point("Filter F", 0)
    assert lesson.lit("Input T") == sorted(row + 6 * column for row in range(5) for column in (0, 2, 4))
    assert lesson.sent == []


def test_a_weight_of_0_loses_its_edges(app):
    lesson = app("network")
    assert edges_drawn(lesson) == 90
    lesson.type_over("Filter F", 2, "0")
    lesson.expect("is 0, so its 15 connections have no edges")
    assert edges_drawn(lesson) == 75


def test_example_3_names_every_edge_of_its_neuron(app):
    lesson = app(f"network?{EXAMPLES['Example 3']}")
    weights = numbers_of(NetworkLesson.from_query(EXAMPLES["Example 3"]).convolution).network.weights
    for j in (651, 652):
        column = weights[:, [j]]
        assert f"sop neuron {j + 1} is" in lesson.readout
        assert named_neurons(lesson.readout) == dict(
            zip(column.indices, map(number_text, column.data), strict=True)
        )
        lesson.press("ArrowRight")
    lesson.point("Input neurons above", 0)
    assert f"Edge from input neuron {weights[:, [653]].indices[0] + 1} to sop neuron 654" in lesson.readout


@pytest.mark.parametrize("rank", range(1, 7))
def test_readouts_are_the_rows_and_columns_of_w(offline, rank):
    random = np.random.RandomState(rank)
    for count in (1, 2, 3):
        settings = NetworkLesson.from_query(query := random_query(random, rank, count))
        given = numbers_of(settings.convolution)
        dense, sop = given.network.weights.toarray(), given.network.sop(given.tensor)
        lesson = offline(finish(settings.build()))
        for kind, matrix in (("window", dense.T), ("cell", dense)):
            for n in random.randint(len(matrix), size=4):
                lesson.choose(kind, n)
                expected = {other: number_text(matrix[n, other]) for other in np.flatnonzero(matrix[n])}
                assert named_neurons(lesson.readout) == expected, query
                assert kind == "cell" or f"Its value is {number_text(sop[n])} " in lesson.readout, query


def test_eight_filters_leave_the_readout_on_screen_and_a_small_fan_can_be_pointed_at(app):
    lesson = app("network?shape=6,7&filter=2,3;2,2;3,3;1,2;2,1;3,2;1,1;6,7&window=1,1")
    readout = lesson.readout_element.bounding_box()
    assert readout["y"] + readout["height"] <= lesson.page.viewport_size["height"]
    places = lesson.lit("Input neurons above")[:6]
    for place, neuron in zip(places, (1, 2, 7, 8, 13, 14), strict=True):
        lesson.point("Input neurons above", place)
        assert f"Edge from input neuron {neuron} to sop neuron 1:" in lesson.readout


def test_predict_hides_what_an_edge_adds(app):
    lesson = app("network?data=1,2:7,1;1,1:-6&at=edge:1&predict=1")
    assert "It adds 7·(−6) = ? " in lesson.readout
    lesson.press("ArrowRight")
    assert "It adds 7·(−6) = −42 " in lesson.readout
