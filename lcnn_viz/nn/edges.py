"""A layer's edges as the terms of sums: a value is one over those that enter, a gradient over those that
leave. All is of a pass's first example, and counts from 0."""

from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.nn.explaining import Edges, Form
from lcnn_viz.nn.graph import Graph
from lcnn_viz.nn.layer import Layer, Stage
from lcnn_viz.nn.maps import Maps, distinct, first_neurons
from lcnn_viz.nn.passes import Forward
from lcnn_viz.nn.rounding import as_by_hand


class Neuron(NamedTuple):
    stage: int
    number: int


@dataclass(frozen=True)
class Terms:
    """Term t belongs to the neuron `near[t]`, and is `carried[t]·slopes[t]`.

    What it carries is the value, or the gradient, at `ends[t]`, which lies in the map `maps[t]`. Padding is
    the end PADDING_CELL, and carries 0. `cells` and `weights` are those of `Edges`.
    """

    near: Ints
    ends: Ints
    slopes: Floats
    carried: Floats
    maps: Ints
    cells: Ints | None = None
    weights: Ints | None = None

    def __len__(self) -> int:
        return len(self.near)

    @property
    def products(self) -> Floats:
        return self.carried * self.slopes

    def keep(self, chosen: Mask | Ints) -> "Terms":
        kept = {name: column[chosen] for name, column in vars(self).items() if column is not None}
        return replace(self, **kept)

    def largest_first(self) -> "Terms":
        return self.keep(np.lexsort((-abs(self.products), self.near)))

    def subtotals(self) -> "Terms":
        """One term for each map that a neuron's edges lead to. It carries the sum of their products."""
        is_first = (np.diff(self.near, prepend=-1) != 0) | (np.diff(self.maps, prepend=-1) != 0)
        sums = sums_by(is_first.cumsum() - 1, self.products)
        maps = self.maps[is_first]
        return Terms(self.near[is_first], maps, np.ones(len(sums)), sums, maps)


def sums_by(groups: Ints, amounts: Floats, count: int = 0) -> Floats:
    """Amounts that cancel by hand come to 0."""
    sums, sizes = (np.bincount(groups, each, count).astype(np.float64) for each in (amounts, abs(amounts)))
    return as_by_hand(sums, sizes)


def entering(stage: Stage, outputs: Ints) -> Terms:
    """What these outputs are made from.

    >>> from lcnn_viz.nn import Convolution, Network
    >>> forward = Network((3,), [Convolution([[1, 10]], padding=1)]).forward([4, 5, 6])
    >>> terms = entering(forward.stages[0], np.array([0]))
    >>> terms.ends, terms.products
    (array([-1,  0]), array([ 0., 40.]))
    """
    edges = stage.layer.edges_into(stage, outputs)
    values = np.where(edges.inputs == PADDING_CELL, 0, stage.inputs[edges.inputs, 0])
    maps = _maps_read(stage.layer, edges)
    return Terms(edges.outputs, edges.inputs, edges.slopes, values, maps, edges.cells, edges.weights)


def leaving(stage: Stage, inputs: Ints, gradient: Floats) -> Terms:
    """What these inputs get of the outputs' `gradient`. A maximum sends none to those that lost."""
    if len(inputs) < len(stage.inputs):
        edges = stage.layer.edges_from(stage, inputs)
    else:  # Most inputs may have no edge, so it is quicker to start from the outputs.
        edges = stage.layer.edges_into(stage, np.arange(len(stage.outputs)))
        edges = edges.keep(edges.inputs != PADDING_CELL).by_input()
    if stage.layer.form is Form.MAXIMUM:
        edges = edges.keep(edges.slopes != 0)
    carried, maps = gradient[edges.outputs], _maps_of(edges.outputs, stage.layer.maps_out)
    return Terms(edges.inputs, edges.outputs, edges.slopes, carried, maps, edges.cells, edges.weights)


def tied_edges(stage: Stage, weight: int) -> tuple[Ints, Ints]:
    """The inputs and the outputs that one weight of a filter joins, with no list of the layer's edges.

    If it is the only weight, and is 1, each output is its one input. So the inputs' numbers are sent through.
    """
    firsts = np.cumsum([0, *(each.size for each in stage.weights)])
    alone = [
        1.0 * (np.arange(each.size) == weight - first).reshape(each.shape)
        for first, each in zip(firsts, stage.weights, strict=False)
    ]
    numbers = np.arange(1.0, len(stage.inputs) + 1)[:, None]
    arrived = stage.layer.forward(numbers, alone)[0][:, 0].round().astype(np.int64)
    (outputs,) = arrived.nonzero()
    return arrived[outputs] - 1, outputs


def winners_of(stage: Stage) -> Ints:
    """For each output of a maximum, the input that won."""
    return np.asarray(stage.layer.switches(stage))[:, 0]


def located(network: Graph, stage: int, inputs: Ints) -> tuple[Ints, Ints]:
    """The stage, and the neuron in it, that each of a layer's inputs is. Padding stays padding."""
    stages, starts = np.array([(k, rows.start) for k, rows in network.parts_read[stage - 1]]).T
    part = (np.searchsorted(starts, inputs, "right") - 1).clip(0)
    return stages[part], inputs - starts[part]


def edges_out(
    forward: Forward, gradients: list[Floats], neuron: Neuron, last: int
) -> list[tuple[int, Terms]]:
    """Each layer up to the `last` that sends a neuron gradient, with those terms."""
    found = []
    for reader, parts in enumerate(forward.network.parts_read[:last], 1):
        for rows in (rows for k, rows in parts if k == neuron.stage):
            source, gradient = np.array([rows.start + neuron.number]), gradients[reader][:, 0]
            found.append((reader, leaving(forward.stages[reader - 1], source, gradient)))
    return [(reader, terms) for reader, terms in found if len(terms)]


def passes_on(layer: Layer) -> bool:
    """Whether each output is made from one input."""
    return layer.cellwise or layer.copies


def source_of(network: Graph, neuron: Neuron) -> Neuron:
    """In a layer that passes on."""
    inputs = network.layers[neuron.stage - 1].sources(np.array([neuron.number]))
    stages, numbers = located(network, neuron.stage, inputs)
    return Neuron(int(stages[0]), int(numbers[0]))


def skip_into(network: Graph, stage: int) -> int | None:
    """Of the stages that a layer joins, the one that comes by the shortest way, if it skips any layer."""
    depths = [0]
    for reads in network.reads[:stage]:
        depths.append(1 + max(depths[k] for k in reads))
    shortest, *others = sorted(network.reads[stage - 1], key=depths.__getitem__)
    return shortest if others and depths[shortest] < depths[others[0]] else None


def _maps_of(neurons: Ints, maps: Maps) -> Ints:
    """Maps of one cell each make one vector."""
    if all(prod(shape) == 1 for shape in maps):
        return np.zeros_like(neurons)
    return _map_numbers(neurons, maps)


def _map_numbers(neurons: Ints, maps: Maps) -> Ints:
    if len(set(maps)) == 1:
        return neurons // prod(maps[0])
    return np.searchsorted(first_neurons(maps), neurons, "right") - 1


def _maps_read(layer: Layer, edges: Edges) -> Ints:
    """Padding lies in no map, so in a window the edge's cell tells."""
    if edges.cells is None or layer.window(0) is None:
        return _maps_of(edges.inputs.clip(0), layer.maps_in)
    made, firsts = _map_numbers(edges.outputs, layer.maps_out), first_neurons(layer.maps_out)
    first_read, sizes = np.zeros((2, len(firsts)), np.int64)
    for each in distinct(made):
        if window := layer.window(firsts[each]):
            first_read[each], sizes[each] = window.maps.start, prod(window.shape)
    return np.asarray(first_read[made] + edges.cells // sizes[made])
