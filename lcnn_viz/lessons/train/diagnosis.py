"""Why a run that did not diverge has learnt next to nothing."""

import numpy as np

from lcnn_viz.lessons.cnn.runs import RunRecord, examined
from lcnn_viz.nn.health import Health
from lcnn_viz.work.jobs import Job

NEAR_CHANCE = 0.25  # Of the way from always giving the commonest answer to always being right.
FEWEST_EPOCHS = 3  # Before that, any run may be near chance.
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
    cause = _cause(before, after, has_risen=last.training.loss > first.training.loss)
    return f"This run has learnt little: {right}. {cause}"


def _cause(before: Health, after: Health, has_risen: bool) -> str:
    """What was wrong from the start is the network's fault. What came later, its steps have done."""
    if before.findings:
        return f"From the start: {before.findings[0].measured} {before.findings[0].advice}"
    if after.findings:
        return f"{after.findings[0].measured} {TOO_LARGE}"
    if has_risen:
        return f"The loss has risen. {TOO_LARGE}"
    return "The loss has fallen little: try another learning rate, more epochs or a larger network."
