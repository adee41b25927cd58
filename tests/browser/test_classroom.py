"""Sharing, presenting and exporting."""

import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from threading import Thread

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from lcnn_viz.drawing.style import CELL_COLOURS
from lcnn_viz.lessons.convolution.lesson import EXAMPLES
from lcnn_viz.paths import HOME
from lcnn_viz.player import Grid, Scene, table
from tests.browser.driver import Driver

EXAMPLE_2 = f"windows?{EXAMPLES['Example 2']}"
PLAN = re.findall(
    r"\(http://localhost:8501/(\S*?)\)", (HOME / "docs/teaching.md").read_text(encoding="utf-8")
)


def exported(lesson, kind):
    with lesson.page.expect_download() as download:
        lesson.push("More", "Export")
        lesson.page.get_by_role("button", name=f"({kind.upper()})").click()
    assert download.value.suggested_filename == f"lcnn-windows.{kind}"
    return download.value.path().read_bytes()


def test_share_restores_settings_edits_and_the_stepped_selection(app):
    lesson = app(f"{EXAMPLE_2}&seed=5&view=columns&edits=T:5,3:-7")
    lesson.press("ArrowRight")
    lesson.page.get_by_role("button", name="Share").click()
    dialog = lesson.page.get_by_role("dialog")
    expect(dialog.get_by_alt_text("The link as a QR code")).to_be_visible()
    link = dialog.locator("pre").text_content()
    assert re.search(r"/windows\?shape=6,7&filter=2,3&stride=1,2&.*window=5,2$", link)
    student = app(link.split("/", 3)[3])
    assert student.readout == lesson.readout
    assert student.labels("Windows as columns") == lesson.labels("Windows as columns")
    assert "(−7)" in student.readout


def test_large_data_is_shared_as_a_lesson_file(app, tmp_path):
    np.save(tmp_path / "values.npy", np.arange(600.0).reshape(20, 30))
    lesson = app("windows")
    lesson.unfold("Your own data").upload("values.npy", (tmp_path / "values.npy").read_bytes())
    lesson.ready().choose("cell", 41)
    for _ in ("the teacher's file", "the file that a student saves"):
        lesson.push("Share")
        expect(lesson.page.get_by_role("dialog")).to_contain_text("too large for a link")
        content = lesson.download("Save a lesson file").read_bytes()
        lesson = app("")
        lesson.upload("lesson.lcnn", content)
        lesson.expect("Input cell (2,3), linear index 42, holds 32")
    lesson.expect_link("cell=2,3")
    lesson.page.reload()
    lesson.expect("Input cell (2,3), linear index 42, holds 32")


@pytest.mark.parametrize("link", PLAN)
def test_a_clicker_steps_on_every_link_of_the_lesson_plan(app, link):
    lesson = app(link)
    before = lesson.ready().readout
    lesson.page.keyboard.press("PageDown")
    assert lesson.readout != before


def test_a_clicker_steps_after_any_control(app):
    lesson = app("windows")
    uses = [
        lambda: lesson.set("Input size, axis 1", 7),
        lambda: lesson.push("Columns"),
        lambda: lesson.unfold("Padding and dilation"),
        lambda: lesson.box('"Same" padding').click(),
        lambda: lesson.unfold("Downloads and code").box("Download").focus(),
        lambda: lesson.push("Undo"),
        lambda: exported(lesson, "html"),
        lambda: [lesson.push("Share"), lesson.push("Close")],
    ]
    for n, use in enumerate(uses):
        use()
        lesson.ready().choose("window", 0)
        lesson.page.keyboard.press("PageDown")
        assert "number 2 of" in lesson.readout, n


def test_presenter_mode_with_a_clicker_and_predict(app):
    lesson = app(f"{EXAMPLE_2}&present=1&predict=1")
    assert lesson.scene.bounding_box() == {"x": 0, "y": 0, "width": 1366, "height": 768}
    expect(lesson.readout_element).to_be_in_viewport(ratio=1)
    answer = lesson.page.locator(".result")
    assert answer.text_content() == "?"
    lesson.page.keyboard.press("PageDown")
    assert (answer.text_content(), "number 9 " in lesson.readout) == (lesson.labels("Feature map")[8], True)
    lesson.page.keyboard.press("PageDown")
    assert (answer.text_content(), "number 10 " in lesson.readout) == ("?", True)
    lesson.page.keyboard.press("Escape")
    expect(lesson.scene).not_to_have_class(re.compile("present"))
    assert "number 10 " in lesson.readout


def test_png_gif_and_one_file_exports(app, new_page, tmp_path):
    lesson = app(EXAMPLE_2)
    stage = lesson.page.locator(".stage").bounding_box()
    x, y = np.subtract(lesson.place("Input T", 15), (stage["x"] + 15, stage["y"] + 15))
    plain_x, plain_y = np.subtract(lesson.place("Feature map", 4), (stage["x"] + 15, stage["y"] + 15))
    still = Image.open(BytesIO(exported(lesson, "png"))).convert("RGB")
    assert still.width == 3 * round(stage["width"])
    assert bytes(still.getpixel((3 * x, 3 * y))).hex() == CELL_COLOURS[0][1:]
    red, _, blue = still.getpixel((3 * plain_x, 3 * plain_y))
    assert blue > red + 40  # The cells' colours are there too.

    animation = Image.open(BytesIO(exported(lesson, "gif")))
    assert animation.n_frames == 15
    animation.seek(8)
    assert np.allclose(
        animation.convert("RGB").getpixel((x, y)), list(bytes.fromhex(CELL_COLOURS[0][1:])), atol=8
    )

    file = tmp_path / "scene.html"
    file.write_bytes(exported(lesson, "html"))
    alone = Driver(new_page(offline=True))
    alone.page.goto(file.as_uri())
    assert alone.ready().readout == lesson.readout
    alone.press("ArrowRight")
    alone.point("Input T", 15)
    assert "4 windows read it" in alone.readout


def test_markup_in_a_scene_stays_text_in_an_export(offline):
    markup = "</script></title><img src=x onerror=alert(1)> $title"
    scene = Scene(markup, rows=[[Grid(markup, (1,), labels=table([markup]))]])
    scene.part("cell", 1).say(markup)
    lesson = offline(scene)
    assert lesson.readout.strip() == lesson.page.title() == markup
    assert lesson.page.locator("img").count() == 0


@pytest.fixture
def other_site(tmp_path):
    site = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    Thread(target=site.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{site.server_port}"
    site.shutdown()


def test_it_embeds_in_another_site(server, other_site, new_page, tmp_path):
    frame = f'<iframe width=900 height=600 src="{server}/{EXAMPLE_2}&present=1&embed=true"></iframe>'
    (tmp_path / "index.html").write_text(frame)
    page = new_page()
    page.goto(other_site)
    lesson = Driver(page, page.frame_locator("iframe")).ready()
    lesson.expect("number 9 of 15")
    lesson.press("ArrowRight", "Escape")
    lesson.expect("number 10 of 15")
    lesson.unfold("Your own data").upload("table.csv", b"1,2,3\n4,5,6")
    lesson.expect("number 1 of 1")
