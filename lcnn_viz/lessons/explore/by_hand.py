"""One window of a real network, as a setting for the Windows and Partial network lessons."""

from math import prod

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.lessons.explore.exploring import Exploring
from lcnn_viz.lessons.explore.sums import Sum
from lcnn_viz.nn.edges import Neuron, passes_on, source_of
from lcnn_viz.nn.separable import carried
from lcnn_viz.settings.fields import write_axes
from lcnn_viz.settings.link import Link
from lcnn_viz.settings.spots import ANY, SPOTS, Spot
from lcnn_viz.settings.uploads import UPLOADS, Upload
from lcnn_viz.work.jobs import finish

MOST_WINDOWS = 5  # On each axis.


def what_opens(layer: nn.Convolution) -> str:
    if not _fits_whole(layer):
        return "Its window in the channel on show, which makes that channel's subtotal."
    return (
        "Its window. The bias is the one weight on a last channel of ones." if layer.biased else "Its window."
    )


def window_link(lesson: Exploring, page: str, layer: nn.Convolution, chosen: Neuron) -> Link:
    """The window, with as many neighbours as a link holds. A deep one is cut to its open channel."""
    figure, (bank,), parameters = finish(lesson.changed(direction="forward").figure()), layer.banks, {}
    made, windows = chosen, bank.padded_windows
    while passes_on(figure.stages.layer(made.stage)):
        made = source_of(figure.stages.network, made)
    stage, number = figure.run.forward.stages[made.stage - 1], figure.stages.channel_of(made)
    opened = Sum(figure, made, lesson.viewpoint.through).open
    which = slice(None) if _fits_whole(layer) else slice(opened, opened + 1)
    weights = layer.as_filters(stage.weights)[number].reshape(*windows.filter_shape, -1)[..., which]
    inputs = layer.block.of(stage.inputs)[layer.window(made.number).maps[which]]
    padded = np.stack([windows.pad(each[..., 0].T) for each in carried(bank.copying, inputs)], axis=-1)
    if _fits_whole(layer) and (biases := layer.biases(stage.weights)) is not None:
        padded, weights, parameters["holes"] = _with_bias(padded, weights, float(biases[number]))
    around, at = _around(padded, windows, figure.stages.coordinates(made)[:-1])
    deep = [1] if weights.shape[-1] > 1 else []
    data = tuple(Upload(_shortened(each if deep else each[..., 0])) for each in (around, weights))
    sizes = {"stride": windows.stride, "dilation": windows.dilation, "window": at}
    parameters |= {name: write_axes([*each, *deep]) for name, each in sizes.items()}
    return Link(page, {"data": UPLOADS.write(data), **parameters, "notation": lesson.notation.name})


def _fits_whole(layer: nn.Convolution) -> bool:
    """Whether a link can spell out the window through every channel, and the bias."""
    return prod(layer.banks[0].windows.extent) * (layer.depth + layer.biased) <= limits.LINK_CELLS


def _with_bias(inputs: Floats, weights: Floats, bias: float) -> tuple[Floats, Floats, str]:
    """The paper's convolution has no bias, so it is a weight on a channel of ones, among holes."""
    *sizes, depth = weights.shape
    one_more = [(0, 0)] * len(sizes) + [(0, 1)]
    inputs, weights = np.pad(inputs, one_more, constant_values=1), np.pad(weights, one_more)
    weights[*[0] * len(sizes), depth] = bias
    whole, first = (Spot(1, (*[at] * len(sizes), depth + 1)) for at in (ANY, 1))
    return inputs, weights, SPOTS.write(tuple(whole.without(first, weights.shape)))


def _around(padded: Floats, windows: PowerTensor, at: Shape) -> tuple[Floats, Shape]:
    """The cells of a window and of its neighbours, and which of those windows it is, from 1."""
    counts = np.array(windows.counts)
    for most in range(MOST_WINDOWS, 0, -1):
        kept = np.minimum(most, counts)
        first = np.clip(at - kept // 2, 0, counts - kept)
        low = first * windows.stride
        around = padded[tuple(map(slice, low, low + (kept - 1) * windows.stride + windows.extent))]
        if around.size <= limits.LINK_CELLS:
            return around, tuple(at - first + 1)
    raise InputError(f"This window spans more than the {limits.LINK_CELLS} cells that a link can hold.")


def _shortened(values: Floats) -> Floats:
    """To the seven digits that a float32 has."""
    return np.reshape([float(f"{each:.7g}") for each in values.flat], values.shape)
