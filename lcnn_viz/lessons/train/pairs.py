"""Pairs of runs that differ in one thing, on data where that thing matters."""

from dataclasses import replace
from typing import NamedTuple

from lcnn_viz.lessons.cnn.settings import CHANGES, Training
from lcnn_viz.nn.architecture import read_layers


class Pair(NamedTuple):
    """The `run` is drawn over its `twin`. `helps` says that it does better on the held-out examples."""

    run: Training
    twin: Training
    helps: bool
    lesson: str

    def seeded(self, seed: int) -> "Pair":
        return self._replace(run=replace(self.run, seed=seed), twin=replace(self.twin, seed=seed))


def _run(task: str, layers: str = "", recipe: str = "") -> Training:
    return Training(task=task, layers=read_layers(layers), recipe=CHANGES.read(recipe))


NORMED = "conv:4;norm;relu;"
SKIPPED = NORMED + "conv:4;norm;add@-1,-6;relu;"
SIX = "conv:6;relu;" * 6 + "flat"
PLAIN_DESCENT = "optimizer:sgd;epochs:6"
GENTLE = "rate:0.001;epochs:3"  # At a higher rate, the running statistics of 25 batch norms lag behind.
ROOMY = "conv:8,1,7,0;relu;max:2;flat;dense:32;relu"
FEW = "examples:60;epochs:100;batch:10"

PAIRS = {
    "Dense only": Pair(
        _run("signals", "flat;dense:16;tanh"),
        _run("signals"),
        False,
        "The kept run has a convolution, which knows a pulse wherever it is. "
        "This one has none, and must learn every place by itself.",
    ),
    "Deeper": Pair(
        _run("signals", "conv:6;relu;" * 3 + "globalmax", "epochs:15"),
        _run("signals", "conv:6;relu;globalmax", "epochs:15"),
        True,
        "The kept run has one convolution, so it sees 3 cells at a time. This one has three, and sees 7.",
    ),
    "Batch norm": Pair(
        _run("digits", "conv:4;norm;sigmoid;" * 8 + "flat", "epochs:5"),
        _run("digits", "conv:4;sigmoid;" * 8 + "flat", "epochs:5"),
        True,
        "In the kept run's eight sigmoid layers the gradient fades away. This one has batch norms.",
    ),
    "A residual": Pair(
        _run("digits", NORMED + SKIPPED * 12 + "flat", GENTLE),
        _run("digits", NORMED * 25 + "flat", GENTLE),
        True,
        "Both have 25 convolutions with batch norm. In this one, a shortcut leads past every two.",
    ),
    "Initial weights": Pair(
        _run("digits", SIX, f"{PLAIN_DESCENT};scale:3"),
        _run("digits", SIX, PLAIN_DESCENT),
        True,
        "Each of the kept run's six convolutions shrinks the signal. "
        "This one starts with weights 3 times as large.",
    ),
    "Overfitting": Pair(
        _run("signals", ROOMY, FEW),
        _run("signals", ROOMY, "epochs:100;batch:10"),
        False,
        "This run has 60 examples, and learns them by heart: its held-out loss rises. The kept run has 800.",
    ),
    "Its cure": Pair(
        _run("signals", ROOMY, f"{FEW};shift:6"),
        _run("signals", ROOMY, FEW),
        True,
        "Both have the same 60 examples. This run moves each by up to 6 cells whenever it learns from it.",
    ),
}
