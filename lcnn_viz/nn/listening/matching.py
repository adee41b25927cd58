"""Whether one of our layers stands for a call. The layers say which calls they are, and we try it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.nn.calls import Arriving
from lcnn_viz.nn.flatten import Flatten
from lcnn_viz.nn.layer import Layer, Weights
from lcnn_viz.nn.listening.calls import HeardCall, Snapshot, with_tensors
from lcnn_viz.nn.listening.layouts import as_numpy
from lcnn_viz.nn.maps import Maps, neuron_count, stacked
from lcnn_viz.nn.pytorch_calls import heard

# A module may call PyTorch in ways that a layer's reader did not foresee. Such a call is opaque.
MISFIT = ValueError, TypeError, LookupError, AttributeError


class Match(NamedTuple):
    layer: Layer
    weights: Weights
    statistics: Weights
    reads: list[Snapshot]


class StageValues(NamedTuple):
    """One example's, as a column."""

    maps: Maps
    values: Floats


def match_of(call: HeardCall, shape_of: Callable[[Snapshot], Shape], last: bool = False) -> Match | None:
    """If its tensors have their channels `last`, the layer is told of them with their channels first."""

    def plain(each: Any) -> Any:
        if isinstance(each, Snapshot):
            shape = shape_of(each)
            return Arriving((shape[-1], *shape[:-1]) if last else shape, each)
        if last:
            return np.moveaxis(np.array(as_numpy(each), ndmin=call.reads[0].tensor.ndim), -1, 1)
        return as_numpy(each)

    try:
        found = heard(call.function_name, *with_tensors((call.args, call.kwargs), plain))
    except MISFIT:
        return None
    if not found or isinstance(found[0].layer, Flatten):  # Its order depends on the moves before it.
        return None
    made, reads = found
    return Match(made.layer, made.weights, made.statistics, [each.source for each in reads])


def fitted(match: Match, reads: Sequence[StageValues], result: StageValues, epsilon: float) -> Match | None:
    """The match with its arrays in the layer's own shapes, if that gives PyTorch's result."""
    layer, dtype = match.layer, result.values.dtype

    def shaped(arrays: Weights, shapes: list[Shape]) -> list[Floats]:
        return [np.asarray(each, dtype).reshape(shape) for each, shape in zip(arrays, shapes, strict=True)]

    try:
        layer.attach(*(each.maps for each in reads))
        weights = shaped(match.weights, layer.weight_shapes)
        statistics = shaped(match.statistics, [each.shape for each in layer.first_statistics()])
    except MISFIT:
        return None
    is_one_per_map = result.maps == ((len(layer.maps_out),),) == ((neuron_count(layer.maps_out),),)
    if layer.maps_out != result.maps and not is_one_per_map:  # As x.mean((2, 3)) gives.
        return None
    ours, _ = layer.forward(inputs := stacked([each.values for each in reads]), weights + statistics)
    is_same = _is_close(ours, result.values, inputs, epsilon)
    return match._replace(weights=weights, statistics=statistics) if is_same else None


def _is_close(ours: Floats, theirs: Floats, inputs: Floats, epsilon: float) -> bool:
    """Rounding errors grow with the inputs, which may cancel. Cells that are not finite are left out."""
    gap, size = np.linalg.norm(ours - theirs), np.linalg.norm(theirs)
    if not np.isfinite(gap + size):
        finite = np.isfinite(ours) & np.isfinite(theirs)
        ours, theirs = ours[finite].astype(np.float64), theirs[finite].astype(np.float64)
        gap, size = np.linalg.norm(ours - theirs), np.linalg.norm(theirs)
    return bool(gap <= epsilon**0.5 * size or gap <= 10 * epsilon * np.linalg.norm(inputs))
