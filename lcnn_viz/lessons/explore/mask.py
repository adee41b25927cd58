"""A map of classes, as a coloured mask over the input."""

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.notation import UsersWords
from lcnn_viz.drawing.cnn.sheets import Room
from lcnn_viz.drawing.signals import shade
from lcnn_viz.drawing.style import CELL_COLOURS
from lcnn_viz.lessons.explore.answer import class_name
from lcnn_viz.lessons.explore.by_rank import ScanPicture, SignalPicture, picture_of
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.pictures import brightness, percent, rgb_of
from lcnn_viz.lessons.explore.signal_stack import beside_title
from lcnn_viz.player import CELL, Grid, Scale, table, text, where

COVER = 0.6  # How much of the input a class's colour hides.
NAMED = 8  # The most classes in the legend.


def mask_picture(figure: ModelFigure, room: Room) -> Grid:
    """Pointing at a cell selects the score that wins there."""
    stage = figure.stages.scores
    classes, shares, under = figure.kept(("mask", figure.reading.kind), lambda: _measured(figure))
    _explain(figure, shares)
    picture = picture_of(
        under, room, None, figure.placing(stage), photograph=True, through=figure.through(stage)
    )
    colours, shown = list(map(colour_of, range(len(shares)))), picture.planes(classes[..., None], [0])
    if isinstance(picture, SignalPicture):
        shade(picture.grid, classes + 1, Scale([f"{each}99" for each in colours], 1, len(colours)))
        beside_title(picture, 0, "answer", "each cell's class")
        picture.grid.colour, picture.grid.names = "", [""]
    else:
        tints = np.array(list(map(rgb_of, colours)))[shown[..., 0]]
        picture.recolour((1 - COVER) * picture.planes(under, [0]) + COVER * tints)
        picture.titled("answer", "each cell's class")
    cells, winners = figure.cells(stage), table(shown)
    place = picture.place(CELL.unravel(classes.shape)) if isinstance(picture, ScanPicture) else CELL
    channels = 0 if figure.reading.is_binary else winners[place]
    cells.part.pointed_at_place(picture.grid, picture.numbered(cells.places) + channels * cells.places[-1])
    picture.box(cells.part, cells.at, cells.at, 0, "")
    names = table([class_name(figure, number) for number in range(len(shares))])
    winner = winners[picture.place(cells.at)]
    cells.remark = where(winner >= 0, text(" The class there is “", names[winner], "”."), "")
    return picture.grid


def _measured(figure: ModelFigure) -> tuple[Ints, Floats, Floats]:
    """Each cell's class, each class's share of the cells, and what lies under them."""
    classes = figure.reading.mask(figure.values(figure.stages.scores))
    return classes, np.bincount(classes.ravel("K")) / classes.size, _under(figure, classes.shape)


def _explain(figure: ModelFigure, shares: Floats) -> None:
    present = [int(each) for each in np.argsort(-shares, kind="stable") if shares[each]]
    for number in present[:NAMED]:
        share = percent(shares[number]) if len(present) > 1 else "100%"
        words = UsersWords(f"{class_name(figure, number)} {share}")
        figure.scene.explain("fill", words, colour_of(number))
    if len(present) > NAMED:
        figure.scene.explain("none", f"and {len(present) - NAMED} more")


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
