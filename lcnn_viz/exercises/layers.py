"""The setting that a question is about: an input, a layer of filters, and one filter to look at."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.filters import PlacedFilter
from lcnn_viz.core.indices import cell_at
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.core.words import cell_text
from lcnn_viz.exercises.arithmetic import as_printed
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.conventions import COUNTING, PADDING_IS_ZERO, UNFLIPPED
from lcnn_viz.exercises.diagrams import Runs, TensorBox, inside
from lcnn_viz.exercises.writing import (
    shape_text,
)


@dataclass(frozen=True, eq=False)
class Layer:
    """With `same`, the question names the padding as "same" and leaves the student to work it out."""

    tensor: Floats
    network: PartialNetwork
    same: bool = False

    def value(self, cell: Shape) -> float:
        return value_at(self.tensor, cell)

    def pick(self, chance: Chance) -> "Focus":
        """One of the filters that have a weight and a window."""
        filters = enumerate(self.network.filters, 1)
        if numbers := [n for n, each in filters if each.size and not each.holes.all()]:
            return Focus(self, chance.pick(numbers))
        raise InputError(
            "No filter has both a weight and a window to ask about. Fill a hole or keep a window."
        )

    @property
    def facts(self) -> list[str]:
        """The whole layer. What all filters share is said once."""
        each = [Focus(self, n).own_facts for n in range(1, len(self.network.filters) + 1)]
        shared = [fact for fact in each[0][1:] if all(fact in facts for facts in each)]
        filters = [", ".join(fact for fact in facts if fact not in shared) for facts in each]
        return [f"input {{T|x}} {shape_text(self.network.shape)}", *filters, *shared]


@dataclass(frozen=True, eq=False)
class Focus:
    """Filter `number` of a layer."""

    layer: Layer
    number: int

    @cached_property
    def filter(self) -> PlacedFilter:
        return self.layer.network.filters[self.number - 1]

    @property
    def windows(self) -> PowerTensor:
        return self.filter.windows

    @property
    def name(self) -> str:
        return "F" if len(self.layer.network.filters) == 1 else f"F{{{self.number}|{self.number - 1}}}"

    @property
    def own_facts(self) -> list[str]:
        holes, kept = int(self.filter.holes.sum()), self.filter.chosen is not None
        return [
            f"filter {self.name} {shape_text(self.windows.filter_shape)}"
            + (f", holes in {holes} of its cells" if holes else "")
            + (f", keeping {self.filter.size} of its windows" if kept else ""),
            *window_facts(self.windows, self.layer.same),
        ]

    @property
    def facts(self) -> list[str]:
        return [f"input {{T|x}} {shape_text(self.windows.shape)}", *self.own_facts]

    @property
    def conventions(self) -> list[str]:
        return [COUNTING, UNFLIPPED, *if_padded(self.windows, PADDING_IS_ZERO)]

    @property
    def input_box(self) -> TensorBox:
        return TensorBox.of_input(self.windows)

    @property
    def filter_box(self) -> TensorBox:
        return TensorBox(f"Filter {self.name}", self.windows.filter_shape, holes=self.filter.holes)

    def weight(self, tap: Shape | None) -> float:
        return 0 if tap is None else value_at(self.filter.values, tap)

    def zeros(self, cells: list[Shape]) -> dict[Shape, int]:
        """What the padding cells among these read."""
        return {cell: 0 for cell in cells if not inside(cell, self.windows.shape)}

    def is_hole(self, tap: Shape) -> bool:
        return bool(self.filter.holes[tuple(u - 1 for u in tap)])

    def is_kept(self, window: Shape) -> bool:
        return self.filter.chosen is None or bool(self.filter.chosen[tuple(g - 1 for g in window)])

    def pick_window(self, chance: Chance) -> Shape:
        window = chance.cell(self.windows.counts)
        if self.is_kept(window):
            return window
        return cell_at(1 + chance.pick(self.filter.kept.tolist()), self.windows.counts)

    def pick_tap(self, chance: Chance) -> Shape:
        """A filter cell that is not a hole."""
        return tuple(chance.pick((np.argwhere(~self.filter.holes) + 1).tolist()))


def value_at(tensor: Floats, cell: Shape) -> float:
    """A cell's value as printed, or 0 outside the tensor."""
    return as_printed(tensor[tuple(i - 1 for i in cell)]) if inside(cell, tensor.shape) else 0


def runs_of(windows: PowerTensor, window: Shape) -> list[list[int]]:
    return [run.tolist() for run in windows.runs(window)]


def cell_under(runs: Runs, tap: Shape) -> Shape:
    """The input cell that a filter cell reads."""
    return tuple(run[u - 1] for run, u in zip(runs, tap, strict=True))


def tap_over(runs: Runs, cell: Shape) -> Shape | None:
    """The filter cell that reads an input cell, if any does."""
    axes = list(zip(runs, cell, strict=True))
    return tuple(run.index(i) + 1 for run, i in axes) if all(i in run for run, i in axes) else None


def if_padded(windows: PowerTensor, convention: str) -> list[str]:
    return [] if windows.padded_shape == windows.shape else [convention]


def window_facts(windows: PowerTensor, same: bool = False) -> list[str]:
    facts = [f"stride {per_axis_text(windows.stride)}"]
    if same:
        facts.append('padding "same"')
    elif windows.padded_shape == windows.shape:
        facts.append("no padding")
    elif all(before == after for before, after in windows.padding):
        facts.append(f"padding {per_axis_text(tuple(before for before, _ in windows.padding))} at both ends")
    else:
        before, after = zip(*windows.padding, strict=True)
        facts.append(f"padding {per_axis_text(before)} before and {per_axis_text(after)} after")
    return [*facts, f"dilation {per_axis_text(windows.dilation)}"] if max(windows.dilation) > 1 else facts


def per_axis_text(numbers: Shape) -> str:
    return str(numbers[0]) if len(set(numbers)) == 1 else cell_text(numbers)
