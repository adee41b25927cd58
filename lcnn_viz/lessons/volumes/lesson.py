"""The article's deep volumes: strides shrink them, filters deepen them, and upsampling enlarges them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.errors import InputError
from lcnn_viz.drawing.layer_text import layer_text, line_text
from lcnn_viz.lessons.downloads import downloads
from lcnn_viz.lessons.lesson import Event, markdown_table
from lcnn_viz.lessons.own_data import Slot
from lcnn_viz.lessons.picture.lesson import PhotoLesson
from lcnn_viz.lessons.results import Results
from lcnn_viz.lessons.volumes.channels import channels_scene
from lcnn_viz.lessons.volumes.results import volume_results
from lcnn_viz.lessons.volumes.settings import RANGES, Stack
from lcnn_viz.lessons.volumes.stack import probe_at, stack_scene
from lcnn_viz.lessons.volumes.upsampling import upsampling_scene
from lcnn_viz.lessons.volumes.volumes import Activations, VolumeStack
from lcnn_viz.nn.architecture import Step
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, button, entry, row, switch
from lcnn_viz.settings.fields import choice, whole
from lcnn_viz.settings.link import group
from lcnn_viz.settings.uploads import Upload
from lcnn_viz.work.jobs import Job, Progress, finish, map_progress, shared

LABELS = {"size": "Filter size", "factor": "Upsampling factor"}


@dataclass(frozen=True, kw_only=True)
class Volumes(PhotoLesson):
    slug: ClassVar = "volumes"
    title: ClassVar = "Stacked layers"
    lead: ClassVar = "Each filter reads all the channels of one layer, and makes one channel of the next."
    switches: ClassVar = ("look",)
    examples: ClassVar = {
        "Article": "pixels=256",
        "Small": "pixels=12&stack=conv:3;conv:4,2;up:2&volume=2",
        "Odd size": "pixels=3&stack=conv:2,2;up:2&volume=1",
    }

    volumes: Stack = group(Stack())

    def shown(self) -> Self:
        return super().shown().changed(source=self.source.without_filters())

    def example(self, query: str) -> Self:
        return super().example(query).changed(source=self.source)

    @property
    def subject(self) -> str:
        return str((self.volumes.pixels, *map(str, self.volumes.stack)))

    def numbers(self) -> tuple[Floats, VolumeStack]:
        """The input, H×W×depth, and the stack laid on it."""
        setting = self.volumes
        if not setting.stack:
            raise InputError("There is no layer. Add one.")
        pixels = self.source.pixels(setting.pixels, "colour" if setting.colours else "grey")
        tensor = pixels.reshape(*pixels.shape[:2], -1)
        uploaded = {number: bank.values for number, bank in enumerate(setting.uploads, 1) if bank}
        return tensor, VolumeStack(tensor.shape, setting.stack, setting.draw, setting.relu, uploaded)

    def activations(self) -> Job[Activations]:
        def run() -> Job[Activations]:
            tensor, stack = self.numbers()
            yield Progress(0, "Convolving")
            return (yield from map_progress(stack.run(tensor), partial(Progress, label="Convolving")))

        unviewed = replace(self.volumes, look="", volume=0, slide=0, probe=())
        return shared(("activations", self.shown().source, unviewed), run)

    def scene(self) -> Job[Scene]:
        setting, activations = self.volumes, (yield from self.activations())
        if setting.look == "slides":
            return channels_scene(activations, setting.chosen, setting.slide, self.notation)
        if setting.look == "upsampling":
            return upsampling_scene(activations, setting.chosen, setting.slide, self.notation)
        scene = stack_scene(activations, setting.slide, setting.probe, self.notation)
        for sentence in _odd_size(activations.stack):
            scene.explain("none", sentence)
        return scene

    def notes(self) -> str:
        _, stack = self.numbers()
        rows: list[tuple[str, ...]] = [("Input", "", self.notation.shape(stack.shapes[0]), "", "", "", "")]
        for number, layer in enumerate(stack.layers, 1):
            n, shape = stack.shapes[number - 1][0], stack.shapes[number]
            why = f"{n}·{shape[0] // n}"
            if windows := stack.windows(number):
                room = f"{n} + 2·{windows.padding[0][0]} − {windows.filter_shape[0]}"
                why = f"⌊({room}) / {windows.stride[0]}⌋ + 1"
            counts = (f"{count:,}" for count in stack.counts(number))
            rows.append(
                (
                    str(number),
                    layer_text(layer, self.notation),
                    self.notation.shape(shape),
                    f"{why} = {shape[0]}",
                    *counts,
                    line_text(layer),
                )
            )
        heading = (
            "Layer",
            "What it does",
            "Its volume",
            "Why that height",
            "Parameters:",
            "Connections:",
            "In PyTorch",
        )
        return f"### The layers\n{markdown_table(heading, *rows)}"

    def sidebar(self) -> Iterator[Control]:
        setting = self.volumes

        def restack(label: str, change: Callable[[], Stack], **looks: Any) -> Control:
            return button(label, lambda: self.changed(volumes=change(), pin=None), **looks)

        yield self.example_buttons()
        if setting.stack:
            yield from self._layer_controls()
        yield row(
            restack("Add convolution", lambda: setting.with_added(Step("conv", (16,))), repeats=True),
            restack("Add upsampling", lambda: setting.with_added(Step("up")), repeats=True),
            restack(
                "Remove layer",
                setting.without_chosen,
                disabled=len(setting.stack) <= 1,
                subject=f"{setting.chosen} of {len(setting.stack)}",
            ),
        )
        deepest = max([3, setting.slide, *(step.numbers[0] for step in setting.stack if step.kind == "conv")])
        shift = 1 - self.notation.base
        channels = whole(1 - shift, deepest - shift)
        yield entry(
            "Channel in front",
            channels,
            setting.slide - shift,
            lambda z: self.changed(slide=z + shift),
            kind="slider",
        )
        yield self.section("Picture and filters", self._picture_controls, name="picture and filters")
        yield from self.picture_controls(setting.pixels, *self._filter_slots())
        yield downloads(self, self._results)

    def _layer_controls(self) -> Iterator[Control]:
        setting, step = self.volumes, self.volumes.stack[self.volumes.chosen - 1]

        def box(name: str, value: int) -> Control:
            def change(new: int) -> "Volumes":
                return self.changed(volumes=setting.with_step(step.changed(**{name: new})), pin=None)

            fixed = name == "size" and bool(setting.bank_of(setting.chosen))
            return entry(LABELS.get(name, name.title()), whole(*RANGES[name]), value, change, disabled=fixed)

        layers = choice(*range(1, len(setting.stack) + 1))
        yield switch("Layer", layers, setting.chosen, self.setter("volume", pin=None), titled=True)
        yield row(*(box(name, value) for name, value in step.settings.items() if value is not None))

    def _picture_controls(self) -> Iterator[Control]:
        yield row(self.photo_menu(), self.control("pixels", self.setter("pixels", pin=None, probe=())))
        yield from map(self.control, ("colours", "relu", "draw"))
        yield self.control("stack", self.setter("stack", pin=None, probe=()))

    def _filter_slots(self) -> Iterator[Slot]:
        def use(number: int, upload: Upload | None) -> "Volumes":
            return self.changed(volumes=self.volumes.with_bank(number, upload), pin=None)

        for number, step in enumerate(self.volumes.stack, 1):
            if step.kind == "conv":
                yield Slot(f"Filter of layer {number}", self.volumes.bank_of(number), partial(use, number))

    def _results(self) -> Results:
        return volume_results(
            *self.numbers(), self.volumes.slide, self.notation, lambda: finish(self.activations())
        )

    def on_pin(self, event: Event) -> Self:
        """A cell is taken apart, and a channel comes to the front."""
        pinned, kind = self.on_select(event), event.get("kind")
        if kind == "neuron":
            return pinned.changed(probe=probe_at(self.numbers()[1], event["index"]))
        return pinned.changed(slide=event["index"] + 1) if kind == "slide" else pinned


def _odd_size(stack: VolumeStack) -> tuple[str, ...]:
    """Why upsampling does not bring back a size that a stride has rounded, if that happens here."""
    for number, layer in stack.convolutions.items():
        windows = layer.banks[0].windows
        axes = zip(
            windows.shape, windows.counts, windows.stride, windows.filter_shape, windows.padding, strict=True
        )
        for n, q, stride, size, padding in axes:
            if Step("up", (stride,)) in stack.steps[number:] and size == sum(padding) + 1 and q * stride != n:
                return (
                    f"{n} → {q} → {q * stride}: at stride {stride}, both {n} and {q * stride} give {q}.",
                    "Upsampling cannot tell which it was.",
                )
    return ()
