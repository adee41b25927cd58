"""The article's deep volumes: strides shrink them, filters deepen them, and upsampling enlarges them."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from math import prod

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.drawing.layer_text import layer_text
from lcnn_viz.lessons.lesson import Lesson, Switch
from lcnn_viz.lessons.volumes.channels import channels_scene
from lcnn_viz.lessons.volumes.stack import stack_scene
from lcnn_viz.lessons.volumes.upsampling import upsampling_scene
from lcnn_viz.lessons.volumes.volumes import Volumes, VolumeStack
from lcnn_viz.nn.architecture import Step
from lcnn_viz.player import Scene
from lcnn_viz.settings import Settings
from lcnn_viz.settings.uploads import Upload

Progress = Callable[[float], object]
Turn = Callable[[], AbstractContextManager[object]]
SHARED_CELLS = 17_000_000  # Before a larger stack runs, every other result is let go.
_one_run = threading.Lock()  # A run can hold hundreds of megabytes, so a class's runs wait for each other.


def stack_of(settings: Settings) -> tuple[Floats, VolumeStack]:
    """The input, H×W×depth, and the stack laid on it."""
    setting = settings.volumes
    if not setting.stack:
        raise InputError("There is no layer. Add one.")
    pixels = settings.picture.pixels(setting.pixels, "colour" if setting.colours else "grey")
    tensor = pixels.reshape(*pixels.shape[:2], -1)
    own = {number: bank.values for number, bank in enumerate(setting.banks, 1) if bank}
    return tensor, VolumeStack(tensor.shape, setting.stack, setting.draw, setting.relu, own)


@lru_cache(maxsize=2)
def _shelf(*_: object) -> list[Volumes]:
    """Where a finished run is kept. It is asked for before a run, which frees the oldest one's memory."""
    return []


def activations_of(
    settings: Settings, progress: Progress = lambda _: None, turn: Turn = nullcontext
) -> Volumes:
    tensor, stack = stack_of(settings)
    key = Upload(tensor).digest, settings.volumes.stack, settings.volumes.banks, stack.seed, stack.relu
    shelf = _shelf(*key)
    while not shelf:
        if not _one_run.acquire(timeout=0.2):
            progress(0)  # This lets a student who has left stop waiting.
            continue
        try:
            if not shelf and sum(map(prod, stack.shapes)) > SHARED_CELLS:
                _shelf.cache_clear()
                shelf = _shelf(*key)
            work = stack.run(tensor)
            while not shelf:
                try:
                    with turn():
                        share = next(work)
                    progress(share)
                except StopIteration as end:
                    shelf.append(end.value)
        finally:
            _one_run.release()
    return shelf[0]


def volumes_scene(settings: Settings, progress: Progress = lambda _: None, turn: Turn = nullcontext) -> Scene:
    setting, activations = settings.volumes, activations_of(settings, progress, turn)
    if setting.look == "slides":
        return channels_scene(activations, setting.chosen, setting.slide)
    if setting.look == "upsampling":
        return upsampling_scene(activations, setting.chosen, setting.slide)
    scene = stack_scene(activations, setting.slide, setting.probe)
    if odd := _odd_size(activations.stack):
        scene.explain("none", odd)
    return scene


def _notes(settings: Settings) -> str:
    _, stack = stack_of(settings)
    lines = [
        "### The layers",
        "| Layer | What it does | Its volume | Why that height | Parameters | Connections |",
        "|---|---|---|---|--:|--:|",
        f"| Input | | {shape_text(stack.shapes[0])} | | | |",
    ]
    for number, layer in enumerate(stack.layers, 1):
        n, shape, (parameters, connections) = (
            stack.shapes[number - 1][0],
            stack.shapes[number],
            stack.counts(number),
        )
        why = f"{n}·{shape[0] // n}"
        if windows := stack.windows(number):
            why = f"⌊({n} + 2·{windows.padding[0][0]} − {windows.filter_shape[0]}) / {windows.stride[0]}⌋ + 1"
        lines.append(
            f"| {number} | {layer_text(layer)} | {shape_text(shape)} | {why} = {shape[0]} "
            f"| {parameters:,} | {connections:,} |"
        )
    return "\n".join(lines)


def _odd_size(stack: VolumeStack) -> str:
    """Why upsampling does not bring back a size that a stride has rounded, if that happens here."""
    for number, layer in stack.convolutions.items():
        windows = layer.banks[0].windows
        axes = zip(
            windows.shape, windows.counts, windows.stride, windows.filter_shape, windows.padding, strict=True
        )
        for n, q, stride, size, padding in axes:
            if Step("up", (stride,)) in stack.steps[number:] and size == sum(padding) + 1 and q * stride != n:
                return (
                    f"{n} → {q} → {q * stride}: at stride {stride}, both {n} and {q * stride} give {q}, "
                    "and upsampling cannot tell which it was."
                )
    return ""


VOLUMES = Lesson(
    "volumes",
    "Each filter spans the whole depth of one volume, and makes one channel of the next.",
    volumes_scene,
    groups=("volumes",),
    switches=(Switch("look", "View", {"stack": "Stack", "slides": "Channels", "upsampling": "Upsampling"}),),
    examples={
        "Article": "pixels=256",
        "Small": "pixels=12&stack=conv:3;conv:4,2;up:2&volume=2",
        "Odd size": "pixels=3&stack=conv:2,2;up:2&volume=1",
    },
    notes=_notes,
)
