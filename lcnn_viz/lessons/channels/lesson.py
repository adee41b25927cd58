"""Channels: each view's settings, its controls, and its scene."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.channels import checkerboard, transposed
from lcnn_viz.lessons.channels.code import pytorch_note, results
from lcnn_viz.lessons.channels.equivariance import add_equivariance
from lcnn_viz.lessons.channels.groups import add_groups, lab_note
from lcnn_viz.lessons.channels.padding import add_padding
from lcnn_viz.lessons.channels.pasting import pasted
from lcnn_viz.lessons.channels.settings import (
    VIEWS,
    Checkerboard,
    Equivariance,
    Groups,
    Padding,
    Sums,
    Transposed,
    View,
)
from lcnn_viz.lessons.channels.sums import add_sums
from lcnn_viz.lessons.channels.worked import Worked
from lcnn_viz.lessons.convolution.controls import TYPING, line_section
from lcnn_viz.lessons.downloads import downloads
from lcnn_viz.lessons.lesson import Event, Lesson
from lcnn_viz.lessons.own_data import Slot, own_data
from lcnn_viz.lessons.picture.lesson import PhotoLesson
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, button, entry, note, row
from lcnn_viz.settings.fields import in_notation, whole
from lcnn_viz.settings.link import group
from lcnn_viz.settings.spots import INPUT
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
    title: ClassVar = "Channels"
    lead: ClassVar = "A filter makes a subtotal of each channel. Their sum, plus a bias, is one output cell."
    switches: ClassVar = ("view",)
    examples: ClassVar = EXAMPLES

    chosen: View = group(View(), key="channels", local=True)
    sums: Sums = group(Sums(), key="channel sums", local=True)
    grouped: Groups = group(Groups(), key="channel groups", local=True)
    padded: Padding = group(Padding(), key="padding modes", local=True)
    transposed: Transposed = group(Transposed(), local=True)
    checkerboard: Checkerboard = group(Checkerboard(), local=True)
    equivariance: Equivariance = group(Equivariance(), local=True)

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

    def with_layer(self, layer: Sums) -> Self:
        return self.changed(**{self.members_by_view[self.chosen.view]: layer})

    def picture(self) -> Floats:
        return self.source.pixels(checkerboard.SIDE, "grey")

    def layers(self) -> list[Worked]:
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
        try:
            if self.on_photograph:
                checkerboard.add_checkerboard(scene, self.checkerboard, self.picture())
            else:
                layer = self.layer
                DRAWN_BY[layer.way if isinstance(layer, Transposed) else self.chosen.view](scene, layer)
        except InputError as error:
            rank = limits.RANK.most if self.on_photograph else self.layer.rank
            raise InputError(self.notation.about_axes(str(error), rank)) from None
        return scene

    def notes(self) -> str:
        note = pytorch_note(self.layers(), self.pool)
        return f"{lab_note()}\n\n{note}" if self.chosen.view == "groups" else note

    def above(self) -> Iterator[Control]:
        for name in filter(None, ("view", VARIANTS.get(self.chosen.view))):
            yield self.switch_of(name, pin=None)

    def sidebar(self) -> Iterator[Control]:
        buttons = self.example_buttons()
        buttons.children = [b for b in buttons.children if f"view={self.chosen.view}" in EXAMPLES[b.label]]
        yield buttons
        if self.on_photograph:
            yield from (row(self.control("stamp"), self.control("enlarge")), self.photo_menu())
        else:
            yield from self._layer_controls()
        yield line_section(self, None if self.on_photograph else self.layer, self._pasted)
        if self.on_photograph:
            yield from own_data(self, [self.slot("Picture", INPUT)], limits.MOST_SIDE)
        else:
            yield self.section("More settings", self._more_controls)
            yield from own_data(self, list(self._slots()), limits.SIDE_BY_HAND)
        yield downloads(self, lambda: results(self.layers(), self.notation, self.pool))

    def _layer_controls(self) -> Iterator[Control]:
        layer, own = self.layer, bool(self.layer.upload_of(INPUT))
        ranks = whole(1, limits.RANK.most - 2)
        axes = entry(
            "Axes", ranks, layer.rank, lambda rank: self.with_layer(layer.with_rank(rank)), disabled=own
        )
        yield row(self.control("channels", disabled=own), self.control("filters"))
        yield row(axes, self.control("groups"))
        yield row(self._per_axis("shape", disabled=own), self._per_axis("size"))
        yield row(self._per_axis("stride"), self._per_axis("padding", disabled=layer.border == "causal"))
        if isinstance(layer, Transposed):
            yield self._per_axis("output_padding")
        if isinstance(layer, Equivariance):
            yield row(self.control("border"), self.control("pool"))

    def _per_axis(self, name: str, **more: Any) -> Control:
        each = self.setting(name)
        return entry(
            each.label, in_notation(each.spelling, self.notation), self[name], self.setter(name), **more
        )

    def _more_controls(self) -> Iterator[Control]:
        untouched = self.layer.untouched()
        yield row(self._per_axis("dilation"), self.control("seed"))
        yield self.control("bias", placeholder="none")
        if self.chosen.view in ("sums", "groups"):
            yield self.control("border")
        yield note(self.notation.worded(TYPING))
        yield button("Reset values", lambda: self.with_layer(untouched), disabled=untouched == self.layer)

    def _pasted(self, text: str) -> tuple[Self, Sums, str]:
        view, layer, remark = pasted(text, self.chosen.view)
        return self.changed(view=view, pin=None).with_layer(layer), layer, remark

    def _slots(self) -> Iterator[Slot]:
        def use(owner: int, upload: Upload | None) -> Lesson:
            return self.with_layer(self.layer.with_upload(owner, upload))

        count = self.layer.channels if isinstance(self.layer, Transposed) else self.layer.filters
        for owner in range(1 + max(count, len(self.layer.uploads) - 1)):
            label = f"Filter {owner - 1 + self.notation.base}" if owner else "Input"
            yield Slot(label, self.layer.upload_of(owner), partial(use, owner))

    def example(self, query: str) -> Self:
        """It keeps the student's picture, and the way in which a transposed convolution is seen."""
        example = super().example(query).changed(source=self.source)
        return example.changed(transposed=replace(example.transposed, way=self.transposed.way))

    def on_edit(self, event: Event) -> Self:
        if self.on_photograph:
            return self
        layers = self.layer.layers()
        tensors = [layers[0].x, *(each for worked in layers for each in worked.filters)]
        owner = INPUT if event["name"] == "T" else int(event["name"][1:])
        limits.FILTERS.check(owner, "Counting up to this one, the layer")
        if owner >= len(tensors) or event["index"] >= tensors[owner].size:
            return self  # It changed while the student typed.
        return self.with_layer(
            self.layer.with_typed(owner, tensors[owner].shape, event["index"], event["text"])
        )
