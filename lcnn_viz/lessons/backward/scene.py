"""The Backward lesson: the chain rule in numbers, from the loss back to the input."""

from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.words import counted, number_text
from lcnn_viz.drawing.cnn.diagram import Diagram
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.cnn.network_view import NetworkView
from lcnn_viz.drawing.cnn.selections import add_neurons, ask_about
from lcnn_viz.lessons.backward.transposed import add_transposed
from lcnn_viz.lessons.backward.weights import add_weights, tell_check
from lcnn_viz.lessons.cnn.cases import Case
from lcnn_viz.lessons.forward.scene import draw, network_view_of
from lcnn_viz.player import Part, Scene, listing, strong, table
from lcnn_viz.settings.pin import Pin
from lcnn_viz.settings.spots import INPUT, OWNERS


def backward_scene(
    case: Case,
    layout: str = "tensors",
    rate: float = 0.001,
    check: Pin | None = None,
    earlier: Case | None = None,
    notation: Notation = PAPER,
    pin: Pin | None = None,
    shares_scale: bool = False,
) -> Scene:
    """It rests on its result. `check` names a filter cell or an input cell whose gradient is measured."""
    scene = Scene("Backward", pace=3200, plays=False, notation=notation)
    network = network_view_of(case, earlier or case.before_step, notation)
    ask_about(scene, network, pin)
    if layout == "matrix":
        add_transposed(scene, network)
        return scene
    examples = {level: _best_example(network, level) for level in network.levels[:-1]}
    for level, neuron in examples.items():
        network.list_edges_of(level, [neuron])
    diagram = draw(scene, case, network, layout, backward=True)
    diagram.show_scales(network.levels[:-1], shares_scale)
    diagram.ring(scene.always, Neurons(network.prediction.level, table([case.target])))

    def explain(part: Part, neuron: Neurons) -> None:
        if neuron.level is network.prediction.level:
            network.prediction.tell_loss(part, case.why_this_target)
            diagram.select(part, neuron)
        else:
            network.explain_backward(diagram, part, neuron)
        if neuron.level is network.input:
            tell_check(part, network, neuron, check)

    _add_stages(case, network, diagram, examples)
    add_weights(network, diagram, OWNERS[1:] if case.own_filters else (), rate, check)
    add_neurons(network, diagram, explain, OWNERS[INPUT])
    scene.actions = {"check": "Check it", "step": "Take one step"}
    return scene


def _add_stages(case: Case, network: NetworkView, diagram: Diagram, examples: dict[Level, int]) -> None:
    """The loss, then each level from last to first, with a convolution's filters after its sop."""
    stages = network.with_filters[::-1]
    for number, level in enumerate(stages, 1):
        part = diagram.scene.part("stage", 1)
        heading = strong(f"Stage {number} of {len(stages)}. ")
        if level is network.prediction.level:
            part.say(
                heading,
                "The loss L is how wrong the answer is. A gradient, ∂, is how fast L grows with one number.",
            )
            network.prediction.tell_loss(part, case.why_this_target)
            if case.before_step:
                part.say(strong(_step_report(case.before_step, network)))
                continue
        elif view := network.filters.get(level):
            part.say(heading, "A filter weight's gradient is the sum over its tied edges, not their mean.")
            part.say(
                "Point at a cell of ∂filters for its edges and its sum. Then Check it, or Take one step."
            )
            if (gradients := view.layer.biases(view.gradients)) is not None:
                biases = listing(table(gradients), most=12)
                part.say("Each bias's gradient is the sum of its map's ∂{sop|conv}: ", biases, working=True)
        else:
            stories = dict.fromkeys(reader.words.backward for reader, _ in network.readers(level))
            part.say(heading, " ".join(stories) or "No layer reads this one.")
            network.explain_backward(diagram, part, Neurons(level, table([examples[level]])))
        if level is network.input and case.why_this_target:
            network.prediction.tell_loss(part, case.why_this_target)
        for later in stages[number:]:
            diagram.veil(part, later)
    diagram.scene.opens_on = len(stages) - 1


def _best_example(network: NetworkView, level: Level) -> int:
    """The neuron that best shows a stage's rule: a double winner, a closed ReLU, or the largest gradient."""
    interest = abs(level.gradients) / (2 * abs(level.gradients).max() or 1)
    for view, first in network.readers(level):
        interest += view.interest_backward()[first : first + level.size]
    return int(interest.argmax())


def _step_report(earlier: Case, network: NetworkView) -> str:
    before, now = earlier.backward.loss, network.backward.loss
    verb = "fell" if now < before else "rose" if now > before else "went"
    moves = [int(view.moved.sum()) for view in network.views.values() if view.is_maximum]
    moved = f", and {counted(sum(moves), 'winner')} moved" if moves else ""
    advice = " The step overshot: lower the learning rate." if now > before else ""
    return (
        f"With the last step the loss {verb} from {number_text(before)} to {number_text(now)}{moved}.{advice}"
    )
