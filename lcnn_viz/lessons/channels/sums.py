"""A convolution with channels, taken apart: each channel's subtotal, the bias, and their sum."""

from functools import partial
from math import ceil, prod
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.drawing.cnn.layers.view import plus_bias
from lcnn_viz.drawing.grids import factor, product
from lcnn_viz.drawing.style import CELL_COLOURS
from lcnn_viz.lessons.channels.edges import add_weights, edges_of, explain_edges, filters_panel
from lcnn_viz.lessons.channels.maps import cell_name, cells_of, input_cells, maps, numbers, shape_note
from lcnn_viz.lessons.channels.settings import Sums
from lcnn_viz.lessons.channels.worked import Worked
from lcnn_viz.player import CELL, Expr, Grid, Part, Scene, Texture, listing, result, span, strong, table, text
from lcnn_viz.player.readout import Phrase

BIAS = "bias"  # What an edit of one is called.


def padded_panel(title: str, worked: Worked, **more: Any) -> Grid:
    """The input, with its padding dotted."""
    textures = np.full(worked.sources.size, Texture.DOTTED)
    textures[worked.inside] = Texture.NONE
    grid = maps(title, worked.padded, worked.rank, textures=table(textures)[CELL], **more)
    number_from_padding(grid, worked)
    return grid


def number_from_padding(grid: Grid, worked: Worked) -> None:
    signals = (1,) * (worked.rank == 1 and len(grid.shape) > 1)
    grid.first = (*signals, *first_spot(worked), 1)[: len(grid.shape)]


def first_spot(worked: Worked) -> tuple[int, ...]:
    return tuple(1 - before for before, _ in worked.windows.padding)


def row_pitch(worked: Worked) -> int:
    """How far apart the channels are drawn, so that their rows line up from panel to panel."""
    return 1 + (worked.windows.padded_shape[0] if worked.rank > 1 else 1)


def _per_filter(worked: Worked) -> dict[str, Any]:
    """A map per filter goes in one column, unless that would be longer than the input's."""
    rows = max(worked.channels, 2)
    return {"across": ceil(worked.count / rows)} if worked.count > rows else {"pitch": row_pitch(worked)}


class LayerPanels:
    """A layer's input, filters and output, and what pointing at each of them lights and says."""

    def __init__(self, scene: Scene, worked: Worked, padded: Grid, filters: Grid, output: Grid) -> None:
        self.scene, self.worked, self.edges = scene, worked, edges_of(scene, worked)
        self.padded, self.filters, self.output = padded, filters, output

    @classmethod
    def in_rows(cls, scene: Scene, worked: Worked, title: str = "Input") -> "LayerPanels":
        """A row per channel, in which each filter has its kernel."""
        pitch, shape = row_pitch(worked), partial(shape_note, scene)
        filters = filters_panel(worked, pitch=pitch, note=shape(worked.filters[0]))
        output = maps(
            "Output", worked.y, worked.rank, note=shape(worked.y), secret=True, **_per_filter(worked)
        )
        explain_edges(scene, worked)
        if worked.sources.size > worked.x.size:
            scene.explain("dotted", "padding")
        return cls(scene, worked, padded_panel(title, worked, note=shape(worked.x)), filters, output)

    def add_outputs(self, noun: str = "Output") -> Part:
        worked, scene, depth = self.worked, self.scene, self.worked.convolution.depth
        part = cells_of(scene, "output", worked.y.shape)
        own, m = self.edges.keep(self.edges.heads.equals(part.index)), part.index // worked.windows.size
        part.pointed_at(self.output)
        part.fill(self.padded, own.spots, own.colours)
        part.fill(self.filters, own.taps, own.colours)
        part.spotlight(self.output, part.index)

        terms, channels = product(table(worked.padded)[own.spots], own.weights), self.channels_of(part)
        subtotals = table(np.moveaxis(worked.subtotals, 0, -1))[channels * worked.y.size + part.index]
        added = Phrase(factor(subtotals), "result", " + ", table(CELL_COLOURS)[channels])
        bias = "" if worked.bias is None else plus_bias(table(worked.bias)[m])
        name = strong(f"{noun} ", cell_name(scene, part.index, worked.y.shape))
        summed = added if depth > 1 else listing(terms, " + ", own.colours)
        part.say(name, ": ", summed, bias, " = ", result(table(worked.y)[part.index]))
        for deep in range(depth if depth > 1 else 0):
            channel = channels[deep]
            products = listing(terms.keep(own.channels.equals(channel)), " + ", table(CELL_COLOURS)[channel])
            part.say(
                "Channel ", channel + scene.notation.base, ": ", products, " = ", result(subtotals[deep])
            )
        return part

    def channels_of(self, output: Part) -> Expr:
        """Those that the selected output's filter spans."""
        first = table(self.worked.first_channels)[output.index // self.worked.windows.size]
        return first + span(self.worked.convolution.depth)

    def add_inputs(self) -> Part:
        worked, scene = self.worked, self.scene
        part = input_cells(scene, worked.x, self.padded, worked.inside)
        own, value = self.edges.keep(self.edges.cells.equals(part.index)), table(worked.x)[part.index]
        copies = CELL.keep(table(worked.sources)[CELL].equals(part.index))
        part.ring(self.padded, copies.keep(~copies.equals(table(worked.inside)[part.index])), dashed=True)
        part.fill(self.filters, own.taps, own.colours)
        part.fill(self.output, own.heads, own.colours)
        uses = text(product(value, own.weights), " in ", cell_name(scene, own.heads, worked.y.shape))
        part.say("It adds ", listing(uses, "; ", own.colours), when=uses.size)
        part.say("No window reads it.", when=~uses.size)
        return part

    def add_weights(self, owner: int = 1) -> None:
        add_weights(self.scene, self.worked, self.filters, self.padded, self.output, owner=owner)


def add_sums(scene: Scene, setting: Sums) -> None:
    (worked,) = setting.layers()
    panels = LayerPanels.in_rows(scene, worked)
    part = panels.add_outputs()
    panels.add_inputs()
    panels.add_weights()
    row: list[Grid | str] = [panels.padded, "∗", panels.filters, "→", _subtotals(panels, part)]
    if worked.bias is not None:
        bias = maps(
            "Bias",
            worked.bias.reshape(1, 1, -1),
            2,
            noun="filter",
            note=" ",
            ticks=False,
            **_per_filter(worked),
        )
        part.fill(bias, part.index // worked.windows.size)
        _add_biases(panels, worked.bias, bias)
        row += ["+", bias]
    scene.rows = [[*row, "=", panels.output]]


def _add_biases(panels: LayerPanels, biases: Floats, grid: Grid) -> None:
    """Each can be pointed at and typed over."""
    scene, size = panels.scene, panels.worked.windows.size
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
    worked, size = panels.worked, panels.worked.windows.size
    subtotals = np.where(worked.spans, np.moveaxis(worked.subtotals, 0, -2), np.nan)
    m, channels = part.index // size, panels.channels_of(part)
    widest = subtotals[..., np.unravel_index(np.nanargmax(abs(subtotals)), subtotals.shape)[-1]]
    grid = maps(
        "Subtotals",
        widest,
        worked.rank,
        note=text("of filter ", m + panels.scene.notation.base),
        values=numbers(subtotals)[CELL + m * prod(subtotals.shape[:-1])],
        pitch=row_pitch(worked),
        secret=True,
    )
    part.pointed_at(grid, CELL % size + m * size)
    part.spotlight(grid, channels * size + part.index % size, table(CELL_COLOURS)[channels])
    return grid
