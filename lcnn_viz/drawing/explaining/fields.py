"""Receptive fields for the player: cell by cell along a small network's edges, or as boxes in any network.

A stage's boxes are a small table, of the cells along a map's diagonal: each axis has its own part in a box.
"""

from collections.abc import Mapping, Sequence
from math import ceil
from weakref import WeakKeyDictionary

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Ints, Shape
from lcnn_viz.core.indices import place_values
from lcnn_viz.drawing.explaining.explanation import Explanation
from lcnn_viz.nn.explaining import Form
from lcnn_viz.nn.graph import Graph
from lcnn_viz.nn.layer import Box, Layer
from lcnn_viz.nn.maps import neuron_count, tensor_shape
from lcnn_viz.nn.summary import reach_back, without_padding
from lcnn_viz.player import Expr, concat, span, table

POSITIONS = 448  # A longer axis is measured at intervals, which are finer than its picture.
MOST_FOLLOWED = 200_000  # Edges that the player follows to find one field.

Tables = dict[int, Ints | None]  # By stage.
# By their positions, and the stage that the boxes lie in: None is each layer's own input.
_KEPT: WeakKeyDictionary[Graph, dict[tuple[int, int | None], Tables]] = WeakKeyDictionary()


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
    boxes, shape = _boxes(network, stage, 0), tensor_shape(network.maps[0])
    if boxes is None or not has_exact_boxes(network, stage):
        return table([])
    if (boxes[:, 1] - boxes[:, 0] + 1).max(axis=0).prod() * shape[-1] > most:
        return table([])
    (low, high), (*places, depth) = field_corners(network, stage, along, 0), place_values(shape)
    cells = (channel if all(map(keeps_channels, network.layers[:stage])) else span(shape[-1])) * depth
    for first, last, place in zip(low, high, places, strict=True):
        cells = cells.each_plus((span(last - first + 1) + first) * place)
    return cells


def input_field(network: Graph, stage: int, along: Shape) -> Box | None:
    """The box of the input that a cell of a map reads, without the padding."""
    if (boxes := _boxes(network, stage, 0)) is None:
        return None
    if not has_exact_boxes(network, stage):
        return reach_back(network, stage, np.array([along, along]), padded=False)[0]
    return boxes[along, :, range(len(along))].T


def field_corners(
    network: Graph, stage: int, along: Sequence[Expr | int], earlier: int, exact: bool = False
) -> list[list[Expr]]:
    """The first and the last position, on each axis of an earlier stage. Empty if there is no box."""
    positions = limits.CELLS.most if exact else POSITIONS
    if (boxes := _boxes(network, stage, earlier, positions)) is None:
        return []
    rows = [at // step for at, step in zip(along, _intervals(network, stage, positions), strict=True)]
    return [[table(boxes[:, end, axis])[row] for axis, row in enumerate(rows)] for end in (0, 1)]


def is_upper_bound(network: Graph, stage: int) -> bool:
    """Whether a field may be smaller than it is found to be: an opaque layer is taken to read everything."""
    return any(layer.form is Form.OPAQUE and not layer.cellwise for layer in network.layers[:stage])


def has_exact_boxes(network: Graph, stage: int) -> bool:
    return all(n <= POSITIONS for k in range(stage + 1) for n in _sides(network, k))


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


def _boxes(network: Graph, stage: int, earlier: int, positions: int = POSITIONS) -> Ints | None:
    """Each stage's table follows from those of the stages that it reads."""
    tables = _KEPT.setdefault(network, {}).setdefault((positions, earlier), {})
    for k in range(earlier, stage + 1):
        if k not in tables:
            tables[k] = (
                _through(network, k, tables, positions) if k > earlier else _diagonal(network, k, positions)
            )
    return tables.get(stage)


def _through(network: Graph, stage: int, tables: Tables, positions: int) -> Ints | None:
    alone = _KEPT[network].setdefault((positions, None), {})
    if stage not in alone:
        alone[stage] = _windows(network, stage, positions)
    reads, windows = [k for k in network.reads[stage - 1] if k in tables], alone[stage]
    known = [(boxes, _intervals(network, k, positions)) for k in reads if (boxes := tables[k]) is not None]
    if windows is None or not known or len(known) < len(reads):
        return None
    spans = np.array([_spanned(boxes, windows // intervals) for boxes, intervals in known])
    return np.stack([spans[:, :, 0].min(axis=0), spans[:, :, 1].max(axis=0)], axis=1)


def _spanned(boxes: Ints, runs: Ints) -> Ints:
    """For each run of a table's rows, on each axis, the box around all of theirs."""
    spans, padded = np.empty_like(runs), np.concatenate([boxes, boxes[-1:]])
    for axis in range(runs.shape[-1]):
        slices = (np.sort(runs[..., axis]).clip(0, len(boxes) - 1) + np.array([0, 1])).ravel()
        spans[:, 0, axis] = np.minimum.reduceat(padded[:, 0, axis], slices)[::2]
        spans[:, 1, axis] = np.maximum.reduceat(padded[:, 1, axis], slices)[::2]
    return spans


def _windows(network: Graph, stage: int, positions: int) -> Ints | None:
    """The table of one layer alone, if it has windows."""
    layer, cells = network.layers[stage - 1], _diagonal(network, stage, positions)
    if cells is None or layer.reach(cells[0]) is None:
        return None
    return np.array([without_padding(np.asarray(layer.reach(cell)), layer) for cell in cells])


def _diagonal(network: Graph, stage: int, positions: int) -> Ints | None:
    """Each cell as a box of its own."""
    if not (sides := _sides(network, stage)):
        return None
    cells = np.arange(min(max(sides), positions))[:, None] * _intervals(network, stage, positions)
    return np.stack([np.minimum(cells, np.subtract(sides, 1))] * 2, axis=1)


def _intervals(network: Graph, stage: int, positions: int) -> list[int]:
    return [ceil(n / positions) for n in _sides(network, stage)]


def _sides(network: Graph, stage: int) -> Shape:
    return tensor_shape(network.maps[stage])[:-1]
