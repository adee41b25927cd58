"""What padding holds: zeros, or copies of the input's own cells."""

import numpy as np

from lcnn_viz.core.arrays import Ints
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.windows import PADDING_CELL

PADDING_MODES = ("zeros", "reflect", "replicate", "circular")


def copied_positions(length: int, before: int, after: int, mode: str) -> Ints:
    """For each position of one padded axis, the 0-based position that it copies. A negative amount crops.

    >>> [copied_positions(3, 2, 1, mode).tolist() for mode in PADDING_MODES]
    [[-1, -1, 0, 1, 2, -1], [2, 1, 0, 1, 2, 1], [0, 0, 0, 1, 2, 2], [1, 2, 0, 1, 2, 0]]
    """
    positions, last = np.arange(-before, length + after), length - 1
    match mode:
        case "zeros":
            return np.where((positions >= 0) & (positions <= last), positions, PADDING_CELL)
        case "reflect":
            return last - abs(positions % max(2 * last, 1) - last)
        case "replicate":
            return positions.clip(0, last)
        case "circular":
            return positions % length
    raise InputError(f"The padding mode is {mode!r:.40}. Use one of: {', '.join(PADDING_MODES)}.")
