"""A line chart of training and held-out scores, whose points select an epoch."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lcnn_viz.player import CELL, Expr, Label, Marks, Part, Plot, concat
from lcnn_viz.player.expressions import Value

TRAINING, HELD_OUT = "#3f7fd9", "#e8743b"
WIDTH, HEIGHT, LEFT, BOTTOM = 13.5, 9.0, 2.8, 1.3


def chart(
    title: str,
    note: Value,
    curves: Sequence[Sequence[float]],
    epochs: int,
    top: float,
    tick: Callable[[float], str],
    part: Part,
) -> Plot:
    """`curves` has the training values, then the held-out ones. The axis has room for all the epochs."""

    def across(epoch: float) -> float:
        return LEFT + (WIDTH - LEFT - 0.7) * epoch / epochs

    def down(value: float) -> float:
        return HEIGHT - BOTTOM - (HEIGHT - BOTTOM - 0.6) * value / top

    count, levels = len(curves[0]), (0, top / 2, top)
    x = [across(epoch) for epoch in range(count)]
    ys = [[down(value) for value in curve] for curve in curves]
    rules: dict[str, Any] = {
        "x": [end for _ in levels for end in (LEFT, across(epochs), None)],
        "y": [end for level in levels for end in (down(level), down(level), None)],
        "line": {"color": "rgba(128,136,153,0.4)", "width": 1},
    }
    lines: list[dict[str, Any]] = [
        {"x": x, "y": y, "line": {"color": colour, "width": 2.5, "dash": dash}}
        for y, colour, dash in zip(ys, (TRAINING, HELD_OUT), ("dot", "solid"), strict=True)
    ]
    foot = HEIGHT - BOTTOM / 2 + 0.1
    plot = Plot(
        title,
        WIDTH,
        HEIGHT,
        note=note,
        x=x * 2,
        y=ys[0] + ys[1],
        diameters=[0.55] * 2 * count,
        nearest_x=True,
        traces=[{"type": "scatter", "mode": "lines", **each} for each in (rules, *lines)],
        texts=[
            *(Label(LEFT - 0.5, down(level), tick(level), "right") for level in levels),
            *(
                Label(across(at), foot, name)
                for at, name in ((0, "0"), (epochs / 2, "epoch"), (epochs, str(epochs)))
            ),
        ],
    )
    part.pointed_at(plot, CELL % count)
    return plot


def mark_epoch(marks: Marks, plot: Plot, epoch: Expr) -> None:
    points = concat(epoch, epoch + len(plot.x) // 2)
    marks.fill(plot, points, concat(TRAINING, HELD_OUT))
    marks.ring(plot, points)


def round_up(value: float) -> float:
    """
    >>> round_up(2.31), round_up(0.07)
    (3.0, 0.07)
    """
    unit = 10.0 ** np.floor(np.log10(value or 1))
    return float(f"{np.ceil(round(value / unit, 9)) * unit or 1:.1g}")
