"""Layers that scale and shift each channel. In a flat vector, each neuron is a channel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats, Ints, Shape, as_tensor
from lcnn_viz.core.checks import positive, share
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.explaining import (
    Equation,
    Form,
    Peers,
    Role,
    Words,
    weighted_sum,
)
from lcnn_viz.nn.layer import Cellwise, Stage, Weights
from lcnn_viz.nn.maps import Maps, channel_count, neuron_count, one_block


@dataclass(eq=False)
class BatchNorm(Cellwise):
    """γ·(x − mean) / √(variance + ε) + β.

    Training takes the batch's own mean and variance, and moves the running ones towards them by `momentum`.
    Every other pass uses the running ones.
    """

    title = "batch norm"
    form, role = Form.FUNCTION, Role.ADJUSTING
    epsilon: float = 1e-5
    momentum: float = 0.1

    def connect(self, maps: Maps) -> Maps:
        one_block(maps, self.title)
        positive(self.epsilon, "epsilon")
        share(self.momentum, "momentum")
        self.channels = channel_count(maps)
        return maps

    @property
    def weight_shapes(self) -> list[Shape]:
        """γ and β."""
        return [(self.channels, 1)] * 2

    def first_weights(self, random: np.random.RandomState) -> Weights:
        return [np.ones(self.channels), np.zeros(self.channels)]

    def first_statistics(self) -> Weights:
        """The running mean and variance."""
        return [np.zeros((self.channels, 1)), np.ones((self.channels, 1))]

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, Weights | None]:
        gamma, beta, mean, variance = weights
        factor = gamma / np.sqrt(variance + self.epsilon)
        outputs = self._rows(inputs) * factor
        outputs += beta - mean * factor
        return outputs.reshape(inputs.shape), None

    def forward_in_training(
        self, inputs: Floats, weights: Weights, random: np.random.RandomState
    ) -> tuple[Floats, Weights]:
        """The memo is the batch's mean and variance. One value has none, so it takes the running ones."""
        gamma, beta, running_mean, running_variance = weights
        rows = self._rows(inputs)
        if (n := rows.shape[1]) == 1:
            return self.forward(inputs, weights)[0], []
        mean, variance = rows.mean(axis=1, keepdims=True), rows.var(axis=1, keepdims=True)
        running_mean += self.momentum * (mean - running_mean)
        running_variance += self.momentum * (variance * n / (n - 1) - running_variance)
        return self.forward(inputs, [gamma, beta, mean, variance])[0], [mean, variance]

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        rows, (_, variance) = self._rows(gradient), stage.memo or stage.weights[2:]
        if stage.memo:  # Each input also moved the batch's mean and variance.
            standard = self._standardized(stage)
            rows = (
                rows
                - rows.mean(axis=1, keepdims=True)
                - standard * (rows * standard).mean(axis=1, keepdims=True)
            )
        factor: Floats = stage.weights[0] / np.sqrt(variance + self.epsilon)
        return (rows * factor).reshape(gradient.shape)

    def weight_gradients(self, stage: Stage, gradient: Floats) -> Weights:
        rows = self._rows(gradient)
        return [np.vecdot(rows, self._standardized(stage)), rows.sum(axis=1)]

    @cached_property
    def peers(self) -> Peers:
        return Peers.of(np.arange(neuron_count(self.maps_in)).reshape(self.channels, -1))

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        channels, rows = self.peers.sets[outputs], self._rows(stage.inputs[:, 0])
        gamma, beta, mean, variance = (each[channels, 0] for each in stage.weights)
        numbers = {"gamma": gamma, "beta": beta, "mean": mean, "variance": variance}
        numbers |= {"x": stage.inputs[outputs, 0], "epsilon": np.full(len(outputs), self.epsilon)}
        numbers |= {"seen_mean": rows.mean(axis=1)[channels], "seen_variance": rows.var(axis=1)[channels]}
        return Equation(
            "{gamma}·({x} − {mean}) / √({variance} + {epsilon}) + {beta}",
            numbers,
            note="Training measures the mean and the variance on the marked cells, over a whole batch. "
            "Here they have {seen_mean} and {seen_variance}, but this pass uses the running {mean} and "
            "{variance}.",
        )

    @property
    def words(self) -> Words:
        return Words(
            "Batch norm: γ·(x − mean) / √(variance + ε) + β, with what training measured.",
            "Back through batch norm: multiply by the channel's γ / √(variance + ε).",
            "slope·∂",
        )

    def _standardized(self, stage: Stage) -> Floats:
        mean, variance = stage.memo or stage.weights[2:]
        return np.asarray((self._rows(stage.inputs) - mean) / np.sqrt(variance + self.epsilon))

    def _rows(self, values: Floats) -> Floats:
        return values.reshape(self.channels, -1)


@dataclass(eq=False)
class Scale(Cellwise):
    """factor·x + shift, with numbers that do not learn: one for all, one per channel, or one per neuron."""

    title = "scaling"
    form, role = Form.SUM, Role.ADJUSTING
    factor: ArrayLike = 1.0
    shift: ArrayLike = 0.0

    def connect(self, maps: Maps) -> Maps:
        one_block(maps, self.title)
        self.factors, self.shifts = (
            as_tensor(np.atleast_1d(each), "The scaling").reshape(-1, 1) for each in (self.factor, self.shift)
        )
        if {len(self.factors), len(self.shifts)} - {1, len(maps), neuron_count(maps)}:
            raise InputError(f"Give one number, one per channel ({len(maps):,}), or one per neuron.")
        return maps

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        shifted = self._scaled(inputs).reshape(len(self.shifts), -1) + self.shifts.astype(inputs.dtype)
        return shifted.reshape(inputs.shape), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return self._scaled(gradient)

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        shifts = self.shifts[outputs // (len(stage.outputs) // len(self.shifts)), 0]
        return weighted_sum(shifts if self.shifts.any() else None)

    @property
    def words(self) -> Words:
        return Words(
            "Scaling: each number is multiplied and shifted, by amounts that do not learn.",
            "Back through scaling: multiply by the same factor.",
            "factor·∂",
        )

    def _scaled(self, values: Floats) -> Floats:
        return (values.reshape(len(self.factors), -1) * self.factors.astype(values.dtype)).reshape(
            values.shape
        )
