"""From page to page in one tab: one press of Back undoes each move, and Forward makes it again."""

import pytest
from playwright.sync_api import expect


def back_and_forward(lesson, move, arrival):
    """`arrival` is a pattern of the address that `move` leads to."""

    def state():
        return lesson.page.url, lesson.page.title(), lesson.main.get_attribute("data-page")

    def wait_for(url, title, slug):
        expect(lesson.page).to_have_title(title)
        expect(lesson.main).to_have_attribute("data-page", slug)
        assert lesson.settled().page.url == url

    before, entries = state(), lesson.page.evaluate("history.length")
    move()
    lesson.expect_link(arrival)
    expect(lesson.page).not_to_have_title(before[1])
    lesson.settled()
    after = state()
    assert lesson.page.evaluate("history.length") == entries + 1
    lesson.page.go_back()
    wait_for(*before)
    lesson.page.go_forward()
    wait_for(*after)
    assert len(lesson.page.context.pages) == 1


def link(lesson, name):
    return lesson.page.get_by_role("link", name=name, exact=True).first


@pytest.mark.parametrize("embed", ["", "&embed=true"])
def test_the_next_lesson(app, embed):
    lesson = app(f"windows?shape=8,7{embed}")
    for rows in (9, 10):
        lesson.set("Input size, axis 1", rows)
        lesson.settled()
    back_and_forward(lesson, link(lesson, "Next: Linear index →").click, rf"/indices\?shape=10,7.*{embed}$")


def test_starts_links_keep_the_tab_and_the_setting(app):
    lesson = app("windows?shape=8,7")
    lesson.page.get_by_text("Begin here").click()
    back_and_forward(lesson, lesson.page.get_by_role("menuitem", name="Start").click, "/$")
    back_and_forward(lesson, link(lesson, "Partial network").click, r"/network\?shape=8,7")


def test_open_in_forward(app):
    lesson = app("train?task=signals&epoch=2")
    back_and_forward(lesson, lambda: lesson.push("Epoch 2 in Forward"), r"/forward\?.*net=trained")


def test_a_lesson_file(app):
    teacher = app("indices?shape=5,9&cell=2,3")
    teacher.push("Share")
    content = teacher.download("Save a lesson file").read_bytes()
    lesson = app("")
    back_and_forward(lesson, lambda: lesson.upload("week 1.lcnn", content), r"/indices\?shape=5,9")
    lesson.expect("(2,3) has index 12")


def test_the_papers_anchors_and_links(app):
    lesson = app("paper", scene=False)
    page, correction = lesson.page, lesson.page.get_by_text("comes out as (0,1)")
    page.get_by_role("row", name="Corollary 5").get_by_role("link", name="Corrected").click()
    expect(correction).to_be_in_viewport()
    lesson.expect_link("/paper#.")
    back_and_forward(lesson.settled(), link(lesson, "Example 2").click, r"/windows\?.*window=4,2$")
    lesson.expect("16, 17, 22, 23, 28, 29")
