"""A layer's explanation, laid on a diagram: what a neuron lights and says, going forward and going back."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.drawing.cnn.diagram import WINNER_FILL, Diagram
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.explaining import Explanation
from lcnn_viz.drawing.explaining.equations import Pieces
from lcnn_viz.drawing.explaining.terms import TermList, TermTable
from lcnn_viz.drawing.grids import plural
from lcnn_viz.drawing.wiring import NOTHING
from lcnn_viz.nn.edges import winners_of
from lcnn_viz.nn.explaining import Form
from lcnn_viz.nn.layer import Layer, Stage, Weights
from lcnn_viz.nn.maps import first_neurons
from lcnn_viz.player import Expr, Part, concat, result, strong, table, text, where
from lcnn_viz.player.expressions import Value

MOST_WIRED = 200  # Of a neuron that reads every input, the edges that are lit.
MOST_PEERS = 20_000
WRITTEN, FEW_WRITTEN = 32, 12  # The terms of a sum that are written out: usually, and of a dense layer.
LONGEST_NOTE = 8
ASK = "Click it to see its edges."


class Skip(NamedTuple):
    """Which of a layer's sources comes by a skip connection, and from which stage."""

    source: int
    stage: int


class LayerView:
    """`level` is what the layer makes from its `sources`. Its inputs are numbered source after source.

    Filters that slide over windows are drawn: `filters` holds them and their gradients, a map for each.
    """

    def __init__(
        self,
        explanation: Explanation,
        level: Level,
        sources: Sequence[Level],
        gradients: Weights = (),
        skip: Skip | None = None,
    ) -> None:
        self.explanation, self.level, self.sources, self.skip = explanation, level, sources, skip
        self.stage, self.layer, self.gradients = explanation.stage, explanation.layer, gradients
        self.words, self.has_windows = self.layer.words, self.layer.window(0) is not None
        self.is_maximum = self.layer.form is Form.MAXIMUM
        self.moved = np.zeros(level.size, bool)  # The outputs whose winner is new.
        self.filters: Level | None = None
        if self.has_windows and (cells := explanation.filters):
            numbers = cells.of(self.stage.weights), cells.of(gradients)
            title = level.notation.worded("filters")
            self.filters = Level(
                title, "Filter", cells.shapes, *numbers, cells.weights < 0, None, cells.notation
            )

    @property
    def story(self) -> Value:
        """If its maps are pooled in different ways, it says how."""
        if len(self._window_sizes) < 2:
            return self.words.forward
        return f"{self.words.forward} Its maps differ: {self.layer.describe(self.level.notation)}."

    @property
    def note(self) -> str:
        """For the panel of a pooling: its kind, and its windows if they are alike and short."""
        kind, sizes = "max" if self.is_maximum else "mean", ", ".join(self._window_sizes)
        return "" if not sizes else f"{kind} {sizes}" if len(sizes) <= LONGEST_NOTE else kind

    @cached_property
    def _window_sizes(self) -> list[str]:
        windows = () if self.filters else map(self.layer.window, first_neurons(self.level.maps))
        return list(dict.fromkeys(self.level.notation.shape(each.shape) for each in windows if each))

    @cached_property
    def arriving(self) -> Expr:
        return (
            concat(*(each.value for each in self.sources)) if len(self.sources) > 1 else self.sources[0].value
        )

    @cached_property
    def winners(self) -> Ints:
        return winners_of(self.stage)

    @property
    def tied(self) -> Mask:
        """The inputs that equal a window's winner, but lost to it."""
        losers = self.explanation.entering.terms.ends[self.explanation.equals_winner]
        return np.isin(np.arange(len(self.stage.inputs)), losers)

    def compare_with(self, earlier: Stage) -> None:
        """Winners that differ from those of an earlier pass, through the same windows, count as moved."""
        is_alike = _geometry(earlier.layer) == _geometry(self.layer)
        if is_alike and earlier.layer.form is Form.MAXIMUM:
            self.moved = winners_of(earlier) != self.winners

    def all_edges(self) -> tuple[Ints, Ints, Ints | None]:
        """For a graph: each edge's input, its output and its weight. A maximum has its winners' alone."""
        terms = self.explanation.entering.terms
        terms = terms.keep(terms.slopes != 0 if self.is_maximum else terms.ends != PADDING_CELL)
        return terms.ends, terms.near, terms.weights

    def among_sources(self, inputs: Expr) -> list[Neurons]:
        """The same inputs, once per source, with NaN for those of other sources."""
        if len(self.sources) == 1:
            return [Neurons(self.sources[0], inputs)]
        return [
            Neurons(level, where((inputs >= first) & (inputs < first + level.size), inputs - first, NOTHING))
            for level, first in self.source_firsts()
        ]

    def source_firsts(self) -> list[tuple[Level, int]]:
        """Each source, and how many inputs come before it."""
        return list(
            zip(self.sources, accumulate((each.size for each in self.sources), initial=0), strict=False)
        )

    def colours(self, terms: TermList) -> Expr | None:
        return self.explanation.colours(terms)

    def light_filters(self, diagram: Diagram, part: Part, terms: TermList) -> None:
        if self.filters and self.explanation.filters and not diagram.backward:
            cells = self.explanation.filters.cell[terms.weights]
            diagram.fill(part, Neurons(self.filters, cells), self.colours(terms))

    # Going forward.

    def explain(self, diagram: Diagram, part: Part, neuron: Neurons) -> None:
        """Its arithmetic, and its edges lit."""
        explanation, is_listed = self.explanation, self.explanation.entering.has(neuron.numbers)
        terms = explanation.entering.at(neuron.numbers)
        self._light_edges(diagram, part, neuron, terms)
        name, value = strong(neuron.name), result(neuron.value)
        if working := self.working(neuron.numbers, terms):
            part.say(name, ": ", *working, " = ", value, when=is_listed)
        else:
            read = plural(terms.size, "input")
            part.say(name, " holds ", value, ". It changes with ", read, ". ", self.story, when=is_listed)
        part.say(name, " holds ", value, "." if explanation.outputs is None else f". {ASK}", when=~is_listed)
        if (note := explanation.note(neuron.numbers)) is not None:
            part.say(note, when=is_listed, working=True)
        if self.is_maximum:
            self._tell_winner(diagram, part, neuron)
        if self.skip:
            source = f"layer {self.skip.stage}" if self.skip.stage else "the input"
            level, first = self.source_firsts()[self.skip.source]
            skipped = terms.keep((terms.ends >= first) & (terms.ends < first + level.size)).carried
            part.say("The ", skipped, f" comes by the skip, from {source}.", when=skipped.size.equals(1))
        if self.filters:
            size, notation = self.level.size, self.level.notation
            among = notation.pick(f" of {size:,}.", f" (of 0 to {size - 1:,}).")
            part.say(text("It is sop neuron ", neuron.place + notation.base, among))

    def working(self, neuron: Expr, terms: TermList) -> Pieces:
        most = FEW_WRITTEN if self.explanation.is_weighted and not self.explanation.filters else WRITTEN
        return self.explanation.working(neuron, self.colours(terms), most)

    def _light_edges(self, diagram: Diagram, part: Part, neuron: Neurons, terms: TermList) -> None:
        peers = self.explanation.peers(neuron.numbers)
        if peers is not None:
            for cells in self.among_sources(peers.head(MOST_PEERS)):
                diagram.fill(part, cells)
        if not self.explanation.filters and not self.has_windows and terms.table.most > MOST_WIRED:
            terms = terms.head(MOST_WIRED)
        is_labelled = self.layer.form is Form.OPAQUE or self.explanation.is_weighted
        for tails in self.among_sources(terms.ends):
            diagram.join(part, neuron, tails, self.colours(terms), terms.slopes if is_labelled else None)
        for itself in self.among_sources(neuron.numbers) if peers is not None else ():
            diagram.ring(part, itself)
        self.light_filters(diagram, part, terms)

    def _tell_winner(self, diagram: Diagram, part: Part, neuron: Neurons) -> None:
        winner, tied = self.explanation.winner(neuron.numbers), self.explanation.ties(neuron.numbers)
        for cell in self.among_sources(winner):
            diagram.join(part, neuron, cell, WINNER_FILL, None)
        ties = text(", tied with ", first_few(self._cells(tied)), ": the first in reading order wins.")
        moved = where(table(self.moved)[neuron.numbers], " It has just moved here.", "")
        ending = where(tied.size, ties, ".")
        part.say("The winner μ is cell ", self._cells(winner), ending, moved, when=winner.size, working=True)

    def _cells(self, inputs: Expr) -> Expr:
        return concat(*(each.cell for each in self.among_sources(inputs)))

    # Going back.

    @property
    def leaving(self) -> TermTable:
        return self.explanation.leaving

    def gradient_terms(self, terms: TermList) -> Expr:
        return self.explanation.gradient_terms(terms)

    def colours_backward(self, terms: TermList) -> Expr | None:
        return where(terms.ends >= 0, WINNER_FILL, "") if self.is_maximum else self.colours(terms)

    def remark_backward(self, source: Expr, terms: TermList) -> Value:
        """What there is to say of an input's edges, beside their sum."""
        words, count = self.words, terms.size
        if words.closed:
            is_closed = terms.keep(terms.slopes.equals(0)).size
            return where(is_closed, f" The {self.layer.title} after it is {words.closed}.", "")
        if self.is_maximum:
            cells = first_few(Neurons(self.level, terms.ends).cell)
            wins = text(f" It {words.verb} ", plural(count, words.noun), ": ", cells, ".")
            return where(count, wins, f" It {words.verb} no {words.noun}.")
        if self.layer.matrix(self.stage.weights) is not None:
            return text(" Each weight that leaves it has the gradient ", self.arriving[source], "·∂.")
        if self.layer.cellwise or self.explanation.filters:
            return ""
        return text(f" It {words.verb} ", plural(count, words.noun), ".")

    def closed(self) -> Floats:
        """For each input, 1 if the layer is closed there."""
        inputs = np.arange(len(self.stage.inputs))
        if not (self.words.closed and self.layer.cellwise):
            return np.zeros(len(inputs))
        return np.asarray(self.layer.edges_from(self.stage, inputs).slopes == 0, np.float64)

    def interest_backward(self) -> Floats:
        """How well each input shows the layer's rule: it wins several windows, or its gradient is stopped."""
        live = self.level.gradients != 0
        if self.is_maximum:
            return np.bincount(self.winners, live, len(self.stage.inputs)).astype(np.float64)
        return self.closed() * live if self.layer.cellwise else np.zeros(len(self.stage.inputs))


def _geometry(layer: Layer) -> object:
    return layer.maps_in, layer.maps_out, [layer.window(first) for first in first_neurons(layer.maps_out)]


def first_few(entries: Expr) -> Expr:
    return text(entries.head(6).join(" "), where(entries.size > 6, " …", ""))
