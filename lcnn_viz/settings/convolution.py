"""The setting that the convolution lessons share: an input, its filters and how they slide."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, ClassVar, Self, TypeVar

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.windows import Pairs
from lcnn_viz.core.words import shape_text
from lcnn_viz.settings.fields import AXES, SEED, Spelling, read_axes, read_whole, several
from lcnn_viz.settings.group import setting
from lcnn_viz.settings.spots import INPUT, SPOTS, Spot
from lcnn_viz.settings.uploads import Upload, trimmed
from lcnn_viz.settings.values import Values

T = TypeVar("T")


def _read_padding(text: str) -> Pairs | str:
    def pair(entry: str) -> tuple[int, int]:
        before, _, after = entry.partition(":")
        return read_whole(before), read_whole(after or before)

    word = text.strip().lower()
    return word if word == "same" else read_axes("0" if word == "valid" else word, pair)


def _write_padding(padding: Pairs | str) -> str:
    return (
        padding
        if isinstance(padding, str)
        else ",".join(str(a) if a == b else f"{a}:{b}" for a, b in padding)
    )


PER_FILTER = several(AXES, limits.FILTERS)
GEOMETRY = {"filter", "stride", "padding", "dilation"}


@dataclass(frozen=True, kw_only=True)
class ConvolutionSetting(Values):
    """It always has one entry per axis, so the controls can show it even when it is impossible."""

    renamed: ClassVar = {"uploads": "data"}

    shape: Shape = setting((6, 7), AXES)
    filter: tuple[Shape, ...] = setting(((2, 3),), PER_FILTER)
    stride: tuple[Shape, ...] = setting(((1, 2),), PER_FILTER)
    padding: Pairs | str = setting(((0, 0), (0, 0)), Spelling(_read_padding, _write_padding))
    dilation: Shape = setting((1, 1), AXES)
    seed: int = setting(1, SEED, "Seed")
    skip: tuple[Spot, ...] = setting((), SPOTS, work="windows that you skipped")

    @classmethod
    def fitted(cls, given: dict[str, Any], problems: list[str]) -> Self:
        if len(given.get("uploads", ())) > 1 + limits.FILTERS.most:
            problems.append(f"The link has data for more than {limits.FILTERS.most} filters. Remove some.")
            given = {**given, "uploads": ()}
        if not any(map(given.get, ("shape", "uploads"))) and not given.keys() & GEOMETRY:
            return cls(**given)
        return cls(**{**given, **_geometry(given, problems)}).with_fitting_uploads()

    def to_link(self) -> dict[str, str]:
        """The sizes are always spelt out, because their defaults depend on one another."""
        link = {name: each.spelling.write(getattr(self, each.name)) for name, each in self.settings().items()}
        plain = {"padding": {"0"}, "dilation": {"1"}, "seed": {"1"}}
        return {name: text for name, text in link.items() if text and set(text.split(",")) != plain.get(name)}

    @property
    def rank(self) -> int:
        return len(self.shape)

    def shape_of(self, owner: int) -> Shape:
        return self.shape if owner == INPUT else self.filter[owner - 1]

    @property
    def shapes(self) -> list[Shape]:
        """Of the input, and of each filter."""
        return [self.shape, *self.filter]

    def resized(self, rank: int, count: int, spare: "ConvolutionSetting | None" = None) -> Self:
        """With this many axes and filters. New ones come from `spare`, or else are small."""

        def axes(now: tuple[T, ...], spared: tuple[T, ...], new: T) -> tuple[T, ...]:
            return (*now, *spared[len(now) :], *[new] * rank)[:rank]

        def filters(now: tuple[Shape, ...], spared: tuple[Shape, ...], new: int) -> tuple[Shape, ...]:
            listed = (*now, *spared[len(now) :], *now[-1:] * count)[:count]
            return tuple(axes(each, spared[min(n, len(spared) - 1)], new) for n, each in enumerate(listed))

        spare = spare or self
        padding = () if isinstance(spare.padding, str) else spare.padding
        return replace(
            self,
            shape=axes(self.shape, spare.shape, 3),
            filter=filters(self.filter, spare.filter, 2),
            stride=filters(self.stride, spare.stride, 1),
            padding=self.padding if isinstance(self.padding, str) else axes(self.padding, padding, (0, 0)),
            dilation=axes(self.dilation, spare.dilation, 1),
            uploads=tuple((self if n <= len(self.filter) else spare).upload_of(n) for n in range(count + 1)),
        ).with_fitting_uploads()

    def with_upload(self, owner: int, upload: Upload | None) -> Self:
        """An input takes the filters along to its rank and size, and a filter makes room for itself."""
        changed = super().with_upload(owner, upload)
        if not upload:
            return changed
        shape = upload.values.shape
        if owner != INPUT:
            limits.FILTER_CELLS.check(upload.values.size, "The filter")
            if len(shape) != self.rank and any(super().with_upload(owner, None).uploads):
                raise InputError(
                    f"That filter is {shape_text(shape)}, but the input is {shape_text(self.shape)}. "
                    "Give the filter one size per axis of the input."
                )
        uploaded = {
            n: each.values.shape
            for n, each in enumerate(changed.uploads)
            if each and each.values.ndim == len(shape)
        }
        resized = changed.resized(len(shape), len(self.filter))
        whole = uploaded.get(INPUT) or tuple(map(max, resized.shape, shape))
        sizes = tuple(
            uploaded.get(n) or tuple(map(min, size, whole)) for n, size in enumerate(resized.filter, 1)
        )
        return replace(resized, shape=whole, filter=sizes, uploads=changed.uploads).with_fitting_uploads()

    def untouched(self) -> Self:
        return replace(super().untouched(), skip=())

    def with_fitting_uploads(self) -> Self:
        """Without those that have another shape than their tensor, or no tensor at all."""
        pairs = zip(self.uploads, self.shapes, strict=False)
        fitting = (upload if upload and upload.values.shape == shape else None for upload, shape in pairs)
        return replace(self, uploads=trimmed(fitting))


def _geometry(given: Mapping[str, Any], problems: list[str]) -> dict[str, Any]:
    """Every size, from those that a link gives or that its data has."""
    shape, *uploaded = [upload and upload.values.shape for upload in given.get("uploads", ())] or [None]
    shape, filters = shape or given.get("shape"), given.get("filter", ())
    strides, padding = given.get("stride") or ((1,),), given.get("padding", ((0, 0),))
    rank = len(shape) if shape else _implied_rank([*uploaded, *filters, *strides], given)

    def axes(name: str, values: tuple[T, ...] | None, default: tuple[T, ...]) -> tuple[T, ...]:
        if values and len(values) not in (1, rank):
            problems.append(
                f"The link's {name} has {len(values)} entries, but the input has {rank} axes. "
                "Give one per axis. A default is used for now."
            )
            return default
        return values * (rank // len(values)) if values else default

    usual = tuple(max(1, min(n, f)) for n, f in zip(shape or (3,) * rank, (2, 3, *(2,) * rank), strict=False))
    sizes = tuple(axes("filter", a or b, usual) for a, b in zip_longest(uploaded, filters)) or (usual,)
    if len(strides) not in (1, count := len(sizes)):
        problems.append(f"The link has {len(strides)} strides for {count} filters. Give one, or one each.")
    dilation = axes("dilation", given.get("dilation"), (1,) * rank)
    reach = [max(max(along) * d, 1) for along, d in zip(zip(*sizes, strict=True), dilation, strict=True)]
    return {
        "shape": shape or tuple(extent + (4 if rank < 3 else 1) for extent in reach),
        "filter": sizes,
        "stride": tuple(axes("stride", strides[n % len(strides)], (1,) * rank) for n in range(count)),
        "padding": padding if padding == "same" else axes("padding", padding, ((0, 0),) * rank),
        "dilation": dilation,
    }


def _implied_rank(sizes: list[Shape | None], given: Mapping[str, Any]) -> int:
    """Without an input, the first setting that names several axes decides, and then the first filter."""
    for each in (*sizes, given.get("dilation"), given.get("padding")):
        if isinstance(each, tuple) and len(each) > 1:
            return len(each)
    return len(given["filter"][0]) if given.get("filter") else 2
