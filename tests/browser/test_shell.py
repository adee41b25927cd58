"""What all lessons share: the link, the controls, and messages in place of tracebacks."""

import re

import pytest
from playwright.sync_api import expect


def test_start_reads_a_digit_and_leads_into_the_tour(app):
    lesson = app("", viewport={"width": 1280, "height": 720})
    lesson.expect("LeNet answers “3”")
    expect(lesson.readout_element).to_be_in_viewport(ratio=1)
    x, y = lesson.place("draw here", 0)
    lesson.page.mouse.move(x + 60, y + 20)
    lesson.page.mouse.down()
    lesson.page.mouse.move(x + 55, y + 110, steps=4)
    lesson.page.mouse.up()
    lesson.expect("LeNet answers “1”")
    lesson.page.get_by_role("link", name="Take the tour").click()
    lesson.expect_link("/tour$")


def test_the_setting_survives_a_page_change_a_reload_back_and_a_pasted_link(app):
    lesson = app("windows")
    lesson.set("Input size, axis 1", 8)
    lesson.expect("of 21")
    lesson.click("Feature map", 9)
    expect(lesson.page).to_have_url(re.compile("shape=8,7&.*window=3,2"))
    lesson.page.get_by_role("link", name="Next: Linear index").click()
    lesson.expect("Window (3,2) is a set of linear indices")
    expect(lesson.page).to_have_url(re.compile("indices.*shape=8"))
    lesson.page.reload()
    lesson.expect("Window (3,2) is a set of linear indices")
    assert app(f"network?{lesson.page.url.partition('?')[2]}").readout.startswith("sop neuron 10 is")
    lesson.set("Stride, axis 2", 1)
    lesson.expect_link("stride=1,1&window=3,2")  # That window is still there, so it stays pinned.
    lesson.page.go_back()
    lesson.expect_link("windows.*stride=1,1")  # Back leads to the page, and undoes nothing.


def test_every_control_changes_the_scene(app):
    lesson = app("windows")
    page = lesson.page
    page.get_by_text("Padding and dilation").click()
    lesson.set("Pad after, axis 1", 1)
    lesson.expect("of 18")
    lesson.set("Dilation, axis 2", 2)
    lesson.expect("of 12")
    page.get_by_text('"Same" padding').click()
    lesson.expect("of 24")
    page.get_by_text("Holes and skipped windows").click()
    lesson.set("Windows to skip", "9,9")
    expect(lesson.alerts).to_contain_text("no window (9,9)")
    expect(page.get_by_label("Windows to skip")).to_have_value("9,9")
    lesson.set("Windows to skip", "1,*")
    lesson.expect("Window (2,1), number 1 of 20")
    lesson.set("Axes", 8)
    lesson.expect("Window (1,1,1,1,1,1,1,1)")
    lesson.set("Filters", 2)
    expect(page).to_have_url(re.compile("active=2"))
    assert lesson.labels("Filter F2")


@pytest.mark.parametrize(
    ("query", "message", "control", "value"),
    [
        ("shape=6,7&filter=2,9", "9 wide on axis 2, but the input is 7", "Filter size, axis 2", 3),
        ("shape=6,7&stride=-1,1", "stride is -1 on axis 1", "Stride, axis 1", 1),
        ("shape=6,99999999999", "longest on axis 2", "Input size, axis 2", 7),
        ("shape=6,seven", "Look at axis 2", "Input size, axis 2", 8),
        ("window=9,9", "axis 1 runs from 1 to 5", "Input size, axis 2", 8),
    ],
)
def test_an_impossible_setting_is_explained_and_can_be_mended(app, query, message, control, value):
    lesson = app(f"windows?{query}", scene=False)
    expect(lesson.alerts).to_contain_text(message)
    lesson.set(control, value)
    expect(lesson.alerts).to_have_count(0)
    lesson.expect("Window (1,1)")


@pytest.mark.parametrize("size", [(1280, 720), (390, 664)], ids=["projector", "phone"])
def test_a_refusal_keeps_the_picture_and_stands_beside_its_control(app, size):
    lesson = app("windows", viewport={"width": size[0], "height": size[1]})
    lesson.show_sidebar().set("Filter size, axis 2", 9)
    expect(lesson.alerts).to_contain_text("9 wide on axis 2")
    expect(lesson.alerts).to_be_in_viewport(ratio=0.99)
    box = lesson.box("Filter size, axis 2")
    assert 0 < lesson.alerts.bounding_box()["y"] - box.bounding_box()["y"] < 70
    assert (box.input_value(), box.get_attribute("aria-invalid")) == ("9", "true")
    assert "number 1 of 15" in lesson.readout


def test_markup_in_a_link_stays_text(app):
    for markup in ("<img src=x>**a** [b](c) :red[d] $e$", "www.a.org a@b.org http://c :smile:"):
        lesson = app(f"windows?seed={markup}", scene=False)
        assert markup in lesson.alerts.text_content()
        assert lesson.alerts.locator("*").count() == 0


def test_start_uses_no_symbol_and_links_its_grid_to_its_network(app):
    lesson = app("?demo=neuron")
    lesson.point("Feature map", 4)
    assert "Output neuron 5 makes the same sum from input neurons 6, 7, 10, 11" in lesson.readout
    assert lesson.lit("Input T") == [5, 6, 9, 10]
    assert not re.search("sop|ω", lesson.readout)
    lesson.point("As a network", 5)
    assert lesson.lit("Feature map") == [0, 1, 3, 4]
    lesson.point("Filter F", 3)
    assert "is shared by 12 edges" in lesson.readout


def test_the_prose_starts_under_the_scene(app):
    lesson = app("windows")
    heading = lesson.page.locator(".lcnn-prose h3").first
    assert heading.bounding_box()["x"] == lesson.scene.bounding_box()["x"]
