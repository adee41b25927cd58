"""Rank 1: a tensor that is too long for its numbers, as lines over a time axis that can be zoomed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.drawing.grids import COLUMNS
from lcnn_viz.player import CELL, Expr, Scale, table
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.ranks import THINNING, Lines, Timeline

SHORTEST = 250  # Points that fit the narrowest panel, so a line of no more is not thinned further.
GUTTER = 2.3  # In ems.


def is_signal(sizes: Sequence[int]) -> bool:
    """Whether maps of these sizes have one axis, and more cells than can show their numbers."""
    return len(sizes) == 1 and sizes[0] > COLUMNS


def thinned(signals: NDArray[Any]) -> NDArray[Any]:
    """A quarter as long: of every 8 cells the lowest and the highest, in their order. So no peak is lost.

    >>> thinned(np.array([0, 0, 9, 0, 0, -4, 0, 0, 1, 2])[:, None]).ravel().tolist()
    [9, -4, 1, 2]
    """
    block = 2 * THINNING
    padded = np.pad(signals.T, ((0, 0), (0, -len(signals) % block)), mode="edge")
    blocks = padded.reshape(len(padded), -1, block)
    low, high = blocks.argmin(axis=2), blocks.argmax(axis=2)
    in_order = np.stack([np.minimum(low, high), np.maximum(low, high)], axis=2)
    return np.take_along_axis(blocks, in_order, axis=2).reshape(len(padded), -1).T


def thinner_copies(signals: NDArray[Any]) -> list[Expr]:
    """Of length × channels, each thinned from the one before. They are expressions of CELL."""
    copies = []
    while len(signals) > SHORTEST:
        signals = thinned(signals)
        copies.append(table(signals)[CELL])
    return copies


def lines(
    title: Value,
    signals: NDArray[Any],
    room: tuple[float, float],
    timeline: Timeline | None = None,
    **more: Any,
) -> Lines:
    """`signals` is length × channels. It spans the timeline, unless `more` has its start and its step."""
    timeline = timeline or Timeline(len(signals))
    usual: dict[str, Any] = {
        "values": table(signals)[CELL],
        "step": timeline.length / len(signals),
        "gutter": GUTTER,
    }
    return Lines(
        title, signals.shape, thinned=thinner_copies(signals), room=room, timeline=timeline, **(usual | more)
    )


def shade(panel: Lines, heat: NDArray[Any], scale: Scale) -> None:
    """Colour the background by a value for each moment."""
    panel.shades, panel.shade_scale = [table(heat)[CELL], *thinner_copies(heat[:, None])], scale
