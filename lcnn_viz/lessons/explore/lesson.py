"""Explore: any CNN, from the whole network down to one product."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.photos import PHOTOS
from lcnn_viz.data.strokes import as_strokes
from lcnn_viz.lessons.explore import controls, own_model
from lcnn_viz.lessons.explore.examples import pair_at
from lcnn_viz.lessons.explore.exploring import Exploring
from lcnn_viz.lessons.explore.inputs import SHOWN_SIDE
from lcnn_viz.lessons.explore.models import bundled_name, is_users, offer
from lcnn_viz.lessons.explore.own_examples import batch_of_trace
from lcnn_viz.lessons.explore.runs import if_ready
from lcnn_viz.lessons.explore.scene import ASCENTS, explore_scene, growing_scene
from lcnn_viz.lessons.explore.settings import CAM_LAYERS, DIRECTIONS, OF_BATCH, OWN, PHOTO_PATCH, Experiment
from lcnn_viz.lessons.explore.stages import kept_with
from lcnn_viz.lessons.explore.sums import Sum
from lcnn_viz.lessons.explore.table import layers_table
from lcnn_viz.lessons.lesson import Event
from lcnn_viz.nn import Trace
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, button, note, switch
from lcnn_viz.settings.fields import labelled
from lcnn_viz.settings.link import Link
from lcnn_viz.settings.uploads import Upload
from lcnn_viz.work.jobs import Job, finish


@dataclass(frozen=True, kw_only=True)
class Explore(Exploring):
    slug: ClassVar = "explore"
    title: ClassVar = "Explore"
    lead: ClassVar = "A real CNN, from the whole network down to one product."

    @classmethod
    def of_trace(cls, trace: Trace) -> Self:
        """On the trace's first example. One input for a bundled model needs no link to this program."""
        name = bundled_name(trace.model)
        if not name or len(trace.inputs) > 1 or trace.labels is not None:
            return cls().changed(model=offer(trace.model, trace))
        picture = batch_of_trace(trace.model, trace).picture(0)
        example = trace.model.as_input(picture.reshape(-1, 1, order="F"))
        return cls().changed(
            model=name, input=OWN, image=(Upload(example),), digit=False if name == "lenet" else None
        )

    @property
    def subject(self) -> str:
        """Layers, cells and examples count in one model and one batch."""
        source = self.shown().source
        return " ".join(
            [
                source.model,
                str(source.output),
                *(file.digest for file in source.onnx + source.examples if file),
            ]
        )

    def scene(self) -> Job[Scene]:
        figure = yield from self.figure()
        return (
            yield from explore_scene(
                figure,
                replace(self.viewpoint, method=self.method, cam=self.cam_stage),
                self.experiment,
                self.weight,
            )
        )

    def draft(self) -> Scene | None:
        is_growing = self.viewpoint.direction == "why" and self.method in ASCENTS
        figure = if_ready(self.figure()) if is_growing else None
        return growing_scene(figure, self.viewpoint) if figure else None

    def notes(self) -> str:
        stages = self.stages
        return kept_with(stages.network, stages.notation, lambda: layers_table(stages))

    def above(self) -> Iterator[Control]:
        yield switch("Direction", labelled(DIRECTIONS), self.viewpoint.direction, self._turned)
        if self.viewpoint.direction == "why":
            yield switch("Method", labelled(self.methods), self.method, self._with_method)
        if self.viewpoint.direction not in OF_BATCH:
            yield from controls.input_choice(self)

    def below(self) -> Iterator[Control]:
        """Each finding in full, which the readout may have no room for."""
        yield from own_model.trace_notes(self)
        if self.viewpoint.direction not in OF_BATCH:
            yield from controls.file_of_input(self)
        if self.viewpoint.direction != "health":
            return
        for number, finding in enumerate(self.findings_if_ready(), 1):
            see = button("See it in one cell", partial(self.at_finding, finding), name=f"Finding {number}")
            words = note(f"⚠ {finding.measured}", "strong"), note(f"{finding.why} {finding.advice}", "plain")
            yield Control(
                "panel",
                f"Finding {number}",
                None,
                [*words, see],
                name=f"On finding {number}",
                subject=self.subject,
            )

    def sidebar(self) -> Iterator[Control]:
        """If the model cannot be opened, the controls that choose another are still there."""
        for part in (
            controls.model_controls,
            own_model.scaling_choice,
            own_model.output_choice,
            controls.layer_controls,
            controls.input_controls,
            own_model.own_model_controls,
            controls.examples_controls,
            own_model.examples_summary,
        ):
            with suppress(InputError):
                yield from part(self)

    def left_behind(self) -> str:
        if not is_users(self.source) or self.source.model == OWN:
            return ""
        return (
            "The model and the examples that it was opened with are not in the link or the lesson file. "
            "To send them along, load them under Your own model and Your own examples."
        )

    def completed(self, link: Link) -> Link:
        """One that names no model is tried on the model and the input in use."""
        if "model" in (asked := link.parameters or {}):
            return link
        now = type(self)(source=self.source, training=self.training, experiment=self.experiment).link()
        return now._replace(parameters={**(now.parameters or {}), **asked})

    def on_select(self, event: Event) -> Self:
        """Stepping through edges or classes goes nowhere until Enter is pressed."""
        return super().on_select(event).changed(pin=self.mode.pin)

    def on_pin(self, event: Event) -> Self:
        """A step keeps an enlarged panel. A click leads to other panels."""
        is_step = event.get("name") == "step"
        return (self.on_select(event) if is_step else self.changed(panel=0))._gone_to(event)

    def _gone_to(self, event: Event) -> Self:
        """A click goes to the thing. Letting go climbs from a cell to its layer, and then to the network."""
        index, view = event["index"], self.viewpoint
        match event.get("kind") if event["pin"] else None:
            case "layer" if view.direction == "health":
                return self._turned("forward").at_layer(index)
            case "finding":
                findings = self.findings_if_ready()
                return self.at_finding(findings[index]) if index < len(findings) else self
            case "layer":
                return self.at_layer(index)
            case "cell":
                return self.at(self._neuron(index))
            case "class":
                score = Neuron(self.stages.scores, index)
                asked_about = view.direction == "backward" or (
                    view.direction == "why" and view.method != "patches"
                )
                return self.changed(origin=score) if asked_about else self.at(score)
            case "example":
                return self.at_example(index).at_layer(0).changed(direction="forward")
            case "confusion":
                return self.changed(pair=self._pair(index))
            case "edge":
                return self._along(index)
            case "subtotal":
                return self.changed(through=index + 1)
            case "weight" | "place":
                return self.changed(pin=event["pin"])
            case str():  # Something with no more to show, such as a bias.
                return self
        if self.shown().viewpoint.pair:
            return self.changed(pair=None)
        return self.at_layer(view.layer if self.mode.pin else 0)

    def on_stroke(self, event: Event) -> Self:
        ((start, end),) = as_strokes([np.divide([event["start"], event["end"]], SHOWN_SIDE)])
        *earlier, last = self.experiment.strokes or ((),)
        strokes = (
            (*earlier, (*last, end)) if last[-1:] == (start,) else (*self.experiment.strokes, (start, end))
        )
        return self.changed(strokes=as_strokes(strokes))

    def on_clear(self, event: Event) -> Self:
        return self.changed(strokes=())

    def _turned(self, direction: str) -> Self:
        """A view of the whole batch has no cell to rest on. Findings that were seen stay marked."""
        lesson = self.at_layer(self.viewpoint.layer) if direction in OF_BATCH else self
        if self.viewpoint.direction == "health" and self.findings_if_ready():
            lesson = lesson.changed(marked=True)
        lesson = lesson.changed(direction=direction, through=None)
        return lesson._with_method(self.viewpoint.method) if direction == "why" else lesson

    def _with_method(self, method: str) -> Self:
        """Each opens where it has something to show. A chosen cell's channel goes along to Excite."""
        lesson = self.changed(method=method, through=None, cam=CAM_LAYERS.get(self.source.model))
        lesson = lesson if method == self.viewpoint.method else lesson.changed(steps=None)
        chosen, experiment = self.chosen, self.experiment
        is_untouched = not experiment.cover and experiment.patch == Experiment().patch
        if method == "occlusion" and is_untouched and self.input_name in PHOTOS:
            lesson = lesson.changed(patch=PHOTO_PATCH)
        if method in ASCENTS and chosen:
            lesson = lesson.at_layer(chosen.stage).changed(channel=self.stages.channel_of(chosen) + 1)
        return lesson

    def _pair(self, cell: int) -> Shape:
        """The label and the answer, from 1, at a cell of the confusion."""
        figure = finish(self.figure())
        return tuple(each + 1 for each in finish(pair_at(figure, cell)))

    def _neuron(self, index: int) -> Neuron:
        """Of the whole network. Outside the chosen layer, a scene counts cells in the notation's order."""
        stages = self.stages
        stage = bisect_right(stages.firsts, index) - 1
        number = index - stages.firsts[stage]
        is_chosen = stage == self.viewpoint.layer
        return Neuron(stage, number if is_chosen else stages.notation.index(number, stages.shape(stage)))

    def _along(self, edge: int) -> Self:
        """To the cell at the far end of one of the chosen cell's edges. Padding leads nowhere."""
        if not (chosen := self.chosen):
            return self
        end = Sum(finish(self.figure()), chosen, self.viewpoint.through).far_end(edge)
        return self.at(end) if end else self
