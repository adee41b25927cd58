"""The Picture lesson: section 6's two ways to a feature map, side by side on a photograph."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.convolution import whole_maps
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.grids import product, ravel
from lcnn_viz.drawing.photographs import OUTLINE, map_scale, picture_scale, rgb_values
from lcnn_viz.drawing.style import SIGNED, explain_colours, has_own_colours
from lcnn_viz.drawing.wiring import NOTHING, Wiring
from lcnn_viz.lessons.picture.magnifier import Magnifier
from lcnn_viz.player import (
    CELL,
    Expr,
    Grid,
    Panel,
    Part,
    Scale,
    Scene,
    listing,
    result,
    strong,
    table,
    text,
    where,
)
from lcnn_viz.player.scene import Row

WAYS = ("standard", "from W", "difference")
LISTED = 9  # Terms and entries of W in the readout.


def picture_scene(
    tensor: Floats, network: PartialNetwork, name: str, compare: bool = True, notation: Notation = PAPER
) -> Scene:
    """`name` says which channels `tensor` has. Without `compare`, only the standard maps are shown."""
    scene = Scene("Picture", pace=250, scrolling=1, notation=notation)
    # One large filter makes colour follow the weight in all of them, so that it has one meaning.
    among = () if all(has_own_colours(each.values) for each in network.filters) else network.filters
    wirings = [Wiring(each, among, notation) for each in network.filters]
    explain_colours(scene, *(each.values for each in among or network.filters[:1]))
    parts = [
        scene.part("sop", each.placed.size, "windows", replace(each.address, named=False)) for each in wirings
    ]
    pixels = table(tensor)
    picture = _picture_grid(tensor, pixels, name, notation)
    lens = Magnifier(scene, wirings, parts, pixels, picture_scale(tensor))

    sop = network.sop(tensor) if compare else None
    columns = []
    for n, standard in enumerate(whole_maps(tensor, network.filters)):
        wiring, part, maps = wirings[n], parts[n], [standard]
        if sop is not None:
            from_w = sop[wiring.placed.sops].reshape(standard.shape, order="F")
            maps += [from_w, standard - from_w]
        grids, values = _map_grids(n + notation.base, wiring, maps)
        columns.append(grids)
        for grid in grids:
            part.pointed_at(grid)
            part.ring(grid, part.index, OUTLINE)
        start = wiring.start(part.index)
        corner = ravel([table([size - 1]) for size in wiring.windows.filter_shape[:2]], tensor.shape[:2])
        part.box(picture, start, start + corner, OUTLINE)
        part.pointed_at(picture, where(lens.filter.equals(n), _window_around(CELL, wiring), NOTHING))
        _tell(part, n + notation.base, wiring, pixels, [each[part.index] for each in values])

    middle = [q // 2 for q in wirings[0].windows.counts]
    scene.opens_on = wirings[0].address.place(
        int(np.ravel_multi_index(middle, wirings[0].windows.counts, order="F"))
    )
    scene.rows = _arranged(picture, columns, lens)
    return scene


def _picture_grid(tensor: Floats, pixels: Expr, name: str, notation: Notation) -> Grid:
    look: dict[str, Any] = {"values": pixels[CELL], "scale": picture_scale(tensor)}
    if tensor.ndim == 3:
        look = {"values": rgb_values(tensor)[CELL], "rgb": True}
    return Grid(
        f"Picture {{T|x}}, {name}", tensor.shape[:2], note=notation.shape(tensor.shape), ticks=False, **look
    )


def _map_grids(number: int, wiring: Wiring, maps: Sequence[Floats]) -> tuple[list[Grid], list[Expr]]:
    """Cells are as wide and as tall as the stride, so that a map keeps the picture's proportions."""
    windows, standard = wiring.windows, maps[0]
    down, across = (min(step, n) for step, n in zip(windows.stride[:2], windows.shape, strict=False))
    lookups = [table(each) for each in maps]
    most, gap = float(abs(standard).max()) or 1, float(abs(maps[-1]).max())
    looks: list[dict[str, Any]] = [
        {"scale": map_scale(standard)},
        {"scale": map_scale(standard, legend=False), "note": wiring.notation.shape(standard.shape)},
        {
            "scale": Scale(SIGNED, -most, most, False),
            "note": f"up to {number_text(gap, 2)}" if gap else "all 0",
        },
    ]
    grids = [
        Grid(
            f"F{number} {way}" if len(maps) > 1 else f"Feature map {number}",
            standard.shape[:2],
            values=lookup[CELL],
            aspect=across / down,
            ticks=False,
            **look,
        )
        for way, lookup, look in zip(WAYS, lookups, looks, strict=False)
    ]
    return grids, lookups


def _window_around(pixel: Expr, wiring: Wiring) -> Expr:
    """The window whose middle is nearest to a pixel."""
    nearest = [wiring.nearest(k, along) for k, along in enumerate(pixel.unravel(wiring.windows.shape[:2]))]
    return ravel(nearest, wiring.windows.counts[:2])


def _tell(part: Part, number: int, wiring: Wiring, pixels: Expr, values: Sequence[Expr]) -> None:
    """`values` has the neuron's value in each of the maps on show."""
    notation, standard = wiring.notation, result(values[0])
    j = part.place + (part.first + notation.base)
    place = wiring.window_text(part.index)
    part.say(
        strong("Window ", place), f" of filter F{number} makes one cell of the feature map: neuron ", j, "."
    )
    if len(values) > 1:
        gap = text(". Difference: ", values[2], ".")
        part.say("Standard way: ", standard, ". From {Wᵀ·vec T|W.T @ x.flatten()}: ", result(values[1]), gap)
    nonzero = notation.index(np.flatnonzero(notation.flat(wiring.placed.values)), wiring.windows.filter_shape)
    if not nonzero.size:
        part.say("Every weight is 0, so column ", j, " of W is empty, and the value is ", standard)
        return
    taps, most = table(nonzero), LISTED if nonzero.size <= LISTED else 5
    inputs, omega, colours = wiring.spots(part.index, taps), wiring.omega[taps], wiring.colours[taps]
    terms = listing(product(pixels[inputs], omega), " + ", colours, most)
    part.say("Pixels times weights: ", terms, " = ", standard)
    entries = listing(text(notation.number(inputs, wiring.windows.shape), ": ", omega), " ", colours, most)
    if len(values) > 1:
        part.say("Column ", j, " of W is 0 except (row: ω) ", entries)


def _arranged(picture: Grid, columns: list[list[Grid]], lens: Magnifier) -> list[Row]:
    """Several filters are compared in columns, as in the paper's figure; anything else fits in a row."""
    maps = [grid for column in columns for grid in column]
    in_columns = len(columns) > 1 and len(columns[0]) > 1
    window, weights, rows = lens.window, lens.weights, lens.rows
    beside = in_columns and window.width <= 7
    sides = (8.8, 4.3) if beside else (9.5, 3.9) if in_columns else (min(9.5, 36 / (len(maps) + 1)),) * 2
    for grid in (picture, *maps):
        grid.zoom = sides[grid is not picture] / max(grid.height, grid.width * grid.aspect)
    for grid in (window, weights, rows):
        grid.zoom = min(1.5, (6.6 if beside else 5) / grid.height)
    if beside:
        rows.zoom = min(rows.zoom, 9.4 / (rows.width * rows.aspect))
        return [[[picture, rows], [window, weights], *columns]]
    width = sum(grid.width * grid.aspect * grid.zoom for grid in (window, weights, rows))
    below: list[Panel | str] = [window, "×", weights, *([rows] if len(columns[0]) > 1 and width < 38 else [])]
    pairs = [*(column[:2] for column in columns), *(maps[2::3][n : n + 2] for n in range(0, len(columns), 2))]
    return [[picture, *pairs] if in_columns else [picture, *maps], below]
