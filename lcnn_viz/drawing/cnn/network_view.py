"""A whole network: its layers' views and its prediction, and what a neuron says of itself going forward."""

from collections.abc import Sequence

import numpy as np

from lcnn_viz.core.arrays import Ints, Mask
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.drawing.cnn.diagram import Diagram
from lcnn_viz.drawing.cnn.layer_view import LayerView
from lcnn_viz.drawing.cnn.levels import Neurons
from lcnn_viz.drawing.cnn.pass_view import PassView
from lcnn_viz.drawing.cnn.prediction import PredictionView
from lcnn_viz.drawing.explaining.equations import TERMS
from lcnn_viz.drawing.explaining.fields import box_cells, field_cells, is_upper_bound, shared_field
from lcnn_viz.drawing.grids import plural, product
from lcnn_viz.nn.passes import Backward, Forward
from lcnn_viz.player import Expr, Part, listing, strong, table, text

MOST_LIT = 20_000  # Cells of a receptive field.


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
            if view.is_maximum and earlier and self.stages[level] <= len(earlier.stages):
                view.compare_with(earlier.stages[self.stages[level] - 1])
        self.prediction = PredictionView(backward, self.output, classes)
        self.views[self.prediction.level] = self.prediction
        self.levels.append(self.prediction.level)
        for level, view in self.views.items() if len(self.filters) > 1 else ():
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

    def light_field(self, diagram: Diagram, part: Part, neuron: Neurons, chosen: int | None) -> Expr:
        """Its receptive field, and a sentence on it. Call it first: the edges are lit over it.

        Past a large layer, only the `chosen` neuron's is known cell by cell. Any other's box is lit.
        """
        stage = self.stages[self.output if neuron.level is self.prediction.level else neuron.level]
        size = self._light_field(diagram, part, neuron, stage, chosen)
        whole = self.input.size - (0 if self.input.holes is None else self.input.holes.sum())
        bound = "at most " if is_upper_bound(self.network, stage) else ""
        return text(f"Its receptive field is {bound}", size, f" of the {whole:,} input cells.")

    def _light_field(
        self, diagram: Diagram, part: Part, neuron: Neurons, stage: int, chosen: int | None
    ) -> Expr:
        """It gives the field's size, or nothing."""
        if neuron.level is self.prediction.level and self.prediction.softmax:
            shared: Ints | None = self.network.receptive_field(stage, np.arange(self.output.size))[0]
        else:
            shared = shared_field(self.network, stage)
        if shared is not None:
            return self._light_cells(diagram, part, shared, table([1]))
        layers = {self.stages[level]: self.views[level].explanation for level in self.levels[1:-1]}
        if (found := field_cells(self.network, stage, neuron.numbers, layers)) is not None:
            field = found.keep(~Neurons(self.input, found).is_hole)
            diagram.fill(part, Neurons(self.input, field))
            return field.size
        is_chosen = neuron.numbers.equals(-1 if chosen is None else chosen)
        box = box_cells(self.network, stage, neuron.numbers.keep(~is_chosen), MOST_LIT)
        diagram.fill(part, Neurons(self.input, box))
        if chosen is None:
            return table([])
        return self._light_cells(diagram, part, self.network.receptive_field(stage, [chosen])[0], is_chosen)

    def _light_cells(self, diagram: Diagram, part: Part, cells: Ints, when: Expr) -> Expr:
        cells = cells if self.input.holes is None else cells[~self.input.holes[cells]]
        diagram.fill(part, Neurons(self.input, table(cells if cells.size <= MOST_LIT else []).keep(when)))
        return table([cells.size]).keep(when)

    def _explain_input(self, diagram: Diagram, part: Part, cell: Neurons) -> None:
        name, present = strong(cell.name), ~cell.is_hole
        part.say(name, " holds ", cell.value, ". Type a number to change it.", when=present)
        part.say(name, " is a hole: it has no value and no edge. Type a number to fill it.", when=~present)
        for view, first in self.readers(self.input):
            if view.filters:
                _tell_uses(view, diagram, part, cell, cell.numbers + first)


def _tell_uses(view: LayerView, diagram: Diagram, part: Part, cell: Neurons, source: Expr) -> None:
    terms, is_listed = view.leaving.at(source), view.leaving.has(source)
    heads, colours = Neurons(view.level, terms.ends), view.colours(terms)
    diagram.join(part, cell, heads, colours, terms.slopes)
    view.light_filters(diagram, part, terms)
    uses = listing(text(product(cell.value, terms.slopes), " in ", heads.name), "; ", colours, TERMS)
    part.say("It feeds ", plural(terms.size, "sop neuron"), ": ", uses, when=terms.size)
    unread = is_listed & ~cell.is_hole & ~terms.size
    part.say("No window reads it, so its value changes nothing.", when=unread)
    if view.explanation.inputs is not None:
        part.say("Click it to see what it feeds.", when=~is_listed)
