"""Receptive fields: one cell's, and small tables from which the browser outlines any cell's.

A table has the boxes of the cells along a map's diagonal, since each axis has its own part in a box.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core.arrays import Ints, Shape
from lcnn_viz.lessons.explore.pictures import Position
from lcnn_viz.lessons.explore.stages import Stages, kept_with
from lcnn_viz.nn.layer import Box
from lcnn_viz.nn.summary import reach_back, without_padding
from lcnn_viz.player import Expr, table

POSITIONS = 448  # A longer axis is measured at intervals, which are finer than its picture.


def input_field(stages: Stages, stage: int, along: Shape) -> Box | None:
    """What a cell of a map reads of the input, without the padding."""
    if (boxes := _fields(stages, stage, 0)) is None:
        return None
    if any(n > POSITIONS for k in range(stage + 1) for n in stages.shape(k)[:-1]):
        return reach_back(stages.network, stage, np.array([along, along]), padded=False)[0]
    return boxes[along, :, range(len(along))].T


def field_corners(stages: Stages, stage: int, along: Sequence[Position], earlier: int) -> list[list[Expr]]:
    """For the player: the first and the last position on each axis. Empty if there is no box."""
    if (boxes := _fields(stages, stage, earlier)) is None:
        return []
    rows = [at // step for at, step in zip(along, _intervals(stages, stage), strict=True)]
    return [[table(boxes[:, end, axis])[row] for axis, row in enumerate(rows)] for end in (0, 1)]


def keeps_channels(layer: nn.Layer) -> bool:
    if isinstance(layer, nn.Convolution):
        return layer.groups == len(layer.maps_in) == len(layer.maps_out)
    return layer.keeps_channels


def _fields(stages: Stages, stage: int, earlier: int) -> Ints | None:
    """Each stage's table follows from those of the stages that it reads."""
    found: dict[int, Ints | None] = kept_with(stages.network, ("fields", earlier), dict)
    for k in range(earlier, stage + 1):
        if k not in found:
            found[k] = _diagonal(stages, k) if k == earlier else _through(stages, k, found)
    return found[stage]


def _through(stages: Stages, stage: int, found: dict[int, Ints | None]) -> Ints | None:
    reads = [k for k in stages.network.reads[stage - 1] if k in found]
    windows = kept_with(stages.network, ("windows", stage), partial(_windows, stages, stage))
    known = [(boxes, _intervals(stages, k)) for k in reads if (boxes := found[k]) is not None]
    if windows is None or not known or len(known) < len(reads):
        return None
    spans = np.array([_spanned(boxes, windows // intervals) for boxes, intervals in known])
    return np.stack([spans[:, :, 0].min(axis=0), spans[:, :, 1].max(axis=0)], axis=1)


def _spanned(boxes: Ints, runs: Ints) -> Ints:
    """For each run of a table's rows, on each axis, the box around all of theirs."""
    rows = np.arange(len(boxes))[:, None]
    within = (rows >= runs.min(axis=1, keepdims=True)) & (rows <= runs.max(axis=1, keepdims=True))
    low, high = np.where(within, boxes[:, 0], boxes.max()), np.where(within, boxes[:, 1], 0)
    return np.stack([low.min(axis=1), high.max(axis=1)], axis=1)


def _windows(stages: Stages, stage: int) -> Ints | None:
    """The table of one layer alone, if it has windows."""
    layer, cells = stages.layer(stage), _diagonal(stages, stage)
    if cells is None or layer.reach(cells[0]) is None:
        return None
    return np.array([without_padding(np.asarray(layer.reach(cell)), layer) for cell in cells])


def _diagonal(stages: Stages, stage: int) -> Ints | None:
    """Each cell as a box of its own."""
    if not (sizes := stages.shape(stage)[:-1]):
        return None
    cells = np.arange(min(max(sizes), POSITIONS))[:, None] * _intervals(stages, stage)
    return np.stack([np.minimum(cells, np.subtract(sizes, 1))] * 2, axis=1)


def _intervals(stages: Stages, stage: int) -> list[int]:
    return [-(-n // POSITIONS) for n in stages.shape(stage)[:-1]]
