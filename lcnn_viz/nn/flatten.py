"""Layers that only renumber neurons: from maps to one vector, or to maps of another shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Shape, as_shape
from lcnn_viz.core.checks import count, one_of
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.arguments import Argument, Fixed, Number
from lcnn_viz.nn.calls import (
    Call,
    Signature,
    function,
)
from lcnn_viz.nn.explaining import (
    Edges,
    Form,
    Role,
    Words,
)
from lcnn_viz.nn.layer import Layer, Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import Maps, Vector, distinct, maps_text, neuron_count, numbered, one_block

# Map after map by Lemma 2; map after map, each row by row; row by row, with all channels at each cell.
ORDERS = ("paper", "pytorch", "keras")


def read_in(order: str, maps: Maps) -> Ints:
    """The neurons of these maps, in one of the orders.

    >>> [read_in(order, ((2, 2),) * 2).tolist() for order in ORDERS]
    [[0, 1, 2, 3, 4, 5, 6, 7], [0, 2, 1, 3, 4, 6, 5, 7], [0, 4, 2, 6, 1, 5, 3, 7]]
    """
    return np.arange(neuron_count(maps)) if order == "paper" else numbered(maps, order == "keras").ravel()


class Rearrangement(Layer):
    """Each output is one input."""

    form, role = Form.SUM, Role.RENUMBERING
    copies = True

    @cached_property
    def origins(self) -> Ints | None:
        """The input neuron of each output. None if nothing moves."""
        return None

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return inputs if self.origins is None else inputs.take(self.origins, axis=0), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        if self.origins is None:
            return gradient
        returned = np.empty_like(gradient)
        returned[self.origins] = gradient
        return returned

    def sources(self, neurons: Ints) -> Ints:
        return distinct(neurons if self.origins is None else self.origins[neurons])

    def edges_into(self, stage: Stage, outputs: Ints) -> Edges:
        return Edges(
            outputs if self.origins is None else self.origins[outputs], outputs, np.ones(len(outputs))
        )

    def edges_from(self, stage: Stage, inputs: Ints) -> Edges:
        outputs = inputs if self.origins is None else np.flatnonzero(np.isin(self.origins, inputs))
        return self.edges_into(stage, outputs).by_input()

    @property
    def words(self) -> Words:
        return Words(
            f"In the {self.title}, each cell is a copy of one before it. Only its place changes.",
            f"Back through the {self.title}: a cell gets its copy's gradient.",
            "Σ ∂",
            "is copied to",
        )


@dataclass(eq=False)
class Flatten(Rearrangement):
    """In the paper's order the neurons are already in place. Weights only fit the order they learnt in."""

    title = "flat vector"
    link = LinkSpelling("flat", menu="Flatten")
    pytorch = (
        Signature("Flatten", start_dim=Fixed(1), end_dim=Fixed(-1)),
        function("flatten", start_dim=Number(0), end_dim=Fixed(-1)),
        function("view reshape", shape=Argument()),
    )
    order: str = "paper"

    def connect(self, maps: Maps) -> Maps:
        if one_of(self.order, ORDERS, "order") != "paper":
            one_block(maps, self.title)
        return (Vector([neuron_count(maps)]),)

    def sees_channels(self, shape: Shape) -> bool:
        return self.order != "paper"

    @cached_property
    def origins(self) -> Ints | None:
        return None if self.order == "paper" else read_in(self.order, self.maps_in)

    @property
    def short_title(self) -> str:
        return "flatten"

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        """Text comes with no weights, so any order will do."""
        if call.family == "flatten" and call["start_dim"] != 1:
            raise InputError("It would flatten the batch too. Write flatten(x, 1).")
        if "shape" in call.arguments and not (isinstance(call["shape"], tuple) and len(call["shape"]) == 2):
            raise InputError(f"Here {call.name} can only flatten, as in x.{call.name}(x.size(0), -1).")
        return Made(cls("paper" if call.shape is None else "pytorch"))

    def line(self, notation: Notation) -> str:
        return "nn.Flatten()"


@dataclass(eq=False)
class Reshape(Rearrangement):
    """Makes `channels` maps of `shape`. It reads the old maps and fills the new ones in the same order."""

    title = "reshaping"
    shape: Sequence[int]
    channels: int = 1
    order: str = "paper"

    def connect(self, maps: Maps) -> Maps:
        if one_of(self.order, ORDERS, "order") != "paper":
            one_block(maps, self.title)
        shape, channels = as_shape(self.shape, "new size"), count(self.channels, "number of channels")
        limits.NETWORK_FILTERS.check(channels, "It")
        if channels * prod(shape) != neuron_count(maps):
            raise InputError(
                f"It gets {maps_text(maps)}, which is {neuron_count(maps):,} cells, "
                f"but {channels:,} of {shape_text(shape)} is {channels * prod(shape):,}. Make them equal."
            )
        return (shape,) * channels

    @cached_property
    def origins(self) -> Ints:
        return read_in(self.order, self.maps_in)[np.argsort(read_in(self.order, self.maps_out))]
