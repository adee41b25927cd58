"""The Forward lesson: every neuron's arithmetic, and its receptive field back to the input."""

import numpy as np

from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.drawing.cnn.diagram import Diagram, ink_scale
from lcnn_viz.drawing.cnn.layers.prediction import PredictionView
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.cnn.map_diagram import MapDiagram
from lcnn_viz.drawing.cnn.network_view import NetworkView
from lcnn_viz.drawing.cnn.neuron_diagram import neuron_diagram
from lcnn_viz.drawing.cnn.selections import add_filter_cells, add_neurons
from lcnn_viz.lessons.cnn.cases import Case
from lcnn_viz.player import Part, Scene, strong, table, verbatim
from lcnn_viz.player.expressions import Value
from lcnn_viz.settings.spots import INPUT, OWNERS


def forward_scene(
    case: Case, layout: str = "tensors", earlier: Case | None = None, notation: Notation = PAPER
) -> Scene:
    """It rests on its result. Winners that have moved since the `earlier` case stand out."""
    scene = Scene("Forward", pace=2600, plays=False, notation=notation)
    network = network_view_of(case, earlier, notation)
    diagram = draw(scene, case, network, layout, backward=False)
    diagram.ring(scene.always, Neurons(network.prediction.level, table([network.prediction.answer])))

    def explain(part: Part, neuron: Neurons) -> None:
        field = None if neuron.level is network.input else network.light_field(diagram, part, neuron)
        network.explain(diagram, part, neuron)
        if field is not None:
            part.say(field)

    for number, level in enumerate(network.levels, 1):
        part = scene.part("stage", 1)
        part.say(strong(f"Stage {number} of {len(network.levels)}. "), _story(network, level))
        if isinstance(view := network.views.get(level), PredictionView):
            view.tell_loss(part, case.why_this_target)
            network.explain(diagram, part, Neurons(level, table([view.answer])))
        elif view:
            network.explain(diagram, part, Neurons(level, table([level.values.argmax()])))
        for later in network.with_filters[network.with_filters.index(level) + 1 :]:
            diagram.veil(part, later)
    scene.opens_on = len(network.levels) - 1
    add_neurons(network, diagram, explain, OWNERS[INPUT])
    list(add_filter_cells(network, diagram, OWNERS[1:] if case.own_filters else ()))
    if case.drawable:
        scene.actions = {"clear": "Clear"}
        if layout == "tensors":
            scene.explain("none", "Draw a digit on the input, from top to bottom.")
    return scene


def network_view_of(case: Case, earlier: Case | None, notation: Notation = PAPER) -> NetworkView:
    return NetworkView(
        case.backward, case.classes, case.holes, earlier.forward if earlier else None, notation
    )


def draw(scene: Scene, case: Case, network: NetworkView, layout: str, backward: bool) -> Diagram:
    diagram = (
        MapDiagram(scene, network, backward)
        if layout == "tensors"
        else neuron_diagram(scene, network, backward)
    )
    for view in network.views.values():
        view.decorate(diagram)
    if layout == "tensors":
        panel = diagram.places[network.input][0].panel
        panel.note = verbatim(case.origin) if case.origin else panel.note
        if case.drawable:
            panel.brush, panel.labels, panel.scale = "stroke", None, ink_scale(np.array([0, 1]))
    return diagram


def _story(network: NetworkView, level: Level) -> Value:
    if level is network.input:
        shape = (level.notation.with_channels if level.maps[1:] else level.notation).shape(
            network.network.shape
        )
        return f"The input {{T|x}} is {shape}. Select a cell and type a number to change it."
    return network.views[level].story()
