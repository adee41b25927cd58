"""The panels of a scene. Each places numbered cells; sizes are in cells, and the player picks the scale."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import IntEnum
from itertools import accumulate
from math import ceil, prod
from operator import mul
from typing import Any, Literal, NamedTuple

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.notation import Notation
from lcnn_viz.player.expressions import Expr, Value


@dataclass(frozen=True)
class Scale:
    """Evenly spaced colours from `low` to `high`. A colour with alpha ("#rrggbbaa") suits both themes."""

    colours: Sequence[str]
    low: float
    high: float
    legend: bool = True  # Its ends are written beside the note of each panel that has no `colour_bar`.


class Texture(IntEnum):
    """A pattern over a cell, so that colour is never the only cue."""

    NONE = 0
    DOTTED = 1
    STRIPED = 2
    CROSSED = 3


class Label(NamedTuple):
    x: float
    y: float
    text: str
    align: Literal["left", "center", "right"] = "center"


@dataclass(eq=False)
class Panel:
    """`values` colour the cells through `scale`; `labels` and `textures` are drawn on them.

    All three are expressions of CELL. If one uses the selection, the panel changes with it.
    """

    title: Value
    _: KW_ONLY
    note: Value = ""
    values: Expr | None = None
    scale: Scale | None = None
    colour_bar: bool = False  # Draw its scale under it, with the numbers at the ends.
    labels: Expr | None = None
    textures: Expr | None = None
    zoom: float = 1  # The size of its cells, against those of other panels.
    largest: float | None = None  # Its cells grow no taller than this many ems.
    shrinks: bool = False  # If it is too wide, it shrinks alone, and leaves the other panels as they are.
    title_beside: bool = False
    centred: bool = False  # It lies on the middle line of its row, with room below for arcs.
    secret: bool = False  # Predict hides its cells until each is revealed.
    telling: bool = False  # Its highlights give the result away, so Predict holds them back.
    brush: str = ""  # If set, strokes drawn on the panel are sent to the page under this name.
    traces: Sequence[dict[str, Any]] = ()  # Edges and curves for Plotly, in cells from the top left corner.
    texts: Sequence[Label] = ()


@dataclass(eq=False)
class Grid(Panel):
    """A tensor of any rank, drawn as labelled slices of its first two axes.

    If `view` is smaller than `shape`, that many cells show on each axis, and they follow the selection.
    """

    shape: Shape
    _: KW_ONLY
    view: Shape = ()
    column: bool = False  # Draw a vector downwards, not across.
    wraps: bool = False  # A vector goes on in further lines, where one would be too small to read.
    aspect: float = 1  # A cell's width over its height, for long labels.
    bars: bool = False  # Each cell is a bar, with its label's two lines at the left and the right.
    rgb: bool = False  # Each value is the cell's own colour: red + 256 green + 65,536 blue.
    first: Shape | None = None  # The first coordinate of each axis, as the paper counts; none means 1.
    ticks: bool = True  # Number the rows and columns.
    ruled: bool = True  # Part large cells with lines.
    count: int | None = None  # Leave out the cells from this one on: a vector wrapped into columns.
    slice_prefix: str | None = "·,·,"  # Stands for the rows and columns in a slice's label; none: no labels.
    slices_across: int | None = None  # None means as many as make a landscape picture.
    slices_down_first: bool = False
    slice_gap: int = 1
    slices: list[tuple[int, int]] = field(init=False)  # Each slice's top left corner.
    width: int = field(init=False)
    height: int = field(init=False)

    def __post_init__(self) -> None:
        self.view = self.view or self.shape
        self.first = self.first or (1,) * len(self.shape)
        vector = (self.view[0], 1) if self.column else (1, self.view[0])
        rows, columns = self.view[:2] if len(self.view) > 1 else vector
        count = prod(self.view[2:])
        pitch_x, pitch_y = columns + self.slice_gap, rows + self.slice_gap
        across = self.slices_across or min(
            _even_rows(self.view[2:]),
            key=lambda n: max(n * pitch_x * self.aspect / 2.2, ceil(count / n) * pitch_y),
        )
        down = ceil(count / across)
        places = [
            divmod(n, down) if self.slices_down_first else divmod(n, across)[::-1] for n in range(count)
        ]
        self.slices = [(x * pitch_x, y * pitch_y) for x, y in places]
        self.width, self.height = across * pitch_x - self.slice_gap, down * pitch_y - self.slice_gap

    def slice_label(self, notation: Notation) -> tuple[str, Shape, str]:
        """What comes before a slice's coordinates, their axes in the order of writing, and what follows."""
        if not self.slice_prefix:
            return "(", tuple(2 + k for k in notation.axes(len(self.shape[2:]))), ")"
        axes = tuple(k for k in notation.axes(len(self.shape)) if k > 1)
        return notation.pick((f"({self.slice_prefix}", axes, ")"), ("[", axes, ",:,:]"))


def _even_rows(slice_axes: Shape) -> list[int]:
    """The numbers of slices per row that keep each axis's slices lined up."""
    faster = accumulate(slice_axes, mul, initial=1)
    single = sum(n > 1 for n in slice_axes) == 1
    options = [
        p * c
        for p, n in zip(faster, slice_axes, strict=False)
        for c in range(1, n + 1)
        if single or not n % c
    ]
    return options or [1]


@dataclass(eq=False)
class Plot(Panel):
    """Round cells at given places, with edges between them: a graph, or the points of a chart."""

    width: float
    height: float
    _: KW_ONLY
    x: Sequence[float] = ()
    y: Sequence[float] = ()
    diameters: Sequence[float] = ()  # One per cell; 0.9 if left out.
    tails: Sequence[int] = ()  # The edges that can be pointed at. `traces` draws them.
    heads: Sequence[int] = ()
    stretch: bool = False  # Widen to fill the row.
    nearest_x: bool = False  # Pointing anywhere picks the cell nearest across, as on a chart.
