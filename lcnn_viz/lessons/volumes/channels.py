"""Every channel of one volume, as a contact sheet, with the selected one enlarged."""

from math import ceil, sqrt

import numpy as np

from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.drawing.cnn.sheets import sheet
from lcnn_viz.drawing.grids import ravel
from lcnn_viz.drawing.photographs import GREY, OUTLINE, map_scale
from lcnn_viz.lessons.volumes.volumes import Activations
from lcnn_viz.player import CELL, Grid, Scale, Scene, strong, table, text

SENT_CELLS = 1_100_000  # A larger volume is thinned out before it goes to the browser, at a byte a cell.
SHEET_CELLS = 150_000
LEVELS = 255
ROOM = 22, 12


def channels_scene(volumes: Activations, volume: int, channel: int = 1, notation: Notation = PAPER) -> Scene:
    scene, shape = Scene("Channels", pace=600, notation=notation), volumes.stack.shapes[volume]
    made = volumes.stack.original(volume)  # Upsampled channels look just like these.
    whole = volumes.volume(made)
    every = ceil(sqrt(whole.size / SENT_CELLS))
    sent = whole[::every, ::every]
    rows, columns, depth = sent.shape
    scales = [map_scale(sent[..., z]) for z in range(depth)]
    low, high = np.array([(scale.low, scale.high) for scale in scales]).T
    levels = table(np.rint((sent - low) / (high - low) * LEVELS).clip(0, LEVELS).astype(np.uint8))
    grey = Scale(GREY, 0, LEVELS, legend=False)

    part = scene.part("slide", depth, "channels")  # Links have the article's word.
    thin = ceil(sqrt(sent.size / SHEET_CELLS))
    small = (ceil(rows / thin), ceil(columns / thin), depth)
    row, column, z = CELL.unravel(small)
    shades = levels[ravel([row * thin, column * thin, z], sent.shape)]
    title = f"Volume {volume}: {counted(depth, 'channel')}"
    every_one = sheet(title, small[:2], depth, ROOM, note=notation.shape(shape), values=shades, scale=grey)
    thinned = f", showing one row and column in {every}" if every > 1 else ""
    large = Grid(
        text("Channel ", part.index + notation.base),
        (rows, columns),
        note=shape_text(shape[:2]) + thinned,
        values=levels[CELL + part.index * (rows * columns)],
        scale=grey,
        ticks=False,
        zoom=ROOM[1] / max(rows, columns),
    )
    size = small[0] * small[1]
    part.pointed_at(every_one, z)
    part.box(every_one, part.index * size, part.index * size + (size - 1), OUTLINE)
    maker = text("what filter ", part.index + notation.base, f" of layer {made} makes")
    if made not in volumes.stack.convolutions:
        maker = text(
            f"that of volume {made - 1}, after {volumes.stack.layers[made - 1].title}"
            if made
            else "the input"
        )
    part.say(
        strong(
            "Channel ", part.index + notation.base, notation.pick(f" of {depth}", f" (of 0 to {depth - 1})")
        ),
        " is ",
        maker,
        ", upsampled." if made < volume else ".",
    )
    ends = (table(extreme(whole, axis=(0, 1)))[part.index] for extreme in (np.min, np.max))
    part.say("Its values run from ", next(ends), " to ", next(ends), ".")
    part.say(
        "The grey scale runs from ",
        table(low)[part.index],
        " or less (black) to ",
        table(high)[part.index],
        " or more (white).",
    )
    part.say("Click it to see it in the Stack view, with every cell.")
    scene.rows, scene.opens_on = [[every_one, large]], min(channel, depth) - 1
    return scene
