"""One pass of a model. Everyone with the same model and input shares it, and its gradients."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.examples import DataSet
from lcnn_viz.lessons.cnn.runs import data_of
from lcnn_viz.lessons.cnn.settings import Training
from lcnn_viz.lessons.explore.batch import Batch
from lcnn_viz.lessons.explore.inputs import Given, Inputs, input_shape
from lcnn_viz.lessons.explore.models import TRAINED, bundled_name, examples_of, model_of
from lcnn_viz.lessons.explore.own_examples import batch_of_data, batch_of_trace
from lcnn_viz.lessons.explore.settings import Experiment, Source
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.network import Off
from lcnn_viz.nn.passes import Forward
from lcnn_viz.work.jobs import Job, Progress, Work, shared

T = TypeVar("T")
TURN_WORK = 150_000_000  # Multiplications between two reports of progress: a few milliseconds.
NEURON_WORK = 50  # Writing a neuron takes about as long as so many of them.


@dataclass(frozen=True, eq=False)
class ModelRun:
    key: Hashable
    model_key: Hashable  # The same for every input.
    inputs: Inputs
    given: Given
    off: Off
    forward: Forward
    overflow: int | None  # The first stage with a number that is not finite, or too large to work with.
    token: object = field(default_factory=object)  # Stands for the run in a key, and keeps none of it alive.

    @property
    def model(self) -> nn.Model:
        return self.inputs.model

    @property
    def overflow_text(self) -> str:
        where = f"layer {self.overflow}" if self.overflow else "the input"
        return f"The numbers overflow or become NaN in {where}. Check the input's scaling, and see Health."

    def has_overflowed(self, stage: int) -> bool:
        return self.overflow is not None and stage >= self.overflow

    def gradients(self, start: Neuron, down_to: int = 0) -> Job[list[Floats]]:
        """Of one neuron, with respect to every stage from `down_to` on."""
        if self.overflow is not None:
            raise InputError(f"{self.overflow_text} So there is no gradient.")
        sizes = self.model.network.sizes
        if start.stage >= len(sizes) or start.number >= sizes[start.stage]:
            raise InputError(f"There is no neuron {start.number + 1:,} in layer {start.stage} to start from.")
        first = np.zeros_like(self.forward.values[start.stage])
        first[start.number] = 1
        work = self.forward.chain_rule(start.stage, first, down_to=down_to)
        return self.job(("gradients", start, down_to), work, 1, "Going backward")

    def job(self, name: Hashable, work: Work[T], passes: int, label: str) -> Job[T]:
        """Work on this run that takes as long as so many passes. It is done once."""
        return shared((self.key, name), lambda: in_turns(work, self.model.network, passes, label))

    def batch_job(self, name: Hashable, work: Work[T], passes: int, label: str) -> Job[T]:
        """The same for work on the batch, which everyone with this model shares, whatever their input."""
        return shared((self.model_key, name), lambda: in_turns(work, self.model.network, passes, label))


def inputs_of(model: nn.Model, source: Source, training: Training) -> Inputs:
    if source.model == TRAINED:
        batch = Batch.held_out("held-out examples", data_of(training), input_shape(model))
        return Inputs(model, batch, reads_digits=training.task == "mnist" and not training.dataset)
    reads_digits, examples = bundled_name(model) == "lenet", examples_of(source)
    if isinstance(examples, DataSet):
        return Inputs(model, batch_of_data(model, examples), reads_digits)
    own_batch = batch_of_trace(model, examples) if examples else None
    return Inputs(model, own_batch, reads_digits, reads_brains=bundled_name(model) == "unet")


def model_run(source: Source, training: Training, experiment: Experiment) -> Job[ModelRun]:
    key = "explore", source, training, experiment

    def start() -> Job[ModelRun]:
        inputs = inputs_of(model, source, training)
        given, network, off = inputs.given(experiment), model.network, _channels_off(experiment)
        work = network.forward_in_slices(model.scaling.apply(given.picture).reshape(network.shape), off)
        forward = yield from in_turns(work, network, 1, "Going forward")
        overflow = next((k for k, values in enumerate(forward.values) if _overflows(values)), None)
        return ModelRun(key, (source, training, experiment.off), inputs, given, off, forward, overflow)

    model = yield from model_of(source, training)
    return (yield from shared(key, start))


def _overflows(values: Floats) -> bool:
    return not -limits.LARGEST_VALUE < float(values.min()) <= float(values.max()) < limits.LARGEST_VALUE


def _channels_off(experiment: Experiment) -> Off:
    off: dict[int, list[int]] = {}
    for stage, channel in experiment.off:
        off.setdefault(stage, []).append(channel)
    return off


def if_ready(job: Job[T]) -> T | None:
    """For controls, which cannot wait for the scene's work."""
    try:
        next(job)
    except StopIteration as end:
        result: T = end.value
        return result
    return None


def turns_of(network: nn.Network, passes: int) -> int:
    return passes * (network.work + NEURON_WORK * sum(network.sizes)) // TURN_WORK


def in_turns(work: Work[T], network: nn.Network, passes: int, label: str) -> Job[T]:
    """Work that takes as long as so many passes. Long work reports before it allocates anything."""
    turns, reported = turns_of(network, passes), 0
    if turns:
        yield Progress(0, label)
    try:
        while True:
            with np.errstate(all="ignore"):
                share = next(work)
            if int(share * turns) > reported:
                reported = int(share * turns)
                yield Progress(share, label)
    except StopIteration as end:
        result: T = end.value
        return result
