"""The shared setting's tables, with one row per axis, its lists of holes, and the box for pasting."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.words import counted
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.nn.pasting import EXAMPLE
from lcnn_viz.player.controls import Control, entry, note
from lcnn_viz.settings.convolution import ConvolutionSetting
from lcnn_viz.settings.fields import FLAG, TEXT, WHOLE, several
from lcnn_viz.settings.numbers import checked_windows
from lcnn_viz.settings.spots import INPUT, Spot, cell_spelling

LINE = "Paste a line of PyTorch"
TYPING = "Double-click a cell of the input or a filter to type over it."


@dataclass
class AxisControls:
    setting: ConvolutionSetting
    n: int  # The 0-based filter being edited.
    change: Callable[[ConvolutionSetting], Lesson]
    notation: Notation

    def sizes(self) -> Control:
        now, n = self.setting, self.n
        return self._table(
            self._column("Input size", now.shape, lambda new: {"shape": new}, bool(now.upload_of(INPUT))),
            self._column(
                "Filter size",
                now.filter[n],
                lambda new: {"filter": _with(now.filter, n, new)},
                bool(now.upload_of(n + 1)),
            ),
            self._column("Stride", now.stride[n], lambda new: {"stride": _with(now.stride, n, new)}),
        )

    def padding(self) -> Iterator[Control]:
        now, none = self.setting, ((0, 0),) * self.setting.rank
        same, pairs = now.padding == "same", none if isinstance(now.padding, str) else now.padding
        with suppress(InputError):  # The page reports it.
            pairs = checked_windows(now)[self.n].padding
        before, after = zip(*pairs, strict=True)
        why = "Pads so that there are ⌈size / stride⌉ windows on each axis."
        yield entry(
            '"Same" padding', FLAG, same, lambda on: self._changed(padding="same" if on else none), help=why
        )
        yield self._table(
            self._column(
                "Pad before", before, lambda new: {"padding": tuple(zip(new, after, strict=True))}, same
            ),
            self._column(
                "Pad after", after, lambda new: {"padding": tuple(zip(before, new, strict=True))}, same
            ),
            self._column("Dilation", now.dilation, lambda new: {"dilation": new}),
        )

    def holes(self) -> Iterator[Control]:
        yield self._spots("Holes in the input", "holes", INPUT, "1,1; 2,3")
        yield self._spots("Holes in the filter", "holes", self.n + 1, "1,2")
        yield self._spots("Windows to skip", "skip", self.n + 1, "2,*; 4,1")
        yield note("List cells with ; between them. * means all along that axis (Remarks 1 and 2).")

    def _changed(self, **changes: Any) -> Lesson:
        return self.change(replace(self.setting, **changes))

    def _column(
        self,
        heading: str,
        values: tuple[int, ...],
        changes: Callable[[Any], dict[str, Any]],
        fixed: bool = False,
    ) -> list[Control]:
        def box(k: int) -> Control:
            def change(new: int) -> Lesson:
                return self._changed(**changes(_with(values, k, new)))

            return entry(
                f"{heading}, {self.notation.axis(k, len(values))}", WHOLE, values[k], change, disabled=fixed
            )

        return [note(self.notation.worded(heading)), *map(box, self.notation.axes(len(values)))]

    def _table(self, *columns: list[Control]) -> Control:
        axes = [
            note(self.notation.pick("Axis", "Dim")),
            *(note(str(k + self.notation.base)) for k in range(self.setting.rank)),
        ]
        return Control("table", children=[cell for row in zip(axes, *columns, strict=True) for cell in row])

    def _spots(self, label: str, name: str, owner: int, example: str) -> Control:
        now, spots, spelling = self.setting, getattr(self.setting, name), cell_spelling(self.notation)

        def change(cells: tuple[tuple[int, ...], ...]) -> Lesson:
            shape = checked_windows(now)[self.n].counts if name == "skip" else now.shape_of(owner)
            for cell in cells:
                if not Spot(owner, cell).where(shape):
                    noun, size = "window" if name == "skip" else "cell", self.notation.shape(shape)
                    raise InputError(
                        f"There is no {noun} ({spelling.write(cell)}) in {size}. "
                        f"Give one coordinate per axis, counting from {self.notation.base}."
                    )
            others = (spot for spot in spots if spot.owner != owner)
            return self._changed(**{name: (*others, *(Spot(owner, cell) for cell in cells))})

        listed = tuple(spot.cell for spot in spots if spot.owner == owner)
        return entry(
            label,
            several(spelling, limits.EDITS),
            listed,
            change,
            placeholder=f"as in {example}",
            alters=(name,),
        )


def line_section(lesson: Lesson, paste: Callable[[str], tuple[Lesson, list[str]]]) -> Control:
    """A pasted line gives the changed lesson, and remarks on it."""

    def take(text: str) -> Lesson:
        if not text.strip():
            return lesson
        changed, remarks = paste(text)
        remarks += [f"That took away {words}." for words in lesson.losses_in(changed)]
        return changed.remarked(lesson.notation.worded(" ".join(remarks))) if remarks else changed

    return lesson.section(
        "Paste PyTorch", lambda: [entry(LINE, TEXT, "", take, placeholder=EXAMPLE)], name="pasted line"
    )


def on_waiting_cells(count: int) -> list[str]:
    """A remark on the typed cells that a pasted layer has no place for, if there are any."""
    remark = (
        f"It has no place for {counted(count, 'typed cell')}. Bring the old sizes back to see them again."
    )
    return [remark] if count else []


def _with(values: tuple[Any, ...], place: int, new: object) -> tuple[Any, ...]:
    return (*values[:place], new, *values[place + 1 :])
