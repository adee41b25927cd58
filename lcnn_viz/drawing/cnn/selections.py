"""Every neuron and every filter cell as a thing to point at."""

from collections.abc import Callable, Iterator, Sequence
from math import prod

from lcnn_viz.drawing.cnn.diagram import Diagram
from lcnn_viz.drawing.cnn.layer_view import ASK, LayerView
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.cnn.network_view import NetworkView
from lcnn_viz.drawing.explaining.equations import TERMS, Pieces, sum_of
from lcnn_viz.drawing.explaining.terms import TermList
from lcnn_viz.drawing.grids import plural, product
from lcnn_viz.nn.maps import first_neurons
from lcnn_viz.player import Address, Expr, Part, Scene, result, strong, table, text, where
from lcnn_viz.settings.pin import Pin

MOST_TIED = 5000  # Edges of one weight that are lit.
KINDS = "neuron", "input", "filter"


def ask_about(scene: Scene, network: NetworkView, pin: Pin | None) -> tuple[Level, int] | None:
    """If any layer is large, the scene asks for the sum of whatever is chosen. It gives what is pinned."""
    scene.asks = KINDS if network.large else ()
    levels = dict(zip(KINDS, (network.levels[1:], [network.input], list(network.filters)), strict=True))
    number = pin.number - 1 if pin else -1
    for level in levels.get(pin.kind, ()) if pin else ():
        if 0 <= number < level.size:
            network.list_edges_of(level, [number])
            return level, number
        number -= level.size
    return None


def add_neurons(
    network: NetworkView, diagram: Diagram, explain: Callable[[Part, Neurons], None], editor: str
) -> None:
    """What is typed over an input cell is sent to the page under the name `editor`."""
    for level in (*network.levels[1:], network.input):
        kind, plural_name = ("input", "input cells") if level is network.input else ("neuron", "neurons")
        part = diagram.scene.part(kind, level.size, plural_name, level.address)
        diagram.point_at(part, level)
        explain(part, neuron := Neurons(level, part.index))
    panel, cell = diagram.cells(neuron)[0]
    part.edited_in(panel, editor, cell, neuron.value)


def add_filter_cells(
    network: NetworkView, diagram: Diagram, editors: Sequence[str]
) -> Iterator[tuple[Part, Neurons]]:
    """`editors` has a name for each of the first layer's filters, if they can be typed over."""
    for filters, view in network.filters.items():
        runs = list(zip(first_neurons(filters.maps), map(prod, filters.maps), editors, strict=False))
        for n, (first, size, editor) in enumerate(runs or [(0, filters.size, "")]):
            alone = Address(filters.maps[n], named=False, notation=filters.notation)
            part = diagram.scene.part("filter", size, "filter cells", alone if editor else filters.address)
            diagram.point_at(part, filters, first)
            weight = Neurons(filters, part.index + first)
            _explain_weight(view, diagram, part, weight)
            if editor:
                block = sum(each.first <= n for each in filters.blocks) - 1
                panel, cell = diagram.cells(weight)[block]
                part.edited_in(panel, editor, cell, weight.value)
            yield part, weight
        editors = ()


def _explain_weight(view: LayerView, diagram: Diagram, part: Part, weight: Neurons) -> None:
    cells, tied = view.explanation.filters, view.explanation.tied
    assert cells
    position, colour = table(cells.weights)[weight.numbers], cells.colours[weight.numbers]
    terms, is_listed, hole = tied.at(position), tied.has(position), weight.is_hole
    lit = terms.head(MOST_TIED)
    diagram.fill(part, sops := Neurons(view.level, lit.ends))
    for tails in view.among_sources(lit.cells):
        diagram.wire(part, tails, sops, colour)
        if len(tails.level.blocks) == 1:
            part.fill(*diagram.cells(tails)[0], colour)
        else:
            diagram.fill(part, tails, colour)
    diagram.select(part, weight, colour)
    name, some = strong(weight.name), where(terms.size > MOST_TIED, f" The first {MOST_TIED:,} are lit.", "")
    shared = text(", shared by ", plural(terms.size, "tied edge"), ".", some)
    part.say(name, " is a hole: it has no edge and no gradient, and stays 0.", when=hole)
    ask = "." if view.explanation.weights is None else f". {ASK}"
    ending = where(is_listed, shared, ask)
    part.say(name, " holds the weight ", weight.value, ending, when=~hole)
    if diagram.backward:
        part.say(*_gradient_sum(view, diagram, part, weight, terms, colour), when=~hole & is_listed)
        part.say("∂L = ", result(weight.gradient), ask, when=~hole & ~is_listed)


def _gradient_sum(
    view: LayerView, diagram: Diagram, part: Part, weight: Neurons, terms: TermList, colour: Expr
) -> Pieces:
    """It rings the edges that carry any gradient."""
    live = terms.keep(~terms.carried.equals(0))
    for ends in (
        *view.among_sources(live.head(MOST_TIED).cells),
        Neurons(view.level, live.head(MOST_TIED).ends),
    ):
        diagram.ring(part, ends)
    zeros = terms.size - live.size
    return [
        "∂L = Σ input·∂{sop|conv} = ",
        sum_of(product(view.arriving[live.head(TERMS).cells], live.head(TERMS).carried), colour),
        where(live.size > TERMS, text(" + … (", live.size - TERMS, " more)"), where(live.size, "", "0")),
        " = ",
        result(weight.gradient),
        where(zeros, text("  (∂{sop|conv} is 0 on the other ", zeros, ")"), ""),
    ]
