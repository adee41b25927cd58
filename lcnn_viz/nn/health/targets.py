"""The labels and the loss: the gradient that they start, and whether they suit the network's outputs."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.checks import seeded
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.nn.activations import Activation
from lcnn_viz.nn.explaining import Gives
from lcnn_viz.nn.health.finding import Finding, FindingKind, layer_name, size_text
from lcnn_viz.nn.losses import Loss, log_softmax
from lcnn_viz.nn.maps import channel_count
from lcnn_viz.nn.model import Model
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.outputs import OutputKind, closing_stage, kinds_for, scores_stage
from lcnn_viz.nn.passes import Forward, one_hot

ENOUGH_EXAMPLES = 8

# All that a module returns for some examples, with this tensor in place of the network's outputs.
WholeOutput = Callable[[range, Any], Any]


class Takes(Enum):
    """What a loss takes the outputs to be."""

    LOGITS = auto()
    LOG_PROBABILITIES = auto()
    CHANCES = auto()
    LOGITS_OF_CHANCES = auto()
    VALUES = auto()


LOSSES = {
    Takes.LOGITS: ("CrossEntropyLoss", "cross_entropy", "SoftmaxCrossEntropy"),
    Takes.LOG_PROBABILITIES: ("NLLLoss", "nll_loss"),
    Takes.CHANCES: ("BCELoss", "binary_cross_entropy"),
    Takes.LOGITS_OF_CHANCES: ("BCEWithLogitsLoss", "binary_cross_entropy_with_logits"),
    Takes.VALUES: (
        *("MSELoss", "mse_loss", "L1Loss", "l1_loss", "SmoothL1Loss", "smooth_l1_loss"),
        *("HuberLoss", "huber_loss", "SquaredError"),
    ),
}


def loss_name(loss: Any) -> str:
    return str(getattr(loss, "__name__", type(loss).__name__))


def kind_for_loss(network: Network, loss: Any) -> OutputKind | None:
    """Bare scores do not show that each is a yes or no, but the loss that they are trained with does."""
    if loss_name(loss) not in LOSSES[Takes.LOGITS_OF_CHANCES]:
        return None
    return next(
        (each for each in kinds_for(network) if each in (OutputKind.YES_OR_NO, OutputKind.LABELS)), None
    )


class Targets:
    """`loss` is one of ours, or anything that PyTorch can call on the outputs and the labels."""

    def __init__(
        self, model: Model, labels: NDArray[Any] | None, loss: Any, whole: WholeOutput | None
    ) -> None:
        self.model, self.network, self.labels, self.loss = model, model.network, labels, loss
        self.loss_name = loss_name(loss)
        self.takes = next((takes for takes, names in LOSSES.items() if self.loss_name in names), None)
        self.whole = None if self.takes else whole  # PyTorch's own losses take one tensor.
        self.classes = channel_count(self.network.maps[-1])
        self.closing = closing_stage(self.network)
        self.last = self.network.layers[self.closing - 1]
        self.random, self.failure = seeded(0), ""
        self.right = self.judged = 0
        self.gives = {Gives.PROBABILITIES, Gives.LOG_PROBABILITIES}  # What every output so far could be.
        self.lowest, self.highest = inf, -inf
        self.wrong_labels = self._wrong_labels()

    @property
    def names_classes(self) -> bool:
        """Whether each label is the number of a class, or a map of those."""
        if self.labels is None or self.classes < 2 or self.takes in (Takes.CHANCES, Takes.LOGITS_OF_CHANCES):
            return False
        if self.labels[0].size * self.classes != self.network.output_count:
            return False
        is_expected = self.takes in (Takes.LOGITS, Takes.LOG_PROBABILITIES) or isinstance(self.loss, Loss)
        return is_expected or (not self.takes and not np.mod(self.labels, 1).any())

    def first_gradient(self, forward: Forward, examples: range) -> tuple[int, Floats]:
        """A stage, and each example's gradient there: the loss's if it can be had, else a random one."""
        labels = None if self.labels is None else self.labels[examples.start : examples.stop]
        self._note(forward.outputs, labels)
        stage = scores_stage(self.network)
        if labels is not None and not self.wrong_labels:
            gradient = self._by_pytorch(forward.outputs, labels, examples) if callable(self.loss) else None
            if gradient is not None:
                return len(forward.stages), gradient
            if self.names_classes and labels[0].size == 1:
                wanted = one_hot(labels.ravel(), self.classes)
                if isinstance(self.loss, Loss):
                    return len(forward.stages), self.loss.measure(forward.outputs, wanted)[1]
                return stage, np.exp(log_softmax(forward.values[stage])) - wanted
        return stage, self.random.normal(0, len(forward.outputs) ** -0.5, forward.values[stage].shape)

    def progress(self) -> float | None:
        """How far it has come from one fixed answer (0) to always being right (1), if the labels tell."""
        if (
            self.labels is None
            or self.judged < ENOUGH_EXAMPLES
            or (self.classes == 1 and not np.isin(self.labels, (0, 1)).all())
        ):
            return None
        chance = np.unique(self.labels, return_counts=True)[1].max() / self.labels.size
        return float((self.right / self.judged - chance) / (1 - chance)) if chance < 0.9 else None

    def findings(self) -> Iterator[Finding]:
        mismatch = self._mismatch()
        if self.wrong_labels and not (mismatch and self.classes == 1 and self.takes is Takes.LOGITS):
            yield self.wrong_labels
        if mismatch:
            yield Finding.at(
                self.model, self.closing, FindingKind.LOSS, f"not for {self.loss_name}", *mismatch
            )

    def _note(self, outputs: Floats, labels: NDArray[Any] | None) -> None:
        by_class = outputs.reshape(self.classes if len(outputs) % self.classes == 0 else 1, -1)
        self.lowest, self.highest = min(self.lowest, outputs.min()), max(self.highest, outputs.max())
        if outputs.min() < 0 or not np.allclose(by_class.sum(axis=0), 1, atol=1e-3):
            self.gives.discard(Gives.PROBABILITIES)
        if not np.allclose(np.exp(by_class).sum(axis=0), 1, atol=1e-3):
            self.gives.discard(Gives.LOG_PROBABILITIES)
        picks_a_class = self.names_classes or (self.classes == 1 and self.takes is not Takes.VALUES)
        if labels is not None and picks_a_class and labels[0].size == 1 and len(outputs) == self.classes:
            self.judged += len(labels)
            middle = 0.5 if self.last.gives is Gives.CHANCES else 0
            answers = outputs.argmax(axis=0) if self.classes > 1 else outputs[0] > middle
            self.right += int((answers == labels.ravel()).sum())

    def _by_pytorch(self, outputs: Floats, labels: NDArray[Any], examples: range) -> Floats | None:
        torch = sys.modules.get("torch")
        if self.failure or not torch:
            return None
        with torch.inference_mode(False), torch.enable_grad():
            given = torch.tensor(self.model.as_output(outputs), requires_grad=True)
            wanted = torch.tensor(labels.astype(np.float64))
            if self.names_classes:
                wanted = wanted.long().squeeze(1) if wanted.ndim == given.ndim else wanted.long()
            else:
                wanted = wanted.to(given).view_as(given) if labels.size == outputs.size else wanted.to(given)
            try:
                loss = self._loss(given, wanted, examples).mean()
                if self.whole and not loss.requires_grad:  # It reads only the other outputs.
                    return None
                (gradient,) = torch.autograd.grad(loss, given)
            except Exception as error:  # A student's own loss may raise anything.
                self.failure = str(error).partition("\n")[0][:200].rstrip(".") or type(error).__name__
                return None
        neurons = np.zeros_like(outputs)
        neurons[self.model.output_cells] = np.moveaxis(gradient.numpy(), 0, -1)
        return neurons * (len(labels) if getattr(self.loss, "reduction", "") != "sum" else 1)

    def _loss(self, given: Any, wanted: Any, examples: range) -> Any:
        """A student's own loss may take all that the module returns, or only the chosen output."""
        if not self.whole:
            return self.loss(given.clone(), wanted)
        try:
            return self.loss(self.whole(examples, given.clone()), wanted)
        except Exception:
            with suppress(Exception):
                return self.loss(given.clone(), wanted)
            raise

    def _wrong_labels(self) -> Finding | None:
        if (labels := self.labels) is None:
            return None
        if not np.isfinite(labels).all():
            wrong, gives = ~np.isfinite(labels), "finite numbers"
            advice = "Leave out the examples that have no label."
        elif self.names_classes:
            ignored = labels == getattr(self.loss, "ignore_index", -100)
            wrong = ~np.isin(labels, np.arange(self.classes)) & ~ignored
            gives = f"the classes 0 to {self.classes - 1}"
            from_one = labels.min() >= 1 and labels.max() == self.classes
            advice = "Number the classes from 0, and give the last layer one output for each."
            advice = "They seem to count from 1: subtract 1 from each." if from_one else advice
        elif labels[0].size == self.network.output_count:
            low, high = self._range()
            slack = 0.05 * min(high - low, float(labels.max()) - float(labels.min()))
            wrong = (labels < low - slack) | (labels > high + slack)
            gives = f"numbers from {low:g} to {high:g}".replace("inf", "∞")
            advice = "Scale the labels to that range, or change the last activation and the loss."
        else:
            return None
        if not wrong.any():
            return None
        examples = wrong.reshape(len(wrong), -1).any(axis=1)
        return Finding.at(
            self.model,
            len(self.network.layers),
            FindingKind.LABELS,
            f"no output for {float(labels[wrong][0]):g}",
            f"The outputs can give {gives}, but {examples.sum():,} of {counted(len(labels), 'example')} "
            f"have other labels, such as {float(labels[wrong][0]):g}.",
            "The network can never get those right, and the loss may fail on them.",
            advice,
            example=int(examples.argmax()),
        )

    def _range(self) -> tuple[float, float]:
        """Of what the outputs can say."""
        if self.takes in (Takes.CHANCES, Takes.LOGITS_OF_CHANCES, Takes.LOGITS):
            return 0, 1
        if not isinstance(self.last, Activation):
            return (0, 1) if self.last.gives is Gives.PROBABILITIES else (-inf, inf)
        with np.errstate(all="ignore"):
            low, high = self.last.value(np.array([-1e9, 1e9])).tolist()
        return (low if low > -1e3 else -inf), (high if high < 1e3 else inf)

    def _mismatch(self) -> tuple[str, str, str] | None:
        """What was measured, why it matters, and what to try."""
        loss, takes, name = self.loss_name, self.takes, layer_name(self.model, self.closing)
        are_probabilities = Gives.PROBABILITIES in self.gives and not self.last.weight_shapes
        is_squashed = isinstance(self.last, Activation) and self.last.value(np.array([-50.0]))[0] > -5
        if takes in (Takes.LOGITS, Takes.LOG_PROBABILITIES) and self.network.output_count == 1:
            return (
                f"The network has one output, but {loss} chooses among several.",
                "With no rival, that output always has the probability 1, so nothing is learnt.",
                "Give it an output for each class, or use BCEWithLogitsLoss.",
            )
        if takes in (Takes.LOGITS, Takes.LOGITS_OF_CHANCES) and (are_probabilities or is_squashed):
            return (
                f"The outputs come from {name}, and run from {size_text(self.lowest)} to "
                f"{size_text(self.highest)}, but {loss} applies "
                f"{'softmax' if takes is Takes.LOGITS else 'a sigmoid'} itself.",
                "Scores that are squeezed twice cannot be sure of an answer, so training slows or stalls.",
                "Remove that last step, and give the loss the bare scores.",
            )
        if takes is Takes.LOG_PROBABILITIES and Gives.LOG_PROBABILITIES not in self.gives:
            return (
                f"{loss} takes the logarithms of probabilities, but the outputs of {name} are not those.",
                "The loss then goes below 0, and does not measure how good the answers are.",
                "End with log_softmax(x, dim=1), or give the bare scores to CrossEntropyLoss.",
            )
        if takes is Takes.CHANCES and (self.lowest < 0 or self.highest > 1 or self.last.weight_shapes):
            return (
                f"{loss} takes probabilities, but nothing keeps the outputs of {name} between 0 and 1.",
                "PyTorch refuses any output outside that range.",
                "Use BCEWithLogitsLoss, or end with a sigmoid.",
            )
        if (
            takes
            and are_probabilities
            and self.network.output_count == 1
            and self.last.gives is Gives.PROBABILITIES
        ):
            return (
                f"The network ends in a softmax over one output, in {name}.",
                "That is always 1, so nothing is learnt.",
                "Use a sigmoid in its place.",
            )
        return self._shapes_differ()

    def _shapes_differ(self) -> tuple[str, str, str] | None:
        if self.labels is None or not callable(self.loss) or self.wrong_labels:
            return None
        shape = (len(self.labels), *self.model.output_cells.shape)
        sizes = f"outputs of {shape_text(shape)} and labels of {shape_text(self.labels.shape)}"
        if self.takes is Takes.VALUES and shape != self.labels.shape and self.labels.size == shape[0] > 1:
            return (
                f"{self.loss_name} gets {sizes}.",
                "PyTorch then compares outputs with the labels of other examples, or fails.",
                "Give both the same shape, as with y[:, None]. For classes, use CrossEntropyLoss.",
            )
        if self.failure:
            return (
                f"The loss fails on {sizes}: {self.failure}.",
                "Training would stop there.",
                "Give the outputs and the labels the shapes that the loss takes.",
            )
        return None
