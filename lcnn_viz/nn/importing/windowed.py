"""ONNX's convolutions and poolings. They read channels first."""

import numpy as np

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.windows import Pairs, PowerTensor
from lcnn_viz.nn.adaptive import AdaptiveMaxPool, AdaptiveMeanPool, GlobalMaxPool, GlobalMeanPool
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.importing.builder import Array, Builder, Value
from lcnn_viz.nn.importing.operation import Operation
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.pooling import MaxPool, MeanPool
from lcnn_viz.nn.transposed import TransposedConvolution

AUTO_PADS = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


def convolution(net: Builder, op: Operation) -> Value:
    x, kernels, bias = _maps(net, op), op.array(1), op.constant(2)
    size, weights = kernels.shape[2:], _in_order(kernels)
    if bias is not None:
        weights = np.column_stack([weights.reshape(len(kernels), -1), bias])
    layer = Convolution(len(kernels), size, *_steps(op, x, size), bias is not None, op.get("group", 1))
    return net.add(layer, x, weights=(weights,))


def transposed_convolution(net: Builder, op: Operation) -> Value:
    x, kernels, bias, groups = _maps(net, op), op.array(1), op.constant(2), op.get("group", 1)
    size, shape = kernels.shape[2:], np.array(x.maps[0])
    stride, dilation, padding = op.get("strides", 1), op.get("dilations", 1), _given_padding(op, len(size))
    extra, auto = op.get("output_padding", 0), op.choice("auto_pad", "NOTSET", AUTO_PADS)
    if (wanted := op.get("output_shape", shape * stride if "SAME" in auto else None)) is not None:
        excess = (shape - 1) * stride + (np.array(size) - 1) * dilation + 1 + extra - wanted[-len(size) :]
        extra = (np.maximum(-excess, 0) + extra).tolist()
        halves = [(n // 2, n - n // 2) for n in np.maximum(excess, 0).tolist()]
        padding = tuple((a, b) if auto == "SAME_UPPER" else (b, a) for a, b in halves)
    layer = TransposedConvolution(
        kernels.shape[1] * groups, size, stride, padding, dilation, bias is not None, groups, extra
    )
    return net.add(layer, x, weights=(_in_order(kernels),) if bias is None else (_in_order(kernels), bias))


def pooling(net: Builder, op: Operation) -> Value:
    x, size = _maps(net, op), tuple(op.get("kernel_shape"))
    ceil = bool(op.get("ceil_mode")) and op.get("auto_pad", "NOTSET") == "NOTSET"
    if ceil and op.get("count_include_pad") and max(op.get("dilations", [1])) > 1:
        raise InputError(
            "With dilation and ceil_mode, it is unclear what padding counts. Turn one of them off."
        )
    settings = size, *_steps(op, x, size), ceil, True
    layer = (
        MaxPool(*settings) if op.kind == "MaxPool" else MeanPool(*settings, bool(op.get("count_include_pad")))
    )
    return net.add(layer, x)


def adaptive_pooling(net: Builder, op: Operation) -> Value:
    return net.add(pooling_to(op.get("size", [1], 1), "Max" in op.kind), _maps(net, op))


def pooling_to(size: list[int], largest: bool) -> Layer:
    if set(size) == {1}:
        return GlobalMaxPool() if largest else GlobalMeanPool()
    return AdaptiveMaxPool(size) if largest else AdaptiveMeanPool(size)


def _maps(net: Builder, op: Operation) -> Value:
    if len(op.x.shape) < 2:
        raise InputError(
            "Its input has no axis to slide along. Give the input a batch axis and a channel axis."
        )
    return net.arranged(op.x)


def _in_order(kernels: Array) -> Array:
    """A view that reads each kernel in the order of Lemma 2, channel after channel."""
    return kernels.transpose(0, 1, *range(kernels.ndim - 1, 1, -1))


def _given_padding(op: Operation, rank: int) -> Pairs:
    pads = op.get("pads", [0] * 2 * rank)
    return tuple(zip(pads[:rank], pads[rank:], strict=True))


def _steps(op: Operation, x: Value, size: Shape) -> tuple[Shape, Pairs, Shape]:
    """The stride, the padding and the dilation."""
    stride, dilation = (tuple(op.get(name, [1] * len(size))) for name in ("strides", "dilations"))
    if "SAME" not in (auto := op.choice("auto_pad", "NOTSET", AUTO_PADS)):
        return stride, _given_padding(op, len(size)), dilation
    same = PowerTensor(x.maps[0], size, stride, "same", dilation).padding
    return stride, same if auto == "SAME_UPPER" else tuple((b, a) for a, b in same), dilation


OPERATORS = {
    "Conv": convolution,
    "ConvTranspose": transposed_convolution,
    **dict.fromkeys(("MaxPool", "AveragePool"), pooling),
    **dict.fromkeys(
        ("GlobalMaxPool", "GlobalAveragePool", "AdaptiveMaxPool", "AdaptiveMeanPool"), adaptive_pooling
    ),
}
