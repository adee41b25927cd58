"""The player's keys, its "go to" box, and what it loads."""

import re
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import lcnn_viz as lv
from lcnn_viz.lessons.convolution.lesson import EXAMPLES
from lcnn_viz.player import CELL, Grid, Scale, Scene, table, text
from lcnn_viz.player.html import page_html, plotly_file
from lcnn_viz.player.selections import Address

EXAMPLE_3 = f"windows?{EXAMPLES['Example 3']}"
CONTROLS = """<input id=text value=ab><input id=number type=number value=5>
<input id=slider type=range value=5>
<select id=list><option>a<option>b</select><input id=radio type=radio name=r checked><input type=radio name=r>
<input id=tick type=checkbox><button id=button>b</button>"""


def go_to(lesson, typed):
    """Returns the box's complaint, if any."""
    box = lesson.page.get_by_label("Go to")
    box.fill(typed)
    box.press("Enter")
    return "".join(lesson.page.locator("[data-readout] .complaint").all_inner_texts())


def press(lesson, *keys):
    for key in keys:
        lesson.page.keyboard.press(key)


@pytest.mark.parametrize(
    ("link", "needed"),
    [("windows", False), ("indices", False), ("picture?side=14", False), ("network", True)],
)
def test_only_a_graph_brings_plotly(offline, link, needed):
    scene = lv.scene(link)
    assert (len(page_html(scene)) > plotly_file().stat().st_size / 2) == needed
    assert offline(scene).page.evaluate("'Plotly' in globalThis") == needed


def test_edges_come_and_go_with_the_scene(offline):
    for link, drawn in (("windows", False), ("network", True), ("windows", False)):
        assert bool(offline(lv.scene(link)).page.locator(".figure path.js-line").count()) == drawn


def test_after_an_arrow_the_other_keys_work_too(offline):
    lesson = offline(lv.scene("windows?shape=9,9&filter=2,2"))
    press(lesson, "ArrowRight", "End")
    assert "Window (8,8)" in lesson.readout


def test_a_clicker_steps_at_once_and_after_any_control(offline):
    lesson = offline(lv.scene("windows?shape=9,9&filter=2,2"))
    press(lesson, "PageDown", "ArrowRight", "ArrowRight", "ArrowLeft")
    assert "number 3 of" in lesson.readout
    lesson.page.evaluate("html => document.body.insertAdjacentHTML('beforeend', html)", CONTROLS)
    for control in ("text", "number", "slider", "list", "radio", "tick", "button"):
        lesson.choose("window", 0)
        lesson.page.focus(f"#{control}")
        press(lesson, "PageDown", "PageDown", "PageUp", "ArrowRight")
        assert f"number {3 if control in ('tick', 'button') else 2} of" in lesson.readout
    assert lesson.page.input_value("#slider") == "6"


def test_a_png_needs_no_server_and_leaves_the_keys_working(offline):
    lesson = offline(lv.scene("windows"))
    lesson.push("More", "Export")
    with lesson.page.expect_download() as download:
        lesson.page.get_by_role("button", name="PNG").click()
    assert download.value.suggested_filename == "lcnn-windows.png"
    assert (
        Image.open(download.value.path()).width == 3 * lesson.page.locator(".stage").bounding_box()["width"]
    )
    press(lesson, "PageDown", "ArrowRight")
    assert "number 3 of" in lesson.readout


def test_any_cell_of_example_3_is_reached_by_coordinates_or_along_an_axis(offline):
    lesson = offline(lv.scene(EXAMPLE_3))
    lesson.choose("cell", 0)
    assert not go_to(lesson, "(20, 30, 11, 25)")
    index = lv.linear_index((20, 30, 11, 25), (26, 37, 19, 28))
    assert f"Input cell (20,30,11,25), linear index {index}" in lesson.readout
    assert lesson.lit("Input T") == [index - 1]
    press(lesson, "Shift+ArrowDown", "Shift+ArrowLeft", "g", "End", *["ArrowUp"] * 5)
    assert "Input cell (21,29,11,28)" in lesson.readout
    assert go_to(lesson, "1,38,1,1") == "There is no cell (1,38,1,1): axis 2 runs from 1 to 37."
    for typed in ("1,2", "a,b,c,d", ""):
        assert go_to(lesson, typed).startswith("Give one number for each axis of 26×37×19×28")
    press(lesson, "Escape")
    assert "Input cell (21,29,11,28)" in lesson.readout


def test_coordinates_follow_the_lessons_numbering(offline):
    lesson = offline(lv.scene("windows?shape=6,7&filter=2,3&stride=1,1&skip=F1:2,1"))
    assert go_to(lesson, "2,1") == "The window (2,1) is left out. Pick another."
    go_to(lesson, "1,1")
    press(lesson, "Shift+ArrowDown")
    assert "Window (3,1), number 2" in lesson.readout
    lesson = offline(lv.scene("indices?shape=6,7&order=C&base=0"))
    assert not go_to(lesson, "3,0")
    assert lesson.lit("Input T: indices") == [3]


@pytest.mark.parametrize(
    ("page", "title"), [("windows", "Input T"), ("network", "Input T"), ("indices", "Input T: ind")]
)
def test_a_hole_in_the_input_says_so_and_no_window_reads_it(offline, page, title):
    lesson = offline(lv.scene(f"{page}?shape=4,4&filter=2,2&stride=1,1&padding=0&holes=T:2,2"))
    lesson.choose("window", 0)
    assert lesson.lit(title) == [0, 1, 4]
    lesson.choose("cell", 5)
    assert "is a hole" in lesson.readout
    assert lesson.lit("Feature map") == []


def test_example_3_is_summed_slice_by_slice(offline):
    lesson = offline(lv.scene(EXAMPLE_3))
    lines = [line.replace("−", "-") for line in lesson.readout_element.locator("p").all_text_contents()]
    slices = [line for line in lines if line.startswith("Slice (")]
    assert [line.split(":")[0] for line in slices[::9]] == ["Slice (·,·,8,21)", "Slice (·,·,12,22)"]
    subtotals = [int(line.split("=")[1]) for line in slices]
    for line, subtotal in zip(slices, subtotals, strict=True):
        factors = np.array(re.findall(r"-?\d+", line.split(":")[1].split("=")[0]), int).reshape(12, 2)
        assert factors.prod(axis=1).sum() == subtotal
    assert list(map(int, re.findall(r"-?\d+", lines[1]))) == [*subtotals, sum(subtotals)]


def test_one_panel_is_enlarged_and_can_still_be_pointed_at(offline):
    lesson = offline(lv.scene(EXAMPLE_3))
    lit = lesson.lit("Input T")

    def pitch():
        return lesson.place("Input T", lit[1])[1] - lesson.place("Input T", lit[0])[1]

    before = pitch()
    lesson.press("z")
    assert pitch() > 1.5 * before
    assert lesson.lit("Input T") == lit
    lesson.point("Input T", lit[0])
    assert "Input cell (19,19,8,21)" in lesson.readout
    lesson.press("Escape")
    assert pitch() == before


def test_the_readout_stays_in_view_on_a_phone(offline):
    lesson = offline(lv.scene(EXAMPLE_3))
    lesson.page.set_viewport_size({"width": 390, "height": 664})
    expect(lesson.readout_element).to_be_in_viewport(ratio=0.99)


def test_epochs_count_from_0_in_the_box_as_in_the_readout(offline):
    lesson = offline(lv.scene("train?epochs=3"))
    assert not go_to(lesson, "2")
    assert "Epoch 2 of" in lesson.readout


def test_a_grid_s_image_is_kept_only_for_the_same_picture(offline):
    def colours(values, high=3, shape=(2, 2)):
        grid = Grid("G", shape, values=table(values)[CELL], scale=Scale(("#000000", "#ff0000"), 0, high))
        lesson = offline(Scene("Colours", [[grid]]))
        screen = Image.open(BytesIO(lesson.page.screenshot()))
        return [screen.getpixel(tuple(lesson.place("G", cell)))[0] for cell in range(4)]

    assert colours([0, 1, 2, 3]) == colours([0, 1, 2, 3]) == [0, 85, 170, 255]
    assert colours([3, 1, 2, 0]) == [255, 85, 170, 0]
    assert colours([3, 1, 2, 0], high=15) == [51, 17, 34, 0]
    assert colours([3, 1, 2, 0], high=15, shape=(4, 1)) == [51, 17, 34, 0]


def numbered(*addresses, **looks):
    """A scene with a part for each address, whose readout gives the item's index."""
    scene = Scene("Numbered", [[Grid("G", (2, 2), values=CELL)]], **looks)
    for n, address in enumerate(addresses):
        part = scene.part("cell", address.count, address=address)
        part.say(text(f"part {n}, item ", part.index, "."))
    return scene


def test_go_to_reaches_any_cell_of_any_numbering(offline):
    padded = Address((4, 5), np.array([0, 4, 19]), named=False, first=(0, -1))
    lesson = offline(numbered(Address((2, 3)), padded, Address((3,), named=False, each=Address((2, 4)))))
    box = lesson.page.get_by_label("Go to")
    for typed, found, shown in (
        ("2: 0,0", "part 1, item 1.", "2: 0,0"),
        ("(3, 3)", "part 1, item 2.", "2: 3,3"),
        ("0,−1", "part 1, item 0.", "2: 0,-1"),
        ("3: 2,1,4", "part 2, item 14.", "3: 2,1,4"),
        ("4", "part 0, item 3.", "2,2"),
    ):
        assert not go_to(lesson, typed)
        assert (lesson.readout.strip(), box.input_value()) == (found, shown)
    assert go_to(lesson, "2: 1,1") == "The cell (1,1) is left out. Pick another."
    assert go_to(lesson, "4: 1,1") == "Before a colon, give a number from 1 to 3."


def test_a_complaint_stays_while_the_scene_plays(offline):
    lesson = offline(numbered(Address((40, 40)), pace=20))
    lesson.push("Play")
    complaint = go_to(lesson, "0,0")
    expect(lesson.readout_element).not_to_contain_text(lesson.readout)
    assert complaint and lesson.readout.startswith(complaint)
    assert not go_to(lesson, "1,1")


def test_a_saved_page_keeps_to_the_selection_whose_numbers_it_has(offline):
    scene = numbered(Address((2, 2)), asks=("cell",), plays=False)
    scene.pin = scene.pin_at("cell", 2)
    scene.kinds["cell"].parts[0].pointed_at(scene.panels[0])
    lesson = offline(scene)
    lesson.point("G", 0)
    assert lesson.readout.strip() == "part 0, item 2."
    lesson.press("ArrowRight")
    assert "one selection" in lesson.readout and "item 2." in lesson.readout


def test_an_svg_takes_any_label_and_has_the_scales_numbers(offline):
    shared = Scale(("#3f7fd9", "#ffffff", "#e8743b"), -2.137, 2.137, legend=False)
    tiny = Scale(("#ffffff", "#e8743b"), 0, 2.46e-7)
    panels = [
        Grid("a\x01b\ud83d", (6, 6), values=CELL * 0.11 - 2, scale=shared),
        Grid("Gradient", (6, 6), values=CELL * 7e-9, scale=tiny, colour_bar=True),
    ]
    scene = Scene("Scales", [panels])
    scene.explain_scale(shared, "values")
    lesson = offline(scene)
    lesson.push("More", "Export")
    texts = [each.text for each in ElementTree.parse(lesson.download("SVG")).findall("{*}text")]
    assert {"a�b�", "values", "−2.1", "2.1", "2.5e−7"} <= set(texts)
