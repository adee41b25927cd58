"""From the shared setting to its numbers. Every limit is checked before anything is allocated."""

from dataclasses import dataclass
from math import prod

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Mask, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.filters import Filter
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.core.words import axis_name, shape_text
from lcnn_viz.settings.convolution import ConvolutionSetting
from lcnn_viz.settings.spots import INPUT, mask_of
from lcnn_viz.work.cache import CACHE

WEIGHTS = np.array([-3, -2, -1, 1, 2, 3])  # No 0, so every connection starts as an edge.


@dataclass(frozen=True, eq=False)
class Numbers:
    tensor: Floats
    holes: Mask | None  # The input's; they hold 0.
    filters: list[Filter]
    network: PartialNetwork


def checked_windows(setting: ConvolutionSetting) -> list[PowerTensor]:
    """Each filter's windows, if the setting is possible and within the limits."""
    geometry = []
    for number, (sizes, steps) in enumerate(zip(setting.filter, setting.stride, strict=True), 1):
        try:
            windows = PowerTensor(setting.shape, sizes, steps, setting.padding, setting.dilation)
        except InputError as error:
            raise InputError(f"Filter {number}: {error}" if len(setting.filter) > 1 else str(error)) from None
        padded = "" if windows.padded_shape == windows.shape else "padded "
        for limit, name, shape in (
            (limits.CELLS, f"{padded}input", windows.padded_shape),
            (limits.FILTER_CELLS, "filter", sizes),
        ):
            limit.check(
                prod(shape),
                f"The {name}, {shape_text(shape)} and longest on {axis_name(int(np.argmax(shape)))},",
            )
        geometry.append(windows)
    limits.SOP_NEURONS.check(sum(windows.size for windows in geometry), "The layer")
    limits.CONNECTIONS.check(
        sum(windows.size * prod(windows.filter_shape) for windows in geometry), "The layer"
    )
    return geometry


def numbers_of(setting: ConvolutionSetting) -> Numbers:
    filters = []
    for owner, windows in enumerate(checked_windows(setting), 1):
        skipped = mask_of(setting.skip, owner, windows.counts)
        if skipped is not None and skipped.all():
            raise InputError(f"Every window of filter {owner} is skipped. Keep at least one.")
        holes = mask_of(setting.holes, owner, windows.filter_shape)
        filters.append(
            Filter(_values(setting, owner), windows.stride, holes, None if skipped is None else ~skipped)
        )
    tensor, holes = _values(setting, INPUT), mask_of(setting.holes, INPUT, setting.shape)
    if holes is not None:
        tensor[holes] = 0
    network = PartialNetwork(
        setting.shape, filters, padding=setting.padding, dilation=setting.dilation, holes=holes
    )
    return Numbers(tensor, holes, filters, network)


def _values(setting: ConvolutionSetting, owner: int) -> Floats:
    if upload := setting.upload_of(owner):
        return setting.edited(owner, upload.values)
    recipe = setting.seed, owner, setting.shape_of(owner)  # Drawing them takes longer than convolving.
    seeded = CACHE.get(("seeded", recipe), lambda: seeded_values(*recipe).astype(np.int8))
    return setting.edited(owner, seeded)


def seeded_values(seed: int, owner: int, shape: Shape) -> np.ndarray[Shape, np.dtype[np.integer]]:
    """Small integers. Shared links depend on them, so this recipe and RandomState's stream never change."""
    random = np.random.RandomState([seed, owner])
    if owner == INPUT:
        return random.randint(0, 10, prod(shape), np.int32).reshape(shape, order="F")
    weights = WEIGHTS[random.randint(0, len(WEIGHTS), prod(shape), np.int32)]
    if weights.size > 1 and (weights == weights[::-1]).all():
        weights[-1] *= -1  # A symmetric filter would hide a flip.
    return weights.reshape(shape, order="F")
