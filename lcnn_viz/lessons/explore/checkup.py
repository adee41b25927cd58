"""The health of a model on its batch, as a job that everyone with that model shares."""

from lcnn_viz.lessons.explore.inputs import Inputs
from lcnn_viz.lessons.explore.runs import ModelRun, turns_of
from lcnn_viz.lessons.explore.survey import surveyed
from lcnn_viz.nn.health import Health, examine
from lcnn_viz.nn.outputs import OutputReading
from lcnn_viz.work.jobs import Job, Work

EXAMINED = 256  # The most examples of a data set.
PASSES = 4  # An example takes as long as so many forward passes.
QUICK_TURNS = 60


def health_of(run: ModelRun, reading: OutputReading) -> Job[Health]:
    count = _count(run)
    work = _examined(run.inputs, reading, count)
    return run.batch_job(("health", reading.kind), work, PASSES * count, f"Checking {count:,} examples")


def is_checked_unasked(run: ModelRun) -> bool:
    """On the user's own examples, if that takes no more than a moment."""
    is_quick = turns_of(run.model.network, PASSES * _count(run)) <= QUICK_TURNS
    return is_quick and run.inputs.own_batch is not None and not run.model.broken


def _count(run: ModelRun) -> int:
    batch = run.inputs.batch
    return batch.count if batch.origin else min(surveyed(run), EXAMINED)


def _examined(inputs: Inputs, reading: OutputReading, count: int) -> Work[Health]:
    """A trace has the user's own loss, and the findings that need PyTorch."""
    trace = inputs.batch.origin
    if trace and trace.model.network is inputs.model.network:
        return (yield from trace.examined())
    labels = inputs.wanted(reading.class_count) if reading.picks_one_class else None
    return (
        yield from examine(inputs.model, inputs.neurons, count, None if labels is None else labels[:count])
    )
