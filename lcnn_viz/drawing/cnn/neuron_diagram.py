"""The same numbers as neurons and edges: one row for each level, from the input down."""

from math import prod

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.cnn.diagram import WINNER, Diagram, Place, coloured, short_labels
from lcnn_viz.drawing.cnn.layer_view import LayerView
from lcnn_viz.drawing.cnn.levels import Level
from lcnn_viz.drawing.cnn.map_diagram import level_grids
from lcnn_viz.drawing.cnn.pass_view import PassView
from lcnn_viz.drawing.cnn.prediction import PredictionView
from lcnn_viz.drawing.graph import line_traces
from lcnn_viz.drawing.style import CELL_COLOURS, SIGNED
from lcnn_viz.player import (
    CELL,
    Expr,
    Grid,
    Label,
    Marks,
    Panel,
    Part,
    Plot,
    Scale,
    Scene,
    Texture,
    concat,
    span,
    table,
)

MOST_NEURONS, MOST_EDGES = 200, 4000  # Per level, and in all, for the whole graph.
LEFT, WIDTH = 4.6, 42.0
STRIP = 30
GREY = "#98a0ad"


class NeuronDiagram(Diagram):
    wired = True

    def __init__(self, scene: Scene, network: PassView, backward: bool) -> None:
        super().__init__(scene, backward)
        self.network, self.filters = network, list[Panel]()
        for level in network.filters:
            self.places[level] = level_grids(level, backward, (5, 14 / len(network.filters)))
            self.filters += [place.panel for place in self.places[level]]
            self.show_scale(self.places[level])

    def numbers(self, level: Level) -> tuple[Floats, Expr]:
        """What a level shows, and its labels."""
        if isinstance(view := self.network.views.get(level), PredictionView):
            return level.values, view.labels(level.value)
        return self.shown(level)[0], short_labels(self.shown(level)[0])

    def name(self, level: Level) -> str:
        is_answer = isinstance(self.network.views.get(level), PredictionView)
        return f"∂{level.title}" if self.backward and not is_answer else level.title


class NeuronGraph(NeuronDiagram):
    """Every neuron and every edge. Each map spans the whole width, so local edges stay short and sparse."""

    def __init__(self, scene: Scene, network: PassView, backward: bool) -> None:
        super().__init__(scene, network, backward)
        levels, views = network.levels, network.views
        self.edges = edges = {level: view.all_edges() for level, view in views.items()}
        gaps = [0.8, *(_gap_above(view, len(edges[level][0])) for level, view in views.items())]
        heights, sizes = np.cumsum(gaps).tolist(), [level.size for level in levels]
        self.starts = dict(zip(levels, np.cumsum([0, *sizes]).tolist(), strict=False))
        across, diameters = zip(*map(_spread, levels), strict=True)
        x, y = np.concatenate(across).tolist(), np.repeat(heights, sizes).tolist()

        # The convolutions' edges come first, since only they can be pointed at.
        ordered = sorted(views.values(), key=lambda view: not view.filters)
        tails, heads, colours = (
            np.concatenate(each).tolist()
            for each in zip(*(self._edges(v, *edges[v.level][:2]) for v in ordered), strict=True)
        )
        traces = line_traces([(x[a], y[a], x[b], y[b]) for a, b in zip(tails, heads, strict=True)], colours)
        for trace in traces:
            trace["line"]["width"] = 0.4 if len(tails) > 600 and trace["line"]["color"] != WINNER else 1.3
        tied = sum(len(edges[view.level][0]) for view in network.filters.values())

        self.heights = dict(zip(levels, heights, strict=True))
        texts = [
            Label(LEFT - 0.3, h, self.name(level), "right") for level, h in zip(levels, heights, strict=True)
        ]
        if isinstance(last := views[levels[-1]], PredictionView):
            named = zip(across[-1], last.classes, strict=True)
            texts += [Label(at + 1.2, heights[-1], f"{name:.8}", "left") for at, name in named]
        self.plot = Plot(
            "",
            WIDTH,
            heights[-1] + 0.9,
            x=x,
            y=y,
            tails=tails[:tied],
            heads=heads[:tied],
            traces=traces,
            texts=texts,
        )
        self.plot.diameters = np.repeat(diameters, sizes).tolist()
        self.plot.scale = Scale(SIGNED, -1, 1, legend=False)
        self.plot.values = self._shades({})
        self.plot.labels = concat(*(self.numbers(each)[1] for each in levels))[CELL]
        if network.input.holes is not None:
            self.plot.textures = network.input.hole[CELL].equals(1) * Texture.CROSSED
        for level in levels:
            self.places[level] = [Place(self.plot, -self.starts[level])]
        scene.rows = [[self.plot, self.filters]]
        for view in list(network.filters.values())[:1]:
            possible = len(view.stage.inputs) * view.level.size
            self.scene.explain(
                "wire",
                f"{len(edges[view.level][0]):,} of {possible:,} possible edges",
                CELL_COLOURS[0],
            )

    def show_scales(self, levels: list[Level], shared: bool) -> None:
        """A row's own scale ends at its largest size, which is written beside it."""
        largest = {level: float(abs(self.numbers(level)[0]).max()) for level in levels}
        if shared:
            most = max(largest.values()) or 1
            self.plot.values = self._shades(dict.fromkeys(levels, most))
            meaning = "gradients in every layer" if self.backward else "every layer"
            self.scene.explain_scale(Scale(SIGNED, -most, most), meaning)
            return
        ends = (
            Label(WIDTH + 0.3, self.heights[each], f"±{number_text(largest[each], 2)}", "left")
            for each in levels
        )
        self.plot.texts, self.plot.width = [*self.plot.texts, *ends], WIDTH + 3
        self.scene.explain("fill", "above 0", SIGNED[-1])
        self.scene.explain("fill", "below 0", SIGNED[0])

    def _shades(self, largest: dict[Level, float]) -> Expr:
        """From −1 to 1. A level that is not given a `largest` size has its own."""
        shades = []
        for level in self.network.levels:
            values = self.numbers(level)[0]
            paler = (
                0.5 if level is self.network.input and level not in largest else 1
            )  # So that highlights show.
            shades.append(paler * values / (largest.get(level) or abs(values).max() or 1))
        return table(np.concatenate(shades))[CELL]

    def point_at(self, part: Part, level: Level, first: int = 0) -> None:
        super().point_at(part, level, first)
        if level in self.network.filters:
            cells = [
                np.where(filters is level, each.by_weight[self.edges[view.level][2]], -1)
                for filters, view in self.network.filters.items()
                if (each := view.explanation.filters)
            ]
            part.pointed_at(self.plot, table(np.concatenate(cells))[CELL] - first, edges=True)

    def veil(self, marks: Marks, level: Level) -> None:
        if level in self.starts:
            marks.fill(self.plot, span(level.size) + self.starts[level], "#80889928", "")
        else:
            super().veil(marks, level)

    def _edges(self, view: LayerView, tails: Ints, heads: Ints) -> tuple[Ints, Ints, Floats]:
        """Numbered as the plot's cells, and coloured."""
        cells = np.concatenate([np.arange(level.size) + self.starts[level] for level in view.sources])
        colours = np.full(len(heads), WINNER if view.is_maximum else GREY)
        if view.filters:
            maps = np.repeat(np.arange(len(view.level.maps)), list(map(prod, view.level.maps)))
            colours = np.take(CELL_COLOURS, maps[heads], mode="wrap")
        return cells[tails], heads + self.starts[view.level], colours


class Strips(NeuronDiagram):
    """Too many neurons for a graph: a stretch of each level follows the selection, with its own edges."""

    def __init__(self, scene: Scene, network: PassView, backward: bool) -> None:
        super().__init__(scene, network, backward)
        strips = []
        for level in network.levels:
            (values, labels), neuron = self.numbers(level), level.address.item(CELL)
            strip = Grid(
                f"{self.name(level)}, {level.size:,}",
                (level.size,),
                view=(min(level.size, STRIP),),
                ticks=False,
            )
            vars(strip).update(
                coloured(values, table(values)[neuron]), labels=labels[neuron], aspect=1.3, title_beside=True
            )
            strip.height += 1  # Room for the edges.
            strips.append(strip)
            self.flat.add(strip)
            self.places[level] = [Place(strip)]
        scene.rows = [[strips, self.filters]]
        self.scene.explain("none", f"Rows show {STRIP} neurons at most, and the selection's edges.")

    def show_scale(self, places: list[Place]) -> None:
        """A row has no room under it, so its title gives its largest size."""
        panel = places[-1].panel
        if panel in self.flat and panel.scale:
            panel.title = f"{panel.title} (±{number_text(panel.scale.high, 2)})"
        else:
            super().show_scale(places)


def neuron_diagram(scene: Scene, network: PassView, backward: bool) -> Diagram:
    edges = sum(layer.edge_count for layer in network.network.layers)
    few = (
        max(level.size for level in network.levels) <= MOST_NEURONS
        and edges <= MOST_EDGES
        and not network.large
    )
    return (NeuronGraph if few else Strips)(scene, network, backward)


def _gap_above(view: LayerView, edges: int) -> float:
    """The height of a layer's edges. A convolution's take the most, so that each can be followed."""
    if view.filters:
        return 6.0
    if view.layer.copies and view.level.size > len(view.stage.inputs):
        return 4.0
    return 2.1 if edges > view.level.size or view.is_maximum else 1.65


def _spread(level: Level) -> tuple[Floats, float]:
    """Where a level's neurons lie across, and their diameter. The maps' neurons take turns."""
    shares = np.concatenate([(np.arange(prod(shape)) + 0.5) / prod(shape) for shape in level.maps])
    steps = shares.argsort(kind="stable").argsort()[level.address.place(np.arange(level.size))]
    pitch = min((WIDTH - LEFT) / level.size, 4.2)
    return (LEFT + WIDTH) / 2 + (steps - (level.size - 1) / 2) * pitch, min(0.98 * pitch, 1.5)
