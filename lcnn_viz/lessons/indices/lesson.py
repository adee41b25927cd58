"""Linear index: from a cell to its number, and back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import Order
from lcnn_viz.core.notation import Notation
from lcnn_viz.lessons.convolution.lesson import ConvolutionLesson
from lcnn_viz.lessons.indices.scene import indices_scene
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, entry, switch
from lcnn_viz.settings.fields import WHOLE, labelled, optional
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.link import group
from lcnn_viz.work.jobs import Job, finish

NUMBERED = {
    "cells": "Input",
    "padded": "Padded input",
    "windows": "Windows",
    "filter": "Filter",
    "sop": "sop neurons",
}


@dataclass(frozen=True, kw_only=True)
class IndicesView(Group):
    numbering: str = setting("cells", labelled(NUMBERED), "What to number")
    # Each of these two, if it is given, wins over the notation's.
    order: Order | None = setting(None, optional(labelled({"F": "Column-major", "C": "Row-major"})), "Order")
    base: int | None = setting(None, optional(labelled({1: "From 1", 0: "From 0"})), "Count from")


@dataclass(frozen=True, kw_only=True)
class Indices(ConvolutionLesson):
    slug: ClassVar = "indices"
    title: ClassVar = "Linear index"
    lead: ClassVar = "One formula gives every cell a number, or index: its place in a flat vector."
    switches: ClassVar = ("numbering", "order", "base")

    indices: IndicesView = group(IndicesView())

    @property
    def counting(self) -> Notation:
        chosen: dict[str, Any] = {name: self[name] for name in ("order", "base") if self[name] is not None}
        return replace(self.notation, **chosen)

    def with_notation(self, name: str) -> Self:
        return super().with_notation(name).changed(order=None, base=None)

    def scene(self) -> Job[Scene]:
        view, n = self.indices, self.active_filter
        scene = yield from self.drawn(
            lambda numbers: indices_scene(numbers, n, view.numbering, self.counting)
        )
        scene.links_by_place = view.order is not None
        return scene

    def above(self) -> Iterator[Control]:
        for name in self.switches:
            each, value = self.setting(name), getattr(self.counting, name, self[name])
            yield switch(each.label, each.spelling, value, self.setter(name))

    def sidebar(self) -> Iterator[Control]:
        yield from super().sidebar()
        yield entry(
            "Find the cell with index", optional(WHOLE), None, self._find, kind="text", placeholder="as in 16"
        )

    def _find(self, index: int | None) -> Self:
        if index is None:
            return self
        scene, base = finish(self.scene()), self.counting.base
        kind = next(iter(scene.kinds.values()))
        if not base <= index < kind.count + base:
            raise InputError(f"There is no index {index}. Pick one from {base} to {kind.count - 1 + base}.")
        return self.changed(pin=scene.pin_at(kind.name, index - base))
