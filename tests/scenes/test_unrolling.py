"""The solids' poses and the Plotly figure, against NumPy's own flattening and against W."""

import re

import numpy as np
import pytest

import lcnn_viz as lv
from lcnn_viz.core.notation import PAPER, PYTORCH
from lcnn_viz.drawing.solids import solid_view
from lcnn_viz.drawing.unrolling import centres, unrolling

SHAPES = [(5,), (6, 7), (3, 4, 2), (3, 1, 5, 2), (2, 3, 2, 2, 3), (2, 2, 3, 1, 2, 2)]


@pytest.mark.parametrize("notation", [PAPER, PYTORCH])
@pytest.mark.parametrize("shape", SHAPES)
def test_no_two_cubes_meet_and_the_last_pose_is_the_flattened_tensor(shape, notation):
    shapes = [(2,) * len(shape), (1,) * len(shape), shape, shape[::-1], shape]
    solids = unrolling([shapes[:2], shapes[2:3], shapes[3:]], notation)
    for poses in zip(*solids, strict=True):
        places = np.concatenate(list(map(centres, poses, shapes)))
        distances = abs(places[:, None] - places).max(axis=-1) + np.eye(len(places))
        assert distances.min() > 0.99
    row = centres(solids[2][-1], shape)
    numbered = np.arange(len(row)).reshape(shape, order="F")
    flat = numbered.ravel("F") if notation is PAPER else notation.array(numbered).ravel()
    assert np.argsort(row[:, 0]).tolist() == flat.tolist() and not np.ptp(row[:, 1:], axis=0).any()


def test_a_part_has_room_for_the_window():
    assert (np.array(solid_view((26, 37, 19, 28), (3, 4, 5, 2))) >= (3, 4, 5, 2)).all()
    assert np.prod(solid_view((99, 99, 99), (50, 50, 50))) <= 1000


@pytest.mark.parametrize("space", [False, True])
def test_the_figure_has_the_edges_of_w_between_the_neurons_that_it_names(space):
    random = np.random.RandomState(0)
    chosen = lv.Filter(random.randint(-2, 3, (2, 1, 2)), chosen=random.rand(4, 5, 3) < 0.5)
    network = lv.PartialNetwork((3, 3, 2), [random.randint(-2, 3, (2, 2, 1)), chosen], padding=1)
    *edges, inputs, sops = lv.figure(network, space=space).data

    def points(trace, per_item):
        return np.column_stack([trace[axis] for axis in "xyz"[: 2 + space]]).reshape(-1, per_item, 2 + space)

    tails, heads = (points(each, 8 if space else 1).mean(axis=1) for each in (inputs, sops))
    found = np.zeros(network.weights.shape)
    for trace in edges:
        for text, (start, _, end, _) in zip(trace.hovertext[1::4], points(trace, 4), strict=True):
            tail, head, weight = map(int, re.findall(r"-?\d+", text.replace("−", "-")))
            found[tail - 1, head - 1] = weight
            assert np.allclose([start, end], [tails[tail - 1], heads[head - 1]])
    assert np.array_equal(found, network.weights.toarray())


def test_a_figure_that_no_browser_could_draw_is_refused():
    with pytest.raises(lv.InputError, match="neurons and edges"):
        lv.figure(lv.PartialNetwork((500, 500), [np.ones((3, 3))]))
