"""The filters' gradients: each is a sum over tied edges. One can be checked, and all can be applied."""

from typing import cast

import numpy as np

from lcnn_viz.core.words import counted, number_text
from lcnn_viz.drawing.cnn.lights import MOST_TIED, sum_of, weight_part
from lcnn_viz.drawing.cnn.picture import Picture, factor
from lcnn_viz.drawing.cnn.pipeline import Pipeline
from lcnn_viz.drawing.grids import product
from lcnn_viz.lessons.cnn.cases import Case
from lcnn_viz.nn.gradient_check import Check, check_input, check_parameter
from lcnn_viz.player import Part, Scene, listing, result, strong, table, text, where
from lcnn_viz.settings.pin import Pin


def add_weights(scene: Scene, picture: Picture, rate: float) -> None:
    pipeline = picture.pipeline
    for n, (wiring, gradients) in enumerate(zip(pipeline.filters, pipeline.filter_gradients, strict=True)):
        part, tails, heads = weight_part(scene, picture, n)
        gradient, is_weight = table(gradients)[part.index], ~table(wiring.placed.holes)[part.index]
        live = ~heads.gradient.equals(0)
        terms = product(tails.value, heads.gradient).keep(live)
        for panel, cells in picture.cells(tails)[0], picture.cells(heads)[0]:
            part.ring(panel, cells.keep(live))
        more = " + …" if wiring.placed.size > MOST_TIED else ""
        total = where(terms.size, "", "0")
        zeros = text("  (∂sop is 0 on the other ", heads.cells.size - terms.size, ")")
        zeros = where((terms.size < heads.cells.size) & int(not more), zeros, "")
        part.say(
            "∂L = Σ input·∂sop = ",
            sum_of(terms, wiring.colours[part.index]),
            total,
            more,
            " = ",
            result(gradient),
            zeros,
            when=is_weight,
        )
        after = (wiring.placed.values - rate * gradients).ravel(order="F")
        stepped = table([number_text(weight, 7) for weight in after])[part.index]
        omega = wiring.omega[part.index]
        part.say(
            "One step makes it ",
            omega,
            f" − {number_text(rate)}·",
            factor(gradient),
            " = ",
            stepped,
            when=is_weight,
            working=True,
        )


def tell_filters(picture: Picture, part: Part) -> None:
    pipeline = picture.pipeline
    part.say("Point at a cell of ∂L/∂F to see its edges and its sum. Then press Check it, or Take one step.")
    if pipeline.convolution.biased:
        biases = table(pipeline.convolution.as_biases(pipeline.backward.weights[0]))
        part.say("Each bias's gradient is the sum of its map's ∂sop: ", listing(biases), working=True)


def report_check(scene: Scene, pipeline: Pipeline, pin: Pin) -> None:
    """Measure the slope for one filter cell or input cell, and add that to its readout."""
    index = pin.number - 1
    if pin.kind not in ("filter", "input") or not 0 <= index < scene.kinds[pin.kind].count:
        return  # The cell went with a change of shape.
    part = next(part for part in scene.kinds[pin.kind].parts if index < part.first + part.count)
    if pin.kind == "input":
        hole = pipeline.case.holes is not None and pipeline.case.holes.ravel(order="F")[index]
        check = None if hole else check_input(pipeline.backward, index)
    else:
        network = pipeline.case.network
        numbered = pipeline.convolution.as_filters(
            network.split(np.arange(1, network.parameter_count + 1))[0]
        )
        number = int(np.concatenate([each.ravel(order="F") for each in numbered])[index])
        check = check_parameter(pipeline.backward, number - 1) if number else None  # A hole reads 0.
    verdict, working = _verdict(check) if check else ("Nothing to check: ", "a hole cannot be nudged.")
    part.say(strong(verdict), working, when=part.index.equals(index - part.first))
    part.lines.insert(len(part.lines) - 2 if pin.kind == "filter" else len(part.lines), part.lines.pop())


def _verdict(check: Check) -> tuple[str, str]:
    nudge = f"{check.nudge:.7f}".rstrip("0")
    if check.verdict == "not differentiable here":
        left, right = (number_text(round(slope, 6)) for slope in (check.left, check.right))
        return (
            "Checked: not differentiable here. ",
            f"The slope is {left} to the left, {right} to the right: a nudge flips a winner or a ReLU.",
        )
    slope = number_text(round(check.slope, 8))
    above, below = (number_text(loss, 10) for loss in (check.loss_above, check.loss_below))
    return (
        f"Checked: it {check.verdict}. ",
        f"Nudged by ±{nudge}, the measured slope is ({above} − {below}) / (2·{nudge}) = {slope}",
    )


def step_report(pipeline: Pipeline) -> str:
    before, now = cast(Case, pipeline.case.before_step).backward.loss, pipeline.backward.loss
    verb = "fell" if now < before else "rose" if now > before else "went"
    report = f"With the last step the loss {verb} from {number_text(before)} to {number_text(now)}"
    moved = (
        "." if pipeline.winners is None else f", and {counted(int(pipeline.moved.sum()), 'winner')} moved."
    )
    return report + moved + " The step overshot: lower the learning rate." * (now > before)
