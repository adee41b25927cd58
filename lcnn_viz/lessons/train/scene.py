"""The Train lesson: a run's whole history, so that scrubbing through it never needs the server."""

from collections.abc import Sequence
from math import ceil
from typing import cast

import numpy as np

from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.words import number_text
from lcnn_viz.data.examples import DataSet
from lcnn_viz.drawing.cnn.diagram import ink_scale
from lcnn_viz.drawing.cnn.layers.view import plural
from lcnn_viz.drawing.cnn.sheets import sheet
from lcnn_viz.lessons.train.charts import HEIGHT, HELD_OUT, TRAINING, chart, mark_epoch, round_up
from lcnn_viz.lessons.train.diagnosis import diagnosis
from lcnn_viz.lessons.train.example import add_example, folded
from lcnn_viz.nn.training import Moment, Score
from lcnn_viz.player import (
    CELL,
    Expr,
    Grid,
    Label,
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

MISTAKES, LARGE_MISTAKES = 10, 5
LARGE = 300  # Cells in an example.
MOST_CLASSES = 20  # On show in the confusion matrix.


def train_scene(
    data: DataSet, history: Sequence[Moment], epochs: int, example: int, notation: Notation = PAPER
) -> Scene:
    """`example` is the 0-based held-out example to watch. It rests on the last epoch."""
    scene = Scene("Train", pace=350, plays=False, opens_on=len(history) - 1, notation=notation)
    scene.actions = {"forward": "Open in Forward", "backward": "Backward"}
    part = scene.part("moment", len(history), "epochs")
    part.base = 0
    now, classes = part.index, table([f"{name:.12}" for name in data.classes])
    scores = [moment.training for moment in history], [moment.held_out for moment in history]
    losses = [[score.loss for score in each] for each in scores]
    accuracies = [[score.accuracy for score in each] for each in scores]
    loss = [table([number_text(value, 3) for value in each])[now] for each in losses]
    right = [table([f"{value:.1%}" for value in each])[now] for each in accuracies]
    charts = [
        chart(
            "Loss",
            text("held out ", loss[1]),
            losses,
            epochs,
            round_up(np.max(losses)),
            number_text,
            part,
        ),
        chart(
            "Accuracy",
            text("held out ", right[1]),
            accuracies,
            epochs,
            1,
            "{:.0%}".format,
            part,
        ),
    ]
    for plot in charts:
        mark_epoch(scene.always, plot, now)
    scene.explain("wire", f"{len(data.training):,} training examples (dotted)", TRAINING)
    scene.explain("wire", f"{len(data.held_out):,} held out", HELD_OUT)

    if trouble := diagnosis(data, history):
        part.say(trouble)
    part.say(
        strong("Epoch ", now),
        f" of {epochs}, after ",
        table([f"{moment.step:,}" for moment in history])[now],
        " steps.",
    )
    part.say(
        "Training: loss ",
        loss[0],
        ", ",
        right[0],
        " right. Held out, never trained on: loss ",
        loss[1],
        ", ",
        result(right[1]),
        " right.",
    )
    watched = add_example(scene, part, data, history, example, classes)
    confusion = _confusion(scene, scores[1], now, classes, data.classes)
    mistakes = _mistakes(scene, data, scores[1], now, classes, confusion)
    scene.rows = [[*charts, confusion, mistakes], watched]
    return scene


def shown_mistakes(data: DataSet, score: Score) -> list[int]:
    """The held-out examples in the Mistakes panel."""
    most = LARGE_MISTAKES if np.prod(data.shape) > LARGE else MISTAKES
    return cast(list[int], score.mistakes[:most].tolist())


def _confusion(scene: Scene, scores: Sequence[Score], now: Expr, classes: Expr, names: Sequence[str]) -> Grid:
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
    if tuple(names) != tuple(map(str, range(size))) and size <= 10:
        grid.texts = [Label(size + 0.2, row + 0.5, f"{name:.8}", "left") for row, name in enumerate(names)]
        grid.width += ceil(4.5 / grid.zoom)
    part = scene.part("pair", size**2, "confusion cells")
    part.pointed_at(grid)
    part.ring(grid, part.index)
    truth, guess, count = (
        classes[part.index % size],
        classes[part.index // size],
        lookup[part.index + now * size**2],
    )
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
    return grid


def _mistakes(
    scene: Scene, data: DataSet, scores: Sequence[Score], now: Expr, classes: Expr, confusion: Grid
) -> Grid:
    """The first few held-out examples that the network gets wrong."""
    lists = [shown_mistakes(data, score) for score in scores]
    slots = max(1, *map(len, lists))
    ever = sorted({example for each in lists for example in each}) or [0]
    examples = np.full((slots, len(scores)), -1)
    guesses = examples.copy()
    for moment, (each, score) in enumerate(zip(lists, scores, strict=True)):
        examples[: len(each), moment], guesses[: len(each), moment] = (
            np.searchsorted(ever, each),
            score.guesses[each],
        )
    pictures = np.stack([folded(data.held_out.tensor(example)) for example in ever], axis=-1)
    cells, shown = pictures[..., 0].size, table(examples)
    total = table([len(score.mistakes) for score in scores])[now]
    some = where(total > slots, text(f"{slots} of ", total), total)
    note = where(total, text(some, ", and the guesses" if pictures.shape[0] > 4 else ""), "none")
    values = table(pictures)[CELL % cells + shown[CELL // cells + now * slots] * cells]
    grid = sheet(
        "Mistakes",
        pictures.shape[:2],
        slots,
        (14, HEIGHT),
        values=values,
        scale=ink_scale(pictures),
        note=note,
    )

    rows, columns = pictures.shape[:2]
    if rows > 4:  # A wire from a cell to itself draws only its label, which shows however small the cell is.
        filled = span(slots).keep(shown[span(slots) + now * slots] >= 0)
        short = max(map(len, data.classes)) <= 2
        feet = filled * cells + (cells - 1 if short else rows - 1 + columns // 2 * rows)
        scene.always.wire(grid, feet, grid, feet, "#eedd88", classes[table(guesses)[filled + now * slots]])

    part = scene.part("mistake", slots)
    part.pointed_at(grid, CELL // cells)
    slot = part.index + now * slots
    found, guess = shown[slot] >= 0, table(guesses)[slot]
    truth = table(data.held_out.labels[ever])[shown[slot]]
    part.box(grid, part.index * cells, part.index * cells + (cells - 1))
    part.ring(confusion, concat(truth + guess * len(data.classes)))
    name = strong("Held-out example ", table(ever)[shown[slot]] + 1)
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
    part.say("Click it, then Open in Forward, to see why.", when=found)
    part.say("There are no more mistakes at epoch ", now, ".", when=~found)
    return grid
