import json
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest

from lcnn_viz.lessons.catalogue import lesson_at
from lcnn_viz.settings.lesson_file import write_lesson
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.settings.uploads import Upload
from tests.visit.student import Student


def zipped(lesson, **members):
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        for name, content in {"lesson.json": json.dumps(lesson), **members}.items():
            archive.writestr(name, content)
    return file.getvalue()


def opened(content):
    return Student("").open_file(content)


def test_a_lesson_file_restores_data_that_a_link_cannot_hold():
    upload = Upload(np.asfortranarray(np.random.RandomState(0).randn(30, 20, 2)))
    lesson = lesson_at("indices?edits=F1:1,1,1:5&order=C&cell=2,2,2", upload.values)
    restored = opened(write_lesson(lesson.link())).lesson
    assert restored.shown() == lesson.shown()
    assert (restored.convolution.uploads[0].values == upload.values).all()


def test_format_1_opens():
    arrays = {"a": {"type": "float64", "shape": [2, 3], "note": ""}}
    lesson = {"format": 1, "page": "windows", "link": {"data": "file:a", "filter": "1,1"}, "arrays": arrays}
    settings = opened(zipped(lesson, a=np.arange(6, dtype="<f8").tobytes())).lesson
    assert numbers_of(settings.convolution).tensor.tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a lesson file"),
        (zipped([]), "not a lesson file"),
        (zipped({"format": 1, "page": "", "link": {"seed": 3}, "arrays": {}}), "not a lesson file"),
        (zipped({"format": 2}), "format 2"),
        (zipped({"format": 1, "page": "windows", "link": {"seed": "x"}, "arrays": {}}), "whole number"),
    ],
)
def test_refusals(content, message):
    assert message in opened(content).messages[0]
