"""The browser keeps a student's files and answers, until they ask it to forget them."""

import pytest
from playwright.sync_api import expect

from lcnn_viz.lessons.exercises.lesson import Exercises
from tests.browser.driver import Driver

HOMEWORK = "topics=shape,index&seed=4&questions=3"
ANSWERS = [each.answer_text for each in Exercises.from_query(HOMEWORK).questions().questions(3)]
TABLE = "\n".join(",".join(str(20 * i + j + 1000) for j in range(20)) for i in range(20)).encode()
BLOCK_STORAGE = """for (const name of ["localStorage", "sessionStorage", "indexedDB"]) {
  Object.defineProperty(globalThis, name, { get() { throw new DOMException("Denied", "SecurityError"); } });
}"""
STORED_FILES = """async () => {
  const done = (request) => new Promise((resolve) => request.onsuccess = () => resolve(request.result));
  const [{ name }] = await indexedDB.databases(), database = await done(indexedDB.open(name));
  return done(database.transaction("files").objectStore("files").count());
}"""


def solve(lesson, answer, move_on=True):
    lesson.frame.get_by_label("Your answer").fill(answer)
    lesson.push("Check")
    if move_on:
        lesson.settled().frame.get_by_label("Your answer").press("Enter")
    lesson.settled()


def test_homework_survives_a_reload_and_a_time_offline(app):
    lesson = app(f"exercises?{HOMEWORK}")
    solve(lesson, ANSWERS[0])
    lesson.page.reload()
    solve(lesson.ready(), ANSWERS[1])
    lesson.page.context.set_offline(True)
    lesson.frame.get_by_label("Your answer").fill(ANSWERS[2])
    lesson.push("Check")
    expect(lesson.alerts).to_contain_text("does not answer")
    lesson.page.context.set_offline(False)
    expect(lesson.main).to_contain_text("Your result: 3 of 3")


def test_two_tabs_share_answers_and_files_but_not_settings(app):
    first = app(f"exercises?{HOMEWORK}")
    second = Driver(first.page.context.new_page())
    second.page.goto(f"{first.page.url}&question=2")
    solve(second.ready(), ANSWERS[1])
    solve(first, ANSWERS[0])
    solve(second, ANSWERS[2], move_on=False)
    expect(second.main).to_contain_text("Your result: 3 of 3")

    first.page.goto(first.page.url.partition("exercises")[0] + "windows")
    first.ready().unfold("Your own data").upload("table.csv", TABLE)
    first.expect("1020·")
    second.page.goto(first.page.url)
    second.ready().set("Stride, axis 1", 9)
    second.expect_link("stride=9,")
    first.push("Coverage")
    assert first.settled().box("Stride, axis 1").input_value() == "1"
    assert second.labels("Input T")[1] == "1020"


def test_forget_my_work(app):
    lesson = app(f"exercises?{HOMEWORK}")
    page, homework = lesson.page, lesson.page.url
    solve(lesson, ANSWERS[0])
    page.goto(homework.partition("exercises")[0] + "windows")
    lesson.ready().unfold("Your own data").upload("table.csv", TABLE)
    lesson.expect("1020·")
    assert page.evaluate(STORED_FILES) == 1
    lesson.push("Forget my work")
    lesson.push("Forget them all")
    lesson.expect("of 15")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert page.evaluate(STORED_FILES) == 0
    assert "table.csv" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    page.goto(homework)
    expect(lesson.ready().main).to_contain_text("So far: 0 of 3")


@pytest.mark.parametrize(
    "script", [BLOCK_STORAGE, "Storage.prototype.setItem = () => null.full"], ids=["blocked", "full"]
)
def test_without_storage_the_work_lasts_as_long_as_the_page(app, script):
    lesson = app("windows")
    lesson.page.add_init_script(script)
    lesson.page.reload()
    lesson.ready().unfold("Your own data").upload("table.csv", TABLE)
    lesson.ready().set("Stride, axis 1", 9)
    lesson.expect_link("stride=9,")
    lesson.push("Undo")
    lesson.expect_link("stride=1,")
    assert "1020·" in lesson.ready().readout
