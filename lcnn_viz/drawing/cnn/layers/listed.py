"""Layers with few edges at each neuron, which Python lists and the player looks up."""

from functools import cached_property
from math import prod
from typing import cast

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.drawing.cnn.layers.view import TERMS, LayerView, NeuronEdges, sum_of
from lcnn_viz.drawing.grids import plural, product
from lcnn_viz.nn.adaptive import AdaptiveMaxPool
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.separable import Separable
from lcnn_viz.nn.softmax import LogSoftmax, Softmax
from lcnn_viz.player import Expr, listing, span, table, text, where
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.readout import Phrase

EdgeList = tuple[Ints, Ints, Floats]  # Each edge's input, its output, and ∂output/∂input along it.
MOST_EDGES = 1_000_000


class Lookup:
    """From a neuron to its edges: those whose `near` end it is."""

    def __init__(self, near: Ints, far: Ints, weights: Floats, size: int) -> None:
        order, counts = np.lexsort((far, near)), np.bincount(near, minlength=size)
        self.first, self.count, self.most = table(counts.cumsum() - counts), table(counts), int(counts.max())
        self.far, self.weights = table(far[order]), None if (weights == 1).all() else table(weights[order])

    def __getitem__(self, neurons: Expr) -> NeuronEdges:
        places = span(self.most)
        own = (neurons * 0).each_plus(places) < self.count[neurons].each_plus(places * 0)
        at = self.first[neurons].each_plus(places).keep(own)
        return NeuronEdges(self.far[at], None if self.weights is None else self.weights[at])


class ListedView(LayerView):
    rule = "Σ weight·∂"
    remark = "", ""  # What an input does, and to what: it "wins" so many of a "window".

    def edge_list(self) -> EdgeList:
        raise NotImplementedError

    @cached_property
    def _edges(self) -> EdgeList:
        return self.edge_list()

    @cached_property
    def _entering(self) -> Lookup:
        inputs, outputs, weights = self._edges
        return Lookup(outputs, inputs, weights, self.level.size)

    @cached_property
    def _leaving(self) -> Lookup:
        passing = self._edges[2] != 0
        inputs, outputs, weights = self._edges
        return Lookup(inputs[passing], outputs[passing], weights[passing], len(self.stage.inputs))

    def incoming(self, neuron: Expr) -> NeuronEdges:
        return self._entering[neuron]

    def outgoing(self, source: Expr) -> NeuronEdges:
        return self._leaving[source]

    def spread(self, neurons: Expr) -> Expr:
        return self.incoming(neurons).ends.unique()

    def all_edges(self) -> tuple[Ints, Ints]:
        return self._edges[:2]

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        values = self.arriving[edges.ends]
        terms = text(values, "·1") if edges.weights is None else product(values, edges.weights)
        return [sum_of(terms), where(edges.ends.size, "", self.level.value[neuron])]

    def remark_backward(self, source: Expr, edges: NeuronEdges) -> Value:
        verb, noun = self.remark
        return text(f" It {verb} ", plural(edges.ends.size, noun), ".") if verb else ""


class CopyingView(ListedView):
    """Upsampling, concatenation and reshaping: each neuron is one input."""

    rule, remark = "Σ ∂", ("is copied to", "cell")

    def story(self) -> str:
        return f"In {self.title}, each cell is a copy of one before it. No detail is added."

    def story_backward(self) -> str:
        return f"Back through {self.title}: a cell gets the sum of its copies' gradients."

    def edge_list(self) -> EdgeList:
        numbers = np.arange(len(self.stage.inputs), dtype=np.float64)[:, None]
        origins = self.stage.layer.forward(numbers, [])[0].ravel().astype(np.int64)
        return origins, np.arange(len(origins)), np.ones(len(origins))


class SeparableView(ListedView):
    """Padding, resizing, and adaptive and global means."""

    remark = "has a share in", "cell"

    def story(self) -> str:
        return f"In {self.title}, each cell takes fixed shares of its own map's cells. Nothing is learnt."

    def story_backward(self) -> str:
        return f"Back through {self.title}: a cell gets the same shares of the gradient that it gave."

    def edge_list(self) -> EdgeList:
        layer = cast(Separable, self.stage.layer)
        inputs = outputs = np.arange(layer.block.channels)
        shares: Floats = np.ones(len(inputs))
        for axis in layer.axes[::-1]:
            inputs = np.add.outer(inputs * axis.lengths[0], axis.starts).ravel()
            outputs = np.add.outer(outputs * axis.lengths[1], axis.ends).ravel()
            shares = np.outer(shares, axis.shares).ravel()
        return inputs, outputs, shares


class AdaptiveMaxView(ListedView):
    rule, remark = "Σ ∂", ("wins", "window")

    def story(self) -> str:
        return f"In {self.title}, each window keeps its largest value."

    def story_backward(self) -> str:
        return "Gradient passes to each window's winner alone."

    def edge_list(self) -> EdgeList:
        layer = cast(AdaptiveMaxPool, self.stage.layer)
        pairs = np.unique(layer.table * self.level.size + np.arange(self.level.size))
        inputs, outputs = np.divmod(pairs, self.level.size)
        return inputs, outputs, 1.0 * (layer.winners(self.stage)[outputs, 0] == inputs)

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        return ["max(", listing(self.arriving[edges.ends], most=TERMS), ")"]


class SoftmaxView(ListedView):
    @classmethod
    def explains(cls, layer: Layer) -> bool:
        return cast(Softmax, layer).classes * sum(map(prod, layer.maps_in)) <= MOST_EDGES

    def story(self) -> str:
        return "Softmax: each number's exp, as a share of their sum."

    def story_backward(self) -> str:
        return "Back through softmax: a number raises its own share, and lowers all the others."

    def edge_list(self) -> EdgeList:
        layer, made = cast(Softmax, self.stage.layer), self.level.values
        neurons = np.arange(self.level.size).reshape(layer.classes, -1)
        inputs, outputs = (each.ravel() for each in np.broadcast_arrays(neurons[:, None], neurons))
        return inputs, outputs, layer.slopes(made, inputs, outputs)

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        own, total = self.arriving[neuron], sum_of(text("exp(", self.arriving[edges.ends], ")"))
        if isinstance(self.stage.layer, LogSoftmax):
            return [own, " − ln(", total, ")"]
        return ["exp(", own, ") / (", total, ")"]
