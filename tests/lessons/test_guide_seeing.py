"""Every number and claim of the guide /seeing is true of its scene."""

import numpy as np
import pytest

from lcnn_viz.lessons.catalogue import GUIDES
from lcnn_viz.lessons.explore.answer import answer_text
from lcnn_viz.lessons.explore.lesson import Explore
from lcnn_viz.nn import pretrained
from lcnn_viz.nn.attribution import grad_cam, stretched
from lcnn_viz.nn.summary import field_size
from tests.lessons.exploring import figure_of, scene_of
from tests.lessons.test_explore import said, shown
from tests.lessons.test_our_guides import answer, lesson, says
from tests.readouts import Reader

SLUG = "seeing"


def readout(number, beat=0):
    at = lesson(SLUG, number, beat)
    return said(scene_of(at), at.pin.kind if at.mode.pin else "layer", at.mode.pin)


def both_say(number, beat, *facts):
    says(SLUG, number, *facts)
    assert [fact for fact in facts if fact not in readout(number, beat)] == []


def test_no_step_needs_a_download():
    for number, step in enumerate(GUIDES[SLUG].steps, 1):
        assert all(lesson(SLUG, number, beat)["model"] == "lenet" for beat in range(len(step.phrases) + 1))


def test_filters_and_patches():
    network = pretrained.lenet().network
    impulses = np.eye(784).reshape(28, 28, 28, 28)[12:17, 12:17].reshape(25, 28, 28)
    third = network.forward(impulses).values[1].reshape(28, 28, 6, 25, order="F")[14, 14, 2].reshape(5, 5)
    assert third[:2].mean() > 0.1 and third[3:].mean() < -0.1
    says(SLUG, 2, "200 digits", "5×5")
    assert "in 200 inputs" in readout(2)
    assert answer(SLUG, 2) == str(field_size(network, 4)[0])
    assert {each.note for each in scene_of(lesson(SLUG, 2)).rows[1]} == {"5×5"}
    assert scene_of(lesson(SLUG, 3)).rows[1][0].note == "14×14"
    both_say(3, 0, "14×14")


def test_grown_pictures():
    both_say(4, 1, "4 steps")
    assert "40 steps" in readout(4, 2) and "channel 4 " in readout(4, 3)
    for beat, digit in enumerate("239"):
        both_say(5, beat, f"“{digit}”")
    says(SLUG, 6, "more than 99.9%")
    assert "answers “3” (>99.9%)" in readout(6)
    assert not any("input" in readout(number) for number in (4, 5, 6))  # None is on show.


def test_saliency():
    figure = figure_of(lesson(SLUG, 7))
    size, is_black = abs(figure.gradient(0)), figure.run.given.picture == 0
    assert size[is_black].sum() > size.sum() / 2
    assert lesson(SLUG, 7, 1).pin.number == size.ravel("F").argmax() + 1
    both_say(7, 1, f"{size.max():.3f}")
    assert [scale.colours[0] for _, scale in scene_of(lesson(SLUG, 7)).scales] == ["#000000"]


def test_occlusion():
    both_say(8, 0, "49", "changes in 4 of them")
    both_say(8, 1, "becomes “2”")
    both_say(8, 2, "becomes “5”")
    assert shown(scene_of(lesson(SLUG, 8)), "the fall").argmax() == 24  # The middle, where the strokes cross.
    covered = Reader(scene_of(lesson(SLUG, 8))).marked("place", 24, "occlusion", "cover")
    assert covered == [10 + 10 * 28]  # From (11,11).
    both_say(9, 0, "49", "changes in none")
    assert "“2”" in readout(9) and "changes in none" not in readout(9, 1)
    assert "“5”" in answer_text(figure_of(lesson(SLUG, 13)))


@pytest.mark.parametrize(("number", "beat", "is_on_ink"), [(10, 0, True), (11, 0, False), (11, 2, False)])
def test_grad_cam(number, beat, is_on_ink):
    figure = figure_of(lesson(SLUG, number, beat))
    heat = stretched(grad_cam(figure.values(figure.layer), figure.gradient(figure.layer)).heat, (28, 28))
    ink = figure.run.given.picture[..., 0] > 0.3
    assert heat.any() and (heat[ink].mean() > heat[~ink].mean()) == is_on_ink


def test_each_alpha_stands_beside_its_map():
    maps, _, alphas, *_ = scene_of(lesson(SLUG, 10)).rows[0]
    assert alphas.height * alphas.zoom == pytest.approx(maps.height * maps.zoom)


def test_fooling():
    both_say(12, 0, "“8” (98.9%)")
    both_say(12, 1, "8 steps")
    both_say(12, 2, "24 of 255")
    assert "to “5” (" in readout(12, 2) and "random signs, give “8”" in readout(12, 2)
    says(SLUG, 12, f"{224 * 224 * 3:,}", 28 * 28, "3 levels are enough")
    pretrained.fetch("resnet18")
    cat = said(scene_of(Explore.from_query("model=resnet18&direction=why&method=fool")), "layer")
    assert "more than 3 of 255" in cat and "cat”" not in cat.splitlines()[0].split(" to ")[-1]
