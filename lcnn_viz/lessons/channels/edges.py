"""Where a small convolution's edges lie in the panels, and its filters as a panel."""

from math import ceil, prod
from typing import Any, NamedTuple

import numpy as np

from lcnn_viz.core.words import counted
from lcnn_viz.drawing.style import CELL_COLOURS, FILTER_COLOURS, colour_numbers, explain_colours
from lcnn_viz.lessons.channels.maps import cell_name, cells_of, maps
from lcnn_viz.lessons.channels.small_layer import SmallLayer
from lcnn_viz.player import CELL, Expr, Grid, Scene, span, strong, table, where
from lcnn_viz.settings.spots import OWNERS

Places = list[tuple[int, int]]  # For each map of a panel, its column and its row.


class Lit(NamedTuple):
    """One entry per edge. A "spot" is a cell of the padded input, and a "tap" one of the filters."""

    spots: Expr
    taps: Expr
    colours: Expr


def lit_by(small: SmallLayer, sops: Expr, cells: Expr) -> Lit:
    """The edges that enter these sop neurons through these cells of their filters.

    Colour tells the channels apart, or the filter's cells if there is one channel.
    """
    windows, size = small.windows, prod(small.windows.filter_shape)
    filters, window = sops // windows.size, sops % windows.size
    channels = table(small.first_channels)[filters] + cells // size
    in_channel = table(windows.starts)[window] + table(windows.offsets)[cells % size]
    taps = filters * small.filters[0].size + cells
    colours = channels if small.channels > 1 else table(colour_numbers(*small.filters))[taps]
    return Lit(channels * prod(windows.padded_shape) + in_channel, taps, table(FILTER_COLOURS)[colours])


def explain_edges(scene: Scene, small: SmallLayer) -> None:
    if small.channels > 1:
        scene.explain("fill", "one colour per channel", CELL_COLOURS[0])
    else:
        explain_colours(scene, *small.filters)


def by_channel(small: SmallLayer) -> Places:
    """A column per filter, and a row per channel. Outside a filter's group there is nothing."""
    depth = small.convolution.depth
    return [(m, int(first) + deep) for m, first in enumerate(small.first_channels) for deep in range(depth)]


def packed(small: SmallLayer, columns: int) -> Places:
    """The filters in this many columns, each with its channels side by side."""
    depth, rows = small.convolution.depth, ceil(small.count / columns)
    return [(m // rows * depth + deep, m % rows) for m in range(small.count) for deep in range(depth)]


def filters_panel(small: SmallLayer, title: str = "", places: Places | None = None, **more: Any) -> Grid:
    title = title or (counted(small.count, "filter") if small.count > 1 else "Filter")
    filters, places = np.stack(small.filters, axis=-1), places or by_channel(small)
    return maps(title, filters, small.rank, places=places, noun="filter", ticks=False, **more)


def add_weights(scene: Scene, small: SmallLayer, filters: Grid, *ends: Grid, owner: int = 1) -> None:
    """Each weight can be typed over. In `ends` it lights its edges' spots, and their sop neurons."""
    count = small.windows.size
    for m, values in enumerate(small.filters):
        part, first = cells_of(scene, "filter", values.shape), m * values.size
        tap, value, sops = part.index + first, table(values)[part.index], span(count) + m * count
        lit = lit_by(small, sops, part.index)
        part.pointed_at(filters, where((first <= CELL) & (first + values.size > CELL), CELL - first, -1))
        for grid, cells in zip(ends, (lit.spots, sops), strict=False):
            part.fill(grid, cells, lit.colours)
        part.spotlight(filters, tap, lit.colours.head(1))
        name = strong(f"Filter {m + scene.notation.base}, cell ", cell_name(scene, part.index, values.shape))
        part.say(name, " holds ", value, f", in all {counted(count, 'window')}.")
        part.say("Type a number to change it.")
        part.edited_in(filters, OWNERS[owner + m], tap, value)
