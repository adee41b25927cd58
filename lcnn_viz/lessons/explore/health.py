"""The Health view: values and gradients against depth, over the whole batch, and what is wrong with them."""

import numpy as np

from lcnn_viz.core.words import counted
from lcnn_viz.drawing.grids import places_among
from lcnn_viz.lessons.explore.depth_charts import LINE, SECOND, log_chart, name_layers, share_chart
from lcnn_viz.lessons.explore.figure import ALARM, ModelFigure
from lcnn_viz.lessons.explore.folding import steps_of
from lcnn_viz.lessons.explore.pictures import percent
from lcnn_viz.nn.health import Health, StageHealth
from lcnn_viz.nn.health.finding import size_text
from lcnn_viz.player import CELL, Grid, Plot, Scale, strong, table, text, verbatim, where
from lcnn_viz.player.scene import Row

SIDE_WIDTH, BAR_CELLS, LISTED = 17.0, 20, 5  # Of the histogram and the findings.


def health_row(figure: ModelFigure, health: Health) -> Row:
    scene, part, plotted = figure.scene, figure.layers, _plotted(figure, health)
    scene.asks = ()  # It has all that its steps show.
    layers = [health.layers[stage] for stage in plotted]
    charts = [
        log_chart("Spread of the values", [each.spread for each in layers]),
        share_chart(
            "Dead or saturated", [each.dead or 0 for each in layers], [each.saturated or 0 for each in layers]
        ),
        log_chart("Size of the gradients", [each.gradient for each in layers]),
    ]
    name_layers(charts[-1], _axis_names(figure, plotted))
    scene.explain("fill", "dead: channels that never fire", LINE)
    scene.explain("fill", "saturated: values where the slope is flat", SECOND)
    scene.explain("none", "The other two axes go by powers of ten.")
    # A layer that is not plotted goes with the next one that is.
    point = table(np.searchsorted(plotted, np.arange(len(health.layers))))[part.index]
    for chart in charts:
        part.pointed_at(chart, table(plotted)[CELL])
        part.spotlight(chart, point)
    _describe(figure, health)
    side = [
        _histogram(figure, health),
        *([_findings(figure, health, charts, plotted)] if health.findings else []),
    ]
    return [charts, side]


def _plotted(figure: ModelFigure, health: Health) -> list[int]:
    """The ends of the steps, since a line through every layer would zigzag with each activation."""
    ends = {step.layers[-1] for step in steps_of(figure.stages)}
    activations = {stage for stage, each in enumerate(health.layers) if each.dead is not None}
    return sorted({0, *ends, *activations, *(each.stage for each in health.findings)})


def _axis_names(figure: ModelFigure, plotted: list[int]) -> list[str]:
    """Of several points in one step, only the first goes by the step's name."""
    names = [_short_name(figure, stage) for stage in plotted]
    return [
        figure.stages.short_name(stage) if name == before else name
        for stage, name, before in zip(plotted, names, ["", *names], strict=False)
    ]


def _short_name(figure: ModelFigure, stage: int) -> str:
    """A step goes by the name of the layer that makes its maps, if that has one."""
    maker = next((step.maker for step in steps_of(figure.stages) if stage in step.layers), 0)
    has_name = maker and figure.stages.network.names[maker - 1][:1].isalpha()
    return figure.stages.short_name(maker if has_name else stage)


def _describe(figure: ModelFigure, health: Health) -> None:
    part, stages, batch = figure.layers, figure.stages, figure.run.inputs.batch
    at_start, examined = (
        part.index.equals(0),
        f"{health.count:,} {batch.noun}" if health.count > 1 else "1 example",
    )
    if health.findings:
        gravest = health.findings[0]
        count = counted(len(health.findings), "finding")
        part.say(
            strong(f"{count} on {examined}. "),
            verbatim(f"{gravest.measured} {gravest.advice}"),
            when=at_start,
        )
    else:
        part.say(strong(f"Nothing was found wrong on {examined}."), when=at_start)
    names = table([stages.full_name(stage) for stage in range(len(stages))])
    part.say(strong(names[part.index]), table([_numbers(each) for each in health.layers])[part.index])
    for finding in health.findings:
        part.say(verbatim(f"⚠ {finding.measured}"), when=part.index.equals(finding.stage) & ~at_start)
    hint = where(at_start, "Point at a layer for its histogram, and click it", "Click it, or press Enter,")
    how = " Batch norm measures the batch here, as in training." if health.on_batch else ""
    how += " All channels are on here." if figure.run.off else ""
    part.say(hint, f" to open its maps.{how}")


def _numbers(layer: StageHealth) -> str:
    shares = ((layer.dead, "of its channels are dead"), (layer.saturated, "of its values are saturated"))
    said = "".join(f" {percent(share)} {what}." for share, what in shares if share)
    mean, spread, gradient = map(size_text, (layer.mean, layer.spread, layer.gradient))
    return f": mean {mean}, spread (standard deviation) {spread}, gradient {gradient}.{said}"


def _histogram(figure: ModelFigure, health: Health) -> Grid:
    """Of the selected layer. Heights go by the square root, or a ReLU's zeros would flatten the rest."""
    roots = np.sqrt([each.histogram.counts for each in health.layers])
    heights = np.ceil(BAR_CELLS * roots / roots.max(axis=1, keepdims=True).clip(1))
    stage, bars = figure.layers.index, roots.shape[1]
    row, bar = CELL.unravel((BAR_CELLS, bars))
    ends = [(each.histogram.low, each.histogram.high) for each in health.layers]
    ranges = [f"from {size_text(low, 3)} to {size_text(high, 3)}" for low, high in ends]
    return Grid(
        where(stage.equals(0), "Histogram of the input", text("Histogram of layer ", stage)),
        (BAR_CELLS, bars),
        note=text(table(ranges)[stage], "; height is √count"),
        values=row + table(heights.T)[stage * bars + bar] >= BAR_CELLS,
        scale=Scale(("#80889918", LINE), 0, 1, legend=False),
        ticks=False,
        ruled=False,
        zoom=SIDE_WIDTH / bars,
    )


def _findings(figure: ModelFigure, health: Health, charts: list[Plot], plotted: list[int]) -> Grid:
    """Each marks its layer in the charts."""
    findings, scene = health.findings, figure.scene
    listed = [f"⚠ {each.label}\n{_short_name(figure, each.stage)}" for each in findings[:LISTED]]
    grid = Grid(
        "Findings",
        (len(listed),),
        note="the gravest first" if len(findings) <= LISTED else f"the {LISTED} gravest of {len(findings)}",
        column=True,
        bars=True,
        values=table(np.ones(len(listed)))[CELL],
        labels=table(listed)[CELL],
        scale=Scale((f"{ALARM}38",), 0, 1, legend=False),
        ticks=False,
        zoom=1.5,
        aspect=SIDE_WIDTH / 1.5,
    )
    part = scene.part("finding", len(findings))
    part.base = 1
    part.pointed_at(grid)
    part.ring(grid, part.index)
    points = places_among(plotted, len(health.layers))[table([each.stage for each in findings])]
    for chart in charts:
        scene.always.ring(chart, points, ALARM)
        part.spotlight(chart, points[part.index])
    scene.explain("ring", "a finding", ALARM)
    part.say(
        strong(table([each.measured for each in findings])[part.index]),
        " ",
        table([each.why for each in findings])[part.index],
    )
    part.say(table([each.advice for each in findings])[part.index], " Click to see it in one cell.")
    return grid
