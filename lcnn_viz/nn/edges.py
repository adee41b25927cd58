"""The edges at one neuron of a pass, in any kind of layer. An edge's weight is ∂output/∂input along it."""

from math import prod
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.nn.adaptive import AdaptiveMaxPool
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.layer import Cellwise, Layer, Stage
from lcnn_viz.nn.merging import Multiply
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.passes import Forward
from lcnn_viz.nn.pooling import MaxPool
from lcnn_viz.nn.separable import carried
from lcnn_viz.nn.softmax import Softmax
from lcnn_viz.nn.transposed import TransposedConvolution

HAS_WINNERS = MaxPool | AdaptiveMaxPool


class Neuron(NamedTuple):
    """Both count from 0."""

    stage: int
    number: int


class Edges(NamedTuple):
    """Edge e ends at neuron `ends[e]` of `stages[e]`, or on padding.

    A convolution's edges run through its `channels` in turn, and each channel's fill a `window`.
    """

    stages: Ints
    ends: Ints
    weights: Floats
    bias: float | None = None
    window: Shape = ()
    channels: range = range(0)

    def carrying(self, by_stage: list[Floats]) -> Floats:
        """The value, or the gradient, at each far end. Padding has 0."""
        found = np.zeros(len(self.ends))
        for stage in set(self.stages.tolist()):
            own = (self.stages == stage) & (self.ends != PADDING_CELL)
            found[own] = by_stage[stage][self.ends[own], 0]
        return found


NO_EDGES = Edges(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))


def edges_in(forward: Forward, neuron: Neuron) -> Edges:
    """Those that enter a neuron, in the pass's first example.

    >>> forward = Network((3,), [Convolution([[1, 10]], padding=1)]).forward([4, 5, 6])
    >>> edges = edges_in(forward, Neuron(1, 0))
    >>> edges.ends, edges.carrying(forward.values) * edges.weights
    (array([-1,  0]), array([ 0., 40.]))
    """
    if not neuron.stage:
        return NO_EDGES
    stage, number = forward.stages[neuron.stage - 1], neuron.number
    if isinstance(stage.layer, Convolution):
        inputs, weights, window, channels = _window(stage.layer, stage, number)
    else:
        inputs, window, channels = _inputs_read(stage.layer, number), (), range(0)
        weights = stage.layer.backward(stage, _only(number, stage.outputs))[inputs, 0]
    stages, ends = _located(forward.network, neuron.stage, inputs)
    return Edges(stages, ends, weights, _bias(stage, number), window, channels)


def edges_out(forward: Forward, neuron: Neuron, last: int) -> Edges:
    """Those along which a neuron gets gradient, from every layer up to the `last` that reads its stage."""
    found = [NO_EDGES[:3]]
    for reader, parts in enumerate(forward.network.parts_read[:last], 1):
        for rows in (rows for k, rows in parts if k == neuron.stage):
            ends, weights = _leaving(forward.stages[reader - 1], rows.start + neuron.number)
            found.append((np.full(len(ends), reader), ends, weights))
    stages, ends, weights = map(np.concatenate, zip(*found, strict=True))
    return Edges(stages, ends, weights)


def source_of(network: Network, neuron: Neuron) -> Neuron:
    """In a layer that makes each output from one input."""
    inputs = _inputs_read(network.layers[neuron.stage - 1], neuron.number)
    stages, ends = _located(network, neuron.stage, inputs)
    return Neuron(int(stages[0]), int(ends[0]))


def _inputs_read(layer: Layer, number: int) -> Ints:
    own = np.array([number])
    return own if isinstance(layer, Cellwise) else layer.sources(own)


def _located(network: Network, stage: int, inputs: Ints) -> tuple[Ints, Ints]:
    """The stage and the neuron that each of a layer's inputs is."""
    parts = network.parts_read[stage - 1]
    stages, starts = np.array([(k, rows.start) for k, rows in parts]).T
    part = (np.searchsorted(starts, inputs, "right") - 1).clip(0)
    return stages[part], inputs - starts[part]


def _window(layer: Convolution, stage: Stage, number: int) -> tuple[Ints, Floats, Shape, range]:
    bank, rows = next(
        own for own in zip(layer.banks, stage.weights, strict=True) if number < own[0].sops.stop
    )
    row, window = divmod(number - bank.sops.start, bank.placed.size)
    (cells,), size = bank.sliding.table(bank.placed.kept[[window]]), prod(layer.block.shape)
    if bank.copying:
        numbered = np.arange(size, dtype=np.float64).reshape(1, *layer.block.shape[::-1], 1)
        cells = carried(bank.copying, numbered).ravel()[cells].astype(np.int64)
    channels = range(first := layer.group_of(row) * layer.depth, first + layer.depth)
    inputs = np.where(cells == PADDING_CELL, PADDING_CELL, np.array(channels)[:, None] * size + cells).ravel()
    inputs[bank.placed.holes.ravel(order="F")] = PADDING_CELL
    return inputs, bank.with_holes(rows[[row]])[0, : bank.width], bank.windows.filter_shape, channels


def _bias(stage: Stage, number: int) -> float | None:
    layer = stage.layer
    if isinstance(layer, Convolution) and layer.biased:
        ends = np.cumsum(list(map(prod, layer.maps_out)))
        return float(layer.as_biases(stage.weights)[np.searchsorted(ends, number, "right")])
    if isinstance(layer, Dense | TransposedConvolution) and stage.weights[1:]:
        return float(stage.weights[1][number * len(stage.weights[1]) // len(stage.outputs), 0])
    return None


def _leaving(stage: Stage, source: int) -> tuple[Ints, Floats]:
    """The outputs that change with one input, and how fast."""
    layer = stage.layer
    if isinstance(layer, Cellwise):
        return np.array([source]), layer.backward(stage, _only(source, stage.outputs))[source]
    if isinstance(layer, HAS_WINNERS):
        won = np.flatnonzero(layer.winners(stage)[:, 0] == source)
        return won, np.ones(len(won))
    if isinstance(layer, Softmax):
        ends = layer.sources(np.array([source]))
        return ends, layer.slopes(stage.outputs[:, 0], source, ends)
    # The other layers are linear in each input, so a step of 1 measures the weights.
    low = stage.inputs[:, :1].copy() if isinstance(layer, Multiply) else np.zeros_like(stage.inputs[:, :1])
    low[source] = 0
    pair = layer.forward(np.hstack([low, low + _only(source, low)]), stage.weights)[0]
    ends = np.flatnonzero(pair[:, 1] != pair[:, 0])
    return ends, pair[ends, 1] - pair[ends, 0]


def _only(number: int, like: Floats) -> Floats:
    chosen = np.zeros_like(like)
    chosen[number] = 1
    return chosen
