"""The settings of the Forward, Backward and Train lessons."""

import re
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, ClassVar

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.architecture import ACTIVATIONS, POOLINGS, Steps, write_layers
from lcnn_viz.nn.model import Scaling
from lcnn_viz.nn.pasting import read_any_steps
from lcnn_viz.nn.tasks import OPTIMIZERS, TASKS
from lcnn_viz.settings.fields import (
    AXES,
    FLAG,
    NUMBERS,
    PAIRS,
    SEED,
    TEXT,
    Spelling,
    choice,
    labelled,
    optional,
    read_number,
    several,
    whole,
    write_number,
)
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.pin import Pin
from lcnn_viz.settings.uploads import UPLOADS, Uploads
from lcnn_viz.settings.values import Values

SOURCES = {"small": "Small", "own": "Yours", "trained": "Trained"}
SCALES = {"own": "Each layer's own", "shared": "One for all layers"}
LAYOUTS = {"tensors": "Tensors", "neurons": "Neurons"}
LOSSES = {"cross-entropy": "Softmax and cross-entropy", "squared": "Squared error"}


def _read_rate(text: str) -> float:
    if not 0 < (rate := read_number(text)) <= limits.MOST_RATE:
        raise InputError(f"The learning rate is {rate:g}. Make it above 0, and at most {limits.MOST_RATE:g}.")
    return rate


def _from_zero(most: float) -> Spelling[float]:
    def read(text: str) -> float:
        if not 0 <= (number := read_number(text)) <= most:
            raise InputError(f"Write a number from 0 to {most:g}.")
        return number

    return Spelling(read, write_number)


def _read_drawing(text: str) -> int:
    if not re.fullmatch(r"[0-9a-f]{1,256}", text):
        raise InputError("A drawing is up to 256 hexadecimal digits.")
    return int(text, 16)


def _read_change(text: str) -> tuple[str, Any]:
    name, _, value = text.partition(":")
    return (name := choice(*RECIPE).read(name)), RECIPE[name].read(value)


def _read_scaling(text: str) -> Scaling:
    parts = [NUMBERS.read(each) for each in text.split(";")]
    if len(parts) != 3 or len(parts[0]) != 1:
        raise InputError("Write white, the mean and the deviation, as in 1;0.13;0.31.")
    return Scaling(parts[0][0], *parts[1:])


SCALING = Spelling(_read_scaling, lambda s: ";".join(map(NUMBERS.write, ((s.top,), s.mean, s.deviation))))
RATE = Spelling(_read_rate, write_number)
LAYERS = Spelling(read_any_steps, write_layers)
RECIPE: dict[str, Spelling[Any]] = {
    "filters": whole(1, limits.FILTERS.most),
    "size": AXES,
    "stride": AXES,
    "activation": labelled({name: kind.build().title for name, kind in ACTIVATIONS.items()}),
    "pooling": choice(*POOLINGS),
    "pool": AXES,
    "hidden": whole(0, limits.MOST_HIDDEN),
    "optimizer": choice(*OPTIMIZERS),
    "rate": RATE,
    "epochs": whole(1, limits.MOST_EPOCHS),
    "batch": whole(1, limits.MOST_BATCH),
    "scale": _from_zero(1000),
    "decay": _from_zero(10),
    "shift": whole(0, 99),
    "flip": FLAG,
    "examples": whole(1, limits.DATA_CELLS.most),
}
CHANGE = Spelling(_read_change, lambda change: f"{change[0]}:{RECIPE[change[0]].write(change[1])}")
CHANGES = several(CHANGE, limits.EDITS)
START = optional(choice("lenet"))
CHECK = Spelling(lambda text: Pin.read("at", text), lambda pin: pin.to_link()["at"])


def digest_of(*groups: Group) -> str:
    """A short name for these very settings."""
    return sha256(str([each.to_link() for each in groups]).encode()).hexdigest()[:8]


EPOCH = optional(whole(0, limits.MOST_EPOCHS))  # None is the last.


@dataclass(frozen=True, kw_only=True)
class Cnn(Values):
    """The network that Forward and Backward run. Its values are those of the small or the trained one."""

    renamed: ClassVar = {"uploads": "sample", "edits": "typed", "holes": None}

    net: str | None = setting(None, optional(labelled(SOURCES)), "Network")
    # The layers of the small network and the student's own. Without them, the settings below spell them.
    layers: Steps = setting((), LAYERS, work="your layers")
    activation: str = setting("relu", RECIPE["activation"], "Activation")
    pooling: str = setting("max", RECIPE["pooling"], "Pooling")
    pool: tuple[Shape, ...] = setting((), several(AXES, limits.FILTERS))  # One size, or one per filter.
    pool_stride: tuple[Shape, ...] = setting((), several(AXES, limits.FILTERS))
    hidden: int = setting(3, RECIPE["hidden"], "Hidden neurons")
    loss: str = setting("cross-entropy", labelled(LOSSES), "Loss")
    drawing: int | None = setting(None, optional(Spelling(_read_drawing, "{:x}".format)))
    target: int | None = setting(None, optional(whole(0, limits.CLASSES.most - 1)))
    chosen_for: str = setting("", TEXT)  # The data set that the input and the target belong to. In no link.


@dataclass(frozen=True, kw_only=True)
class Colouring(Group):
    colours: str = setting("own", labelled(SCALES), "Colour scale")


@dataclass(frozen=True, kw_only=True)
class Descent(Group):
    """Backward's steps on one input."""

    route: str = setting("tensors", labelled({**LAYOUTS, "matrix": "Transposed convolution"}), "Picture")
    rate: float = setting(0.001, RATE, "Learning rate")
    steps: int = setting(0, whole(0, limits.MOST_STEPS))
    check: Pin | None = setting(None, optional(CHECK))
    taken_on: str = setting("", TEXT)  # The network and the input that they belong to. In no link.


@dataclass(frozen=True, kw_only=True)
class Training(Group):
    """A run, and the epoch and the held-out example that are looked at."""

    task: str = setting("digits", choice(*TASKS))
    recipe: tuple[tuple[str, Any], ...] = setting((), CHANGES, work="your settings")  # Changes to the task's.
    layers: Steps = setting((), LAYERS, work="your layers")  # In place of the recipe's own.
    seed: int = setting(1, SEED, "Seed")
    # The bytes of the files that stand in for the task.
    dataset: Uploads = setting((), UPLOADS, work="your data set")
    # The choices made about them. With none, they are as stored.
    reading: tuple[tuple[str, Any], ...] = setting((), PAIRS)
    # The bytes of a saved network or an .onnx file, to start from.
    network: Uploads = setting((), UPLOADS, work="your network's file")
    start: str | None = setting(None, START)  # Or a bundled one.
    fresh: bool = setting(False, FLAG, "Forget its weights")
    scaling: Scaling = setting(Scaling(), SCALING, "Input's white; mean; deviation")  # For a given network.
    moment: int | None = setting(None, EPOCH)
    example: int = setting(1, whole(1, limits.DATA_CELLS.most))

    @property
    def is_digits(self) -> bool:
        return self.task == "digits" and not self.dataset

    @property
    def plan(self) -> "Training":
        """The run, whichever of its epochs and examples is looked at."""
        return replace(self, moment=None, example=1)

    @property
    def data_only(self) -> "Training":
        return Training(task=self.task, dataset=self.dataset, reading=self.reading)

    @property
    def is_given(self) -> bool:
        """Whether the network comes whole, instead of being built from layers."""
        return any(self.network) or bool(self.start)

    def example_among(self, count: int) -> int:
        """The 0-based held-out example; a number past the last goes round again."""
        return (self.example - 1) % count
