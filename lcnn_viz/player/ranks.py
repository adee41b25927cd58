"""Grids for tensors with too many cells to number: lines at rank 1, and cuts from rank 3.

Their last axis is the channels. They are marked and pointed at by their cells, like any other Grid.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from lcnn_viz.core.arrays import Shape
from lcnn_viz.player.expressions import Expr
from lcnn_viz.player.panels import Grid, Plot, Scale

THINNING = 4  # Each of a signal's levels is this much shorter than the last; web/signals.js has it too.


class Timeline(NamedTuple):
    """The axis that signals share. With a `unit`, its ticks are times, and else the samples' numbers."""

    length: int
    interval: float = 1  # From one sample to the next.
    unit: str = ""
    opens_on: tuple[float, float] = (0, 1)  # The stretch that is on show at first, as shares of the whole.


@dataclass(eq=False)
class Lines(Grid):
    """Length × channels, each channel a line in a lane of its own.

    A lane spans the `scale`, or without one whatever is on show. `thinned` has ever shorter copies of
    `values`, and the player draws the longest that suits the zoom. `shades` is one such series, which
    colours the background.
    """

    _: KW_ONLY
    room: tuple[float, float]
    timeline: Timeline
    start: float = 0  # Cell t covers the timeline from start + t·step, for one step.
    step: float = 1
    thinned: Sequence[Expr] = ()
    shades: Sequence[Expr] = ()
    shade_scale: Scale | None = None
    names: Sequence[str] = ()  # Of the lanes. A single lane has its range in their place.
    gutter: float = 0  # The room for those, in ems.
    colour: str = "#3f7fd9"  # If empty, the ink's.
    zooms: bool = True
    slice_prefix: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.width, self.height = self.room  # type: ignore[assignment]


@dataclass(eq=False)
class WidePlot(Plot):
    """A graph that may be too wide to read. It is zoomed and panned as a signal is."""

    _: KW_ONLY
    zooms: bool = True


class Cut(NamedTuple):
    """One channel's cells along two axes, or for a ruler along one. It is drawn as rows × columns pixels."""

    down: int | None
    across: int
    channel: int
    box: tuple[float, float, float, float]  # Left, top, width and height.
    rows: int
    columns: int


@dataclass(eq=False)
class Cuts(Grid):
    """A tensor of rank 3 or more, seen in cuts that all pass `through` one place.

    `pixels` has their colours, cut after cut. Without it they come from `values`, and the cuts follow the
    selection. A box shows in every cut, even in one that misses it.
    """

    _: KW_ONLY
    cuts: Sequence[Cut]
    through: Shape
    pixels: Expr | None = None
    ticks: bool = False
    slice_prefix: str | None = None

    def __post_init__(self) -> None:
        self.view, self.first, self.slices = self.shape, self.first or (1,) * len(self.shape), [(0, 0)]
        self.width = max(cut.box[0] + cut.box[2] for cut in self.cuts)  # type: ignore[assignment]
        self.height = max(cut.box[1] + cut.box[3] for cut in self.cuts)  # type: ignore[assignment]
