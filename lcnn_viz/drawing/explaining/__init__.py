"""The one piece that explains a layer's edges, on every page. It knows no kind of layer.

`Explanation` asks a layer for its edges and its equation. `terms.py` hands the edges to the player,
`equations.py` writes the sums, and `fields.py` finds receptive fields, with the tables of `boxes.py`.
"""

from lcnn_viz.drawing.explaining.explanation import Explanation

__all__ = ["Explanation"]
