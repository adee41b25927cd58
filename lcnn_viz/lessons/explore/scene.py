"""Explore's picture: the whole network above, and below it whatever is chosen."""

from lcnn_viz.lessons.explore import why
from lcnn_viz.lessons.explore.answer import answer_text, neuron_name
from lcnn_viz.lessons.explore.board import Board
from lcnn_viz.lessons.explore.cell_detail import cell_detail
from lcnn_viz.lessons.explore.layer_detail import layer_detail
from lcnn_viz.lessons.explore.overview import draw_overview
from lcnn_viz.lessons.explore.patches import patches
from lcnn_viz.lessons.explore.settings import DRAW, Experiment, Viewpoint
from lcnn_viz.lessons.explore.sums import Sum
from lcnn_viz.player import Scene, strong, table, verbatim
from lcnn_viz.player.scene import Row
from lcnn_viz.work.jobs import Job


def explore_scene(board: Board, view: Viewpoint, experiment: Experiment, weight: int | None) -> Job[Scene]:
    if view.direction == "why" and view.method != "patches":
        board.scene.rows = [(yield from _reasons(board, view.method, experiment))]
        del board.scene.kinds["cell"]  # No map is on show.
        board.rest_on_layer()
        return board.scene
    tall = view.direction != "why" and not board.layer and not board.chosen
    draw_overview(board, tall, drawing=experiment.input == DRAW)
    scene = board.scene
    if view.direction == "why":
        scene.rows.append((yield from patches(board)))
    elif board.chosen:
        scene.rows.append(cell_detail(board, Sum(board, board.chosen, view.through)))
    elif board.layer:
        scene.rows.append(layer_detail(board, weight))
    else:
        introduce(board)
    names = table([board.stages.name(k) if k else "The whole network" for k in range(len(board.stages))])
    board.layers.say(strong(names[board.layers.index]), when=~board.layers.index.equals(board.layer))
    return board.finished()


def _reasons(board: Board, method: str, experiment: Experiment) -> Job[Row]:
    if method == "occlusion":
        return (yield from why.occluded(board, experiment.patch))
    return why.saliency(board) if method == "saliency" else why.gradcam(board)


def introduce(board: Board) -> None:
    if board.backward:
        board.tell(
            strong("The gradient of ", verbatim(neuron_name(board, board.start))),
            ", with respect to every cell.",
        )
        board.tell("Raising a blue cell would raise it, and raising an orange one would lower it.")
        board.tell("Click a cell to see how its gradient arrives, or another class to start from there.")
        return
    board.tell(strong(verbatim(answer_text(board))))
    if board.run.given.is_empty:
        board.tell("Draw one digit in the black box, at any size, or load a picture that has one.")
    else:
        board.tell(
            "Point at any cell to see what it reads, and click it to see its sum. → steps through the layers."
        )
