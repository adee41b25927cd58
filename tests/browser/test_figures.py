"""Exported figures have what the screen has, as real text, and exporting leaves the screen alone."""

import shutil
import subprocess
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image, ImageFilter

from lcnn_viz.exercises import Quiz
from lcnn_viz.exercises.moodle import question_bank
from lcnn_viz.lessons.convolution.lesson import EXAMPLES
from lcnn_viz.player import Grid, Scene, table
from tests.browser.driver import Driver

EXAMPLE_2 = EXAMPLES["Example 2"]
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler reads the PDFs.")


def exported(lesson, button, *unticked):
    lesson.push("More", "Export")
    for label in unticked:
        lesson.page.locator("#lcnn-export").get_by_label(label).uncheck()
    return lesson.download(button).read_bytes()


def poppler(pdf, *command):
    done = subprocess.run(command, input=pdf, capture_output=True, check=True)
    assert not done.stderr
    return done.stdout


def pages_of(pdf):
    return poppler(pdf, "pdftotext", "-raw", "-", "-").decode().split("\f")[:-1]


def words_of(svg):
    return [each.text for each in ElementTree.fromstring(svg).findall("{*}text")]


def squeezed(*texts):
    return "".join("".join(texts).split())


def difference(picture, screen):
    """The share of the screen that looks different, once both are blurred past the shapes of letters."""
    a, b = (each.convert("RGB").crop((0, 0, *screen.size)) for each in (picture, screen))
    a, b = (np.asarray(each.filter(ImageFilter.GaussianBlur(2)), int) for each in (a, b))
    return (abs(a - b).max(axis=2) > 40).mean()


@needs_poppler
@pytest.mark.parametrize("link", [f"network?{EXAMPLE_2}", "picture?side=96"])
def test_each_format_looks_like_the_screen_and_has_its_words(app, new_page, link):
    lesson = app(link)
    screen = Image.open(BytesIO(lesson.page.locator(".stage").screenshot()))
    png, svg, pdf = (exported(lesson, kind) for kind in ("PNG", "SVG", "PDF"))
    viewer = new_page()
    viewer.set_content(f"<body style='margin: 0'>{svg.decode()}")
    for picture in viewer.screenshot(), poppler(pdf, "pdftoppm", "-r", "96", "-png", "-"):
        assert difference(Image.open(BytesIO(picture)), screen) < 0.01
    assert difference(Image.open(BytesIO(png)).reduce(3), screen) < 0.002
    assert squeezed(lesson.readout) in squeezed(*words_of(svg))
    assert squeezed(lesson.readout) in squeezed(*pages_of(pdf))
    assert svg.count(b"<image") == 0 or "picture" in link


def test_edges_are_vectors_and_go_with_their_panel(app):
    lesson = app(f"network?{EXAMPLE_2}")

    def edges(svg):
        return sum(
            each.get("d").count("M") for each in ElementTree.fromstring(svg).findall("*[@opacity='0.55']")
        )

    assert edges(exported(lesson, "SVG")) == 90
    part = exported(lesson, "SVG", "90 edges", "Filter F", "The readout", "The legend")
    words = " ".join(words_of(part))
    assert (edges(part), "Input T" in words, "Feature map" in words) == (0, True, True)
    assert not any(each in words for each in ("Filter F", "edges", "is window", "one colour"))


@needs_poppler
def test_in_predict_an_export_hides_what_the_screen_hides_and_moves_nothing(app, new_page, tmp_path):
    lesson = app(f"windows?{EXAMPLE_2}&predict=1")
    lesson.press("ArrowRight", "ArrowRight")
    for _ in ("hidden", "revealed"):
        assert squeezed(lesson.readout) in squeezed(*words_of(exported(lesson, "SVG")))
        lesson.press("ArrowRight")
    lesson.scene.evaluate("({ player }) => player.stage.paint = () => { throw Error('It was repainted.'); }")
    lesson.page.route("**/*", lambda route: None)  # The reply to an export repaints, so it is held back.
    lesson.push("More", "Export")
    with lesson.page.expect_request(lambda request: request.method == "POST"):
        lesson.push("Animation (GIF)")

    lesson = app(f"windows?{EXAMPLE_2}&predict=1")
    before = lesson.readout, lesson.page.locator(".stage").screenshot()
    frames = ZipFile(BytesIO(exported(lesson, "Beamer")))
    pages = pages_of(frames.read("lcnn-windows-frames.pdf"))
    assert ["?" in page for page in pages] == [True, False] * 15
    assert r"\includegraphics<30>[page=30," in frames.read("lcnn-windows-frames.tex").decode()
    file = tmp_path / "live.html"
    file.write_bytes(exported(lesson, "HTML"))
    assert (lesson.ready().readout, lesson.page.locator(".stage").screenshot()) == before
    alone = Driver(new_page(offline=True))
    alone.page.goto(file.as_uri())
    assert alone.ready().readout == lesson.readout
    assert alone.page.locator(".result").text_content() == "?"


@needs_poppler
def test_frames_wait_for_the_values_of_a_large_tensor(app):
    lesson = app("windows?shape=900,900&filter=2,2&stride=100,1&window=1,500")
    frames = ZipFile(BytesIO(exported(lesson, "Beamer", "Input T", "Feature map")))
    last = pages_of(frames.read("lcnn-windows-frames.pdf"))[-1]
    lesson.press(*["ArrowRight"] * 47)
    assert squeezed(lesson.ready().readout) in squeezed(last)


def test_an_exercise_has_its_question_but_not_its_solution(app):
    question = Quiz(("sop",), seed=1).question(1)
    words = squeezed(*words_of(exported(app("exercises?topics=sop"), "SVG")))
    assert squeezed(question.text, question.setting) in words
    assert "Answer" not in words


def test_a_live_page_exports_svg_and_its_text_stays_text(offline):
    title = "<b>∂L/∂ω₁ & −2×3</b>"
    lesson = offline(Scene("Signs", [[Grid(table([title]), (2, 2))]]))
    assert title in words_of(exported(lesson, "SVG"))


@needs_poppler
def test_the_site_makes_a_pdf_and_a_question_bank_with_no_server(site):
    lesson = site("exercises?topics=sop")
    quiz = Quiz(("sop",), seed=1)
    assert squeezed(quiz.question(1).text) in squeezed(*pages_of(exported(lesson, "PDF")))
    lesson.unfold("Grade in Moodle").set("Secret seed", 1)
    assert lesson.download("Question bank").read_text(encoding="utf-8") == question_bank(quiz, 20)
