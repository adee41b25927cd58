"""Charts of one number for each layer, from the input on the left to the outputs on the right."""

from collections.abc import Sequence
from math import ceil, floor, log10

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.drawing.graph import line_trace
from lcnn_viz.nn.health.finding import size_text
from lcnn_viz.player import CELL, Label, Plot, Scale, table

WIDTH, HEIGHT, LEFT, MARGIN, FOOT = 37.0, 5.4, 3.2, 0.45, 1.0
LINE, SECOND, RULE = "#3f7fd9", "#9457c9", "#80889944"
FEWEST_DECADES, MOST_DECADES, MOST_RULES = 2, 40, 4
Ticks = list[tuple[float, str]]  # Each has its height, from 0 to 1.


def log_chart(title: str, values: Sequence[float]) -> Plot:
    """On two or more whole powers of ten, so that a level line looks level. A 0 has a tick of its own."""
    sizes = np.array(values)
    positive = sizes[(sizes > 0) & np.isfinite(sizes)] if (sizes > 0).any() else np.ones(1)
    top = ceil(log10(positive.max(initial=1e-300)))
    decades = min(max(top - floor(log10(positive.min(initial=10.0**top))), FEWEST_DECADES), MOST_DECADES)
    every = ceil(decades / (MOST_RULES - 1))
    has_zero = bool((sizes == 0).any())
    decades = every * (ceil(decades / every) + has_zero)
    ticks = [
        (1 - down / decades, size_text(10.0 ** (top - down)).removeprefix("1·"))
        for down in range(0, decades + 1, every)
    ]
    ticks[-1] = (0, "0") if has_zero else ticks[-1]
    heights = (1 + (np.log10(sizes.clip(1e-300)) - top) / decades).clip(0, 1)
    plot = _chart(title, np.nan_to_num(heights, nan=1), ticks)
    plot.traces = [*plot.traces, line_trace(plot.x, plot.y, color=LINE, width=2)]
    return plot


def share_chart(title: str, first: Sequence[float], second: Sequence[float]) -> Plot:
    """Two shares as one bar, the second on top of the first."""
    totals = np.add(first, second).clip(max=1)
    plot = _chart(title, totals, [(0, "0%"), (0.5, "50%"), (1, "100%")])
    plot.diameters = [size if total else 0.2 for size, total in zip(plot.diameters, totals, strict=True)]
    thickness = min(max(300 / len(totals), 2), 12)
    for colour, lows, highs in ((LINE, np.zeros(len(first)), first), (SECOND, first, totals)):
        x = [each for across in plot.x for each in (across, across, None)]
        y = [each for low, high in zip(lows, highs, strict=True) for each in (_down(low), _down(high), None)]
        plot.traces = [*plot.traces, line_trace(x, y, color=colour, width=thickness)]
    return plot


def name_layers(plot: Plot, names: Sequence[str]) -> None:
    """Along its foot, as many as there is room for."""
    room = (WIDTH - LEFT) / max(len(names) - 1, 1)
    every = ceil((0.65 * max(map(len, names)) + 0.5) / room)
    labels = [
        Label(x, HEIGHT + FOOT / 2, name) for x, name in zip(plot.x[::every], names[::every], strict=True)
    ]
    plot.texts, plot.height = [*plot.texts, *labels], HEIGHT + FOOT


def _chart(title: str, heights: Floats, ticks: Ticks) -> Plot:
    return Plot(
        title,
        WIDTH,
        HEIGHT,
        x=np.linspace(LEFT + 0.8, WIDTH - 2, len(heights)).round(2).tolist(),
        y=list(map(_down, heights)),
        diameters=[0.5 if len(heights) <= 40 else 0.3] * len(heights),
        values=table(np.zeros(len(heights)))[CELL],
        scale=Scale((LINE,), 0, 1, legend=False),
        nearest_x=True,
        traces=[line_trace((LEFT, WIDTH - 1), [_down(at)] * 2, color=RULE, width=1) for at, _ in ticks],
        texts=[Label(LEFT - 0.3, _down(at), name, "right") for at, name in ticks],
    )


def _down(height: float) -> float:
    return round(float(HEIGHT - MARGIN - (HEIGHT - 2 * MARGIN) * height), 2)
