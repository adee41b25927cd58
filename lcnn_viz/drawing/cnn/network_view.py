"""A whole network: its layers' views and its prediction, and what a neuron says of itself going forward."""

from collections.abc import Sequence

import numpy as np

from lcnn_viz.core.arrays import Mask
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.drawing.cnn.diagram import Diagram
from lcnn_viz.drawing.cnn.layers.convolution import ConvolutionView
from lcnn_viz.drawing.cnn.layers.pooling import MaxPoolView
from lcnn_viz.drawing.cnn.layers.prediction import PredictionView
from lcnn_viz.drawing.cnn.layers.view import TERMS
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.cnn.pass_view import PassView
from lcnn_viz.drawing.grids import plural, product
from lcnn_viz.nn.passes import Backward, Forward
from lcnn_viz.player import Expr, Part, concat, listing, strong, table, text

MOST_LIT = 20_000  # Cells of a receptive field.
MOST_FOLLOWED = 200_000  # Edges that the player follows to find one.


class NetworkView(PassView):
    def __init__(
        self,
        backward: Backward,
        classes: Sequence[str],
        holes: Mask | None = None,
        earlier: Forward | None = None,
        notation: Notation = PAPER,
    ) -> None:
        """`holes` are the input's. Winners that differ from those of an `earlier` pass count as moved."""
        super().__init__(backward.forward, notation, backward, holes)
        self.backward = backward
        for level, view in self.views.items():
            if isinstance(view, MaxPoolView) and earlier and self.stages[level] <= len(earlier.stages):
                view.compare_with(earlier.stages[self.stages[level] - 1])
        self.prediction = PredictionView(backward, self.output, classes)
        self.views[self.prediction.level] = self.prediction
        self.levels.append(self.prediction.level)
        for level, view in self.views.items() if self.convolutions[1:] else ():
            for each in (level, view.filters):
                if each and each.names is None:
                    each.noun = f"Layer {self.stages[level]}, {each.noun}"
        pairs = ((view.filters, level) for level, view in self.views.items())
        self.with_filters = [self.input, *(each for pair in pairs for each in pair if each)]

    def explain(self, diagram: Diagram, part: Part, neuron: Neurons) -> None:
        """Its arithmetic, and its edges lit."""
        if neuron.level is self.input:
            self._explain_input(diagram, part, neuron)
        else:
            self.views[neuron.level].explain(diagram, part, neuron)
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
