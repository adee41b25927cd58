"""Where a pipeline's neurons are drawn. Lessons light them through this, in any picture."""

from collections import defaultdict
from dataclasses import replace
from math import floor, log10
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.drawing.cnn.pipeline import Level, Pipeline, Standing
from lcnn_viz.drawing.style import SIGNED, value_scale
from lcnn_viz.player import CELL, Expr, Grid, Marks, Panel, Part, Scale, Scene, table, text, where
from lcnn_viz.player.expressions import Value

WINNER_FILL = "#44bb99"
SOFT, WINNER, MOVED = "#ffd23f70", "#0c9463", "#e5246b"

SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
MOST_SHORTENED = 4096  # A larger level is not sent a second time for its labels.


class Place(NamedTuple):
    """A panel whose cell 0 is the level's neuron `first`. It shows one map, or all if that is None."""

    panel: Panel
    first: int = 0
    map: int | None = None


class Neurons(NamedTuple):
    """Some cells of one of a level's maps or, if `map` is None, some of the level's neurons."""

    level: Level
    map: int | None
    cells: Expr

    @property
    def numbers(self) -> Expr:
        return self.cells if self.map is None else self.cells + self.level.firsts[self.map]

    @property
    def value(self) -> Expr:
        return self.level.value[self.numbers]

    @property
    def gradient(self) -> Expr:
        return self.level.gradient[self.numbers]


class Picture:
    """It shows values or, going backward, gradients. Subclasses add the panels."""

    wired = False  # Whether edges are drawn.

    def __init__(self, scene: Scene, pipeline: Pipeline, backward: bool) -> None:
        self.scene, self.pipeline, self.backward = scene, pipeline, backward
        self.places: dict[Level, list[Place]] = defaultdict(list)
        self.filters: list[Grid] = []
        self.input_grid: Panel | None = (
            None  # Where the input's own values are, if it differs from its place.
        )

    def shown(self, level: Level) -> tuple[Floats, Expr]:
        """The numbers that a level shows, and the look-up of their labels."""
        gradients = self.backward and level is not self.pipeline.prediction
        values, lookup = (level.gradients, level.gradient) if gradients else (level.values, level.value)
        return values, shortened(values) if level.size <= MOST_SHORTENED else lookup

    def answer(self, neuron: Expr) -> Expr:
        """A prediction's label."""
        prediction = self.pipeline.prediction
        if not self.pipeline.softmax:
            return table(prediction.values.round(2))[neuron]
        return text(table((100 * prediction.values).round())[neuron], "%")

    def cells(self, neurons: Neurons) -> list[tuple[Panel, Expr]]:
        places = self.places[neurons.level]
        return [
            (place.panel, neurons.numbers - place.first)
            for place in places
            if None in (place.map, neurons.map) or place.map == neurons.map
        ]

    def point_at(self, part: Part, level: Level, n: int = 0) -> None:
        for place in self.places[level]:
            if place.map in (None, n):
                part.pointed_at(place.panel, CELL + (place.first - level.firsts[n]))

    def point_at_weights(self, part: Part, n: int) -> None:
        part.pointed_at(self.filters[n])

    def fill(self, marks: Marks, neurons: Neurons, colours: Value | None = SOFT) -> None:
        for panel, cells in self.cells(neurons):
            marks.fill(panel, cells, colours)

    def fill_where(self, marks: Marks, level: Level, condition: Expr) -> None:
        """Fill the neurons on show whose entry in `condition` is true."""
        for place in self.places[level]:
            marks.fill(place.panel, CELL.keep(condition[CELL + place.first]), SOFT)

    def select(self, marks: Marks, neurons: Neurons) -> None:
        for panel, cells in self.cells(neurons):
            marks.fill(panel, cells)
            marks.ring(panel, cells)

    def wire(
        self,
        marks: Marks,
        tails: Neurons,
        heads: Neurons,
        colours: Value | None = None,
        labels: Expr | None = None,
    ) -> None:
        if self.wired:
            marks.wire(*self.cells(tails)[-1], *self.cells(heads)[-1], colours, labels)

    def veil(self, marks: Marks, level: Level) -> None:
        for place in self.places[level]:
            if place.panel is not self.input_grid:
                marks.veil(place.panel)

    def explain_colours(self) -> None:
        self.scene.explain("fill", "above 0", SIGNED[-1])
        self.scene.explain("fill", "below 0", SIGNED[0])

    def mark_winners(self) -> None:
        pipeline, always = self.pipeline, self.scene.always
        looks = {
            Standing.TIED: (WINNER, "tied, but later in reading order"),
            Standing.WON: (WINNER, "winner μ"),
            Standing.MOVED: (MOVED, "new winner"),
        }
        for standing, (colour, meaning) in looks.items():
            if standing not in pipeline.standings:
                continue
            self.scene.explain("dashed" if standing == Standing.TIED else "ring", meaning, colour)
            for place in self.places[pipeline.active]:
                cells = CELL.keep(pipeline.standing[CELL + place.first].equals(int(standing)))
                always.ring(place.panel, cells, colour, dashed=standing == Standing.TIED)
                if standing == Standing.MOVED:
                    always.badge(place.panel, cells, "!")


def shortened(values: Floats) -> Expr:
    """Few digits, so that labels can be large. Nothing but 0 is rounded to 0; the readout has more digits."""
    size = abs(values)
    hundredths = np.where(size >= 0.005, values.round(2), values)
    return table(np.select([size >= 10, size >= 1], [values.round(), values.round(1)], hundredths))


def in_small_units(lookups: dict[Panel, Expr], values: Floats) -> bool:
    """Label values in a power of ten, if all are small: −39 fits a cell, and −3.9e−4 does not."""
    if not 1e-30 < (largest := abs(values).max()) < 0.1:
        return False
    places = 1 - floor(log10(largest))
    for grid, lookup in lookups.items():
        if isinstance(grid, Grid) and grid.labels is not None:
            units = (lookup * (2 * 10.0**places) + 1) // 2  # To the nearest whole number.
            grid.labels = where(units.equals(0) & ~lookup.equals(0), "≈0", units)
            if grid.title:
                part = ", in part" * (grid.view != grid.shape)
                grid.note = f"×10⁻{str(places).translate(SUPERSCRIPTS)}{part}"
    return True


def ink_scale(values: Floats) -> Scale:
    """Stronger colours, for pictures that carry no numbers."""
    scale = value_scale(values)
    return replace(scale, colours=("#e2621f", "#80889914", "#2a6fd6")[scale.low >= 0 :])


def factor(value: Expr) -> Expr:
    """A number, in brackets if it is negative."""
    return where(value < 0, text("(", value, ")"), value)
