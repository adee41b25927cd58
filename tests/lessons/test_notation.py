"""The switch, from page to page and in links; pasted lines; and exercises in PyTorch's notation."""

import json
import re

import numpy as np
import pytest

from lcnn_viz.core.notation import PAPER, PYTORCH
from lcnn_viz.exercises import TOPICS, Quiz, mark
from lcnn_viz.exercises.worksheet import worksheet
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.lessons.convolution.controls import LINE
from lcnn_viz.visit.text import page_text
from tests.visit.student import Student

MARKUP = re.compile(r"\{[^{}]*\|[^{}]*\}")
PAPERS_WORDS = re.compile(r"filter|feature map|\bsop\b|linear ind|power tensor|\bT\b", re.IGNORECASE)


def scene_text(student):
    strings = [each for node in student.scene["nodes"] if node[0] == "list" for each in node[1]]
    plurals = [kind["plural"] for kind in student.scene["kinds"]]
    return json.dumps([strings, student.scene["legend"], plurals], ensure_ascii=False).replace("W.T", "")


@pytest.mark.parametrize("page", [slug for slug in LESSONS if slug != "paper"])
def test_the_notation_follows_the_student_and_leaves_none_of_the_papers_words(page):
    student = Student("windows?view=columns").press("Notation: PyTorch").go(page)
    assert "notation=pytorch" in student.link
    labels = " ".join(each["label"] for each in student.controls())
    for text in (scene_text(student), labels, student.text):
        assert not PAPERS_WORDS.findall(text)
        assert not MARKUP.search(text)
    for notation in (PAPER, PYTORCH):
        assert not MARKUP.search(str(page_text(page, notation)))


def test_a_word_comes_with_its_other_one_the_first_time():
    heading, sections = page_text("windows", PAPER)
    assert "filter (kernel)" in heading and "filter (kernel)" not in str(sections)
    assert "kernel (filter)" in page_text("windows", PYTORCH)[0]


def test_an_example_keeps_the_notation_and_a_link_without_one_is_the_papers():
    student = Student("windows?notation=pytorch").press("Example 3")
    assert student.lesson.notation is PYTORCH
    assert student.open("windows?shape=4,4").lesson.notation is PAPER


def test_order_and_base_win_until_the_switch_is_pressed():
    student = Student("indices?notation=pytorch&order=F")
    assert (student.lesson.counting.order, student.lesson.counting.base) == ("F", 0)
    assert student.press("Notation: Paper", "Notation: PyTorch").lesson.counting == PYTORCH
    assert Student("indices?numbering=padded&order=C&at=padded cell:2").view["options"]["pin"]["index"] == 1


@pytest.mark.parametrize("name", ["paper", "pytorch"])
def test_classes_count_from_0_in_both_notations(name):
    panels = Student(f"train?epoch=0&notation={name}").scene["panels"]
    assert [each["first"] for each in panels if each.get("ticks") and each["shape"] == [10, 10]] == [[0, 0]]


def test_the_sidebar_speaks_of_dims():
    student = Student("windows?shape=4,5,3&filter=2,2,3&notation=pytorch").set("Input size, dim 0", 2)
    assert "The kernel is 3 wide on dim 0" in student.messages[0]
    student.press("Undo").unfold("Holes and skipped windows").set("Holes in the input", "2,0,*")
    assert "T:1,*,3" in student.link


@pytest.mark.parametrize(
    "line",
    [
        "nn.Conv2d(3, 8, kernel_size=3, stride=2, padding=1, bias=False)",
        'nn.Conv2d(1, 2, kernel_size=(2, 4), padding="same", bias=False)',
        "nn.Conv1d(1, 1, kernel_size=9, dilation=2, bias=False)",
        "nn.Conv1d(4, 2, kernel_size=3, stride=2, bias=False)",
        "nn.Conv3d(1, 2, kernel_size=(1, 2, 3), stride=(3, 2, 1), bias=False)",
        "nn.Conv3d(2, 1, kernel_size=2, padding=(0, 1, 2), bias=False)",
        "nn.Sequential(nn.ZeroPad2d(padding=(1, 0, 0, 2)), nn.Conv2d(2, 1, kernel_size=2, bias=False))",
    ],
)
def test_a_pasted_line_is_the_line_that_the_page_then_shows(line):
    student = Student("windows?").unfold("Paste PyTorch").set(LINE, line)
    assert not student.messages
    assert f"conv = {line}\n" in student.lesson.notes()


def test_a_pasted_line_says_what_it_cannot_show():
    assert "8 of the 64" in Student("windows?").unfold("Paste PyTorch").set(LINE, "nn.Conv2d(3, 64, 3)").text
    for line in ("nn.Conv2d(4, 4, 3, groups=2)", "nn.ConvTranspose2d(1, 1, 2)"):
        assert "/channels" in Student("windows?").unfold("Paste PyTorch").set(LINE, line).messages[0]


def test_a_sequential_sets_a_networks_layers():
    student = Student("volumes?pixels=12").unfold("Picture and filters")
    student.set("Layers, such as conv:8;max:2", "nn.Sequential(nn.Conv2d(1, 4, 3), nn.MaxPool2d(2))")
    assert "stack=conv:4,1,3,0;max:2" in student.link
    assert "nn.MaxPool2d(kernel_size=2" in student.text


def numbers_in(text):
    return tuple(map(int, re.findall(r"\d+", text)))


@pytest.mark.parametrize("level", [1, 2, 3])
def test_the_flat_index_is_right_and_the_papers_is_diagnosed(level):
    for number in range(1, 21):
        paper, pytorch = (
            Quiz(("index", "inverse"), level, 5, notation=n).question(number) for n in (PAPER, PYTORCH)
        )
        shape, named = numbers_in(pytorch.facts[0]), numbers_in(pytorch.text)
        right = (
            np.ravel_multi_index(named, shape) if named[1:] else np.array(np.unravel_index(named[0], shape))
        )
        assert mark(pytorch, str(right)).kind == "right"
        if paper.answer != pytorch.answer and named[1:]:
            assert "right in the paper's notation" in mark(pytorch, paper.answer_text).message
            assert mark(paper, str(right)).kind == "wrong"


@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize("topic", TOPICS)
def test_a_seed_asks_the_same_question_in_both_notations(topic, level):
    for number in range(1, 7):
        paper, pytorch = (Quiz((topic,), level, 3, notation=n).question(number) for n in (PAPER, PYTORCH))
        assert paper.form == pytorch.form and mark(pytorch, pytorch.answer_text).kind == "right"
        assert [[c.value for c in d.cells] for d in paper.diagrams] == [
            [c.value for c in d.cells] for d in pytorch.diagrams
        ]
        words = [pytorch.text, pytorch.setting, pytorch.hint, *pytorch.solution, *pytorch.wrong_answers]
        assert not PAPERS_WORDS.findall(" ".join(words)) and "{" not in " ".join(words)
        if paper.form == "number" and topic not in ("index", "gradient"):  # A tie's winner may differ.
            assert paper.answer == pytorch.answer


def test_named_axes_and_worksheets_follow_the_notation():
    quiz = Quiz(("inverse",), 2, 1, notation=PYTORCH)
    question = quiz.question(1)
    depth, row, column = numbers_in(question.answer_text)
    assert mark(question, f"row {row}, column {column}, channel {depth}").kind == "right"
    sheet = worksheet(quiz, 1)
    assert "<caption>[0,:,:]</caption>" in sheet and '<th scope="row">0</th>' in sheet
