"""Which stages stand for a long network: its layers fold into blocks, except around the chosen one."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from lcnn_viz import nn
from lcnn_viz.lessons.explore.stages import Stages
from lcnn_viz.nn.layer import Cellwise

UNFOLDED = 3  # Steps on either side of the chosen layer that may come out of their block.


class Column(NamedTuple):
    """It shows the last of its `layers`. `reads` are the stages of the columns that lead into it."""

    layers: range
    reads: set[int]
    has_skip: bool  # A skip connection is folded into it.

    @property
    def stage(self) -> int:
        return self.layers[-1]


def columns_of(stages: Stages, chosen: int, most: int) -> list[Column]:
    """At most `most`, after the input."""
    steps = _steps(stages)
    kept = sorted(sorted(steps[:-1], key=_worth(stages, steps, chosen).__getitem__)[::-1][: most - 1])
    shown, reads = [0, *kept, steps[-1]], stages.network.reads
    origins = [{0}]
    for own in reads:
        origins.append(set().union(*({k} if k in shown else origins[k] for k in own)))
    columns = []
    for before, stage in pairwise(shown):
        layers = range(before + 1, stage + 1)
        merges = any(len(reads[k - 1]) > 1 for k in layers)
        columns.append(Column(layers, origins[stage], merges and len(origins[stage]) == 1))
    return columns


def _steps(stages: Stages) -> list[int]:
    """Where each step ends. A step is a layer with the batch norm, activation or flatten that follow it."""
    reads, last = stages.network.reads, len(stages) - 1
    readers = Counter(k for own in reads for k in own)

    def goes_on(stage: int) -> bool:
        follows = isinstance(stages.layer(stage + 1), Cellwise) or stage == stages.scores
        only_renumbers = isinstance(stages.layer(stage), nn.Flatten)
        return (follows or only_renumbers) and readers[stage] == 1 and reads[stage] == (stage,)

    return [*(stage for stage in range(1, last) if not goes_on(stage)), last]


def _worth(stages: Stages, steps: list[int], chosen: int) -> dict[int, float]:
    """The ends of blocks come first: no skip passes over them, and the shape changes after them."""
    skips = [(k, stage) for stage, own in enumerate(stages.network.reads, 1) for k in own if k < stage - 1]
    here = next(n for n, stage in enumerate(steps) if stage >= chosen)
    worth = {}
    for n, (stage, following) in enumerate(pairwise(steps)):
        passed_over = any(first < stage < end for first, end in skips)
        starts_skip = max((end - first for first, end in skips if first == stage), default=0)
        ends_size = stages.shape(stage)[:-1] != stages.shape(following)[:-1]
        near = chosen and max(UNFOLDED - abs(n - here), 0)
        worth[stage] = 2 * (not passed_over) + 3 * ends_size + min(starts_skip, 12) / 6 + 5 * near
        last_maps = stages.is_flat(following) and not stages.is_flat(stage)
        worth[stage] += (n == 0) + 4 * last_maps - n / len(steps) / 10
    return worth
