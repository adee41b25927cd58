"""A network's layers as a line of text, as links have them: conv:6,1,5,2;relu;max:2;dense:84;tanh.

A layer is its kind, then its numbers after ":", then after "@" the stages that it reads, if not the one
before. A size, stride, padding or factor may be one per axis, as in 3x3x2. Pooling's may be one per map: 2/3.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError, read_each
from lcnn_viz.nn.arguments import Argument, Count
from lcnn_viz.nn.explaining import Role
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.layers import LAYERS
from lcnn_viz.nn.links import PerMap as PerMap
from lcnn_viz.nn.network import Node


class StepKind:
    """What links and the builder need of a kind of layer. It is all read off the layer's class.

    `settings` and `options` have their defaults. A Step has an option only if it is written.
    """

    def __init__(self, layer: type[Layer]) -> None:
        link = layer.link
        self.layer, self.build, self.first, self.per_map = layer, layer.from_link, link.first, link.per_map
        self.title = link.menu or layer.title[0].upper() + layer.title[1:]
        self.in_menu, self.joins = bool(link.menu), layer.role is Role.JOINING
        self.arguments: dict[str, Argument] = {**link.settings, **link.options}
        self.labels = {name: name.replace("_", " ").capitalize() for name in self.arguments}
        self.settings = {name: each.default for name, each in link.settings.items()}
        self.options = {name: each.default for name, each in link.options.items()}
        self.defaults = self.settings | self.options


KINDS = {layer.link.kind: StepKind(layer) for layer in LAYERS if "link" in vars(layer)}
ACTIVATIONS = {name: KINDS[name] for name in ("relu", "tanh", "sigmoid", "identity")}  # Those of a recipe.
POOLINGS = {name: KINDS[name] for name in ("max", "mean")}
COUNTS = {name for kind in KINDS.values() for name, each in kind.arguments.items() if isinstance(each, Count)}


@dataclass(frozen=True)
class Step:
    """One layer as it is written. Unlike a Layer it is a plain value, so settings and caches can hold it."""

    kind: str
    numbers: tuple[Any, ...] = ()
    reads: tuple[int, ...] = (-1,)

    def __post_init__(self) -> None:
        """Equal layers are written alike: with their first number, and no defaults at the end."""
        numbers, defaults = list(self.settings.values()), list(KINDS[self.kind].defaults.values())
        fewest = 1 if KINDS[self.kind].settings and numbers[0] is not None else 0
        while len(numbers) > fewest and numbers[-1] == defaults[len(numbers) - 1]:
            numbers.pop()
        object.__setattr__(self, "numbers", tuple(numbers))

    @property
    def settings(self) -> dict[str, Any]:
        kind = KINDS[self.kind]
        return {**kind.settings, **dict(zip(kind.defaults, self.numbers, strict=False))}

    def changed(self, **settings: Any) -> Self:
        return replace(self, numbers=tuple((KINDS[self.kind].defaults | self.settings | settings).values()))

    def node(self) -> Node:
        return Node(KINDS[self.kind].build(**self.settings), self.reads)

    def __str__(self) -> str:
        numbers = ":" + ",".join(map(setting_text, self.numbers)) if self.numbers else ""
        reads = "" if self.reads == (-1,) else "@" + ",".join(map(str, self.reads))
        return self.kind + numbers + reads


Steps = tuple[Step, ...]
OWN_CONVOLUTION = Step("conv")  # With no numbers, it stands for the filters that a lesson already has.


def read_layers(text: str) -> Steps:
    """
    >>> steps = read_layers("conv:6,2; ReLU; max:2x1/3; dense:4@0,-1")
    >>> steps[0].settings["stride"], write_layers(steps)
    (2, 'conv:6,2;relu;max:2x1/3;dense:4@0,-1')
    """
    entries = [entry for entry in re.split(r"[;\n]", re.sub(r"[ \t\r]", "", text).lower()) if entry]
    limits.LAYERS.check(len(entries), "It")
    return read_each(entries, _read_step, "layer")


def write_layers(steps: Sequence[Step]) -> str:
    return ";".join(map(str, steps))


def residual_block(channels: int) -> Steps:
    """Two convolutions that keep the shape, with what came before them added to their result."""
    return Step("conv", (channels,)), Step("relu"), Step("conv", (channels,)), Step("add", (), (-1, -4))


def rearranged(steps: Steps, order: Sequence[int | Step]) -> Steps:
    """The steps with these numbers, from 1, and new ones between them.

    A shortcut stays on its layer or, if that is gone, moves to the one before.

    >>> write_layers(rearranged(read_layers("tanh;relu;add@-1,1"), [1, Step("norm"), 2, 3]))
    'tanh;norm;relu;add@-1,-3'
    """
    places = {0: 0} | {old: new for new, old in enumerate(order, 1) if isinstance(old, int)}

    def moved(old: int) -> Step:
        reads = []
        for k in steps[old - 1].reads:
            source = places[max(stage for stage in places if stage <= k % old)]
            reads.append(-1 if k == -1 else min(source - places[old], -1))
        return replace(steps[old - 1], reads=tuple(reads))

    return tuple(moved(each) if isinstance(each, int) else each for each in order)


def _read_step(text: str) -> Step:
    text, at, reads = text.partition("@")
    kind, colon, numbers = text.partition(":")
    if kind not in KINDS:
        raise InputError(f"Start it with one of: {', '.join(KINDS)}.")
    names, entries = list(KINDS[kind].defaults), numbers.split(",") if colon else []
    if len(entries) > len(names):
        raise InputError(f"Write it as {kind}:{','.join(names)}." if names else f"Write just {kind}.")
    if at and not re.fullmatch(r"-?[0-9]{1,3}(,-?[0-9]{1,3}){0,7}", reads):
        raise InputError('After "@", list the layers that it reads, as in @0,2. The input is 0.')
    values = tuple(read_setting(entry, name, kind) for entry, name in zip(entries, names, strict=False))
    return Step(kind, values, tuple(map(int, reads.split(","))) if at else (-1,))


def read_setting(text: str, name: str, kind: str) -> Any:
    argument = KINDS[kind].arguments[name]
    if "/" in text and KINDS[kind].per_map and name in KINDS[kind].settings:
        return PerMap(read_setting(each, name, kind) for each in text.split("/"))
    if not text and name not in ("filters", "neurons"):
        return argument.default
    return argument.read(text, name)


def setting_text(value: Any) -> str:
    if isinstance(value, tuple):
        return ("/" if isinstance(value, PerMap) else "x").join(map(setting_text, value))
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)
