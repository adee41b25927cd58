"""Five convolutions on the same channels: which blocks of W each keeps, and what each costs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.errors import InputError
from lcnn_viz.drawing.style import QUIET
from lcnn_viz.lessons.channels.edges import by_channel, explain_edges, filters_panel, packed
from lcnn_viz.lessons.channels.maps import maps
from lcnn_viz.lessons.channels.matrix import Blocks
from lcnn_viz.lessons.channels.settings import KINDS, Groups
from lcnn_viz.lessons.channels.small_layer import SmallLayer
from lcnn_viz.lessons.channels.sums import LayerPanels, padded_panel
from lcnn_viz.lessons.lesson import markdown_table
from lcnn_viz.player import CELL, Grid, Scale, Scene, span, table

HEIGHT, WIDTH = 9, 17  # The room for the filters and for the matrices, in the scene's cells.
READABLE = 0.7  # The least zoom for a filter's numbers.
LAB = 256, 14, 3  # The channels, side and filter size of a layer deep in a real network.


def add_groups(scene: Scene, setting: Groups) -> None:
    layers = setting.layers()

    def across(tensor: Floats) -> int:
        return min(tensor.shape[-1], 4 if setting.rank < 3 else 2)

    flow: list[Grid | str] = [before := padded_panel("Input", layers[0], across=across(layers[0].x))]
    weights, matrices, owner = [], [], 1
    for small in layers:
        is_last = small is layers[-1]
        title = "" if len(layers) == 1 else "1×1" if is_last else "Depthwise"
        filters = _filters_panel(small, title)
        noun = "Output" if is_last else "Between"
        output = maps(noun, small.y, small.rank, across=across(small.y), secret=is_last, ticks=False)
        panels = LayerPanels(scene, small, before, filters, output)
        blocks = Blocks(scene, "Wᵀ", small, note=title.lower() or "outputs down, inputs across")
        part = panels.add_outputs(noun)
        if not is_last:
            part.say("The depthwise layer keeps the channels apart. The 1×1 layer then mixes them.")
        part.pointed_at(blocks.grid, blocks.output)
        blocks.select_row(part, part.index)
        if small is layers[0]:
            part = panels.add_inputs()
            blocks.select_column(part, part.index)
        panels.add_weights(owner)
        flow += ["→", before := output]
        weights.append(filters)
        matrices.append(blocks.grid)
        owner += small.count
    room = WIDTH * 0.65 if len(weights) > 1 else WIDTH
    for each in matrices:
        each.zoom = min(1, HEIGHT / each.height, room / sum(other.width for other in matrices))
    scene.rows = [flow, [*weights, *matrices, _costs_panel(scene, setting)]]
    explain_edges(scene, layers[0])
    scene.explain("none", "Between two groups there is no weight, and so no block.")


def _filters_panel(small: SmallLayer, title: str) -> Grid:
    """Laid out like the blocks of Wᵀ beside them. If that makes them too small, the gaps are closed."""

    def zoomed(grid: Grid) -> Grid:
        grid.zoom = min(1, HEIGHT / max(grid.height, grid.width / 2))
        return grid

    like_blocks = [(channel, m) for m, channel in by_channel(small)]
    grid = zoomed(filters_panel(small, title, like_blocks, slice_prefix=None, note="a row each"))
    if grid.zoom >= READABLE:
        return grid
    others = (zoomed(filters_panel(small, title, packed(small, n))) for n in range(1, small.count + 1))
    return max(grid, *others, key=lambda each: each.zoom)


def lab_note(groups: int = 32) -> str:
    """The same five at a real size, where the savings are far larger."""
    channels, side, size = LAB
    kinds = [[(size, 1)], [(1, 1)], [(size, groups)], [(size, channels)], [(size, channels), (1, 1)]]
    rows = []
    for name, kind in zip(KINDS.values(), kinds, strict=True):
        layers = [nn.Convolution(channels, f, padding="same", bias=False, groups=g) for f, g in kind]
        for layer in layers:
            layer.attach(((side, side),) * channels)
        rows.append((name, *_cost(layers)))
    return (
        f"### At a real size\n{channels} channels of {side}×{side}, in and out, with {size}×{size} filters "
        f"and no bias. Grouped has {groups} groups.\n\n"
        + markdown_table(("Convolution", "Parameters:", "Multiply-adds:"), *rows)
    )


def _cost(layers: Sequence[nn.Layer]) -> tuple[str, str]:
    parameters = sum(layer.parameter_count for layer in layers)
    return f"{parameters:,}", f"{sum(layer.multiply_adds for layer in layers):,}"


def costs(setting: Groups) -> list[tuple[str, str, str]]:
    """Each kind's name, parameters and multiply-adds. A kind that these settings rule out has dashes."""
    rows, plain = [], setting.untouched()
    for kind, name in KINDS.items():
        try:
            rows.append((name, *_cost([each.layer for each in replace(plain, kind=kind).layers()])))
        except InputError:
            rows.append((name, "–", "–"))
    return rows


def _costs_panel(scene: Scene, setting: Groups) -> Grid:
    cells = np.array([("", "parameters", "multiply-adds"), *costs(setting)])
    grid = Grid(
        "What each costs",
        cells.shape,
        values=table([0]),
        labels=table(cells)[CELL],
        scale=Scale(QUIET, 0, 1, legend=False),
        aspect=3.5,
        zoom=1.1,
        ticks=False,
    )
    scene.always.fill(grid, span(3) * len(cells) + 1 + list(KINDS).index(setting.kind))
    return grid
