"""The kernel of core/sliding.py, for a layer's maps as `Block.of` gives them."""

from functools import lru_cache
from math import prod
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.sliding import Sliding, WindowBlock
from lcnn_viz.core.windows import PowerTensor


@lru_cache(maxsize=256)
def kernel_for(settings: tuple[Any, ...], channels: int, examples: int) -> Sliding:
    """For the windows that have these settings. With their axes reversed, reading order is Lemma 2's."""
    return Sliding(PowerTensor(*(setting[::-1] for setting in settings)), channels, examples)


@lru_cache(maxsize=256)
def all_windows(settings: tuple[Any, ...], channels: int, examples: int) -> WindowBlock:
    """The same windows as one block."""
    windows = PowerTensor(*(setting[::-1] for setting in settings))
    return WindowBlock(windows, tuple(slice(0, count) for count in windows.counts), channels, examples)


def check_unfolding(windows: PowerTensor, channels: int) -> None:
    """A few windows can call for vast padding, or each read a great many cells."""
    if windows.padded_shape != windows.shape:
        limits.CELLS.check(prod(windows.padded_shape), "The padded input")
    row = channels * prod(windows.filter_shape) * prod(windows.counts[:-1])
    limits.CONNECTIONS.check(row, "One row of its windows")
