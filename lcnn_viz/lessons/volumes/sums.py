"""One cell taken apart: a sum for each channel of the volume before it, and the sum of those."""

from dataclasses import replace
from math import ceil, floor, log10, prod, sqrt

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.indices import linear_index
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.words import counted, number_text
from lcnn_viz.drawing.explaining import Explanation
from lcnn_viz.drawing.grids import aspect_for
from lcnn_viz.drawing.style import value_scale
from lcnn_viz.lessons.volumes.volumes import Activations
from lcnn_viz.nn.edges import sums_by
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
    neuron = linear_index(origin, stack.shapes[made]) - 1
    explanation = Explanation(volumes.stages[made], notation, outputs=[neuron])
    terms, sums = explanation.entering.terms, explanation.subtotals.terms.carried
    total = float(sums_by(np.zeros(len(sums), np.int64), sums)[0])  # Before any ReLU.
    depth, before = len(sums), f"volume {made - 1}" if made > 1 else "the input"

    part = scene.part("channel sum", depth)
    panel = _subtotals(sums, total, f"cell {notation.cell(origin)} of volume {made}")
    part.pointed_at(panel)
    scene.always.ring(panel, part.index, dashed=True)
    part.ring(panel, part.index)
    entering = explanation.entering.at(table([neuron]))
    products = explanation.products(entering.keep(entering.maps.equals(part.index)))
    name = strong("Channel ", part.index + notation.base, f" of {before}: ")
    part.say(name, products, " = ", table(sums)[part.index])
    relation = "its copy" if made != volume else "that"
    copy = f" The lit cell, {notation.cell(cell)} of volume {volume}, is {relation}."
    relu = f" ReLU then makes it {number_text(max(total, 0))}." if stack.relu else ""
    whole = f"All {depth} channels add up to " if depth > 1 else "That is the whole sum, "
    part.say(whole, result(total), ".", relu, copy)
    in_order, shape = terms.keep(np.argsort(np.asarray(terms.cells))), stack.filter_shape(made)
    return part, [
        _channel(f"Window in {before}", in_order.carried, shape, part, notation),
        _channel(f"Filter F{origin[-1] - 1 + notation.base}", in_order.slopes, shape, part, notation),
        panel,
    ]


def _channel(title: str, cells: Floats, shape: Shape, part: Part, notation: Notation) -> Grid:
    """The selected channel of a window or a filter, whose cells are in the order of Lemma 2."""
    sides, depth, base = shape[:-1], shape[-1], notation.base
    values = table(cells)[CELL + part.index * prod(sides)]
    return Grid(
        title,
        sides,
        note=text("channel ", part.index + base, f" of {depth}" if base else ""),
        values=values,
        labels=values,
        zoom=DETAIL_HEIGHT / max(sides[0], 3.5),
        scale=replace(value_scale(cells), legend=False),
        aspect=aspect_for(4),
        ticks=False,
    )


def _subtotals(sums: Floats, total: float, note: str) -> Grid:
    """Labels are rounded alike, at the largest one's second digit, so that they are short."""
    rows = max(min(len(sums), 4), round(sqrt(len(sums) / 2.6)))
    return Grid(
        f"{counted(len(sums), 'channel sum')}, in all {number_text(total)}",
        (rows, ceil(len(sums) / rows)),
        count=len(sums),
        note=note,
        values=table(sums)[CELL],
        labels=table(sums.round(max(0, 1 - floor(log10(abs(sums).max() or 1)))))[CELL],
        scale=value_scale(sums),
        aspect=1.35,
        ticks=False,
        zoom=DETAIL_HEIGHT / max(rows, 3.5),
    )
