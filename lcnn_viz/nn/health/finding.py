"""One thing that is wrong with a network, in plain words."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from lcnn_viz.nn.model import Model, as_written, python_path


class FindingKind(StrEnum):
    """The gravest come first, and a cause before what it leads to."""

    NOT_FINITE = "not finite"
    MIXED_BATCH = "mixed batch"
    RANDOM = "random"
    NOT_TRAINED = "not trained"
    LABELS = "labels"
    LOSS = "loss"
    INPUT_SCALE = "input scale"
    DEAD = "dead"
    EQUAL_WEIGHTS = "equal weights"
    SATURATED = "saturated"
    EXPLODING = "exploding"
    VANISHING = "vanishing"
    NO_ACTIVATION = "no activation"
    UNUSED = "unused"

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True, repr=False)
class Finding:
    """`layer` is a module's own path, or "". `label` fits under a layer's picture.

    It can be seen at one `neuron` of `stage`, for one `example`: in its gradient if `backward`.
    """

    kind: FindingKind
    layer: str
    label: str
    measured: str
    why: str
    advice: str
    stage: int = 0
    example: int = 0
    neuron: int = 0
    backward: bool = False

    @classmethod
    def at(
        cls, model: Model, stage: int, kind: FindingKind, label: str, *words: str, **cell: Any
    ) -> "Finding":
        measured, why, advice = words
        path = (model.paths or model.network.names)[stage - 1] if stage else ""
        return cls(kind, path, label, measured, why, advice, stage, **cell)

    def __str__(self) -> str:
        return f"{self.measured} {self.why} {self.advice}"

    def __repr__(self) -> str:
        return f"<{self.kind}: {self}>"


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: list(FindingKind).index(each.kind))


def layer_name(model: Model, stage: int) -> str:
    """As the student wrote it, or as in "layer 2 (ReLU)" if it has no name or shares it."""
    if not stage:
        return "the input"
    name, title = model.network.names[stage - 1], model.network.layers[stage - 1].title
    if name and model.network.names.count(name) > 1:
        return f"layer {stage} ({python_path(name)})"
    return as_written(name, title) or f"layer {stage} ({title})"


def size_text(number: float, figures: int = 2) -> str:
    """Rounded to so many figures.

    >>> size_text(255, 3)
    '255'
    >>> size_text(147.3), size_text(0.00123), size_text(3.14e-7), size_text(2e9)
    ('150', '0.0012', '3.1·10⁻⁷', '2·10⁹')
    """
    rounded = float(f"{number:.{figures}g}")
    if not rounded or 1e-3 <= abs(rounded) < 1e6:
        return f"{rounded:,g}".replace("-", "−")
    digits, _, power = f"{rounded:.{figures - 1}e}".partition("e")
    raised = str(int(power or 0)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"{float(digits):g}·10{raised}".replace("-", "−")
