"""A dense layer: every neuron has an edge from every input."""

import numpy as np

from lcnn_viz.core.words import counted
from lcnn_viz.drawing.cnn.layers.view import LayerView, NeuronEdges, plus_bias
from lcnn_viz.drawing.grids import product
from lcnn_viz.player import Expr, listing, span, table, text
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.readout import Phrase

MOST_EDGES, WRITTEN = 200, 12  # Of one neuron: those that are lit, and those that are written out.


class DenseView(LayerView):
    reads_all = True
    rule = "Σ weight·∂"

    def story(self) -> str:
        return f"A dense layer: each neuron weighs all {counted(len(self.stage.inputs), 'neuron')} before it."

    def story_backward(self) -> str:
        return "Back through a dense layer: along the same edges, with the same weights, the other way."

    def incoming(self, neuron: Expr) -> NeuronEdges:
        first = np.arange(min(len(self.stage.inputs), MOST_EDGES))
        inputs = first if self.sources[1:] else self.sources[0].address.item(first)
        return NeuronEdges(
            table(inputs), table(self.stage.weights[0][inputs])[span(len(first)) + neuron * len(first)]
        )

    def outgoing(self, source: Expr) -> NeuronEdges:
        omega = self.stage.weights[0]
        return NeuronEdges(span(self.level.size), table(omega)[span(self.level.size) * len(omega) + source])

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        inputs, weights, *_ = self.incoming(neuron)
        assert weights is not None
        more = len(self.stage.inputs) - WRITTEN
        return [
            listing(product(self.arriving[inputs], weights).head(WRITTEN), " + "),
            f" + … ({more:,} more)" if more > 0 else "",
            *(plus_bias(table(bias)[neuron]) for bias in self.stage.weights[1:]),
        ]

    def remark_backward(self, source: Expr, edges: NeuronEdges) -> Value:
        return text(" Each weight that leaves it has the gradient ", self.arriving[source], "·∂.")
