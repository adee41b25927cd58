"""The choice of an epoch, on the pages that open the network of a run."""

from collections.abc import Callable, Iterator

from lcnn_viz.lessons.cnn.runs import run_of
from lcnn_viz.lessons.cnn.settings import Training
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.player.controls import Control, entry, note
from lcnn_viz.settings.fields import whole


def epoch_controls(training: Training, change: Callable[[int], Lesson]) -> Iterator[Control]:
    """A run that diverged has only the epochs before that."""
    run = run_of(training)
    last = max(run.last_epoch, 0)
    epoch = last if training.moment is None else min(training.moment, last)
    yield entry("After epoch", whole(0, last), epoch, change, kind="slider", disabled=not last)
    if run.divergence and (training.moment is None or training.moment > last):
        yield note(f"This is the network after epoch {last}, its last good one. {run.divergence}", "info")
