"""A tensor with channels as one panel: a labelled map per channel, whole, with its numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.notation import Notation
from lcnn_viz.drawing.grids import aspect_for, coordinates, label_length, places_among
from lcnn_viz.drawing.style import quiet_scale
from lcnn_viz.player import CELL, Address, Expr, Grid, Part, Scene, strong, table
from lcnn_viz.player.expressions import Value


@dataclass(eq=False, kw_only=True)
class ChannelGrid(Grid):
    noun: str = ""  # What the last axis counts. It labels each map.

    def slice_label(self, notation: Notation) -> tuple[str, Shape, str]:
        if not self.noun:
            return super().slice_label(notation)
        return notation.worded(f"{self.noun} "), (len(self.shape) - 1,), ""


def maps(
    title: Value,
    tensor: Floats,
    rank: int,
    *,
    pitch: int = 0,
    across: int = 0,
    places: Sequence[tuple[int, int]] = (),
    noun: str = "channel",
    values: Expr | None = None,
    **more: Any,
) -> Grid:
    """The channels run down, `pitch` cells apart, unless some go `across`, or each has its column and row
    in `places`. A last axis after the channels runs over filters.

    NaN leaves a cell out. `values` may pick others of the tensor's kind, as the selection changes.
    """
    cells, channels = tensor.shape[:rank], tensor.shape[rank]
    is_lone, present = tensor.size == prod(cells), tensor[~np.isnan(tensor)]
    shape = cells if is_lone else (1,) * (rank == 1) + tensor.shape
    values = numbers(tensor)[CELL] if values is None else values
    usual: dict[str, Any] = {
        "values": values,
        "labels": values,
        "scale": replace(quiet_scale(present), legend=False),
        "aspect": aspect_for(label_length(present)),
        "ticks": rank > 1 or is_lone,
    }
    slices = prod(cells[2:])
    grid = ChannelGrid(
        title, shape, noun=noun if rank < 3 else "", slices_across=slices * (across or 1), **usual | more
    )
    if not across and not is_lone:
        pitch, width = max(pitch, shape[0] + 1), shape[1] + 1
        places = places or [(0, c) for c in range(channels)]
        grid.slices = [
            ((column * slices + s) * width, row * pitch) for column, row in places for s in range(slices)
        ]
        left, top = map(max, zip(*grid.slices, strict=True))
        grid.width, grid.height = left + shape[1], top + shape[0]
    return grid


def numbers(tensor: Floats) -> Expr:
    """A table that may hold NaN, which the player reads wherever a look-up misses."""
    missing = np.isnan(tensor)
    if not missing.any():
        return table(tensor)
    places = np.arange(tensor.size).reshape(tensor.shape, order="F")
    return table(np.nan_to_num(tensor))[table(np.where(missing, -1, places))]


def cells_of(scene: Scene, kind: str, shape: Shape) -> Part:
    """A tensor's cells as things to select, in the notation's order."""
    return scene.part(kind, prod(shape), f"{kind} cells", address_of(scene, shape))


def address_of(scene: Scene, shape: Shape, kept: Ints | None = None, first: Shape = ()) -> Address:
    """With the coordinates that `cell_name` gives."""
    if shape[-1] > 1:
        return Address(shape, kept, named=False, notation=scene.notation, first=first and (*first, 1))
    return Address(shape[:-1], kept, named=False, notation=scene.notation.without_channels, first=first)


def input_cells(scene: Scene, x: Floats, grid: Grid, spots: Ints | None = None) -> Part:
    """They can be pointed at and typed over. In a grid that has padding too, they lie at these `spots`."""
    part, spots = cells_of(scene, "input", x.shape), np.arange(x.size) if spots is None else spots
    part.pointed_at(grid, places_among(spots, prod(grid.shape))[CELL])
    part.spotlight(grid, spot := table(spots)[part.index])
    part.edited_in(grid, "T", spot, value := table(x)[part.index])
    name = strong("Input ", cell_name(scene, part.index, x.shape))
    part.say(name, " holds ", value, ". Type a number to change it.")
    return part


def cell_name(scene: Scene, cell: Expr, shape: Shape, first: Shape = ()) -> Expr:
    """Its coordinates, with the channel only where there are several."""
    if shape[-1] > 1:
        return coordinates(cell, shape, first and (*first, 1), scene.notation)
    return coordinates(cell, shape[:-1], first, scene.notation.without_channels)


def shape_note(scene: Scene, tensor: Floats) -> str:
    """Its shape, likewise."""
    if tensor.shape[-1] > 1:
        return scene.notation.shape(tensor.shape)
    return scene.notation.without_channels.shape(tensor.shape[:-1])
