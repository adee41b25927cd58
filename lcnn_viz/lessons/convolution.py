"""Start, and the three lessons on one convolution."""

from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.lessons.indices.scene import indices_scene
from lcnn_viz.lessons.lesson import Lesson, Switch, markdown_table
from lcnn_viz.lessons.network.scene import network_scene
from lcnn_viz.lessons.start.scene import start_scene
from lcnn_viz.lessons.windows.scene import windows_scene
from lcnn_viz.settings import Settings
from lcnn_viz.settings.numbers import checked_windows, numbers_of

EXAMPLES = {
    "Example 1": "shape=6,7&filter=2,3&stride=1,2",
    "Example 2": "shape=6,7&filter=2,3&stride=1,2&window=4,2",
    "Example 3": "shape=26,37,19,28&filter=3,4,5,2&stride=6,3,7,5&window=4,7,2,5",
}


def _window_notes(settings: Settings) -> str:
    windows = checked_windows(settings.convolution)[settings.active_filter]
    heading = "Axis", "Size + padding", "Filter's reach", "Stride", "Windows", "The filter…"
    rows = []
    for k, (room, reach, stride, count) in enumerate(
        zip(windows.padded_shape, windows.extent, windows.stride, windows.counts, strict=True)
    ):
        left = room - reach - (count - 1) * stride
        verdict = "slides" if count > 1 else "sums the whole axis" if reach == room else "stays put"
        verdict += f", and leaves {counted(left, 'cell')} over" if left else ""
        formula = f"⌊({room} − {reach}) / {stride}⌋ + 1 = **{count}**" if stride else "**1** (Remark 4)"
        size = f"{windows.shape[k]} + {sum(windows.padding[k])}"
        rows.append((k + 1, size, reach, stride, formula, verdict))
    key = (
        "The brackets ⌊ ⌋ round down (Claim 1). The reach is the filter's size, plus any gaps from dilation."
    )
    return f"### Why {shape_text(windows.counts)} windows?\n{markdown_table(heading, *rows)}\n\n{key}"


START = Lesson(
    "",
    "Every window of the input feeds one neuron, and all windows share the same weights.",
    lambda _: start_scene(numbers_of(Settings.from_query("shape=4,5&filter=2,2&seed=15").convolution)),
    groups=(),
)

WINDOWS = Lesson(
    "windows",
    "Each cell of the feature map is one window of the input, times the filter, added up.",
    lambda s: windows_scene(numbers_of(s.convolution), s.active_filter, s.view.view, s.view.show),
    switches=(
        Switch(
            "view",
            "View",
            {"slide": "Slide", "coverage": "Coverage", "power": "Power tensor", "columns": "Columns"},
        ),
        Switch(
            "show", "Cells show", {"values": "Values", "coordinates": "Coordinates", "indices": "Indices"}
        ),
    ),
    examples=EXAMPLES,
    notes=_window_notes,
)

INDICES = Lesson(
    "indices",
    "One formula gives every cell a number, or index: its place in a flat vector.",
    lambda s: indices_scene(
        numbers_of(s.convolution), s.active_filter, s.view.numbering, s.view.order, s.view.base
    ),
    switches=(
        Switch(
            "numbering",
            "What to number",
            {
                "cells": "Input",
                "padded": "Padded input",
                "windows": "Windows",
                "filter": "Filter",
                "sop": "sop neurons",
            },
        ),
        Switch("order", "Order", {"F": "Column-major", "C": "Row-major"}),
        Switch("base", "Count from", {1: "From 1", 0: "From 0"}),
    ),
    examples=EXAMPLES,
)

NETWORK = Lesson(
    "network",
    "Each window is one sum-of-products (sop) neuron. The matrix W holds every weight ω.",
    lambda s: network_scene(numbers_of(s.convolution), s.active_filter),
    examples=EXAMPLES,
)
