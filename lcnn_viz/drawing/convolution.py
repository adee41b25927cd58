"""The panels that every convolution lesson shares: the input, a filter and its feature map."""

from dataclasses import replace
from functools import reduce
from operator import and_

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.words import shape_text
from lcnn_viz.drawing.grids import aspect_for, fit_view, joined, label_length, size_note
from lcnn_viz.drawing.style import FILTER_SCALE, quiet_scale, value_scale
from lcnn_viz.drawing.wiring import Wiring
from lcnn_viz.player import CELL, Address, Expr, Grid, Part, Scene, Texture, table, where
from lcnn_viz.settings.numbers import Numbers
from lcnn_viz.settings.spots import INPUT, OWNERS


def cell_labels(
    show: str, shape: Shape, notation: Notation, values: Expr, length: int, cell: Expr = CELL
) -> tuple[Expr, float]:
    """What a grid's cells show (their values, coordinates or indices), and how wide they must be for it."""
    if show == "values":
        return values, aspect_for(length)
    if show == "indices":
        return notation.number(cell, shape), aspect_for(len(str(np.prod(shape))))
    label = joined([along + notation.base for along in notation.arranged(cell.unravel(shape))], ",")
    return where(cell >= 0, label, ""), aspect_for(len(shape_text(shape)) - (len(shape) - 1) // 2)


class Input:
    """The input's look-ups, and its grid: with a filter's padding around it if that is asked for."""

    def __init__(
        self, numbers: Numbers, wiring: Wiring, show: str = "values", padded: bool = True, budget: int = 150
    ) -> None:
        tensor, windows = numbers.tensor, wiring.windows
        self.tensor, self.shape, self.show, self.notation = tensor, tensor.shape, show, wiring.notation
        self.values, self.is_hole = table(tensor), wiring.is_hole
        self.scale = quiet_scale(tensor)
        self.length = label_length(tensor)
        self.cell = wiring.cell_at(CELL) if padded else CELL
        shape = windows.padded_shape if padded else windows.shape
        values = self.at(self.cell)
        labels, aspect = self.labels_at(self.cell)
        view = fit_view(shape, windows.extent, int(budget / aspect))
        textures = where(self.cell >= 0, Texture.NONE, Texture.DOTTED)
        textures = where(self.is_hole(self.cell), Texture.CROSSED, textures)
        note = size_note(tensor.shape, tensor.shape if view == shape else view, self.notation)
        self.grid = Grid(
            "Input {T|x}",
            shape,
            view=view,
            note=note,
            values=values,
            scale=self.scale,
            labels=labels,
            textures=textures,
            aspect=aspect,
            first=wiring.first if padded else None,
        )

    def at(self, cells: Expr) -> Expr:
        """The values of these cells, with 0 for padding."""
        return where(cells >= 0, self.values[cells], 0)

    def number(self, cells: Expr) -> Expr:
        """The linear indices on show for these cells."""
        return self.notation.number(cells, self.shape)

    def labels_at(self, cells: Expr) -> tuple[Expr, float]:
        values = where(self.is_hole(cells), "×", self.at(cells))
        return cell_labels(self.show, self.shape, self.notation, values, self.length, cells)

    def typed_over(self, part: Part, place: Expr) -> None:
        """Let the part's cell, at this place in the grid, be edited."""
        value = where(self.is_hole(part.index), "x", self.values[part.index])
        part.edited_in(self.grid, OWNERS[INPUT], place, value)

    def cells(self, scene: Scene, plural: str = "input cells") -> Part:
        """The input's cells as things to point at."""
        part = scene.part("cell", int(np.prod(self.shape)), plural, Address(self.shape))
        part.pointed_at(self.grid, self.cell)
        return part


def reached(wiring: Wiring) -> tuple[Expr, bool]:
    """Whether any window reads each spot, and whether that holds for every input cell."""
    placed, windows = wiring.placed, wiring.windows
    if placed.chosen is not None or placed.holes.any():
        mask = replace(placed, input_holes=None).coverage() > 0
        return table(mask)[CELL], bool(mask[windows.inside].all())
    masks = windows.reached
    lookups = [
        table(mask)[along] for mask, along in zip(masks, CELL.unravel(windows.padded_shape), strict=True)
    ]
    all_read = all(mask[inside].all() for mask, inside in zip(masks, windows.inside, strict=True))
    return reduce(and_, lookups), all_read


def filter_title(n: int, several: bool) -> str:
    """Of the 0-based filter n."""
    return f"Filter {{F{n + 1}|{n}}}" if several else "Filter{ F|}"


def map_title(n: int, several: bool) -> str:
    return f"{{Map {n + 1}|Output channel {n}}}" if several else "{Feature map|Output y}"


def filter_grid(wiring: Wiring, title: str, show: str = "values", budget: int = 150) -> Grid:
    weights = wiring.placed.values
    labels, aspect = cell_labels(
        show, weights.shape, wiring.notation, wiring.omega[CELL], label_length(weights)
    )
    view = fit_view(weights.shape, weights.shape, int(budget / aspect))
    return Grid(
        title,
        weights.shape,
        view=view,
        note=size_note(weights.shape, view, wiring.notation),
        values=wiring.colour_numbers[CELL],
        scale=FILTER_SCALE,
        labels=labels,
        textures=table(wiring.placed.holes)[CELL] * Texture.CROSSED,
        aspect=aspect,
    )


def weight_part(scene: Scene, wiring: Wiring, grid: Grid, number: int, addressed: bool = True) -> Part:
    """Filter `number`'s cells as things to point at and type over."""
    shape = wiring.windows.filter_shape
    part = scene.part("weight", wiring.placed.values.size, "filter cells", Address(shape, named=addressed))
    part.pointed_at(grid)
    part.ring(grid, part.index)
    hole = table(wiring.placed.holes)[part.index]
    part.edited_in(grid, OWNERS[number], part.index, where(hole, "x", wiring.omega[part.index]))
    return part


def map_grid(
    wiring: Wiring, whole_map: Floats, title: str, show: str = "values", budget: int = 110
) -> tuple[Grid, Expr]:
    """A feature map, and the look-up of its values by window."""
    sops = table(whole_map)
    labels, aspect = cell_labels(show, whole_map.shape, wiring.notation, sops[CELL], label_length(whole_map))
    view = fit_view(whole_map.shape, budget=int(budget / aspect))
    grid = Grid(
        title,
        whole_map.shape,
        view=view,
        note=size_note(whole_map.shape, view, wiring.notation),
        values=sops[CELL],
        scale=replace(value_scale(whole_map), legend=whole_map.size > 1),  # Else its end is Predict's answer.
        labels=labels,
        textures=(wiring.neuron_of(CELL) < 0) * Texture.CROSSED,
        aspect=aspect,
        secret=True,
    )
    return grid, sops
