"""What every view has: the edges that enter a neuron, those that leave an input, and words for both."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Ints
from lcnn_viz.drawing.cnn.diagram import Diagram
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.grids import factor, product
from lcnn_viz.drawing.wiring import NOTHING
from lcnn_viz.nn.layer import Layer, Stage, Weights
from lcnn_viz.player import Expr, Part, concat, listing, result, strong, table, text, where
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.readout import Phrase

TERMS = 32  # A longer sum is cut short, and says so.


class NeuronEdges(NamedTuple):
    """The edges at one neuron. `ends` numbers the neurons at their other ends, `taps` their weights."""

    ends: Expr
    weights: Expr | None = None
    colours: Expr | None = None
    taps: Expr | None = None

    def keep(self, condition: Expr) -> "NeuronEdges":
        return NeuronEdges(
            self.ends.keep(condition), *(e if e is None else e.keep(condition) for e in self[1:])
        )


class LayerView:
    """`level` is what the layer makes from its `sources`. Its inputs are numbered source after source."""

    reads_all = False  # Whether every neuron reads every input.
    rule = ""  # An input's gradient, in words. Without one, the view knows no edges.

    def __init__(self, stage: Stage, level: Level, sources: Sequence[Level], gradients: Weights) -> None:
        self.stage, self.level, self.sources, self.gradients = stage, level, sources, gradients
        self.title, self.note = stage.layer.title, ""
        self.filters: Level | None = None  # Its weights, if they are drawn.
        self.arriving = concat(*(each.value for each in sources)) if sources[1:] else sources[0].value

    @classmethod
    def explains(cls, layer: Layer) -> bool:
        """Whether its sums hold with this layer's settings."""
        return True

    def story(self) -> Value:
        return f"The next layer is {self.title}."

    def story_backward(self) -> str:
        return f"Back through {self.title}."

    def incoming(self, neuron: Expr) -> NeuronEdges:
        return NeuronEdges(table([]))

    def outgoing(self, source: Expr) -> NeuronEdges:
        """The edges along which one input gets gradient."""
        return NeuronEdges(table([]))

    def spread(self, neurons: Expr) -> Expr | None:
        """`layer.sources`, for the player."""
        return None

    def all_edges(self) -> tuple[Ints, Ints]:
        """Every edge's input and output, for a graph."""
        read = [self.stage.layer.sources(np.array([neuron])) for neuron in range(self.level.size)]
        return np.concatenate(read), np.repeat(np.arange(len(read)), list(map(len, read)))

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        """How the neuron's value comes about."""
        return [f"{self.title} of its inputs"]

    def terms_backward(self, edges: NeuronEdges) -> Expr:
        gradients = self.level.gradient[edges.ends]
        return factor(gradients) if edges.weights is None else product(edges.weights, gradients)

    def remark_backward(self, source: Expr, edges: NeuronEdges) -> Value:
        return ""

    def interest_backward(self) -> ArrayLike:
        """How well each input shows the layer's rule for gradients."""
        return 0

    def decorate(self, diagram: Diagram) -> None:
        """Add the marks that do not depend on the selection."""

    def explain(self, diagram: Diagram, part: Part, neuron: Neurons) -> None:
        edges = self.incoming(neuron.numbers)
        for tails in self.among_sources(edges.ends):
            edges = edges.keep(~tails.is_hole) if tails.level.holes is not None else edges
        for tails in self.among_sources(edges.ends):
            diagram.join(part, neuron, tails, edges.colours, edges.weights)
        self.light_filters(diagram, part, edges)
        part.say(strong(neuron.name), ": ", *self.working(neuron.numbers, edges), " = ", result(neuron.value))

    def light_filters(self, diagram: Diagram, part: Part, edges: NeuronEdges) -> None:
        if self.filters and edges.taps is not None and not diagram.backward:
            diagram.fill(part, Neurons(self.filters, edges.taps), edges.colours)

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
        return [(level, sum(each.size for each in self.sources[:n])) for n, level in enumerate(self.sources)]


def joined_edges(edges: Iterable[NeuronEdges]) -> NeuronEdges:
    ends, *others = zip(*edges, strict=True)
    return NeuronEdges(concat(*ends), *(None if each[0] is None else concat(*each) for each in others))


def sum_of(terms: Expr, colours: Expr | None = None) -> Phrase:
    return listing(terms, " + ", colours, TERMS)


def plus_bias(bias: Expr) -> Expr:
    return text(" + bias ", factor(bias))


def first_few(entries: Expr) -> Expr:
    return text(entries.head(6).join(" "), where(entries.size > 6, " …", ""))
