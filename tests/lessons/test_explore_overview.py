"""The overview folds by a model's own modules, and its colours have numbers."""

from collections import OrderedDict

import numpy as np
import pytest
import torch
from torch import nn

from lcnn_viz.lessons.explore.folding import columns_of
from lcnn_viz.lessons.explore.lesson import Explore
from lcnn_viz.lessons.explore.pictures import spreads_of
from tests.lessons.exploring import Composed, explored, figure_of, scene_of, words


def bottleneck():
    def add(m, x):
        return (m.conv3(m.conv2(m.conv1(x).relu()).relu()) + x).relu()

    return Composed(add, **{f"conv{n}": nn.Conv2d(4, 4, 1) for n in (1, 2, 3)})


def deep():
    parts = {
        f"layer{n}": nn.Sequential(*(bottleneck() for _ in range(count)))
        for n, count in enumerate((3, 4, 6, 3), 1)
    }
    parts = {
        "stem": nn.Conv2d(3, 4, 3),
        **parts,
        "pool": nn.AdaptiveAvgPool2d(1),
        "flat": nn.Flatten(),
        "fc": nn.Linear(4, 3),
    }
    return nn.Sequential(OrderedDict(parts))


def titles(scene):
    return [words(each.title) for each in scene.rows[0][2:] if not isinstance(each, str)]


def arcs(scene):
    return {(words(m.panel.title), words(m.end_panel.title)) for m in scene.always.marks if m.look == "arc"}


def test_a_deep_network_folds_into_its_modules_and_opens_one_in_place():
    lesson, _ = explored(deep(), 3, 8, 8)
    assert titles(scene_of(lesson)) == ["stem", "layer1", "layer2", "layer3", "layer4", "pool", "answer"]
    names = lesson.stages.network.names
    opened = scene_of(lesson.at_layer(names.index("layer3.2.conv2") + 1))
    assert "conv1, ▸ conv2, conv3, add" in ", ".join(titles(opened))
    assert [words(m.labels) for m in opened.always.marks if m.look == "group"] == ["layer3.2"]
    before = titles(opened)[titles(opened).index("conv1") - 1]
    assert arcs(opened) == {(before, "add")}
    for stage in range(len(names) + 1):
        columns = columns_of(lesson.stages, stage, 8)
        assert len(columns) <= 8 and [k for each in columns for k in each.layers] == list(
            range(1, len(names) + 1)
        )
        assert not stage or len(next(each for each in columns if stage in each.layers).steps) == 1


def test_a_u_net_shows_each_of_its_skips():
    def double(a, b):
        return nn.Sequential(
            nn.Conv2d(a, b, 3, padding=1), nn.ReLU(), nn.Conv2d(b, b, 3, padding=1), nn.ReLU()
        )

    def forward(m, x):
        b = m.enc2(m.pool(a := m.enc1(x)))
        x = m.dec2(torch.cat([m.up(m.middle(m.pool(b))), b], 1))
        return m.head(m.dec1(torch.cat([m.up(x), a], 1)))

    halves = {
        "enc1": double(3, 2),
        "enc2": double(2, 2),
        "middle": double(2, 2),
        "dec2": double(4, 2),
        "dec1": double(4, 2),
    }
    module = Composed(
        forward, **halves, pool=nn.MaxPool2d(2), up=nn.Upsample(scale_factor=2), head=nn.Conv2d(2, 2, 1)
    )
    scene = scene_of(explored(module, 3, 8, 8)[0])
    assert {"enc1", "enc2", "middle", "dec2", "dec1"} <= set(titles(scene))
    assert {source for source, _ in arcs(scene)} == {"enc1", "enc2"}


def test_a_map_that_is_high_all_over_gives_way_to_one_with_a_pattern():
    pattern = np.random.RandomState(0).randn(20, 20)
    assert spreads_of(np.dstack([30 + 5 * pattern, pattern.clip(0), np.zeros((20, 20))])).argmax() == 1


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_each_column_has_a_scale_in_its_own_numbers_and_they_can_share_one(direction):
    lesson = Explore.from_query(f"direction={direction}")
    figure, apart = figure_of(lesson), [each for each in scene_of(lesson).panels if each.colour_bar][-6:]
    for grid, stage in zip(apart, (2, 3, 5, 6, 9, 11), strict=True):
        sizes = abs(figure.shown(stage))
        assert np.median(sizes[sizes > 0]) < grid.scale.high < 1.1 * sizes.max()
    together = scene_of(lesson.changed(colours="shared"))
    ((_, shared),) = together.scales
    assert shared.high >= max(each.scale.high for each in apart)
    assert sum(each.scale == shared for each in together.panels) >= 6
