"""What a network says: its classes as bars, and the same in words."""

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.cnn.sheets import Room
from lcnn_viz.drawing.grids import places_among
from lcnn_viz.lessons.explore.board import Board
from lcnn_viz.lessons.explore.pictures import bars, percent
from lcnn_viz.nn.activations import Activation
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.losses import log_softmax
from lcnn_viz.player import CELL, Grid, strong, table, where

BAR = 1.45  # The least height of a bar.


def class_name(board: Board, number: int) -> str:
    classes = board.run.model.classes
    return f"{classes[number]:.28}" if classes else f"output {number + board.stages.notation.base}"


def neuron_name(board: Board, neuron: Neuron) -> str:
    """It may hold a user's words."""
    if board.stages.has_classes and neuron.stage == board.stages.scores:
        return f"the score of “{class_name(board, neuron.number)}”"
    name = board.stages.cell_name(neuron)
    return name[0].lower() + name[1:]


def probabilities(board: Board) -> Floats | None:
    """None for outputs that are not the scores of rival classes."""
    stages = board.stages
    scores, last = board.values(stages.scores).ravel(), stages.layer(len(stages) - 1)
    rivals = isinstance(stages.network.loss, nn.SoftmaxCrossEntropy) and not isinstance(last, Activation)
    return (
        np.exp(log_softmax(scores[:, None].astype(np.float64)))[:, 0] if rivals and scores[1:].size else None
    )


def answer_text(board: Board) -> str:
    run, stages = board.run, board.stages
    if run.given.is_empty:
        return "There is no digit yet, so there is no answer."
    if not stages.has_classes:
        return f"{run.model.name} makes {stages.notation.shape(stages.shape(len(stages) - 1))} outputs."
    scores, shares = board.values(stages.scores).ravel(), probabilities(board)
    best = int(scores.argmax())
    how = number_text(float(scores[best])) if shares is None else percent(shares[best])
    return f"{run.model.name} answers “{class_name(board, best)}” ({how})."


def answer_bars(board: Board, room: Room, picking: bool) -> Grid:
    """All the classes in order, or else the likeliest. When `picking`, a click chooses the one to explain."""
    stages, shares = board.stages, probabilities(board)
    scores, most = board.values(stages.scores).ravel(), int(room[1] / BAR)
    marked = board.start if picking else board.chosen
    marked = marked if marked and marked.stage == stages.scores else None
    shown = list(range(len(scores))) if len(scores) <= most else np.argsort(-scores)[: min(most, 8)].tolist()
    if marked and marked.number not in shown:
        shown[-1] = marked.number
    values = (scores if shares is None else shares)[shown]
    names = [class_name(board, n) for n in shown]
    grid = bars("answer", names, values, room, share=shares is not None)
    which = f"top {len(shown)} of {len(scores):,}" if len(shown) < len(scores) else ""
    grid.note = "\n".join(filter(None, ["outputs" if shares is None else "softmax", which]))
    if board.run.given.is_empty:
        grid.values, grid.labels, grid.note = CELL * 0, None, "none yet"
        return grid
    if marked:
        board.scene.always.ring(grid, shown.index(marked.number))
    part = board.scene.part("class", len(scores), "classes")
    place = places_among(shown, len(scores))[part.index]
    part.pointed_at(grid, table(shown)[CELL])
    part.ring(grid, place)
    if picking:  # Any class may be looked for, to ask about it.
        name, hint = (
            table([class_name(board, n) for n in range(len(scores))])[part.index],
            "ask about this class",
        )
    else:
        name, hint = where(place < 0, part.index + stages.notation.base, table(names)[place]), "see its sum"
    part.say(strong("Class ", name), ": its score is ", table(scores)[part.index], f". Click to {hint}.")
    return grid
