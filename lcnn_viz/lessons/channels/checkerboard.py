"""A photograph enlarged three ways. Stamps that overlap unevenly print a checkerboard."""

from dataclasses import replace
from math import ceil

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core.arrays import Floats
from lcnn_viz.drawing.grids import plural, ravel
from lcnn_viz.drawing.photographs import OUTLINE, picture_scale
from lcnn_viz.drawing.style import RISING
from lcnn_viz.lessons.channels.maps import cell_name, cells_of
from lcnn_viz.lessons.channels.settings import Checkerboard
from lcnn_viz.lessons.channels.small_layer import SmallLayer, through
from lcnn_viz.player import CELL, Grid, Scale, Scene, strong, table

SIDE = 40  # Of the photograph: so few pixels that each can be seen.
MAGNIFIED = (4, 8)


def enlarging(picture: Floats, size: int, stride: int) -> SmallLayer:
    """Equal weights that keep the average brightness, and padding that makes it `stride` times the size."""
    padding = max(0, ceil((size - stride) / 2))
    stamp = np.full((size, size, 1), (stride / size) ** 2)
    extra = 2 * padding + stride - size
    layer = nn.TransposedConvolution([stamp], size, stride, padding, bias=False, output_padding=extra)
    return SmallLayer(layer, picture[..., None])


def add_checkerboard(scene: Scene, setting: Checkerboard, picture: Floats) -> None:
    size, stride, shape = setting.stamp, setting.enlarge, scene.notation.without_channels.shape
    even = (size // stride + 1) * stride
    blur = nn.Convolution(
        [np.full((size, size, 1), size**-2)], padding="same", bias=False, padding_mode="replicate"
    )
    ways: dict[str, tuple[list[nn.Layer], float]] = {  # The layers, and their one weight.
        f"Filter {each}, stride {stride}": ([enlarging(picture, each, stride).layer], (stride / each) ** 2)
        for each in (size, even)
    }
    ways["Upsample, then convolve"] = [nn.Upsample(stride), blur], size**-2
    large = (*(n * stride for n in picture.shape), 1)
    grey = replace(picture_scale(picture), legend=False)

    part = cells_of(scene, "output", large)
    small = _photograph("Input", picture, grey, 0.6, note=shape(picture.shape))
    part.ring(
        small, ravel([along // stride for along in part.index.unravel(large[:2])], picture.shape), OUTLINE
    )
    row: list[Grid | list[Grid] | str] = [small, "→"]
    for title, (layers, weight) in ways.items():
        enlarged, flat = through(layers, np.stack([picture, np.ones_like(picture)])[..., None])[..., 0]
        counts = np.rint(flat / weight)
        whole, terms = _photograph(title, enlarged, grey, 1, note=shape(large[:2])), table(counts)
        scale = Scale(RISING, 0, counts.max(), legend=False)
        view = tuple(map(min, MAGNIFIED, large))
        close = Grid(
            "",
            large[:2],
            note="products per cell",
            view=view,
            values=terms[CELL],
            labels=terms[CELL],
            scale=scale,
        )
        for grid in (whole, close):
            part.pointed_at(grid)
            part.ring(grid, part.index, OUTLINE)
        value, count = table(enlarged.round(2))[part.index], terms[part.index]
        part.say(
            strong(title),
            ": cell ",
            cell_name(scene, part.index, large),
            " is ",
            value,
            ", from ",
            plural(count, "product"),
            ".",
        )
        row.append([whole, close])
    scene.rows, scene.plays = [row], False
    scene.opens_on = scene.notation.place(large[0] // 2 + large[1] // 2 * large[0], large)
    scene.explain(
        "none", "All the weights of a filter are equal, so any pattern comes from the overlaps alone."
    )


def _photograph(title: str, values: Floats, scale: Scale, share: float, note: str) -> Grid:
    zoom = 9 * share / max(values.shape)
    return Grid(
        title, values.shape, note=note, values=table(values)[CELL], scale=scale, ticks=False, zoom=zoom
    )
