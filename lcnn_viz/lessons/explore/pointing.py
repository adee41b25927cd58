"""Pointing at any stage's cells, which needs no help from the server."""

from copy import copy
from dataclasses import replace
from itertools import pairwise
from typing import Self, TypeVar

from lcnn_viz.drawing.grids import joined
from lcnn_viz.lessons.explore.pictures import Thumbnail
from lcnn_viz.lessons.explore.stages import Stages
from lcnn_viz.player import Grid, Marks, Part, Scene, strong, text, verbatim, where
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.selections import Kind

AnyMarks = TypeVar("AnyMarks", bound=Marks)
FIELD = "#f5b800"


class StageCells:
    """One stage's cells, numbered in the notation's order. `at` is the selected one's coordinates."""

    def __init__(self, stages: Stages, stage: int) -> None:
        notation, shape = stages.notation, stages.shape(stage)
        self.part = Part("cell", stages.firsts[stage], stages.network.sizes[stage], None)
        self.places = notation.place_values(shape)
        self.at = notation.stored(self.part.place.unravel(notation.arranged(shape), notation.order))
        coordinates = joined(notation.arranged([each + notation.base for each in self.at]), ",")
        self.name = strong(verbatim(stages.name(stage)), ", cell (", coordinates, ")")
        self.pictures: tuple[Thumbnail, ...] = ()
        self.about: Value = ""  # Its value, if a picture has it.
        self.remark: Value = ""

    def show_in(self, picture: Thumbnail, about: str) -> None:
        """The words `about` come before a cell's value, if the picture has it."""
        self.pictures += (picture,)
        self.part.pointed_at_place(picture.grid, picture.numbered(self.places))
        picture.ring(self.part, self.at, FIELD if picture.is_photograph else "")
        if about and not picture.is_photograph:
            value = picture.value(self.at)
            self.about = where(value.equals(value), text(about, value), self.about)


class Canvas:
    """A scene in the making. It holds no run and no network, so it can be kept, and copies drawn on."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.cells: dict[int, StageCells] = {}  # Of the stages that are on show.
        self.columns: dict[range, Grid] = {}  # The overview's panels, by the layers that each stands for.
        self.coloured: dict[
            Grid, bool
        ] = {}  # The pictures of values or gradients, and whether each is blank.
        self.input: Thumbnail | None = None  # Receptive fields are drawn on it.

    def copy(self) -> Self:
        twin, scene = copy(self), self.scene
        kinds = {
            name: Kind(name, kind.plural, [*map(_copied, kind.parts)]) for name, kind in scene.kinds.items()
        }
        twin.scene = replace(scene, rows=[*scene.rows], legend=[*scene.legend], kinds=kinds)
        twin.scene.always = _copied(scene.always)
        twin.coloured = {**self.coloured}
        twin.cells = {stage: copy(cells) for stage, cells in self.cells.items()}
        for cells in twin.cells.values():
            cells.part = _copied(cells.part)
        return twin

    def cell_parts(self, firsts: list[int]) -> list[Part]:
        """One for each stage, so that "go to" numbers them as layers. Those not on show are silent."""
        return [
            self.cells[stage].part if stage in self.cells else Part("cell", first, end - first, None)
            for stage, (first, end) in enumerate(pairwise(firsts))
        ]


def _copied(marks: AnyMarks) -> AnyMarks:
    """With lists of its own."""
    twin = copy(marks)
    vars(twin).update({name: [*value] for name, value in vars(marks).items() if isinstance(value, list)})
    return twin
