"""A tensor's picture, chosen by its rank: lines for a signal, a thumbnail for a map, and cuts for a scan."""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.indices import place_values
from lcnn_viz.drawing.cnn.sheets import Room
from lcnn_viz.drawing.photographs import rgb_values
from lcnn_viz.drawing.scans import Cutting, is_scan
from lcnn_viz.drawing.signals import GUTTER, is_signal, lines
from lcnn_viz.drawing.wiring import NOTHING
from lcnn_viz.lessons.explore.pictures import ABOVE, Position, Thumbnail, as_photograph
from lcnn_viz.player import CELL, Expr, Scale, table
from lcnn_viz.player.ranks import Cuts, Lines, Timeline

SIGNAL_CELLS = 1_000_000  # In the lines of one layer, unless a single one has more.
LANE = 1.25  # The least height of a layer's line.


class Placing(NamedTuple):
    """Where a tensor's cells lie: a signal's on a timeline, and a scan's so far apart."""

    timeline: Timeline | None = None
    start: float = 0
    step: float = 1
    spacing: Sequence[float] = ()


def picture_of(
    tensor: Floats,
    room: Room,
    channels: Sequence[int] | Ints | None = None,
    placing: Placing | None = None,
    *,
    follows: bool = False,
    **options: Any,
) -> Thumbnail:
    """The `options` are those of a Thumbnail. With a timeline, even a short signal is a line."""
    sizes, placing = tensor.shape[:-1], placing or Placing()
    if is_signal(sizes) or (placing.timeline and len(sizes) == 1 and sizes[0] > 1):
        return SignalPicture(tensor, room, channels, placing)
    if is_scan(sizes):
        options.pop("across", None)
        return ScanPicture(tensor, room, channels, placing, follows=follows, **options)
    return Thumbnail(tensor, room, channels, **options)


def lanes_in(height: float, length: int) -> int:
    """How many of a layer's signals to draw."""
    return max(min(int(height / LANE), SIGNAL_CELLS // length), 1)


class WholePicture(Thumbnail):
    """Its grid has every cell of the channels that it shows, so any of them can be pointed at."""

    def __init__(self, tensor: Floats, channels: Sequence[int] | Ints | None, photograph: bool) -> None:
        self.shape, self.is_flat, self.is_photograph = tensor.shape, False, photograph
        self._choose(channels)
        self.fixed = {}
        self.drawn_shape: Shape = (*self.shape[:-1], 1 if photograph else len(self.channels))

    def numbered(self, places: Shape) -> Expr:
        *along, slot = CELL.unravel(self.drawn_shape)
        steps = (at * place for at, place in zip(along, places, strict=False))
        return sum(steps, table(self.channels * places[-1])[slot])

    def _cell(self, along: Sequence[Position], slots: Position, strip_row: int) -> Position:
        *places, depth = place_values(self.drawn_shape)
        cell: Position = slots * depth
        for at, place in zip(along, places, strict=False):
            cell += at * place
        return cell


class SignalPicture(WholePicture):
    grid: Lines

    def __init__(
        self, tensor: Floats, room: Room, channels: Sequence[int] | Ints | None, placing: Placing
    ) -> None:
        super().__init__(tensor, channels, photograph=False)
        shown = tensor[:, self.channels]
        self.values, self.is_blank = table(shown), not shown.any()
        low, high = float(shown.min()), float(shown.max())
        scale = Scale((ABOVE,), min(low, 0), max(high, 0), legend=False) if low == high else None
        placed = {"start": placing.start, "step": placing.step} if placing.timeline else {"zooms": False}
        look = {"values": self.values[CELL], "scale": scale or Scale((ABOVE,), low, high, legend=False)}
        self.grid = lines("", shown, room, placing.timeline, gutter=0, **placed, **look)

    def name_lanes(self, names: Sequence[str] = (), base: int = 0) -> None:
        """By their channels' numbers, unless there are names. The only channel has its range there."""
        numbers = [str(each + base) for each in self.channels] if self.shape[-1] > 1 else []
        self.grid.names, self.grid.gutter = names or numbers, GUTTER

    def value(self, at: Sequence[Expr]) -> Expr:
        return self.values[self.cell(at)]

    def planes(self, tensor: NDArray[Any], channels: Sequence[int] | Ints) -> NDArray[Any]:
        return tensor[:, channels]


class ScanPicture(WholePicture):
    grid: Cuts

    def __init__(
        self,
        tensor: Floats,
        room: Room,
        channels: Sequence[int] | Ints | None,
        placing: Placing,
        *,
        side: int = 128,
        through: Sequence[Any] = (),
        photograph: bool = False,
        follows: bool = False,
    ) -> None:
        """One that `follows` has all its cells, so its cuts move with no help from the page."""
        super().__init__(tensor, channels, photograph)
        self.cutting = Cutting(self.drawn_shape, room, through, spacing=placing.spacing, side=side)
        if follows and not self.cutting.is_thinned:
            look = as_photograph(tensor) if photograph else self._coloured(tensor[..., self.channels])
            self.grid = self.cutting.grid("", values=look.pop("pixels")[CELL] * look.pop("unit", 1), **look)
            return
        if photograph:
            look = as_photograph(self.planes(tensor, self.channels))
        else:
            look = self._coloured(self.cutting.pixels(tensor, self.channels.tolist()))
        self.grid = self.cutting.grid("", pixels=look.pop("pixels") * look.pop("unit", 1), **look)

    def recolour(self, colours: Floats) -> None:
        self.grid.pixels, self.grid.rgb, self.grid.scale = rgb_values(colours), True, None

    def value(self, at: Sequence[Expr]) -> Expr:
        if self.cutting.is_thinned:
            return NOTHING
        return self.levels[self.cutting.pixel(at, self.slots[at[-1]])] * self.unit

    def place(self, at: Sequence[Position]) -> Position:
        """Among the `planes`."""
        return self.cutting.pixel([table([0]) + each for each in at])

    def planes(self, tensor: NDArray[Any], channels: Sequence[int] | Ints) -> NDArray[Any]:
        """The first channel's pixels, for each of these channels of any tensor with maps of its size."""
        count = sum(prod(cut[-2:]) for cut in self.cutting.cuts if cut.channel == 0)
        return np.stack(
            [self.cutting.pixels(tensor, [k] * self.drawn_shape[-1])[:count] for k in channels], 1
        )
