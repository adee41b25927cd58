"""The colours of every lesson."""

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.player import Scale

# Paul Tol's "light" scheme, made to stay distinct for colour-blind readers and to carry black text.
CELL_COLOURS = (
    "#77aadd",
    "#ee8866",
    "#eedd88",
    "#44bb99",
    "#ffaabb",
    "#99ddff",
    "#bbcc33",
    "#c4c4c4",
    "#aaaa00",
)
# From the most negative weight to the most positive, for filters with too many cells to tell apart.
WEIGHT_COLOURS = ("#e8824f", "#f0a379", "#f7c7a8", "#d9d9d9", "#b2d0ee", "#8ab6e3", "#5f9bd8")
FILTER_COLOURS = CELL_COLOURS + WEIGHT_COLOURS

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


def has_own_colours(weights: Floats) -> bool:
    return weights.size <= len(CELL_COLOURS)


def colour_numbers(weights: Floats) -> Ints:
    """Each filter cell's place in FILTER_COLOURS, in the order of Lemma 2."""
    if has_own_colours(weights):
        return np.arange(weights.size)
    side = len(WEIGHT_COLOURS) // 2
    flat = weights.ravel(order="F")
    levels = np.sign(flat) * np.ceil(side * abs(flat) / (abs(flat).max() or 1)).clip(max=side)
    return np.asarray(len(CELL_COLOURS) + side + levels, np.int64)
