import re
from html import unescape

import numpy as np
import pytest

from lcnn_viz import InputError, PartialNetwork
from lcnn_viz.exercises import Layer, Quiz
from lcnn_viz.exercises.worksheet import worksheet


def test_the_sheet_asks_and_only_the_key_answers():
    quiz = Quiz(level=3, seed=4)
    sheet, key = unescape(worksheet(quiz, 22)), unescape(worksheet(quiz, 22, key=True))
    assert "<small>" not in sheet and ' lit"' not in sheet
    for question in quiz.questions(22):
        assert question.text in sheet and question.text in key
        assert all(rule in sheet and rule in key for rule in question.conventions)
        assert f"Answer: <b>{question.answer_text}</b>" in key
        assert question.solution[-1] in key and question.solution[-1] not in sheet


def test_numbers_are_printed_row_by_row():
    layer = Layer(np.arange(1.0, 7).reshape(2, 3), PartialNetwork((2, 3), [[[7, 8], [9, -1]]]))
    printed = re.findall(r'<td class="cell">(.*?)</td>', worksheet(Quiz(("sop",), layer=layer), 1))
    assert printed == ["1", "2", "3", "4", "5", "6", "7", "8", "9", "−1"]


def test_a_teachers_text_stays_text():
    sheet = worksheet(Quiz(), 1, title="<script>{{ 7 * 7 }}", link='"><img src=x>')
    assert "<script>" not in sheet and "<img" not in sheet
    assert "&lt;script&gt;{{ 7 * 7 }}" in sheet


@pytest.mark.parametrize("count", [0, 101])
def test_the_number_of_questions_is_limited(count):
    with pytest.raises(InputError, match=f"has {count} questions"):
        worksheet(Quiz(), count)
