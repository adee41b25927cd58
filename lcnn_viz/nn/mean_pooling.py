"""Mean pooling: each window keeps its mean, and its cells share the gradient."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import cast

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.windows import PADDING_CELL, Pairs, PowerTensor
from lcnn_viz.nn.arguments import Fixed, Flag
from lcnn_viz.nn.calls import module_and_function
from lcnn_viz.nn.explaining import Edges, Equation, Form, Words
from lcnn_viz.nn.layer import Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import stacked
from lcnn_viz.nn.onnx_node import OnnxNode
from lcnn_viz.nn.pooling import CEIL, LINK_SETTINGS, WINDOWS, Pooling


@dataclass(eq=False)
class MeanPool(Pooling):
    """The mean of each window: a sparse layer whose edges never change.

    Padding counts as 0, unless `count_padding` is off. What `ceil` adds never counts.
    """

    title = "mean pooling"
    form = Form.SUM
    adds_up = True
    count_padding: bool = True

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        sums = stacked([group.candidates(inputs, 0).sum(axis=0) for group in self.groups])
        return np.divide(sums, self.divisors[:, None], dtype=sums.dtype), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        """Each cell of a window gets an equal share of its gradient, as from a filter of ones."""
        shares = np.divide(gradient, self.divisors[:, None], dtype=gradient.dtype)
        examples, spread = gradient.shape[1], []
        for group in self.groups:
            ones = np.ones((group.after.channels, 1, group.width), gradient.dtype)
            arriving = shares[group.after.neurons].reshape(len(ones), 1, -1)
            spread.append(group.kernel(examples).backward(arriving, ones).reshape(-1, examples))
        return stacked(spread)

    @cached_property
    def divisors(self) -> Floats:
        """For each output neuron, how many cells its mean is over."""
        counts = (
            self._counted(group.windows, self._given_padding(group.before.first)) for group in self.groups
        )
        return np.concatenate(
            [np.tile(cells, group.after.channels) for cells, group in zip(counts, self.groups, strict=True)]
        )

    def _counted(self, windows: PowerTensor, given: Pairs) -> Floats:
        """How many of each window's cells count: on each axis, those from `low` up to `high`."""
        per_axis = []
        for firsts, taps, n, (before, after) in zip(
            windows.firsts, windows.taps, windows.shape, given, strict=True
        ):
            low, high = (0, before + n + after) if self.count_padding else (before, before + n)
            per_axis.append(np.searchsorted(taps, high - firsts) - np.searchsorted(taps, low - firsts))
        return np.ravel(reduce(np.multiply.outer, per_axis), order="F").astype(np.float64)

    # Its edges and its words.

    def with_slopes(self, stage: Stage, edges: Edges) -> Edges:
        shared = edges._replace(slopes=1 / self.divisors[edges.outputs])
        return shared if self.count_padding else shared.keep(edges.inputs != PADDING_CELL)

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return mean_of(self.divisors[outputs])

    @property
    def words(self) -> Words:
        return Words(
            "Pooling: each window keeps its mean.",
            "Mean pooling shares a gradient evenly. Where windows overlap, the shares add up.",
            "Σ ∂/cells",
            "lies in",
            "pooling window",
            maps="pooled",
        )

    # In links, PyTorch and ONNX.

    link = LinkSpelling(
        "mean",
        LINK_SETTINGS,
        {"ceil": Flag(False), "count_padding": Flag(True)},
        "Mean pooling",
        per_map=True,
    )
    pytorch = module_and_function(
        "AvgPool#d",
        "avg_pool#d",
        **WINDOWS,
        ceil_mode=CEIL,
        count_include_pad=Flag(True, sets="count_padding"),
        divisor_override=Fixed(None),
    )
    onnx = ("AveragePool",)

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        counts_padding = bool(node.get("count_include_pad"))
        if counts_padding and node.get("ceil_mode") and max(node.get("dilations", [1])) > 1:
            raise InputError(
                "With dilation and ceil_mode, it is unclear what padding counts. Turn one of them off."
            )
        return Made(replace(cast(MeanPool, super().from_onnx(node).layer), count_padding=counts_padding))


def mean_of(counts: Floats | Ints) -> Equation:
    return Equation("({terms}) / {count}", {"count": counts.astype(np.float64)}, term="{x}")
