"""The Windows lesson: each cell of the feature map is one window of the input, times the filter."""

from math import prod
from typing import NamedTuple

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
    Grid,
    Panel,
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
FEW = 4  # The cells that are named in a larger window.
MOST_TERMS, MOST_SUBTOTALS = 300, 20_000  # For a sum to be grouped by slice: in one window, and in all.
LONG_LABELS = 1.7  # Input cells that are this much wider than tall leave no room for other long labels.
WIDE, MAP_CELLS, FEWER_MAP_CELLS = (
    34,
    110,
    64,
)  # Beside an input and a filter that wide, less of the map shows.
EXTRA_PANELS = {"coverage": add_coverage, "power": add_power_tensor, "columns": add_columns}


class Panels(NamedTuple):
    """What every view shows: input × filter → feature map. `sops` are the map's numbers."""

    source: Input
    kernel: Grid
    feature_map: Grid
    sops: Expr


class Parts(NamedTuple):
    """What can be selected."""

    window: Part
    cell: Part
    weight: Part


def windows_scene(
    numbers: Numbers,
    active: int = 0,
    view: str = "slide",
    show: str = "values",
    notation: Notation = PAPER,
    unrolled: int = 0,
) -> Scene:
    """Of the `active` filter. The view decides what stands beside the three panels."""
    scene = Scene("Windows", notation=notation)
    wiring = Wiring(numbers.network.filters[active], notation=notation)
    panels = _panels(numbers, wiring, active, show)
    _add_legend(scene, numbers, wiring, panels.source, in_slices=view != "space")
    window = _window_part(scene, wiring, panels)
    cell = _cell_part(scene, wiring, panels)
    parts = Parts(window, cell, _weight_part(scene, wiring, panels, window, active))
    if view == "space":
        _lay_out_in_space(scene, wiring, panels, parts, unrolled)
    elif view == "slide":
        _lay_out_sliding(scene, wiring, panels, parts)
    else:
        _lay_out_beside(scene, panels, EXTRA_PANELS[view](wiring, panels.source, *parts))
    return scene


def _panels(numbers: Numbers, wiring: Wiring, active: int, show: str) -> Panels:
    source, several = Input(numbers, wiring, show), len(numbers.network.filters) > 1
    show = show if source.grid.aspect < LONG_LABELS else "values"
    kernel = filter_grid(wiring, filter_title(active, several), show)
    is_wide = source.grid.width * source.grid.aspect + kernel.width * kernel.aspect > WIDE
    values = whole_maps(numbers.tensor, [wiring.placed])[0]
    budget = FEWER_MAP_CELLS if is_wide else MAP_CELLS
    return Panels(source, kernel, *map_grid(wiring, values, map_title(active, several), show, budget=budget))


def _window_part(scene: Scene, wiring: Wiring, panels: Panels) -> Part:
    """A window lights the cells that it reads, and its own cell of the map."""
    part = scene.part("window", wiring.placed.size, address=wiring.address)
    window = wiring.window_of(part.index)
    taps = wiring.taps_in(window)
    part.pointed_at(panels.feature_map, wiring.neuron_of(CELL))
    part.fill(panels.source.grid, wiring.spots(window, taps), wiring.colours[taps])
    part.box(panels.source.grid, *wiring.corners(window))
    part.spotlight(panels.feature_map, window)
    _tell_window(part, wiring, panels.source, window, panels.sops[window])
    return part


def _cell_part(scene: Scene, wiring: Wiring, panels: Panels) -> Part:
    """An input cell lights the windows that read it, and the filter cell that does so in each."""
    source, part = panels.source, panels.source.cells(scene)
    spot = wiring.spot_of(part.index)
    readers, taps = wiring.readers(spot)
    source.typed_over(part, spot)
    part.fill(source.grid, spot)
    part.box(source.grid, *wiring.corners(readers.head(SHORT)), wiring.colours[taps])
    part.ring(source.grid, spot)
    part.spotlight(panels.feature_map, readers, wiring.colours[taps])
    part.ring(panels.kernel, taps)
    _tell_cell(part, wiring, source, readers, taps)
    return part


def _weight_part(scene: Scene, wiring: Wiring, panels: Panels, window_part: Part, active: int) -> Part:
    """A weight lights every cell that it multiplies, and fills the one in the selected window."""
    part = weight_part(scene, wiring, panels.kernel, active + 1)
    is_weight, colour = ~table(wiring.placed.holes)[part.index], wiring.colours[part.index]
    window = wiring.window_of(window_part.index)
    taps = wiring.taps_in(window)
    part.fill(panels.source.grid, wiring.spots(window, taps).keep(taps.equals(part.index)), colour)
    multiplied = CELL.keep((wiring.window_reading(CELL, part.index) >= 0) & is_weight)
    part.spotlight(panels.source.grid, multiplied, colour)
    _tell_weight(part, wiring, is_weight)
    return part


def _lay_out_sliding(scene: Scene, wiring: Wiring, panels: Panels, parts: Parts) -> None:
    """The player takes whichever arrangement fills the screen best."""
    source, kernel, feature_map, _ = panels
    rulers = add_rulers(wiring, parts.window, parts.cell)
    left = [*add_overview(wiring, source, parts.window, parts.cell), source.grid]
    scene.rows = [[*left, "×", kernel, "→", feature_map], rulers]
    scene.other_rows = [
        [[*left, "×", kernel], [*rulers, feature_map]],
        [[*left, *rulers], [kernel, "→", feature_map]],
        [left, [kernel, "→", feature_map], rulers],
        [[*left, feature_map], [*rulers, kernel]],
        [[*left, [kernel, feature_map]], rulers],
    ]


def _lay_out_beside(scene: Scene, panels: Panels, extra: Panel) -> None:
    source, kernel, feature_map = panels.source.grid, panels.kernel, panels.feature_map
    pair = [kernel, feature_map]
    scene.rows = [[source, "→", extra, pair]]
    scene.other_rows = [
        [[source, *pair], [extra]],
        [[source, kernel], [extra, feature_map]],
        [[source, extra], pair],
        [[source], [extra, pair]],
    ]


def _lay_out_in_space(scene: Scene, wiring: Wiring, panels: Panels, parts: Parts, unrolled: int) -> None:
    """Here the edges are drawn too."""
    source, kernel, feature_map, _ = panels
    window = wiring.window_of(parts.window.index)
    taps = wiring.taps_in(window)
    spots = wiring.spots(window, taps)
    parts.window.wire(source.grid, spots, feature_map, window, wiring.colours[taps], wiring.omega[taps])
    spot = wiring.spot_of(parts.cell.index)
    readers, taps = wiring.readers(spot)
    parts.cell.wire(source.grid, spot, feature_map, readers, wiring.colours[taps], wiring.omega[taps])
    scene.rows = [[space_of(scene, source, [FilterAndMap(wiring, kernel, feature_map)], unrolled)]]


def _add_legend(scene: Scene, numbers: Numbers, wiring: Wiring, source: Input, in_slices: bool) -> None:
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
    if in_slices and not all_read and (textures := source.grid.textures) is not None:
        source.grid.textures = where(~textures & ~is_read, Texture.STRIPED, textures)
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
            text(*notation.run(first + notation.pick(-wiring.padded_by[k], 0), windows.extent[k], step))
        )
    name = "x" if windows.padded_shape == windows.shape else "padded"
    return notation.pick(joined(runs, " × "), text(f"{name}[", joined(notation.arranged(runs), ", "), "]"))


def _tell_window(part: Part, wiring: Wiring, source: Input, window: Expr, sop: Expr) -> None:
    """A short sum comes first. A long one comes last, slice by slice if it can."""
    notation, size, taps = wiring.notation, wiring.placed.size, wiring.taps_in(window)
    products = product(source.at(wiring.cell_at(wiring.spots(window, taps))), wiring.omega[taps])
    terms = listing(products, " + ", wiring.colours[taps])
    name = strong("Window ", wiring.window_text(window))
    among = notation.pick(f" of {size}", f" (of 0 to {size - 1})")
    number = text(", number ", part.place + notation.base, among)
    if prod(wiring.windows.filter_shape) <= SHORT:
        part.say(name, number)
        part.say(terms, where(taps.size, " = ", "No terms: "), result(sop))
        _tell_cells_read(part, wiring, source, window, SHORT)
        return
    part.say(name, number, ", has the sum of products ", result(sop))
    if (by_slice := _slice_sums(wiring, source.tensor)) is None:
        _tell_cells_read(part, wiring, source, window, FEW)
        part.say("The sum: ", terms)
        return
    subtotals = table(by_slice)[window * len(by_slice) + span(len(by_slice))]
    part.say("Slice by slice: ", listing(factor(subtotals), " + "), " = ", result(sop), working=True)
    _tell_cells_read(part, wiring, source, window, FEW)
    _tell_slices(part, wiring, source, window, products, subtotals)


def _tell_cells_read(part: Part, wiring: Wiring, source: Input, window: Expr, most: int) -> None:
    """The coordinates of the first `most`, and the linear indices."""
    taps = wiring.taps_in(window)
    spots, colours = wiring.spots(window, taps), wiring.colours[taps]
    same = " = " if wiring.windows.padded_shape == wiring.windows.shape else "{ = |, or counted in x: }"
    part.say("Its cells: ", _runs(wiring, window), same, listing(wiring.spot_text(spots), " ", colours, most))
    cells = wiring.cell_at(spots)
    indices = source.number(cells).keep(cells >= 0)
    listed = listing(indices, ", ", colours.keep(cells >= 0))
    part.say("Their linear indices: ", listed, when=indices.size & (indices.size <= SHORT))
    ends = concat(indices.head(5), "…", indices[indices.size - 1]).join(", ")
    part.say("Their ", indices.size, " linear indices: ", ends, when=indices.size > SHORT)
    part.say("It reads no input cell.", when=~indices.size)


def _tell_slices(
    part: Part, wiring: Wiring, source: Input, window: Expr, products: Expr, subtotals: Expr
) -> None:
    windows, notation, taps = wiring.windows, wiring.notation, wiring.taps_in(window)
    size = prod(windows.filter_shape[:2])
    before, axes, after = source.grid.slice_label(notation)
    for n in range(prod(windows.filter_shape[2:])):
        corner = wiring.spots(window, table([n * size])).unravel(windows.padded_shape)
        label = joined([corner[k] + (notation.base - wiring.padded_by[k]) for k in axes], ",")
        name, in_slice = (
            strong(f"Slice {before}", label, f"{after}: "),
            products.keep((taps // size).equals(n)),
        )
        part.say(name, in_slice.join(" + "), " = ", result(subtotals[n]), when=in_slice.size)


def _slice_sums(wiring: Wiring, tensor: Floats) -> Floats | None:
    """Entry [slice, window] is that slice's share of the window's sum, if there are few enough to list."""
    windows, rank = wiring.windows, wiring.windows.rank
    slices, size = prod(windows.filter_shape[2:]), prod(windows.filter_shape)
    if not 1 < slices <= SLICES or size > MOST_TERMS or slices * windows.size > MOST_SUBTOTALS:
        return None
    sums = (windows.crop(tensor) * wiring.placed.values).sum(axis=(rank, rank + 1))
    return np.asarray(sums.reshape(windows.size, slices, order="F").T)


def _tell_cell(part: Part, wiring: Wiring, source: Input, readers: Expr, taps: Expr) -> None:
    windows, value = wiring.windows, source.values[part.index]
    name = strong("Input cell ", coordinates(part.index, windows.shape, notation=wiring.notation))
    hole = source.is_hole(part.index)
    part.say(
        name,
        ", linear index ",
        source.number(part.index),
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
