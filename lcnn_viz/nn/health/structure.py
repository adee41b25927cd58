"""Findings that the graph of layers shows, with no examples."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from lcnn_viz.core.words import counted
from lcnn_viz.nn.activations import Identity
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.explaining import Form, Role
from lcnn_viz.nn.flatten import Flatten
from lcnn_viz.nn.health.finding import Finding, FindingKind, layer_name
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.model import Model
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.outputs import closing_stage

UNUSED_WHY = "They get no gradient, so they never learn."
UNUSED_ADVICE = "Use the layer and pass its result on, or remove it."


def findings(model: Model) -> Iterator[Finding]:
    network = model.network
    readers = Counter(stage for reads in network.reads for stage in reads)
    pairs = [(_joined_to(network, stage, readers), stage) for stage in range(1, len(network.sizes))]
    if pairs := [pair for pair in pairs if pair[0] and not _is_bottleneck(network, *pair)]:
        names = [layer_name(model, stage) for stage in pairs[0]]
        more = f" It is the same in {counted(len(pairs) - 1, 'more place')}." if len(pairs) > 1 else ""
        yield Finding.at(
            model,
            pairs[0][1],
            FindingKind.NO_ACTIVATION,
            "no activation before it",
            f"There is no activation between {names[0]} and {names[1]}.{more}",
            "A sum of sums is one sum, so the two can do no more than a single layer.",
            "Put a ReLU between them.",
        )
    used = {len(network.layers)}
    for stage in range(len(network.layers), 0, -1):
        if stage in used:
            used.update(network.reads[stage - 1])
    for stage, count in enumerate(network.parameter_counts, 1):
        if count and stage not in used and not model.broken:
            measured = f"The output does not depend on {layer_name(model, stage)}, with {count:,} parameters."
            yield Finding.at(model, stage, FindingKind.UNUSED, "unused", measured, UNUSED_WHY, UNUSED_ADVICE)
            break


def _joined_to(network: Network, stage: int, readers: Counter[int]) -> int:
    """The earlier layer that makes one with this one, or 0."""
    if not _is_full(network.layers[stage - 1]):
        return 0
    earlier = network.reads[stage - 1][0]
    while earlier and readers[earlier] == 1 and _passes_straight_on(network.layers[earlier - 1]):
        earlier = network.reads[earlier - 1][0]
    return earlier if earlier and readers[earlier] == 1 and _is_full(network.layers[earlier - 1]) else 0


def _is_bottleneck(network: Network, first: int, second: int) -> bool:
    """A narrow layer between two wide ones, as an autoencoder or a MobileNet has on purpose.

    That is no excuse for a classifier that has no activation anywhere.
    """
    inner = network.layers[: closing_stage(network) - 1]
    is_linear = all(layer.role is Role.WEIGHING or _passes_straight_on(layer) for layer in inner)
    if is_linear and network.output_count < network.sizes[0]:
        return False
    stages = network.reads[first - 1][0], first, second
    are_convolutions = all(isinstance(network.layers[k - 1], Convolution) for k in (first, second))
    before, between, after = (len(network.maps[k]) if are_convolutions else network.sizes[k] for k in stages)
    return between < min(before, after)


def _is_full(layer: Layer) -> bool:
    """A depthwise or a 1×7 convolution is half of one that is split on purpose."""
    if isinstance(layer, Convolution):
        return layer.groups == 1 and len(np.unique(layer.size)) == 1
    return isinstance(layer, Dense)


def _passes_straight_on(layer: Layer) -> bool:
    """A scaling or a mean pooling is only a sum. Once it is trained, so is a batch norm."""
    is_sum = layer.form is Form.SUM or bool(layer.first_statistics())
    return (is_sum and layer.role in (Role.ADJUSTING, Role.POOLING)) or isinstance(layer, Flatten | Identity)
