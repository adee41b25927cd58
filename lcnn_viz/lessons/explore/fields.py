"""Receptive fields as small tables, one entry per position, so that the browser can outline any cell's."""

from weakref import WeakKeyDictionary

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core.arrays import Ints
from lcnn_viz.nn.maps import tensor_shape
from lcnn_viz.nn.summary import reach_back

_KNOWN: WeakKeyDictionary[nn.Network, dict[int, dict[int, Ints]]] = WeakKeyDictionary()


def reaches(network: nn.Network, stage: int) -> dict[int, Ints]:
    """For each earlier stage, entry [position, first or last, axis] of what that position reads there."""
    known = _KNOWN.setdefault(network, {})
    if stage not in known:
        known[stage] = _measured(network, stage)
    return known[stage]


def keeps_channels(layer: nn.Layer) -> bool:
    depthwise = isinstance(layer, nn.Convolution) and layer.groups == len(layer.maps_in) == len(
        layer.maps_out
    )
    return layer.keeps_channels or depthwise


def _measured(network: nn.Network, stage: int) -> dict[int, Ints]:
    if not (sizes := tensor_shape(network.maps[stage])[:-1]):
        return {}
    cells = (np.minimum(position, np.array(sizes) - 1) for position in range(max(sizes)))
    found = [reach_back(network, stage, np.array([cell, cell])) for cell in cells]
    return {k: _inside(np.array([each[k] for each in found]), network, k, stage) for k in found[0]}


def _inside(boxes: Ints, network: nn.Network, earlier: int, stage: int) -> Ints:
    """With circular padding, a field that runs over one edge comes in at the other, and spans the axis."""
    last, between = np.array(network.maps[earlier][0]) - 1, network.layers[earlier:stage]
    wraps = any(getattr(each, "padding_mode", getattr(each, "mode", "")) == "circular" for each in between)
    over = ((boxes < 0) | (boxes > last)).any(axis=1, keepdims=True) & wraps
    return np.where(over, np.array([0 * last, last]), boxes.clip(0, last))
