"""Signals, scans and oblong pictures in Train's panels, and in Explore's methods and examples."""

import numpy as np
import pytest
from torch import nn

from lcnn_viz.lessons.explore.fool import Fool
from lcnn_viz.lessons.train.example import MOST_RUNS
from lcnn_viz.player.ranks import Cuts, Lines
from lcnn_viz.work.jobs import finish
from tests.data.test_course_data import zipped
from tests.lessons.exploring import classifier, explored, figure_of, png, scene_of, uploaded, words
from tests.lessons.test_explore_examples import npz
from tests.readouts import Reader
from tests.visit.student import Student

pytestmark = pytest.mark.filterwarnings("ignore")
RANDOM = np.random.RandomState(0)


def trained_on(inputs):
    student = Student("train?task=signals&epoch=0").unfold("Your data or network")
    student.upload("Load a data set", npz(inputs, np.arange(len(inputs)) % 2), name="own.npz")
    scene = finish(student.lesson.build())
    return scene, {words(each.title): each for each in scene.panels}


def test_a_long_signals_mistakes_are_lines_and_its_winners_lie_in_runs():
    _, panels = trained_on(RANDOM.randn(20, 2000))
    assert isinstance(panels["Mistakes"], Lines) and panels["Mistakes"].shape[0] == 500
    assert panels["Winners"].shape[:2] == (1, MOST_RUNS) and panels["Winners"].note.endswith("runs")


def test_a_deep_scans_mistakes_are_cuts():
    assert trained_on(RANDOM.rand(20, 10, 12, 9))[1]["Mistakes"].shape[:2] == (10, 12)


def test_colour_filters_have_a_scale_around_zero():
    ((meaning, scale),) = trained_on(RANDOM.rand(20, 10, 10, 3))[0].scales
    assert "filters" in meaning and scale.high == -scale.low > 0


@pytest.mark.parametrize(("notation", "slice_"), [("paper", "(·,·,2)"), ("pytorch", "[:,:,1]")])
def test_a_deep_filter_names_its_slice(notation, slice_):
    lesson = Student(f"explore?model=unet&layer=1&notation={notation}").lesson
    assert any(f"slice {slice_} of each" in str(each.note) for each in scene_of(lesson).panels)


@pytest.mark.parametrize(("method", "count"), [("excite", 2), ("fool", 3)])
def test_a_short_signal_grows_as_a_line(method, count):
    lesson, _ = explored(nn.Sequential(nn.Conv1d(1, 2, 3), nn.Flatten(), nn.Linear(20, 3)), 1, 12)
    scene = scene_of(lesson.changed(direction="why", method=method, steps=2))
    assert [each.shape for each in scene.panels if isinstance(each, Lines)] == [(12, 1)] * count


def test_a_fooled_scan_is_cut_where_it_changes():
    module = nn.Sequential(nn.Flatten(), nn.Linear(9**3, 1))
    module[1].weight.data[:] = 0
    module[1].weight.data.view(9, 9, 9)[1, 7, 2] = 1
    lesson = explored(module, 1, 9, 9, 9)[0].changed(direction="why", method="fool", steps=2)
    row = finish(Fool(figure_of(lesson), lesson.viewpoint).finished_row())
    assert [each.through for each in row if isinstance(each, Cuts)] == [(1, 7, 2)] * 3


@pytest.mark.parametrize("channels", [1, 3])
def test_an_oblong_model_gets_the_whole_of_a_folders_pictures(channels):
    picture = np.zeros((80, 160, 3))
    picture[:, :20] = 255  # Far outside the middle square.
    folder = zipped({f"{name}/{n}.png": png(picture) for name in "ab" for n in range(3)})
    student = uploaded(classifier(0.0, 1.0, channels=channels), channels, 40, 80).unfold("Your own examples")
    given = student.upload("Load a data set", folder, name="pets.zip").lesson.inputs.batch.picture(0)
    assert given.shape == (40, 80, channels)
    assert given[:, :8] == pytest.approx(1) and not given[:, 12:].any()


def test_an_array_that_goes_through_a_square_says_so():
    student = uploaded(classifier(0.0, 1.0), 3, 10, 20).unfold("Your own examples")
    student.upload("Load a data set", npz(RANDOM.rand(6, 20, 40, 3), np.arange(6) % 2), name="a.npz")
    lines = Reader(scene_of(student.press("Direction: Examples").lesson)).lines("layer", 0)
    assert "cut to its middle square, and that to 10×20" in lines[0]
