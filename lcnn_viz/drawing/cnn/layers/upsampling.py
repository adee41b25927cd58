"""Nearest-neighbour upsampling: each neuron's one edge follows from its coordinates."""

from operator import floordiv
from typing import cast

from lcnn_viz.drawing.cnn.layers.listed import CopyingView
from lcnn_viz.drawing.cnn.layers.view import NeuronEdges
from lcnn_viz.drawing.cnn.levels import within
from lcnn_viz.drawing.grids import ravel
from lcnn_viz.nn.upsampling import Upsample
from lcnn_viz.player import Expr, concat


class UpsampleView(CopyingView):
    def incoming(self, neuron: Expr) -> NeuronEdges:
        """It serves any number of neurons."""
        layer, originals = cast(Upsample, self.stage.layer), []
        for small, large in layer.blocks:
            *cell, channel = within(neuron, large.neurons).unravel((*large.shape, large.channels))
            along = [*map(floordiv, cell, layer.factors(small.shape)), channel]
            originals.append(ravel(along, (*small.shape, small.channels)) + int(small.neurons.start))
        return NeuronEdges(concat(*originals))
