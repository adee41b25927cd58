"""The neuron picture of the same numbers: the partial network above, the fully connected one below."""

from typing import cast

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.core.words import counted
from lcnn_viz.drawing.cnn.picture import WINNER, Picture, Place
from lcnn_viz.drawing.cnn.pipeline import Level, Pipeline
from lcnn_viz.drawing.cnn.tensors import coloured, filter_grids
from lcnn_viz.drawing.graph import line_traces
from lcnn_viz.drawing.style import SIGNED
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.layer import Stage
from lcnn_viz.player import CELL, Grid, Label, Marks, Part, Plot, Scale, Scene, concat, span, table, text

MOST_NEURONS, MOST_EDGES = 200, 4000  # Per level, and in all, for the whole graph.
LEFT, WIDTH = 5.0, 40.0
STRIP = 38
GREY = "#98a0ad"


class Graph(Picture):
    """Every neuron and every edge, in one plot."""

    wired = True

    def __init__(self, scene: Scene, pipeline: Pipeline, backward: bool) -> None:
        super().__init__(scene, pipeline, backward)
        levels = pipeline.levels
        gaps = [1.5, 3.3, 1.8, 2.8, 3.1, *[1.9, 2.4] * (len(pipeline.dense) > 1), 1.9]
        self.heights = dict(zip(levels, np.cumsum(gaps).tolist(), strict=True))
        self.starts = dict(
            zip(levels, np.cumsum([0, *(level.size for level in levels)]).tolist(), strict=False)
        )
        across, diameters = zip(*map(_spread, levels), strict=True)
        x, sizes = np.concatenate(across).tolist(), [level.size for level in levels]
        y = np.repeat(list(self.heights.values()), sizes).tolist()
        tails, heads, colours = self._edges()
        segments = [(x[a], y[a], x[b], y[b]) for a, b in zip(tails, heads, strict=True)]
        traces = line_traces(segments, colours)
        for trace in traces if len(tails) > 600 else ():
            trace["line"]["width"] = 0.3 if trace["line"]["color"] != WINNER else 1
        border = self.heights[pipeline.pooled] + 1.1
        traces.append(
            {
                "mode": "lines",
                "x": [0, WIDTH],
                "y": [border] * 2,
                "line": {"color": GREY, "dash": "dash", "width": 1},
            }
        )
        shades = np.concatenate([values / (abs(values).max() or 1) for values, _ in map(self.shown, levels)])
        numbers = concat(*(self.shown(level)[1] for level in levels[:-1]), self.answer(span(sizes[-1])))
        shades[: sizes[0]] *= 0.5  # Paler, so that highlights show on the input.
        bottom, classes = self.heights[pipeline.prediction], pipeline.case.classes
        self.plot = Plot(
            "",
            WIDTH,
            bottom + 1.7,
            x=x,
            y=y,
            diameters=np.repeat(diameters, sizes).tolist(),
            tails=tails[: len(self.edge_weights)],
            heads=heads[: len(self.edge_weights)],
            values=table(shades)[CELL],
            scale=Scale(SIGNED, -1, 1, legend=False),
            labels=numbers[CELL],
            traces=traces,
            texts=[
                *(
                    Label(LEFT - 0.3, height, _name(self, level), "right")
                    for level, height in self.heights.items()
                ),
                *(
                    Label(at, bottom + 1.25, f"{name:.8}")
                    for at, name in zip(across[-1], classes, strict=True)
                ),
                Label(0, 0.4, "PARTIAL NETWORK", "left"),
                Label(0, border + 0.6, "FULLY CONNECTED", "left"),
            ],
        )
        for level in levels:
            self.places[level] = [Place(self.plot, -self.starts[level])]
        self.filters = filter_grids(pipeline, backward, max(2, 14 // len(pipeline.filters)), 4)
        for grid in self.filters:
            grid.zoom = 1.4 if len(self.filters) < 3 and grid.width < 4 else 1
        scene.rows = [[self.plot, self.filters]]
        self.explain_colours()
        self.mark_winners()

    def point_at_weights(self, part: Part, n: int) -> None:
        super().point_at_weights(part, n)
        earlier = sum(each.placed.values.size for each in self.pipeline.filters[:n])
        part.pointed_at(self.plot, table(self.edge_weights)[CELL] - earlier, edges=True)

    def veil(self, marks: Marks, level: Level) -> None:
        marks.fill(self.plot, span(level.size) + self.starts[level], "#80889928", "")

    def _edges(self) -> tuple[list[int], list[int], list[str]]:
        """The convolution's edges come first. `edge_weights` numbers their filter cells."""
        pipeline = self.pipeline
        tails: list[int] = []
        heads: list[int] = []
        colours: list[str] = []
        self.edge_weights: list[int] = []

        def join(level: Level, sources: Ints, targets: Ints, colour: str = GREY) -> None:
            sources, targets = np.broadcast_arrays(sources, targets)
            real = sources != PADDING_CELL
            tails.extend((sources[real] + self.starts[pipeline.before(level)]).tolist())
            heads.extend((targets[real] + self.starts[level]).tolist())
            colours.extend([colour] * int(real.sum()))

        earlier = 0
        for placed in (each.placed for each in pipeline.filters):
            reads = np.where(placed.holes.ravel(order="F"), PADDING_CELL, placed.windows.table(placed.kept))
            join(pipeline.sop, reads, placed.first_sop + np.arange(placed.size)[:, None])
            self.edge_weights += (earlier + np.nonzero(reads != PADDING_CELL)[1]).tolist()
            earlier += placed.values.size
        for level in pipeline.levels[2:]:
            own, last = np.arange(level.size), level is pipeline.prediction
            if level is pipeline.pooled:
                for n in own:
                    if pipeline.winners is None:
                        join(level, pipeline.pooling.sources(own[n : n + 1]), own[n : n + 1])
                    else:
                        join(level, pipeline.winners[n : n + 1], own[n : n + 1], WINNER)
            elif pipeline.softmax if last else isinstance(cast(Stage, level.stage).layer, Dense):
                join(level, np.arange(pipeline.before(level).size)[:, None], own)
            else:
                join(level, own, own)
        return tails, heads, colours


class Strips(Picture):
    """Too many neurons for a graph: a stretch of each level follows the selection, with its own edges."""

    wired = True

    def __init__(self, scene: Scene, pipeline: Pipeline, backward: bool) -> None:
        super().__init__(scene, pipeline, backward)
        strips = []
        for level in pipeline.levels:
            values, lookup = self.shown(level)
            title = f"{_name(self, level)}: {counted(level.size, 'neuron')}"
            strip = Grid(title, (level.size,), view=(min(level.size, STRIP),), ticks=False)
            vars(strip).update(coloured(values, lookup[CELL]))
            strips.append(strip)
            self.places[level] = [Place(strip)]
        strips[-1].labels, strips[-1].aspect = text(pipeline.classes[CELL], ": ", self.answer(CELL)), 3
        self.filters = filter_grids(pipeline, backward, max(2, 12 // len(pipeline.filters)), 4)
        scene.rows = [[strips, self.filters]]
        self.explain_colours()
        self.mark_winners()
        scene.explain("none", f"Rows show {STRIP} neurons at most, and the selection's edges.")


def neuron_picture(scene: Scene, pipeline: Pipeline, backward: bool) -> Picture:
    few = max(level.size for level in pipeline.levels) <= MOST_NEURONS
    return (Graph if few and pipeline.case.network.work <= MOST_EDGES else Strips)(scene, pipeline, backward)


def _name(picture: Picture, level: Level) -> str:
    pipeline = picture.pipeline
    name = "pooled, flat" if level is pipeline.pooled else level.title
    return f"∂ {name}" if picture.backward and level is not pipeline.prediction else name


def _spread(level: Level) -> tuple[Floats, float]:
    """Where a level's neurons lie across, with a gap between maps, and their diameter."""
    steps = np.arange(level.size) + 0.6 * np.searchsorted(level.ends, np.arange(level.size), "right")
    pitch = min((WIDTH - LEFT) / (steps[-1] + 1), 4.2)
    return (LEFT + WIDTH) / 2 + (steps - steps[-1] / 2) * pitch, float(min(0.98 * pitch, 1.55))
