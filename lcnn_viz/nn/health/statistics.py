"""Each stage's statistics over a batch. They are gathered chunk by chunk, so memory hardly grows with it.

The pass is as training sees it, but with no dropout: batch norm measures each chunk. In evaluation, a sound
network that has not been trained yet can lose its whole signal.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from math import ceil, inf, isfinite, sqrt
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.core.checks import seeded
from lcnn_viz.nn.activations import Activation
from lcnn_viz.nn.layer import Layer, Stage
from lcnn_viz.nn.maps import channel_count
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.passes import Forward
from lcnn_viz.work.jobs import Work, as_share, within

CHUNK_NEURONS, FEWEST, MOST = 16_000_000, 4, 64  # A chunk's neurons, and its examples.
SAMPLED, BARS = 4096, 40  # A histogram is of so many of a stage's values.
FLAT = 0.02  # A slope below this passes next to no gradient. A sigmoid has it past ±3.9, and tanh past ±2.6.

FirstGradient = Callable[[Forward, range], tuple[int, Floats]]


class Histogram(NamedTuple):
    """Of a sample, in bars of equal width from the stage's lowest value to its highest."""

    counts: Ints
    low: float
    high: float


class StageHealth(NamedTuple):
    """Values that are not finite are left out. A gradient's size is its root mean square."""

    mean: float
    spread: float  # The standard deviation.
    dead: float | None  # After an activation: the share of channels that are closed for every example.
    saturated: float | None  # The share of values at its other flat ends.
    gradient: float  # Of one example's loss.
    weight_gradient: float | None  # Of the batch's mean loss.
    histogram: Histogram


class Sighting(NamedTuple):
    """Where in a stage a number was seen."""

    example: int = 0
    neuron: int = 0


class Moments:
    """The sums that give a mean and a spread, and where the extremes are."""

    def __init__(self) -> None:
        self.count, self.sum, self.squares = 0, 0.0, 0.0
        self.low, self.high, self.peak = inf, -inf, Sighting()
        self.not_finite: Sighting | None = None
        self.has_nan_or_plus_infinity = False

    def add(self, values: Floats, first_example: int) -> None:
        def cell(place: np.intp) -> Sighting:
            neuron, example = divmod(int(place), values.shape[1])
            return Sighting(first_example + example, neuron)

        flat, size = values.ravel(), values.size
        lowest, highest = flat.argmin(), flat.argmax()
        if not (isfinite(flat[lowest]) and isfinite(flat[highest])):
            finite = np.isfinite(flat)
            self.not_finite = self.not_finite or cell(finite.argmin())
            self.has_nan_or_plus_infinity |= not isfinite(flat[highest]) and flat[highest] != -inf
            flat, size = np.where(finite, flat, 0), int(finite.sum())
            lowest, highest = flat.argmin(), flat.argmax()
        low, high = float(flat[lowest]), float(flat[highest])
        if not self.count or max(-low, high) > self.largest:
            self.peak = cell(lowest if -low > high else highest)
        if not 1e-12 < max(-low, high) < 1e12 or high - low < abs(high) / 10:
            flat = flat.astype(np.float64)  # In float32, the squares would lose the spread.
        self.low, self.high = min(self.low, low), max(self.high, high)
        self.count += size
        self.sum += float(flat.sum())
        self.squares += float(flat @ flat)

    @property
    def largest(self) -> float:
        return max(-self.low, self.high)

    @property
    def mean(self) -> float:
        return self.sum / (self.count or 1)

    @property
    def size(self) -> float:
        """The root mean square."""
        return sqrt(self.squares / (self.count or 1))

    @property
    def spread(self) -> float:
        variance = self.size * self.size - self.mean * self.mean
        return sqrt(variance) if variance > 0 and self.high > self.low else 0.0


class Tally:
    """All that is gathered of one stage."""

    def __init__(self, layer: Layer | None, count: int) -> None:
        self.activation = layer if isinstance(layer, Activation) else None
        self.count, self.values, self.gradients = count, Moments(), Moments()
        self.samples: list[Floats] = []
        self.sampled_inputs: list[Floats] = []  # Of an activation, as is each channel's highest input.
        self.highest_inputs: Floats = np.array(-inf)
        self.weight_gradients: list[Floats] = []
        self.surprises: list[float] = []

    def add(self, values: Floats, stage: Stage | None, examples: range) -> None:
        self.values.add(values, examples.start)
        wanted = ceil(SAMPLED * len(examples) / self.count)
        # Steps of the golden ratio are even, and never fall in with a map's rows.
        steps = np.arange(wanted) * 0.6180339887498949 % 1 * values.size
        places = steps.astype(np.int64) if wanted < values.size else np.arange(values.size)
        self.samples.append(values.take(places))
        if stage and self.activation:
            self.sampled_inputs.append(stage.inputs.take(places))
            maps = stage.layer.maps_in
            rows = channel_count(maps) if len(set(maps)) == 1 else len(values)
            self.highest_inputs = np.maximum(self.highest_inputs, stage.inputs.reshape(rows, -1).max(axis=1))

    def add_surprise(self, inputs: Floats, mean: Floats, variance: Floats) -> None:
        """What a trained batch norm gets, against what it remembers. It is 1 if they are alike."""
        rows = (inputs.reshape(len(mean), -1) - mean) / np.sqrt(variance + 1e-12)
        spread, size = np.median(rows.std(axis=1)), np.median(np.sqrt((rows * rows).mean(axis=1)))
        self.surprises.append(float(spread if rows.shape[1] >= FEWEST and size < 3 else size))

    def add_weight_gradients(self, arrays: list[Floats]) -> None:
        if not self.weight_gradients:
            self.weight_gradients = [np.array(each) for each in arrays]
        else:
            for total, each in zip(self.weight_gradients, arrays, strict=True):
                total += each

    @property
    def dead_channels(self) -> Mask:
        return self._closed(self.highest_inputs)

    @property
    def saturated(self) -> float:
        inputs = np.concatenate(self.sampled_inputs)
        return float(np.mean(self._flat(inputs) & ~self._closed(inputs)))

    @np.errstate(all="ignore")
    def health(self) -> StageHealth:
        values, samples = self.values, np.concatenate(self.samples).astype(np.float64)
        places = (samples[np.isfinite(samples)] - values.low) / (values.high - values.low or 1)
        counts = np.bincount(np.nan_to_num(places * BARS).clip(0, BARS - 1).astype(np.intp), minlength=BARS)
        weights = Moments()
        for each in self.weight_gradients:
            weights.add(each.reshape(-1, 1), 0)
        return StageHealth(
            values.mean,
            values.spread,
            float(self.dead_channels.mean()) if self.activation else None,
            self.saturated if self.activation else None,
            self.gradients.size,
            weights.size / self.count if self.weight_gradients else None,
            Histogram(counts, values.low, values.high),
        )

    @np.errstate(all="ignore")
    def _flat(self, inputs: Floats) -> Mask:
        assert self.activation
        return np.asarray(abs(1.0 * self.activation.derivative(inputs, self.activation.value(inputs))) < FLAT)

    def _closed(self, inputs: Floats) -> Mask:
        """On the flat left side of a ReLU or its like. Both ends of an S-shaped function are saturated."""
        at_left, at_right = self._flat(np.array([-0.5, 50.0]))
        return np.asarray(self._flat(inputs) & (inputs <= 0) & (at_left or not at_right))


class Measuring:
    def __init__(self, network: Network, count: int) -> None:
        self.network, self.count = network, count
        self.tallies = [Tally(layer, count) for layer in (None, *network.layers)]
        self.is_trained = [  # Whether a layer's running statistics have measured anything.
            not all(map(np.array_equal, arrays, layer.first_statistics()))
            for layer, arrays in zip(network.layers, network.statistics, strict=True)
        ]
        # A few examples measure worse than the running statistics do.
        self.on_batch = any(network.statistics) and (count >= FEWEST or not any(self.is_trained))

    def run(self, inputs: Callable[[range], Floats], first_gradient: FirstGradient) -> Work[None]:
        yield 0
        quietly = partial(np.errstate, all="ignore")  # An overflow is something to find here.
        size = min(max(CHUNK_NEURONS // sum(self.network.sizes), FEWEST), MOST)
        ends = np.linspace(0, self.count, max(round(self.count / size), 1) + 1).round().astype(int).tolist()
        for start, stop in pairwise(ends):
            work = self._chunk(inputs(examples := range(start, stop)), examples, first_gradient)
            yield from as_share(within(quietly, work), start, len(examples), self.count)

    def _chunk(self, neurons: Floats, examples: range, first_gradient: FirstGradient) -> Work[None]:
        forward = Forward(self.network, [np.ascontiguousarray(neurons, self.network.dtype)], [])
        self.tallies[0].add(forward.values[0], None, examples)
        depth = len(self.network.layers)
        for number in range(1, depth + 1):
            forward.add(
                stage := (yield from as_share(self._stage(forward, number), number - 1, 1, 3 * depth))
            )
            self.tallies[number].add(stage.outputs, stage, examples)
        gradients = yield from as_share(forward.chain_rule(*first_gradient(forward, examples)), 1, 1, 3)
        for number, tally in enumerate(self.tallies):
            tally.gradients.add(gradients[number], examples.start)
            if number and (stage := forward.stages[number - 1]).layer.weight_shapes:
                tally.add_weight_gradients(list(stage.layer.weight_gradients(stage, gradients[number])))
                yield (2 + number / depth) / 3

    def _stage(self, forward: Forward, number: int) -> Work[Stage]:
        network = self.network
        layer, statistics = network.layers[number - 1], network.statistics[number - 1]
        inputs = forward.read(network.reads[number - 1])
        weights = [*network.weights[number - 1], *(each.copy() for each in statistics)]
        if self.is_trained[number - 1] and not any(self.is_trained[: number - 1]):
            self.tallies[number].add_surprise(inputs, *statistics)
        if statistics and self.on_batch:
            outputs, memo = layer.forward_in_training(inputs, weights, seeded(0))
        else:
            outputs, memo = yield from layer.forward_in_slices(inputs, weights)
        return Stage(layer, weights, inputs, outputs, memo)
