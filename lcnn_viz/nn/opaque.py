"""A layer whose arithmetic is PyTorch's. It has maps, gradients and edges, but no formula of ours."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.nn.explaining import Words
from lcnn_viz.nn.layer import Cellwise, Layer, Stage, Weights
from lcnn_viz.nn.maps import Maps


class Function(Protocol):
    """Of one example's neurons."""

    def value(self, inputs: Floats) -> Floats: ...

    def gradient(self, inputs: Floats, arriving: Floats) -> Floats: ...


@dataclass(eq=False)
class Opaque(Layer):
    """`called` is the student's own name for it. Its weights stay inside its `function`."""

    called: str
    function: Function
    makes: Maps

    @property
    def title(self) -> str:  # type: ignore[override]
        return self.called

    @property
    def words(self) -> Words:
        return Words(
            f"The arithmetic of {self.title} is PyTorch's.",
            f"Back through {self.title}: PyTorch gives the slopes.",
        )

    def connect(self, maps: Maps) -> Maps:
        return self.makes

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return np.stack([self.function.value(example) for example in inputs.T], axis=1), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return np.stack(list(map(self.function.gradient, stage.inputs.T, gradient.T)), axis=1)


class CellwiseOpaque(Opaque, Cellwise):
    """Such as an activation that we lack. Its maps stay apart, and receptive fields reach through it."""


# A file cannot hold their functions, so it may not name them.
del Layer.kinds["Opaque"], Layer.kinds["CellwiseOpaque"]
