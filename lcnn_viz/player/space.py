"""Grids drawn as solids of cubes, which can be turned, and moved from pose to pose with a slider."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from lcnn_viz.player.expressions import Expr
from lcnn_viz.player.panels import Grid, Panel

Point = tuple[float, float, float]  # Across, down, and away from the viewer.


class Pose(NamedTuple):
    """The cube with the coordinates i lies at corner + Σ i[k]·steps[k]."""

    corner: Point
    steps: Sequence[Point]
    size: float = 1


class Solid(NamedTuple):
    """The cells that a grid has on show. With `numbers`, they end as round neurons that show those."""

    grid: Grid
    poses: Sequence[Pose]
    numbers: Expr | None = None
    last_title: str = ""  # In the last pose.


@dataclass(eq=False)
class Space(Panel):
    """Its grids are in no row of the scene. They are marked and pointed at like any others."""

    solids: Sequence[Solid]
    _: KW_ONLY
    unrolled: int = 0  # Where the slider starts, from 0 to 100.
    width: float = 24
    height: float = 12
    stretch: bool = True
