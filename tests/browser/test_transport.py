"""Whatever happens to a request, each change is made once and in order."""

import json

import pytest
from playwright.sync_api import expect

from benchmarks.harness import running_app
from lcnn_viz.lessons.convolution.lesson import EXAMPLES
from tests.browser.driver import Driver
from tests.browser.line import Line

ROWS = "Input size, axis 1"
LINK = "windows?shape=6,7&filter=2,3&stride=1,2"  # It has 3 · (rows − 1) windows.
TABLE = "\n".join(",".join(str(20 * i + j + 1000) for j in range(20)) for i in range(20)).encode()
WATCH_FRAMES = """(root) => {
  const canvas = root.querySelector("canvas");
  globalThis.seen = [];
  (function look() {
    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    const boxes = [root, root.querySelector(".bar")].map((each) => each.getBoundingClientRect().toJSON());
    seen.push({ boxes, inked: pixels.some(Boolean) });
    requestAnimationFrame(look);
  })();
}"""


def lose_the_reply(route):
    route.fetch()
    route.abort()


FAILURES = {
    "refused": lambda route: route.abort("connectionrefused"),
    "a proxy's error": lambda route: route.fulfill(status=502),
    "a proxy's limit": lambda route: route.fulfill(status=429),
    "a Wi-Fi's login page": lambda route: route.fulfill(body="<h1>Log in</h1>\n"),
    "answered but lost": lose_the_reply,
}


def test_an_undo_whose_request_fails_is_made_exactly_once(app):
    lesson = app(LINK)
    line = Line(lesson.page)
    for name, fail in FAILURES.items():
        for rows in (7, 8):
            lesson.set(ROWS, rows)
            lesson.settled()
        line.shut = True
        lesson.push("Undo")
        fail(line.take())
        expect(lesson.alerts, name).to_contain_text("Your changes are kept")
        line.open()
        assert "of 18" in lesson.ready().readout, name
        assert lesson.alerts.count() == 0
        lesson.push("Example 1")


def test_a_value_typed_again_while_undo_is_on_its_way_is_kept(app):
    lesson = app(LINK)
    lesson.set(ROWS, 9)
    lesson.expect("of 24")
    line = Line(lesson.settled().page)
    line.shut = True
    lesson.push("Undo")
    lesson.set(ROWS, 9)
    line.open()
    assert "of 24" in lesson.ready().readout


def test_a_stalled_request_is_sent_again(app):
    lesson = app(LINK)
    line = Line(lesson.page)
    lesson.page.clock.install()
    line.shut = True
    lesson.set(ROWS, 9)
    line.take()
    line.open()
    lesson.page.clock.fast_forward(20_000)
    lesson.expect("of 24")


@pytest.mark.parametrize(("status", "message"), [(413, "too large"), (500, "was not made")])
def test_a_change_that_the_server_rejects_leaves_its_box_and_blocks_nothing(app, status, message):
    lesson = app(LINK)
    line = Line(lesson.page)
    line.shut = True
    lesson.set(ROWS, 9)
    line.take().fulfill(status=status)
    expect(lesson.settled().alerts).to_contain_text(message)
    expect(lesson.box(ROWS)).to_have_value("6")
    line.open()
    lesson.set(ROWS, 7)
    lesson.expect("of 18")


@pytest.mark.parametrize("slug", ["windows", "indices", "network", "forward", "backward"])
def test_a_change_neither_flickers_nor_moves_the_page(app, slug):
    lesson = app(LINK.replace("windows?", f"{slug}?net=own&"))
    lesson.scene.evaluate(WATCH_FRAMES)
    for rows in (7, 9, 5):
        lesson.set(ROWS, rows)
        lesson.expect_link(f"shape={rows},7")
        lesson.ready().page.wait_for_function(f"seen.length > {lesson.page.evaluate('seen.length') + 3}")
    frames = lesson.page.evaluate("seen")
    assert all(frame == {**frames[0], "inked": True} for frame in frames)


def test_a_large_scene_is_not_sent_again_for_a_pin(app):
    lesson = app(f"windows?{EXAMPLES['Example 3']}")
    lesson.set(ROWS, 27)
    lesson.ready().press("ArrowRight", "Enter")
    lesson.settled()
    first, *_, last = (json.loads(each.response().body().partition(b"\n")[0]) for each in lesson.sent[1:])
    assert first["scene"] and last["scene"] is None and "window=" in last["query"]


def test_a_large_file_is_announced_while_it_is_on_its_way(app):
    lesson = app(LINK).unfold("Your own data")
    line, status = Line(lesson.page), lesson.main.locator("[data-part=status]")
    line.shut = True
    lesson.upload("table.csv", TABLE + b"\n" * 600_000)
    line.take().continue_()  # The server asks for the file.
    expect(status).to_have_text("Sending 0.6 MB to the server…")
    line.open()
    lesson.expect("1020·")
    expect(status).to_be_empty()


def test_offline_and_back_keeps_the_upload_and_the_changes(app):
    lesson = app(LINK)
    lesson.unfold("Your own data").upload("table.csv", TABLE)
    lesson.expect("1020·")
    lesson.page.context.set_offline(True)
    lesson.set("Stride, axis 1", 2)
    expect(lesson.alerts).to_contain_text("does not answer")
    lesson.set("Stride, axis 2", 9)
    lesson.page.context.set_offline(False)
    lesson.expect("of 20")
    assert "1020·" in lesson.readout


def test_a_restart_loses_nothing_with_or_without_a_reload(new_page):
    staying, reloading = Driver(new_page()), Driver(new_page())
    with running_app() as app:
        for lesson in (staying, reloading):
            lesson.page.goto(f"{app.url}/{LINK}")
            lesson.ready().unfold("Your own data").upload("table.csv", TABLE)
            lesson.ready().type_over("Input T", 0, "77")
            lesson.expect_link("edits=T:1,1:77")
    assert app.process.returncode != -9  # An open tab does not keep the server from stopping.
    staying.set("Stride, axis 2", 9)
    with running_app(port=int(app.url.rpartition(":")[2])):
        reloading.page.reload()
        for lesson in (staying, reloading):
            labels = lesson.ready().labels("Input T")
            assert (labels[0], labels[1]) == ("77", "1020")
        staying.expect_link("stride=1,9")
        staying.page.get_by_role("link", name="Next:").click()
        staying.expect_link(r"/indices\?.*stride=1,9")
