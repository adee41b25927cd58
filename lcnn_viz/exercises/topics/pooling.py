"""The winner of a pooling window (Definition 6, corrected)."""

from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.pooling import first_largest, pooling_windows
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.core.words import number_text
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.conventions import COUNTING, PADDING_NEVER_WINS, TIES
from lcnn_viz.exercises.diagrams import Illustration, Runs, TensorBox, cells_of, inside
from lcnn_viz.exercises.generated import random_shape, random_values
from lcnn_viz.exercises.layers import Layer, if_padded, runs_of, tap_over, value_at, window_facts
from lcnn_viz.exercises.misreadings import misplaced, placing_steps
from lcnn_viz.exercises.question import Question, ask
from lcnn_viz.exercises.writing import (
    cell_text,
    shape_text,
)

POOLED_AXES = 3
UNSIGNED = "That value is the furthest from 0, but a max takes the greatest, sign and all."
ZERO_PADDING = "That lets the padding win with a 0. A max never picks a padding cell."


@dataclass(frozen=True, eq=False)
class PooledInput:
    tensor: Floats
    windows: PowerTensor
    notation: Notation

    @property
    def facts(self) -> list[str]:
        shape, size = shape_text(self.windows.shape), shape_text(self.windows.filter_shape)
        return [f"input {{T|x}} {shape}", f"max pooling {size}", *window_facts(self.windows)]

    @property
    def conventions(self) -> list[str]:
        return [COUNTING, TIES, *if_padded(self.windows, PADDING_NEVER_WINS)]

    def value(self, cell: Shape) -> float:
        return value_at(self.tensor, cell)

    def cells(self, runs: Runs) -> list[Shape]:
        """Those on the input, in reading order."""
        cells = map(self.notation.stored, product(*self.notation.arranged(runs)))
        return [cell for cell in cells if inside(cell, self.windows.shape)]

    def winner(self, cells: list[Shape]) -> Shape:
        return cells[int(first_largest(np.array([[self.value(cell)] for cell in cells]))[1][0])]

    def winner_of(self, window: Shape) -> Shape:
        return self.winner(self.cells(runs_of(self.windows, window)))

    def misplaced_winners(self, window: Shape) -> list[tuple[Shape, str]]:
        wrong = misplaced(self.windows, window, self.notation).items()
        return [(self.winner(cells), diagnosis) for diagnosis, runs in wrong if (cells := self.cells(runs))]

    def diagrams(self, window: Shape, clickable: bool = False) -> list[Illustration]:
        cells, winner = self.cells(runs_of(self.windows, window)), self.winner_of(window)
        box, lit = TensorBox.of_input(self.windows), dict.fromkeys(cells, 0) | {winner: 1}
        return box.numbers(self.value, cells, lit=lit, notes={winner: "μ"}, clickable=clickable)


def make_pool(
    chance: Chance, level: int, setting: Layer | None, notation: Notation, overlapping: bool = False
) -> PooledInput:
    """Level 2 brings ties; level 3 brings padding, around values that are mostly negative."""
    if setting:
        tensor = setting.tensor
    elif level == 1:
        shape = random_shape(chance, rank=2)
        tensor = np.array(chance.shuffled(range(1, prod(shape) + 1)), np.float64).reshape(shape)
    else:
        shape = random_shape(chance, rank=chance.between(2, level))
        tensor = random_values(chance, shape, *((1, 5) if level == 2 else (-9, 1)))
    pooled = [k for k, n in enumerate(tensor.shape) if n > 1][:POOLED_AXES]
    size = [2 if k in pooled else 1 for k in range(tensor.ndim)]
    if pooled and len(pooled) < POOLED_AXES and tensor.shape[pooled[-1]] > 4 and chance.one_in(2):
        size[pooled[-1]] = 3
    stride = [max(1, p - 1) for p in size] if overlapping else size
    padding = [int(level == 3 and k in pooled[:2]) for k in range(tensor.ndim)]
    return PooledInput(tensor, pooling_windows(tensor.shape, size, stride, padding), notation)


def argmax(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    pool = make_pool(chance, level, setting, notation)
    window = chance.cell(pool.windows.counts)
    if level == 3 and chance.one_in(2):
        return _pooled_value(pool, (1, *window[1:]))
    text = f"Which cell wins pooling window {cell_text(window)}? That is μ, the argmax."
    return ask_winner(pool, window, text)


def ask_winner(pool: PooledInput, window: Shape, text: str, ending: str = "") -> Question:
    runs = runs_of(pool.windows, window)
    cells, winner = pool.cells(runs), pool.winner_of(window)
    largest = pool.value(winner)
    tied = [cell for cell in cells if pool.value(cell) == largest]
    furthest = max(cells, key=lambda cell: (abs(pool.value(cell)), pool.value(cell)))
    slips: list[tuple[Shape | tuple[float], str]] = [
        *((cell, f"That cell ties with the winner. {TIES}") for cell in tied),
        *((cell, ZERO_PADDING) for cell in cells_of(runs) if cell not in cells),
        (furthest, UNSIGNED),
        *((cell, "That cell is in the window, but another one there is larger.") for cell in cells),
        *pool.misplaced_winners(window),
        (tap_over(runs, winner) or winner, "That is the winner's place in its window, not in the input."),
    ]
    if len(window) > 1:
        slips.append(((largest,), "That is the largest value. The argmax is the cell that holds it."))
    tie = f" {len(tied)} cells have it. {TIES}" if len(tied) > 1 else ""
    return ask(
        text,
        form="cell",
        facts=pool.facts,
        conventions=pool.conventions,
        diagrams=pool.diagrams(window, clickable=True),
        answer=winner,
        slips=slips,
        hint="Find the window as for a filter, then its largest value.",
        solution=[
            *placing_steps(pool.windows, window),
            f"Its largest value is {number_text(largest)}.{tie}",
            f"So μ{cell_text(window)} = {cell_text(winner)}.{ending}",
        ],
    )


def _pooled_value(pool: PooledInput, window: Shape) -> Question:
    runs = runs_of(pool.windows, window)
    cells, winner = pool.cells(runs), pool.winner_of(window)
    values = [pool.value(cell) for cell in cells]
    return ask(
        f"What value does pooling window {cell_text(window)} give?",
        facts=pool.facts,
        conventions=[COUNTING, PADDING_NEVER_WINS],
        diagrams=pool.diagrams(window),
        answer=pool.value(winner),
        slips=[
            (max(values, key=abs), UNSIGNED),
            *((pool.value(cell), diagnosis) for cell, diagnosis in pool.misplaced_winners(window)),
            (sum(values) / len(values), "That is the window's mean. Max pooling takes its largest value."),
        ],
        if_zero=ZERO_PADDING if len(cells) < len(cells_of(runs)) and max(values) < 0 else "",
        hint="Padding only shifts the windows. Compare the cells that lie on the input.",
        solution=[
            *placing_steps(pool.windows, window),
            f"Padding never wins, so compare {', '.join(map(number_text, values))}: "
            f"the largest is {number_text(pool.value(winner))}.",
        ],
    )
