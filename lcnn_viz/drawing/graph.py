"""The partial network as a picture: whole while it can be read, and else the selection's own edges."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.words import counted
from lcnn_viz.drawing.matrix import NetworkEdges, edge_colours, renumbered
from lcnn_viz.drawing.style import FILTER_COLOURS
from lcnn_viz.player import CELL, Expr, Part, Plot, Texture, concat, span, table, where
from lcnn_viz.player.ranks import WidePlot

if TYPE_CHECKING:
    import networkx as nx

MOST_NEURONS, MOST_EDGES = 72, 700  # Per layer, and in all, for the whole graph.
FAN_NEURONS, FAN_LABELS = 128, 12
WIDTH = 42
READABLE = 24  # Neurons in a row. A graph with more can be zoomed.

EdgeItem = Callable[[Expr, Expr], Expr]
"""From an input neuron and a sop neuron to the item that stands for their edge."""


def spread(graph: "nx.DiGraph", layers: Sequence[Sequence[Any]], width: float) -> list[float]:
    """Each node's place across, from networkx's layered layout, with every layer stretched to the width."""
    import networkx as nx

    places = nx.multipartite_layout(graph, dict(enumerate(layers)), align="horizontal")
    across = []
    for layer in layers:
        x = np.array([places[node][0] for node in layer])
        share = (x - x.min()) / (np.ptp(x) or 1) * (len(layer) - 1) + 0.5
        across += (share * width / len(layer)).tolist()
    return across


def line_trace(x: Iterable[float | None], y: Iterable[float | None], **line: Any) -> dict[str, Any]:
    """A Plotly trace through these points. None lifts the pen."""
    return {"type": "scatter", "mode": "lines", "x": list(x), "y": list(y), "line": line}


def line_traces(
    segments: Sequence[tuple[float, float, float, float]], colours: Sequence[str]
) -> list[dict[str, Any]]:
    """Plotly traces for straight lines, one trace per colour."""
    traces: dict[str, dict[str, Any]] = defaultdict(lambda: line_trace([], []))
    for (x0, y0, x1, y1), colour in zip(segments, colours, strict=True):
        traces[colour]["x"] += [x0, x1, None]
        traces[colour]["y"] += [y0, y1, None]
    return [
        {**trace, "opacity": 0.55, "line": {"color": colour, "width": 1.2}}
        for colour, trace in traces.items()
    ]


class WholeGraph:
    """Every neuron and every edge. Cells 0..N−1 are the input neurons, and the sop neurons follow."""

    def __init__(self, network: PartialNetwork, notation: Notation = PAPER) -> None:
        graph = renumbered(network, notation).to_networkx()
        self.inputs = inputs = network.input_count
        nodes = list(graph)
        number = {node: n for n, node in enumerate(nodes)}
        width = max(inputs, network.sop_count)
        zoom = min(1, WIDTH / width * 0.9)
        height, big = (
            (6.8 if width > READABLE else 4.6) / zoom,
            min(width / network.sop_count * 0.9, 1.15 / zoom),
        )
        x = spread(graph, [nodes[:inputs], nodes[inputs:]], width)
        y = [0.55] * inputs + [height - big / 2 - 0.1] * network.sop_count
        tails, heads = ([number[edge[end]] for edge in graph.edges] for end in (0, 1))
        colour_of = edge_colours(network, notation)
        segments = [(x[tail], y[tail], x[head], y[head]) for tail, head in zip(tails, heads, strict=True)]
        colours = [
            FILTER_COLOURS[colour_of[head - inputs, tail]] for tail, head in zip(tails, heads, strict=True)
        ]
        self.tails, self.heads = table(tails), table(heads)
        self.plot = WidePlot(
            f"{counted(inputs, 'input neuron')}, {counted(len(tails), 'edge')}, "
            f"{counted(network.sop_count, 'sop neuron')}",
            width,
            height,
            x=x,
            y=y,
            diameters=[0.94] * inputs + [big] * network.sop_count,
            tails=tails,
            heads=heads,
            values=table([0]),
            textures=None
            if network.holes is None
            else table(notation.flat(network.holes))[CELL] * Texture.CROSSED,
            labels=where(inputs > CELL, CELL, CELL - inputs) + notation.base,
            traces=line_traces(segments, colours),
            zoom=zoom,
            zooms=width > READABLE,
            stretch=True,
        )

    def point_at_inputs(self, part: Part) -> None:
        part.pointed_at_place(self.plot)

    def point_at_sops(self, part: Part, first: int) -> None:
        part.pointed_at_place(self.plot, CELL - (self.inputs + first))

    def point_at_edges(self, part: Part, item: EdgeItem, shown: NetworkEdges) -> None:
        part.pointed_at(self.plot, item(self.tails[CELL], self.heads[CELL] - self.inputs), edges=True)

    def light_sop(self, part: Part, j: Expr, edges: NetworkEdges) -> None:
        self.light_tied(part, edges, labelled=True)
        part.spotlight(self.plot, j + self.inputs)

    def light_input(self, part: Part, i: Expr, edges: NetworkEdges) -> None:
        self.light_tied(part, edges, labelled=True)
        part.spotlight(self.plot, i)

    def light_tied(self, part: Part, edges: NetworkEdges, labelled: bool = False) -> None:
        heads = edges.sops + self.inputs
        part.wire(
            self.plot, edges.inputs, self.plot, heads, edges.colours, edges.weights if labelled else None
        )
        part.fill(self.plot, edges.inputs, edges.colours)
        part.fill(self.plot, heads.unique())

    def light_edge(self, part: Part, edge: NetworkEdges, tied: NetworkEdges, siblings: NetworkEdges) -> None:
        part.wire(self.plot, tied.inputs, self.plot, tied.sops + self.inputs, tied.colours)
        self.light_tied(part, edge._replace(colours=table([""])), labelled=True)
        self.light_pair(part, edge.inputs, edge.sops)

    def light_pair(self, part: Part, i: Expr, j: Expr) -> None:
        part.ring(self.plot, concat(i, j + self.inputs))


class Fan:
    """Empty places that each selection fills with its own neurons: two rows, and their middles."""

    def __init__(self, network: PartialNetwork, notation: Notation = PAPER) -> None:
        self.size = size = min(
            max(sum(each.values.size for each in network.filters), FAN_LABELS), FAN_NEURONS
        )

        import networkx as nx

        star = nx.complete_bipartite_graph(size, 1).to_directed()
        x = [1 + across for across in spread(star, [range(size), [size]], WIDTH - 2)]
        self.top, self.bottom, self.base = 2 * size, 2 * size + 1, notation.base
        limit = f", up to {size}" if size == FAN_NEURONS else ""
        self.plot = Plot(
            "Input neurons above, sop neurons below",
            WIDTH,
            5.2,
            note=f"Of {counted(network.nonzero_count, 'edge')}, only the selection's are drawn{limit}",
            x=[*x[:size], *x[:size], x[size], x[size]],
            y=[*[1.4] * size, *[3.9] * size, 1.4, 3.9],
            diameters=[min(1, 0.9 * WIDTH / size)] * (2 * size) + [1.1, 1.1],
            tails=list(range(size)),
            heads=[self.bottom] * size,
            stretch=True,
        )

    def point_at_inputs(self, part: Part) -> None:
        """A fan's neurons stand for its edges."""

    def point_at_sops(self, part: Part, first: int) -> None:
        """A fan's neurons stand for its edges."""

    def point_at_edges(self, part: Part, item: EdgeItem, shown: NetworkEdges) -> None:
        places = self._places(shown)
        nth = span(places.size).keep(places.equals(CELL))
        for edges in (False, True):
            part.pointed_at(self.plot, item(shown.inputs[nth], shown.sops[nth]), edges)

    def light_sop(self, part: Part, j: Expr, edges: NetworkEdges) -> None:
        places = self._places(edges)
        part.wire(self.plot, places, self.plot, self.bottom, edges.colours, edges.weights)
        self._neurons(part, places, edges.inputs, edges.colours)
        self._neurons(part, table([self.bottom]), j, None)

    def light_input(self, part: Part, i: Expr, edges: NetworkEdges) -> None:
        places = self._places(edges) + self.size
        part.wire(self.plot, self.top, self.plot, places, edges.colours, edges.weights)
        self._neurons(part, table([self.top]), i, None)
        self._neurons(part, places, edges.sops, edges.colours)

    def light_tied(self, part: Part, edges: NetworkEdges) -> None:
        places = self._places(edges)
        part.wire(self.plot, places, self.plot, places + self.size, edges.colours)
        self._neurons(part, places, edges.inputs, edges.colours)
        self._neurons(part, places + self.size, edges.sops, None)

    def light_edge(self, part: Part, edge: NetworkEdges, tied: NetworkEdges, siblings: NetworkEdges) -> None:
        self.light_sop(part, siblings.sops.head(1), siblings)
        places = self._places(siblings)
        place = places.keep(siblings.taps.head(self.size).equals(edge.taps))
        part.wire(self.plot, place, self.plot, self.bottom, None, edge.weights)
        part.ring(self.plot, place)

    def light_pair(self, part: Part, i: Expr, j: Expr) -> None:
        self._neurons(part, table([self.top]), i, None)
        self._neurons(part, table([self.bottom]), j, None)

    def _places(self, edges: NetworkEdges) -> Expr:
        """A place in the top row for each edge: centred, and spread out if they are few."""
        count = edges.inputs.head(self.size).size
        gap = table([self.size]) // where(count < FAN_LABELS, FAN_LABELS, count)
        return span(count) * gap + (self.size - 1 - (count - 1) * gap) // 2

    def _neurons(self, part: Part, places: Expr, numbers: Expr, colours: Expr | None) -> None:
        part.fill(self.plot, places, colours)
        order = span(places.size)
        labelled = order.keep((order % ((places.size - 1) // FAN_LABELS + 1)).equals(0))
        part.badge(self.plot, places[labelled], numbers[labelled] + self.base)


def graph_of(network: PartialNetwork, notation: Notation = PAPER) -> WholeGraph | Fan:
    small = (
        max(network.input_count, network.sop_count) <= MOST_NEURONS and network.nonzero_count <= MOST_EDGES
    )
    return (WholeGraph if small else Fan)(network, notation)
