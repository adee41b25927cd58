"""The Forward lesson: every neuron's arithmetic, and its receptive field back to the input."""

from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.drawing.cnn.diagram import Diagram
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.cnn.map_diagram import MapDiagram
from lcnn_viz.drawing.cnn.markings import add_markings
from lcnn_viz.drawing.cnn.network_view import NetworkView
from lcnn_viz.drawing.cnn.neuron_diagram import neuron_diagram
from lcnn_viz.drawing.cnn.selections import add_filter_cells, add_neurons, ask_about
from lcnn_viz.lessons.cnn.cases import Case
from lcnn_viz.player import Part, Scene, strong, table, verbatim
from lcnn_viz.player.expressions import Value
from lcnn_viz.settings.pin import Pin
from lcnn_viz.settings.spots import INPUT, OWNERS


def forward_scene(
    case: Case,
    layout: str = "tensors",
    earlier: Case | None = None,
    notation: Notation = PAPER,
    pin: Pin | None = None,
    shares_scale: bool = False,
) -> Scene:
    """It rests on its result. Winners that have moved since the `earlier` case stand out.

    Of a large layer's neurons, it has the sums of each stage's example and of the one that is pinned.
    """
    scene = Scene("Forward", pace=2600, plays=False, notation=notation)
    network = network_view_of(case, earlier, notation)
    chosen = ask_about(scene, network, pin)
    examples = {level: int(level.values.argmax()) for level in network.views}
    for level, neuron in examples.items():
        network.list_edges_of(level, [neuron])
    diagram = draw(scene, case, network, layout, backward=False)
    diagram.show_scales(network.levels[1:-1], shares_scale)
    if layout == "tensors":
        diagram.show_scale(diagram.places[network.input])
    diagram.ring(scene.always, Neurons(network.prediction.level, table([network.prediction.answer])))

    def explain(part: Part, neuron: Neurons) -> None:
        if neuron.level is network.input:
            network.explain(diagram, part, neuron)
            return
        number = chosen[1] if chosen and chosen[0] is neuron.level else None
        field = network.light_field(diagram, part, neuron, number)
        network.explain(diagram, part, neuron)
        part.say(field, when=field.size)

    for number, level in enumerate(network.levels, 1):
        part = scene.part("stage", 1)
        part.say(strong(f"Stage {number} of {len(network.levels)}. "), _story(network, level))
        if level is network.prediction.level:
            network.prediction.tell_loss(part, case.why_this_target)
        if level in examples:
            network.explain(diagram, part, Neurons(level, table([examples[level]])))
        for later in network.with_filters[network.with_filters.index(level) + 1 :]:
            diagram.veil(part, later)
    scene.opens_on = len(network.levels) - 1
    add_neurons(network, diagram, explain, OWNERS[INPUT])
    list(add_filter_cells(network, diagram, OWNERS[1:] if case.own_filters else ()))
    return scene


def network_view_of(case: Case, earlier: Case | None, notation: Notation = PAPER) -> NetworkView:
    before = earlier.forward if earlier else None
    return NetworkView(case.backward, case.classes, case.holes, before, notation)


def draw(scene: Scene, case: Case, network: NetworkView, layout: str, backward: bool) -> Diagram:
    diagram = (MapDiagram if layout == "tensors" else neuron_diagram)(scene, network, backward)
    for view in network.views.values():
        add_markings(view, diagram)
    if layout == "tensors" and case.origin:
        diagram.places[network.input][0].panel.note = verbatim(case.origin)
    return diagram


def _story(network: NetworkView, level: Level) -> Value:
    if level is network.input:
        notation = level.notation.with_channels if len(level.maps) > 1 else level.notation
        shape = notation.shape(network.network.shape)
        return f"The input {{T|x}} is {shape}. Select a cell and type a number to change it."
    return network.views[level].story
