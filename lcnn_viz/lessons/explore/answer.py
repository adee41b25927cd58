"""What a network says: its outputs as bars, and the same in words."""

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.words import counted, number_text
from lcnn_viz.drawing.cnn.sheets import Room
from lcnn_viz.drawing.grids import places_among
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.pictures import bars, percent
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.explaining import Gives
from lcnn_viz.nn.outputs import OutputKind
from lcnn_viz.player import CELL, Grid, strong, table

BAR = 1.45  # The least height of a bar.
LISTED = 4  # The most labels or values that a sentence has.


def class_name(figure: ModelFigure, number: int, short: bool = False) -> str:
    """A bar has room only for a `short` one."""
    classes, reading = figure.run.model.classes, figure.reading
    if len(classes) == reading.class_count:
        return f"{classes[number]:.28}"
    if reading.is_binary:
        return (f"not {classes[0]:.24}", f"{classes[0]:.28}")[number] if classes else ("no", "yes")[number]
    word = "#" if short else "class " if reading.kind is OutputKind.MASK else "output "
    return f"{word}{number + figure.stages.notation.base}"


def neuron_name(figure: ModelFigure, neuron: Neuron) -> str:
    """It may hold a user's words."""
    if figure.has_bars and neuron.stage == figure.stages.scores:
        what = "value" if figure.reading.kind is OutputKind.VALUES else "score"
        return f"the {what} of “{class_name(figure, neuron.number + figure.reading.is_binary)}”"
    name = figure.stages.cell_name(neuron)
    return name[0].lower() + name[1:]


def answer_text(figure: ModelFigure) -> str:
    run, stages, kind, name = figure.run, figure.stages, figure.reading.kind, figure.run.model.name
    if run.model.broken:
        return run.model.broken
    if run.overflow is not None:
        return run.overflow_text
    if run.given.is_empty:
        return "There is no digit yet, so there is no answer."
    if kind is OutputKind.MASK:
        classes = figure.reading.mask(figure.values(stages.scores))
        used = len(np.unique(classes))
        kinds = f"one of {used:,} classes" if used > 1 else "the same class"
        return f"{name} gives each of {classes.size:,} cells {kinds}."
    if not figure.has_bars:
        return f"{name} makes {stages.notation.shape(stages.shape(len(stages) - 1))} outputs."
    shares, order = _shares(figure), _likeliest_first(figure)
    if shares is None:
        values = [number_text(float(each)) for each in run.forward.outputs[:LISTED, 0]]
        listed = ", ".join(values + ["…"] * (len(order) > LISTED))
        return f"{name} gives {counted(len(order), 'value')}: {listed}."
    if kind is OutputKind.LABELS and shares.max() <= 0.5:
        return f"{name} finds none of its {len(shares):,} labels: each is below 50%."
    found = [n for n in order if shares[n] > 0.5] if kind is OutputKind.LABELS else order[:1]
    listed = ", ".join(f"“{class_name(figure, n)}” ({percent(shares[n])})" for n in found[:LISTED])
    return f"{name} answers {listed}{f', and {len(found) - LISTED:,} more' * (len(found) > LISTED)}."


def answer_bars(figure: ModelFigure, room: Room, picking: bool) -> Grid:
    """All the classes in order, or else the likeliest. When `picking`, a click chooses the one to explain."""
    stages, shares, is_binary = figure.stages, _shares(figure), figure.reading.is_binary
    count, most = figure.reading.class_count, int(room[1] / BAR)
    marked = figure.start if picking else figure.chosen
    marked = marked if marked and marked.stage == stages.scores else None
    shown = list(range(count)) if count <= most else _likeliest_first(figure)[: min(most, 8)]
    if marked and marked.number not in shown:
        shown[-1] = marked.number
    values = (figure.run.forward.outputs[:, 0] if shares is None else shares)[shown]
    grid = bars(
        "answer", [class_name(figure, n, short=True) for n in shown], values, room, share=shares is not None
    )
    which = f"top {len(shown)} of {count:,}" if len(shown) < count else ""
    grid.note = "\n".join(filter(None, [_how_read(figure), which]))
    if figure.run.given.is_empty:
        grid.values, grid.labels, grid.note = table(np.zeros(len(shown)))[CELL], None, "none yet"
        return grid
    if marked:
        figure.scene.always.ring(grid, shown.index(marked.number + is_binary))
    # Both bars of a yes or no come from one score, that of the yes.
    scores = figure.values(stages.scores).ravel()
    names = [class_name(figure, n + is_binary) for n in range(len(scores))]
    part = figure.scene.part("class", len(scores), "classes")
    if names == list(map(str, range(len(names)))):
        part.base = 0
    part.pointed_at(grid, table([0, 0] if is_binary else shown)[CELL])
    part.ring(grid, places_among(shown, count)[part.index + is_binary])
    what = "value" if shares is None else "score"
    hint = "ask about it" if picking else "see its sum"
    part.say(
        strong("“", table(names)[part.index], "”"),
        f": its {what} is ",
        table(scores)[part.index],
        f". Click to {hint}.",
    )
    return grid


def _shares(figure: ModelFigure) -> Floats | None:
    shares = figure.reading.shares(figure.run.forward.outputs)
    return None if shares is None else shares[:, 0]


def _likeliest_first(figure: ModelFigure) -> list[int]:
    """By their scores, since several probabilities may round to 1."""
    shares = _shares(figure) if figure.reading.is_binary else None
    ranked = figure.values(figure.stages.scores).ravel() if shares is None else shares
    return list(np.argsort(-ranked, kind="stable").tolist())


def _how_read(figure: ModelFigure) -> str:
    """What turns the outputs into the bars."""
    reading = figure.reading
    match reading.kind:
        case OutputKind.LOGITS:
            return "softmax"
        case OutputKind.YES_OR_NO | OutputKind.LABELS:
            return "sigmoid" if reading.gives is Gives.CHANCES else "with a sigmoid"
    return reading.kind.value
