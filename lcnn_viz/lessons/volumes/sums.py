"""One cell taken apart: a sum for each slide of the volume before it, and the sum of those."""

from dataclasses import replace
from math import ceil, floor, log10, prod, sqrt
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.words import cell_text, counted, number_text
from lcnn_viz.drawing.grids import aspect_for, product
from lcnn_viz.drawing.style import value_scale
from lcnn_viz.nn.volumes import Activations
from lcnn_viz.player import CELL, Expr, Grid, Panel, Scene, listing, result, span, strong, table, text

DETAIL_HEIGHT = 4.1  # In the scene's cells.
LISTED = 9


def add_sums(scene: Scene, activations: Activations, volume: int, cell: Shape) -> list[Panel | str]:
    """The panels for a cell. An upsampled cell is a copy, so they show its original."""
    made, origin = activations.origin(volume, cell)
    if made == 0:
        return []
    sums = activations.channel_sums(made, origin)
    *sides, depth = sums.window.shape
    part = scene.part("slide sum", depth)
    window, weights, per_slide = table(sums.window), table(sums.filter), table(sums.per_slide)
    first, z = part.index * prod(sides), part.index + 1

    def slice_of(title: str, whole: Floats, lookup: Expr) -> Grid:
        values = lookup[CELL + first]
        look: dict[str, Any] = {
            "scale": replace(value_scale(whole), legend=False),
            "aspect": aspect_for(4),
            "ticks": False,
        }
        note = text("slide ", z, f" of {depth}")
        return Grid(
            title,
            tuple(sides),
            note=note,
            values=values,
            labels=values,
            zoom=DETAIL_HEIGHT / max(sides[0], 3.5),
            **look,
        )

    before = f"volume {made - 1}" if made > 1 else "the input"
    rows = max(min(depth, 4), round(sqrt(depth / 2.6)))
    terms = Grid(
        f"{counted(depth, 'slide sum')}, in all {number_text(sums.total)}",
        (rows, ceil(depth / rows)),
        count=depth,
        note=f"cell {cell_text(origin)} of volume {made}",
        values=per_slide[CELL],
        labels=table(_two_digits(sums.per_slide))[CELL],
        scale=value_scale(sums.per_slide),
        aspect=1.35,
        ticks=False,
        zoom=DETAIL_HEIGHT / max(rows, 3.5),
    )
    part.pointed_at(terms)
    scene.always.ring(terms, part.index, dashed=True)
    part.ring(terms, part.index)

    taps = span(prod(sides)) + first
    copy = f" Cell {cell_text(cell)} of volume {volume} is its copy." if made != volume else ""
    part.say(
        strong("Slide ", z, f" of {before}"),
        f" gives one term of cell {cell_text(origin)} of volume {made}.{copy}",
    )
    part.say(listing(product(window[taps], weights[taps]), " + ", most=LISTED), " = ", per_slide[part.index])
    running = table(np.cumsum(sums.per_slide))[part.index]
    part.say("Slides 1 to ", z, " add up to ", running, ".", when=z < depth, working=True)
    relu = f" ReLU then makes it {number_text(max(sums.total, 0))}." if activations.stack.relu else ""
    part.say(
        f"All {depth} add up to one number, " if depth > 1 else "That is the whole sum, ",
        result(sums.total),
        f".{relu}",
    )
    return [
        slice_of(f"Window in {before}", sums.window, window),
        "×",
        slice_of(f"Filter F{origin[-1]}", sums.filter, weights),
        "→",
        terms,
    ]


def _two_digits(values: Floats) -> Floats:
    """Rounded alike, at the largest one's second digit, so that the labels are short and can be large.

    >>> _two_digits(np.array([0.243, -0.0418, 0.00002]))
    array([ 0.24, -0.04,  0.  ])
    """
    return values.round(max(0, 1 - floor(log10(abs(values).max() or 1))))
