"""Receptive fields for the player: cell by cell along a small network's edges, or as boxes in any network."""

from collections.abc import Mapping, Sequence

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Ints, Shape
from lcnn_viz.core.indices import place_values
from lcnn_viz.drawing.explaining.boxes import POSITIONS, box_tables
from lcnn_viz.drawing.explaining.explanation import Explanation
from lcnn_viz.nn.explaining import Form
from lcnn_viz.nn.graph import Graph
from lcnn_viz.nn.layer import Box, Layer
from lcnn_viz.nn.maps import neuron_count, tensor_shape
from lcnn_viz.nn.summary import reach_back
from lcnn_viz.player import Expr, concat, span, table

MOST_FOLLOWED = 200_000  # Edges that the player follows to find one field.


def shared_field(network: Graph, stage: int) -> Ints | None:
    """The input cells that every neuron of a stage depends on, if all have one field, as in a dense layer."""
    while stage and not _reads_all(network.layers[stage - 1]):
        if not network.layers[stage - 1].cellwise:
            return None
        stage = network.reads[stage - 1][0]
    return network.receptive_field(stage, [0])[0] if stage else None


def field_cells(network: Graph, stage: int, neuron: Expr, layers: Mapping[int, Explanation]) -> Expr | None:
    """The input cells that a neuron depends on. None if a layer before it has no table of all its edges,
    or if they would take too long to follow. Those that are not among the `layers` change no number."""
    if any(each.outputs is not None and not each.layer.cellwise for k, each in layers.items() if k <= stage):
        return None
    typical = network.receptive_field(stage, [network.sizes[stage] // 2])
    found = {stage: neuron}
    for k in range(stage, 0, -1):
        if k not in found:
            continue
        layer, inputs = network.layers[k - 1], found[k]
        if _reads_all(layer):
            inputs = span(neuron_count(layer.maps_in) * (inputs.size > 0))
        elif not layer.cellwise and k in layers:
            if layer.form is Form.OPAQUE:
                return None
            if len(typical[k]) * layer.edge_count / network.sizes[k] > MOST_FOLLOWED:
                return None
            inputs = layers[k].entering.at(inputs).ends.unique()
        for source, rows in network.parts_read[k - 1]:
            read = inputs.keep((inputs >= rows.start) & (inputs < rows.stop)) - int(rows.start)
            found[source] = concat(found[source], read).unique() if source in found else read
    return found[0]


def box_cells(network: Graph, stage: int, neuron: Expr, most: int) -> Expr:
    """The input cells in the box that a neuron reads. Empty if it has none, or one with more than `most`."""
    *along, channel = neuron.unravel(tensor_shape(network.maps[stage]))
    boxes, shape = box_tables(network).boxes(stage, 0), tensor_shape(network.maps[0])
    if boxes is None or not has_exact_boxes(network, stage):
        return table([])
    longest_sides = (boxes[:, 1] - boxes[:, 0] + 1).max(axis=0)
    if longest_sides.prod() * shape[-1] > most:
        return table([])
    (low, high), (*places, depth) = field_corners(network, stage, along, 0), place_values(shape)
    cells = (channel if all(map(keeps_channels, network.layers[:stage])) else span(shape[-1])) * depth
    for first, last, place in zip(low, high, places, strict=True):
        cells = cells.each_plus((span(last - first + 1) + first) * place)
    return cells


def input_field(network: Graph, stage: int, along: Shape) -> Box | None:
    """The box of the input that a cell of a map reads, without the padding."""
    if (boxes := box_tables(network).boxes(stage, 0)) is None:
        return None
    if not has_exact_boxes(network, stage):
        return reach_back(network, stage, np.array([along, along]), padded=False)[0]
    return boxes[along, :, range(len(along))].T


def field_corners(
    network: Graph, stage: int, along: Sequence[Expr | int], earlier: int, exact: bool = False
) -> list[list[Expr]]:
    """The first and the last position, on each axis of an earlier stage. Empty if there is no box."""
    tables = box_tables(network, limits.CELLS.most if exact else POSITIONS)
    if (boxes := tables.boxes(stage, earlier)) is None:
        return []
    rows = [at // step for at, step in zip(along, tables.intervals(stage), strict=True)]
    return [[table(boxes[:, end, axis])[row] for axis, row in enumerate(rows)] for end in (0, 1)]


def is_upper_bound(network: Graph, stage: int) -> bool:
    """Whether a field may be smaller than it is found to be: an opaque layer is taken to read everything."""
    return any(layer.form is Form.OPAQUE and not layer.cellwise for layer in network.layers[:stage])


def has_exact_boxes(network: Graph, stage: int) -> bool:
    return all(n <= POSITIONS for maps in network.maps[: stage + 1] for n in tensor_shape(maps)[:-1])


def keeps_channels(layer: Layer) -> bool:
    """Whether each map is made from the same map before it, and no other."""
    window = layer.window(0)
    is_depthwise = window is not None and len(window.maps) == 1 and len(layer.maps_in) == len(layer.maps_out)
    return layer.keeps_channels or is_depthwise


def _reads_all(layer: Layer) -> bool:
    inputs, outputs = neuron_count(layer.maps_in), neuron_count(layer.maps_out)
    if layer.edge_count < inputs * outputs or layer.window(0):
        return False
    return all(len(layer.sources(np.array([each]))) == inputs for each in (0, outputs - 1))
