"""How many windows there are (Claim 1), and which cells each one reads (Lemmas 1 and 3)."""

from collections.abc import Iterable, Iterator
from operator import itemgetter

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.notation import PAPER, PYTORCH, Notation
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.exercises import misreadings
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.conventions import COUNTING, LINEAR_INDEX, NO_PADDING_NEURONS, SAME, WHOLE_WINDOWS
from lcnn_viz.exercises.diagrams import Runs, cells_of, inside
from lcnn_viz.exercises.generated import random_layer
from lcnn_viz.exercises.layers import Focus, Layer, cell_under, if_padded, runs_of
from lcnn_viz.exercises.misreadings import misplaced, placing_steps
from lcnn_viz.exercises.question import Question, ask
from lcnn_viz.exercises.writing import (
    axis_by_axis,
    backwards,
    cell_text,
    misordered,
    number_of,
    shape_text,
)

MOST_LISTED = 9


def output_shape(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    layer = setting or random_layer(chance, level, same=level == 3 and chance.one_in(3))
    focus = layer.pick(chance)
    windows = focus.windows
    first = runs_of(windows, (1,) * windows.rank)
    axes = zip(first, windows.counts, windows.stride, strict=True)
    starts = [range(run[0], run[0] + (q - 1) * step + 1, step or 1) for run, q, step in axes]
    masked = "" if focus.filter.chosen is None else ", before any window is left out"
    return ask(
        f"What shape is the feature map of {focus.name}{masked}?",
        form="shape",
        facts=focus.facts,
        conventions=[SAME if layer.same else WHOLE_WINDOWS],
        diagrams=focus.input_box.outline(given=first, lit=starts),
        answer=windows.counts,
        slips=_miscounts(windows, layer.same, notation),
        hint="Take one axis at a time. The first window is ringed: how many whole strides can it still move?",
        solution=[
            *counting_steps(windows, layer.same),
            f"So the map is {shape_text(windows.counts)}. The lit cells are where the windows start.",
        ],
    )


def counting_steps(windows: PowerTensor, same: bool = False) -> list[str]:
    return axis_by_axis(windows.rank, lambda _, k: _counting_step(windows, k, same))


def _counting_step(windows: PowerTensor, k: int, same: bool) -> str:
    """
    >>> _counting_step(PowerTensor((6, 7), (2, 3), stride=(1, 2)), 1, same=False)
    '⌊(7 − 3)/2⌋ + 1 = 3.'
    """
    n, f, stride, q = windows.shape[k], windows.filter_shape[k], windows.stride[k], windows.counts[k]
    if stride == 0:
        return "with stride 0 the window stays put, so there is 1."
    if same:
        return f'"same" pads just enough for ⌈{n}/{stride}⌉ = {q} windows.'
    extent = windows.extent[k]
    reach = f"the filter reaches {windows.dilation[k]}·({f} − 1) + 1 = {extent} cells, and "
    room = " + ".join(str(cells) for cells in (n, *windows.padding[k]) if cells)
    return f"{reach if extent != f else ''}⌊({room} − {extent})/{stride}⌋ + 1 = {q}."


def _miscounts(windows: PowerTensor, same: bool, notation: Notation) -> Iterator[tuple[Shape, str]]:
    if same:
        yield windows.shape, '"Same" padding keeps the size only at stride 1. In general it gives ⌈τ/σ⌉.'
    wrong: dict[str, list[int]] = {}
    for k, q in enumerate(windows.counts):
        n, room, extent = windows.shape[k], windows.padded_shape[k], windows.extent[k]
        f, stride, dilation = windows.filter_shape[k], windows.stride[k] or room, windows.dilation[k]
        for diagnosis, count in {
            "That counts the moves. Add 1 for the window that has not moved.": q - 1,
            "That rounds up. The division need not be exact: a window that would stick out is dropped.": (
                -((extent - room) // stride) + 1
            ),
            "That leaves out the padding, which gives the window more room.": (n - extent) // stride + 1,
            misreadings.NO_DILATION: (room - f) // stride + 1,
            "That pads one end of each axis. Both ends count.": (
                (n + windows.padding[k][0] - extent) // stride + 1
            ),
            misreadings.NO_STRIDE: room - extent + 1,
            misreadings.DILATION_AS_STRIDE: (room - f) // (stride * dilation) + 1,
            "That takes the filter's reach as d·f. It is d·(f − 1) + 1: no gap follows the last cell.": (
                (room - dilation * f) // stride + 1
            ),
            "That only divides the size by the stride. The filter's own size uses up room too.": n // stride,
        }.items():
            wrong.setdefault(diagnosis, []).append(count)
    yield from ((tuple(counts), diagnosis) for diagnosis, counts in wrong.items() if min(counts) >= 0)
    yield (
        backwards(windows.counts, notation),
        "Those are the right sizes, backwards. {Axis 1, the rows, comes first|The columns come last}.",
    )
    if windows.rank > 1:
        yield (windows.size,), "That is how many windows there are in all. Give the number along each axis."


def window_cells(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    focus = (setting or random_layer(chance, level)).pick(chance)
    windows, window = focus.windows, focus.pick_window(chance)
    runs = runs_of(windows, window)
    tap = focus.pick_tap(chance)
    cell = cell_under(runs, tap)
    listable = focus.filter.values.size <= MOST_LISTED and not focus.filter.holes.any()
    listable &= focus.filter.input_holes is None
    if listable and windows.linear_indices(window) and level > 1 and chance.one_in(2):
        return _neurons_read(focus, window, notation)
    if not inside(cell, windows.shape):
        return _padding_read(focus, window)
    slips = [
        (cell_under(wrong, tap), diagnosis)
        for diagnosis, wrong in misplaced(windows, window, notation).items()
    ]
    one = [[u] for u in tap]
    return ask(
        f"In window {cell_text(window)}, which input cell lies under cell {cell_text(tap)} of {focus.name}?",
        form="cell",
        facts=focus.facts,
        conventions=focus.conventions,
        diagrams=[
            *focus.input_box.outline([], runs, lambda at: "●" if at == cell else "", clickable=True),
            *(p for p in focus.filter_box.outline(one, one) if not p.ruler),
        ],
        answer=cell,
        slips=[*slips, (backwards(cell, notation), misreadings.BACKWARDS)],
        hint="On each axis, window γ has moved {γ − 1|γ} strides. From there, count on to the filter's cell.",
        solution=[
            *placing_steps(windows, window),
            f"Filter cell {cell_text(tap)} picks from those lists: input cell {cell_text(cell)}.",
        ],
    )


def _neurons_read(focus: Focus, window: Shape, notation: Notation) -> Question:
    windows = focus.windows
    shape, runs = windows.shape, runs_of(windows, window)

    def cells(runs: Runs) -> list[Shape]:
        return [cell for cell in cells_of(runs) if inside(cell, shape)]

    def numbered(cells: Iterable[Shape], notation: Notation = notation, shape: Shape = shape) -> list[int]:
        return [number_of(cell, shape, notation) for cell in cells]

    neurons = numbered(cells(runs))
    numbers = dict(sorted(zip(cells(runs), neurons, strict=True), key=itemgetter(1)))
    padded = [tuple(i + pad[0] for i, pad in zip(c, windows.padding, strict=True)) for c in cells_of(runs)]
    return ask(
        f"Which input neurons does window {cell_text(window)} of {focus.name} read, by linear index?",
        form="set",
        facts=focus.facts,
        conventions=[COUNTING, LINEAR_INDEX, *if_padded(windows, NO_PADDING_NEURONS)],
        diagrams=focus.input_box.outline([], runs, lambda at: numbers.get(at, "")),
        answer=neurons,
        slips=[
            (numbered(numbers, misordered(notation)), misreadings.WRONG_ORDER),
            ([neuron + notation.pick(-1, 1) for neuron in neurons], misreadings.WRONG_BASE),
            (numbered(numbers, notation.pick(PYTORCH, PAPER)), misreadings.OTHER_NOTATION),
            (
                numbered(padded, shape=windows.padded_shape),
                "That numbers the padding too. Padding cells are not neurons.",
            ),
            *(
                (numbered(cells(wrong)), diagnosis)
                for diagnosis, wrong in misplaced(windows, window, notation).items()
            ),
        ],
        hint="Find the window's cells, leave out any padding, and give each of the rest its linear index.",
        solution=[
            *placing_steps(windows, window),
            "By Lemma 2, " + ", ".join(f"{cell_text(cell)} is {i}" for cell, i in numbers.items()) + ".",
        ],
    )


def _padding_read(focus: Focus, window: Shape) -> Question:
    windows = focus.windows
    runs, cells = runs_of(windows, window), focus.filter.values.size
    read = len(windows.linear_indices(window))
    along = [sum(1 <= i <= n for i in run) for run, n in zip(runs, windows.shape, strict=True)]
    return ask(
        f"How many cells of window {cell_text(window)} of {focus.name} lie on the input, not on its padding?",
        facts=focus.facts,
        conventions=[COUNTING],
        diagrams=focus.input_box.outline([], runs),
        answer=read,
        slips=[
            (cells, "That is the whole window, but part of it lies on the padding."),
            (cells - read, "That counts the padding cells. Count the others."),
        ],
        hint="List the window's coordinates on each axis. Those outside the input are padding.",
        solution=[
            *placing_steps(windows, window),
            f"The part on the input is {shape_text(along)}, which makes {read}.",
        ],
    )
