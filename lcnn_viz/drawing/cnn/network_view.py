"""A pass through any network as a list of views, and what a neuron says of itself, forward and backward."""

from collections.abc import Sequence

import numpy as np

from lcnn_viz.core.arrays import Floats, Mask
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.drawing.cnn.diagram import Diagram
from lcnn_viz.drawing.cnn.layers import view_class
from lcnn_viz.drawing.cnn.layers.convolution import ConvolutionView
from lcnn_viz.drawing.cnn.layers.pooling import MaxPoolView
from lcnn_viz.drawing.cnn.layers.prediction import PredictionView
from lcnn_viz.drawing.cnn.layers.view import TERMS, LayerView, sum_of
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.grids import plural, product
from lcnn_viz.nn.flatten import Flatten
from lcnn_viz.nn.passes import Backward, Forward
from lcnn_viz.player import Expr, Part, concat, listing, result, strong, table, text, where

MOST_LIT = 20_000  # Cells of a receptive field.
MOST_FOLLOWED = 200_000  # Edges that the player follows to find one.
ALL_TERMS = 8  # A longer sum of gradients leaves out its zeros.


class NetworkView:
    def __init__(
        self,
        backward: Backward,
        classes: Sequence[str],
        holes: Mask | None = None,
        earlier: Forward | None = None,
        notation: Notation = PAPER,
    ) -> None:
        """`holes` are the input's. Winners that differ from those of an `earlier` pass count as moved."""
        forward, network = backward.forward, backward.forward.network
        self.backward, self.network = backward, network
        numbers = [(v[:, 0], g[:, 0]) for v, g in zip(forward.values, backward.gradients, strict=True)]
        self.input = Level(
            "input",
            "Input",
            network.maps[0],
            *numbers[0],
            None if holes is None else holes.ravel("F"),
            notation=notation,
        )
        self.views: dict[Level, LayerView] = {}  # By the level that each makes.
        self.stages = {self.input: 0}
        by_stage, gradients = [self.input], backward.weights
        for k, stage in enumerate(forward.stages, 1):
            sources, title = [by_stage[j] for j in network.reads[k - 1]], stage.layer.title
            if isinstance(stage.layer, Flatten) and stage.layer.origins is None and len(sources) == 1:
                by_stage.append(sources[0])
                continue
            by_stage.append(
                level := Level(
                    title, title[0].upper() + title[1:], network.maps[k], *numbers[k], notation=notation
                )
            )
            view = view_class(stage.layer)(stage, level, sources, gradients[k - 1])
            self.views[level], self.stages[level] = view, k
            if isinstance(view, MaxPoolView) and earlier and k <= len(earlier.stages):
                view.compare_with(earlier.stages[k - 1])
        self.prediction = PredictionView(backward, by_stage[-1], classes)
        self.views[self.prediction.level] = self.prediction
        self.levels = [self.input, *self.views]
        self.convolutions = [view for view in self.views.values() if isinstance(view, ConvolutionView)]
        for level, view in self.views.items() if self.convolutions[1:] else ():
            for each in (level, view.filters):
                if each and each.names is None:
                    each.noun = f"Layer {self.stages[level]}, {each.noun}"
        pairs = ((view.filters, level) for level, view in self.views.items())
        self.with_filters = [self.input, *(each for pair in pairs for each in pair if each)]

    def values_in(self, forward: Forward, level: Level) -> Floats:
        """What a level holds in another pass through the same layers."""
        for view in self.convolutions:
            if level is view.filters:
                return view.filter_cells(forward.stages[self.stages[view.level] - 1].weights)
        return forward.values[self.stages[level]][:, 0]

    def readers(self, level: Level) -> list[tuple[LayerView, int]]:
        """The views that read a level, each with the number of its inputs that come before that level's."""
        return [
            (v, first) for v in self.views.values() for source, first in v.source_firsts() if source is level
        ]

    def explain(self, diagram: Diagram, part: Part, neuron: Neurons) -> None:
        """Its arithmetic, and its edges lit."""
        if neuron.level is self.input:
            self._explain_input(diagram, part, neuron)
        else:
            self.views[neuron.level].explain(diagram, part, neuron)
        diagram.select(part, neuron)

    def explain_backward(self, diagram: Diagram, part: Part, neuron: Neurons) -> None:
        """Its gradient, as a sum over the edges that leave it."""
        readers, terms, colours, remarks = self.readers(neuron.level), [], [], []
        for view, first in readers:
            edges = view.outgoing(neuron.numbers + first).keep(~neuron.is_hole)
            diagram.join(part, neuron, Neurons(view.level, edges.ends), edges.colours, edges.weights)
            remarks.append(view.remark_backward(neuron.numbers + first, edges))
            listed = edges.keep((edges.ends.size <= ALL_TERMS) + ~view.level.gradient[edges.ends].equals(0))
            left_out = edges.ends.size - listed.ends.size
            remarks.append(where(left_out, text(" Its sum leaves out ", plural(left_out, "zero"), "."), ""))
            terms.append(view.terms_backward(listed))
            colours.append(table([""])[listed.ends * 0] if listed.colours is None else listed.colours)
        present, every = ~neuron.is_hole, concat(*terms)
        part.say(strong(neuron.name), " held ", neuron.value, " on the way forward.", *remarks, when=present)
        part.say(strong(neuron.name), " is a hole: it has no edge and no gradient.", when=~present)
        if readers and all(view.rule for view, _ in readers):
            rule = " + ".join(view.rule for view, _ in readers)
            part.say(
                f"∂L = {rule} = ",
                sum_of(every, concat(*colours)),
                " = ",
                result(neuron.gradient),
                when=every.size,
            )
            part.say("No gradient reaches it: ∂L = ", result(0), when=present & ~every.size)
        else:
            part.say("∂L = ", result(neuron.gradient), when=present)
        diagram.select(part, neuron)

    def light_field(self, diagram: Diagram, part: Part, neuron: Neurons) -> Expr | None:
        """Its receptive field, and a sentence on it. Call it first: the edges are lit over it."""
        level, view = neuron.level, self.views[neuron.level]
        while not view.reads_all and view.sources[0] in self.views and not view.sources[1:] and view.rule:
            view = self.views[view.sources[0]]
        if view.reads_all:  # Then all the level's neurons have one field.
            below = view.sources[0] if view is self.prediction else view.level
            cells = self.network.receptive_field(self.stages[below], np.arange(below.size))[0]
            cells = cells if self.input.holes is None else cells[~self.input.holes[cells]]
            field, size = table(cells if cells.size <= MOST_LIT else []), table([cells.size])
        elif (found := self._field(level, neuron.numbers)) is not None:
            field = found.keep(~Neurons(self.input, found).is_hole)
            size = field.size
        else:
            return None
        diagram.fill(part, Neurons(self.input, field))
        whole = self.input.size - (0 if self.input.holes is None else self.input.holes.sum())
        return text("Its receptive field is ", size, f" of the {whole:,} input cells.")

    def _field(self, level: Level, neurons: Expr) -> Expr | None:
        """None if a layer on the way has no look-up for it, or if it would take too long to follow."""
        if level not in self.stages:
            return None
        typical = self.network.receptive_field(self.stages[level], [level.size // 2])
        found = {level: neurons}
        for each in reversed(self.levels[1 : self.levels.index(level) + 1]):
            if each in found:
                view = self.views[each]
                followed = len(typical[self.stages[each]]) * view.stage.layer.work / each.size
                if (inputs := view.spread(found[each])) is None or followed > MOST_FOLLOWED:
                    return None
                for source, own in view.among_sources(inputs):
                    own = own.keep(own >= 0)
                    found[source] = concat(found[source], own).unique() if source in found else own
        return found[self.input]

    def _explain_input(self, diagram: Diagram, part: Part, cell: Neurons) -> None:
        present = ~cell.is_hole
        part.say(strong(cell.name), " holds ", cell.value, ". Type a number to change it.", when=present)
        part.say(
            strong(cell.name),
            " is a hole: it has no value and no edge. Type a number to fill it.",
            when=~present,
        )
        for view, first in self.readers(self.input):
            if not isinstance(view, ConvolutionView):
                continue
            edges = view.outgoing(cell.numbers + first)
            heads = Neurons(view.level, edges.ends)
            diagram.join(part, cell, heads, edges.colours, edges.weights)
            view.light_filters(diagram, part, edges)
            assert edges.weights is not None
            uses = text(product(cell.value, edges.weights), " in ", heads.name)
            part.say(
                "It feeds ",
                plural(uses.size, "sop neuron"),
                ": ",
                listing(uses, "; ", edges.colours, TERMS),
                when=uses.size,
            )
            part.say("No window reads it, so its value changes nothing.", when=present & ~uses.size)
