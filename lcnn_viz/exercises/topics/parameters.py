"""Parameters, as a framework counts them: the weights, and a bias per filter or neuron."""

from math import prod
from typing import NamedTuple

from lcnn_viz.core.notation import Notation
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.conventions import WHOLE_WINDOWS
from lcnn_viz.exercises.layers import Layer
from lcnn_viz.exercises.question import Question, ask
from lcnn_viz.exercises.topics.channels import FLAT, channel_facts, first_window, some_windows
from lcnn_viz.exercises.writing import shape_text


class Counted(NamedTuple):
    """A layer of `units` filters or neurons, each of which reads `area` cells of `depth` channels."""

    name: str
    units: int
    area: int
    depth: int
    cells: int  # Of each map that it makes.

    @property
    def weights(self) -> int:
        return self.units * self.area * self.depth

    @property
    def working(self) -> str:
        total = self.weights + self.units
        return f"{self.name}: {self.units}·({self.area}·{self.depth} + 1) = {total:,}."


def parameters(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    """Level 2 adds a second convolution, and level 3 a dense layer in its place."""
    flat, depth, count = some_windows(chance, level, setting), chance.between(2, 3), chance.between(4, 8)
    layers = [
        Counted("Each filter has a window (lit) and a bias", count, prod(flat.filter_shape), depth, flat.size)
    ]
    facts, later = channel_facts(flat, depth, count), chance.pick([10, 12, 16])
    if level == 2:
        size = tuple(min(q, 2) for q in flat.counts)
        cells = prod(q - f + 1 for q, f in zip(flat.counts, size, strict=True))
        facts.append(f"then {later} filters of {shape_text(size)}")
        layers.append(Counted(f"The second layer spans those {count} maps", later, prod(size), count, cells))
    if level == 3:
        facts.append(f"then a dense layer of {later} neurons")
        reads = f"A dense neuron reads all {count} maps of {shape_text(flat.counts)}"
        layers.append(Counted(reads, later, flat.size, count, 1))
    weights = sum(each.weights for each in layers)
    biases = sum(each.units for each in layers)
    last = layers[-1]
    earlier = weights + biases - last.weights
    slips = [
        (weights, "That leaves the biases out. Each adds one parameter."),
        (weights + len(layers), "That is one bias per layer. Each map or neuron has its own."),
        (
            weights + sum(each.units * each.depth for each in layers),
            "That is a bias per input channel. One serves all.",
        ),
        (
            weights + sum(each.units * each.cells for each in layers),
            "That is a bias per output cell. A map shares one.",
        ),
        (biases + sum(each.units * each.area for each in layers), FLAT),
        (last.weights + last.units, "That is the last layer alone."),
        (earlier - last.units, "That is the first layer alone."),
        (
            earlier + last.units * last.area * depth,
            "The last layer reads the first one's maps, not the input's channels.",
        ),
    ]
    return ask(
        "How many parameters are there in all, with the biases?",
        facts=facts,
        conventions=[WHOLE_WINDOWS] if level == 3 else [],
        diagrams=first_window(flat, depth),
        answer=weights + biases,
        slips=slips,
        hint="Count what one filter or neuron reads, add 1 for its bias, and multiply by how many there are.",
        solution=[*(each.working for each in layers), f"In all there are {weights + biases:,}."],
    )
