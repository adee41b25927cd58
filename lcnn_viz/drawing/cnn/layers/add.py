"""Adding stages cell by cell, as a skip connection does."""

from lcnn_viz.drawing.cnn.layers.view import Edges, LayerView, sum_of
from lcnn_viz.drawing.grids import factor
from lcnn_viz.nn.layer import Layer
from lcnn_viz.player import Expr, span
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.readout import Phrase


class AddView(LayerView):
    rule = "∂ of the sum"

    @classmethod
    def explains(cls, layer: Layer) -> bool:
        return all(part == layer.maps_out for part in layer.parts)

    def story(self) -> str:
        return "A skip connection: earlier maps are added, cell by cell."

    def story_backward(self) -> str:
        return "Back through a sum: each term gets the whole gradient."

    def incoming(self, neuron: Expr) -> Edges:
        return Edges(neuron.each_plus(span(len(self.sources)) * self.level.size))

    def outgoing(self, source: Expr) -> Edges:
        return Edges(source % self.level.size)

    def spread(self, neurons: Expr) -> Expr:
        return self.incoming(neurons).ends

    def working(self, neuron: Expr, edges: Edges) -> list[Value | Phrase]:
        return [sum_of(factor(self.arriving[edges.ends]))]
