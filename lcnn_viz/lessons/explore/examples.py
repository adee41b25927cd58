"""The Examples view: how often the network is right, what it confuses, and its worst mistakes."""

from itertools import pairwise
from math import ceil

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.errors import InputError
from lcnn_viz.drawing.grids import places_among
from lcnn_viz.drawing.photographs import rgb_values
from lcnn_viz.lessons.explore.answer import class_name
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.pictures import Thumbnail, brightness, percent
from lcnn_viz.lessons.explore.points import point_plots
from lcnn_viz.lessons.explore.survey import Survey, survey_of
from lcnn_viz.player import (
    CELL,
    Grid,
    Label,
    Panel,
    Part,
    Plot,
    Scale,
    span,
    strong,
    table,
    verbatim,
    where,
)
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.scene import Row
from lcnn_viz.work.jobs import Job

FEWEST_POINTS, MOST_CLASSES = 8, 12  # To plot, and in the confusion.
ACROSS, DOWN, SIDE = 3, 4, 48  # Of the pictures, and the cells of each one's side.
RIGHT, WRONG = "#28b08c", "#e8743b"
Pair = tuple[int, int]  # A label and an answer, from 0.


def examples_row(figure: ModelFigure, pair: Pair | None) -> Job[Row]:
    """With a `pair`, the pictures are of that cell of the confusion."""
    survey = yield from survey_of(figure.run, figure.reading)
    labels = _labels(figure, survey)
    plots: list[Plot] = []
    if survey.count >= FEWEST_POINTS:
        plots = yield from point_plots(figure, survey, survey.answers if labels is None else labels)
    part = figure.scene.part("example", survey.count)
    part.base = 1
    title, shown = _pictured(figure, survey, labels, pair)
    _describe(figure, part, survey, labels, shown)
    for plot in plots:
        part.pointed_at(plot)
        part.ring(plot, part.index)
    pictures = []
    for example in shown:
        pictures.append(_small(figure, example))
        yield from figure.pause()
    row: list[Panel | list[Plot]] = []
    if labels is not None and survey.answers is not None:
        row.append(_confusion(figure, part, labels, survey.answers, plots, pair))
    if shown:
        captions = [_caption(figure, survey, labels, example) for example in shown]
        row.append(gallery := _gallery(part, title, shown, pictures, captions))
        has_mistakes = labels is not None and (labels != survey.answers)[shown].any()
        gallery.note = "label → answer" if has_mistakes else " " if survey.answers is None else "answer"
    _summarize(figure, survey, labels, bool(plots))
    half = ceil(len(plots) / 2)
    return [*row, *(plots[first::half] for first in range(half))]


def pair_at(figure: ModelFigure, cell: int) -> Job[Pair]:
    survey = yield from survey_of(figure.run, figure.reading)
    labels = _labels(figure, survey)
    if labels is None or survey.answers is None:
        raise InputError("These examples have no labels, so there is no confusion.")
    classes = confused_classes(labels, survey.answers)
    answer, label = divmod(cell, len(classes))
    return int(classes[label]), int(classes[answer])


def _labels(figure: ModelFigure, survey: Survey) -> Ints | None:
    labels = figure.run.inputs.wanted(figure.reading.class_count)
    return None if labels is None or survey.answers is None else labels[: survey.count]


def _summarize(figure: ModelFigure, survey: Survey, labels: Ints | None, has_points: bool) -> None:
    batch, say = figure.run.inputs.batch, figure.layers.say
    which = f"{'the first ' if survey.count < batch.count else ''}{survey.count:,} {batch.noun}"
    if labels is not None:
        right = int((labels == survey.answers).sum())
        share = strong(f"{right / survey.count:.1%} right")
        say(share, f": {right:,} of {which}.{batch.caveat} Click one to open it.")
    else:
        say(
            strong(which.capitalize()),
            f". {figure.run.inputs.why_unscored(figure.reading)} Click one to open it.",
        )
    if has_points:
        colour = (
            "" if survey.answers is None else f", coloured by its {'answer' if labels is None else 'label'}"
        )
        drawn = len(survey.features[0])
        say(
            f"Each point is one of {drawn} examples{colour}. "
            "Those with like values lie together (t-SNE); the axes mean nothing."
        )
        names = table([figure.stages.name(stage) for stage in range(len(figure.stages))])
        say("→ steps through the layers: now ", strong(names[figure.layers.index]), ".")
    else:
        say(f"{FEWEST_POINTS} or more are also drawn as points. Load some under Your own examples.")


def _describe(figure: ModelFigure, part: Part, survey: Survey, labels: Ints | None, shown: list[int]) -> None:
    """Only the examples that are `shown` as pictures name their files, which keeps the scene small."""
    said: list[Value] = []
    if files := figure.run.inputs.batch.files:
        slot = places_among(shown, part.count)[part.index]
        said.append(table(["", *(f", {files[example]}," for example in shown)])[slot + 1])
    if survey.answers is not None:
        present = np.unique(survey.answers if labels is None else [labels, survey.answers])
        names = table([class_name(figure, each) for each in present])
        if labels is not None:
            said += [" is labelled “", names[table(np.searchsorted(present, labels))[part.index]], "”, and"]
        levels, level = np.unique([percent(each) for each in survey.certainty], return_inverse=True)
        answer = names[table(np.searchsorted(present, survey.answers))[part.index]]
        said += [" gets the answer “", answer, "” (", table(levels)[table(level)[part.index]], ")"]
    part.say(strong("Example ", part.index + 1), *said, ".")
    part.say("Click it, or press Enter, to open it in every view.")


def _pictured(
    figure: ModelFigure, survey: Survey, labels: Ints | None, pair: Pair | None
) -> tuple[str, list[int]]:
    """A title, and the examples that are drawn under it."""
    order, answers, title = np.arange(survey.count), survey.answers, "examples"
    if answers is not None:
        order, title = np.argsort(survey.certainty, kind="stable"), "least certain"
    if labels is not None and answers is not None:
        surest = order[::-1]
        if pair and (chosen := (labels == pair[0]) & (answers == pair[1])).any():
            order, title = (
                surest[chosen[surest]],
                f"{class_name(figure, pair[0]):.12} taken for {class_name(figure, pair[1]):.12}",
            )
        elif (wrong := labels != answers).any():
            order, title = surest[wrong[surest]], "worst mistakes"
    return title, order[: ACROSS * DOWN].tolist()


def _caption(figure: ModelFigure, survey: Survey, labels: Ints | None, example: int) -> str:
    if survey.answers is None:
        return str(example + 1)
    answer = class_name(figure, survey.answers[example])
    if labels is None or labels[example] == survey.answers[example]:
        return f"{answer:.11}"
    label = class_name(figure, labels[example])
    return f"{label} → {answer}" if len(label + answer) <= 9 else f"{label:.11}\n→ {answer:.10}"


def _small(figure: ModelFigure, example: int) -> Floats:
    """SIDE×SIDE×3. A signal is a line, and a volume its middle slice. If not in colour, one channel."""
    inputs = figure.run.inputs
    tensor = inputs.batch.picture(example)
    tensor = tensor.reshape(-1, 1) if figure.stages.is_flat(0) else tensor
    if tensor.ndim == 2:
        return _line(tensor[:, 0])
    channels = range(tensor.shape[-1] if inputs.takes_pictures else 1)
    planes = Thumbnail(tensor, (1, 1), channels, side=SIDE, photograph=True).planes(tensor, channels)
    rows, columns = (np.arange(SIDE) * n // SIDE for n in planes.shape[:2])
    return np.asarray(brightness(planes)[np.ix_(rows, columns)] * np.ones(3))


def _line(signal: Floats) -> Floats:
    """Each column spans the least and the largest of its cells, so no peak is lost."""
    heights = np.rint((signal.max() - signal) / (np.ptp(signal) or 1) * (SIDE - 5)) + 2
    firsts = np.arange(SIDE + 1) * (len(signal) - 1) // SIDE
    runs = [heights[first : last + 1] for first, last in pairwise(firsts)]
    rows = np.arange(SIDE)[:, None]
    is_ink = (rows >= [run.min() for run in runs]) & (rows <= [run.max() for run in runs])
    return np.asarray(is_ink[..., None] * np.ones(3))


def _gallery(part: Part, title: str, shown: list[int], pictures: list[Floats], captions: list[str]) -> Grid:
    lines = max(each.count("\n") for each in captions) + 1
    gap, plane = 6 + 11 * lines, SIDE * SIDE
    grid = Grid(
        verbatim(title),
        (SIDE, SIDE, len(shown)),
        values=rgb_values(np.stack(pictures, axis=2))[CELL],
        rgb=True,
        ticks=False,
        ruled=False,
        slice_prefix=None,
        slices_across=min(ACROSS, len(shown)),
        slice_gap=gap,
        zoom=13 / (ACROSS * (SIDE + gap) - gap),
    )
    grid.height += gap
    grid.texts = [
        Label(left + SIDE / 2, top + SIDE + 8 + 12 * n, line)
        for (left, top), caption in zip(grid.slices, captions, strict=True)
        for n, line in enumerate(caption.split("\n"))
    ]
    part.pointed_at(grid, table(shown)[CELL // plane])
    slot = places_among(shown, part.count)[part.index]
    part.box(grid, slot * plane, slot * plane + plane - 1)
    return grid


def confused_classes(labels: Ints, answers: Ints) -> Ints:
    """All that occur, or else those with the most mistakes."""
    present = np.unique([labels, answers])
    mistakes = np.bincount(np.r_[labels, answers][np.tile(labels != answers, 2)], minlength=present.max() + 1)
    return np.sort(present[np.argsort(-mistakes[present], kind="stable")[:MOST_CLASSES]])


def _confusion(
    figure: ModelFigure, examples: Part, labels: Ints, answers: Ints, plots: list[Plot], pair: Pair | None
) -> Grid:
    """A row for each label, and a column for each answer. Left of them are the names."""
    classes, count = confused_classes(labels, answers), figure.reading.class_count
    size, names = len(classes), [class_name(figure, each) for each in classes]
    slots = np.full(count, -1)
    slots[classes] = np.arange(size)
    cells = np.where(np.minimum(slots[labels], slots[answers]) < 0, -1, slots[labels] + size * slots[answers])
    counts = np.bincount(cells[cells >= 0], minlength=size * size).reshape(size, size, order="F")
    is_right = np.eye(size, dtype=bool)
    strength = np.where(is_right, counts / max(counts.max(), 1), -counts / max((counts * ~is_right).max(), 1))
    zoom, longest = min(13 / size, 4.6), min(max(map(len, names)), 12)
    margin = ceil((0.42 * longest + 0.4) / zoom)
    grid = Grid(
        "confusion",
        (size, size),
        values=table(strength)[CELL],
        labels=table(np.where(counts, counts.astype(str), ""))[CELL],
        scale=Scale((WRONG, "#80889918", RIGHT), -1.2, 1.2, legend=False),
        ticks=False,
        zoom=zoom,
    )
    some = f"{size} of {present:,} classes; " if (present := len(np.unique([labels, answers]))) > size else ""
    grid.note = f"{some}rows: labels, columns: answers"
    grid.slices, grid.width, grid.height = [(margin, 0)], size + margin, size + 1
    grid.texts = [Label(margin - 0.2 / zoom, n + 0.5, f"{name:.12}", "right") for n, name in enumerate(names)]
    grid.texts += [
        Label(margin + n + 0.5, size + 0.55 / zoom, name[: int(zoom / 0.42)]) for n, name in enumerate(names)
    ]
    cell_of = table(cells)
    examples.ring(grid, cell_of[examples.index])
    if pair and set(pair) <= set(classes.tolist()):
        figure.scene.always.ring(grid, int(slots[pair[0]] + size * slots[pair[1]]))
    part = figure.scene.part("confusion", size * size, "pairs")
    part.pointed_at(grid)
    part.ring(grid, part.index)
    for plot in plots:
        drawn = span(len(plot.x))
        part.ring(plot, drawn.keep(cell_of[drawn].equals(part.index)))
    named, number = table(names), table(counts)[part.index]
    label, answer = part.index.unravel((size, size))
    part.say(
        strong(number, " labelled “", named[label], "”"),
        where(number.equals(1), " gets", " get"),
        " the answer “",
        named[answer],
        "”.",
    )
    part.say("Click to see them.", when=number > 0)
    return grid
