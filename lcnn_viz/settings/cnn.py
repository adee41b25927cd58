"""The settings of the Forward, Backward and Train lessons."""

import re
from dataclasses import dataclass
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.architecture import ACTIVATIONS, POOLINGS
from lcnn_viz.nn.tasks import OPTIMIZERS, TASKS
from lcnn_viz.settings.fields import (
    AXES,
    Group,
    Spelling,
    choice,
    read_number,
    setting,
    several,
    whole,
    write_number,
)
from lcnn_viz.settings.pin import Pin
from lcnn_viz.settings.spots import EDITS, Edit
from lcnn_viz.settings.uploads import UPLOADS, Uploads


def _optional(spelling: Spelling[Any]) -> Spelling[Any]:
    """None, which leaves the choice to the lesson, is not written."""
    return Spelling(
        lambda text: spelling.read(text) if text else None,
        lambda value: "" if value is None else spelling.write(value),
    )


def _read_rate(text: str) -> float:
    if not 0 < (rate := read_number(text)) <= limits.MOST_RATE:
        raise InputError(f"The learning rate is {rate:g}. Make it above 0, and at most {limits.MOST_RATE:g}.")
    return rate


def _read_drawing(text: str) -> int:
    if not re.fullmatch(r"[0-9a-f]{1,256}", text):
        raise InputError("A drawing is up to 256 hexadecimal digits.")
    return int(text, 16)


def _read_change(text: str) -> tuple[str, Any]:
    name, _, value = text.partition(":")
    return (name := choice(*RECIPE).read(name)), RECIPE[name].read(value)


RATE = Spelling(_read_rate, write_number)
RECIPE: dict[str, Spelling[Any]] = {
    "filters": whole(1, limits.FILTERS.most),
    "size": AXES,
    "stride": AXES,
    "activation": choice(*ACTIVATIONS),
    "pooling": choice(*POOLINGS),
    "pool": AXES,
    "hidden": whole(0, limits.MOST_HIDDEN),
    "optimizer": choice(*OPTIMIZERS),
    "rate": RATE,
    "epochs": whole(1, limits.MOST_EPOCHS),
    "batch": whole(1, limits.MOST_BATCH),
}
CHANGE = Spelling(_read_change, lambda change: f"{change[0]}:{RECIPE[change[0]].write(change[1])}")
CHECK = Spelling(lambda text: Pin.read("at", text), lambda pin: pin.to_link()["at"])


@dataclass(frozen=True)
class Cnn(Group):
    # Forward and Backward: which network, and how it is drawn.
    net: str | None = setting(None, _optional(choice("small", "own", "trained")))
    layout: str = setting("tensors", choice("tensors", "neurons"))
    route: str = setting("tensors", choice("tensors", "neurons", "matrix"))  # Backward's layout.

    # What follows the convolution in the small network and in the student's own.
    activation: str = setting("relu", RECIPE["activation"])
    pooling: str = setting("max", RECIPE["pooling"])
    pool: tuple[Shape, ...] = setting((), several(AXES, limits.FILTERS))  # One size, or one per filter.
    pool_stride: tuple[Shape, ...] = setting((), several(AXES, limits.FILTERS))
    hidden: int = setting(3, RECIPE["hidden"])
    loss: str = setting("cross-entropy", choice("cross-entropy", "squared"))

    # The trained network, and the input of that or the small one.
    moment: int | None = setting(None, _optional(whole(0, limits.MOST_EPOCHS)))  # None is the last epoch.
    typed: tuple[Edit, ...] = setting((), EDITS)
    example: int = setting(1, whole(1, limits.DATA_CELLS.most))  # Among those held out.
    drawing: int | None = setting(None, _optional(Spelling(_read_drawing, "{:x}".format)))
    sample: Uploads = setting((), UPLOADS)  # An own input for the trained network.

    # Backward.
    target: int | None = setting(None, _optional(whole(0, limits.CLASSES.most - 1)))
    rate: float = setting(0.001, RATE)
    steps: int = setting(0, whole(0, limits.MOST_STEPS))
    check: Pin | None = setting(None, _optional(CHECK))

    # Train.
    task: str = setting("digits", choice(*TASKS))
    recipe: tuple[tuple[str, Any], ...] = setting((), several(CHANGE, limits.EDITS))  # Changes to the task's.
    epoch: int | None = setting(None, _optional(whole(0, limits.MOST_EPOCHS)))  # How far; None is to the end.
    dataset: Uploads = setting((), UPLOADS)  # The bytes of an .npz file, which stands in for the task.
    network: Uploads = setting((), UPLOADS)  # The bytes of a saved network, which the run starts from.

    def example_among(self, count: int) -> int:
        """The 0-based held-out example; a number past the last goes round again."""
        return (self.example - 1) % count
