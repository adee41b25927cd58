"""What every part of Explore's picture shares: the run, what is chosen, and the canvas that they draw on."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, TypeVar

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.drawing.cnn.sheets import Room
from lcnn_viz.lessons.explore.by_rank import Placing, ScanPicture, picture_of
from lcnn_viz.lessons.explore.pictures import NEAR_ZERO, Position, Thumbnail, highest, spreads_of
from lcnn_viz.lessons.explore.placing import field_of, placing_of
from lcnn_viz.lessons.explore.pointing import FIELD, Canvas, StageCells
from lcnn_viz.lessons.explore.runs import ModelRun, turns_of
from lcnn_viz.lessons.explore.stages import Stages
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.health import Finding
from lcnn_viz.nn.outputs import OutputReading
from lcnn_viz.player import Address, Expr, Marks, Part, Scale, Scene, table
from lcnn_viz.player.selections import Kind
from lcnn_viz.work.cache import CACHE
from lcnn_viz.work.jobs import Job, Progress

T = TypeVar("T")
ALARM = "#e5246b"  # For what is switched off, broken or found wrong.
WIDTH, DETAIL = 57.0, 7.6  # In the scene's cells: the whole picture, and the height of its lower row.


@dataclass(eq=False)
class ModelFigure:
    """`gradients` are those of the neuron `start`. They are what the maps show when going `backward`."""

    run: ModelRun
    stages: Stages
    layer: int
    chosen: Neuron | None
    start: Neuron
    gradients: list[Floats]
    backward: bool
    reading: OutputReading
    shares_scale: bool = False
    findings: Sequence[Finding] = ()
    checked: int = 0  # The examples that the findings are from, if any were looked for.

    def __post_init__(self) -> None:
        asks = "layer", "cell", "weight"
        scene = Scene(
            "Explore", plays=False, scrolling=0.8, pace=2600, notation=self.stages.notation, asks=asks
        )
        scene.part("layer", len(self.stages)).base = 0
        scene.kinds["cell"] = Kind("cell", "cells")  # Its parts come at the end.
        self.canvas = Canvas(scene)

    @property
    def scene(self) -> Scene:
        return self.canvas.scene

    @property
    def layers(self) -> Part:
        return self.scene.kinds["layer"].parts[0]

    @property
    def has_bars(self) -> bool:
        """Whether the network ends in a list of classes or of values."""
        return self.stages.has_classes and not self.run.model.broken and self.run.overflow is None

    def values(self, stage: int) -> Floats:
        return self._tensor(self.run.forward.values, stage)

    def gradient(self, stage: int) -> Floats:
        return self._tensor(self.gradients, stage)

    def shown(self, stage: int) -> Floats:
        """Past an overflow, 1 marks each cell that has one."""
        if self.run.has_overflowed(stage):
            return (~(abs(self.values(stage).astype(np.float64)) < limits.LARGEST_VALUE)).astype(np.float64)
        return self.gradient(stage) if self.backward else self.values(stage)

    def kept(self, name: Hashable, make: Callable[[], T]) -> T:
        """Something that follows from what the maps show, whatever is chosen. It is made once."""
        return CACHE.get((self.run.token, self.backward and self.start, name), make)

    def pause(self) -> Job[None]:
        """Between two pieces of a large network's picture, others get their turn."""
        if turns_of(self.stages.network, 1):
            yield Progress(1, "Drawing")

    def most_varied(self, stage: int, count: int, wanted: Sequence[Any] = ()) -> Ints:
        """A map that is high everywhere shows nothing, so they go by their spread and not by their peak."""
        return highest(self.kept(("spreads", stage), lambda: spreads_of(self.shown(stage))), count, wanted)

    def cells(self, stage: int) -> StageCells:
        """Pointing at one outlines its receptive field."""
        if stage not in self.canvas.cells:
            cells = self.canvas.cells[stage] = StageCells(self.stages, stage)
            self._light_input(cells.part, stage, cells.at)
        return self.canvas.cells[stage]

    def picture(self, stage: int, room: Room, channels: Ints | list[int], **more: Any) -> Thumbnail:
        """Of a stage's values or gradients. Its cells can be pointed at."""
        tensor, through = self.shown(stage), self.through(stage)
        picture = picture_of(tensor, room, channels, self.placing(stage), through=through, **more)
        if isinstance(picture, ScanPicture) and picture.cutting.is_thinned:
            self.scene.explain("none", "Large cuts are thinned, keeping their peaks.")
        if off := [each for each in self.run.off.get(stage, ()) if each in picture.channels]:
            self._cross_out(picture, stage, off)
        if self.run.has_overflowed(stage):
            picture.grid.scale = Scale((NEAR_ZERO, ALARM), 0, 1, legend=False)
            self.scene.explain("fill", "NaN or infinite", ALARM)
            self.cells(stage).show_in(picture, "")
            return picture
        self.cells(stage).show_in(picture, ": gradient about " if self.backward else ": about ")
        self.canvas.coloured[picture.grid] = picture.is_blank
        return picture

    def placing(self, stage: int) -> Placing:
        return placing_of(self.stages, self.run.given, stage)

    def through(self, stage: int) -> tuple[int, ...]:
        """Slices pass through the chosen cell, or through the same place in other stages."""
        shape, sizes = (self.stages.shape(k)[:-1] for k in (stage, self.chosen.stage if self.chosen else 0))
        if not self.chosen or len(sizes) != len(shape) or prod(sizes) == 1:
            return ()
        axes = zip(self.stages.coordinates(self.chosen), sizes, shape, strict=False)
        return tuple(int((at + 0.5) * new / old) for at, old, new in axes)

    def tell(self, *pieces: Any) -> None:
        """A line on whatever is chosen: the cell, or else the layer."""
        if self.chosen:
            self.cells(self.layer).part.say(*pieces, when=self._is_selected(self.chosen))
        else:
            self.layers.say(*pieces, when=self.layers.index.equals(self.layer))

    def light_field(
        self, marks: Marks, stage: int, at: Sequence[Position], earlier: int, onto: Thumbnail
    ) -> Position | None:
        """Outline what a cell reads in an earlier stage. The result is the middle of each outline."""
        *along, channel = at
        corners = field_of(self.stages, stage, along, earlier)
        if not corners or onto.is_flat:
            return None
        low, high = corners
        alone = self.stages.keep_channels(range(earlier + 1, stage + 1))
        slots = onto.slots[channel] if alone else table(np.unique(onto.slot_of[onto.channels]))
        onto.box(marks, low, high, slots, FIELD)
        return onto.middle(low, high, slots)

    def finished(self) -> Scene:
        """The chosen layer's cells can be reached by their coordinates, and the chosen one stays lit."""
        scene, stages, chosen, in_layer = self.scene, self.stages, self.chosen, self.cells(self.layer)
        for stage, cells in self.canvas.cells.items():
            other = ~self._is_selected(chosen) if chosen and stage == self.layer else 1
            cells.part.say(cells.name, cells.about, ".", cells.remark, " Click it to see why.", when=other)
        if chosen:
            self._light_input(scene.always, self.layer, at := stages.coordinates(chosen))
            for picture in in_layer.pictures:
                picture.ring(scene.always, at, FIELD if picture.is_photograph else "")
        in_layer.part.address = Address(stages.shape(self.layer), notation=stages.notation)
        scene.kinds["cell"].parts = self.canvas.cell_parts(stages.firsts)
        scene.kinds["cell"].first_part = 0
        scene.kinds["cell"].rests_on = in_layer.part.first + stages.place(chosen or self._strongest())
        self.rest_on_layer()
        return scene

    def rest_on_layer(self) -> None:
        self.scene.kinds["layer"].rests_on = self.scene.opens_on = self.layer

    def _strongest(self) -> Neuron:
        return Neuron(self.layer, int(abs(self.shown(self.layer)).ravel(order="F").argmax()))

    def _is_selected(self, neuron: Neuron) -> Expr:
        return self.cells(neuron.stage).part.place.equals(self.stages.place(neuron))

    def _light_input(self, marks: Marks, stage: int, at: Sequence[Position]) -> None:
        onto = self.canvas.input
        if onto and stage and self.light_field(marks, stage, at, 0, onto) is not None:
            self.scene.explain("ring", "what the cell reads", FIELD)

    def _cross_out(self, picture: Thumbnail, stage: int, channels: list[int]) -> None:
        sizes = self.stages.shape(stage)[:-1]
        if picture.is_flat:
            self.scene.always.ring(picture.grid, table(channels), ALARM)
        else:
            low, high = [0] * len(sizes), [n - 1 for n in sizes]
            picture.box(self.scene.always, low, high, table(picture.slot_of[channels]), ALARM)
        self.scene.explain("ring", "switched off", ALARM)

    def _tensor(self, by_stage: list[Floats], stage: int) -> Floats:
        return by_stage[stage][:, 0].reshape(self.stages.shape(stage), order="F")
