"""ONNX's operators that move, cut, join and resize tensors. They work with channels first or last."""

from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from math import prod
from typing import Any

import numpy as np

from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.adaptive import pooling_to
from lcnn_viz.nn.channels import TakeChannels
from lcnn_viz.nn.importing.builder import Builder, Value
from lcnn_viz.nn.importing.constants import new_shape, slices
from lcnn_viz.nn.importing.operation import Operation
from lcnn_viz.nn.merging import Concatenate
from lcnn_viz.nn.onnx_node import ACROSS_BATCH
from lcnn_viz.nn.padding import Pad, Take
from lcnn_viz.nn.resizing import Resize
from lcnn_viz.nn.upsampling import Upsample

PAD_MODES = {"constant": "zeros", "reflect": "reflect", "edge": "replicate", "wrap": "circular"}
ALIGNMENTS = {
    "half_pixel": "centres",
    "pytorch_half_pixel": "centres, if several",
    "align_corners": "corners",
    "asymmetric": "starts",
}
ROUNDINGS = {
    "round_prefer_floor": "nearest, ties down",
    "round_prefer_ceil": "nearest",
    "floor": "floor",
    "ceil": "ceil",
}


@dataclass(frozen=True)
class Turned:
    """A tensor whose batch axis is not the first, for now. PyTorch indexes an axis that way."""

    value: Value
    axes: tuple[int, ...]


def shape(net: Builder, op: Operation) -> Any:
    return np.array((net.batch, *op.x.shape))[op.get("start", 0) : op.get("end")]


def unchanged(net: Builder, op: Operation) -> Value:
    if op.kind == "Cast" and op.get("to").kind in "biu":
        raise InputError("It rounds to whole numbers, which have no gradient.")
    return op.x


def reshape(net: Builder, op: Operation) -> Value:
    batch, *rest = new_shape(op, (net.batch, *op.x.shape))
    if batch != net.batch:
        raise InputError("It changes the batch axis. Keep that axis first, as x.flatten(1) does.")
    flattens = op.kind in ("Flatten", "Reshape") and len(rest) == 1 < len(op.x.shape)
    return replace(op.x, moved=op.x.cells.reshape(rest), flattened_by=net.name if flattens else None)


def transpose(net: Builder, op: Operation) -> Value | Turned:
    given = op.inputs[0]
    turned = given if isinstance(given, Turned) else Turned(op.x, tuple(range(len(op.x.shape) + 1)))
    first, *rest = axes = tuple(turned.axes[k] for k in op.get("perm", range(len(turned.axes))[::-1]))
    if first:
        return Turned(turned.value, axes)
    return replace(turned.value, moved=turned.value.cells.transpose([k - 1 for k in rest]))


def gather(net: Builder, op: Operation) -> Value | Turned:
    given, positions = op.inputs[0], op.array(1)
    if op.kind == "Gather" and positions.ndim == 1:
        return _taken(net, op.x, op.get("axis", 0), positions.tolist())
    if (
        op.kind == "GatherND"
        and isinstance(given, Turned)
        and positions.shape[1:] == (1,)
        and not op.get("batch_dims")
    ):
        return Turned(_taken(net, given.value, given.axes[0], positions[:, 0].tolist()), given.axes)
    raise InputError("Only a list of positions on one axis of the maps can be picked.")


def _taken(net: Builder, value: Value, axis: int, positions: list[int]) -> Value:
    x = net.settled(value)
    along = x.map_axis(axis)
    return net.add(TakeChannels(positions) if along is None else Take(positions, along), x)


def cut(net: Builder, op: Operation) -> Value:
    x = op.x
    for axis, part in slices(op).items():
        whole = range((net.batch, *x.shape)[axis])
        if net.any_batch and axis % (len(x.shape) + 1) == 0 and net.batch < part.stop < 2**31 - 1:
            raise InputError(ACROSS_BATCH)  # It leaves the stand-in whole, but would cut a larger batch.
        if whole[part] != whole:
            x = _taken(net, x, axis, list(whole[part]))
    return x


def split(net: Builder, op: Operation) -> list[Value]:
    """Without sizes the parts are equal, but for the last."""
    x, axis = net.settled(op.x), op.get("axis", 0)
    length = (net.batch, *x.shape)[axis]
    sizes = op.get("split", None, 1) or [-(-length // op.outputs)] * op.outputs
    ends = pairwise(accumulate(sizes, initial=0))
    return [_taken(net, x, axis, list(range(length)[slice(*pair)])) for pair in ends]


def expand(net: Builder, op: Operation) -> Value:
    """An axis of one cell, or a single channel, is repeated."""
    batch, *sizes = np.broadcast_shapes((net.batch, *op.x.shape), tuple(op.array(1).tolist()))
    if batch != net.batch or len(sizes) != len(op.x.shape):
        raise InputError(ACROSS_BATCH)
    if tuple(sizes) == op.x.shape:
        return op.x
    x = net.settled(op.x)
    factors = {
        x.map_axis(axis): new // old for axis, (new, old) in enumerate(zip(sizes, x.shape, strict=True), 1)
    }
    if (channels := factors.pop(None)) > 1:
        net.allow(channels)
        x = net.add(TakeChannels([0] * channels), x)
    return net.add(Upsample(list(factors.values())), x) if prod(factors.values()) > 1 else x


def pad(net: Builder, op: Operation) -> Value:
    x, pads = net.settled(op.x), op.get("pads", None, 1)
    axes = op.get("axes", range(len(pads) // 2), 3)
    pairs = _per_map_axis(x, axes, zip(pads[: len(axes)], pads[len(axes) :], strict=True), (0, 0))
    if min(pads) < 0 < max(pads) and op.get("mode") in ("reflect", "wrap"):
        raise InputError(
            "It both crops and copies cells, in an order that is unclear. Crop in a step of its own."
        )
    value = float(np.ravel(op.get("value", 0, 2))[0])
    return net.add(Pad(pairs, PAD_MODES[op.choice("mode", "constant", PAD_MODES)], value), x)


def resize(net: Builder, op: Operation) -> Value:
    x, early = net.settled(op.x), op.kind == "Upsample" or op.opset < 11
    op.choice("antialias", 0, [0])
    op.choice("keep_aspect_ratio_policy", "stretch", ["stretch"])
    align = ALIGNMENTS[
        op.choice("coordinate_transformation_mode", "asymmetric" if early else "half_pixel", ALIGNMENTS)
    ]
    if (mode := op.choice("mode", "nearest", ("nearest", "linear"))) == "nearest":
        mode = ROUNDINGS[op.choice("nearest_mode", "floor" if early else "round_prefer_floor", ROUNDINGS)]
    whole, axes = (net.batch, *x.shape), op.get("axes", range(len(x.shape) + 1))
    if sizes := op.get("sizes", None, 3):
        changed = _per_map_axis(
            x, axes, (0 if n == whole[k] else n for k, n in zip(axes, sizes, strict=True)), 0
        )
        size = [new or old for new, old in zip(changed, x.maps[0], strict=True)]
        return net.add(Resize(mode=mode, align=align, size=size), x)
    factors = _per_map_axis(x, axes, op.get("scales", None, 1 if early else 2), 1)
    if early and mode != "linear" and min(factors) < 1:
        raise InputError(
            "Before version 11, ONNX does not say which cells a nearest downscaling keeps, and programs "
            "differ. Export it with opset_version=11 or later."
        )
    if align == "corners" and (np.multiply(factors, x.maps[0]) % 1).any():
        raise InputError(
            "With aligned corners and a fractional size, ONNX and PyTorch differ. Give the size instead."
        )
    return net.add(Resize(factors, mode, align), x)


def tile(net: Builder, op: Operation) -> Value:
    """Keras upsamples an axis by tiling a new one, and then merging the two."""
    repeats = {axis: times for axis, times in enumerate(op.array(1).tolist()) if times != 1}
    if not repeats:
        return op.x
    (new, times), *others = repeats.items()
    if others or new == 0 or op.x.shape[new - 1] != 1:
        raise InputError("Only a tiling that repeats each cell along one axis can be opened.")
    x = net.settled(replace(op.x, moved=op.x.cells.squeeze(new - 1)))
    axis = new - 1 or len(x.shape)  # The one before the new one or, if that is the batch, the last.
    y = net.add(Upsample(_per_map_axis(x, [axis], [times], 1)), x)
    copies = y.cells.reshape(*x.shape[:axis], times, *x.shape[axis:])
    return replace(y, moved=np.moveaxis(copies, axis, new - 1))


def reduction(net: Builder, op: Operation) -> Value:
    x = net.settled(op.x)
    if not (axes := op.get("axes", None, 1)) and op.get("noop_with_empty_axes"):
        return x
    pooled = {_map_axis(x, axis) for axis in axes or [0]}
    size = [1 if axis in pooled else n for axis, n in enumerate(x.maps[0])]
    y = net.add(pooling_to(size, op.kind == "ReduceMax"), x)
    return y if op.get("keepdims", 1) else replace(y, moved=y.cells[None].squeeze(tuple(axes))[0])


def concatenate(net: Builder, op: Operation) -> Value:
    if not all(isinstance(each, Value) for each in op.inputs):
        raise InputError("It joins a constant to what the network computes.")
    first = net.settled(op.x)
    others = [net.arranged(each, first.last) for each in op.inputs[1:]]
    axis = first.map_axis(op.get("axis"))
    if axis is None and not first.flat and any(each.maps[0] != first.maps[0] for each in others):
        raise InputError("The maps that it joins differ in size. Check the input's size.")
    return net.add(Concatenate(axis), first, *others)


def _map_axis(x: Value, axis: int) -> int:
    if (along := x.map_axis(axis)) is None:
        raise InputError("It works along the channels, but can be opened only along the axes of the maps.")
    return along


def _per_map_axis(x: Value, axes: Any, settings: Any, neutral: Any) -> list[Any]:
    given = {_map_axis(x, axis): each for axis, each in zip(axes, settings, strict=True) if each != neutral}
    return [given.get(axis, neutral) for axis in range(len(x.maps[0]))]


OPERATORS = {
    "Shape": shape,
    **dict.fromkeys(("Identity", "Cast"), unchanged),
    **dict.fromkeys(("Reshape", "Flatten", "Squeeze", "Unsqueeze"), reshape),
    "Transpose": transpose,
    **dict.fromkeys(("Gather", "GatherND"), gather),
    "Slice": cut,
    "Split": split,
    "Expand": expand,
    "Pad": pad,
    **dict.fromkeys(("Resize", "Upsample"), resize),
    **dict.fromkeys(("ReduceMean", "ReduceMax"), reduction),
    "Tile": tile,
    "Concat": concatenate,
}
