"""A transposed convolution: the edges of a convolution, followed the other way."""

from collections.abc import Sequence
from copy import copy
from math import prod
from typing import cast

from lcnn_viz.core.arrays import Ints
from lcnn_viz.drawing.cnn.layers.convolution import ConvolutionView
from lcnn_viz.drawing.cnn.layers.view import LayerView, NeuronEdges, plus_bias, sum_of
from lcnn_viz.drawing.cnn.levels import Level
from lcnn_viz.drawing.grids import product
from lcnn_viz.nn.layer import Stage, Weights
from lcnn_viz.nn.transposed import TransposedConvolution
from lcnn_viz.player import Expr, table, where
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.readout import Phrase


class TransposedView(LayerView):
    rule = "Σ ω·∂output"

    def __init__(self, stage: Stage, level: Level, sources: Sequence[Level], gradients: Weights) -> None:
        super().__init__(stage, level, sources, gradients)
        convolution = cast(TransposedConvolution, stage.layer).convolution
        mirrored = Stage(convolution, stage.weights[:1], stage.outputs, stage.inputs, {})
        self.mirror = ConvolutionView(mirrored, copy(sources[0]), [level], gradients[:1])

    def story(self) -> str:
        return "Transposed convolution: each input cell stamps a filter on the output. Overlaps add up."

    def story_backward(self) -> str:
        return "Back through a transposed convolution: an ordinary convolution, with the same filters."

    def incoming(self, neuron: Expr) -> NeuronEdges:
        return self.mirror.outgoing(neuron)

    def outgoing(self, source: Expr) -> NeuronEdges:
        edges = self.mirror.incoming(source)
        return edges.keep(edges.ends >= 0)

    def all_edges(self) -> tuple[Ints, Ints]:
        outputs, inputs = self.mirror.all_edges()
        return inputs, outputs

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        terms = sum_of(product(self.arriving[edges.ends], cast(Expr, edges.weights)), edges.colours)
        channel = neuron // prod(self.stage.layer.maps_out[0])
        biases = (plus_bias(table(each)[channel]) for each in self.stage.weights[1:])
        return [terms, where(edges.ends.size, "", "0"), *biases]
