"""The network as tensors: each level's maps, whole, with an arrow to the next.

A small network is drawn with all its numbers. A larger one is drawn as pictures, with magnifiers.
"""

from dataclasses import replace
from itertools import groupby, takewhile
from math import ceil, prod
from typing import Any

import numpy as np

from lcnn_viz.drawing.cnn.diagram import Diagram, Place, in_small_units, ink_scale, short_labels
from lcnn_viz.drawing.cnn.layer_view import LayerView
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.cnn.magnifier import magnifier, magnify
from lcnn_viz.drawing.cnn.network_view import NetworkView
from lcnn_viz.drawing.cnn.sheets import Room, sheets
from lcnn_viz.drawing.scans import Cutting, is_scan
from lcnn_viz.drawing.signals import lines
from lcnn_viz.drawing.style import HIGHLIGHT, quiet_scale, value_scale
from lcnn_viz.nn.summary import reach_back
from lcnn_viz.player import CELL, Expr, Grid, Marks, Scene, Texture
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.ranks import Timeline
from lcnn_viz.player.scene import Row

# In the scene's cells, which are about as large as its letters.
WIDTH, HEIGHT, GAP, TITLE = 57, 15.5, 1.8, 3.2
UPPER, LOWER = 8.0, 5.8  # The heights of two rows of pictures.
CELL_SIZE, READABLE = 1.3, 1.05  # A cell that carries a number, and the smallest that can.
LONGEST_COLUMN = 64
MOST_BY_RANK, MOST_SLICES = 16, 8  # Maps that are drawn as lines or cuts, and slices of one that are not.
LETTER = 0.62  # Of a title.
MOST_ACROSS, MOST_VECTORS, INPUT_SHARE = 9, 6, 1.4


def level_by_rank(level: Level, gradients: bool, room: Room, timeline: Timeline | None) -> list[Place]:
    """Long signals as lines, and deep maps as cuts. Nothing, if a sheet shows the level better."""
    values, lookup = (level.gradients, level.gradient) if gradients else (level.values, level.value)
    shape, count = level.maps[0], len(level.maps)
    if len(level.blocks) > 1 or count > MOST_BY_RANK or (level.holes is not None and level.holes.any()):
        return []
    title = f"∂{level.title}" if gradients else level.title
    look: dict[str, Any] = {"values": lookup[CELL], "scale": ink_scale(values), "note": _size_note(level)}
    if timeline and len(shape) == 1 and shape[0] > 1:
        signals = values.reshape(-1, count, order="F")
        return [Place(lines(title, signals, room, timeline, gutter=0, **look))]
    if (
        is_scan(shape)
        and prod(shape[2:]) > MOST_SLICES
        and not (cuts := Cutting((*shape, count), room)).is_thinned
    ):
        return [Place(cuts.grid(title, **look))]
    return []


def level_grids(level: Level, gradients: bool, room: Room, wrapped: bool = False) -> list[Place]:
    """The first has the title. A vector runs down one column, unless it is `wrapped` or too long for that."""
    values, lookup = (level.gradients, level.gradient) if gradients else (level.values, level.value)
    maps = tuple(
        (*shape, 1) if len(shape) == 1 and not wrapped and shape[0] <= LONGEST_COLUMN else shape
        for shape in level.maps
    )
    grids = sheets(maps, room, lookup, replace(value_scale(values), legend=False))
    top, labels = next(iter(grids)), None
    top.title = f"∂{level.title}" if gradients else level.title
    top.note = "in part" if any(grid.view != grid.shape for grid in grids) else _size_note(level)
    if top.zoom >= READABLE:
        small = in_small_units(values, lookup) if gradients else None
        labels, top.note = small or (short_labels(values), top.note)
    for grid, first in grids.items():
        if labels is None:
            grid.scale = ink_scale(values)
        else:
            grid.labels = labels[CELL + first]
        if level.holes is not None and level.holes.any():
            grid.textures = level.hole[CELL + first] * Texture.CROSSED
    return [Place(*each) for each in grids.items()]


class MapDiagram(Diagram):
    def __init__(self, scene: Scene, network: NetworkView, backward: bool) -> None:
        super().__init__(scene, backward)
        self.network = network
        (length, *others), *_ = network.input.maps
        self.timeline = Timeline(length) if length > LONGEST_COLUMN and not others else None
        self.magnifiers: list[Grid] = []
        self._magnified: Marks | None = None  # The last selection whose edges were magnified.
        self.inputs: list[Place] = []  # The input's own values, beside its gradients.
        columns = network.with_filters
        vectors = takewhile(
            lambda level: level.is_vector and not self._is_in_time(level), reversed(columns[1:])
        )
        split = len(columns) - min(len(list(vectors)), MOST_VECTORS)
        self.vectors = columns[split:]
        in_one_row = not backward and self._by_hand(columns, [])  # Gradients need wider cells.
        if not in_one_row and not self._by_hand(columns[:split], columns[split:]):
            self._in_pictures(columns, split)
        for view in network.views.values():
            self._annotate(view)
        for places in filter(None, [self.inputs, *(self.places[level] for level in network.filters)]):
            self.show_scale(places)
        if any(level.holes is not None and level.holes.any() for level in columns):
            self.scene.explain("crossed", "a hole")
        if backward and any(_is_scaled(level, self.places[level]) for level in columns):
            self.scene.explain("none", "×10⁻ⁿ scales a panel's numbers")

    def select(self, marks: Marks, neuron: Neurons, colour: Value = HIGHLIGHT) -> None:
        super().select(marks, neuron, colour)
        for grid in self.magnifiers[not self.backward :][:1]:
            magnify(marks, grid, neuron, self.shown(neuron.level), colour)

    def join(
        self, marks: Marks, neuron: Neurons, others: Neurons, colours: Value | None, weights: Expr | None
    ) -> None:
        super().join(marks, neuron, others, colours, weights)
        if (
            self.magnifiers
            and self._magnified is not marks
            and others.level is not self.network.prediction.level
        ):
            self._magnified = marks
            magnify(marks, self.magnifiers[self.backward], others, self.shown(others.level), colours)

    def veil(self, marks: Marks, level: Level) -> None:
        for place in self.coloured_places(level):
            marks.veil(place.panel)

    def coloured_places(self, level: Level) -> list[Place]:
        return [place for place in self.places[level] if place not in self.inputs]

    def _annotate(self, view: LayerView) -> None:
        """Predict hides what a layer makes. Its note says what it reads, if that is not the layer before."""
        network, places = self.network, self.places[view.level]
        for panel, _ in places:
            panel.secret = True
        first, before = places[0].panel, network.levels[network.levels.index(view.level) - 1]
        first.note = view.note or first.note
        if view.sources != [before] and view is not network.prediction:
            first.note = "reads " + ", ".join(str(network.stages[each]) for each in view.sources)
            self.scene.explain("none", "Reads: which layers, if not the one before. The input is 0.")

    def _by_hand(self, maps: list[Level], vectors: list[Level]) -> bool:
        """The maps in a row, and any vectors lying in a row below. It fails if a number could not be read."""
        upper = [self._column(level, (14, HEIGHT - 4 if vectors else HEIGHT), quiet=True) for level in maps]
        lower = [self._column(level, (WIDTH, CELL_SIZE)) for level in vectors]
        beside = [place.panel for place in self.inputs if isinstance(place.panel, Grid)]
        grids = [grid for stack in (beside, *upper, *lower) for grid in stack]
        if any(grid.zoom < READABLE for grid in grids):
            return False
        for grid in grids:
            grid.zoom = CELL_SIZE
            grid.aspect = max(grid.aspect, 1.35 if self.backward and grid not in beside else 1)
        counted = (pair for pair in zip(upper, maps, strict=True) if pair[0][0].note == _size_note(pair[1]))
        _line_up(upper, {stack[0]: level.notation.shape(level.maps[0]) for stack, level in counted})
        self.scene.rows = [self._first_row(upper), *([self._with_arrows(lower)] if lower else [])]
        rows = [*upper, *([grid] for grid in beside)], lower
        return all(sum(_least_width(stack[0]) + GAP for stack in row) <= WIDTH + GAP for row in rows)

    def _in_pictures(self, columns: list[Level], split: int) -> None:
        """The maps above; below them the last vectors, and the magnifiers."""
        self.scene.rows = []
        length = ceil(split / ceil(split / MOST_ACROSS))
        rows = [columns[first : min(first + length, split)] for first in range(0, split, length)]
        for row in rows:
            shares = [INPUT_SHARE if level is columns[0] else 1 for level in row]
            extra = INPUT_SHARE if self.backward and row is rows[0] else 0
            unit = min((WIDTH - GAP * len(row)) / (sum(shares) + extra), 1.5 * UPPER)
            stacks = [self._column(level, (unit * n, UPPER)) for level, n in zip(row, shares, strict=True)]
            self.scene.rows.append(self._first_row(stacks) if row is rows[0] else self._with_arrows(stacks))
        names = ("magnified", "what it feeds") if self.backward else ("what it reads", "magnified")
        self.magnifiers = [magnifier(name, LOWER, self.backward, name == "magnified") for name in names]
        vectors = [self._column(level, (TITLE + 0.8, LOWER)) for level in columns[split:]]
        self.scene.rows.append([*self._with_arrows(vectors), *self.magnifiers])

    def _column(self, level: Level, room: Room, quiet: bool = False) -> list[Grid]:
        """A `quiet` input is grey, so that the colours of a window show on it."""
        if level is self.network.prediction.level:
            grid = self.network.prediction.grid(level.value, (max(room[0], 11), room[1]))
            self.places[level] = [Place(grid)]
            return [grid]
        places = self.places[level] = self._grids(level, self.backward, room)
        if level is self.network.input:
            self.inputs = self._grids(level, False, room) if self.backward else []
            self.places[level] = [*self.inputs, *places]
            (values, _), *_ = self.places[level]
            places[0].panel.title, values.title = map(level.notation.worded, ("∂L/∂{T|x}", "Input {T|x}"))
            values.scale = replace(quiet_scale(level.values), legend=False) if quiet else values.scale
        return [place.panel for place in places if isinstance(place.panel, Grid)]

    def _grids(self, level: Level, gradients: bool, room: Room) -> list[Place]:
        timeline = self.timeline if self._is_in_time(level) else None
        places = [] if level in self.network.filters else level_by_rank(level, gradients, room, timeline)
        return places or level_grids(level, gradients, room, level in self.vectors)

    def _is_in_time(self, level: Level) -> bool:
        """Whether its cells lie along a long input. Those of a dense layer do not."""
        if not self.timeline or level not in self.network.stages or len(level.maps[0]) > 1:
            return False
        return 0 in reach_back(self.network.network, self.network.stages[level], np.zeros((2, 1), int))

    def _first_row(self, stacks: list[list[Grid]]) -> Row:
        return [*(place.panel for place in self.inputs), *self._with_arrows(stacks)[1:]]

    def _with_arrows(self, stacks: list[list[Grid]]) -> Row:
        """One before each stack. Going forward, filters have the sign of a convolution instead."""
        filters = {place.panel for level in self.network.filters for place in self.places[level]}
        signs = ("←" if self.backward else "∗" if stack[0] in filters else "→" for stack in stacks)
        return [each for pair in zip(signs, stacks, strict=True) for each in pair]


def _is_scaled(level: Level, places: list[Place]) -> bool:
    """Whether its gradients are written in a power of ten."""
    return places[-1].panel.labels is not None and in_small_units(level.gradients, level.gradient) is not None


def _size_note(level: Level) -> str:
    if len(level.blocks) > 1 or len(level.maps[0]) > 3:
        return f"{level.size:,} cells"
    size = level.notation.shape(level.maps[0])
    return f"{len(level.maps)} of {size}" if len(level.maps) > 1 else size


def _least_width(grid: Grid) -> float:
    return max(LETTER * len(str(grid.title)), grid.width * grid.aspect * READABLE)


def _line_up(stacks: list[list[Grid]], sizes: dict[Grid, Value]) -> None:
    """Where neighbouring columns have as many maps, one below another, give each map's row one height.

    The maps are numbered then, so their note need only be one map's size.
    """
    single = [
        grid for (grid, *others) in stacks if not others and grid.slices_across == 1 and len(grid.slices) > 1
    ]
    for _, alike in groupby(single, lambda grid: prod(grid.shape[2:])):
        grids = list(alike)
        pitch = max(grid.shape[0] for grid in grids) + 1
        for grid in grids:
            grid.slices, grid.slice_prefix = [(0, n * pitch) for n in range(len(grid.slices))], ""
            grid.height = grid.slices[-1][1] + grid.shape[0]
            grid.note = sizes.get(grid, grid.note)
