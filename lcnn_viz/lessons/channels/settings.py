"""The layer that each view shows. Each has the same settings, and opens on numbers that suit it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import Any, ClassVar, Self

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Shape, as_shape, per_axis
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import PYTORCH
from lcnn_viz.core.padding import PADDING_MODES
from lcnn_viz.core.words import shape_text
from lcnn_viz.lessons.channels.small_layer import SmallLayer
from lcnn_viz.settings.fields import (
    AXES,
    NUMBERS,
    PAIRS,
    SEED,
    Spelling,
    labelled,
    read_axes,
    read_number,
    whole,
    write_axes,
)
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.spots import INPUT
from lcnn_viz.settings.uploads import Upload
from lcnn_viz.settings.values import Values

VIEWS = {
    name: name.title() for name in ("sums", "groups", "padding", "transposed", "checkerboard", "equivariance")
}
KINDS = {
    "full": "Full",
    "pointwise": "1×1",
    "grouped": "Grouped",
    "depthwise": "Depthwise",
    "separable": "Separable",
}
WAYS = {"stamps": "Stamping", "zeros": "Inserted zeros", "matrix": "W for Wᵀ", "sizes": "Output padding"}
BORDERS = {name: name.title() for name in (*PADDING_MODES, "causal")}
COUNT = whole(1, limits.FILTERS.most)
PADDING: Spelling[Shape | str] = Spelling(
    lambda text: "same" if text.strip().lower() == "same" else read_axes(text),
    lambda padding: padding if isinstance(padding, str) else write_axes(padding),
)
BIASES = Spelling(lambda text: NUMBERS.read(text) if text.strip() else (), NUMBERS.write)
POINTWISE: dict[str, Any] = {"size": (1,), "padding": (0,), "dilation": (1,), "border": "zeros", "groups": 1}
PER_AXIS = ("size", "stride", "padding", "dilation", "output_padding")


@dataclass(frozen=True, kw_only=True)
class View(Group):
    view: str = setting("sums", labelled(VIEWS), "View")


@dataclass(frozen=True, kw_only=True)
class SpareAxes(Group):
    """Per-axis settings as they were with more axes, so that those can come back."""

    longest: tuple[tuple[str, str], ...] = setting((), PAIRS)  # As in ("sums shape", "3,4").

    def of(self, view: str) -> dict[str, Shape]:
        texts = {name: dict(self.longest).get(f"{view} {name}") for name in ("shape", *PER_AXIS)}
        return {name: read_axes(str(text)) for name, text in texts.items() if text}

    def keeping(self, view: str, layer: "Sums") -> Self:
        """With the layer's own axes first. One number for several axes replaces all that was spare."""
        spare, longest, listed = self.of(view), dict(self.longest), layer.listed_per_axis()
        for name in spare.keys() - listed.keys() if layer.rank > 1 else ():
            del longest[f"{view} {name}"]
        for name, each in listed.items():
            longest[f"{view} {name}"] = write_axes((*each, *spare.get(name, ())[len(each) :]))
        return replace(self, longest=tuple(longest.items()))


@dataclass(frozen=True, kw_only=True)
class Sums(Values):
    """Per-axis settings leave the channels out, and one number stands for every axis."""

    renamed: ClassVar = {"uploads": "data", "holes": None}

    shape: Shape = setting((3, 4), AXES, "Input size")
    size: Shape = setting((2,), AXES, "Filter size")
    channels: int = setting(3, COUNT, "Channels")
    filters: int = setting(2, COUNT, "Filters")
    groups: int = setting(1, COUNT, "Groups")
    stride: Shape = setting((1,), AXES, "Stride")
    padding: Shape | str = setting((0,), PADDING, "Padding")
    dilation: Shape = setting((1,), AXES, "Dilation")
    border: str = setting("zeros", labelled(BORDERS), "Padding mode")
    bias: tuple[float, ...] = setting((1, -2), BIASES, "Biases")  # Repeated, if there are more filters.
    seed: int = setting(1, SEED, "Seed")

    @classmethod
    def fitted(cls, given: dict[str, Any], problems: list[str]) -> Self:
        return cls(**given).fitting_uploads()

    def fitting_uploads(self) -> Self:
        """An own input has its channels last if it has three axes or more, or is a table of signals."""
        if not (upload := self.upload_of(INPUT)):
            return self
        shape = upload.values.shape
        has_channels = len(shape) > 2 or (
            len(shape) == 2 and self.rank == 1 and shape[1] <= limits.FILTERS.most
        )
        cells, channels = (shape[:-1], shape[-1]) if has_channels else (shape, 1)
        return replace(self.with_rank(len(cells)), shape=cells, channels=channels)

    def with_upload(self, owner: int, upload: Upload | None) -> Self:
        """The layer takes the size of an own filter."""
        loaded = super().with_upload(owner, upload).fitting_uploads()
        if upload and owner == INPUT:
            limits.CHANNELS_BY_HAND.check(loaded.channels, "With its last axis as the channels, it")
        return (
            replace(loaded, size=upload.values.shape[: self.rank])
            if upload and self.has_size(owner)
            else loaded
        )

    def has_size(self, owner: int) -> bool:
        """Whether `size` is that of this owner's tensor."""
        return owner != INPUT

    @property
    def rank(self) -> int:
        return len(self.shape)

    def listed_per_axis(self) -> dict[str, Shape]:
        """The settings that have a number for each axis, and not one for all."""
        given = {name: getattr(self, name, ()) for name in PER_AXIS}
        lists = {name: each for name, each in given.items() if isinstance(each, tuple) and len(each) > 1}
        return {"shape": self.shape, **lists}

    def with_rank(self, rank: int, spare: Mapping[str, Shape] = {}) -> Self:
        """New axes come from `spare`. Failing that, they have two windows, and the first one's settings."""
        if rank == self.rank:
            return self
        listed = self.listed_per_axis()
        if self.rank == 1:
            listed |= {name: each for name in spare if isinstance(each := getattr(self, name, ""), tuple)}
        resized: dict[str, Any] = {}
        for name, each in listed.items():
            new = self.size[0] + 1 if name == "shape" else each[0]
            resized[name] = (*each, *spare.get(name, ())[len(each) :], *[new] * rank)[:rank]
        return replace(self, **resized)

    def per_axis(self, name: str, least: int = 1) -> Shape:
        given = getattr(self, name)
        return per_axis(
            given[0] if len(given) == 1 else given, self.rank, name.replace("_", " "), least=least
        )

    def tensor(self) -> Floats:
        shape = (*as_shape(self.shape), self.channels)
        limits.CHANNELS_BY_HAND.check(self.channels, "The input")
        limits.CELLS_BY_HAND.check(prod(shape), "The input")
        upload = self.upload_of(INPUT)
        return self.edited(INPUT, upload.values.reshape(shape) if upload else self.usual_input(shape))

    def usual_input(self, shape: Shape) -> Floats:
        return np.random.RandomState([self.seed, INPUT]).randint(0, 4, shape[::-1]).T.astype(float)

    def filter(self, owner: int, shape: Shape) -> Floats:
        limits.CELLS_BY_HAND.check(prod(shape), "A filter")
        if not (upload := self.upload_of(owner)):
            return self.edited(
                owner, np.random.RandomState([self.seed, owner]).choice([-1, 1, 2], shape[::-1]).T
            )
        if not fits(upload, shape):
            given, needed = map(shape_text, (upload.values.shape, shape))
            raise InputError(
                f"Your filter is {given}, but this layer needs {needed}: its size, then the channels that "
                "it spans. Load another, or remove it."
            )
        return self.edited(owner, upload.values.reshape(shape))

    @property
    def fixed(self) -> dict[str, Any]:
        """The settings that another one decides, with the values in use."""
        return {"padding": "causal"} if self.border == "causal" else {}

    @property
    def filter_count(self) -> int:
        """Of all its layers."""
        return self.filters

    def shapes(self) -> list[Shape]:
        """Of the input, and of each filter."""
        return [(*self.shape, self.channels), *[self.filter_shape()] * self.filter_count]

    def filter_shape(self) -> Shape:
        return *self.per_axis("size"), self.depth(self.channels)

    def with_filters(self, count: int) -> Self:
        return replace(self, filters=count)

    @property
    def map_count(self) -> int:
        """How many channels come out."""
        return self.filters

    @property
    def bias_count(self) -> int:
        return self.map_count

    def with_bias(self, number: int, text: str) -> Self:
        """Type over the bias of an output channel (0-based). Nothing stands for 0."""
        biases = np.resize(self.bias, max(self.map_count, len(self.bias))).tolist()
        biases[number] = read_number(text) if text.strip() else 0
        return replace(self, bias=tuple(biases))

    def biases(self) -> Floats | bool:
        return np.resize(self.bias, self.filters).astype(float) if self.bias else False

    def depth(self, count: int) -> int:
        """How many of these channels one group has."""
        if self.channels % self.groups or self.filters % self.groups:
            raise InputError(
                f"{self.groups} groups cannot share {self.channels} in and {self.filters} out equally. "
                "Choose groups that divide both the channels and the filters."
            )
        return count // self.groups

    def convolved(self, x: Floats, first_owner: int = 1) -> SmallLayer:
        padding = self.padding if isinstance(self.padding, str) else self.per_axis("padding", 0)
        causal = self.border == "causal"
        layer = nn.Convolution(
            [self.filter(first_owner + m, self.filter_shape()) for m in range(self.filters)],
            self.per_axis("size"),
            self.per_axis("stride"),
            "causal" if causal else padding,
            self.per_axis("dilation"),
            self.biases(),
            self.groups,
            "zeros" if causal else self.border,
        )
        return SmallLayer(layer, x)

    def layers(self) -> list[SmallLayer]:
        small = self.convolved(self.tensor())
        small.check_size()
        return [small]


def fits(upload: Upload, shape: Shape) -> bool:
    """A single channel needs no axis of its own."""
    return shape in (upload.values.shape, (*upload.values.shape, 1))


def usually(name: str, default: Any) -> Any:
    """One of the settings above, with another default."""
    each = Sums.settings()[name]
    return setting(default, each.spelling, each.label)


@dataclass(frozen=True, kw_only=True)
class Groups(Sums):
    kind: str = setting("grouped", labelled(KINDS), "Convolution")
    shape: Shape = usually("shape", (3, 3))
    channels: int = usually("channels", 4)
    filters: int = usually("filters", 4)
    groups: int = usually("groups", 2)
    bias: tuple[float, ...] = usually("bias", ())

    @property
    def fixed(self) -> dict[str, Any]:
        if self.kind == "pointwise":
            return POINTWISE
        groups = {"full": 1, "depthwise": self.channels, "separable": self.channels}
        return super().fixed | ({"groups": groups[self.kind]} if self.kind in groups else {})

    @property
    def map_count(self) -> int:
        """A depthwise layer has as many filters for one channel as for another."""
        if self.kind == "depthwise":
            return max(1, self.filters // self.channels) * self.channels
        return self.filters

    def with_filters(self, count: int) -> Self:
        if self.kind == "depthwise" and count % self.channels:
            raise InputError(
                f"A depthwise layer has as many filters for each of its {self.channels} channels. "
                f"Give a multiple of {self.channels}."
            )
        return super().with_filters(count)

    @property
    def filter_count(self) -> int:
        return sum(each.filters for each in self.plain_layers())

    @property
    def bias_count(self) -> int:
        """The two layers of a separable convolution take theirs from the same list."""
        return max(each.filters for each in self.plain_layers())

    def has_size(self, owner: int) -> bool:
        return "size" not in self.fixed and 0 < owner <= self.plain_layers()[0].filters

    def shapes(self) -> list[Shape]:
        filters = [each.filter_shape() for each in self.plain_layers() for _ in range(each.filters)]
        return [(*self.shape, self.channels), *filters]

    def plain_layers(self) -> list[Sums]:
        """With the values in use. A separable convolution is two layers."""
        layer = replace(self, filters=self.map_count, **self.fixed)
        if self.kind != "separable":
            return [layer]
        return [replace(layer, filters=self.channels), replace(self, stride=(1,), **POINTWISE)]

    def layers(self) -> list[SmallLayer]:
        layers: list[SmallLayer] = []
        for each in self.plain_layers():
            x = layers[-1].y if layers else self.tensor()
            layers.append(each.convolved(x, 1 + sum(before.count for before in layers)))
            layers[-1].check_size()
        return layers


@dataclass(frozen=True, kw_only=True)
class Padding(Sums):
    size: Shape = usually("size", (3,))
    channels: int = usually("channels", 1)
    filters: int = usually("filters", 1)
    padding: Shape | str = usually("padding", (1,))
    border: str = usually("border", "reflect")
    bias: tuple[float, ...] = usually("bias", ())

    def usual_input(self, shape: Shape) -> Floats:
        """Counted off in reading order, so that a copy shows where it is from."""
        places = PYTORCH.with_channels.place(np.arange(prod(shape)), shape)
        return (1 + places).reshape(shape, order="F").astype(float)


@dataclass(frozen=True, kw_only=True)
class Transposed(Sums):
    """`filters` counts the output's channels. Each channel of the input has one stamp."""

    renamed: ClassVar = {**Sums.renamed, "border": None}

    way: str = setting("stamps", labelled(WAYS), "Seen as")
    output_padding: Shape = setting((0,), AXES, "Output padding")
    shape: Shape = usually("shape", (2, 2))
    size: Shape = usually("size", (2, 3))
    stride: Shape = usually("stride", (1, 2))
    padding: Shape = setting((0,), AXES, "Padding")
    channels: int = usually("channels", 1)
    filters: int = setting(1, COUNT, "Out channels")
    seed: int = usually("seed", 6)
    bias: tuple[float, ...] = usually("bias", ())

    def usual_input(self, shape: Shape) -> Floats:
        return np.random.RandomState([self.seed, INPUT]).randint(1, 5, shape[::-1]).T.astype(float)

    @property
    def filter_count(self) -> int:
        return self.channels

    def filter_shape(self) -> Shape:
        return *self.per_axis("size"), self.depth(self.filters)

    def layers(self) -> list[SmallLayer]:
        x = self.tensor()
        layer = nn.TransposedConvolution(
            [self.filter(1 + c, self.filter_shape()) for c in range(self.channels)],
            self.per_axis("size"),
            self.per_axis("stride"),
            self.per_axis("padding", 0),
            self.per_axis("dilation"),
            self.biases(),
            self.groups,
            self.per_axis("output_padding", 0),
        )
        small = SmallLayer(layer, x)
        small.check_size()
        return [small]


@dataclass(frozen=True, kw_only=True)
class Equivariance(Sums):
    pool: int = setting(1, whole(1, 4), "Max pooling")
    shape: Shape = usually("shape", (4, 10))
    size: Shape = usually("size", (3,))
    channels: int = usually("channels", 1)
    filters: int = usually("filters", 1)
    padding: Shape | str = usually("padding", (1,))
    bias: tuple[float, ...] = usually("bias", ())

    def usual_input(self, shape: Shape) -> Floats:
        """A small patch near the first corner, on a background of zeros."""
        x, patch = np.zeros(shape), tuple(slice(int(n > 2), 3) for n in shape[:-1])
        x[patch] = 1 + super().usual_input(shape)[patch] % 3
        return x

    def pooling(self) -> list[nn.Layer]:
        return [nn.MaxPool(self.pool)] if self.pool > 1 else []


@dataclass(frozen=True, kw_only=True)
class Checkerboard(Group):
    stamp: int = setting(3, whole(1, 7), "Filter size")
    enlarge: int = setting(2, whole(2, 4), "Stride")
