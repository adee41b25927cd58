"""What a projector, a phone and a screen reader get."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

import lcnn_viz as lv
from tests.browser.hosts import on_site

PHONE = {"viewport": {"width": 390, "height": 750}, "has_touch": True, "is_mobile": True}
EXAMPLE_2 = "shape=6,7&filter=2,3&stride=1,2&window=4,2"
LABEL_SIZES = """({ player: { stage } }) =>
  [...stage.labelSizes].filter(([panel]) => panel.data.grid).map(([, size]) => size)"""
BODIES = """({ player: { stage } }) => Object.fromEntries(stage.panels.map(({ data, body }) => {
  const top = stage.element.getBoundingClientRect().top + body.y;
  return [stage.expressions.value(data.title)[0], [top, top + body.height]];
}))"""
NAMES = """({ player }) => {
  const ends = [], { top } = player.stage;
  top.write = (text, x) =>
    text.length === 6 && ends.push([-0.5, 0.5].map((by) => x + by * top.widthOf(text)));
  player.render();
  return ends;
}"""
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


@pytest.mark.parametrize(
    ("link", "titles"),
    [
        ("tour", ["draw here", "answer"]),
        ("ranks?step=4", ["Heartbeat", "Matched filter"]),
        ("ranks?step=10", ["answer"]),
        ("ranks?step=12", ["axis 1", "axis 4"]),
        ("seeing?step=10", ["Grad-CAM", "answer"]),
        ("debugging?step=2", ["Dead or saturated"]),
    ],
)
def test_on_a_phone_what_the_words_name_is_whole_and_in_view(app, link, titles):
    lesson = app(link, **PHONE)
    bodies, fold = lesson.scene.evaluate(BODIES), lesson.readout_element.bounding_box()["y"]
    assert [title for title in titles if not 56 <= bodies[title][0] < bodies[title][1] <= fold] == []
    assert lesson.readout_element.locator("p").first.evaluate("p => getComputedStyle(p).fontSize") == "16px"


@pytest.mark.parametrize("link", ["lecture?step=8", "examples?step=7", "examples?step=8", "ranks?step=12"])
def test_presented_example_3_has_large_numbers(app, link):
    assert min(app(f"{link}&present=1").scene.evaluate(LABEL_SIZES)) >= 20


def test_on_a_phone_a_long_ruler_goes_on_in_further_lines(app):
    lesson = app("windows?shape=37,3&filter=4,1&window=19,1&hide=1,2,3,4", **PHONE)
    assert lesson.lit("axis 1") == [18, 19, 20, 21] and min(lesson.scene.evaluate(LABEL_SIZES)) >= 12
    assert lesson.place("axis 1", 20)[1] > lesson.place("axis 1", 19)[1]
    lesson.click("axis 1", 36)
    lesson.expect("Window (34,1)")


def test_on_a_phone_the_names_of_neurons_stand_apart(app):
    plates = sorted(app("examples?step=8", **PHONE).scene.evaluate(NAMES))
    assert len(plates) > 2 and plates[0][0] >= 0
    assert all(right < left for (_, right), (left, _) in pairwise(plates))


@pytest.mark.parametrize(
    ("link", "kept", "gone"),
    [
        ("examples?step=7", "no window reads it", "weight below 0"),
        ("windows?shape=9,9&filter=5,5&hide=2", "weight below 0", "padding"),
        ("deep?step=3", "", "batches"),
        ("train?recipe=epochs:1&panel=1", "batches", "winner"),
        ("train?recipe=epochs:1&panel=8", "winner", "batches"),
    ],
)
def test_the_legend_explains_only_what_is_on_show(app, link, kept, gone):
    legend = app(link).scene.get_by_role("img").get_attribute("aria-label").partition("Legend: ")[2]
    assert kept in legend and gone not in legend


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
