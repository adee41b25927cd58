"""A map of classes, as a coloured mask over the input."""

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.drawing.cnn.sheets import Room
from lcnn_viz.drawing.style import CELL_COLOURS
from lcnn_viz.lessons.explore.answer import class_name
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.pictures import Thumbnail, brightness, percent, rgb_of
from lcnn_viz.player import CELL, Grid, table, text

COVER = 0.6  # How much of the input a class's colour hides.
NAMED = 8  # The most classes in the legend.


def mask_picture(figure: ModelFigure, room: Room) -> Grid:
    """Pointing at a cell selects the score that wins there."""
    stage, scene = figure.stages.scores, figure.scene
    classes = figure.reading.mask(figure.values(stage))
    shares = np.bincount(classes.ravel()) / classes.size
    present = [int(each) for each in np.argsort(-shares, kind="stable") if shares[each]]
    for number in present[:NAMED]:
        scene.explain("fill", f"{class_name(figure, number)} {percent(shares[number])}", colour_of(number))
    if len(present) > NAMED:
        scene.explain("none", f"and {len(present) - NAMED} more")
    colours = np.array([rgb_of(colour_of(number)) for number in range(len(shares))])
    tinted = (1 - COVER) * _under(figure, classes.shape) + COVER * colours[classes]
    picture = Thumbnail(tinted, room, photograph=True, through=figure.through(stage))
    cells, winners = figure.cells(stage), table(picture.planes(classes[..., None], [0]))
    channels = 0 if figure.reading.is_binary else winners[CELL]
    cells.part.pointed_at_place(picture.grid, picture.numbered(cells.places) + channels * cells.places[-1])
    picture.box(cells.part, cells.at, cells.at, 0, "")
    names = table([class_name(figure, number) for number in range(len(shares))])
    cells.remark = text(" The class there is “", names[winners[picture.place(cells.at)]], "”.")
    return picture.titled("answer", "each cell's class")


def colour_of(number: int) -> str:
    return CELL_COLOURS[number % len(CELL_COLOURS)]


def _under(figure: ModelFigure, sizes: Shape) -> Floats:
    """The input in grey, at the mask's size. If their ranks differ, nothing lies under it."""
    grey = brightness(figure.run.given.picture).mean(axis=-1)
    if grey.ndim != len(sizes):
        return np.ones((*sizes, 1))
    nearest: list[Ints] = [
        (2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(grey.shape, sizes, strict=True)
    ]
    return np.asarray(grey[np.ix_(*nearest)][..., None])
