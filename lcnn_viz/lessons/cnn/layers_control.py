"""The box in which a network's layers are typed."""

from collections.abc import Callable, Iterator
from typing import Any

from lcnn_viz.lessons.cnn.settings import LAYERS
from lcnn_viz.nn.architecture import Steps
from lcnn_viz.player.controls import Control, button, entry, note

HELP = (
    "Such as conv;relu;conv:4;relu;max:2;dense:8;tanh. A plain conv has this page's filters, and the scores "
    "are added at the end. Also: conv:filters,stride,size,padding; mean:2; up:2; sigmoid. "
    "Or paste an nn.Sequential."
)


def layers_controls(own: Steps, usual: Steps, change: Callable[[Steps], Any]) -> Iterator[Control]:
    """`usual` is what the page's other controls spell, while the student has no layers of their `own`."""
    yield entry("Layers", LAYERS, own or usual, lambda new: change(() if new == usual else new))
    yield note(HELP)
    if own:
        yield button("The usual layers", lambda: change(()))
