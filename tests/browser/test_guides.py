"""A guide in the browser: scrolled, pointed at, answered and presented."""

import pytest
from playwright.sync_api import expect

from lcnn_viz.lessons.catalogue import GUIDES

PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}


def step_on_show(lesson):
    return lesson.main.locator("section[aria-current=step]")


def test_a_clicker_alone_goes_from_the_first_step_to_the_last(app):
    lesson, steps = app("lecture?present=1"), GUIDES["lecture"].steps
    for number, step in enumerate(steps, 1):
        expect(lesson.main.locator("section:visible h2")).to_have_text([step.title])
        hides = "predict" in step.link.parameters
        for beat in range(step.beats):
            if hides and beat <= len(step.phrases):
                assert "?" in lesson.ready().readout, (number, beat)
                lesson.page.keyboard.press("PageDown")
                assert "?" not in lesson.readout
            if step.question:
                is_shown = "The answer" in step_on_show(lesson).locator("output").text_content()
                assert is_shown == (beat == step.beats - 1)
            assert not lesson.alerts.count()
            lesson.page.keyboard.press("PageDown")
            lesson.ready()
    lesson.expect_link(rf"/lecture\?step={len(steps)}&present=1$")
    lesson.page.keyboard.press("Escape")
    expect(lesson.main.locator("section:visible")).to_have_count(len(steps))
    expect(step_on_show(lesson).locator("h2")).to_be_in_viewport()


@pytest.mark.parametrize("present", ["", "&present=1"])
def test_at_the_end_next_is_dimmed_and_a_link_leads_to_the_next_guide(app, present):
    lesson = app(f"pooling?step=13{present}")
    expect(lesson.button("Next step")).to_be_enabled()
    for _ in range(GUIDES["pooling"].steps[12].beats):
        lesson.page.keyboard.press("PageDown")
    expect(lesson.ready().button("Next step")).to_be_disabled()
    step_on_show(lesson).get_by_role("link", name=GUIDES["deep"].title, exact=True).click()
    lesson.settled().expect_link(r"/deep\?present=1$" if present else "/deep$")


def test_a_presented_answer_leaves_the_heading_in_view(app):
    lesson = app("seeing?step=7&present=1", viewport={"width": 1366, "height": 768})
    for _ in range(2):
        lesson.page.keyboard.press("PageDown")
    expect(step_on_show(lesson).locator("output")).to_contain_text("The answer")
    expect(step_on_show(lesson).locator("h2")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(("link", "after"), [("ranks", "step=2"), ("ranks?step=5&present=1", "step=5")])
def test_a_double_click_on_next_is_one_press(app, link, after):
    lesson = app(link)
    lesson.button("Next step").dblclick()
    lesson.settled().expect_link(after)
    assert "Window (2,2)" not in lesson.readout


def test_two_quick_keys_are_two_presses_and_so_are_four_quick_clicks(app):
    lesson = app("tour")
    lesson.button("Next step").click(click_count=4)
    lesson.settled().expect_link("step=3$")
    for _ in range(2):
        lesson.page.keyboard.press("Enter")
    lesson.settled().expect_link("step=5$")


def test_scrolling_turns_the_scene_and_a_phrase_lights_its_cells(app):
    lesson = app("examples")
    lesson.button("two across").hover()
    assert lesson.lit("Input") == [12, 13, 18, 19, 24, 25]
    lesson.page.mouse.wheel(0, 600)
    lesson.expect_link(r"/examples\?step=2$")
    lesson.expect("Window (5,3)")
    lesson.page.reload()
    lesson.expect("Window (5,3)")
    expect(step_on_show(lesson).locator("h2")).to_be_in_viewport()
    lesson.push("Settings")
    lesson.set("Stride, axis 1", 2)
    lesson.expect("of 9")


def test_on_a_phone_the_figure_the_words_and_the_verdict_are_in_view(app):
    lesson = app("examples?step=2", **PHONE)
    lesson.push("Next step")  # The question was out of sight.
    step_on_show(lesson).get_by_label("Your answer").fill("5x1")
    step_on_show(lesson).get_by_role("button", name="Check").tap()
    expect(step_on_show(lesson).locator("output")).to_contain_text("Add 1")
    for part in (
        step_on_show(lesson).locator("output"),
        lesson.scene.locator(".stage"),
        lesson.readout_element,
    ):
        expect(part).to_be_in_viewport(ratio=0.99)


def test_a_turned_phone_keeps_its_step(app):
    lesson = app("tour?step=6", **PHONE)
    for width, height in (780, 390), (390, 780):
        lesson.page.set_viewport_size({"width": width, "height": height})
        expect(step_on_show(lesson).locator("h2")).to_be_in_viewport()
        expect(step_on_show(lesson).locator("h2")).to_have_text(GUIDES["tour"].steps[5].title)


def test_on_the_site_python_marks_an_answer_and_follows_the_clicker(site):
    lesson = site("examples?step=2", **PHONE)
    expect(lesson.button("Next step")).to_be_in_viewport()
    step_on_show(lesson).get_by_label("Your answer").fill("5 by 2")
    lesson.page.keyboard.press("Enter")
    expect(step_on_show(lesson).locator("output:has(math)")).to_contain_text("Right.")
    for _ in range(3):
        lesson.page.keyboard.press("PageDown")
    lesson.expect_link(r"/examples.html\?step=3$")
    lesson.expect("Window (4,2)")


def test_a_link_in_the_words_leaves_the_guide(app):
    lesson = app("examples?step=8")
    lesson.main.get_by_role("link", name="its test on a photograph").click()
    lesson.expect_link("/picture$")
    expect(lesson.main.locator(".lcnn-guide")).to_be_hidden()
    lesson.page.go_back()
    lesson.expect("652")
    expect(step_on_show(lesson).locator("h2")).to_be_in_viewport()


def test_a_clicker_enlarges_example_3_panel_by_panel(app):
    lesson = app("lecture?step=8&present=1")
    for key, panel in (("PageDown", 1), ("PageDown", 2), ("PageUp", 1), ("PageUp", -1)):
        lesson.page.keyboard.press(key)
        lesson.page.wait_for_function(
            "panel => document.querySelector('[data-scene]').player.stage.enlarged === panel", arg=panel
        )
        lesson.settled()


@pytest.mark.parametrize(
    ("link", "words", "page"),
    [
        ("examples?step=8", "its test on a photograph", "picture"),
        ("tour?step=10", "One rule at every rank", "ranks"),
    ],
)
def test_on_the_site_a_link_keeps_presenter_mode(site, link, words, page):
    lesson = site(f"{link}&present=1")
    lesson.main.get_by_role("link", name=words, exact=True).click()
    lesson.ready().settled().expect_link(rf"/{page}.*present=1")
