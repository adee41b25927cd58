"""One filter's index table, start[window] + offset[filter cell], as look-ups that the player can follow."""

from collections.abc import Sequence
from functools import cached_property, reduce
from operator import and_, mul

import numpy as np

from lcnn_viz.core.filters import PlacedFilter
from lcnn_viz.core.indices import place_values
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.drawing.grids import clipped, coordinates, places_among, ravel
from lcnn_viz.drawing.style import FILTER_COLOURS, colour_numbers
from lcnn_viz.player import Address, Expr, span, table, where

NOTHING = table([])[0]  # No cell: an entry that a table lacks is NaN.


class Wiring:
    """All is 0-based. A "spot" is a cell of the padded input, a "tap" a filter cell, a "neuron" a sop.

    Indices are always those of Lemma 2. The notation orders the lists, and the panels take it from here.
    """

    def __init__(
        self, placed: PlacedFilter, among: Sequence[PlacedFilter] = (), notation: Notation = PAPER
    ) -> None:
        """`among` is all the filters of a scene that shows several, since they share out the colours."""
        self.placed, self.windows, self.notation = placed, placed.windows, notation
        self.omega = table(placed.values)
        filters = list(among or [placed])
        earlier = sum(each.values.size for each in filters[: filters.index(placed)])
        numbers = colour_numbers(*(each.values for each in filters))
        self.colour_numbers = table(numbers[earlier : earlier + placed.values.size])
        self.colours = table(FILTER_COLOURS)[self.colour_numbers]
        self.input_holes = table([0]) if placed.input_holes is None else table(placed.input_holes)
        taps = notation.index(np.flatnonzero(~notation.flat(placed.holes)), placed.holes.shape)
        self.taps = table(taps)  # The filter cells that are not holes.
        self.offsets = table(self.windows.offsets)
        self.ties = table(placed.ties)
        self.padded_by = tuple(before for before, _ in self.windows.padding)  # At each axis's start.
        self.first = tuple(1 - before for before in self.padded_by)  # The coordinates of spot 0.
        self.address = Address(
            self.windows.counts, None if placed.chosen is None else placed.kept, notation=notation
        )

    def window_of(self, neuron: Expr) -> Expr:
        return neuron if self.placed.chosen is None else self._kept[neuron]

    def neuron_of(self, window: Expr) -> Expr:
        """Negative for a window that is not chosen."""
        return window if self.placed.chosen is None else self._neurons[window]

    def window_text(self, window: Expr) -> Expr:
        return coordinates(window, self.windows.counts, notation=self.notation)

    def spot_text(self, spot: Expr) -> Expr:
        """Its coordinates in the input. Those of padding lie outside."""
        return coordinates(spot, self.windows.padded_shape, self.first, self.notation)

    def firsts(self, window: Expr) -> list[Expr]:
        """Where the window starts on each axis of the padded input."""
        steps = zip(window.unravel(self.windows.counts), self.windows.stride, strict=True)
        return [along * stride for along, stride in steps]

    def start(self, window: Expr) -> Expr:
        return ravel(self.firsts(window), self.windows.padded_shape)

    def corners(self, window: Expr) -> tuple[Expr, Expr]:
        """The window's first spot and its last."""
        start = self.start(window)
        return start, start + int(self.windows.offsets[-1])

    def nearest(self, k: int, position: Expr) -> Expr:
        """The window, along axis k, whose middle is nearest this position."""
        stride, last = max(self.windows.stride[k], 1), self.windows.counts[k] - 1
        nearest = (position * 2 + (stride + 1 - self.windows.extent[k])) // (2 * stride)
        return clipped(nearest, last)

    def spots(self, window: Expr, taps: Expr) -> Expr:
        """The spots that these filter cells read in this window."""
        return self.start(window) + self.offsets[taps]

    def is_hole(self, cell: Expr) -> Expr:
        """Whether these input cells are holes."""
        return self.input_holes if self.placed.input_holes is None else self.input_holes[cell].equals(1)

    def taps_in(self, window: Expr) -> Expr:
        """The filter cells that multiply something in this window: not holes, and not over one."""
        return self.taps.keep(~self.is_hole(self.cell_at(self.spots(window, self.taps))))

    def window_reading(self, spot: Expr, tap: Expr) -> Expr:
        """The chosen window in which this filter cell reads this spot, or NaN."""
        windows, start = self.windows, spot - self.offsets[tap]
        # The window that starts at or just before there, which counts only if it starts exactly there.
        steps = zip(start.unravel(windows.padded_shape), windows.stride, strict=True)
        guess = ravel([along // max(stride, 1) for along, stride in steps], windows.counts)
        found = self.start(guess).equals(start) & (guess < windows.size) & (self.neuron_of(guess) >= 0)
        return where(found & ~self.is_hole(self.cell_at(spot)), guess, NOTHING)

    def readers(self, spot: Expr) -> tuple[Expr, Expr]:
        """The windows that read one spot, in order, and the filter cell that does so in each."""
        # The earliest window reaches it with its last tap, so go through them backwards.
        taps = self.taps[self.taps.size - 1 - span(self.taps.size)]
        windows = self.window_reading(spot, taps)
        return windows.keep(windows >= 0), taps.keep(windows >= 0)

    def readers_of(self, cell: Expr) -> tuple[Expr, Expr]:
        """The same for an input cell."""
        return self.readers(self.spot_of(cell))

    def cell_at(self, spot: Expr) -> Expr:
        """The input cell at each spot, or NaN on padding."""
        windows = self.windows
        if windows.padded_shape == windows.shape:
            return spot
        axes = [
            along - before
            for along, before in zip(spot.unravel(windows.padded_shape), self.padded_by, strict=True)
        ]
        inside = reduce(
            and_, [(along >= 0) & (along < n) for along, n in zip(axes, windows.shape, strict=True)]
        )
        return where(inside, ravel(axes, windows.shape), NOTHING)

    def spot_of(self, cell: Expr) -> Expr:
        windows = self.windows
        corner = sum(map(mul, self.padded_by, place_values(windows.padded_shape)))  # The spot of cell 0.
        return ravel(cell.unravel(windows.shape), windows.padded_shape) + corner

    @cached_property
    def _kept(self) -> Expr:
        return table(self.placed.kept)

    @cached_property
    def _neurons(self) -> Expr:
        return places_among(self.placed.kept, self.windows.size)
