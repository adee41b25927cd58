"""The stack of layers of the Volumes lesson. Its photograph is the Picture lesson's."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.lessons.picture.settings import SIDE
from lcnn_viz.nn.architecture import ACTIVATIONS, KINDS, POOLINGS, Step, Steps, read_layers, write_layers
from lcnn_viz.nn.pasting import read_any_steps
from lcnn_viz.settings.fields import AXES, FLAG, SEED, Spelling, labelled, whole
from lcnn_viz.settings.group import setting
from lcnn_viz.settings.uploads import Upload, trimmed
from lcnn_viz.settings.values import Values

LOOKS = {"stack": "Stack", "slides": "Channels", "upsampling": "Upsampling"}
ARTICLE = read_layers("conv:64;conv:64,2;conv:128,2;up:2;up:2")
DRAWN = ("conv", "up", *POOLINGS, *ACTIVATIONS)
RANGES = {
    "filters": (1, limits.LAYER_FILTERS.most),
    "stride": (1, 8),
    "size": (1, 7),
    "padding": (0, 6),
    "factor": (2, 4),
}


def _read_stack(text: str) -> Steps:
    steps = read_any_steps(text)
    limits.DRAWN_LAYERS.check(len(steps), "It")
    for step in steps:
        if step.kind not in DRAWN or step.settings.keys() - KINDS[step.kind].settings.keys():
            raise InputError(f'This lesson cannot draw "{step}". Use: {", ".join(DRAWN)}.')
        for name, value in step.settings.items():
            try:
                if name in RANGES and (value is not None or name == "filters"):
                    whole(*RANGES[name]).read(str(value))
            except InputError as error:
                raise InputError(f'Look at "{name}". {error}') from None
    return steps


@dataclass(frozen=True, kw_only=True)
class Stack(Values):
    """Its uploads are each layer's own filters, if it has any."""

    renamed: ClassVar = {"uploads": "banks", "edits": None, "holes": None}

    stack: tuple[Step, ...] = setting(
        ARTICLE, Spelling(_read_stack, write_layers), "Layers, such as conv:8;max:2"
    )
    pixels: int = setting(256, SIDE, "Size")
    colours: bool = setting(False, FLAG, "All three colours")
    relu: bool = setting(False, FLAG, "ReLU after each convolution")
    draw: int = setting(1, SEED, "Seed of the filters")
    look: str = setting("stack", labelled(LOOKS), "View")
    volume: int = setting(3, whole(1, limits.DRAWN_LAYERS.most))  # The layer being edited and browsed.
    slide: int = setting(1, whole(1, limits.LAYER_FILTERS.most))  # Shallower volumes show their last.
    probe: Shape = setting((), AXES)  # The volume, row and column of the cell that is taken apart.

    @property
    def chosen(self) -> int:
        return min(self.volume, len(self.stack))

    def bank_of(self, number: int) -> Upload | None:
        return self.upload_of(number - 1)

    def with_step(self, step: Step) -> Self:
        """In place of the chosen layer, which keeps its own filters."""
        return self._spliced(self.chosen - 1, self.chosen, (step, self.bank_of(self.chosen)))

    def with_bank(self, number: int, upload: Upload | None) -> Self:
        """Own filters for a convolution. It takes their size, and a padding that keeps its volume's."""
        if not upload:
            return self.with_upload(number - 1, None)
        step, shape = self.stack[number - 1], upload.values.shape
        old = step.settings
        count, *sides = shape[:3] if len(shape) == 4 else (old["filters"], *shape[:2])
        widest = RANGES["size"][1]
        if len(sides) < 2 or sides[0] != sides[1] or sides[0] > widest:
            raise InputError(
                f"It is {shape_text(shape)}, but a filter here is square, and at most {widest} wide. "
                "The Windows lesson takes any shape."
            )
        padding = old["padding"] if sides[0] == old["size"] else (sides[0] - 1) // 2
        step = step.changed(filters=max(old["filters"], count), size=sides[0], padding=padding)
        return replace(self._spliced(number - 1, number, (step, upload)), slide=1)

    def with_added(self, step: Step) -> Self:
        """After the chosen layer."""
        limits.DRAWN_LAYERS.check(len(self.stack) + 1, "The stack")
        return replace(self._spliced(self.chosen, self.chosen, (step, None)), volume=self.chosen + 1)

    def without_chosen(self) -> Self:
        return self._spliced(self.chosen - 1, self.chosen)

    def _spliced(self, start: int, stop: int, *new: tuple[Step, Upload | None]) -> Self:
        layers = [(step, self.bank_of(number)) for number, step in enumerate(self.stack, 1)]
        layers[start:stop] = new
        banks = trimmed(bank for _, bank in layers)
        return replace(self, stack=tuple(step for step, _ in layers), uploads=banks, probe=())
