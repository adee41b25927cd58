"""Layers that join several stages. `Node(layer, reads)` says which."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from math import prod
from string import ascii_lowercase

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.nn.arguments import Argument, Fixed, Number
from lcnn_viz.nn.calls import (
    Arriving,
    Call,
    Signature,
    function,
)
from lcnn_viz.nn.explaining import (
    Edges,
    Equation,
    Form,
    Role,
    Words,
)
from lcnn_viz.nn.flatten import Rearrangement
from lcnn_viz.nn.layer import Box, Layer, Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import Maps, Vector, maps_text, neuron_count, one_block
from lcnn_viz.nn.normalization import Scale, constant_of


class Arithmetic(Layer):
    """Cell by cell. A stage with one channel, or one cell on an axis, is repeated there (broadcasting)."""

    role = Role.JOINING
    keeps_channels = True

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

    @abstractmethod
    def slopes(self, operands: Floats) -> Floats:
        """Entry [part, output] is the slope of that part's edge, given that entry of the operands."""

    def edges_into(self, stage: Stage, outputs: Ints) -> Edges:
        inputs = np.array([each.flat[outputs] for each in self._inputs_read()])
        slopes = self.slopes(stage.inputs[inputs, 0])
        return Edges(inputs.T.ravel(), outputs.repeat(len(self.parts)), slopes.T.ravel())

    def edges_from(self, stage: Stage, inputs: Ints) -> Edges:
        fed = reduce(np.logical_or, (np.isin(each, inputs) for each in self._inputs_read()))
        edges = self.edges_into(stage, np.flatnonzero(fed))
        return edges.keep(np.isin(edges.inputs, inputs)).by_input()

    @property
    def edge_count(self) -> int:
        return len(self.parts) * prod(self.shape)

    def _inputs_read(self) -> list[Ints]:
        """For each part, the input that every output reads."""
        return [
            np.broadcast_to(np.arange(rows.start, rows.stop).reshape(shape), self.shape)
            for rows, shape in zip(self.rows, self.shapes, strict=True)
        ]


class Add(Arithmetic):
    title = "sum"
    link = LinkSpelling("add")
    pytorch = (function("add iadd radd", other=Argument(), alpha=Fixed(1)),)
    form = Form.SUM
    adds_up = True

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return reduce(np.add, self.operands(inputs)).reshape(-1, inputs.shape[1]), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        """Each term gets the whole gradient."""
        return self.gathered([gradient.reshape(*self.shape, -1)] * len(self.parts))

    def slopes(self, operands: Floats) -> Floats:
        return np.ones_like(operands)

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return Equation("{terms}", term="{x}")

    @property
    def words(self) -> Words:
        return Words(
            "A skip connection: earlier maps are added, cell by cell.",
            "Back through a sum: each term gets the whole gradient.",
            "∂ of the sum",
        )

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        return Made(cls() if len(call.reads) == 2 else Scale(1.0, constant_of(call)))

    def line(self, notation: Notation) -> str:
        return " + ".join(ascii_lowercase[: len(self.parts)])


class Subtract(Arithmetic):
    """The first stage less the second."""

    title = "difference"
    form = Form.SUM
    link = LinkSpelling("sub")
    pytorch = (function("sub isub subtract rsub", other=Argument(), alpha=Fixed(1)),)

    def connect(self, maps: Maps) -> Maps:
        if len(self.parts) != 2:
            raise InputError("It needs two stages. Say which it reads, as in (-1, -3).")
        return super().connect(maps)

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        first, second = self.operands(inputs)
        return (first - second).reshape(-1, inputs.shape[1]), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        arriving = gradient.reshape(*self.shape, -1)
        return self.gathered([arriving, -arriving])

    def slopes(self, operands: Floats) -> Floats:
        return np.ones_like(operands) * [[1], [-1]]

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return Equation("{terms}", term="{x}", joint=" − ")

    @property
    def words(self) -> Words:
        return Words(
            "A difference: one stage's maps are taken from another's, cell by cell.",
            "Back through a difference: the first term gets the gradient, and the second its negative.",
        )

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        if len(call.reads) == 2 and call.family != "rsub":
            return Made(cls())
        comes_first = isinstance(call["input"], Arriving) != (call.family == "rsub")
        return Made(Scale(1.0, -constant_of(call)) if comes_first else Scale(-1.0, constant_of(call)))

    def line(self, notation: Notation) -> str:
        return "a - b"


class Multiply(Arithmetic):
    title = "product"
    link = LinkSpelling("mul")
    pytorch = (function("mul imul rmul multiply", other=Argument()),)
    form = Form.FUNCTION

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return reduce(np.multiply, self.operands(inputs)).reshape(-1, inputs.shape[1]), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        """Each factor gets the gradient times the other factors."""
        factors, arriving = self.operands(stage.inputs), gradient.reshape(*self.shape, -1)
        return self.gathered(
            [reduce(np.multiply, factors[:k] + factors[k + 1 :], arriving) for k in range(len(factors))]
        )

    def slopes(self, operands: Floats) -> Floats:
        return np.array([np.delete(operands, part, axis=0).prod(axis=0) for part in range(len(operands))])

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return Equation("{terms}", term="{x}", joint="·")

    @property
    def words(self) -> Words:
        return Words(
            "A gate: maps are multiplied, cell by cell.",
            "Back through a product: each factor gets the gradient times the other.",
            "other factor·∂",
        )

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        return Made(cls() if len(call.reads) == 2 else Scale(constant_of(call)))

    def line(self, notation: Notation) -> str:
        return " * ".join(ascii_lowercase[: len(self.parts)])


@dataclass(eq=False)
class Concatenate(Rearrangement):
    """One stage's channels after another's, or with `axis` (from 0) their maps end to end."""

    title = "concatenation"
    link = LinkSpelling("cat")
    pytorch = (Signature("cat concat concatenate", tensors=Argument(), dim=Number(0)),)
    role = Role.JOINING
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

    @property
    def short_title(self) -> str:
        return "join"

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        if not isinstance(call["tensors"], tuple) or len(call.reads) != len(call["tensors"]):
            raise InputError("It joins a constant to what the network computes.")
        dim = call["dim"] % (len(call.shape) + 1) if call.shape else call["dim"]
        if dim < 1:
            raise InputError("Here stages are joined along their channels. Write dim=1.")
        return Made(cls(None if dim == 1 else dim - 2))

    def line(self, notation: Notation) -> str:
        dim = 1 if self.axis is None else 2 + notation.axes(len(self.maps_in[0])).index(self.axis)
        return f"torch.cat([{', '.join(ascii_lowercase[: len(self.parts)])}], dim={dim})"
