"""The volumes to scale, each with one real slide in front, and any cell's receptive field through them."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Ints, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import cell_at, checked_cell, linear_index
from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.drawing.grids import ravel
from lcnn_viz.drawing.photographs import OUTLINE, picture_scale
from lcnn_viz.lessons.volumes.boxes import Fronts, volume_boxes
from lcnn_viz.lessons.volumes.sums import DETAIL_HEIGHT, add_sums
from lcnn_viz.nn.volume_layers import Convolve, VolumeLayer
from lcnn_viz.nn.volumes import Activations, VolumeStack
from lcnn_viz.player import CELL, Expr, Grid, Part, Scene, concat, listing, result, strong, table, text

MAGNIFIED = 15
WIRED = 32  # In a larger input the fields are specks, so a line joins them.


class Run(NamedTuple):
    """The first and last 0-based position of a receptive field on one axis."""

    first: Expr
    last: Expr

    @classmethod
    def read_by(cls, sources: Ints) -> "Run":
        """One entry for each of a layer's output positions."""
        inside = np.where(sources == PADDING_CELL, sources.max(), sources)
        return cls(table(inside.min(axis=1)), table(sources.max(axis=1)))


Field = list[Run]  # Down, and across.


def layer_text(layer: VolumeLayer) -> str:
    if isinstance(step := layer.step, Convolve):
        size = shape_text(layer.windows.filter_shape)
        return f"{counted(step.filters, 'filter')} of {size}, stride {step.stride}, padding {step.padding}"
    return f"upsampling, each cell copied {step.factor}×{step.factor} times"


def stack_scene(activations: Activations, slide: int = 1, probe: Shape = ()) -> Scene:
    """`probe` is the volume, row and column of the cell that is taken apart; by default, one of the last."""
    scene, stack = Scene("Volumes", pace=200), activations.stack
    fronts = Fronts(activations, slide)
    boxes = volume_boxes(fronts)
    lens = _lens(fronts)
    reads = [[Run.read_by(sources) for sources in layer.sources[:2]] for layer in stack.layers]
    for k, shape in enumerate(stack.shapes[1:], 1):
        part = scene.part("neuron", prod(shape[:2]), "cells")
        part.pointed_at(boxes[k])
        fields = [[Run(along, along) for along in part.index.unravel(shape[:2])]]
        for layer in reversed(reads[:k]):
            axes = zip(layer, fields[0], strict=True)
            fields.insert(0, [Run(read.first[run.first], read.last[run.last]) for read, run in axes])
        _light(part, fields, boxes, lens)
        _tell(part, fields, fronts)

    volume, *place = _probed(stack, probe)
    first = scene.kinds["neuron"].parts[volume - 1].first
    scene.opens_on = first + linear_index(place, stack.shapes[volume][:2]) - 1
    scene.rows = [boxes, [lens, *add_sums(scene, activations, volume, (*place, fronts.depths[volume]))]]
    scene.explain("ring", "receptive field", OUTLINE)
    scene.explain(
        "none", f"In front: slide {slide}, or the last. Black or orange is low; white or blue is high."
    )
    return scene


def probe_at(stack: VolumeStack, index: int) -> Shape:
    """The volume, row and column of the scene's cell with this 0-based index."""
    for volume, (rows, columns, _) in enumerate(stack.shapes[1:], 1):
        if index < rows * columns:
            return volume, *cell_at(index + 1, (rows, columns))
        index -= rows * columns
    return ()


def _probed(stack: VolumeStack, probe: Shape) -> Shape:
    """A probe that the stack no longer has gives way to the middle of the last volume."""
    try:
        checked_cell(probe[:1], (len(stack.layers),))
        checked_cell(probe[1:], stack.shapes[probe[0]][:2])
    except InputError:
        return len(stack.layers), *((n + 1) // 2 for n in stack.shapes[-1][:2])
    return probe


def _lens(fronts: Fronts) -> Grid:
    """The part of the input around the receptive field."""
    *shape, depth = fronts.stack.shapes[0]
    last, *middle = _probed(fronts.stack, ())
    field = fronts.stack.receptive_field(last, (*middle, 1))[0]
    view = tuple(min(n, max(MAGNIFIED, int(np.ptp(run)) + 5)) for n, run in zip(shape, field, strict=False))
    values = fronts.at(0, CELL)
    return Grid(
        "Input, magnified",
        tuple(shape),
        view=view,
        note=f"slide {fronts.depths[0]}" if depth > 1 else "",
        values=values,
        labels=values,
        scale=picture_scale(fronts.slides[0]),
        zoom=DETAIL_HEIGHT / max(view),
    )


def _light(part: Part, fields: Sequence[Field], boxes: Sequence[Grid], lens: Grid) -> None:
    middles = []
    for field, box in zip(fields, boxes, strict=False):
        middles.append(ravel([(run.first + run.last) // 2 for run in field], box.shape))
    for k in range(1, len(fields)) if max(boxes[0].shape) > WIRED else ():
        part.wire(boxes[k - 1], middles[k - 1], boxes[k], middles[k], OUTLINE)
    for field, grid in [*zip(fields, boxes, strict=False), (fields[0], lens)]:
        first, last = (ravel(corner, grid.shape) for corner in zip(*field, strict=True))
        part.box(grid, first, last, OUTLINE)


def _tell(part: Part, fields: Sequence[Field], fronts: Fronts) -> None:
    k, stack = len(fields) - 1, fronts.stack
    layer, (row, column) = stack.layers[k - 1], (run.first + 1 for run in fields[k])
    name = strong(f"Volume {k}, cell (", row, ",", column, f",{fronts.depths[k]})")
    part.say(name, " holds ", result(fronts.at(k, part.index)), ". In the app, a click takes it apart.")
    counts = f"{counted(layer.parameter_count, 'parameter')}, {counted(layer.connection_count, 'connection')}"
    part.say(f"Layer {k}: {layer_text(layer)}. It has {counts}.")
    sizes = []
    for j in reversed(range(k)):
        summed = any(isinstance(each.step, Convolve) for each in stack.layers[j:k])
        down, across = (run.last - run.first + 1 for run in fields[j])
        depth = stack.shapes[j][-1] if summed else 1
        sizes.append(text(down, "×", across, f"×{depth} in ", f"volume {j}" if j else "the input"))
    part.say("Its receptive field spans ", listing(concat(*sizes), " ← "))
    rows, columns = (text(run.first + 1, ":", run.last + 1) for run in fields[0])
    part.say("No pixel outside rows ", rows, " and columns ", columns, " can change it.")
