"""The numbers around one cell of any level, for maps that are drawn too small to carry them."""

from math import ceil, prod

from lcnn_viz.core.arrays import Floats
from lcnn_viz.drawing.cnn.diagram import SOFT, in_small_units
from lcnn_viz.drawing.cnn.levels import Neurons, within
from lcnn_viz.drawing.grids import clipped
from lcnn_viz.drawing.wiring import NOTHING
from lcnn_viz.player import Expr, Grid, Marks, Scale, span, table, where
from lcnn_viz.player.expressions import Value

SIDE = 5
UNIT = SIDE * SIDE + SIDE // 2  # The cell for a power of ten: halfway down one more column.
CLEAR = "#00000000"
SHADES = table(["#e8743bb0", "#e8743b80", "#e8743b45", "#80889918", "#3f7fd945", "#3f7fd980", "#3f7fd9b0"])


def magnifier(title: str, height: float, scaled: bool, secret: bool) -> Grid:
    """If `scaled`, small numbers are written as whole ones, with their power of ten beside them."""
    blank = Scale((CLEAR, CLEAR), 0, 1, legend=False)
    return Grid(
        title,
        (SIDE, SIDE + scaled),
        values=table([0]),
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
    largest = abs(values).max(keepdims=True)

    def written(numbers: Expr) -> tuple[Expr, str]:
        return (in_small_units(largest, numbers) if grid.shape[1] > SIDE else None) or (numbers, "")

    lit_labels, unit = written(lookup[lit.numbers])
    if unit:
        marks.fill(grid, UNIT, CLEAR, unit)
    for block in lit.level.blocks:
        rows, columns = block.shape[:2] if len(block.shape) > 1 else (SIDE, ceil(block.shape[0] / SIDE))
        size, start = prod(block.shape[:2]), int(block.neurons.start)
        plane = within(lit.numbers.keep(lit.numbers >= 0).head(1), block.neurons) // size * size + start
        cells = lit.numbers - plane
        cells = where((cells >= 0) & (cells < size), cells, NOTHING)
        present = cells.keep(cells >= 0)
        first, last = present.head(1), present[present.size - 1]
        top = clipped((first % rows + last % rows + 1) // 2 - SIDE // 2, max(rows - SIDE, 0))
        left = clipped((first // rows + last // rows + 1) // 2 - SIDE // 2, max(columns - SIDE, 0))

        slots = span(SIDE * SIDE)
        row, cell = top + slots % SIDE, top + slots % SIDE + (left + slots // SIDE) * rows
        real = (row < rows) & (cell < size)
        numbers = lookup[(plane + cell).keep(real)]
        end = largest.item() or 1  # One over it may overflow.
        shades = SHADES[(numbers * 6 + 7 * end) // (2 * end)]
        marks.fill(grid, slots.keep(real), shades, written(numbers)[0])

        down, across = cells % rows - top, cells // rows - left
        inside = (down >= 0) & (down < SIDE) & (across >= 0) & (across < SIDE)
        slot = where(inside, down + across * SIDE, NOTHING)
        marks.fill(grid, slot, SOFT if colours is None else colours, lit_labels)
