"""Partial network: the convolution as neurons, and as the matrix W."""

from dataclasses import dataclass
from typing import ClassVar

from lcnn_viz.lessons.convolution.in_space import LessonInSpace
from lcnn_viz.lessons.network.scene import network_scene
from lcnn_viz.player import Scene
from lcnn_viz.settings.fields import labelled
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.link import group
from lcnn_viz.work.jobs import Job


@dataclass(frozen=True, kw_only=True)
class NetworkLook(Group):
    view: str = setting("flat", labelled({"flat": "Neurons and W", "space": "In space"}), "View")


@dataclass(frozen=True, kw_only=True)
class NetworkLesson(LessonInSpace):
    slug: ClassVar = "network"
    title: ClassVar = "Partial network"
    lead: ClassVar = "Each window is a sop neuron: a sum of products. W holds the weights ω."
    switches: ClassVar = ("view",)

    network: NetworkLook = group(NetworkLook())

    @property
    def is_in_space(self) -> bool:
        return self.network.view == "space"

    def scene(self) -> Job[Scene]:
        unrolled = self.unrolling.unrolled if self.is_in_space else None
        return self.drawn(lambda numbers: network_scene(numbers, self.active_filter, self.notation, unrolled))
