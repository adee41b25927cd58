"""The Partial network lesson: the convolution as neurons and edges, linked to the tensor and to W."""

from dataclasses import dataclass, replace

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.convolution import whole_maps
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.convolution import Input, filter_grid, filter_title, map_grid, map_title, weight_part
from lcnn_viz.drawing.graph import graph_of
from lcnn_viz.drawing.grids import coordinates, product
from lcnn_viz.drawing.matrix import Matrix, NetworkEdges, sop_address
from lcnn_viz.drawing.solids import FilterAndMap, space_of
from lcnn_viz.drawing.style import explain_colours
from lcnn_viz.drawing.wiring import Wiring
from lcnn_viz.player import (
    CELL,
    Address,
    Expr,
    Grid,
    Part,
    Scene,
    listing,
    result,
    span,
    strong,
    table,
    text,
    where,
)
from lcnn_viz.settings.numbers import Numbers

ALWAYS = table([1])
FEW = 30  # Edges that can each be ringed, and written out in a sum.
MOST_TIED = 2000  # The tied edges of a filter cell that are lit at once.
MOST_FILTERS = 3  # Drawn side by side, with their maps.


@dataclass(frozen=True, eq=False)
class FilterPanels:
    """One filter's share of the layer."""

    wiring: Wiring
    kernel: Grid
    feature_map: Grid
    sops: Expr
    of_filter: str

    def edges(self, neurons: Expr, taps: Expr) -> NetworkEdges:
        """The edges among these (neuron, filter cell) pairs. Padding, a hole and a weight of 0 make none."""
        wiring = self.wiring
        inputs = wiring.cell_at(wiring.spots(wiring.window_of(neurons), taps))
        real = (inputs >= 0) & ~wiring.is_hole(inputs) & ~wiring.omega[taps].equals(0)
        sops, taps = (wiring.address.place(neurons) + wiring.placed.first_sop).keep(real), taps.keep(real)
        inputs = wiring.notation.place(inputs.keep(real), wiring.windows.shape)
        return NetworkEdges(inputs, sops, taps, wiring.omega[taps], wiring.colours[taps])

    def cells(self, inputs: Expr) -> Expr:
        """Where these input neurons are in the input's grid."""
        return self.wiring.notation.index(inputs, self.wiring.windows.shape)

    def neurons(self, sops: Expr) -> Expr:
        """These sop neurons as the filter's own, in the order of Lemma 2."""
        return self.wiring.address.item(sops - self.wiring.placed.first_sop)

    def tied(self, tap: Expr) -> NetworkEdges:
        return self.edges(self.wiring.address.item(span(min(self.wiring.placed.size, MOST_TIED))), tap)


class NetworkScene:
    def __init__(self, numbers: Numbers, active: int, notation: Notation, unrolled: int | None) -> None:
        self.in_space = unrolled is not None
        self.network = network = numbers.network
        self.notation, self.base = notation, notation.base
        self.scene = scene = Scene("Partial network", notation=notation)
        several = len(network.filters) > 1
        budget = 150 if len(network.shape) < 5 else 60  # Many slices would push W off the screen.
        self.blocks = []
        maps = whole_maps(numbers.tensor, network.filters)
        for n, (placed, values) in enumerate(zip(network.filters, maps, strict=True)):
            wiring = Wiring(placed, network.filters, notation)
            feature_map, sops = map_grid(wiring, values, map_title(n, several), budget=48)
            kernel = filter_grid(wiring, filter_title(n, several), budget=budget)
            self.blocks.append(
                FilterPanels(
                    wiring, kernel, feature_map, sops, f" of filter {n + self.base}" if several else ""
                )
            )
        self.tensor = Input(numbers, self.blocks[active].wiring, padded=False, budget=budget)
        self.graph = graph_of(network, notation)
        self.matrix = Matrix(network, notation)

        neurons = [self.add_neurons(block, n == active) for n, block in enumerate(self.blocks)]
        self.add_inputs()
        for n, block in enumerate(self.blocks):
            self.add_weights(block, n + 1, n == active)
        for block, part in zip(self.blocks, neurons, strict=True):
            self.add_edges(block, part)
        if self.matrix.exact and not self.in_space:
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
        if unrolled is not None:
            shown = self.blocks[first : first + MOST_FILTERS]
            filtered = [FilterAndMap(block.wiring, block.kernel, block.feature_map) for block in shown]
            scene.rows, scene.other_rows = [[space_of(scene, self.tensor, filtered, unrolled)]], []
        if network.holes is not None:
            scene.explain("crossed", "a hole has no edges")
        if not self.in_space:
            self.add_counts(numbers.tensor, maps)
        if len(pairs) < len(self.blocks):
            scene.explain("none", f"Filters drawn: {len(pairs)} of {len(self.blocks)}, with the one to edit")

    def add_counts(self, tensor: Floats, maps: list[Floats]) -> None:
        network, gaps = self.network, self.network.sop(tensor)
        for whole, each in zip(maps, network.filters, strict=True):
            gaps[each.sops] -= each.sops_of(whole)
        difference = float(max(gaps.max(), -gaps.min()))
        for fact in (
            f"Entries of W: {network.input_count * network.sop_count:,}",
            f"Connections: {network.connection_count:,}",
            f"Nonzero ω: {network.nonzero_count:,}",
            f"Free parameters: {network.parameter_count:,}",
            f"Largest difference, {{Wᵀ·vec T|W.T @ x}} against sliding: {number_text(difference, 2)}",
        ):
            self.scene.explain("none", fact)

    def light(self, part: Part, block: FilterPanels, edges: NetworkEdges, ringed: Expr = ALWAYS) -> None:
        """The same edges in the tensor, the filter, the feature map and W."""
        windows = block.wiring.window_of(block.neurons(edges.sops))
        part.fill(self.tensor.grid, block.cells(edges.inputs), edges.colours)
        part.ring(self.tensor.grid, block.cells(edges.inputs).keep(ringed))
        part.spotlight(block.feature_map, windows.unique())
        self.matrix.light(part, edges)
        if self.in_space:
            part.wire(
                self.tensor.grid,
                block.cells(edges.inputs),
                block.feature_map,
                windows,
                edges.colours,
                edges.weights,
            )

    def add_neurons(self, block: FilterPanels, addressed: bool) -> Part:
        wiring, placed = block.wiring, block.wiring.placed
        part = self.scene.part("window", placed.size, "sop neurons", replace(wiring.address, named=addressed))
        window, j = wiring.window_of(part.index), part.place + placed.first_sop
        edges = block.edges(part.index, wiring.taps)
        part.pointed_at(block.feature_map, wiring.neuron_of(CELL))
        self.graph.point_at_sops(part, placed.first_sop)
        self.matrix.select_sop(part, j, placed.first_sop)
        self.graph.light_sop(part, j, edges)
        part.fill(block.feature_map, window)
        self.light(part, block, edges, ringed=edges.inputs.size <= FEW)

        name = strong("sop neuron ", j + self.base)
        part.say(
            name,
            " is window ",
            wiring.window_text(window),
            f"{block.of_filter}. Its value is ",
            result(block.sops[window]),
        )
        pairs = text(edges.inputs + self.base, " (ω = ", edges.weights, ")")
        count = edges.inputs.size
        part.say("Its input neurons: ", listing(pairs, ", ", edges.colours), when=count & (count <= FEW))
        briefly = listing(text(edges.inputs + self.base, " (", edges.weights, ")"))
        part.say("Its ", count, " input neurons, each with its weight ω: ", briefly, when=~(count <= FEW))
        terms = listing(
            product(self.tensor.values[block.cells(edges.inputs)], edges.weights), " + ", edges.colours
        )
        part.say(terms, " = ", result(block.sops[window]), when=count & (count <= FEW))
        part.say("It has no edges: it reads only padding, holes or weights of 0.", when=~count)
        return part

    def add_inputs(self) -> None:
        part = self.tensor.cells(self.scene, "input neurons")
        i, value = part.index, self.tensor.values[part.index]
        self.tensor.typed_over(part, i)
        self.graph.point_at_inputs(part)
        self.matrix.select_input(part, part.place)
        part.fill(self.tensor.grid, i)
        part.say(
            strong("Input neuron ", part.place + self.base),
            " is cell ",
            coordinates(i, self.network.shape, notation=self.notation),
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
        edges = NetworkEdges.joined(leaving)
        self.graph.light_input(part, part.place, edges)
        part.spotlight(self.tensor.grid, i)
        pairs = text(edges.sops + self.base, " (ω = ", edges.weights, ")")
        part.say("It feeds sop neurons ", listing(pairs, ", ", edges.colours), when=edges.sops.size)
        part.say("No edge leaves it: its row of W is all zeros.", when=~edges.sops.size)

    def add_weights(self, block: FilterPanels, number: int, addressed: bool) -> None:
        wiring = block.wiring
        part = weight_part(self.scene, wiring, block.kernel, number, addressed)
        tap, omega, ties = part.index, wiring.omega[part.index], wiring.ties[part.index]
        edges = block.tied(tap)
        self.graph.light_tied(part, edges)
        self.light(part, block, edges)
        name = strong(
            "Filter cell ",
            coordinates(tap, wiring.windows.filter_shape, notation=self.notation),
            block.of_filter,
        )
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
        pairs = listing(
            text(edges.inputs + self.base, " → ", edges.sops + self.base), ", ", edges.colours, most=60
        )
        part.say("Input neuron → sop neuron: ", pairs, when=edges.inputs.size & (ties <= edges.inputs.size))
        part.say(
            "The first ",
            edges.inputs.size,
            " are lit: ",
            pairs,
            when=edges.inputs.size & (ties > edges.inputs.size),
        )

    def add_edges(self, block: FilterPanels, neurons: Part) -> None:
        """Item k of this kind is filter cell k mod ∏f of neuron k div ∏f."""
        wiring, placed = block.wiring, block.wiring.placed
        size, first = placed.values.size, placed.first_sop
        address = replace(
            wiring.address, named=False, each=Address(placed.values.shape, notation=self.notation)
        )
        part = self.scene.part("edge", address.count, address=address)
        neuron, tap = part.index // size, part.index % size
        edge = block.edges(neuron, tap)

        def item(i: Expr, j: Expr) -> Expr:
            into = block.edges(block.neurons(j), wiring.taps)
            return block.neurons(j) * size + into.taps.keep(into.inputs.equals(i) & (j >= first))

        self.matrix.point_at_entries(part, item)
        self.graph.point_at_edges(part, item, block.edges(neurons.index, wiring.taps))
        tied = block.tied(tap)
        self.graph.light_edge(part, edge, tied, block.edges(neuron, wiring.taps))
        self.matrix.light(part, tied, ringed=False)
        self.light(part, block, edge)
        part.ring(block.kernel, tap)

        cell = strong(
            "filter cell ",
            coordinates(tap, placed.windows.filter_shape, notation=self.notation),
            block.of_filter,
        )
        i, j, real = edge.inputs + self.base, part.place // size + (first + self.base), edge.inputs.size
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
            product(self.tensor.values[block.cells(edge.inputs)], edge.weights),
            " = ",
            result(self.tensor.values[block.cells(edge.inputs)] * edge.weights),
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
        address = Address(self.network.shape, named=False, each=sop_address(self.network, self.notation))
        part = self.scene.part("entry", address.count, "entries of W", address)
        j, i = part.place.unravel(self.matrix.grid.shape)
        part.pointed_at_place(self.matrix.grid)
        part.ring(self.matrix.grid, part.place)
        part.ring(self.tensor.grid, self.blocks[0].cells(i))
        self.graph.light_pair(part, i, j)
        omega = self.matrix.weights[part.place]
        part.say(strong("W[", i + self.base, ",", j + self.base, "]"), " = ", omega)
        part.say(
            where(omega.equals(0), "No edge joins", "An edge joins"),
            " input neuron ",
            i + self.base,
            " to sop neuron ",
            j + self.base,
            ".",
        )


def network_scene(
    numbers: Numbers, active: int = 0, notation: Notation = PAPER, unrolled: int | None = None
) -> Scene:
    """With `unrolled` it is the view in space."""
    return NetworkScene(numbers, active, notation, unrolled).scene
