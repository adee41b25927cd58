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
from lcnn_viz.nn.edges import Neuron, passes_on, source_of
from lcnn_viz.nn.maps import tensor_shape
from lcnn_viz.nn.model import python_path
from lcnn_viz.nn.outputs import scores_stage

T = TypeVar("T")
_KEPT: WeakKeyDictionary[nn.Network, dict[Hashable, Any]] = WeakKeyDictionary()


def kept_with(network: nn.Network, key: Hashable, make: Callable[[], T]) -> T:
    """Something small that follows from a network's layers. It is made once, and goes with the network."""
    kept = _KEPT.setdefault(network, {})
    if key not in kept:
        kept[key] = make()
    return cast(T, kept[key])


def plain_convolution(layer: nn.Layer) -> nn.Convolution | None:
    """The layer, if it is a convolution whose filters have one shape and skip no window."""
    if isinstance(layer, nn.Convolution) and len(layer.banks) == 1 and layer.banks[0].placed.chosen is None:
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

    def with_maps(self, before: int) -> list[int]:
        """The layers before a stage whose outputs are maps. Those of the input's rank, if there are any."""
        found = [k for k in range(1, before) if not self.is_flat(k)]
        return [k for k in found if len(self.shape(k)) == len(self.shape(0))] or found

    def channel_of(self, neuron: Neuron) -> int:
        return neuron.number // prod(self.shape(neuron.stage)[:-1])

    def title(self, stage: int) -> str:
        return self.layer(stage).title if stage else "input"

    def keep_channels(self, layers: range) -> bool:
        """Whether, through all these layers, each map is made from the same map before it and no other."""
        return all(self.layer(stage).keeps_channels for stage in layers)

    def own_name(self, stage: int) -> str:
        """The model's name for it, as findings write it, or ""."""
        return python_path(self.network.names[stage - 1]) if stage else ""

    def short_name(self, stage: int) -> str:
        """As the overview has it: the model's name for it, or its kind and place."""
        if not stage:
            return "input"
        name, kind = self.network.names[stage - 1], f"{self.layer(stage).short_title:.10}"
        if name[:1].isdigit():
            return f"{kind} [{name[-10:]}]"
        return name[-16:] or f"{stage} {kind}"

    def name(self, stage: int) -> str:
        return f"Layer {stage}, {self.title(stage)}" if stage else "The input"

    def full_name(self, stage: int) -> str:
        """With the model's own name for it."""
        name = self.own_name(stage)
        return f"{self.name(stage)} ({name[-40:]})" if name else self.name(stage)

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
        while chain[-1].stage and passes_on(self.layer(chain[-1].stage)):
            chain.append(source_of(self.network, chain[-1]))
        return chain

    def maker(self, stage: int) -> int:
        """The layer whose maps these are: the last one up to here that does not work cell by cell."""
        while stage and self.layer(stage).cellwise and self.network.reads[stage - 1][0]:
            stage = self.network.reads[stage - 1][0]
        return stage

    @cached_property
    def scores(self) -> int:
        return scores_stage(self.network)

    @property
    def has_classes(self) -> bool:
        return self.is_flat(len(self) - 1)
