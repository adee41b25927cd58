import re
from html import unescape

from playwright.sync_api import expect

from lcnn_viz import linear_index
from lcnn_viz.lessons.exercises.lesson import Exercises


def questions(query, count=2):
    return Exercises.from_query(query).questions().questions(count)


def answer(page, text):
    page.get_by_label("Your answer").fill(text)
    page.keyboard.press("Enter")


def shows(page, text):
    expect(page.locator(".lcnn-page")).to_contain_text(text)


def test_a_diagnosis_a_hint_and_the_solution_in_the_picture(app):
    query = "topics=index&seed=3&questions=2"
    first, second = questions(query)
    lesson = app(f"exercises?{query}")
    page, (diagnosis, (wrong, *_)) = lesson.page, next(iter(first.wrong_answers.items()))
    answer(page, "<b>hello")
    shows(page, "does not look like an answer")
    answer(page, wrong)
    shows(page, diagnosis)
    expect(page.locator(".lcnn-page")).not_to_contain_text(first.hint)
    answer(page, "999")
    shows(page, first.hint)
    assert lesson.lit("Tensor") == []
    answer(page, "998")
    shows(page, first.solution[-1])
    lesson.expect(f"Answer: {first.answer_text}")
    assert lesson.lit("Tensor") == [int(first.answer_text) - 1]

    page.keyboard.press("Enter")
    shows(page, second.text)
    expect(page.get_by_label("Your answer")).to_have_value("")
    expect(page).to_have_url(re.compile("question=2"))
    answer(page, f"l = {second.answer_text}")
    shows(page, "Your result: 1 of 2")


def test_answering_by_click_and_by_keys(app):
    query = "topics=inverse&about=setting&shape=3,4"
    first, second = questions(query)
    lesson = app(f"exercises?{query}")
    lesson.click("Input T", linear_index([int(i) for i in first.answer.numbers], (3, 4)) - 1)
    expect(lesson.button("Check")).to_be_focused()
    shows(lesson.page, "no answers yet")
    lesson.push("Check")
    shows(lesson.page, "Index to cell: 1 of 1")
    expect(lesson.readout_element).not_to_contain_text("Click a cell")
    lesson.page.locator("form").get_by_role("button", name="Next", exact=True).click()
    shows(lesson.page, "Question 2")
    lesson.expect("Click a cell")
    lesson.press(*["ArrowRight"] * linear_index([int(i) for i in second.answer.numbers], (3, 4)), "Enter")
    expect(lesson.button("Check")).to_be_focused()
    lesson.page.keyboard.press("Enter")
    shows(lesson.page, "Index to cell: 2 of 2")


def test_a_draft_survives_a_reload_and_a_hint(app):
    page = (lesson := app("exercises")).page
    page.get_by_label("Your answer").press_sequentially("4 by")
    lesson.settled()
    page.reload()
    page.get_by_role("button", name="Hint").click()
    shows(page, "Hint.")
    expect(page.get_by_label("Your answer")).to_have_value("4 by")


def test_homework_link_sheet_and_key_hold_the_same_questions(app):
    lesson = app("exercises?level=2")
    page = lesson.page
    page.get_by_text("A sop neuron's value").click()
    shows(page, "Question 1 · A sop neuron's value")
    page.get_by_text("Set homework").click()
    expect(page.get_by_label("Questions", exact=True)).to_have_value("10")
    lesson.set("Questions", 3)
    lesson.set("Seed", 42)
    link = page.locator(".lcnn-sidebar").locator("pre")
    expect(link).to_contain_text("seed=42")
    query = link.text_content().partition("?")[2]
    expected = questions("topics=sop&level=2&seed=42", 3)
    for label in ("Worksheet", "Answer key"):
        with page.expect_download() as download:
            page.get_by_role("button", name=label).click()
        sheet = unescape(download.value.path().read_text(encoding="utf-8"))
        assert re.findall(r'"facts">(.*?)<', sheet) == [each.setting for each in expected]
        assert (expected[2].solution[-1] in sheet) == (label == "Answer key")
    shows(app(f"exercises?{query}").page, " · ".join(expected[0].facts))


def test_a_seed_that_was_just_typed_is_on_the_worksheet(app):
    lesson = app("exercises?topics=sop").unfold("Set homework")
    lesson.set("Questions", 3)
    lesson.box("Seed").fill("42")
    sheet = unescape(lesson.download("Worksheet").read_text(encoding="utf-8"))
    assert re.findall(r'"facts">(.*?)<', sheet) == [
        each.setting for each in questions("topics=sop&seed=42", 3)
    ]


def test_presenting_reveals_the_solution_line_by_line(app):
    first, second = questions("topics=sop")
    lesson = app("exercises?topics=sop&present=1")
    lesson.expect(first.text)
    assert lesson.lit("Input T") == []
    lesson.press("PageDown", "PageDown")
    lesson.expect(first.solution[0])
    assert len(lesson.lit("Input T")) == 4
    lesson.press("End")
    lesson.expect(f"Answer: {first.answer_text}")
    lesson.page.get_by_role("button", name="Next question").click()
    lesson.expect(second.setting)
    assert "Answer" not in lesson.readout


def test_a_clicker_alone_reaches_the_last_question_and_page_up_gives_nothing_away(app):
    lesson = app("exercises?topics=shape&questions=3&present=1")

    def click(key, times=1):
        for _ in range(times):
            lesson.page.keyboard.press(key)
        return lesson.ready().readout

    assert click("PageUp") == click("PageUp") and "Answer" not in lesson.readout
    for number, question in enumerate(questions("topics=shape", 3), 1):
        assert f"Question {number} of 3" in lesson.readout and question.solution[0] not in lesson.readout
        assert f"Answer: {question.answer_text}" in click("PageDown", len(question.solution) + 2)
        click("PageDown")
    assert "Question 3 of 3" in lesson.readout and "Answer" in lesson.readout
    lesson.press("Home")
    assert "Question 2 of 3" in click("PageUp") and "Answer" not in lesson.readout
    assert [each for each in ("Hint", "Answer") if each in click("PageUp")] == []


def test_on_a_phone_the_diagnosis_the_next_question_and_the_result_come_into_view(app):
    first, second = questions("topics=sop")
    lesson = app("exercises?topics=sop&questions=2", viewport={"width": 390, "height": 660}, is_mobile=True)
    page, (diagnosis, (wrong, *_)) = lesson.page, next(iter(first.wrong_answers.items()))
    page.get_by_label("Your answer").fill(wrong)
    for said in diagnosis, "tried that answer", "tried that answer":
        lesson.button("Check").evaluate("(button) => button.scrollIntoView({ block: 'end' })")
        lesson.push("Check")
        expect(lesson.settled().main.get_by_text(said)).to_be_in_viewport(ratio=1)
    lesson.push("Skip")
    expect(page.get_by_role("heading", name=second.text)).to_be_in_viewport(ratio=1)
    lesson.push("Finish")
    expect(page.get_by_text("Your result: 0 of 2")).to_be_in_viewport(ratio=1)


def test_an_impossible_setting_is_explained(app):
    lesson = app("exercises?about=setting&shape=2&filter=3", scene=False)
    expect(lesson.alerts).to_contain_text("The filter is 3 wide on axis 1")
