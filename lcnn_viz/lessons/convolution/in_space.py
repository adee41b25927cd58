"""What the lessons with a view in space share: how far its solids are unrolled."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from lcnn_viz.lessons.convolution.lesson import ConvolutionLesson
from lcnn_viz.lessons.lesson import Event
from lcnn_viz.settings.fields import whole
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.link import group

PERCENT = whole(0, 100)


@dataclass(frozen=True, kw_only=True)
class Unrolling(Group):
    unrolled: int = setting(0, PERCENT)


@dataclass(frozen=True, kw_only=True)
class LessonInSpace(ConvolutionLesson):
    unrolling: Unrolling = group(Unrolling())

    @property
    def is_in_space(self) -> bool:
        raise NotImplementedError

    def hidden(self) -> Collection[str]:
        return [*super().hidden(), *([] if self.is_in_space else ["unrolling"])]

    def on_unroll(self, event: Event) -> Self:
        return self.changed(unrolled=PERCENT.read(str(event["value"])))
