"""A layer's filters, cell by cell: filter after filter, each in the order of Lemma 2, holes included."""

from functools import cached_property

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.notation import Notation
from lcnn_viz.drawing.style import FILTER_COLOURS, colour_numbers
from lcnn_viz.nn.layer import Stage, Weights
from lcnn_viz.player import Expr, table


class FilterCells:
    """`weights` has each cell's place among the layer's arrays, laid end to end. A hole has −1."""

    def __init__(self, stage: Stage, places: list[Ints], notation: Notation) -> None:
        self.stage, self.shapes = stage, tuple(each.shape for each in places)
        self.weights = np.concatenate([each.ravel("F") for each in places])
        has_channels = len(self.shapes[0]) > len(stage.layer.maps_in[0])
        self.notation = notation.with_channels if has_channels else notation

    def of(self, weights: Weights) -> Floats:
        """What the cells hold of these weights, or of their gradients."""
        return np.where(self.weights < 0, 0, np.concatenate(weights, axis=None)[self.weights])

    @cached_property
    def by_weight(self) -> Ints:
        """The cell that holds each weight. A bias has −1."""
        cells = np.full(sum(each.size for each in self.stage.weights), -1)
        (present,) = (self.weights >= 0).nonzero()
        cells[self.weights[present]] = present
        return cells

    @cached_property
    def cell(self) -> Expr:
        """The same for the player."""
        return table(self.by_weight)

    @cached_property
    def colours(self) -> Expr:
        """Each cell's."""
        return table(FILTER_COLOURS)[table(colour_numbers(self.of(self.stage.weights)))]
