"""From maps to one vector."""

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.nn.layer import Layer, Stage, Weights
from lcnn_viz.nn.maps import Maps, neuron_count


class Flatten(Layer):
    """Each map by Lemma 2, then map after map. The neurons are already in that order, so nothing moves."""

    title = "flat vector"

    def connect(self, maps: Maps) -> Maps:
        return ((neuron_count(maps),),)

    def sees_channels(self, shape: Shape) -> bool:
        return False

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return inputs, None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return gradient

    def sources(self, neurons: Ints) -> Ints:
        return np.unique(neurons)
