"""The Start page's second picture: one window, one neuron. It uses no symbol that a newcomer lacks."""

from lcnn_viz.core.convolution import whole_maps
from lcnn_viz.core.notation import Notation
from lcnn_viz.drawing.convolution import Input, filter_grid, filter_title, map_grid, map_title
from lcnn_viz.drawing.graph import WholeGraph
from lcnn_viz.drawing.grids import product
from lcnn_viz.drawing.style import explain_colours
from lcnn_viz.drawing.wiring import Wiring
from lcnn_viz.lessons.network.scene import FilterPanels
from lcnn_viz.player import Address, Scene, listing, result, strong
from lcnn_viz.settings.numbers import Numbers


def start_scene(numbers: Numbers, notation: Notation) -> Scene:
    """For one small filter, with no padding and no skipped windows."""
    scene, network = Scene("One window, one neuron", notation=notation), numbers.network
    wiring = Wiring(network.filters[0], notation=notation)
    tensor, kernel = Input(numbers, wiring), filter_grid(wiring, filter_title(0, several=False))
    output, sums = map_grid(
        wiring, whole_maps(numbers.tensor, network.filters)[0], map_title(0, several=False)
    )
    block, graph = FilterPanels(wiring, kernel, output, sums, ""), WholeGraph(network, notation)
    graph.plot.title = "As a network: one numbered neuron per cell"
    scene.rows = [[tensor.grid, "×", kernel, "→", output], [graph.plot]]
    scene.other_rows = [[[tensor.grid, kernel, output], [graph.plot]]]
    explain_colours(scene, wiring.placed.values)

    windows = scene.part("window", network.sop_count, address=wiring.address)
    j, edges = windows.index, block.edges(windows.index, wiring.taps)
    read, number = block.cells(edges.inputs), windows.place + notation.base
    windows.pointed_at(output)
    graph.point_at_sops(windows, 0)
    graph.light_sop(windows, windows.place, edges)
    windows.fill(tensor.grid, read, edges.colours)
    windows.box(tensor.grid, *wiring.corners(j))
    windows.spotlight(output, j)
    terms = listing(product(tensor.values[read], edges.weights), " + ", edges.colours)
    windows.say(strong("Window ", number), ", times the filter: ", terms, " = ", result(sums[j]))
    windows.say(
        strong("Output neuron ", number),
        " makes the same sum from input neurons ",
        listing(edges.inputs + notation.base, ", ", edges.colours),
    )
    windows.say(
        "The weights on its edges are the filter's cells: ", listing(edges.weights, ", ", edges.colours)
    )

    cells = tensor.cells(scene)
    i, edges = cells.index, block.edges(*wiring.readers(cells.index))
    graph.point_at_inputs(cells)
    graph.light_input(cells, cells.place, edges)
    cells.spotlight(tensor.grid, i)
    cells.spotlight(output, block.neurons(edges.sops), edges.colours)
    cells.say(
        strong("Input neuron ", tensor.number(i)), " is the lit cell, which holds ", tensor.values[i], "."
    )
    cells.say(
        "It has an edge to each window that covers it: ",
        listing(edges.sops + notation.base, ", ", edges.colours),
    )

    weights = scene.part(
        "weight", wiring.placed.values.size, "filter cells", Address(kernel.shape, named=False)
    )
    edges = block.tied(weights.index)
    weights.pointed_at(kernel)
    graph.light_tied(weights, edges)
    weights.ring(kernel, weights.index)
    weights.fill(tensor.grid, block.cells(edges.inputs), edges.colours)
    weights.say(
        strong("The weight ", wiring.omega[weights.index]), " is shared by ", edges.sops.size, " edges."
    )
    weights.say("Each window uses it once.")
    return scene
