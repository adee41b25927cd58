"""Upsampling as a sparse layer: every output neuron has one edge, of weight 1."""

from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Ints
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.words import shape_text
from lcnn_viz.drawing.graph import line_trace
from lcnn_viz.drawing.grids import aspect_for, coordinates
from lcnn_viz.drawing.style import CELL_COLOURS
from lcnn_viz.lessons.volumes.volumes import Activations
from lcnn_viz.nn.upsampling import Upsample
from lcnn_viz.player import (
    CELL,
    Address,
    Grid,
    Plot,
    Scale,
    Scene,
    listing,
    result,
    span,
    strong,
    table,
    where,
)

BLANK = len(CELL_COLOURS)
OWN_COLOURS = Scale([*CELL_COLOURS, "#8088991c"], 0, BLANK, legend=False)


def upsampling_scene(
    volumes: Activations, volume: int, channel: int = 1, notation: Notation = PAPER
) -> Scene:
    """On a few cells that enter the next upsampling layer, from `volume` on; with none, on that volume's."""
    scene, stack = Scene("Upsampling", notation=notation), volumes.stack
    factors = {
        k: int(np.max(each.factor)) for k, each in enumerate(stack.layers) if isinstance(each, Upsample)
    }
    source = min((k for k in factors if k >= volume - 1), default=max(factors, default=volume))
    factor, depth = factors.get(source, 2), min(channel, stack.shapes[source][-1])
    whole = volumes.channel(source, depth)
    top, left = (max(n // 2 - 1, 0) for n in whole.shape)
    patch = whole[top:, left:][: 2 if factor < 4 else 1, : 3 if factor == 2 else 2]
    layer = Upsample(factor)
    layer.attach((patch.shape,))
    (large,), count = layer.maps_out, layer.work
    # Neurons are numbered in the notation's order. These two give the neuron in each cell of a grid.
    before, after, base = notation.place(CELL, patch.shape), notation.place(CELL, large), notation.base
    originals = notation.place(layer.originals(notation.index(np.arange(count), large)), patch.shape)
    values, sources, colours = table(notation.flat(patch)), table(originals), table(CELL_COLOURS)

    look: dict[str, Any] = {"scale": OWN_COLOURS, "aspect": aspect_for(4)}
    note = f"{shape_text(patch.shape)} cells of channel {depth - 1 + base}"
    small = Grid(
        f"Volume {source}" if source else "Input",
        patch.shape,
        note=note,
        values=before,
        labels=values[before],
        **look,
    )
    big = Grid(
        "Upsampled",
        large,
        note=shape_text(large),
        values=sources[after],
        labels=values[sources[after]],
        secret=True,
        **look,
    )
    ones = sources[CELL // patch.size].equals(CELL % patch.size)
    matrix = Grid(
        "W: a row per input, a column per output",
        (patch.size, count),
        values=where(ones, CELL % patch.size, BLANK),
        labels=where(ones, "1", ""),
        scale=OWN_COLOURS,
        zoom=0.62,
    )
    graph = _graph(originals, patch.size, base)

    outputs = scene.part("output", count, "output neurons", Address(large, named=False))
    j, i = outputs.place, sources[outputs.place]
    for panel, index in ((big, after), (matrix, CELL // patch.size), (graph, CELL - patch.size)):
        outputs.pointed_at_place(panel, index)
    outputs.say(
        strong("Output ", j + base),
        ", cell ",
        coordinates(outputs.index, large, notation=notation),
        ", has one edge: from input ",
        i + base,
        ", with weight 1.",
    )
    outputs.say("1·(", values[i], ") = ", result(values[i]))
    outputs.say(
        f"W has {patch.size * count} entries. Its {count} ones are fixed, so there is nothing to train."
    )

    inputs = scene.part("input", patch.size, "input neurons", Address(patch.shape, named=False))
    copies = span(count).keep(sources.equals(inputs.place))
    inputs.pointed_at(small)
    inputs.pointed_at_place(graph)
    inputs.say(strong("Input ", inputs.place + base), " is copied to outputs ", listing(copies + base), ".")
    gradient = table(np.bincount(originals, np.arange(count) + base))[inputs.place]
    inputs.say("Going backward, it gets the sum of its copies' gradients.")
    inputs.say(
        "If each output's gradient were its own number: ",
        listing(copies + base, " + "),
        " = ",
        result(gradient),
    )

    for part, tail, heads in ((outputs, i, j), (inputs, inputs.place, copies)):
        part.wire(graph, tail, graph, heads + patch.size, colours[tail])
        for panel, cells in (
            (small, notation.index(tail, patch.shape)),
            (big, notation.index(heads, large)),
            (matrix, tail + heads * patch.size),
            (graph, tail),
            (graph, heads + patch.size),
        ):
            part.ring(panel, cells)
    scene.rows = [[small, "→", big, matrix], [graph]]
    return scene


def _graph(sources: Ints, inputs: int, base: int) -> Plot:
    """The inputs in a row, above the outputs."""
    count = len(sources)
    x = [*((i + 0.5) * count / inputs for i in range(inputs)), *(j + 0.5 for j in range(count))]
    y = [0.6] * inputs + [3.6] * count
    ends = (each for j, i in enumerate(sources) for each in (x[i], x[inputs + j], None))
    edges = line_trace(ends, [y[0], y[-1], None] * count, width=1.5, color="rgba(128,136,153,0.6)")
    return Plot(
        "The same as neurons: inputs above, outputs below",
        count,
        4.2,
        x=x,
        y=y,
        values=table([*range(inputs), *sources])[CELL],
        labels=table([*range(inputs), *range(count)])[CELL] + base,
        scale=OWN_COLOURS,
        traces=[edges],
        zoom=min(1.2, 29 / count),
    )
