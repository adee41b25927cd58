"""The controls that only one method of "Why this answer?" has."""

from collections.abc import Iterator

from lcnn_viz.lessons.explore.excite import STEPS, beginnings
from lcnn_viz.lessons.explore.exploring import Exploring
from lcnn_viz.lessons.explore.settings import MOST_STEPS
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.player.controls import Control, entry
from lcnn_viz.settings.fields import labelled, whole

LISTED = 2048  # The most channels or classes in a menu. A link may name any.


def method_controls(lesson: Exploring) -> Iterator[Control]:
    view, method = lesson.viewpoint, lesson.method
    if method == "occlusion":
        yield lesson.control("patch", kind="slider")
    if method in ("excite", "patches") and view.layer and not lesson.chosen:
        yield _channel(lesson)
    if method == "fool" or (method == "excite" and not view.layer):
        yield from _class(lesson, *(("Towards", "A rival") if method == "fool" else ("Class", "The answer")))
    if method == "excite":
        options = beginnings(lesson.inputs)
        yield entry(
            "Start from", labelled(options), view.begin or next(iter(options)), lesson.setter("begin")
        )
        steps = STEPS if view.steps is None else view.steps
        yield entry("Steps", whole(0, MOST_STEPS), steps, lesson.setter("steps"), kind="slider")
    if method == "fool":
        counts = sorted({0, 1, 2, 4, 8, 16, 32, 64, view.steps or 0})
        choices = {-1: "As many as it takes"} | {n: str(n) for n in counts}
        now = -1 if view.steps is None else view.steps
        yield entry("Steps", labelled(choices), now, lambda n: lesson.changed(steps=None if n < 0 else n))


def _channel(lesson: Exploring) -> Control:
    stages, view = lesson.stages, lesson.viewpoint
    count = stages.shape(view.layer)[-1]
    numbers = sorted({*range(1, min(count, LISTED) + 1), view.channel or 1})
    options = {0: "The most active"} | {n: str(n - 1 + stages.notation.base) for n in numbers}
    return entry("Channel", labelled(options), view.channel or 0, lambda n: lesson.changed(channel=n or None))


def _class(lesson: Exploring, label: str, usual: str) -> Iterator[Control]:
    stages, origin = lesson.stages, lesson.viewpoint.origin
    count = stages.shape(stages.scores)[-1]
    if not stages.has_classes or not 1 < count <= LISTED or (origin and origin.stage != stages.scores):
        return
    names = lesson.inputs.model.classes or [f"output {n + stages.notation.base}" for n in range(count)]
    options = {0: usual} | {n: f"{name:.28}" for n, name in enumerate(names, 1)}

    def choose(number: int) -> Exploring:
        return lesson.changed(origin=Neuron(stages.scores, number - 1) if number else None)

    yield entry(label, labelled(options), origin.number + 1 if origin else 0, choose)
