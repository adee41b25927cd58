"""The Partial network lesson: the convolution as neurons and edges, linked to the tensor and to W."""

from dataclasses import dataclass

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.convolution import whole_maps
from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.convolution import Input, filter_grid, map_grid, weight_part
from lcnn_viz.drawing.graph import graph_of
from lcnn_viz.drawing.grids import coordinates, product
from lcnn_viz.drawing.matrix import Edges, Matrix
from lcnn_viz.drawing.style import explain_colours
from lcnn_viz.drawing.wiring import Wiring
from lcnn_viz.player import CELL, Expr, Grid, Part, Scene, listing, result, span, strong, table, text, where
from lcnn_viz.settings.numbers import Numbers

ALWAYS = table([1])
FEW = 30  # Edges that can each be ringed, and written out in a sum.
MOST_TIED = 2000  # The tied edges of a filter cell that are lit at once.
MOST_FILTERS = 3  # Drawn side by side, with their maps.


@dataclass(frozen=True, eq=False)
class Block:
    """One filter's share of the layer."""

    wiring: Wiring
    kernel: Grid
    feature_map: Grid
    sops: Expr
    of_filter: str

    def edges(self, neurons: Expr, taps: Expr) -> Edges:
        """The edges among these (neuron, filter cell) pairs. Padding, a hole and a weight of 0 make none."""
        wiring = self.wiring
        inputs = wiring.cell_at(wiring.spots(wiring.window_of(neurons), taps))
        real = (inputs >= 0) & ~wiring.is_hole(inputs) & ~wiring.omega[taps].equals(0)
        sops, taps = (neurons + wiring.placed.first_sop).keep(real), taps.keep(real)
        return Edges(inputs.keep(real), sops, taps, wiring.omega[taps], wiring.colours[taps])


class NetworkScene:
    def __init__(self, numbers: Numbers, active: int) -> None:
        self.network = network = numbers.network
        self.scene = scene = Scene("Partial network")
        several = len(network.filters) > 1
        budget = 150 if len(network.shape) < 5 else 60  # Many slices would push W off the screen.
        self.blocks = []
        maps = whole_maps(numbers.tensor, network.filters)
        for n, (placed, values) in enumerate(zip(network.filters, maps, strict=True), 1):
            wiring = Wiring(placed, network.filters)
            feature_map, sops = map_grid(wiring, values, f"Map {n}" if several else "Feature map", budget=48)
            kernel = filter_grid(wiring, f"Filter F{n}" if several else "Filter F", budget=budget)
            self.blocks.append(Block(wiring, kernel, feature_map, sops, f" of filter {n}" if several else ""))
        self.tensor = Input(numbers, self.blocks[active].wiring, padded=False, budget=budget)
        self.graph = graph_of(network)
        self.matrix = Matrix(network)

        neurons = [self.add_neurons(block, n == active) for n, block in enumerate(self.blocks)]
        self.add_inputs()
        for n, block in enumerate(self.blocks):
            self.add_weights(block, n + 1, n == active)
        for block, part in zip(self.blocks, neurons, strict=True):
            self.add_edges(block, part)
        if self.matrix.exact:
            self.add_empty_entries()

        first = active - active % MOST_FILTERS
        pairs = [[block.kernel, block.feature_map] for block in self.blocks[first : first + MOST_FILTERS]]
        lower = [self.tensor.grid, *(pairs if several else pairs[0])]
        scene.rows = [[self.graph.plot], [*lower, self.matrix.grid]]
        scene.other_rows = [
            [[self.graph.plot], lower[:2], [*lower[2:], self.matrix.grid]],
            [[self.graph.plot], lower, [self.matrix.grid]],
        ]
        if not several:
            scene.other_rows.append([[self.graph.plot], [*lower[:2], [pairs[0][1], self.matrix.grid]]])
        explain_colours(scene, *(each.values for each in network.filters))
        if network.holes is not None:
            scene.explain("crossed", "a hole has no edges")
        self.add_counts(numbers.tensor, maps)
        if len(pairs) < len(self.blocks):
            scene.explain("none", f"Filters drawn: {len(pairs)} of {len(self.blocks)}, with the one to edit")

    def add_counts(self, tensor: Floats, maps: list[Floats]) -> None:
        network = self.network
        slid = [whole.ravel(order="F")[each.kept] for whole, each in zip(maps, network.filters, strict=True)]
        difference = float(abs(network.sop(tensor) - np.concatenate(slid)).max())
        for fact in (
            f"Entries of W: {network.input_count * network.sop_count:,}",
            f"Connections: {network.connection_count:,}",
            f"Nonzero ω: {network.nonzero_count:,}",
            f"Free parameters: {network.parameter_count:,}",
            f"Largest difference, Wᵀ·vec T against sliding: {number_text(difference, 2)}",
        ):
            self.scene.explain("none", fact)

    def light(self, part: Part, block: Block, edges: Edges, ringed: Expr = ALWAYS) -> None:
        """The same edges in the tensor, the filter, the feature map and W."""
        windows = block.wiring.window_of(edges.sops - block.wiring.placed.first_sop)
        part.fill(self.tensor.grid, edges.inputs, edges.colours)
        part.ring(self.tensor.grid, edges.inputs.keep(ringed))
        part.spotlight(block.feature_map, windows.unique())
        self.matrix.light(part, edges)

    def add_neurons(self, block: Block, addressed: bool) -> Part:
        wiring, placed = block.wiring, block.wiring.placed
        part = self.scene.part("window", placed.size, "sop neurons", wiring.address if addressed else None)
        window, j = wiring.window_of(part.index), part.index + placed.first_sop
        edges = block.edges(part.index, wiring.taps)
        part.pointed_at(block.feature_map, wiring.neuron_of(CELL))
        self.graph.point_at_sops(part, placed.first_sop)
        self.matrix.select_sop(part, j, placed.first_sop)
        self.graph.light_sop(part, j, edges)
        part.fill(block.feature_map, window)
        self.light(part, block, edges, ringed=edges.inputs.size <= FEW)

        name = strong("sop neuron ", j + 1)
        part.say(
            name,
            " is window ",
            coordinates(window, placed.windows.counts),
            f"{block.of_filter}. Its value is ",
            result(block.sops[window]),
        )
        pairs = text(edges.inputs + 1, " (ω = ", edges.weights, ")")
        part.say(
            "Its input neurons: ",
            listing(pairs, ", ", edges.colours),
            when=edges.inputs.size,
        )
        terms = listing(product(self.tensor.values[edges.inputs], edges.weights), " + ", edges.colours)
        part.say(
            terms, " = ", result(block.sops[window]), when=edges.inputs.size & (edges.inputs.size <= FEW)
        )
        part.say("It has no edges: it reads only padding, holes or weights of 0.", when=~edges.inputs.size)
        return part

    def add_inputs(self) -> None:
        part = self.tensor.cells(self.scene, "input neurons")
        i, value = part.index, self.tensor.values[part.index]
        self.tensor.typed_over(part, i)
        self.graph.point_at_inputs(part)
        self.matrix.select_input(part, i)
        part.fill(self.tensor.grid, i)
        part.say(
            strong("Input neuron ", i + 1),
            " is cell ",
            coordinates(i, self.network.shape),
            where(
                self.tensor.is_hole(i), ". It is a hole, and has no value.", text(". Its value is ", value)
            ),
        )
        leaving = []
        for block in self.blocks:
            windows, taps = block.wiring.readers(block.wiring.spot_of(i))
            edges = block.edges(block.wiring.neuron_of(windows), taps)
            leaving.append(edges)
            part.ring(block.kernel, edges.taps)
            self.light(part, block, edges)
        edges = Edges.joined(leaving)
        self.graph.light_input(part, i, edges)
        part.spotlight(self.tensor.grid, i)
        pairs = text(edges.sops + 1, " (ω = ", edges.weights, ")")
        part.say("It feeds sop neurons ", listing(pairs, ", ", edges.colours), when=edges.sops.size)
        part.say("No edge leaves it: its row of W is all zeros.", when=~edges.sops.size)

    def add_weights(self, block: Block, number: int, addressed: bool) -> None:
        wiring = block.wiring
        part = weight_part(self.scene, wiring, block.kernel, number, addressed)
        tap, omega, ties = part.index, wiring.omega[part.index], wiring.ties[part.index]
        edges = block.edges(span(min(wiring.placed.size, MOST_TIED)), tap)
        self.graph.light_tied(part, edges)
        self.light(part, block, edges)
        name = strong("Filter cell ", coordinates(tap, wiring.windows.filter_shape), block.of_filter)
        hole = table(wiring.placed.holes)[tap]
        part.say(name, " is a hole. It has no edges, and training never gives it any.", when=hole)
        part.say(
            name,
            " is 0, so its ",
            ties,
            " connections have no edges. Training could still change it.",
            when=~hole & omega.equals(0),
        )
        part.say(name, " is the weight ω = ", omega, ". Edges tied to it: ", ties, when=~omega.equals(0))
        pairs = listing(text(edges.inputs + 1, " → ", edges.sops + 1), ", ", edges.colours, most=60)
        part.say("Input neuron → sop neuron: ", pairs, when=edges.inputs.size & (ties <= edges.inputs.size))
        part.say(
            "The first ",
            edges.inputs.size,
            " are lit: ",
            pairs,
            when=edges.inputs.size & (ties > edges.inputs.size),
        )

    def add_edges(self, block: Block, neurons: Part) -> None:
        """Item k of this kind is filter cell k mod ∏f of neuron k div ∏f."""
        wiring, placed = block.wiring, block.wiring.placed
        size, first = placed.values.size, placed.first_sop
        part = self.scene.part("edge", placed.size * size)
        neuron, tap = part.index // size, part.index % size
        edge = block.edges(neuron, tap)

        def item(i: Expr, j: Expr) -> Expr:
            into = block.edges(j - first, wiring.taps)
            return (j - first) * size + into.taps.keep(into.inputs.equals(i) & (j >= first))

        self.matrix.point_at_entries(part, item)
        self.graph.point_at_edges(part, item, block.edges(neurons.index, wiring.taps))
        tied = block.edges(span(min(placed.size, MOST_TIED)), tap)
        self.graph.light_edge(part, edge, tied, block.edges(neuron, wiring.taps))
        self.matrix.light(part, tied, ringed=False)
        self.light(part, block, edge)
        part.ring(block.kernel, tap)

        cell = strong("filter cell ", coordinates(tap, placed.windows.filter_shape), block.of_filter)
        i, j, real = edge.inputs + 1, neuron + (first + 1), edge.inputs.size
        part.say(
            strong("Edge from input neuron ", i, " to sop neuron ", j),
            ": ω = W[",
            i,
            ",",
            j,
            "] = ",
            edge.weights,
            when=real,
        )
        part.say(
            "It adds ",
            product(self.tensor.values[edge.inputs], edge.weights),
            " = ",
            result(self.tensor.values[edge.inputs] * edge.weights),
            " to that neuron's sum.",
            when=real,
        )
        part.say(
            "Its weight is ",
            cell,
            ". Edges tied to that cell, this one included: ",
            wiring.ties[tap],
            when=real,
        )
        part.say(
            strong("sop neuron ", j),
            " has no edge for ",
            cell,
            ": it is 0 or a hole, or lies on padding or on a hole.",
            when=~real,
        )

    def add_empty_entries(self) -> None:
        part = self.scene.part("entry", self.network.input_count * self.network.sop_count, "entries of W")
        j, i = part.index.unravel(self.matrix.grid.shape)
        part.pointed_at(self.matrix.grid)
        part.ring(self.matrix.grid, part.index)
        part.ring(self.tensor.grid, i)
        self.graph.light_pair(part, i, j)
        omega = self.matrix.weights[part.index]
        part.say(strong("W[", i + 1, ",", j + 1, "]"), " = ", omega)
        part.say(
            where(omega.equals(0), "No edge joins", "An edge joins"),
            " input neuron ",
            i + 1,
            " to sop neuron ",
            j + 1,
            ".",
        )


def network_scene(numbers: Numbers, active: int = 0) -> Scene:
    return NetworkScene(numbers, active).scene
