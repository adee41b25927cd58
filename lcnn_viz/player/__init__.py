"""A Scene is plain data; one small player, in web/, shows any Scene. Neither knows any lesson."""

from lcnn_viz.player.expressions import CELL, Expr, concat, span, table, text, verbatim, where
from lcnn_viz.player.panels import Grid, Label, Panel, Plot, Scale, Texture
from lcnn_viz.player.readout import code, listing, result, strong
from lcnn_viz.player.scene import Scene
from lcnn_viz.player.selections import Address, Marks, Part

__all__ = [
    "CELL",
    "Address",
    "Expr",
    "Grid",
    "Label",
    "Marks",
    "Panel",
    "Part",
    "Plot",
    "Scale",
    "Scene",
    "Texture",
    "code",
    "concat",
    "listing",
    "result",
    "span",
    "strong",
    "table",
    "text",
    "verbatim",
    "where",
]
