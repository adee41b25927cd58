"""Why this answer? Which parts of an input one neuron depends on, and which inputs excite one filter."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from math import ceil
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask, Shape
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.lean_pass import chunks, values_at
from lcnn_viz.nn.maps import tensor_shape
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.passes import Forward
from lcnn_viz.nn.summary import reach_back
from lcnn_viz.work.jobs import Work, as_share

PATCHES_PER_AXIS = 15, 7, 4  # At ranks 1, 2 and 3. Each patch costs a pass.
Block = tuple[slice, ...]


class GradCam(NamedTuple):
    """Selvaraju and others, 2017."""

    weights: Floats  # α: the mean gradient of each map.
    terms: Floats  # α times each map.
    heat: Floats  # Their sum, where it is above 0.


def grad_cam(maps: Floats, gradients: Floats) -> GradCam:
    """Both have their channels last."""
    weights = gradients.mean(axis=tuple(range(maps.ndim - 1)))
    return GradCam(weights, terms := maps * weights, terms.sum(axis=-1).clip(0))


def stretched(values: Floats, shape: Shape) -> Floats:
    """To another size, along straight lines between the middles of the cells."""
    for axis, (old, new) in enumerate(zip(values.shape, shape, strict=True)):
        places = (np.arange(new) + 0.5) * old / new - 0.5
        values = np.apply_along_axis(partial(np.interp, places, np.arange(old)), axis, values)
    return values


class Patches(NamedTuple):
    """A grid of patches over an input: where they start on each axis, and their size."""

    starts: list[Ints]
    size: Shape

    @classmethod
    def over(cls, shape: Shape, percent: int) -> "Patches":
        """
        >>> Patches.over((28, 28), 25).starts[0]
        array([ 0,  4,  7, 10, 14, 18, 21])
        """
        size = tuple(ceil(n * percent / 100) for n in shape)
        count = PATCHES_PER_AXIS[len(shape) - 1] if len(shape) <= len(PATCHES_PER_AXIS) else 2
        evenly = (np.linspace(0, n - side, count) for n, side in zip(shape, size, strict=True))
        return cls([np.unique(each.round().astype(np.int64)) for each in evenly], size)

    def blocks(self) -> list[Block]:
        """In reading order."""
        axes = zip(self.starts, self.size, strict=True)
        return list(product(*([slice(first, first + side) for first in firsts] for firsts, side in axes)))

    def spread(self, values: Floats, shape: Shape) -> Floats:
        """For each cell of the input, the mean over the patches that cover it."""
        total, count = np.zeros(shape), np.zeros(shape)
        for block, value in zip(self.blocks(), values.flat, strict=True):
            total[block] += value
            count[block] += 1
        return np.asarray(total / count.clip(1))


class Covered(NamedTuple):
    """For each patch: one neuron's value, and which neuron of its stage is highest."""

    values: Floats
    winners: Ints


def occlusion(forward: Forward, tensor: Floats, patches: Patches, neuron: Neuron) -> Work[Covered]:
    """A pass with each patch of the input set to 0 (Zeiler and Fergus, 2014).

    `tensor` is the input of the pass `forward`, with its channels last.
    """
    network, blocks = forward.network, patches.blocks()
    uncovered = forward.values[neuron.stage][:, 0]
    found, winners = (
        np.full(len(blocks), each) for each in (float(uncovered[neuron.number]), uncovered.argmax())
    )
    telling = np.flatnonzero([tensor[block].any() for block in blocks])  # The others are blank already.
    for chunk in chunks(network, len(telling)):
        covered, numbers = np.repeat(tensor[..., None], len(chunk), axis=-1), telling[chunk]
        for column, number in enumerate(numbers):
            covered[..., column][blocks[number]] = 0
        work = values_at(network, covered.reshape(-1, len(chunk), order="F"), neuron.stage, forward.off)
        values = yield from as_share(work, chunk.start, len(chunk), len(telling))
        found[numbers], winners[numbers] = values[neuron.number], values.argmax(axis=0)
    shape = list(map(len, patches.starts))
    return Covered(found.reshape(shape), winners.reshape(shape))


class Excitement(NamedTuple):
    value: float
    example: int
    field: Block


def most_exciting(
    network: Network,
    inputs: Callable[[range], Floats],
    examples: int,
    channel: Neuron,
    count: int,
    off: Mapping[int, Mask],
) -> Work[list[Excitement]]:
    """The cells at which one channel is largest, with their receptive fields. Near neighbours count once.

    `inputs` gives the input neurons of a run of the examples, so only a few are ever held.
    """
    stage, shape = channel.stage, tensor_shape(network.maps[channel.stage])
    each, found = ceil(2 * count / examples), []
    for chunk in chunks(network, examples):
        work = values_at(network, inputs(chunk), stage, off)
        values = yield from as_share(work, chunk.start, len(chunk), examples)
        maps = values.reshape(*shape, -1, order="F")[..., channel.number, :]
        highest = np.argsort(-maps.reshape(-1, len(chunk)).max(axis=0), kind="stable")[:count]
        for column in highest.tolist():
            found += peaks(network, stage, maps[..., column], chunk[column], each)
        found = sorted(found, key=lambda each: -each.value)[:count]
    return found


def peaks(network: Network, stage: int, one_map: Floats, example: int, count: int) -> list[Excitement]:
    """Up to `count` of a map's largest cells. Those within half a receptive field of one are passed over."""
    rest, sizes, found = np.array(one_map), np.array(network.maps[0][0]), list[Excitement]()
    while len(found) < count and rest.max() > -np.inf:
        cell = np.array(np.unravel_index(rest.argmax(), rest.shape), np.int64)
        box = reach_back(network, stage, np.array([cell, cell])).get(0) if cell.size else None
        if box is None:
            return [Excitement(float(rest.max()), example, tuple(slice(0, n) for n in sizes))]
        low, high = box.clip(0, sizes - 1)
        found.append(Excitement(float(rest.max()), example, tuple(map(slice, low, high + 1))))
        near = np.ceil((box[1] - box[0] + 1) / 2 * rest.shape / sizes).astype(np.int64)
        rest[tuple(map(slice, (cell - near).clip(0), cell + near + 1))] = -np.inf
    return found
