"""The Linear index lesson: one formula numbers input cells, windows, filter cells and sop neurons."""

from dataclasses import replace

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.convolution import whole_maps
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.words import counted
from lcnn_viz.drawing.convolution import map_grid, map_title
from lcnn_viz.drawing.grids import aspect_for, coordinates, fit_view, label_length, size_note
from lcnn_viz.drawing.style import RISING, explain_colours, quiet_scale
from lcnn_viz.drawing.wiring import Wiring
from lcnn_viz.lessons.indices.numbering import CellBox, NumberedBox
from lcnn_viz.player import CELL, Grid, Scale, Scene, Texture, listing, strong, table, text, where
from lcnn_viz.player.scene import Row
from lcnn_viz.settings.numbers import Numbers

SMALL = 64  # Up to this many cells, the values are drawn beside the indices.

# For each thing to number: its kind in a link, its plural, and the name of its flat vector.
NAMES = {
    "cells": ("cell", "input cells", "{vec T|x.flatten()}"),
    "padded": ("padded cell", "padded cells", "{vec of the padded T|the padded x, flattened}"),
    "windows": ("window", "windows", "{vec of the feature map|the output channel, flattened}"),
    "filter": ("weight", "filter cells", "{vec F|weight.flatten()}"),
    "sop": ("window", "sop neurons", "{sop|y.flatten()}"),
}


def boxes_of(numbers: Numbers, active: int, what: str) -> list[CellBox]:
    tensor, filters = numbers.tensor, numbers.network.filters
    placed, holes = filters[active], numbers.holes
    if what == "cells":
        return [CellBox("Input {T|x}", "Input cell", tensor, holes=holes)]
    if what == "padded":
        pad, inside = placed.windows.pad, placed.windows.inside
        holes = None if holes is None else pad(holes)
        return [CellBox("Padded input", "Padded cell", pad(tensor), inside=inside, holes=holes)]
    if what == "filter":
        return [CellBox("Filter{ F|}", "Filter cell", placed.values, holes=placed.holes)]
    if what == "windows":
        return [
            CellBox(
                map_title(active, len(filters) > 1), "Window", whole_maps(tensor, [placed])[0], placed.chosen
            )
        ]
    maps = enumerate(zip(whole_maps(tensor, filters), filters, strict=True))
    return [
        CellBox(map_title(n, True), f"Filter {{{n + 1}|{n}}}'s window", values, each.chosen)
        for n, (values, each) in maps
    ]


def indices_scene(
    numbers: Numbers, active: int = 0, what: str = "cells", notation: Notation = PAPER
) -> Scene:
    scene, base = Scene("Linear index", pace=700, notation=notation), notation.base
    kind, plural, vector_name = NAMES[what]
    numberings: list[NumberedBox] = []
    for box in boxes_of(numbers, active, what):
        numberings.append(NumberedBox(box, notation, earlier=sum(each.flat.size for each in numberings)))
    flat = np.concatenate([each.flat for each in numberings])
    ramp = Scale(RISING, base, base + max(flat.size - 1, 1), legend=len(numberings) == 1)
    vector = _vector(flat, vector_name, ramp, base)
    need = numbers.network.filters[active].windows.extent if what == "cells" else ()

    grids: list[Grid] = []
    rulers: list[Grid] = []
    for n, numbering in enumerate(numberings):
        addressed = what != "padded" and (len(numberings) == 1 or n == active)
        part = scene.part(kind, numbering.flat.size, plural, replace(numbering.address, named=addressed))
        cell = numbering.cell_of(part.index)
        axes = cell.unravel(numbering.shape)
        for grid in _grids(numbering, ramp, need, share=len(numberings)):
            part.pointed_at(grid, numbering.item_of(CELL))
            part.spotlight(grid, cell)
            grids.append(grid)
        part.pointed_at_place(vector, CELL - numbering.earlier)
        part.spotlight(vector, part.place + numbering.earlier)
        numbering.tell(part, cell)
        if len(numberings) == 1 and (len(axes) > 2 or grids[0].view != grids[0].shape):
            rulers = numbering.rulers(part, axes)

    scene.kinds[kind].first_part = notation.pick(1, 0)  # As the page names its filters.
    chooser: list[Grid] = []
    if what == "cells":
        chooser.append(_add_windows(scene, numbers, active, numberings[0], grids, rulers, vector))
    scene.rows, *scene.other_rows = _arrangements(grids, rulers, chooser, vector)
    _add_legend(scene, numberings, vector)
    if what == "padded" and grids[0].shape != numbers.tensor.shape:
        scene.explain("dotted", "padding, numbered like any other cell (Remark 5)")
    return scene


def _arrangements(
    grids: list[Grid], rulers: list[Grid], chooser: list[Grid], vector: Grid
) -> list[list[Row]]:
    """The usual one first."""
    if rulers:
        return [
            [grids, [rulers, *chooser], [vector]],
            [[*grids, rulers, *chooser], [vector]],
            [[*grids, [*rulers, *chooser]], [vector]],
            [grids, [[*rulers, vector], *chooser]],
        ]
    usual: list[Row] = [[*grids, *chooser], [vector]]
    return [usual, [grids, chooser, [vector]]] if chooser else [usual]


def _add_legend(scene: Scene, numberings: list[NumberedBox], vector: Grid) -> None:
    if any(each.box.chosen is not None for each in numberings):
        scene.explain("crossed", "a skipped window has no number")
    holes = numberings[0].box.holes
    if holes is not None and holes.any():
        scene.explain("crossed", "a hole")
        vector.labels = where(table(scene.notation.flat(holes))[CELL], "×", table(numberings[0].flat)[CELL])


def _grids(numbering: NumberedBox, ramp: Scale, need: tuple[int, ...], share: int) -> list[Grid]:
    """The box with its indices and, if there is room, with its values."""
    box, shape = numbering.box, numbering.shape
    digits = len(str(round(ramp.high)))
    aspect = aspect_for(digits + (digits > 3 and len(shape) < 3))  # A matrix has room for gaps between them.
    view = fit_view(shape, need, int((190 if len(shape) < 7 else 70) / aspect / share))
    index = numbering.number_of(CELL)
    indices = Grid(
        f"{box.title}: indices",
        shape,
        view=view,
        note=size_note(shape, view, numbering.notation),
        values=index,
        labels=index,
        scale=ramp,
        textures=numbering.textures(),
        aspect=aspect,
        secret=True,
    )
    if share > 1 or box.values.size > SMALL or len(shape) == 1:
        return [indices]
    values = replace(indices, title=f"{box.title}: values", scale=quiet_scale(box.values), secret=False)
    values.values = table(box.values)[CELL]
    values.labels = where(numbering.is_hole(CELL), "×", values.values)
    values.textures = where(numbering.is_hole(CELL), Texture.CROSSED, numbering.textures())
    values.aspect = aspect_for(label_length(box.values))
    return [values, indices]


def _vector(flat: Floats, name: str, ramp: Scale, base: int) -> Grid:
    aspect = aspect_for(max(label_length(flat), len(str(flat.size)) + (flat.size > 99)))
    view = flat.size if flat.size * aspect <= 48 else int(40 / aspect)
    showing = f", showing {view}" if view < flat.size else ""
    return Grid(
        f"Flat vector: {name}",
        flat.shape,
        view=(view,),
        note=f"{counted(flat.size, 'value')}, each over its index{showing}",
        values=CELL + base,
        scale=replace(ramp, legend=False),
        labels=table(flat)[CELL],
        aspect=aspect,
        shrinks=True,
        telling=True,
    )


def _add_windows(
    scene: Scene,
    numbers: Numbers,
    active: int,
    cells: NumberedBox,
    grids: list[Grid],
    rulers: list[Grid],
    vector: Grid,
) -> Grid:
    """A window is a set of linear indices (Lemma 3). Returns the feature map, on which windows are picked."""
    placed, notation, base = numbers.network.filters[active], scene.notation, scene.notation.base
    wiring = Wiring(placed, notation=notation)
    feature_map, _ = map_grid(
        wiring,
        whole_maps(numbers.tensor, [placed])[0],
        map_title(active, len(numbers.filters) > 1),
        budget=40,
    )
    feature_map.secret = False
    part = scene.part("window", placed.size, address=wiring.address)
    window = wiring.window_of(part.index)
    scene.explain("none", "Colours mark the axes, and in a window:")
    explain_colours(scene, placed.values)
    taps = wiring.taps_in(window)
    read = wiring.cell_at(wiring.spots(window, taps))
    inputs, colours = read.keep(read >= 0), wiring.colours[taps].keep(read >= 0)
    places = notation.place(inputs, cells.shape)

    part.pointed_at(feature_map, wiring.neuron_of(CELL))
    part.spotlight(feature_map, window)
    for grid in grids:
        part.fill(grid, inputs, colours)
        part.box(grid, inputs.head(1), inputs[inputs.size - 1])
    part.spotlight(vector, places, colours)
    for axis, along in zip(rulers, notation.arranged(inputs.unravel(cells.shape)), strict=False):
        part.fill(axis, along.unique())

    name = strong("Window ", coordinates(window, placed.windows.counts, notation=notation))
    reach = text(
        ": ", inputs.size, " of them, from ", places[0] + base, " to ", places[places.size - 1] + base
    )
    part.say(name, " is a set of linear indices", where(inputs.size > 1, reach, ""))
    part.say(listing(places + base, ", ", colours), working=True)
    return feature_map
