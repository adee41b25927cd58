"""What a projector, a phone and a screen reader get."""

import pytest
from playwright.sync_api import expect

import lcnn_viz as lv
from tests.browser.hosts import on_site

PHONE = {"viewport": {"width": 390, "height": 750}, "has_touch": True, "is_mobile": True}
EXAMPLE_2 = "shape=6,7&filter=2,3&stride=1,2&window=4,2"
LABEL_SIZES = """({ player: { stage } }) =>
  [...stage.labelSizes].filter(([panel]) => panel.data.grid).map(([, size]) => size)"""
WRITTEN = """({ player }) => {
  const texts = [], { base } = player.stage, write = base.write.bind(base);
  base.write = (text, ...rest) => texts.push(text) && write(text, ...rest);
  player.refresh();
  base.write = write;
  return texts;
}"""


def test_presented_numbers_are_large_once_the_matrix_is_left_out(app):
    sizes = app(f"network?{EXAMPLE_2}&hide=5&present=1").scene.evaluate(LABEL_SIZES)
    assert len(sizes) == 3 and min(sizes) >= 20


@pytest.mark.parametrize("present", [0, 1])
def test_a_long_readout_is_whole_and_in_view(app, present):
    readout = app(f"explore?layer=5&cell=5,5,3&present={present}").readout_element
    expect(readout.locator("p").last).to_be_in_viewport(ratio=1)
    assert readout.evaluate("box => box.scrollHeight <= box.clientHeight")
    expect(readout.locator(".term").get_by_text("receptive field")).to_have_attribute("tabindex", "0")


def test_a_presented_hint_is_in_view(app):
    lesson = app("exercises?present=1")
    lesson.page.keyboard.press("PageDown")
    expect(lesson.readout_element.locator("p", has_text="Hint")).to_be_in_viewport(ratio=1)


def test_on_a_phone_the_step_buttons_are_in_view_with_the_input(app):
    lesson = app("windows", **PHONE)
    _, y = lesson.place("Input T", 41)
    button = lesson.button("Next").bounding_box()
    assert (
        0 < y < button["y"] and button["y"] + button["height"] <= lesson.readout_element.bounding_box()["y"]
    )
    expect(lesson.readout_element).to_be_in_viewport(ratio=0.99)


def test_on_a_phone_a_step_opens_on_its_subject(app):
    lesson = app("tour?step=10", **PHONE)
    for panel in ("window", "filter"):
        assert 60 < lesson.place(panel, 12)[1] < lesson.readout_element.bounding_box()["y"]


def test_the_picture_is_described_and_predict_hides_the_ends_of_its_scale(offline):
    lesson = offline(lv.scene("windows?shape=6,7&filter=2,3&stride=1,2"))
    largest = str(max(map(int, lesson.labels("Feature map").values())))
    picture = lesson.scene.get_by_role("img")
    said = picture.get_attribute("aria-label")
    assert "Input T (6×7, a grid of numbers" in said and "times, Filter F (2×3" in said
    assert f"from 0 to {largest}" in said
    in_cell_and_scale = lesson.scene.evaluate(WRITTEN).count(largest)
    lesson.push("Predict")
    assert "Feature map (5×3, hidden)" in picture.get_attribute("aria-label")
    assert lesson.scene.evaluate(WRITTEN).count(largest) == in_cell_and_scale - 1


def test_a_shared_link_has_its_words_before_python_is_up(site, site_start, new_page):
    page = new_page(java_script_enabled=False)
    page.goto(on_site(site_start, "windows?shape=9,4"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Windows")
    expect(page.get_by_role("heading", name="Try this")).to_be_visible()
    lesson = site("windows?shape=9,4")
    expect(lesson.page.get_by_role("heading", level=1)).to_have_count(1)
