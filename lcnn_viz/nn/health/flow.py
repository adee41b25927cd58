"""Findings from the statistics: where the signal or its gradient is lost, blown up or out of scale.

A false alarm is worse than silence, so the bounds lie well outside what sound networks show.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import prod, sqrt

import numpy as np

from lcnn_viz.core.words import counted
from lcnn_viz.nn.explaining import Role
from lcnn_viz.nn.health.finding import Finding, FindingKind, layer_name, size_text
from lcnn_viz.nn.health.statistics import Measuring, Sighting, Tally
from lcnn_viz.nn.model import Model, Scaling
from lcnn_viz.nn.outputs import closing_stage, scores_stage

LARGE_INPUT, LARGE_SUMS, SMALL_INPUT = 20, 5, 0.01
LARGE_SCORES = 50
MORE_THAN_USUAL, LESS_THAN_USUAL = 10, 1 / 30  # Against what a batch norm has measured in training.
DEAD_SHARE, SATURATED_SHARE = 0.85, 0.8
LEARNT, GUESSING = 0.7, 0.25  # Of the way from one fixed answer to always being right.
# Trained networks can reach these two, so they count only for one that is shown to be guessing.
SATURATED_IF_GUESSING, GROWN_IF_GUESSING = 0.6, 50
ENOUGH_VALUES = 8  # Of one channel, to say that it never opens.
FADED = 1 / 30  # Of the first layer's spread.
VANISHED, GROWN_GRADIENT, GROWN_SIGNAL = 3e-5, 3000, 1000


def findings(model: Model, measuring: Measuring, progress: float | None) -> list[Finding]:
    """A cause is given without what follows from it. A network that has learnt passes enough on."""
    flow = Flow(model, measuring, progress)
    causes = [*flow.not_finite()] or ([*flow.input_scale()] if flow.varies else [])
    if causes or flow.has_learnt or not flow.varies:
        return causes
    if equal := [*flow.equal_weights()]:
        return equal
    trend = [*flow.grown_signal()] or [*flow.gradient_trend()]
    # Where the signal fades, biases alone decide which channels open.
    is_fading = any(each.kind is FindingKind.VANISHING for each in trend)
    dead = [*flow.blank()] or flow.dead(1 if is_fading else DEAD_SHARE)
    return [*dead, *flow.saturated(), *trend]


@dataclass
class Flow:
    model: Model
    measuring: Measuring
    progress: float | None

    def __post_init__(self) -> None:
        self.network, self.tallies = self.model.network, self.measuring.tallies
        self.has_learnt = self.progress is not None and self.progress >= LEARNT
        self.guesses = self.progress is not None and self.progress < GUESSING
        self.varies = self.tallies[0].values.spread > 0  # A blank input says nothing of a network.

    @cached_property
    def trunk(self) -> list[int]:
        """The stages on the short way from the input to the scores. A side branch may rightly be quiet."""
        stages = [scores_stage(self.network)]
        while stages[-1]:
            stages.append(min(self.network.reads[stages[-1] - 1]))
        return stages[::-1]

    @cached_property
    def weighing(self) -> list[int]:
        layers = enumerate(self.network.layers, 1)
        return [stage for stage, layer in layers if layer.role is Role.WEIGHING]

    def not_finite(self) -> Iterator[Finding]:
        """A mask of −∞ before a softmax is sound."""
        spoils_output = bool(self.tallies[-1].values.not_finite)
        why = "What is computed from it is spoilt too, and one step of training spreads it to the weights."
        for stage, tally in enumerate(self.tallies[1:], 1):
            name, cell = layer_name(self.model, stage), tally.values.not_finite
            is_made = cell and (spoils_output or tally.values.has_nan_or_plus_infinity)
            kept = (
                *self.network.statistics[stage - 1],
                *(self.network.weights[stage - 1] if is_made else ()),
            )
            if not all(np.isfinite(each).all() for each in kept):
                measured = f"The weights or statistics of {name} hold a NaN or an infinity."
                advice = "Training has diverged: start again from new weights, with a lower learning rate."
            elif is_made:
                arriving = max(self.tallies[k].values.largest for k in self.network.reads[stage - 1])
                measured = (
                    f"The first NaN or infinity is made by {name}, from numbers up to {size_text(arriving)}."
                )
                advice = "Look for a log or a root of 0 or less, a division by 0, or numbers that overflow."
            else:
                continue
            yield self._at(
                stage, cell or Sighting(), FindingKind.NOT_FINITE, "not finite", measured, why, advice
            )
            return
        if spoilt := [k for k in self.weighing if self.tallies[k].gradients.not_finite]:
            last = max(k for k, tally in enumerate(self.tallies) if tally.gradients.not_finite)
            stage = next((k for k, reads in enumerate(self.network.reads, 1) if last in reads), last)
            measured = (
                f"The gradient becomes a NaN or an infinity on its way back through "
                f"{layer_name(self.model, stage)}, and reaches {layer_name(self.model, spoilt[-1])}."
            )
            advice = "A root or a log has no slope at 0: add a small number, such as 1e-6, before it."
            yield self._at(
                stage, Sighting(), FindingKind.NOT_FINITE, "gradient not finite", measured, why, advice, True
            )

    def input_scale(self) -> Iterator[Finding]:
        given = self.tallies[0].values
        if reason := self._unusual_scale():
            is_bytes = given.low >= 0 and 16 < given.high <= 255
            advice = "Scale it as in training, or to a mean near 0 and a spread near 1."
            yield self._at(
                0,
                given.peak,
                FindingKind.INPUT_SCALE,
                f"up to {given.largest:,.3g}",
                f"The input runs from {given.low:,.3g} to {given.high:,.3g}, {reason}.",
                "Weights suit one scale of input: at another, the answers and their confidence mislead.",
                f"It looks like bytes: divide by 255. {advice}" if is_bytes else advice,
            )

    def blank(self) -> Iterator[Finding]:
        """The last layer, and a side branch, may rightly start at 0."""
        for stage in filter(self.trunk.__contains__, self.weighing[:-1]):
            layer, weights = self.network.layers[stage - 1], self.network.weights[stage - 1]
            if not self._gradient_length(self.network.reads[stage - 1][0]):
                biases = layer.biases(weights)
                if sum(map(np.count_nonzero, weights)) == (0 if biases is None else np.count_nonzero(biases)):
                    yield self._at(
                        stage,
                        Sighting(),
                        FindingKind.DEAD,
                        "all weights 0",
                        f"All the weights of {layer_name(self.model, stage)} are 0.",
                        "It passes nothing of the input on, and no gradient back.",
                        "Start from random weights, as PyTorch does by itself.",
                    )
                    return

    def equal_weights(self) -> Iterator[Finding]:
        """Channels that start alike come apart only if the next layer tells them apart."""
        for stage, following in pairwise(self.weighing):
            first, second = (self.network.weights[k - 1] for k in (stage, following))
            are_equal = all(each.min() == each.max() for each in (*first, second[0]))
            if are_equal and first[0].any() and self.network.sizes[stage] > self._cells(stage):
                yield self._at(
                    stage,
                    Sighting(),
                    FindingKind.EQUAL_WEIGHTS,
                    "all weights equal",
                    f"All the weights of {layer_name(self.model, stage)} are {size_text(first[0].max())}, "
                    f"and those of {layer_name(self.model, following)} are all equal too.",
                    "Its channels compute the same and get the same gradient, so they learn as one.",
                    "Start from random weights, as PyTorch does by itself.",
                )
                return

    def dead(self, least: float) -> Iterator[Finding]:
        for stage, tally in self._activations():
            closed, cells = tally.dead_channels, self._cells(stage)
            dead, channels = int(closed.sum()), len(closed)
            has_enough = cells * tally.count >= ENOUGH_VALUES
            if stage in self.trunk and has_enough:
                is_dead = dead >= least * channels
            else:
                is_dead = dead == channels and (cells > 1 or (stage in self.trunk and channels >= 16))
            if is_dead:
                yield self._at(
                    stage,
                    Sighting(0, int(closed.argmax()) * (self.network.sizes[stage] // channels)),
                    FindingKind.DEAD,
                    f"{dead:,} of {channels:,} dead",
                    f"In {layer_name(self.model, stage)}, {dead:,} of {channels:,} "
                    f"{'channels' if cells > 1 else 'neurons'} never open "
                    f"on {counted(tally.count, 'example')}.",
                    "They pass nothing on and get no gradient, so they cannot learn their way back.",
                    self._against_dead(stage),
                )
                return

    def saturated(self) -> Iterator[Finding]:
        """A closing sigmoid that is saturated is only confident."""
        least = SATURATED_IF_GUESSING if self.guesses else SATURATED_SHARE
        for stage, tally in self._activations():
            is_inner = stage != closing_stage(self.network) and (
                stage in self.trunk or self._cells(stage) > 1
            )
            if is_inner and tally.values.count >= 2 * ENOUGH_VALUES and tally.saturated >= least:
                sums = self.tallies[self.network.reads[stage - 1][0]].values
                yield self._at(
                    stage,
                    sums.peak,
                    FindingKind.SATURATED,
                    f"{tally.saturated:.0%} saturated",
                    f"In {layer_name(self.model, stage)}, {tally.saturated:.0%} of the values lie at a flat "
                    f"end, since its inputs are about {size_text(sums.size)} in size.",
                    "Its slope there is near 0, so the layers before it hardly learn.",
                    "Use smaller initial weights, a lower learning rate, a batch norm before it, or a ReLU.",
                )
                return

    def grown_signal(self) -> Iterator[Finding]:
        """It is found where it passes the bound. The outputs themselves may rightly be prices in millions."""
        if not self.weighing:
            return
        first = max(self.tallies[self.weighing[0]].values.size, 1)
        inner = range(self.weighing[0], self.weighing[-1] + (len(self.weighing) > 4 or self.guesses))
        bound = max(GROWN_IF_GUESSING * first, GROWN_SIGNAL / 5) if self.guesses else GROWN_SIGNAL * first
        sizes = {stage: self.tallies[stage].values.size for stage in inner}
        if stage := next((k for k in inner if sizes[k] > bound), 0):
            largest = max(sizes, key=sizes.__getitem__)
            yield self._at(
                stage,
                self.tallies[stage].values.peak,
                FindingKind.EXPLODING,
                f"grows to {size_text(sizes[largest])}",
                f"The values grow from about {size_text(sizes[inner[0]])} "
                f"in {layer_name(self.model, inner[0])} "
                f"to {size_text(sizes[largest])} in {layer_name(self.model, largest)}.",
                "Gradients grow with them, so training takes huge steps and soon overflows.",
                "Use smaller initial weights (He's or PyTorch's own), a lower learning rate, or batch norm.",
            )

    def gradient_trend(self) -> Iterator[Finding]:
        """From the scores back along the trunk. Pooling only shares a gradient out, so it does not count."""
        gain, gains = 1.0, {}
        for stage, earlier in zip(self.trunk[::-1], self.trunk[-2::-1], strict=False):
            here, before = self._gradient_length(stage), self._gradient_length(earlier)
            if not self.weighing or earlier < self.weighing[0] or not here or not before:
                break  # A gradient of exactly 0 is that of a dead layer, or of one that is frozen on purpose.
            gain *= 1 if self.network.layers[stage - 1].role is Role.POOLING else before / here
            gains[earlier] = gain
        if gains and not VANISHED < gains[stage := min(gains)] < GROWN_GRADIENT:
            has_vanished, last = gains[stage] < 1, self.trunk[-1]
            sizes = [size_text(self.tallies[k].gradients.size) for k in (last, stage)]
            measured = (
                f"Going back, the gradient {'falls' if has_vanished else 'grows'} from {sizes[0]} at "
                f"{layer_name(self.model, last)} to {sizes[1]} at {layer_name(self.model, stage)}."
            )
            cell, label = self.tallies[stage].gradients.peak, f"gradient {sizes[1]}"
            if has_vanished:
                why = "The first layers hardly learn, and the input hardly changes the answer."
                advice = self._against_vanishing()
            else:
                why = "No learning rate suits both ends: the first layers jump while the last ones crawl."
                advice = "Use smaller initial weights, fewer layers, or skip connections."
            kind = FindingKind.VANISHING if has_vanished else FindingKind.EXPLODING
            yield self._at(stage, cell, kind, label, measured, why, advice, True)

    def _against_dead(self, stage: int) -> str:
        """The smallest step of a bias can shut off a signal that has faded."""
        spreads = [self.tallies[k].values.spread for k in self.weighing if k < stage]
        if spreads and 0 < min(spreads) < FADED * spreads[0]:
            return "The signal fades before it gets there: use larger initial weights (He's), or batch norm."
        return "Start again from the usual initial weights and biases, with a lower learning rate."

    def _against_vanishing(self) -> str:
        activations = [tally.activation for _, tally in self._activations() if tally.activation]
        if sum(bool(each.gives) for each in activations) > 1:
            return "A sigmoid's slope is at most ¼: use ReLU in its place, or put a batch norm before each."
        return "Use larger initial weights (He's), batch norm, skip connections, or fewer layers."

    def _unusual_scale(self) -> str:
        """A trained batch norm remembers its inputs, and some models state theirs. Else the weights tell."""
        given, scaling = self.tallies[0].values, self.model.scaling
        black, white = (scaling.apply(np.full(len(scaling.mean), end)) for end in (0.0, 1.0))
        if (
            scaling != Scaling()
            and given.low >= 0
            and given.high <= 1
            and (black.max() < 0 or white.min() > 2)
        ):
            return f"but {self.model.name} takes black as {black.min():.3g} and white as {white.max():.3g}"
        for stage, tally in enumerate(self.tallies):
            if tally.surprises and not any(k < stage for k in self.weighing[1:]):
                surprise, is_dull = float(np.mean(tally.surprises)), given.spread < given.size / 20
                if surprise < MORE_THAN_USUAL and (surprise > LESS_THAN_USUAL or is_dull):
                    return ""
                name = layer_name(self.model, stage)
                return f"and {name} gets {size_text(surprise)} times the size that it was trained on"
        if not self.weighing:
            return ""
        name = layer_name(self.model, first := self.weighing[0])
        arriving, sums = self.tallies[self.network.reads[first - 1][0]].values, self.tallies[first].values
        is_calm = self.tallies[self.trunk[-1]].values.size < LARGE_SCORES and not any(self.saturated())
        if self.has_learnt and is_calm:
            return ""
        if arriving.size > LARGE_INPUT and sums.size > LARGE_SUMS:
            usual = f"so the sums of {name} are about {size_text(sums.size)}, where 1 is usual"
            if given.size > LARGE_INPUT:
                return usual
            if self.progress is not None:  # With no labels, a model's own scaling is taken on trust.
                return f"but is scaled up to {arriving.largest:,.3g}, {usual}"
        if (
            max(given.largest, arriving.largest) < SMALL_INPUT
            and self._gain(first) * arriving.size < SMALL_INPUT
        ):
            return f"which is too small for the weights of {name}"
        return ""

    def _gain(self, stage: int) -> float:
        """By how much a layer's weights scale what arrives."""
        weights = self.network.weights[stage - 1][0]
        return float(np.linalg.norm(weights)) / sqrt(self.network.sizes[stage] / self._cells(stage))

    def _gradient_length(self, stage: int) -> float:
        return sqrt(self.tallies[stage].gradients.squares)

    def _cells(self, stage: int) -> int:
        """In one channel."""
        tally, maps = self.tallies[stage], self.network.maps[stage]
        if tally.activation:
            return self.network.sizes[stage] // len(tally.highest_inputs)
        return prod(maps[0]) if len(maps) > 1 else 1

    def _activations(self) -> Iterator[tuple[int, Tally]]:
        return ((stage, tally) for stage, tally in enumerate(self.tallies) if tally.activation)

    def _at(
        self,
        stage: int,
        cell: Sighting,
        kind: FindingKind,
        label: str,
        measured: str,
        why: str,
        advice: str,
        backward: bool = False,
    ) -> Finding:
        return Finding.at(
            self.model, stage, kind, label, measured, why, advice, **cell._asdict(), backward=backward
        )
