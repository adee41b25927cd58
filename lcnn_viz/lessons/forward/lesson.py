"""Forward: one input on its way through a whole network."""

from dataclasses import dataclass
from typing import ClassVar

from lcnn_viz.lessons.cnn.cases import Case
from lcnn_viz.lessons.cnn.lesson import CnnLesson
from lcnn_viz.lessons.cnn.settings import LAYOUTS
from lcnn_viz.lessons.forward.scene import forward_scene
from lcnn_viz.player import Scene
from lcnn_viz.settings.fields import labelled
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.link import group


@dataclass(frozen=True, kw_only=True)
class ForwardView(Group):
    layout: str = setting("tensors", labelled(LAYOUTS), "Picture")


@dataclass(frozen=True, kw_only=True)
class ForwardLesson(CnnLesson):
    slug: ClassVar = "forward"
    title: ClassVar = "Forward"
    lead: ClassVar = "A CNN is a partial network followed by a fully connected one."
    switches: ClassVar = ("layout",)

    forward: ForwardView = group(ForwardView())

    def draw(self, case: Case, earlier: Case | None) -> Scene:
        return forward_scene(case, self.forward.layout, earlier, self.notation, self.pin, self.shares_scale)
