"""A tensor as a small 8-bit picture that knows which of the tensor's cells each of its own stands for."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, floor, log10, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.indices import place_values
from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.cnn.sheets import Room, sheet
from lcnn_viz.drawing.photographs import GREY, picture_scale, rgb_values
from lcnn_viz.drawing.style import SIGNED
from lcnn_viz.drawing.wiring import NOTHING
from lcnn_viz.player import CELL, Expr, Grid, Marks, Scale, table, where
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.scene import Row

Position = Expr | int  # On one axis, from 0.

LEVELS = 127  # On each side of 0.
BELOW, NEAR_ZERO, ABOVE = "#f0641a", "#80889924", "#1f74f0"
STRIP = 3  # A signal is a strip of this many equal rows.


class Thumbnail:
    """Some channels of a tensor that has them last. It keeps at most `side` cells of an axis, evenly spaced.

    Above rank 2 it is the slice through the cell `through`, along the two longest axes. A `photograph`
    is one picture in its own colours.
    """

    def __init__(
        self,
        tensor: Floats,
        room: Room,
        channels: Sequence[int] | Ints | None = None,
        *,
        side: int = 112,
        through: Sequence[Any] = (),
        photograph: bool = False,
        across: int | None = None,
    ) -> None:
        self.shape = tensor.shape
        *sizes, count = self.shape
        self.is_flat, self.is_photograph = prod(sizes) == 1 and not photograph, photograph
        self._choose(channels)
        self.axes = sorted(sorted(range(len(sizes)), key=lambda axis: -sizes[axis])[:2])
        self.steps = [ceil(sizes[axis] / (side if len(sizes) > 1 else 4 * side)) for axis in self.axes]
        self.fixed = {k: through[k] if through else n // 2 for k, n in enumerate(sizes) if k not in self.axes}
        if self.is_flat:
            self.grid = sheet("", (count,), 1, room, aspect=1, **_by_cell(self._coloured(tensor.ravel())))
            return
        shown = self.planes(tensor, self.channels)
        self.rows, self.columns = shown.shape[:2]
        look = _by_cell(as_photograph(shown) if photograph else self._coloured(shown))
        self.grid = self._laid_out(1 if photograph else len(self.channels), room, across, look)
        self.grid.ruled = not photograph and len(self.channels) == 1

    def _choose(self, channels: Sequence[int] | Ints | None) -> None:
        count = self.shape[-1]
        self.channels = np.arange(count) if channels is None or self.is_flat else np.array(channels)
        self.slot_of = np.full(count, -1)  # Which of the picture's maps each channel is. Negative if none.
        self.slot_of[self.channels] = 0 if self.is_photograph else np.arange(len(self.channels))
        self.slots = table(self.slot_of)

    def recolour(self, colours: Floats) -> None:
        """Give each pixel of the `planes` its red, green and blue."""
        self.grid.values, self.grid.rgb, self.grid.scale = rgb_values(colours)[CELL], True, None

    def titled(self, title: Value, *notes: str) -> Grid:
        self.grid.title, self.grid.note = title, "\n".join(filter(None, notes))
        return self.grid

    @property
    def neuron(self) -> Expr:
        """The tensor's 0-based cell at the picture's CELL."""
        return self.numbered(place_values(self.shape))

    def numbered(self, places: Shape) -> Expr:
        """The same, if a step along each axis moves a cell's number by so many places."""
        if self.is_flat:
            return CELL
        *along, slot = CELL.unravel((self.rows, self.columns, len(self.channels)))
        first = table(self.channels * places[-1] + sum(at * places[k] for k, at in self.fixed.items()))[slot]
        drawn = zip(along[-len(self.axes) :], self.axes, self.steps, strict=True)
        return sum((at * (step * places[axis]) for at, axis, step in drawn), first)

    def cell(self, at: Sequence[Position]) -> Position:
        """Where the tensor's cell is in the picture, or the nearest to it. Negative if nowhere."""
        return at[-1] if self.is_flat else self._cell(at, self.slots[at[-1]], 0)

    def value(self, at: Sequence[Expr]) -> Expr:
        """To the picture's precision. NaN if the picture leaves the cell out."""
        value = self.levels[self.cell(at)] * self.unit
        for axis, step in () if self.is_flat else zip(self.axes, self.steps, strict=True):
            value = where(at[axis] % step, NOTHING, value) if step > 1 else value
        for axis, place in () if self.is_flat else self.fixed.items():
            value = where(at[axis].equals(place), value, NOTHING)
        return value

    def box(
        self, marks: Marks, low: Sequence[Position], high: Sequence[Position], slots: Position, colour: str
    ) -> None:
        marks.box(self.grid, self._cell(low, slots, 0), self._cell(high, slots, STRIP - 1), colour or None)

    def ring(self, marks: Marks, at: Sequence[Position], colour: str = "") -> None:
        if self.is_flat:
            marks.ring(self.grid, at[-1], colour or None)
        else:
            self.box(marks, at, at, self.slots[at[-1]], colour)

    def middle(self, low: Sequence[Expr], high: Sequence[Expr], slots: Expr) -> Position:
        return self._cell([(a + b) // 2 for a, b in zip(low, high, strict=True)], slots, STRIP // 2)

    def _cell(self, along: Sequence[Position], slots: Position, strip_row: int) -> Position:
        *row, column = (along[axis] // step for axis, step in zip(self.axes, self.steps, strict=True))
        cell: Position = slots * (self.rows * self.columns) + column * self.rows
        return cell + (row[0] if row else strip_row)

    def place(self, at: Sequence[Position]) -> Position:
        """Where a cell of any channel lies in the picture's first map."""
        return self._cell(at, 0, 0)

    def planes(self, tensor: NDArray[Any], channels: Sequence[int] | Ints) -> NDArray[Any]:
        """The cells that the picture keeps, of any tensor with maps of its size."""
        steps = dict(zip(self.axes, self.steps, strict=True))
        kept = (self.fixed.get(k, slice(None, None, steps.get(k))) for k in range(tensor.ndim - 1))
        planes = tensor[*kept][..., channels]
        return planes if len(self.axes) > 1 else np.repeat(planes[None], STRIP, axis=0)

    def _coloured(self, values: Floats) -> dict[str, Any]:
        """A few extreme cells do not set the scale, or all the others would be pale."""
        self.unit = _round_step(float(abs(values).max()) / LEVELS)
        levels = np.rint(values.astype(np.float64) / self.unit).astype(np.int8)
        self.levels = table(levels)
        up_to = np.bincount(abs(levels).ravel("K"), minlength=2)[1:].cumsum()  # Cells, by their level from 1.
        strong = self.unit * (1 + int(np.searchsorted(up_to, 0.98 * up_to[-1])))
        self.is_blank = not levels.any()
        scale = value_scale(-strong if levels.min() < 0 else max(float(values.min()), 0), strong)
        return {"pixels": self.levels, "unit": self.unit, "scale": scale}

    def _laid_out(self, count: int, room: Room, across: int | None, look: dict[str, Any]) -> Grid:
        plane, is_strip = (self.rows, self.columns), len(self.axes) == 1
        if not is_strip and not across:
            return sheet("", plane, count, room, **look)
        across, gap = across or 1, 1 if is_strip else ceil(min(plane) / 10)
        grid = Grid(
            "", (*plane, count), slices_across=across, slice_gap=gap, slice_prefix=None, ticks=False, **look
        )
        grid.zoom = min(room[1] / grid.height, 0.5 if is_strip else min(room[0] / grid.width, 1.7))
        grid.aspect = room[0] / grid.width / grid.zoom if is_strip else 1
        return grid


def value_scale(low: float, high: float) -> Scale:
    """Orange below 0 and blue above, to two digits. It starts at 0, unless all the values are far above it.

    >>> scales = value_scale(-1, 2.34), value_scale(0.1, 2), value_scale(0.457, 0.5)
    >>> [(each.low, each.high) for each in scales]
    [(-2.3, 2.3), (0, 2.0), (0.45, 0.5)]
    """
    end = float(f"{max(-low, high):.2g}")
    if low < 0:
        return Scale((BELOW, NEAR_ZERO, ABOVE), -end, end, legend=False)
    digit = 10.0 ** (floor(log10(end)) - 1) if end else 1
    start = float(f"{floor(low / digit) * digit:.2g}")
    return Scale((NEAR_ZERO, ABOVE), start if end / 4 < start < end else 0, end, legend=False)


def rgb_of(colour: str) -> Floats:
    return np.frombuffer(bytes.fromhex(colour[1:7]), np.uint8) / 255


def bars(title: Value, names: Sequence[str], values: Floats, room: Room, share: bool = False) -> Grid:
    """With `share`, the values are probabilities. The names stay text."""
    said = map(percent, values) if share else (number_text(float(value), 3) for value in values)
    low, high = (0, 1) if share else (min(float(values.min()), 0), max(float(values.max()), 0))
    zoom = min(room[1] / len(names), 1.7)
    return Grid(
        title,
        (len(names),),
        column=True,
        bars=True,
        values=table(values)[CELL],
        labels=table([f"{name}\n{value}" for name, value in zip(names, said, strict=True)])[CELL],
        scale=Scale(SIGNED, low, high if high > low else 1, legend=False),
        ticks=False,
        zoom=zoom,
        aspect=room[0] / zoom,
    )


def numbers(title: Value, values: Floats, room: Room) -> Grid:
    """A few values, exactly, with their digits wherever there is room for them."""
    exact, widening = table(values)[CELL], 1.45 if values.size <= 64 else 1
    signal = values.ndim == 1 and values.size <= 5
    shape = (1, values.size) if signal else values.shape
    largest = float(abs(values).max()) or 1
    look = {"values": exact, "labels": exact, "scale": Scale(SIGNED, -largest, largest, legend=False)}
    if len(shape) == 1:
        return sheet(title, shape, 1, room, aspect=widening, **look)
    return replace(sheet(title, shape, 1, (room[0] / widening, room[1]), **look), aspect=widening)


def centred(row: Row) -> Row:
    for grid in row:
        if isinstance(grid, Grid):
            grid.centred = True
    return row


def percent(share: float) -> str:
    """Only a certainty is 100%, and only nothing is 0%.

    >>> [percent(each) for each in (0.5, 0.9934, 0.99999, 0.004, 1e-9)]
    ['50%', '99.3%', '>99.9%', '0.4%', '<0.1%']
    """
    if not 0.001 <= share <= 0.999:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.0%}" if 0.1 <= share <= 0.9 else f"{share:.1%}"


def peaks_of(tensor: Floats) -> Floats:
    """How active each channel is."""
    return np.asarray(abs(tensor).max(axis=tuple(range(tensor.ndim - 1))))


def spreads_of(tensor: Floats) -> Floats:
    """How much each channel varies, less for one that is far from 0 all over. A few thousand cells tell."""
    # Padding marks the border even of a map that shows nothing else, so that is left out.
    inner = tensor[tuple(slice(n // 8, n - n // 8) for n in tensor.shape[:-1])]
    maps = inner.reshape(-1, tensor.shape[-1], order="F")
    sample = maps[:: len(maps) // 4000 | 1].astype(np.float64)
    varying = sample.var(axis=0) / np.square(sample).mean(axis=0).clip(1e-300)  # From 0 to 1.
    return np.asarray(sample.std(axis=0) * varying**2)


def highest(peaks: Floats, count: int, wanted: Sequence[Any] = ()) -> Ints:
    """The channels with the highest peaks, in order. Those that are `wanted` come in any case."""
    ranks = -peaks
    ranks[list(wanted)] = -np.inf
    return np.sort(np.argsort(ranks, kind="stable")[:count])


def brightness(picture: Floats) -> Floats:
    """From 0 to 1. A wider range is squeezed in."""
    scale = picture_scale(picture)
    return (picture - scale.low) / (scale.high - scale.low)


def as_photograph(planes: Floats) -> dict[str, Any]:
    if planes.shape[-1] > 1:
        return {"pixels": rgb_values(planes), "rgb": True}
    return {"pixels": table(np.rint(255 * brightness(planes))), "scale": Scale(GREY, 0, 255, False)}


def _by_cell(look: dict[str, Any]) -> dict[str, Any]:
    """For a Grid that has a pixel for each of its cells."""
    return {"values": look.pop("pixels")[CELL] * look.pop("unit", 1), **look}


def _round_step(least: float) -> float:
    """One digit, so that its multiples read well."""
    power = 10.0 ** floor(log10(least)) if least > 1e-300 else 1
    return max(ceil(least / power), 1) * power
