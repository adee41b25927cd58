"""Colour tells filter cells apart, and the legend says what it means."""

import itertools

import numpy as np
import pytest

import lcnn_viz as lv
from lcnn_viz.drawing.cnn.diagram import MOVED, WINNER
from lcnn_viz.drawing.matrix import NO_EDGE, edge_colours
from lcnn_viz.drawing.style import CELL_COLOURS, FILTER_COLOURS, HIGHLIGHT, QUIET

# Ottosson's OKLab, in which about 0.02 can just be seen.
TO_CONES = [[0.41222, 0.53633, 0.05145], [0.21190, 0.68070, 0.10740], [0.08830, 0.28172, 0.62998]]
TO_OKLAB = [[0.21045, 0.79362, -0.00407], [1.97800, -2.42859, 0.45059], [0.02590, 0.78277, -0.80868]]
# Machado, Oliveira and Fernandes (2009), at full severity.
DEUTERANOPIA = [[0.36732, 0.86065, -0.22797], [0.28009, 0.67250, 0.04741], [-0.01182, 0.04294, 0.96888]]
PROTANOPIA = [[0.15229, 1.05258, -0.20487], [0.11450, 0.78628, 0.09922], [-0.00388, -0.04812, 1.05200]]
NORMAL = np.eye(3)


def channels(colour):
    return np.array(list(bytes.fromhex(colour[1:]))) / 255


def oklab(rgb, vision=NORMAL):
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return TO_OKLAB @ np.cbrt(TO_CONES @ (vision @ linear).clip(0, 1))


def closest(colours, vision=NORMAL):
    points = [oklab(channels(colour), vision) for colour in colours]
    return min(np.linalg.norm(a - b) for a, b in itertools.combinations(points, 2))


def test_the_cells_colours_lie_apart():
    assert closest(["#bbcc33", "#aaaa00"]) < 0.1  # Two olives fail.
    assert closest([*CELL_COLOURS, HIGHLIGHT]) > 0.1
    assert min(closest(CELL_COLOURS, vision) for vision in (DEUTERANOPIA, PROTANOPIA)) > 0.04


@pytest.mark.parametrize("paper", ["#ffffff", "#11151c"])
def test_no_filter_colour_is_one_of_the_inputs_greys(paper):
    (*ink, faintest), (*_, strongest) = map(channels, QUIET)
    greys = [oklab(channels(paper) * (1 - a) + np.multiply(ink, a)) for a in np.linspace(faintest, strongest)]
    for colour in FILTER_COLOURS:
        least = 0.07 if colour in CELL_COLOURS else 0.05
        assert np.linalg.norm(greys - oklab(channels(colour)), axis=1).min() > least, colour


@pytest.mark.parametrize("sizes", [[(3, 3)], [(3, 4)], [(2, 3), (2, 2)], [(4, 4)], [(3, 3), (3, 3)]])
def test_the_legend_says_what_an_edges_colour_means(sizes):
    counts = np.cumsum([np.prod(size) for size in sizes])
    weights = np.split((np.arange(counts[-1]) + 1) * (-1) ** np.arange(counts[-1]), counts[:-1])
    network = lv.PartialNetwork((5, 5), [w.reshape(size) for w, size in zip(weights, sizes, strict=True)])
    colours, omega = edge_colours(network), network.weights.toarray().T
    groups = [set(omega[colours == colour]) for colour in set(colours.flat) - {NO_EDGE}]
    link = "network?shape=5,5&filter=" + ";".join(f"{rows},{columns}" for rows, columns in sizes)
    legend = " ".join(meaning for _, meaning, _ in lv.scene(link).legend)
    assert ("one colour per" in legend) == all(len(group) == 1 for group in groups)
    assert ("weight below 0" in legend) != ("one colour per" in legend)
    assert all(len(set(np.sign(list(group)))) == 1 for group in groups)


@pytest.mark.parametrize("vision", [NORMAL, DEUTERANOPIA, PROTANOPIA])
def test_the_two_kinds_of_winner_differ_for_everyone(vision):
    assert closest([WINNER, MOVED], vision) > 0.15
