"""The batch as points at a few layers, so that its classes are seen to come apart with depth."""

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.notation import UsersWords
from lcnn_viz.drawing.style import CELL_COLOURS
from lcnn_viz.lessons.explore.answer import class_name
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.folding import steps_of
from lcnn_viz.lessons.explore.survey import Survey
from lcnn_viz.nn.embedding import squared_distances, t_sne
from lcnn_viz.player import CELL, Plot, Scale, table, verbatim
from lcnn_viz.work.jobs import Job, Progress, map_progress, shared

PLOTS = 4
LETTER, LINE = 0.45, 0.9  # The room that a name takes.
WIDTH, HEIGHT, MARGIN = 11.5, 9.6, 0.8
# The first are the easiest to tell apart. Past the last, they repeat.
COLOURS = tuple(CELL_COLOURS[n] for n in (0, 1, 2, 5, 8, 3, 11, 7, 10, 6, 9, 4))
SCALE = Scale(COLOURS, 0, len(COLOURS) - 1, legend=False)


def point_plots(figure: ModelFigure, survey: Survey, classes: Ints | None) -> Job[list[Plot]]:
    """Cell n of each plot is example n. `classes` colour them."""
    plots = []
    for stage in _plotted(figure):
        features = survey.features[stage]
        points = yield from shared((figure.run.model_key, "points", stage), lambda: _placed(features))  # noqa: B023
        plots.append(
            _plot(figure, stage, points, features, None if classes is None else classes[: len(points)])
        )
    return plots


def _placed(features: Floats) -> Job[Floats]:
    return map_progress(t_sne(features), lambda share: Progress(share, "Placing the points"))


def _plotted(figure: ModelFigure) -> list[int]:
    """From the input to the scores. The chosen layer takes the place of the nearest one between them."""
    last = figure.stages.scores
    ends = [0, *(step.layers[-1] for step in steps_of(figure.stages) if step.layers[-1] < last), last]
    stages = sorted({ends[round(n * (len(ends) - 1) / (PLOTS - 1))] for n in range(PLOTS)})
    if figure.layer not in stages and len(stages) == PLOTS:
        stages.remove(min(stages[1:-1], key=lambda stage: abs(stage - figure.layer)))
    return sorted({*stages, figure.layer})


def _plot(figure: ModelFigure, stage: int, points: Floats, features: Floats, classes: Ints | None) -> Plot:
    shares = (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(1e-30)
    x, y = (MARGIN + shares * (np.array([WIDTH, HEIGHT]) - 2 * MARGIN)).round(2).T
    name = figure.stages.short_name(stage)
    title = verbatim(f"▸ {name}" if stage and stage == figure.layer else name)
    size = 0.42 if len(x) > 100 else 0.65
    plot = Plot(title, WIDTH, HEIGHT, x=x.tolist(), y=y.tolist(), diameters=[size] * len(x), scale=SCALE)
    plot.values = table(np.zeros(len(x)))[CELL]
    if classes is None:
        return plot
    present = np.unique(classes)
    colours = np.zeros(classes.max() + 1, np.int64)
    colours[present] = np.arange(len(present)) % len(COLOURS)
    plot.values = table(colours[classes])[CELL]
    nearest = squared_distances(features.astype(np.float64)).argmin(axis=1)
    plot.note = f"{(classes[nearest] == classes).mean():.0%} nearest to their class"
    named: dict[int, str] = {}  # By the point that bears the name. One that would cover another is left out.
    for each in present[: len(COLOURS)]:
        name, middle = f"{class_name(figure, each):.12}", _middle(points, np.flatnonzero(classes == each))
        figure.scene.explain("fill", UsersWords(name), COLOURS[colours[each]])
        if all(
            abs(y[middle] - y[other]) > LINE
            or abs(x[middle] - x[other]) > LETTER * len(name + word) / 2 + 0.4
            for other, word in named.items()
        ):
            named[middle] = name
    figure.scene.always.badge(plot, table(list(named)), table(list(named.values())))
    return plot


def _middle(points: Floats, members: Ints) -> int:
    """The member that is closest to all the others."""
    distances = np.linalg.norm(points[members, None] - points[members], axis=-1)
    return int(members[distances.sum(axis=1).argmin()])
