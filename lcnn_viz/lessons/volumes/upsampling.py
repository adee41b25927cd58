"""Upsampling as a sparse layer: every output neuron has one edge, of weight 1."""

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.cnn.map_diagram import level_grids
from lcnn_viz.drawing.cnn.neuron_diagram import NeuronGraph
from lcnn_viz.drawing.cnn.pass_view import PassView
from lcnn_viz.drawing.style import CELL_COLOURS
from lcnn_viz.lessons.volumes.volumes import Activations
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.passes import Gradients
from lcnn_viz.nn.upsampling import Upsample
from lcnn_viz.player import CELL, Expr, Grid, Marks, Scale, Scene, concat, listing, span, strong, table, where
from lcnn_viz.player.expressions import Value
from lcnn_viz.work.jobs import finish

ROOM = 14, 8
BLANK = len(CELL_COLOURS)
OWN_COLOURS = Scale([*CELL_COLOURS, "#8088991c"], 0, BLANK, legend=False)


class ColouredGraph(NeuronGraph):
    """Each level as a grid of its values too. A neuron has the colour of the input that it holds."""

    def __init__(self, scene: Scene, views: PassView, colours: dict[Level, Expr]) -> None:
        super().__init__(scene, views, backward=False)
        self.colours, graph = colours, self.plot
        places = concat(*(level.address.place(span(level.size)) for level in colours))
        graph.title, graph.scale = "The same as neurons", OWN_COLOURS
        graph.values, graph.labels = concat(*colours.values())[CELL], places[CELL] + scene.notation.base
        for level, shades in colours.items():
            (grid,) = level_grids(level, False, ROOM)
            grid.panel.values, grid.panel.scale = shades[CELL], OWN_COLOURS
            self.places[level].insert(0, grid)
        scene.legend = [("fill", "one colour per input", CELL_COLOURS[0])]

    def join(
        self, marks: Marks, neuron: Neurons, others: Neurons, colours: Value | None, weights: Expr | None
    ) -> None:
        self.wire(marks, neuron, others, table(CELL_COLOURS)[self.colours[neuron.level][neuron.numbers]])
        self.ring(marks, others)


def upsampling_scene(
    volumes: Activations, volume: int, channel: int = 1, notation: Notation = PAPER
) -> Scene:
    """On a few cells that enter the next upsampling layer, from `volume` on; with none, on that volume's."""
    scene, stack = Scene("Upsampling", notation=notation), volumes.stack
    factors = {
        k: int(np.max(each.factor)) for k, each in enumerate(stack.layers) if isinstance(each, Upsample)
    }
    source = min((k for k in factors if k >= volume - 1), default=max(factors, default=volume))
    depth = min(channel, stack.shapes[source][-1])
    views = _on_a_patch(volumes.channel(source, depth), factors.get(source, 2), notation)
    small, large = views.levels
    large.title, large.noun = "upsampled", "Upsampled"
    # For each neuron, the place of the input whose value it holds. That is also its colour.
    copied = views.views[large].explanation.entering.at(span(large.size)).ends
    originals = {small: small.address.place(span(small.size)), large: small.address.place(copied)}

    diagram = ColouredGraph(scene, views, originals)
    before, after = (diagram.places[level][0].panel for level in views.levels)
    before.title, after.title, after.secret = f"Volume {source}" if source else "Input", "Upsampled", True
    before.note = f"{notation.shape(small.maps[0])} cells of channel {depth - 1 + notation.base}"
    matrix = Grid("W: a row per input, a column per output", (small.size, large.size), scale=OWN_COLOURS)
    rows = originals[large][large.address.item(span(large.size))]  # Of each column's 1.
    ones = rows[CELL // small.size].equals(CELL % small.size)
    matrix.values, matrix.labels = where(ones, CELL % small.size, BLANK), where(ones, "1", "")
    _add_neurons(views, diagram, matrix, rows)
    scene.rows = [[before, "→", after, matrix], [diagram.plot]]
    return scene


def _on_a_patch(whole: Floats, factor: int, notation: Notation) -> PassView:
    """A pass of the middle few cells. Going backward, each output's gradient is its own number."""
    top, left = (max(n // 2 - 1, 0) for n in whole.shape)
    patch = whole[top:, left:][: 2 if factor < 4 else 1, : 3 if factor == 2 else 2]
    network = Network(patch.shape, [Upsample(factor)], channels=False)
    numbers = notation.number(np.arange(network.output_count), *network.maps[1])
    forward = network.forward(patch)
    return PassView(forward, notation, Gradients(forward, finish(forward.chain_rule(1, np.c_[numbers]))))


def _add_neurons(views: PassView, diagram: NeuronGraph, matrix: Grid, rows: Expr) -> None:
    (small, large), scene = views.levels, diagram.scene
    view, base = views.views[large], scene.notation.base

    part = scene.part("output", large.size, "output neurons", large.address)
    diagram.point_at(part, large)
    part.pointed_at_place(matrix, CELL // small.size)
    part.ring(matrix, rows[part.place] + part.place * small.size)
    output = Neurons(large, part.index)
    edge = ", has one edge: from input ", rows[part.place] + base, ", with weight 1."
    part.say(strong("Output ", part.place + base), ", cell ", output.cell, *edge)
    view.explain(diagram, part, output)
    diagram.select(part, output)
    entries = f"W has {small.size * large.size} entries."
    part.say(entries, f" Its {large.size} ones are fixed, so there is nothing to train.")

    part = scene.part("input", small.size, "input neurons", small.address)
    copies = span(large.size).keep(rows.equals(part.place))
    diagram.point_at(part, small)
    part.ring(matrix, part.place + copies * small.size)
    part.say(strong("Input ", part.place + base), " is copied to outputs ", listing(copies + base), ".")
    part.say(view.words.backward, " Here each one's gradient is its number.")
    views.explain_backward(diagram, part, Neurons(small, part.index))
