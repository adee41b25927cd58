"""The volumes to scale, each with one real channel in front, and any cell's receptive field through them."""

from collections.abc import Sequence
from typing import NamedTuple

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import cell_at, checked_cell, linear_index
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.words import counted
from lcnn_viz.drawing.explaining import Explanation
from lcnn_viz.drawing.explaining.fields import field_corners
from lcnn_viz.drawing.grids import coordinates, joined, ravel
from lcnn_viz.drawing.layer_text import layer_text
from lcnn_viz.drawing.photographs import OUTLINE, picture_scale
from lcnn_viz.drawing.style import SIGNED
from lcnn_viz.lessons.volumes.boxes import Fronts, volume_boxes
from lcnn_viz.lessons.volumes.sums import DETAIL_HEIGHT, add_sums
from lcnn_viz.lessons.volumes.volumes import Activations, VolumeStack, pass_through
from lcnn_viz.nn.summary import field_size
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
LISTED_TERMS = 49  # The largest window.
LISTED_EDGES = 300_000  # In one channel of a pooling. Past that, only the clicked cell's are sent.
WIRED = 32  # In a larger input the fields are specks, so a line runs through each.


class Field(NamedTuple):
    """A receptive field in one channel: its top left cell, and its bottom right one."""

    first: Expr
    last: Expr

    def runs(self, shape: Shape) -> list[tuple[Expr, Expr]]:
        """Down, and across: the first position, and how many there are."""
        corners = zip(self.first.unravel(shape[:2]), self.last.unravel(shape[:2]), strict=True)
        return [(first, last - first + 1) for first, last in corners]


def stack_scene(
    volumes: Activations, channel: int = 1, probe: Shape = (), notation: Notation = PAPER
) -> Scene:
    """`probe` is the volume, row and column of the cell that is taken apart; by default, one of the last.

    The scene plays through that cell's sums. While another cell is lit, they fade.
    """
    scene = Scene("Stacked layers", pace=700, notation=notation)
    stack = volumes.stack
    fronts = Fronts(volumes, channel, notation)
    boxes, lens = volume_boxes(fronts), _lens(fronts)
    volume, *place = _probed(stack, probe)
    probed = linear_index(place, stack.shapes[volume][:2]) - 1

    terms, sums = add_sums(scene, volumes, volume, (*place, fronts.channels[volume]))
    if terms:
        _light(terms, _fields(fronts, volume, table([probed])), boxes, lens)
    for k, (rows, columns, _) in enumerate(stack.shapes[1:], 1):
        part = scene.part(
            "neuron",
            rows * columns,
            "cells",
            address := Address((rows, columns), named=False, notation=notation),
        )
        part.pointed_at(boxes[k])
        _light(part, fields := _fields(fronts, k, part.index), boxes, lens)
        explanation = _in_front(fronts, k, [probed] if k == volume else [])
        _tell(part, fields, fronts, explanation)
        is_other = ~part.index.equals(probed if k == volume else -1)
        if stack.original(k) in stack.convolutions or (explanation and explanation.outputs is not None):
            part.say("Click it to take it apart.", when=is_other)
        for panel in sums:
            part.veil(panel, when=is_other)
        if k == volume and not terms:
            scene.opens_on = part.first + address.place(probed)
    scene.kinds["neuron"].first_part = 1  # Volume 0 is the input.
    scene.rows = [_between(boxes, "→" * len(boxes)), [lens, *_between(sums, "×→")]]
    _explain(scene, fronts, channel)
    return scene


def _explain(scene: Scene, fronts: Fronts, channel: int) -> None:
    scene.explain("ring", "receptive field: what one cell depends on", OUTLINE)
    scene.explain("fill", "above 0", SIGNED[-1])
    scene.explain("fill", "below 0", SIGNED[0])
    scene.explain("none", "Lighter grey is higher.")
    scene.explain("none", f"Each box shows its channel {channel - 1 + scene.notation.base}.")
    if min(fronts.channels) < channel:
        scene.explain("none", "A box with fewer channels shows its last.")


def _between(panels: Sequence[Grid], signs: str) -> list[Grid | str]:
    return [each for pair in zip(panels, f"{signs} ", strict=False) for each in pair][:-1]


def _fields(fronts: Fronts, volume: int, cell: Expr) -> list[Field]:
    """A cell's receptive field in the input and in each volume up to its own."""
    shapes, fields = fronts.stack.shapes, []
    for earlier in range(volume):
        corners = field_corners(
            fronts.stack.network, volume, cell.unravel(shapes[volume][:2]), earlier, exact=True
        )
        fields.append(Field(*(ravel(corner, shapes[earlier][:2]) for corner in corners)))
    return [*fields, Field(cell, cell)]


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
    spans = field_size(fronts.stack.network, len(fronts.stack.layers)) or shape
    view = tuple(min(n, max(MAGNIFIED, span + 4)) for n, span in zip(shape, spans, strict=True))
    values = fronts.at(0, CELL)
    return Grid(
        "Input, magnified",
        tuple(shape),
        view=view,
        note=f"channel {fronts.channels[0] - 1 + fronts.notation.base}" if depth > 1 else "",
        values=values,
        labels=values,
        scale=picture_scale(fronts.values[0]),
        zoom=DETAIL_HEIGHT / max(view),
    )


def _light(part: Part, fields: Sequence[Field], boxes: Sequence[Grid], lens: Grid) -> None:
    """A line keeps to its own box: where the boxes wrap, one that joined them would cross their labels."""
    for field, box in zip(fields, boxes, strict=False) if max(boxes[0].shape) > WIRED else ():
        (rows, columns), (top, height) = box.shape, field.runs(box.shape)[0]
        row = top + (height - 1) // 2
        part.wire(box, row, box, row + (columns - 1) * rows, OUTLINE)
    for field, grid in [*zip(fields, boxes, strict=False), (fields[0], lens)]:
        part.box(grid, *field, OUTLINE)


def _in_front(fronts: Fronts, volume: int, probed: list[int]) -> Explanation | None:
    """Of a layer that makes the channel in front from the one before it, by pooling or cell by cell.

    An upsampled cell is a copy. A convolution's reads hidden channels too, so it is taken apart on request.
    """
    if fronts.stack.original(volume) != volume or volume in fronts.stack.convolutions:
        return None
    before = fronts.volumes.channel(volume - 1, fronts.channels[volume])
    (stage,) = pass_through([fronts.stack.layers[volume - 1]], before[..., None]).stages
    return Explanation(stage, fronts.notation, None if stage.layer.edge_count <= LISTED_EDGES else probed)


def _tell(part: Part, fields: Sequence[Field], fronts: Fronts, explanation: Explanation | None) -> None:
    k, stack, notation = len(fields) - 1, fronts.stack, fronts.notation
    (parameters, connections), shape = stack.counts(k), stack.shapes[k]
    cell = fields[k].first
    name = strong(f"Volume {k}, cell ", coordinates(cell, shape, (1, 1, fronts.channels[k]), notation))
    counts = f"{counted(parameters, 'parameter')}, {counted(connections, 'connection')}"
    value = result(fronts.at(k, cell)), f". Layer {k}: {layer_text(stack.layers[k - 1], notation)}; {counts}."
    is_listed = explanation.entering.has(cell) if explanation else table([0])
    if explanation:
        part.say(
            name, " holds ", *explanation.working(cell, most=LISTED_TERMS), " = ", *value, when=is_listed
        )
    part.say(name, " holds ", *value, when=~is_listed)
    sizes = []
    for j in reversed(range(k)):
        summed = not all(each.keeps_channels for each in stack.layers[j:k])
        down, across = (count for _, count in fields[j].runs(stack.shapes[j]))
        depth = stack.shapes[j][-1] if summed else 1
        sizes.append(
            text(
                joined(notation.arranged([down, across, text(depth)]), "×"),
                " in ",
                f"volume {j}" if j else "the input",
            )
        )
    rows, columns = (text(*notation.run(*run)) for run in fields[0].runs(stack.shapes[0]))
    part.say(
        "Its receptive field spans ",
        listing(concat(*sizes), " ← "),
        ": rows ",
        rows,
        " and columns ",
        columns,
        ".",
    )
