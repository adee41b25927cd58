"""A convolution with channels, taken apart: each channel's subtotal, the bias, and their sum."""

from functools import partial
from math import ceil, prod
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.drawing.explaining import Explanation
from lcnn_viz.drawing.grids import product
from lcnn_viz.drawing.style import CELL_COLOURS
from lcnn_viz.lessons.channels.edges import add_weights, explain_edges, filters_panel, lit_by
from lcnn_viz.lessons.channels.maps import cell_name, cells_of, input_cells, maps, numbers, shape_note
from lcnn_viz.lessons.channels.settings import Sums
from lcnn_viz.lessons.channels.small_layer import SmallLayer
from lcnn_viz.player import CELL, Expr, Grid, Part, Scene, Texture, listing, result, span, strong, table, text

BIAS = "bias"  # What an edit of one is called.
LISTED = 150  # Products that a readout writes out.


def padded_panel(title: str, small: SmallLayer, **more: Any) -> Grid:
    """The input, with its padding dotted."""
    textures = np.full(small.sources.size, Texture.DOTTED)
    textures[small.inside] = Texture.NONE
    grid = maps(title, small.padded, small.rank, textures=table(textures)[CELL], **more)
    number_from_padding(grid, small)
    return grid


def number_from_padding(grid: Grid, small: SmallLayer) -> None:
    signals = (1,) * (small.rank == 1 and len(grid.shape) > 1)
    grid.first = (*signals, *first_spot(small), 1)[: len(grid.shape)]


def first_spot(small: SmallLayer) -> tuple[int, ...]:
    return tuple(1 - before for before, _ in small.windows.padding)


def row_pitch(small: SmallLayer) -> int:
    """How far apart the channels are drawn, so that their rows line up from panel to panel."""
    return 1 + (small.windows.padded_shape[0] if small.rank > 1 else 1)


def _per_filter(small: SmallLayer) -> dict[str, Any]:
    """A map per filter goes in one column, unless that would be longer than the input's."""
    rows = max(small.channels, 2)
    return {"across": ceil(small.count / rows)} if small.count > rows else {"pitch": row_pitch(small)}


class LayerPanels:
    """A layer's input, filters and output, and what pointing at each of them lights and says."""

    def __init__(self, scene: Scene, small: SmallLayer, padded: Grid, filters: Grid, output: Grid) -> None:
        self.scene, self.small = scene, small
        self.explanation = Explanation(small.stage, scene.notation.without_channels)
        self.padded, self.filters, self.output = padded, filters, output

    @classmethod
    def in_rows(cls, scene: Scene, small: SmallLayer, title: str = "Input") -> "LayerPanels":
        """A row per channel, in which each filter has its kernel."""
        pitch, shape = row_pitch(small), partial(shape_note, scene)
        filters = filters_panel(small, pitch=pitch, note=shape(small.filters[0]))
        output = maps("Output", small.y, small.rank, note=shape(small.y), secret=True, **_per_filter(small))
        explain_edges(scene, small)
        if small.sources.size > small.x.size:
            scene.explain("dotted", "padding")
        return cls(scene, small, padded_panel(title, small, note=shape(small.x)), filters, output)

    def add_outputs(self, noun: str = "Output") -> Part:
        small, scene, explanation = self.small, self.scene, self.explanation
        part = cells_of(scene, "output", small.y.shape)
        terms, subtotals = explanation.entering.at(part.index), explanation.subtotals.at(part.index)
        lit = lit_by(small, part.index, terms.cells)
        part.pointed_at(self.output)
        part.fill(self.padded, lit.spots, lit.colours)
        part.fill(self.filters, lit.taps, lit.colours)
        part.spotlight(self.output, part.index)

        name = strong(f"{noun} ", cell_name(scene, part.index, small.y.shape))
        total, colours = result(table(small.y)[part.index]), table(CELL_COLOURS)[subtotals.maps]
        if small.convolution.depth == 1:
            part.say(name, ": ", *explanation.working(part.index, lit.colours, LISTED), " = ", total)
            return part
        part.say(
            name, ": ", *explanation.working_by_subtotals(part.index, colours, secret=True), " = ", total
        )
        for deep in range(small.convolution.depth):
            channel, subtotal = subtotals.maps[deep], result(subtotals.carried[deep])
            products = explanation.products(terms.keep(terms.maps.equals(channel)), colours[deep])
            part.say("Channel ", channel + scene.notation.base, ": ", products, " = ", subtotal)
        return part

    def add_inputs(self) -> Part:
        small, scene = self.small, self.scene
        part = input_cells(scene, small.x, self.padded, small.inside)
        terms, value = self.explanation.leaving.at(part.index), table(small.x)[part.index]
        lit = lit_by(small, terms.ends, terms.cells)
        copies = CELL.keep(table(small.sources)[CELL].equals(part.index))
        part.ring(self.padded, copies.keep(~copies.equals(table(small.inside)[part.index])), dashed=True)
        part.fill(self.filters, lit.taps, lit.colours)
        part.fill(self.output, terms.ends, lit.colours)
        uses = text(product(value, terms.slopes), " in ", cell_name(scene, terms.ends, small.y.shape))
        part.say("It adds ", listing(uses, "; ", lit.colours), when=uses.size)
        part.say("No window reads it.", when=~uses.size)
        return part

    def readers_of(self, spot: Expr) -> Expr:
        """The outputs whose windows hold this cell of the padded input."""
        outputs, cells = map(self.explanation.entering.column, ("near", "cells"))
        return outputs.keep(lit_by(self.small, outputs, cells).spots.equals(spot))

    def add_weights(self, owner: int = 1) -> None:
        add_weights(self.scene, self.small, self.filters, self.padded, self.output, owner=owner)


def add_sums(scene: Scene, setting: Sums) -> None:
    (small,) = setting.layers()
    panels = LayerPanels.in_rows(scene, small)
    part = panels.add_outputs()
    panels.add_inputs()
    panels.add_weights()
    row: list[Grid | str] = [panels.padded, "∗", panels.filters, "→", _subtotals(panels, part)]
    if small.bias is not None:
        bias = maps(
            "Bias",
            small.bias.reshape(1, 1, -1),
            2,
            noun="filter",
            note=" ",
            ticks=False,
            **_per_filter(small),
        )
        part.fill(bias, part.index // small.windows.size)
        _add_biases(panels, small.bias, bias)
        row += ["+", bias]
    scene.rows = [[*row, "=", panels.output]]


def _add_biases(panels: LayerPanels, biases: Floats, grid: Grid) -> None:
    """Each can be pointed at and typed over."""
    scene, size = panels.scene, panels.small.windows.size
    part = scene.part("bias", len(biases), "biases")
    value = table(biases)[part.index]
    part.pointed_at(grid)
    part.spotlight(grid, part.index)
    part.fill(panels.output, part.index * size + span(size))
    part.edited_in(grid, BIAS, part.index, value)
    name = strong("The bias of filter ", part.index + scene.notation.base)
    part.say(name, " is ", value, ". It is added to every cell of that filter's feature map.")
    part.say("Type a number to change it.")


def _subtotals(panels: LayerPanels, part: Part) -> Grid:
    """What the selected filter makes of each channel alone."""
    small, size = panels.small, panels.small.windows.size
    terms, by_window = (
        panels.explanation.subtotals.terms,
        np.full((size, small.channels, small.count), np.nan),
    )
    by_window[terms.near % size, terms.maps, terms.near // size] = terms.carried
    subtotals = by_window.reshape((*small.windows.counts, small.channels, small.count), order="F")
    m, channels = part.index // size, panels.explanation.subtotals.at(part.index).maps
    widest = subtotals[..., np.unravel_index(np.nanargmax(abs(subtotals)), subtotals.shape)[-1]]
    grid = maps(
        "Subtotals",
        widest,
        small.rank,
        note=text("of filter ", m + panels.scene.notation.base),
        values=numbers(subtotals)[CELL + m * prod(subtotals.shape[:-1])],
        pitch=row_pitch(small),
        secret=True,
    )
    part.pointed_at(grid, CELL % size + m * size)
    part.spotlight(grid, channels * size + part.index % size, table(CELL_COLOURS)[channels])
    return grid
