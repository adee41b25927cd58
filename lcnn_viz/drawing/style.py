"""The colours of every lesson."""

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.player import Scale, Scene

# Chosen to lie far apart in OKLab, also for red-green colour-blind readers, and far from grey and HIGHLIGHT.
CELL_COLOURS = (
    *("#4999da", "#e0786c", "#28b08c", "#f393c9", "#baf4a1", "#b07cbc"),
    *("#98bef7", "#ffb894", "#a8922e", "#fccaff", "#a7c560", "#3ee6dc"),
)
# From the most negative weight to the most positive, for filters with too many cells to tell apart.
WEIGHT_COLOURS = ("#e8824f", "#f0a379", "#f9c6a3", "#dcf0bc", "#abd0f5", "#8ab6e3", "#5f9bd8")
FILTER_COLOURS = CELL_COLOURS + WEIGHT_COLOURS
FILTER_SCALE = Scale(FILTER_COLOURS, 0, len(FILTER_COLOURS) - 1, legend=False)

HIGHLIGHT = "#ffd23f"  # What the player fills a selected cell with.
QUIET = ("#8088991c", "#8088996a")  # For values that coloured highlights will be laid on.
RISING = ("#3f7fd91a", "#3f7fd999")
SIGNED = ("#e8743bb0", "#80889918", "#3f7fd9b0")


def quiet_scale(values: ArrayLike) -> Scale:
    return _spanning(QUIET, values)


def value_scale(values: ArrayLike) -> Scale:
    """Orange below zero and blue above; blue alone if nothing is negative."""
    low, high = float(np.min(values)), float(np.max(values))
    return Scale(SIGNED, -max(-low, high), max(-low, high)) if low < 0 else _spanning(RISING, [0, high])


def _spanning(colours: tuple[str, ...], values: ArrayLike) -> Scale:
    low, high = float(np.min(values)), float(np.max(values))
    return Scale(colours, low, high) if high > low else Scale(colours, low, low + abs(low) + 1, legend=False)


def has_own_colours(*filters: Floats) -> bool:
    """Whether a scene's filters have few enough cells for a colour each. Else colour follows the weight."""
    return sum(each.size for each in filters) <= len(CELL_COLOURS)


def colour_numbers(*filters: Floats) -> Ints:
    """Each cell's place in FILTER_COLOURS: filter after filter, each in the order of Lemma 2."""
    flat = np.concatenate([each.ravel(order="F") for each in filters])
    if has_own_colours(*filters):
        return np.arange(flat.size)
    side = len(WEIGHT_COLOURS) // 2
    levels = np.sign(flat) * np.ceil(side * abs(flat) / (abs(flat).max() or 1)).clip(max=side)
    return np.asarray(len(CELL_COLOURS) + side + levels, np.int64)


def explain_colours(scene: Scene, *filters: Floats) -> None:
    if has_own_colours(*filters):
        scene.explain("fill", "one colour per filter cell", CELL_COLOURS[0])
        return
    scene.explain("fill", "weight below 0", WEIGHT_COLOURS[0])
    if not all(each.all() for each in filters):
        scene.explain("fill", "0", WEIGHT_COLOURS[len(WEIGHT_COLOURS) // 2])
    scene.explain("fill", "above 0; darker is larger", WEIGHT_COLOURS[-1])
