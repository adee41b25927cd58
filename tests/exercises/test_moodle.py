"""The bank is marked here by Moodle's rules, and compared with the lesson's own marking.

The first answer that matches counts. A short answer must match whole and in any case, with * for anything.
A numerical one is a plain number with an absolute tolerance.
"""

import re
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pytest

import lcnn_viz as lv
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import PAPER, PYTORCH
from lcnn_viz.exercises import TOPICS, Layer, Quiz, mark
from lcnn_viz.exercises.moodle import NO_DIAGNOSIS, question_bank


def imported(xml):
    """The questions of each category."""
    categories = {}
    for each in ElementTree.fromstring(xml.encode()).findall("question"):
        if each.get("type") == "category":
            questions = categories[each.findtext("category/text")] = []
        else:
            assert each.get("type") in ("numerical", "shortanswer") and each.findtext("name/text")
            assert not each.findall(".//text/*")  # The importer takes text alone.
            questions.append(each)
    return categories


def graded(question, response):
    for answer in question.findall("answer"):
        text = answer.findtext("text")
        if question.get("type") == "numerical":
            matches = text == "*" or abs(float(response) - float(text)) <= float(answer.findtext("tolerance"))
        else:
            pieces = [re.escape(each.replace(r"\*", "*")) for each in re.split(r"(?<!\\)\*", text)]
            matches = re.fullmatch(".*".join(pieces), response, re.IGNORECASE)
        if matches:
            return int(answer.get("fraction")), unescape(answer.findtext("feedback/text"))
    return None


def typed(numbers, separator=","):
    return separator.join(f"{number:.12g}" for number in numbers)


@pytest.mark.parametrize(("level", "notation"), [(1, PAPER), (2, PYTORCH), (3, PAPER)])
def test_moodle_marks_and_diagnoses_as_the_lesson_does(level, notation):
    categories = imported(question_bank(Quiz(tuple(TOPICS), level, 5, notation=notation), 2))
    for topic, (path, variants) in zip(TOPICS, categories.items(), strict=True):
        assert path.endswith(notation.worded(TOPICS[topic].title)) and len(variants) == 2
        question, variant = Quiz((topic,), level, 5, notation=notation).question(1), variants[0]
        right, html = question.answer.numbers, variant.findtext("questiontext/text")
        assert question.text in unescape(html) and question.setting in unescape(html)
        cells = [cell for each in question.diagrams if not each.ruler for cell in each.cells]
        drawn = re.findall(r'<td class="cell[^>]*>(.*?)</td>', html)
        assert sorted(drawn) == sorted(cell.text for cell in cells if cell.kind == "cell")
        assert " lit" not in html and question.solution[-1] in unescape(
            variant.findtext("generalfeedback/text")
        )
        assert graded(variant, typed(right)) == graded(variant, typed(right, ", ")) == (100, "Right.")
        for mistake in question.mistakes:
            if question.form != "number" or len(mistake.numbers) == 1:
                assert graded(variant, typed(mistake.numbers)) == (0, mistake.diagnosis)
        assert graded(variant, typed([right[0] + 7770, *right[1:]])) == (0, NO_DIAGNOSIS)
        for answer in variant.findall("answer[@fraction='100']"):
            assert mark(question, answer.findtext("text").replace("\\", "")).kind == "right"


def test_spellings_of_a_shape_and_a_setting_with_few_variants():
    layer = Layer(np.zeros((6, 7)), lv.PartialNetwork((6, 7), [np.ones((2, 3))], stride=(1, 2)))
    ((variant,),) = imported(question_bank(Quiz(("shape",), layer=layer), 20)).values()
    assert {
        graded(variant, each)[0] for each in ("5×3", "5X3", "5 x 3", "(5, 3)", "[5,3]", "5 by 3", "5*3")
    } == {100}
    assert {graded(variant, each)[0] for each in ("51,3", "5,13", "5,3,1", "3,5", "53", "5")} == {0}


@pytest.mark.parametrize("variants", [0, 101])
def test_too_few_or_too_many_variants_are_refused(variants):
    with pytest.raises(InputError, match="Each topic"):
        question_bank(Quiz(), variants)
