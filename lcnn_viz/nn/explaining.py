"""What a layer says of itself: its edges, the equation of its values, and its words.

Neurons are numbered from 0, as the layer has them: the rows of its inputs and of its outputs.
"""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask, Shape


class Edges(NamedTuple):
    """Edge e joins `inputs[e]`, or PADDING_CELL, to `outputs[e]`. Its slope is ∂output/∂input along it.

    `cells` has its place in a filter or a pooling window, by Lemma 2. `weights` has the place of its weight
    among the layer's arrays, laid end to end.
    """

    inputs: Ints
    outputs: Ints
    slopes: Floats
    cells: Ints | None = None
    weights: Ints | None = None

    def keep(self, chosen: Mask | Ints) -> "Edges":
        return Edges._make(None if column is None else column[chosen] for column in self)

    def by_input(self) -> "Edges":
        return self.keep(np.argsort(self.inputs, kind="stable"))

    def turned(self) -> "Edges":
        """The same edges, followed the other way."""
        return self._replace(inputs=self.outputs, outputs=self.inputs)


NO_EDGES = Edges(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))


def joined(parts: Iterable[Edges]) -> Edges:
    columns = zip(*(list(parts) or [NO_EDGES]), strict=True)
    return Edges._make(None if column[0] is None else np.concatenate(column) for column in columns)


class Form(Enum):
    """How a neuron's value follows from its edges."""

    SUM = auto()  # Σ slope·x, plus the equation's bias if it has one.
    MAXIMUM = auto()  # The input whose slope is 1.
    FUNCTION = auto()  # Of one input or of several. Its slopes change with the input.
    OPAQUE = auto()  # Unknown. Its slopes are right, but no equation gives its value.


class Equation(NamedTuple):
    """How some outputs are worked out. `numbers` fills the fields of `text` and `note`, with one for each.

    The field {terms} stands for the neuron's edges, each written as `term`, with `joint` between them.
    In a term, {x} is the edge's input and {slope} its slope.
    """

    text: str
    numbers: Mapping[str, Floats] = {}
    term: str = "{x}·{slope}"
    joint: str = " + "
    note: str = ""


def weighted_sum(biases: Floats | None = None, chosen: Ints | slice = slice(None)) -> Equation:
    """Plus the chosen ones of these biases, if there are any."""
    return Equation("{terms}") if biases is None else Equation("{terms} + {bias}", {"bias": biases[chosen]})


LARGEST = Equation("max({terms})", term="{x}", joint=", ")


class Window(NamedTuple):
    """What one output reads: the same window of each of these input maps."""

    shape: Shape
    maps: range


class Peers(NamedTuple):
    """Neurons in sets that are measured together. Row `sets[n]` of `members` has n and its peers."""

    members: Ints
    sets: Ints

    @classmethod
    def of(cls, members: Ints) -> "Peers":
        sets = np.empty(members.size, np.int64)
        sets[members] = np.arange(len(members))[:, None]
        return cls(members, sets)

    def pairs(self, neurons: Ints) -> tuple[Ints, Ints]:
        """Each of these neurons with each member of its set."""
        return neurons.repeat(self.members.shape[1]), self.members[self.sets[neurons]].ravel()


class Words(NamedTuple):
    """`forward` and `backward` tell what the layer does, and `rule` is an input's gradient.

    Along its edges an input `verb` so many of a `noun`. Where a slope is 0, the layer is `closed`.
    Its outputs are called `maps`, if not by its title.
    """

    forward: str
    backward: str
    rule: str = "Σ slope·∂"
    verb: str = "feeds"
    noun: str = "cell"
    closed: str = ""
    maps: str = ""


class Role(Enum):
    """A layer's part in a network."""

    WEIGHING = auto()  # Convolutions and dense layers.
    ACTIVATION = auto()
    ADJUSTING = auto()  # Norms, scaling and dropout.
    POOLING = auto()
    RESIZING = auto()
    RENUMBERING = auto()
    JOINING = auto()
    OTHER = auto()


class Gives(Enum):
    """What a layer's outputs are, if they are more than numbers."""

    PROBABILITIES = auto()
    LOG_PROBABILITIES = auto()
    CHANCES = auto()  # Each is a probability of its own, so they need not add up to 1.
