"""One layer's part of a pass, explained: each neuron's terms, and its equation with the numbers put in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.pooling import ties_with
from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.drawing.explaining.equations import (
    TERMS,
    Pieces,
    fields_of,
    filled,
    gradient_terms,
    shortened_sum,
    with_terms,
)
from lcnn_viz.drawing.explaining.filters import FilterCells
from lcnn_viz.drawing.explaining.order import address_of
from lcnn_viz.drawing.explaining.terms import Listed, TermList, TermTable
from lcnn_viz.drawing.grids import factor, plural, product
from lcnn_viz.nn.edges import Terms, entering, leaving, tied_edges
from lcnn_viz.nn.explaining import Equation, Form
from lcnn_viz.nn.layer import Layer, Stage
from lcnn_viz.player import Expr, listing, span, table, text, where
from lcnn_viz.player.readout import Phrase

LISTED = 16  # Terms that are written in any case, if what the others come to cannot be said.


@dataclass(eq=False)
class Explanation:
    """Neurons are numbered as the layer has them. Nothing is worked out, or sent, until it is asked for.

    A small layer's tables have every edge. For a large one, name the few `outputs`, `inputs` and `weights`
    to list. `gradient` is the outputs', and the input cells that are `holes` have no edge.
    """

    stage: Stage
    notation: Notation = PAPER
    outputs: Sequence[int] | None = None
    inputs: Sequence[int] | None = None
    weights: Sequence[int] | None = None
    gradient: Floats | None = None
    holes: Mask | None = None
    largest_first: bool = False  # Otherwise terms come in the notation's reading order.

    @property
    def layer(self) -> Layer:
        return self.stage.layer

    @cached_property
    def filters(self) -> FilterCells | None:
        places = self.layer.filter_places()
        return FilterCells(self.stage, places, self.notation) if places else None

    @cached_property
    def entering(self) -> TermTable:
        """Each output's terms. They carry the inputs' values."""
        terms = entering(self.stage, self._outputs.numbers)
        terms = self._without_holes(terms, terms.ends)
        if self.largest_first and self.layer.form is Form.SUM:
            terms = terms.largest_first()
        elif self.notation.is_pytorch:
            terms = terms.keep(np.lexsort((self._reading_places(terms), terms.maps, terms.near)))
        return TermTable(terms, self._outputs, self.stage.inputs[:, 0])

    @cached_property
    def subtotals(self) -> TermTable:
        """Each output's subtotal for each map that it reads."""
        terms = self.entering.terms
        in_order = terms.keep(np.lexsort((terms.maps, terms.near))) if self.largest_first else terms
        return TermTable(in_order.subtotals(), self._outputs)

    @cached_property
    def leaving(self) -> TermTable:
        """Each input's terms. They carry the outputs' gradients."""
        listed = _listed(len(self.stage.inputs), self.inputs)
        terms = leaving(self.stage, listed.numbers, self._gradient)
        terms = self._without_holes(terms, terms.near)
        if self.notation.is_pytorch:
            places = address_of(self.layer.maps_out, self.notation).place(terms.ends)
            terms = terms.keep(np.lexsort((places, terms.near)))
        return TermTable(terms, listed, self._gradient)

    @cached_property
    def tied(self) -> TermTable:
        """Each weight's terms, one for each edge that shares it. Their slopes are the inputs' values, and
        their `cells` the inputs."""
        if self.weights is None:
            edges = self.layer.edges_into(self.stage, np.arange(len(self.stage.outputs)))
            edges = edges.keep(edges.inputs != PADDING_CELL)
            weights, inputs, outputs = cast(Ints, edges.weights), edges.inputs, edges.outputs
        else:
            pairs = [np.insert(tied_edges(self.stage, each), 0, each, axis=0) for each in self.weights]
            weights, inputs, outputs = np.hstack([np.zeros((3, 0), np.int64), *pairs])
        places = address_of(self.layer.maps_out, self.notation).place(outputs)
        values, gradients = self.stage.inputs[inputs, 0], self._gradient[outputs]
        terms = Terms(
            near=weights, ends=outputs, slopes=values, carried=gradients, maps=outputs, cells=inputs
        )
        order = np.lexsort((places, weights))
        terms = self._without_holes(terms.keep(order), inputs[order])
        listed = _listed(sum(each.size for each in self.stage.weights), self.weights)
        return TermTable(terms, listed, self._gradient)

    @cached_property
    def equation(self) -> Equation | None:
        """None if the layer is opaque."""
        return self.layer.equation(self.stage, self._outputs.numbers)

    @property
    def is_weighted(self) -> bool:
        """Whether its terms are products with their slopes."""
        return self.layer.form is Form.SUM and "slope" in fields_of(cast(Equation, self.equation).term)

    def colours(self, terms: TermList) -> Expr | None:
        """Those of their filter cells."""
        return self.filters.colours[self.filters.cell[terms.weights]] if self.filters else None

    def working(self, output: Expr, colours: Expr | None = None, most: int = TERMS) -> Pieces:
        """The left side of an output's equation, such as "2·1 + 0·3 + bias 1". An opaque layer has none."""
        if (equation := self.equation) is None:
            return []
        numbers = self._numbers(output)
        if "terms" not in fields_of(equation.text):
            return with_terms(equation.text, numbers, [])
        terms = self.entering.at(output)
        brackets = equation.joint != ", "
        written = text(*filled(equation.term, {"x": terms.carried, "slope": terms.slopes}, brackets))
        if self.is_weighted:
            listed = shortened_sum(self.entering, output, written, colours, most)
        else:
            listed = [
                listing(written, equation.joint, colours, max(most, LISTED)),
                where(terms.size, "", "0"),
            ]
        return with_terms(equation.text, numbers, listed)

    def working_by_subtotals(
        self, output: Expr, colours: Expr | None = None, most: int = TERMS, secret: bool = False
    ) -> Pieces:
        """The same for a weighted sum, with a term for each map. Predict hides those that are `secret`."""
        subtotals, terms = self.subtotals.at(output), self.subtotals.terms
        listed: Pieces = [Phrase(factor(subtotals.carried), "result" if secret else "plain", " + ", colours)]
        if self.subtotals.most > most:
            total = table(self.subtotals.beyond(0, terms.carried))[self._outputs.slot(output)]
            listed = [factor(total), " from ", plural(subtotals.size, "subtotal")]
        return with_terms(cast(Equation, self.equation).text, self._numbers(output), listed)

    def products(self, terms: TermList, colours: Expr | None = None) -> Phrase:
        """Some of an output's terms, such as those of one subtotal."""
        return listing(product(terms.carried, terms.slopes), " + ", colours)

    def note(self, output: Expr) -> Expr | None:
        """What the layer has to add, such as where a norm's mean comes from."""
        if not self.equation or not self.equation.note:
            return None
        stored = (
            "This pass uses a stored mean and variance. " if self.layer.peers and self.layer.cellwise else ""
        )
        return text(stored, *filled(self.equation.note, self._numbers(output), brackets=False))

    def peers(self, output: Expr) -> Expr | None:
        """The inputs that give a norm its mean and its variance. Every output has them, listed or not."""
        if (peers := self.layer.peers) is None:
            return None
        size = peers.members.shape[1]
        return table(peers.members.ravel())[span(size) + table(peers.sets)[output] * size]

    def winner(self, output: Expr) -> Expr:
        """Of a maximum."""
        terms = self.entering.at(output)
        return terms.keep(terms.slopes).ends

    def ties(self, output: Expr) -> Expr:
        """The inputs that equal a maximum's winner, but lost to it."""
        terms = self.entering.at(output)
        return terms.keep(table(self.equals_winner)[terms.rows]).ends

    @cached_property
    def equals_winner(self) -> Mask:
        """For each entering term of a maximum."""
        terms = self.entering.terms
        is_equal: Mask = ties_with(terms.carried, self.stage.outputs[terms.near, 0])
        return np.where(terms.slopes == 0, is_equal, False)

    def gradient_terms(self, terms: TermList) -> Expr:
        """Terms that leave an input, as they are written."""
        is_plain = self.layer.form in (Form.SUM, Form.MAXIMUM) and not self.stage.weights
        return gradient_terms(terms, is_plain and not self.layer.cellwise)

    @cached_property
    def _outputs(self) -> Listed:
        return _listed(len(self.stage.outputs), self.outputs)

    @cached_property
    def _gradient(self) -> Floats:
        return np.zeros(len(self.stage.outputs)) if self.gradient is None else self.gradient

    @cached_property
    def _number_tables(self) -> dict[str, Expr]:
        return {name: table(each) for name, each in cast(Equation, self.equation).numbers.items()}

    def _numbers(self, output: Expr) -> dict[str, Expr]:
        slot = self._outputs.slot(output)
        return {name: each[slot] for name, each in self._number_tables.items()}

    def _without_holes(self, terms: Terms, inputs: Ints) -> Terms:
        """`inputs` has each term's input. Padding, −1, is no hole."""
        if self.holes is None:
            return terms
        return terms.keep(~np.append(self.holes, False)[inputs])

    def _reading_places(self, terms: Terms) -> Ints:
        """Each term's place in reading order. Padding is no input, so a filter's terms go by its cells."""
        if self.filters and self.layer.window(0):
            address = address_of(self.filters.shapes, self.filters.notation)
            return address.place(self.filters.by_weight[terms.weights])
        return address_of(self.layer.maps_in, self.notation).place(terms.ends)


def _listed(count: int, chosen: Sequence[int] | None) -> Listed:
    return Listed(count, None if chosen is None else np.unique(np.array(chosen, np.int64)))
