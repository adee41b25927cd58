"""A cell's edges as a sum, with a subtotal for each map at their far ends."""

from math import prod

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.words import factor_text
from lcnn_viz.lessons.explore.board import Board
from lcnn_viz.lessons.explore.stages import PASSES_ON
from lcnn_viz.nn.edges import HAS_WINNERS, Edges, Neuron, edges_in, edges_out

TERMS = 6  # A sum of more is cut short, or has shorter numbers.


class Sum:
    """`chain` runs from the chosen cell, through layers that only pass it on, to the one with these edges.

    `carried` is the value, or going backward the gradient, at each edge's far end. `maps` lists the far
    ends' stages and channels, and the subtotal of the `open` one is written out.
    """

    def __init__(self, board: Board, chosen: Neuron, through: int | None) -> None:
        self.stages = board.stages
        self.chain, self.edges = (_leaving if board.backward else _entering)(board, chosen)
        self.carried = self.edges.carrying(board.gradients if board.backward else board.run.forward.values)
        self.products = self.carried * self.edges.weights
        maps, self.map_of = np.unique(self._far_maps(), return_inverse=True)
        self.maps = [divmod(each, self.stages.firsts[-1]) for each in maps.tolist()]
        self.subtotals: Floats = np.bincount(self.map_of, self.products).astype(np.float64)
        usual = int(abs(self.subtotals).argmax()) if self.maps else 0
        self.open = through - 1 if through and through <= len(self.maps) else usual
        self.layer = self.stages.layer(self.chain[-1].stage)
        # Whether the cell is the sum of its edges' products.
        self.adds_up = board.backward or not isinstance(self.layer, HAS_WINNERS | nn.Multiply | nn.Softmax)

    def window(self) -> Ints:
        """The edges of the open subtotal, laid out as their far ends lie in their map."""
        own, (stage, _) = np.flatnonzero(self.map_of == self.open), self.maps[self.open]
        if self.edges.window:
            return own.reshape(self.edges.window, order="F")
        if self.stages.is_flat(stage):
            return own
        *along, _ = np.unravel_index(self.edges.ends[own], self.stages.shape(stage), order="F")
        sizes = [len(np.unique(each)) for each in along]
        return own.reshape(sizes, order="F") if prod(sizes) == len(own) else own

    def map_name(self, number: int) -> str:
        stage, channel = self.maps[number]
        if self.stages.is_flat(stage) and not self.edges.window:
            return f"layer {stage}"
        several = self.maps[0][0] != self.maps[-1][0]
        return f"{f'layer {stage}, ' if several else ''}channel {channel + self.stages.notation.base}"

    def _far_maps(self) -> Ints:
        """Each edge's stage and channel, as one number. A flat stage counts as one map."""
        stages, edges = self.stages, self.edges
        channels = np.repeat(edges.channels, prod(edges.window)) if edges.window else 0 * edges.ends
        for k in set() if edges.window else set(edges.stages.tolist()):
            if not stages.is_flat(k):
                channels = np.where(edges.stages == k, edges.ends // prod(stages.shape(k)[:-1]), channels)
        return edges.stages.astype(np.int64) * stages.firsts[-1] + channels


def sum_text(left: Floats, right: Floats, most: int) -> str:
    """A long one is cut short, and says what the rest comes to.

    >>> sum_text(np.array([1, 2, 3, 4]), np.array([5, -1, 1, 1]), 2)
    '1·5 + 2·(−1) + 7 from 2 more'
    """
    digits = 4 if len(left[:most]) <= TERMS else 3
    pairs = zip(left[:most], right[:most], strict=True)
    terms = [f"{factor_text(a, digits)}·{factor_text(b, digits)}" for a, b in pairs]
    if rest := len(left[most:]):
        terms.append(f"{factor_text(np.dot(left[most:], right[most:]))} from {rest:,} more")
    return " + ".join(terms) or "0"


def _entering(board: Board, chosen: Neuron) -> tuple[list[Neuron], Edges]:
    chain = board.stages.traced(chosen)
    return chain, edges_in(board.run.forward, chain[-1])


def _leaving(board: Board, chosen: Neuron) -> tuple[list[Neuron], Edges]:
    """Only the layers up to the backward pass's start send gradient back."""
    chain, last = [chosen], board.start.stage
    while True:
        edges = edges_out(board.run.forward, chain[-1], last)
        onward = len(edges.ends) == 1 and edges.stages[0] < last
        if not onward or not isinstance(board.stages.layer(edges.stages[0]), PASSES_ON):
            return chain, edges
        chain.append(Neuron(int(edges.stages[0]), int(edges.ends[0])))
