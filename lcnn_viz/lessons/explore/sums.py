"""The edges at Explore's chosen cell, sorted by the map at their far ends."""

from math import prod
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.nn.edges import Neuron, Terms, edges_out, entering, located, passes_on, skip_into, source_of
from lcnn_viz.nn.explaining import Form, Window


class FarMap(NamedTuple):
    stage: int
    channel: int


class Sum:
    """`chain` runs from the chosen cell, through layers that only pass it on, to the one with these edges.

    The `terms` number their ends within each one's stage, and their maps as `maps` lists them. The subtotal
    of the `open` map is written out.
    """

    def __init__(self, figure: ModelFigure, chosen: Neuron, through: int | None) -> None:
        self.stages, self.backward, network = figure.stages, figure.backward, figure.stages.network
        self.chain = _followed_on(figure, chosen) if figure.backward else _traced_back(figure, chosen)
        self.neuron = self.chain[-1]
        self.layer = self.stages.layer(self.neuron.stage)
        self.filter_window: Window | None = None
        terms, stages, channels = self._leaving(figure) if figure.backward else self._entering(figure)
        maps, numbers = np.unique(np.column_stack([stages, channels]), axis=0, return_inverse=True)
        self.maps = [FarMap(*each) for each in maps.tolist()]
        in_order = np.argsort(numbers.ravel(), kind="stable")
        self.terms = Terms(terms.near, terms.ends, terms.slopes, terms.carried, numbers.ravel()).keep(
            in_order
        )
        self.subtotals: Floats = self.terms.subtotals().carried
        usual = int(abs(self.subtotals).argmax()) if self.maps else 0
        self.open = through - 1 if through and through <= len(self.maps) else usual
        self.adds_up = figure.backward or self.layer.form is Form.SUM  # Its products do.
        joins = [each.stage for each in self.maps] if figure.backward else [self.neuron.stage]
        skips = {k: skip_into(network, k) for k in set(joins) if k and len(network.reads[k - 1]) > 1}
        # The stages at the far ends of a skip connection.
        self.skips = (
            {k for k in skips if skips[k] == self.neuron.stage} if figure.backward else {*skips.values()}
        )

    def window(self) -> Ints:
        """The terms of the open subtotal, laid out as their far ends lie in their map."""
        terms, stage = np.flatnonzero(self.terms.maps == self.open), self.maps[self.open].stage
        if self.filter_window and prod(self.filter_window.shape) == len(terms):
            return terms.reshape(self.filter_window.shape, order="F")
        if self.stages.is_flat(stage) or (self.terms.ends[terms] == PADDING_CELL).any():
            return terms
        *along, _ = np.unravel_index(self.terms.ends[terms], self.stages.shape(stage), order="F")
        sizes = [len(np.unique(each)) for each in along]
        return terms.reshape(sizes, order="F") if prod(sizes) == len(terms) else terms

    def far_end(self, edge: int) -> Neuron | None:
        """Of one edge of the open subtotal. Padding has none."""
        end = int(self.terms.ends[self.window().ravel(order="F")[edge]])
        return None if end == PADDING_CELL else Neuron(self.maps[self.open].stage, end)

    def map_name(self, number: int) -> str:
        stage, channel = self.maps[number]
        layer = f"skip, layer {stage}" if stage in self.skips else f"layer {stage}"
        if self.filter_window is None and (self.stages.is_flat(stage) or self._is_alone(stage)):
            return layer
        name = f"channel {channel + self.stages.notation.base}"
        others = {each.stage for each in self.maps} - self.skips - {stage}
        return f"{layer}, {name}" if others else name

    def _is_alone(self, stage: int) -> bool:
        """Whether the stage has one map among those of several stages."""
        return 1 == sum(each.stage == stage for each in self.maps) < len(self.maps)

    def _entering(self, figure: ModelFigure) -> tuple[Terms, Ints, Ints]:
        network, (stage, number) = self.stages.network, self.neuron
        if not stage:
            return _joined([])
        terms = entering(figure.run.forward.stages[stage - 1], np.array([number]))
        stages, ends = located(network, stage, terms.ends)
        self.filter_window = self.layer.window(number)
        if self.filter_window is None:
            channels = self._channels(stages, ends)
        else:  # Padding lies in no stage, but its map does.
            maps = [(k, channel) for k in network.reads[stage - 1] for channel in range(len(network.maps[k]))]
            stages, channels = np.array(maps)[terms.maps].T
        return Terms(terms.near, ends, terms.slopes, terms.carried, terms.maps), stages, channels

    def _leaving(self, figure: ModelFigure) -> tuple[Terms, Ints, Ints]:
        terms, stages, _ = _joined(
            edges_out(figure.run.forward, figure.gradients, self.neuron, figure.start.stage)
        )
        return terms, stages, self._channels(stages, terms.ends)

    def _channels(self, stages: Ints, ends: Ints) -> Ints:
        """A flat stage counts as one map."""
        channels = np.zeros_like(ends)
        for k in set(stages.tolist()):
            if not self.stages.is_flat(k):
                channels[stages == k] = ends[stages == k] // prod(self.stages.shape(k)[:-1])
        return channels


def _joined(by_stage: list[tuple[int, Terms]]) -> tuple[Terms, Ints, Ints]:
    """As one neuron's terms, with the stage of each."""
    stages = np.array([k for k, terms in by_stage for _ in range(len(terms))], np.int64)
    ends, slopes, carried = (
        np.concatenate([np.zeros(0, np.int64), *(getattr(terms, name) for _, terms in by_stage)])
        for name in ("ends", "slopes", "carried")
    )
    zeros = np.zeros_like(stages)
    return Terms(zeros, ends, slopes, carried, zeros), stages, zeros


def _traced_back(figure: ModelFigure, chosen: Neuron) -> list[Neuron]:
    """A norm's own cell is explained as the norm's."""
    chain, stages = [chosen], figure.stages
    if chosen.stage and stages.layer(chosen.stage).peers:
        return chain
    while chain[-1].stage and passes_on(stages.layer(chain[-1].stage)):
        chain.append(source_of(stages.network, chain[-1]))
    return chain


def _followed_on(figure: ModelFigure, chosen: Neuron) -> list[Neuron]:
    """Only the layers up to the backward pass's start send gradient back."""
    chain, last, network = [chosen], figure.start.stage, figure.stages.network
    while True:
        readers = [k for k, reads in enumerate(network.reads[:last], 1) if chain[-1].stage in reads]
        if len(readers) != 1 or readers[0] == last or not passes_on(figure.stages.layer(readers[0])):
            return chain
        terms, _, _ = _joined(edges_out(figure.run.forward, figure.gradients, chain[-1], last))
        if len(terms) != 1:
            return chain
        chain.append(Neuron(readers[0], int(terms.ends[0])))
