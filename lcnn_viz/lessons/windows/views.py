"""More ways to see the windows. Each function makes panels and links them to the lesson's selections."""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from lcnn_viz.core.indices import place_values
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.drawing.convolution import Input
from lcnn_viz.drawing.grids import aspect_for, ravel, ruler
from lcnn_viz.drawing.scans import Cutting, is_scan
from lcnn_viz.drawing.signals import lines
from lcnn_viz.drawing.style import value_scale
from lcnn_viz.drawing.wiring import Wiring
from lcnn_viz.player import CELL, Expr, Grid, Panel, Part, Texture, table, where

OVERVIEW_CELLS, OVERVIEW_SIDE = 256 * 256, 128  # Of a matrix, and of a volume.
LINE_ROOM, CUTS_ROOM = (24.0, 3.5), (4.0, 9.0)


def add_rulers(wiring: Wiring, part: Part, cells: Part) -> list[list[Panel]]:
    """A ruler per axis with the window's run lit (Lemma 1), and for a small filter the runs' product."""
    windows, window, notation = wiring.windows, wiring.window_of(part.index), wiring.notation
    spot = wiring.spot_of(cells.index).unravel(windows.padded_shape)
    rulers: list[Panel] = []
    per_axis = zip(window.unravel(windows.counts), wiring.firsts(window), windows.reached, strict=True)
    for k, (along, first, is_read) in enumerate(per_axis):
        inside = (windows.inside[k].start <= CELL) & (windows.inside[k].stop > CELL)
        textures = where(inside, ~table(is_read)[CELL] * Texture.STRIPED, Texture.DOTTED)
        name = notation.axis(k, windows.rank)
        axis = ruler(name, windows.padded_shape[k], wiring.first[k] - 1 + notation.base, textures=textures)
        run = first + table(windows.taps[k])
        part.fill(axis, run)
        part.box(axis, run[0], run[run.size - 1])
        cells.fill(axis, spot[k])
        nearest = wiring.nearest(k, CELL)
        part.pointed_at(axis, wiring.neuron_of(window + (nearest - along) * place_values(windows.counts)[k]))
        rulers.append(axis)
    if prod(windows.filter_shape) > 12 or windows.rank != 2 or windows.filter_shape[0] > 3:
        return [list(notation.arranged(rulers))]
    tuples = wiring.spot_text(wiring.spots(window, CELL))
    aspect = aspect_for(len(shape_text(windows.padded_shape)) + 3)
    product = Grid(
        "=",
        windows.filter_shape,
        labels=tuples,
        values=table([0]),
        aspect=aspect,
        largest=1.9,
        ticks=False,
        title_beside=True,
    )
    taps = wiring.taps_in(window)
    part.fill(product, taps, wiring.colours[taps])
    cells.pointed_at(product, wiring.cell_at(wiring.spots(window, CELL)))
    cells.veil(product)  # The rulers then show a cell, not this window.
    cells.spotlight(product, CELL.keep(wiring.spots(window, CELL).equals(wiring.spot_of(cells.index))))
    return [rulers, [product]]


def add_overview(wiring: Wiring, tensor: Input, part: Part, cells: Part) -> list[Panel]:
    """The whole input in small, when its grid shows only a piece of it."""
    grid, windows, window = tensor.grid, wiring.windows, wiring.window_of(part.index)
    if grid.view == grid.shape or not (overview := _overview(tensor, windows.padding[0])):
        return []
    part.box(overview, *wiring.corners(window))
    cells.ring(overview, wiring.spot_of(cells.index))
    nearest = [wiring.nearest(k, along) for k, along in enumerate(CELL.unravel(grid.shape))]
    part.pointed_at(overview, wiring.neuron_of(ravel(nearest, windows.counts)))
    return [overview]


def _overview(tensor: Input, padding: tuple[int, int]) -> Grid | None:
    """A line, a picture or three cuts. Above rank 3 the rulers say where the window is."""
    grid, title = tensor.grid, "Where in {T|x}"
    look: dict[str, Any] = {"values": grid.values, "scale": replace(tensor.scale, legend=False)}
    if len(grid.shape) == 1:
        first = (*(grid.first or (1,)), 1)
        return lines(
            title, np.pad(tensor.tensor, padding)[:, None], LINE_ROOM, values=grid.values, first=first
        )
    if len(grid.shape) == 2 and prod(grid.shape) <= OVERVIEW_CELLS:
        return Grid(title, grid.shape, first=grid.first, zoom=7 / max(grid.shape), **look)
    if len(grid.shape) == 3 and is_scan(grid.shape) and max(grid.shape) <= OVERVIEW_SIDE:
        return Cutting((*grid.shape, 1), CUTS_ROOM).grid(title, **look)
    return None


def add_coverage(wiring: Wiring, tensor: Input, *parts: Part) -> Panel:
    part, cells, weights = parts
    counts = wiring.placed.coverage()
    lookup = table(counts)[CELL]
    grid = replace(
        tensor.grid,
        title="Windows that read each cell",
        note="",
        values=lookup,
        labels=lookup,
        scale=value_scale(counts),
        aspect=aspect_for(len(str(counts.max()))),
    )
    part.box(grid, *wiring.corners(wiring.window_of(part.index)))
    cells.pointed_at(grid, tensor.cell)
    cells.fill(grid, wiring.spot_of(cells.index))
    weights.ring(grid, CELL.keep(wiring.window_reading(CELL, weights.index) >= 0))
    return grid


def add_power_tensor(wiring: Wiring, tensor: Input, *parts: Part) -> Panel:
    """Every window cropped out, and set where its result is in the feature map (Definition 4)."""
    windows = wiring.windows
    size = prod(windows.filter_shape)
    crop = (1, size) if windows.rank == 1 else (windows.filter_shape[0], size // windows.filter_shape[0])
    shown = min(crop[0], 14), min(crop[1], int(40 / tensor.grid.aspect))
    down = min(windows.counts[0], max(1, (16 if shown[1] < 16 else 8) // (shown[0] + 1)))
    counts = [down, *[1] * (windows.rank - 1)]
    for k in range(1, windows.rank):
        counts[k] = min(windows.counts[k], max(1, 24 // (shown[1] + 1) // prod(counts[1:])))
    across = prod(counts[1:])
    if windows.rank == 1:  # A vector is drawn across, and so are its windows.
        across = counts[0] = min(windows.size, max(1, 36 // (shown[1] + 1)))
    more = f"; {prod(counts)} shown" if prod(counts) < windows.size else ""
    more += ", slices side by side" if windows.rank > 2 else ""
    more += ", in part" if shown != crop else ""
    grid = Grid(
        "Power tensor",
        crop + windows.counts,
        view=(*shown, *counts),
        note=f"{wiring.notation.shape(windows.counts)} windows{more}",
        slice_prefix="",
        slices_across=across,
        slices_down_first=True,
        ticks=False,
    )
    return _link_crops(grid, PAPER, wiring, tensor, *parts)


def add_columns(wiring: Wiring, tensor: Input, *parts: Part) -> Panel:
    """The same windows, each flattened into a column."""
    shape = prod(wiring.windows.filter_shape), wiring.windows.size
    view = min(shape[0], 10), min(shape[1], int(36 / tensor.grid.aspect))
    note = f"{counted(shape[1], 'column')} of {counted(shape[0], 'cell')}"
    grid = Grid(
        "Windows as columns",
        shape,
        view=view,
        note=note + ("" if view == shape else f", showing {shape_text(view)}"),
    )
    return _link_crops(grid, wiring.notation, wiring, tensor, *parts)


def _link_crops(
    grid: Grid, order: Notation, wiring: Wiring, tensor: Input, part: Part, cells: Part, weights: Part
) -> Panel:
    """Fill and link a grid whose cells are (filter cell, window) pairs, the filter cell running fastest.

    Both come in the `order` of a notation.
    """
    shape, counts, selected = wiring.windows.filter_shape, wiring.windows.counts, wiring.window_of(part.index)
    size, taps = prod(shape), wiring.taps_in(selected)
    tap, window = order.index(CELL % size, shape), order.index(CELL // size, counts)
    cell = wiring.cell_at(wiring.spots(window, tap))
    unused = table(wiring.placed.holes)[tap] + (wiring.neuron_of(window) < 0) + wiring.is_hole(cell)
    grid.values, grid.scale = tensor.at(cell), replace(tensor.scale, legend=False)
    grid.labels, grid.aspect = tensor.labels_at(cell)
    grid.textures = where(unused, Texture.CROSSED, where(cell >= 0, Texture.NONE, Texture.DOTTED))

    def pair(taps: Expr, windows: Expr) -> Expr:
        return order.place(windows, counts) * size + order.place(taps, shape)

    first = order.place(selected, counts) * size
    part.pointed_at(grid, wiring.neuron_of(window))
    part.fill(grid, pair(taps, selected), wiring.colours[taps])
    part.box(grid, first, first + (size - 1))
    readers, reading_taps = wiring.readers(wiring.spot_of(cells.index))
    cells.spotlight(grid, pair(reading_taps, readers), wiring.colours[reading_taps])
    weights.ring(grid, pair(weights.index, selected))
    weights.fill(grid, CELL.keep(tap.equals(weights.index) & ~unused), wiring.colours[weights.index])
    return grid
