"""What Forward and Backward both say and light: names, pooling windows, tied edges and receptive fields."""

from collections.abc import Callable
from math import prod

from lcnn_viz.drawing.cnn.picture import Neurons, Picture
from lcnn_viz.drawing.cnn.pipeline import Pipeline
from lcnn_viz.drawing.grids import coordinates
from lcnn_viz.player import Expr, Part, Scene, listing, span, strong, table, text, where
from lcnn_viz.player.readout import Phrase
from lcnn_viz.settings.spots import INPUT, OWNERS

MOST_TIED = 5000  # Edges of one weight that are lit.
TERMS = 32  # A longer sum is cut short, and says so.

Explain = Callable[[Part, Neurons], None]


def cell_of(neurons: Neurons) -> Expr:
    return coordinates(neurons.cells, neurons.level.maps[neurons.map or 0])


def name_of(pipeline: Pipeline, neuron: Neurons) -> Phrase:
    level = neuron.level
    if level is pipeline.input:
        return strong("Input cell ", cell_of(neuron))
    if level in (pipeline.sop, pipeline.active, pipeline.pooled):
        name = "Pooled" if level is pipeline.pooled else level.title
        return strong(f"{name} {(neuron.map or 0) + 1}, cell ", cell_of(neuron))
    if level in (pipeline.scores, pipeline.prediction):
        return strong(
            "Score of " if level is pipeline.scores else "Prediction for ", pipeline.classes[neuron.cells]
        )
    return strong("Dense sum " if level is pipeline.dense[0] else "Hidden neuron ", neuron.cells + 1)


def sum_of(terms: Expr, colours: Expr | None = None) -> Phrase:
    return listing(terms, " + ", colours, TERMS)


def plural(count: Expr, noun: str) -> Expr:
    return text(count, where(count.equals(1), f" {noun}", f" {noun}s"))


def add_neurons(scene: Scene, picture: Picture, explain: Explain) -> None:
    """Every neuron as a thing to point at. The input's can be typed over."""
    pipeline = picture.pipeline
    for level in (*pipeline.levels[1:], pipeline.input):
        for n, shape in enumerate(level.maps):
            kind = ("input", "input cells") if level is pipeline.input else ("neuron", "neurons")
            part = scene.part(kind[0], prod(shape), kind[1])
            picture.point_at(part, level, n)
            explain(part, neuron := Neurons(level, n, part.index))
            if level is pipeline.input:
                panel, cell = picture.cells(neuron)[0]
                part.edited_in(panel, OWNERS[INPUT], cell, neuron.value)


def weight_part(scene: Scene, picture: Picture, n: int) -> tuple[Part, Neurons, Neurons]:
    """Filter n's cells as things to point at, and the two ends of the selected one's tied edges."""
    pipeline, grid = picture.pipeline, picture.filters[n]
    wiring = pipeline.filters[n]
    part = scene.part("filter", wiring.placed.values.size, "filter cells")
    picture.point_at_weights(part, n)
    sops = span(min(wiring.placed.size, MOST_TIED))
    cells = wiring.cell_at(wiring.spots(wiring.window_of(sops), part.index))
    hole = table(wiring.placed.holes)[part.index]
    real = (cells >= 0) & ~hole
    tails, heads = Neurons(pipeline.input, 0, cells.keep(real)), Neurons(pipeline.sop, n, sops.keep(real))
    colour = wiring.colours[part.index]
    picture.wire(part, tails, heads, colour)
    part.fill(*picture.cells(tails)[0], colour)
    picture.fill(part, heads)
    part.fill(grid, part.index, colour)
    part.ring(grid, part.index)
    name = strong(f"Filter F{n + 1}, cell ", coordinates(part.index, wiring.windows.filter_shape))
    part.say(name, " is a hole: it has no edge and no gradient, and stays 0.", when=hole)
    part.say(
        name,
        " holds the weight ",
        wiring.omega[part.index],
        ", shared by ",
        plural(wiring.ties[part.index], "tied edge"),
        f". Those of the first {MOST_TIED:,} windows are lit." if wiring.placed.size > MOST_TIED else ".",
        when=~hole,
    )
    if not pipeline.case.origin:
        part.edited_in(grid, OWNERS[n + 1], part.index, wiring.omega[part.index])
    return part, tails, heads


def light_readers(picture: Picture, part: Part, cell: Neurons) -> list[tuple[Neurons, Expr, Expr]]:
    """For each filter: the sop neurons that read one input cell, and each edge's weight and colour."""
    found = []
    for n, wiring in enumerate(picture.pipeline.filters):
        sops, taps = picture.pipeline.readers(n, cell.cells)
        heads, weights, colours = (
            Neurons(picture.pipeline.sop, n, sops),
            wiring.omega[taps],
            wiring.colours[taps],
        )
        picture.wire(part, cell, heads, colours, weights)
        picture.fill(part, heads, colours)
        if not picture.backward:
            part.fill(picture.filters[n], taps, colours)
        found.append((heads, weights, colours))
    return found


def veil_filters(picture: Picture, part: Part) -> None:
    for grid in picture.filters:
        part.veil(grid)
