"""The standard way to convolve: slide the windows, and multiply each by the filter (Definition 11)."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from operator import index
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.filters import Filters, PlacedFilter, place
from lcnn_viz.core.sliding import slide, windows_of
from lcnn_viz.core.windows import Padding, PerAxis


def feature_maps(
    tensor: ArrayLike, filters: Filters, stride: PerAxis = 1, padding: Padding = 0, dilation: PerAxis = 1
) -> list[Floats]:
    """One feature map per filter. A filter with chosen windows gives a vector of those, in Lemma 2's order.

    >>> feature_maps([[1, 2, 3], [4, 5, 6], [7, 8, 9]], [[[1, 2], [3, 4]]])[0]
    array([[37., 47.],
           [67., 77.]])
    """
    tensor = as_tensor(tensor)
    with suppress(InputError, TypeError):  # Whatever is not a plain bank is checked filter by filter.
        bank = _as_bank(filters)
        windows = windows_of(tensor.shape, bank.shape[1:], *map(_hashable, (stride, padding, dilation)))
        return list(slide(tensor, windows, bank))
    placed = place(tensor.shape, filters, stride, padding, dilation)
    return [
        whole if each.chosen is None else whole.ravel(order="F")[each.kept]
        for each, whole in zip(placed, whole_maps(tensor, placed), strict=True)
    ]


def _as_bank(filters: Any) -> Floats:
    """Plain arrays of one shape, stacked. They share their windows, and one check."""
    is_list = isinstance(filters, list) and all(type(each) is np.ndarray for each in filters)
    if not is_list and type(filters) is not np.ndarray:
        raise TypeError
    return as_tensor(filters)


def _hashable(setting: Any) -> Any:
    """`index` refuses 2.0, which a cache would take for 2."""
    if isinstance(setting, list | tuple):
        return tuple(map(_hashable, setting))
    return setting if isinstance(setting, str) else index(setting)


def whole_maps(tensor: Floats, placed: Sequence[PlacedFilter]) -> list[Floats]:
    """Each filter's value on every window, chosen or not. Neighbours with equal windows slide together."""
    maps: list[Floats] = []
    for windows, alike in groupby(placed, key=lambda each: each.windows):
        maps.extend(slide(tensor, windows, np.array([each.values for each in alike])))
    return maps
