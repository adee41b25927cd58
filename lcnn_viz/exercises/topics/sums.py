"""The value of a sop neuron (Theorem 1), and the weight of one edge (Theorem 2, corrected)."""

import numpy as np

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.words import factor_text, number_text
from lcnn_viz.exercises.arithmetic import as_printed, dot, dot_text, total
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.conventions import LINEAR_INDEX, SOP_NUMBERS
from lcnn_viz.exercises.diagrams import Runs, cells_of, inside, tones
from lcnn_viz.exercises.generated import random_layer
from lcnn_viz.exercises.layers import Focus, Layer, cell_under, runs_of, tap_over
from lcnn_viz.exercises.misreadings import WRONG_ORDER, misplaced, placing_steps
from lcnn_viz.exercises.question import Question, Slips, ask
from lcnn_viz.exercises.writing import (
    cell_numbered,
    cell_text,
    misordered,
    number_of,
    shape_text,
)

MOST_TERMS = 12


def sop_value(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    focus = (setting or random_layer(chance, level)).pick(chance)
    return ask_sop(chance, focus, focus.pick_window(chance), level > 1, notation)


def ask_sop(
    chance: Chance, focus: Focus, window: Shape, by_number: bool, notation: Notation, first_slips: Slips = ()
) -> Question:
    """Of a large filter, only a few terms are left for the student to add."""
    layer, windows = focus.layer, focus.windows
    runs = runs_of(windows, window)
    block = chance.block(windows.filter_shape, MOST_TERMS, focus.pick_tap(chance))
    taps = [tap for tap in cells_of(block) if not focus.is_hole(tap)]
    taps.sort(key=lambda tap: number_of(tap, windows.filter_shape, notation))
    cells = [cell_under(runs, tap) for tap in taps]
    partial = tuple(map(len, block)) != windows.filter_shape
    rest = _rest(focus, window, block) if partial else 0

    def terms(runs: Runs) -> list[tuple[float, float]]:
        return [(layer.value(cell_under(runs, tap)), focus.weight(tap)) for tap in taps]

    wrong = misplaced(windows, window, notation)
    name, finding = f"the sop neuron of window {cell_text(window)} of {focus.name}", []
    if by_number and focus.filter.chosen is None:
        name = f"sop neuron {_sop_number(focus, window, notation)}"
        finding = [_finding_step(focus, window, notation)]
        wrong = {WRONG_ORDER: runs_of(windows, _misread(window, windows.counts, notation)), **wrong}
    own_sum = dot(terms(runs))
    sums = [
        *((dot(terms(other)), diagnosis) for diagnosis, other in wrong.items()),
        (total(map(layer.value, cells)), "That adds the window's cells. Multiply each by its weight first."),
        (own_sum / len(taps), "That is the mean of the products. A sop neuron is their sum."),
    ]
    answer = total([own_sum, rest])
    text = f"What is the value of {name}?"
    steps = [*finding, *placing_steps(windows, window), f"{dot_text(terms(runs))}."]
    if partial:
        text += f" Work out the terms of the ringed weights; the others add up to {number_text(rest)}."
        steps += [f"With the others: {number_text(own_sum)} + {factor_text(rest)} = {number_text(answer)}."]
    return ask(
        text,
        facts=layer.facts if finding else focus.facts,
        conventions=[*focus.conventions, SOP_NUMBERS] if finding else focus.conventions,
        diagrams=[
            *focus.input_box.numbers(layer.value, cells, lit=tones(cells), notes=focus.zeros(cells)),
            *focus.filter_box.numbers(focus.weight, taps, given=taps if partial else (), lit=tones(taps)),
        ],
        answer=answer,
        slips=[
            *first_slips,
            (own_sum, "That is the ringed terms alone. Add the others."),
            *((total([value, rest]), diagnosis) for value, diagnosis in sums),
        ],
        hint="Find the window, multiply each of its cells by the weight above it, and add. Padding reads 0.",
        solution=steps,
    )


def _rest(focus: Focus, window: Shape, block: list[range]) -> float:
    """The sum of the window's terms outside the block of filter cells."""
    weights = focus.filter.values.copy()
    weights[tuple(slice(along.start - 1, along.stop - 1) for along in block)] = 0
    return as_printed(float(np.vdot(focus.windows.read(focus.layer.tensor, window), weights)))


def edge_weight(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    layer = setting or random_layer(chance, level)
    focus = layer.pick(chance)
    windows, window = focus.windows, focus.pick_window(chance)
    shape, runs = windows.shape, runs_of(windows, window)
    near = list(cell_under(runs, focus.pick_tap(chance)))
    if chance.one_in(3):  # Often just outside the window, or in a gap of its dilation.
        near[chance.between(0, windows.rank - 1)] += chance.pick([-1, 1])
    cell = tuple(min(max(i, 1), n) for i, n in zip(near, shape, strict=True))
    i, j, tap = number_of(cell, shape, notation), _sop_number(focus, window, notation), tap_over(runs, cell)
    told = level == 1 or focus.filter.chosen is not None
    places = f"Input neuron {i} is cell {cell_text(cell)}."
    finding = f"Sop neuron {j} is window {cell_text(window)} of {focus.name}."
    holes = layer.network.holes
    on_hole = holes is not None and bool(holes[tuple(k - 1 for k in cell)])

    def omega(runs: Runs, cell: Shape) -> float:
        return 0 if on_hole else focus.weight(tap_over(runs, cell))

    other_runs = runs_of(windows, _misread(window, windows.counts, notation))
    other_cell = _misread(cell, shape, notation)
    slips = [
        (
            focus.weight(cell) if inside(cell, windows.filter_shape) else omega(runs, cell),
            "That looks up the filter at the cell's place in the input. Use its place inside the window.",
        ),
        *([] if told else [(omega(other_runs, other_cell), WRONG_ORDER)]),
        *(
            (omega(wrong, cell), diagnosis)
            for diagnosis, wrong in misplaced(windows, window, notation).items()
        ),
    ]

    ringed, taps = [[k] for k in cell] if told else [], [tap] if tap else []
    steps = [*placing_steps(windows, window), _weight_step(focus, cell, tap, on_hole)]
    text = f"What is the weight ω from input neuron i = {i} to sop neuron j = {j}?"
    return ask(
        f"{text} {places} {finding}" if told else text,
        facts=[*layer.facts, f"a hole at input cell {cell_text(cell)}"] if on_hole else layer.facts,
        conventions=focus.conventions if told else [*focus.conventions, LINEAR_INDEX, SOP_NUMBERS],
        diagrams=[
            *focus.input_box.outline(ringed, runs, lambda at: i if at == cell else ""),
            *focus.filter_box.numbers(focus.weight, taps or [focus.pick_tap(chance)], lit=tones(taps)),
        ],
        answer=omega(runs, cell),
        slips=slips,
        if_zero="That says there is no edge, but this window does read that cell.",
        hint="Turn j into a window and i into a cell. If the window reads it, ω is the weight above it.",
        solution=steps if told else [_finding_step(focus, window, notation), places, *steps],
    )


def _weight_step(focus: Focus, cell: Shape, tap: Shape | None, on_hole: bool) -> str:
    if on_hole:
        return f"Cell {cell_text(cell)} is a hole, so it has no edges: ω = 0."
    if tap is None:
        return f"The window does not read cell {cell_text(cell)}, so there is no edge: ω = 0."
    if focus.is_hole(tap):
        return f"Cell {cell_text(cell)} lies under a hole of the filter, so there is no edge: ω = 0."
    weight = f"{focus.name}{cell_text(tap)} = {number_text(focus.weight(tap))}"
    return f"Cell {cell_text(cell)} lies under filter cell {cell_text(tap)}, so ω = {weight}."


def _sop_number(focus: Focus, window: Shape, notation: Notation) -> int:
    place = number_of(window, focus.windows.counts, notation) - notation.base
    if focus.filter.chosen is not None:
        place = int(notation.flat(focus.filter.chosen)[:place].sum())
    return focus.filter.first_sop + place + notation.base


def _finding_step(focus: Focus, window: Shape, notation: Notation) -> str:
    j, earlier, counts = _sop_number(focus, window, notation), focus.filter.first_sop, focus.windows.counts
    before = f"Earlier filters have {earlier} sop neurons. " if earlier else ""
    return (
        f"{before}{focus.name} has {shape_text(counts)} windows, and sop neuron {j} is number {j - earlier} "
        f"of them: window {cell_text(window)}."
    )


def _misread(cell: Shape, shape: Shape, notation: Notation) -> Shape:
    """The cell that a student finds by reading this one's index in the wrong order."""
    return cell_numbered(number_of(cell, shape, notation), shape, misordered(notation))
