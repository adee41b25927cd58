"""The network under construction, and where each of a file's tensors lies in it.

Reshaping or transposing a tensor makes no layer: it rearranges a table of neuron numbers. When a layer
reads the tensor, that table says which order is meant, so none is ever guessed.
"""

from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Ints, Shape, as_shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.activations import Identity
from lcnn_viz.nn.channels import ChannelShuffle, TakeChannels
from lcnn_viz.nn.flatten import Flatten, Reshape, read_in
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.maps import Maps, Vector, neuron_count, numbered
from lcnn_viz.nn.model import Model
from lcnn_viz.nn.network import Network, Node
from lcnn_viz.nn.onnx_node import ACROSS_BATCH

Array = NDArray[Any]
ANY_BATCH = 13  # Stands for an open batch size. With 1, a step across the examples would go unseen.
LIKELY_ORDERS = ("pytorch", "keras", "paper")


@dataclass(frozen=True, eq=False)
class Value:
    """One example of a tensor: a stage's maps, with channels first or last, unless they have been `moved`."""

    stage: int
    maps: Maps
    last: bool = False
    moved: Ints | None = None
    flattened_by: str | None = None  # The name of the node, if it was one that flattens.

    @property
    def flat(self) -> bool:
        return isinstance(self.maps[0], Vector)

    @property
    def shape(self) -> Shape:
        if self.moved is not None:
            return self.moved.shape
        if self.flat:
            return tuple(self.maps[0])
        return (*self.maps[0], len(self.maps)) if self.last else (len(self.maps), *self.maps[0])

    @property
    def cells(self) -> Ints:
        """The neuron at each cell."""
        if self.moved is not None:
            return self.moved
        return np.arange(self.maps[0][0]) if self.flat else numbered(self.maps, self.last)

    def map_axis(self, axis: int) -> int | None:
        """Which axis of the maps an axis of the batch is. None for the channels."""
        rank = len(self.shape)
        if (axis := range(rank + 1)[axis]) == 0:
            raise InputError(ACROSS_BATCH)
        return None if axis == (rank if self.last else 1) else axis - (1 if self.last else 2)


class Builder:
    def __init__(self, shape: Shape, batch: int, last: bool, dtype: type) -> None:
        """A batch of 0 is one of any size."""
        limits.RANK.check(len(as_shape(shape)), "The input")
        limits.CELLS.check(prod(shape), "The input")
        self.batch, self.any_batch, self.last, self.dtype = batch or ANY_BATCH, not batch, last, dtype
        self.name = ""  # New layers take this name.
        self.shape = shape if last else (*shape[1:], shape[0])
        self.nodes: list[Node] = []
        self.parameters: Array = np.zeros(0, dtype)
        self.statistics: list[list[Array]] = []
        self.neurons = self.numbers = 0
        if len(shape) > 1:
            limits.NETWORK_FILTERS.check(self.shape[-1], "The input")
            self.input = Value(0, (self.shape[:-1],) * self.shape[-1], last)
        else:
            self.input = self.add(Flatten(), Value(0, (shape,)))

    def add(
        self, layer: Layer, *reads: Value, weights: tuple[Array, ...] = (), statistics: tuple[Array, ...] = ()
    ) -> Value:
        """The result is laid out as the first value that it reads."""
        limits.LAYERS.check(len(self.nodes) + 1, "The network")
        layer.attach(*(each.maps for each in reads))
        self.neurons += neuron_count(layer.maps_out)
        limits.NETWORK_NEURONS.check(self.neurons, "The network")
        wanted = [*map(prod, layer.weight_shapes), *map(np.size, layer.first_statistics())]
        if [each.size for each in (*weights, *statistics)] != wanted:
            raise InputError("Its weights do not fit its input. Check the input's size and layout.")
        self.nodes.append(Node(layer, [each.stage for each in reads], self.name))
        for array in weights:
            self._append(array)
        self.statistics.append(list(statistics))
        return replace(reads[0], stage=len(self.nodes), maps=layer.maps_out)

    def _append(self, weights: Array) -> None:
        """The vector grows in place, so a large file's weights are never held twice."""
        first = len(self.parameters)
        limits.NETWORK_PARAMETERS.check(first + weights.size, "The network")
        self.parameters.resize(first + weights.size, refcheck=False)
        self.parameters[first:].reshape(weights.shape)[...] = weights

    def allow(self, numbers: int) -> None:
        """Call it before making an array that a file asks for."""
        self.numbers += numbers
        limits.MODEL_NUMBERS.check(self.numbers, "The model")

    def arranged(self, value: Value, last: bool = False) -> Value:
        """The same tensor as plain maps, with its channels first or last. That may take a new layer."""
        if same := self._already(value, last):
            return same
        cells, plain = value.cells, Value(value.stage, value.maps, last)
        for order in LIKELY_ORDERS:
            if cells.ndim == 1:
                if np.array_equal(read_in(order, value.maps), cells):
                    flat = self.add(Flatten(order), plain)
                    if value.flattened_by is not None:
                        self.nodes[-1] = replace(self.nodes[-1], name=value.flattened_by)
                    return flat
                continue
            layer = Reshape(
                cells.shape[:-1] if last else cells.shape[1:], cells.shape[-1 if last else 0], order
            )
            layer.attach(value.maps)
            if np.array_equal(layer.origins[numbered(layer.maps_out, last)], cells):
                return self.add(layer, plain)
        if shuffle := _channel_order(plain, cells):
            return self.add(shuffle, plain)
        raise InputError("Its input's axes are shuffled in a way that no layer here can follow.")

    def flat_if_flattened(self, value: Value) -> Value:
        """A flattening that is still to be made comes before the next layer, as the model has them."""
        return self.arranged(value) if value.flattened_by is not None and len(value.shape) == 1 else value

    def settled(self, value: Value) -> Value:
        """The same, in whichever layout it already has. Else the file's, unless its channels come first."""
        layouts = (self._already(value, last) for last in (value.last, not value.last))
        first = not value.flat and value.shape[0] == len(value.maps) != value.shape[-1]
        return next(filter(None, layouts), None) or self.arranged(value, self.last and not first)

    def lies_last(self, value: Value) -> bool:
        """Whether the tensor is plain maps with their channels last."""
        return not value.flat and self._already(value, True) is not None

    def _already(self, value: Value, last: bool) -> Value | None:
        plain = Value(value.stage, value.maps, last)
        unmoved = value.moved is None and value.last == last
        return (
            plain
            if unmoved or (plain.shape == value.shape and np.array_equal(plain.cells, value.cells))
            else None
        )

    def model(self, name: str, output: Value) -> Model:
        if len(output.shape) == 1:
            output = self.arranged(output)
        if not self.nodes or output.stage != len(self.nodes):
            output = self.add(Identity(), output)
        channels = len(self.shape) > 1
        network = Network(self.shape, self.nodes, channels=channels, dtype=self.dtype)
        network.parameters = self.parameters
        network.statistics = network.like_statistics(self.statistics)
        for path, layer, weights, statistics in zip(
            network.names, network.layers, network.weights, network.statistics, strict=True
        ):
            if not all(np.isfinite(each).all() for each in weights + statistics):
                raise InputError(
                    f'The {layer.title} layer "{path}" has weights that are not finite. Train it again.'
                )
        layout = ("channels last" if self.last else "channels first") if channels else "network"
        return Model(name, network, layout, output_order=output.cells)


def _channel_order(plain: Value, cells: Ints) -> Layer | None:
    """The layer that gives these cells, if they are whole channels in another order."""
    if cells.shape != plain.shape:
        return None
    before, after = (np.moveaxis(each, -1, 0) if plain.last else each for each in (plain.cells, cells))
    order = after.reshape(len(after), -1)[:, 0] // before[0].size
    if not np.array_equal(before[order], after):
        return None
    for groups in (n for n in range(2, len(order)) if len(order) % n == 0):
        if np.array_equal(np.arange(len(order)).reshape(groups, -1).T.ravel(), order):
            return ChannelShuffle(groups)
    return TakeChannels(order.tolist())
