"""The Backward lesson: the chain rule in numbers, from the loss back to the input."""

from functools import partial
from typing import cast

import numpy as np

from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.cnn.lights import (
    add_neurons,
    cell_of,
    light_readers,
    name_of,
    plural,
    sum_of,
    veil_filters,
)
from lcnn_viz.drawing.cnn.neurons import neuron_picture
from lcnn_viz.drawing.cnn.picture import WINNER, WINNER_FILL, Neurons, Picture, factor
from lcnn_viz.drawing.cnn.pipeline import Level, Pipeline
from lcnn_viz.drawing.cnn.tensors import Tensors
from lcnn_viz.drawing.grids import product
from lcnn_viz.lessons.backward.transposed import Transposed
from lcnn_viz.lessons.backward.weights import add_weights, report_check, step_report, tell_filters
from lcnn_viz.lessons.cnn.cases import Case
from lcnn_viz.nn.activations import Activation
from lcnn_viz.nn.layer import Stage
from lcnn_viz.player import Part, Scene, concat, result, span, strong, table, text, where
from lcnn_viz.settings.pin import Pin


def backward_scene(
    case: Case,
    layout: str = "tensors",
    rate: float = 0.001,
    check: Pin | None = None,
    earlier: Case | None = None,
) -> Scene:
    """`check` names a filter cell or an input cell whose gradient is measured."""
    scene = Scene("Backward", pace=3200, plays=not case.before_step and not case.drawable)
    pipeline = Pipeline(case, earlier or case.before_step)
    if layout == "matrix":
        transposed = Transposed(scene, pipeline)
        part = scene.part("input", pipeline.input.size, "input cells")
        transposed.point_at(part, pipeline.input)
        _explain(transposed, part, Neurons(pipeline.input, 0, part.index))
        transposed.light_row(part)
        scene.opens_on, scene.pace = int(abs(pipeline.input.gradients).argmax()), 1400
        return scene
    picture = (Tensors if layout == "tensors" else neuron_picture)(scene, pipeline, True)
    _add_stages(scene, picture)
    add_weights(scene, picture, rate)
    add_neurons(scene, picture, partial(_explain, picture))
    scene.actions = {"check": "Check it", "step": "Take one step"}
    if check:
        report_check(scene, pipeline, check)
    return scene


def _add_stages(scene: Scene, picture: Picture) -> None:
    """The loss, each level from last to first, and the filters just before the input."""
    pipeline = picture.pipeline
    levels = pipeline.levels[::-1]
    stages: list[Level | None] = [*levels[:-1], None, pipeline.input]
    for number, level in enumerate(stages, 1):
        part = scene.part("stage", 1)
        heading = strong(f"Stage {number} of {len(stages)}. ")
        if level is None:
            part.say(heading, "A filter weight's gradient is the sum over its tied edges, not their mean.")
            tell_filters(picture, part)
        elif level is pipeline.prediction:
            part.say(heading, _story(pipeline, level))
            _tell_loss(pipeline, part)
        else:
            part.say(heading, _story(pipeline, level))
            _explain(picture, part, Neurons(level, *level.locate(_telling_neuron(pipeline, level))))
        if level is pipeline.prediction and pipeline.case.before_step:
            part.say(strong(step_report(pipeline)))
            continue
        for later in stages[number:]:
            picture.veil(part, later) if later else veil_filters(picture, part)


def _story(pipeline: Pipeline, level: Level) -> str:
    if level is pipeline.prediction:
        return (
            "The loss L is how wrong the prediction is. A gradient, ∂, is how fast L grows with one number."
        )
    if level is pipeline.scores:
        return "Each score's gradient is its prediction minus its target: 1 for the right class, else 0."
    if level is pipeline.input:
        return "The input's gradient is W times the sop gradient: the transposed convolution. It is not T."
    if level is pipeline.active:
        if pipeline.winners is None:
            return "Mean pooling shares a gradient evenly. Where windows overlap, the shares add up."
        return "Gradient passes to each window's winner μ alone. Where windows overlap, it adds up."
    if isinstance(layer := cast(Stage, pipeline.after(level).stage).layer, Activation):
        return (
            f"Back through {layer.title}: multiply by its slope."
            + " A closed ReLU stops the gradient." * (layer.title == "ReLU")
        )
    return "Back through a dense layer: along the same edges, with the same weights, the other way."


def _telling_neuron(pipeline: Pipeline, level: Level) -> np.integer:
    """The neuron that best shows a stage's rule: a double winner, a closed ReLU, or the largest gradient."""
    interest = abs(level.gradients) / (2 * abs(level.gradients).max() or 1)
    if level is pipeline.active and pipeline.winners is not None:
        interest += np.bincount(pipeline.winners, minlength=level.size) * (interest > 0)
    if level is pipeline.sop:
        interest += (level.gradients == 0) & (pipeline.active.gradients != 0)
    return interest.argmax()


def _tell_loss(pipeline: Pipeline, part: Part) -> None:
    case, prediction, loss = pipeline.case, pipeline.prediction, result(pipeline.backward.loss)
    target = f"The target is {case.classes[case.target]:.40}"
    if pipeline.softmax:
        chance = number_text(prediction.values[case.target])
        part.say(target, f", which has the probability {chance}. L = −ln({chance}) = ", loss)
    else:
        squares = text("(", prediction.value, " − ", prediction.gradient, ")²")
        part.say(target, ". L = ½·(", sum_of(squares), ") = ", loss)


def _explain(picture: Picture, part: Part, neuron: Neurons) -> None:
    pipeline, level = picture.pipeline, neuron.level
    part.say(name_of(pipeline, neuron), " held ", neuron.value, " on the way forward.")
    if level is pipeline.prediction:
        _tell_loss(pipeline, part)
    elif level is pipeline.scores:
        answer = neuron._replace(level=pipeline.prediction)
        picture.fill(part, answer)
        part.say(
            "∂L = prediction − target = ",
            answer.value,
            " − ",
            answer.gradient,
            " = ",
            result(neuron.gradient),
        )
    elif level is pipeline.input:
        _through_convolution(picture, part, neuron)
    elif level is pipeline.active:
        _through_pooling(picture, part, neuron)
    elif isinstance(cast(Stage, pipeline.after(level).stage).layer, Activation):
        _through_activation(picture, part, neuron)
    else:
        _through_dense(picture, part, neuron)
    picture.select(part, neuron)


def _through_dense(picture: Picture, part: Part, neuron: Neurons) -> None:
    pipeline = picture.pipeline
    after = pipeline.after(neuron.level)
    heads, stage = Neurons(after, None, span(after.size)), cast(Stage, after.stage)
    edges = heads.cells * neuron.level.size + neuron.numbers
    weights = pipeline.dense_weights(stage)[edges]
    picture.wire(part, neuron, heads, None, weights)
    picture.fill(part, heads)
    part.say("∂L = Σ weight·∂ = ", sum_of(product(weights, heads.gradient)), " = ", result(neuron.gradient))
    part.say(
        "Each of those weights has the gradient ", neuron.value, "·∂, with the ∂ of the neuron that it feeds."
    )


def _through_activation(picture: Picture, part: Part, neuron: Neurons) -> None:
    after = neuron._replace(level=picture.pipeline.after(neuron.level))
    layer = cast(Activation, cast(Stage, after.level.stage).layer)
    slope = picture.pipeline.slopes(after.level)[neuron.numbers]
    picture.wire(part, neuron, after)
    picture.fill(part, after)
    closed = (
        where(slope.equals(0), " The ReLU is closed, so the gradient stops here.", "")
        if layer.title == "ReLU"
        else ""
    )
    part.say(
        f"∂L = slope of {layer.title}·∂ = ",
        product(slope, after.gradient),
        " = ",
        result(neuron.gradient),
        closed,
    )


def _through_pooling(picture: Picture, part: Part, cell: Neurons) -> None:
    pipeline, n = picture.pipeline, cell.map or 0
    over = pipeline.pools_over(n, cell.cells)
    won = over if pipeline.winners is None else over.keep(pipeline.winner_of(n, over).equals(cell.cells))
    heads = Neurons(pipeline.pooled, n, won)
    picture.wire(part, cell, heads, WINNER)
    picture.fill(part, heads, WINNER_FILL)
    share = f"/{pipeline.pools[n].placed.values.size}" if pipeline.winners is None else ""
    verb = "It lies in " if pipeline.winners is None else "It wins "
    windows = text(
        verb,
        plural(won.size, "window"),
        ", ",
        cell_of(heads).head(8).join(" "),
        where(won.size > 8, " …", ""),
    )
    part.say(
        windows,
        ". ∂L = ",
        sum_of(text(factor(heads.gradient), share)),
        " = ",
        result(cell.gradient),
        when=won.size > 1,
    )
    part.say(
        windows,
        ", and gets ",
        "a share of " if share else "",
        "its gradient: ∂L = ",
        result(cell.gradient),
        when=won.size.equals(1),
    )
    reason = where(over.size, "It wins no window", "No pooling window holds it")
    part.say(reason, ", so no gradient reaches it: ∂L = ", result(0), when=~won.size)


def _through_convolution(picture: Picture, part: Part, cell: Neurons) -> None:
    pipeline, readers = picture.pipeline, light_readers(picture, part, cell)
    weights = concat(*(weights for _, weights, _ in readers))
    colours = concat(*(colours for *_, colours in readers))
    gradients = concat(*(sops.gradient for sops, *_ in readers))
    listed = (gradients.size <= 8) + ~gradients.equals(0)
    terms = product(weights, gradients).keep(listed)
    hole = table([0]) if pipeline.case.holes is None else table(pipeline.case.holes)[cell.cells]
    zeros = where(
        terms.size < gradients.size, text("  (zero terms left out: ", gradients.size - terms.size, ")"), ""
    )
    part.say(
        "∂L = Σ ω·∂sop = ",
        sum_of(terms, colours.keep(listed)),
        " = ",
        result(cell.gradient),
        zeros,
        when=terms.size & ~hole,
    )
    part.say(
        where(hole, "It is a hole", "No gradient reaches it"), ": ∂L = ", result(0), when=~terms.size + hole
    )
