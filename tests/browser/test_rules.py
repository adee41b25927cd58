"""The rules of a visit, under a real pointer and over a slow network."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Driver

LATENCY = 150  # Milliseconds.
HOMEWORK = "exercises?topics=shape&seed=3&questions=4"


@pytest.fixture
def distant(app):
    def open_link(link, **options):
        lesson = app(link, **options)
        network = lesson.page.context.new_cdp_session(lesson.page)
        network.send("Network.enable")
        speeds = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
        network.send("Network.emulateNetworkConditions", {"latency": LATENCY, **speeds})
        return lesson

    return open_link


def middle(element):
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_way_of_the_pointer_chooses_nothing(distant):
    lesson = distant("train?task=signals&recipe=epochs:4")
    mouse, last = lesson.page.mouse, lesson.readout
    save = lesson.page.get_by_role("button", name=re.compile("Save epoch"))
    mouse.move(*lesson.place("Loss", 3))
    mouse.move(*lesson.place("Loss", 0), steps=10)
    assert "Epoch 0 of" in lesson.readout
    expect(save).to_have_text("Save epoch 4")
    mouse.move(*middle(save), steps=10)
    assert lesson.readout == last
    with lesson.page.expect_download() as download:
        save.click()
    assert "epoch-4" in download.value.suggested_filename


def test_a_double_click_or_tap_is_one_press(distant):
    lesson = distant(HOMEWORK, has_touch=True)
    lesson.button("Hint").dblclick()
    expect(lesson.settled().button("Show the solution")).to_be_enabled()
    place = middle(lesson.button("Show the solution"))
    lesson.page.mouse.click(*place, click_count=1)
    lesson.settled()
    lesson.page.touchscreen.tap(*(place := middle(lesson.main.locator("form button"))))
    lesson.page.touchscreen.tap(*place)
    expect(lesson.settled().main).to_contain_text("Question 2 of 4")
    expect(lesson.button("2")).to_be_visible()  # With no ✗.


def test_the_second_click_leaves_what_the_first_has_brought(app):
    lesson = app(HOMEWORK)
    mouse = lesson.page.mouse
    mouse.click(*middle(lesson.button("Hint")))
    mouse.move(*middle(lesson.settled().button("Show the solution")))
    mouse.down(click_count=2)
    mouse.up(click_count=2)
    expect(lesson.settled().button("Show the solution")).to_be_enabled()


def test_back_keeps_what_was_done_on_the_next_page(distant):
    lesson = distant("windows")
    lesson.page.get_by_role("link", name="Next: ").click()
    lesson.expect_link("/(indices|network)")
    lesson.ready().set("Input size, axis 1", 9)
    lesson.expect_link("shape=9,7")
    lesson.page.go_back()
    lesson.expect_link(r"/windows\?shape=9,7")
    lesson.page.go_forward()
    lesson.expect_link(r"/(indices|network)\?shape=9,7")


def test_arrows_in_a_menu_choose_nothing_until_enter(app):
    lesson = app("picture?side=12")
    menu, before = lesson.box("Photograph"), len(lesson.sent)
    menu.press("ArrowDown")
    menu.press("ArrowDown")
    chosen = menu.input_value()
    assert len(lesson.settled().sent) == before and chosen != "cat"
    menu.press("Enter")
    lesson.expect_link(f"photo={chosen}")


def test_a_live_page_keeps_an_enlarged_panel(app, new_page):
    lesson = app("windows")
    lesson.press("z")
    lesson.push("More", "Export")
    file = lesson.download("Live page")
    saved = Driver(new_page())
    saved.page.goto(file.rename(file.with_suffix(".html")).as_uri())
    expect(saved.ready().page.locator("[data-do=enlarge]")).to_have_attribute("aria-pressed", "true")
