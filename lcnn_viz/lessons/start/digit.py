"""The Start page's first picture: LeNet on a drawing. Its steps light one layer after another."""

from lcnn_viz.lessons.explore.exploring import Exploring
from lcnn_viz.lessons.explore.layer_detail import layer_summary
from lcnn_viz.lessons.explore.overview import draw_overview
from lcnn_viz.lessons.explore.scene import introduce
from lcnn_viz.player import Scene, strong, table
from lcnn_viz.work.jobs import Job


def digit_scene(explore: Exploring) -> Job[Scene]:
    """It has all that its steps show, so they ask for nothing."""
    figure = yield from explore.figure()
    draw_overview(figure, tall=True, drawing=True)
    introduce(figure)
    scene, stages, layers = figure.scene, figure.stages, figure.layers
    scene.asks = ()

    in_layer, stage = layers.index > 0, layers.index - 1
    names, texts = zip(
        *((stages.name(k), layer_summary(stages, k)) for k in range(1, len(stages))), strict=True
    )
    layers.say(strong(table(names)[stage]), table(texts)[stage], when=in_layer)
    layers.say("Press Enter to open it in Explore.", when=in_layer)
    for held, grid in figure.canvas.columns.items():
        layers.veil(grid, when=in_layer & ~((layers.index >= held.start) & (layers.index < held.stop)))
    return figure.finished()
