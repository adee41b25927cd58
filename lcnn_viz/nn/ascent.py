"""Gradient ascent on the input: training's steps, with the weights held still and the picture free to change.

Pictures have their channels last, and are as they were before the model's scaling.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats, Mask
from lcnn_viz.nn.layer import Stage
from lcnn_viz.nn.maps import tensor_shape
from lcnn_viz.nn.model import Model
from lcnn_viz.nn.outputs import scores_stage
from lcnn_viz.nn.passes import Forward, without
from lcnn_viz.work.jobs import Work, as_share

Aim = Callable[[Floats], Floats]
"""From a stage's values to the gradient, at that stage, of whatever is to be raised."""

LEVELS = 255  # From black to white.
NOISE, PACE = 0.01, 0.05  # At the start of `excite`, and its mean step. Both are shares of black to white.
FADING = 0.05  # How far each of its steps pulls back to the start.
SHAKE = 32  # It shifts the picture by up to one part in so many.
COLOUR = 0.3  # How much of a step's colour it keeps, beside the brightness.
LONG_WAVE = 50  # In cells. It damps the waves that are shorter.


class Reached(NamedTuple):
    """A picture after so many steps, its `values` at the stage that is aimed at, and the last ones made."""

    steps: int
    picture: Floats
    values: Floats
    outputs: Floats


@dataclass(frozen=True)
class Ascent:
    """Of something at one stage of a model. It `reports` each picture on the way."""

    model: Model
    stage: int
    aim: Aim
    off: Mapping[int, Mask]
    black: float = 0.0
    white: float = 1.0
    report: Callable[[Reached], object] = lambda reached: None

    def fool(self, picture: Floats, steps: int, is_done: Callable[[Reached], bool]) -> Work[Reached]:
        """Each step moves every number one level up or down, by its gradient's sign (Kurakin and others)."""
        level = (self.white - self.black) / LEVELS
        for step in range(steps):
            record = yield from as_share(self.forward(picture), step, 0.5, steps + 1)
            if is_done(reached := self._reached(step, picture, record)):
                return reached
            gradient = yield from as_share(self.gradient(record), step + 0.5, 0.5, steps + 1)
            picture = (picture + level * np.sign(gradient)).clip(self.black, self.white)
        return (yield from as_share(self.measure(picture, steps), steps, 1, steps + 1))

    def excite(self, start: Floats, steps: int) -> Work[Reached]:
        """Bare steps end in noise. So each is smoothed, and is taken on a slightly shifted picture."""
        random, span = np.random.RandomState(0), self.white - self.black
        picture = (start + NOISE * span * random.standard_normal(start.shape)).clip(self.black, self.white)
        axes, farthest = tuple(range(start.ndim - 1)), np.array(start.shape[:-1]) // SHAKE
        for step in range(steps):
            shift = random.randint(-farthest, farthest + 1, dtype=np.int32)
            shifted = np.roll(picture, shift, axes)
            record = yield from as_share(self.forward(shifted), step, 0.5, steps + 1)
            self._reached(step, shifted, record)
            gradient = yield from as_share(self.gradient(record), step + 0.5, 0.5, steps + 1)
            direction = smoothed(np.roll(gradient, -shift, axes))
            picture = picture + PACE * span * direction - FADING * (picture - start)
            picture = picture.clip(self.black, self.white)
        return (yield from as_share(self.measure(picture, steps), steps, 1, steps + 1))

    def measure(self, picture: Floats, steps: int = 0) -> Work[Reached]:
        return self._reached(steps, picture, (yield from self.forward(picture)))

    def forward(self, picture: Floats) -> Work[Forward]:
        """In a step for each layer, and no further than is needed."""
        network = self.model.network
        neurons = self.model.scaling.apply(picture).reshape(-1, 1, order="F").astype(network.dtype)
        record = Forward(network, [without(self.off.get(0), neurons)], [], dict(self.off))
        for k, layer in enumerate(network.layers[: self._depth]):
            arriving, weights = record.read(network.reads[k]), network.weights[k] + network.statistics[k]
            record.add(Stage(layer, weights, arriving, *layer.forward(arriving, weights)))
            yield (k + 1) / self._depth
        return record

    def gradient(self, record: Forward) -> Work[Floats]:
        """With respect to the picture, so through the scaling too."""
        gradients = yield from record.chain_rule(self.stage, self.aim(record.values[self.stage]))
        scaling, shape = self.model.scaling, tensor_shape(self.model.network.maps[0])
        return np.asarray(gradients[0].reshape(shape, order="F") * scaling.top / np.array(scaling.deviation))

    @cached_property
    def _depth(self) -> int:
        """Scores go on through any closing softmax."""
        network = self.model.network
        return len(network.layers) if self.stage == scores_stage(network) else self.stage

    def _reached(self, steps: int, picture: Floats, record: Forward) -> Reached:
        reached = Reached(steps, picture, record.values[self.stage], record.outputs)
        self.report(reached)
        return reached


def smoothed(gradient: Floats) -> Floats:
    """With weaker short waves and colours, at a root mean square of 1."""
    axes, sizes = tuple(range(gradient.ndim - 1)), gradient.shape[:-1]
    squares = sum(np.ix_(*(np.fft.fftfreq(n) ** 2 for n in sizes)), np.zeros(sizes))
    damping = (1 + LONG_WAVE**2 * squares[..., None]) ** -0.75
    smooth = np.fft.ifftn(np.fft.fftn(gradient, axes=axes) * damping, axes=axes).real
    if len(sizes) == 2 and gradient.shape[-1] == 3:
        smooth = COLOUR * smooth + (1 - COLOUR) * smooth.mean(axis=-1, keepdims=True)
    return np.asarray(smooth / (np.sqrt(np.mean(smooth**2)) or 1))


def higher_half(values: Floats, cells: slice) -> Floats:
    """The gradient of the mean of the higher half of some cells. With the other half free, stripes can form.

    >>> higher_half(np.array([[9.0], [1], [4], [2], [3]]), slice(1, 5)).ravel().tolist()
    [0.0, 0.0, 0.5, 0.0, 0.5]
    """
    is_high, gradient = values[cells] >= np.median(values[cells]), np.zeros_like(values)
    gradient[cells] = is_high / is_high.sum()
    return gradient


def log_odds(scores: Floats, wanted: int) -> Floats:
    """The gradient of log(p / (1 − p)), where p is one class's softmax. Unlike p, it never levels off."""
    others = scores.copy()
    others[wanted] = -np.inf
    rivals = np.exp(others - others.max())
    gradient: Floats = -rivals / rivals.sum()
    gradient[wanted] = 1
    return gradient
