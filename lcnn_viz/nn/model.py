"""A network with what its users need to know: how its input is laid out, and what its outputs mean."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Shape, as_tensor
from lcnn_viz.core.checks import finite, one_of, positive
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.nn.maps import Maps, Vector, channel_count, neuron_count, numbered
from lcnn_viz.nn.network import Network

LAYOUTS = ("network", "channels first", "channels last")


@dataclass(frozen=True)
class Scaling:
    """From a brightness x between 0 and 1 to the model's input: (top·x − mean) / deviation, per channel."""

    top: float = 1.0
    mean: tuple[float, ...] = (0.0,)
    deviation: tuple[float, ...] = (1.0,)

    def __post_init__(self) -> None:
        positive(self.top, "value of white")
        for mean in self.mean:
            finite(mean, "mean")
        for deviation in self.deviation:
            positive(deviation, "deviation")

    def apply(self, tensor: Floats) -> Floats:
        """Channels are on the last axis, as a Network has them."""
        return np.asarray((self.top * tensor - self.mean) / self.deviation)


@dataclass(frozen=True, eq=False)
class Model:
    """`layout` is that of one example, in and out. "network" is the network's own shape.

    `input_order` and `output_order` have the neuron at each cell, if the layout alone does not tell.
    The fields after them are known of PyTorch modules only.
    """

    name: str
    network: Network
    layout: str = "network"
    classes: tuple[str, ...] = ()
    scaling: Scaling = Scaling()
    output_order: Ints | None = None
    input_order: Ints | None = None
    paths: tuple[str, ...] = ()  # For each layer, the module that made its call. The top one is "".
    outputs: tuple[str, ...] = ()  # Their names, if there are several.
    output: int = 0  # The one that the network ends in.
    of_output: Callable[[int], "Model"] | None = None
    notes: tuple[str, ...] = ()  # What its user should know of how it was read.
    broken: str = ""  # Why it cannot run past the network's last layer.

    def __post_init__(self) -> None:
        one_of(self.layout, LAYOUTS, "layout")
        channels = len(self.network.maps[0])
        if {len(self.scaling.mean), len(self.scaling.deviation)} - {1, channels}:
            raise InputError(f"Give one mean and one deviation, or one for each of the {channels} channels.")
        counts = {self.network.output_count, channel_count(self.network.maps[-1])}
        yes_or_no = len(self.classes) == 2 and channel_count(self.network.maps[-1]) == 1
        if self.classes and len(self.classes) not in counts and not yes_or_no:
            raise InputError(
                f"There are {len(self.classes):,} class names for {self.network.output_count:,} outputs. "
                "Give one for each."
            )

    def with_output(self, output: int | str) -> "Model":
        """The model that ends in another of its `outputs`, by its name or its number from 0."""
        output = output_number(self.name, output, self.outputs or ("output",))
        if output == self.output or not self.of_output:
            return self
        other = self.of_output(output)
        alike = other.network.maps[-1] == self.network.maps[-1]
        return replace(other, classes=self.classes if alike else (), scaling=self.scaling)

    def frozen(self) -> Self:
        """Every caller gets a kept model, so none may change its weights. Training takes a copy."""
        network = self.network
        for arrays in ([network.parameters], *network.weights, *network.statistics):
            for array in arrays:
                array.flags.writeable = False
        return self

    @cached_property
    def input_cells(self) -> Ints:
        """One example in the model's own layout, with each cell's 0-based neuron in it."""
        if self.input_order is not None:
            return self.input_order
        cells = self._cells(self.network.maps[0])
        return cells.reshape(self.network.shape) if self.layout == "network" else cells

    @cached_property
    def output_cells(self) -> Ints:
        return self._cells(self.network.maps[-1]) if self.output_order is None else self.output_order

    @property
    def shape(self) -> Shape:
        """Of one example, in the model's own layout."""
        return self.input_cells.shape

    def check_input(self, x: NDArray[Any]) -> None:
        if x.shape[1:] != self.shape:
            raise InputError(
                f"The input is {shape_text(x.shape)}, but {self.name} takes N×{shape_text(self.shape)}. "
                "The first axis is the batch: for one example, give x[None]."
            )

    def to_network(self, x: Any) -> Floats:
        """A batch in the model's own layout, as `network.forward` takes it."""
        self.check_input(x := as_array(x))
        limits.BATCH_NEURONS.check(len(x) * sum(self.network.sizes), f"A pass of {len(x):,} examples")
        batch = as_tensor(x)
        if self.input_order is not None:
            neurons = np.empty((self.input_order.size, len(batch)))
            neurons[self.input_order] = np.moveaxis(batch, 0, -1)
            return self.network.tensors_of(neurons)
        return (np.moveaxis(batch, 1, -1) if self.layout == "channels first" else batch).reshape(
            -1, *self.network.shape
        )

    def as_input(self, neurons: Floats) -> Floats:
        """Stage 0's values or gradients, as a batch in the model's own layout."""
        return neurons.T[:, self.input_cells]

    def as_output(self, neurons: Floats) -> Floats:
        """The last stage's, likewise."""
        return neurons.T[:, self.output_cells]

    def _cells(self, maps: Maps) -> Ints:
        if isinstance(maps[0], Vector) or len(set(maps)) > 1:
            return np.arange(neuron_count(maps))
        cells = numbered(maps, self.layout != "channels first")
        return cells[..., 0] if self.layout == "network" and len(maps) == 1 else cells


def output_number(name: str, output: int | str, outputs: Sequence[str]) -> int:
    """An output goes by its number, its whole name or its last key.

    >>> output_number("Net", "logits", ["output['emb']", "output['logits']"])
    1
    """
    for number, each in enumerate(outputs):
        is_key = isinstance(output, str) and each.endswith((f"[{output!r}]", f".{output}"))
        if is_key or output in (number, each):
            return number
    raise InputError(
        f"{name} has {counted(len(outputs), 'output')}, which count from 0: {', '.join(outputs):.200}. "
        f"There is no output {output!r:.20}."
    )


def as_written(path: str, title: str) -> str:
    """A layer's name, with its kind if the name has only a place.

    >>> as_written("features.3", "ReLU"), as_written("3.0", "ReLU"), as_written("3.conv", "convolution")
    ('features.3', 'model[3][0] (ReLU)', 'model[3].conv (convolution)')
    """
    return f"{python_path(path)} ({title})" if path[:1].isdigit() else path


def python_path(path: str) -> str:
    """In a Sequential a layer's path is only numbers, which would pass for those of our stages."""
    if not path[:1].isdigit():
        return path
    steps = (f"[{step}]" if step.isdigit() else f".{step}" for step in path.split("."))
    return f"model{''.join(steps)}"


def is_from_pytorch(value: Any, kind: str) -> bool:
    """Whoever has a tensor or a module has imported PyTorch, so we need not."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor if kind == "tensor" else torch.nn.Module)


def as_array(x: Any) -> NDArray[Any]:
    """An array as it is, or the numbers of a list or of a PyTorch tensor."""
    if is_from_pytorch(x, "tensor"):
        x = x.detach().cpu()
        return np.asarray((x.float() if x.is_floating_point() and x.itemsize < 4 else x).numpy())
    return x if isinstance(x, np.ndarray) else as_tensor(x)
