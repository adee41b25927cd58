"""How a network's stages and their cells are named."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import prod
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from lcnn_viz import nn
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.indices import cell_at
from lcnn_viz.core.notation import Notation
from lcnn_viz.nn.edges import Neuron, source_of
from lcnn_viz.nn.flatten import Rearrangement
from lcnn_viz.nn.layer import Cellwise
from lcnn_viz.nn.maps import tensor_shape

T = TypeVar("T")
PASSES_ON = Cellwise | Rearrangement | nn.Upsample  # Each output is made from one input.
SHORT = {
    "convolution": "conv",
    "transposed convolution": "up-conv",
    "concatenation": "join",
    "upsampling": "upsample",
    "flat vector": "flatten",
}
_KEPT: WeakKeyDictionary[nn.Network, dict[Hashable, Any]] = WeakKeyDictionary()


def kept_with(network: nn.Network, key: Hashable, make: Callable[[], T]) -> T:
    """Something small that follows from a network's layers. It is made once, and goes with the network."""
    kept = _KEPT.setdefault(network, {})
    if key not in kept:
        kept[key] = make()
    return cast(T, kept[key])


def plain_convolution(layer: nn.Layer) -> nn.Convolution | None:
    """The layer, if it is a convolution whose filters have one shape and skip no window."""
    if isinstance(layer, nn.Convolution) and not layer.banks[1:] and layer.banks[0].placed.chosen is None:
        return layer
    return None


@dataclass(frozen=True)
class ModelNotation(Notation):
    """A model's maps keep their axes in its own order. PyTorch only puts the last `leading` axes first."""

    leading: int = 1

    @classmethod
    def of(cls, notation: Notation, leading: int = 1) -> "ModelNotation":
        return cls(notation.name, notation.base, notation.order, notation.is_pytorch, True, leading)

    def axes(self, rank: int) -> Shape:
        kept = max(rank - self.leading, 0)
        return self.pick(tuple(range(rank)), (*reversed(range(kept, rank)), *range(kept)))


@dataclass(frozen=True)
class Stages:
    network: nn.Network
    notation: ModelNotation

    def __len__(self) -> int:
        return len(self.network.sizes)

    def layer(self, stage: int) -> nn.Layer:
        return self.network.layers[stage - 1]

    def shape(self, stage: int) -> Shape:
        return self._shapes[stage]

    @cached_property
    def _shapes(self) -> list[Shape]:
        return kept_with(self.network, "shapes", lambda: list(map(tensor_shape, self.network.maps)))

    @cached_property
    def firsts(self) -> list[int]:
        """How many neurons come before each stage, and last how many there are."""
        return list(accumulate(self.network.sizes, initial=0))

    def is_flat(self, stage: int) -> bool:
        """Whether each channel is one number."""
        return prod(self.shape(stage)[:-1]) == 1

    def channel_of(self, neuron: Neuron) -> int:
        return neuron.number // prod(self.shape(neuron.stage)[:-1])

    def title(self, stage: int) -> str:
        return self.layer(stage).title if stage else "input"

    def short_title(self, stage: int) -> str:
        title = self.title(stage)
        return "pool" if title.endswith("pooling") else SHORT.get(title, title)

    def name(self, stage: int) -> str:
        return f"Layer {stage}, {self.title(stage)}" if stage else "The input"

    def cell(self, neuron: Neuron) -> Shape:
        return cell_at(neuron.number + 1, self.shape(neuron.stage))

    def coordinates(self, neuron: Neuron) -> Shape:
        """The same from 0."""
        return tuple(at - 1 for at in self.cell(neuron))

    def place(self, neuron: Neuron) -> int:
        """Its turn in its stage, in the notation's order."""
        return int(self.notation.place(neuron.number, self.shape(neuron.stage)))

    def cell_name(self, neuron: Neuron) -> str:
        return f"{self.name(neuron.stage)}, cell {self.notation.cell(self.cell(neuron))}"

    def traced(self, neuron: Neuron) -> list[Neuron]:
        """This neuron, and those that it was passed on from, back to one that reads several or none."""
        chain = [neuron]
        while chain[-1].stage and isinstance(self.layer(chain[-1].stage), PASSES_ON):
            chain.append(source_of(self.network, chain[-1]))
        return chain

    def maker(self, stage: int) -> int:
        """The layer whose maps these are: the last one up to here that does not work cell by cell."""
        while stage and isinstance(self.layer(stage), Cellwise) and self.network.reads[stage - 1][0]:
            stage = self.network.reads[stage - 1][0]
        return stage

    @property
    def scores(self) -> int:
        """The last stage before any closing softmax."""
        last = len(self) - 1
        return self.network.reads[-1][0] if isinstance(self.layer(last), nn.Softmax) else last

    @property
    def has_classes(self) -> bool:
        return self.is_flat(len(self) - 1)
