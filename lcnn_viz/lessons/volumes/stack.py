"""The volumes to scale, each with one real channel in front, and any cell's receptive field through them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Ints, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import cell_at, checked_cell, linear_index
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.core.words import counted
from lcnn_viz.drawing.grids import coordinates, joined, ravel
from lcnn_viz.drawing.layer_text import layer_text
from lcnn_viz.drawing.photographs import OUTLINE, picture_scale
from lcnn_viz.lessons.volumes.boxes import Fronts, volume_boxes
from lcnn_viz.lessons.volumes.sums import DETAIL_HEIGHT, add_sums
from lcnn_viz.lessons.volumes.volumes import Activations, VolumeStack
from lcnn_viz.player import (
    CELL,
    Address,
    Expr,
    Grid,
    Part,
    Scene,
    concat,
    listing,
    result,
    strong,
    table,
    text,
)

MAGNIFIED = 15
WIRED = 32  # In a larger input the fields are specks, so a line joins them.


class Span(NamedTuple):
    """The first and last 0-based position of a receptive field on one axis."""

    first: Expr
    last: Expr

    @classmethod
    def read_by(cls, sources: Ints) -> "Span":
        """One entry for each of a layer's output positions."""
        inside = np.where(sources == PADDING_CELL, sources.max(), sources)
        return cls(table(inside.min(axis=1)), table(sources.max(axis=1)))


Field = list[Span]  # Down, and across.


def stack_scene(
    volumes: Activations, channel: int = 1, probe: Shape = (), notation: Notation = PAPER
) -> Scene:
    """`probe` is the volume, row and column of the cell that is taken apart; by default, one of the last.

    The scene plays through that cell's sums. While another cell is lit, they fade.
    """
    scene = Scene("Volumes", pace=700, notation=notation)
    stack = volumes.stack
    fronts = Fronts(volumes, channel, notation)
    boxes, lens = volume_boxes(fronts), _lens(fronts)
    volume, *place = _probed(stack, probe)
    probed = linear_index(place, stack.shapes[volume][:2]) - 1

    def explain(part: Part, k: int, cell: Expr) -> None:
        fields = _fields(stack, k, cell)
        _light(part, fields, boxes, lens)
        _tell(part, fields, fronts, cell)

    terms, sums = add_sums(scene, volumes, volume, (*place, fronts.channels[volume]))
    if terms:
        _light(terms, _fields(stack, volume, table([probed])), boxes, lens)
    for k, (rows, columns, _) in enumerate(stack.shapes[1:], 1):
        part = scene.part(
            "neuron",
            rows * columns,
            "cells",
            address := Address((rows, columns), named=False, notation=notation),
        )
        part.pointed_at(boxes[k])
        explain(part, k, part.index)
        is_other = ~part.index.equals(probed if k == volume else -1)
        part.say("In the app, a click takes it apart.", when=is_other)
        for panel in sums:
            part.veil(panel, when=is_other)
        if k == volume and not terms:
            scene.opens_on = part.first + address.place(probed)
    scene.rows = [_between(boxes, "→" * len(boxes)), [lens, *_between(sums, "×→")]]
    front = channel - 1 + notation.base
    scene.explain("ring", "receptive field", OUTLINE)
    scene.explain(
        "none", f"In front: channel {front}, or the last. Black or orange is low; white or blue is high."
    )
    return scene


def _between(panels: Sequence[Grid], signs: str) -> list[Grid | str]:
    return [each for pair in zip(panels, f"{signs} ", strict=False) for each in pair][:-1]


def _fields(stack: VolumeStack, volume: int, cell: Expr) -> list[Field]:
    """A cell's receptive field in the input and in each volume up to its own."""
    fields = [[Span(along, along) for along in cell.unravel(stack.shapes[volume][:2])]]
    for k in range(volume, 0, -1):
        axes = zip(map(Span.read_by, stack.positions_read(k)), fields[0], strict=True)
        fields.insert(0, [Span(read.first[run.first], read.last[run.last]) for read, run in axes])
    return fields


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
    spans = [1, 1]
    for k in range(len(fronts.stack.layers), 0, -1):  # The widest field, away from the borders.
        reads = zip(fronts.stack.positions_read(k), spans, strict=True)
        spans = [int(np.ptp(read[(len(read) - n) // 2 :][:n])) + 1 for read, n in reads]
    view = tuple(min(n, max(MAGNIFIED, span + 4)) for n, span in zip(shape, spans, strict=True))
    values = fronts.at(0, CELL)
    return Grid(
        "Input, magnified",
        tuple(shape),
        view=view,
        note=f"channel {fronts.channels[0] - 1 + fronts.notation.base}" if depth > 1 else "",
        values=values,
        labels=values,
        scale=picture_scale(fronts.maps[0]),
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


def _tell(part: Part, fields: Sequence[Field], fronts: Fronts, cell: Expr) -> None:
    k, stack, notation = len(fields) - 1, fronts.stack, fronts.notation
    (parameters, connections), shape = stack.counts(k), stack.shapes[k]
    name = strong(f"Volume {k}, cell ", coordinates(cell, shape, (1, 1, fronts.channels[k]), notation))
    counts = f"{counted(parameters, 'parameter')}, {counted(connections, 'connection')}"
    part.say(
        name,
        " holds ",
        result(fronts.at(k, cell)),
        f". Layer {k}: {layer_text(stack.layers[k - 1], notation)}; {counts}.",
    )
    sizes = []
    for j in reversed(range(k)):
        summed = not all(each.keeps_channels for each in stack.layers[j:k])
        down, across = (run.last - run.first + 1 for run in fields[j])
        depth = stack.shapes[j][-1] if summed else 1
        sizes.append(
            text(
                joined(notation.arranged([down, across, text(depth)]), "×"),
                " in ",
                f"volume {j}" if j else "the input",
            )
        )
    rows, columns = (text(*notation.run(run.first, run.last - run.first + 1)) for run in fields[0])
    part.say(
        "Its receptive field spans ",
        listing(concat(*sizes), " ← "),
        ": rows ",
        rows,
        " and columns ",
        columns,
        ".",
    )
