"""The input's gradient as a matrix product, and why the transposed convolution is no inverse."""

from dataclasses import replace

import numpy as np

from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.cnn.picture import SOFT, Picture, Place
from lcnn_viz.drawing.cnn.pipeline import Level, Pipeline
from lcnn_viz.drawing.cnn.tensors import coloured, column, grid_within
from lcnn_viz.drawing.style import quiet_scale
from lcnn_viz.nn.layer import Stage
from lcnn_viz.player import CELL, Expr, Grid, Part, Scene, concat, table, where

ROWS, COLUMNS = 25, 32  # The most of W that is on show.


class Transposed(Picture):
    def __init__(self, scene: Scene, pipeline: Pipeline) -> None:
        super().__init__(scene, pipeline, backward=True)
        inputs, sops = pipeline.input, pipeline.sop
        view = min(inputs.size, ROWS), min(sops.size, COLUMNS)
        entry = self._entry(CELL % inputs.size, CELL // inputs.size)
        self.matrix = Grid(
            "Weights W",
            (inputs.size, sops.size),
            view=view,
            note="part of " * (view != (inputs.size, sops.size))
            + f"{inputs.size:,} inputs × {sops.size:,} sop",
            **coloured(np.concatenate([each.placed.values for each in pipeline.filters], axis=None), entry),
        )
        self.matrix.labels = where(entry.equals(0), "", entry)

        stage: Stage = pipeline.backward.forward.stages[0]
        unbiased = sops.values - np.repeat(pipeline.biases, np.subtract(sops.ends, sops.firsts))
        self.returned = pipeline.convolution.backward(stage, unbiased[:, None])[:, 0]
        tensors = {"Input T": inputs.values, "W·Wᵀ·vec(T)": self.returned}
        grids = [
            grid_within(title, inputs.maps[0], 8, 8, **coloured(values, table(values)[CELL]))
            for title, values in tensors.items()
        ]
        grids[0].scale = replace(quiet_scale(inputs.values), legend=False)
        for grid in grids:
            grid.zoom = min(2.0, 11 / max(grid.height, grid.width))
        self.places[inputs] = [Place(grid) for grid in grids]
        scene.rows = [
            [self.matrix, "×", self._column("∂ sop", sops), "=", self._column("∂L/∂T", inputs), grids]
        ]
        gap = number_text(float(abs(self.returned - inputs.values).max()))
        scene.explain(
            "none", f"Through Wᵀ and back through W, the input ends up as far as {gap} from where it began."
        )

    def light_row(self, part: Part) -> None:
        pipeline, size = self.pipeline, self.pipeline.input.size
        readers = [pipeline.readers(n, part.index) for n in range(len(pipeline.filters))]
        sops = concat(*(sops + first for (sops, _), first in zip(readers, pipeline.sop.firsts, strict=True)))
        colours = concat(
            *(wiring.colours[taps] for (_, taps), wiring in zip(readers, pipeline.filters, strict=True))
        )
        part.pointed_at(self.matrix, CELL % size)
        part.fill(self.matrix, CELL.keep((CELL % size).equals(part.index)), SOFT)
        part.fill(self.matrix, sops * size + part.index, colours)
        part.say(
            "Does W undo the convolution? Sent forward through Wᵀ and back through W, this cell's ",
            pipeline.input.value[part.index],
            " returns as ",
            table(self.returned)[part.index],
            ". W is the transpose, not the inverse.",
        )

    def _entry(self, i: Expr, j: Expr) -> Expr:
        """ω from input neuron i to sop neuron j, found as Theorem 2 says, so that W is never built."""
        entry: Expr | int = 0
        for wiring, first in zip(self.pipeline.filters, self.pipeline.sop.firsts, strict=True):
            window = wiring.window_of(j - first)
            offsets = np.zeros(int(wiring.windows.offsets[-1]) + 1)
            offsets[wiring.windows.offsets] = wiring.placed.values.ravel(order="F")
            omega = table(offsets)[wiring.spot_of(i) - wiring.start(window)]
            own = (
                (j >= first) & (j < first + wiring.placed.size) & omega.equals(omega)
            )  # NaN: outside the window.
            entry = where(own, omega, entry)
        return table([0]) + entry

    def _column(self, title: str, level: Level) -> Grid:
        looks = {"aspect": 2.6, **coloured(level.gradients, self.shown(level)[1][CELL])}
        if level is self.pipeline.input:  # Level with the rows of W.
            view = self.matrix.view[:1]
            grid = Grid(title, (level.size,), view=view, column=True, note=f"{level.size:,}", **looks)
        else:
            grid = column(title, level.size, COLUMNS // 2, 2, zoom=1.5, **looks | {"aspect": 2})
        self.places[level].append(Place(grid))
        return grid
