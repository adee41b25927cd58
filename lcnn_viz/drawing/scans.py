"""From rank 3: three cuts through one cell, in true proportions, and a ruler for each further axis."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.notation import Notation
from lcnn_viz.drawing.wiring import NOTHING
from lcnn_viz.player import Expr, Label, where
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.ranks import Cut, Cuts

Room = tuple[float, float]
Box = tuple[float, float, float, float]

PLANES = ((0, 1), (0, 2), (1, 2))  # The axes that run down and across.
GAP, APART = 0.2, 0.5  # Between the cuts of a channel, and between channels.
RULER, CAPTION = 0.7, 1.0  # Their heights.
THINNEST = 0.08  # Of the longest side. A flatter scan is drawn thicker, so that it can be pointed at.


def is_scan(sizes: Sequence[int]) -> bool:
    """Whether maps of these sizes have depth. With fewer than three real axes, a picture shows them whole."""
    return sum(n > 1 for n in sizes) >= 3


class Cutting:
    """Where the cuts of a tensor lie in a room. The tensor has its channels last.

    `spacing` has a cell's sides. A cut has at most `side` pixels along an axis. With a `notation`, each has
    a caption that says where it passes.
    """

    def __init__(
        self,
        shape: Shape,
        room: Room,
        through: Sequence[int] = (),
        *,
        spacing: Sequence[float] = (),
        side: int = 256,
        notation: Notation | None = None,
    ) -> None:
        *self.sizes, self.channels = self.shape = shape
        self.through = tuple(map(int, through or [n // 2 for n in self.sizes]))
        self.side, self.notation = side, notation
        self.is_thinned = max(self.sizes) > side
        lengths = np.multiply(self.sizes[:3], spacing[:3] if len(spacing) >= 3 else 1.0)
        self.lengths: list[float] = (lengths / lengths.max()).clip(THINNEST).tolist()
        options = ((in_row, across) for in_row in (True, False) for across in range(1, self.channels + 1))
        in_row, across = max(options, key=lambda option: self._largest(room, *option))
        self.scale = max(self._largest(room, in_row, across), 0.3)
        self.cuts = list(self._placed(in_row, across))

    def grid(self, title: Value, **look: Any) -> Cuts:
        captions = list(map(self._caption, self.cuts)) if self.notation else []
        panel = Cuts(title, self.shape, cuts=self.cuts, through=self.through, texts=captions, **look)
        panel.height += CAPTION * bool(captions)  # type: ignore[assignment]
        return panel

    def pixels(self, tensor: NDArray[Any], channels: Sequence[int] = ()) -> NDArray[Any]:
        """Cut after cut, of a tensor that has these channels among others. Thinning keeps the peaks."""
        planes = []
        for cut in self.cuts:
            place = [slice(None) if k in (cut.down, cut.across) else at for k, at in enumerate(self.through)]
            plane = np.atleast_2d(tensor[*place, channels[cut.channel] if len(channels) else cut.channel])
            planes.append(_strongest(_strongest(plane, cut.rows).T, cut.columns).ravel())
        return np.concatenate(planes)

    def pixel(self, at: Sequence[Expr], channel: Expr | int = 0) -> Expr:
        """Which of the pixels shows this cell. NaN if no cut passes through it."""
        found, per_channel = NOTHING, self.cuts[: len(self.cuts) // self.channels]
        *firsts, count = accumulate((cut.rows * cut.columns for cut in per_channel), initial=0)
        for cut, first in zip(per_channel, firsts, strict=True):
            row = 0 if cut.down is None else self._run_with(at[cut.down], cut.down)
            pixel = self._run_with(at[cut.across], cut.across) * cut.rows + row + first
            for k, place in enumerate(self.through):
                pixel = pixel if k in (cut.down, cut.across) else where(at[k].equals(place), pixel, NOTHING)
            found = where(pixel >= 0, pixel, found)
        return found + channel * count

    def _run_with(self, at: Expr, axis: int) -> Expr:
        """The pixel that stands for this place on an axis."""
        size = self.sizes[axis]
        return at if size <= self.side else ((at + 1) * self.side - 1) // size

    def _tile(self, in_row: bool) -> tuple[Room, Room]:
        """One channel's width and height: the part that grows with the scale, and the part that does not."""
        heights, widths = ([self.lengths[plane[end]] for plane in PLANES] for end in (0, 1))
        caption = CAPTION * bool(self.notation)
        rulers = (len(self.sizes) - 3) * (RULER + GAP + caption)
        if in_row:
            return (sum(widths), max(heights)), (2 * GAP, caption + rulers)
        return (max(widths), sum(heights)), (0, 2 * GAP + 3 * caption + rulers)

    def _largest(self, room: Room, in_row: bool, across: int) -> float:
        """The scale at which this many channels fit side by side."""
        counts, (growing, fixed) = (across, ceil(self.channels / across)), self._tile(in_row)
        return min(((room[k] + APART) / counts[k] - APART - fixed[k]) / growing[k] for k in (0, 1))

    def _placed(self, in_row: bool, across: int) -> Iterator[Cut]:
        growing, fixed = self._tile(in_row)
        width, height = (growing[k] * self.scale + fixed[k] for k in (0, 1))
        below = GAP + CAPTION * bool(self.notation)
        for channel in range(self.channels):
            x = left = channel % across * (width + APART)
            y = floor = channel // across * (height + APART)
            for down, along in PLANES:
                box = x, y, self.lengths[along] * self.scale, self.lengths[down] * self.scale
                yield self._cut(down, along, channel, box)
                floor = max(floor, y + box[3] + below)
                x, y = (x + box[2] + GAP, y) if in_row else (x, floor)
            for n, axis in enumerate(range(3, len(self.sizes))):
                yield self._cut(None, axis, channel, (left, floor + n * (RULER + below), width, RULER))

    def _cut(self, down: int | None, across: int, channel: int, box: Box) -> Cut:
        rows = 1 if down is None else min(self.sizes[down], self.side)
        return Cut(down, across, channel, box, rows, min(self.sizes[across], self.side))

    def _caption(self, cut: Cut) -> Label:
        """Such as (·,·,12), or [11,:,:]."""
        assert self.notation
        opening, whole, closing = self.notation.pick(("(", "·", ")"), ("[", ":", "]"))
        at = [
            whole if k in (cut.down, cut.across) else str(place + self.notation.base)
            for k, place in enumerate(self.through)
        ]
        left, top, width, height = cut.box
        words = opening + ",".join(self.notation.arranged(at)) + closing
        return Label(left + width / 2, top + height + 0.55 * CAPTION, words)


def _strongest(rows: NDArray[Any], count: int) -> NDArray[Any]:
    """So many rows. Each stands for a run, and has its cells that are furthest from 0.

    >>> _strongest(np.array([[1], [-5], [2], [3]]), 2).ravel().tolist()
    [-5, 3]
    """
    if len(rows) == count:
        return rows
    starts = np.arange(count) * len(rows) // count
    low, high = np.minimum.reduceat(rows, starts), np.maximum.reduceat(rows, starts)
    return np.where(low + high.astype(np.float64) < 0, low, high)
