"""Panels with too many cells to number: photographs, and the maps made from them."""

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.drawing.style import HIGHLIGHT
from lcnn_viz.player import Expr, Scale, table

GREY = ("#000000", "#ffffff")
TWO_SIGNS = ("#9c3a08", "#e8743b", "#f7f7f7", "#3f7fd9", "#123f85")
OUTLINE = HIGHLIGHT  # It shows on black, on white and on both signs.
OUTLIERS = 0.5  # The percentage at each end that a scale leaves out, or a few cells would wash out the rest.


def picture_scale(values: Floats) -> Scale:
    low, high = min(float(values.min()), 0), max(float(values.max()), 1)
    return Scale(GREY, low, high)


def map_scale(values: Floats, legend: bool = True) -> Scale:
    """Orange and blue around zero if both signs are strong, as at edges; otherwise black to white."""
    sample = values.ravel(order="K")[:: values.size // 5000 | 1]
    low, high = map(float, np.percentile(sample, [OUTLIERS, 100 - OUTLIERS]))
    most = max(-low, high)
    if min(-low, high) > 0.45 * most:
        return Scale(TWO_SIGNS, -most, most, legend)
    return Scale(GREY, low, high if high > low else low + abs(low) + 1, legend)


def rgb_values(picture: Floats) -> Expr:
    """An H×W×3 picture as the values of a Grid with `rgb` set."""
    scale = picture_scale(picture)
    return table(np.rint(255 * (picture - scale.low) / (scale.high - scale.low)) @ [1, 1 << 8, 1 << 16])
