"""W as a picture, on its side so that a sop neuron is a row: entry by entry, or in blocks if it is large."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Ints
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.drawing.grids import ravel
from lcnn_viz.drawing.style import FILTER_COLOURS, HIGHLIGHT, QUIET, colour_numbers
from lcnn_viz.player import CELL, Address, Expr, Grid, Part, Scale, concat, table, where

MOST_ENTRIES = 40_000
BLOCKS = (60, 140)  # Down and across, in the overview of a larger W.
NO_EDGE = len(FILTER_COLOURS)


class NetworkEdges(NamedTuple):
    """Some of the network's edges, one entry each: its two neurons and its filter cell, all from 0.

    Here and in the graphs, neurons are in the order of the notation.
    """

    inputs: Expr
    sops: Expr
    taps: Expr
    weights: Expr
    colours: Expr

    @classmethod
    def joined(cls, several: Sequence["NetworkEdges"]) -> "NetworkEdges":
        return cls(*(concat(*columns) for columns in zip(*several, strict=True)))


def sop_address(network: PartialNetwork, notation: Notation) -> Address:
    """All the filters' sop neurons in one row, with each one's place in the notation's order."""
    places = [
        each.first_sop
        + Address(each.windows.counts, each.kept, notation=notation).place(np.arange(each.size))
        for each in network.filters
    ]
    return Address((network.sop_count,), np.concatenate(places), named=False)


def renumbered(network: PartialNetwork, notation: Notation) -> PartialNetwork:
    return network.transposed(notation.fastest_first(len(network.shape)))


def edge_colours(network: PartialNetwork, notation: Notation = PAPER) -> Ints:
    """Entry [j, i] is the edge's place in FILTER_COLOURS, or NO_EDGE."""
    colours = np.full((network.sop_count, network.input_count), NO_EDGE)
    numbers, earlier = colour_numbers(*(each.values for each in network.filters)), 0
    sops = sop_address(network, notation)
    for each in network.filters:
        inputs = each.table()
        neurons, taps = np.nonzero((inputs != PADDING_CELL) & (each.values.ravel(order="F") != 0))
        colours[
            sops.place(neurons + each.first_sop), notation.place(inputs[neurons, taps], network.shape)
        ] = numbers[earlier + taps]
        earlier += each.values.size
    return colours


class Matrix:
    def __init__(self, network: PartialNetwork, notation: Notation = PAPER) -> None:
        given, network = network, renumbered(network, notation)
        self.sops, self.inputs = sops, inputs = network.sop_count, network.input_count
        self.exact = sops * inputs <= MOST_ENTRIES and sops <= 200 and inputs <= 400
        self.shape = rows, columns = (
            (sops, inputs) if self.exact else (min(sops, BLOCKS[0]), min(inputs, BLOCKS[1]))
        )
        self.grid = Grid(
            "Wᵀ: a row per sop neuron", self.shape, zoom=min(1, 7.5 / rows, 21 / columns), ticks=self.exact
        )
        self.grid.note = f"W on its side; W is {inputs:,} × {sops:,}"
        if self.exact:
            dense = np.zeros((inputs, sops))
            tails, heads, omega = network.edges()
            np.add.at(dense, (tails, heads), omega)
            self.weights = table(dense.T)
            self.grid.values = table(edge_colours(given, notation))[CELL]
            self.grid.scale = Scale([*FILTER_COLOURS, QUIET[0]], 0, NO_EDGE, legend=False)
            self.grid.labels = where(self.weights[CELL].equals(0), "", self.weights[CELL])
        else:
            counts = self._block_counts(network)
            self.grid.title = "Wᵀ in blocks: edges per block"
            self.grid.zoom, self.grid.aspect = min(1, 5 / rows, 12 / columns), 1.75
            self.grid.values = table(counts)[CELL]
            self.grid.scale = Scale(
                [QUIET[0], *(f"#3f7fd9{a}" for a in ("80", "a0", "c0", "e0", "ff"))],
                0,
                max(int(counts.max()), 1),
            )

    def _block_counts(self, network: PartialNetwork) -> Ints:
        rows, columns = self.shape
        counts = np.zeros(rows * columns, np.int64)
        for inputs, sops, _ in network.edge_blocks():
            row = sops.astype(np.int64) * rows // self.sops
            column = inputs.astype(np.int64) * columns // self.inputs
            counts += np.bincount((row + column * rows).astype(np.intp), minlength=counts.size)
        return counts

    def _cell(self, i: Expr, j: Expr) -> Expr:
        rows, columns = self.shape
        return ravel([j * rows // self.sops, i * columns // self.inputs], self.shape)

    def light(self, part: Part, edges: NetworkEdges, ringed: bool = True) -> None:
        cells = self._cell(edges.inputs, edges.sops)
        part.ring(self.grid, cells.unique(), None if ringed else edges.colours.head(1))

    def select_sop(self, part: Part, j: Expr, first: int) -> None:
        part.box(self.grid, self._cell(table([0]), j), self._cell(table([self.inputs - 1]), j), HIGHLIGHT)
        if not self.exact:
            rows = self.shape[0]
            part.pointed_at_place(self.grid, (CELL % rows * self.sops + (rows - 1)) // rows - first)

    def select_input(self, part: Part, i: Expr) -> None:
        part.box(self.grid, self._cell(i, table([0])), self._cell(i, table([self.sops - 1])), HIGHLIGHT)

    def point_at_entries(self, part: Part, item: Callable[[Expr, Expr], Expr]) -> None:
        if self.exact:
            j, i = CELL.unravel(self.shape)
            part.pointed_at(self.grid, item(i, j))
