"""Receptive fields: one cell's, and small tables from which the browser outlines any cell's."""

from math import ceil

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core.arrays import Ints
from lcnn_viz.lessons.explore.stages import kept_with
from lcnn_viz.nn.layer import Box
from lcnn_viz.nn.maps import tensor_shape
from lcnn_viz.nn.summary import reach_back
from lcnn_viz.player import Expr, table

POSITIONS = 448  # A longer axis is measured at intervals, which are finer than its picture.


def fields_at(network: nn.Network, stage: int, cell: Ints) -> dict[int, Box]:
    """What a cell of a map reads in each earlier stage, without the padding."""
    return reach_back(network, stage, np.array([cell, cell]), padded=False) if cell.size else {}


def field_corners(network: nn.Network, stage: int, along: list[Expr], earlier: int) -> list[list[Expr]]:
    """The same for the player: the first and the last position on each axis. Empty if there is no box."""
    sizes = np.array(tensor_shape(network.maps[stage])[:-1], np.int64)
    steps = [ceil(n / POSITIONS) for n in sizes]

    def measure() -> dict[int, Ints]:
        cells = (
            np.minimum(np.multiply(steps, n), sizes - 1) for n in range(min(sizes.max(initial=1), POSITIONS))
        )
        found = [fields_at(network, stage, cell) for cell in cells]
        return {k: np.array([each[k] for each in found]) for k in found[0]}

    if (boxes := kept_with(network, ("fields", stage), measure).get(earlier)) is None:
        return []
    return [[table(boxes[:, end, k])[at // steps[k]] for k, at in enumerate(along)] for end in (0, 1)]


def keeps_channels(layer: nn.Layer) -> bool:
    if isinstance(layer, nn.Convolution):
        return layer.groups == len(layer.maps_in) == len(layer.maps_out)
    return layer.keeps_channels
