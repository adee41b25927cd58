"""A layer's matrix, with a block for each pair of an output channel and an input channel."""

from typing import Any

import numpy as np

from lcnn_viz.drawing.style import CELL_COLOURS, QUIET
from lcnn_viz.lessons.channels.maps import numbers
from lcnn_viz.lessons.channels.small_layer import SmallLayer
from lcnn_viz.player import CELL, Expr, Grid, Part, Scale, Scene, table, where

SCALE = Scale([QUIET[0], *(f"{colour}90" for colour in CELL_COLOURS)], 0, len(CELL_COLOURS), legend=False)


class Blocks:
    """Rows and columns are in the notation's order. Between two groups there is no block at all."""

    def __init__(self, scene: Scene, title: str, small: SmallLayer, **more: Any) -> None:
        channels, count = small.x.shape[-1], small.y.shape[-1]
        joined = small.spans if small.layer is small.convolution else small.spans.T
        rows, columns = (scene.notation.index(np.arange(t.size), t.shape) for t in (small.y, small.x))
        blocks = small.matrix[np.ix_(rows, columns)].reshape(count, -1, channels, len(columns) // channels)
        blocks = np.where(joined, blocks.transpose(1, 3, 2, 0), np.nan)
        colours = np.where(np.isnan(blocks), np.nan, (blocks != 0) * (1 + np.arange(channels))[:, None])
        weights = numbers(blocks)[CELL]
        self.grid = Grid(
            title,
            blocks.shape,
            values=numbers(colours)[CELL],
            labels=where(weights.equals(0), "", weights),
            scale=SCALE,
            ticks=False,
            slice_prefix=None,
            slices_across=channels,
            **more,
        )
        row, column, c, m = CELL.unravel(blocks.shape)
        self.output = table(rows)[m * blocks.shape[0] + row]  # Of each cell of the grid.
        self.input = table(columns)[c * blocks.shape[1] + column]
        self.is_weight = (weights < 0) + (weights > 0)

    def select_row(self, part: Part, output: Expr) -> None:
        part.fill(self.grid, CELL.keep(self.output.equals(output) & self.is_weight))

    def select_column(self, part: Part, cell: Expr) -> None:
        part.fill(self.grid, CELL.keep(self.input.equals(cell) & self.is_weight))
