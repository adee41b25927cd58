"""The exported course, opened from disk."""

import json
import re
from html import unescape
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from lcnn_viz import linear_index
from lcnn_viz.exercises import Quiz, mark
from lcnn_viz.exercises.question import ask
from lcnn_viz.hosts.site import export_course
from lcnn_viz.hosts.site.questions import RULES, question_data
from lcnn_viz.hosts.site.rendering import WEB, file_of
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.player.html import script
from tests.browser.driver import Driver

SPELLINGS = Path(__file__).parents[1] / "exercises" / "spellings.json"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a USB stick")
    export_course(folder)
    return folder


@pytest.fixture
def course(folder, new_page):
    driver = Driver(new_page())

    def open_link(link):
        driver.page.goto(f"{folder.as_uri()}/{link}")
        expect(driver.readout_element).not_to_be_empty()
        return driver

    return open_link


def test_every_link_leads_to_a_file_and_a_view_of_its_own(folder):
    pages = {file.name: file.read_text(encoding="utf-8") for file in folder.glob("*.html")}
    links = {
        unescape(link) for page in pages.values() for link in re.findall(r'(?:href|src)="([^"]+)"', page)
    }
    for link in links - {"https://doi.org/10.3390/math13172903"}:
        name, _, query = link.partition("?")
        assert (
            f'id="{name[1:]}"' in pages["paper.html"] if name.startswith("#") else (folder / name).is_file()
        )
        if query:
            views = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', pages[name])[1])
            assert any(query in view["queries"] for view in views), link
    assert all("live app" in page for page in pages.values())
    assert sum(b"plotly.js v" in file.read_bytes() for file in folder.rglob("*.*")) == 1


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=lambda lesson: lesson.title)
def test_each_lesson_steps_on_every_example(course, lesson):
    driver = course(file_of(lesson.slug))
    for name in lesson.examples or [None]:
        if name:
            driver.page.get_by_role("group", name="Examples").get_by_role(
                "button", name=name, exact=True
            ).click()
            expect(driver.page.locator("main")).to_have_attribute("aria-busy", "false")
        driver.press("Home")
        first = driver.readout
        driver.press("ArrowRight")
        assert driver.readout != first


def test_examples_switches_and_links(course):
    driver = course("windows.html?window=4,2&stride=1,2&filter=2,3&shape=6,7")
    driver.expect("16, 17, 22, 23, 28, 29")
    page = driver.page
    page.get_by_role("button", name="Example 3").click()
    driver.expect("Window (4,7,2,5)")
    expect(page.locator("#notes")).to_contain_text("Why 4×12×3×6 windows?")
    page.get_by_role("button", name="Example 1").click()
    page.get_by_role("button", name="Coordinates").click()
    page.reload()
    driver.expect("Window (1,1)")
    assert driver.labels("Input T")[15] == "4,3"
    expect(course("windows.html?shape=9,9,9").page.locator("#notice")).to_contain_text("needs the live app")


def test_exercises_check_themselves(course):
    questions = Quiz(seed=1).questions(4)
    driver = course("exercises.html")
    page, first = driver.page, questions[0]
    diagnosis, (wrong, *_) = next(iter(first.wrong_answers.items()))
    for text, shown in ((wrong, diagnosis), ("99x9", first.hint), ("99x8", first.solution[-1])):
        expect(page.get_by_text(shown)).to_be_hidden()
        page.get_by_label("Your answer").fill(text)
        page.keyboard.press("Enter")
        expect(page.get_by_text(shown)).to_be_visible()
    assert len(driver.lit("Input T")) == first.answer.numbers[0] * first.answer.numbers[1]

    page.get_by_label("Topic").select_option("inverse")
    expect(page.locator("#text")).to_have_text(questions[3].text)
    cell = [int(i) for i in questions[3].answer.numbers]
    driver.click("Tensor", linear_index(cell, questions[3].pictures[0].shape) - 1)
    expect(page.locator("#score")).to_have_text("Output shape: 0 of 1 · Index to cell: 1 of 1")


def test_the_browser_marks_as_python_does(new_page):
    cases = [
        (ask("?", facts=[], diagrams=[], answer=answer, slips=[], hint="", solution=[], form=form), texts)
        for form, answer, _, texts in json.loads(SPELLINGS.read_text(encoding="utf-8"))
    ]
    for question in Quiz(level=3).questions(33):
        cases.append((question, [*map(question.written, (question.answer, *question.mistakes)), "77", "7 7"]))
    page = new_page()
    page.add_script_tag(content=script("marking.js", WEB))
    marked = page.evaluate(
        "([cases, rules]) => cases.map(([q, texts]) => texts.map((text) => mark(q, text, rules)))",
        json.loads(json.dumps([[(question_data(q) | {"scenes": []}, texts) for q, texts in cases], RULES])),
    )
    assert marked == [[vars(mark(question, text)) for text in texts] for question, texts in cases]


@pytest.mark.parametrize("name", ["index", "windows", "exercises", "paper"])
def test_pages_fit_a_phone_and_pass_axe(folder, new_page, name):
    for scheme in ("light", "dark"):
        page = new_page(viewport={"width": 390, "height": 844}, color_scheme=scheme)
        page.goto((folder / f"{name}.html").as_uri())
        if name != "paper":
            expect(page.locator("[data-readout]")).not_to_be_empty()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        violations = Axe().run(page).response["violations"]
        assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []
