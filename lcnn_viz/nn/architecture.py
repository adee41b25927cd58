"""A network's layers as a line of text, as links have them: conv:6,1,5,2;relu;max:2;dense:84;tanh.

A layer is its kind, then its numbers after ":", then after "@" the stages that it reads, if not the one
before. A size, stride, padding or factor may be one per axis, as in 3x3x2. Pooling's may be one per map: 2/3.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError, read_each
from lcnn_viz.core.padding import PADDING_MODES
from lcnn_viz.nn.activations import (
    ELU,
    GELU,
    HardSigmoid,
    HardSwish,
    Identity,
    LeakyReLU,
    ReLU,
    ReLU6,
    Sigmoid,
    SiLU,
    Tanh,
)
from lcnn_viz.nn.adaptive import AdaptiveMeanPool, GlobalMaxPool, GlobalMeanPool
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.dropout import Dropout
from lcnn_viz.nn.flatten import Flatten
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.merging import Add, Concatenate, Multiply
from lcnn_viz.nn.network import Node
from lcnn_viz.nn.normalization import BatchNorm
from lcnn_viz.nn.padding import Pad
from lcnn_viz.nn.pooling import MaxPool, MeanPool, Pool, Pooling
from lcnn_viz.nn.resizing import Resize
from lcnn_viz.nn.softmax import Softmax
from lcnn_viz.nn.transposed import TransposedConvolution
from lcnn_viz.nn.upsampling import Upsample


class PerMap(tuple[Any, ...]):
    """A setting with one entry for each map."""

    __hash__ = tuple.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PerMap) and tuple(self) == tuple(other)


class StepKind(NamedTuple):
    """`settings` are the arguments of `build`, in the order that they are written, with their defaults.

    `options` are rarer ones, which follow. A Step has them among its settings only if they are written.
    """

    build: Callable[..., Layer]
    settings: Mapping[str, int | None] = {}
    options: Mapping[str, int | str] = {}

    @property
    def defaults(self) -> dict[str, Any]:
        return {**self.settings, **self.options}


def _convolution(filters: int | None, **settings: Any) -> Layer:
    if filters is None:
        raise InputError("Say how many filters the convolution has, as in conv:4.")
    return Convolution(filters, **settings)


def _pooling(kind: type[Pooling]) -> StepKind:
    def build(**settings: Any) -> Layer:
        counts = {len(each) for each in settings.values() if isinstance(each, PerMap)}
        if len(counts) > 1:
            raise InputError('Give as many pooling sizes as strides, with "/" between the maps.')
        if not counts:
            return kind(**settings)
        columns = (each if isinstance(each, PerMap) else [each] * max(counts) for each in settings.values())
        return kind([Pool(*own) for own in zip(*columns, strict=True)])

    return StepKind(build, {"size": 2, "stride": None, "padding": 0})


ACTIVATIONS = {
    "relu": StepKind(ReLU),
    "tanh": StepKind(Tanh),
    "sigmoid": StepKind(Sigmoid),
    "identity": StepKind(Identity),
}
POOLINGS = {"max": _pooling(MaxPool), "mean": _pooling(MeanPool)}
KINDS = {
    "conv": StepKind(
        _convolution,
        {"filters": None, "stride": 1, "size": 3, "padding": 1},
        {"groups": 1, "dilation": 1, "padding_mode": "zeros"},
    ),
    "tconv": StepKind(
        TransposedConvolution,
        {"filters": 1, "stride": 2, "size": 2, "padding": 0, "output_padding": 0, "groups": 1},
    ),
    **ACTIVATIONS,
    "relu6": StepKind(ReLU6),
    "leaky": StepKind(LeakyReLU),
    "elu": StepKind(ELU),
    "gelu": StepKind(GELU),
    "silu": StepKind(SiLU),
    "hardsigmoid": StepKind(HardSigmoid),
    "hardswish": StepKind(HardSwish),
    "softmax": StepKind(Softmax),
    **POOLINGS,
    "globalmax": StepKind(GlobalMaxPool),
    "globalmean": StepKind(GlobalMeanPool),
    "adaptive": StepKind(AdaptiveMeanPool, {"size": 1}),
    "norm": StepKind(BatchNorm),
    "drop": StepKind(lambda percent: Dropout(percent / 100), {"percent": 50}),
    "add": StepKind(Add),
    "mul": StepKind(Multiply),
    "cat": StepKind(Concatenate),
    "pad": StepKind(Pad, {"padding": 1}),
    "linear": StepKind(Resize, {"factor": 2}),
    "up": StepKind(Upsample, {"factor": 2}),
    "flat": StepKind(Flatten),
    "dense": StepKind(Dense, {"neurons": 10}),
}
COUNTS = ("filters", "neurons", "groups", "percent")  # Settings that are one number.
WORDS = {"padding": ("same", "causal"), "padding_mode": PADDING_MODES}


@dataclass(frozen=True)
class Step:
    """One layer as it is written. Unlike a Layer it is a plain value, so settings and caches can hold it."""

    kind: str
    numbers: tuple[Any, ...] = ()
    reads: tuple[int, ...] = (-1,)

    def __post_init__(self) -> None:
        """Equal layers are written alike: with their first number, and no defaults at the end."""
        numbers, defaults = list(self.settings.values()), list(KINDS[self.kind].defaults.values())
        while numbers and numbers[-1] == defaults[len(numbers) - 1] and (numbers[1:] or numbers == [None]):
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
    if "/" in text and kind in POOLINGS:
        return PerMap(read_setting(each, name, kind) for each in text.split("/"))
    if kind == "conv" and text in WORDS.get(name, ()):
        return text
    if text and name == "padding_mode":
        raise InputError(f"End it with one of: {', '.join(PADDING_MODES)}.")
    if not text and name not in ("filters", "neurons"):
        return KINDS[kind].defaults[name]
    axes = re.split("[x×]", text)
    if not all(re.fullmatch(r"\+?[0-9]{1,9}", each) for each in axes) or (name in COUNTS and axes[1:]):
        raise InputError(f'Write a whole number for "{name}".')
    return tuple(map(int, axes)) if axes[1:] else int(text)


def setting_text(value: Any) -> str:
    if isinstance(value, tuple):
        return ("/" if isinstance(value, PerMap) else "x").join(map(setting_text, value))
    return "" if value is None else str(value)
