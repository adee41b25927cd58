"""One window of a real network, as a setting for the Windows and Partial network lessons."""

from math import prod

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.explore.stages import Stages
from lcnn_viz.lessons.explore.sums import Sum
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.passes import Forward
from lcnn_viz.nn.separable import carried
from lcnn_viz.settings.fields import write_axes
from lcnn_viz.settings.link import Link
from lcnn_viz.settings.uploads import UPLOADS, Upload

MOST_WINDOWS = 5  # On each axis.


def convolution_at(stages: Stages, chosen: Neuron) -> nn.Convolution | None:
    """The convolution whose window the cell is made from, if there is one."""
    stage = stages.traced(chosen)[-1].stage
    layer = stages.layer(stage) if stage else None
    plain = isinstance(layer, nn.Convolution) and not layer.banks[1:] and layer.banks[0].placed.chosen is None
    return layer if plain and isinstance(layer, nn.Convolution) else None


def fits_whole(layer: nn.Convolution) -> bool:
    """Whether a link can spell out the window through every channel."""
    return prod(layer.banks[0].windows.extent) * layer.depth <= limits.LINK_CELLS


def window_link(page: str, layer: nn.Convolution, forward: Forward, own: Sum) -> Link:
    """The window, with as many neighbours as a link holds. A deep one is cut to its open channel."""
    (bank,), made = layer.banks, own.chain[-1]
    windows, which = bank.sliding, slice(None) if fits_whole(layer) else slice(own.open, own.open + 1)
    weights = own.edges.weights.reshape(*windows.filter_shape, -1, order="F")[..., which]
    maps = carried(bank.copying, layer.block.of(forward.stages[made.stage - 1].inputs)[own.maps[which, 1]])
    padded = np.stack([windows.pad(each[..., 0].T) for each in maps], axis=-1)
    at, counts = np.array(own.stages.cell(made)[:-1]) - 1, np.array(windows.counts)
    for most in range(MOST_WINDOWS, 0, -1):
        kept = np.minimum(most, counts)
        first = np.clip(at - kept // 2, 0, counts - kept)
        low = first * windows.stride
        around = padded[tuple(map(slice, low, low + (kept - 1) * windows.stride + windows.extent))]
        if around.size <= limits.LINK_CELLS:
            break
    else:
        raise InputError(f"This window spans more than the {limits.LINK_CELLS} cells that a link can hold.")
    deep = [1] if weights.shape[-1] > 1 else []
    data = tuple(Upload(_shortened(each if deep else each[..., 0])) for each in (around, weights))
    sizes = {"stride": windows.stride, "dilation": windows.dilation, "window": at - first + 1}
    parameters = {name: write_axes([*each, *deep]) for name, each in sizes.items()}
    return Link(page, {"data": UPLOADS.write(data), **parameters, "notation": own.stages.notation.name})


def _shortened(values: Floats) -> Floats:
    """To the seven digits that a float32 has."""
    return np.reshape([float(f"{each:.7g}") for each in values.flat], values.shape)
