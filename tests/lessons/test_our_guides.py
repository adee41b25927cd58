"""Our own guides pass a teacher's checks, and their numbers are true of their scenes."""

import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from lcnn_viz.core.words import cell_text, shape_text
from lcnn_viz.lessons.catalogue import GUIDES, LESSONS, OURS
from lcnn_viz.lessons.explore.filters import filter_shape
from lcnn_viz.lessons.guides.checks import Checker
from lcnn_viz.lessons.start.lesson import SMALL
from lcnn_viz.settings.numbers import numbers_of


@pytest.mark.parametrize("guide", OURS, ids=lambda guide: guide.slug)
def test_every_link_and_phrase_opens(guide):
    Checker(LESSONS, GUIDES).check(guide)


def says(slug, number, *facts):
    """Each fact is in the step's words, or in its question."""
    step = GUIDES[slug].steps[number - 1]
    asked = [step.question.text, *map(str, step.question.options)] if step.question else []
    words = " ".join(re.sub("<.*?>", "", " ".join([step.words, *asked])).split())
    assert [fact for fact in map(str, facts) if fact not in words] == []


def lesson(slug, number, beat=0):
    link = GUIDES[slug].steps[number - 1].link_at(beat)
    return LESSONS[link.page].from_query(link.query)


def answer(slug, number):
    return next(each.text for each in GUIDES[slug].steps[number - 1].question.options if each.is_right)


def by_hand(setting, **changes):
    """The input, the filter, each window's 1-based linear indices, and the map; with NumPy alone."""
    numbers = numbers_of(replace(setting, **changes))
    tensor, kernel = numbers.tensor, numbers.network.filters[0].values
    steps = tuple(slice(None, None, step) for step in replace(setting, **changes).stride[0])
    indices = np.arange(1, tensor.size + 1).reshape(tensor.shape, order="F")
    windows = sliding_window_view(indices, kernel.shape)[steps]
    sums = np.tensordot(tensor.ravel(order="F")[windows - 1], kernel, kernel.ndim).astype(int)
    return tensor, kernel, windows, sums


def first_cell(tensor, window):
    return cell_text(i + 1 for i in np.unravel_index(window.min() - 1, tensor.shape, order="F"))


def test_the_tour():
    assert lesson("tour", 5).convolution == SMALL and lesson("tour", 8)["demo"] == "neuron"
    tensor, kernel, windows, sums = by_hand(SMALL)

    def working(window):
        pairs = zip(tensor.ravel("F")[window.ravel("F") - 1], kernel.ravel("F"), strict=True)
        return "+".join(f"{x:.0f}·{w:.0f}" if w > 0 else f"{x:.0f}·(−{-w:.0f})" for x, w in pairs)

    says("tour", 5, shape_text(tensor.shape), f"{working(windows[0, 0])}={sums[0, 0]}")
    assert lesson("tour", 6, 3).pin.cell == sums.shape and lesson("tour", 7).pin.cell == (2, 2)
    assert answer("tour", 7) == str(sums[1, 1])
    says("tour", 7, working(windows[1, 1]), f"'{tensor[1:3, 1:3].sum():.0f}'")
    says("tour", 8, f"{tensor.size} input cells", f"{sums.size} windows")
    says("tour", 9, f"on {sums.size} edges", f"{windows.size} edges")
    assert answer("tour", 9) == str(kernel.size)
    stages = lesson("tour", 3).stages
    assert (stages.shape(0), stages.shape(1)[-1], filter_shape(stages, 1)[:2]) == ((28, 28, 1), 6, (5, 5))


def test_examples_1_and_2():
    setting = lesson("examples", 1).convolution
    assert all(lesson("examples", number).convolution == setting for number in range(2, 7))
    tensor, _, windows, sums = by_hand(setting)
    says("examples", 2, "{} down and {} across".format(*sums.shape), f"{sums.size} windows")
    assert answer("examples", 2) == shape_text(by_hand(setting, stride=((1, 3),))[3].shape)
    assert answer("examples", 3) == first_cell(tensor, windows[1, 2])
    *inputs, last = windows[3, 1].ravel("F")
    says("examples", 4, f"number {inputs[0]}")
    says("examples", 5, f"{', '.join(map(str, inputs))} and {last}", f"value, {sums[3, 1]},", "neuron 9")
    says("examples", 6, f"{tensor.size}×{sums.size}")
    assert answer("examples", 6) == str(windows.size)


def test_example_3():
    tensor, kernel, windows, sums = by_hand(lesson("examples", 7).convolution)
    cells = np.unravel_index(windows[3, 6, 1, 4] - 1, tensor.shape, order="F")
    says("examples", 7, shape_text(sums.shape), *(f"{each.min() + 1} to {each.max() + 1}" for each in cells))
    number = np.ravel_multi_index((3, 6, 1, 4), sums.shape, order="F") + 1
    says("examples", 8, f"{tensor.size:,} input", f"{sums.size} sop", f"number {number}", f"{windows.size:,}")
    says("lecture", 8, f"{tensor.size:,}×{sums.size}", f"{windows.size:,}")
    assert answer("examples", 8) == answer("lecture", 8) == str(kernel.size)


def test_the_lecture():
    def worked(number):
        return by_hand(lesson("lecture", number).convolution)

    says("lecture", 3, f"{shape_text(worked(3)[3].shape)} windows")
    assert numbers_of(lesson("lecture", 3, 2).convolution).network.filters[0].windows.counts == (5, 3)
    says("lecture", 4, f"{worked(4)[1].size} products")
    says("lecture", 7, f"{worked(7)[0].size} cells", f"{worked(7)[3].size} edges")
    tensor, _, windows, _ = worked(13)
    assert answer("lecture", 13) == first_cell(tensor, windows[2, 3])
    assert answer("lecture", 14) == str(np.ravel_multi_index((2, 3), worked(14)[0].shape, order="F") + 1)
    assert answer("lecture", 15) == str(worked(15)[2].size)
