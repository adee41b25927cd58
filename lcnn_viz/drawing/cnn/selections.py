"""Every neuron and every filter cell as a thing to point at."""

from collections.abc import Callable, Iterator, Sequence
from math import prod

from lcnn_viz.drawing.cnn.diagram import Diagram
from lcnn_viz.drawing.cnn.layers.convolution import MOST_TIED, ConvolutionView
from lcnn_viz.drawing.cnn.layers.view import sum_of
from lcnn_viz.drawing.cnn.levels import Neurons
from lcnn_viz.drawing.cnn.network_view import NetworkView
from lcnn_viz.drawing.grids import plural, product
from lcnn_viz.nn.maps import first_neurons
from lcnn_viz.player import Address, Expr, Part, result, strong, text, where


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
) -> Iterator[tuple[ConvolutionView, Part, Neurons]]:
    """`editors` has a name for each of the first convolution's filters, if they can be typed over."""
    for view in network.convolutions:
        maps, editable = view.filters.maps, editors if view is network.convolutions[0] else ()
        runs = (
            zip(first_neurons(maps), map(prod, maps), editable, strict=False)
            if editable
            else [(0, view.filters.size, "")]
        )
        for n, (first, size, editor) in enumerate(runs):
            address = (
                Address(maps[n], named=False, notation=view.filters.notation)
                if editor
                else view.filters.address
            )
            part = diagram.scene.part("filter", size, "filter cells", address)
            diagram.point_at(part, view.filters, first)
            weight = Neurons(view.filters, part.index + first)
            _explain_weight(view, diagram, part, weight)
            if editor:
                block = sum(each.first <= n for each in view.filters.blocks) - 1
                panel, cell = diagram.cells(weight)[block]
                part.edited_in(panel, editor, cell, weight.value)
            yield view, part, weight


def _explain_weight(view: ConvolutionView, diagram: Diagram, part: Part, weight: Neurons) -> None:
    inputs, sops, count = view.tied(weight.numbers)
    colour, hole = view.colours[weight.numbers], weight.is_hole
    diagram.fill(part, sops)
    for tails in view.among_sources(inputs):
        diagram.wire(part, tails, sops, colour)
        if len(tails.level.blocks) == 1:
            part.fill(*diagram.cells(tails)[0], colour)
        else:
            diagram.fill(part, tails, colour)
    diagram.select(part, weight, colour)
    some = f" Those of the first {MOST_TIED:,} windows are lit." if view.partly_lit else ""
    part.say(strong(weight.name), " is a hole: it has no edge and no gradient, and stays 0.", when=hole)
    part.say(
        strong(weight.name),
        " holds the weight ",
        weight.value,
        ", shared by ",
        plural(count, "tied edge"),
        ".",
        some,
        when=~hole,
    )
    if diagram.backward:
        _explain_gradient(view, diagram, part, weight, inputs, sops)


def _explain_gradient(
    view: ConvolutionView, diagram: Diagram, part: Part, weight: Neurons, inputs: Expr, sops: Neurons
) -> None:
    live = ~sops.gradient.equals(0)
    terms = product(view.arriving[inputs], sops.gradient).keep(live)
    for own in (*view.among_sources(inputs.keep(live)), Neurons(sops.level, sops.numbers.keep(live))):
        diagram.ring(part, own)
    zeros = where(
        terms.size < inputs.size, text("  (∂{sop|conv} is 0 on the other ", inputs.size - terms.size, ")"), ""
    )
    total = sum_of(terms, view.colours[weight.numbers]), where(terms.size, "", "0")
    more, zeros_said = (" + …", "") if view.partly_lit else ("", zeros)
    part.say(
        "∂L = Σ input·∂{sop|conv} = ",
        *total,
        more,
        " = ",
        result(weight.gradient),
        zeros_said,
        when=~weight.is_hole,
    )
