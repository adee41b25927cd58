"""Layers that join several stages. `Node(layer, reads)` says which."""

from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from math import prod

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.flatten import Rearrangement
from lcnn_viz.nn.layer import Box, Layer, Stage, Weights
from lcnn_viz.nn.maps import Maps, Vector, maps_text, neuron_count, one_block


class Arithmetic(Layer):
    """Cell by cell. A stage with one channel, or one cell on an axis, is repeated there (broadcasting)."""

    def connect(self, maps: Maps) -> Maps:
        if len(self.parts) < 2:
            raise InputError("It needs two stages or more. Say which it reads, as in (-1, -3).")
        self.shapes = [(len(part), *one_block(part, self.title).shape[::-1]) for part in self.parts]
        ranks = set(map(len, self.shapes))
        sizes = [set(each) - {1} for each in zip(*self.shapes, strict=False)]
        if len(ranks) > 1 or any(len(each) > 1 for each in sizes):
            raise InputError(
                f"It gets {' and '.join(map(maps_text, self.parts))}. Give them the same size, or 1, "
                "in channels and on each axis."
            )
        self.shape = tuple(max(each, default=1) for each in sizes)
        self.rows = [slice(*ends) for ends in pairwise(accumulate(map(prod, self.shapes), initial=0))]
        return self.parts[0] if self.shape == self.shapes[0] else (self.shape[:0:-1],) * self.shape[0]

    def operands(self, inputs: Floats) -> list[Floats]:
        return [inputs[rows].reshape(*shape, -1) for rows, shape in zip(self.rows, self.shapes, strict=True)]

    def gathered(self, gradients: list[Floats]) -> Floats:
        """The inputs' gradient, from each operand's at the outputs. A repeated cell gets the sum."""
        sums = []
        for gradient, shape in zip(gradients, self.shapes, strict=True):
            repeated = tuple(axis for axis, n in enumerate(shape) if n != self.shape[axis])
            sums.append((gradient.sum(repeated) if repeated else gradient).reshape(prod(shape), -1))
        return np.concatenate(sums)

    def sources(self, neurons: Ints) -> Ints:
        chosen = np.bincount(neurons, minlength=prod(self.shape)).astype(np.float64)
        return np.flatnonzero(self.gathered([chosen.reshape(*self.shape, 1)] * len(self.parts)))

    def reach(self, box: Box) -> Box | None:
        return box if len({shape[1:] for shape in self.shapes}) == 1 else None


class Add(Arithmetic):
    title = "sum"
    adds_up = True

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return reduce(np.add, self.operands(inputs)).reshape(-1, inputs.shape[1]), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        """Each term gets the whole gradient."""
        return self.gathered([gradient.reshape(*self.shape, -1)] * len(self.parts))


class Multiply(Arithmetic):
    title = "product"

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return reduce(np.multiply, self.operands(inputs)).reshape(-1, inputs.shape[1]), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        """Each factor gets the gradient times the other factors."""
        factors, arriving = self.operands(stage.inputs), gradient.reshape(*self.shape, -1)
        return self.gathered(
            [reduce(np.multiply, factors[:k] + factors[k + 1 :], arriving) for k in range(len(factors))]
        )


@dataclass(eq=False)
class Concatenate(Rearrangement):
    """One stage's channels after another's, or with `axis` (from 0) their maps end to end."""

    title = "concatenation"
    axis: int | None = None

    def connect(self, maps: Maps) -> Maps:
        if self.axis is None:
            flat = all(isinstance(shape, Vector) for shape in maps)
            return (Vector([neuron_count(maps)]),) if flat else maps
        self.blocks, axis = [one_block(part, self.title) for part in self.parts], self.axis
        if not all(axis in range(len(block.shape)) for block in self.blocks):
            raise InputError(f"The maps have no axis {axis!r:.20}. Axes count from 0.")
        if len({(b.channels, b.shape[:axis], b.shape[axis + 1 :]) for b in self.blocks}) > 1:
            raise InputError(
                f"It gets {' and '.join(map(maps_text, self.parts))}. They may differ on axis {axis} only."
            )
        limits.NETWORK_NEURONS.check(neuron_count(maps), "It")
        shape = list(maps[0])
        shape[axis] = sum(block.shape[axis] for block in self.blocks)
        return (tuple(shape),) * len(self.parts[0])

    @cached_property
    def origins(self) -> Ints | None:
        if self.axis is None:
            return None
        firsts = accumulate((block.neurons.stop for block in self.blocks), initial=0)
        numbered = [
            b.of(first + np.arange(b.neurons.stop)) for b, first in zip(self.blocks, firsts, strict=False)
        ]
        return np.concatenate(numbered, axis=-2 - self.axis).ravel()

    def reach(self, box: Box) -> Box | None:
        return box if len({*self.maps_in, *self.maps_out}) == 1 else None
