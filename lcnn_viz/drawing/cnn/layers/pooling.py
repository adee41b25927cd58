"""Pooling: a window's cells, and for a maximum its winner μ."""

from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Ints
from lcnn_viz.core.filters import place
from lcnn_viz.core.pooling import TIE
from lcnn_viz.drawing.cnn.diagram import MOVED, WINNER, WINNER_FILL, Diagram
from lcnn_viz.drawing.cnn.layers.view import TERMS, LayerView, NeuronEdges, first_few, sum_of
from lcnn_viz.drawing.cnn.levels import Level, Neurons, within
from lcnn_viz.drawing.grids import factor, plural
from lcnn_viz.drawing.wiring import Wiring
from lcnn_viz.nn.layer import Stage, Weights
from lcnn_viz.nn.pooling import MaxPool, MeanPool, PooledAlike, Pooling
from lcnn_viz.player import Expr, Grid, Part, concat, listing, table, text, where
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.readout import Phrase

OUTLINE, MOST_OUTLINED = "#80889999", 64


class PoolingView(LayerView):
    def __init__(self, stage: Stage, level: Level, sources: Sequence[Level], gradients: Weights) -> None:
        super().__init__(stage, level, sources, gradients)
        self.groups = cast(Pooling, stage.layer).groups
        level.title, level.noun = "pooled", "Pooled"
        sizes = {level.notation.shape(group.windows.filter_shape) for group in self.groups}
        self.note = self.title.split()[0] + (
            f" {min(sizes)}" if len(sizes) == 1 and len(min(sizes)) < 6 else ""
        )

    @cached_property
    def wirings(self) -> list[tuple[PooledAlike, Wiring]]:
        windows = (group.windows for group in self.groups)
        placed = (place(w.shape, [np.ones(w.filter_shape)], w.stride, w.padding, w.dilation) for w in windows)
        wirings = (Wiring(each, notation=self.level.notation) for (each,) in placed)
        return list(zip(self.groups, wirings, strict=True))

    def incoming(self, neuron: Expr) -> NeuronEdges:
        """It serves any number of neurons."""
        cells = []
        for group, wiring in self.wirings:
            own, windows = within(neuron, group.after.neurons), group.windows
            channels = (own // windows.size).each_plus(wiring.offsets * 0)
            read = wiring.cell_at(wiring.start(own % windows.size).each_plus(wiring.offsets[wiring.taps]))
            cells.append(
                (channels * prod(windows.shape) + read).keep(read >= 0) + int(group.before.neurons.start)
            )
        return NeuronEdges(concat(*cells))

    def outgoing(self, source: Expr) -> NeuronEdges:
        over = []
        for group, wiring in self.wirings:
            own, size = within(source, group.before.neurons), prod(group.windows.shape)
            windows, _ = wiring.readers(wiring.spot_of(own % size))
            over.append(own // size * group.windows.size + windows + int(group.after.neurons.start))
        return NeuronEdges(concat(*over))

    def spread(self, neurons: Expr) -> Expr:
        return self.incoming(neurons).ends.unique()

    def decorate(self, diagram: Diagram) -> None:
        """Pooling windows are outlined where they are few, and do not overlap."""
        for group in self.groups if diagram.is_numbered(self.sources[0]) and not self.sources[1:] else ():
            windows = group.windows
            apart = all(step >= size for step, size in zip(windows.stride, windows.extent, strict=True))
            if apart and len(group.steps[0]) <= MOST_OUTLINED and windows.padded_shape == windows.shape:
                for panel, firsts in diagram.cells(Neurons(self.sources[0], table(group.steps[0]))):
                    if isinstance(panel, Grid) and not diagram.wired:
                        diagram.scene.always.box(panel, firsts, firsts + int(windows.offsets[-1]), OUTLINE)
                        diagram.scene.explain("ring", "window", OUTLINE)


class MeanPoolView(PoolingView):
    rule = "Σ ∂/cells"

    def story(self) -> str:
        return "Pooling: each window keeps its mean."

    def story_backward(self) -> str:
        return "Mean pooling shares a gradient evenly. Where windows overlap, the shares add up."

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        return ["(", sum_of(factor(self.arriving[edges.ends])), ") / ", self._width(neuron)]

    def terms_backward(self, edges: NeuronEdges) -> Expr:
        return text(factor(self.level.gradient[edges.ends]), "/", self._width(edges.ends))

    def remark_backward(self, source: Expr, edges: NeuronEdges) -> Value:
        return text(" It lies in ", plural(edges.ends.size, "pooling window"), ".")

    def _width(self, neurons: Expr) -> Expr:
        return table(cast(MeanPool, self.stage.layer).divisors)[neurons]


class MaxPoolView(PoolingView):
    rule = "Σ ∂"

    def __init__(self, stage: Stage, level: Level, sources: Sequence[Level], gradients: Weights) -> None:
        super().__init__(stage, level, sources, gradients)
        layer = cast(MaxPool, stage.layer)
        self.winners = self.winners_in(stage)
        self.winner = table(self.winners)
        self.tied = np.isin(np.arange(len(stage.inputs)), layer.ties(stage)[0])
        self.moved = np.zeros(level.size, bool)

    @staticmethod
    def winners_in(stage: Stage) -> Ints:
        return cast(MaxPool, stage.layer).winners(stage)[:, 0]

    def compare_with(self, earlier: Stage) -> None:
        """Winners that differ from those of an earlier pass count as moved."""
        if (
            isinstance(layer := earlier.layer, MaxPool)
            and layer.windows == cast(MaxPool, self.stage.layer).windows
        ):
            self.moved = self.winners_in(earlier) != self.winners

    def story(self) -> str:
        return "Pooling: each window keeps its largest value, from the winner μ."

    def story_backward(self) -> str:
        return "Gradient passes to each window's winner μ alone. Where windows overlap, it adds up."

    def outgoing(self, source: Expr) -> NeuronEdges:
        over = super().outgoing(source).ends
        won = over.keep(self.winner[over].equals(source))
        return NeuronEdges(won, colours=table([WINNER_FILL])[won * 0])

    def all_edges(self) -> tuple[Ints, Ints]:
        return self.winners, np.arange(self.level.size)

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        return ["max(", listing(self.arriving[edges.ends], most=TERMS), ")"]

    def explain(self, diagram: Diagram, part: Part, neuron: Neurons) -> None:
        super().explain(diagram, part, neuron)
        winner, cells = self.winner[neuron.numbers], self.incoming(neuron.numbers).ends
        for own in self.among_sources(winner):
            diagram.join(part, neuron, own, WINNER_FILL, None)
        # Long tables travel rounded, so a tie must also be one that Python found.
        close = self.arriving[cells] >= neuron.value - neuron.value * where(neuron.value < 0, -TIE, TIE)
        tied = cells.keep(close & table(self.tied)[cells] & ~cells.equals(winner))
        ties = text(", tied with ", first_few(self._cells(tied)), ": the first in reading order wins.")
        moved = where(table(self.moved)[neuron.numbers], " It has just moved here.", "")
        part.say(
            "The winner μ is cell ", self._cells(winner), where(tied.size, ties, "."), moved, working=True
        )

    def remark_backward(self, source: Expr, edges: NeuronEdges) -> Value:
        wins = text(
            " It wins ",
            plural(edges.ends.size, "window"),
            ": ",
            first_few(Neurons(self.level, edges.ends).cell),
            ".",
        )
        return where(edges.ends.size, wins, " It wins no pooling window.")

    def interest_backward(self) -> ArrayLike:
        return np.bincount(self.winners[self.level.gradients != 0], minlength=len(self.stage.inputs))

    def decorate(self, diagram: Diagram) -> None:
        super().decorate(diagram)
        looks = [
            (np.setdiff1d(np.flatnonzero(self.tied), self.winners), WINNER, True, "tied"),
            (self.winners, WINNER, False, "winner μ"),
            (self.winners[self.moved], MOVED, False, "new winner"),
        ]
        for cells, colour, dashed, meaning in looks:
            if diagram.is_numbered(self.sources[0]) and cells.size:
                diagram.scene.explain("dashed" if dashed else "ring", meaning, colour)
                for own in self.among_sources(table(cells)):
                    diagram.ring(diagram.scene.always, own, colour, dashed)
                    for panel, moved in diagram.cells(own) if colour == MOVED else ():
                        diagram.scene.always.badge(panel, moved, "!")

    def _cells(self, inputs: Expr) -> Expr:
        return concat(*(each.cell for each in self.among_sources(inputs)))
