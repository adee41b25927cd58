"""What a student does works alike in the app, on the site and in a notebook.

The site's and the notebook's own tests are here too, so that each host is set up once.
"""

import re
import shutil
import sys
from io import BytesIO

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from benchmarks.harness import QUIET, running_app, static_host
from lcnn_viz.exercises import Quiz
from lcnn_viz.hosts.site import export_course, runtime
from lcnn_viz.lessons.catalogue import LESSONS, menu_entry, pages
from tests.browser import webkit
from tests.browser.driver import Driver
from tests.browser.hosts import HEAVY, on_site

EXAMPLE_2 = "windows?shape=6,7&filter=2,3&stride=1,2&window=4,2"
HOLD_PYTHON = """() => {
  const { postMessage } = Worker.prototype, held = new Promise((resolve) => globalThis.release = resolve);
  Worker.prototype.postMessage = function (message) { held.then(() => postMessage.call(this, message)); };
}"""
NOTE_SCRIPTS = """() => {
  const { append } = Element.prototype;
  globalThis.scripts = [];
  HTMLHeadElement.prototype.append = function (node) { scripts.push(node.src); append.call(this, node); };
}"""


def numbers(driver, title):
    return [float(label.replace("−", "-")) for label in driver.labels(title).values()]


def go_by_menu(driver, title):
    link = driver.frame.locator("#lessons").get_by_text(title, exact=True).and_(driver.frame.locator("a"))
    for section in link.locator("xpath=ancestor::details/summary").all():
        section.click()
    link.click()


def png(pixels):
    Image.fromarray(np.array(pixels, np.uint8)).save(file := BytesIO(), "PNG")
    return file.getvalue()


def test_a_link_a_setting_a_refusal_an_edit_and_undo(anywhere):
    lesson = anywhere(EXAMPLE_2)
    lesson.expect("16, 17, 22, 23, 28, 29")
    assert lesson.lit("Input T") == [15, 16, 21, 22, 27, 28]
    lesson.set("Input size, axis 1", 7)
    lesson.expect("18, 19, 25, 26, 32, 33")
    lesson.set("Filter size, axis 2", 9)
    expect(lesson.alerts).to_contain_text("9")
    lesson.push("Undo")
    expect(lesson.alerts).to_have_count(0)
    lesson.ready().type_over("Input T", 0, "42")
    lesson.expect("42·")
    lesson.push("Undo")
    expect(lesson.readout_element).not_to_contain_text("42·")


def test_own_tables_and_pictures_and_downloads(anywhere):
    lesson = anywhere("windows?shape=3,3&filter=2,2&stride=1,1")
    lesson.unfold("Your own data").upload("table.csv", b"1;2,5;3\n4;5;6\n7;8;9")
    lesson.expect("2.5·")
    lesson.upload("grey.png", png([[0, 51, 102], [153, 204, 255], [0, 0, 51]]))
    expect(lesson.sidebar).to_contain_text("grey.png")
    assert numbers(lesson.ready(), "Input T") == [0, 0.6, 0, 0.2, 0.8, 0, 0.4, 1, 0.2]
    lesson.unfold("Downloads and code").box("Download").select_option(label="Input T")
    saved = np.load(lesson.settled().download("NumPy .npy"))
    assert saved.tolist() == [[0, 0.2, 0.4], [0.6, 0.8, 1], [0, 0, 0.2]]
    lesson.push("More", "Export")
    assert Image.open(lesson.download("Animation (GIF)")).n_frames == 4


def test_an_exercise_is_marked(anywhere):
    lesson, question = anywhere("exercises?seed=77"), Quiz(seed=77).questions(1)[0]
    diagnosis, (wrong, *_) = next(iter(question.wrong_answers.items()))
    for text, shown in ((wrong, diagnosis), (question.answer_text, "Right.")):
        lesson.main.locator("form input").fill(text)
        lesson.main.locator("form input").press("Enter")
        expect(lesson.main).to_contain_text(shown)


def test_a_network_trains(anywhere):
    lesson = anywhere("train?task=signals&recipe=epochs:2&epoch=1&seed=5")
    lesson.push("Step")
    lesson.expect("Epoch 2 of 2")


# The site.


@pytest.mark.parametrize("from_disk", [False, True])
def test_pages_share_one_python_and_back_and_forward_work(site, site_start, site_folder, from_disk):
    start = (site_folder / "index.html").as_uri() if from_disk else site_start
    lesson = site("exercises", start)
    page = lesson.page
    page.evaluate("globalThis.same = true")
    go_by_menu(lesson, "The paper")
    page.get_by_role("link", name=re.compile(r"^Example\s2")).first.click()
    lesson.expect("16, 17, 22, 23, 28, 29")
    lesson.set("Input size, axis 1", 7)
    lesson.expect_link("shape=7,7")
    for go, title in (
        (page.go_back, "The paper"),
        (page.go_back, "Exercises"),
        (page.go_forward, "The paper"),
    ):
        go()
        expect(page.locator("h1")).to_have_text(title)
    page.go_forward()
    lesson.expect("18, 19, 25, 26, 32, 33")
    assert page.evaluate("globalThis.same")

    lesson.push("Share")
    expect(lesson.box("The link")).to_contain_text(start.replace("index.html", "windows.html?shape=7,7"))
    expect(page.get_by_alt_text("The link as a QR code")).to_be_visible()
    page.reload()
    lesson.ready().expect("18, 19, 25, 26, 32, 33")


def test_the_first_picture_needs_no_python_and_changes_wait_in_order(site_start, new_page):
    lesson = Driver(new_page())
    lesson.page.add_init_script(f"({HOLD_PYTHON})()")
    lesson.page.goto(on_site(site_start, "windows"))
    lesson.expect("Window (1,1)")
    expect(lesson.main.locator("[data-part=status]")).to_contain_text("Python")
    lesson.push("Example 2")
    lesson.set("Input size, axis 1", 7)
    assert len(lesson.labels("Input T")) == 42
    lesson.page.evaluate("release()")
    lesson.expect("18, 19, 25, 26, 32, 33")


def test_no_exported_picture_stands_in_for_the_tabs_own_question(site, site_start):
    lesson = site("exercises?question=4").settled()
    lesson.page.add_init_script(f"({HOLD_PYTHON})()")
    lesson.page.goto(on_site(site_start, "windows"))
    lesson.expect("Window (1,1)")
    go_by_menu(lesson, "Exercises")
    expect(lesson.main).to_have_attribute("data-blank", "true")
    lesson.page.evaluate("release()")
    expect(lesson.main).to_contain_text("Question 4")


def test_the_first_picture_comes_with_the_page_and_ahead_of_python(site_start, new_page):
    """On a slow link, a second round trip or Python's megabytes would hold it up."""
    page = new_page()
    page.add_init_script(f"({NOTE_SCRIPTS})()")
    page.goto(site_start)
    Driver(page).ready()
    preloaded = page.eval_on_selector_all("[rel=preload]", "links => links.map((each) => each.href)")
    assert len(preloaded) > 2  # The replies, the scene and its tables.
    assert page.evaluate("scripts.filter(Boolean)")[: len(preloaded)] == preloaded


def test_large_assets_load_only_when_they_are_used(site):
    count = "performance.getEntriesByType('resource').filter((each) => each.decodedBodySize > 2e6).length"
    without = site("windows?shape=5,5").page.evaluate(count)
    lesson = site("train?task=mnist&recipe=epochs:1&epoch=0")
    assert lesson.page.evaluate(count) == without + 2  # MNIST, and plotly.js for the curves.
    expect(lesson.alerts).to_have_count(0)


def test_every_page_opens_in_another_sites_frame(site_start, new_page, tmp_path):
    frame = f'<iframe src="{site_start}" width="1300" height="720" sandbox="allow-scripts"></iframe>'
    (tmp_path / "index.html").write_text(frame)
    with static_host(tmp_path) as other:
        page = new_page()
        page.goto(other.url, wait_until="commit")
        lesson = Driver(page, page.frame_locator("iframe")).ready()
        for title in dict(map(menu_entry, pages().values())):
            go_by_menu(lesson, title)
            assert lesson.settled().alerts.all_text_contents() == [], title
            expect(lesson.main.locator("h1:visible")).to_have_count(1)


def test_a_teachers_own_lesson_is_on_the_site(site):
    lesson = site("my-strides?step=2")
    lesson.expect("16, 17, 22, 23, 28, 29")
    expect(lesson.main.locator("math")).to_be_attached()
    expect(lesson.main.get_by_alt_text("A square")).to_have_js_property("naturalWidth", 9)
    lesson.push("Previous step")
    assert not lesson.settled().alerts.count()


def test_a_second_visit_downloads_nothing_large(site_start, browser, tmp_path):
    """A private window keeps no large file, so this one has a profile."""
    kind, options = (
        browser.browser_type,
        {"executable_path": shutil.which("chromium") or shutil.which("chromium-browser"), "args": QUIET},
    )
    with kind.launch_persistent_context(tmp_path, **options) as context:
        sizes = []
        for link in ("windows", "indices"):
            lesson = Driver(context.new_page())
            lesson.page.goto(on_site(site_start, link))
            entries = "performance.getEntriesByType('resource').map((each) => each.transferSize)"
            sizes.append(sum(lesson.ready().page.evaluate(entries)))
    assert sizes[0] > 10_000_000 and sizes[1] < 100_000


def test_what_a_browser_cannot_do_names_the_app_unless_it_was_computed_in_advance(site):
    lesson = site(HEAVY)
    lesson.main.get_by_role("group", name="View").get_by_role("button").nth(1).click()
    lesson.expect_link("look=")
    expect(lesson.settled().alerts).to_have_count(0)
    lesson.push("Share")  # Python must now open the link itself.
    expect(lesson.alerts.first).to_contain_text(re.compile("too many for a browser.*lcnn-viz app"))

    lesson = site("windows")
    Image.new("L", (9, 9)).save(tiff := BytesIO(), "TIFF")
    lesson.unfold("Your own data").upload("scan.tif", tiff.getvalue())
    expect(lesson.alerts).to_contain_text(re.compile("needs tifffile.*lcnn-viz app"))


def test_with_no_runtime_the_examples_and_switches_still_work(site, tmp_path, monkeypatch):
    monkeypatch.setenv("LCNN_VIZ_RUNTIME", str(tmp_path / "empty"))
    monkeypatch.setattr(runtime, "run", lambda command, folder: "There is no network.")
    monkeypatch.setattr(runtime, "deno", lambda: "deno")
    for slug in LESSONS.keys() - {"windows"}:  # The others only take longer.
        monkeypatch.setattr(LESSONS[slug], "examples", {})
        monkeypatch.setattr(LESSONS[slug], "switches", ())
    assert "pyodide.asm.wasm" in export_course(tmp_path / "course")
    lesson = site("windows", (tmp_path / "course" / "index.html").as_uri())
    lesson.push("Example 3")
    lesson.expect("Window (4,7,2,5)")
    lesson.push("Example 1")
    lesson.settled().press("ArrowRight")
    lesson.push("Coordinates")
    assert lesson.ready().labels("Input T")[15] == "4,3"
    lesson.push("Present")
    expect(lesson.scene).to_have_class(re.compile("present"))
    lesson.page.keyboard.press("Escape")
    lesson.set("Input size, axis 1", 7)
    expect(lesson.alerts).to_contain_text("exported without Python")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_site_fits_a_phone_and_passes_axe(site, scheme):
    lesson = site("windows", viewport={"width": 390, "height": 844}, color_scheme=scheme)
    expect(lesson.sidebar).to_be_hidden()
    for button in ("Settings", "Settings", "Lessons"):
        lesson.push(button)
        assert lesson.page.evaluate("document.documentElement.scrollWidth") <= 390
        violations = Axe().run(lesson.page).response["violations"]
        assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []


# The notebook.


def test_widgets_keep_apart_and_a_saved_notebook_shows_their_pictures(notebook):
    first = notebook.show(f"lv.scene({EXAMPLE_2!r})")
    second = notebook.show(
        "lv.scene('network?window=1,1', [[1, 2, 3], [4, 5, 6], [7, 8, 9]], [[[1, 2], [3, 4]]])"
    )
    saved = notebook.page.locator("[data-lcnn-saved]")
    expect(saved.last).to_be_hidden()
    first.set("Input size, axis 1", 7)
    first.expect("18, 19, 25, 26, 32, 33")
    second.press("ArrowRight")
    expect(second.box("Input size, axis 1")).to_have_value("3")
    second.expect("Its value is 67")
    assert "Window (4,2)" in first.readout

    notebook.save()
    assert notebook.file.stat().st_size < 600_000
    notebook.shut_down()
    notebook.open()
    picture = Driver(notebook.page, saved.last.content_frame).ready()
    picture.expect("Its value is 37")
    assert picture.frame.locator(".figure svg").bounding_box()["width"] > 300
    expect(picture.frame.locator(".figure path").first).to_be_visible()
    expect(notebook.page.get_by_text("model not found").last).to_be_hidden()


def test_an_array_too_large_for_a_link_stays_attached(notebook):
    lesson = notebook.show(
        "import numpy as np\nlv.scene('windows', np.full((20, 20), 7.5), [np.ones((2, 2))])"
    )
    lesson.set("Stride, axis 1", 3)
    lesson.expect("of 133")
    lesson.expect("7.5·")


def test_an_upload_past_jupyters_largest_message_opens(notebook):
    np.save(file := BytesIO(), np.full((1200, 1200), 2.5))
    assert file.tell() > 10 * 2**20
    lesson = notebook.show("lv.scene('windows')")
    lesson.unfold("Your own data").upload("large.npy", file.getvalue())
    lesson.expect("2.5·")
    expect(lesson.box("Input size, axis 1")).to_have_value("1200")


def test_a_lost_reply_is_asked_for_again(notebook):
    lesson = notebook.show(
        "from lcnn_viz.hosts.notebook.widget import LessonWidget as Widget\n"
        "def send(self, content, buffers, lost=[]):\n"
        "    if b'shape=7,7' in buffers[0] and not lost: lost.append(content)\n"
        "    else: super(Widget, self).send(content, buffers)\n"
        f"Widget.send = send\nlv.scene({EXAMPLE_2!r})"
    )
    lesson.set("Input size, axis 1", 7)
    expect(lesson.main).to_contain_text("does not answer")
    lesson.expect("18, 19, 25, 26, 32, 33")


def test_marimo_has_the_controls(new_page, tmp_path, monkeypatch):
    for home in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(home, str(tmp_path))
    (tmp_path / "lab.py").write_text(
        "import marimo\napp = marimo.App(width='full')\n"
        f"@app.cell\ndef _():\n    import lcnn_viz as lv\n    lv.scene({EXAMPLE_2!r})\n    return\n"
    )
    command = [sys.executable, "-m", "marimo", "run", "lab.py", "--headless", "--port={port}"]
    with running_app(command, folder=tmp_path) as server:
        page = new_page()
        page.goto(server.url)
        lesson = Driver(page, page.frame_locator("iframe.lcnn-live")).ready()
        lesson.push("Settings")
        lesson.set("Input size, axis 1", 7)
        lesson.expect("18, 19, 25, 26, 32, 33")


# WebKit, which is Safari's engine.


@pytest.mark.skipif(not webkit.IS_INSTALLED, reason="It needs WebKitWebDriver and Xvfb.")
@pytest.mark.parametrize("from_disk", [False, True])
def test_webkit_changes_uploads_and_reloads_on_the_site(site_start, site_folder, tmp_path, from_disk):
    start = (site_folder / "index.html").as_uri() if from_disk else site_start
    (tmp_path / "table.csv").write_text("1;2,5;3\n4;5;6\n7;8;9")
    (tmp_path / "grey.png").write_bytes(png([[0, 51, 102], [153, 204, 255], [0, 0, 51]]))
    with webkit.opened(on_site(start, "windows?shape=3,3&filter=2,2&stride=1,1")) as lesson:
        lesson.expect("Window (1,1)")
        lesson.unfold("Your own data")
        lesson.upload(tmp_path / "table.csv")
        lesson.expect("2.5·")
        lesson.upload(tmp_path / "grey.png")
        lesson.expect("0.6·")
        lesson.browser.refresh()
        lesson.expect("0.6·")
