"""Excite and Fool, as a visitor meets them."""

from itertools import islice

import numpy as np
import pytest
import torch

from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.explore.excite import Excite
from lcnn_viz.lessons.explore.fool import Fool
from lcnn_viz.lessons.explore.lesson import Explore
from lcnn_viz.nn import pretrained
from lcnn_viz.work.jobs import finish
from tests.lessons.exploring import classifier, explored, figure_of, scene_of, with_model, words
from tests.visit.student import Student

pytestmark = pytest.mark.filterwarnings("ignore")


def ended(kind, lesson):
    ascent = kind(figure_of(lesson), lesson.viewpoint)
    finish(ascent.finished_row())
    return ascent.so_far()


def titles(scene):
    return [words(each.title) for each in scene.rows[0] if not isinstance(each, str)]


def test_lenet_is_fooled_by_whole_levels_and_no_sooner():
    lesson = Explore.from_query("direction=why&method=fool&from=12:4")
    reached, before = ended(Fool, lesson), figure_of(lesson).run.given.picture
    change, network = 255 * (reached.picture - before), pretrained.lenet().network
    assert abs(change).max() == pytest.approx(reached.steps, abs=1e-3)
    assert network.forward(reached.picture[..., 0]).prediction[0, 3] >= 0.9
    sooner = ended(Fool, lesson.changed(steps=reached.steps - 1))
    assert network.forward(sooner.picture[..., 0]).prediction[0, 3] < 0.9
    was, magnified, now, _ = titles(scene_of(lesson))
    assert (was[:3], magnified, now[:3]) == ("“8”", f"the change, ×{127 // reached.steps}", "“3”")


def test_a_yes_becomes_a_no_and_a_value_is_lowered():
    module = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(50, 1), torch.nn.Sigmoid())
    module[1].weight.data[:], module[1].bias.data[:] = 1, -20
    lesson = explored(module, 2, 25)[0].changed(direction="why", method="fool")
    was, _, now, _ = titles(scene_of(lesson))
    assert was.startswith("“yes”") and now.startswith("“no” (9")
    lesson, x = explored(module[:2], 2, 25)
    reached = ended(Fool, lesson.changed(direction="why", method="fool"))
    assert reached.values.item() == pytest.approx((x - 8 / 255).clamp(0).sum().item() - 20, abs=1e-4)


def test_a_grown_picture_outscores_every_digit_of_a_hundred():
    lesson = Explore.from_query("direction=why&method=excite&layer=5&channel=3")
    digits = np.stack([lesson.inputs.batch.picture(n) for n in range(100)] + [ended(Excite, lesson).picture])
    maps = pretrained.lenet().network.forward(digits[..., 0]).values[4][200:300]
    assert np.sort(maps, axis=0)[50:].mean(axis=0).argmax() == 100


def test_resnet_grows_in_short_steps_with_a_picture_on_the_way():
    pretrained.fetch("resnet18")
    lesson = Explore.from_query("model=resnet18&direction=why&method=excite&layer=10&steps=3").for_scene()
    figure_of(lesson)
    assert lesson.draft() is None
    seen = [titles(draft)[0] for _ in islice(lesson.build(), 1000) if (draft := lesson.draft())]
    assert list(dict.fromkeys(seen))[:3] == ["0 steps", "1 step", "2 steps"] and len(seen) > 12


def test_the_link_has_only_what_the_method_reads():
    student = Student("explore?direction=why&method=patches&layer=4&cell=1,1,3").press("Excite")
    assert "channel=3" in student.link and "cell" not in student.link
    assert "channel" not in student.press("Saliency").link


def test_refusals_name_their_cause():
    with pytest.raises(InputError, match="Layer 1 has 6 channels"):
        scene_of(Explore.from_query("direction=why&method=excite&layer=1&channel=7"))
    lesson = explored(classifier(0.0, 1.0), 3, 8, 8)[0]
    with pytest.raises(InputError, match="32 examples or more"):
        scene_of(lesson.changed(direction="why", method="excite", begin="mean"))


def test_grad_cam_opens_on_the_ink_and_an_old_link_keeps_its_layer():
    student = Student("explore").press("Why this answer?")
    assert "cam=1" in student.link and titles(scene_of(student.lesson))[0] == "layer 1"
    assert titles(scene_of(Explore.from_query("direction=why")))[0] == "layer 5"


def test_occlusion_of_a_photograph_opens_on_a_large_patch_but_leaves_a_cover_alone():
    lesson = explored(classifier(0.0, 1.0), 3, 8, 8)[0]
    student = with_model(Student("explore"), classifier(0.0, 1.0), 3, 8, 8).press("Why this answer?")
    assert student.press("Occlusion").lesson.experiment.patch == 80
    assert student.lesson.changed(patch=25, cover=(1, 1))._with_method("occlusion").experiment.patch == 25
    assert lesson._with_method("occlusion").experiment.patch == 25


@pytest.mark.parametrize("sizes", [(300,), (12, 10, 8)])
def test_signals_and_scans_are_grown_and_fooled(sizes):
    nn = torch.nn
    first = getattr(nn, f"Conv{len(sizes)}d")(2, 3, 3)
    module = nn.Sequential(first, nn.Flatten(), nn.Linear(3 * int(np.prod(np.subtract(sizes, 2))), 3))
    lesson = explored(module, 2, *sizes)[0].changed(direction="why", steps=2, layer=1)
    assert titles(scene_of(lesson.changed(method="excite"))) == ["start", "2 steps", "its map"]
    assert titles(scene_of(lesson.changed(method="fool")))[1] == "the change, ×63"
    assert len(scene_of(lesson.changed(method="patches")).rows[1]) > 1
