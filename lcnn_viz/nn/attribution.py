"""Why this answer? Which parts of an input one neuron depends on, and which inputs excite one filter."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from math import ceil
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.maps import tensor_shape
from lcnn_viz.nn.network import Network, Off
from lcnn_viz.nn.summary import reach_back
from lcnn_viz.work.jobs import Work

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


def occlusion(network: Network, tensor: Floats, patches: Patches, neuron: Neuron, off: Off) -> Work[Floats]:
    """The neuron's value with each patch of the input set to 0 (Zeiler and Fergus, 2014)."""
    blocks, found = patches.blocks(), []
    for done, block in enumerate(blocks):
        yield done / len(blocks)
        covered = tensor.copy()
        covered[block] = 0
        found.append(network.run(_column(covered), off).values[neuron.stage][neuron.number, 0])
    return np.reshape(found, list(map(len, patches.starts)))


class Excitement(NamedTuple):
    value: float
    example: int
    field: Block


def most_exciting(
    network: Network, tensors: Sequence[Floats], stage: int, channel: int, count: int, off: Off
) -> Work[list[Excitement]]:
    """The cells at which one channel is largest, with their receptive fields. Near neighbours count once."""
    shape, whole, found = tensor_shape(network.maps[stage]), np.array(network.maps[0][0]), []
    for example, tensor in enumerate(tensors):
        yield example / len(tensors)
        values = network.run(_column(tensor), off).values[stage][:, 0].reshape(shape, order="F")
        rest = np.array(values[..., channel])
        for _ in range(ceil(2 * count / len(tensors))):
            cell = np.array(np.unravel_index(rest.argmax(), rest.shape), np.int64)
            box = reach_back(network, stage, np.array([cell, cell])).get(0) if cell.size else None
            low, high = (0 * whole, whole - 1) if box is None else box.clip(0, whole - 1)
            found.append(Excitement(float(rest.max()), example, tuple(map(slice, low, high + 1))))
            if box is None:
                break
            near = np.ceil((box[1] - box[0] + 1) / 2 * rest.shape / whole).astype(np.int64)
            rest[tuple(map(slice, (cell - near).clip(0), cell + near + 1))] = -np.inf
    return sorted((each for each in found if each.value > -np.inf), key=lambda each: -each.value)[:count]


def _column(tensor: Floats) -> Floats:
    return tensor.reshape(-1, 1, order="F")
