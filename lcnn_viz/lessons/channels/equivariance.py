"""Shift and then convolve, or convolve and then shift: the same, unless a stride or a border interferes."""

from dataclasses import replace

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.words import counted
from lcnn_viz.drawing.grids import ruler
from lcnn_viz.drawing.style import QUIET, value_scale
from lcnn_viz.lessons.channels.edges import add_weights, filters_panel
from lcnn_viz.lessons.channels.maps import input_cells, maps
from lcnn_viz.lessons.channels.settings import Equivariance
from lcnn_viz.lessons.channels.small_layer import SmallLayer, through
from lcnn_viz.player import CELL, Grid, Scale, Scene, result, strong, table

DIFFERS = "#d6336c"


class Shifts:
    """Each array has an entry per shift across. What leaves at one side comes back at the other."""

    def __init__(self, setting: Equivariance) -> None:
        (small,) = setting.layers()
        self.small: SmallLayer = small
        self.axis = axis = min(1, small.rank - 1)
        self.step = small.windows.stride[axis] * setting.pool  # The shift that moves the map by one cell.
        shifts = range(small.x.shape[axis])
        limits.MATRIX_BY_HAND.check(len(shifts) * max(small.x.size, small.y.size), "The list of all shifts")
        self.inputs = np.stack([np.roll(small.x, shift, axis) for shift in shifts])
        self.outputs = through([small.layer, *setting.pooling()], self.inputs)
        self.expected = np.stack([np.roll(self.outputs[0], shift // self.step, axis) for shift in shifts])
        self.differs = ~np.isclose(self.outputs, self.expected)
        self.counts = self.differs.reshape(len(shifts), -1).sum(axis=1)


def add_equivariance(scene: Scene, setting: Equivariance) -> None:
    shifts = Shifts(setting)
    small, part = shifts.small, scene.part("shift", len(shifts.inputs))
    part.base = 0

    def panel(title: str, tensors: Floats, moves: bool = True) -> Grid:
        values = table(np.moveaxis(tensors, 0, -1))[CELL + part.index * (tensors[0].size * moves)]
        scale = replace(value_scale(tensors), legend=False)
        return maps(title, tensors[0], small.rank, values=values, scale=scale, ticks=False)

    source, shifted = panel("Input", shifts.inputs, moves=False), panel("Shifted first…", shifts.inputs)
    output = panel("Convolved first…", shifts.outputs, moves=False)
    actual = panel("…and then convolved", shifts.outputs)
    expected = panel("…and then shifted", shifts.expected)
    differs = table(np.moveaxis(shifts.differs, 0, -1))[CELL + part.index * shifts.differs[0].size]
    for grid in (actual, expected):
        part.ring(grid, CELL.keep(differs), DIFFERS)
    counts = table(shifts.counts)
    strip = ruler(
        "Shift", part.count, 0, values=counts[CELL] > 0, scale=Scale((QUIET[0], f"{DIFFERS}90"), 0, 1, False)
    )
    part.pointed_at(strip)
    part.spotlight(strip, part.index)
    verdicts = [_verdict(shifts, shift) for shift in range(part.count)]
    part.say(strong("Shift by ", part.index), ": ", result(table(verdicts)[part.index]))
    reasons = [_reason(setting, shifts, shift) for shift in range(part.count)]
    part.say(table(reasons)[part.index], working=True)

    input_cells(scene, small.x, source)
    filters = filters_panel(small, f"Filter, then pooling by {setting.pool}" if setting.pool > 1 else "")
    add_weights(scene, small, filters)
    scene.rows = [[[source, filters], "→", [output, shifted], "→", [expected, actual]], [strip]]
    scene.opens_on = min(3, part.count - 1)
    scene.explain("fill", "a shift after which the maps differ", f"{DIFFERS}90")
    scene.explain("ring", "a cell that differs", DIFFERS)


def _verdict(shifts: Shifts, shift: int) -> str:
    count = int(shifts.counts[shift])
    return f"the two maps differ in {counted(count, 'cell')}." if count else "the two maps are the same."


def _reason(setting: Equivariance, shifts: Shifts, shift: int) -> str:
    if not shifts.counts[shift]:
        return f"The map has moved by {counted(shift // shifts.step, 'cell')}, and nothing else has changed."
    if shift % shifts.step:
        steps = {"the stride": shifts.step // setting.pool, "pooling": setting.pool}
        cause = " and ".join(name for name, step in steps.items() if step > 1)
        return (
            f"With {cause}, it takes a shift of {shifts.step} to move the map by one cell. "
            f"After a shift of {shift} the windows fall on other parts of the pattern."
        )
    return "The pattern has met the border, where windows read padding or stop short."
