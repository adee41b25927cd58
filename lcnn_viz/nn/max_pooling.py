"""Max pooling: each window keeps its largest value, and only that cell gets gradient."""

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.core.pooling import first_tied, ties_with
from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.nn.arguments import Fixed, Flag, Sizes
from lcnn_viz.nn.calls import Signature, function
from lcnn_viz.nn.explaining import LARGEST, Edges, Equation, Form, Words
from lcnn_viz.nn.layer import Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import stacked
from lcnn_viz.nn.pooling import CEIL, DILATION, LINK_SETTINGS, WINDOWS, Pooling


class MaxPool(Pooling):
    """The largest value of each window. Its one edge, from the winner μ, depends on the input."""

    title = "max pooling"
    form = Form.MAXIMUM

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, list[Floats]]:
        """The memo is each group's candidates."""
        candidates = [group.candidates(inputs, -np.inf) for group in self.groups]
        return stacked([np.maximum.reduce(each) for each in candidates]), candidates

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return to_winners(self.winners(stage), gradient, len(stage.inputs))

    def winners(self, stage: Stage) -> Ints:
        """μ: entry [window, example] is the 0-based input neuron that won."""
        winners = []
        for group, candidates in zip(self.groups, stage.memo, strict=True):
            starts, offsets = group.steps
            winners.append(starts + offsets.take(first_tied(candidates, stage.outputs[group.after.neurons])))
        return stacked(winners)

    def ties(self, stage: Stage, example: int = 0) -> tuple[Ints, Ints]:
        """The input neurons that equal a window's winner but lost to it, and those windows."""
        winners, cells, windows = self.winners(stage)[:, example], [], []
        for group, candidates in zip(self.groups, stage.memo, strict=True):
            starts, offsets = group.steps
            equal: Mask = ties_with(candidates[..., example], stage.outputs[group.after.neurons, example])
            tied, places = np.nonzero(equal.T)
            cells.append(starts[tied, 0] + offsets[places])
            windows.append(tied + group.after.neurons.start)
        cell, window = np.concatenate(cells), np.concatenate(windows)
        return cell[cell != winners[window]], window[cell != winners[window]]

    def switches(self, stage: Stage) -> Ints:
        return self.winners(stage)

    # Its edges and its words.

    def with_slopes(self, stage: Stage, edges: Edges) -> Edges:
        return winners_only(edges, self.winners(stage))

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        return LARGEST

    @property
    def words(self) -> Words:
        return Words(
            "Pooling: each window keeps its largest value, from the winner μ.",
            "Gradient passes to each window's winner μ alone. Where windows overlap, it adds up.",
            "Σ ∂",
            "wins",
            "pooling window",
            maps="pooled",
        )

    # In links, PyTorch and ONNX.

    link = LinkSpelling(
        "max", LINK_SETTINGS, {"ceil": Flag(False), "dilation": Sizes(1)}, "Max pooling", per_map=True
    )
    pytorch = (
        Signature("MaxPool#d", **WINDOWS, dilation=DILATION, return_indices=Fixed(False), ceil_mode=CEIL),
        function("max_pool#d", **WINDOWS, dilation=DILATION, ceil_mode=CEIL, return_indices=Fixed(False)),
    )
    onnx = ("MaxPool",)


def to_winners(winners: Ints, gradient: Floats, inputs: int) -> Floats:
    """Only the winners get gradient. A cell that wins several windows gets their sum."""
    batch = gradient.shape[1]
    cells = winners * batch
    cells += np.arange(batch)
    total = np.bincount(cells.ravel(), gradient.ravel(), inputs * batch)
    return np.asarray(total, gradient.dtype).reshape(inputs, batch)


def winners_only(edges: Edges, winners: Ints) -> Edges:
    """Of a window's edges, the winner's has the slope 1, and the others 0. Padding cannot win."""
    won = edges.inputs == winners[edges.outputs, 0]
    return edges._replace(slopes=won.astype(np.float64)).keep(edges.inputs != PADDING_CELL)
