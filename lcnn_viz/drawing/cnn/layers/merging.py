"""Sums and products of stages, cell by cell."""

from typing import cast

import numpy as np

from lcnn_viz.core.arrays import Ints
from lcnn_viz.drawing.cnn.layers.listed import EdgeList, ListedView
from lcnn_viz.drawing.cnn.layers.view import NeuronEdges, sum_of
from lcnn_viz.drawing.grids import factor
from lcnn_viz.nn.merging import Arithmetic
from lcnn_viz.player import Expr, listing
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.readout import Phrase


class AddView(ListedView):
    rule = "∂ of the sum"

    def story(self) -> str:
        return "A skip connection: earlier maps are added, cell by cell."

    def story_backward(self) -> str:
        return "Back through a sum: each term gets the whole gradient."

    def edge_list(self) -> EdgeList:
        numbers = np.arange(len(self.stage.inputs), dtype=np.float64)[:, None]
        operands = np.broadcast_arrays(*cast(Arithmetic, self.stage.layer).operands(numbers))
        inputs: Ints = np.ravel(operands).astype(np.int64)
        return inputs, np.arange(len(inputs)) % self.level.size, np.ones(len(inputs))

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        return [sum_of(factor(self.arriving[edges.ends]))]


class MultiplyView(AddView):
    rule = "other factor·∂"

    def story(self) -> str:
        return "A gate: maps are multiplied, cell by cell."

    def story_backward(self) -> str:
        return "Back through a product: each factor gets the gradient times the other."

    def edge_list(self) -> EdgeList:
        inputs, outputs, _ = super().edge_list()
        factors = self.stage.inputs[inputs, 0].reshape(-1, self.level.size)
        return inputs, outputs, np.ravel([np.delete(factors, k, 0).prod(0) for k in range(len(factors))])

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        return [listing(factor(self.arriving[edges.ends]), "·")]
