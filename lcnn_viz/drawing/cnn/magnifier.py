"""The numbers around one cell of any level, for maps that are drawn too small to carry them."""

from math import ceil, prod

from lcnn_viz.core.arrays import Floats
from lcnn_viz.drawing.cnn.diagram import SOFT
from lcnn_viz.drawing.cnn.levels import Neurons, within
from lcnn_viz.drawing.grids import clipped
from lcnn_viz.drawing.wiring import NOTHING
from lcnn_viz.player import CELL, Expr, Grid, Marks, Scale, span, table, where
from lcnn_viz.player.expressions import Value

SIDE = 5
SHADES = table(["#e8743bb0", "#e8743b80", "#e8743b45", "#80889918", "#3f7fd945", "#3f7fd980", "#3f7fd9b0"])


def magnifier(title: str, height: float, secret: bool = False) -> Grid:
    blank = Scale(("#80889908", "#80889908"), 0, 1, legend=False)
    return Grid(
        title,
        (SIDE, SIDE),
        values=CELL * 0,
        scale=blank,
        ticks=False,
        aspect=1.75,
        zoom=height / SIDE,
        secret=secret,
    )


def magnify(
    marks: Marks, grid: Grid, lit: Neurons, shown: tuple[Floats, Expr], colours: Value | None
) -> None:
    """Around those of the `lit` neurons that lie in the first one's map."""
    values, lookup = shown
    for block in lit.level.blocks:
        rows, columns = block.shape[:2] if block.shape[1:] else (SIDE, ceil(block.shape[0] / SIDE))
        size, start = prod(block.shape[:2]), int(block.neurons.start)
        plane = within(lit.numbers.keep(lit.numbers >= 0).head(1), block.neurons) // size * size + start
        cells = lit.numbers - plane
        cells = where((cells >= 0) & (cells < size), cells, NOTHING)
        own = cells.keep(cells >= 0)
        first, last = own.head(1), own[own.size - 1]
        top = clipped((first % rows + last % rows + 1) // 2 - SIDE // 2, max(rows - SIDE, 0))
        left = clipped((first // rows + last // rows + 1) // 2 - SIDE // 2, max(columns - SIDE, 0))

        slots = span(SIDE * SIDE)
        row, cell = top + slots % SIDE, top + slots % SIDE + (left + slots // SIDE) * rows
        real = (row < rows) & (cell < size)
        numbers = lookup[(plane + cell).keep(real)]
        shades = SHADES[(numbers * (6 / float(abs(values).max() or 1)) + 7) // 2]
        marks.fill(grid, slots.keep(real), shades, numbers)

        down, across = cells % rows - top, cells // rows - left
        slot = where((down >= 0) & (down < SIDE) & (across >= 0), down + across * SIDE, NOTHING)
        marks.fill(grid, slot, SOFT if colours is None else colours, lookup[lit.numbers])
