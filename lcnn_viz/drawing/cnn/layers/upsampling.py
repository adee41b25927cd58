"""Upsampling: each neuron has one edge, of weight 1, from the cell that it copies."""

from math import prod
from typing import cast

import numpy as np

from lcnn_viz.core.indices import index_table
from lcnn_viz.drawing.cnn.layers.view import Edges, LayerView, plural
from lcnn_viz.drawing.cnn.levels import within
from lcnn_viz.drawing.grids import ravel
from lcnn_viz.nn.maps import Block
from lcnn_viz.nn.upsampling import Upsample
from lcnn_viz.player import Expr, concat, table, text
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.readout import Phrase


class UpsampleView(LayerView):
    rule = "Σ ∂"

    @property
    def layer(self) -> Upsample:
        return cast(Upsample, self.stage.layer)

    def story(self) -> str:
        return "Upsampling: each cell is copied. The size grows, but the detail does not."

    def story_backward(self) -> str:
        return "Back through upsampling: a cell gets the sum of its copies' gradients."

    def incoming(self, neuron: Expr) -> Edges:
        return Edges(concat(*(_same_place(neuron, large, small) for small, large in self.layer.blocks)))

    def outgoing(self, source: Expr) -> Edges:
        copies = []
        for small, large in self.layer.blocks:
            offsets = index_table([np.arange(n) for n in self.layer.factors(small.shape)], large.shape)
            copies.append(_same_place(source, small, large) + table(offsets))
        return Edges(concat(*copies))

    def spread(self, neurons: Expr) -> Expr:
        return self.incoming(neurons).ends.unique()

    def working(self, neuron: Expr, edges: Edges) -> list[Value | Phrase]:
        return [self.arriving[edges.ends], "·1"]

    def remark_backward(self, source: Expr, edges: Edges) -> Value:
        return text(" It is copied to ", plural(edges.ends.size, "cell"), ".")


def _same_place(neurons: Expr, here: Block, there: Block) -> Expr:
    own = within(neurons, here.neurons)
    axes = zip(own.unravel(here.shape), here.shape, there.shape, strict=True)
    cells = ravel([along * new // old for along, old, new in axes], there.shape)
    return own // prod(here.shape) * prod(there.shape) + cells + int(there.neurons.start)
