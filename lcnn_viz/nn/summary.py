"""A network's table: each layer's shape, parameters, multiply-adds and receptive field."""

from dataclasses import dataclass
from math import prod

import numpy as np

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.graph import Graph
from lcnn_viz.nn.layer import Box, Layer
from lcnn_viz.nn.maps import Maps, maps_text

ELSEWHERE = "Not used for this output"


@dataclass(frozen=True)
class SummaryRow:
    """`parameters` includes biases. `field` is `field_size` of the layer's stage."""

    name: str
    title: str
    maps: Maps
    parameters: int
    multiply_adds: int
    field: Shape | None


@dataclass(frozen=True)
class Summary:
    """`parameters` includes those of a PyTorch module that no layer uses."""

    rows: tuple[SummaryRow, ...]
    parameters: int

    @property
    def multiply_adds(self) -> int:
        return sum(row.multiply_adds for row in self.rows)

    @property
    def elsewhere(self) -> int:
        """The parameters in no row: those of another output, or of none."""
        return self.parameters - sum(row.parameters for row in self.rows)

    def __str__(self) -> str:
        lines = [("Layer", "Output", "Parameters", "Multiply-adds", "Receptive field")]
        for row in self.rows:
            counts = f"{row.parameters:,}", f"{row.multiply_adds:,}"
            field = shape_text(row.field) if row.field else "all"
            lines.append((row.name or row.title, maps_text(row.maps), *counts, field))
        if self.elsewhere:
            lines.append((ELSEWHERE, "", f"{self.elsewhere:,}", "", ""))
        lines.append(("Total", "", f"{self.parameters:,}", f"{self.multiply_adds:,}", ""))
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        columns = "  ".join(f"{{:{side}{width}}}" for side, width in zip("<<>><", widths, strict=True))
        return "\n".join(columns.format(*line).rstrip() for line in lines)


def summarize(network: Graph) -> Summary:
    rows = []
    for stage, (name, layer) in enumerate(zip(network.names, network.layers, strict=True), 1):
        counts = network.parameter_counts[stage - 1], layer.multiply_adds
        rows.append(SummaryRow(name, layer.title, layer.maps_out, *counts, field_size(network, stage)))
    return Summary(tuple(rows), network.parameter_count)


def field_size(network: Graph, stage: int) -> Shape | None:
    """How far the middle cell of a stage sees on each axis of the input, padding included.

    None after a layer that has no windows, such as a dense one or a global pooling.
    """
    middle = np.array(network.maps[stage][0]) // 2
    box = reach_back(network, stage, np.array([middle, middle])).get(0)
    return None if box is None else tuple(np.maximum(box[1] - box[0] + 1, 0).tolist())


def reach_back(network: Graph, stage: int, cells: Box, padded: bool = True) -> dict[int, Box]:
    """The box that a box of cells reads in each earlier stage, as far back as the layers have windows."""
    boxes = {stage: cells}
    for number in range(stage, 0, -1):
        if number in boxes:
            if (box := network.layers[number - 1].reach(boxes[number])) is None:
                return {k: each for k, each in boxes.items() if k >= number}
            box = box if padded else without_padding(box, network.layers[number - 1])
            for k in network.reads[number - 1]:
                low, high = boxes.get(k, box)
                boxes[k] = np.array([np.minimum(low, box[0]), np.maximum(high, box[1])])
    return boxes


def without_padding(box: Box, layer: Layer) -> Box:
    """Without the layer's padding, but with the cells that its padding copies.

    Several boxes may lie along a middle axis.
    """
    last = np.max([each for each in set(layer.maps_in) if len(each) == box.shape[-1]], axis=0) - 1
    mode, (low, high) = getattr(layer, "padding_mode", getattr(layer, "mode", "")), box
    if mode == "circular":  # What runs over one edge comes in at the other, so the box spans the axis.
        box = np.where((low < 0) | (high > last), [np.zeros_like(low), np.full_like(high, last)], box)
    elif mode == "reflect":
        box = np.array([np.minimum(low, 2 * last - high), np.maximum(high, -low)])
    return box.clip(0, last)


def field_box(network: Graph, stage: int, neuron: int) -> tuple[range, ...]:
    """On each axis of the input's maps, the positions from the first to the last that one neuron depends on.

    All count from 0. The ranges are empty if it reads padding alone.
    """
    if not 0 <= stage < len(network.sizes) or not 0 <= neuron < network.sizes[stage]:
        raise InputError(f"There is no neuron {neuron} in stage {stage}. Both count from 0.")
    shape = network.maps[0][0]
    cells = network.receptive_field(stage, [neuron])[0] % prod(shape)
    axes = np.unravel_index(cells, shape, order="F")
    return tuple(range(along.min(), along.max() + 1) if cells.size else range(0) for along in axes)
