"""The express line brings the picture early. Whatever happens to it, the picture is right."""

import json

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from benchmarks.harness import running_app
from lcnn_viz.lessons.convolution import EXAMPLES
from tests.browser.driver import Driver
from tests.browser.gates import settled

ROWS = "Input size, axis 1"
LINK = "windows?shape=6,7&filter=2,3&stride=1,2"  # It has 3 · (rows − 1) windows.
WATCH_FRAMES = """() => {
  const root = document.querySelector("[data-scene]"), canvas = root.querySelector("canvas");
  globalThis.seen = [];
  (function look() {
    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    const boxes = [root, root.querySelector(".bar")].map((each) => each.getBoundingClientRect().toJSON());
    seen.push({ boxes, inked: pixels.some(Boolean) && Boolean(root.querySelector(".main-svg")) });
    requestAnimationFrame(look);
  })();
}"""


@pytest.mark.parametrize("slug", ["windows", "network", "forward"])
def test_the_picture_does_not_wait_for_the_page(gated, app, slug):
    link = LINK.replace("windows?", f"{slug}?net=own&")
    lesson, _, stream = gated(link)
    wanted = app(link.replace("shape=6", "shape=9")).readout
    assert lesson.readout != wanted
    stream.shut = True
    lesson.set(ROWS, 9)
    lesson.expect(wanted)
    assert "shape=9" not in lesson.page.url
    stream.open()
    settled(lesson, "shape=9,7")
    assert lesson.readout == wanted


@pytest.mark.parametrize("slug", ["windows", "indices", "network", "forward", "backward"])
def test_a_change_neither_flickers_nor_moves_the_page(app, slug):
    lesson = app(LINK.replace("windows?", f"{slug}?net=own&"))
    settled(lesson)
    lesson.page.evaluate(WATCH_FRAMES)
    for rows in (7, 9, 5):
        lesson.set(ROWS, rows)
        settled(lesson, f"shape={rows},7")
    frames = lesson.page.evaluate("seen")
    assert len(frames) > 10
    assert all(frame == {**frames[0], "inked": True} for frame in frames)


def test_a_late_message_on_the_line_does_not_bring_an_old_picture_back(gated):
    lesson, line, _ = gated(LINK)
    line.shut = True
    for rows in (7, 8):
        lesson.set(ROWS, rows)
        lesson.expect(f"of {3 * (rows - 1)}")
        settled(lesson, f"shape={rows},7")
    assert len(line.held) == 1  # No more is sent to a browser that has not answered.
    line.open()
    settled(lesson)
    assert "of 21" in lesson.readout
    lesson.set(ROWS, 7)
    lesson.expect("of 18")
    assert len(line.passed) == 2


def test_a_late_rerun_does_not_bring_an_old_picture_back(gated):
    lesson, line, stream = gated(LINK)
    line.shut = stream.shut = True
    lesson.set(ROWS, 7)
    lesson.page.wait_for_timeout(1500)  # With no receipt, this rerun carries the scene.
    first_rerun, stream.held = stream.held, []
    line.open()
    lesson.expect("of 18")
    lesson.set(ROWS, 8)
    lesson.expect("of 21")
    for message in first_rerun:
        stream.sockets[-1].send(message)
    settled(lesson, "shape=7,7")
    assert "of 21" in lesson.readout


def test_a_lost_line_is_opened_again(gated):
    lesson, line, _ = gated(LINK)
    line.sockets[0].close()
    lesson.page.wait_for_timeout(1500)
    settled(lesson)
    lesson.set(ROWS, 7)
    lesson.expect("of 18")
    settled(lesson, "shape=7,7")
    assert (len(line.sockets), len(line.passed)) == (2, 1)


def test_behind_a_proxy_that_refuses_the_line(server, new_page):
    lesson = Driver(new_page())
    lesson.page.route_web_socket("**/express", lambda socket: socket.close())
    lesson.page.goto(f"{server}/{LINK}")
    lesson.ready().set(ROWS, 9)
    lesson.expect("of 24")
    lesson.type_over("Input T", 0, "77")
    lesson.expect("holds 77")


def test_a_large_scene_is_sent_once_and_not_again_for_a_pin(gated):
    lesson, line, stream = gated(f"windows?{EXAMPLES['Example 3']}")
    stream.passed.clear()
    line.shut = True
    lesson.set(ROWS, 27)
    lesson.page.wait_for_timeout(1000)  # A slow network.
    line.open()
    settled(lesson, "shape=27")
    assert len(line.passed.pop()) > 500_000
    lesson.press("ArrowRight", "Enter")
    settled(lesson, "window=2,")
    assert sum(map(len, line.passed + stream.passed)) < 50_000


def test_a_line_carries_its_own_visitors_scenes_alone(gated, server):
    (one, first, _), (other, second, _) = gated(LINK), gated(LINK)
    one.set(ROWS, 9)
    settled(one, "shape=9,7")
    settled(other)
    assert (len(first.passed), second.passed, "of 15" in other.readout) == (1, [], True)

    token = json.loads(first.passed[0].partition("\n")[0])["line"]
    for offered in (None, [token[::-1]]):
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"{server.replace('http', 'ws')}/express", subprotocols=offered, proxy=None)


def test_an_open_tab_goes_on_after_a_restart(new_page):
    lesson = Driver(new_page())
    with running_app() as app:
        lesson.page.goto(f"{app.url}/{LINK}")
        for rows in (7, 8, 9):
            lesson.ready().set(ROWS, rows)
            settled(lesson, f"shape={rows},7")
    assert app.process.returncode != -9  # An open line does not keep the server from stopping.
    with running_app(port=int(app.url.rpartition(":")[2])):
        lesson.page.wait_for_event("websocket", lambda socket: socket.url.endswith("express"), timeout=60_000)
        settled(lesson)
        assert "of 24" in lesson.readout
        lesson.set(ROWS, 5)
        lesson.expect("of 12")
