"""The toy U-Net is what its page says, and opens in Explore."""

import numpy as np
import torch

from lcnn_viz.core import limits
from lcnn_viz.data.scans import brain
from lcnn_viz.lessons.catalogue import lesson_at
from lcnn_viz.nn.unet import HELD_OUT, LEARNT_FROM, SCALING, unet, with_noise
from lcnn_viz.paths import HOME
from scripts import train_unet
from tests.lessons.exploring import figure_of, scene_of


def test_the_published_scores_are_those_of_the_bundled_weights():
    def numbers(row):
        return [float(each) for each in row.split("|")[2:-1]]

    page = (HOME / "docs" / "unet.md").read_text(encoding="utf-8")
    for row in train_unet.table():
        (published,) = (line for line in page.splitlines() if line.split("|")[:2] == row.split("|")[:2])
        np.testing.assert_allclose(numbers(row), numbers(published), atol=0.0011)
    network = unet().network
    assert f"{network.parameter_count:,} parameters" in page and f"{network.work / 1e6:.0f} million" in page


def test_dice_counts_overlap():
    assert train_unet.dice(np.array([1, 1, 2, 0]), np.array([1, 2, 2, 2])) == [2 / 3, 2 / 4]


def test_it_has_seen_neither_the_held_out_part_nor_its_mirror_image():
    seen = np.zeros(brain().shape, bool)
    seen[LEARNT_FROM] = True
    assert seen.any() and not (seen | seen[..., ::-1])[HELD_OUT].any()


def test_our_layers_are_those_of_the_module_that_is_trained():
    torch.manual_seed(0)
    module, scan = train_unet.UNet(), torch.randn(1, 1, *brain()[HELD_OUT].shape)
    network = unet().network.with_parameters(train_unet.parameters_of(module))
    ours = unet().as_output(network.forward(unet().to_network(scan)).outputs)
    np.testing.assert_allclose(ours, module(scan).detach(), atol=1e-5)


def test_explore_shows_its_mask_within_a_browsers_limits(monkeypatch):
    monkeypatch.setattr(limits, "IN_BROWSER", True)
    limits.NETWORK_WORK.check(unet().network.work, "It")
    lesson = lesson_at("explore?model=unet&input=noisy")
    figure, scan = figure_of(lesson), with_noise(brain()[HELD_OUT])
    np.testing.assert_allclose(figure.values(0)[..., 0], SCALING.apply(scan), atol=1e-6)
    mask = figure.reading.mask(figure.values(figure.stages.scores))
    assert np.mean(mask == train_unet.scores(scan).argmax(axis=0)) > 0.9999
    assert "Toy" in figure.run.model.name and scene_of(lesson).panels
