"""What convolutions and poolings share: their windows in words, in PyTorch and in ONNX."""

from collections.abc import Sequence
from typing import Any

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.filters import PlacedFilter
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.windows import Pairs, PowerTensor
from lcnn_viz.nn.calls import NoLine
from lcnn_viz.nn.onnx_node import OnnxNode

SAME = ("SAME_UPPER", "SAME_LOWER")
AUTO_PADS = ("NOTSET", "VALID", *SAME)


def steps_text(windows: PowerTensor, notation: Notation) -> str:
    padding = tuple(map(max, windows.padding))
    stride_text, padding_text = (
        notation.shape(each if len(set(each)) > 1 else each[:1]) for each in (windows.stride, padding)
    )
    return f"stride {stride_text}, padding {padding_text}" if any(padding) else f"stride {stride_text}"


def check_regular(filters: Sequence[PlacedFilter]) -> None:
    if any(each.holes.any() or each.input_holes is not None for each in filters):
        raise NoLine("PyTorch has no holes. The nearest thing is to multiply by a mask of 0s and 1s.")
    if any(each.chosen is not None for each in filters):
        raise NoLine("PyTorch skips no windows. The nearest thing is to compute all, and index the output.")


def window_arguments(geometry: Sequence[PowerTensor], notation: Notation) -> dict[str, Any]:
    """PyTorch's arguments for the windows of each filter or map, but for their padding."""
    windows, *others = set(geometry)
    if others:
        raise NoLine(
            "In a layer of PyTorch all the windows have one size and stride. Each would need its own."
        )
    if 0 in windows.stride:
        raise NoLine("PyTorch has no stride 0. A stride as long as the input gives the same one window.")
    sizes = {"kernel_size": windows.filter_shape, "stride": windows.stride, "dilation": windows.dilation}
    return {name: notation.arranged(each) for name, each in sizes.items()}


def even_padding(padding: Pairs, notation: Notation) -> Shape:
    before, after = zip(*notation.arranged(padding), strict=True)
    if before != after:
        raise NoLine("PyTorch pads both ends of an axis alike here. Pad first, with F.pad.")
    return before


def kernels_in_order(kernels: Floats) -> Floats:
    """PyTorch's or ONNX's, as a view that reads each in the order of Lemma 2, channel after channel."""
    return kernels.transpose(0, 1, *range(kernels.ndim - 1, 1, -1))


def onnx_padding(node: OnnxNode) -> Pairs:
    rank = len(node.map_shape)
    pads = node.get("pads", [0] * 2 * rank)
    return tuple(zip(pads[:rank], pads[rank:], strict=True))


def onnx_steps(node: OnnxNode, size: Shape) -> dict[str, Any]:
    """The stride, the padding and the dilation."""
    stride, dilation = (tuple(node.get(name, [1] * len(size))) for name in ("strides", "dilations"))
    padding = onnx_padding(node)
    if (auto := node.choice("auto_pad", "NOTSET", AUTO_PADS)) in SAME:
        windows = PowerTensor(node.map_shape, size, stride, "same", dilation)
        axes = zip(windows.shape, windows.counts, stride, windows.extent, strict=True)
        unread = max(n - ((q - 1) * s + e) for n, q, s, e in axes)
        if unread > (2 if node.kind == "Conv" else 1):  # Up to there, they agree.
            raise InputError(
                "Its stride passes its window, so SAME padding is negative, and programs differ on where the "
                "windows start. Give the padding in numbers."
            )
        padding = windows.padding
        padding = padding if auto == "SAME_UPPER" else tuple((after, before) for before, after in padding)
    return {"stride": stride, "padding": padding, "dilation": dilation}
