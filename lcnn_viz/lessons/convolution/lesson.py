"""A lesson on the shared setting: its examples, its sidebar and its edits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import ClassVar, Self

from lcnn_viz.core import limits
from lcnn_viz.lessons.convolution.controls import TYPING, AxisControls, line_section
from lcnn_viz.lessons.convolution.pytorch import pasted, pytorch_note
from lcnn_viz.lessons.convolution.results import convolution_results
from lcnn_viz.lessons.downloads import downloads
from lcnn_viz.lessons.lesson import Event, Lesson
from lcnn_viz.lessons.own_data import Slot, own_data
from lcnn_viz.lessons.results import Results
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, button, entry, note, row, switch
from lcnn_viz.settings.convolution import ConvolutionSetting
from lcnn_viz.settings.fields import labelled, whole
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.link import group
from lcnn_viz.settings.numbers import Numbers, checked_windows, numbers_of
from lcnn_viz.settings.spots import OWNERS
from lcnn_viz.settings.uploads import Upload
from lcnn_viz.work.jobs import Job, Progress

EXAMPLES = {
    "Example 1": "shape=6,7&filter=2,3&stride=1,2",
    "Example 2": "shape=6,7&filter=2,3&stride=1,2&window=4,2",
    "Example 3": "shape=26,37,19,28&filter=3,4,5,2&stride=6,3,7,5&window=4,7,2,5",
}

HEAVY_CELLS = 1_000_000  # A larger scene waits for its turn.


@dataclass(frozen=True, kw_only=True)
class ActiveFilter(Group):
    active: int = setting(1, whole(1, limits.FILTERS.most))  # The filter being edited and shown.


@dataclass(frozen=True, kw_only=True)
class ConvolutionLesson(Lesson):
    examples: ClassVar = EXAMPLES

    convolution: ConvolutionSetting = group(ConvolutionSetting())
    focus: ActiveFilter = group(ActiveFilter())
    spare: ConvolutionSetting = group(
        ConvolutionSetting(), linked=False
    )  # Remembers the axes and filters taken away.

    @property
    def active_filter(self) -> int:
        """0-based."""
        return min(self.focus.active, len(self.convolution.filter)) - 1

    @property
    def subject(self) -> str:
        return str(self.convolution.shapes)

    def drawn(self, draw: Callable[[Numbers], Scene]) -> Job[Scene]:
        with self.notation.in_refusals(self.convolution.rank):
            checked_windows(self.convolution)
        if prod(self.convolution.shape) > HEAVY_CELLS:
            yield Progress(0, "Convolving")
        return draw(numbers_of(self.convolution))

    def notes(self) -> str:
        return pytorch_note(numbers_of(self.convolution).network)

    def sidebar(self) -> Iterator[Control]:
        yield self.example_buttons()
        yield from self.convolution_controls()
        yield downloads(self, self.results)

    def convolution_controls(self) -> Iterator[Control]:
        now, count = self.convolution, len(self.convolution.filter)
        ranks, counts = whole(1, limits.RANK.most), whole(1, limits.FILTERS.most)
        yield row(
            entry("Axes", ranks, now.rank, lambda rank: self.resized(rank, count), disabled=any(now.uploads)),
            entry("Filters", counts, count, lambda new: self.resized(now.rank, new).changed(active=new)),
        )
        if count > 1:
            filters = labelled({n: self.notation.pick(f"F{n}", str(n - 1)) for n in range(1, count + 1)})
            yield switch(
                "Filter to edit",
                filters,
                self.active_filter + 1,
                self.setter("active", pin=None),
                titled=True,
            )
        axes = AxisControls(now, self.active_filter, self.with_convolution, self.notation)
        yield axes.sizes()
        yield self.section("Padding and dilation", axes.padding, name="padding and dilation")
        yield self.section("Holes and skipped windows", axes.holes, name="holes and windows")
        yield self.section("Values", self.value_controls, name="value settings")
        yield line_section(self, self._pasted)
        yield from own_data(self, self.slots())

    def _pasted(self, text: str) -> tuple[Self, list[str]]:
        setting, remarks = pasted(text, self.convolution)
        return self.with_convolution(setting), remarks

    def value_controls(self) -> Iterator[Control]:
        untouched = self.convolution.untouched()
        yield self.control("seed")
        yield note(self.notation.worded(f"{TYPING} An x makes a hole."))
        yield button(
            "Reset values",
            lambda: self.with_convolution(untouched),
            disabled=untouched == self.convolution,
            alters=("edits", "holes", "skip"),
        )

    def with_convolution(self, convolution: ConvolutionSetting) -> Self:
        return self.changed(convolution=convolution)

    def resized(self, rank: int, count: int) -> Self:
        now, spare = self.convolution, self.spare
        spare = now.resized(max(now.rank, spare.rank), max(len(now.filter), len(spare.filter)), spare)
        return self.with_convolution(now.resized(rank, count, spare)).changed(spare=spare)

    def example(self, query: str) -> Self:
        example = super().example(query)
        return example.changed(spare=example.convolution)

    def slots(self) -> list[Slot]:
        def use(owner: int, upload: Upload | None) -> Lesson:
            return self.with_convolution(self.convolution.with_upload(owner, upload))

        labels = [
            "Input",
            *(f"Filter F{n + self.notation.base}" for n in range(len(self.convolution.filter))),
        ]
        return [Slot(label, self.convolution.upload_of(n), partial(use, n)) for n, label in enumerate(labels)]

    def results(self) -> Results:
        numbers = numbers_of(self.convolution)
        return convolution_results(numbers.tensor, numbers.network, self.notation)

    def on_edit(self, event: Event) -> Self:
        owner, now = OWNERS.index(event["name"]), self.convolution
        if owner > len(now.filter):  # It was taken away while the student typed.
            return self
        return self.with_convolution(
            now.with_typed(owner, now.shape_of(owner), event["index"], event["text"])
        )
