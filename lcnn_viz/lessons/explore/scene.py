"""Explore's picture: the whole network above, and below it whatever is chosen."""

from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import counted
from lcnn_viz.lessons.explore import why
from lcnn_viz.lessons.explore.answer import answer_text, neuron_name
from lcnn_viz.lessons.explore.cell_detail import cell_detail
from lcnn_viz.lessons.explore.checkup import health_of
from lcnn_viz.lessons.explore.examples import examples_row
from lcnn_viz.lessons.explore.excite import Excite
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.fool import Fool
from lcnn_viz.lessons.explore.health import health_row
from lcnn_viz.lessons.explore.layer_detail import layer_detail
from lcnn_viz.lessons.explore.overflow import overflow_detail
from lcnn_viz.lessons.explore.overview import draw_overview
from lcnn_viz.lessons.explore.patches import patches
from lcnn_viz.lessons.explore.settings import DRAW, OF_BATCH, Experiment, Viewpoint
from lcnn_viz.lessons.explore.sums import Sum
from lcnn_viz.player import Scene, strong, table, verbatim
from lcnn_viz.player.scene import Row
from lcnn_viz.work.jobs import Job

ASCENTS: dict[str, type[Excite | Fool]] = {"excite": Excite, "fool": Fool}


def explore_scene(
    figure: ModelFigure, view: Viewpoint, experiment: Experiment, weight: int | None
) -> Job[Scene]:
    yield from figure.pause()
    if view.direction in OF_BATCH or (view.direction == "why" and view.method != "patches"):
        return _without_maps(figure, (yield from _instead_of_maps(figure, view, experiment)))
    tall = view.direction != "why" and not figure.layer and not figure.chosen
    draw_overview(figure, tall, drawing=experiment.input == DRAW)
    yield from figure.pause()
    scene = figure.scene
    if view.direction == "why":
        scene.rows.append((yield from patches(figure, view)))
    elif figure.run.has_overflowed(figure.layer) and (figure.layer or figure.chosen):
        scene.rows.append(overflow_detail(figure))
    elif figure.chosen:
        scene.rows.append(cell_detail(figure, Sum(figure, figure.chosen, view.through)))
    elif figure.layer:
        scene.rows.append(layer_detail(figure, weight))
    else:
        introduce(figure)
    names = table([figure.stages.name(k) if k else "The whole network" for k in range(len(figure.stages))])
    figure.layers.say(strong(names[figure.layers.index]), when=~figure.layers.index.equals(figure.layer))
    return figure.finished()


def growing_scene(figure: ModelFigure, view: Viewpoint) -> Scene | None:
    """An ascent's newest picture."""
    ascent = ASCENTS[view.method](figure, view)
    reached = ascent.so_far()
    return _without_maps(figure, ascent.draft_row(reached)) if reached else None


def _without_maps(figure: ModelFigure, row: Row) -> Scene:
    figure.scene.rows = [row]
    del figure.scene.kinds["cell"]
    figure.rest_on_layer()
    return figure.scene


def _instead_of_maps(figure: ModelFigure, view: Viewpoint, experiment: Experiment) -> Job[Row]:
    if view.direction == "health":
        return health_row(figure, (yield from health_of(figure.run, figure.reading)))
    if view.direction == "examples":
        if view.pair and len(view.pair) != 2:
            raise InputError("Give the pair as a label and an answer, as in 5,10.")
        return (yield from examples_row(figure, (view.pair[0] - 1, view.pair[1] - 1) if view.pair else None))
    if view.method in ASCENTS:
        return (yield from ASCENTS[view.method](figure, view).finished_row())
    if view.method == "occlusion":
        return (yield from why.occluded(figure, experiment.patch))
    return why.gradcam(figure, view.cam) if view.method == "gradcam" and view.cam else why.saliency(figure)


def introduce(figure: ModelFigure) -> None:
    if figure.backward:
        figure.tell(
            strong("The gradient of ", verbatim(neuron_name(figure, figure.start))),
            ", with respect to every cell.",
        )
        figure.tell("Raising a blue cell would raise it, and raising an orange one would lower it.")
        figure.tell("Click a cell to see how its gradient arrives, or another class to start from there.")
        return
    figure.tell(strong(verbatim(answer_text(figure))))
    if figure.findings:
        figure.tell(verbatim(f"⚠ {figure.findings[0].measured} Health says why it matters, and what to try."))
    elif figure.checked:
        figure.tell(f"✓ Health found nothing wrong on {counted(figure.checked, 'example')}.")
    elif figure.run.inputs.batch.origin and not figure.run.model.broken:
        figure.tell("It is not checked yet: Health looks for what is wrong.")
    if figure.run.given.is_empty:
        figure.tell("Draw one digit in the black box, at any size, or load a picture that has one.")
    else:
        figure.tell(
            "Point at any cell to see what it reads, and click it to see its sum. → steps through the layers."
        )
