"""The transposed convolution in three ways that give the same numbers, and why it needs output padding."""

from dataclasses import replace
from math import prod

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats
from lcnn_viz.drawing.cnn.layers.view import plus_bias
from lcnn_viz.drawing.grids import product
from lcnn_viz.lessons.channels.edges import add_weights, edges_of, explain_edges, filters_panel
from lcnn_viz.lessons.channels.maps import cell_name, cells_of, input_cells, maps, shape_note
from lcnn_viz.lessons.channels.matrix import Blocks
from lcnn_viz.lessons.channels.settings import Transposed
from lcnn_viz.lessons.channels.sums import LayerPanels, number_from_padding
from lcnn_viz.lessons.channels.worked import Worked, through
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
    where,
)

MOST_SIZES = 4  # Side by side.


class Stamps:
    """The edges are those of the convolution that leads back, so their heads are the input's cells."""

    def __init__(self, scene: Scene, worked: Worked) -> None:
        self.scene, self.worked, self.edges = scene, worked, edges_of(scene, worked)
        self.input = maps("Input", worked.x, worked.rank, note=shape_note(scene, worked.x))
        self.output = maps("Output", worked.y, worked.rank, note=shape_note(scene, worked.y), secret=True)

    def add_inputs(self) -> Part:
        part = input_cells(self.scene, self.worked.x, self.input)
        self.stamp = own = self.edges.keep(self.edges.heads.equals(part.index))
        products = product(table(self.worked.x)[part.index], own.weights)
        part.say("It stamps ", listing(products, "  ", own.colours))
        return part

    def add_outputs(self) -> Part:
        scene, worked = self.scene, self.worked
        part = cells_of(scene, "output", worked.y.shape)
        self.covering = own = self.edges.keep(self.edges.cells.equals(part.index))
        part.pointed_at(self.output)
        part.spotlight(self.output, part.index)
        part.fill(self.input, own.heads, own.colours)
        channel = part.index // prod(worked.y.shape[:-1])
        bias = "" if worked.bias is None else plus_bias(table(worked.bias)[channel])
        terms = listing(product(table(worked.x)[own.heads], own.weights), " + ", own.colours)
        name = strong("Output ", cell_name(scene, part.index, worked.y.shape))
        none = where(own.heads.size, "", "no stamp reaches it, so 0")
        part.say(name, ": ", terms, none, bias, " = ", result(table(worked.y)[part.index]))
        return part


def add_stamping(scene: Scene, setting: Transposed) -> None:
    (worked,) = setting.layers()
    stamps, filters = Stamps(scene, worked), filters_panel(worked, note="the stamp")
    limits.MATRIX_BY_HAND.check(worked.x.size * worked.sources.size, "W")
    order = scene.notation.index(np.arange(worked.x.size), worked.x.shape)
    uncut = replace(worked.layer, padding=0, bias=False)
    so_far = through([uncut], np.cumsum(worked.impulses[order], axis=0) * worked.x)

    part = stamps.add_inputs()
    own, totals = stamps.stamp, table(np.moveaxis(so_far, 0, -1))
    canvas = maps(
        "Stamps so far",
        so_far[-1],
        worked.rank,
        note=text(part.place + 1, f" of {worked.x.size}, added up"),
        values=totals[CELL + part.place * worked.sources.size],
        textures=table((worked.sources < 0) * Texture.DOTTED)[CELL],
        secret=True,
    )
    number_from_padding(canvas, worked)
    part.fill(filters, own.taps, own.colours)
    part.fill(canvas, own.spots, own.colours)
    part.ring(stamps.output, own.cells, dashed=True)
    part.say("The next cell's stamp lies one stride further on. Where stamps overlap, they add up.")

    part = stamps.add_outputs()
    part.fill(filters, stamps.covering.taps, stamps.covering.colours)
    part.pointed_at(canvas, table(worked.sources)[CELL])
    add_weights(scene, worked, filters, canvas, stamps.input)
    scene.rows, scene.pace = [[stamps.input, "×", filters, "→", canvas, "→", stamps.output]], 1600
    scene.opens_on = min(1, worked.x.size - 1)
    explain_edges(scene, worked)
    if worked.sources.size > worked.y.size:
        scene.explain("dotted", "padding, which is cut off")


def over_zeros(worked: Worked, x: Floats) -> Worked:
    """The plain convolution that gives the same output: zeros between the cells, and flipped filters."""
    windows, groups = worked.windows, worked.convolution.groups
    spread = np.zeros([(n - 1) * s + 1 for n, s in zip(x.shape, (*windows.stride, 1), strict=True)])
    spread[tuple(slice(None, None, s) for s in windows.stride)] = x
    axes = zip(windows.extent, windows.padding, windows.shape, spread.shape, strict=False)
    border = [(extent - 1 - before, size + before - length) for extent, (before, _), size, length in axes]
    flipped = np.flip(worked.kernels, tuple(range(worked.rank)))
    filters = [flipped[..., c, worked.spans[c]] for c in range(worked.channels)]
    bias = False if worked.bias is None else worked.bias
    layer = nn.Convolution(filters, dilation=windows.dilation, bias=bias, groups=groups)
    return Worked(layer, through([nn.Pad(border)], spread[None])[0, ...])


def add_zeros(scene: Scene, setting: Transposed) -> None:
    (worked,) = setting.layers()
    plain = over_zeros(worked, worked.x)
    plain.check_size()
    numbered = np.arange(1.0, worked.x.size + 1).reshape(worked.x.shape, order="F")
    cells = table(over_zeros(worked, numbered).x - 1)  # The input cell at each place, or −1.
    stamps, panels = Stamps(scene, worked), LayerPanels.in_rows(scene, plain, "With zeros inserted")
    panels.padded.textures, panels.padded.ticks = (cells[CELL] < 0) * int(Texture.DOTTED), False
    panels.filters.title = "Filters, flipped" if plain.count > 1 else "Filter, flipped"
    part = panels.add_outputs()
    own = panels.edges.keep(panels.edges.heads.equals(part.index))
    part.fill(stamps.input, cells[own.spots], own.colours)
    part.say("A plain convolution at stride 1. Its products with the inserted zeros are wasted work.")
    part = stamps.add_inputs()
    part.pointed_at(panels.padded, cells[CELL])
    part.spotlight(panels.padded, CELL.keep(cells[CELL].equals(part.index)))
    part.fill(panels.output, stamps.stamp.cells, stamps.stamp.colours)
    scene.rows = [[stamps.input, "→", panels.padded, "∗", panels.filters, "→", panels.output]]
    scene.opens_on = plain.windows.size // 2
    scene.explain("dotted", "inserted zero")


def add_matrices(scene: Scene, setting: Transposed) -> None:
    (worked,) = setting.layers()
    stamps, back = Stamps(scene, worked), Worked(replace(worked.convolution), worked.y)
    up = Blocks(scene, "W", worked, note="small map to large", aspect=1.3)
    down = Blocks(scene, "Wᵀ", back, note="large map to small: the plain convolution")
    zoom = min(1, 13 / up.grid.height)
    x, y = (
        _column(scene, title, tensor, zoom) for title, tensor in (("Input", worked.x), ("Output", worked.y))
    )
    up.grid.zoom = down.grid.zoom = zoom
    y.secret = True

    part = stamps.add_inputs()
    up.select_column(part, part.index)
    down.select_row(part, part.index)
    part.pointed_at(down.grid, down.output)
    part.pointed_at(x, scene.notation.index(CELL, worked.x.shape))
    part.spotlight(x, part.place)
    part.fill(y, scene.notation.place(stamps.stamp.cells, worked.y.shape), stamps.stamp.colours)
    part.fill(stamps.output, stamps.stamp.cells, stamps.stamp.colours)
    part.say("Its stamp is a column of W. In Wᵀ the same weights are a row: one window of the convolution.")

    part = stamps.add_outputs()
    up.select_row(part, part.index)
    down.select_column(part, part.index)
    part.pointed_at(up.grid, up.output)
    part.pointed_at(y, scene.notation.index(CELL, worked.y.shape))
    part.spotlight(y, part.place)
    part.fill(x, scene.notation.place(stamps.covering.heads, worked.x.shape), stamps.covering.colours)
    stamps.input.title, stamps.output.title = "Input, as a map", "Output, as a map"
    equals = "=" if worked.bias is None else "→"
    scene.rows = [[up.grid, "×", x, equals, y, [down.grid, stamps.input, stamps.output]]]
    explain_edges(scene, worked)
    if worked.bias is not None:
        scene.explain("none", "The output has its bias added.")


def _column(scene: Scene, title: str, tensor: Floats, zoom: float) -> Grid:
    flat = scene.notation.flat(tensor)
    return maps(title, flat[:, None], 1, column=True, zoom=zoom, aspect=1.8, note="flattened")


def add_sizes(scene: Scene, setting: Transposed) -> None:
    """Every size that the convolution takes to the input's."""
    (worked,) = setting.layers()
    stamps, windows, flat = Stamps(scene, worked), worked.windows, scene.notation.without_channels
    part, grids = stamps.add_inputs(), []
    part.lines.clear()
    for more in range(min(max(windows.stride), MOST_SIZES)):
        extra = tuple(min(more, stride - 1) for stride in windows.stride)
        (larger,) = replace(setting, output_padding=extra).layers()
        added = np.full(larger.y.shape, Texture.STRIPED)
        added[tuple(slice(n - e) for n, e in zip(larger.windows.shape, extra, strict=True))] = Texture.NONE
        title = f"Output padding {','.join(map(str, flat.arranged(extra)))}"
        size = flat.shape(larger.windows.shape)
        grids.append(maps(title, larger.y, worked.rank, note=size, textures=table(added)[CELL]))
        edges = edges_of(scene, larger)
        own = edges.keep(edges.heads.equals(part.index))
        part.fill(grids[-1], own.cells, own.colours)
        part.pointed_at(grids[-1], _covering_stamps(larger)[CELL])
        axes = zip(larger.windows.padded_shape, windows.extent, windows.stride, windows.counts, strict=True)
        counts = flat.arranged([f"⌊({n} − {e}) / {s}⌋ + 1 = {q}" for n, e, s, q in axes])
        part.say(
            "A convolution takes ", strong(size), f" to {flat.shape(windows.counts)}: {', '.join(counts)}."
        )
    verdict = "Rounding down loses which size it was, so output padding has to say."
    part.say(
        verdict if grids[1:] else "At stride 1 nothing is rounded, so there is one size. Raise the stride."
    )
    scene.rows = [[stamps.input, "→", *grids]]
    explain_edges(scene, worked)
    scene.explain("striped", "cells that output padding adds")
    if max(windows.stride) > MOST_SIZES:
        scene.explain("none", f"These are the first {MOST_SIZES} of {max(windows.stride)} sizes.")


def _covering_stamps(worked: Worked) -> Expr:
    """For each output cell, an input cell whose stamp covers it, or −1."""
    return table(np.where(worked.matrix.any(axis=1), abs(worked.matrix).argmax(axis=1), -1))
