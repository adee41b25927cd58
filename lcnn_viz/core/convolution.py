"""The standard way to convolve: slide the windows, and multiply each by the filter (Definition 11)."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from operator import index
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats, Shape, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.filters import Filters, PlacedFilter, place
from lcnn_viz.core.long_runs import WindowByWindow, in_place, suits_in_place, suits_window_by_window
from lcnn_viz.core.sliding import Sliding
from lcnn_viz.core.windows import Padding, PerAxis, PowerTensor

Way = Callable[[Floats, Floats], Floats]  # From a tensor and a bank of filters to their maps.


def feature_maps(
    tensor: ArrayLike, filters: Filters, stride: PerAxis = 1, padding: Padding = 0, dilation: PerAxis = 1
) -> list[Floats]:
    """One feature map per filter. A filter with chosen windows gives a vector of those, in Lemma 2's order.

    >>> feature_maps([[1, 2, 3], [4, 5, 6], [7, 8, 9]], [[[1, 2], [3, 4]]])[0]
    array([[37., 47.],
           [67., 77.]])
    """
    tensor = as_tensor(tensor)
    try:
        bank = _as_bank(filters)
        way = _way(tensor.shape, bank.shape, _hashable(stride), _hashable(padding), _hashable(dilation))
        return list(way(tensor, bank))
    except (InputError, TypeError):
        pass  # Whatever is not a plain bank is checked filter by filter.
    placed = place(tensor.shape, filters, stride, padding, dilation)
    return [
        whole if each.chosen is None else each.sops_of(whole)
        for each, whole in zip(placed, whole_maps(tensor, placed), strict=True)
    ]


def _as_bank(filters: Any) -> Floats:
    """Plain arrays of one shape, stacked. They share their windows, and one check."""
    if type(filters) is np.ndarray or (type(filters) is list and set(map(type, filters)) == {np.ndarray}):
        return as_tensor(filters)
    raise TypeError


@lru_cache(maxsize=128)  # On a small input, checking the sizes takes longer than the sums.
def _way(shape: Shape, bank_shape: Shape, stride: PerAxis, padding: Padding, dilation: PerAxis) -> Way:
    return way_for(PowerTensor(shape, bank_shape[1:], stride, padding, dilation), bank_shape[0])


def _hashable(setting: Any) -> Any:
    """`index` refuses 2.0, which a cache would take for 2."""
    if isinstance(setting, (list, tuple)):
        return tuple([each if type(each) is int else _hashable(each) for each in setting])
    return setting if isinstance(setting, str) else index(setting)


def whole_maps(tensor: Floats, placed: Sequence[PlacedFilter]) -> list[Floats]:
    """Each filter's value on every window, chosen or not. Neighbours with equal windows slide together."""
    maps: list[Floats] = []
    for windows, alike in groupby(placed, key=lambda each: each.windows):
        bank = np.array([each.values for each in alike])
        maps.extend(way_for(windows, len(bank))(tensor, bank))
    return maps


def way_for(windows: PowerTensor, filters: int) -> Way:
    """The kernel, or the shortcut that suits these sizes."""
    if suits_in_place(windows, filters):
        return lambda tensor, bank: in_place(np.asarray(tensor, float), windows, bank)
    kernel = WindowByWindow(windows) if suits_window_by_window(windows) else Sliding(windows)

    def slide(tensor: Floats, bank: Floats) -> Floats:
        sums = kernel.forward(np.asarray(tensor, float)[None, ..., None], bank.reshape(1, filters, -1))
        return sums.reshape(filters, *windows.counts)

    return slide
