"""Where a layer's cells lie against the input's: on its timeline, or in its space."""

from math import prod

import numpy as np

from lcnn_viz.core.arrays import Ints
from lcnn_viz.drawing.explaining.fields import field_corners
from lcnn_viz.drawing.grids import clipped
from lcnn_viz.drawing.signals import is_signal
from lcnn_viz.lessons.explore.by_rank import Placing
from lcnn_viz.lessons.explore.inputs import Given
from lcnn_viz.lessons.explore.pictures import Position
from lcnn_viz.lessons.explore.stages import Stages
from lcnn_viz.nn.summary import reach_back
from lcnn_viz.player import Expr, table
from lcnn_viz.player.ranks import Timeline

MEASURED = 20_000  # Up to this length, a signal's uneven fields are measured cell by cell.


def timeline_of(stages: Stages, given: Given) -> Timeline | None:
    """None unless the input is a signal."""
    sizes = stages.shape(0)[:-1]
    if stages.is_flat(0) or not is_signal(sizes):
        return None
    return Timeline(sizes[0], given.spacing[0], "s") if given.unit == "s" else Timeline(sizes[0])


def placing_of(stages: Stages, given: Given, stage: int) -> Placing:
    """A signal's cell lies under the middle of what it reads. Failing that, a layer spans the whole input."""
    sizes, inputs = stages.shape(stage)[:-1], stages.shape(0)[:-1]
    if len(sizes) != len(inputs) or prod(sizes) == 1:
        return Placing()
    if not (timeline := timeline_of(stages, given)):
        spacing = (*given.spacing, *[1.0] * len(sizes))
        return Placing(
            spacing=[side * old / new for side, old, new in zip(spacing, inputs, sizes, strict=False)]
        )
    if (rule := _even_fields(stages, stage, 0)) is None:
        return Placing(timeline, 0, inputs[0] / sizes[0])
    low, high, step = rule.tolist()
    return Placing(timeline, (low + high + 1 - step) / 2, step)


def field_of(stages: Stages, stage: int, along: list[Position], earlier: int) -> list[list[Expr]]:
    """As `field_corners` gives it. A signal can be zoomed down to its cells, so there it is exact."""
    sizes, before = stages.shape(stage)[:-1], stages.shape(earlier)[:-1]
    if not is_signal(before) or len(sizes) != 1:
        return field_corners(stages.network, stage, along, earlier)
    if (rule := _even_fields(stages, stage, earlier)) is None:
        return field_corners(stages.network, stage, along, earlier, exact=before[0] <= MEASURED)
    low, high, step = rule.tolist()
    return [[clipped(table([end]) + along[0] * step, before[0] - 1)] for end in (low, high)]


def _even_fields(stages: Stages, stage: int, earlier: int) -> Ints | None:
    """The ends of the first cell's field, padding and all, and the step to the next, if that is even."""
    network, length = stages.network, stages.shape(stage)[0]
    layers = network.layers[earlier:stage]
    if length < 2 or any(getattr(each, "padding_mode", "") in ("circular", "reflect") for each in layers):
        return None
    cells = np.unique(np.r_[0, 1, 2, 3, length // 3, length // 2, length - 1].clip(max=length - 1))
    boxes = [reach_back(network, stage, np.array([[cell], [cell]])).get(earlier) for cell in cells]
    if any(box is None for box in boxes):
        return None
    ends = np.array(boxes)[..., 0]
    step = ends[1, 0] - ends[0, 0]
    is_even = step > 0 and (ends == ends[0] + step * cells[:, None]).all()
    return np.append(ends[0], step) if is_even else None
