"""A forward pass that keeps only what later layers still read, for work that takes many passes."""

from collections.abc import Iterator, Mapping

from lcnn_viz.core.arrays import Floats, Mask
from lcnn_viz.nn.graph import Graph
from lcnn_viz.nn.maps import stacked
from lcnn_viz.nn.passes import without
from lcnn_viz.work.jobs import Work

CHUNK_NEURONS = 200_000  # In the largest stage, for all the examples that pass together.


def chunks(network: Graph, count: int) -> list[range]:
    """So many examples, in runs that are small enough to pass together."""
    size = max(CHUNK_NEURONS // max(network.sizes), 1)
    return [range(first, min(first + size, count)) for first in range(0, count, size)]


def stages_in_turn(network: Graph, neurons: Floats, off: Mapping[int, Mask]) -> Iterator[Floats]:
    """Each stage's values, from the input on. `off` marks the neurons that are switched off.

    >>> import numpy as np
    >>> from lcnn_viz.nn import Convolution, Network, ReLU
    >>> network = Network((3,), [Convolution([[1, -2]]), ReLU()])
    >>> [each[:, 0].tolist() for each in stages_in_turn(network, np.array([[5], [2], [3]]), {})]
    [[5.0, 2.0, 3.0], [1.0, -4.0], [1.0, 0.0]]
    """
    last_reader = {k: stage for stage, reads in enumerate(network.reads, 1) for k in reads}
    alive = {0: without(off.get(0), neurons.astype(network.dtype, copy=False))}
    yield alive[0]
    steps = zip(network.layers, network.weights, network.statistics, network.reads, strict=True)
    for stage, (layer, weights, statistics, reads) in enumerate(steps, 1):
        outputs = layer.forward(stacked([alive[k] for k in reads]), weights + statistics)[0]
        alive = {k: values for k, values in alive.items() if last_reader.get(k, 0) > stage}
        alive[stage] = without(off.get(stage), outputs)
        yield alive[stage]


def values_at(network: Graph, neurons: Floats, stage: int, off: Mapping[int, Mask]) -> Work[Floats]:
    """One stage's values, in a step for each layer up to it."""
    stages = stages_in_turn(network, neurons, off)
    for done in range(stage):
        next(stages)
        yield done / stage
    return next(stages)
