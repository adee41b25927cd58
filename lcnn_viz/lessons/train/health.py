"""A run's health against depth, at the selected epoch: values, dead or saturated layers, and gradients."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lcnn_viz.lessons.cnn.runs import RunRecord
from lcnn_viz.lessons.train.charts import KEPT, TRAINING, Axis, ChartFrame, log_axis
from lcnn_viz.nn.health import Finding, Health, StageHealth
from lcnn_viz.nn.health.finding import size_text
from lcnn_viz.player import CELL, Expr, Grid, Part, Plot, Scale, Scene, span, strong, table, text, where
from lcnn_viz.player.scene import Row

WIDTH, HEIGHT = 14.0, 7.6
SMALLEST = 1e-30  # On a log axis.
BAR_ROWS = 24
FINDING = "#ffd23f"
SHARE = Axis((0, 0.5, 1), float, "{:.0%}".format)


class Measure(NamedTuple):
    title: str
    note: str
    of: Callable[[StageHealth], float | None]  # None for a layer that has none.
    axis: Axis | None = None  # Or else a log axis that fits.


def _stuck(layer: StageHealth) -> float | None:
    return None if layer.dead is None else min(layer.dead + (layer.saturated or 0), 1)


def _tick(size: float) -> str:
    return size_text(size).removeprefix("1·")


SPREAD = Measure("Values", "standard deviation", lambda layer: layer.spread)
STUCK = Measure("Dead or saturated", "of each activation", _stuck, SHARE)
GRADIENT = Measure("Gradients", "typical size", lambda layer: layer.gradient)


def add_health(scene: Scene, epochs: Part, run: RunRecord, kept: RunRecord | None) -> Row:
    """Its row of panels. `epochs` selects the epoch."""
    now, stages = epochs.index, len(run.start.layers) + 1
    layers = scene.part("layer", stages)
    layers.base = 0
    plots = {each: _depth_chart(scene, each, now, layers, run, kept) for each in (SPREAD, STUCK, GRADIENT)}
    _mark_findings(scene, now, run.healths, plots[SPREAD], plots[GRADIENT])
    _tell_layer(layers, now, run)
    return [*plots.values(), _histogram(layers.index + now * stages, layers.index, run.healths)]


def tell_findings(part: Part, run: RunRecord) -> None:
    """The first in full, and of the others what was measured."""
    sound = f"Nothing wrong was found, on {run.healths[0].count} training examples."
    said = [
        " ".join([str(found[0]), *(each.measured for each in found[1:])]) if found else sound
        for found in _findings(run.healths)
    ]
    part.say(table(said)[part.index])


def _findings(healths: Sequence[Health]) -> list[list[Finding]]:
    """At each epoch. What was wrong before the first step comes first, since the rest may follow from it."""
    at_start = {each.kind for each in healths[0].findings}
    return [sorted(health.findings, key=lambda each: each.kind not in at_start) for health in healths]


def _depth_chart(
    scene: Scene, measure: Measure, now: Expr, layers: Part, run: RunRecord, kept: RunRecord | None
) -> Plot:
    """Every layer at every epoch is a cell, and the selected epoch's are joined. This run's come first."""
    records = [each for each in (run, kept) if each and each.healths]
    curves = [_points(measure, each.healths) for each in records]
    depth = max(len(each.start.layers) for each in records)
    stages = [stage for measured, rows in curves for _ in rows for stage in measured]
    values = [value for _, rows in curves for row in rows for value in row]
    axis = measure.axis or log_axis([each for each in values if 0 < each < np.inf], SMALLEST, _tick)
    axis = axis.with_zero() if not measure.axis and 0 in values else axis
    frame = ChartFrame(WIDTH, HEIGHT, axis, depth, "layer", left=3.2)
    plot = frame.plot(measure.title, stages, values, diameter=min(0.5, 6 / depth))
    plot.note = measure.note if stages else "it has no activation"
    first = 0
    for (measured, rows), colour in zip(curves, (TRAINING, KEPT), strict=False):
        last, count = len(rows) - 1, len(measured)
        start = first + where(now > last, last, now) * count
        if count:
            scene.always.wire(plot, start + span(count - 1), plot, start + 1 + span(count - 1), colour)
            scene.always.fill(plot, start + span(count), colour)
        if count and colour == TRAINING:
            layers.pointed_at(plot, table(np.minimum(stages, layers.count - 1))[CELL])
            layers.ring(plot, (start + span(count)).keep(table(measured)[span(count)].equals(layers.index)))
        first += len(rows) * count
    return plot


def _points(measure: Measure, healths: Sequence[Health]) -> tuple[list[int], list[list[float]]]:
    """The stages that have this measure, and its values there at each epoch."""
    stages = [k for k, layer in enumerate(healths[0].layers) if measure.of(layer) is not None]
    return stages, [[measure.of(health.layers[k]) or 0 for k in stages] for health in healths]


def _mark_findings(scene: Scene, now: Expr, healths: Sequence[Health], values: Plot, gradients: Plot) -> None:
    """One on each chart, at its layer. A wire from a cell to itself draws only its label."""
    stages = len(healths[0].layers)
    for plot, backward in (values, False), (gradients, True):
        found = [
            next((each for each in row if each.backward == backward), None) for row in _findings(healths)
        ]
        cells = table([epoch * stages + each.stage if each else -1 for epoch, each in enumerate(found)])[now]
        labels = table([f"⚠ {each.kind}" if each else "" for each in found])[now]
        scene.always.wire(plot, cells, plot, cells, FINDING, labels)


def _tell_layer(part: Part, now: Expr, run: RunRecord) -> None:
    def sentence(layer: StageHealth) -> str:
        said = f"Its values have the mean {size_text(layer.mean)} and the spread {size_text(layer.spread)}. "
        if layer.dead is not None:
            said += f"{layer.dead:.0%} of its channels are dead, "
            said += f"and {layer.saturated:.0%} of its values saturated. "
        said += f"Its gradients are about {size_text(layer.gradient)}"
        if layer.weight_gradient is not None:
            said += f", and those of its weights and biases {size_text(layer.weight_gradient)}"
        return f"{said}."

    names = ["The input", *(f"Layer {k}, {layer.title}" for k, layer in enumerate(run.start.layers, 1))]
    part.say(strong(table(names)[part.index]), " at epoch ", now, f", on {run.healths[0].count} examples.")
    sentences = [sentence(layer) for health in run.healths for layer in health.layers]
    part.say(table(sentences)[part.index + now * part.count], " Click it to see its maps in Explore.")


def _histogram(chosen: Expr, stage: Expr, healths: Sequence[Health]) -> Grid:
    """`chosen` counts the layers of all epochs."""
    histograms = [layer.histogram for health in healths for layer in health.layers]
    counts = np.array([each.counts for each in histograms])
    heights = np.ceil(BAR_ROWS * counts / counts.max(axis=1, keepdims=True).clip(1))
    ends = table([f"from {size_text(each.low, 3)} to {size_text(each.high, 3)}" for each in histograms])
    bars = counts.shape[1]
    return Grid(
        where(stage, text("Layer ", stage, "'s values"), "The input's values"),
        (BAR_ROWS, bars),
        note=ends[chosen],
        values=table(heights.T)[CELL // BAR_ROWS + chosen * bars] + CELL % BAR_ROWS >= BAR_ROWS,
        scale=Scale(("#80889914", TRAINING), 0, 1, legend=False),
        ticks=False,
        ruled=False,
        zoom=(HEIGHT - 1.3) / BAR_ROWS,
        aspect=0.85,
    )
