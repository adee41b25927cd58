"""Free parameters, connections and nonzero ω: three counts that are easy to confuse."""

import numpy as np

from lcnn_viz.core.notation import Notation
from lcnn_viz.core.words import counted
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.conventions import NO_PADDING_NEURONS
from lcnn_viz.exercises.diagrams import Illustration, cells_of
from lcnn_viz.exercises.generated import random_layer
from lcnn_viz.exercises.layers import Focus, Layer, if_padded, runs_of
from lcnn_viz.exercises.question import Question, ask
from lcnn_viz.exercises.writing import (
    shape_text,
)

WITH_BIAS = "That adds a bias to each filter, but this layer has none."
TEXTS = {
    "parameters": "How many free parameters does this layer have? There is no bias.",
    "connections": "How many connections, pairs of neurons that a window joins, does this layer have?",
    "nonzero": "How many entries ω of this layer's matrix W are not 0?",
}
CONFUSIONS = {
    "parameters": "That counts the free parameters. Each is shared by many connections.",
    "connections": "That counts every connection, even those that share a weight or have weight 0.",
    "nonzero": "That counts the nonzero ω. A weight of 0 is still a parameter with connections.",
}
HINTS = {
    "parameters": "Every window uses the same weights. How many numbers could training change?",
    "connections": "Each sop neuron is joined to the input cells of its window, whatever their weights.",
    "nonzero": "A weight is in W once for each window that lays it on the input. Leave out the zeros.",
}


def three_counts(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    layer = setting or random_layer(chance, level, zeros=True)
    network = layer.network
    filters = [Focus(layer, n) for n in range(1, len(network.filters) + 1)]
    placed = network.filters
    edges = ["connections", "nonzero"] * level if all(map(_countable, filters)) else []
    kind = chance.pick(["parameters", *edges])
    counts = {
        "parameters": network.parameter_count,
        "connections": network.connection_count,
        "nonzero": network.nonzero_count,
    }
    counted_cells = [(~f.holes if kind != "nonzero" else f.values != 0) for f in placed]
    with_padding = sum(f.size * int(cells.sum()) for f, cells in zip(placed, counted_cells, strict=True))
    slips = [
        *((count, CONFUSIONS[other]) for other, count in counts.items()),
        (network.input_count * network.sop_count, "That joins every pair, as a dense layer would."),
        (network.sop_count, "That counts the sop neurons."),
    ]
    if kind == "parameters":
        nonzero_weights = sum(np.count_nonzero(f.values) for f in placed)
        slips += [
            (nonzero_weights, "That leaves out the weights that are 0. Training may still change them."),
            (counts[kind] + len(placed), WITH_BIAS),
        ]
    else:
        slips.append((with_padding, "That counts edges to the padding. Padding cells are not neurons."))
    zeros = [
        f"{f.name} has {counted(int((f.filter.values[~f.filter.holes] == 0).sum()), 'zero')}"
        for f in filters
        if not f.filter_box.fits
    ]
    return ask(
        TEXTS[kind],
        facts=[*layer.facts, *zeros],
        conventions={rule for each in placed for rule in if_padded(each.windows, NO_PADDING_NEURONS)},
        diagrams=[*_first_window(filters[0]), *(p for focus in filters for p in _diagrams(focus, kind))],
        answer=counts[kind],
        slips=slips,
        hint=HINTS[kind],
        solution=[*(_step(focus, kind) for focus in filters), f"In all: {counts[kind]:,}."],
    )


def _countable(focus: Focus) -> bool:
    """With padding it matters where the zeros, holes and kept windows are, so the question must show that."""
    each = focus.filter
    shown = each.chosen is None and (focus.filter_box.fits or bool(each.values.all()))
    return each.input_holes is None and (shown or each.windows.padded_shape == each.windows.shape)


def _first_window(focus: Focus) -> list[Illustration]:
    runs = runs_of(focus.windows, (1,) * focus.windows.rank)
    return focus.input_box.outline(runs, []) if focus.input_box.fits else []


def _diagrams(focus: Focus, kind: str) -> list[Illustration]:
    """The solution lights the weights that count, and notes how many edges share each."""
    each = focus.filter
    taps = cells_of(focus.filter_box.axes)
    taps = [tap for tap in taps if not focus.is_hole(tap) and (kind != "nonzero" or focus.weight(tap))]
    notes = {tap: f"×{each.ties[tuple(u - 1 for u in tap)]}" for tap in taps if kind != "parameters"}
    corner = (1,) * focus.windows.rank
    return focus.filter_box.numbers(focus.weight, [corner], lit=dict.fromkeys(taps, 0), notes=notes)


def _step(focus: Focus, kind: str) -> str:
    each = focus.filter
    cells = each.values != 0 if kind == "nonzero" else ~each.holes
    weights = counted(int(cells.sum()), "nonzero weight" if kind == "nonzero" else "weight")
    if kind == "parameters":
        return f"{focus.name} has {weights}, shared by all its windows."
    windows = counted(each.size, "window")
    if each.size == each.windows.size and each.windows.rank > 1:
        windows = f"{shape_text(each.windows.counts)} = {windows}"
    pairs, edges = each.size * int(cells.sum()), int(each.ties[cells].sum())
    padding = f" {pairs - edges:,} of those fall on padding, leaving {edges:,}." if pairs != edges else ""
    return f"{focus.name} has {weights} and {windows}: {int(cells.sum())}·{each.size} = {pairs:,}.{padding}"
