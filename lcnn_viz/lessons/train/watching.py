"""One example at every moment of a run: the filters, its feature maps, their winners and the answer."""

from collections.abc import Sequence
from math import ceil, prod
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.words import shape_text
from lcnn_viz.data.examples import DataSet
from lcnn_viz.drawing.cnn.lights import plural
from lcnn_viz.drawing.cnn.picture import MOVED, WINNER, ink_scale
from lcnn_viz.drawing.cnn.pipeline import Standing
from lcnn_viz.drawing.cnn.tensors import column
from lcnn_viz.drawing.grids import aspect_for
from lcnn_viz.drawing.style import RISING
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.maps import as_maps
from lcnn_viz.nn.pooling import MaxPool
from lcnn_viz.nn.training import Moment
from lcnn_viz.player import CELL, Expr, Grid, Part, Scale, Scene, result, table, text
from lcnn_viz.player.expressions import Value

LARGEST_INPUT, LARGEST_MAP = 80, 32  # Cells along each side of a picture.
HEIGHT = 9.0


def folded_shape(shape: Shape) -> tuple[int, int]:
    """Any tensor as a picture: the first half of its axes run down, and the rest across. A colour picture,
    or a clip, has its slices side by side.

    >>> folded_shape((24,)), folded_shape((7, 7, 4)), folded_shape((6, 6, 6, 6))
    ((1, 24), (7, 28), (36, 36))
    """
    return prod(shape[: len(shape) // 2]), prod(shape[len(shape) // 2 :])


def folded(tensor: NDArray[Any], side: int = LARGEST_INPUT) -> NDArray[Any]:
    return tensor.reshape(folded_shape(tensor.shape), order="F")[:side, :side]


def film(
    title: str,
    pictures: Floats,
    count: int,
    at: Expr,
    room: tuple[float, float],
    note: Value,
    across: int = 0,
) -> Grid:
    """`count` pictures, as large as fit the room. `at` finds each of their cells in `pictures`."""
    rows, columns = pictures.shape[:2]
    gap = ceil(max(rows, columns) / 12)

    def zoom(across: int) -> float:
        needed = across * (columns + gap) - gap, ceil(count / across) * (rows + gap) - gap
        return float(min(*np.divide(room, needed), 2.2))

    across = across or max((count, ceil(count / 2), ceil(count / 3), 1), key=zoom)
    grid = Grid(title, (rows, columns, count), note=note, slices_across=across, slice_gap=gap)
    grid.values, grid.scale, grid.zoom = table(pictures)[at], ink_scale(pictures), zoom(across)
    grid.ticks, grid.slice_prefix = False, None
    return grid


class Watched:
    def __init__(
        self, scene: Scene, data: DataSet, history: Sequence[Moment], example: int, now: Expr, classes: Expr
    ) -> None:
        tensor, network = data.held_out.tensor(example), history[0].network
        convolution, pooling = cast(Convolution, network.layers[0]), network.layers[2]
        self.now, self.name = now, f"example {example + 1}"
        self.truth = f"{data.classes[data.held_out.labels[example]]:.12}"
        filters, maps, standings, answers, moves = [], [], [], [], []
        earlier = None
        for moment in history:
            forward = moment.network.forward(tensor)
            standing = np.zeros(len(forward.stages[1].outputs), np.int8)
            if isinstance(pooling, MaxPool):
                winners = pooling.winners(forward.stages[2])[:, 0]
                moved = winners[:0] if earlier is None else winners[winners != earlier]
                standing[winners], standing[moved], earlier = Standing.WON, Standing.MOVED, winners
                moves.append(len(moved))
            filters.append(_side_by_side(convolution.as_filters(moment.network.weights[0])))
            maps.append(_side_by_side(forward.stages[1].maps()))
            standings.append(_side_by_side(as_maps(standing, convolution.maps_out)))
            answers.append(forward.prediction[0])

        count, picture = len(convolution.placed), folded(tensor)
        self.moves = table(moves)[now] if moves else None
        self.guess = classes[table(np.argmax(answers, axis=1))[now]]
        wide = picture.shape[1] > 2 * picture.shape[0]
        watched = film(
            "Watched", picture, 1, CELL, (17 if wide else 9, 9), _note(tensor.shape, LARGEST_INPUT)
        )
        across = ceil(count / 2) if count > 4 and len(picture) > 1 else 0
        at, note = CELL + now * maps[0].size, _note(convolution.maps_out[0])
        features = film(
            "Feature maps", np.stack(maps, -1), count, at, (24 if wide else 31, HEIGHT), note, across
        )
        weight, note = CELL + now * filters[0].size, _note(convolution.placed[0].values.shape)
        kernels = film(
            "Filters", np.stack(filters, -1), count, weight, (15, HEIGHT), note, features.slices_across or 0
        )
        self.row = [watched, kernels, features, _answers(np.transpose(answers), now, classes, data.classes)]
        scene.always.ring(self.row[-1], int(data.held_out.labels[example]))
        if moves:
            standing_at = table(np.stack(standings, -1))[at]
            for kind, colour, meaning in (
                (Standing.WON, WINNER, "winner μ"),
                (Standing.MOVED, MOVED, "new this epoch"),
            ):
                mark = scene.always.ring if features.zoom >= 0.55 else scene.always.fill
                mark(features, CELL.keep(standing_at.equals(int(kind))), colour)
                scene.explain("ring" if features.zoom >= 0.55 else "fill", meaning, colour)

    def tell(self, part: Part) -> None:
        part.say(f"The watched {self.name} is {self.truth}, and the network answers ", result(self.guess))
        if self.moves is not None:
            part.say(plural(self.moves, "pooling winner"), " moved in this epoch.", when=self.now)


def _side_by_side(tensors: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Pictures along a third axis. Zeros fill up those that are smaller than others."""
    pictures = [folded(tensor, LARGEST_MAP) for tensor in tensors]
    together = np.zeros((*map(max, zip(*(each.shape for each in pictures), strict=True)), len(pictures)))
    for n, each in enumerate(pictures):
        together[: len(each), : each.shape[1], n] = each
    return together


def _note(shape: Shape, side: int = LARGEST_MAP) -> str:
    flat = folded_shape(shape)
    return "part of " * (max(flat) > side) + (
        shape_text(shape) if len(shape) < 4 else f"folded to {shape_text(flat)}"
    )


def _answers(answers: Floats, now: Expr, classes: Expr, names: Sequence[str]) -> Grid:
    at = CELL + now * len(names)
    labels = text(classes[CELL], ": ", table((100 * answers).round())[at], "%")
    aspect = aspect_for(min(max(map(len, names)), 12) + 6)
    grid = column(
        "Prediction",
        len(names),
        5,
        2,
        values=table(answers)[at],
        labels=labels,
        aspect=aspect,
        zoom=1.8,
    )
    grid.scale = Scale(RISING, 0, 1, legend=False)
    grid.note = "ring: the truth" if grid.view == grid.shape else grid.note
    return grid
