"""Volumes as boxes, all to one scale. The front of each is a real channel."""

from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.words import shape_text
from lcnn_viz.drawing.graph import line_trace
from lcnn_viz.drawing.grids import ravel
from lcnn_viz.drawing.photographs import map_scale, picture_scale, rgb_values
from lcnn_viz.drawing.style import value_scale
from lcnn_viz.lessons.volumes.volumes import Activations
from lcnn_viz.player import CELL, Expr, Grid, Label, Scale, table

SLANT = 0.35  # Depth is drawn at 45° and half its length: a cabinet projection.
ROW_WIDTH, ROW_HEIGHT = 27, 5.8  # The room for all the boxes, in the scene's cells.
LINE = 0.68  # The height of a line of text, in the same cells.
CAPTIONED = 7  # With more layers there is no room for their counts, which the readout has too.
NUMBERED = 6  # A channel up to this size shows its numbers.
EDGE = "rgba(128,136,153,0.9)"


class Fronts:
    """The channel on show in each volume. An upsampled one has no `values`: they are its original's."""

    def __init__(self, volumes: Activations, channel: int, notation: Notation = PAPER) -> None:
        self.volumes, self.stack, self.notation = volumes, volumes.stack, notation
        self.channels = [min(channel, shape[-1]) for shape in self.stack.shapes]
        self.values = {
            k: volumes.channel(k, z) for k, z in enumerate(self.channels) if self.stack.original(k) == k
        }
        self._tables = {k: table(values) for k, values in self.values.items()}

    def at(self, volume: int, cells: Expr) -> Expr:
        original = self.stack.original(volume)
        if original == volume:
            return self._tables[volume][cells]
        large, small = self.stack.shapes[volume][:2], self.stack.shapes[original][:2]
        axes = zip(cells.unravel(large), large, small, strict=True)
        return self._tables[original][ravel([along // (n // q) for along, n, q in axes], small)]


def volume_boxes(fronts: Fronts) -> list[Grid]:
    shapes = fronts.stack.shapes
    tallest = max(rows + _slant(depth) for rows, _, depth in shapes)
    zoom = min(ROW_HEIGHT / tallest, ROW_WIDTH / sum(columns + _slant(depth) for _, columns, depth in shapes))
    boxes = []
    for k, shape in enumerate(shapes):
        values = fronts.at(k, CELL)
        box = Grid(
            _title(fronts, k),
            shape[:2],
            note=fronts.notation.shape(shape),
            values=values,
            scale=_scale(fronts, fronts.stack.original(k)),
            zoom=zoom,
        )
        # The channel sits at the lower left of a larger panel, which leaves room for the depth.
        slant = _slant(shape[-1])
        top = (tallest - shape[0] + slant) // 2
        box.slices, box.width, box.height, box.ticks = [(0, top)], shape[1] + slant, tallest, False
        box.traces = _faces(shape, top)
        box.height += ceil(2 * LINE / zoom)
        box.texts = [
            Label(0, tallest + (n + 0.6) * LINE / zoom, line, "left")
            for n, line in enumerate(_costs(fronts, k))
        ]
        if k == 0 and shape[-1] == 3:
            box.values, box.rgb = rgb_values(fronts.volumes.volume(0))[CELL], True
        elif max(shape[:2]) <= NUMBERED:
            box.labels = values
        boxes.append(box)
    return boxes


def _scale(fronts: Fronts, volume: int) -> Scale:
    values = fronts.values[volume]
    of_maps = value_scale if max(values.shape) <= NUMBERED else map_scale
    return replace(of_maps(values) if volume else picture_scale(values), legend=False)


def _title(fronts: Fronts, volume: int) -> str:
    if volume == 0:
        return "Input"
    step = fronts.stack.steps[volume - 1]
    if volume in fronts.stack.convolutions:
        return f"{volume}: stride {shape_text(np.atleast_1d(step.settings['stride']))}"
    return f"{volume}: {fronts.stack.layers[volume - 1].title}"


def _costs(fronts: Fronts, volume: int) -> list[str]:
    if volume == 0 or len(fronts.stack.layers) > CAPTIONED:
        return []
    parameters, connections = fronts.stack.counts(volume)
    return [f"{_brief(parameters)} param.", f"{_brief(connections)} conn."]


def _brief(count: int) -> str:
    """
    >>> _brief(73_728), _brief(2_403_352_576)
    ('73,728', '2.4 bn')
    """
    if count < 1e6:
        return f"{count:,}"
    return f"{count / 1e6:.3g} M" if count < 999e6 else f"{count / 1e9:.3g} bn"


def _slant(depth: int) -> int:
    return ceil(SLANT * depth)


def _faces(shape: Shape, top: int) -> list[dict[str, Any]]:
    """The top and the side, ruled between channels if there are few enough to count."""
    rows, right, depth = shape
    back, bottom = SLANT * depth, top + rows
    line = partial(line_trace, width=1, color=EDGE)
    outlines = {
        "rgba(128,136,153,0.18)": (
            [0, back, right + back, right, 0],
            [top, top - back, top - back, top, top],
        ),
        "rgba(128,136,153,0.38)": (
            [right, right + back, right + back, right],
            [top, top - back, bottom - back, bottom],
        ),
    }
    traces = [{**line(x, y), "fill": "toself", "fillcolor": fill} for fill, (x, y) in outlines.items()]
    steps = [SLANT * z for z in range(1, depth)] if depth <= 16 and rows <= 64 else []
    x = [0, 0, right, None, *(each for s in steps for each in (s, right + s, right + s, None))]
    y = [top, bottom, bottom, None, *(each for s in steps for each in (top - s, top - s, bottom - s, None))]
    return [*traces, line(x, y)]
