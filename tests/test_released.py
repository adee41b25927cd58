"""What users may have stored keeps its numbers. A failure here needs a migration, not a new expectation."""

from pathlib import Path

import pytest

from lcnn_viz import nn
from lcnn_viz.lessons.volumes.lesson import stack_of
from lcnn_viz.settings import Settings
from lcnn_viz.settings.cases import case_of


@pytest.mark.parametrize(
    ("query", "scores"),
    [
        ("net=small", [-1.0, -2.0]),
        ("net=own&seed=3", [0.52, -0.52]),
        ("net=trained&moment=1", [-1.411078, -0.216521]),
        ("net=trained&task=signals&moment=1", [0.079549, 0.177157]),
        ("net=trained&task=clips&moment=0", [-0.218159, 0.269717]),
        ("net=trained&task=grey-pairs&moment=0", [-0.972464, -0.369582]),
    ],
)
def test_a_links_network_keeps_its_first_scores(query, scores):
    outputs = case_of(Settings.from_query(query)).backward.forward.stages[-1].outputs
    assert outputs.ravel()[:2] == pytest.approx(scores, abs=1e-5)


def test_a_links_volumes_keep_their_filters():
    _, stack = stack_of(Settings.from_query("pixels=12&stack=conv:3&draw=4"))
    assert stack.filters(1)[0, 0, :, 0].tolist() == [-0.166, -0.157, -0.269]


def test_a_network_file_of_format_1_opens():
    network = nn.load_network(Path(__file__).with_name("network-format-1.json").read_bytes())
    assert network.forward([[1, 2, 3], [4, 5, 6], [7, 8, 9]]).prediction.ravel().tolist() == [77, -154]
