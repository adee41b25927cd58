"""Dropout."""

from dataclasses import dataclass
from math import prod
from typing import Any, Self

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.checks import share
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.arguments import Count, Flag, Number
from lcnn_viz.nn.calls import (
    IN_PLACE,
    Call,
    Signature,
    function,
)
from lcnn_viz.nn.explaining import (
    Equation,
    Form,
    Role,
    Words,
    weighted_sum,
)
from lcnn_viz.nn.layer import Cellwise, Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import Maps, Vector
from lcnn_viz.nn.onnx_node import IN_TRAINING, OnnxNode

RATE = Number(0.5, sets="rate")


@dataclass(eq=False)
class Dropout(Cellwise):
    """Training sets each neuron to 0 with probability `rate`, and scales up the rest. Other passes copy."""

    title = "dropout"
    link = LinkSpelling("drop", {"percent": Count(50)}, menu="Dropout", first=(25,))
    pytorch = (
        Signature("Dropout", p=RATE, inplace=IN_PLACE),
        function("dropout", p=RATE, training=Flag(True), inplace=IN_PLACE),
    )
    onnx = ("Dropout",)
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
        factors = (self.chances(inputs.shape, random) >= self.rate) / inputs.dtype.type(1 - self.rate)
        return inputs * factors, factors

    def chances(self, shape: Shape, random: np.random.RandomState) -> Floats:
        return random.random_sample(shape)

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

    @classmethod
    def from_link(cls, **settings: Any) -> Self:
        return cls(settings["percent"] / 100)

    def link_settings(self) -> dict[str, Any]:
        return {"percent": round(100 * share(self.rate, "dropout rate"))}

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        """The function must follow the model's mode: on in text, which is for training, and off in a pass."""
        if not call.signature.is_module and call["training"] != (call.shape is None):
            raise call.refusal("training")
        return super().from_pytorch(call)

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        if node.get("training_mode", False, 2):
            raise InputError(IN_TRAINING)
        return Made(cls(node.number("ratio", 0.5, 1)))


class ChannelDropout(Dropout):
    """It drops whole maps."""

    title = "dropout of maps"
    link = LinkSpelling("dropmaps", Dropout.link.settings)
    pytorch = (
        Signature("Dropout#d", p=RATE, inplace=IN_PLACE),
        function("dropout#d", p=RATE, training=Flag(True), inplace=IN_PLACE),
    )

    def chances(self, shape: Shape, random: np.random.RandomState) -> Floats:
        cells = 1 if isinstance(self.maps_in[0], Vector) else list(map(prod, self.maps_in))
        return random.random_sample((self.channels_in, shape[1])).repeat(cells, axis=0)
