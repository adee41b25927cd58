"""A cell's edges as a sum, with a subtotal for each map at their far ends."""

from dataclasses import dataclass
from math import prod

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.lessons.explore.stages import PASSES_ON, Stages
from lcnn_viz.nn.edges import Edges, Neuron, edges_in, edges_out
from lcnn_viz.nn.passes import Forward


@dataclass(eq=False)
class Sum:
    """`chain` runs from the chosen cell, through layers that only pass it on, to the one with these edges.

    `carried` is the value, or going backward the gradient, at each edge's far end.
    """

    stages: Stages
    chain: list[Neuron]
    edges: Edges
    carried: Floats
    through: int | None

    def __post_init__(self) -> None:
        self.products = self.carried * self.edges.weights
        self.maps, self.map_of = np.unique(self._far_maps(), axis=0, return_inverse=True)
        self.subtotals: Floats = np.bincount(self.map_of, self.products).astype(np.float64)
        usual = int(abs(self.subtotals).argmax()) if self.products.size else 0
        self.open = self.through - 1 if self.through and self.through <= len(self.maps) else usual

    @classmethod
    def forward(cls, stages: Stages, forward: Forward, neuron: Neuron, through: int | None) -> "Sum":
        chain, nowhere = stages.traced(neuron), np.zeros(0, np.int64)
        edges = edges_in(forward, chain[-1]) if chain[-1].stage else Edges(nowhere, nowhere, np.zeros(0))
        return cls(stages, chain, edges, edges.carrying(forward.values), through)

    @classmethod
    def backward(
        cls,
        stages: Stages,
        forward: Forward,
        gradients: list[Floats],
        neuron: Neuron,
        start: Neuron,
        through: int | None,
    ) -> "Sum":
        """Only the layers up to the `start` send gradient back."""
        chain = [neuron]
        while True:
            every = edges_out(forward, chain[-1])
            sends = every.stages <= start.stage
            edges = Edges(every.stages[sends], every.ends[sends], every.weights[sends])
            onward = len(edges.ends) == 1 and edges.stages[0] < start.stage
            if not onward or not isinstance(stages.layer(edges.stages[0]), PASSES_ON):
                return cls(stages, chain, edges, edges.carrying(gradients), through)
            chain.append(Neuron(int(edges.stages[0]), int(edges.ends[0])))

    def window(self) -> Ints:
        """The edges of the open subtotal, laid out as their far ends lie in their map."""
        own = np.flatnonzero(self.map_of == self.open)
        if self.edges.window:
            return own.reshape(self.edges.window, order="F")
        stage = self.maps[self.open, 0]
        if self.stages.is_flat(stage):
            return own
        *along, _ = np.unravel_index(self.edges.ends[own], self.stages.shape(stage), order="F")
        sizes = [len(np.unique(each)) for each in along]
        return own.reshape(sizes, order="F") if prod(sizes) == len(own) else own

    def _far_maps(self) -> Ints:
        """Each edge's stage and channel. A flat stage counts as one map, and padding lies in its window's."""
        stages, ends, _, window, _ = self.edges
        sizes = np.ones(len(ends), np.int64)
        for k in np.unique(stages):
            shape = self.stages.shape(k)
            sizes[stages == k] = prod(shape if self.stages.is_flat(k) and not window else shape[:-1])
        if not window:
            return np.column_stack([stages, ends // sizes])
        depth, (stage, number) = len(ends) // prod(window), self.chain[-1]
        groups = len(self.stages.layer(stage).maps_in) // depth
        first = number * groups // self.stages.network.sizes[stage] * depth
        return np.column_stack([stages, first + np.arange(depth).repeat(prod(window))])
