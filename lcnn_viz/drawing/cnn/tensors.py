"""The tensor picture: one column of grids per stage, and one row per filter."""

from dataclasses import replace
from math import ceil, prod
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.words import shape_text
from lcnn_viz.drawing.cnn.picture import Picture, Place, in_small_units, ink_scale, shortened
from lcnn_viz.drawing.cnn.pipeline import Level, Pipeline
from lcnn_viz.drawing.grids import aspect_for
from lcnn_viz.drawing.style import quiet_scale, value_scale
from lcnn_viz.nn.activations import ReLU
from lcnn_viz.player import CELL, Expr, Grid, Panel, Scene, Texture, table, text

ROWS, PICTURE_ROWS = 20, 24  # Shared among the filters. Maps that carry no numbers can have more.
TITLED = 2  # Up to this many filters, each row has its own titles and ticks.


def grid_within(title: str, shape: Shape, rows: int, columns: int, **more: Any) -> Grid:
    """As much of a tensor as fits in so many cells. Its note says so, if that is not all."""
    if len(shape) == 1:
        view: Shape = (min(shape[0], columns),)
        across = 1
    else:
        sizes = [min(shape[0], rows), min(shape[1], columns)]
        across, down = (columns + 1) // (sizes[1] + 1), (rows + 1) // (sizes[0] + 1)
        for n in shape[2:]:
            sizes.append(min(n, across * down // prod(sizes[2:])))
        view, across = tuple(sizes), ceil(prod(sizes[2:]) / down)
    note = shape_text(shape) if view == shape else f"part of {shape_text(shape)}"
    return Grid(title, shape, view=view, slices_across=across, **{"note": note, **more})


def column(title: str, size: int, rows: int, columns: int = 3, **more: Any) -> Grid:
    """A vector written downwards, and wrapped into a few columns if it is long."""
    rows = ceil(size / ceil(size / rows))
    shape = rows, ceil(size / rows)
    view = rows, min(shape[1], columns)
    note = f"{size:,}" if view == shape else f"{prod(view)} of {size:,}"
    return Grid(title, shape, view=view, count=size, ticks=False, **{"note": note, **more})


def coloured(values: Floats, lookup: Expr) -> dict[str, Any]:
    """A grid's numbers and colours. The scene has one legend for all these scales."""
    return {"values": lookup, "labels": lookup, "scale": replace(value_scale(values), legend=False)}


def filter_grids(pipeline: Pipeline, backward: bool, rows: int, columns: int) -> list[Grid]:
    tensors = pipeline.filter_gradients if backward else [each.placed.values for each in pipeline.filters]
    every = np.concatenate(tensors, axis=None)
    grids = []
    for n, (tensor, wiring) in enumerate(zip(tensors, pipeline.filters, strict=True), 1):
        name = f"F{n}" if len(tensors) > 1 else "F"
        grid = grid_within(f"∂L/∂{name}" if backward else f"Filter {name}", tensor.shape, rows, columns)
        vars(grid).update(
            coloured(every, (shortened if backward or pipeline.case.origin else table)(tensor)[CELL]),
            ticks=grid.view != grid.shape,
        )
        if wiring.placed.holes.any():
            grid.textures = table(wiring.placed.holes)[CELL] * Texture.CROSSED
        grids.append(grid)
    return shared_title(grids, "∂L/∂F" if backward else "Filters")


def shared_title(grids: list[Grid], title: str) -> list[Grid]:
    """Many rows have room for one title only."""
    if len(grids) > TITLED:
        whole = all(grid.view == grid.shape for grid in grids)
        note = (
            grids[0].note if len({grid.note for grid in grids}) == 1 else "all cells" if whole else "in part"
        )
        for grid in grids:
            grid.title, grid.note, grid.ticks, grid.slice_prefix = "", "", False, None
        grids[0].title, grids[0].note = title, note
    return grids


class Tensors(Picture):
    def __init__(self, scene: Scene, pipeline: Pipeline, backward: bool) -> None:
        super().__init__(scene, pipeline, backward)
        count, rank = len(pipeline.filters), len(pipeline.case.network.shape)
        self.rows = {1: 12, 2: 8}.get(count, (PICTURE_ROWS if pipeline.case.origin else ROWS) // count)
        self.columns = 18 if rank == 1 else 7
        # Maps that cannot be shown whole are cut further, so that their numbers can be read.
        self.cut = rank > 1 and any(shape[1:2] > (self.columns,) for shape in pipeline.sop.maps)
        self.columns -= 2 * self.cut
        self.filters = filter_grids(
            pipeline, backward, self.rows, 12 if rank == 1 else 7 if count <= TITLED else 6
        )
        sop, active, pooled = map(self._maps, (pipeline.sop, pipeline.active, pipeline.pooled))
        stacks = [self.filters, sop, active, pooled]
        height = _line_up(stacks, magnify=count > TITLED)
        zoom = 1.0 if count <= TITLED or rank == 1 else min(max(height / 15, 1), 1.8)
        rows = 6 if rank == 1 else max(10, min(16, int(height / zoom) + 1))
        head = [self._column(level, rows, zoom) for level in (pipeline.pooled, *pipeline.dense)]
        head.append(self._prediction(zoom))
        first = self._input(zoom)
        if rank == 1:
            scene.rows = [[first, *stacks[:2]], [*stacks[2:], *head]]
        elif head[1].height + head[-1].height <= 8:  # Short columns can share one.
            scene.rows = [[first, *stacks, head[0], *filter(None, [head[1:-2]]), head[-2:]]]
        else:
            scene.rows = [[first, *stacks, *head]]
        for grid in (*sop, *active) if count > TITLED else ():
            if pipeline.case.origin:
                grid.labels = None  # Fractions this small would only hide the picture.
            elif rank > 1:
                grid.aspect = 1.25  # Many rows leave width to spare.
        self.explain_colours()
        if count <= TITLED:
            self._outline_windows(active)
        self.mark_winners()
        if backward and isinstance(pipeline.case.network.layers[1], ReLU):
            for grid, first_sop in zip(sop, pipeline.sop.firsts, strict=True):
                grid.textures = (pipeline.sop.value[CELL + first_sop] <= 0) * Texture.STRIPED
            scene.explain("striped", "closed ReLU")
        if backward and not any(each.any() for each in pipeline.filter_gradients):
            scene.explain("none", "No gradient reaches the filters here, so they cannot learn.")
        if pipeline.case.holes is not None or any(each.placed.holes.any() for each in pipeline.filters):
            scene.explain("crossed", "a hole")
        if backward:
            self._shorten_gradients()

    def _input(self, zoom: float) -> list[Grid]:
        level, case = self.pipeline.input, self.pipeline.case
        size = (7 if self.backward else 15, 24 if len(level.maps[0]) == 1 else 9 - 3 * self.cut)
        holes = None if case.holes is None else table(case.holes)[CELL] * Texture.CROSSED
        size = (8, 8) if case.drawable else size
        grids = [grid_within("Input T", level.maps[0], *size, **coloured(level.values, level.value[CELL]))]
        if self.backward:
            grids.append(
                grid_within(
                    "∂L/∂T", level.maps[0], *size, **coloured(level.gradients, self.shown(level)[1][CELL])
                )
            )
            self.input_grid = grids[0]
        grids[0].scale = quiet_scale(level.values) if not case.origin else ink_scale(level.values)
        if case.origin and grids[0].view == grids[0].shape:
            grids[0].note = case.origin
        if grids[0].view != grids[0].shape:  # Its note is wide enough already.
            grids[0].scale = replace(grids[0].scale, legend=False)
        if case.drawable:
            grids[0].brush, grids[0].labels = "stroke", None
            grids[0].scale = ink_scale(np.array([0, 1]))
        for grid in grids:
            grid.textures, grid.zoom = holes, min(zoom, 1.3) if self.backward else zoom
        self.places[level] = [Place(grid) for grid in grids]
        return grids

    def _maps(self, level: Level) -> list[Grid]:
        values, lookup = self.shown(level)
        name = "pooled" if level is self.pipeline.pooled else level.title
        name = f"∂ {name}" if self.backward else name.replace("pooled", "Pooled")
        grids = [
            grid_within(
                f"{name} {n}" if len(level.maps) > 1 else name,
                shape,
                self.rows,
                self.columns,
                secret=True,
                **coloured(values, lookup[CELL + first]),
            )
            for n, (shape, first) in enumerate(zip(level.maps, level.firsts, strict=True), 1)
        ]
        self.places[level] = [Place(grid, level.firsts[n], n) for n, grid in enumerate(grids)]
        for grid, windows in zip(grids, self.pipeline.pooling.windows, strict=True):
            if level is not self.pipeline.sop and grid.view != grid.shape:
                grid.note = "in part"
            elif level is self.pipeline.pooled and windows.rank < 3:
                grid.note = f"{level.title.split()[0]} of {shape_text(windows.filter_shape)}"
        return shared_title(grids, name)

    def _column(self, level: Level, rows: int, zoom: float) -> Grid:
        pipeline = self.pipeline
        name = (
            "flat" if level is pipeline.pooled else "hidden" if level in pipeline.dense[1:-1] else level.title
        )
        title = f"∂ {name}" if self.backward else name.capitalize()
        values, lookup = self.shown(level)
        grid = column(
            title, level.size, rows, 3 - self.cut, zoom=zoom, secret=True, **coloured(values, lookup[CELL])
        )
        grid.aspect = 1.4 if grid.width == 1 else 1
        if name == "hidden":
            grid.note = level.title
        self.places[level].append(Place(grid))
        return grid

    def _prediction(self, zoom: float) -> Grid:
        pipeline = self.pipeline
        level, names = pipeline.prediction, pipeline.case.classes
        grid = column(
            "Prediction", level.size, 12, zoom=zoom, secret=True, **coloured(level.values, level.value[CELL])
        )
        grid.labels = text(pipeline.classes[CELL], ": ", self.answer(CELL))
        grid.aspect = aspect_for(min(max(map(len, names)), 12) + 6)
        grid.note = "softmax" if pipeline.softmax else "the scores"
        if self.backward:
            grid.note = f"target {names[pipeline.case.target]:.12}"
        self.places[level].append(Place(grid))
        self.scene.always.ring(grid, pipeline.case.target if self.backward else int(level.values.argmax()))
        return grid

    def _shorten_gradients(self) -> None:
        tensors = self.pipeline.filter_gradients
        lookups: dict[Panel, Expr] = {
            grid: table(each)[CELL] for grid, each in zip(self.filters, tensors, strict=True)
        }
        changed = in_small_units(lookups, np.concatenate(tensors, axis=None))
        for level in self.pipeline.levels[:-1]:
            places = (place for place in self.places[level] if place.panel is not self.input_grid)
            lookups = {place.panel: level.gradient[CELL + place.first] for place in places}
            changed |= in_small_units(lookups, level.gradients)
        if changed:
            self.scene.explain("none", "Multiply a panel's numbers by its power of ten.")

    def _outline_windows(self, grids: list[Grid]) -> None:
        """Pooling windows are outlined where they are few, and do not overlap."""
        outlined = False
        for grid, windows in zip(grids, self.pipeline.pooling.windows, strict=True):
            apart = all(step >= size for step, size in zip(windows.stride, windows.filter_shape, strict=True))
            if apart and windows.size <= 64 and windows.padded_shape == windows.shape:
                self.scene.always.box(
                    grid, table(windows.starts), table(windows.starts + windows.offsets[-1]), "#80889999"
                )
                outlined = True
        if outlined:
            self.scene.explain("ring", "pooling window", "#80889999")


def _line_up(stacks: list[list[Grid]], magnify: bool) -> int:
    """Give one filter's grids the same height, so that its row stays level. Returns the total."""
    rows = list(zip(*stacks, strict=True))
    heights = [max(grid.height for grid in row) for row in rows]
    ticks = [any(grid.ticks for grid in row) for row in rows]
    for stack in stacks:
        room = min(height / grid.height for grid, height in zip(stack, heights, strict=True))
        room = min(room, 2, max(7 / max(grid.width for grid in stack), 1))
        for grid, height, ticked in zip(stack, heights, ticks, strict=True):
            grid.height = max(grid.height, round(height / room)) if magnify else height
            grid.zoom, grid.ticks = height / grid.height, ticked
    return sum(heights)
