"""One example at every epoch of a run: the first filters, the maps, the winners and the answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import prod

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.data.examples import DataSet
from lcnn_viz.drawing.cnn.diagram import MOVED, WINNER, ink_scale
from lcnn_viz.drawing.cnn.layer_view import LayerView
from lcnn_viz.drawing.cnn.levels import Level
from lcnn_viz.drawing.cnn.network_view import NetworkView
from lcnn_viz.drawing.cnn.sheets import Room, sheet, sheets
from lcnn_viz.drawing.grids import plural
from lcnn_viz.drawing.photographs import GREY, picture_scale
from lcnn_viz.drawing.scans import Cutting, is_scan
from lcnn_viz.drawing.signals import thinned
from lcnn_viz.lessons.train.frames import (
    MOST_CELLS,
    colour_planes,
    colours_at,
    folded,
    frame_at,
    heighten,
    scale_of,
)
from lcnn_viz.nn.edges import winners_of
from lcnn_viz.nn.explaining import Role
from lcnn_viz.nn.maps import as_maps
from lcnn_viz.nn.network import Network
from lcnn_viz.player import CELL, Expr, Grid, Part, Scale, Scene, result, span, table, text, where
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.ranks import Lines, Timeline
from lcnn_viz.player.scene import Row

MOST_MAPS, MOST_CONVOLUTIONS = 16, 4
MOST_LINES, MOST_POINTS, SHORTEST_LINE, ZOOMED_FROM = 8, 1600, 16, 64
MOST_SCANS, MOST_SLICES = 2, 8  # A shallower scan is drawn whole, with its slices side by side.
MOST_RUNS = 60  # Along a signal's strip of winners, so that each can be seen.
WIDTH, HEIGHT = 50.0, 6.6
WINNERS = Scale(("#80889924", WINNER, MOVED), 0, 2, legend=False)


@dataclass
class Miniature:
    """A level's first few maps, folded, with a frame for each epoch. `sign` stands before it."""

    sign: str
    title: str
    level: Level
    scale: Scale | None = None
    frames: list[Floats] = field(default_factory=list)

    def __post_init__(self) -> None:
        numbered = as_maps(np.arange(self.level.size), self.level.maps)
        self.maps = [folded(each) for each in numbered[:MOST_MAPS]]
        self.neurons = np.concatenate([each.ravel("F") for each in self.maps])

    def add(self, values: Floats) -> None:
        self.frames.append(_finite(values[self.neurons]))

    def grids(self, epoch: Expr, room: Room) -> list[Grid]:
        shapes, scale = tuple(each.shape for each in self.maps), self.scale or scale_of(self.frames)
        grids = list(sheets(shapes, room, frame_at(epoch, self.frames), scale))
        for grid in grids:
            heighten(grid, room[1] / len(grids))
        shape, count = self.level.maps[0], len(self.level.maps)
        size = self.level.notation.shape(shape) if len(shape) < 4 else "folded"
        size = "thinned out" if prod(shape) > MOST_CELLS else size
        grids[0].title, grids[-1].colour_bar = self.title, not self.scale
        grids[0].note = f"{MOST_MAPS} of {count}, {size}" if count > MOST_MAPS else size
        return grids


@dataclass
class SignalMiniature(Miniature):
    """Its maps as lines over the input's time. Long ones are thinned, keeping their peaks."""

    duration: int = 0

    def __post_init__(self) -> None:
        self.count = min(len(self.level.maps), MOST_LINES)

    def add(self, values: Floats) -> None:
        signals = _finite(values).reshape(-1, len(self.level.maps), order="F")[:, : self.count]
        self.frames.append(few_points(signals).ravel("F"))

    def grids(self, epoch: Expr, room: Room) -> list[Grid]:
        points, (length,), count = len(self.frames[0]) // self.count, self.level.maps[0], len(self.level.maps)
        notes = [
            f"{self.count} of {count}" * (count > self.count),
            "thinned" if points < length else str(length),
        ]
        panel = Lines(
            self.title,
            (points, self.count),
            note=", ".join(filter(None, notes)),
            values=frame_at(epoch, self.frames)[CELL],
            scale=self.scale or ink_scale(np.array(self.frames)),
            colour_bar=True,
            ticks=False,
            room=room,
            timeline=Timeline(self.duration),
            step=self.duration / points,
            zooms=self.duration > ZOOMED_FROM,
        )
        return [panel]


class ScanMiniature(Miniature):
    """Its first maps, each as three cuts through the middle."""

    def __post_init__(self) -> None:
        self.shape = (*self.level.maps[0], min(len(self.level.maps), MOST_SCANS))
        numbered = np.arange(prod(self.shape)).reshape(self.shape, order="F")
        self.neurons = Cutting(self.shape, (WIDTH, HEIGHT), side=max(self.shape)).pixels(numbered)

    def grids(self, epoch: Expr, room: Room) -> list[Grid]:
        pixels, count = frame_at(epoch, self.frames), len(self.level.maps)
        note = f"{MOST_SCANS} of {count}, " * (count > MOST_SCANS) + "middle cuts"
        cutting, scale = Cutting(self.shape, room, side=max(self.shape)), self.scale or scale_of(self.frames)
        return [
            cutting.grid(
                self.title, note=note, pixels=pixels, values=pixels, scale=scale, colour_bar=not self.scale
            )
        ]


class RunsMiniature(Miniature):
    """Long signals of marks. Each run of cells shows its highest, so that no mark is lost."""

    def __post_init__(self) -> None:
        self.maps = [np.zeros((1, MOST_RUNS))] * min(len(self.level.maps), MOST_MAPS)

    def add(self, values: Floats) -> None:
        signals = values.reshape(len(self.level.maps), -1)[:MOST_MAPS]
        starts = np.arange(MOST_RUNS) * signals.shape[1] // MOST_RUNS
        self.frames.append(np.maximum.reduceat(signals, starts, axis=1).ravel())

    def grids(self, epoch: Expr, room: Room) -> list[Grid]:
        grids = super().grids(epoch, room)
        grids[0].note = f"{grids[0].note}, in {MOST_RUNS} runs"
        return grids


def few_points(signals: Floats) -> Floats:
    """Length × channels, thinned until every epoch can have a copy."""
    while len(signals) > MOST_POINTS:
        signals = thinned(signals)
    return signals


def is_line(shape: Shape) -> bool:
    return len(shape) == 1 and shape[0] >= SHORTEST_LINE


def is_deep(shape: Shape) -> bool:
    return is_scan(shape) and min(shape[:3]) > MOST_SLICES


def miniature_of(sign: str, title: str, level: Level, network: NetworkView) -> Miniature:
    """By the rank of its maps."""
    shape, given = level.maps[0], network.input.maps[0]
    if len(level.blocks) == 1 and len(shape) == 1 and is_line(given):
        return SignalMiniature(sign, title, level, duration=given[0])
    if len(level.blocks) == 1 and is_deep(shape):
        return ScanMiniature(sign, title, level)
    return Miniature(sign, title, level)


class ColourMiniature(Miniature):
    """A colour picture, or the filters that slide over one. In a filter, grey is 0."""

    def __post_init__(self) -> None:
        shape = (*self.level.maps[0][:2], 3)
        numbered = as_maps(np.arange(self.level.size), (shape,) * (self.level.size // prod(shape)))
        planes = np.array([colour_planes(each) for each in numbered[:MOST_MAPS]])
        self.maps, self.neurons = list(planes[:, 0]), planes.transpose(1, 0, 3, 2).ravel()

    @property
    def shades(self) -> Scale:
        """Of red, green and blue alike."""
        strongest = float(np.percentile(np.abs(self.frames), 98))
        return self.scale or Scale(GREY, -strongest, strongest)

    def grids(self, epoch: Expr, room: Room) -> list[Grid]:
        frames, scale = [each.reshape(3, -1) for each in self.frames], self.shades
        values, note = colours_at(epoch, frames, scale.low, scale.high), "in colour"
        looks = {"values": values, "scale": replace(scale, legend=False), "rgb": True, "ruled": False}
        return [sheet(self.title, self.maps[0].shape, len(self.maps), room, note=note, **looks)]


@np.errstate(all="ignore")
def add_example(
    scene: Scene, part: Part, data: DataSet, networks: Sequence[Network], example: int, shares_scale: bool
) -> Row:
    """Its row of panels. `part` selects the epoch. The views are those of the first epoch's pass."""
    now, tensor, label = part.index, data.held_out.tensor(example), int(data.held_out.labels[example])
    network = NetworkView(networks[0].forward(tensor).backward(label), data.classes, notation=scene.notation)
    watched, miniatures = (
        miniature_of("", "Watched", network.input, network),
        _learnt(network, data.is_colour),
    )
    if data.is_colour:
        watched = ColourMiniature("", "Watched", network.input, picture_scale(tensor))
    watched.add(network.input.values)
    pooling = next((view for view in network.views.values() if view.is_maximum and view.has_windows), None)
    answers, winners = [], []
    # One pass at a time, so that a long run of a large network is never held whole.
    for forward in (each.forward(tensor) for each in networks):
        answers.append(_finite(forward.prediction[0]))
        for each in miniatures:
            each.add(network.values_in(forward, each.level))
        if pooling:
            winners.append(winners_of(forward.stages[network.stages[pooling.level] - 1]))

    for each in miniatures:
        if isinstance(each, ColourMiniature):
            scene.explain_scale(each.shades, "filters' red, green and blue")
    if shares_scale and (maps := miniatures[1:]):
        frames = np.hstack([each.frames for each in maps])
        # A colour can leave out a few peaks, but a line would be cut off.
        shared = ink_scale(frames) if isinstance(watched, SignalMiniature) else scale_of(list(frames))
        scene.explain_scale(shared, "every layer's maps")
        for each in maps:
            each.scale = shared

    moved: Value = ""
    if pooling:
        miniatures.append(_winners(scene, pooling, winners))
        moves = table(np.count_nonzero(np.diff(winners, axis=0), axis=1))[now - 1]
        moved = where(now, text(" ", plural(moves, "pooling winner"), " moved in this epoch."), "")
    room = WIDTH / (len(miniatures) + 1) - 1.7, HEIGHT
    row = [item for each in miniatures for item in (each.sign, each.grids(now, room))]

    prediction, count = network.prediction, len(data.classes)
    answer = prediction.grid(table(np.transpose(answers))[span(count) + now * count], (9, HEIGHT))
    answer.title, answer.note = "Prediction", "ring: the truth"
    scene.always.ring(answer, label)
    guess = prediction.names[table(np.argmax(answers, axis=1))[now]]
    truth = text(f"The watched example {example + 1} is ", prediction.names[label])
    part.say(truth, ", and the network answers ", result(guess), ".", moved)
    return [watched.grids(table([0])[0], room), *row, "→", answer]


def _finite(values: Floats) -> Floats:
    """A loaded network is drawn before its run can report that it overflows."""
    return np.where(np.isfinite(values), values, 0)


def _learnt(network: NetworkView, is_colour: bool) -> list[Miniature]:
    """The first filters, and the maps of the first and last few convolutions, each after its activation."""
    convolutions = list(network.filters.values())
    convolutions[MOST_CONVOLUTIONS - 1 : -1] = []
    shown: list[Miniature] = []
    for filters, view in list(network.filters.items())[:1]:
        spans_colours = len(set(filters.maps)) == 1 and filters.maps[0][2:] == (3,)
        sees_colours = is_colour and spans_colours and view.sources[0].size == network.input.size
        shown.append((ColourMiniature if sees_colours else Miniature)("∗", "Filters", filters))
    for view in convolutions:
        after = (each.level for each, _ in network.readers(view.level) if each.layer.role is Role.ACTIVATION)
        level = next(after, view.level)
        title = f"Maps of layer {network.stages[level]}" if len(convolutions) > 1 else "Feature maps"
        shown.append(miniature_of("→", title, level, network))
    return shown


def _winners(scene: Scene, pooling: LayerView, by_epoch: Sequence[Ints]) -> Miniature:
    scene.explain("fill", "winner μ", WINNER)
    scene.explain("fill", "new this epoch", MOVED)
    level = pooling.sources[0]
    is_long = len(level.blocks) == len(level.maps[0]) == 1 and level.maps[0][0] > 2 * MOST_RUNS
    shown = (RunsMiniature if is_long else Miniature)("", "Winners", level, WINNERS)
    for before, winners in pairwise([by_epoch[0], *by_epoch]):
        marks = np.zeros(len(pooling.stage.inputs))
        marks[winners], marks[winners[winners != before]] = 1, 2
        shown.add(marks)
    return shown
