"""The Train lesson: a run's whole history, so that scrubbing through it never needs the server."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.data.examples import DataSet
from lcnn_viz.drawing.cnn.diagram import ink_scale
from lcnn_viz.drawing.cnn.sheets import sheet
from lcnn_viz.drawing.grids import plural
from lcnn_viz.drawing.photographs import picture_scale
from lcnn_viz.drawing.wiring import NOTHING
from lcnn_viz.lessons.cnn.cases import check_drawable
from lcnn_viz.lessons.cnn.runs import RunRecord
from lcnn_viz.lessons.train.charts import HEIGHT, HELD_OUT, KEPT, add_charts, written_scores
from lcnn_viz.lessons.train.example import add_example, few_points, is_deep, is_line
from lcnn_viz.lessons.train.frames import (
    colour_planes,
    colours_at,
    folded,
    frame_at,
    heighten,
    scale_of,
)
from lcnn_viz.lessons.train.health import add_health, tell_findings
from lcnn_viz.nn.summary import summarize
from lcnn_viz.nn.training import Score
from lcnn_viz.player import (
    CELL,
    Expr,
    Grid,
    Part,
    Scale,
    Scene,
    concat,
    result,
    span,
    strong,
    table,
    text,
    where,
)
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.panels import Panel
from lcnn_viz.player.ranks import Lines, Timeline

MISTAKES, FEW_MISTAKES = 10, 5
LARGE = 300  # Cells in an example.
MOST_CLASSES = 12  # On show in the confusion matrix.
NAME_WIDTH = 4.5


class Looks(NamedTuple):
    example: int  # The 0-based held-out example to watch.
    epoch: int | None  # Where the scene rests. None is the last.
    health: bool  # In place of the watched example.
    shares_scale: bool
    notation: Notation
    findings: bool  # Whether Health names what is wrong.


def train_scene(run: RunRecord, kept: RunRecord | None, looks: Looks, trouble: str = "") -> Scene:
    """`trouble` is the run's diagnosis."""
    shows_health = looks.health and bool(run.healths)
    if shows_health:  # A growing run is shown as far as it has been measured.
        run = run._replace(moments=run.moments[: len(run.healths)])
    data, networks = run.data, [moment.network for moment in run.moments] or [run.start]
    last = len(networks) - 1
    opens_on = last if looks.epoch is None else min(looks.epoch, last)
    scene = Scene("Train", pace=350, plays=False, opens_on=opens_on, notation=looks.notation)
    part = scene.part("moment", len(networks), "epochs")
    part.base = 0
    now, classes = part.index, table([f"{name:.12}" for name in data.classes])
    scene.actions = {"save": text("Save epoch ", now), "explore": text("Epoch ", now, " in Explore")}
    with suppress(InputError):
        check_drawable(run.start)
        scene.actions["forward"] = text("Epoch ", now, " in Forward")
    top: list[Panel] = [*add_charts(scene, part, run, kept)]
    if shows_health and looks.findings:
        tell_findings(part, run)
    elif trouble:
        part.say(trouble)
    _tell_scores(part, run)
    if shows_health:
        below = add_health(scene, part, run, kept)
    else:
        below = add_example(scene, part, data, networks, looks.example, looks.shares_scale)
    if kept and kept.moments and run.moments:
        top.append(_side_by_side(part, run, kept))
    elif scores := [moment.held_out for moment in run.moments]:
        confusion = _confusion(scene, scores, now, classes, data.classes)
        top += [*confusion, _mistakes(scene, data, scores, now, classes, confusion[-1])]
    scene.rows = [top, below]
    scene.other_rows = [[[*top, *below]]] if shows_health else []  # A guide may show only a few.
    return scene


def _tell_scores(part: Part, run: RunRecord) -> None:
    if not run.moments:
        part.say(strong("Epoch 0"), f" of {run.epochs}. The network is being scored, before it learns.")
        return
    now, steps = part.index, table([f"{moment.step:,}" for moment in run.moments])
    part.say(strong("Epoch ", now), f" of {run.epochs}, after ", steps[now], " steps.")
    loss, right = written_scores(run, "training", now)
    training = text("Training: loss ", loss, ", ", right, " right.")
    loss, right = written_scores(run, "held_out", now)
    part.say(training, " Held out of this run: loss ", loss, ", ", result(right), " right.")


def _side_by_side(part: Part, run: RunRecord, kept: RunRecord) -> Grid:
    """Both runs at the selected epoch, or at the kept one's last if that is earlier."""
    cells: list[Value] = ["", "parameters", "multiply-adds", "epoch", "right, training", "right, held out"]
    rows, last = len(cells), len(kept.moments) - 1
    kept_epoch = where(part.index > last, last, part.index)
    for name, each, epoch in ("this run", run, part.index), ("kept run", kept, kept_epoch):
        cost = summarize(each.start)
        right = [written_scores(each, examples, epoch)[1] for examples in ("training", "held_out")]
        cells += [name, f"{cost.parameters:,}", f"{cost.multiply_adds:,}", text(epoch), *right]
    part.say("The kept run has ", result(cells[-1]), " right at epoch ", kept_epoch, ".")
    return Grid(
        "Side by side",
        (rows, 3),
        values=CELL // rows,
        scale=Scale(("#80889914", f"{HELD_OUT}38", f"{KEPT}38"), 0, 2, legend=False),
        labels=concat(*cells)[CELL],
        ticks=False,
        aspect=4.2,
        zoom=(HEIGHT - 0.6) / rows,
    )


def shown_mistakes(data: DataSet, score: Score) -> list[int]:
    """The held-out examples in the Mistakes panel. Large ones need more room, and signals a row each."""
    most = FEW_MISTAKES if np.prod(data.shape) > LARGE or len(data.shape) == 1 else MISTAKES
    return cast(list[int], score.mistakes[:most].tolist())


def _confusion(
    scene: Scene, scores: Sequence[Score], now: Expr, classes: Expr, names: Sequence[str]
) -> list[Grid]:
    """The matrix, after its classes' names if they have any."""
    size = scores[0].class_count
    counts = np.array([score.confusion for score in scores])
    lookup = table(np.moveaxis(counts, 0, -1))
    count, shown = lookup[CELL + now * size**2], min(size, MOST_CLASSES)
    right = (CELL % size).equals(CELL // size)
    most = int(counts.sum(axis=2).max())
    grid = Grid(
        "Confusion",
        (size, size),
        view=(shown, shown),
        note=f"{shown} of {size} classes" if shown < size else "truth ↓, guess →",
        values=where(right, count, where(count, 0 - count - most // 5, 0)),
        scale=Scale(("#e8743bd0", "#80889918", "#3f7fd9b0"), -most, most, legend=False),
        labels=where(count, count, ""),
        zoom=(HEIGHT - 0.6) / shown,
        first=(1 - scene.notation.base,) * 2,  # Classes count from 0 in any notation.
    )
    part = scene.part("pair", size**2, "confusions")
    part.pointed_at(grid)
    part.ring(grid, part.index)
    truth = classes[part.index % size]
    guess = classes[part.index // size]
    count = lookup[part.index + now * size**2]
    part.say(
        strong("Epoch ", now),
        ": the network answers ",
        guess,
        " for ",
        result(plural(count, "held-out example")),
        " of the class ",
        truth,
        ".",
    )
    if tuple(names) == tuple(map(str, range(size))):
        return [grid]
    truths = Grid(
        "Class",
        (size, 1),
        view=(shown, 1),
        note=" ",
        labels=classes[CELL],
        ticks=False,
        zoom=grid.zoom,
        aspect=NAME_WIDTH / grid.zoom,
    )
    part.ring(truths, part.index % size)
    return [truths, grid]


def _plane(tensor: Floats) -> Floats:
    """Of a deep scan, the first of the three cuts through its middle. A signal is one row."""
    if is_line(tensor.shape):
        return few_points(tensor[:, None]).T
    return folded(tensor[:, :, *(n // 2 for n in tensor.shape[2:])] if is_deep(tensor.shape) else tensor)


def _pictures(data: DataSet, examples: Ints, now: Expr) -> tuple[Shape, Expr, dict[str, Any]]:
    """`examples` has a row for each epoch. The result is a picture's shape, the values and the looks."""
    draw = colour_planes if data.is_colour else lambda tensor: _plane(tensor)[None]
    planes = {n: draw(data.held_out.tensor(n)) for n in np.unique(examples)}
    frames = [
        np.hstack([planes[n].reshape(len(planes[n]), -1, order="F") for n in each]) for each in examples
    ]
    shape = next(iter(planes.values())).shape[1:]
    if data.is_colour:
        scale = picture_scale(np.array(frames))
        looks = {"scale": replace(scale, legend=False), "rgb": True, "ruled": False}
        return shape, colours_at(now, frames, scale.low, scale.high), looks
    # A colour can leave out a few peaks, but a line would be cut off.
    scale = ink_scale(np.array(frames)) if is_line(data.shape) else scale_of(frames)
    return shape, frame_at(now, [each[0] for each in frames])[CELL], {"scale": scale}


def _mistakes(
    scene: Scene, data: DataSet, scores: Sequence[Score], now: Expr, classes: Expr, confusion: Grid
) -> Grid:
    """The first few held-out examples that the network gets wrong."""
    lists = [shown_mistakes(data, score) for score in scores]
    slots = max(1, *map(len, lists))
    examples = np.array([[*each, *[-1] * (slots - len(each))] for each in lists])  # −1 is an empty slot.
    guesses = table(np.transpose([score.guesses[each] for score, each in zip(scores, examples, strict=True)]))
    (rows, columns), pictures, looks = _pictures(data, examples.clip(0), now)
    cells, shown = rows * columns, table(examples.T)
    total = table([len(score.mistakes) for score in scores])[now]
    some = where(total > slots, text(f"{slots} shown of ", total), total)
    how = ", middle cuts" if is_deep(data.shape) else ", with guesses" if rows > 4 else ""
    if is_line(data.shape) and columns < data.shape[0]:
        how = ", thinned"
    note = where(total, text(some, " wrong", how), "none")
    values = where(shown[CELL // cells + now * slots] >= 0, pictures, NOTHING)
    looks |= {"values": values, "note": note}
    if is_line(data.shape):
        looks |= {"room": (11, HEIGHT), "timeline": Timeline(columns), "ticks": False, "zooms": False}
        grid: Grid = Lines("Mistakes", (columns, slots), **looks)
    else:
        grid = sheet("Mistakes", (rows, columns), slots, (14, HEIGHT), **looks)
        heighten(grid, HEIGHT)

    if rows > 4:  # A wire from a cell to itself draws only its label, which shows however small the cell is.
        filled = span(slots).keep(shown[span(slots) + now * slots] >= 0)
        short = max(map(len, data.classes)) <= 2
        feet = filled * cells + (cells - 1 if short else rows - 1 + columns // 2 * rows)
        scene.always.wire(grid, feet, grid, feet, "#eedd88", classes[guesses[filled + now * slots]])

    part = scene.part("mistake", slots)
    part.pointed_at(grid, CELL // cells)
    slot = part.index + now * slots
    found, guess = shown[slot] >= 0, guesses[slot]
    truth = table(data.held_out.labels[examples].T)[slot]
    part.box(grid, part.index * cells, part.index * cells + (cells - 1))
    part.ring(confusion, concat(truth + guess * len(data.classes)))
    name = strong("Held-out example ", shown[slot] + 1)
    part.say(
        name,
        " is ",
        classes[truth],
        ", but at epoch ",
        now,
        " the network answers ",
        result(classes[guess]),
        when=found,
    )
    part.say("Click it, or press Enter, to watch it below. Explore shows why.", when=found)
    part.say("There are no more mistakes at epoch ", now, ".", when=~found)
    return grid
