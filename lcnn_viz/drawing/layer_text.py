"""What a layer does, in a few words."""

from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.core.words import counted
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.pooling import Pooling
from lcnn_viz.nn.pytorch_lines import NoLine, line_of
from lcnn_viz.nn.upsampling import Upsample


def of_filters(layer: Convolution, notation: Notation) -> Notation:
    """The notation for its filters, which have an axis for the channels only if there are several."""
    return notation.with_channels if layer.banks[0].placed.values.ndim > len(layer.maps_in[0]) else notation


def layer_text(layer: Layer, notation: Notation = PAPER) -> str:
    """
    >>> from lcnn_viz.nn import Network
    >>> layer_text(Network((9, 9, 3), [Convolution(4, stride=2, padding=1)]).layers[0])
    '4 filters of 3×3×3, stride 2, padding 1'
    """
    match layer:
        case Convolution():
            shape = of_filters(layer, notation).shape
            return "; ".join(
                f"{counted(b.count, 'filter')} of {shape(b.placed.values.shape)}, "
                f"{_steps(b.windows, notation)}"
                for b in layer.banks
            )
        case Pooling():
            sizes = (
                f"{notation.shape(g.windows.filter_shape)}, {_steps(g.windows, notation)}"
                for g in layer.groups
            )
            return f"{layer.title} of {'; '.join(sizes)}"
        case Upsample():
            return f"upsampling, each cell copied {notation.shape(layer.factors(layer.maps_in[0]))} times"
    return layer.title


def line_text(layer: Layer) -> str:
    """Markdown: its line of PyTorch, or why it has none."""
    try:
        return f"`{line_of(layer)}`"
    except NoLine as reason:
        return str(reason)


def _steps(windows: PowerTensor, notation: Notation) -> str:
    padding = tuple(map(max, windows.padding))
    stride_text, padding_text = (
        notation.shape(each if len(set(each)) > 1 else each[:1]) for each in (windows.stride, padding)
    )
    return f"stride {stride_text}, padding {padding_text}" if any(padding) else f"stride {stride_text}"
