"""Dropout."""

from dataclasses import dataclass

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.checks import share
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.explaining import (
    Equation,
    Form,
    Role,
    Words,
    weighted_sum,
)
from lcnn_viz.nn.layer import Cellwise, Stage, Weights
from lcnn_viz.nn.maps import Maps


@dataclass(eq=False)
class Dropout(Cellwise):
    """Training sets each neuron to 0 with probability `rate`, and scales up the rest. Other passes copy."""

    title = "dropout"
    form, role = Form.SUM, Role.ADJUSTING
    rate: float = 0.5

    def connect(self, maps: Maps) -> Maps:
        if share(self.rate, "dropout rate") == 1:
            raise InputError("It would drop every neuron. Lower the rate.")
        return maps

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return inputs, None

    def forward_in_training(
        self, inputs: Floats, weights: Weights, random: np.random.RandomState
    ) -> tuple[Floats, Floats]:
        """The memo is what each neuron was multiplied by."""
        factors = (random.random_sample(inputs.shape) >= self.rate) / inputs.dtype.type(1 - self.rate)
        return inputs * factors, factors

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return gradient if stage.memo is None else gradient * stage.memo

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return weighted_sum()

    @property
    def words(self) -> Words:
        return Words(
            "Dropout silences random neurons in training only. In this pass it keeps them all.",
            "Back through dropout: it kept every neuron, so every gradient passes.",
            "slope·∂",
        )
