import numpy as np
import pytest
from playwright.sync_api import expect

import lcnn_viz as lv
from lcnn_viz.core.words import cell_text, number_text
from lcnn_viz.lessons.convolution.lesson import EXAMPLES
from lcnn_viz.lessons.indices.lesson import Indices
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.work.jobs import finish
from tests.oracles import random_query


def test_a_cell_its_index_and_the_way_back(app):
    lesson = app("indices?shape=6,7&cell=4,3")
    assert "Input cell (4,3) has index 16" in lesson.readout
    assert "1 + (4 − 1)·1 + (3 − 1)·6 = 1 + 3 + 12 = 16" in lesson.readout
    assert "⌊15 / 1⌋ mod 6 + 1 = 4, ⌊15 / 6⌋ mod 7 + 1 = 3" in lesson.readout
    assert lesson.lit("Flat vector") == [15]
    lesson.point("Flat vector", 41)
    assert "(6,7) has index 42" in lesson.readout
    lesson.page.get_by_role("button", name="Row-major").click()
    lesson.expect("(4,3) has index 24")
    lesson.page.get_by_role("button", name="From 0").click()
    lesson.expect("(3,2) has index 23")
    lesson.set("Find the cell with index", 8)
    lesson.expect("(1,1) has index 8")
    lesson.set("Find the cell with index", 42)
    expect(lesson.alerts).to_contain_text("from 0 to 41")


def test_row_major_keeps_the_cell_that_was_stepped_to(app):
    lesson = app("indices?shape=6,7")
    lesson.press("ArrowRight", "ArrowRight")
    lesson.push("Row-major")
    lesson.expect("(3,1) has index 15")


def test_the_examples_windows_are_sets_of_indices(offline):
    for name, text in (("Example 2", "16, 17, 22, 23, 28, 29"), ("Example 3", "from 372781 to 394987")):
        settings = Indices.from_query(EXAMPLES[name])
        scene = finish(settings.build())
        scene.pin = settings.pin
        assert text in offline(scene).readout


@pytest.mark.parametrize("numbering", ["cells", "padded", "windows", "filter", "sop"])
def test_every_numbering_agrees_with_numpy_and_so_does_the_code_on_show(offline, numbering):
    random = np.random.RandomState(0)
    for rank, order, base in [(1, "F", 1), (2, "C", 0), (2, "F", 1), (3, "C", 1), (4, "F", 0), (6, "C", 1)]:
        query = f"{random_query(random, rank, 2)}&numbering={numbering}&order={order}&base={base}"
        settings = Indices.from_query(query)
        given = numbers_of(settings.convolution)
        padding, dilation = settings.convolution.padding, settings.convolution.dilation
        whole = [lv.Filter(each.values, each.stride, each.holes) for each in given.filters]
        maps = lv.feature_maps(given.tensor, whole, padding=padding, dilation=dilation)
        maps = [(values, each.chosen) for values, each in zip(maps, given.filters, strict=True)]
        boxes = {
            "cells": [(given.tensor, None)],
            "padded": [(np.pad(given.tensor, padding), None)],
            "filter": [(given.network.filters[0].values, None)],
            "windows": maps[:1],
            "sop": maps,
        }[numbering]
        in_order = [
            (values, cell)
            for values, chosen in boxes
            for cell in sorted(np.ndindex(values.shape), key=lambda c: c[::-1] if order == "F" else c)
            if chosen is None or chosen[cell]
        ]
        scene = finish(settings.build())
        lesson = offline(scene)
        for place in random.randint(len(in_order), size=3):
            lesson.choose(next(iter(scene.kinds)), place)
            values, cell = in_order[place]
            assert f"{cell_text(i + base for i in cell)} has index {place + base}" in lesson.readout, query
            assert lesson.lit("Flat vector") == [place], query
            hole = numbering == "filter" and given.network.filters[0].holes[cell]
            assert lesson.labels("Flat vector")[place] == ("×" if hole else number_text(values[cell])), query
            forth, back = (eval(code) for code in lesson.page.locator(".code").all_text_contents())
            assert (forth, back) == (np.ravel_multi_index(cell, values.shape, order=order) + base, cell), (
                query
            )


def test_predict_does_not_light_the_cells_place_in_the_vector(app):
    lesson = app("indices?shape=6,7&cell=4,3&predict=1")
    assert "16" not in lesson.readout
    assert lesson.lit("Flat vector") == []
    lesson.press("ArrowRight")
    assert "has index 16" in lesson.readout
    assert lesson.lit("Flat vector") == [15]
