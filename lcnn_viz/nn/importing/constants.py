"""Arithmetic on shapes and weights, which is done once, when the file is read."""

from collections.abc import Callable
from functools import reduce
from math import prod
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.importing.builder import Array, Builder
from lcnn_viz.nn.importing.operation import Operation


def _divide(a: Array, b: Array) -> Any:
    """Whole numbers round towards 0. Floats would lose the last digits of large ones."""
    return a / b if a.dtype.kind == "f" else (a - _remainder(a, b, np.fmod)) // b


def _remainder(a: Array, b: Array, rule: np.ufunc) -> Any:
    if a.dtype.kind != "f" and not b.all():
        raise InputError("It divides by 0.")
    return rule(a, b)


def _power(base: Array, exponent: Array) -> Any:
    """The result has the base's type, so a whole number's root, or its negative power, is rounded."""
    exact = base.dtype.kind == "f" or (exponent >= 0).all()
    return np.power(base if exact else base.astype(np.float64), exponent).astype(base.dtype)


CELLWISE: dict[str, Callable[..., Any]] = {
    **{"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": _divide, "Pow": _power},
    **{"Neg": np.negative, "Abs": np.abs, "Sqrt": np.sqrt, "Floor": np.floor, "Ceil": np.ceil},
    **{"Equal": np.equal, "Less": np.less, "Greater": np.greater, "Not": np.logical_not, "Where": np.where},
    "Reciprocal": np.reciprocal,
    "Min": lambda *each: reduce(np.minimum, each),
    "Max": lambda *each: reduce(np.maximum, each),
    "Identity": lambda a: a,
}


def new_shape(op: Operation, shape: Shape) -> Shape:
    """What Reshape, Flatten, Squeeze or Unsqueeze makes of a shape."""
    blank = np.broadcast_to(False, shape)  # It takes no memory.
    match op.kind:
        case "Reshape":
            keeps = not op.get("allowzero")
            return blank.reshape(
                [shape[k] if n == 0 and keeps else n for k, n in enumerate(op.get("shape", [], 1))]
            ).shape
        case "Flatten":
            return prod(shape[: op.get("axis", 1)]), prod(shape[op.get("axis", 1) :])
        case "Squeeze":
            axes = op.get("axes", None, 1)
            return blank.squeeze(None if axes is None else tuple(axes)).shape
    return np.expand_dims(blank, op.get("axes", None, 1)).shape


def slices(op: Operation) -> dict[int, slice]:
    """What Slice keeps of each axis that it names."""
    starts, ends = op.get("starts", None, 1), op.get("ends", None, 2)
    axes, steps = op.get("axes", range(len(starts)), 3), op.get("steps", [1] * len(starts), 4)
    return {axis: slice(*cut) for axis, *cut in zip(axes, starts, ends, steps, strict=True)}


def folded(net: Builder, op: Operation) -> Any:
    """The result of an operation on constants, or None if it is unknown. Sizes are checked first."""
    first: Any = op.inputs[0] if op.inputs else None
    match op.kind:
        case "Constant":
            (value,) = op.attributes.values()
            return value
        case "Mod":
            net.allow(prod(np.broadcast_shapes(*map(np.shape, op.inputs))))
            return _remainder(first, op.inputs[1], np.fmod if op.get("fmod") else np.mod)
        case kind if kind in CELLWISE:
            net.allow(prod(np.broadcast_shapes(*map(np.shape, op.inputs))))
            return CELLWISE[kind](*op.inputs)
        case "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze":
            net.allow(0 if first.flags.c_contiguous else first.size)
            return first.reshape(new_shape(op, first.shape))
        case "Transpose":
            return first.transpose(op.get("perm"))
        case "Cast" | "CastLike":
            net.allow(first.size)
            return first.astype(op.get("to") or op.inputs[1].dtype)
        case "Concat":
            net.allow(sum(map(np.size, op.inputs)))
            return np.concatenate(op.inputs, op.get("axis"))
        case "Gather":
            net.allow(first.size // first.shape[op.get("axis", 0)] * op.inputs[1].size)
            return first.take(op.inputs[1], op.get("axis", 0))
        case "Slice":
            for axis, cut in slices(op).items():
                first = first.swapaxes(0, axis)[cut].swapaxes(0, axis)
            return first
        case "ConstantOfShape" | "Expand":
            value, shape = (
                (first, op.inputs[1])
                if op.kind == "Expand"
                else (op.get("value", np.zeros(1)).flat[0], first)
            )
            shape = np.broadcast_shapes(np.shape(value), tuple(shape))
            net.allow(prod(shape))
            return np.broadcast_to(value, shape)
        case "Range":
            start, stop, step = (each.item() for each in op.inputs)
            net.allow(max(int((stop - start) / step), 0))
            return np.arange(start, stop, step, dtype=first.dtype)
        case "Clip":
            return first.clip(op.get("min", None, 1), op.get("max", None, 2)).astype(first.dtype)
        case "ReduceProd":
            axes = op.get("axes", None, 1) or (() if op.get("noop_with_empty_axes") else range(first.ndim))
            return first.prod(tuple(axes), first.dtype, keepdims=bool(op.get("keepdims", 1)))
    return None
