"""What padding holds. Each padded cell points to the cell that it copies, in every mode side by side."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from lcnn_viz.core.errors import InputError
from lcnn_viz.core.padding import PADDING_MODES
from lcnn_viz.drawing.grids import places_among
from lcnn_viz.lessons.channels.maps import address_of, cell_name
from lcnn_viz.lessons.channels.settings import BORDERS, Padding
from lcnn_viz.lessons.channels.small_layer import SmallLayer
from lcnn_viz.lessons.channels.sums import LayerPanels, first_spot, padded_panel
from lcnn_viz.player import CELL, Expr, Grid, Scene, strong, table, text, where

SOURCE = "#4999da"
RULES = {
    "zeros": "Zeros copy nothing.",
    "reflect": "Reflect mirrors the input at its border, and does not repeat the border.",
    "replicate": "Replicate repeats the nearest cell.",
    "circular": "Circular wraps round to the other side.",
    "causal": "Causal padding is all zeros, and all before the input, so no output reads past its own place.",
}


def add_padding(scene: Scene, setting: Padding) -> None:
    (small,) = setting.layers()
    panels = LayerPanels.in_rows(scene, small, f"Input, padded: {setting.border}")
    scene.rows = [[panels.padded, "∗", panels.filters, "→", panels.output]]
    if small.sources.size > small.x.size:
        _add_padded_cells(scene, setting, panels)
    panels.add_outputs()
    panels.add_inputs()
    panels.add_weights()


def _add_padded_cells(scene: Scene, setting: Padding, panels: LayerPanels) -> None:
    small, shape = panels.small, panels.small.sources.shape
    spots = np.setdiff1d(np.arange(small.sources.size), small.inside)
    address = address_of(scene, shape, spots, first_spot(small))
    part = scene.part("padding", len(spots), "padded cells", address)
    spot, items = table(spots)[part.index], places_among(spots, small.sources.size)
    modes = {} if setting.border == "causal" else _in_every_mode(setting)
    others = {mode: padded_panel(BORDERS[mode], each, ticks=False, zoom=0.85) for mode, each in modes.items()}

    def point(grid: Grid, padded: SmallLayer) -> Expr:
        """From the padded cell to its source. It gives the same in words."""
        source = table(padded.sources)[spot]
        part.pointed_at(grid, items[CELL])
        part.spotlight(grid, table(padded.inside)[source], SOURCE)
        part.spotlight(grid, spot)
        part.wire(grid, spot, grid, table(padded.inside)[source], SOURCE)
        copy = text(table(padded.x)[source], ", from ", cell_name(scene, source, padded.x.shape))
        return where(source >= 0, copy, "0")

    name = strong("Padded cell ", cell_name(scene, spot, shape, first_spot(small)))
    part.say(name, " holds ", point(panels.padded, small), f". {RULES[setting.border]}")
    part.fill(panels.output, panels.readers_of(spot))
    if others:
        part.say(
            *(text(f"{BORDERS[mode]}: ", point(grid, modes[mode]), ". ") for mode, grid in others.items())
        )
        scene.rows.append(list(others.values()))
        scene.explain("wire", "to the cell that is copied", SOURCE)


def _in_every_mode(setting: Padding) -> dict[str, SmallLayer]:
    modes = {}
    for mode in PADDING_MODES:
        with suppress(InputError):  # The padding may be too wide for this mode.
            (modes[mode],) = replace(setting, border=mode).layers()
    return modes
