"""How a layer's equation, and a gradient's sum, are written with their numbers."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from string import Formatter

import numpy as np

from lcnn_viz.drawing.explaining.terms import Listed, TermList, TermTable
from lcnn_viz.drawing.grids import factor, product
from lcnn_viz.nn.edges import Terms
from lcnn_viz.player import Expr, listing, table, text, where
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.readout import Phrase

Pieces = list[Value | Phrase]

TERMS = 32  # A longer sum is cut short, and says so.


def fields_of(template: str) -> set[str]:
    """
    >>> fields_of("ReLU({x})")
    {'x'}
    """
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def filled(template: str, numbers: Mapping[str, Expr], brackets: bool = True) -> list[Value]:
    """A negative number is put in brackets, unless it opens a pair of its own, as in exp(−2)."""
    pieces: list[Value] = []
    parsed = [(before, name) for before, name, _, _ in Formatter().parse(template)]
    for (before, name), (after, _) in pairwise([*parsed, ("", None)]):
        pieces.append(before)
        if name:
            opens = before.endswith("(") and not after.startswith(("·", "²", "^"))
            number = factor(numbers[name]) if brackets and not opens else numbers[name]
            pieces += ["bias ", number] if name == "bias" and brackets else [number]
    return [each for each in pieces if not isinstance(each, str) or each]


def with_terms(template: str, numbers: Mapping[str, Expr], terms: Sequence[Value | Phrase]) -> Pieces:
    """The field {terms} is several phrases, which keep their colours."""
    first, *others = template.split("{terms}")

    def pieces() -> Iterator[Value | Phrase]:
        yield from filled(first, numbers)
        for each in others:
            yield from terms
            yield from filled(each, numbers)

    return list(pieces())


def sum_of(terms: Expr, colours: Expr | None = None) -> Phrase:
    return listing(terms, " + ", colours, TERMS)


def shortened_sum(terms: TermTable, neuron: Expr, written: Expr, colours: Expr | None, most: int) -> Pieces:
    """The first `most` of a neuron's `written` terms, and what the others come to."""
    pieces: Pieces = [listing(written.head(most), " + ", colours), where(written.size, "", "0")]
    if terms.most > most:
        rest = table(terms.beyond(most, terms.terms.products))[terms.listed.slot(neuron)]
        more = text(" + ", factor(rest), " from ", written.size - most, " more")
        pieces.append(where(written.size > most, more, ""))
    return pieces


def written_sum(terms: Terms, most: int) -> Pieces:
    """One neuron's products."""
    neuron = table(terms.near[:1])
    listed = TermTable(terms, Listed(1, terms.near[:1])).at(neuron)
    return shortened_sum(listed.table, neuron, product(listed.carried, listed.slopes), None, most)


def gradient_terms(terms: TermList, is_plain: bool) -> Expr:
    """Slope·∂ for each. Those of a layer that `is_plain` only copy or share out: ∂, or ∂/4."""
    slopes = terms.table.terms.slopes
    if is_plain and (slopes == 1).all():
        return factor(terms.carried)
    if is_plain and (slopes > 0).all() and np.allclose(1 / slopes, np.rint(1 / slopes)):
        return text(factor(terms.carried), "/", table(np.rint(1 / slopes))[terms.rows])
    return product(terms.slopes, terms.carried)
