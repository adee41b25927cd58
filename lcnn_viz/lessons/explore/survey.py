"""One pass over the batch: each example's answer, and a few numbers that stand for it at every layer."""

from dataclasses import dataclass

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.explore.runs import ModelRun
from lcnn_viz.nn.embedding import folded
from lcnn_viz.nn.lean_pass import chunks, stages_in_turn
from lcnn_viz.nn.outputs import OutputReading
from lcnn_viz.work.jobs import Job, Work

POINTS = 300  # The most examples that are drawn as points.
MOST_EXAMPLES = 10_000
MOST_WORK = 2e9 if limits.IN_BROWSER else 300e9  # Multiplications: about 160 passes of ResNet-18.


@dataclass(frozen=True)
class Survey:
    """Of the batch's first `count` examples. Without classes to pick from, there are no answers."""

    count: int
    features: list[Floats]  # For each stage, a row for each of the first POINTS.
    answers: Ints | None
    certainty: Floats  # The probability of each answer.


def surveyed(run: ModelRun) -> int:
    """How many of the batch's examples can be run in a reasonable time."""
    return min(run.inputs.batch.count, MOST_EXAMPLES, max(int(MOST_WORK // run.model.network.work), 1))


def survey_of(run: ModelRun, reading: OutputReading) -> Job[Survey]:
    count = surveyed(run)
    return run.batch_job(
        ("survey", reading.kind), _survey(run, reading, count), count, f"Running {count:,} examples"
    )


def _survey(run: ModelRun, reading: OutputReading, count: int) -> Work[Survey]:
    network, inputs, off = run.model.network, run.inputs, run.forward.off
    del run  # Everyone shares this job, so it must not keep one visitor's pass alive.
    signs = np.random.RandomState(0).choice(np.array([-1, 1], np.float32), max(network.sizes))
    features: list[list[Floats]] = [[] for _ in network.sizes]
    answers, certainty = np.zeros(count, np.int64), np.zeros(count)
    for chunk in chunks(network, count):
        for stage, values in enumerate(stages_in_turn(network, inputs.neurons(chunk), off)):
            if chunk.start < POINTS:
                features[stage].append(folded(values[:, : POINTS - chunk.start], signs))
            yield (chunk.start + len(chunk) * stage / len(features)) / count
        if not (finite := np.isfinite(values).all(axis=0)).all():
            example = chunk[int(finite.argmin())] + 1
            raise InputError(
                f"The outputs of example {example:,} are not finite. Health shows where that begins."
            )
        if reading.picks_one_class and (shares := reading.shares(values)) is not None:
            answers[chunk], certainty[chunk] = shares.argmax(axis=0), shares.max(axis=0)
    joined = [np.nan_to_num(np.concatenate(each)) for each in features]
    return Survey(count, joined, answers if reading.picks_one_class else None, certainty)
