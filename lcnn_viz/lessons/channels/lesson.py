"""Channels: each view's settings, its controls, and its scene."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Any, ClassVar, Self

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import counted
from lcnn_viz.lessons.channels import checkerboard, transposed
from lcnn_viz.lessons.channels.equivariance import add_equivariance
from lcnn_viz.lessons.channels.groups import add_groups, lab_note
from lcnn_viz.lessons.channels.padding import add_padding
from lcnn_viz.lessons.channels.pasting import pasted
from lcnn_viz.lessons.channels.results import pytorch_note, results
from lcnn_viz.lessons.channels.settings import (
    BIASES,
    COUNT,
    VIEWS,
    Checkerboard,
    Equivariance,
    Groups,
    Padding,
    SpareAxes,
    Sums,
    Transposed,
    View,
)
from lcnn_viz.lessons.channels.small_layer import SmallLayer
from lcnn_viz.lessons.channels.sums import BIAS, add_sums
from lcnn_viz.lessons.convolution.controls import TYPING, line_section
from lcnn_viz.lessons.downloads import downloads
from lcnn_viz.lessons.lesson import Event, Lesson
from lcnn_viz.lessons.own_data import Slot, own_data
from lcnn_viz.lessons.picture.lesson import PhotoLesson
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, button, entry, note, row
from lcnn_viz.settings.fields import in_notation, read_axes, whole
from lcnn_viz.settings.link import group
from lcnn_viz.settings.spots import INPUT, OWNERS
from lcnn_viz.settings.uploads import Upload

EXAMPLES = {
    "Three channels": "view=sums",
    "Signals": "view=sums&shape=7&size=3",
    "Volumes": "view=sums&shape=3,3,3&channels=2&filters=1",
    "Four channels": "view=groups",
    "Eight signals": "view=groups&shape=4&size=3&channels=8&filters=8&groups=4",
    "A picture": "view=padding",
    "Causal signal": "view=padding&shape=8&dilation=2&border=causal",
    "Overlapping": "view=transposed",
    "Doubling": "view=transposed&size=3&stride=2&padding=1&output_padding=1",
    "Uneven": "view=checkerboard",
    "Gaps": "view=checkerboard&stamp=2&enlarge=3",
    "Border": "view=equivariance",
    "Wrap": "view=equivariance&border=circular",
    "Strided": "view=equivariance&border=circular&stride=2",
    "Pooled": "view=equivariance&border=circular&pool=2",
}
VARIANTS = {"groups": "kind", "padding": "border", "transposed": "way"}  # A view's second switch.
DRAWN_BY: dict[str, Callable[[Scene, Any], None]] = {  # By the view, or the way of a transposed layer.
    "sums": add_sums,
    "groups": add_groups,
    "padding": add_padding,
    "equivariance": add_equivariance,
    "stamps": transposed.add_stamping,
    "zeros": transposed.add_zeros,
    "matrix": transposed.add_matrices,
    "sizes": transposed.add_sizes,
}


@dataclass(frozen=True, kw_only=True)
class Channels(PhotoLesson):
    slug: ClassVar = "channels"
    title: ClassVar = "Channels, padding, transposed convolution"
    lead: ClassVar = "What else a convolution layer can do."
    switches: ClassVar = ("view",)
    examples: ClassVar = EXAMPLES

    chosen: View = group(View(), key="channels", local=True)
    sums: Sums = group(Sums(), key="channel sums", local=True)
    grouped: Groups = group(Groups(), key="channel groups", local=True)
    padded: Padding = group(Padding(), key="padding modes", local=True)
    transposed: Transposed = group(Transposed(), local=True)
    checkerboard: Checkerboard = group(Checkerboard(), local=True)
    equivariance: Equivariance = group(Equivariance(), local=True)
    spare: SpareAxes = group(SpareAxes(), key="spare channel axes", linked=False)

    members_by_view: ClassVar = dict(
        zip(VIEWS, ("sums", "grouped", "padded", "transposed", "checkerboard", "equivariance"), strict=True)
    )

    def hidden(self) -> list[str]:
        others = [member for view, member in self.members_by_view.items() if view != self.chosen.view]
        return others if self.on_photograph else [*others, "source"]

    def shown(self) -> Self:
        shown = super().shown()
        return shown.changed(source=shown.source.without_filters())

    @property
    def on_photograph(self) -> bool:
        return self.chosen.view == "checkerboard"

    @property
    def layer(self) -> Sums:
        """The settings of any view but the checkerboard."""
        layer: Sums = getattr(self, self.members_by_view[self.chosen.view])
        return layer

    @property
    def subject(self) -> str:
        sizes = () if self.on_photograph else (self.layer.shape, self.layer.size, self.layer.channels)
        return str((self.chosen.view, *sizes))

    def with_layer(self, layer: Sums) -> Self:
        return self.changed(**{self.members_by_view[self.chosen.view]: layer})

    def picture(self) -> Floats:
        return self.source.pixels(checkerboard.SIDE, "grey")

    def layers(self) -> list[SmallLayer]:
        if self.on_photograph:
            return [
                checkerboard.enlarging(self.picture(), self.checkerboard.stamp, self.checkerboard.enlarge)
            ]
        return self.layer.layers()

    @property
    def pool(self) -> int:
        return self.shown().equivariance.pool

    def scene(self) -> Scene:
        scene = Scene("Channels", notation=self.notation.with_channels)
        with self.notation.in_refusals(limits.RANK.most if self.on_photograph else self.layer.rank):
            if self.on_photograph:
                checkerboard.add_checkerboard(scene, self.checkerboard, self.picture())
            else:
                layer = self.layer
                DRAWN_BY[layer.way if isinstance(layer, Transposed) else self.chosen.view](scene, layer)
        return scene

    def notes(self) -> str:
        note = pytorch_note(self.layers(), self.pool)
        return f"{lab_note()}\n\n{note}" if self.chosen.view == "groups" else note

    def above(self) -> Iterator[Control]:
        for name in filter(None, ("view", VARIANTS.get(self.chosen.view))):
            yield self.switch_of(name, pin=None)

    def sidebar(self) -> Iterator[Control]:
        buttons = self.example_buttons()
        examples = zip(buttons.children, EXAMPLES.values(), strict=True)
        buttons.children = [each for each, query in examples if f"view={self.chosen.view}" in query]
        yield buttons
        if self.on_photograph:
            yield from (row(self.control("stamp"), self.control("enlarge")), self.photo_menu())
        else:
            yield from self._layer_controls()
        yield line_section(self, self._pasted)
        if self.on_photograph:
            yield from self.picture_controls(checkerboard.SIDE)
        else:
            yield self.section("More settings", self._more_controls, name="more settings")
            yield from own_data(self, list(self._slots()), limits.SIDE_BY_HAND)
        yield downloads(self, lambda: results(self.layers(), self.notation, self.pool))

    def _layer_controls(self) -> Iterator[Control]:
        layer, is_uploaded = self.layer, bool(self.layer.upload_of(INPUT))
        axes = entry(
            "Axes", whole(1, limits.RANK.most - 2), layer.rank, self._with_rank, disabled=is_uploaded
        )
        filters = entry(
            self.setting("filters").label,
            COUNT,
            layer.map_count,
            lambda count: self.with_layer(layer.with_filters(count)),
        )
        yield row(self.control("channels", disabled=is_uploaded), filters)
        yield row(axes, self._in_use("groups"))
        yield row(self._size_box("shape", is_uploaded), self._size_box("size", "size" in layer.fixed))
        yield row(self._per_axis("stride"), self._per_axis("padding"))
        if isinstance(layer, Transposed):
            yield self._per_axis("output_padding")
        if isinstance(layer, Equivariance):
            yield row(self.control("border"), self.control("pool"))

    def _with_rank(self, rank: int) -> Self:
        view, layer = self.chosen.view, self.layer
        spare = self.spare.keeping(view, layer)
        return self.with_layer(layer.with_rank(rank, spare.of(view))).changed(spare=spare)

    def _in_use(self, name: str) -> Control:
        fixed = self.layer.fixed
        return self.control(name, in_use=fixed[name]) if name in fixed else self.control(name)

    def _per_axis(self, name: str) -> Control:
        each, fixed = self.setting(name), self.layer.fixed
        spelling = in_notation(each.spelling, self.notation)
        return entry(
            each.label, spelling, fixed.get(name, self[name]), self.setter(name), disabled=name in fixed
        )

    def _size_box(self, name: str, disabled: bool) -> Control:
        each = self.setting(name)
        spelling = replace(in_notation(each.spelling, self.notation), read=read_axes)
        value = self.layer.fixed.get(name, self[name])
        return entry(each.label, spelling, value, partial(self._with_size, name), disabled=disabled)

    def _with_size(self, name: str, written: Shape) -> Self:
        """One number for all the axes, one for each, or those with the channels, as the captions have it."""
        layer, rank = self.layer, self.layer.rank
        if len(written) == 1:
            return self.changed(**{name: written * rank if name == "shape" else written})
        if len(written) == rank:
            return self.changed(**{name: self.notation.stored(written)})
        if len(written) != rank + 1:
            raise InputError(
                f"The layer's Axes is {rank}, so give {counted(rank, 'size')}, with or without the channels. "
                "Or change Axes first."
            )
        *cells, channels = self.notation.with_channels.stored(written)
        sized = self.changed(**{name: tuple(cells)})
        if name == "shape":
            limits.CHANNELS_BY_HAND.check(channels, "That input")
            return sized.changed(channels=COUNT.read(str(channels))).remarked(
                f"The {self.notation.pick('last', 'first')} number is the channels. "
                "To slide along it too, raise Axes."
            )
        if channels != (depth := layer.shapes()[1][-1]):
            reason = f"Each filter here spans {counted(depth, 'channel')}, not {channels}."
            raise InputError(self.notation.worded(f"{reason} Leave that number out, or change Axes."))
        return sized

    def _more_controls(self) -> Iterator[Control]:
        layer, untouched = self.layer, self.layer.untouched()
        biases = tuple(np.resize(layer.bias, layer.bias_count).tolist()) if layer.bias else ()
        yield row(self._per_axis("dilation"), self.control("seed"))
        yield entry(self.setting("bias").label, BIASES, biases, self.setter("bias"), placeholder="none")
        if self.chosen.view in ("sums", "groups"):
            yield self._in_use("border")
        yield note(self.notation.worded(TYPING))
        yield button(
            "Reset values", lambda: self.with_layer(untouched), disabled=untouched == layer, alters=("edits",)
        )

    def _pasted(self, text: str) -> tuple[Self, list[str]]:
        groups = {view: getattr(self, member) for view, member in self.members_by_view.items()}
        layers = {view: each for view, each in groups.items() if isinstance(each, Sums)}
        view, layer, remarks = pasted(text, self.chosen.view, layers)
        return self.changed(view=view, pin=None).with_layer(layer), remarks

    def _slots(self) -> Iterator[Slot]:
        def use(owner: int, upload: Upload | None) -> Lesson:
            return self.with_layer(self.layer.with_upload(owner, upload))

        for owner in range(max(1 + self.layer.filter_count, len(self.layer.uploads))):
            label = f"Filter {owner - 1 + self.notation.base}" if owner else "Input"
            yield Slot(label, self.layer.upload_of(owner), partial(use, owner))

    def example(self, query: str) -> Self:
        """It keeps the student's picture, and the way in which a transposed convolution is seen."""
        example = super().example(query).changed(source=self.source, spare=SpareAxes())
        return example.changed(transposed=replace(example.transposed, way=self.transposed.way))

    def on_edit(self, event: Event) -> Self:
        if self.on_photograph:
            return self
        layer, index, typed = self.layer, event["index"], event["text"]
        if event["name"] == BIAS:
            return self.with_layer(layer.with_bias(index, typed)) if index < layer.map_count else self
        owner, shapes = OWNERS.index(event["name"]), layer.shapes()
        if owner >= len(shapes) or index >= prod(shapes[owner]):
            return self  # It changed while the student typed.
        return self.with_layer(layer.with_typed(owner, shapes[owner], index, typed))
