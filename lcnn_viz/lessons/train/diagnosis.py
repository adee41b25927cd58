"""Why a run that did not diverge has learnt next to nothing."""

from collections.abc import Sequence

import numpy as np

from lcnn_viz.data.examples import DataSet
from lcnn_viz.nn.activations import Activation, ReLU
from lcnn_viz.nn.training import Moment

NEAR_CHANCE = 0.25  # Of the way from always giving the commonest answer to always being right.
FEWEST_EPOCHS = 3  # Before that, any run may be near chance.
STUCK_SLOPE, STUCK_SHARE, EXAMPLES = 0.01, 0.9, 64
TOO_LARGE = "Steps that were too large did that: lower the learning rate."


def diagnosis(data: DataSet, history: Sequence[Moment]) -> str:
    """Nothing, unless the last moment is near chance on the very examples that it was trained on."""
    first, last = history[0], history[-1]
    chance = np.bincount(data.training.labels).max() / len(data.training)
    early = len(history) <= FEWEST_EPOCHS and last.step < last.steps
    if early or last.training.accuracy > chance + NEAR_CHANCE * (1 - chance):
        return ""
    right = f"{last.held_out.accuracy:.0%} right, where one fixed answer gets {chance:.0%}"
    return f"This run has learnt little: {right}. {_cause(data, first, last)}"


def _cause(data: DataSet, first: Moment, last: Moment) -> str:
    neurons = data.training.neurons(slice(EXAMPLES))
    passes = (moment.network.run(neurons).stages for moment in (first, last))
    for number, stages in enumerate(zip(*passes, strict=True), 1):
        if isinstance(layer := stages[0].layer, Activation):
            was, stuck = (
                np.mean(abs(1.0 * layer.derivative(each.inputs, each.outputs)) < STUCK_SLOPE)
                for each in stages
            )
            state = f"{stuck:.0%} {'closed' if isinstance(layer, ReLU) else 'saturated'}"
            cure = "It began so: scale the data down." if was > STUCK_SHARE else TOO_LARGE
            if stuck > STUCK_SHARE:
                return f"Layer {number}, {layer.title}, is {state}, so little gradient passes it. {cure}"
    if last.training.loss > first.training.loss:
        return f"The loss has risen. {TOO_LARGE}"
    return "The loss has fallen little: try another learning rate, more epochs or a larger network."
