"""A graph of layers that can be run. graph.py builds it, and passes.py goes through it."""

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats
from lcnn_viz.nn.graph import Graph, Node
from lcnn_viz.nn.passes import Forward, Off, bare_pass, checked_pass
from lcnn_viz.work.jobs import Work, finish

__all__ = ["Network", "Node", "Off"]


class Network(Graph):
    """Layers on inputs of one shape. All their weights lie in one vector, `parameters`.

    `channels` says whether the input's last axis holds channels. Left open, a last axis of 1 or 3 after two
    others does, unless the first layer with windows gives one number per axis.

    >>> from lcnn_viz.nn import Convolution, MaxPool, SquaredError
    >>> network = Network((3, 3), [Convolution([[[1, 2], [3, 4]]]), MaxPool(2)], SquaredError())
    >>> forward = network.forward([[1, 2, 3], [4, 5, 6], [7, 8, 9]])
    >>> forward.stages[0].maps()
    [array([[37., 47.],
           [67., 77.]])]
    >>> forward.backward([76]).parameters
    array([5., 8., 6., 9., 1.])
    """

    def forward(self, inputs: ArrayLike, off: Off | None = None) -> Forward:
        """A pass on one tensor, or on a batch of them along a new first axis."""
        return finish(self.forward_in_slices(inputs, off))

    def forward_in_slices(
        self, inputs: ArrayLike, off: Off | None = None, *, by_hand: bool = True
    ) -> Work[Forward]:
        return checked_pass(self, inputs, off, by_hand)

    def run(
        self, neurons: Floats, off: Off | None = None, training: np.random.RandomState | None = None
    ) -> Forward:
        return bare_pass(self, neurons, off, training)
