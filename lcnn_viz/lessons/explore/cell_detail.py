"""A chosen cell: the map that it reads, its window and weights in numbers, its subtotals, and its own map."""

import numpy as np

from lcnn_viz.core.arrays import Ints
from lcnn_viz.core.words import counted, number_text, shape_text
from lcnn_viz.drawing.cnn.diagram import WINNER
from lcnn_viz.drawing.grids import coordinates, product
from lcnn_viz.lessons.explore.cell_words import tell_backward, tell_forward
from lcnn_viz.lessons.explore.figure import DETAIL, ModelFigure
from lcnn_viz.lessons.explore.pictures import bars, centred, numbers
from lcnn_viz.lessons.explore.pointing import FIELD
from lcnn_viz.lessons.explore.sums import Sum
from lcnn_viz.nn.explaining import Form, Peers
from lcnn_viz.player import CELL, Grid, Part, Texture, strong, table, text, where
from lcnn_viz.player.scene import Row

MAP, WINDOW, BARS = (DETAIL, DETAIL), (12.0, DETAIL), (8.5, DETAIL)
MOST_BARS, MOST_PEER_MAPS = 6, 32


def cell_detail(figure: ModelFigure, cell: Sum) -> Row:
    (tell_backward if figure.backward else tell_forward)(figure, cell)
    stages, chosen = figure.stages, cell.chain[0]
    channel = stages.channel_of(chosen)
    which = "" if stages.is_flat(chosen.stage) else f", channel {channel + stages.notation.base}"
    whole = figure.picture(chosen.stage, MAP, [channel]).titled(
        "its map" if which else "its layer", f"layer {chosen.stage}{which}"
    )
    whole.colour_bar = True
    if not len(cell.terms):
        return [whole]
    window = cell.window()
    part = figure.scene.part("edge", window.size)
    peers = None if figure.backward else cell.layer.peers
    far = _peers(figure, cell, peers) if peers else _far_map(figure, cell, window, part)
    working, bias = [*far, *_window(figure, cell, window, part)], _bias(figure, cell)
    if cell.adds_up and (len(cell.maps) > 1 or bias is not None):
        working += ["=", _subtotals(figure, cell, bias)]
    return centred([whole, "←", *working[::-1]] if figure.backward else [*working, "→", whole])


def _bias(figure: ModelFigure, cell: Sum) -> float | None:
    if figure.backward or not cell.adds_up:
        return None
    stage = figure.run.forward.stages[cell.neuron.stage - 1]
    equation = stage.layer.equation(stage, np.array([cell.neuron.number]))
    return float(equation.numbers["bias"][0]) if equation and "bias" in equation.numbers else None


def _far_map(figure: ModelFigure, cell: Sum, window: Ints, part: Part) -> Row:
    """The whole map at the far ends of the open subtotal's edges, with those ends outlined."""
    stage, channel = cell.maps[cell.open]
    ends = cell.terms.ends[window.ravel(order="F")]
    if figure.stages.is_flat(stage) or ends.max() < 0:
        return []
    picture = figure.picture(stage, MAP, [channel])
    picture.grid.colour_bar = True
    *along, _ = np.unravel_index(ends[ends >= 0], figure.stages.shape(stage), order="F")
    low, high = ([int(end(each)) for each in along] for end in (np.min, np.max))
    picture.box(figure.scene.always, low, high, 0, FIELD)
    picture.ring(part, (end := table(ends)[part.index]).keep(end >= 0).unravel(picture.shape))
    note = f"{f'layer {stage}' if stage else 'input'}, channel {channel + figure.stages.notation.base}"
    title = "the skip" if stage in cell.skips else "it feeds" if figure.backward else "it reads"
    return [picture.titled(title, note), "←" if figure.backward else "→"]


def _peers(figure: ModelFigure, cell: Sum, peers: Peers) -> Row:
    """The cells that give a norm its mean and its variance, outlined in their maps."""
    stage, members = cell.maps[0].stage, peers.members[peers.sets[cell.neuron.number]]
    *along, channels = np.unravel_index(members, figure.stages.shape(stage), order="F")
    shown = np.unique(channels)[:MOST_PEER_MAPS]
    picture = figure.picture(stage, WINDOW, shown)
    if picture.is_flat:
        figure.scene.always.ring(picture.grid, table(members), FIELD)
    else:
        low, high = ([int(end(each)) for each in along] for end in (np.min, np.max))
        picture.box(figure.scene.always, low, high, table(picture.slot_of[shown]), FIELD)
    some = f", {len(shown)} of their maps" if not picture.is_flat and channels.max() > shown[-1] else ""
    return [picture.titled("mean and variance", f"of {counted(len(members), 'marked cell')}{some}"), "→"]


def _window(figure: ModelFigure, cell: Sum, window: Ints, part: Part) -> Row:
    stages, stage, terms = figure.stages, cell.maps[cell.open].stage, cell.terms.keep(window.ravel(order="F"))
    title = "gradients" if figure.backward else "window" if window.ndim > 1 and window.size > 1 else "inputs"
    values = numbers(title, cell.terms.carried[window], WINDOW)
    values.note = f"{shape_text(window.shape)}, click to follow"
    ends, grids = table(terms.ends), [values]
    if (terms.ends < 0).any():
        values.textures = (ends[CELL] < 0) * Texture.DOTTED
        figure.scene.explain("dotted", "padding")
    if cell.adds_up or cell.layer.form is Form.OPAQUE:
        is_filter = cell.filter_window and cell.layer.parameter_count
        title = "filter" if is_filter else "weights" if cell.adds_up else "slopes"
        grids.append(numbers(title, cell.terms.slopes[window], WINDOW))
        grids[1].note = cell.map_name(cell.open)
    elif cell.layer.form is Form.MAXIMUM:
        figure.scene.always.ring(values, int(terms.slopes.argmax()), WINNER)
        figure.scene.explain("ring", "the winner", WINNER)
    for grid in grids:
        part.pointed_at(grid)
        part.ring(grid, part.index)
    end, value, slope = (table(each)[part.index] for each in (terms.ends, terms.carried, terms.slopes))
    name = text(
        stages.name(stage), ", cell ", coordinates(end, stages.shape(stage), notation=stages.notation)
    )
    if cell.adds_up:
        term = text(product(value, slope), " = ", table(terms.products)[part.index])
    else:
        term = text(value, ". Its edge has the slope ", slope)
    part.say(strong(where(end < 0, "Padding", name)), ": ", term, ".")
    part.say("Click it, or press Enter, to go to that cell.", when=end >= 0)
    return [values, "×", grids[1]] if cell.adds_up else grids


def _subtotals(figure: ModelFigure, cell: Sum, bias: float | None) -> Grid:
    """One for each map at the far ends. A click writes that one out."""
    count, scene = len(cell.maps), figure.scene
    names = [cell.map_name(n) for n in range(count)]
    if count > MOST_BARS:
        grid = numbers("subtotals", cell.subtotals, BARS)
    elif bias is None:
        grid = bars("subtotals", names, cell.subtotals, BARS)
    else:
        grid = bars("subtotals", [*names, "bias"], np.append(cell.subtotals, bias), BARS)
    grid.note = f"of {counted(len(cell.terms), 'product')}"
    scene.always.ring(grid, cell.open, FIELD)
    part = scene.part("subtotal", count)
    part.pointed_at(grid)
    part.ring(grid, part.index)
    subtotal = table(cell.subtotals)[part.index]
    part.say(strong("The subtotal of ", table(names)[part.index]), " is ", subtotal, ".")
    part.say("Click it, or press Enter, to see its products.")
    if bias is not None and count <= MOST_BARS:
        part = scene.part("bias", 1, "the bias")
        part.pointed_at(grid, CELL - count)
        part.ring(grid, count)
        part.say(
            strong("The bias"), f" is {number_text(bias)}. It reads no cell: it is added whatever the input."
        )
    return grid
