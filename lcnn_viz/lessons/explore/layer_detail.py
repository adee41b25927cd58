"""A chosen layer: its weights, its whole maps and its line of PyTorch."""

from math import prod

from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.drawing.cnn.sheets import Room
from lcnn_viz.drawing.scans import is_scan
from lcnn_viz.lessons.explore.by_rank import SignalPicture, lanes_in
from lcnn_viz.lessons.explore.figure import DETAIL, ModelFigure
from lcnn_viz.lessons.explore.filters import FilterSheet, filter_shape
from lcnn_viz.lessons.explore.pictures import Thumbnail
from lcnn_viz.lessons.explore.stages import Stages
from lcnn_viz.lessons.explore.table import model_line
from lcnn_viz.player import Grid, code, strong, verbatim
from lcnn_viz.player.scene import Row

MAPS, MAP_CELLS = 64, 52_000  # The most that are drawn.


def layer_detail(figure: ModelFigure, weight: int | None) -> Row:
    stages, stage = figure.stages, figure.layer
    _introduce(figure)
    arrow = "←" if figure.backward else "→"
    if shape := filter_shape(stages, stage):
        filters = FilterSheet(figure, stage, shape)
        sheet = filters.sheet((22, DETAIL), weight)
        if weight is not None and (working := filters.explain(weight)):
            return [sheet, *working]
        return [sheet, arrow, _maps(figure, stage, (31, DETAIL))]
    if weights := _weights(figure, stage):
        return [weights, arrow, _maps(figure, stage, (20, DETAIL))]
    reads = stages.network.reads[stage - 1][:3]
    room = 52 / (len(reads) + 1), DETAIL
    return [*(_maps(figure, earlier, room) for earlier in reads), arrow, _maps(figure, stage, room)]


def layer_summary(stages: Stages, stage: int) -> str:
    """What it makes of what, and at what cost."""
    layer, shape = stages.layer(stage), stages.notation.shape
    before = " and ".join(shape(stages.shape(k)) for k in stages.network.reads[stage - 1])
    counts = {"parameter": stages.network.parameter_counts[stage - 1], "multiply-add": layer.multiply_adds}
    costs = [counted(count, noun) for noun, count in counts.items() if count]
    cost = f", with {' and '.join(costs)}" if costs else ""
    return f": {before} → {shape(stages.shape(stage))}{cost}."


def _introduce(figure: ModelFigure) -> None:
    stages, stage = figure.stages, figure.layer
    figure.tell(strong(verbatim(stages.full_name(stage))), layer_summary(stages, stage))
    if line := model_line(stages.layer(stage)):
        figure.tell("In PyTorch: ", code(verbatim(line)))
    weights = ", or a weight to see its edges" if filter_shape(stages, stage) else ""
    figure.tell(f"Click a cell to see how it comes about{weights}.")


def _maps(figure: ModelFigure, stage: int, room: Room) -> Grid:
    stages = figure.stages
    *sizes, count = shape = stages.shape(stage)
    if is_scan(sizes):
        most = max(int(room[0] / (DETAIL / 3 + 0.5)), 1)
    elif len(sizes) > 1:
        most = max(min(MAPS, MAP_CELLS // prod(sorted(min(n, 56) for n in sizes)[-2:])), 1)
    else:
        most = lanes_in(room[1], prod(sizes))
    wanted = figure.run.off.get(stage, ())[:most]
    picture = figure.picture(stage, room, figure.most_varied(stage, most, wanted), side=56)
    if isinstance(picture, SignalPicture):
        picture.name_lanes(base=stages.notation.base)
    some = f", the {len(picture.channels)} maps that vary most" if len(picture.channels) < count else ""
    title = verbatim(f"{'∂ ' if figure.backward else ''}{stages.title(stage)}")
    picture.grid.colour_bar = True
    return picture.titled(title, f"layer {stage}: {stages.notation.shape(shape)}{some}")


def _weights(figure: ModelFigure, stage: int) -> Grid | None:
    """The matrix of a layer that has one."""
    record = figure.run.forward.stages[stage - 1]
    layer, omega = record.layer, record.layer.matrix(record.weights)
    if omega is not None and figure.backward:
        omega = layer.matrix(layer.weight_gradients(record, figure.gradients[stage]))
    if omega is None:
        return None
    picture = Thumbnail(omega.T[..., None], (30, DETAIL), side=400 if omega.size < 60_000 else 200)
    thinned = ", thinned" if max(picture.steps) > 1 else ""
    note = f"{shape_text(omega.T.shape)}: a row for each neuron{thinned}"
    picture.grid.colour_bar = True
    return picture.titled("∂ weights" if figure.backward else "weights", note)
