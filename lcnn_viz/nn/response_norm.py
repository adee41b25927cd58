"""Local response norm, as in AlexNet: a strong cell damps the same cell of its neighbouring channels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.checks import count, finite, positive
from lcnn_viz.nn.arguments import Count, Number
from lcnn_viz.nn.calls import module_and_function
from lcnn_viz.nn.explaining import Edges, Equation, Form, Role, Words
from lcnn_viz.nn.layer import Box, Layer, Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import Maps, distinct, neuron_count, one_block
from lcnn_viz.nn.onnx_node import OnnxNode

CONSTANTS = {
    "alpha": Number(1e-4, sets="alpha"),
    "beta": Number(0.75, sets="beta"),
    "k": Number(1.0, sets="k"),
}


@dataclass(eq=False)
class LocalResponseNorm(Layer):
    """x / (k + α·Σ neighbour² / size)^β, over `size` channels round x's own.

    An even size has one more before it, as in PyTorch, or with `leans_back` off one more after, as in ONNX.
    """

    title = "local response norm"
    form, role = Form.FUNCTION, Role.ADJUSTING
    link = LinkSpelling("lrn", {"size": Count(5)}, CONSTANTS)
    pytorch = module_and_function(
        "LocalResponseNorm", "local_response_norm", size=Count(sets="size"), **CONSTANTS
    )
    onnx = ("LRN",)
    size: int = 5
    alpha: float = 1e-4
    beta: float = 0.75
    k: float = 1.0
    leans_back: bool = True

    def connect(self, maps: Maps) -> Maps:
        one_block(maps, self.title)
        finite(self.alpha, "alpha")
        finite(self.beta, "beta")
        positive(self.k, "k")
        limits.NETWORK_FILTERS.check(count(self.size, "size"), "Its window")
        self.cells = neuron_count(maps) // self.channels_in
        return maps

    @cached_property
    def steps(self) -> Ints:
        """From a neuron's number to those of its neighbours, itself included."""
        before = (self.size if self.leans_back else self.size - 1) // 2
        return (np.arange(self.size) - before) * self.cells

    @property
    def work(self) -> int:
        return self.size * neuron_count(self.maps_in)

    @property
    def edge_count(self) -> int:
        return self.work

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, Floats]:
        """The memo is what is raised to β."""
        base = self.k + self.alpha / self.size * _summed(inputs * inputs, self.steps)
        return inputs * base**-self.beta, base

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        damping = _summed(gradient * stage.outputs / stage.memo, -self.steps)
        return np.asarray(gradient * stage.memo**-self.beta - self._strength * stage.inputs * damping)

    @property
    def _strength(self) -> float:
        return 2 * self.alpha * self.beta / self.size

    def sources(self, neurons: Ints) -> Ints:
        return distinct(self._neighbours(neurons, self.steps)[1])

    def reach(self, box: Box) -> Box:
        return box

    def edges_into(self, stage: Stage, outputs: Ints) -> Edges:
        outputs, inputs = self._neighbours(outputs, self.steps)
        return self._between(stage, inputs, outputs)

    def edges_from(self, stage: Stage, inputs: Ints) -> Edges:
        return self._between(stage, *self._neighbours(inputs, -self.steps[::-1]))

    def _neighbours(self, neurons: Ints, steps: Ints) -> tuple[Ints, Ints]:
        near, far = neurons.repeat(len(steps)), (neurons[:, None] + steps).ravel()
        inside = (far >= 0) & (far < neuron_count(self.maps_in))
        return near[inside], far[inside]

    def _between(self, stage: Stage, inputs: Ints, outputs: Ints) -> Edges:
        base = stage.memo[outputs, 0]
        damping = self._strength * stage.inputs[inputs, 0] * stage.outputs[outputs, 0] / base
        return Edges(inputs, outputs, (inputs == outputs) * base**-self.beta - damping)

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        numbers = {name: np.full(len(outputs), float(getattr(self, name))) for name in ("size", *CONSTANTS)}
        numbers["x"] = stage.inputs[outputs, 0]
        return Equation("{x} / ({k} + {alpha}·({terms}) / {size})^{beta}", numbers, term="{x}²")

    @property
    def words(self) -> Words:
        return Words(
            "Local response norm: a cell is damped by the squares of the same cell in the channels round it.",
            "Back through local response norm: a cell also damped its neighbours.",
        )

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        size, constants = node.get("size"), (("alpha", 1e-4), ("beta", 0.75), ("bias", 1.0))
        alpha, beta, k = (node.number(*each) for each in constants)
        return Made(cls(size, alpha, beta, k, leans_back=size % 2 == 1))


def _summed(values: Floats, steps: Ints) -> Floats:
    """For each row, the sum of the rows that lie these steps from it."""
    total, rows = np.zeros_like(values), len(values)
    for step in steps[abs(steps) < rows].tolist():
        total[max(-step, 0) : rows - max(step, 0)] += values[max(step, 0) : rows - max(-step, 0)]
    return total
