"""Explore's controls. Those for a cell appear once one is chosen, and the rest are folded away."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from lcnn_viz.core.arrays import Shape
from lcnn_viz.lessons.cnn.epochs import epoch_controls
from lcnn_viz.lessons.cnn.runs import link_to_train
from lcnn_viz.lessons.cnn.settings import Training
from lcnn_viz.lessons.explore.by_hand import what_opens, window_link
from lcnn_viz.lessons.explore.exploring import Exploring
from lcnn_viz.lessons.explore.models import OPENED, TITLES, TRAINED
from lcnn_viz.lessons.explore.settings import DRAW, OWN
from lcnn_viz.lessons.explore.stages import plain_convolution
from lcnn_viz.lessons.own_data import Slot, own_data
from lcnn_viz.nn.attribution import Patches
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.model import Scaling
from lcnn_viz.player.controls import Control, button, entry, guess, note, row, switch
from lcnn_viz.settings.fields import FLAG, labelled, whole
from lcnn_viz.settings.uploads import Upload

BY_HAND = {"windows": "Open in Windows", "network": "in Partial\N{NO-BREAK SPACE}network"}


def input_choice(lesson: Exploring) -> Iterator[Control]:
    inputs, experiment = lesson.inputs, lesson.experiment
    options = inputs.batch.choices() | ({DRAW: "Draw"} if inputs.fits_digits else {})
    options |= {OWN: "Yours"} if experiment.image else {}

    def choose(name: str) -> Exploring:
        return (lesson.at_layer(0).changed(direction="forward") if name == DRAW else lesson).changed(
            input=name, origin=None
        )

    yield switch("Input", labelled(options), lesson.input_name, choose, undoable=True)


def model_controls(lesson: Exploring) -> Iterator[Control]:
    source = lesson.source
    models = (
        TITLES
        | {name: model.name for name, model in OPENED.items()}
        | ({OWN: "Yours"} if source.onnx else {})
    )
    yield entry(
        "Model",
        labelled(models),
        source.model,
        lambda new: lesson.with_source(replace(source, model=new, output=None)),
    )
    uploaded = Training(network=source.onnx, scaling=source.scaling(Scaling()))
    given = {"lenet": Training(start="lenet"), OWN: uploaded}.get(source.model)
    if given and given.is_given:
        yield button("Train this network", lambda: link_to_train(given, lesson.notation))
    if source.model == TRAINED:
        yield from epoch_controls(lesson.training, lesson.setter("moment"))


def layer_controls(lesson: Exploring) -> Iterator[Control]:
    stages, view = lesson.stages, lesson.viewpoint
    names = enumerate(stages.network.names, 1)
    layers = {0: "The whole network"} | {k: f"{k} {stages.title(k)} {name:.30}".strip() for k, name in names}
    yield entry("Layer", labelled(layers), view.layer, lesson.at_layer, undoable=False)
    if view.direction != "why" or view.method == "patches":
        yield lesson.control("colours")
    if chosen := lesson.chosen:
        yield from _cell_controls(lesson, chosen)
    if view.origin and view.direction != "forward":
        yield button("Start from the answer again", lambda: lesson.changed(origin=None))
    if off := lesson.experiment.off:
        yield button(
            f"Switch all channels on ({len(off)} off)",
            lambda: lesson.changed(off=()),
            name="All on",
            alters=("off",),
        )


def input_controls(lesson: Exploring) -> Iterator[Control]:
    def use(upload: Upload | None) -> Exploring:
        return lesson.changed(image=(upload,) if upload else (), input=OWN if upload else "", origin=None)

    yield lesson.section("Change the input", lambda: _alterations(lesson))
    yield from own_data(lesson, [Slot("Input", next(iter(lesson.experiment.image), None), use)])
    if lesson.experiment.input in (OWN, DRAW) and lesson.inputs.fits_digits:
        redrawn = lesson.inputs.as_digit(lesson.experiment)
        words = (
            "It is taken for a digit: cropped, traced in white and centred."
            if redrawn
            else "The picture is taken as it is, in grey."
        )
        yield guess(words, entry(lesson.setting("digit").label, FLAG, redrawn, lesson.setter("digit")))


def _cell_controls(lesson: Exploring, chosen: Neuron) -> Iterator[Control]:
    stages, off = lesson.stages, lesson.experiment.off
    channel = Neuron(chosen.stage, stages.channel_of(chosen))
    others = tuple(each for each in off if each != channel)
    yield row(
        button("Whole layer", lambda: lesson.at_layer(chosen.stage), undoable=False),
        button("Backward from here", lambda: lesson.at_layer(0).changed(direction="backward", origin=chosen)),
        label="The chosen cell",
    )
    yield entry(
        "Switch this channel off",
        FLAG,
        channel in off,
        lambda on: lesson.changed(off=(*others, channel) if on else others),
        alters=("off",),
    )
    made = stages.traced(chosen)[-1].stage
    if made and (layer := plain_convolution(stages.layer(made))):
        buttons = (
            button(label, partial(window_link, lesson, page, layer, chosen))
            for page, label in BY_HAND.items()
        )
        yield row(*buttons, label="By hand")
        yield note(what_opens(layer))


def _alterations(lesson: Exploring) -> Iterator[Control]:
    inputs, experiment = lesson.inputs, lesson.experiment
    sizes = inputs.shape[:-1]
    axes = ("down", "across") if len(sizes) == 2 else [f"along axis {k + 1}" for k in range(len(sizes))]

    def sliders(name: str, values: Shape, ranges: list[tuple[int, int]]) -> Iterator[Control]:
        def change(axis: int, new: int) -> Exploring:
            changed = (*values[:axis], new, *values[axis + 1 :])
            return lesson.changed(**{name: changed if any(changed) else None})

        for axis, (word, value, ends) in enumerate(zip(axes, values, ranges, strict=False)):
            yield entry(
                f"{name.capitalize()} {word}",
                whole(*ends),
                value,
                partial(change, axis),
                kind="slider",
                alters=(name,),
            )

    if not inputs.batch.titles:
        number = int(lesson.input_name) if lesson.input_name.isdecimal() else 1
        examples = whole(1, inputs.batch.count)
        yield entry(
            "Held-out example", examples, number, lambda new: lesson.changed(input=str(new), origin=None)
        )
    yield from sliders("shift", experiment.shift or (0,) * len(sizes), [(-n // 2, n // 2) for n in sizes])
    last = [n - side + 1 for n, side in zip(sizes, Patches.over(sizes, experiment.patch).size, strict=True)]
    middle = tuple((n + 1) // 2 for n in last)
    yield entry(
        "Cover a patch",
        FLAG,
        bool(experiment.cover),
        lambda on: lesson.changed(cover=middle if on else None),
        alters=("cover",),
    )
    if experiment.cover:
        yield from sliders("cover", experiment.cover, [(1, n) for n in last])
    if experiment.cover or (lesson.viewpoint.direction, lesson.viewpoint.method) == ("why", "occlusion"):
        yield lesson.control("patch", kind="slider")
