import itertools
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import lcnn_viz as lv
from lcnn_viz.core.words import cell_text, number_text
from lcnn_viz.lessons.convolution.lesson import EXAMPLES
from lcnn_viz.lessons.windows.lesson import Windows
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.work.jobs import finish
from tests.oracles import connections, random_query


def numbers(query):
    return numbers_of(Windows.from_query(query).convolution)


def test_example_2_opens_paused_on_its_window_and_steps_without_the_server(app):
    lesson = app(f"windows?{EXAMPLES['Example 2']}", clock=True, reduced_motion="no-preference")
    given = numbers(EXAMPLES["Example 2"])
    (feature_map,) = lv.feature_maps(given.tensor, given.filters)
    lesson.let_time_pass()
    assert "Window (4,2), number 9 of 15" in lesson.readout
    assert "4:5 × 3:5" in lesson.readout
    assert "16, 17, 22, 23, 28, 29" in lesson.readout
    assert lesson.lit("Input T") == [15, 16, 21, 22, 27, 28]

    lesson.sent.clear()
    for number in (10, 11):
        lesson.press("ArrowRight")
        window = lv.cell_at(number, (5, 3))
        assert f"Window {cell_text(window)}, number {number} of 15" in lesson.readout
        assert f"= {number_text(feature_map[window[0] - 1, window[1] - 1])} " in lesson.readout
    lesson.press("ArrowLeft")
    assert "number 10 of" in lesson.readout
    lesson.point("Feature map", 0)
    assert "Window (1,1)" in lesson.readout
    lesson.page.get_by_label("Position").fill("15")
    assert "Window (5,3)" in lesson.readout
    lesson.page.get_by_label("Play", exact=True).click()
    lesson.expect("number 2 of")
    assert lesson.sent == []


def test_example_1_plays_by_itself_until_the_pointer_takes_over(app):
    lesson = app("windows", clock=True, reduced_motion="no-preference")
    lesson.expect("number 2 of 15")
    lesson.point("Feature map", 7)
    lesson.let_time_pass()
    assert "number 8 of 15" in lesson.readout


def test_example_3_is_one_click_and_shows_the_slices_that_its_window_touches(app):
    lesson = app("windows")
    lesson.page.get_by_role("button", name="Example 3").click()
    lesson.expect("Window (4,7,2,5), number 652 of 864")
    for fact in ("19:21 × 19:22 × 8:12 × 21:22", "372781", "394987"):
        assert fact in lesson.readout
    windows = lv.PowerTensor((26, 37, 19, 28), (3, 4, 5, 2), (6, 3, 7, 5))
    assert lesson.lit("Input T") == [i - 1 for i in windows.linear_indices((4, 7, 2, 5))]
    lesson.point("axis 3", 16)
    assert "Window (4,7,3,5)" in lesson.readout
    assert lesson.lit("Input T") == [i - 1 for i in windows.linear_indices((4, 7, 3, 5))]
    flat = numbers(EXAMPLES["Example 3"]).tensor.ravel(order="F")
    assert all(label == number_text(flat[cell]) for cell, label in lesson.labels("Input T").items())


def test_a_change_of_view_keeps_the_step(app):
    lesson = app("windows")
    lesson.press("ArrowRight", "ArrowRight")
    for view in ("Columns", "Coverage", "Power tensor", "Indices", "Slide"):
        lesson.push(view)
        assert "number 3 of 15" in lesson.ready().readout, view


def test_pointing_at_an_input_or_a_weight(app):
    lesson = app("windows")
    lesson.point("Input T", 15)
    assert "4 windows read it" in lesson.readout
    assert lesson.lit("Feature map") == [2, 3, 7, 8]
    lesson.point("Filter F", 5)
    assert lesson.lit("Input T") == sorted(row + 6 * column for row in range(1, 6) for column in (2, 4, 6))


def test_edit_undo_and_reset(app):
    lesson = app("windows?window=4,2")
    before = lesson.labels("Feature map")
    lesson.type_over("Input T", 15, "-20")
    lesson.expect("holds −20")
    lesson.type_over("Filter F", 0, "x")
    lesson.expect("is a hole")
    expect(lesson.page).to_have_url(re.compile("edits=T.*holes=F1"))
    given = numbers("edits=T:4,3:-20&holes=F1:1,1")
    expected = lv.feature_maps(given.tensor, given.filters)[0].ravel(order="F")
    assert list(lesson.labels("Feature map").values()) == list(map(number_text, expected))

    lesson.type_over("Filter F", 1, "two")
    expect(lesson.alerts).to_contain_text('cannot hold "two"')
    lesson.push("Undo")
    expect(lesson.alerts).to_have_count(0)
    lesson.push("Undo")
    expect(lesson.page).not_to_have_url(re.compile("holes"))
    assert lesson.labels("Input T")[15] == "−20"
    lesson.unfold("Values").push("Reset values")
    expect(lesson.page).not_to_have_url(re.compile("edits"))
    assert lesson.labels("Feature map") == before


@pytest.mark.parametrize("rank", range(1, 7))
def test_every_highlight_and_number_agrees_with_plain_loops(offline, rank):
    random = np.random.RandomState(rank)
    for view in ("slide", "slide", "coverage", "power", "columns"):
        query = f"{random_query(random, rank)}&view={view}"
        given = numbers(query)
        placed = given.network.filters[0]
        joined = connections(
            given.tensor.shape, given.filters[0], placed.windows.padding, placed.windows.dilation
        )
        flat, omega = given.tensor.ravel(order="F"), placed.values.ravel(order="F")
        spot_of = np.arange(np.prod(placed.windows.padded_shape)).reshape(
            placed.windows.padded_shape, order="F"
        )
        spot_of = spot_of[placed.windows.inside].ravel(order="F")
        lesson = offline(finish(Windows.from_query(query).build()))

        def lit_inputs(lesson=lesson, spot_of=spot_of):
            return np.flatnonzero(np.isin(spot_of, lesson.lit("Input T"))).tolist()

        def on_show(cells, lesson=lesson, spot_of=spot_of):
            shown = lesson.labels("Input T")
            return sorted(i for i in cells if spot_of[i] in shown)

        for j in random.randint(placed.size, size=3):
            lesson.choose("window", j)
            terms = [(i, u) for i, sop, u in joined if sop == j]
            assert lit_inputs() == on_show(i for i, _ in terms), query
            assert lesson.lit("Feature map") == [placed.kept[j]], query
            sop = number_text(sum(flat[i] * omega[u] for i, u in terms))
            # A long sum is given again as the total of its slices, and then slice by slice.
            first, *again = lesson.page.locator(".result").all_text_contents()
            assert first == sop, query
            assert not again or sop == again[0] == number_text(
                sum(int(s.replace("−", "-")) for s in again[1:])
            )
            for title in {"power": ["Power tensor"], "columns": ["Windows as columns"]}.get(view, []):
                labels = lesson.labels(title)
                for i, u in terms:
                    assert labels.get(placed.kept[j] * omega.size + u) in (number_text(flat[i]), None), query
        for cell in random.randint(flat.size, size=3):
            lesson.choose("cell", cell)
            readers = [placed.kept[j] for i, j, _ in joined if i == cell]
            assert lesson.lit("Feature map") == sorted(set(readers) & set(lesson.labels("Feature map"))), (
                query
            )
            assert (f"{len(readers)} window" if readers else "No window reads it") in lesson.readout, query
            if view == "coverage":
                assert lesson.labels("Windows that read")[spot_of[cell]] == str(len(readers)), query
        tap = random.randint(omega.size)
        lesson.choose("weight", tap)
        assert lit_inputs() == on_show(i for i, _, u in joined if u == tap), query


def test_cells_show_coordinates_or_indices(offline):
    labels = offline(finish(Windows.from_query("show=coordinates").build())).labels("Input T")
    assert list(labels.values()) == [f"{i},{j}" for j, i in itertools.product(range(1, 8), range(1, 7))]
    labels = offline(finish(Windows.from_query("shape=2,2&padding=1,0&show=indices").build())).labels(
        "Input T"
    )
    assert list(labels.values()) == ["", "1", "2", "", "", "3", "4", ""]


def test_an_edit_in_example_3_shows_at_once_in_place_and_to_nobody_else(app):
    link = f"windows?{EXAMPLES['Example 3']}"
    lesson, neighbour = app(link), app(link)
    sop, box = int(lesson.labels("Feature map")[651].replace("−", "-")), lesson.scene.bounding_box()
    given = numbers(EXAMPLES["Example 3"])
    lesson.scene.evaluate("scene => scene.dataset.same = 'yes'")
    lesson.type_over("Input T", 372_780, str(int(given.tensor[18, 18, 7, 20]) + 10))
    lesson.page.wait_for_url("**edits=T:19,19,8,21:**")
    lesson.expect(f"holds {int(given.tensor[18, 18, 7, 20]) + 10}")
    lesson.choose("window", 651)
    assert lesson.labels("Feature map")[651] == number_text(sop + 10 * given.filters[0].values.flat[0])
    assert (lesson.scene.get_attribute("data-same"), lesson.scene.bounding_box()) == ("yes", box)
    neighbour.page.reload()
    assert neighbour.ready().labels("Feature map")[651] == number_text(sop)
