"""Partial network: the convolution as neurons, and as the matrix W."""

from typing import ClassVar

from lcnn_viz.lessons.convolution.lesson import ConvolutionLesson
from lcnn_viz.lessons.network.scene import network_scene
from lcnn_viz.player import Scene
from lcnn_viz.work.jobs import Job


class NetworkLesson(ConvolutionLesson):
    slug: ClassVar = "network"
    title: ClassVar = "Partial network"
    lead: ClassVar = "Each window is a sop neuron: a sum of products. W holds the weights ω."

    def scene(self) -> Job[Scene]:
        return self.drawn(lambda numbers: network_scene(numbers, self.active_filter, self.notation))


Network = NetworkLesson
