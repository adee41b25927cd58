"""Softmax as a layer: across the channels at each cell or, where there is one map, across that map."""

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.nn.layer import Box, Layer, Stage, Weights
from lcnn_viz.nn.losses import log_softmax
from lcnn_viz.nn.maps import Maps, distinct, neuron_count, one_block


class Softmax(Layer):
    title = "softmax"

    def connect(self, maps: Maps) -> Maps:
        one_block(maps, self.title)
        self.classes = len(maps) if maps[1:] else neuron_count(maps)
        return maps

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return np.exp(log_softmax(self._rows(inputs))).reshape(inputs.shape), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        p, g = self._rows(stage.outputs), self._rows(gradient)
        return np.reshape(p * (g - (p * g).sum(axis=0)), gradient.shape)

    def slopes(self, values: Floats, inputs: Ints | int, outputs: Ints) -> Floats:
        """∂output/∂input along these edges, where the layer has made these values."""
        return np.asarray(values[outputs] * ((inputs == outputs) - values[inputs]))

    def sources(self, neurons: Ints) -> Ints:
        cells = neuron_count(self.maps_in) // self.classes
        return (np.arange(self.classes)[:, None] * cells + distinct(neurons % cells)).ravel()

    def reach(self, box: Box) -> Box | None:
        return box if self.maps_in[1:] else None

    def _rows(self, values: Floats) -> Floats:
        return values.reshape(self.classes, -1)


class LogSoftmax(Softmax):
    title = "log-softmax"

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return log_softmax(self._rows(inputs)).reshape(inputs.shape), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        p, g = np.exp(self._rows(stage.outputs)), self._rows(gradient)
        return np.reshape(g - p * g.sum(axis=0), gradient.shape)

    def slopes(self, values: Floats, inputs: Ints | int, outputs: Ints) -> Floats:
        return np.asarray((inputs == outputs) - np.exp(values[inputs]))
