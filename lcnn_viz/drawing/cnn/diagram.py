"""Where each level and each filter is drawn. Views light neurons through this, whichever the diagram."""

from collections import defaultdict
from dataclasses import replace
from math import floor, log10
from typing import Any, NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.style import HIGHLIGHT, value_scale
from lcnn_viz.player import CELL, Expr, Marks, Panel, Part, Scale, Scene, table, where
from lcnn_viz.player.expressions import Value

SOFT, WINNER, WINNER_FILL, MOVED = "#ffd23f70", "#0c9463", "#44bb99", "#ff5ce1"
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
MOST_LABELS = 4096  # A larger level is not sent a second time for its labels.


class Place(NamedTuple):
    """A panel whose cell 0 is the level's neuron `first`."""

    panel: Panel
    first: int = 0


class Diagram:
    """It shows values or, going backward, gradients. Subclasses add the panels."""

    wired = False  # Whether edges are drawn.

    def __init__(self, scene: Scene, backward: bool) -> None:
        self.scene, self.backward = scene, backward
        self.places: dict[Level, list[Place]] = defaultdict(list)
        self.flat: set[Panel] = set()  # Those that list a level's neurons in the notation's order.

    def is_numbered(self, level: Level) -> bool:
        """Whether its cells are large enough for numbers, and so for rings and stripes."""
        return level.size <= MOST_LABELS and all(
            place.panel.labels is not None for place in self.places[level]
        )

    def shown(self, level: Level) -> tuple[Floats, Expr]:
        return (level.gradients, level.gradient) if self.backward else (level.values, level.value)

    def show_scale(self, places: list[Place]) -> None:
        """Under the last of some panels that have one scale."""
        places[-1].panel.colour_bar = True

    def show_scales(self, levels: list[Level], shared: bool) -> None:
        """Each level's own. If they are `shared`, it has one for all, so that growth and decay show."""
        ends = np.array([end(self.shown(level)[0]) for level in levels for end in (np.min, np.max)])
        scale = replace(value_scale(ends), legend=False)
        for level in levels:
            places = self.coloured_places(level)
            for panel, _ in places if shared else ():
                panel.scale = scale
            if not shared and not (level.is_vector and self.is_numbered(level)):  # Then its numbers tell.
                self.show_scale(places)
        if shared:
            self.scene.explain_scale(scale, "gradients in every layer" if self.backward else "every layer")

    def coloured_places(self, level: Level) -> list[Place]:
        """Those that are coloured by what the level shows."""
        return self.places[level]

    def cells(self, neurons: Neurons) -> list[tuple[Panel, Expr]]:
        places = self.places[neurons.level]
        return [
            (panel, (neurons.place if panel in self.flat else neurons.numbers) - first)
            for panel, first in places
        ]

    def point_at(self, part: Part, level: Level, first: int = 0) -> None:
        for place in self.places[level]:
            point = part.pointed_at_place if place.panel in self.flat else part.pointed_at
            point(place.panel, CELL + (place.first - first))

    def fill(self, marks: Marks, neurons: Neurons, colours: Value | None = SOFT) -> None:
        for panel, cells in self.cells(neurons):
            marks.fill(panel, cells, colours)

    def ring(self, marks: Marks, neurons: Neurons, colour: str | None = None, dashed: bool = False) -> None:
        for panel, cells in self.cells(neurons):
            marks.ring(panel, cells, colour, dashed)

    def wire(
        self, marks: Marks, tails: Neurons, heads: Neurons, colours: Value | None, labels: Expr | None = None
    ) -> None:
        if self.wired:
            marks.wire(*self.cells(tails)[-1], *self.cells(heads)[-1], colours, labels)

    def select(self, marks: Marks, neuron: Neurons, colour: Value = HIGHLIGHT) -> None:
        self.fill(marks, neuron, colour)
        self.ring(marks, neuron)

    def join(
        self, marks: Marks, neuron: Neurons, others: Neurons, colours: Value | None, weights: Expr | None
    ) -> None:
        """Light the other ends of a neuron's edges and, where there is room, the edges."""
        self.wire(marks, *((neuron, others) if self.backward else (others, neuron)), colours, weights)
        self.fill(marks, others, SOFT if colours is None else colours)

    def veil(self, marks: Marks, level: Level) -> None:
        for place in self.places[level]:
            marks.veil(place.panel)


def coloured(values: Floats, lookup: Expr) -> dict[str, Any]:
    """A grid's numbers and colours."""
    return {"values": lookup, "labels": lookup, "scale": replace(value_scale(values), legend=False)}


def ink_scale(values: Floats) -> Scale:
    """Stronger colours, for pictures that carry no numbers."""
    scale = value_scale(values)
    return replace(scale, colours=("#f0702a", "#80889924", "#3585f5")[scale.low >= 0 :], legend=False)


def short_labels(values: Floats) -> Expr:
    """Few digits, so that labels can be large. Nothing but 0 is rounded to 0; the readout has more digits."""
    if values.size > MOST_LABELS:
        return table(values)
    size = abs(values)
    tiny = (size > 0) & (size < 0.005)
    rounded = table(
        np.select([size >= 10, size >= 1, tiny], [values.round(), values.round(1), values], values.round(2))
    )
    return where(table(tiny), "≈0", rounded) if tiny.any() and size.max() >= 0.1 else rounded


def in_small_units(values: Floats, lookup: Expr) -> tuple[Expr, str] | None:
    """Labels in a power of ten, and that power, if all values are small: −39 fits where −3.9e−4 does not."""
    if not 1e-30 < (largest := abs(values).max()) < 0.1:
        return None
    places = 1 - floor(log10(largest))
    units = (lookup * (2 * 10.0**places) + 1) // 2  # To the nearest whole number.
    labels = where(units.equals(0) & ~lookup.equals(0), "≈0", units)
    return labels, f"×10⁻{str(places).translate(SUPERSCRIPTS)}"
