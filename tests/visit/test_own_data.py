"""A file is shown as it was read, and each choice of the reader can be switched."""

import gzip

import numpy as np
import pytest

from lcnn_viz.lessons.cnn.runs import data_of
from lcnn_viz.work.cache import CACHE
from tests.visit.files import idx, npz
from tests.visit.student import Student
from tests.visit.walk import has, received

IMAGES, LABELS = np.random.RandomState(0).randint(0, 256, (30, 28, 28), np.uint8), np.arange(30) % 2
ROWS = "\n".join(
    ",".join(map(str, [label, *image.flat])) for label, image in zip(LABELS, IMAGES, strict=True)
)


def test_a_header_is_shown_as_skipped_and_can_be_taken_as_data():
    student = Student("windows").load(b"0,1,2\n1,0,-1\n2,0,-2\n1,0,-1")
    assert student["Input preview"]["value"][0] == [["0", True], ["1", True], ["2", True]]
    assert "shape=3,3" in student.link
    student.set("Input header", "False").reload()
    assert "shape=4,3" in student.link and student["Input header"]["value"] == "False"
    assert student.press("Undo")["Input header"]["value"] == "True"


def test_a_refused_table_is_shown_and_a_switch_mends_it():
    student = Student("windows")
    digest = student.view["digest"]
    student.load(b"1,2,3x\n4,5,6\n7,8,9", name="typo.csv")
    assert student.view["digest"] == digest and '"typo.csv" was not used' in student.messages[0]
    assert student["Refused preview"]["value"][0][2][0] == "3x"
    assert "data=2,3:4,5,6,7,8,9" in student.set("Refused header", "True").link
    assert not student.messages and not has(student, "Refused preview")


def trained_on(*files):
    student = Student("train?task=signals&epoch=0").unfold("Your data or network")
    return student.upload("Load a data set", *files)


@pytest.mark.parametrize(
    "files",
    [
        [ROWS.encode()],
        [npz(x_train=IMAGES[:20], y_train=LABELS[:20], x_test=IMAGES[20:], y_test=LABELS[20:])],
        [idx(LABELS[20:]), gzip.compress(idx(IMAGES[:20])), idx(IMAGES[20:]), idx(LABELS[:20])],
    ],
    ids=["rows", "Keras", "IDX"],
)
def test_a_data_set_is_scaled_folded_and_handed_on(files):
    student = trained_on(*files)
    data = data_of(student.lesson.training)
    assert (student.messages, data.shape, len(data.training) + len(data.held_out)) == ([], (28, 28), 30)
    assert "by 255" in student.text and (data.held_out.tensor(0) == IMAGES / 255).all((1, 2)).any()
    CACHE.release(0)
    assert received(student).view["digest"] == student.view["digest"]


def test_scaling_and_folding_can_be_switched_off():
    student = trained_on(ROWS.encode()).set("Data set scale", "False").set("Data set shape", "flat")
    data = data_of(student.lesson.training)
    assert data.shape == (784,) and data.held_out.tensor(0).max() > 200
    assert student.press("Remove Data set")["Data set"]["value"] == "signals"


def test_a_file_that_is_no_data_set_leaves_the_run():
    student = trained_on(idx(IMAGES))
    assert len(student.messages) == 1 and student.link == "train?task=signals&epoch=0"
