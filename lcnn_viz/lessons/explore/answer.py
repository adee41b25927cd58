"""What a network says: its classes as bars, and the same in words."""

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.cnn.sheets import Room
from lcnn_viz.drawing.grids import places_among
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.pictures import bars, percent
from lcnn_viz.nn.activations import Activation
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.losses import log_softmax
from lcnn_viz.player import CELL, Grid, strong, table, where

BAR = 1.45  # The least height of a bar.


def class_name(figure: ModelFigure, number: int) -> str:
    classes = figure.run.model.classes
    return f"{classes[number]:.28}" if classes else f"output {number + figure.stages.notation.base}"


def neuron_name(figure: ModelFigure, neuron: Neuron) -> str:
    """It may hold a user's words."""
    if figure.stages.has_classes and neuron.stage == figure.stages.scores:
        return f"the score of “{class_name(figure, neuron.number)}”"
    name = figure.stages.cell_name(neuron)
    return name[0].lower() + name[1:]


def probabilities(figure: ModelFigure) -> Floats | None:
    """None for outputs that are not the scores of rival classes."""
    stages = figure.stages
    scores, last = figure.values(stages.scores).ravel(), stages.layer(len(stages) - 1)
    rivals = isinstance(stages.network.loss, nn.SoftmaxCrossEntropy) and not isinstance(last, Activation)
    return (
        np.exp(log_softmax(scores[:, None].astype(np.float64)))[:, 0] if rivals and scores[1:].size else None
    )


def answer_text(figure: ModelFigure) -> str:
    run, stages = figure.run, figure.stages
    if run.given.is_empty:
        return "There is no digit yet, so there is no answer."
    if not stages.has_classes:
        return f"{run.model.name} makes {stages.notation.shape(stages.shape(len(stages) - 1))} outputs."
    scores, shares = figure.values(stages.scores).ravel(), probabilities(figure)
    best = int(scores.argmax())
    how = number_text(float(scores[best])) if shares is None else percent(shares[best])
    return f"{run.model.name} answers “{class_name(figure, best)}” ({how})."


def answer_bars(figure: ModelFigure, room: Room, picking: bool) -> Grid:
    """All the classes in order, or else the likeliest. When `picking`, a click chooses the one to explain."""
    stages, shares = figure.stages, probabilities(figure)
    scores, most = figure.values(stages.scores).ravel(), int(room[1] / BAR)
    marked = figure.start if picking else figure.chosen
    marked = marked if marked and marked.stage == stages.scores else None
    shown = list(range(len(scores))) if len(scores) <= most else np.argsort(-scores)[: min(most, 8)].tolist()
    if marked and marked.number not in shown:
        shown[-1] = marked.number
    values = (scores if shares is None else shares)[shown]
    names = [class_name(figure, n) for n in shown]
    grid = bars("answer", names, values, room, share=shares is not None)
    which = f"top {len(shown)} of {len(scores):,}" if len(shown) < len(scores) else ""
    grid.note = "\n".join(filter(None, ["outputs" if shares is None else "softmax", which]))
    if figure.run.given.is_empty:
        grid.values, grid.labels, grid.note = CELL * 0, None, "none yet"
        return grid
    if marked:
        figure.scene.always.ring(grid, shown.index(marked.number))
    part = figure.scene.part("class", len(scores), "classes")
    place = places_among(shown, len(scores))[part.index]
    part.pointed_at(grid, table(shown)[CELL])
    part.ring(grid, place)
    if picking:  # Any class may be looked for, to ask about it.
        name, hint = (
            table([class_name(figure, n) for n in range(len(scores))])[part.index],
            "ask about this class",
        )
    else:
        name, hint = where(place < 0, part.index + stages.notation.base, table(names)[place]), "see its sum"
    part.say(strong("Class ", name), ": its score is ", table(scores)[part.index], f". Click to {hint}.")
    return grid
