"""Check a gradient without the chain rule: nudge one number, and measure the slope of the loss."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lcnn_viz.nn.passes import Backward, Forward, checked_pass
from lcnn_viz.work.jobs import finish

NUDGES = 1e-5, 1e-7  # The second is for a kink that is near, but not here.
TOLERANCE = 1e-5
ROUNDING = 100 * np.finfo(np.float64).eps  # How far off a computed loss may be, for its size.

Verdict = Literal["agrees", "not differentiable here", "differs"]
AT_KINK: Verdict = "not differentiable here"


@dataclass(frozen=True)
class Check:
    """The loss after a nudge down and up, the slopes measured on each side, and the gradient they test."""

    gradient: float
    nudge: float
    loss_below: float
    loss_above: float
    left: float
    right: float
    verdict: Verdict

    @property
    def is_at_kink(self) -> bool:
        return self.verdict == AT_KINK

    @property
    def slope(self) -> float:
        return (self.loss_above - self.loss_below) / (2 * self.nudge)


def check_parameter(backward: Backward, index: int) -> Check:
    """Check entry `index` of the network's parameters.

    >>> from lcnn_viz.nn import Dense, Network, ReLU, SquaredError
    >>> network = Network((1,), [Dense(1, [[0]]), ReLU()], SquaredError())
    >>> check_parameter(network.forward([3]).backward([1]), 0).verdict
    'not differentiable here'
    """
    network, inputs = backward.forward.network, backward.forward.values[0]

    def nudged(by: float) -> Forward:
        other = network.with_parameters(network.parameters)
        other.parameters[index] += by
        return finish(checked_pass(other, other.tensors_of(inputs)))

    return _check(backward, nudged, float(backward.parameters[index]))


def check_input(backward: Backward, neuron: int, example: int = 0) -> Check:
    """Check one 0-based input neuron."""
    network = backward.forward.network

    def nudged(by: float) -> Forward:
        inputs = backward.forward.values[0].copy()
        inputs[neuron, example] += by
        return finish(checked_pass(network, network.tensors_of(inputs)))

    return _check(backward, nudged, float(backward.gradients[0][neuron, example]))


def _check(backward: Backward, nudged: Callable[[float], Forward], gradient: float) -> Check:
    for nudge in NUDGES:
        check = _measure(backward, nudged, gradient, nudge)
        if not check.is_at_kink:
            break
    return check


def _measure(backward: Backward, nudged: Callable[[float], Forward], gradient: float, nudge: float) -> Check:
    passes = [nudged(steps * nudge) for steps in (-2, -1, 1, 2)]
    far_below, below, above, far_above = (each.loss(backward.targets.T) for each in passes)
    # Two points on each side cancel the curvature, which would otherwise pass for a kink.
    left = (3 * backward.loss - 4 * below + far_below) / (2 * nudge)
    right = (4 * above - 3 * backward.loss - far_above) / (2 * nudge)
    allowed = TOLERANCE * max(abs(left), abs(right)) + ROUNDING * max(abs(backward.loss), 1) / nudge
    verdict: Verdict = "differs"
    if max(abs(left - gradient), abs(right - gradient)) <= allowed:
        verdict = "agrees"
    elif any(_switched(backward.forward, each) for each in passes):
        verdict = AT_KINK
    return Check(gradient, nudge, below, above, left, right, verdict)


def _switched(before: Forward, after: Forward) -> bool:
    """Did a ReLU open or close, or a winner move?"""
    return any(
        (choices := one.layer.switches(one)) is not None and (choices != other.layer.switches(other)).any()
        for one, other in zip(before.stages, after.stages, strict=True)
    )
