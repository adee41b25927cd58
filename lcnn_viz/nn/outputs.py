"""What a network's outputs mean. No file says so: it is guessed, and its user may choose otherwise."""

from dataclasses import dataclass
from enum import StrEnum
from math import prod

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.nn.explaining import Gives, Role
from lcnn_viz.nn.losses import SoftmaxCrossEntropy, log_softmax
from lcnn_viz.nn.maps import tensor_shape
from lcnn_viz.nn.network import Network


class OutputKind(StrEnum):
    LOGITS = "logits"  # The scores of rival classes, before softmax.
    PROBABILITIES = "probabilities"
    YES_OR_NO = "yes-or-no"
    LABELS = "labels"  # A yes or no for each output.
    VALUES = "values"
    MASK = "mask"  # A class at each cell.
    MAPS = "maps"


def kinds_for(network: Network) -> tuple[OutputKind, ...]:
    """Those that its outputs' shape allows."""
    if not _is_flat(network, -1):
        return OutputKind.MASK, OutputKind.MAPS
    if network.output_count == 1:
        return OutputKind.YES_OR_NO, OutputKind.PROBABILITIES, OutputKind.VALUES
    return OutputKind.LOGITS, OutputKind.PROBABILITIES, OutputKind.LABELS, OutputKind.VALUES


def closing_stage(network: Network) -> int:
    """The last one, but for those that only pass its numbers on in another shape."""
    stage = len(network.layers)
    while network.layers[stage - 1].role is Role.RENUMBERING:
        earlier = network.reads[stage - 1][0]
        if not earlier or not _is_flat(network, earlier) or network.sizes[earlier] != network.sizes[stage]:
            break
        stage = earlier
    return stage


def scores_stage(network: Network) -> int:
    """The outputs before any closing softmax or sigmoid, where a confident answer still has a gradient."""
    stage = closing_stage(network)
    return network.reads[stage - 1][0] if network.layers[stage - 1].gives else len(network.layers)


def guess_kind(network: Network, outputs: Floats, class_count: int = 0) -> OutputKind:
    """From the last layer, the outputs (a column for each example) and how many classes are named."""
    last = network.layers[closing_stage(network) - 1]
    ends_in_values = last.role is Role.ACTIVATION and not last.gives
    if not _is_flat(network, -1):
        first, made = tensor_shape(network.maps[0]), tensor_shape(network.maps[-1])
        rivals = made[-1] > 1 and last.gives in (Gives.PROBABILITIES, Gives.LOG_PROBABILITIES)
        segments = first[:-1] == made[:-1] and first[-1] != made[-1] and not ends_in_values
        return OutputKind.MASK if class_count or rivals or segments else OutputKind.MAPS
    if network.output_count == 1:
        return OutputKind.YES_OR_NO if last.gives is Gives.CHANCES or class_count == 2 else OutputKind.VALUES
    if last.gives is Gives.CHANCES:
        return OutputKind.LABELS
    add_up_to_one = outputs.min() >= 0 and np.allclose(outputs.sum(axis=0), 1, rtol=0, atol=1e-4)
    if last.gives is Gives.PROBABILITIES or (add_up_to_one and not last.weight_shapes):
        return OutputKind.PROBABILITIES
    is_classifier = isinstance(network.loss, SoftmaxCrossEntropy) and not ends_in_values
    return OutputKind.LOGITS if is_classifier or last.gives else OutputKind.VALUES


@dataclass(frozen=True)
class OutputReading:
    """A network's outputs, taken as one kind. Arrays have a column for each example."""

    network: Network
    kind: OutputKind

    @property
    def gives(self) -> Gives | None:
        return self.network.layers[closing_stage(self.network) - 1].gives

    @property
    def is_binary(self) -> bool:
        """Whether one number decides between two classes. It speaks for the second."""
        has_one = tensor_shape(self.network.maps[-1])[-1] == 1
        return has_one and self.kind not in (OutputKind.VALUES, OutputKind.MAPS)

    @property
    def picks_one_class(self) -> bool:
        return self.kind in (OutputKind.LOGITS, OutputKind.PROBABILITIES, OutputKind.YES_OR_NO)

    @property
    def class_count(self) -> int:
        return 2 if self.is_binary else tensor_shape(self.network.maps[-1])[-1]

    def shares(self, outputs: Floats) -> Floats | None:
        """Each class's probability, if the outputs have any.

        >>> from lcnn_viz.nn import Dense
        >>> OutputReading(Network((2,), [Dense(1)]), OutputKind.YES_OR_NO).shares(np.log([[3.0]])).round(2)
        array([[0.25],
               [0.75]])
        """
        outputs = outputs.astype(np.float64)
        if self.kind in (OutputKind.VALUES, OutputKind.MAPS, OutputKind.MASK):
            return None
        if self.kind is OutputKind.LOGITS:
            return np.exp(log_softmax(outputs))
        if self.kind is not OutputKind.PROBABILITIES and self.gives is not Gives.CHANCES:
            outputs = np.exp(-np.logaddexp(0, -outputs))
        return np.concatenate([1 - outputs, outputs]) if self.is_binary else outputs

    def mask(self, scores: Floats) -> Ints:
        """The class at each cell, from one example's scores with their channels last."""
        return np.asarray(scores[..., 0] > 0 if self.is_binary else scores.argmax(axis=-1), np.int64)


def _is_flat(network: Network, stage: int) -> bool:
    return prod(tensor_shape(network.maps[stage])[:-1]) == 1
