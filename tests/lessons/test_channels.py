"""The Channels lesson: its numbers against PyTorch, its code, and the steps that its prose asks for."""

import io
import json
import re
import subprocess
import sys

import numpy as np
import pytest
import torch

from lcnn_viz.core.notation import PYTORCH
from lcnn_viz.lessons.channels.equivariance import Shifts
from lcnn_viz.lessons.channels.groups import costs, lab_note
from lcnn_viz.lessons.channels.lesson import EXAMPLES, Channels
from lcnn_viz.lessons.channels.results import lines_of, results
from lcnn_viz.lessons.channels.transposed import over_zeros
from lcnn_viz.lessons.convolution.controls import LINE
from lcnn_viz.player.wire_format import to_json
from tests.readouts import Reader
from tests.visit.student import Student

as_pytorch = PYTORCH.with_channels.array
TRANSPOSED = [
    "view=transposed",
    "view=transposed&shape=4&size=2&stride=3&padding=2&output_padding=2&channels=2&bias=3",
    "view=transposed&shape=2,3&size=3,2&stride=2&dilation=2,1&padding=1,0&channels=4&filters=6&groups=2&bias=1,2",
    "view=transposed&shape=2,1,3&size=2,3,1&stride=1,2,3&output_padding=0,1,2&filters=2",
]
QUERIES = [
    *EXAMPLES.values(),
    *TRANSPOSED,
    *(
        f"view=groups&kind={kind}&filters=8&bias=1,2,3"
        for kind in ("full", "pointwise", "depthwise", "separable")
    ),
    *(
        f"view=padding&border={mode}&channels=2&padding=2,1"
        for mode in ("zeros", "replicate", "circular", "causal")
    ),
    "shape=3,4,5&size=2,1,3&stride=1,2,1&padding=0,1,2&border=reflect&channels=2&edits=T:1,2,3,2:9;F2:1,1,2,1:7",
    "shape=5,4&size=2,3&padding=same&dilation=1,2",
]


def run(lesson, library):
    script = results(lesson.layers(), lesson.notation, lesson.pool).plan().script(library)
    code = script.code.replace('np.load("values.npz")', "stored")
    exec(code, names := {"stored": script.stored})
    return names


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("library", ["NumPy", "PyTorch"])
@pytest.mark.parametrize("query", QUERIES)
def test_the_code_and_the_lines_give_the_pages_numbers(query, library):
    lesson = Channels.from_query(query)
    shown = Shifts(lesson.equivariance).outputs[0] if lesson.pool > 1 else lesson.layers()[-1].y
    names = run(lesson, library)
    np.testing.assert_allclose(names["y"], as_pytorch(shown), atol=1e-12)
    if library == "NumPy":
        return
    model = torch.nn.Sequential(
        *(eval(line, {"nn": torch.nn}) for line in lines_of(lesson.layers(), lesson.pool))
    )
    given = [values for name, values in names.items() if re.fullmatch(r"(weight|bias)\d", name)]
    for parameter, values in zip(model.parameters(), given, strict=True):
        parameter.data = torch.tensor(values)
    np.testing.assert_allclose(model(torch.tensor(names["x"])[None])[0].detach(), names["y"], atol=1e-12)
    if lesson.chosen.view == "groups":
        counted = str(sum(each.numel() for each in model.parameters()))
        kinds = list(lesson.setting("kind").spelling.options)
        assert costs(lesson.grouped)[kinds.index(lesson.grouped.kind)][1] == counted


def test_four_axes_have_numpy_code_and_say_why_no_pytorch():
    lesson = Channels.from_query("shape=3,2,3,2&channels=2")
    np.testing.assert_array_equal(run(lesson, "NumPy")["y"], as_pytorch(lesson.layers()[0].y))
    assert "at most 3 axes" in lesson.notes()


@pytest.mark.parametrize("query", TRANSPOSED)
def test_the_three_ways_to_transpose_agree(query):
    (worked,) = Channels.from_query(query).layers()
    np.testing.assert_array_equal(over_zeros(worked, worked.x).y, worked.y)
    unbiased = worked.y - (0 if worked.bias is None else worked.bias)
    np.testing.assert_array_equal(worked.matrix @ worked.x.ravel("F"), unbiased.ravel("F"))


@pytest.mark.parametrize("notation", ["paper", "pytorch"])
def test_every_setting_has_a_scene_and_a_link(notation):
    ways = [f"{query}&way={way}" for query in TRANSPOSED for way in ("zeros", "matrix", "sizes")]
    for query in (*QUERIES, *ways):
        lesson = Channels.from_query(f"{query}&notation={notation}")
        assert json.loads(to_json(lesson.scene()), parse_constant=pytest.fail)  # A browser takes no NaN.
        assert Channels.from_query(lesson.link().query).shown() == lesson.shown()


@pytest.mark.parametrize(
    ("line", "view"),
    [
        ("nn.Conv2d(3, 8, kernel_size=3, stride=2, padding=1)", "sums"),
        ('nn.Conv2d(2, 2, kernel_size=2, padding="same")', "sums"),
        ("nn.Conv3d(2, 4, kernel_size=(1, 2, 3), groups=2, bias=False)", "groups"),
        ("nn.Conv2d(4, 4, kernel_size=3, groups=4)\nnn.Conv2d(4, 6, kernel_size=1)", "groups"),
        ('nn.Conv1d(1, 2, kernel_size=3, padding=4, dilation=2, padding_mode="reflect")', "padding"),
        ("nn.Sequential(nn.ZeroPad1d(padding=(2, 0)), nn.Conv1d(1, 1, kernel_size=3))", "padding"),
        ("nn.ConvTranspose2d(2, 4, kernel_size=3, stride=2, padding=1, output_padding=(0, 1))", "transposed"),
        ("nn.ConvTranspose2d(1, 1, kernel_size=3, padding=2)", "transposed"),
    ],
)
def test_a_pasted_line_comes_back_as_it_was(line, view):
    student = Student("channels").unfold("Paste PyTorch").set(LINE, line)
    assert not student.messages and student.lesson.chosen.view == view
    assert line in student.reload().lesson.notes()


def test_a_large_layer_is_drawn_smaller_and_says_so():
    student = Student("channels").unfold("Paste PyTorch").set(LINE, "nn.Conv2d(64, 64, 3, groups=64)")
    assert student.lesson.grouped.kind == "depthwise" and "Yours has 640 parameters" in student.text
    assert "Paste a Conv2d" in student.set(LINE, "nn.ReLU()").messages[0]
    assert (
        "/channels"
        in Student("windows").unfold("Paste PyTorch").set(LINE, "nn.Conv2d(4, 4, 3, groups=2)").messages[0]
    )


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("groups=2", "divide both"),
        ("shape=999999,999999", "limit is 1,000"),
        ("padding=100", "limit is 1,000"),
        ("view=padding&padding=3", "reflect padding can be 2 wide"),
        ("view=transposed&output_padding=2", "less than the stride"),
        ("size=9,1&notation=pytorch", "9 wide on dim 0"),
    ],
)
def test_refusals_name_their_cause(query, message):
    assert message in Student(f"channels?{query}").messages[0]


def test_own_data_sets_the_sizes_and_other_pages_links_leave_them_alone():
    def npy(values):
        np.save(file := io.BytesIO(), values)
        return file.getvalue()

    x, kernel = np.arange(24.0).reshape(3, 4, 2), np.arange(6.0).reshape(1, 3, 2)
    student = Student("channels").load(npy(x)).load(npy(kernel), "Filter 2")
    student.open("picture?shape=9,9&stride=3").go("channels").reload()
    assert not student.messages
    assert student.lesson.layers()[0].y[2, 1, 1] == (x[2:, 1:] * kernel).sum() - 2
    assert "needs 1×3×2" in student.load(npy(np.ones((1, 3, 5))), "Filter 1").messages[0]


def test_typing_over_a_channel_changes_its_subtotals_alone():
    student = Student("channels")
    before = Reader(student.lesson.scene()).lines("output", 0)
    after = Reader(student.edit("T", 12 + 4, 9).lesson.scene()).lines("output", 0)
    assert [old != new for old, new in zip(before, after, strict=True)] == [True, False, True, False]


def test_the_filters_of_exercise_7_are_drawn_at_full_size():
    student = Student("channels").unfold("Paste PyTorch").set(LINE, "nn.Conv2d(4, 8, 3, groups=4)")
    (filters,) = [each for each in student.lesson.scene().panels if each.title == "8 filters"]
    assert filters.zoom == 1 and len(set(filters.slices)) == 8


def test_the_costs():
    parameters = {name: count for name, count, _ in costs(Channels().grouped)}
    assert [parameters[name] for name in ("Full", "Grouped", "Depthwise")] == ["64", "32", "16"]
    separable = 256 * 9 + 256 * 256
    assert f"| Separable | {separable:,} | {separable * 14 * 14:,} |" in lab_note()


def test_it_needs_numpy_alone():
    """But for the photograph, which the site decodes in advance."""
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['scipy', 'PIL', 'torch', 'onnx']))\n"
        "from lcnn_viz.lessons.channels.lesson import Channels\n"
        "for query in sys.argv[1:]: Channels.from_query(query).scene(), Channels.from_query(query).notes()"
    )
    queries = [query for query in EXAMPLES.values() if "checkerboard" not in query]
    subprocess.run([sys.executable, "-c", code, *queries, "view=transposed&way=matrix"], check=True)
