"""A student who acts again before the page has answered loses nothing."""

from playwright.sync_api import expect

from tests.browser.gates import settled

ROWS, COLUMNS = "Input size, axis 1", "Input size, axis 2"


def box(lesson, label):
    return lesson.page.get_by_label(label, exact=True)


def press(lesson, name):
    lesson.page.get_by_role("button", name=name, exact=True).click()
    lesson.page.wait_for_timeout(1000)


def test_a_pin_does_not_undo_an_example(gated):
    lesson, _, stream = gated("windows?shape=9,9&filter=3,3&stride=2,2")
    stream.shut = True
    press(lesson, "Example 1")
    lesson.press("ArrowRight", "Enter")
    lesson.page.wait_for_timeout(1000)
    stream.open()
    settled(lesson, "window=")
    assert "shape=6,7&filter=2,3&stride=1,2" in lesson.page.url
    expect(box(lesson, ROWS)).to_have_value("6")


def test_two_quick_undos_go_back_two_steps(gated):
    lesson, _, stream = gated("windows?shape=6,7")
    for rows in (7, 8, 9):
        lesson.set(ROWS, rows)
        settled(lesson, f"shape={rows},7")
    stream.shut = True
    for _ in range(2):
        press(lesson, "Undo")
    stream.open()
    settled(lesson)
    assert "shape=7,7" in lesson.page.url
    expect(box(lesson, ROWS)).to_have_value("7")


def test_an_undone_value_can_be_typed_again(app):
    lesson = app("windows?shape=6,7")
    lesson.set(ROWS, 9)
    settled(lesson, "shape=9,7")
    press(lesson, "Undo")
    expect(box(lesson, ROWS)).to_have_value("6")
    lesson.set(ROWS, 9)
    settled(lesson, "shape=9,7")


def test_a_late_reply_leaves_the_boxes_as_they_were_typed(gated):
    lesson, _, stream = gated("windows?shape=6,7")
    stream.shut = True
    lesson.set(ROWS, 7)
    lesson.page.wait_for_timeout(1000)
    first_reply, stream.held = stream.held, []
    box(lesson, ROWS).press("ArrowUp")
    box(lesson, COLUMNS).fill("12")
    for message in first_reply:
        stream.sockets[-1].send(message)
    settled(lesson, "shape=7,7")
    assert [box(lesson, label).input_value() for label in (ROWS, COLUMNS)] == ["8", "12"]
    stream.open()
    box(lesson, COLUMNS).press("Enter")
    settled(lesson, "shape=8,12")
