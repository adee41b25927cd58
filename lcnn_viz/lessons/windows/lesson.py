"""Windows: where the filter stops, and the sum that it makes there."""

from dataclasses import dataclass
from typing import ClassVar

from lcnn_viz.core.words import counted
from lcnn_viz.lessons.convolution.in_space import LessonInSpace
from lcnn_viz.lessons.lesson import markdown_table
from lcnn_viz.lessons.windows.scene import windows_scene
from lcnn_viz.player import Scene
from lcnn_viz.settings.fields import labelled
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.link import group
from lcnn_viz.settings.numbers import checked_windows
from lcnn_viz.work.jobs import Job

VIEWS = {
    "slide": "Slide",
    "space": "In space",
    "coverage": "Coverage",
    "power": "Power tensor",
    "columns": "Columns",
}
LABELS = {"values": "Values", "coordinates": "Coordinates", "indices": "Indices"}


@dataclass(frozen=True, kw_only=True)
class WindowsView(Group):
    view: str = setting("slide", labelled(VIEWS), "View")
    show: str = setting("values", labelled(LABELS), "Cells show")


@dataclass(frozen=True, kw_only=True)
class Windows(LessonInSpace):
    slug: ClassVar = "windows"
    title: ClassVar = "Windows"
    lead: ClassVar = "A window times the filter, added up, is one cell of the feature map."
    switches: ClassVar = ("view", "show")

    windows: WindowsView = group(WindowsView())

    @property
    def is_in_space(self) -> bool:
        return self.windows.view == "space"

    def scene(self) -> Job[Scene]:
        view = self.windows
        return self.drawn(
            lambda numbers: windows_scene(
                numbers, self.active_filter, view.view, view.show, self.notation, self.unrolling.unrolled
            )
        )

    def notes(self) -> str:
        windows, notation = checked_windows(self.convolution)[self.active_filter], self.notation
        heading = "{Axis|Dim}", "Size + padding", "Filter's reach", "Stride", "Windows", "The filter…"
        rows = []
        for k, (room, reach, stride, count) in enumerate(
            zip(windows.padded_shape, windows.extent, windows.stride, windows.counts, strict=True)
        ):
            left = room - reach - (count - 1) * stride
            verdict = "slides" if count > 1 else "sums the whole axis" if reach == room else "stays put"
            verdict += f", and leaves {counted(left, 'cell')} over" if left else ""
            formula = f"⌊({room} − {reach}) / {stride}⌋ + 1 = **{count}**" if stride else "**1** (Remark 4)"
            size = f"{windows.shape[k]} + {sum(windows.padding[k])}"
            rows.append((size, reach, stride, formula, verdict))
        key = "The brackets ⌊ ⌋ round down (Claim 1). "
        key += "The reach is the filter's size, plus any gaps from dilation."
        table = markdown_table(
            heading, *((k, *row) for k, row in enumerate(notation.arranged(rows), notation.base))
        )
        return f"### Why {notation.shape(windows.counts)} windows?\n{table}\n\n{key}\n\n{super().notes()}"
