import tracemalloc
from urllib.parse import parse_qsl

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lcnn_viz import InputError
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.lessons.windows.lesson import Windows
from lcnn_viz.settings.numbers import checked_windows, numbers_of
from lcnn_viz.settings.pin import Pin
from lcnn_viz.settings.uploads import Upload
from tests.links import PARAMETERS, parameters_of
from tests.oracles import random_query


def convolution(query):
    return Windows.from_query(query).convolution


def test_a_released_link_keeps_its_numbers():
    numbers = numbers_of(convolution("shape=3,4&filter=2,2;1,3&stride=1,1&padding=0,0&dilation=1,1&seed=7"))
    assert numbers.tensor.tolist() == [[8, 6, 6, 8], [2, 2, 1, 9], [6, 3, 4, 4]]
    assert [each.values.tolist() for each in numbers.network.filters] == [[[2, -3], [-2, -3]], [[1, -3, -1]]]


@pytest.mark.parametrize(
    ("query", "shape", "sizes", "stride"),
    [
        ("", (6, 7), (2, 3), (1, 2)),
        ("window=4,2&seed=3", (6, 7), (2, 3), (1, 2)),
        ("shape=6,7&filter=2,3", (6, 7), (2, 3), (1, 1)),
        ("shape=1", (1,), (1,), (1,)),
        ("shape=5x1x4", (5, 1, 4), (2, 1, 2), (1, 1, 1)),
        ("shape=(9, 9)&filter=3&stride=2", (9, 9), (3, 3), (2, 2)),
        ("filter=3,3,3", (4, 4, 4), (3, 3, 3), (1, 1, 1)),
        ("stride=2,2", (6, 7), (2, 3), (2, 2)),
    ],
)
def test_what_a_link_leaves_out_fits_the_rest(query, shape, sizes, stride):
    (windows,) = checked_windows(convolution(query))
    assert (windows.shape, windows.filter_shape, windows.stride) == (shape, sizes, stride)


@pytest.mark.parametrize("rank", range(1, 7))
@pytest.mark.parametrize("lesson", LESSONS.values())
def test_settings_round_trip(lesson, rank):
    random = np.random.RandomState(rank)
    for _ in range(5):
        shared = random_query(random, rank, 2) if "convolution" in lesson.members() else f"seed={rank}"
        before = lesson.from_query(f"{shared}&order=C&about=setting&at=edge:3")
        assert lesson.from_query(before.link().query).shown() == before.shown()


@pytest.mark.parametrize("lesson", LESSONS.values())
def test_no_two_groups_of_a_page_share_a_name_by_accident(lesson):
    shown = lesson().on_show()
    members = [each for name, each in lesson.members().items() if name in shown or not each.local]
    names = [name for each in members if each.linked for name in each.default.settings()]
    assert {name for name in parameters_of(lesson) if names.count(name) > 1} <= {"seed", "layers"}


LINK_TEXT = (
    st.text()
    | st.text("0123456789,;:*-xTF. ", max_size=14)
    | st.sampled_from(["same", "2,2:1,2,3,4", ";1:5"])
)


@settings(derandomize=True, max_examples=600, deadline=None)
@given(
    st.dictionaries(st.sampled_from(PARAMETERS), LINK_TEXT, max_size=5),
    st.dictionaries(st.sampled_from(["shape", "filter", "stride", "padding", "dilation", "data"]), LINK_TEXT),
)
def test_any_link_gives_a_setting_that_works_or_is_refused(anything, geometry):
    read, _ = Windows.read({**anything, **geometry})
    setting = read.convolution
    assert {len(each) for each in (*setting.filter, *setting.stride, setting.dilation)} == {setting.rank}
    assert Windows.read(read.to_link()) == (read, [])
    for lesson in LESSONS.values():
        shown = lesson.read({**anything, **geometry})[0].shown()
        again, problems = lesson.read(shown.to_link())
        assert (again.shown(), problems) == (shown, [])
    try:
        assert numbers_of(setting).tensor.shape == setting.shape
    except InputError as error:
        assert str(error).endswith(".")


def test_a_fault_spoils_only_its_own_parameter():
    read, (problem,) = Windows.read({"shape": "5,five", "seed": "9", "cell": "1,2"})
    assert 'shape="5,five"' in problem
    assert "axis 2" in problem
    assert (read.convolution.seed, read.pin) == (9, Pin("cell", (1, 2)))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("shape=100000,200000", "longest on axis 2, has 20,000,000,000 cells, but the limit is 6,000,000"),
        ("shape=5,5&padding=999999999999", "padded input"),
        ("shape=2000,2000&filter=200,200", "filter, 200×200"),
        ("shape=2000,2000&filter=9,9", "connections"),
        ("shape=2400,2400&filter=1;1", "sop neurons"),
        ("shape=2,2,2,2,2,2,2,2,2", "9 axes, but the limit is 8"),
        ("filter=1;1;1;1;1;1;1;1;1", "9 filters"),
        ("shape=6,7&filter=2,2;2,9", "Filter 2: The filter is 9 wide on axis 2"),
        ("skip=F1:*,*", "Keep at least one"),
        ("edits=T:1,1:nan", "no larger than"),
    ],
)
def test_refusals_come_before_any_allocation(query, message):
    tracemalloc.start()
    with pytest.raises(InputError, match=message):
        numbers_of(convolution(query))
    assert tracemalloc.get_traced_memory()[1] < 1e6
    tracemalloc.stop()


def test_default_filters_would_show_a_flip():
    for seed in range(60):
        (placed,) = numbers_of(convolution(f"shape=4&filter=2&seed={seed}")).network.filters
        assert placed.values.all()
        assert (placed.values != placed.values[::-1]).any()


def test_a_small_upload_travels_in_the_link_and_a_large_one_is_never_silently_lost():
    small, large = Upload(np.array([[0.1, -2], [1 / 3, 4]])), Upload(np.zeros((30, 30)))
    shared = Windows(convolution=Windows().convolution.with_upload(0, small))
    assert (numbers_of(convolution(shared.link().query)).tensor == small.values).all()
    query = Windows(convolution=Windows().convolution.with_upload(0, large)).link().query
    assert "too large for a link" in Windows.read(dict(parse_qsl(query)))[1][0]


def test_uploads_that_differ_in_one_cell_are_different_keys():
    values = np.zeros((26, 37, 19, 28))
    before = Upload(values.copy())
    values[13, 20, 7, 11] = 1
    assert Upload(values) != before


def test_uploads_that_differ_only_in_shape_or_type_are_different_keys():
    assert len({Upload(np.zeros((2, 3))), Upload(np.zeros((3, 2))), Upload(np.zeros((2, 3), np.int64))}) == 3


def test_edits_and_holes_change_the_numbers_but_never_the_upload():
    setting = convolution("data=3:1,2,3;2:4,5&edits=T:1:7;F1:2:8&holes=T:2")
    numbers = numbers_of(setting)
    assert (numbers.tensor.tolist(), numbers.filters[0].values.tolist()) == ([7, 0, 3], [4, 8])
    assert [each.values.tolist() for each in setting.uploads] == [[1, 2, 3], [4, 5]]
