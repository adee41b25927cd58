"""A cell's linear index (Lemma 2), and the way back (Corollary 5, corrected)."""

from math import prod

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.indices import cell_at, linear_index, place_values
from lcnn_viz.core.words import cell_text, shape_text
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.conventions import COUNTING, LINEAR_INDEX
from lcnn_viz.exercises.diagrams import TensorBox
from lcnn_viz.exercises.generated import random_shape
from lcnn_viz.exercises.layers import Layer
from lcnn_viz.exercises.misreadings import BACKWARDS, COUNTED_FROM_ZERO, ROW_MAJOR
from lcnn_viz.exercises.question import Question, ask

FROM_NUMPY = "That is NumPy's index: from 0, and with the last axis fastest."
ONE_AXIS = "A step on an axis jumps over all the earlier axes together, so multiply their sizes."
OWN_AXIS = "That multiplies by the axis's own size. A step on it jumps over the axes before it."
AS_PRINTED = "No coordinate is 0. Corollary 5 as printed gives 0 where the last position is meant."
ONE_TOO_FAR = "That is one cell too far. The first cell is number 1, so subtract 1 before dividing."


def index_of_cell(chance: Chance, level: int, own: Layer | None) -> Question:
    box = _numbered_box(chance, level, own)
    shape, cell = box.shape, chance.cell(box.shape)
    index, places, one = linear_index(cell, shape), place_values(shape), [[i] for i in cell]

    def with_places(values: Shape) -> int:
        return 1 + sum((i - 1) * place for i, place in zip(cell, values, strict=True))

    return ask(
        f"What is the linear index of cell {cell_text(cell)}?",
        facts=[f"{box.name} {shape_text(shape)}"],
        conventions=[COUNTING, LINEAR_INDEX],
        diagrams=box.outline(one, one, lambda at: linear_index(at, shape)),
        answer=index,
        slips=[
            (linear_index(cell, shape, "C"), ROW_MAJOR),
            (index - 1, COUNTED_FROM_ZERO),
            (linear_index(cell, shape, "C") - 1, FROM_NUMPY),
            (index + sum(places[1:]), "That skips too much. Before coordinate i lie only i − 1 whole steps."),
            (with_places((1, *shape[:-1])), ONE_AXIS),
            (with_places(place_values((*shape[1:], 1))), OWN_AXIS),
            (prod(cell), "That multiplies the coordinates, which would give many cells the same number."),
        ],
        hint=f"One step along each axis moves the index by {', '.join(map(str, places))}. Start from 1.",
        solution=[
            f"The first axis runs fastest, so the steps are worth {', '.join(map(str, places))}.",
            f"l{cell_text(cell)} = {index_text(cell, shape)}.",
        ],
    )


def index_text(cell: Shape, shape: Shape) -> str:
    """
    >>> index_text((4, 3), (6, 7))
    '1 + (4 − 1)·1 + (3 − 1)·6 = 16'
    """
    terms = (f"({i} − 1)·{place}" for i, place in zip(cell, place_values(shape), strict=True))
    return f"1 + {' + '.join(terms)} = {linear_index(cell, shape)}"


def cell_of_index(chance: Chance, level: int, own: Layer | None) -> Question:
    box = _numbered_box(chance, level, own)
    shape, cell = box.shape, chance.cell(box.shape)
    index, places = linear_index(cell, shape), place_values(shape)
    axes = list(enumerate(zip(cell, places, shape, strict=True), 1))
    return ask(
        f"Which cell has the linear index {index}?",
        form="cell",
        facts=[f"{box.name} {shape_text(shape)}"],
        conventions=[COUNTING, LINEAR_INDEX],
        diagrams=box.outline([], [[i] for i in cell], lambda at: linear_index(at, shape), clickable=True),
        answer=cell,
        slips=[
            (cell_at(index, shape, "C"), ROW_MAJOR),
            ([i % n for i, n in zip(cell, shape, strict=True)], AS_PRINTED),
            ([i - 1 for i in cell], COUNTED_FROM_ZERO),
            (cell_at(min(index + 1, prod(shape)), shape), ONE_TOO_FAR),
            (cell[::-1], BACKWARDS),
        ],
        hint=f"Subtract 1 and divide by {shape[0]}: the remainder, plus 1, is the first coordinate. "
        "The quotient gives the others in the same way.",
        solution=[
            f"{index} − 1 = {index - 1} cells come before it.",
            *(f"Axis {k}: (⌊{index - 1}/{place}⌋ mod {n}) + 1 = {i}." for k, (i, place, n) in axes),
            f"So it is cell {cell_text(cell)}.",
        ],
    )


def _numbered_box(chance: Chance, level: int, own: Layer | None) -> TensorBox:
    """The paper numbers windows by the same rule as cells, so higher levels ask about those too."""
    if own is None:
        return TensorBox("Tensor", random_shape(chance, rank=level + 1))
    focus = own.pick(chance)
    if level > 1 and focus.windows.size > 1 and chance.one_in(2):
        return TensorBox("Feature map", focus.windows.counts)
    return TensorBox("Input T", own.network.shape)
