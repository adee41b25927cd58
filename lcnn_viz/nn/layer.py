"""What every layer has in common. Its inputs and outputs are numbered neurons, as maps.py describes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import MISSING, dataclass, fields
from math import isclose, prod
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.notation import Notation
from lcnn_viz.nn.calls import Call, NoLine, Signature, written
from lcnn_viz.nn.explaining import Edges, Equation, Form, Gives, Peers, Role, Window, Words, joined
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import Maps, as_maps, channel_count, distinct, neuron_count
from lcnn_viz.nn.onnx_node import OnnxNode
from lcnn_viz.work.jobs import Work

Box = Ints  # Two rows: the first and the last position on each axis of a map.
Weights = Sequence[Floats]
ARITHMETIC = {
    "form",
    "copies",
    "cellwise",
    "edges_into",
    "edges_from",
    "edge_count",
    "equation",
    "window",
    "peers",
    "words",
}


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("lcnn_viz.")


def kind_of(cls: type) -> str:
    """A class's name in a file. A user's own may have the same name as one of ours."""
    return cls.__name__ if _is_ours(cls) else f"own {cls.__name__}"


@dataclass(eq=False)
class Layer(ABC):
    """A layer's dataclass fields are its settings, and are saved with it. The network holds its weights."""

    kinds: ClassVar[dict[str, type["Layer"]]] = {}
    title: ClassVar[str]
    form: ClassVar[Form] = Form.OPAQUE
    role: ClassVar[Role] = Role.OTHER
    gives: ClassVar[Gives | None] = None
    copies: ClassVar[bool] = False  # Each output is a copy of one input.
    cellwise: ClassVar[bool] = False  # Each output has one edge, from the input with the same number.
    adds_up: ClassVar[bool] = False  # Each output is a weighted sum, so it carries a rounding error.
    keeps_channels = False  # Each map is made from the same map before it, and no other.

    link: ClassVar[LinkSpelling]  # Its spelling in a link.
    pytorch: ClassVar[tuple[Signature, ...]] = ()  # The calls that become it. Its line is the first.
    onnx: ClassVar[tuple[str, ...]] = ()  # The operators that become it.

    def __init_subclass__(cls) -> None:
        """What one of our layers says of its arithmetic may be false once a user has replaced that."""
        Layer.kinds[kind_of(cls)] = cls
        if "forward" in vars(cls) and not _is_ours(cls) and cls.form is not Form.OPAQUE:
            for name in ARITHMETIC - vars(cls).keys():
                setattr(cls, name, vars(Layer)[name])

    def attach(self, *parts: Maps) -> None:
        """A layer that reads several others gets their neurons, and their maps, one part after another."""
        self.parts = parts
        self.maps_in: Maps = sum(parts, ())
        self.maps_out = self.connect(self.maps_in)

    def connect(self, maps: Maps) -> Maps:
        """Check the settings against the maps that arrive, and give the shapes of those that leave."""
        return maps

    def sees_channels(self, shape: Shape) -> bool | None:
        """Whether its settings take the last axis of this input as channels. None if they do not tell."""
        return None

    @property
    def channels_in(self) -> int:
        return channel_count(self.maps_in)

    @property
    def weight_shapes(self) -> list[Shape]:
        return []

    @property
    def parameter_count(self) -> int:
        return sum(map(prod, self.weight_shapes))

    @property
    def work(self) -> int:
        """Multiplications or comparisons per example."""
        return neuron_count(self.maps_out)

    @property
    def multiply_adds(self) -> int:
        """Products of a weight and an input, per example. As usual, of convolutions and dense layers only."""
        return 0

    def first_statistics(self) -> Weights:
        """Arrays that training measures instead of learning. In a pass, they follow the layer's weights."""
        return []

    def first_weights(self, random: np.random.RandomState) -> Weights:
        return []

    @abstractmethod
    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, Any]:
        """The outputs, and a memo of whatever the backward pass needs besides."""

    def forward_in_slices(self, inputs: Floats, weights: Weights) -> Work[tuple[Floats, Any]]:
        yield 0
        return self.forward(inputs, weights)

    def forward_in_training(
        self, inputs: Floats, weights: Weights, random: np.random.RandomState
    ) -> tuple[Floats, Any]:
        return self.forward(inputs, weights)

    @abstractmethod
    def backward(self, stage: "Stage", gradient: Floats) -> Floats:
        """∂L/∂inputs, from ∂L/∂outputs."""

    def weight_gradients(self, stage: "Stage", gradient: Floats) -> Weights:
        """∂L/∂weights, from ∂L/∂outputs."""
        return []

    def sources(self, neurons: Ints) -> Ints:
        """The inputs that any of these outputs reads, in order. Unless a layer knows better, that is all."""
        return np.arange(neuron_count(self.maps_in) if neurons.size else 0)

    def reach(self, box: Box) -> Box | None:
        """The box of inputs, padding included, that a box of outputs reads. None if it has no windows."""
        return None

    def switches(self, stage: "Stage") -> NDArray[Any] | None:
        """The layer's either-or choices, if it makes any. Where one flips, the loss has a kink."""
        return None

    # Its edges, in the first example of a pass outside training. The neurons asked about are in order.

    def edges_into(self, stage: "Stage", outputs: Ints) -> Edges:
        """Those that enter these outputs, output by output. Any layer's `backward` gives their slopes."""
        return joined(self._jacobian_row(stage, output) for output in outputs.tolist())

    def edges_from(self, stage: "Stage", inputs: Ints) -> Edges:
        """Those that leave these inputs, input by input."""
        fed = self._outputs_fed(stage, inputs, range(len(stage.outputs)))
        edges = self.edges_into(stage, np.fromiter(fed, np.int64))
        return edges.keep(np.isin(edges.inputs, inputs)).by_input()

    @property
    def edge_count(self) -> int:
        """The most edges that it can have."""
        return neuron_count(self.maps_out) * (1 if self.copies else neuron_count(self.maps_in))

    def equation(self, stage: "Stage", outputs: Ints) -> Equation | None:
        """How these outputs are worked out. An opaque layer does not say."""
        return Equation("{terms}", term="{x}") if self.copies else None

    def window(self, output: int) -> Window | None:
        """The window whose places the edges' `cells` number."""
        return None

    @property
    def peers(self) -> Peers | None:
        """The inputs that give a mean and a variance together."""
        return None

    def filter_places(self) -> list[Ints]:
        """Each filter as a tensor of its weights' places, as the edges give them. A hole has −1."""
        return []

    def biases(self, weights: Weights) -> Floats | None:
        """One for each map or, in a dense layer, for each neuron."""
        return None

    def matrix(self, weights: Weights) -> Floats | None:
        """W, inputs × outputs, if the layer keeps it whole."""
        return None

    def _jacobian_row(self, stage: "Stage", output: int) -> Edges:
        slopes = self._sent_back(stage, range(output, output + 1), 1.0)
        inputs = np.flatnonzero(slopes)
        return Edges(inputs, np.full(len(inputs), output), slopes[inputs])

    def _outputs_fed(self, stage: "Stage", inputs: Ints, among: range) -> Iterator[int]:
        """Halve the outputs while any of them sends gradient back. It is uneven, so slopes do not cancel."""
        if len(among) == 1:
            yield among[0]
        elif self._sent_back(stage, among, 2 + np.sin(np.arange(len(among))))[inputs].any():
            yield from self._outputs_fed(stage, inputs, among[: len(among) // 2])
            yield from self._outputs_fed(stage, inputs, among[len(among) // 2 :])

    def _sent_back(self, stage: "Stage", outputs: range, arriving: Floats | float) -> Floats:
        gradient = np.zeros_like(stage.outputs)
        gradient[outputs.start : outputs.stop, 0] = arriving
        return self.backward(stage, gradient)[:, 0]

    # Its words.

    @property
    def words(self) -> Words:
        return Words(
            f"The layer {self.title} gives no equation for its values.", f"Back through {self.title}."
        )

    @property
    def short_title(self) -> str:
        """For the head of a narrow column."""
        return self.title

    def describe(self, notation: Notation) -> str:
        """What it does with its settings, in a few words."""
        return self.title

    # To and from links, PyTorch and ONNX.

    @classmethod
    def from_link(cls, **settings: Any) -> "Layer":
        return cls(**settings)

    def link_settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*self.link.settings, *self.link.options)}

    @classmethod
    def check_call(cls, call: Call) -> None:
        """Refuse the arguments that PyTorch itself refuses together."""
        return

    @classmethod
    def from_pytorch(cls, call: Call) -> "Made":
        return Made(cls(**call.settings))

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> "Made":
        """Its input has its channels first, unless it says otherwise or treats all cells alike."""
        return Made(cls())

    def pytorch_arguments(self, module: Signature, notation: Notation) -> dict[str, Any]:
        names = {name: each.sets or each.fits for name, each in module.arguments.items()}
        values = {name: getattr(self, ours) for name, ours in names.items() if ours}
        return {
            name: notation.arranged(value) if isinstance(value, list | tuple) else value
            for name, value in values.items()
        }

    def line(self, notation: Notation) -> str:
        """Its line of PyTorch, with its axes in the notation's order. It raises NoLine if there is none."""
        if not self.pytorch or not self.pytorch[0].is_module:
            raise NoLine(f"No line of PyTorch is known here for this layer ({self.title}).")
        module = self.pytorch[0]
        said = {each.sets for each in module.arguments.values()}
        for field in fields(self):
            is_usual = field.default is MISSING or same_setting(getattr(self, field.name), field.default)
            if field.name not in said and not is_usual:
                raise NoLine(f"PyTorch's {self.title} cannot have this {field.name}.")
        return written(module, len(self.maps_in[0]), **self.pytorch_arguments(module, notation))


class Made(NamedTuple):
    """A layer with the arrays that came with it, in the order of `weight_shapes` and `first_statistics`."""

    layer: Layer
    weights: Weights = ()
    statistics: Weights = ()
    channels_last: bool = False  # It reads a file's tensor so.


def same_setting(first: Any, second: Any) -> bool:
    """One number for all axes equals a list of it. Fractions may differ by a file's rounding."""
    if isinstance(first, float) and isinstance(second, int | float):
        return isclose(first, second, rel_tol=1e-6)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(same_setting, first, second))
    return bool(np.all(np.asarray(first, object) == np.asarray(second, object)))


class Cellwise(Layer):
    """Each output comes from the input with the same number."""

    keeps_channels = cellwise = True

    def slopes(self, stage: "Stage") -> Floats:
        """That of each neuron's one edge."""
        return self.backward(stage, np.ones_like(stage.outputs))[:, 0]

    def edges_into(self, stage: "Stage", outputs: Ints) -> Edges:
        return Edges(outputs, outputs, self.slopes(stage)[outputs])

    def edges_from(self, stage: "Stage", inputs: Ints) -> Edges:
        return self.edges_into(stage, inputs)

    @property
    def edge_count(self) -> int:
        return neuron_count(self.maps_out)

    def sources(self, neurons: Ints) -> Ints:
        return distinct(neurons)

    def reach(self, box: Box) -> Box:
        return box


@dataclass(eq=False, slots=True)
class Stage:
    """One layer's part of a pass."""

    layer: Layer
    weights: Weights
    inputs: Floats
    outputs: Floats
    memo: Any

    def maps(self, example: int = 0) -> list[Floats]:
        """One example's outputs, as tensors."""
        return as_maps(self.outputs[:, example], self.layer.maps_out)
