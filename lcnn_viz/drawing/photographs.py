"""Panels with too many cells to number: photographs, and the maps made from them."""

from base64 import b64encode
from typing import Any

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


def colour_image(picture: Floats, left: int = 0, top: int = 0) -> dict[str, Any]:
    """An H×W×3 picture as a Plotly trace, one pixel per cell."""
    from PIL import Image

    from lcnn_viz.data.downloads import written

    scale = picture_scale(picture)
    levels = np.rint(255 * (picture - scale.low) / (scale.high - scale.low)).astype(np.uint8)
    png = written(lambda file: Image.fromarray(levels).save(file, "PNG", compress_level=1))
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    return {"type": "image", "source": source, "x0": left + 0.5, "y0": top + 0.5}
