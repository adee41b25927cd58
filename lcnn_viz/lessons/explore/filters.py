"""A convolution's filters as pictures, and a shared weight's gradient as its sum."""

from dataclasses import dataclass
from math import prod
from typing import cast

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.indices import cell_at
from lcnn_viz.core.words import counted, number_text
from lcnn_viz.drawing.cnn.sheets import Room
from lcnn_viz.drawing.explaining.equations import written_sum
from lcnn_viz.drawing.grids import coordinates, places_among
from lcnn_viz.drawing.photographs import rgb_values
from lcnn_viz.drawing.signals import is_signal
from lcnn_viz.lessons.explore.by_rank import Placing, SignalPicture, picture_of
from lcnn_viz.lessons.explore.figure import DETAIL, ModelFigure
from lcnn_viz.lessons.explore.pictures import Thumbnail, highest, peaks_of
from lcnn_viz.lessons.explore.stages import ModelNotation, Stages, plain_convolution
from lcnn_viz.nn.edges import Terms
from lcnn_viz.nn.separable import carried
from lcnn_viz.player import CELL, Address, Grid, result, strong, table
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.scene import Row

FILTERS, CHANNELS, COLOUR_FILTERS = 16, 6, 64  # The most that are drawn.
LINES = 6  # Long filters are drawn as lines.
TERMS = 8  # Of a weight's gradient, that are written out.


def filter_shape(stages: Stages, stage: int) -> Shape | None:
    """A layer's filters as one tensor, if they make one: a window, then channels, then filters."""
    if not 0 < stage < len(stages):
        return None
    made_by = stages.layer(stage)
    if not (
        layer := plain_convolution(
            made_by.convolution if isinstance(made_by, nn.TransposedConvolution) else made_by
        )
    ):
        return None
    return (*layer.banks[0].windows.filter_shape, layer.depth, layer.banks[0].count)


@dataclass
class FilterSheet:
    """A transposed convolution is a convolution from its gradient back to its input."""

    figure: ModelFigure
    stage: int
    shape: Shape

    def __post_init__(self) -> None:
        figure, step = self.figure, self.figure.run.forward.stages[self.stage - 1]
        self.is_transposed = isinstance(step.layer, nn.TransposedConvolution)
        self.layer = cast(nn.Convolution, getattr(step.layer, "convolution", step.layer))
        self.notation = ModelNotation.of(figure.stages.notation, leading=2)
        self.values = self.shown = self._tensor(step.weights[0])
        if figure.backward:
            self.shown = self._tensor(step.layer.weight_gradients(step, figure.gradients[self.stage])[0])
        self.part = figure.scene.part(
            "weight", prod(self.shape), address=Address(self.shape, notation=self.notation)
        )

    def sheet(self, room: Room, weight: int | None) -> Grid:
        """A column for each filter, with a row for each channel that it reads."""
        *window, depth, count = self.shape
        figure, cell = self.figure, () if weight is None else np.unravel_index(weight, self.shape, order="F")
        maps = self.shown if self.is_transposed else figure.shown(self.stage)
        sees_colours = self.stage == 1 and depth == 3 and len(window) == 2 and prod(window) > 1
        in_colour = sees_colours and not figure.backward
        most = (COLOUR_FILTERS if in_colour or depth == 1 else FILTERS), CHANNELS
        if is_signal(window):
            most = LINES // min(depth, 2), 2
        filters = highest(peaks_of(maps), most[0], cell[-1:])
        some = f"top {len(filters)} of {count:,}" if len(filters) < count else ""
        if in_colour:
            return self._in_colour(filters.tolist(), room, some, weight)
        rows = highest(peaks_of(self.shown.swapaxes(-1, -2)), most[1], cell[-2:-1])
        slices, across = (rows[:, None] + depth * filters).ravel(), len(filters) if depth > 1 else None
        tensor, base = self.shown.reshape(*window, -1, order="F"), self.notation.base
        if is_signal(window):
            signals = SignalPicture(tensor, room, np.sort(slices), Placing())
            pairs = (self.notation.pick((k % depth, k // depth), divmod(k, depth)) for k in signals.channels)
            signals.name_lanes([f"{first + base},{second + base}" for first, second in pairs])
            picture: Thumbnail = signals
        else:
            picture = Thumbnail(tensor, room, slices, across=across, through=cell[:-2])
        self.part.pointed_at(picture.grid, picture.neuron)
        picture.ring(self.part, at := self.part.index.unravel(picture.shape))
        self._name(weight, ": gradient about " if figure.backward else ": about ", picture.value(at))
        down = f"{len(rows)} of {depth:,} channels" if len(rows) < depth else ""
        note = ", ".join(
            filter(None, [self.notation.shape(self.shape), *([] if picture.is_flat else [some, down])])
        )
        picture.grid.colour_bar = True
        return picture.titled("∂ filters" if figure.backward else "filters", note, self._slice(picture))

    def _slice(self, picture: Thumbnail) -> str:
        """Which part of a filter of rank 3 or more is on show, such as "slice (·,·,2) of each"."""
        window = self.shape[:-2]
        if picture.is_flat or all(window[axis] == 1 for axis in picture.fixed):
            return ""
        opening, whole, closing = self.notation.pick(("(", "·", ")"), ("[", ":", "]"))
        fixed, base = picture.fixed, self.notation.base
        at = (str(fixed[axis] + base) if axis in fixed else whole for axis in range(len(window)))
        return f"slice {opening}{','.join(at)}{closing} of each"

    def explain(self, weight: int) -> Row:
        """Its tied edges: what each one reads and, going backward, their sum."""
        figure, part = self.figure, self.part
        *tap, channel, number = (at - 1 for at in cell_at(weight + 1, self.shape))
        real = int(self._under(np.ones(self.layer.banks[0].padded_windows.shape), tuple(tap)).sum())
        cell, when = self.notation.cell(cell_at(weight + 1, self.shape)), part.index.equals(weight)
        value = number_text(float(self.values[*tap, channel, number]))
        shared = f" is {value}. It is shared by {counted(real, 'edge')} of the partial network."
        part.say(strong(f"Layer {self.stage}, weight {cell}"), shared, when=when)
        if not figure.backward:
            return []
        read, paired = self._tied(tuple(tap), channel, number)
        total, products = number_text(float(self.shown[*tap, channel, number])), read * paired
        live = np.flatnonzero(products)
        zeros = np.zeros_like(live)
        terms = Terms(zeros, live, paired.ravel()[live], read.ravel()[live], zeros).largest_first()
        working = written_sum(terms, TERMS) if live.size else ["only zeros"]
        part.say("Its gradient is their sum: Σ input·gradient = ", *working, " = ", result(total), when=when)
        names = ("what it reads", "their gradients")[:: -1 if self.is_transposed else 1]
        notes = "one per window", "one per window", f"their sum is {total}"
        left, right, both = (
            picture_of(values[..., None], (DETAIL, DETAIL)).titled(title, note)
            for title, note, values in zip((*names, "products"), notes, (read, paired, products), strict=True)
        )
        left.colour_bar = right.colour_bar = both.colour_bar = True
        return [left, "×", right, "=", both]

    def _tied(self, tap: Shape, channel: int, number: int) -> tuple[Floats, Floats]:
        """In each window, what the weight multiplies and the gradient there."""
        layer, (bank,) = self.layer, self.layer.banks
        read, paired = (
            self.figure.run.forward.stages[self.stage - 1].inputs,
            self.figure.gradients[self.stage],
        )
        read, paired = (paired, read) if self.is_transposed else (read, paired)
        source = layer.group_of(number) * layer.depth + channel
        padded = carried(bank.copying, layer.block.of(read)[[source]])[0, ..., 0].T
        return self._under(padded, tap), paired[:, 0].reshape(*bank.map, -1, order="F")[..., number]

    def _under(self, channel: Floats, tap: Shape) -> Floats:
        """The cell that lies under one filter cell, in each window."""
        return np.asarray(self.layer.banks[0].padded_windows.crop(channel).T[tap[::-1]].T)

    def _in_colour(self, filters: list[int], room: Room, some: str, weight: int | None) -> Grid:
        values = self.values[..., filters]
        shades = 0.5 + 0.5 * values / abs(values).max(axis=(0, 1, 2)).clip(1e-30)
        picture = Thumbnail(shades[:, :, 0], room)
        grid, plane = picture.grid, prod(self.shape[:2])
        grid.values, grid.rgb = rgb_values(shades.swapaxes(2, 3))[CELL], True
        self.part.pointed_at(grid, CELL % plane + table(filters)[CELL // plane] * (3 * plane))
        slots = places_among(filters, self.shape[-1])
        self.part.ring(grid, self.part.index % plane + slots[self.part.index // (3 * plane)] * plane)
        self._name(weight)
        peaks = abs(values).max(axis=(0, 1, 2))
        largest = " to ".join(number_text(float(end), 2) for end in (peaks.min(), peaks.max()))
        self.figure.scene.explain(
            "none", f"Grey is 0. Each filter is stretched to its largest weight: {largest}."
        )
        return picture.titled(
            "filters", ", ".join(filter(None, [self.notation.shape(self.shape), some, "in colour"]))
        )

    def _name(self, weight: int | None, *about: Value) -> None:
        part, cell = self.part, coordinates(self.part.index, self.shape, notation=self.notation)
        other = 1 if weight is None else ~part.index.equals(weight)
        part.say(
            strong(f"Layer {self.stage}, weight ", cell), *about, ". Click it to see its edges.", when=other
        )

    def _tensor(self, rows: Floats) -> Floats:
        (bank,) = self.layer.banks
        return bank.with_holes(rows)[:, : bank.width].T.reshape(self.shape, order="F")
