"""One pass of any model, with every stage kept. See docs/models.md."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn import pretrained
from lcnn_viz.nn.importing import load_model, run_module
from lcnn_viz.nn.model import Model, as_array, is_from_pytorch
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.passes import Forward
from lcnn_viz.work.jobs import finish


@dataclass(frozen=True, eq=False)
class Trace:
    model: Model
    forward: Forward

    @cached_property
    def output(self) -> Floats:
        """As the model's own framework gives it."""
        return self.model.as_output(self.forward.outputs)

    def gradient(self, *index: int) -> Floats:
        """∂ output[0, *index] / ∂ x, in x's shape. For a whole map, it is the gradient of the map's sum."""
        cells = self.model.output_cells
        whole = all(isinstance(i, int | np.integer) for i in index) and 0 < len(index) <= cells.ndim
        if not whole or not all(-n <= i < n for i, n in zip(index, cells.shape, strict=False)):
            raise InputError(
                f"One example's output is {shape_text(cells.shape)}, so it has no entry {list(index)!r:.60}. "
                f"Give a whole number from 0 to {len(cells) - 1}."
            )
        gradient = np.zeros_like(self.forward.outputs)
        gradient[cells[index], 0] = 1
        return self.model.as_input(finish(self.forward.chain_rule(len(self.forward.stages), gradient))[0])

    def __repr__(self) -> str:
        shapes = shape_text(self.model.shape), shape_text(self.model.output_cells.shape)
        return f"<Trace of {self.model.name}: {shapes[0]} → {len(self.forward.stages)} layers → {shapes[1]}>"


def trace(model: Any, x: Any) -> Trace:
    """Run a torch.nn.Module, an .onnx file, a Network, a Model or a named model.

    `x` is an array or a tensor in the model's own layout, batch axis included. A named model's weights are
    downloaded if they are missing; `open_model` never does that.

    >>> from lcnn_viz.nn import Convolution
    >>> found = trace(Network((3,), [Convolution([[1, 10]])]), [[1, 2, 3]])
    >>> found.output, found.gradient(1)
    (array([[21., 32.]]), array([[ 0.,  1., 10.]]))
    """
    x = as_array(x)
    if isinstance(model, str) and model in pretrained.MODELS:
        pretrained.fetch(model)
    if is_from_pytorch(model, "module"):
        return Trace(*run_module(model, x))
    opened = open_model(model, x.shape[1:])
    return Trace(opened, opened.network.forward(opened.to_network(x)))


def open_model(model: Any, shape: Shape | None = None) -> Model:
    """`shape` is one example's, for a file that leaves it open."""
    if isinstance(model, Model):
        return model
    if isinstance(model, Network):
        return Model("the network", model)
    if isinstance(model, str) and model in pretrained.MODELS:
        return pretrained.MODELS[model]()
    if isinstance(model, str | PathLike | bytes):
        return load_model(model, shape)
    raise InputError(
        f"The model is a {type(model).__name__}. Give a torch.nn.Module, the path of an .onnx file, "
        "an nn.Network, or a model's name."
    )
