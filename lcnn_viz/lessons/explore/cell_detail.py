"""A chosen cell: the map that it reads, its window and weights in numbers, its subtotals, and its own map."""

import numpy as np

from lcnn_viz.core.arrays import Ints
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.drawing.cnn.diagram import WINNER
from lcnn_viz.drawing.grids import coordinates, product
from lcnn_viz.lessons.explore.board import DETAIL, Board
from lcnn_viz.lessons.explore.cell_words import tell_backward, tell_forward
from lcnn_viz.lessons.explore.pictures import bars, centred, numbers
from lcnn_viz.lessons.explore.pointing import FIELD
from lcnn_viz.lessons.explore.sums import Sum
from lcnn_viz.nn.edges import HAS_WINNERS
from lcnn_viz.player import CELL, Grid, Part, Texture, strong, table, text, where
from lcnn_viz.player.scene import Row

MAP, WINDOW, BARS = (DETAIL, DETAIL), (12.0, DETAIL), (8.5, DETAIL)
MOST_BARS = 6


def cell_detail(board: Board, own: Sum) -> Row:
    (tell_backward if board.backward else tell_forward)(board, own)
    stages, chosen = board.stages, own.chain[0]
    channel = stages.channel_of(chosen)
    which = "" if stages.is_flat(chosen.stage) else f", channel {channel + stages.notation.base}"
    whole = board.picture(chosen.stage, MAP, [channel]).titled(
        "its map" if which else "its layer", f"layer {chosen.stage}{which}"
    )
    if not own.products.size:
        return [whole]
    window = own.window()
    part = board.scene.part("edge", window.size)
    working = [*_far_map(board, own, window, part), *_window(board, own, window, part)]
    if own.adds_up and (own.maps[1:] or own.edges.bias is not None):
        working += ["=", _subtotals(board, own)]
    return centred([whole, "←", *working[::-1]] if board.backward else [*working, "→", whole])


def _far_map(board: Board, own: Sum, window: Ints, part: Part) -> Row:
    """The whole map at the far ends of the open subtotal's edges, with those ends outlined."""
    stage, channel = own.maps[own.open]
    ends = own.edges.ends[window.ravel(order="F")]
    if board.stages.is_flat(stage) or ends.max() < 0:
        return []
    picture = board.picture(stage, MAP, [channel])
    *along, _ = np.unravel_index(ends[ends >= 0], board.stages.shape(stage), order="F")
    low, high = ([int(end(each)) for each in along] for end in (np.min, np.max))
    picture.box(board.scene.always, low, high, 0, FIELD)
    picture.ring(part, (end := table(ends)[part.index]).keep(end >= 0).unravel(picture.shape))
    note = f"{f'layer {stage}' if stage else 'input'}, channel {channel + board.stages.notation.base}"
    return [
        picture.titled("it feeds" if board.backward else "it reads", note),
        "←" if board.backward else "→",
    ]


def _window(board: Board, own: Sum, window: Ints, part: Part) -> Row:
    stages, stage, edges = board.stages, own.maps[own.open][0], own.edges
    flat = window.ravel(order="F")
    values = numbers(
        "gradients" if board.backward else "window" if window.ndim > 1 else "inputs",
        own.carried[window],
        WINDOW,
    )
    values.note = f"{shape_text(window.shape)}, click to follow"
    ends, grids = table(edges.ends[flat]), [values]
    if (edges.ends[flat] < 0).any():
        values.textures = (ends[CELL] < 0) * Texture.DOTTED
        board.scene.explain("dotted", "padding")
    if own.adds_up:
        grids.append(numbers("filter" if edges.window else "weights", edges.weights[window], WINDOW))
        grids[1].note = own.map_name(own.open)
    elif isinstance(own.layer, HAS_WINNERS):
        board.scene.always.ring(values, int(abs(edges.weights[flat]).argmax()), WINNER)
        board.scene.explain("ring", "the winner", WINNER)
    for grid in grids:
        part.pointed_at(grid)
        part.ring(grid, part.index)
    end = ends[part.index]
    value = table(own.carried[flat])[part.index]
    weight = table(edges.weights[flat])[part.index]
    cell = text(
        stages.name(stage), ", cell ", coordinates(end, stages.shape(stage), notation=stages.notation)
    )
    term = (
        text(product(value, weight), " = ", table(own.products[flat])[part.index]) if own.adds_up else value
    )
    part.say(strong(where(end < 0, "Padding", cell)), ": ", term, ".")
    part.say("Click it, or press Enter, to go to that cell.", when=end >= 0)
    return [values, "×", grids[1]] if own.adds_up else [values]


def _subtotals(board: Board, own: Sum) -> Grid:
    """One for each map at the far ends. A click writes that one out."""
    count, bias = len(own.maps), own.edges.bias
    names = [own.map_name(n) for n in range(count)]
    if count <= MOST_BARS:
        rows = [*zip(names, own.subtotals, strict=True), *([] if bias is None else [("bias", bias)])]
        grid = bars("subtotals", [name for name, _ in rows], np.array([value for _, value in rows]), BARS)
    else:
        grid = numbers("subtotals", own.subtotals, BARS)
    grid.note = f"of {counted(own.products.size, 'product')}"
    board.scene.always.ring(grid, own.open, FIELD)
    part = board.scene.part("subtotal", count)
    part.pointed_at(grid)
    part.ring(grid, part.index)
    part.say(
        strong("The subtotal of ", table(names)[part.index]), " is ", table(own.subtotals)[part.index], "."
    )
    part.say("Click it, or press Enter, to see its products.")
    return grid
