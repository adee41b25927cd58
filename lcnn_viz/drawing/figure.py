"""A partial network as a Plotly figure, for a notebook or a Streamlit page of your own."""

from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import cell_at
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.core.words import cell_text, number_text
from lcnn_viz.drawing.graph import spread
from lcnn_viz.drawing.style import FILTER_COLOURS, HIGHLIGHT, colour_numbers
from lcnn_viz.drawing.unrolling import centres, unrolling

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

INPUT_COLOUR = "#c9cdd6"
CUBE = 0.55  # Small enough to see the cubes behind.
CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
FACES = (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)
TRIANGLES = np.array([triangle for a, b, c, d in FACES for triangle in ((a, b, c), (a, c, d))])
Trace = dict[str, Any]


def figure(network: PartialNetwork, space: bool = False) -> "Figure":
    """Every neuron and edge, with hover text: as two rows or, with `space`, as solids to turn.

    >>> [trace.name for trace in figure(PartialNetwork((3,), [[1, 10]])).data if trace.showlegend]
    ['ω = 1', 'ω = 10', 'input neurons', 'sop neurons']
    """
    from plotly.graph_objects import Figure

    if not isinstance(network, PartialNetwork):
        raise InputError(f"The network is a {type(network).__name__}. Give a PartialNetwork.")
    limits.FIGURE_SIZE.check(network.input_count + network.sop_count + network.nonzero_count, "The figure")
    inputs, sops = _in_space(network) if space else _in_rows(network)
    neurons = _cubes if space else _discs
    input_texts, sop_texts = _neuron_texts(network)
    traces = [
        *_edge_traces(network, inputs, sops),
        neurons(inputs, input_texts, INPUT_COLOUR) | {"name": "input neurons", "showlegend": True},
        neurons(sops, sop_texts, HIGHLIGHT) | {"name": "sop neurons", "showlegend": True},
    ]
    hidden = {"visible": False}
    camera = {"eye": {"x": 0.7, "y": -2.2, "z": 0.7}}
    scene = {"xaxis": hidden, "yaxis": hidden, "zaxis": hidden, "aspectmode": "data", "camera": camera}
    layout = {"template": "plotly_white", "margin": dict.fromkeys("lrtb", 10), "hovermode": "closest"}
    return Figure(traces, layout | ({"scene": scene} if space else {"xaxis": hidden, "yaxis": hidden}))


def _in_rows(network: PartialNetwork) -> tuple[Floats, Floats]:
    """Each input neuron's place and each sop neuron's, as on the Partial network page."""
    graph, count = network.to_networkx(), network.input_count
    nodes = list(graph)
    across = spread(graph, [nodes[:count], nodes[count:]], max(count, network.sop_count))
    places = np.column_stack([across, np.arange(len(nodes)) < count])
    return places[:count], places[count:]


def _in_space(network: PartialNetwork) -> tuple[Floats, Floats]:
    """The same for the page's view in space. Plotly's third axis points up."""
    shapes = [network.shape, *(each.windows.counts for each in network.filters)]
    inputs, *maps = (
        centres(poses[0], shape)[:, [0, 2, 1]] * (1, 1, -1)
        for poses, shape in zip(unrolling([shapes[:1], shapes[1:]]), shapes, strict=True)
    )
    return inputs, np.concatenate(
        [places[each.kept] for places, each in zip(maps, network.filters, strict=True)]
    )


def _neuron_texts(network: PartialNetwork) -> tuple[list[str], list[str]]:
    inputs = [
        f"input neuron {number}: cell {cell_text(cell_at(number, network.shape))}"
        for number in range(1, network.input_count + 1)
    ]
    sops = [
        f"sop neuron {number}: window {cell_text(cell_at(window, each.windows.counts))} of filter {n}"
        for n, each in enumerate(network.filters, 1)
        for number, window in enumerate((each.kept + 1).tolist(), each.first_sop + 1)
    ]
    return inputs, sops


def _edge_traces(network: PartialNetwork, inputs: Floats, sops: Floats) -> list[Trace]:
    """A trace for each of the page's colours, so that the legend hides and shows tied edges together."""
    tails, heads, weights = _edges(network)
    filters = [each.values for each in network.filters]
    colours = colour_numbers(*filters)[weights]
    omega = np.concatenate([values.ravel(order="F") for values in filters])[weights]
    traces = []
    for colour in np.unique(colours):
        alike = colours == colour
        starts, ends = inputs[tails[alike]], sops[heads[alike]]
        # A point on the way carries the hover text, and NaN lifts the pen.
        points = np.stack([starts, (starts + ends) / 2, ends, np.full_like(ends, np.nan)], axis=1)
        texts = [
            f"input neuron {tail + 1} → sop neuron {head + 1}: ω = {number_text(weight)}"
            for tail, head, weight in zip(tails[alike], heads[alike], omega[alike], strict=True)
        ]
        span = " to ".join(map(number_text, sorted({omega[alike].min(), omega[alike].max()})))
        traces.append(
            _through(
                points.reshape(-1, inputs.shape[1]), [each for text in texts for each in ("", text, "", "")]
            )
            | {"mode": "lines", "line": {"color": FILTER_COLOURS[colour], "width": 1.5}}
            | {"name": f"ω = {span}", "showlegend": True}
        )
    return traces


def _edges(network: PartialNetwork) -> tuple[Ints, Ints, Ints]:
    """Each edge's input neuron, its sop neuron, and its weight's place among all the filters' cells."""
    found, earlier = [], 0
    for each in network.filters:
        table = each.table()
        neurons, cells = np.nonzero((table != PADDING_CELL) & (each.values.ravel(order="F") != 0))
        found.append((table[neurons, cells], neurons + each.first_sop, cells + earlier))
        earlier += each.values.size
    tails, heads, weights = map(np.concatenate, zip(*found, strict=True))
    return tails, heads, weights


def _through(points: Floats, texts: list[str]) -> Trace:
    kind = "scatter" if points.shape[1] == 2 else "scatter3d"
    return {"type": kind, **dict(zip("xyz", points.T, strict=False)), "hovertext": texts, "hoverinfo": "text"}


def _discs(places: Floats, texts: list[str], colour: str) -> Trace:
    marker = {"color": colour, "size": float(np.clip(800 / max(len(places), 1), 4, 22)), "line": {"width": 1}}
    numbers = {"mode": "markers+text", "text": np.arange(1, len(places) + 1)} if len(places) <= 50 else {}
    return _through(places, texts) | {"mode": "markers", "marker": marker, "textfont": {"size": 10}} | numbers


def _cubes(places: Floats, texts: list[str], colour: str) -> Trace:
    corners = (places[:, None] + CUBE * CORNERS).reshape(-1, 3)
    triangles = (len(CORNERS) * np.arange(len(places))[:, None, None] + TRIANGLES).reshape(-1, 3)
    mesh = _through(corners, [text for text in texts for _ in CORNERS]) | dict(
        zip("ijk", triangles.T, strict=True)
    )
    return mesh | {"type": "mesh3d", "color": colour, "flatshading": True}
