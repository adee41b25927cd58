"""A scan through an edge filter along each of its three axes, all seen in cuts through one cell."""

from functools import reduce

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.convolution import feature_maps
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.words import factor_text, number_text
from lcnn_viz.data import scans
from lcnn_viz.drawing.grids import clipped, coordinates, ravel
from lcnn_viz.drawing.photographs import GREY, OUTLINE, TWO_SIGNS, rgb_values
from lcnn_viz.drawing.scans import Cutting
from lcnn_viz.lessons.picture.recordings import Scan
from lcnn_viz.player import Address, Scale, Scene, result, strong, table, text
from lcnn_viz.work.cache import CACHE

ROOM = 22.0, 8.0
TINTS = ("#e0786c", "#28b08c")  # Of grey and white matter.
BRAIN_AXES = ("downwards", "backwards", "to the right")
SIDES = np.array([1, 2, 1]) / 4


def edge_filter(axis: int) -> Floats:
    """Sobel's, 3×3×3: a weighted mean of the nine cells after the middle, less that of the nine before it.

    >>> (16 * edge_filter(0)[2]).tolist()
    [[1.0, 2.0, 1.0], [2.0, 4.0, 2.0], [1.0, 2.0, 1.0]]
    """
    return np.asarray(reduce(np.multiply.outer, [[-1, 0, 1] if k == axis else SIDES for k in range(3)]))


def edge_maps(volume: Floats) -> list[Floats]:
    """Padded with 0, so each has the scan's shape. Any further axes have a filter of one cell."""
    further = volume.ndim - 3
    filters = [edge_filter(axis).reshape(3, 3, 3, *[1] * further) for axis in range(3)]
    return feature_maps(volume, filters, padding=(1, 1, 1, *[0] * further))


def scan_scene(settings: Scan, chosen: Shape, notation: Notation) -> Scene:
    """`chosen` counts from 0. Without one, the cuts pass through the middle."""
    volume, shape = settings.values, settings.values.shape
    maps, strong_edge, low, high = CACHE.get(("edges", settings.scan), lambda: _measured(volume))
    cutting = Cutting((*shape, 1), ROOM, chosen, spacing=settings.spacing, side=512, notation=notation)
    scene = Scene("Scan", plays=False, pace=400, scrolling=0.8, notation=notation, asks=("cell",))
    part = scene.part("cell", volume.size, "cells", address := Address(shape, notation=notation))
    through = int(np.ravel_multi_index(cutting.through, shape, order="F"))
    scene.opens_on = scene.kinds["cell"].rests_on = address.place(through)

    brightness, *edges = (cutting.pixels(each[..., None]) for each in (volume, *maps))
    lookups = [table(each) for each in (brightness, *edges)]
    title = "Your scan" if settings.upload else "Brain"
    scan = cutting.grid(
        f"{title}, {notation.shape(shape)}", pixels=lookups[0], scale=Scale(GREY, low, high, False)
    )
    if settings.tissue and not settings.upload:
        scan.pixels, scan.rgb = (
            rgb_values(_tinted(brightness, cutting.pixels(scans.tissue()[..., None]))),
            True,
        )
        for tissue, tint in zip(scans.TISSUES[1:], TINTS, strict=True):
            scene.explain("fill", tissue, tint)
    else:
        scene.explain_scale(Scale(GREY, low, high), "scan")
    scale, panels = Scale(TWO_SIGNS, -strong_edge, strong_edge, legend=False), [scan]
    scene.explain_scale(scale, "maps")
    order = [k for k in notation.axes(len(shape)) if k < 3]
    for k in order:
        way = "" if settings.upload else f", {BRAIN_AXES[k]}"
        title = f"Edge filter along {notation.axis(k, len(shape))}{way}"
        panels.append(cutting.grid(title, pixels=lookups[1 + k], scale=scale))

    at = part.index.unravel(shape)
    first, last = (
        ravel([clipped(at[k] + by * (k < 3), n - 1) for k, n in enumerate(shape)], shape) for by in (-1, 1)
    )
    part.box(scan, first, last, OUTLINE)
    scene.explain("ring", "the window, 3×3×3", OUTLINE)
    for panel in panels:
        part.pointed_at(panel)
    for panel in panels[1:]:
        part.box(panel, part.index, part.index)

    name, pixel = strong("Cell ", coordinates(part.index, shape, notation=notation)), cutting.pixel(at)
    is_chosen, is_shown = part.index.equals(through), (pixel >= 0) & (not cutting.is_thinned)
    slopes = [
        each
        for k in order
        for each in (f" Along {notation.axis(k, len(shape))}: ", result(lookups[1 + k][pixel]))
    ]
    part.say(name, text(" is ", lookups[0][pixel], "."), when=~is_chosen & is_shown)
    part.say(*slopes, when=~is_chosen & is_shown)
    part.say(name, when=~is_chosen & ~is_shown)
    part.say("Click, or drag, to move the cuts there.", when=~is_chosen)
    part.say(
        name,
        f" is {number_text(float(volume[cutting.through]))}. Click or drag in any cut to move them all.",
        when=is_chosen,
    )
    for k in order:
        before, after = (factor_text(each) for each in _sides(volume, cutting.through, k))
        working = f"9 cells after it − 9 before, as means: {after} − {before} = "
        value = result(float(maps[k][cutting.through]))
        part.say(f"Along {notation.axis(k, len(shape))}: {working}", value, when=is_chosen)
    if cutting.is_thinned:
        scene.explain("none", f"thinned to {cutting.side} cells a side, keeping the peaks")
    scene.rows = [panels[:2], panels[2:]]
    return scene


def _measured(volume: Floats) -> tuple[list[Floats], float, float, float]:
    """The maps, and scales that hold still as the cuts move: a strong edge, and the scan's least and most."""
    maps, low, high = edge_maps(volume), float(volume.min()), float(volume.max())
    for each in maps:
        each[abs(each) < 1e-14 * max(-low, high)] = 0  # Terms that cancel leave a rounding error.
    sample = abs(np.concatenate([each.ravel("K")[:: each.size // 20_000 | 1] for each in maps]))
    strong_edge = float(np.quantile(sample, 0.995)) or float(sample.max()) or 1
    return maps, strong_edge, low, high if high > low else low + 1


def _sides(volume: Floats, cell: Shape, axis: int) -> tuple[float, float]:
    """The weighted means of the window's first layer of cells along an axis, and of its last."""
    around: tuple[slice | int, ...] = (*(slice(max(at - 1, 0), at + 2) for at in cell[:3]), *cell[3:])
    inside = volume[around]
    window = np.pad(
        inside, [(int(at == 0), int(at == n - 1)) for at, n in zip(cell[:3], volume.shape, strict=False)]
    )
    before, _, after = np.moveaxis(window, axis, 0) @ SIDES @ SIDES
    return float(before), float(after)


def _tinted(brightness: Floats, tissue: Floats) -> Floats:
    colours = np.array([list(bytes.fromhex(each[1:])) for each in ("#000000", *TINTS)]) / 255
    cover = 0.55 * (tissue[:, None] > 0)
    return np.asarray((1 - cover) * brightness[:, None] + cover * colours[tissue.astype(int)])
