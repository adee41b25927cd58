"""The view in space of a convolution: its filters, its input and its feature maps as solids that unroll."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from lcnn_viz.core.arrays import Shape
from lcnn_viz.drawing.convolution import Input
from lcnn_viz.drawing.grids import size_note
from lcnn_viz.drawing.unrolling import unrolling
from lcnn_viz.drawing.wiring import Wiring
from lcnn_viz.player import CELL, Grid, Scene, where
from lcnn_viz.player.space import Solid, Space

WHOLE_CUBES, PART_CUBES = 1000, 300  # A larger tensor shows a part, which follows the selection.
LONGEST_SIDE = 24


class FilterAndMap(NamedTuple):
    wiring: Wiring
    kernel: Grid
    feature_map: Grid


def solid_view(shape: Shape, need: Sequence[int] = (), budget: int = PART_CUBES) -> Shape:
    """How much of each axis to show: what the selection needs, and then more on whichever axis has least.

    >>> solid_view((10, 10, 10)), solid_view((26, 37, 19, 28), need=(3, 4, 5, 2))
    ((10, 10, 10), (6, 5, 5, 2))
    """
    most = [min(size, LONGEST_SIDE) for size in shape]
    if tuple(most) == shape and prod(shape) <= WHOLE_CUBES * budget / PART_CUBES:
        return shape
    view = list(map(min, most, need or [1] * len(shape)))
    while prod(view) > WHOLE_CUBES:
        view[view.index(max(view))] -= 1
    for axes in (range(min(len(shape), 3)), range(3, len(shape))):
        while growing := [
            k for k in axes if view[k] < most[k] and prod(view) * (view[k] + 1) <= budget * view[k]
        ]:
            view[min(growing, key=view.__getitem__)] += 1
    return tuple(view)


def space_of(scene: Scene, tensor: Input, filtered: Sequence[FilterAndMap], unrolled: int) -> Space:
    """It takes these grids over, so they need no place in the scene's rows."""
    notation, smaller = tensor.notation, PART_CUBES // (3 * len(filtered))
    kernels = [_as_solid(each.kernel, each.wiring, each.kernel.shape, smaller) for each in filtered]
    extent = tuple(map(max, zip(*(each.wiring.windows.extent for each in filtered), strict=True)))
    given = _as_solid(tensor.grid, filtered[0].wiring, extent, PART_CUBES, tensor.shape)
    maps = [_as_solid(each.feature_map, each.wiring, (), smaller) for each in filtered]
    layers = [[grid.view for grid in layer] for layer in (kernels, [given], maps)]
    poses = iter(unrolling(layers, notation))
    solids = [Solid(kernel, next(poses)) for kernel in kernels]
    solids.append(Solid(given, next(poses), tensor.number(tensor.cell), "Input neurons, by linear index"))
    for wiring, _, feature_map in filtered:
        neuron = wiring.neuron_of(CELL)
        numbers = wiring.address.place(neuron) + (wiring.placed.first_sop + notation.base)
        solids.append(Solid(feature_map, next(poses), where(neuron >= 0, numbers, ""), "sop neurons"))
    rank = len(tensor.shape)
    ways = ["across"] if rank == 1 else ["down", "across", "away", *["from solid to solid"] * rank][:rank]
    directions = ", ".join(f"{notation.axis(k, rank)} runs {ways[k]}" for k in notation.axes(rank))
    scene.explain("none", f"In a solid, {directions}")
    scene.explain("none", "Drag to turn")
    return Space("", solids, unrolled=unrolled)


def _as_solid(grid: Grid, wiring: Wiring, need: Shape, budget: int, unpadded: Shape = ()) -> Grid:
    shape = unpadded or grid.shape
    grid.view = solid_view(grid.shape, need, budget)
    grid.note = size_note(shape, shape if grid.view == grid.shape else (), wiring.notation)
    return grid
