"""A term's definition, by pointer, keyboard and touch."""

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 750}, "has_touch": True, "is_mobile": True}


def term(within, word):
    return within.locator(".term").get_by_text(word, exact=True).first


def test_the_pointer_and_the_keyboard(app):
    lesson = app("network")
    tip, prose = lesson.page.get_by_role("tooltip"), lesson.main.locator(".lcnn-prose")
    term(prose, "Lemma 3").hover()
    expect(tip).to_contain_text("joined to the input neurons of its own window")
    lesson.page.mouse.move(700, 5)
    expect(tip).to_be_hidden()
    term(prose, "edges").focus()
    expect(term(prose, "edges")).to_have_accessible_description(
        "In a network, the line from one neuron to another. It has a weight."
    )
    lesson.page.keyboard.press("Escape")
    expect(tip).to_be_hidden()
    assert prose.locator("section").first.locator(".term").get_by_text("edges", exact=True).count() == 1
    assert prose.locator("a .term, code .term").count() == 0


def test_a_touch_in_a_guide(app):
    lesson = app("tour?step=3", **PHONE)
    step, tip = lesson.main.locator("section[aria-current]"), lesson.page.get_by_role("tooltip")
    term(step, "filter").tap()
    expect(tip).to_have_text("A small grid of weights that slides over the input.")
    expect(tip).to_be_in_viewport(ratio=1)
    tip.tap()
    expect(tip).to_be_hidden()


def test_a_phones_drawer_closes_on_the_page_that_was_chosen(app):
    lesson = app("windows", **PHONE).show_sidebar()
    lesson.page.get_by_test_id("stSidebarNav").get_by_text("Linear index").tap()
    expect(lesson.main).to_have_attribute("data-page", "indices")
    expect(lesson.page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
