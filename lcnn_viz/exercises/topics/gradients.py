"""Where a gradient goes, and what a tied weight collects."""

from collections.abc import Callable, Iterator, Sequence

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.core.words import factor_text, number_text
from lcnn_viz.exercises.arithmetic import dot, dot_text, total
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.diagrams import Illustration, Runs, TensorBox, cells_of, inside, tones
from lcnn_viz.exercises.generated import random_layer
from lcnn_viz.exercises.layers import Layer, cell_under, runs_of, tap_over
from lcnn_viz.exercises.misreadings import misplaced
from lcnn_viz.exercises.question import Question, ask
from lcnn_viz.exercises.topics.pooling import ask_winner, make_pool
from lcnn_viz.exercises.writing import (
    cell_text,
)

GRADIENTS = (-3, -2, -1, 1, 2, 3, 4, 5)
MOST_WINDOWS = {1: 4, 2: 6, 3: 8}
OVERWRITTEN = "That is one window's share alone. Windows do not overwrite one another: their shares add up."
EVERY_WINDOW = "That takes a share from every window that holds the cell. Only those it wins send one."
UNDONE = "That divides by the weights. Going back does not undo a convolution: it multiplies by W."
BY_THE_WEIGHT = "That multiplies by the weight. A weight's slope is the input value that it multiplies."
ONE_COPY = "That is one copy's gradient. The copies are one weight, so theirs add up."
AVERAGED = "That is the mean of the shares. They are added, not averaged."


class Upstream:
    """A gradient that arrives at a few neighbouring windows, and is 0 at the others."""

    def __init__(
        self,
        chance: Chance,
        level: int,
        windows: PowerTensor,
        around: Shape,
        kept: Callable[[Shape], bool] = bool,
    ) -> None:
        block = filter(kept, cells_of(chance.block(windows.counts, MOST_WINDOWS[level], around)))
        self.windows = windows
        self.values = dict(zip(block, chance.shuffled(GRADIENTS), strict=False))

    def diagrams(self, name: str, lit: Sequence[Shape]) -> list[Illustration]:
        box = TensorBox(name, self.windows.counts)
        return box.numbers(lambda window: self.values.get(window, 0), self.values, lit=tones(lit))

    def misplaced_sums(
        self, notation: Notation, slope: Callable[[Runs], float]
    ) -> Iterator[tuple[float, str]]:
        """Gradient times slope, summed over the windows, for each mistake in placing them."""
        wrong = {window: misplaced(self.windows, window, notation) for window in self.values}
        for why in next(iter(wrong.values())):
            yield dot((g, slope(wrong[window][why])) for window, g in self.values.items()), why

    @property
    def facts(self) -> list[str]:
        return [] if TensorBox("", self.windows.counts).fits else ["the gradient is 0 where it is not shown"]


def gradient_route(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    if level == 1:
        pool = make_pool(chance, level, setting, notation)
        window = chance.cell(pool.windows.counts)
        text = f"A gradient arrives at pooled cell {cell_text(window)}. Which input cell does it go back to?"
        return ask_winner(pool, window, text, " Only the winner changed the output, so it gets it all.")
    return (_through_pooling if chance.one_in(level) else _through_convolution)(
        chance, level, setting, notation
    )


def _through_pooling(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    pool = make_pool(chance, level, setting, notation, overlapping=True)
    upstream = Upstream(chance, level, pool.windows, chance.cell(pool.windows.counts))
    winners = {window: pool.winner_of(window) for window in upstream.values}
    members = {window: pool.cells(runs_of(pool.windows, window)) for window in winners}
    cell = max(chance.shuffled(list(winners.values())), key=list(winners.values()).count)
    won = [window for window, winner in winners.items() if winner == cell]
    holding = [window for window in winners if cell in members[window]]
    shares = [upstream.values[window] for window in won]
    needed = [each for window in holding for each in members[window]]
    return ask(
        f"What gradient reaches input cell {cell_text(cell)} through this max pooling?",
        facts=[*pool.facts, *upstream.facts],
        conventions=pool.conventions,
        diagrams=[
            *TensorBox.of_input(pool.windows).numbers(pool.value, needed, given=[cell], lit={cell: 0}),
            *upstream.diagrams("∂L/∂pooled", won),
        ],
        answer=total(shares),
        slips=[
            (total(upstream.values[window] for window in holding), EVERY_WINDOW),
            *_unsummed(shares),
            (total(shares) * pool.value(cell), "That multiplies by the cell's value. Its slope is 1."),
        ],
        hint="Which windows hold the ringed cell, and which of those does it win?",
        solution=[
            *(
                f"Window {cell_text(window)} is won by {cell_text(winners[window])}"
                + (f", so it sends {number_text(upstream.values[window])}." if window in won else ".")
                for window in holding
            ),
            f"The shares add up: {' + '.join(map(factor_text, shares))} = {number_text(total(shares))}."
            if len(shares) > 1
            else f"So the cell gets {number_text(shares[0])}.",
        ],
    )


def _through_convolution(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    focus = (setting or random_layer(chance, level)).pick(chance)
    windows = focus.windows
    upstream = Upstream(chance, level, windows, focus.pick_window(chance), focus.is_kept)
    runs = {window: runs_of(windows, window) for window in upstream.values}

    def readers(cell: Shape) -> dict[Shape, Shape]:
        return {w: tap for w in runs if (tap := tap_over(runs[w], cell)) and not focus.is_hole(tap)}

    read = [cell_under(each, focus.pick_tap(chance)) for each in runs.values()]
    candidates = [cell for cell in read if inside(cell, windows.shape)] or [chance.cell(windows.shape)]
    cell = max(candidates, key=lambda cell: len(readers(cell)))
    taps, one = readers(cell), [[i] for i in cell]
    terms = [(upstream.values[window], focus.weight(tap)) for window, tap in taps.items()]
    return ask(
        f"What gradient does input cell {cell_text(cell)} get back through {focus.name}?",
        facts=[*focus.facts, *upstream.facts],
        conventions=focus.conventions,
        diagrams=[
            *(diagram for diagram in focus.input_box.outline(one, one) if not diagram.ruler),
            *focus.filter_box.numbers(
                focus.weight, [*taps.values()] or [focus.pick_tap(chance)], lit=tones(taps.values())
            ),
            *upstream.diagrams("∂L/∂{sop|y}", list(taps)),
        ],
        answer=dot(terms),
        slips=[
            *_unsummed([gradient * weight for gradient, weight in terms]),
            (total(g for g, _ in terms), "That adds the arriving gradients. Multiply each by its weight."),
            (total(gradient / weight for gradient, weight in terms if weight), UNDONE),
            *upstream.misplaced_sums(notation, lambda runs: focus.weight(tap_over(runs, cell))),
        ],
        hint="Find the windows that read the cell. Each sends its gradient times the weight above that cell.",
        solution=[
            *(
                f"Window {cell_text(w)} reads it with {focus.name}{cell_text(tap)}."
                for w, tap in taps.items()
            ),
            f"Gradient times weight, summed: {dot_text(terms)}." if terms else "No gradient reaches it: 0.",
        ],
    )


def tied_gradient(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    layer = setting or random_layer(chance, level)
    focus = layer.pick(chance)
    windows, tap = focus.windows, focus.pick_tap(chance)
    upstream = Upstream(chance, level, windows, focus.pick_window(chance), focus.is_kept)
    cells = {window: cell_under(runs_of(windows, window), tap) for window in upstream.values}
    terms = [(layer.value(cell), upstream.values[window]) for window, cell in cells.items()]
    under = list(cells.values())
    name, answer = f"{focus.name}{cell_text(tap)}", dot(terms)
    read = (cell_text(cell) if inside(cell, windows.shape) else "padding" for cell in under)
    return ask(
        f"All the windows share the weight {name}. What is its gradient, ∂L/∂{name}?",
        facts=[*focus.facts, *upstream.facts],
        conventions=focus.conventions,
        diagrams=[
            *focus.input_box.numbers(layer.value, under, lit=tones(under), notes=focus.zeros(under)),
            *focus.filter_box.numbers(focus.weight, [tap], given=[tap]),
            *upstream.diagrams("∂L/∂{sop|y}", list(cells)),
        ],
        answer=answer,
        slips=[
            (answer / windows.size, AVERAGED),
            (answer / len(terms), AVERAGED),
            *upstream.misplaced_sums(notation, lambda runs: layer.value(cell_under(runs, tap))),
            (focus.weight(tap) * total(upstream.values.values()), BY_THE_WEIGHT),
            *((value * gradient, ONE_COPY) for value, gradient in terms if value),
        ],
        hint="In each window, multiply the input cell under this weight by that window's gradient.",
        solution=[
            f"The gradient arrives at windows {', '.join(map(cell_text, cells))}.",
            f"There, {name} reads {', '.join(read)}.",
            f"Value times gradient, summed: {dot_text(terms)}.",
        ],
    )


def _unsummed(shares: Sequence[float]) -> Iterator[tuple[float, str]]:
    yield from ((share, OVERWRITTEN) for share in shares)
    if shares:
        yield total(shares) / len(shares), AVERAGED
