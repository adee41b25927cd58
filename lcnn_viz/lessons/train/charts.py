"""The charts of loss and accuracy, whose points select an epoch."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from math import ceil, floor, log10
from typing import Any, NamedTuple

import numpy as np

from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.graph import line_trace
from lcnn_viz.lessons.cnn.runs import RunRecord
from lcnn_viz.player import CELL, Expr, Label, Part, Plot, Scene, concat, table, text

TRAINING, HELD_OUT, KEPT, BATCHES, RULE = "#3f7fd9", "#e8743b", "#9457c9", "#3f7fd955", "#80889966"
WIDTH, HEIGHT, BOTTOM = 13.5, 9.0, 1.3
BATCH_POINTS = 200  # A longer run shows the mean of several batches at each.
LEAST_LOSS, MOST_TICKS = 0.0001, 6


class Curve(NamedTuple):
    epochs: Sequence[float]
    values: Sequence[float]
    colour: str
    dash: str = "solid"
    width: float = 2.5


class Axis(NamedTuple):
    """From its first tick up to its last. `stretched` is the function of a value that is drawn evenly."""

    ticks: Sequence[float]
    stretched: Callable[[float], float]
    written: Callable[[float], str]

    def share(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        foot, at, top = map(self.stretched, (low, min(max(value, low), high), high))
        return (at - foot) / (top - foot)

    def with_zero(self) -> "Axis":
        """A log axis has no place for 0, so it gets a tick of its own, a step below the rest.

        >>> axis = log_axis([0.4, 2.3], 0.001).with_zero()
        >>> axis.written(axis.ticks[0]), axis.share(0) < axis.share(0.2)
        ('0', True)
        """
        foot = self.ticks[0] ** 2 / self.ticks[1]
        return Axis([foot, *self.ticks], self.stretched, lambda n: "0" if n == foot else self.written(n))

    def with_foot_for(self, values: Sequence[float]) -> "Axis":
        """If some lie below the axis, and so are drawn on its foot, the foot says so.

        >>> axis = log_axis([2.3, 1e-9], 0.001)
        >>> [axis.with_foot_for([least]).written(0.001) for least in (1e-9, 0.001)]
        ['≤0.001', '0.001']
        """
        foot = self.ticks[0]
        sign = "≤" if min(values, default=foot) < foot else ""
        return self._replace(written=lambda n: sign * (n == foot) + self.written(n))


# Good runs all end near 100%, so that is where the axis has most room.
ACCURACY = Axis((0, 0.5, 0.8, 0.9, 0.95, 0.98, 1), lambda right: -log10(1.02 - right), "{:.0%}".format)


def log_axis(values: Sequence[float], least: float, written: Callable[[float], str] = number_text) -> Axis:
    """With round ticks, as many as can be read. Values below the `least` lie on its foot.

    >>> log_axis([2.3, 0.04, 0], 0.001).ticks, log_axis([2.3, 0.4], 0.001).ticks
    ([0.001, 0.01, 0.1, 1.0, 10.0], [0.2, 0.5, 1.0, 2.0, 5.0])
    """
    low = max(min(values, default=1), least)
    high = max(*values, 1.01 * low, low)
    first, last = floor(log10(low)), ceil(log10(high))
    for digits in (1, 2, 5), (1, 3), (1,):
        ticks = [float(f"{digit}e{power}") for power in range(first - 1, last + 2) for digit in digits]
        ticks = ticks[bisect_right(ticks, low) - 1 : bisect_left(ticks, high) + 1]
        if len(ticks) <= MOST_TICKS:
            return Axis(ticks, log10, written)
    every = ceil((last - first) / (MOST_TICKS - 1))
    return Axis([float(f"1e{power}") for power in range(first, last + every, every)], log10, written)


class ChartFrame(NamedTuple):
    """A chart's axes. The one across runs from 0 to `last`."""

    width: float
    height: float
    axis: Axis
    last: int
    name: str
    left: float = 2.8

    def across(self, place: float) -> float:
        return round(self.left + (self.width - self.left - 0.7) * place / self.last, 3)

    def down(self, value: float) -> float:
        return round(self.height - BOTTOM - (self.height - BOTTOM - 0.6) * self.axis.share(value), 3)

    def plot(
        self,
        title: str,
        places: Sequence[float],
        values: Sequence[float],
        curves: Sequence[Curve] = (),
        diameter: float = 0.55,
    ) -> Plot:
        """The points are its cells. The first curve lies on top."""
        rules = [Curve((0, self.last), (tick, tick), RULE, width=1) for tick in self.axis.ticks]
        names = {0: "0", self.last / 2: self.name, self.last: str(self.last)}
        return Plot(
            title,
            self.width,
            self.height,
            x=list(map(self.across, places)),
            y=list(map(self.down, values)),
            diameters=[diameter] * len(places),
            nearest_x=True,
            traces=[self._trace(curve) for curve in (*rules, *reversed(curves)) if curve.values],
            texts=[
                *(
                    Label(self.left - 0.5, self.down(n), self.axis.written(n), "right")
                    for n in self.axis.ticks
                ),
                *(Label(self.across(at), self.height - BOTTOM / 2 + 0.1, name) for at, name in names.items()),
            ],
        )

    def _trace(self, curve: Curve) -> dict[str, Any]:
        x, y = map(self.across, curve.epochs), map(self.down, curve.values)
        return line_trace(x, y, color=curve.colour, width=curve.width, dash=curve.dash)


def add_charts(scene: Scene, part: Part, run: RunRecord, kept: RunRecord | None) -> list[Plot]:
    """The axis has room for all the epochs."""
    scene.explain("wire", f"{len(run.data.training):,} training examples (dotted)", TRAINING)
    scene.explain("wire", f"{len(run.data.held_out):,} held out", HELD_OUT)
    if run.batch_losses:
        scene.explain("wire", "batches, as they are learnt", BATCHES)
    if kept:
        scene.explain("wire", "the kept run (dashed)", KEPT)
    epochs, width = max(each.epochs for each in (run, kept) if each), WIDTH + 2 * bool(kept)
    losses, accuracies = (list(_curves(measure, run, kept)) for measure in ("loss", "accuracy"))
    values = [value for curve in losses for value in curve.values]
    loss_axis = log_axis(values, LEAST_LOSS).with_foot_for(values)
    plots = [
        _chart("Loss", [*losses, _batches(run)], epochs, loss_axis, width),
        _chart("Accuracy", accuracies, epochs, ACCURACY, width),
    ]
    for plot, note in zip(plots, written_scores(run, "held_out", part.index), strict=True):
        if count := len(run.moments):
            plot.note, points = text("held out ", note), concat(part.index, part.index + count)
            part.pointed_at(plot, CELL % count)
            scene.always.fill(plot, points, concat(TRAINING, HELD_OUT))
            scene.always.ring(plot, points)
    return plots


def written_scores(run: RunRecord, examples: str, epoch: Expr) -> tuple[Expr, Expr]:
    """The loss and the accuracy, on "training" or "held_out"."""
    scores = [getattr(moment, examples) for moment in run.moments]
    losses = [number_text(score.loss, 3) for score in scores]
    return table(losses)[epoch], table([f"{score.accuracy:.1%}" for score in scores])[epoch]


def _curves(measure: str, run: RunRecord, kept: RunRecord | None) -> Iterator[Curve]:
    for record, colours, dash in (run, (TRAINING, HELD_OUT), "solid"), (kept, (KEPT, KEPT), "dash"):
        moments = record.moments if record else []
        for examples, colour, line in zip(("training", "held_out"), colours, ("dot", dash), strict=True):
            values = [getattr(getattr(moment, examples), measure) for moment in moments]
            yield Curve(range(len(values)), values, colour, line, 1.5 if line == "dot" else 2.5)


def _batches(run: RunRecord) -> Curve:
    """It moves on within an epoch, where the other curves wait for its end."""
    every = ceil(run.steps / BATCH_POINTS)
    count = len(run.batch_losses) // every
    means = np.reshape(run.batch_losses[: count * every], (count, every)).mean(axis=1)
    middles = (np.arange(count) + 0.5) * every * run.epochs / run.steps
    return Curve(middles.tolist(), means.tolist(), BATCHES, width=1)


def _chart(title: str, curves: list[Curve], epochs: int, axis: Axis, width: float) -> Plot:
    """The points of the first two curves are its cells."""
    places = [epoch for curve in curves[:2] for epoch in curve.epochs]
    values = [value for curve in curves[:2] for value in curve.values]
    left = max(2.8, 0.5 * len(axis.written(axis.ticks[0])))
    return ChartFrame(width, HEIGHT, axis, epochs, "epoch", left).plot(title, places, values, curves)
