"""What every part of Explore's picture shares: the run, what is chosen, and pointing at any stage's cells."""

from collections import defaultdict
from dataclasses import dataclass
from math import prod
from typing import Any

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.drawing.cnn.sheets import Room
from lcnn_viz.drawing.grids import coordinates
from lcnn_viz.lessons.explore.fields import field_corners, keeps_channels
from lcnn_viz.lessons.explore.pictures import Thumbnail
from lcnn_viz.lessons.explore.runs import ModelRun
from lcnn_viz.lessons.explore.stages import Stages
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.player import Address, Expr, Marks, Part, Scene, strong, table, text, where

FIELD, OFF = "#f5b800", "#e5246b"
WIDTH, DETAIL = 57.0, 7.6  # In the scene's cells: the whole picture, and the height of its lower row.


@dataclass(eq=False)
class Board:
    """`gradients` are those of the neuron `start`. They are what the maps show when going `backward`."""

    run: ModelRun
    stages: Stages
    layer: int
    chosen: Neuron | None
    start: Neuron
    gradients: list[Floats]
    backward: bool

    def __post_init__(self) -> None:
        stages = self.stages
        self.scene = Scene(
            "Explore",
            plays=False,
            scrolling=0.8,
            pace=2600,
            notation=stages.notation,
            asks=("layer", "cell", "weight"),
        )
        self.layers = self.scene.part("layer", len(stages))
        self.layers.base = 0
        self.cells = [
            self.scene.part("cell", size, address=Address(stages.shape(k), named=k == self.layer))
            for k, size in enumerate(stages.network.sizes)
        ]
        strongest = int(abs(self.shown(self.layer)).ravel(order="F").argmax())
        cells = self.scene.kinds["cell"]
        cells.rests_on = cells.place(
            self.cells[self.layer].first + (self.chosen.number if self.chosen else strongest)
        )
        self.scene.kinds["layer"].rests_on = self.scene.opens_on = self.layer
        self.pictures: dict[int, list[Thumbnail]] = defaultdict(list)
        self.input: Thumbnail | None = None

    def values(self, stage: int) -> Floats:
        return self._tensor(self.run.forward.values, stage)

    def gradient(self, stage: int) -> Floats:
        return self._tensor(self.gradients, stage)

    def shown(self, stage: int) -> Floats:
        return self.gradient(stage) if self.backward else self.values(stage)

    def picture(self, stage: int, room: Room, channels: Ints | list[int] | None, **more: Any) -> Thumbnail:
        """Of a stage's values or gradients. Its cells can be pointed at."""
        picture = Thumbnail(self.shown(stage), room, channels, through=self._through(stage), **more)
        if off := [each for each in self.run.off.get(stage, ()) if each in picture.channels]:
            self._cross_out(picture, stage, off)
        return self.pointable(picture, stage)

    def input_picture(self, room: Room, **more: Any) -> Thumbnail:
        """The input as it looks. Receptive fields are drawn on it."""
        given, inputs = self.run.given.picture, self.run.inputs
        looks = inputs.takes_pictures or (given.ndim > 2 and given.shape[-1] == 1)
        channels = range(min(given.shape[-1], 8))
        self.input = Thumbnail(given, room, channels, through=self._through(0), photograph=looks, **more)
        return self.input

    def pointable(self, picture: Thumbnail, stage: int) -> Thumbnail:
        self.pictures[stage].append(picture)
        self.cells[stage].pointed_at(picture.grid, picture.neuron)
        return picture

    def tell(self, *pieces: Any) -> None:
        """A line on whatever is chosen: the cell, or else the layer."""
        part, index = (
            (self.cells[self.layer], self.chosen.number) if self.chosen else (self.layers, self.layer)
        )
        part.say(*pieces, when=part.index.equals(index))

    def light_field(
        self, marks: Marks, stage: int, neuron: Expr, earlier: int, onto: Thumbnail
    ) -> list[Expr]:
        """Outline what a neuron reads in an earlier stage. The result has the middle of each outline."""
        *along, channel = neuron.unravel(self.stages.shape(stage))
        corners = field_corners(self.stages.network, stage, along, earlier)
        if not corners or onto.is_flat:
            return []
        low, high = corners
        between = self.stages.network.layers[earlier:stage]
        alone = all(map(keeps_channels, between))
        slots = onto.slots(channel if alone else table(onto.channels[: 1 if onto.is_photograph else None]))
        onto.box(marks, low, high, slots, FIELD)
        return [onto.middle(low, high, slots)]

    def finished(self) -> Scene:
        """Pointing at a cell names it and outlines its receptive field, with no help from the server."""
        for stage, pictures in self.pictures.items():
            part = self.cells[stage]
            self._light(part, stage, part.index)
            self._name(part, stage, pictures)
        if self.chosen:
            self._light(self.scene.always, self.layer, table([self.chosen.number]))
        return self.scene

    def _light(self, marks: Marks, stage: int, neuron: Expr) -> None:
        if self.input and stage and self.light_field(marks, stage, neuron, 0, self.input):
            self.scene.explain("ring", "what the cell reads", FIELD)
        for picture in self.pictures.get(stage, ()):
            picture.ring(marks, neuron, FIELD if picture.is_photograph else "")

    def _name(self, part: Part, stage: int, pictures: list[Thumbnail]) -> None:
        value = pictures[0].about(part.index)
        for picture in pictures[1:]:
            value = where(value.equals(value), value, picture.about(part.index))
        cell = coordinates(part.index, self.stages.shape(stage), notation=self.stages.notation)
        about = where(
            value.equals(value), text(": gradient about " if self.backward else ": about ", value), ""
        )
        other = ~part.index.equals(self.chosen.number) if self.chosen and stage == self.layer else 1
        part.say(
            strong(self.stages.name(stage), ", cell ", cell), about, ". Click it to see why.", when=other
        )

    def _cross_out(self, picture: Thumbnail, stage: int, channels: list[int]) -> None:
        sizes = self.stages.shape(stage)[:-1]
        if picture.is_flat:
            picture.ring(self.scene.always, table(channels), OFF)
        else:
            low, high = [table([0])] * len(sizes), [table([n - 1]) for n in sizes]
            picture.box(self.scene.always, low, high, picture.slots(table(channels)), OFF)
        self.scene.explain("ring", "switched off", OFF)

    def _through(self, stage: int) -> tuple[int, ...]:
        """Slices pass through the chosen cell, or through the same place in other stages."""
        shape, own = self.stages.shape(stage)[:-1], self.stages.shape(self.layer)[:-1]
        if not self.chosen or len(own) != len(shape) or prod(own) == 1:
            return ()
        axes = zip(self.stages.cell(self.chosen), own, shape, strict=False)
        return tuple(int((at - 0.5) * new / old) for at, old, new in axes)

    def _tensor(self, by_stage: list[Floats], stage: int) -> Floats:
        return by_stage[stage][:, 0].reshape(self.stages.shape(stage), order="F")
