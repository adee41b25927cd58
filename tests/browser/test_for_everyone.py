"""Keyboard, touch, small screens, screen readers and reduced motion."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from lcnn_viz.lessons.catalogue import LESSONS

PROJECTOR = {"width": 1280, "height": 720}
PHONE = {
    "viewport": {"width": 390, "height": 844},
    "has_touch": True,
    "is_mobile": True,
    "device_scale_factor": 2,
}
PANELS_IN_STAGE = """() => {
  const { panels, width, height } = document.querySelector("[data-scene]").player.stage;
  const within = (b) => b.x >= 0 && b.y >= 0 && b.x + b.width <= width + 1 && b.y + b.height <= height;
  return panels.every(({ body }) => within(body));
}"""


def violations(lesson):
    found = Axe().run(lesson.page, context=".lcnn-page, .lcnn-sidebar").response["violations"]
    return [(each["id"], each["nodes"][0]["html"]) for each in found]


@pytest.mark.parametrize("slug", [slug for slug in LESSONS if slug != "paper"])
def test_every_lesson_fits_a_projector_and_a_phone_and_passes_axe(app, slug):
    lesson = app(slug, color_scheme="dark" if len(slug) % 2 else "light", viewport=PROJECTOR)
    expect(lesson.readout_element).to_be_in_viewport(ratio=0.99)
    assert lesson.page.evaluate(PANELS_IN_STAGE)
    for section in lesson.sidebar.locator("summary").all():
        section.click()
    assert violations(lesson.settled()) == []

    lesson.page.set_viewport_size(PHONE["viewport"])
    lesson.page.wait_for_function("document.querySelector('[data-scene]').player.stage.width < 390")
    assert lesson.page.evaluate(PANELS_IN_STAGE)
    assert lesson.scene.evaluate("scene => scene.scrollWidth <= scene.clientWidth")


def test_touch_pins_and_edits_on_a_phone(app):
    lesson = app("windows", **PHONE)
    lesson.page.touchscreen.tap(*lesson.place("Input T", 15))
    assert "Input cell (4,3)" in lesson.readout
    lesson.button("More").tap()
    lesson.button("Edit").tap()
    lesson.page.keyboard.type("12\n")
    lesson.expect("holds 12")
    lesson.page.get_by_role("button", name="Next", exact=True).tap()
    assert "Input cell (5,3)" in lesson.readout


def test_the_keyboard_reaches_every_kind_of_selection_and_edits(app):
    lesson = app("windows")
    lesson.press("End")
    assert "number 15 of 15" in lesson.readout
    lesson.press("ArrowDown", "ArrowRight")
    assert "Input cell (2,1)" in lesson.readout
    lesson.press("ArrowDown")
    lesson.page.keyboard.type("-8\n")
    lesson.expect("Filter cell (1,1) holds the weight −8")
    lesson.page.keyboard.press("ArrowRight")
    assert "Filter cell (2,1)" in lesson.readout


def test_the_focus_stays_where_it_is_when_a_view_arrives(app):
    lesson = app("windows")
    keyboard = lesson.page.keyboard
    lesson.box("Axes").focus()
    for _ in range(2):
        keyboard.press("ArrowUp")
        expect(lesson.settled().box("Axes")).to_be_focused()
    keyboard.press("Tab")
    keyboard.press("ArrowUp")
    expect(lesson.settled().box("Filters")).to_be_focused()
    lesson.button("Undo").focus()
    for _ in range(3):
        keyboard.press("Enter")
        expect(lesson.settled().button("Undo")).to_be_focused()
    expect(lesson.button("Undo")).to_be_disabled()
    lesson.expect("number 1 of 15")


def test_a_dialog_passes_axe_and_gives_the_focus_back(app):
    lesson = app("windows")
    for _ in range(2):
        lesson.button("Share").press("Enter")
        expect(lesson.button("Close")).to_be_focused()
        assert violations(lesson) == []
        lesson.page.keyboard.press("Escape")
        expect(lesson.settled().button("Share")).to_be_focused()


def test_reduced_motion_opens_still_and_play_is_not_announced(app):
    lesson = app("windows", clock=True)
    lesson.let_time_pass()
    assert "number 1 of" in lesson.readout
    expect(lesson.readout_element).to_have_attribute("aria-live", "polite")
    lesson.press(" ")
    expect(lesson.readout_element).to_have_attribute("aria-live", "off")
    lesson.press(" ")
    expect(lesson.readout_element).to_have_attribute("aria-live", "polite")
