"""The whole network in one row: maps as pictures, with arrows, skip connections and the answer."""

from dataclasses import replace
from itertools import takewhile
from math import prod

from lcnn_viz.drawing.cnn.sheets import Room
from lcnn_viz.drawing.style import SIGNED
from lcnn_viz.lessons.explore.answer import answer_bars
from lcnn_viz.lessons.explore.figure import WIDTH, ModelFigure
from lcnn_viz.lessons.explore.folding import Column, columns_of
from lcnn_viz.lessons.explore.pictures import Thumbnail
from lcnn_viz.lessons.explore.pointing import FIELD, Canvas
from lcnn_viz.nn.activations import Activation
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.flatten import Flatten
from lcnn_viz.nn.layer import Cellwise
from lcnn_viz.player import Grid, Panel, verbatim

TALL, LOW = 19.0, 7.4  # Alone, and above a row of detail.
COLUMNS, ARROW = 8, 1.7
INPUT, PAD, ANSWER, VECTOR = 7.0, 10.0, 8.5, 3.0  # Widths.
HOLDS = "#12a594"
SIDES = {TALL: 56, LOW: 40}  # The most cells of a map's side that are sent.


def draw_overview(figure: ModelFigure, tall: bool, drawing: bool) -> None:
    """It holds still while one cell after another is chosen, so it is drawn once for all of them."""
    stages, chosen = figure.stages, figure.chosen
    if not chosen:
        _drawn(figure, tall, drawing)
        return
    # Only a class, or a cell that the slices of volumes must pass through, changes what it shows.
    focus = chosen if chosen.stage == stages.scores or len(stages.shape(chosen.stage)) > 3 else None
    plain = replace(figure, layer=0, chosen=focus)
    figure.canvas = figure.kept((stages.notation, focus), lambda: _drawn(plain, tall, drawing)).copy()
    _mark_column(figure, chosen)


def _mark_column(figure: ModelFigure, chosen: Neuron) -> None:
    """The cell's place in the column that it lies in, or that whole column if it does not show the map."""
    stages, always = figure.stages, figure.scene.always
    for layers, grid in figure.canvas.columns.items():
        if chosen.stage not in layers or grid.bars:
            continue
        picture = figure.cells(layers[-1]).pictures[0]
        same_maps = stages.maker(layers[-1]) == stages.maker(chosen.stage)
        if same_maps and stages.channel_of(chosen) in picture.channels:
            picture.ring(always, stages.coordinates(chosen))
        else:
            always.box(grid, 0, (grid.count or prod(grid.shape)) - 1, HOLDS)
            figure.scene.explain("ring", "where the cell lies", HOLDS)


def _drawn(figure: ModelFigure, tall: bool, drawing: bool) -> Canvas:
    stages, height = figure.stages, TALL if tall else LOW
    figure.scene.explain("fill", "above 0", SIGNED[-1])
    figure.scene.explain("fill", "below 0", SIGNED[0])
    first = _input(figure, height, tall and figure.run.given.original is not None, drawing)
    columns = columns_of(stages, figure.layer, COLUMNS - (first[0] is not first[-1] and not figure.backward))
    panels: dict[int, Grid] = {0: first[-1]}
    with_maps = sum(not stages.is_flat(each.stage) for each in columns)
    spare = WIDTH - max(each.width * each.zoom * each.aspect for each in first) - ARROW * len(columns)
    spare -= VECTOR * (len(columns) - with_maps) + (ANSWER - VECTOR) * stages.has_classes
    for column in columns:
        if column is columns[-1] and stages.has_classes:
            panels[column.stage] = answer_bars(figure, (ANSWER, height), picking=figure.backward)
        else:
            width = VECTOR if stages.is_flat(column.stage) else min(spare / with_maps, 12)
            panels[column.stage] = _maps(figure, column, (width, height))
    _line_up([first[0], *list(panels.values())[1:]])
    row: list[Panel | list[Grid] | str] = [first]
    for column in columns:
        follows = column.layers[0] - 1 in column.reads
        row += [("←" if figure.backward else "→") if follows else "", panels[column.stage]]
        _join(figure, column, panels)
    if figure.run.given.is_empty:
        for column in columns[:-1]:
            figure.scene.always.veil(panels[column.stage])
    figure.canvas.columns = {column.layers: panels[column.stage] for column in columns}
    figure.scene.rows, figure.scene.actions = [row], {"clear": "Clear"} if drawing and tall else {}
    return figure.canvas


def _input(figure: ModelFigure, height: float, with_original: bool, drawing: bool) -> list[Grid]:
    """Above it, what it was made from, or its own gradient."""
    given, stages = figure.run.given, figure.stages
    size, halves = stages.notation.shape(stages.shape(0)), height == TALL and figure.backward
    room = (INPUT - 1.5, INPUT - 1.5) if with_original else (INPUT, min(INPUT, height))
    looks = figure.run.inputs.takes_pictures or (given.picture.ndim > 2 and given.picture.shape[-1] == 1)
    channels = range(min(given.picture.shape[-1], 8))
    if figure.backward and not halves:
        figure.canvas.input = figure.picture(0, room, [0])
        return [figure.canvas.input.titled("∂ input", size, _first_only(figure))]
    seen = figure.canvas.input = Thumbnail(
        given.picture, room, channels, through=figure.through(0), photograph=looks
    )
    figure.cells(0).show_in(seen, ": about ")
    grids = [seen.titled("input", size, given.note, _slice_note(figure, seen))]
    if halves:
        grids.append(figure.picture(0, room, [0]).titled("∂ input", _first_only(figure)))
    elif with_original and given.original is not None:
        original = Thumbnail(given.original, (PAD, PAD), photograph=True)
        original.grid.brush = "stroke" if drawing else ""
        grids.insert(0, original.titled("draw here" if drawing else "your picture"))
    return grids


def _first_only(figure: ModelFigure) -> str:
    return f"channel {figure.stages.notation.base}" if figure.stages.shape(0)[-1] > 1 else ""


def _maps(figure: ModelFigure, column: Column, room: Room) -> Grid:
    """All of them if they can be made out, and else the most active."""
    stages, stage = figure.stages, column.stage
    *sizes, count = shape = stages.shape(stage)
    across, down = _tiling(sizes, count, room)
    wanted = figure.run.off.get(stage, ())[: across * down]
    channels = figure.most_active(stage, across * down, wanted)
    picture = figure.picture(
        stage, room, channels, side=SIDES[room[1]], across=across if len(channels) < count else None
    )
    some = f"top {len(channels)} of {count:,}" if len(picture.channels) < count else ""
    if some:
        figure.scene.explain("none", "top: the most active maps")
    title = ("▸ " if figure.layer in column.layers else "") + _title(figure, column)
    return picture.titled(
        verbatim(title),
        stages.notation.shape(shape),
        ", ".join(filter(None, [some, _slice_note(figure, picture)])) or _followers(figure, column),
    )


def _tiling(sizes: list[int], count: int, room: Room) -> tuple[int, int]:
    """How many maps go across and down."""
    if len(sizes) < 2:
        return 1, int(room[1] / 1.1)
    smallest = min(max(0.12 * max(sizes), 1.15), 2.0)
    across, down = (max(int(length / smallest), 1) for length in room)
    if count <= across * down:
        return across, down
    across = max(round(room[0] / (4.5 if max(sizes) > 20 and room[1] == TALL else 2.2)), 1)
    return across, max(round(room[1] * across / room[0] - 0.2), 1)


def _title(figure: ModelFigure, column: Column) -> str:
    """A block goes by the name that its layers share, if they have one."""
    stages = figure.stages
    makers = _makers(figure, column)
    if len(makers) < 2:
        return stages.short_title((makers or column.layers)[0])
    paths = [stages.network.names[k - 1].split(".")[:-1] for k in makers]
    shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))
    name = ".".join(parts[0] for parts in shared)
    return name if name[:1].isalpha() and len(name) <= 10 else f"{len(column.layers)} layers"


def _makers(figure: ModelFigure, column: Column) -> list[int]:
    return [k for k in column.layers if not isinstance(figure.stages.layer(k), Cellwise | Flatten)]


def _followers(figure: ModelFigure, column: Column) -> str:
    activated = len(_makers(figure, column)) == 1 and isinstance(
        figure.stages.layer(column.stage), Activation
    )
    return f"+ {figure.stages.title(column.stage)}" if activated else ""


def _slice_note(figure: ModelFigure, picture: Thumbnail) -> str:
    if not picture.fixed or picture.is_flat:
        return ""
    base = figure.stages.notation.base
    return "slice " + ",".join(str(at + base) for at in picture.fixed.values())


def _line_up(grids: list[Grid]) -> None:
    """With headings of one height, the pictures have one middle line."""
    notes = [str(each.note) for each in grids]
    lines = max(note.count("\n") for note in notes)
    for grid, note in zip(grids, notes, strict=True):
        grid.centred, grid.note = True, verbatim((note or " ") + "\n" * (lines - note.count("\n")))


def _join(figure: ModelFigure, column: Column, panels: dict[int, Grid]) -> None:
    """Arcs for skip connections. For the cell under the pointer, a line from each window that it reads."""
    stage, on_show = column.stage, figure.canvas.cells
    for earlier in column.reads:
        if column.has_skip or earlier != column.layers[0] - 1:
            ends = panels[earlier], panels[stage]
            figure.scene.always.arc(*ends[:: -1 if figure.backward else 1])
            figure.scene.explain("wire", "skip connection", "#808899")
        if stage in on_show and earlier in on_show:
            cells, source, own = on_show[stage], on_show[earlier].pictures[0], on_show[stage].pictures[0]
            if (middles := figure.light_field(cells.part, stage, cells.at, earlier, source)) is not None:
                cells.part.wire(source.grid, middles, own.grid, own.cell(cells.at), FIELD)
