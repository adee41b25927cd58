"""Backward: the gradients of one input's loss, checked and followed for a few steps."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.backward.scene import backward_scene
from lcnn_viz.lessons.cnn.cases import Case
from lcnn_viz.lessons.cnn.lesson import CnnLesson
from lcnn_viz.lessons.cnn.settings import Descent
from lcnn_viz.lessons.lesson import Event
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, button, row
from lcnn_viz.settings.link import group
from lcnn_viz.settings.pin import Pin


@dataclass(frozen=True, kw_only=True)
class BackwardLesson(CnnLesson):
    slug: ClassVar = "backward"
    title: ClassVar = "Backward"
    lead: ClassVar = "The chain rule carries the error back from the answer to every weight."
    switches: ClassVar = ("route",)

    descent: Descent = group(Descent())

    def draw(self, case: Case, earlier: Case | None) -> Scene:
        return backward_scene(
            case,
            self.descent.route,
            self.descent.rate,
            self.descent.check,
            earlier,
            self.notation,
            self.pin,
            self.shares_scale,
        )

    def loss_controls(self) -> Iterator[Control]:
        steps = self.descent.steps
        yield row(self.target_control(), self.control("rate"))
        yield button(
            f"Undo the steps ({steps})",
            lambda: self.with_descent(steps=0, check=None),
            name="Undo the steps",
            disabled=not steps,
        )

    def on_check(self, event: Event) -> Self:
        """The selected input cell, or else the filter cell that was last selected, if there are filters."""
        chosen = {**event["held"], event["kind"]: event["index"]}
        kind = "input" if event["kind"] == "input" or "filter" not in chosen else "filter"
        pin = Pin(kind, number=1 + chosen[kind])
        return self.with_descent(check=pin).changed(pin=pin)

    def on_step(self, event: Event) -> Self:
        if self.descent.steps >= limits.MOST_STEPS:
            raise InputError(
                f"That was {limits.MOST_STEPS} steps on one input. Undo them, or go on to Train."
            )
        return self.with_descent(steps=self.descent.steps + 1, check=None).changed(pin=Pin("stage", number=1))
