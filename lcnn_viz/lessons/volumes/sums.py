"""One cell taken apart: a sum for each channel of the volume before it, and the sum of those."""

from dataclasses import replace
from math import ceil, floor, log10, prod, sqrt

import numpy as np

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.words import counted, number_text
from lcnn_viz.drawing.cnn.levels import Level
from lcnn_viz.drawing.cnn.pass_view import PassView
from lcnn_viz.drawing.grids import aspect_for
from lcnn_viz.drawing.style import value_scale
from lcnn_viz.lessons.volumes.volumes import Activations
from lcnn_viz.player import CELL, Grid, Part, Scene, result, strong, table, text

DETAIL_HEIGHT = 4.1  # In the scene's cells.


def add_sums(scene: Scene, volumes: Activations, volume: int, cell: Shape) -> tuple[Part | None, list[Grid]]:
    """Its terms as things to select, and their panels. For an upsampled cell, they are its original's."""
    stack, made = volumes.stack, volumes.stack.original(volume)
    notation = scene.notation
    if made not in stack.convolutions:
        return None, []
    sides = zip(cell, stack.shapes[made], stack.shapes[volume], strict=True)
    origin = tuple((i - 1) * small // large + 1 for i, small, large in sides)
    (view,) = PassView(volumes.channel_sums(made, origin), notation).convolutions
    sums = view.level.values
    depth, before = len(sums), f"volume {made - 1}" if made > 1 else "the input"

    part = scene.part("channel sum", depth)
    terms, z = (
        _terms(view.level, f"cell {notation.cell(origin)} of volume {made}"),
        part.index + notation.base,
    )
    part.pointed_at(terms)
    scene.always.ring(terms, part.index, dashed=True)
    part.ring(terms, part.index)
    products = view.working(part.index, view.incoming(part.index)._replace(colours=None))
    part.say(strong("Channel ", z, f" of {before}: "), *products, " = ", view.level.value[part.index])
    relation = "its copy" if made != volume else "that"
    copy = f" The lit cell, {notation.cell(cell)} of volume {volume}, is {relation}."
    relu = f" ReLU then makes it {number_text(max(sums.sum(), 0))}." if stack.relu else ""
    whole = f"All {depth} channels add up to " if depth > 1 else "That is the whole sum, "
    part.say(whole, result(float(sums.sum())), ".", relu, copy)
    return part, [
        _channel(f"Window in {before}", view.sources[0], part),
        _channel(f"Filter F{origin[-1] - 1 + notation.base}", view.filters, part),
        terms,
    ]


def _channel(title: str, level: Level, part: Part) -> Grid:
    """The selected one of its maps."""
    sides, depth, base = level.maps[0], len(level.maps), level.notation.base
    values = level.value[CELL + part.index * prod(sides)]
    return Grid(
        title,
        sides,
        note=text("channel ", part.index + base, f" of {depth}" if base else ""),
        values=values,
        labels=values,
        zoom=DETAIL_HEIGHT / max(sides[0], 3.5),
        scale=replace(value_scale(level.values), legend=False),
        aspect=aspect_for(4),
        ticks=False,
    )


def _terms(level: Level, note: str) -> Grid:
    """Labels are rounded alike, at the largest one's second digit, so that they are short."""
    sums = level.values
    rows = max(min(len(sums), 4), round(sqrt(len(sums) / 2.6)))
    return Grid(
        f"{counted(len(sums), 'channel sum')}, in all {number_text(np.sum(sums))}",
        (rows, ceil(len(sums) / rows)),
        count=len(sums),
        note=note,
        values=level.value[CELL],
        labels=table(sums.round(max(0, 1 - floor(log10(abs(sums).max() or 1)))))[CELL],
        scale=value_scale(sums),
        aspect=1.35,
        ticks=False,
        zoom=DETAIL_HEIGHT / max(rows, 3.5),
    )
