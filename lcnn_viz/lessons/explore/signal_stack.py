"""A signal's overview: the input's leads, and under them each layer's maps, over one time axis."""

from collections.abc import Sequence

import numpy as np

from lcnn_viz.core.notation import UsersWords
from lcnn_viz.lessons.explore.by_rank import SignalPicture, lanes_in, picture_of
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.folding import Column
from lcnn_viz.lessons.explore.headings import Heading
from lcnn_viz.lessons.explore.pictures import Thumbnail
from lcnn_viz.player import Grid, verbatim

LEAD, LEAST = 0.85, 1.3  # The least height of one of the input's leads, and of a whole layer.


def signal_stack(
    figure: ModelFigure, layers: Sequence[tuple[Column, Heading]], width: float, height: float
) -> dict[int, Grid]:
    """By their stages. The input has as much of the height as its leads need, within reason."""
    leads = figure.stages.shape(0)[-1]
    most = max(min(0.55 * height, height - LEAST * len(layers)), LEAST) if layers else height
    top = min(max(LEAD * leads, 1.3 * height / (len(layers) + 1)), most)
    panels = {0: _input(figure, (width, top))}
    for column, heading in layers:
        room = width, max((height - top) / len(layers), LEAST)
        panels[column.stage] = _maps(figure, column, heading, room)
        cells = figure.cells(column.stage)
        for earlier in column.reads:
            if earlier and earlier in panels:
                figure.light_field(
                    cells.part, column.stage, cells.at, earlier, figure.cells(earlier).pictures[0]
                )
    figure.scene.explain("none", "Scroll to zoom, and drag to pan.")
    return panels


def beside_title(picture: Thumbnail, base: int, title: str, *notes: str) -> Grid:
    """With its title at the left, and its channels' numbers. Only the lowest of a stack has its ticks."""
    assert isinstance(picture, SignalPicture)
    picture.name_lanes(base=base)
    picture.grid.title_beside, picture.grid.ticks = True, False
    return picture.titled(verbatim(title), *notes)


def _input(figure: ModelFigure, room: tuple[float, float]) -> Grid:
    stages, given, base = figure.stages, figure.run.given, figure.stages.notation.base
    leads = stages.shape(0)[-1]
    channels = np.arange(min(leads, max(int(room[1] / LEAD + 0.01), 1)))
    if (
        figure.chosen
        and figure.chosen.stage == 0
        and (lead := stages.channel_of(figure.chosen)) > channels[-1]
    ):
        channels[-1] = lead
    if figure.backward:
        picture = figure.picture(0, room, channels)
    else:
        picture = picture_of(given.picture, room, channels, figure.placing(0))
        figure.cells(0).show_in(picture, ": about ")
    figure.canvas.input = picture
    if len(channels) < leads:
        figure.scene.explain(
            "none", UsersWords(f"{leads - len(channels)} of {leads} input channels are left out.")
        )
    size = stages.notation.shape(stages.shape(0))
    return beside_title(picture, base, "∂ input" if figure.backward else "input", size, given.note)


def _maps(figure: ModelFigure, column: Column, heading: Heading, room: tuple[float, float]) -> Grid:
    stages, stage, chosen = figure.stages, column.stage, figure.chosen
    length, count = shape = stages.shape(stage)
    wanted = [*figure.run.off.get(stage, ())]
    if chosen and chosen.stage in column.layers and stages.shape(chosen.stage)[-1] == count:
        wanted.insert(0, stages.channel_of(chosen))
    lanes = lanes_in(room[1], length)
    picture = figure.picture(stage, room, figure.most_varied(stage, lanes, wanted[:lanes]))
    if lanes < count:
        figure.scene.explain("none", "Of each layer, the maps that vary most.")
    title = ("▸ " if figure.layer in column.layers else "") + heading.title
    has_skip = column.has_skip or len(column.reads) > 1
    more = "with a skip" if has_skip else heading.extent or heading.followers
    return beside_title(picture, stages.notation.base, title, stages.notation.shape(shape), more)
