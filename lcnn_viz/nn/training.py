"""Training, as a generator of moments: to pause it, stop asking; to abandon it, drop it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from math import ceil
from typing import cast

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.checks import count, seeded
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import number_text, shape_text
from lcnn_viz.data.examples import DataSet, Examples
from lcnn_viz.nn.augmentation import Augmentation
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.optimizers import Adam, Optimizer
from lcnn_viz.nn.passes import one_hot

DIVERGED_GROWTH = 50  # A loss this many times the first one is taken as lost.
# Examples are scored a few at a time, so that their values stay in the cache and a slice stays short.
SCORING_EXAMPLES, SCORING_NEURONS, SCORING_WORK = 256, 1 << 19, 1 << 25


class Diverged(InputError):
    """The loss ran away. The moments before it are still good."""


@dataclass(frozen=True, eq=False)
class Score:
    """How a network does on some examples. `guesses` has the class that it picks for each."""

    loss: float
    guesses: Ints
    labels: Ints
    class_count: int

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.guesses == self.labels))

    @property
    def mistakes(self) -> Ints:
        return np.flatnonzero(self.guesses != self.labels)

    @property
    def confusion(self) -> Ints:
        """Entry [true class, guessed class] counts examples."""
        n = self.class_count
        return np.bincount(self.labels * n + self.guesses, minlength=n * n).reshape(n, n)


@dataclass(frozen=True, eq=False)
class Moment:
    """The network after `step` of the run's `steps` updates."""

    step: int
    steps: int
    epoch: float
    network: Network
    training: Score
    held_out: Score


def score(network: Network, examples: Examples) -> Score:
    *_, result = _scoring(network, examples)
    return cast(Score, result)


def _scoring(network: Network, examples: Examples) -> Iterator[Score | None]:
    """None after each few examples, and then the score."""
    batch = max(1, min(SCORING_EXAMPLES, SCORING_NEURONS // sum(network.sizes), SCORING_WORK // network.work))
    loss, guesses = 0.0, []
    for first in range(0, len(examples), batch):
        part = slice(first, first + batch)
        with np.errstate(all="ignore"):  # Overflow is reported as divergence, not as a warning.
            outputs = network.run(examples.neurons(part)).outputs
            loss += network.loss.measure(outputs, one_hot(examples.labels[part], len(outputs)))[0].sum()
        guesses.append(outputs.argmax(axis=0))
        yield None
    yield Score(float(loss) / len(examples), np.concatenate(guesses), examples.labels, network.output_count)


def train(
    network: Network,
    data: DataSet,
    epochs: int = 20,
    batch: int = 32,
    optimizer: Optimizer | None = None,
    seed: int = 0,
    every: int | None = None,
    augmentation: Augmentation | None = None,
) -> Iterator[Moment]:
    """A moment at the start, after each epoch (or `every` so many steps), and at the end.

    `seed` shuffles the examples and draws the dropout and the augmentation. The given network is left as
    it is. Limits are checked at once.
    """
    slices = train_in_slices(network, data, epochs, batch, optimizer, seed, every, augmentation)
    return (each for each in slices if isinstance(each, Moment))


def train_in_slices(
    network: Network,
    data: DataSet,
    epochs: int,
    batch: int,
    optimizer: Optimizer | None,
    seed: int,
    every: int | None = None,
    augmentation: Augmentation | None = None,
) -> Iterator[Moment | float | None]:
    """The same moments, with each batch's loss and a None during scoring, so that a server can take turns."""
    network.check_trainable()
    if network.shape != data.shape or network.output_count != len(data.classes):
        raise InputError(
            f"The network takes {shape_text(network.shape)} and has {network.output_count} outputs, but the "
            f"data are {shape_text(data.shape)} in {len(data.classes)} classes. Make them match."
        )
    batch = min(count(batch, "batch size"), len(data.training))
    steps, every = check_run(network, data, epochs, batch, every)
    batches = _batches(len(data.training), batch, epochs, seeded(seed))
    return _moments(
        network,
        data,
        batches,
        steps,
        every,
        optimizer or Adam(),
        augmentation or Augmentation(),
        seeded(seed),
    )


def check_run(
    network: Network, data: DataSet, epochs: int, batch: int, every: int | None = None
) -> tuple[int, int]:
    """Refuse a run past the limits. The result is its steps, in all and between two moments."""
    examples = len(data.training)
    per_epoch = ceil(examples / batch)
    steps = count(epochs, "number of epochs") * per_epoch
    every = per_epoch if every is None else count(every, "number of steps between moments")
    moments, scored = ceil(steps / every) + 1, examples + len(data.held_out)
    limits.TRAINING_STEPS.check(steps, "The run")
    limits.BATCH_WORK.check(min(batch, examples) * network.work, f"A batch of {min(batch, examples):,}")
    limits.HISTORY.check(moments * (network.parameter_count + scored), "The run's history")
    limits.TRAINING_WORK.check((3 * epochs * examples + moments * scored) * network.work, "The run")
    return steps, every


def _batches(examples: int, batch: int, epochs: int, random: np.random.RandomState) -> Iterator[Ints]:
    for _ in range(epochs):
        order = random.permutation(examples)
        for first in range(0, examples, batch):
            yield order[first : first + batch]


def _moments(
    start: Network,
    data: DataSet,
    batches: Iterator[Ints],
    steps: int,
    every: int,
    optimizer: Optimizer,
    augmentation: Augmentation,
    random: np.random.RandomState,
) -> Iterator[Moment | float | None]:
    network = start.with_parameters(start.parameters)
    update = optimizer.start(network.parameter_count, network.dtype)
    examples, step, seen = data.training, 0, 0
    wanted: Floats = np.eye(network.output_count, dtype=network.dtype)
    ceiling = float(np.finfo(np.float64).max)

    def watch(loss: float, some: Ints | slice) -> None:
        if not loss <= ceiling:
            raise Diverged(
                f"Training diverged at step {step:,}, in epoch {max(1, ceil(seen / len(examples)))}: the "
                f"loss reached {number_text(loss)}. {_culprit(start, network, examples.neurons(some))} "
                + ("Lower the learning rate." if step else "Scale the inputs down.")
            )

    @np.errstate(all="ignore")
    def learn(some: Ints) -> float:
        targets = wanted.take(examples.labels[some], axis=1)
        neurons = augmentation.apply(examples.neurons(some), examples.shape, random)
        backward = network.run(neurons, training=random).run_backward(targets, to_input=False)
        watch(backward.loss, some)
        network.parameters -= update(backward.parameters, network.parameters)
        return backward.loss

    while True:
        scores = []
        for result in chain(_scoring(network, examples), _scoring(network, data.held_out)):
            if result:
                scores.append(result)
                watch(result.loss, slice(1))
            yield None
        if step == 0:
            ceiling = DIVERGED_GROWTH * max(scores[0].loss, scores[1].loss, 1)
        yield Moment(step, steps, seen / len(examples), network.with_parameters(network.parameters), *scores)
        if step == steps:
            return
        for some in islice(batches, every):
            step, seen = step + 1, seen + len(some)
            yield learn(some)


@np.errstate(all="ignore")
def _culprit(start: Network, network: Network, neurons: Floats) -> str:
    """Name the first layer that overflowed or, failing that, the one that magnifies its input most anew."""
    before, now = start.run(neurons), network.run(neurons)
    sizes = np.array([[np.abs(stage.outputs).max() for stage in each.stages] for each in (before, now)])
    growth = np.log1p(sizes[1]) - np.log1p(sizes[0])
    lost = ~np.isfinite(growth)
    k = int(lost.argmax() if lost.any() else np.diff(growth, prepend=0).argmax())
    return (
        f"The values {'overflowed' if lost.any() else 'grew most'} in layer {k + 1} "
        f"({now.stages[k].layer.title}), from {number_text(sizes[0, k])} to {number_text(sizes[1, k])}."
    )
