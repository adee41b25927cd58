"""Maps of one shape as one grid, whole, in as much room as there is."""

from collections.abc import Callable
from math import ceil, prod
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.drawing.grids import fit_view
from lcnn_viz.nn.maps import Maps, blocks_of
from lcnn_viz.player import CELL, Expr, Grid, Scale
from lcnn_viz.player.expressions import Value

Room = tuple[float, float]  # Across and down, in the scene's cells.

LARGEST, ENOUGH = 1.7, 1.25  # A cell's size with room to spare, and one at which a single column is better.
MOST_CELLS, MOST_MAPS = 600_000, 600  # In a picture that is drawn whole.


def sheet(title: Value, shape: Shape, count: int, room: Room, **more: Any) -> Grid:
    """Its cells are numbered as the maps' neurons are. A vector runs downwards."""
    if len(shape) == 1 and count == 1:
        return _vector(title, shape[0], room, **more)
    whole = (*shape, 1)[: max(len(shape), 2)] + ((count,) if count > 1 else ())
    view = whole if prod(whole) <= MOST_CELLS and prod(whole[2:]) <= MOST_MAPS else fit_view(whole)
    (rows, columns), slices = view[:2], prod(view[2:])
    gap = ceil(min(rows, columns) / 10)

    def zoom(across: Ints) -> Floats:
        needed = across * (columns + gap) - gap, np.ceil(slices / across) * (rows + gap) - gap
        return np.asarray(np.minimum(room[0] / needed[0], room[1] / needed[1]))

    across, size = _best_split(slices, zoom, np.arange(1, slices + 1))
    usual: dict[str, Any] = {"ticks": False, "slice_prefix": None, "zoom": size}
    grid = Grid(title, whole, view=view, slices_across=across, slice_gap=gap, **usual | more)
    if columns == 1:  # Long columns would be hairlines.
        grid.aspect = max(1, min(room[0] / grid.width, 1) / grid.zoom)
    return grid


def sheets(maps: Maps, room: Room, values: Expr, scale: Scale) -> dict[Grid, int]:
    """A sheet for each run of maps of one shape, with its first neuron. They share the room."""
    firsts = {}
    for block in blocks_of(maps):
        first, height = int(block.neurons.start), (room[1] + 1) * block.channels / len(maps) - 1
        share = room[0], max(height, 0.6)
        firsts[sheet("", block.shape, block.channels, share, values=values[CELL + first], scale=scale)] = (
            first
        )
    zoom = min(grid.zoom for grid in firsts)
    for grid in firsts:
        grid.zoom = zoom
    return firsts


def _vector(title: Value, size: int, room: Room, **more: Any) -> Grid:
    """Wrapped into columns, if that makes its cells larger."""
    aspect = more.pop("aspect", 1.5)

    def zoom(rows: Ints) -> Floats:
        return np.asarray(np.minimum(room[0] / np.ceil(size / rows) / aspect, room[1] / rows))

    rows, cell = _best_split(size, zoom, np.arange(min(size, 2000), 0, -1))
    return Grid(title, (rows, ceil(size / rows)), count=size, ticks=False, zoom=cell, aspect=aspect, **more)


def _best_split(count: int, zoom: Callable[[Ints], Floats], options: Ints) -> tuple[int, float]:
    """The first option that gives large cells, and their size. One that divides the count is preferred."""
    sizes = zoom(options)
    best = (sizes.clip(max=ENOUGH) * np.where(count % options, 1, 1.15)).argmax()
    return int(options[best]), min(float(sizes[best]), LARGEST)
