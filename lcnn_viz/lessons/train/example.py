"""One example at every moment of a run: the first filters, the maps, the winners and the answer."""

from collections.abc import Sequence
from math import ceil, prod, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.notation import Notation
from lcnn_viz.data.examples import DataSet
from lcnn_viz.drawing.cnn.diagram import MOVED, WINNER, ink_scale
from lcnn_viz.drawing.cnn.sheets import Room, sheet
from lcnn_viz.drawing.grids import aspect_for, plural
from lcnn_viz.drawing.layer_text import of_filters
from lcnn_viz.drawing.style import RISING
from lcnn_viz.nn.activations import Activation
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.maps import as_maps
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.passes import Forward
from lcnn_viz.nn.pooling import MaxPool
from lcnn_viz.player import CELL, Expr, Grid, Part, Scale, Scene, result, table, text, where
from lcnn_viz.player.expressions import Value

MOST_CELLS = 6400  # Of one picture. A larger one shows every few rows and columns.
MOST_MAPS, MOST_CONVOLUTIONS = 16, 4
WIDTH, HEIGHT = 50.0, 6.6
WINNERS = Scale(("#80889914", WINNER, MOVED), 0, 2, legend=False)


def folded(tensor: NDArray[Any]) -> NDArray[Any]:
    """Any tensor as a picture: the first half of its axes run down, and the rest across. A colour picture,
    or a clip, has its slices side by side.

    >>> [folded(np.zeros(shape)).shape for shape in ((24,), (7, 7, 4), (6, 6, 6, 6), (200, 200))]
    [(1, 24), (7, 28), (36, 36), (67, 67)]
    """
    every = ceil(sqrt(tensor.size / MOST_CELLS))
    return tensor.reshape(prod(tensor.shape[: tensor.ndim // 2]), -1, order="F")[::every, ::every]


def add_example(
    scene: Scene, part: Part, data: DataSet, networks: Sequence[Network], example: int, classes: Expr
) -> list[Grid | str]:
    """Its row of panels. `part` selects the moment."""
    now, tensor, label = part.index, data.held_out.tensor(example), int(data.held_out.labels[example])
    network, stages = networks[0], _stages_shown(networks[0])
    pooling = next((k for k, layer in enumerate(network.layers) if isinstance(layer, MaxPool)), None)
    convolutions = [layer for layer in network.layers if isinstance(layer, Convolution)]
    frames: dict[str, list[list[Floats]]] = {}
    answers, winners, moves = [], [], []
    # One pass at a time, so that a long run of a large network is never held whole.
    for each_epoch in networks:
        forward = each_epoch.forward(tensor)
        answers.append(forward.prediction[0])
        pictures = _pictures(forward, stages)
        if pooling is not None:
            stage = forward.stages[pooling]
            winners.append(stage.layer.switches(stage))
            marks = np.zeros(len(stage.inputs))
            marks[winners[-1]], marks[new := winners[-1][winners[-1] != winners[-2:][0]]] = 1, 2  # type: ignore[index]
            pictures["Winners"] = as_maps(marks, stage.layer.maps_in)
            moves.append(len(new))
        for title, tensors in pictures.items():
            frames.setdefault(title, []).append(tensors[:MOST_MAPS])

    room = WIDTH / (len(frames) + 1) - 1.7, HEIGHT
    row: list[Grid | str] = [_changing("Watched", [[tensor]], now * 0, room, 1, scene.notation)]
    for title, each in frames.items():
        sign = "∗" if title == "Filters" else "" if title == "Winners" else "→"
        notation = of_filters(convolutions[0], scene.notation) if title == "Filters" else scene.notation
        row += [sign, _changing(title, each, now, room, len(pictures[title]), notation)]
    row += ["→", prediction := _answers(np.transpose(answers), now, classes, data.classes)]
    scene.always.ring(prediction, label)

    guess = classes[table(np.argmax(answers, axis=1))[now]]
    moved: Value = ""
    if moves:
        scene.explain("fill", "winner μ", WINNER)
        scene.explain("fill", "new this epoch", MOVED)
        moved = where(
            now, text(" ", plural(table(moves)[now], "pooling winner"), " moved in this epoch."), ""
        )
    truth = f"The watched example {example + 1} is {data.classes[label]:.12}"
    part.say(truth, ", and the network answers ", result(guess), ".", moved)
    return row


def _stages_shown(network: Network) -> list[int]:
    """The first and last few convolutions, each after its activation if one follows."""
    layers = network.layers
    made = [k for k, layer in enumerate(layers, 1) if isinstance(layer, Convolution)]
    made[MOST_CONVOLUTIONS - 1 : -1] = []
    return [
        k + (k < len(layers) and isinstance(layers[k], Activation) and network.reads[k] == (k,)) for k in made
    ]


def _pictures(forward: Forward, stages: list[int]) -> dict[str, list[Floats]]:
    pictures = {
        f"Maps of layer {k}" if stages[1:] else "Feature maps": forward.stages[k - 1].maps() for k in stages
    }
    for stage in forward.stages:
        if isinstance(stage.layer, Convolution):
            return {"Filters": stage.layer.as_filters(stage.weights), **pictures}
    return pictures


def _changing(
    title: str, frames: Sequence[Sequence[Floats]], now: Expr, room: Room, count: int, notation: Notation
) -> Grid:
    """Some of `count` tensors at each moment, side by side. Zeros fill up the smaller ones."""
    size = np.max([folded(each).shape for each in frames[0]], axis=0).tolist()
    pictures = np.zeros((*size, len(frames[0]), len(frames)))
    for moment, tensors in enumerate(frames):
        for n, picture in enumerate(map(folded, tensors)):
            pictures[: len(picture), : picture.shape[1], n, moment] = picture
    values = table(pictures)[CELL + now * pictures[..., 0].size]
    scale = WINNERS if title == "Winners" else ink_scale(pictures)
    note = _note(frames[0][0].shape, len(frames[0]), count, notation)
    return sheet(title, tuple(size), len(frames[0]), room, values=values, scale=scale, note=note)


def _note(shape: Shape, shown: int, count: int, notation: Notation) -> str:
    size = (
        "thinned out" if prod(shape) > MOST_CELLS else notation.shape(shape) if len(shape) < 4 else "folded"
    )
    return f"{shown} of {count}, {size}" if shown < count else size


def _answers(answers: Floats, now: Expr, classes: Expr, names: Sequence[str]) -> Grid:
    at, aspect = CELL + now * len(names), aspect_for(min(max(map(len, names)), 12) + 6)
    grid = sheet("Prediction", (len(names),), 1, (9, HEIGHT), aspect=aspect, note="ring: the truth")
    grid.values, grid.scale = table(answers)[at], Scale(RISING, 0, 1, legend=False)
    grid.labels = text(classes[CELL], ": ", table((100 * answers).round())[at], "%")
    return grid
