"""Layers that move whole channels: some of them in a new order, or several into one larger map."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.checks import count, one_of
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import counted
from lcnn_viz.nn.arguments import Count
from lcnn_viz.nn.calls import module_and_function
from lcnn_viz.nn.flatten import Rearrangement
from lcnn_viz.nn.layer import Box, Made, Stage
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import Maps, Vector, neuron_count, numbered, one_block
from lcnn_viz.nn.onnx_node import OnnxNode


@dataclass(eq=False)
class TakeChannels(Rearrangement):
    """Keeps these channels, counted from 0, in this order. One may come several times."""

    title = "choice of channels"
    channels: Sequence[int]

    def connect(self, maps: Maps) -> Maps:
        one_block(maps, self.title)
        known = range(-self.channels_in, self.channels_in)
        if (
            not np.iterable(self.channels)
            or not len(self.channels)
            or any(c not in known for c in self.channels)
        ):
            raise InputError(f"Give a list of channels, from 0 to {self.channels_in - 1}.")
        if isinstance(maps[0], Vector):
            return (Vector([len(self.channels)]),)
        limits.NETWORK_FILTERS.check(len(self.channels), "It")
        return maps[:1] * len(self.channels)

    @cached_property
    def origins(self) -> Ints:
        return (
            np.arange(neuron_count(self.maps_in)).reshape(self.channels_in, -1)[list(self.channels)].ravel()
        )

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        """A channel gets the sum of its copies' gradients."""
        total = np.zeros(stage.inputs.shape, gradient.dtype).reshape(self.channels_in, -1)
        np.add.at(total, list(self.channels), gradient.reshape(len(self.channels), -1))
        return total.reshape(stage.inputs.shape)

    def reach(self, box: Box) -> Box | None:
        return None if isinstance(self.maps_in[0], Vector) else box

    @property
    def short_title(self) -> str:
        return "channels"


@dataclass(eq=False)
class ChannelShuffle(Rearrangement):
    """Deals the channels of its groups in turn, so that the next grouped convolution mixes them."""

    title = "channel shuffle"
    link = LinkSpelling("shuffle", {"groups": Count(2)})
    pytorch = module_and_function("ChannelShuffle", "channel_shuffle", groups=Count(sets="groups"))
    groups: int = 2

    def connect(self, maps: Maps) -> Maps:
        one_block(maps, self.title)
        if self.channels_in % count(self.groups, "number of groups"):
            raise InputError(
                f"{counted(self.channels_in, 'channel')} cannot be shared equally among {self.groups} groups."
            )
        return maps

    @cached_property
    def origins(self) -> Ints:
        neurons = np.arange(neuron_count(self.maps_in))
        return neurons.reshape(self.groups, self.channels_in // self.groups, -1).swapaxes(0, 1).ravel()

    def reach(self, box: Box) -> Box | None:
        return None if isinstance(self.maps_in[0], Vector) else box

    @property
    def short_title(self) -> str:
        return "shuffle"


@dataclass(eq=False)
class PixelShuffle(Rearrangement):
    """Each cell grows into a block, `factor` wide on each axis, which it fills from as many channels.

    In the order "pytorch" neighbouring channels make one map. In "keras" they make different ones.
    """

    title = "pixel shuffle"
    pytorch = module_and_function("PixelShuffle", "pixel_shuffle", upscale_factor=Count(sets="factor"))
    onnx = ("DepthToSpace",)
    factor: int = 2
    order: str = "pytorch"

    def connect(self, maps: Maps) -> Maps:
        shape = one_block(maps, self.title).shape
        one_of(self.order, ("pytorch", "keras"), "order")
        if len(maps) % (block := count(self.factor, "factor") ** len(shape)):
            raise InputError(f"It makes each map from {block:,} channels, but gets {len(maps):,}.")
        return (tuple(n * self.factor for n in shape),) * int(len(maps) // block)

    @cached_property
    def origins(self) -> Ints:
        shape, cells = self.maps_in[0], numbered(self.maps_in, channels_last=False)
        block, rank = (self.factor,) * len(shape), len(shape)
        if self.order == "pytorch":
            split = cells.reshape(-1, *block, *shape)
        else:
            split = np.moveaxis(cells.reshape(*block, -1, *shape), rank, 0)
        # In a new map, the last axis is slowest, and on each axis the place in the block is fastest.
        return split.transpose(0, *(k for axis in range(rank, 0, -1) for k in (rank + axis, axis))).ravel()

    def reach(self, box: Box) -> Box:
        return box // self.factor

    @property
    def short_title(self) -> str:
        return "shuffle"

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        order = "pytorch" if node.choice("mode", "DCR", ("DCR", "CRD")) == "CRD" else "keras"
        return Made(cls(node.get("blocksize"), order))
