"""A pass as levels of numbered neurons, with the look-ups that join each level to the next."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.filters import place
from lcnn_viz.drawing.wiring import Wiring
from lcnn_viz.lessons.cnn.cases import Case
from lcnn_viz.nn.activations import Activation
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.flatten import Flatten
from lcnn_viz.nn.layer import Stage
from lcnn_viz.nn.losses import SoftmaxCrossEntropy
from lcnn_viz.nn.maps import Maps, first_neurons
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.pooling import MaxPool, Pooling
from lcnn_viz.player import Expr, table

MOST_SPOTS = 40_000  # In one receptive field's highlight.


class Standing(IntEnum):
    """How a cell of an activation map did in max pooling."""

    LOST = 0
    TIED = 1
    WON = 2
    MOVED = 3  # It wins a window that another cell won before the last change.


@dataclass(eq=False)
class Level:
    """One layer's neurons. `stage` made them; the input and the prediction have none."""

    title: str
    maps: Maps
    values: Floats
    gradients: Floats
    stage: Stage | None = None

    def __post_init__(self) -> None:
        self.size = len(self.values)
        self.firsts = first_neurons(self.maps)
        self.ends = [*self.firsts[1:], self.size]
        self.value, self.gradient = table(self.values), table(self.gradients)

    def locate(self, neuron: int | np.integer) -> tuple[int, Expr]:
        """Its map, and its cell there."""
        n = int(np.searchsorted(self.ends, neuron, "right"))
        return n, table([int(neuron) - self.firsts[n]])


def check_form(network: Network) -> None:
    """The lessons draw the paper's pipeline. The library runs any other."""
    layers = [layer for layer in network.layers if not isinstance(layer, Flatten)]
    form = [Convolution, Activation, Pooling, *[Dense, Activation] * (len(layers) > 4), Dense]
    if len(layers) != len(form) or not all(map(isinstance, layers, form)):
        raise InputError(
            f"This network is {', '.join(layer.title for layer in layers)}. The lessons draw a convolution, "
            "an activation, pooling, at most one hidden layer, and a dense layer. Run others from Python."
        )
    if layers[:3] != network.layers[:3]:
        raise InputError("This network flattens its maps before pooling. Run it from Python.")
    limits.FILTERS.check(len(layers[0].maps_out), "The network")
    if abs(network.parameters).max() > limits.LARGEST_WEIGHT:
        raise InputError(
            f"This network has weights past {limits.LARGEST_WEIGHT:g}. Use a lower learning rate."
        )


class Pipeline:
    def __init__(self, case: Case, earlier: Case | None = None) -> None:
        """Winners that differ from those of the `earlier` case count as moved."""
        check_form(case.network)
        self.case, self.backward = case, case.backward
        forward, gradients = self.backward.forward, [each[:, 0] for each in self.backward.gradients]
        gradients[:-1] = map(_without_rounding_errors, gradients[:-1])
        if case.holes is not None:
            gradients[0] = np.where(case.holes.ravel(order="F"), 0, gradients[0])
        self.levels = [Level("input", (case.network.shape,), forward.stages[0].inputs[:, 0], gradients[0])]
        self.levels += [
            Level(stage.layer.title, stage.layer.maps_out, stage.outputs[:, 0], gradient, stage)
            for stage, gradient in zip(forward.stages, gradients[1:], strict=True)
            if not isinstance(stage.layer, Flatten)
        ]
        self.input, self.sop, self.active, self.pooled, *self.dense = self.levels
        self.scores = self.dense[-1]
        self.prediction = Level(
            "prediction", self.scores.maps, forward.prediction[0], self.backward.targets[:, 0]
        )
        self.levels.append(self.prediction)
        self.sop.title, self.scores.title = "sop", "scores"
        self.softmax = isinstance(case.network.loss, SoftmaxCrossEntropy)
        self.classes = table([f"{name:.12}" for name in case.classes])

        self.convolution = layer = cast(Convolution, forward.stages[0].layer)
        own = zip(layer.placed, layer.as_filters(case.network.weights[0]), strict=True)
        self.filters = [Wiring(replace(placed, values=values)) for placed, values in own]
        self.filter_gradients = [*map(_without_rounding_errors, layer.as_filters(self.backward.weights[0]))]
        self.biases = layer.as_biases(case.network.weights[0])

        self.pooling_stage = cast(Stage, self.pooled.stage)
        self.pooling = cast(Pooling, self.pooling_stage.layer)
        self.pools = [
            Wiring(place(each.shape, [np.ones(each.filter_shape)], each.stride, each.padding)[0])
            for each in self.pooling.windows
        ]
        self.winners = _winners(case)
        self.winner = table([] if self.winners is None else self.winners)
        self._tables: dict[object, Expr] = {}
        self.moved = self._moved_since(earlier)

    def before(self, level: Level) -> Level:
        return self.levels[self.levels.index(level) - 1]

    def after(self, level: Level) -> Level:
        return self.levels[self.levels.index(level) + 1]

    @cached_property
    def standings(self) -> Ints:
        standings = np.full(self.active.size, Standing.LOST)
        if isinstance(self.pooling, MaxPool) and self.winners is not None:
            standings[self.pooling.ties(self.pooling_stage)[0]] = Standing.TIED
            standings[self.winners] = Standing.WON
            standings[self.winners[self.moved]] = Standing.MOVED
        return standings

    @cached_property
    def standing(self) -> Expr:
        return table(self.standings)

    def dense_weights(self, stage: Stage) -> Expr:
        return self._once(stage, lambda: stage.weights[0])

    def slopes(self, level: Level) -> Expr:
        """Of the activation that made this level."""
        return self._once(level, lambda: cast(Activation, cast(Stage, level.stage).layer).slope(level.values))

    def _once(self, key: object, values: Callable[[], ArrayLike]) -> Expr:
        if key not in self._tables:
            self._tables[key] = table(values())
        return self._tables[key]

    @cached_property
    def reached(self) -> Mask:
        """The input cells that some pooling window sees: the receptive field of every dense neuron."""
        return np.isin(
            np.arange(self.input.size), self.case.network.receptive_field(3, np.arange(self.pooled.size))[0]
        )

    def window_cells(self, n: int, sop: Expr) -> Expr:
        """The input cell that each weight reads for one sop neuron of map n, or NaN on padding."""
        wiring = self.filters[n]
        return wiring.cell_at(wiring.spots(wiring.window_of(sop), wiring.taps))

    def field(self, n: int, sops: Expr) -> Expr:
        """The input cells that these sop neurons of map n read."""
        wiring = self.filters[n]
        starts = wiring.start(wiring.window_of(sops.head(MOST_SPOTS // wiring.placed.values.size)))
        cells = wiring.cell_at(starts.each_plus(wiring.offsets[wiring.taps]))
        return cells.keep(cells >= 0).unique()

    def readers(self, n: int, cell: Expr) -> tuple[Expr, Expr]:
        """The sop neurons of map n that read one input cell, and the filter cell that each uses."""
        wiring = self.filters[n]
        windows, taps = wiring.readers(wiring.spot_of(cell))
        return wiring.neuron_of(windows), taps

    def pool_cells(self, n: int, window: Expr) -> Expr:
        """The cells of map n in one pooling window."""
        pool = self.pools[n]
        cells = pool.cell_at(pool.spots(window, pool.taps))
        return cells.keep(cells >= 0)

    def pools_over(self, n: int, cell: Expr) -> Expr:
        """The pooling windows of map n that hold one cell."""
        return self.pools[n].readers(self.pools[n].spot_of(cell))[0]

    def winner_of(self, n: int, windows: Expr) -> Expr:
        """μ, as cells of map n."""
        return self.winner[windows + self.pooled.firsts[n]] - self.active.firsts[n]

    def _moved_since(self, earlier: Case | None) -> Mask:
        alike = earlier and cast(Pooling, earlier.network.layers[2]).windows == self.pooling.windows
        old = _winners(earlier) if earlier and alike else None
        if old is None or self.winners is None:
            return np.zeros(self.pooled.size, bool)
        return np.asarray(old != self.winners)


def _without_rounding_errors(sums: Floats) -> Floats:
    """Terms that cancel should show as 0, not as 1e−16.

    >>> _without_rounding_errors(np.array([0.1 + 0.2 - 0.3, 1e-9, 1]))
    array([0.e+00, 1.e-09, 1.e+00])
    """
    return np.where(abs(sums) < 1e-14 * abs(sums).max(), 0, sums)


def _winners(case: Case) -> Ints | None:
    stage = case.backward.forward.stages[2]
    return stage.layer.winners(stage)[:, 0] if isinstance(stage.layer, MaxPool) else None
