"""A small convolution's products, listed from the window rule, and its filters as a panel."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.words import counted
from lcnn_viz.drawing.style import CELL_COLOURS, FILTER_COLOURS, colour_numbers, explain_colours
from lcnn_viz.lessons.channels.maps import cell_name, cells_of, maps, numbers
from lcnn_viz.lessons.channels.worked import Worked
from lcnn_viz.player import CELL, Expr, Grid, Scene, span, strong, table, where


class Products(NamedTuple):
    """One entry per product. A "spot" is a cell of the padded input, and a "tap" a cell of `kernels`."""

    heads: Expr
    spots: Expr
    cells: Expr  # The input cell that the spot holds, or −1.
    channels: Expr
    taps: Expr
    weights: Expr
    colours: Expr

    def keep(self, condition: Expr) -> "Products":
        kept = span(self.heads.size).keep(condition)
        return Products(*(each[kept] for each in self))


def edges_of(scene: Scene, worked: Worked) -> Products:
    """In the notation's order. Colour tells the channels apart, or the filter's cells if there is one."""
    windows, notation = worked.windows, scene.notation.without_channels

    def in_order(shape: Shape) -> Any:
        return notation.index(np.arange(prod(shape)), shape)

    axes = range(worked.count), in_order(windows.counts), range(worked.convolution.depth)
    m, window, deep, cell = (
        each.ravel() for each in np.meshgrid(*axes, in_order(windows.filter_shape), indexing="ij")
    )
    channel = worked.first_channels[m] + deep
    spots = channel * prod(windows.padded_shape) + windows.starts[window] + windows.offsets[cell]
    taps = cell + prod(windows.filter_shape) * (channel + worked.channels * m)
    colours = channel if worked.channels > 1 else colour_numbers(worked.kernels)[taps]
    return Products(
        heads=table(m * windows.size + window),
        spots=table(spots),
        cells=table(worked.sources)[table(spots)],
        channels=table(channel),
        taps=table(taps),
        weights=numbers(worked.kernels)[table(taps)],
        colours=table(FILTER_COLOURS)[table(colours)],
    )


def explain_edges(scene: Scene, worked: Worked) -> None:
    if worked.channels > 1:
        scene.explain("fill", "one colour per channel", CELL_COLOURS[0])
    else:
        explain_colours(scene, worked.kernels)


def filters_panel(worked: Worked, title: str = "", **more: Any) -> Grid:
    """A column per filter, and a row per channel. Outside a filter's group there is nothing."""
    title = title or (counted(worked.count, "filter") if worked.count > 1 else "Filter")
    return maps(title, worked.kernels, worked.rank, noun="filter", ticks=False, **more)


def add_weights(scene: Scene, worked: Worked, filters: Grid, *ends: Grid, owner: int = 1) -> None:
    """Each weight can be typed over. In `ends` it lights its edges' spots, and their heads."""
    edges = edges_of(scene, worked)
    shape, size = worked.filters[0].shape, prod(worked.windows.filter_shape)
    for m, values in enumerate(worked.filters):
        part = cells_of(scene, "filter", shape)
        first = size * int(worked.first_channels[m] + worked.channels * m)
        tap, value = part.index + first, table(values)[part.index]
        own = edges.keep(edges.taps.equals(tap))
        part.pointed_at(filters, where((first <= CELL) & (first + values.size > CELL), CELL - first, -1))
        for grid, cells in zip(ends, (own.spots, own.heads), strict=False):
            part.fill(grid, cells, own.colours)
        part.spotlight(filters, tap, own.colours.head(1))
        name = strong(f"Filter {m + scene.notation.base}, cell ", cell_name(scene, part.index, shape))
        part.say(name, " holds ", value, f", in all {counted(worked.windows.size, 'window')}.")
        part.say("Type a number to change it.")
        part.edited_in(filters, f"F{owner + m}", tap, value)
