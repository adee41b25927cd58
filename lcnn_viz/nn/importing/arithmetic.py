"""ONNX's sums, products and softmax. Which layer each becomes depends on its inputs and their layout."""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.importing.builder import Array, Builder, Value
from lcnn_viz.nn.importing.operation import Operation
from lcnn_viz.nn.merging import Add, Multiply
from lcnn_viz.nn.normalization import Scale
from lcnn_viz.nn.onnx_node import per_example
from lcnn_viz.nn.smooth_activations import Power
from lcnn_viz.nn.softmax import LogSoftmax, Softmax


def softmax(net: Builder, op: Operation) -> Value:
    """Before version 13, it ran over every axis from `axis` on."""
    x, layer = op.x, Softmax() if op.kind == "Softmax" else LogSoftmax()
    rank = len(x.shape)
    axis = range(rank + 1)[op.get("axis", 1 if op.opset < 13 else -1)]
    if axis == 1 and (op.opset < 13 or prod(x.shape[1:]) == 1):
        flat = net.add(layer, net.arranged(replace(x, moved=x.cells.ravel())))
        return replace(flat, moved=flat.cells.reshape(x.shape))
    if axis not in (1, rank) or x.shape[axis - 1] == 1:
        raise InputError("Only a softmax across the channels, or across a flat vector, can be opened.")
    return net.add(layer, net.arranged(x, last=axis == rank))


def combination(net: Builder, op: Operation) -> Value:
    if op.kind == "Div" and isinstance(op.inputs[1], Value):
        op = replace(op, kind="Mul", inputs=[op.inputs[0], net.add(Power(-1.0), op.inputs[1])])
    values = [each for each in op.inputs if isinstance(each, Value)]
    if len(values) < len(op.inputs):
        return _with_constant(net, op)
    if len({len(each.shape) for each in values}) > 1:
        raise InputError("Its inputs have different numbers of axes.")
    if op.kind == "Sub":
        values[1] = net.add(Scale(-1.0), values[1])
    last = net.settled(largest := max(values, key=lambda each: prod(each.shape)))
    parts = [last if each is largest else net.arranged(each, last.last) for each in values]
    return net.add(Multiply() if op.kind == "Mul" else Add(), *parts) if len(parts) > 1 else parts[0]


def _with_constant(net: Builder, op: Operation) -> Value:
    first, second = op.inputs
    x, constant = (first, second) if isinstance(first, Value) else (second, first)
    if constant.ndim > len(x.shape) and len(constant) == net.batch and (constant == constant[0]).all():
        constant = constant[:1]
    numbers = _by_neuron(x, constant.astype(np.float64))
    match op.kind:
        case "Mul":
            return net.add(Scale(numbers), x)
        case "Div":
            return net.add(Scale(1 / numbers), x)
        case "Sub":
            return net.add(Scale(1.0, -numbers) if x is first else Scale(-1.0, numbers), x)
    return net.add(Scale(1.0, numbers), x)


def _by_neuron(x: Value, constant: Array) -> Any:
    """One number for all, or one per channel, if that says it all."""
    numbers = np.empty(prod(x.shape))
    numbers[x.cells] = per_example(constant, x.shape)
    for rows in numbers.reshape(1, -1), numbers.reshape(len(x.maps), -1):
        if (rows == rows[:, :1]).all():
            return rows[:, 0].copy()
    return numbers


OPERATORS = {
    **dict.fromkeys(("Add", "Sum", "Sub", "Mul", "Div"), combination),
    **dict.fromkeys(("Softmax", "LogSoftmax"), softmax),
}
