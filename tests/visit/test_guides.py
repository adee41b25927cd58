"""A teacher's file, its mistakes, and the reading of it."""

import re
from base64 import b64encode
from copy import deepcopy

import pytest

from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.catalogue import GUIDES, add_guides, menu
from lcnn_viz.paths import HOME
from tests.visit.files import png
from tests.visit.student import Student

FILE = """# Strides

Before all steps.

## One
Scene: windows?shape=6,7&filter=2,3&window=1,1

See [this window](?window=2,3), then [a longer stride](?stride=2,2&window=1,1). $5 or $6, and $x^2 < 3$.

Question: How many windows?
Answer: 25 | Five by five.
Mistake: 42 | Those are the cells.

## Two
Scene: ?view=coverage

Question: Is a cell left out?
- [ ] Yes | Look again.
- [x] No

## Three
Scene: indices?shape=3,4
"""


@pytest.fixture
def add(tmp_path):
    ours = dict(GUIDES)

    def write(content=FILE, name="Week 1.md"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        add_guides(tmp_path)

    yield write
    GUIDES.clear()
    GUIDES.update(ours)


def click(student, by=1):
    reading = student.send({"type": "advance", "by": by}).view["reading"]
    return reading["step"], reading["beat"]


def verdict(student, step, given):
    found = student.send({"type": "answer", "step": step, "given": given}).view["reading"]["verdicts"][
        str(step)
    ]
    return found["kind"], found["message"].strip()


def test_a_file_gets_an_address_and_a_place_in_the_menu(add):
    add()
    assert [(each.slug, each.title) for each in menu()["Your course"]] == [("week-1", "Strides")]
    student = Student("week-1")
    assert student.link == "week-1?" and student.lesson["shape"] == (6, 7)
    assert student.view["reading"]["lights"] == [{"kind": "window", "index": 11}, None]
    words = student.view["article"]["steps"][0]["words"]
    assert "$5 or $6" in words and "<msup><mi>x</mi><mn>2</mn></msup><mo>&lt;</mo>" in words
    assert "Five by five" not in str(student.view)


def test_a_clicker_goes_through_phrases_and_answers(add):
    add()
    student = Student("week-1?present=1")
    assert click(student, -1) == (0, 0)
    assert click(student) == (0, 1) and student.lesson.pin.cell == (2, 3)
    assert click(student) == (0, 2) and student.lesson["stride"] == ((2, 2),)
    assert click(student) == (0, 3) and "25" in student.view["reading"]["verdicts"]["0"]["message"]
    assert click(student, -1) == (0, 2) and not student.view["reading"]["verdicts"]
    assert [click(student) for _ in range(5)] == [(0, 3), (1, 0), (1, 1), (2, 0), (2, 0)]
    assert student.link == "week-1?step=3&present=1" and student.lesson.slug == "indices"
    assert click(student, -1) == (1, 0) and "1" not in student.view["reading"]["verdicts"]
    assert student.lesson["stride"] == ((1, 1),) and student.view["options"]["present"]


def test_going_back_a_step_lands_on_its_last_phrase(add):
    add()
    student = Student("week-1?step=2&present=1")
    assert click(student, -1) == (0, 2) and student.lesson["stride"] == ((2, 2),)
    assert not student.view["reading"]["verdicts"]


@pytest.mark.parametrize("present", [False, True])
@pytest.mark.parametrize(
    "event",
    [
        {"type": "open", "link": "explore?direction=why&method=fool&steps=0", "clicked": True},
        {"type": "go", "page": "windows"},
        {"type": "go", "page": "tour"},
    ],
)
def test_a_link_in_the_words_keeps_presenter_mode(event, present):
    assert Student(f"examples?present={present:d}").send(event).lesson.mode.present == present


def test_a_reload_keeps_the_figure_and_a_link_finds_the_step(add):
    add()
    student = Student("week-1").open("week-1?step=2").set("Stride, axis 2", 3).reload()
    assert student.link == "week-1?step=2" and student.lesson["stride"] == ((1, 3),)
    assert (
        Student(student.link).lesson.link().query
        == "shape=6,7&filter=2,3&stride=1,1&view=coverage&window=1,1"
    )
    assert student.go("windows").go("week-1").link == "week-1?step=2"
    assert "steps 1 to 3" in Student("week-1?step=9").messages[0]


def test_steps_on_one_link_keep_the_readers_work_until_the_guide_is_left(add):
    add(re.sub(r"Question:.*?(?=\n## )", "", FILE, flags=re.DOTALL))
    student = Student("week-1").edit("T", 0, 77).set("Input size, axis 1", 9).open("week-1?step=2")
    assert "77" in student.lesson.link().query and student.lesson["view"] == "coverage"
    assert student.lesson["shape"] == (6, 7) and student.view["reading"]["strayed"]
    assert "77" in student.open("week-1").lesson.link().query and student.lesson["view"] == "slide"
    assert "77" not in student.open("week-1?step=3").lesson.link().query
    assert "77" in student.reload().open("week-1").lesson.link().query
    assert "77" not in deepcopy(student).go("network").open("week-1").lesson.link().query
    assert "77" not in student.send({"type": "reset"}).open("week-1?step=2").lesson.link().query
    assert not student.view["reading"]["strayed"]


def test_a_step_shows_what_its_words_say():
    student = Student("tour?step=2").press("Why this answer?").open("tour?step=3")
    assert student.view["digest"] == Student("tour?step=3").view["digest"]


def test_a_question_is_about_its_own_scene():
    student = Student("tour?step=6").edit("T", 5, 77).open("tour?step=7")
    own = Student("tour?step=7").view
    assert student.view["digest"] == own["digest"] and not student.view["reading"]["strayed"]
    student.send({"type": "pin", "kind": "window", "index": 0}, {"type": "answer", "step": 6, "given": "6"})
    (under_the_question,) = student.view["reading"]["verdicts"].values()
    assert under_the_question["kind"] == "unmarked" and "not marked" in under_the_question["message"]
    assert student.view["parts"] == own["parts"]
    assert student.view["options"] == own["options"]
    assert verdict(student, 6, "6")[0] == "wrong"


def test_a_look_at_another_guide_keeps_the_place_and_the_answers(add):
    add()
    student = Student("week-1")
    verdict(student, 0, "25")
    student.open("week-1?step=3").go("tour").go("pooling").reload().go("windows").go("week-1")
    assert student.link == "week-1?step=3" and student.view["reading"]["verdicts"]["0"]["kind"] == "right"
    assert not student.go("tour").view["reading"]["verdicts"]


def test_the_students_own_settings_wait_aside(add):
    add()
    student = Student("windows?shape=9,9&filter=4,4&notation=pytorch").edit("T", 0, 77)
    own = student.link
    student.go("week-1").set("Stride, axis 2", 3).open("week-1?step=3").reload().go("examples")
    assert student.go("windows").link == own
    assert "77" not in student.press("Undo").link and "shape=9,9" in student.link


def test_answers_are_marked(add):
    add()
    student = Student("week-1")
    assert verdict(student, 0, "5*5 = 25") == ("right", "Right. Five by five.")
    assert verdict(student, 0, "42") == ("wrong", "Not yet. Those are the cells.")
    assert [verdict(student, 0, each)[0] for each in ("24", "<b>many", "")] == ["wrong", "unread", "unread"]
    assert [verdict(student, 1, each) for each in "01"] == [
        ("wrong", "Not yet. Look again."),
        ("right", "Right."),
    ]


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("5×3", "5 by 3", "3x5"),
        ("(4,2)", "row 4, column 2", "2,4"),
        ("4, 2", "(4,2)", "2, 4"),
        ("{1, 2}", "2 1", "1"),
        ("−0.5", "-1/2", "5"),
        ("0.1", "10%", "0.2%"),
        ("10", "10 %", "11%"),
        ("2/36", "5.56%", "0.055"),
    ],
)
def test_the_answers_spelling_says_its_form(add, answer, right, wrong):
    add(FILE.replace("25 |", f"{answer} |"))
    assert [verdict(Student("week-1"), 0, each)[0] for each in (right, wrong)] == ["right", "wrong"]


@pytest.mark.parametrize("given", ["0.056", "0,06", "5.6%"])
def test_a_fraction_that_is_rounded_too_far_gets_a_hint(add, given):
    add(FILE.replace("25 |", "2/36 |"))
    assert verdict(Student("week-1"), 0, given) == ("unread", "Close. Give three significant digits or more.")


def test_a_shared_step_can_be_pasted(add):
    shown = Student("network?shape=4,5&filter=2,2&edits=T:1,1:-3&window=2,2&present=1").act(
        "share", kind="window", index=4
    )
    pasted = shown.unfold("As a step of your own guided lesson")["Paste this into its file"]
    add(f"# Mine\n{pasted['value']}")
    student = Student("week-1")
    assert (student.view["digest"], student.lesson.pin) == (shown.view["digest"], shown.lesson.pin)
    assert student.act("share")["This step, with its words"]["value"].endswith(":8501/week-1")


@pytest.mark.parametrize(
    "content",
    [
        FILE.replace("\n", "\r\n").encode("utf-8-sig"),
        FILE.encode("utf-16"),
        f"---\ntags: cnn\n---\n\n{FILE}",
        FILE.replace("Scene: windows", "scene:\xa0http://192.0.2.7:8501/cnn/windows"),
        FILE.replace("windows?shape=6,7", "https://example.edu/site/windows.html?embed=true&shape=6%2C7"),
        FILE.replace("windows?", "file:///C:/site/index.html?page=windows&"),
        re.sub("Scene: (w.*)", r"Scene: [here](\1#top)", FILE),
        FILE.replace("Before all steps.", "```\n## No step\nScene: none\n```"),
        FILE.replace("Before all steps.", "So\n$$\nx\n- y\n$$\nand $$\nz\n$$"),
    ],
    ids=["windows", "utf-16", "front matter", "host", "site", "disk", "markdown link", "code", "formula"],
)
def test_files_as_they_are_really_saved(add, content):
    add(content)
    steps = GUIDES["week-1"].steps
    assert len(steps) == 3 and steps[0].link.query == "shape=6,7&filter=2,3&window=1,1"


@pytest.mark.parametrize(
    ("old", "new", "line", "says"),
    [
        ("# Strides", "Strides", 1, "Begin with the title"),
        ("Before all", "[All](?window=1,1)", 3, "needs a scene"),
        ("Scene: windows", "Scene: window", 6, 'Did you mean "windows"'),
        ("Scene: windows", "Scene: ", 6, "whole link"),
        ("filter=2,3", "filtre=2,3", 6, 'Did you mean "filter"'),
        ("filter=2,3", "filter=9,9", 6, "9"),
        ("shape=3,4", "shape=three", 22, "could not be used"),
        ("indices?shape=3,4", "paper", 22, "no scene"),
        ("?window=2,3", "?window=9,9", 8, "9"),
        ("?window=2,3", "?at=edge:1", 8, "lights nothing"),
        ("?window=2,3", "?", 8, "lights nothing"),
        ("?window=2,3", "?windw=", 8, 'Did you mean "window"'),
        ("?window=2,3", "javascript:alert(1)", 8, "not a web address"),
        ("?window=2,3", "data:text/html,x", 8, "not a web address"),
        ("?window=2,3", "trian", 8, 'Did you mean "train"'),
        ("See ", "See\nthe\n![cat](https://example.org/cat.png) ", 10, "not in the lesson's folder"),
        ("See ", "![cat](../cat.png) ", 8, "not in the lesson's folder"),
        ("See ", "![cat](cat.png) ", 8, 'no picture "cat.png"'),
        ("See ", "![cat](<Week 1.md>) ", 8, "no picture that browsers show"),
        ("See ", "![cat](my cat.png) ", 8, "with a space"),
        ("?window=2,3", "?window=2, 3", 8, "with a space"),
        ("See ", r"See \(x^2\) and ", 8, "Write a formula"),
        ("See ", "\\[\nx^2\n\\]\n", 8, "Write a formula"),
        ("See ", "<!-- Skip this\nif late. -->\n", 8, "see this comment"),
        ("Question: How", "Questoin: How", 10, "would see the answer"),
        ("Question: Is", "**Question:** Is", 17, "would see the answer"),
        ("Question: Is", "Is", 19, "would see the answer"),
        ("Mistake: 42", "Mistke: 42", 12, '"Mistake:" plainly'),
        ("Scene: ?view", "Sceen: ?view", 15, '"Scene:" plainly'),
        ("- [ ] Yes", "- [] Yes", 18, "Write a choice"),
        ("## Three", "##Three", 21, "with its space"),
        ("< 3$", "< 3", 8, "no formula"),
        ("x^2 < 3", "a &= b", 8, "outside"),
        ("?window=2,3", "?panel=19", 8, "no panel 19"),
        ("x^2", r"\frac{1}{2", 8, "braces"),
        ("x^2 < 3", r"\frac{1}", 8, "cannot be read"),
        ("x^2", r"\sigam", 8, r"unknown command \sigam"),
        ("x^2", "x^2^3", 8, "cannot be read"),
        ("See ", "Then\n\n$$ x = 1\n\nSee ", 10, "closing"),
        ("Answer: 25", "Answer: many", 11, "typed answer"),
        ("Answer: 25", "Mistake: 25", 10, "one right answer"),
        ("- [ ] Yes", "- [x] Yes", 17, "one right answer"),
        ("- [x] No\n", "- [x] No\n\nMore.\n", 21, "ends its step"),
    ],
)
def test_a_mistake_names_its_line(add, old, new, line, says):
    with pytest.raises(InputError, match=f"Week 1.md, line {line}: .*{re.escape(says)}"):
        add(FILE.replace(old, new, 1))
    assert "week-1" not in GUIDES


def test_prose_that_looks_like_a_slip_is_left_alone(add):
    prose = "Science: it costs \\$x, or US$5.\n\n- [ ] Read on\n\n**Question:** why?\n\nAnswer: see below."
    prose += '\n\n`<!-- \\(x\\) -->` is code, as in \\[1\\] and [this](train "A title").'
    add(FILE.replace("Before all steps.", prose))
    assert "it costs $x" in Student("week-1").view["article"]["opening"]


def test_a_picture_from_the_folder_and_aligned_formulas(add, tmp_path):
    (tmp_path / "my pictures").mkdir()
    (tmp_path / "my pictures/a.png").write_bytes(png(4, 4))
    add(
        FILE.replace(
            "See ", "![A cat](my%20pictures/a.png) $$\\begin{aligned} a &= b \\\\ &= c \\end{aligned}$$ "
        )
    )
    words = Student("week-1").view["article"]["steps"][0]["words"]
    assert f'<img src="data:image/png;base64,{b64encode(png(4, 4)).decode()}" alt="A cat"' in words
    assert words.count("<mtr>") == 2 and "&amp;" not in words
    assert list(GUIDES["week-1"].files) == ["Week 1.md", "my pictures/a.png"]


def test_a_teachers_text_stays_text(add):
    markup = "<img src=x onerror=alert(1)>"
    formulas = rf"$\text{{{markup}}}$ $\href{{javascript:alert(1)}}{{x}}$ $\style{{background:url(x)}}{{x}}$"
    add(re.sub("Before|One|See|Is a|Yes|Look", lambda _: f"{markup} {formulas} ", FILE))
    student = Student("week-1")
    html = str((student.view["article"], verdict(student, 1, "0")))
    assert html.count("&lt;img") == 12 and not re.search("<img|href=.javascript|style=", html)


def test_the_example_in_the_docs(add):
    add(re.search("```markdown\n(.*?)```", (HOME / "docs/guides.md").read_text("utf-8"), re.DOTALL)[1])
    assert [step.beats for step in GUIDES["week-1"].steps] == [4, 2]


def test_a_name_that_is_taken(add):
    add(name="tour.md")
    assert GUIDES["tour"].title == "Strides" and [each.title for each in menu()["Begin here"]] == ["Start"]
    with pytest.raises(InputError, match="Rename"):
        add(name="Windows.md")


def test_a_click_on_starts_digit_goes_on_in_explore():
    student = Student("").send({"type": "stroke", "start": [20, 5], "end": [20, 40]})
    strokes = student.reload().lesson["sketch"]
    assert (
        len(strokes) == 1 and student.send({"type": "pin", "kind": "layer", "index": 1}).lesson["layer"] == 1
    )
    assert student.lesson["strokes"] == strokes and not student.go("").act("clear").reload().lesson["sketch"]


def test_an_enlarged_panel_stays_with_its_page():
    student = Student("windows?panel=2")
    assert student.view["options"]["panel"] == 2 and "panel=2" in student.link
    assert student.go("network").view["options"]["panel"] == 0
