"""Activations, batch norm and dropout: one edge per neuron, weighed by its slope on the way back."""

from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.drawing.cnn.diagram import Diagram
from lcnn_viz.drawing.cnn.layers.view import LayerView, NeuronEdges
from lcnn_viz.drawing.grids import factor
from lcnn_viz.nn.activations import ReLU
from lcnn_viz.nn.normalization import BatchNorm
from lcnn_viz.player import CELL, Expr, Grid, Texture, table, where
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.readout import Phrase


class CellwiseView(LayerView):
    rule = "slope·∂"

    def incoming(self, neuron: Expr) -> NeuronEdges:
        return NeuronEdges(neuron)

    def outgoing(self, source: Expr) -> NeuronEdges:
        return NeuronEdges(
            source, table(self.stage.layer.backward(self.stage, np.ones_like(self.stage.outputs)))[source]
        )

    def spread(self, neurons: Expr) -> Expr:
        return neurons


class BatchNormView(CellwiseView):
    def story(self) -> str:
        return "Batch norm: γ·(x − mean) / deviation + β, with the mean and deviation that training measured."

    def story_backward(self) -> str:
        return "Back through batch norm: multiply by the channel's γ / deviation."

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        layer, (gamma, beta, mean, variance) = cast(BatchNorm, self.stage.layer), self.stage.weights
        channel, deviation = neuron // (self.level.size // layer.channels), np.sqrt(variance + layer.epsilon)
        scale, shift, centre, unit = (factor(table(each)[channel]) for each in (gamma, beta, mean, deviation))
        return [scale, "·(", self.arriving[neuron], " − ", centre, ") / ", unit, " + ", shift]


class DropoutView(CellwiseView):
    def story(self) -> str:
        return "Dropout silences random neurons in training only. In this pass it keeps them all."

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        return [self.arriving[neuron], "·1"]


class ActivationView(CellwiseView):
    @property
    def closes(self) -> bool:
        return isinstance(self.stage.layer, ReLU)

    def story(self) -> str:
        closing = " Negative sums become 0." if self.closes else ""
        return f"Activation: each number passes through {self.title} on its own.{closing}"

    def story_backward(self) -> str:
        closing = " A closed ReLU stops the gradient." if self.closes else ""
        return f"Back through {self.title}: multiply by its slope.{closing}"

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        return [f"{self.title}(", self.arriving[neuron], ")"]

    def remark_backward(self, source: Expr, edges: NeuronEdges) -> Value:
        return where(self.arriving[source] <= 0, " The ReLU after it is closed.", "") if self.closes else ""

    def interest_backward(self) -> ArrayLike:
        return np.where(self.level.values == 0, self.level.gradients != 0, False)

    def decorate(self, diagram: Diagram) -> None:
        for level in filter(diagram.is_numbered, self.sources if self.closes and diagram.backward else ()):
            for panel, first in diagram.places[level]:
                if isinstance(panel, Grid) and panel.textures is None:
                    panel.textures = (level.value[CELL + first] <= 0) * Texture.STRIPED
                    diagram.scene.explain("striped", "closed ReLU")
