"""A student who acts again before the page has answered loses nothing."""

import pytest
from playwright.sync_api import expect

from tests.browser.line import Line

ROWS, COLUMNS = "Input size, axis 1", "Input size, axis 2"


@pytest.fixture
def lagging(app):
    """A lesson whose requests are held from now on, and its line."""

    def open_link(link):
        lesson = app(link)
        line = Line(lesson.page)
        line.shut = True
        return lesson, line

    return open_link


def test_the_arrow_in_a_box_changes_the_picture_at_once(app):
    lesson = app("windows")
    size = lesson.box(ROWS).bounding_box()
    for windows in (18, 21):
        lesson.box(ROWS).click(position={"x": size["width"] - 12, "y": size["height"] / 2 - 4})
        lesson.expect(f"of {windows}")
    expect(lesson.box(ROWS)).to_be_focused()


def test_a_pin_does_not_undo_an_example(lagging):
    lesson, line = lagging("windows?shape=9,9&filter=3,3&stride=2,2")
    lesson.push("Example 1")
    lesson.press("ArrowRight", "Enter")
    line.open()
    lesson.settled().expect_link("shape=6,7&filter=2,3&stride=1,2$")  # That window was another shape's.
    expect(lesson.box(ROWS)).to_have_value("6")


def test_two_quick_undos_go_back_two_steps(app):
    lesson = app("windows?shape=6,7")
    for rows in (7, 8, 9):
        lesson.set(ROWS, rows)
        lesson.settled()
    line = Line(lesson.page)
    line.shut = True
    lesson.push("Undo")
    lesson.push("Undo")
    line.open()
    assert lesson.settled().box(ROWS).input_value() == "7"
    lesson.expect_link("shape=7,7")


def test_an_undone_size_typed_again_survives_a_tap_on_coverage(app):
    lesson = app("windows?shape=6,7")
    lesson.set(ROWS, 9)
    lesson.push("Undo")
    expect(lesson.box(ROWS)).to_have_value("6")
    lesson.box(ROWS).fill("9")
    lesson.push("Coverage")
    lesson.expect_link("shape=9,7.*view=coverage")


def test_a_late_reply_leaves_the_boxes_as_they_were_typed(lagging):
    lesson, line = lagging("windows?shape=6,7")
    lesson.set(ROWS, 7)
    lesson.box(ROWS).press("ArrowUp")
    lesson.box(COLUMNS).fill("12")
    line.take().continue_()
    lesson.expect_link("shape=7,7")
    assert [lesson.box(label).input_value() for label in (ROWS, COLUMNS)] == ["8", "12"]
    line.open()
    lesson.box(COLUMNS).press("Enter")
    lesson.expect_link("shape=8,12")


def test_a_pause_stops_the_run(app):
    lesson = app("train?epoch=0", clock=True)
    line = Line(lesson.page)
    line.shut = True  # So that the run cannot end before the pause.
    lesson.button("Run").press("Enter")
    request = line.take()
    while "Epoch 0 of" in lesson.readout:  # On a busy machine, one epoch takes several requests.
        request.continue_()
        request = line.take()
    line.held.append(request)
    expect(lesson.button("Run")).to_be_focused()
    lesson.push("Pause")
    line.open()
    expect(lesson.button("Pause")).to_be_disabled()
    paused = lesson.ready().readout
    lesson.let_time_pass()
    assert lesson.ready().readout == paused and "Epoch 30" not in paused


def test_a_late_reply_leaves_a_slider_under_the_hand(lagging):
    lesson, line = lagging("volumes")
    slider, mouse = lesson.box("Channel in front"), lesson.page.mouse
    slider.press("ArrowRight")
    slider.hover()
    mouse.down()
    held = slider.input_value()
    assert int(held) > 2
    line.open()
    assert lesson.settled().box("Channel in front").input_value() == held
    mouse.up()
    lesson.expect_link(f"={held}(&|$)")
