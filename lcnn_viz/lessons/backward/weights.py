"""What to do with a gradient: check it against a measured slope, or take a step."""

from collections.abc import Sequence

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.cnn.diagram import MOST_LABELS, Diagram
from lcnn_viz.drawing.cnn.levels import Neurons
from lcnn_viz.drawing.cnn.network_view import NetworkView
from lcnn_viz.drawing.cnn.selections import add_filter_cells
from lcnn_viz.drawing.grids import factor
from lcnn_viz.nn.gradient_check import Check, check_input, check_parameter
from lcnn_viz.player import Part, strong, table
from lcnn_viz.settings.pin import Pin


def add_weights(
    network: NetworkView, diagram: Diagram, editors: Sequence[str], rate: float, check: Pin | None
) -> None:
    for part, weight in add_filter_cells(network, diagram, editors):
        tell_check(part, network, weight, check)
        after = weight.level.values - rate * weight.level.gradients
        stepped = table([number_text(each, 7) for each in after] if after.size <= MOST_LABELS else after)
        step = weight.value, f" − {number_text(rate)}·", factor(weight.gradient)
        part.say(
            "One step makes it ", *step, " = ", stepped[weight.numbers], when=~weight.is_hole, working=True
        )


def tell_check(part: Part, network: NetworkView, cell: Neurons, pin: Pin | None) -> None:
    """If the pin names one of this part's cells, add its measured slope to the readout."""
    kind = "input" if cell.level is network.input else "filter"
    if not pin or pin.kind != kind or not 0 <= (index := pin.number - 1) - part.first < part.count:
        return
    if kind == "input":
        hole = cell.level.holes is not None and cell.level.holes[index]
        check = None if hole else check_input(network.backward, index)
    else:
        number = int(_parameter_numbers(network)[index])
        check = check_parameter(network.backward, number - 1) if number else None
    verdict, working = _verdict(check) if check else ("Nothing to check: ", "a hole cannot be nudged.")
    part.say(strong(verdict), working, when=part.index.equals(index - part.first))


def _parameter_numbers(network: NetworkView) -> Floats:
    """Each filter cell's place among the parameters, from 1. A hole has 0."""
    numbered = network.network.split(np.arange(1, network.network.parameter_count + 1))
    return np.concatenate(
        [
            cells.of(numbered[network.stages[view.level] - 1])
            for view in network.filters.values()
            if (cells := view.explanation.filters)
        ]
    )


def _verdict(check: Check) -> tuple[str, str]:
    nudge = f"{check.nudge:.7f}".rstrip("0")
    if check.is_at_kink:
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
