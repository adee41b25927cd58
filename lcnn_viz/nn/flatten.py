"""From maps to one vector."""

from lcnn_viz.core.arrays import Floats
from lcnn_viz.nn.layer import Layer, Maps, Stage, Weights, neuron_count


class Flatten(Layer):
    """Each map by Lemma 2, then map after map. The neurons are already in that order, so nothing moves."""

    title = "flat vector"

    def connect(self, maps: Maps) -> Maps:
        return ((neuron_count(maps),),)

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return inputs, None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return gradient
