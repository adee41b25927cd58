"""Softmax as a layer: across the channels at each cell or, where there is one map, across that map."""

from functools import cached_property

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.nn.arguments import Argument, Number
from lcnn_viz.nn.calls import (
    Call,
    Signature,
    function,
    written,
)
from lcnn_viz.nn.explaining import (
    Edges,
    Equation,
    Form,
    Gives,
    Peers,
    Words,
)
from lcnn_viz.nn.layer import Box, Layer, Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.losses import log_softmax
from lcnn_viz.nn.maps import Maps, distinct, neuron_count, one_block

DIM = Number(None)


class Softmax(Layer):
    title = "softmax"
    link = LinkSpelling("softmax")
    pytorch = (Signature("Softmax", dim=DIM), function("softmax", dim=DIM, _stacklevel=Argument(3)))
    form, gives = Form.FUNCTION, Gives.PROBABILITIES

    def connect(self, maps: Maps) -> Maps:
        one_block(maps, self.title)
        self.classes = len(maps) if len(maps) > 1 else neuron_count(maps)
        return maps

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return np.exp(log_softmax(self._rows(inputs))).reshape(inputs.shape), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        p, g = self._rows(stage.outputs), self._rows(gradient)
        return np.reshape(p * (g - (p * g).sum(axis=0)), gradient.shape)

    def slopes(self, values: Floats, inputs: Ints | int, outputs: Ints) -> Floats:
        """∂output/∂input along these edges, where the layer has made these values."""
        return np.asarray(values[outputs] * ((inputs == outputs) - values[inputs]))

    @cached_property
    def rivals(self) -> Peers:
        """The neurons whose shares add up to 1."""
        return Peers.of(np.arange(neuron_count(self.maps_in)).reshape(self.classes, -1).T)

    def edges_into(self, stage: Stage, outputs: Ints) -> Edges:
        outputs, inputs = self.rivals.pairs(outputs)
        return Edges(inputs, outputs, self.slopes(stage.outputs[:, 0], inputs, outputs))

    def edges_from(self, stage: Stage, inputs: Ints) -> Edges:
        inputs, outputs = self.rivals.pairs(inputs)
        return Edges(inputs, outputs, self.slopes(stage.outputs[:, 0], inputs, outputs))

    @property
    def edge_count(self) -> int:
        return self.classes * neuron_count(self.maps_in)

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return Equation("exp({x}) / ({terms})", {"x": stage.inputs[outputs, 0]}, term="exp({x})")

    @property
    def words(self) -> Words:
        return Words(
            "Softmax: each number's exp, as a share of their sum.",
            "Back through softmax: a number raises its own share, and lowers all the others.",
        )

    def sources(self, neurons: Ints) -> Ints:
        cells = neuron_count(self.maps_in) // self.classes
        return (np.arange(self.classes)[:, None] * cells + distinct(neurons % cells)).ravel()

    def reach(self, box: Box) -> Box | None:
        return box if len(self.maps_in) > 1 else None

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        if call["dim"] not in (None, 1, -1) or (call["dim"] == -1 and len(call.shape or ()) > 1):
            raise InputError("Here a softmax is across the channels, or across a flat vector. Write dim=1.")
        return Made(cls())

    def line(self, notation: Notation) -> str:
        return written(self.pytorch[0], 0, dim=1)

    def _rows(self, values: Floats) -> Floats:
        return values.reshape(self.classes, -1)


class LogSoftmax(Softmax):
    title = "log-softmax"
    link = LinkSpelling("logsoftmax")
    pytorch = (Signature("LogSoftmax", dim=DIM), function("log_softmax", dim=DIM, _stacklevel=Argument(3)))
    gives = Gives.LOG_PROBABILITIES

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return log_softmax(self._rows(inputs)).reshape(inputs.shape), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        p, g = np.exp(self._rows(stage.outputs)), self._rows(gradient)
        return np.reshape(g - p * g.sum(axis=0), gradient.shape)

    def slopes(self, values: Floats, inputs: Ints | int, outputs: Ints) -> Floats:
        return np.asarray((inputs == outputs) - np.exp(values[inputs]))

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return super().equation(stage, outputs)._replace(text="{x} − ln({terms})")

    @property
    def words(self) -> Words:
        return super().words._replace(forward="Log-softmax: the logarithm of each exp's share of their sum.")
