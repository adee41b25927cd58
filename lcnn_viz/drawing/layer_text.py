"""What a layer does, in a few words."""

from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.pytorch_lines import NoLine, line_of


def layer_text(layer: Layer, notation: Notation = PAPER) -> str:
    """
    >>> from lcnn_viz.nn import Convolution, Network
    >>> layer_text(Network((9, 9, 3), [Convolution(4, stride=2, padding=1)]).layers[0])
    '4 filters of 3×3×3, stride 2, padding 1'
    """
    return layer.describe(notation)


def line_text(layer: Layer) -> str:
    """Markdown: its line of PyTorch, or why it has none."""
    try:
        return f"`{line_of(layer)}`"
    except NoLine as reason:
        return str(reason)
