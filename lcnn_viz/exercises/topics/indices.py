"""A cell's linear index (Lemma 2), and the way back (Corollary 5, corrected)."""

from math import prod

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.indices import linear_index, place_values
from lcnn_viz.core.notation import PAPER, PYTORCH, Notation
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.conventions import COUNTING, LINEAR_INDEX
from lcnn_viz.exercises.diagrams import TensorBox
from lcnn_viz.exercises.generated import random_shape
from lcnn_viz.exercises.layers import Layer
from lcnn_viz.exercises.misreadings import BACKWARDS, OTHER_NOTATION, WRONG_BASE, WRONG_ORDER
from lcnn_viz.exercises.question import Question, ask
from lcnn_viz.exercises.writing import (
    axis_by_axis,
    backwards,
    cell_numbered,
    cell_text,
    misordered,
    number_of,
    shape_text,
)

FROM_NUMPY = "That is NumPy's index: from 0, and with the last axis fastest."
ONE_AXIS = "A step on an axis jumps over all the {earlier|later} axes together, so multiply their sizes."
SAME_AXIS = "That multiplies by the axis's own size. A step on it jumps over the axes {before|after} it."
WHOLE_STEPS = "That skips too {much|little}. Before coordinate i lie {only i − 1|i} whole steps."
AS_PRINTED = "No coordinate is 0. Corollary 5 as printed gives 0 where the last position is meant."
ONE_CELL_OFF = (
    "That is one cell {too far. The first cell is number 1, so subtract 1"
    "|short. The first cell is number 0, so subtract nothing} before dividing."
)


def index_of_cell(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    box = _numbered_box(chance, level, setting)
    shape, cell, shift = box.shape, chance.cell(box.shape), notation.pick(-1, 1)
    index, places, one = number_of(cell, shape, notation), notation.place_values(shape), [[i] for i in cell]
    worth = ", ".join(map(str, notation.arranged(places)))
    steps, sizes = (
        notation.arranged(each)[:: notation.pick(1, -1)] for each in (cell, shape)
    )  # Fastest first.

    def with_places(fastest_first: Shape) -> int:
        return notation.base + sum((i - 1) * place for i, place in zip(steps, fastest_first, strict=True))

    other = number_of(cell, shape, notation.pick(PYTORCH, PAPER))
    terms = (
        f"{notation.pick(f'({i} − 1)', str(i - 1))}·{p}"
        for i, p in notation.arranged([*zip(cell, places, strict=True)])
    )
    return ask(
        f"What is the linear index of cell {cell_text(cell)}?",
        facts=[f"{box.name} {shape_text(shape)}"],
        conventions=[COUNTING, LINEAR_INDEX],
        diagrams=box.outline(one, one, lambda at: number_of(at, shape, notation)),
        answer=index,
        slips=[
            *notation.pick([], [(other, OTHER_NOTATION)]),
            (number_of(cell, shape, misordered(notation)), WRONG_ORDER),
            (index + shift, WRONG_BASE),
            *notation.pick([(other, OTHER_NOTATION), (linear_index(cell, shape, "C") - 1, FROM_NUMPY)], []),
            (index - shift * (sum(places) - 1), WHOLE_STEPS),
            (with_places((1, *sizes[:-1])), ONE_AXIS),
            (with_places(place_values((*sizes[1:], 1))), SAME_AXIS),
            (
                prod(i - 1 + notation.base for i in cell),
                "That multiplies the coordinates, which would give many cells the same number.",
            ),
        ],
        hint=f"One step along each axis moves the index by {worth}. Start from {notation.base}.",
        solution=[
            f"The {{first axis|last dim}} runs fastest, so the steps are worth {worth}.",
            f"{notation.pick(f'l{PAPER.cell(cell)} = 1 + ', '')}{' + '.join(terms)} = {index}.",
        ],
    )


def cell_of_index(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    box = _numbered_box(chance, level, setting)
    shape, cell, base = box.shape, chance.cell(box.shape), notation.base
    index = number_of(cell, shape, notation)
    places = notation.place_values(shape)
    shift = notation.pick(-1, 1)
    neighbour = min(max(index - shift, base), prod(shape) - 1 + base)

    def step(notation: Notation, k: int) -> str:
        remainder = f"⌊{index - base}/{places[k]}⌋ mod {shape[k]}"
        return notation.pick(f"({remainder}) + 1 = {cell[k]}.", f"{remainder} = {cell[k] - 1}.")

    return ask(
        f"Which cell has the linear index {index}?",
        form="cell",
        facts=[f"{box.name} {shape_text(shape)}"],
        conventions=[COUNTING, LINEAR_INDEX],
        diagrams=box.outline(
            [], [[i] for i in cell], lambda at: number_of(at, shape, notation), clickable=True
        ),
        answer=cell,
        slips=[
            (cell_numbered(index, shape, misordered(notation)), WRONG_ORDER),
            *notation.pick([([i % n for i, n in zip(cell, shape, strict=True)], AS_PRINTED)], []),
            ([i + shift for i in cell], WRONG_BASE),
            (cell_numbered(neighbour, shape, notation), ONE_CELL_OFF),
            (backwards(cell, notation), BACKWARDS),
        ],
        hint=notation.pick(
            f"Subtract 1 and divide by {shape[0]}: the remainder, plus 1, is the first coordinate. ",
            f"Divide by {notation.arranged(shape)[-1]}: the remainder is the last coordinate. ",
        )
        + "The quotient gives the others in the same way.",
        solution=[
            f"{{{index} − 1 = |}}{index - base} cells come before it.",
            *axis_by_axis(len(shape), step),
            f"So it is cell {cell_text(cell)}.",
        ],
    )


def _numbered_box(chance: Chance, level: int, setting: Layer | None) -> TensorBox:
    """The paper numbers windows by the same rule as cells, so higher levels ask about those too."""
    if setting is None:
        return TensorBox("Tensor", random_shape(chance, rank=level + 1))
    focus = setting.pick(chance)
    if level > 1 and focus.windows.size > 1 and chance.one_in(2):
        return TensorBox("Feature map", focus.windows.counts)
    return TensorBox("Input {T|x}", setting.network.shape)
