"""What we rely on in Streamlit's pages, though it is not promised."""

import re

from playwright.sync_api import expect

from lcnn_viz.hosts.streamlit.routes import WEB


def test_each_of_streamlits_elements_that_we_style_is_there(app):
    names = set(re.findall(r"data-testid=(\w+)", (WEB / "style.css").read_text()))
    page = app("windows").page
    assert names
    for name in names:
        expect(page.get_by_test_id(name)).to_have_count(1)


def test_the_theme_switch_repaints_the_scene_and_the_controls(app):
    lesson = app("windows?window=4,2")
    lesson.page.get_by_role("button", name="Main menu").click()
    lesson.page.get_by_role("menuitemradio", name="Dark").click()
    expect(lesson.box("Stride, axis 1")).to_have_css("color", "rgb(233, 237, 244)")
    lesson.page.wait_for_function("document.querySelector('[data-scene]').player.stage.theme.ink[0] === 233")
    assert lesson.ready().lit("Input T") == [15, 16, 21, 22, 27, 28]


def test_plotly_is_fetched_only_when_a_graph_is_shown(app):
    lesson = app("windows")
    fetched = "performance.getEntriesByType('resource').filter((each) => /plotly/i.test(each.name)).length"
    lesson.page.get_by_role("link", name="Next: Linear index").click()
    lesson.expect("has index")
    assert lesson.ready().page.evaluate(fetched) == lesson.page.evaluate("Number('Plotly' in window)") == 0
    lesson.page.get_by_role("link", name="Next: Partial network").click()
    expect(lesson.page.locator(".figure .js-line")).to_have_count(90)
