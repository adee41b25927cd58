"""A graph of layers. Its stages are numbered: 0 is the input, and k is what layer k makes."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise
from math import prod
from operator import add
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Mask, Shape, as_shape, as_tensor
from lcnn_viz.core.checks import seeded
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.layer import Layer, Weights
from lcnn_viz.nn.losses import Loss, SoftmaxCrossEntropy
from lcnn_viz.nn.maps import Maps, channel_count, distinct, neuron_count
from lcnn_viz.nn.opaque import Opaque


@dataclass(frozen=True)
class Node:
    """A layer with the stages that it reads. A negative number counts back, so −1 is the one before."""

    layer: Layer
    reads: Sequence[int] = (-1,)
    name: str = ""


class Graph:
    """Layers, the stages that each reads, and their weights. A Network is a Graph that can be run."""

    def __init__(
        self,
        shape: Sequence[int],
        layers: Sequence[Layer | Node],
        loss: Loss | None = None,
        seed: int = 0,
        *,
        channels: bool | None = None,
        dtype: DTypeLike = np.float64,
    ) -> None:
        self.shape, self.loss, self.dtype = as_shape(shape), loss or SoftmaxCrossEntropy(), np.dtype(dtype)
        nodes = [each if isinstance(each, Node) else Node(each) for each in layers]
        if not nodes or not all(isinstance(node.layer, Layer) for node in nodes):
            raise InputError("Give the layers as a list, as in [Convolution(4), ReLU(), Dense(10)].")
        if self.dtype not in (np.float32, np.float64):
            raise InputError(f"The number type is {self.dtype}. Use float32 or float64.")
        limits.LAYERS.check(len(nodes), "The network")
        limits.RANK.check(len(self.shape), "The input")
        limits.CELLS.check(prod(self.shape), "The input")
        self._random = seeded(seed)
        self._borrowed: list[list[Floats]] = []
        self.layers = [replace(node.layer) for node in nodes]  # Copies, so that networks can share a list.
        self.names = [node.name for node in nodes]
        self.channels = _has_channels(self.shape, self.layers) if channels is None else bool(channels)
        self.maps = [_input_maps(self.shape, self.channels)]  # Of each stage.
        self.sizes = [prod(self.shape)]
        self.reads: list[Shape] = []  # Of each layer.
        # The same, each with its rows of the layer's inputs.
        self.parts_read: list[list[tuple[int, slice]]] = []
        self.work = self.parameter_count = 0
        for number, (layer, node) in enumerate(zip(self.layers, nodes, strict=True), 1):
            try:
                self._attach(layer, _stages_read(node.reads, number))
            except InputError as error:
                raise InputError(f"Layer {number}, {node.name or layer.title}: {error}") from None
        self.output_count = self.sizes[-1]
        # Of each layer. A PyTorch module has its own, in which shared weights count once.
        self.parameter_counts = [layer.parameter_count for layer in self.layers]
        self.statistics = [
            [each.astype(self.dtype) for each in layer.first_statistics()] for layer in self.layers
        ]

    def _attach(self, layer: Layer, reads: Shape) -> None:
        layer.attach(*(self.maps[k] for k in reads))
        self.reads.append(reads)
        ends = pairwise(accumulate((self.sizes[k] for k in reads), initial=0))
        self.parts_read.append([(k, slice(*rows)) for k, rows in zip(reads, ends, strict=True)])
        self.maps.append(layer.maps_out)
        self.sizes.append(neuron_count(layer.maps_out))
        self.work += layer.work
        self.parameter_count += layer.parameter_count
        limits.NETWORK_FILTERS.check(len(layer.maps_out), "It")
        limits.NETWORK_NEURONS.check(sum(self.sizes), "The network")
        limits.NETWORK_WORK.check(self.work, "The network")
        limits.NETWORK_PARAMETERS.check(self.parameter_count, "The network")

    def check_own_layers(self, done: str) -> None:
        """Refuse a network with an opaque layer. `done` is what cannot be done to it, as in "saved"."""
        for name, layer in zip(self.names, self.layers, strict=True):
            if isinstance(layer, Opaque):
                raise InputError(
                    f'The network cannot be {done} here, since only PyTorch can run its layer "{name}" '
                    f"({layer.title}). Replace that layer, or do this in PyTorch."
                )

    def check_trainable(self) -> None:
        self.check_own_layers("trained")
        for name, layer, count in zip(self.names, self.layers, self.parameter_counts, strict=True):
            if count != layer.parameter_count:
                raise InputError(
                    f'The network cannot be trained here, since the weights of its layer "{name}" are '
                    "shared, fixed or computed in PyTorch. Give it plain weights, or train it in PyTorch."
                )

    @cached_property
    def parameters(self) -> Floats:
        """They are drawn when first needed, so a network that is given its weights never pays for that."""
        drawn = (layer.first_weights(self._random) for layer in self.layers)
        vector: Floats = np.concatenate(
            [np.zeros(0), *chain(*(self._borrowed or drawn))], axis=None, dtype=self.dtype
        )
        vector.flags.writeable = not self._borrowed
        return vector

    @cached_property
    def weights(self) -> list[list[Floats]]:
        return self._borrowed or self.split(self.parameters)

    def borrow(self, weights: list[list[Floats]], statistics: list[list[Floats]]) -> None:
        """Use each layer's arrays as they are, read-only. A large model's take long to copy into a vector."""
        for array in chain(*weights, *statistics):
            array.flags.writeable = False
        self._borrowed, self.statistics = weights, statistics

    def split(self, vector: NDArray[Any]) -> list[list[NDArray[Any]]]:
        """Views of a vector like `parameters`: for each layer, its arrays."""
        views: list[list[NDArray[Any]]] = [[] for _ in self.layers]
        for arrays, layer in zip(views, self.layers, strict=True):
            for shape in layer.weight_shapes:
                arrays.append(vector[: prod(shape)].reshape(shape))
                vector = vector[prod(shape) :]
        return views

    def like_statistics(self, arrays: Sequence[Sequence[ArrayLike]]) -> list[list[Floats]]:
        """Copies of each layer's arrays, in the shapes and the number type of its `statistics`."""
        return [
            [np.array(new, self.dtype).reshape(old.shape) for old, new in zip(*pair, strict=True)]
            for pair in zip(self.statistics, arrays, strict=True)
        ]

    def with_parameters(
        self, parameters: ArrayLike, statistics: Sequence[Sequence[ArrayLike]] | None = None
    ) -> Self:
        """The same layers with a copy of other weights, and of other running statistics if given."""
        other = copy(self)
        other.statistics = self.like_statistics(self.statistics if statistics is None else statistics)
        other._random, other._borrowed = copy(self._random), []
        other.parameters = np.array(parameters, self.dtype)
        count = sum(layer.parameter_count for layer in self.layers)
        if other.parameters.shape != (count,):
            raise InputError(
                f"The network has {count:,} parameters, not {other.parameters.size:,}. "
                "Give one number for each, as a vector."
            )
        other.weights = self.split(other.parameters)
        vars(other).pop("steps", None)
        return other

    def with_dtype(self, dtype: DTypeLike) -> Self:
        """The same network in float32 or float64. Training is faster in float32."""
        nodes = list(map(Node, self.layers, self.reads, self.names))
        other = type(self)(self.shape, nodes, self.loss, channels=self.channels, dtype=dtype)
        other.parameter_counts, other.parameter_count = self.parameter_counts, self.parameter_count
        return other.with_parameters(self.parameters, self.statistics)

    @cached_property
    def steps(self) -> list[tuple[Layer, Weights, Shape]]:
        """Each layer with its arrays, and the stages that it reads."""
        return list(zip(self.layers, map(add, self.weights, self.statistics), self.reads, strict=True))

    def switched_off(self, stage: int, channels: Sequence[int]) -> Mask:
        """The neurons of these channels."""
        if stage not in range(len(self.maps)):
            raise InputError(f"There is no stage {stage!r:.20}. Pick one from 0 to {len(self.layers)}.")
        maps = self.maps[stage]
        if not all(each in range(channel_count(maps)) for each in channels):
            raise InputError(
                f"Stage {stage} has the channels 0 to {channel_count(maps) - 1}. Pick among those."
            )
        chosen = np.isin(np.arange(channel_count(maps)), list(channels))
        return chosen.repeat(list(map(prod, maps))) if len(chosen) == len(maps) else chosen

    def neurons_of(self, inputs: ArrayLike) -> Floats:
        """One tensor or a batch, checked and numbered."""
        batch = as_tensor(inputs)
        if batch.shape == self.shape:
            batch = batch[None]
        if batch.shape[1:] != self.shape:
            raise InputError(
                f"The input is {shape_text(batch.shape)}, but the network is for {shape_text(self.shape)}."
            )
        return np.ascontiguousarray(batch.T, self.dtype).reshape(-1, len(batch))

    def tensors_of(self, neurons: Floats) -> Floats:
        """It undoes `neurons_of`, and always gives a batch."""
        return neurons.reshape(*self.shape[::-1], -1).T

    def receptive_field(self, stage: int, neurons: ArrayLike) -> list[Ints]:
        """For each stage up to this one, the neurons that these depend on. All count from 0."""
        field = [np.zeros(0, np.int64)] * stage + [np.unique(np.asarray(neurons, np.int64))]
        for number in range(stage, 0, -1):
            sources = self.layers[number - 1].sources(field[number])
            for k, rows in self.parts_read[number - 1]:
                found = sources[(sources >= rows.start) & (sources < rows.stop)] - rows.start
                field[k] = distinct(np.concatenate([field[k], found])) if field[k].size else found
        return field


def _has_channels(shape: Shape, layers: Sequence[Layer]) -> bool:
    if len(shape) != 3 or shape[-1] not in (1, 3):
        return False
    return next((seen for layer in layers if (seen := layer.sees_channels(shape)) is not None), False)


def _input_maps(shape: Shape, channels: bool) -> Maps:
    if not channels:
        return (shape,)
    if len(shape) < 2:
        raise InputError("An input with channels needs an axis to slide along too, as in (24, 1).")
    limits.NETWORK_FILTERS.check(shape[-1], "The input")
    return (shape[:-1],) * shape[-1]


def _stages_read(reads: Sequence[int], number: int) -> Shape:
    given = tuple(reads) if np.iterable(reads) else ()
    if not given or not all(isinstance(k, int | np.integer) and -number <= k < number for k in given):
        raise InputError(
            f"It reads {reads!r:.40}. Give a list of earlier stages, from 0 (the input) to {number - 1}."
        )
    limits.LAYERS.check(len(given), "What it reads")
    return tuple(int(k) % number for k in given)
