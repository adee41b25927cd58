"""The input's gradient as a matrix product, and why the transposed convolution is no inverse."""

from math import prod
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.cnn.diagram import SOFT, Diagram, Place, coloured, short_labels
from lcnn_viz.drawing.cnn.layers.convolution import ConvolutionView
from lcnn_viz.drawing.cnn.levels import Neurons
from lcnn_viz.drawing.cnn.network_view import NetworkView
from lcnn_viz.drawing.cnn.sheets import sheet
from lcnn_viz.drawing.grids import places_among
from lcnn_viz.player import CELL, Expr, Grid, Scene, table, where

ROWS, COLUMNS = 25, 32  # The most of W that is on show.


def add_transposed(scene: Scene, network: NetworkView) -> None:
    """For the first plain convolution."""
    plain = [v for v in network.convolutions if v.layer.groups == 1 and v.layer.padding_mode == "zeros"]
    if not plain or plain[0].sources[1:]:
        raise InputError(
            "This picture needs a convolution that reads one layer, with no groups and no copied padding. "
            "Choose Tensors or Neurons."
        )
    view, diagram = plain[0], Diagram(scene, backward=True)
    (inputs,), sops = view.sources, view.level
    unbiased = sops.values - np.repeat(view.layer.as_biases(view.stage.weights), list(map(prod, sops.maps)))
    returned = view.layer.backward(view.stage, unbiased[:, None])[:, 0]
    returned = returned if inputs.holes is None else returned * ~inputs.holes

    matrix = _matrix(view)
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
    diagram.flat = {upstream, gradient}
    scene.rows = [[matrix, "×", upstream, "=", gradient, tensors]]
    gap = number_text(float(abs(returned - inputs.values).max()))
    scene.explain(
        "none", f"Through Wᵀ and back through W, the input ends up as far as {gap} from where it began."
    )

    part = scene.part("input", inputs.size, "input cells", inputs.address)
    cell, edges = Neurons(inputs, part.index), view.outgoing(part.index)
    diagram.point_at(part, inputs)
    network.explain_backward(diagram, part, cell)
    part.pointed_at_place(matrix, CELL % inputs.size)
    part.fill(matrix, CELL.keep((CELL % inputs.size).equals(part.place)), SOFT)
    part.fill(matrix, sops.address.place(edges.ends) * inputs.size + part.place, edges.colours)
    part.say(
        "Does W undo the convolution? Sent forward through Wᵀ and back through W, this cell's ",
        *(cell.value, " returns as ", table(returned)[part.index], ". W is the transpose, not the inverse."),
        when=~cell.is_hole,
    )
    scene.opens_on, scene.pace = int(inputs.address.place(abs(inputs.gradients).argmax())), 1400


def _numbered(values: Floats) -> dict[str, Any]:
    return coloured(values, table(values)[CELL]) | {"labels": short_labels(values)[CELL]}


def _matrix(view: ConvolutionView) -> Grid:
    shape = view.sources[0].size, view.level.size
    shown = (min(shape[0], ROWS), min(shape[1], COLUMNS))
    entry = _entry(
        view, view.sources[0].address.item(CELL % shape[0]), view.level.address.item(CELL // shape[0])
    )
    size = f"{shape[0]:,} inputs × {shape[1]:,} {{sop|outputs}}"
    grid = Grid("Weights W", shape, view=shown, note=size if shown == shape else f"part of {size}")
    vars(grid).update(coloured(view.filters.values, entry), labels=where(entry.equals(0), "", entry))
    return grid


def _entry(view: ConvolutionView, i: Expr, j: Expr) -> Expr:
    """ω from input neuron i to sop neuron j, found as Theorem 2 says, so that W is never built."""
    entry = i * 0
    for bank, wiring, taps in view.banks:
        own, offsets = j - bank.sops.start, wiring.windows.offsets
        tap_at = places_among(offsets, int(offsets[-1]) + 1)
        tap = tap_at[wiring.spot_of(i) - wiring.start(wiring.window_of(own % bank.placed.size))]
        joined = (own >= 0) & (j < bank.sops.stop) & (tap >= 0) & ~wiring.is_hole(i)
        entry = where(
            joined, view.filters.value[own // bank.placed.size * bank.width + tap + taps.start], entry
        )
    return entry
