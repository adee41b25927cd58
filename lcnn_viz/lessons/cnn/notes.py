"""A network's layers as a table, each with the line of PyTorch that makes it."""

from lcnn_viz.core.notation import Notation
from lcnn_viz.drawing.layer_text import layer_text, line_text
from lcnn_viz.lessons.lesson import markdown_table
from lcnn_viz.nn.maps import Maps, maps_text
from lcnn_viz.nn.network import Network


def network_note(network: Network, notation: Notation, title: str = "The network") -> str:
    def shape(maps: Maps) -> str:
        if notation.is_pytorch and len(set(maps)) == 1 and len(maps) > 1:
            return notation.with_channels.shape((*maps[0], len(maps)))
        return maps_text(tuple(map(notation.arranged, maps)))

    rows = [
        ("input", shape(network.maps[0]) if notation.is_pytorch else notation.shape(network.shape), "", "")
    ]
    for layer in network.layers:
        parameters = f"{layer.parameter_count:,}" if layer.parameter_count else ""
        rows.append((layer_text(layer, notation), shape(layer.maps_out), parameters, line_text(layer)))
    layers = markdown_table(("Layer", "Output", "Parameters:", "In PyTorch"), *rows)
    return f"### {title}: {network.parameter_count:,} parameters\n{layers}"
