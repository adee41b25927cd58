"""The selected sop neuron, close up: its window, its filter, and the rows of its column of W.

The filters differ in shape, so each panel is a box that holds the largest and shows the selected one.
"""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Mask, Shape
from lcnn_viz.drawing.grids import aspect_for, coordinates, label_length
from lcnn_viz.drawing.style import FILTER_SCALE
from lcnn_viz.drawing.wiring import NOTHING, Wiring
from lcnn_viz.player import CELL, Address, Expr, Grid, Part, Scale, Scene, span, strong, table, text, where
from lcnn_viz.settings.spots import OWNERS

TRANSPARENT = "#00000000"


class Magnifier:
    def __init__(
        self, scene: Scene, wirings: Sequence[Wiring], parts: Sequence[Part], pixels: Expr, scale: Scale
    ) -> None:
        filters = [wiring.placed.values for wiring in wirings]
        self.box = box = tuple(map(max, zip(*(each.shape for each in filters), strict=True)))
        sop, notation = parts[0].place, scene.notation
        self.filter = sum((sop >= part.first for part in parts[1:]), table([0]))  # 0-based.
        places = [self._places(each.shape) for each in filters]
        taps = [table(np.where(inside, np.cumsum(inside) - 1, -1)) for inside in places]
        each = list(zip(wirings, parts, (tap[CELL] for tap in taps), strict=True))
        inputs = self._selected([wiring.spots(part.index, tap) for wiring, part, tap in each])
        omega = self._selected([wiring.omega[tap] for wiring, _, tap in each])
        colours = self._selected([wiring.colour_numbers[tap] for wiring, _, tap in each])
        shape = table([notation.shape(each.shape) for each in filters])[self.filter]

        def grid(
            title: Expr | str, note: Expr, values: Expr, labels: Expr, scale: Scale, length: int
        ) -> Grid:
            layout: dict[str, Any] = {
                "aspect": aspect_for(length),
                "ticks": False,
                "slices_across": prod(box[2:]),
            }
            return Grid(title, box, note=note, values=values, labels=labels, scale=scale, **layout)

        plain = Scale(scale.colours, scale.low, scale.high, legend=False)
        self.window = grid("Window", text(shape, ", magnified"), pixels[inputs], pixels[inputs], plain, 3)
        title, longest = text("Filter F", self.filter + notation.base), max(map(label_length, filters))
        self.weights = grid(title, shape, colours, omega, FILTER_SCALE, longest)
        rows = where(omega.equals(0), NOTHING, notation.number(inputs, wirings[0].windows.shape))
        count = prod(wirings[0].windows.shape)
        note = text(f"rows with ω ≠ 0, of {count:,}")
        lit = where(rows >= 0, colours, NOTHING)
        self.rows = grid(
            text("Column ", sop + notation.base, " of W"), note, lit, rows, FILTER_SCALE, len(str(count))
        )
        for n, (wiring, tap, inside) in enumerate(zip(wirings, taps, places, strict=True)):
            self._add_weights(scene, n, wiring, tap, table(np.flatnonzero(inside)))

    def _places(self, shape: Shape) -> Mask:
        """Which of the box's cells a filter of this shape fills."""
        inside = np.zeros(self.box, bool)
        inside[tuple(map(slice, shape))] = True
        return inside.ravel(order="F")

    def _selected(self, options: Sequence[Expr]) -> Expr:
        """The selected filter's option."""
        selected, *others = options
        for n, option in enumerate(others, 1):
            selected = where(self.filter.equals(n), option, selected)
        return selected

    def _add_weights(self, scene: Scene, n: int, wiring: Wiring, taps: Expr, places: Expr) -> None:
        """Filter n's cells, as things to point at and type over."""
        shape, number = wiring.windows.filter_shape, n + scene.notation.base
        part = scene.part("weight", wiring.placed.values.size, "filter cells", Address(shape, named=False))
        shown, place, omega = self.filter.equals(n), places[part.index], wiring.omega[part.index]
        for grid in (self.window, self.weights, self.rows):
            part.pointed_at(grid, where(shown, taps[CELL], NOTHING))
        # Stepping can reach a filter that the selected sop neuron does not use: paint it over the panel.
        cells = span(prod(self.box)).keep(~shown)
        colours = where(taps[cells] >= 0, wiring.colours[taps[cells]], TRANSPARENT)
        part.fill(self.weights, cells, colours, wiring.omega[taps[cells]])
        part.ring(self.weights, place)
        for grid in (self.window, self.rows):
            part.ring(grid, place.keep(shown))
        part.edited_in(self.weights, OWNERS[n + 1], place, omega)
        name = strong(f"Filter F{number}, cell ", coordinates(part.index, shape, notation=scene.notation))
        part.say(name, ", holds the weight ", omega, ".")
        part.say(f"All {wiring.placed.size:,} windows of F{number} share it: each has it in its column of W.")
