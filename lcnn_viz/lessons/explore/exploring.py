"""Explore's settings, and what follows from them: the model, its run, and what is chosen."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import PAPER, PYTORCH, Notation
from lcnn_viz.lessons.cnn.settings import Training
from lcnn_viz.lessons.explore.checkup import health_of, is_checked_unasked
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.filters import filter_shape
from lcnn_viz.lessons.explore.inputs import Inputs
from lcnn_viz.lessons.explore.models import TRAINED, fitted_source, is_users, outline_of
from lcnn_viz.lessons.explore.runs import ModelRun, if_ready, inputs_of, model_run
from lcnn_viz.lessons.explore.settings import (
    CAM_LAYERS,
    DRAW,
    METHODS,
    OWN,
    READ_BY,
    Experiment,
    Source,
    Viewpoint,
)
from lcnn_viz.lessons.explore.stages import ModelNotation, Stages
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.explaining import Role
from lcnn_viz.nn.health import Finding, FindingKind
from lcnn_viz.nn.health.targets import kind_for_loss
from lcnn_viz.nn.outputs import OutputReading, guess_kind, kinds_for
from lcnn_viz.player import Address
from lcnn_viz.settings.link import group
from lcnn_viz.settings.pin import Pin
from lcnn_viz.work.jobs import Job


@dataclass(frozen=True, kw_only=True)
class Exploring(Lesson):
    source: Source = group(Source())
    training: Training = group(Training())
    experiment: Experiment = group(Experiment())
    viewpoint: Viewpoint = group(Viewpoint())

    @property
    def usual_notation(self) -> Notation:
        return PAPER if self.source.model in ("lenet", TRAINED) else PYTORCH

    def hidden(self) -> Collection[str]:
        return () if self.source.model == TRAINED else ["training"]

    def shown(self) -> Self:
        source, experiment = self.source, self.experiment
        if not is_users(source):
            beside = Source() if source.model == TRAINED else source
            source = Source(model=source.model, examples=beside.examples, examples_read=beside.examples_read)
        image, strokes = experiment.image if experiment.input == OWN else (), experiment.strokes
        experiment = replace(experiment, image=image, strokes=strokes if experiment.input == DRAW else ())
        experiment = experiment if experiment.input in (OWN, DRAW) else replace(experiment, digit=None)
        source = replace(source, half=())
        source = source if source.model == OWN else replace(source, onnx=(), takes=None)
        view = (
            self.viewpoint if self.viewpoint.direction == "examples" else replace(self.viewpoint, pair=None)
        )
        method = view.method if view.direction == "why" else ""
        unused = {name: None for name, methods in READ_BY.items() if method not in methods}
        view = replace(view, **unused)  # type: ignore[arg-type]
        return replace(super().shown(), source=source, experiment=experiment, viewpoint=view)

    @property
    def pin(self) -> Pin | None:
        """With no cell pinned, the player rests on the layer."""
        layer = self.viewpoint.layer
        return self.mode.pin or (Pin("layer", number=layer + 1) if layer else None)

    def for_scene(self, before: Callable[[], Self | None] = lambda: None) -> Self:
        """Detail comes with a pin, so here the pin is part of the scene."""
        return self.for_link().changed(pin=self.pin if self.pin and self.pin.cell else None)

    @property
    def inputs(self) -> Inputs:
        return inputs_of(outline_of(self.source, self.training), self.source, self.training)

    @property
    def input_name(self) -> str:
        """Until one is chosen, it is the first example, or the one that the Train page shows."""
        if self.experiment.input:
            return self.experiment.input
        batch = self.inputs.batch
        return batch.name(self.training.example_among(batch.count) if self.source.model == TRAINED else 0)

    @property
    def stages(self) -> Stages:
        """It needs no run, so Train's network may not have its weights yet."""
        return Stages(outline_of(self.source, self.training).network, ModelNotation.of(self.notation))

    @property
    def chosen(self) -> Neuron | None:
        stages, layer = self.stages, self.viewpoint.layer
        number = self._pinned("cell", stages.shape(layer)) if layer < len(stages) else None
        return None if number is None else Neuron(layer, number)

    @property
    def weight(self) -> int | None:
        return self._pinned("weight", filter_shape(self.stages, self.viewpoint.layer))

    @property
    def method(self) -> str:
        """Grad-CAM needs maps before the neuron that it explains."""
        return self.viewpoint.method if self.viewpoint.method in self.methods else "saliency"

    @property
    def methods(self) -> dict[str, str]:
        return {name: label for name, label in METHODS.items() if self.cam_stage or name != "gradcam"}

    @property
    def cam_stage(self) -> int | None:
        """Grad-CAM's: the chosen layer, or the link's, or else the last maps that no pooling has made."""
        stages, view = self.stages, self.viewpoint
        able = stages.with_maps(min(view.origin.stage, len(stages)) if view.origin else stages.scores)
        unpooled = [k for k in able if stages.layer(stages.maker(k)).role is not Role.POOLING]
        return next((k for k in (view.layer, view.cam, *reversed(unpooled or able)) if k in able), None)

    def run(self) -> Job[ModelRun]:
        shown = self.shown()
        experiment = replace(shown.experiment, input=self.input_name)
        return model_run(replace(shown.source, meaning=None), shown.training, experiment)

    def reading(self, run: ModelRun) -> OutputReading:
        model = run.model
        if model.broken:
            return OutputReading(model.network, kinds_for(model.network)[-1])
        network, trace = model.network, run.inputs.batch.origin
        by_loss = kind_for_loss(network, trace.loss) if trace and trace.model.network is network else None
        kind = self.shown().source.meaning or by_loss
        return OutputReading(network, kind or guess_kind(network, run.forward.outputs, len(model.classes)))

    def figure(self) -> Job[ModelFigure]:
        view = self.viewpoint
        if view.layer >= (count := len(self.stages)):
            raise InputError(f"There is no layer {view.layer}. Pick one from 1 to {count - 1}.")
        run = yield from self.run()
        stages = Stages(run.model.network, ModelNotation.of(self.notation))
        start = view.origin or Neuron(stages.scores, int(run.forward.values[stages.scores].argmax()))
        needs_gradients = view.direction in ("backward", "why")
        if run.given.is_empty and needs_gradients:
            raise InputError("There is no digit yet, so there is no answer to explain. Draw one first.")
        gradients = (yield from run.gradients(start, self._first_gradient(start))) if needs_gradients else []
        reading, findings, checked = self.reading(run), list[Finding](), 0
        if view.direction in ("forward", "backward") and (view.marked or is_checked_unasked(run)):
            health = yield from health_of(run, reading)
            findings, checked = health.findings, health.count
        backward, shares_scale = view.direction == "backward", view.colours == "shared"
        return ModelFigure(
            run,
            stages,
            view.layer,
            self.chosen,
            start,
            gradients,
            backward,
            reading,
            shares_scale,
            findings,
            checked,
        )

    def at(self, neuron: Neuron) -> Self:
        return self.changed(
            layer=neuron.stage, channel=None, through=None, pin=Pin("cell", self.stages.cell(neuron))
        )

    def at_example(self, example: int) -> Self:
        return self.changed(input=self.inputs.batch.name(example), origin=None)

    def findings_if_ready(self) -> list[Finding]:
        run = if_ready(self.run())
        health = run and if_ready(health_of(run, self.reading(run)))
        return health.findings if health else []

    def at_finding(self, finding: Finding) -> Self:
        """The cell where it can be seen. A fault of size shows only if the layers share a scale."""
        lesson = self.at_example(finding.example).at(Neuron(finding.stage, finding.neuron))
        is_of_size = finding.kind in (FindingKind.VANISHING, FindingKind.EXPLODING)
        is_backward = finding.backward and finding.kind is not FindingKind.NOT_FINITE
        lesson = lesson.changed(direction="backward" if is_backward else "forward", marked=True)
        return lesson.changed(
            shift=None, cover=None, colours="shared" if is_of_size else self.viewpoint.colours
        )

    def at_layer(self, layer: int) -> Self:
        return self.changed(layer=layer, channel=None, through=None, pin=None)

    def with_source(self, source: Source) -> Self:
        """Another model keeps the input, the names and the scaling, as far as they fit it."""
        view = replace(self.viewpoint, layer=0, through=None, origin=None, pair=None, marked=False)
        view = replace(view, channel=None, begin=None, cam=CAM_LAYERS.get(source.model))
        lesson = self.changed(source=fitted_source(source), viewpoint=view, off=(), pin=None)
        try:
            inputs = lesson.inputs
        except InputError:  # The examples do not fit it, or else the next line fails too.
            lesson = lesson.changed(examples=(), examples_read=())
            inputs = lesson.inputs
        experiment = lesson.experiment
        for name in ("shift", "cover"):
            if (place := lesson[name]) and len(place) != len(inputs.shape) - 1:
                lesson = lesson.changed(**{name: None})
        try:
            inputs.given(lesson.experiment)
        except InputError:
            lesson = lesson.changed(input="")
            if experiment.input in (OWN, DRAW):
                return lesson.remarked("Your input does not fit this model. It is kept for the others.")
        return lesson

    def _first_gradient(self, start: Neuron) -> int:
        """The earliest stage whose gradient is on show. Going further back would be wasted."""
        if self.viewpoint.direction == "backward" or self.method == "saliency":
            return 0
        return (self.method == "gradcam" and self.cam_stage) or start.stage

    def _pinned(self, kind: str, shape: Shape | None) -> int | None:
        """A pin that does not fit is left for the scene to report."""
        with suppress(InputError):
            if shape and self.pin and self.pin.kind == kind and self.pin.cell:
                return Address(shape).index(self.pin.cell, kind)
        return None
