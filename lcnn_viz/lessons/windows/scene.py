"""The Windows lesson: each cell of the feature map is one window of the input, times the filter."""

from math import prod

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.convolution import whole_maps
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.words import counted
from lcnn_viz.drawing.convolution import (
    Input,
    filter_grid,
    filter_title,
    map_grid,
    map_title,
    reached,
    weight_part,
)
from lcnn_viz.drawing.grids import SLICES, coordinates, factor, joined, product
from lcnn_viz.drawing.solids import FilterAndMap, space_of
from lcnn_viz.drawing.style import explain_colours
from lcnn_viz.drawing.wiring import Wiring
from lcnn_viz.lessons.windows.views import (
    add_columns,
    add_coverage,
    add_overview,
    add_power_tensor,
    add_rulers,
)
from lcnn_viz.player import (
    CELL,
    Expr,
    Part,
    Scene,
    Texture,
    concat,
    listing,
    result,
    span,
    strong,
    table,
    text,
    where,
)
from lcnn_viz.settings.numbers import Numbers

SHORT = 12  # Up to this many terms, every line of the readout is written out in full.
MOST_TERMS, MOST_SUBTOTALS = 300, 20_000  # For a sum to be grouped by slice: in one window, and in all.


def windows_scene(
    numbers: Numbers,
    active: int = 0,
    view: str = "slide",
    show: str = "values",
    notation: Notation = PAPER,
    unrolled: int = 0,
) -> Scene:
    scene = Scene("Windows", notation=notation)
    placed = numbers.network.filters[active]
    wiring = Wiring(placed, notation=notation)
    tensor = Input(numbers, wiring, show)
    several = len(numbers.network.filters) > 1
    show = show if tensor.grid.aspect < 1.7 else "values"  # Long labels leave room for the input's alone.
    kernel = filter_grid(wiring, filter_title(active, several), show)
    wide = tensor.grid.width * tensor.grid.aspect + kernel.width * kernel.aspect > 34
    values = whole_maps(numbers.tensor, [placed])[0]
    feature_map, sops = map_grid(wiring, values, map_title(active, several), show, budget=64 if wide else 110)
    _add_legend(scene, numbers, wiring, tensor, in_slices=view != "space")

    windows = scene.part("window", placed.size, address=wiring.address)
    window = wiring.window_of(windows.index)
    taps = wiring.taps_in(window)
    windows.pointed_at(feature_map, wiring.neuron_of(CELL))
    windows.fill(tensor.grid, wiring.spots(window, taps), wiring.colours[taps])
    windows.box(tensor.grid, *wiring.corners(window))
    windows.spotlight(feature_map, window)
    _tell_window(windows, wiring, tensor, window, sops[window])

    cells = tensor.cells(scene)
    spot = wiring.spot_of(cells.index)
    readers, reading_taps = wiring.readers(spot)
    tensor.typed_over(cells, spot)
    cells.fill(tensor.grid, spot)
    cells.box(tensor.grid, *wiring.corners(readers.head(SHORT)), wiring.colours[reading_taps])
    cells.ring(tensor.grid, spot)
    cells.spotlight(feature_map, readers, wiring.colours[reading_taps])
    cells.ring(kernel, reading_taps)
    _tell_cell(cells, wiring, tensor, readers, reading_taps)

    weights = weight_part(scene, wiring, kernel, active + 1)
    is_weight = ~table(placed.holes)[weights.index]
    multiplied = CELL.keep((wiring.window_reading(CELL, weights.index) >= 0) & is_weight)
    weights.fill(
        tensor.grid,
        wiring.spots(window, taps).keep(taps.equals(weights.index)),
        wiring.colours[weights.index],
    )
    weights.spotlight(tensor.grid, multiplied, wiring.colours[weights.index])
    _tell_weight(weights, wiring, is_weight)

    parts = windows, cells, weights
    given, pair = tensor.grid, [kernel, feature_map]
    if view == "space":
        windows.wire(
            given, wiring.spots(window, taps), feature_map, window, wiring.colours[taps], wiring.omega[taps]
        )
        cells.wire(
            given, spot, feature_map, readers, wiring.colours[reading_taps], wiring.omega[reading_taps]
        )
        scene.rows = [[space_of(scene, tensor, [FilterAndMap(wiring, kernel, feature_map)], unrolled)]]
    elif view == "slide":
        rulers = add_rulers(wiring, windows, cells)
        left = [*add_overview(wiring, tensor, windows, cells), given]
        scene.rows = [[*left, "×", kernel, "→", feature_map], rulers]
        scene.other_rows = [
            [[*left, "×", kernel], [*rulers, feature_map]],
            [[*left, *rulers], [kernel, "→", feature_map]],
            [left, [kernel, "→", feature_map], rulers],
            [[*left, feature_map], [*rulers, kernel]],
            [[*left, pair], rulers],
        ]
    else:
        extra = {"coverage": add_coverage, "power": add_power_tensor, "columns": add_columns}[view]
        other = extra(wiring, tensor, *parts)
        scene.rows = [[given, "→", other, pair]]
        scene.other_rows = [
            [[given, *pair], [other]],
            [[given, kernel], [other, feature_map]],
            [[given, other], pair],
            [[given], [other, pair]],
        ]
    return scene


def _add_legend(scene: Scene, numbers: Numbers, wiring: Wiring, tensor: Input, in_slices: bool) -> None:
    placed, windows, notation = wiring.placed, wiring.windows, wiring.notation
    is_read, all_read = reached(wiring)
    explain_colours(scene, placed.values)
    if windows.rank > 2 and in_slices:
        later = "coordinate on axis 3" if windows.rank == 3 else "coordinates from axis 3 on"
        scene.explain(
            "none",
            notation.pick(f"Over each slice: its {later}", "Over each slice: its index, as in x[0,:,:]"),
        )
    if windows.padded_shape != windows.shape:
        scene.explain("dotted", "padding: zeros, not neurons")
    if in_slices and not all_read and (textures := tensor.grid.textures) is not None:
        tensor.grid.textures = where(~textures & ~is_read, Texture.STRIPED, textures)
        scene.explain("striped", "no window reads it")
    if numbers.holes is not None or placed.holes.any() or placed.chosen is not None:
        scene.explain("crossed", "a hole, or a skipped window")


def _runs(wiring: Wiring, window: Expr) -> Expr:
    """ "4:5 × 3:5" or "x[3:5, 2:5]": the window's run on each axis (Lemma 1).

    A Python slice cannot start below 0, so with padding it is a slice of the padded input.
    """
    windows, notation, runs = wiring.windows, wiring.notation, []
    for k, first in enumerate(wiring.firsts(window)):
        step = windows.dilation[k] if windows.filter_shape[k] > 1 else 1
        runs.append(
            text(*notation.run(first + notation.pick(wiring.first[k] - 1, 0), windows.extent[k], step))
        )
    name = "x" if windows.padded_shape == windows.shape else "padded"
    return notation.pick(joined(runs, " × "), text(f"{name}[", joined(notation.arranged(runs), ", "), "]"))


def _tell_window(part: Part, wiring: Wiring, tensor: Input, window: Expr, sop: Expr) -> None:
    windows, taps, notation = wiring.windows, wiring.taps_in(window), wiring.notation
    spots, colours = wiring.spots(window, taps), wiring.colours[taps]
    cells = wiring.cell_at(spots)
    indices, index_colours = tensor.number(cells).keep(cells >= 0), colours.keep(cells >= 0)
    products = product(tensor.at(cells), wiring.omega[taps])
    terms = listing(products, " + ", colours)
    short = prod(windows.filter_shape) <= SHORT
    tuples = listing(wiring.spot_text(spots), " ", colours, SHORT if short else 4)
    size = wiring.placed.size
    name = strong("Window ", wiring.window_text(window))
    number = text(
        ", number ", part.place + notation.base, notation.pick(f" of {size}", f" (of 0 to {size - 1})")
    )
    if short:
        part.say(name, number)
        part.say(terms, where(taps.size, " = ", "No terms: "), result(sop))
    else:
        part.say(name, number, ", has the sum of products ", result(sop))
    by_slice = None if short else _slice_sums(wiring, tensor.tensor)
    if by_slice is not None:
        slices = span(by_slice.shape[0])
        subtotals = table(by_slice)[window * by_slice.shape[0] + slices]
        part.say("Slice by slice: ", listing(factor(subtotals), " + "), " = ", result(sop), working=True)
    same = " = " if windows.padded_shape == windows.shape else "{ = |, or counted in x: }"
    part.say("Its cells: ", _runs(wiring, window), same, tuples)
    part.say(
        "Their linear indices: ",
        listing(indices, ", ", index_colours),
        when=indices.size & (indices.size <= SHORT),
    )
    ends = concat(indices.head(5), "…", indices[indices.size - 1]).join(", ")
    part.say("Their ", indices.size, " linear indices: ", ends, when=indices.size > SHORT)
    part.say("It reads no input cell.", when=~indices.size)
    if by_slice is not None:
        size = prod(windows.filter_shape[:2])
        for n in range(len(by_slice)):
            corner = wiring.spots(window, table([n * size])).unravel(windows.padded_shape)
            before, axes, after = tensor.grid.slice_label(notation)
            label = joined([corner[k] + (wiring.first[k] - 1 + notation.base) for k in axes], ",")
            in_slice = products.keep((taps // size).equals(n))
            part.say(
                strong(f"Slice {before}", label, f"{after}: "),
                in_slice.join(" + "),
                " = ",
                result(subtotals[n]),
                when=in_slice.size,
            )
    elif not short:
        part.say("The sum: ", terms)


def _slice_sums(wiring: Wiring, tensor: Floats) -> Floats | None:
    """Entry [slice, window] is that slice's share of the window's sum, if there are few enough to list."""
    windows, rank = wiring.windows, wiring.windows.rank
    slices, size = prod(windows.filter_shape[2:]), prod(windows.filter_shape)
    if not 1 < slices <= SLICES or size > MOST_TERMS or slices * windows.size > MOST_SUBTOTALS:
        return None
    sums = (windows.crop(tensor) * wiring.placed.values).sum(axis=(rank, rank + 1))
    return np.asarray(sums.reshape(windows.size, slices, order="F").T)


def _tell_cell(part: Part, wiring: Wiring, tensor: Input, readers: Expr, taps: Expr) -> None:
    windows, value = wiring.windows, tensor.values[part.index]
    name = strong("Input cell ", coordinates(part.index, windows.shape, notation=wiring.notation))
    hole = tensor.is_hole(part.index)
    part.say(
        name,
        ", linear index ",
        tensor.number(part.index),
        where(hole, ", is a hole", text(", holds ", value)),
        ".",
    )
    uses = text(product(value, wiring.omega[taps]), " in ", wiring.window_text(readers))
    subject = where(readers.size.equals(1), " window reads it: ", " windows read it: ")
    part.say(readers.size, subject, listing(uses, ", ", wiring.colours[taps]), when=readers.size)
    part.say("No window reads it, so its value changes nothing.", when=~readers.size & ~hole)
    part.say("It has no value, and no window reads it.", when=hole)


def _tell_weight(part: Part, wiring: Wiring, is_weight: Expr) -> None:
    name = strong(
        "Filter cell ", coordinates(part.index, wiring.windows.filter_shape, notation=wiring.notation)
    )
    on_padding = wiring.placed.size - wiring.ties[part.index]
    part.say(name, " is a hole: it multiplies nothing.", when=~is_weight)
    part.say(name, " holds the weight ", wiring.omega[part.index], ".", when=is_weight)
    part.say(
        f"It is shared by {counted(wiring.placed.size, 'window')}, and multiplies one cell in each",
        where(on_padding > 0, text(" (in ", on_padding, " of them, padding or a hole)."), "."),
        when=is_weight,
    )
