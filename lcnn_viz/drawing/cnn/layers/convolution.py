"""A convolution: a window times a filter, and each weight's tied edges."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod
from typing import NamedTuple, cast

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.core.notation import Index
from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.drawing.cnn.diagram import Diagram
from lcnn_viz.drawing.cnn.layers.view import LayerView, NeuronEdges, joined_edges, plus_bias, sum_of
from lcnn_viz.drawing.cnn.levels import Level, Neurons, within
from lcnn_viz.drawing.grids import product
from lcnn_viz.drawing.layer_text import of_filters
from lcnn_viz.drawing.style import FILTER_COLOURS, colour_numbers, has_own_colours
from lcnn_viz.drawing.wiring import CopyingWiring, Wiring
from lcnn_viz.nn.banks import Bank
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.layer import Stage, Weights
from lcnn_viz.player import Expr, Part, concat, span, table, text, where
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.readout import Phrase

MOST_TIED = 5000  # Edges of one weight that are lit.


class WiredBank(NamedTuple):
    """A bank's windows as look-ups, and its run of the layer's filter cells."""

    bank: Bank
    wiring: Wiring
    taps: slice


class ConvolutionView(LayerView):
    """`filters` holds the weights and their gradients, as a level with one map per filter."""

    rule = "Σ ω·∂{sop|conv}"
    filters: Level

    def __init__(self, stage: Stage, level: Level, sources: Sequence[Level], gradients: Weights) -> None:
        super().__init__(stage, level, sources, gradients)
        self.layer = layer = cast(Convolution, stage.layer)
        level.title = level.noun = level.notation.pick("sop", "conv")
        holes = np.concatenate([each.holes.ravel("F") for each in layer.placed])
        self.filters = Level(
            level.notation.worded("filters"),
            "Filter",
            tuple(each.values.shape for each in layer.placed),
            self.filter_cells(stage.weights),
            self.filter_cells(gradients),
            holes,
            notation=of_filters(layer, level.notation),
        )
        self.colours = table(FILTER_COLOURS)[table(colour_numbers(self.filters.values))]
        self.group_size = layer.depth * prod(layer.block.shape)  # Its inputs. The wirings are the first's.
        holes = np.concatenate([np.zeros(s.size, bool) if s.holes is None else s.holes for s in sources])
        self.input_holes = table(holes) if holes.any() else None
        self.banks = list(self._wired(holes))
        self.partly_lit = any(bank.placed.size > MOST_TIED for bank in layer.banks)

    def filter_cells(self, weights: Weights) -> Floats:
        """Filter after filter, as `filters` numbers them."""
        return np.concatenate([each.ravel("F") for each in self.layer.as_filters(weights)])

    def _is_hole(self, inputs: Expr) -> Expr:
        return table([0]) if self.input_holes is None else self.input_holes[inputs].equals(1)

    def _wired(self, holes: Mask) -> Iterator[WiredBank]:
        first, mode, notation = 0, self.layer.padding_mode, self.filters.notation
        for bank in self.layer.banks:
            has_holes = holes.any() and self.layer.groups == 1
            absent = holes.reshape(bank.placed.windows.shape, order="F") if has_holes else None
            placed = replace(bank.placed, input_holes=absent)
            taps = slice(first, first := first + bank.count * bank.width)
            wiring = (
                Wiring(placed, (), notation) if mode == "zeros" else CopyingWiring(placed, mode, notation)
            )
            yield WiredBank(bank, wiring, taps)

    def _group_start(self, filters: Index) -> Index:
        """The first input of each of these filters' groups."""
        start: Index = self.layer.group_of(filters) * self.group_size
        return start

    def story(self) -> str:
        channels = "every channel" if self.layer.groups == 1 else "the channels of its group"
        window = f"one window, through {channels}," if self.layer.block.channels > 1 else "one window"
        what = self.level.notation.pick("sum of products (sop)", "output")
        return f"Convolution: each {what} is {window} times a filter, plus its bias."

    def story_backward(self) -> str:
        return "Back through a convolution: W times the {sop|conv} gradient, the transposed convolution."

    def incoming(self, neuron: Expr) -> NeuronEdges:
        edges = []
        for bank, wiring, taps in self.banks:
            own = within(neuron, bank.sops)
            cells = wiring.cell_at(wiring.spots(wiring.window_of(own % bank.placed.size), wiring.taps))
            cells += self._group_start(own // bank.placed.size)
            edges.append(self._edges(cells, own // bank.placed.size * bank.width + wiring.taps + taps.start))
        return joined_edges(edges)

    def outgoing(self, source: Expr) -> NeuronEdges:
        edges, source = [], source.keep(~self._is_hole(source))
        for bank, wiring, taps in self.banks:
            windows, used = wiring.readers_of(source % self.group_size)
            per_group = bank.count // self.layer.groups
            filters = span(per_group) + source // self.group_size * per_group
            sops = (filters * bank.placed.size + bank.sops.start).each_plus(wiring.neuron_of(windows))
            edges.append(self._edges(sops, (filters * bank.width + taps.start).each_plus(used)))
        return joined_edges(edges)

    def tied(self, tap: Expr) -> tuple[Expr, Neurons, Expr]:
        """The inputs and the sop neurons that one filter cell joins, and how many such edges there are."""
        tails, heads, counts = [], [], []
        for bank, wiring, taps in self.banks:
            own, sops = within(tap, taps), span(min(bank.placed.size, MOST_TIED))
            cells = wiring.cell_at(wiring.spots(wiring.window_of(sops), own % bank.width))
            cells += self._group_start(own // bank.width)
            real = (cells >= 0) & ~self._is_hole(cells) & ~Neurons(self.filters, tap).is_hole
            tails.append(cells.keep(real))
            heads.append((own // bank.width * bank.placed.size + sops + bank.sops.start).keep(real))
            all_lit = bank.placed.size <= MOST_TIED
            counts.append(own * 0 + tails[-1].size if all_lit else wiring.ties[own % bank.width])
        return concat(*tails), Neurons(self.level, concat(*heads)), concat(*counts)

    def spread(self, neurons: Expr) -> Expr:
        read = []
        for bank, wiring, _ in self.banks:
            own, size = within(neurons, bank.sops), bank.placed.size
            alike = (self._group_start(own // size) * size + own % size).unique()  # Group and window.
            spots = wiring.start(wiring.window_of(alike % size)).each_plus(wiring.offsets[wiring.taps])
            read.append(wiring.cell_at(spots) + (alike // size).each_plus(wiring.taps * 0))
        cells = concat(*read)
        return cells.keep(cells >= 0).unique()

    def all_edges(self) -> tuple[Ints, Ints]:
        return self.all_tied_edges()[:2]

    def all_tied_edges(self) -> tuple[Ints, Ints, Ints]:
        """Every edge's input, output and filter cell."""
        found = []
        for bank, wiring, taps in self.banks:
            read = wiring.cells_read(bank.cells)
            sops, weights = np.nonzero(read != PADDING_CELL)
            for n in range(bank.count):
                own = (
                    bank.sops.start + n * bank.placed.size + sops,
                    taps.start + n * bank.width + bank.cells[weights],
                )
                found.append((read[sops, weights] + self._group_start(n), *own))
        tails, heads, used = map(np.concatenate, zip(*found, strict=True))
        return tails, heads, used

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        values = where(edges.ends >= 0, self.arriving[edges.ends], 0)
        filters = (within(neuron, b.neurons) // int(np.prod(b.shape)) + b.first for b in self.level.blocks)
        bias = table(self.layer.as_biases(self.stage.weights))[concat(*filters)]
        terms = sum_of(product(values, cast(Expr, edges.weights)), edges.colours)
        return [terms, where(edges.ends.size, "", "0"), plus_bias(bias) if self.layer.biased else ""]

    def explain(self, diagram: Diagram, part: Part, neuron: Neurons) -> None:
        super().explain(diagram, part, neuron)
        size, notation = self.level.size, self.level.notation
        among = notation.pick(f" of {size:,}.", f" (of 0 to {size - 1:,}).")
        part.say(text("It is sop neuron ", neuron.place + notation.base, among))

    def decorate(self, diagram: Diagram) -> None:
        own = has_own_colours(self.filters.values)
        diagram.scene.explain(
            "fill",
            "lit: by filter cell" if own else "lit: by weight",
            FILTER_COLOURS[0 if own else -1],
        )
        if diagram.backward and not self.filters.gradients.any():
            diagram.scene.explain("none", "No gradient reaches the filters here, so they cannot learn.")

    def _edges(self, ends: Expr, taps: Expr) -> NeuronEdges:
        return NeuronEdges(ends, self.filters.value[taps], self.colours[taps], taps)
