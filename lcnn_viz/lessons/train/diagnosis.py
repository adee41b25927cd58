"""Why a run that did not diverge has learnt next to nothing."""

from math import isclose

import numpy as np

from lcnn_viz.lessons.cnn.runs import RunRecord, examined
from lcnn_viz.nn.health import Health
from lcnn_viz.nn.health.finding import size_text
from lcnn_viz.work.jobs import Job

NEAR_CHANCE = 0.25  # Of the way from always giving the commonest answer to always being right.
FEWEST_EPOCHS = 3  # Before that, any run may be near chance.
FADED = 1e-3  # Adam can learn from so faint a signal, so it is blamed only if the loss has not moved.
UNMOVED = 0.01
TOO_LARGE = "Steps that were too large did that: lower the learning rate."


def diagnosis(run: RunRecord) -> Job[str]:
    """Nothing, unless the last moment is near chance on the very examples that it was trained on."""
    first, last, training = run.moments[0], run.moments[-1], run.data.training
    chance = np.bincount(training.labels).max() / len(training)
    early = len(run.moments) <= FEWEST_EPOCHS and last.step < last.steps
    if early or last.training.accuracy > chance + NEAR_CHANCE * (1 - chance):
        return ""
    before = yield from examined(first.network, run.data)
    after = yield from examined(last.network, run.data)
    right = f"{last.held_out.accuracy:.0%} right, where one fixed answer gets {chance:.0%}"
    cause = _cause(before, after, first.training.loss, last.training.loss)
    return f"This run has learnt little: {right}. {cause}"


def _cause(before: Health, after: Health, first_loss: float, last_loss: float) -> str:
    """What was wrong from the start is the network's fault. What came later, its steps have done."""
    if before.findings:
        return f"From the start: {before.findings[0].measured} {before.findings[0].advice}"
    entering, leaving = before.layers[0].spread, before.layers[-1].spread
    if leaving < FADED * entering and isclose(last_loss, first_loss, rel_tol=UNMOVED):
        return (
            f"From the start, the values shrink from about {size_text(entering)} at the input to "
            f"{size_text(leaving)} at the output. Use larger initial weights, batch norm or fewer layers."
        )
    if after.findings:
        return f"{after.findings[0].measured} {TOO_LARGE}"
    if last_loss > first_loss:
        return f"The loss has risen. {TOO_LARGE}"
    return "The loss has fallen little: try another learning rate, more epochs or a larger network."
