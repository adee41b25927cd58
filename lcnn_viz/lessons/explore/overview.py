"""The whole network in one row: maps as pictures, with the flow between them, and the answer."""

from dataclasses import replace
from math import prod

from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.cnn.sheets import Room
from lcnn_viz.drawing.scans import is_scan
from lcnn_viz.lessons.explore.answer import answer_bars
from lcnn_viz.lessons.explore.by_rank import lanes_in, picture_of
from lcnn_viz.lessons.explore.figure import ALARM, WIDTH, ModelFigure
from lcnn_viz.lessons.explore.flow import draw_skips, join
from lcnn_viz.lessons.explore.folding import Column, columns_of
from lcnn_viz.lessons.explore.headings import Heading, headings
from lcnn_viz.lessons.explore.mask import mask_picture
from lcnn_viz.lessons.explore.pictures import Thumbnail, value_scale
from lcnn_viz.lessons.explore.pointing import Canvas
from lcnn_viz.lessons.explore.signal_stack import signal_stack
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.outputs import OutputKind
from lcnn_viz.player import CELL, Grid, Panel, Scale, Texture, table, verbatim
from lcnn_viz.player.scene import FLOW

TALL, LOW = 19.0, 7.4  # Alone, and above a row of detail.
COLUMNS, GAP = 8, 2.0
INPUT, PAD, ANSWER, VECTOR, MASK = 7.0, 10.0, 8.0, 3.0, 9.0  # Widths.
HOLDS = "#12a594"
TALL_SIDE, LOW_SIDE, CUT_SIDE = 56, 40, 80  # The most cells of a map's side that are sent.
# Lines lie one under another, and so do a scan's three cuts. So they get more height, and fewer columns.
STACKED_TALL, STACKED_LOW, STACKED_COLUMNS = 21.0, 12.0, 6
CUTS_SHARE = 0.75  # Of the spare width. Their height bounds them more than that does.
BESIDE = 10.0  # For the titles at the left of lines.


def draw_overview(figure: ModelFigure, tall: bool, drawing: bool) -> None:
    """It holds still while one cell of a block after another is chosen, so it is drawn once for them all."""
    stages, chosen = figure.stages, figure.chosen
    with_original = tall and figure.run.given.original is not None and not figure.backward
    has_mask = figure.reading.kind is OutputKind.MASK and not figure.backward and figure.run.overflow is None
    columns = columns_of(
        stages,
        figure.layer,
        STACKED_COLUMNS - 2 * has_mask if _is_stacked(figure) else COLUMNS - with_original,
    )
    draw = _drawn_in_time if figure.placing(0).timeline else _drawn
    if not chosen:
        draw(figure, columns, tall, has_mask, drawing)
        return
    # Only a class, a signal's channel, or a cell that the cuts of a scan pass through, changes what it shows.
    focus = chosen if chosen.stage == stages.scores or len(stages.shape(chosen.stage)) > 3 else None
    if figure.placing(chosen.stage).timeline:
        focus = Neuron(chosen.stage, stages.channel_of(chosen) * stages.shape(chosen.stage)[0])
    plain = replace(figure, layer=0, chosen=focus)
    key = stages.notation, focus, columns, figure.reading.kind, figure.shares_scale, len(figure.findings)
    figure.canvas = figure.kept(key, lambda: draw(plain, columns, tall, has_mask, drawing)).copy()
    _mark_column(figure, chosen)


def _is_stacked(figure: ModelFigure) -> bool:
    return bool(figure.placing(0).timeline) or is_scan(figure.stages.shape(0)[:-1])


def _height(figure: ModelFigure, tall: bool) -> float:
    heights = (STACKED_LOW, STACKED_TALL) if _is_stacked(figure) else (LOW, TALL)
    return heights[tall]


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


def _drawn(
    figure: ModelFigure, columns: tuple[Column, ...], tall: bool, has_mask: bool, drawing: bool
) -> Canvas:
    stages, scene, height = figure.stages, figure.scene, _height(figure, tall)
    first = _input(figure, height, tall and figure.run.given.original is not None, drawing)
    extras = [mask_picture(figure, _room(figure, MASK, height))] if has_mask else []
    extras += [_break(figure)] if figure.run.model.broken else []
    with_maps = sum(not stages.is_flat(each.stage) for each in columns)
    spare = WIDTH - max(map(_width, first)) - sum(_width(each) + GAP for each in extras) - GAP * len(columns)
    spare -= VECTOR * (len(columns) - with_maps) + (ANSWER - VECTOR) * figure.has_bars
    spare *= CUTS_SHARE if _is_stacked(figure) else 1
    panels: dict[int, Grid] = {0: first[-1]}
    row: list[Panel | list[Grid] | str] = [first]
    for column, heading in zip(columns, headings(stages, columns), strict=True):
        if column is columns[-1] and figure.has_bars:
            panels[column.stage] = answer_bars(figure, (ANSWER, height), picking=figure.backward)
        else:
            width = VECTOR if stages.is_flat(column.stage) else min(spare / with_maps, 12)
            panels[column.stage] = _maps(figure, column, heading, (width, height))
        row += [FLOW, panels[column.stage]]
        join(figure, column, panels)
    draw_skips(figure, columns, panels)
    row += [item for extra in extras for item in ("→", extra)]
    _show_scales(figure, [grid for grid in (*first, *panels.values()) if grid in figure.canvas.coloured])
    _mark_findings(
        figure, {range(1): first[-1]} | {column.layers: panels[column.stage] for column in columns}
    )
    _line_up([first[0], *list(panels.values())[1:], *extras])
    if opened := [column for column in columns if column.block]:
        scene.always.group(
            panels[opened[0].stage], panels[opened[-1].stage], verbatim(".".join(opened[0].block))
        )
    if figure.run.given.is_empty:
        for column in columns[:-1]:
            scene.always.veil(panels[column.stage])
    figure.canvas.columns = {column.layers: panels[column.stage] for column in columns}
    scene.rows, scene.actions = [row], {"clear": "Clear"} if drawing and tall else {}
    if first[0].brush and figure.has_bars:  # The answer is in view while one draws.
        scene.phone_rows = [[*first, "→", row[-1]], row[2:-2]]
    return figure.canvas


def _drawn_in_time(
    figure: ModelFigure, columns: tuple[Column, ...], tall: bool, has_mask: bool, drawing: bool
) -> Canvas:
    """A signal's layers go down the page. What has no time axis follows at the right."""
    stages, height = figure.stages, _height(figure, tall)
    titled = list(zip(columns, headings(stages, columns), strict=True))
    timed = [each for each in titled if figure.placing(each[0].stage).timeline]
    widths = {
        column: ANSWER
        if column is columns[-1] and figure.has_bars
        else VECTOR + 3 * (not stages.is_flat(column.stage))
        for column, _ in titled
        if not figure.placing(column.stage).timeline
    }
    extras = [_break(figure)] if figure.run.model.broken else []
    width = WIDTH - BESIDE - sum(widths.values()) - (VECTOR + GAP) * len(extras) - GAP * len(widths)
    panels = signal_stack(figure, timed, width, height - 2 * has_mask)
    stack = [*panels.values(), *([mask_picture(figure, (width, 2))] if has_mask else [])]
    stack[-1].ticks, others = True, []
    for column, heading in titled:
        if column in widths:
            room = widths[column], height - 4
            is_answer = column is columns[-1] and figure.has_bars
            others.append(
                answer_bars(figure, room, picking=figure.backward)
                if is_answer
                else _maps(figure, column, heading, room)
            )
            panels[column.stage] = others[-1]
    _show_scales(figure, [grid for grid in panels.values() if grid in figure.canvas.coloured])
    for grid in stack:
        grid.colour_bar = False
        if grid.scale and grid.shape[1] > 1:
            size, *more = str(grid.note).split("\n")
            ends = " to ".join(number_text(end, 2) for end in (grid.scale.low, grid.scale.high))
            grid.note = "\n".join([size, f"↕ {ends}", *more])
    figure.canvas.columns = {column.layers: panels[column.stage] for column in columns}
    _mark_findings(figure, {range(1): panels[0]} | figure.canvas.columns)
    for grid in stack:
        grid.note = verbatim(str(grid.note))
    if others:
        _line_up([*others, *extras])
    figure.scene.rows = [[stack, *(item for grid in (*others, *extras) for item in ("→", grid))]]
    return figure.canvas


def _room(figure: ModelFigure, width: float, height: float) -> Room:
    """A square for a picture, and the whole height for a scan's cuts."""
    return (width, height) if _is_stacked(figure) else (min(width, height),) * 2


def _input(figure: ModelFigure, height: float, with_original: bool, drawing: bool) -> list[Grid]:
    """Above it, what it was made from, or its own gradient."""
    given, stages = figure.run.given, figure.stages
    size, halves = stages.notation.shape(stages.shape(0)), height == TALL and figure.backward
    room = (INPUT - 1.5, INPUT - 1.5) if with_original else _room(figure, INPUT, height)
    looks = figure.run.inputs.takes_pictures or (given.picture.ndim > 2 and given.picture.shape[-1] == 1)
    channels = range(min(given.picture.shape[-1], 4 if _is_stacked(figure) else 8))
    if figure.backward and not halves:
        figure.canvas.input = figure.picture(0, room, [0])
        return [figure.canvas.input.titled("∂ input", size, _first_only(figure))]
    seen = figure.canvas.input = picture_of(
        given.picture, room, channels, figure.placing(0), through=figure.through(0), photograph=looks
    )
    figure.cells(0).show_in(seen, ": about ")
    count, seen.grid.colour_bar = given.picture.shape[-1], not seen.is_photograph
    some = f"{len(seen.channels)} of {count} channels" if len(seen.channels) < count else ""
    grids = [seen.titled("input", size, given.note, some, _slice_note(figure, seen))]
    if halves:
        grids.append(figure.picture(0, room, [0]).titled("∂ input", _first_only(figure)))
    elif with_original and given.original is not None:
        original = Thumbnail(given.original, (PAD, PAD), photograph=True)
        original.grid.brush = "stroke" if drawing else ""
        grids.insert(0, original.titled("draw here" if drawing else "your picture"))
    return grids


def _first_only(figure: ModelFigure) -> str:
    has_more = figure.stages.shape(0)[-1] > 1 and not figure.stages.is_flat(0)
    return f"channel {figure.stages.notation.base}" if has_more else ""


def _maps(figure: ModelFigure, column: Column, heading: Heading, room: Room) -> Grid:
    """All of them if they can be made out, and else those that vary most."""
    stages, stage = figure.stages, column.stage
    *sizes, count = shape = stages.shape(stage)
    across, down = _tiling(sizes, count, room)
    wanted, chosen = [*figure.run.off.get(stage, ())], figure.chosen
    if (
        is_scan(sizes)
        and chosen
        and chosen.stage in column.layers
        and stages.shape(chosen.stage)[-1] == count
    ):
        wanted.insert(0, stages.channel_of(chosen))
    wanted = wanted[: across * down]
    # After a pooling, the same channels as before it, so that each can be followed.
    before = figure.canvas.cells.get(column.layers[0] - 1)
    if before and stages.keep_channels(column.layers) and not before.pictures[0].is_photograph:
        wanted = list(dict.fromkeys([*wanted, *before.pictures[0].channels.tolist()]))[: across * down]
    channels = figure.most_varied(stage, across * down, [each for each in wanted if each < count])
    side = CUT_SIDE if is_scan(sizes) else TALL_SIDE if room[1] > STACKED_LOW else LOW_SIDE
    picture = figure.picture(
        stage, room, channels, side=side, across=across if len(channels) < count else None
    )
    some = f"top {len(channels)} of {count:,}" if len(picture.channels) < count else ""
    if some:
        figure.scene.explain("none", "top: the maps that vary most")
    part = ", ".join(filter(None, [some, _slice_note(figure, picture)]))
    title = ("▸ " if figure.layer in column.layers else "") + heading.title
    size = stages.notation.shape(shape)
    notes = (heading.extent, size) if heading.extent else (size, part or heading.followers)
    return picture.titled(verbatim(title), *notes)


def _tiling(sizes: list[int], count: int, room: Room) -> tuple[int, int]:
    """How many maps go across and down."""
    if len(sizes) < 2:
        return 1, lanes_in(room[1], prod(sizes))
    if is_scan(sizes):
        cut = min(room[0], room[1] / 3, max(max(sizes) / 6, 2.4))
        return max(int(room[0] / cut), 1), max(int(room[1] / 3 / cut), 1)
    smallest = min(max(0.12 * max(sizes), 1.15), 2.0)
    across, down = (max(int(length / smallest), 1) for length in room)
    if count <= across * down:
        return across, down
    across = max(round(room[0] / (4.5 if max(sizes) > 20 and room[1] == TALL else 2.2)), 1)
    return across, max(round(room[1] * across / room[0] - 0.2), 1)


def _show_scales(figure: ModelFigure, grids: list[Grid]) -> None:
    """Under each column its own, or in the legend the one that they share."""
    scales = [grid.scale for grid in grids if grid.scale and not figure.canvas.coloured[grid]]
    if figure.shares_scale and scales:
        shared = value_scale(min(each.low for each in scales), max(each.high for each in scales))
        figure.scene.explain_scale(shared, "gradients in every layer" if figure.backward else "every layer")
        for grid in grids:
            grid.scale = shared
    elif not figure.run.given.is_empty:
        for grid in grids:
            grid.colour_bar = True


def _mark_findings(figure: ModelFigure, grids: dict[range, Grid]) -> None:
    """A column names the gravest finding in its layers."""
    for layers, grid in grids.items():
        if finding := next((each for each in figure.findings if each.stage in layers), None):
            first_line = str(grid.note).partition("\n")[0]
            grid.note = f"{first_line}\n⚠ {finding.label}"
            figure.scene.always.box(grid, 0, (grid.count or prod(grid.shape)) - 1, ALARM)
            figure.scene.explain("ring", "⚠ a finding: see Health", ALARM)


def _break(figure: ModelFigure) -> Grid:
    """Where a broken model's next layer would be."""
    look = Scale((f"{ALARM}50",), 0, 1, legend=False)
    grid = Grid("breaks here", (1, 1), values=table([0])[CELL], scale=look, ticks=False, zoom=VECTOR)
    grid.textures = table([Texture.CROSSED])[CELL]
    figure.scene.always.ring(grid, 0, ALARM)
    return grid


def _slice_note(figure: ModelFigure, picture: Thumbnail) -> str:
    if not picture.fixed or picture.is_flat:
        return ""
    base = figure.stages.notation.base
    return "slice " + ",".join(str(at + base) for at in picture.fixed.values())


def _width(grid: Grid) -> float:
    return grid.width * grid.zoom * grid.aspect


def _line_up(grids: list[Grid]) -> None:
    """With headings of one height, the pictures have one middle line."""
    notes = [str(each.note) for each in grids]
    lines = max(note.count("\n") for note in notes)
    for grid, note in zip(grids, notes, strict=True):
        grid.centred, grid.note = True, verbatim((note or " ") + "\n" * (lines - note.count("\n")))
