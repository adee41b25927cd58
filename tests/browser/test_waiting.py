"""Waiting for a turn, two tabs at once, and a storage that is full."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from playwright.sync_api import expect

from benchmarks.student import Student
from tests.browser.driver import Driver
from tests.browser.line import Line
from tests.browser.test_kept_work import ANSWERS, HOMEWORK, TABLE, solve

FULL = '() => { throw new DOMException("Full", "QuotaExceededError"); }'
LOSE_ONE = """() => {
  const { postMessage } = Worker.prototype;
  Worker.prototype.postMessage = () => {
    Worker.prototype.postMessage = postMessage;
    globalThis.isLost = true;
  };
}"""
PLACE = "Waiting to send: the server is busy, and you are number 3 in the queue"


def second_tab(first, link):
    second = Driver(first.page.context.new_page())
    second.page.goto(first.page.url.partition("exercises")[0] + link)
    return second.ready()


def test_a_slow_upload_in_one_tab_keeps_the_answers_given_in_another(app):
    homework = app(f"exercises?{HOMEWORK}")
    uploading = second_tab(homework, "windows").unfold("Your own data")
    line = Line(uploading.page)
    line.shut = True
    uploading.upload("table.csv", TABLE)
    line.take().continue_()  # The server asks for the file.
    with_file = line.take()
    solve(homework, ANSWERS[0])
    with_file.continue_()
    line.open()
    uploading.expect("1020·")
    homework.page.reload()
    expect(homework.ready().main).to_contain_text("So far: 1 of 3")
    uploading.page.reload()
    uploading.expect("1020·")


def test_two_tabs_that_answer_at_once_both_count(app):
    first = app(f"exercises?{HOMEWORK}")
    second = second_tab(first, f"exercises?{HOMEWORK}&question=2")
    line = Line(second.page)
    line.shut = True
    second.frame.get_by_label("Your answer").fill(ANSWERS[1])
    second.push("Check")
    late = line.take()
    solve(first, ANSWERS[0])
    line.open()
    late.continue_()
    expect(second.settled().main).to_contain_text("So far: 2 of 3")


def test_a_full_storage_is_said_until_there_is_room(app):
    lesson = app(f"exercises?{HOMEWORK}")
    lesson.page.evaluate(
        f"globalThis.setItem = Storage.prototype.setItem; Storage.prototype.setItem = {FULL}; 0"
    )
    solve(lesson, ANSWERS[0])
    expect(lesson.alerts).to_contain_text("your latest answers are not saved")
    lesson.page.evaluate("Storage.prototype.setItem = setItem; 0")
    solve(lesson, ANSWERS[1])
    expect(lesson.alerts).to_have_count(0)
    lesson.page.reload()
    expect(lesson.ready().main).to_contain_text("So far: 2 of 3")


def test_a_file_that_the_storage_refuses_is_said_and_still_used(app):
    lesson = app("windows")
    lesson.page.evaluate(f"IDBObjectStore.prototype.put = {FULL}; 0")
    lesson.unfold("Your own data").upload("table.csv", TABLE)
    lesson.expect("1020·")
    expect(lesson.alerts).to_contain_text("your latest files are not saved")


def test_a_large_file_waits_its_turn_and_is_sent_once(app):
    lesson, is_busy, sent = app("windows").unfold("Your own data"), [True], []

    def busy_server(route):
        request = json.loads((route.request.post_data_buffer or b"{}").partition(b"\n")[0])
        if "offer" in request and is_busy:
            return route.fulfill(body=json.dumps({"place": PLACE, "wait": 0.02}) + "\n")
        sent.extend([request] if request.get("files", True) and "offer" not in request else [])
        return route.continue_()

    lesson.page.route("**/visit", busy_server)
    lesson.upload("table.csv", TABLE + b"\n" * 600_000)
    expect(lesson.main.locator("[data-part=status]")).to_have_text(PLACE)
    assert not sent
    is_busy.clear()
    lesson.expect("1020·")
    assert len(sent) == 1


def test_a_file_that_the_server_never_keeps_is_given_up(app):
    lesson, asked = app("windows").unfold("Your own data"), []

    def forgetful_server(route):
        asked.append(route)
        first = json.loads(asked[0].request.post_data)
        route.fulfill(body=json.dumps({"needs": first["events"][-1]["value"]["files"][0][0]}) + "\n")

    lesson.page.route("**/visit", forgetful_server)
    lesson.upload("table.csv", TABLE)
    expect(lesson.settled().alerts).to_contain_text("was sent 6 times")
    assert len(asked) == 7


def test_a_job_behind_others_shows_its_place_and_then_finishes(app):
    lesson, leave = app("train?task=signals&epoch=0"), Event()
    others = [Student(lesson.page.url.partition("/train")[0]) for _ in range(2)]

    def stay():
        """They ask only for their places, so their jobs neither go on nor end."""
        while not leave.wait(0.2):
            for other in others:
                other.wait_for_turn()

    for seed, other in enumerate(others, 9001):
        other.open(f"train?task=mnist&seed={seed}")
    with ThreadPoolExecutor(1) as thread:
        thread.submit(stay)
        try:
            lesson.page.goto(f"{others[0].url}/train?task=mnist&recipe=epochs:1&seed=9003")
            expect(lesson.main.locator("[data-part=status]")).to_contain_text("number 1 in the queue")
        finally:
            leave.set()
    for other in others:
        other.open("windows")
    lesson.expect("Epoch 1 of 1")


def test_on_the_site_a_lost_request_starts_python_again(site):
    lesson = site("windows?shape=6,7&filter=2,3&stride=1,2")
    lesson.set("Input size, axis 1", 7)
    lesson.expect("of 18")
    lesson.settled().page.clock.install()
    lesson.page.evaluate(LOSE_ONE)
    lesson.set("Input size, axis 1", 9)
    lesson.page.wait_for_function("globalThis.isLost")
    lesson.page.clock.fast_forward(16_000)
    lesson.expect("of 24")
