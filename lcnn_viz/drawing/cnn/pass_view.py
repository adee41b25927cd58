"""A pass through any layers, as levels and the views that make them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from lcnn_viz.core.arrays import Floats, Mask
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.drawing.cnn.diagram import Diagram
from lcnn_viz.drawing.cnn.layer_view import ASK, LayerView, Skip
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.explaining import Explanation
from lcnn_viz.drawing.explaining.equations import sum_of
from lcnn_viz.drawing.grids import plural
from lcnn_viz.nn.edges import skip_into
from lcnn_viz.nn.explaining import Form
from lcnn_viz.nn.graph import Graph
from lcnn_viz.nn.layer import Stage
from lcnn_viz.nn.maps import Vector
from lcnn_viz.nn.passes import Forward, Gradients
from lcnn_viz.player import Expr, Part, concat, result, strong, text, where
from lcnn_viz.player.expressions import Value

SENT_EDGES = 400_000  # In one scene's tables.
ALL_TERMS = 8  # A longer sum of gradients leaves out its zeros.
OPAQUE_COST = 500  # Each output of an opaque layer takes a backward pass, worth so many edges at least.


def large_layers(network: Graph) -> set[int]:
    """Those whose edges are not all sent. The smallest go first, until the limit is reached."""
    costs = {}
    for k, layer in enumerate(network.layers, 1):
        passes = network.sizes[k] * OPAQUE_COST if layer.form is Form.OPAQUE and not layer.cellwise else 0
        costs[k] = max(layer.edge_count, passes) + sum(network.sizes[j] for j in network.reads[k - 1]) // 8
    stages = sorted(costs, key=costs.__getitem__)
    totals = np.cumsum([costs[k] for k in stages])
    most = SENT_EDGES if totals[-1] <= SENT_EDGES else SENT_EDGES // 8  # A scene that asks is built often.
    return {k for k, total in zip(stages, totals, strict=True) if total > most}


class PassView:
    def __init__(
        self,
        forward: Forward,
        notation: Notation = PAPER,
        backward: Gradients | None = None,
        holes: Mask | None = None,
    ) -> None:
        """`holes` are the input's. With no `backward` pass, the levels have no gradients."""
        self.network = network = forward.network
        self.large = large_layers(network)
        weight_gradients = backward.weights if backward else network.split(np.zeros(network.parameter_count))

        def level_of(k: int, title: str, noun: str, holes: Mask | None = None) -> Level:
            numbers = forward.values[k][:, 0], backward.gradients[k][:, 0] if backward else np.zeros(0)
            return Level(title, noun, network.maps[k], *numbers, holes, None, notation)

        self.input = level_of(0, "input", "Input", None if holes is None else holes.ravel("F"))
        self.views: dict[Level, LayerView] = {}  # By the level that each makes.
        self.stages, by_stage = {self.input: 0}, [self.input]
        for k, stage in enumerate(forward.stages, 1):
            reads, layer = network.reads[k - 1], stage.layer
            sources = [by_stage[j] for j in reads]
            if only_flattens(stage):
                by_stage.append(sources[0])
                continue
            title = notation.worded(layer.words.maps) or layer.title
            noun = title if layer.words.maps and layer.parameter_count else title[0].upper() + title[1:]
            by_stage.append(level := level_of(k, title, noun))
            gradient = level.gradients if backward else None
            explanation = Explanation(stage, notation, gradient=gradient, holes=_holes_of(sources))
            if k in self.large:
                explanation = replace(explanation, outputs=[], inputs=[], weights=[])
            skipped = skip_into(network, k)
            skip = None if skipped is None else Skip(reads.index(skipped), skipped)
            self.views[level] = LayerView(explanation, level, sources, weight_gradients[k - 1], skip)
            self.stages[level] = k
        self.levels, self.output = [self.input, *self.views], by_stage[-1]
        self.filters = {view.filters: view for view in self.views.values() if view.filters}

    def list_edges_of(self, level: Level, neurons: Collection[int]) -> None:
        """Have the large layers list these neurons' edges too. Call it before anything is explained."""
        if view := self.filters.get(level):
            if (cells := view.explanation.filters) and view.explanation.weights is not None:
                view.explanation.weights = [w for w in cells.weights[list(neurons)] if w >= 0]
            return
        if (view := self.views.get(level)) and (outputs := view.explanation.outputs) is not None:
            view.explanation.outputs = [*outputs, *neurons]
        for reader, first in self.readers(level):
            if (inputs := reader.explanation.inputs) is not None:
                reader.explanation.inputs = [*inputs, *(first + each for each in neurons)]

    def values_in(self, forward: Forward, level: Level) -> Floats:
        """What a level holds in another pass through the same layers."""
        if (view := self.filters.get(level)) and (cells := view.explanation.filters):
            return cells.of(forward.stages[self.stages[view.level] - 1].weights)
        return forward.values[self.stages[level]][:, 0]

    def readers(self, level: Level) -> list[tuple[LayerView, int]]:
        """The views that read a level, each with the number of its inputs that come before that level's."""
        return [
            (v, first) for v in self.views.values() for source, first in v.source_firsts() if source is level
        ]

    def explain_backward(self, diagram: Diagram, part: Part, neuron: Neurons) -> None:
        """Its gradient, as a sum over the edges that leave it."""
        readers, written, colours = self.readers(neuron.level), [], []
        remarks: list[Value] = []
        is_listed = present = ~neuron.is_hole
        for view, first in readers:
            source = neuron.numbers + first
            terms, has_it = view.leaving.at(source), view.leaving.has(source)
            slopes = None if (view.leaving.terms.slopes == 1).all() else terms.slopes
            diagram.join(part, neuron, Neurons(view.level, terms.ends), view.colours_backward(terms), slopes)
            shown = terms.keep((terms.size <= ALL_TERMS) + ~terms.carried.equals(0))
            zeros = terms.size - shown.size
            remarks.append(where(has_it, view.remark_backward(source, terms), ""))
            remarks.append(where(zeros, text(" Its sum leaves out ", plural(zeros, "zero"), "."), ""))
            written.append(view.gradient_terms(shown))
            colours.append(_or_plain(view.colours_backward(shown), shown.rows))
            is_listed &= has_it
        name, every, gradient = strong(neuron.name), concat(*written), result(neuron.gradient)
        part.say(name, " held ", neuron.value, " on the way forward.", *remarks, when=present)
        part.say(name, " is a hole: it has no edge and no gradient.", when=~present)
        rule = " + ".join(view.words.rule for view, _ in readers)
        total = sum_of(every, concat(*colours))
        part.say(f"∂L = {rule} = ", total, " = ", gradient, when=is_listed & every.size)
        part.say("No gradient reaches it: ∂L = ", gradient, when=is_listed & ~every.size)
        part.say("∂L = ", gradient, f". {ASK}" if self.large else "", when=present & ~is_listed)
        diagram.select(part, neuron)


def _or_plain(colours: Expr | None, rows: Expr) -> Expr:
    """One for each row."""
    return where(rows >= 0, "" if colours is None else colours, "")


def only_flattens(stage: Stage) -> bool:
    """Whether its neurons are those before it, in the same order, as one vector."""
    layer, neurons = stage.layer, np.arange(len(stage.inputs))
    if not (layer.copies and len(layer.parts) == 1 and isinstance(layer.maps_out[0], Vector)):
        return False
    return len(stage.outputs) == len(neurons) and np.array_equal(
        layer.edges_into(stage, neurons).inputs, neurons
    )


def _holes_of(sources: list[Level]) -> Mask | None:
    if all(each.holes is None or not each.holes.any() for each in sources):
        return None
    return np.concatenate(
        [np.zeros(each.size, bool) if each.holes is None else each.holes for each in sources]
    )
