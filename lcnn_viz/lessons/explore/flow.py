"""What joins the overview's columns: which maps feed which, skip connections, and a cell's windows."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from lcnn_viz.drawing.scans import PLANES
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.folding import Column
from lcnn_viz.lessons.explore.pictures import Thumbnail
from lcnn_viz.lessons.explore.pointing import FIELD
from lcnn_viz.player import Grid, table
from lcnn_viz.player.ranks import Cuts, Lines

WIRE = "#808899"
MOST_ENDS = 8  # On each side of a gap.


def join(figure: ModelFigure, column: Column, panels: dict[int, Grid]) -> None:
    """A column with each one that it reads."""
    stage, on_show = column.stage, figure.canvas.cells
    for earlier in column.reads:
        if earlier == column.layers[0] - 1:
            tails, heads = np.array(_curves(figure, column, panels)).T
            figure.scene.always.flow(panels[earlier], table(tails), panels[stage], table(heads))
        if stage in on_show and earlier in on_show:
            cells, source, target = on_show[stage], on_show[earlier].pictures[0], on_show[stage].pictures[0]
            middles = figure.light_field(cells.part, stage, cells.at, earlier, source)
            if middles is not None and not isinstance(source.grid, Cuts):  # Three cuts have no one middle.
                cells.part.wire(source.grid, middles, target.grid, target.cell(cells.at), FIELD)


def draw_skips(figure: ModelFigure, columns: Sequence[Column], panels: dict[int, Grid]) -> None:
    """Longer ones pass under shorter ones. Beside an opened block, those of folded ones are left out."""
    places, is_open = {stage: n for n, stage in enumerate(panels)}, any(each.block for each in columns)
    skips = [
        (earlier, column.stage)
        for column in columns
        for earlier in column.reads
        if earlier != column.layers[0] - 1 or (column.has_skip and (column.block or not is_open))
    ]
    lanes: list[set[int]] = [set() for _ in skips]  # In each, the gaps that are taken.
    lane_of = {}
    for first, last in sorted(skips, key=lambda skip: places[skip[1]] - places[skip[0]]):
        gaps = set(range(places[first], places[last]))
        lane_of[first, last] = lane = next(n for n, taken in enumerate(lanes) if not taken & gaps)
        lanes[lane] |= gaps
    for (first, last), lane in lane_of.items():
        source, target = (panels[last], panels[first]) if figure.backward else (panels[first], panels[last])
        figure.scene.always.arc(source, target, (lane + 0.5) / (max(lane_of.values()) + 0.8))
        figure.scene.explain("wire", "skip connection", WIRE)


def _curves(figure: ModelFigure, column: Column, panels: dict[int, Grid]) -> list[tuple[float, float]]:
    """From each row of maps to each row that reads it. Where a map reads only its own, so do the rows."""
    earlier, stage, on_show = column.layers[0] - 1, column.stage, figure.canvas.cells
    if earlier in on_show and stage in on_show and figure.stages.keep_channels(column.layers):
        source, target = (_heights_by_channel(on_show[k].pictures[0]) for k in (earlier, stage))
        if shared := source.keys() & target.keys():
            return sorted({(source[channel], target[channel]) for channel in shared})
    return list(product(_heights(panels[earlier]), _heights(panels[stage])))


def _heights(grid: Grid) -> list[float]:
    """The middles of its rows of maps, or of some of a vector's rows."""
    if grid.count or grid.bars:
        count = grid.height if grid.bars else min(grid.height, MOST_ENDS)
        return [(n + 0.5) / count for n in range(count)]
    return sorted(set(_middles(grid)))[: 2 * MOST_ENDS]


def _middles(grid: Grid) -> list[float]:
    """The height of each of its maps."""
    if isinstance(grid, Lines):
        return [(lane + 0.5) / grid.shape[1] for lane in range(grid.shape[1])]
    if isinstance(grid, Cuts):
        second = [cut.box for cut in grid.cuts if (cut.down, cut.across) == PLANES[1]]
        return [(top + height / 2) / grid.height for _, top, _, height in second]
    return [(top + grid.view[0] / 2) / grid.height for _, top in grid.slices]


def _heights_by_channel(picture: Thumbnail) -> dict[int, float]:
    if picture.is_flat or picture.is_photograph:
        return {}
    return dict(zip(picture.channels.tolist(), _middles(picture.grid), strict=True))
