"""Which stages stand for a long network. It folds by the model's modules, and opens at the chosen layer."""

from collections import Counter
from itertools import pairwise, takewhile
from typing import NamedTuple

from lcnn_viz.lessons.explore.stages import Stages, kept_with
from lcnn_viz.nn.explaining import Role

Path = tuple[str, ...]  # A layer's or a module's name, part by part.
FOLLOWERS = Role.ACTIVATION, Role.ADJUSTING  # They are drawn with the layer before them.
AROUND = 3  # Columns beside an opened block: what comes before it, what comes after, and the answer.
ENOUGH = 4  # With so many columns, a module is split only where its maps change size.


class FoldedStep(NamedTuple):
    """A layer, the `maker`, with the norms and activations that go with it."""

    layers: range
    maker: int
    path: Path


class Column(NamedTuple):
    """It shows the last of its `layers`. `reads` are the stages of the columns that lead into it."""

    layers: range
    steps: tuple[FoldedStep, ...]
    reads: frozenset[int]
    has_skip: bool  # A skip connection from the column before is folded into it.
    block: Path  # The module that is opened, if the column is a part of it.

    @property
    def stage(self) -> int:
        return self.layers[-1]


def columns_of(stages: Stages, chosen: int, most: int) -> tuple[Column, ...]:
    """At most `most`, after the input."""
    return kept_with(stages.network, ("columns", chosen, most), lambda: _columns(stages, chosen, most))


def column_ends(stages: Stages, column: Column) -> tuple[Path, Path]:
    """The outermost modules that begin and end it, and that reach into no other column."""
    steps = steps_of(stages)
    first, last = steps.index(column.steps[0]), steps.index(column.steps[-1])
    beside = [step.path for step in steps[max(first - 1, 0) : last + 2] if step not in column.steps]

    def outermost(path: Path) -> Path:
        return path[: 1 + max((len(_shared(path, each)) for each in beside), default=0)]

    return outermost(steps[first].path), outermost(steps[last].path)


def steps_of(stages: Stages) -> list[FoldedStep]:
    return kept_with(stages.network, "steps", lambda: _steps(stages))


def _steps(stages: Stages) -> list[FoldedStep]:
    reads, steps, first = stages.network.reads, [], 1
    readers = Counter(k for each in reads for k in each)
    for stage in range(1, len(stages)):
        layers = range(first, stage + 1)
        makers = [k for k in layers if stages.layer(k).role not in (*FOLLOWERS, Role.RENUMBERING)]
        if stage + 1 < len(stages) and readers[stage] == 1 and reads[stage] == (stage,):
            closes = stages.has_classes and stage >= stages.scores
            if not makers or closes or stages.layer(stage + 1).role in FOLLOWERS:
                continue
        maker = (makers or layers)[0]
        steps.append(
            FoldedStep(layers, maker, tuple(filter(None, stages.network.names[maker - 1].split("."))))
        )
        first = stage + 1
    return steps


def _columns(stages: Stages, chosen: int, most: int) -> tuple[Column, ...]:
    steps, reads = steps_of(stages), stages.network.reads
    cuts, block = _cuts(stages, steps, chosen, most)
    runs = [tuple(steps[first:end]) for first, end in pairwise([0, *sorted(cuts), len(steps)])]
    shown = {0, *(run[-1].layers[-1] for run in runs)}
    origins = [frozenset({0})]  # For each stage, the nearest ones on show that it comes from.
    for earlier in reads:
        origins.append(frozenset().union(*({k} if k in shown else origins[k] for k in earlier)))
    columns = []
    for run in runs:
        layers = range(run[0].layers.start, run[-1].layers.stop)
        has_skip = any(layers[0] - 1 in reads[k - 1] for k in layers if k != layers[0])
        is_inside = all(step.path[: len(block)] == block for step in run)
        columns.append(Column(layers, run, origins[layers[-1]], has_skip, block if is_inside else ()))
    return tuple(columns)


def _cuts(stages: Stages, steps: list[FoldedStep], chosen: int, most: int) -> tuple[set[int], Path]:
    """The steps that begin a column, and the module that is opened.

    A cut's depth is the number of modules that it passes through. Shallow cuts come first.
    """
    depths = {n: len(_shared(a.path[:-1], b.path[:-1])) for n, (a, b) in enumerate(pairwise(steps), 1)}
    if len(steps) <= most:
        return set(depths), ()
    cuts, block = ({len(steps) - 1} if stages.has_classes else set[int]()), Path()
    if chosen:
        here = next(n for n, step in enumerate(steps) if chosen in step.layers)
        block, opened = _opened(steps, here, most - AROUND)
        cuts |= {n for n in range(opened.start, opened.stop + 1) if n in depths}
    for depth in sorted(set(depths.values())):
        level = [n for n in depths if depths[n] <= depth]
        resizing = _before_new_size(stages, steps, level)
        new, room = [n for n in level if n not in cuts], most - 1 - len(cuts)
        if len(new) > room:
            new = [n for n in new if n in resizing or not depth or len(cuts) + 1 < ENOUGH]
            new.sort(key=lambda n: -_worth(stages, steps, n, n in resizing))
            return cuts | set(new[:room]), block
        cuts |= set(new)
    return cuts, block


def _opened(steps: list[FoldedStep], here: int, most: int) -> tuple[Path, range]:
    """The largest module around a step that fits, or else the step's neighbours."""
    path = steps[here].path
    for depth in range(1, len(path)):
        inside = [step.path[:depth] == path[:depth] for step in steps]
        before, after = (len(list(takewhile(bool, side))) for side in (inside[:here][::-1], inside[here:]))
        if 1 < before + after <= most:
            return path[:depth], range(here - before, here + after)
    return (), range(max(here - 1, 0), here + 2)


def _before_new_size(stages: Stages, steps: list[FoldedStep], cuts: list[int]) -> set[int]:
    """Those cuts at which the maps have another size than at the next one."""
    sizes = {n: stages.shape(steps[n - 1].layers[-1])[:-1] for n in [*cuts, len(steps)]}
    return {n for n, following in pairwise(sizes) if sizes[n] != sizes[following]}


def _worth(stages: Stages, steps: list[FoldedStep], cut: int, size_changes: bool) -> float:
    """The ends of blocks come first: no skip passes over them, or a long one leaves from them."""
    stage, following = steps[cut - 1].layers[-1], steps[cut].layers[-1]
    skips = kept_with(stages.network, "skips", lambda: _skips(stages))
    passed_over = any(first < stage < end for first, end in skips)
    longest_skip = max((end - first for first, end in skips if first == stage), default=0)
    last_maps = stages.is_flat(following) and not stages.is_flat(stage)
    worth = 2 * (not passed_over) + 3 * size_changes + min(longest_skip, 12) / 6 + (cut == 1) + 4 * last_maps
    return worth + 0.5 * (len(steps[cut - 1].path) > 1) - cut / len(steps) / 10


def _skips(stages: Stages) -> list[tuple[int, int]]:
    return [(k, stage) for stage, reads in enumerate(stages.network.reads, 1) for k in reads if k < stage - 1]


def _shared(a: Path, b: Path) -> Path:
    return tuple(pair[0] for pair in takewhile(lambda pair: pair[0] == pair[1], zip(a, b, strict=False)))
