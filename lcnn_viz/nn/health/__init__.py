"""How a network does on a batch: each stage's statistics, and what is wrong. See docs/health.md."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats
from lcnn_viz.nn.health import flow, structure
from lcnn_viz.nn.health.finding import Finding, FindingKind, gravest_first
from lcnn_viz.nn.health.statistics import Histogram, Measuring, StageHealth
from lcnn_viz.nn.health.targets import Targets, WholeOutput
from lcnn_viz.nn.model import Model
from lcnn_viz.work.jobs import Work

__all__ = ["Finding", "FindingKind", "Health", "Histogram", "StageHealth", "examine"]


@dataclass(frozen=True)
class Health:
    """`layers` starts at the input. `on_batch` says that batch norm measured the batch, as in training."""

    layers: tuple[StageHealth, ...]
    findings: list[Finding]
    count: int
    on_batch: bool


def examine(
    model: Model,
    inputs: Floats | Callable[[range], Floats],
    count: int | None = None,
    labels: ArrayLike | None = None,
    loss: Any = None,
    whole: WholeOutput | None = None,
) -> Work[Health]:
    """`inputs` has the input's neurons, a column per example, or gives those of a range of `count` examples.

    >>> from lcnn_viz import nn
    >>> from lcnn_viz.work.jobs import finish
    >>> network = nn.Network((2,), [nn.Dense(4, -np.ones((2, 4))), nn.ReLU(), nn.Dense(2)])
    >>> health = finish(examine(nn.Model("", network), np.arange(1.0, 17).reshape(2, 8)))
    >>> health.layers[2].dead, health.findings[0].label
    (1.0, '4 of 4 dead')
    """
    examples = inputs if callable(inputs) else lambda part: inputs[:, part.start : part.stop]
    count = count or np.shape(inputs)[1]  # type: ignore[arg-type]
    targets = Targets(model, None if labels is None else np.asarray(labels), loss, whole)
    measuring = Measuring(model.network, count)
    yield from measuring.run(examples, targets.first_gradient)
    findings = [
        *targets.findings(),
        *flow.findings(model, measuring, targets.progress()),
        *structure.findings(model),
    ]
    layers = tuple(tally.health() for tally in measuring.tallies)
    return Health(layers, gravest_first(findings), count, measuring.on_batch)
