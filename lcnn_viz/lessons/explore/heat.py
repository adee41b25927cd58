"""A heat map over the input, divided into places that can be pointed at."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.drawing.cnn.sheets import Room
from lcnn_viz.drawing.grids import joined
from lcnn_viz.drawing.scans import is_scan
from lcnn_viz.drawing.signals import is_signal, shade
from lcnn_viz.lessons.explore.by_rank import Placing, ScanPicture, SignalPicture, picture_of
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.pictures import Thumbnail, brightness, rgb_of
from lcnn_viz.lessons.explore.pointing import FIELD
from lcnn_viz.player import Expr, Scale, table, text

FOR, AGAINST = "#2f9bff", "#ff7a1a"
ROOM, SCAN_ROOM, SIGNAL_ROOM = (16.0, 19.0), (16.0, 21.0), (22.0, 15.0)
WORKING_WIDTH = 8.0  # The least for a line.
LEADS = 16  # The most that are drawn.


class Heat:
    """`heat`, from −1 to 1, tints `under`. On each axis, a place runs from one of `starts` to the next."""

    def __init__(self, figure: ModelFigure, heat: Floats, starts: list[Ints], under: Floats) -> None:
        self.figure = figure
        self.sizes, self.starts, self.base = heat.shape, starts, figure.stages.notation.base
        self.peak: Shape = tuple(map(int, np.unravel_index(heat.argmax(), heat.shape)))
        self.part = figure.scene.part("place", prod(map(len, starts)))
        self.along = self.part.index.unravel(list(map(len, starts)))
        self.picture = _over(figure, heat, under, self.peak)
        self.point_at(self.picture)
        self.key = (f"{FOR}00", FOR) if is_signal(heat.shape) else _key(under)
        if heat.min() < 0:
            figure.scene.explain("fill", "lowers the score", AGAINST)

    def working(
        self, tensor: Floats, stage: int, room: Room, channels: Sequence[int] = (0,), **options: Any
    ) -> Thumbnail:
        """A tensor that the heat is made from. It has the size of a stage's maps, and moves with the heat."""
        placing = self.figure.placing(stage)
        room = (max(room[0], WORKING_WIDTH), room[1]) if placing.timeline else room
        return picture_of(tensor, room, channels, placing, follows=True, **options)

    def point_at(self, picture: Thumbnail) -> None:
        """Of anything that has the input's size."""
        place, before = table([0]), 1
        for at, firsts, n in zip(
            picture.neuron.unravel(picture.shape), self.starts, self.sizes, strict=False
        ):
            place += table(np.searchsorted(firsts, np.arange(n), "right") - 1)[at] * before
            before *= len(firsts)
        self.part.pointed_at(picture.grid, place)

    def outline(self, firsts: list[Ints], size: Sequence[int], cover: str = "") -> list[Expr]:
        """A block for each place, painted over if `cover` is a colour. The result is its first cell."""
        lasts = [
            np.minimum(each + side, n) - 1 for each, side, n in zip(firsts, size, self.sizes, strict=True)
        ]
        low, high = (
            [table(each)[at] for each, at in zip(ends, self.along, strict=True)] for ends in (firsts, lasts)
        )
        if cover and len(self.sizes) == 2:
            self.part.cover(self.picture.grid, self.picture.place(low), self.picture.place(high), cover)
        self.picture.box(self.part, low, high, table(np.unique(self.picture.slot_of.clip(0))), FIELD)
        return low

    def explain(self, top: float, meaning: str) -> None:
        self.figure.scene.explain_scale(Scale(self.key, 0, float(top or 1)), meaning)

    def cell(self, along: list[Expr]) -> Expr:
        return text("(", joined([each + self.base for each in along], ","), ")")


def heat_scale(largest: float) -> Scale:
    return Scale((f"{AGAINST}c0", "#80889918", f"{FOR}c0"), -(largest or 1), largest or 1, legend=False)


def _over(figure: ModelFigure, heat: Floats, under: Floats, peak: Shape) -> Thumbnail:
    """A signal keeps its lines, and the heat lies behind them. Anything else is tinted."""
    placing = figure.placing(0) if heat.shape == figure.stages.shape(0)[:-1] else Placing()
    if is_scan(heat.shape):
        tinted = _tinted(under, heat)
        return ScanPicture(tinted, SCAN_ROOM, None, placing, through=peak, photograph=True, follows=True)
    if not is_signal(heat.shape):
        return Thumbnail(_tinted(under, heat), ROOM, photograph=True, through=peak)
    leads, base = under.shape[-1], figure.stages.notation.base
    picture = SignalPicture(under, SIGNAL_ROOM, range(min(leads, LEADS)), placing)
    picture.name_lanes(base=base)
    picture.grid.colour = ""
    shade(picture.grid, heat.clip(-1, 1), heat_scale(1))
    if leads > LEADS:
        figure.scene.explain("none", f"The first {LEADS} of {leads} input channels are drawn.")
    return picture


def _key(under: Floats) -> tuple[str, ...]:
    """The colours of no heat and of the most, on the picture's usual grey.

    >>> _key(np.array([[0.0], [0], [1]]))
    ('#000000', '#2374bf')
    """
    ends = _tint(np.median(brightness(under).mean(axis=-1), keepdims=True).ravel(), np.array([0, 1]))
    return tuple(f"#{np.rint(255 * each).astype(np.uint8).tobytes().hex()}" for each in ends)


def _tinted(picture: Floats, heat: Floats) -> Floats:
    return _tint(brightness(picture).mean(axis=-1, keepdims=True), heat)


def _tint(grey: Floats, heat: Floats) -> Floats:
    share = abs(heat).clip(0, 1)[..., None]
    tints = map(rgb_of, (FOR, AGAINST))
    return np.asarray(grey * (0.75 - 0.5 * share) + 0.75 * share * np.where(heat[..., None] > 0, *tints))
