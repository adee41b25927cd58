"""The input's gradient as a matrix product, and why the transposed convolution is no inverse."""

from math import prod
from typing import Any, cast

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.cnn.diagram import SOFT, Diagram, Place, coloured, short_labels
from lcnn_viz.drawing.cnn.layer_view import LayerView
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.cnn.network_view import NetworkView
from lcnn_viz.drawing.cnn.sheets import sheet
from lcnn_viz.drawing.grids import places_among
from lcnn_viz.drawing.wiring import Wiring
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.player import CELL, Expr, Grid, Scene, table, where

ROWS, COLUMNS = 25, 32  # The most of W that is on show.


def add_transposed(scene: Scene, network: NetworkView) -> None:
    """For the first plain convolution."""
    plain = [(view, layer) for view in network.filters.values() if (layer := _plain(view))]
    if not plain:
        raise InputError(
            "This picture needs a convolution that reads one layer, with no groups and no copied padding. "
            "Choose Tensors or Neurons."
        )
    (view, layer), diagram = plain[0], Diagram(scene, backward=True)
    (inputs,), sops = view.sources, view.level
    network.list_edges_of(inputs, [strongest := int(abs(inputs.gradients).argmax())])
    unbiased = sops.values - np.repeat(layer.as_biases(view.stage.weights), list(map(prod, sops.maps)))
    returned = layer.backward(view.stage, unbiased[:, None])[:, 0]
    returned = returned if inputs.holes is None else returned * ~inputs.holes

    matrix = _matrix(view, layer)
    upstream = sheet(
        "∂{sop|conv}",
        (sops.size,),
        1,
        (6, ROWS),
        aspect=2,
        **_numbered(sops.gradients[sops.address.item(np.arange(sops.size))]),
    )
    look = _numbered(inputs.gradients[inputs.address.item(np.arange(inputs.size))])
    gradient = Grid("∂L/∂{T|x}", (inputs.size,), view=matrix.view[:1], column=True, aspect=2.6, **look)
    tensors = [
        sheet(title, inputs.maps[0], len(inputs.maps), (11, 11), **_numbered(values))
        for title, values in (("Input {T|x}", inputs.values), ("W·Wᵀ·{vec(T)|x}", returned))
    ]
    diagram.places.update({sops: [Place(upstream)], inputs: [Place(each) for each in (*tensors, gradient)]})
    for panel in (matrix, upstream, gradient, *tensors):
        panel.colour_bar = True
    diagram.flat = {upstream, gradient}
    scene.rows = [[matrix, "×", upstream, "=", gradient, tensors]]
    gap = number_text(float(abs(returned - inputs.values).max()))
    scene.explain(
        "none", f"Through Wᵀ and back through W, the input ends up as far as {gap} from where it began."
    )

    part = scene.part("input", inputs.size, "input cells", inputs.address)
    cell, edges = Neurons(inputs, part.index), view.leaving.at(part.index)
    diagram.point_at(part, inputs)
    network.explain_backward(diagram, part, cell)
    part.pointed_at_place(matrix, CELL % inputs.size)
    part.fill(matrix, CELL.keep((CELL % inputs.size).equals(part.place)), SOFT)
    part.fill(matrix, sops.address.place(edges.ends) * inputs.size + part.place, view.colours(edges))
    part.say(
        "Does W undo the convolution? Sent forward through Wᵀ and back through W, this cell's ",
        *(cell.value, " returns as ", table(returned)[part.index], ". W is the transpose, not the inverse."),
        when=~cell.is_hole,
    )
    scene.opens_on, scene.pace = int(inputs.address.place(strongest)), 1400


def _plain(view: LayerView) -> Convolution | None:
    """The layer, if it is the paper's convolution, whose W Theorem 2 gives."""
    layer = view.layer
    is_plain = isinstance(layer, Convolution) and layer.groups == 1 and layer.padding_mode == "zeros"
    return cast(Convolution, layer) if is_plain and len(view.sources) == 1 else None


def _numbered(values: Floats) -> dict[str, Any]:
    return coloured(values, table(values)[CELL]) | {"labels": short_labels(values)[CELL]}


def _matrix(view: LayerView, layer: Convolution) -> Grid:
    shape = view.sources[0].size, view.level.size
    shown = (min(shape[0], ROWS), min(shape[1], COLUMNS))
    i, j = view.sources[0].address.item(CELL % shape[0]), view.level.address.item(CELL // shape[0])
    filters = cast(Level, view.filters)
    entry = where(Neurons(view.sources[0], i).is_hole, 0, _entry(layer, filters, i, j))
    size = f"{shape[0]:,} inputs × {shape[1]:,} {{sop|outputs}}"
    grid = Grid("Weights W", shape, view=shown, note=size if shown == shape else f"part of {size}")
    vars(grid).update(coloured(filters.values, entry), labels=where(entry.equals(0), "", entry))
    return grid


def _entry(layer: Convolution, filters: Level, i: Expr, j: Expr) -> Expr:
    """ω from input neuron i to sop neuron j, found as Theorem 2 says, so that W is never built."""
    entry, first = table([0]), 0
    for bank in layer.banks:
        wiring, sop = Wiring(bank.placed), j - bank.sops.start
        tap_at = places_among(wiring.windows.offsets, int(wiring.windows.offsets[-1]) + 1)
        tap = tap_at[wiring.spot_of(i) - wiring.start(wiring.window_of(sop % bank.placed.size))]
        joined = (sop >= 0) & (j < bank.sops.stop) & (tap >= 0)
        entry = where(joined, filters.value[sop // bank.placed.size * bank.width + tap + first], entry)
        first += bank.count * bank.width
    return entry
