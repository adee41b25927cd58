"""The transposed convolution in three ways that give the same numbers, and why it needs output padding."""

from dataclasses import replace

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats
from lcnn_viz.drawing.explaining import Explanation
from lcnn_viz.drawing.explaining.terms import TermList
from lcnn_viz.drawing.grids import product
from lcnn_viz.lessons.channels.edges import Lit, add_weights, explain_edges, filters_panel, lit_by
from lcnn_viz.lessons.channels.maps import cell_name, cells_of, input_cells, maps, shape_note
from lcnn_viz.lessons.channels.matrix import Blocks
from lcnn_viz.lessons.channels.settings import Transposed
from lcnn_viz.lessons.channels.small_layer import SmallLayer, through
from lcnn_viz.lessons.channels.sums import LISTED, LayerPanels, number_from_padding
from lcnn_viz.player import (
    CELL,
    Expr,
    Grid,
    Part,
    Scene,
    Texture,
    listing,
    result,
    strong,
    table,
    text,
)

MOST_SIZES = 4  # Side by side.


class Stamps:
    """A stamp is a window of the convolution that leads `back`, so it lies on that one's padded input."""

    def __init__(self, scene: Scene, small: SmallLayer) -> None:
        self.scene, self.small, self.back = scene, small, leading_back(small)
        self.input = maps("Input", small.x, small.rank, note=shape_note(scene, small.x))
        self.output = maps("Output", small.y, small.rank, note=shape_note(scene, small.y), secret=True)

    def add_inputs(self) -> tuple[Part, Expr, Lit]:
        """With the output cells that the selected one's stamp covers."""
        part = input_cells(self.scene, self.small.x, self.input)
        terms, lit = stamp_of(self.scene, self.back, part.index)
        products = product(table(self.small.x)[part.index], terms.slopes)
        part.say("It stamps ", listing(products, "  ", lit.colours))
        return part, terms.ends, lit

    def add_outputs(self) -> tuple[Part, Expr, Lit]:
        """With the input cells whose stamps cover the selected one."""
        scene, small = self.scene, self.small
        part, explanation = (
            cells_of(scene, "output", small.y.shape),
            Explanation(small.stage, scene.notation.without_channels),
        )
        terms = explanation.entering.at(part.index)
        lit = lit_by(small, terms.ends, terms.cells)
        part.pointed_at(self.output)
        part.spotlight(self.output, part.index)
        part.fill(self.input, terms.ends, lit.colours)
        name = strong("Output ", cell_name(scene, part.index, small.y.shape))
        working = explanation.working(part.index, lit.colours, LISTED)
        part.say(name, ": ", *working, " = ", result(table(small.y)[part.index]))
        part.say("No stamp reaches it.", when=~terms.size)
        return part, terms.ends, lit


def leading_back(small: SmallLayer) -> SmallLayer:
    """The plain convolution with the same edges, from a transposed one's output to its input's shape."""
    return SmallLayer(replace(small.convolution), small.y)


def stamp_of(scene: Scene, back: SmallLayer, cell: Expr) -> tuple[TermList, Lit]:
    """All of an input cell's stamp, with what falls on the padding."""
    terms = Explanation(back.stage, scene.notation.without_channels).entering.at(cell)
    return terms, lit_by(back, cell, terms.cells)


def add_stamping(scene: Scene, setting: Transposed) -> None:
    (small,) = setting.layers()
    stamps, filters = Stamps(scene, small), filters_panel(small, note="the stamp")
    limits.MATRIX_BY_HAND.check(small.x.size * small.sources.size, "W")
    order = scene.notation.index(np.arange(small.x.size), small.x.shape)
    uncut = replace(small.layer, padding=0, bias=False)
    alone = np.eye(small.x.size)[order].reshape((-1, *small.x.shape), order="F")
    so_far = through([uncut], np.cumsum(alone, axis=0) * small.x)

    part, covered, lit = stamps.add_inputs()
    totals = table(np.moveaxis(so_far, 0, -1))
    canvas = maps(
        "Stamps so far",
        so_far[-1],
        small.rank,
        note=text(part.place + 1, f" of {small.x.size}, added up"),
        values=totals[CELL + part.place * small.sources.size],
        textures=table((small.sources < 0) * Texture.DOTTED)[CELL],
        secret=True,
    )
    number_from_padding(canvas, small)
    part.fill(filters, lit.taps, lit.colours)
    part.fill(canvas, lit.spots, lit.colours)
    part.ring(stamps.output, covered, dashed=True)
    part.say("The next cell's stamp lies one stride further on. Where stamps overlap, they add up.")

    part, _, lit = stamps.add_outputs()
    part.fill(filters, lit.taps, lit.colours)
    part.pointed_at(canvas, table(small.sources)[CELL])
    add_weights(scene, small, filters, canvas, stamps.input)
    scene.rows, scene.pace = [[stamps.input, "×", filters, "→", canvas, "→", stamps.output]], 1600
    scene.opens_on = min(1, small.x.size - 1)
    explain_edges(scene, small)
    if small.sources.size > small.y.size:
        scene.explain("dotted", "padding, which is cut off")


def over_zeros(small: SmallLayer, x: Floats) -> SmallLayer:
    """The plain convolution that gives the same output: zeros between the cells, and flipped filters."""
    windows, groups = small.windows, small.convolution.groups
    spread = np.zeros([(n - 1) * s + 1 for n, s in zip(x.shape, (*windows.stride, 1), strict=True)])
    spread[tuple(slice(None, None, s) for s in windows.stride)] = x
    axes = zip(windows.extent, windows.padding, windows.shape, spread.shape, strict=False)
    border = [(extent - 1 - before, size + before - length) for extent, (before, _), size, length in axes]
    flipped, depth = (
        np.flip(np.stack(small.filters, axis=-1), tuple(range(small.rank))),
        small.convolution.depth,
    )
    filters = [flipped[..., c % depth, small.spans[c]] for c in range(small.channels)]
    bias = False if small.bias is None else small.bias
    layer = nn.Convolution(filters, dilation=windows.dilation, bias=bias, groups=groups)
    return SmallLayer(layer, through([nn.Pad(border)], spread[None])[0, ...])


def add_zeros(scene: Scene, setting: Transposed) -> None:
    (small,) = setting.layers()
    plain = over_zeros(small, small.x)
    plain.check_size()
    numbered = np.arange(1.0, small.x.size + 1).reshape(small.x.shape, order="F")
    cells = table(over_zeros(small, numbered).x - 1)  # The input cell at each place, or −1.
    stamps, panels = Stamps(scene, small), LayerPanels.in_rows(scene, plain, "With zeros inserted")
    panels.padded.textures, panels.padded.ticks = (cells[CELL] < 0) * int(Texture.DOTTED), False
    panels.filters.title = "Filters, flipped" if plain.count > 1 else "Filter, flipped"
    part = panels.add_outputs()
    lit = lit_by(plain, part.index, panels.explanation.entering.at(part.index).cells)
    part.fill(stamps.input, cells[lit.spots], lit.colours)
    part.say("A plain convolution at stride 1. Its products with the inserted zeros are wasted work.")
    part, covered, lit = stamps.add_inputs()
    part.pointed_at(panels.padded, cells[CELL])
    part.spotlight(panels.padded, CELL.keep(cells[CELL].equals(part.index)))
    part.fill(panels.output, covered, lit.colours)
    scene.rows = [[stamps.input, "→", panels.padded, "∗", panels.filters, "→", panels.output]]
    scene.opens_on = plain.windows.size // 2
    scene.explain("dotted", "inserted zero")


def add_matrices(scene: Scene, setting: Transposed) -> None:
    (small,) = setting.layers()
    stamps = Stamps(scene, small)
    up = Blocks(scene, "W", small, note="small map to large", aspect=1.3)
    down = Blocks(scene, "Wᵀ", stamps.back, note="large map to small: the plain convolution")
    zoom = min(1, 13 / up.grid.height)
    x, y = (
        _column(scene, title, tensor, zoom) for title, tensor in (("Input", small.x), ("Output", small.y))
    )
    up.grid.zoom = down.grid.zoom = zoom
    y.secret = True

    part, covered, lit = stamps.add_inputs()
    up.select_column(part, part.index)
    down.select_row(part, part.index)
    part.pointed_at(down.grid, down.output)
    part.pointed_at(x, scene.notation.index(CELL, small.x.shape))
    part.spotlight(x, part.place)
    part.fill(y, scene.notation.place(covered, small.y.shape), lit.colours)
    part.fill(stamps.output, covered, lit.colours)
    part.say("Its stamp is a column of W. In Wᵀ the same weights are a row: one window of the convolution.")

    part, covering, lit = stamps.add_outputs()
    up.select_row(part, part.index)
    down.select_column(part, part.index)
    part.pointed_at(up.grid, up.output)
    part.pointed_at(y, scene.notation.index(CELL, small.y.shape))
    part.spotlight(y, part.place)
    part.fill(x, scene.notation.place(covering, small.x.shape), lit.colours)
    stamps.input.title, stamps.output.title = "Input, as a map", "Output, as a map"
    equals = "=" if small.bias is None else "→"
    scene.rows = [[up.grid, "×", x, equals, y, [down.grid, stamps.input, stamps.output]]]
    explain_edges(scene, small)
    if small.bias is not None:
        scene.explain("none", "The output has its bias added.")


def _column(scene: Scene, title: str, tensor: Floats, zoom: float) -> Grid:
    flat = scene.notation.flat(tensor)
    return maps(title, flat[:, None], 1, column=True, zoom=zoom, aspect=1.8, note="flattened")


def add_sizes(scene: Scene, setting: Transposed) -> None:
    """Every size that the convolution takes to the input's."""
    (small,) = setting.layers()
    stamps, windows, flat = Stamps(scene, small), small.windows, scene.notation.without_channels
    (part, _, _), grids = stamps.add_inputs(), []
    part.lines.clear()
    for more in range(min(max(windows.stride), MOST_SIZES)):
        extra = tuple(min(more, stride - 1) for stride in windows.stride)
        (larger,) = replace(setting, output_padding=extra).layers()
        added = np.full(larger.y.shape, Texture.STRIPED)
        added[tuple(slice(n - e) for n, e in zip(larger.windows.shape, extra, strict=True))] = Texture.NONE
        title = f"Output padding {','.join(map(str, flat.arranged(extra)))}"
        size = flat.shape(larger.windows.shape)
        grids.append(maps(title, larger.y, small.rank, note=size, textures=table(added)[CELL]))
        terms, lit = stamp_of(scene, leading_back(larger), part.index)
        part.fill(grids[-1], terms.ends, lit.colours)
        part.pointed_at(grids[-1], _covering_stamps(larger)[CELL])
        axes = zip(larger.windows.padded_shape, windows.extent, windows.stride, windows.counts, strict=True)
        counts = flat.arranged([f"⌊({n} − {e}) / {s}⌋ + 1 = {q}" for n, e, s, q in axes])
        part.say(
            "A convolution takes ", strong(size), f" to {flat.shape(windows.counts)}: {', '.join(counts)}."
        )
    verdict = "Rounding down loses which size it was, so output padding has to say."
    part.say(
        verdict
        if len(grids) > 1
        else "At stride 1 nothing is rounded, so there is one size. Raise the stride."
    )
    scene.rows = [[stamps.input, "→", *grids]]
    explain_edges(scene, small)
    scene.explain("striped", "cells that output padding adds")
    if max(windows.stride) > MOST_SIZES:
        scene.explain("none", f"These are the first {MOST_SIZES} of {max(windows.stride)} sizes.")


def _covering_stamps(small: SmallLayer) -> Expr:
    """For each output cell, an input cell whose stamp covers it, or −1."""
    return table(np.where(small.matrix.any(axis=1), abs(small.matrix).argmax(axis=1), -1))
