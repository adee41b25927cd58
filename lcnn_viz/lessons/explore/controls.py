"""Explore's controls. Those for a cell appear once one is chosen, and the rest are folded away."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from lcnn_viz.core.arrays import Shape
from lcnn_viz.lessons.cnn.runs import link_to_train, run_of
from lcnn_viz.lessons.cnn.settings import Training
from lcnn_viz.lessons.explore.by_hand import what_opens, window_link
from lcnn_viz.lessons.explore.exploring import Exploring
from lcnn_viz.lessons.explore.models import OPENED, TITLES, TRAINED, is_users
from lcnn_viz.lessons.explore.settings import DRAW, OWN, Source
from lcnn_viz.lessons.explore.stages import plain_convolution
from lcnn_viz.lessons.own_data import Slot, file_box, file_card, own_data
from lcnn_viz.nn.attribution import Patches
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.player.controls import Control, button, entry, note, row, switch
from lcnn_viz.settings.fields import FLAG, labelled, whole
from lcnn_viz.settings.uploads import Upload

BY_HAND = {"windows": "Open in Windows", "network": "in Partial\N{NO-BREAK SPACE}network"}


def input_switch(lesson: Exploring) -> Control:
    inputs, experiment = lesson.inputs, lesson.experiment
    options = inputs.choices() | ({DRAW: "Draw"} if inputs.takes_digits else {})
    options |= {OWN: "Yours"} if experiment.image else {}

    def choose(name: str) -> Exploring:
        return (lesson.at_layer(0).changed(direction="forward") if name == DRAW else lesson).changed(
            input=name, origin=None
        )

    return switch("Input", labelled(options), experiment.input or _usual_input(lesson), choose, undoable=True)


def model_controls(lesson: Exploring) -> Iterator[Control]:
    source = lesson.source
    models = (
        TITLES
        | {name: model.name for name, model in OPENED.items()}
        | ({OWN: "Yours"} if source.onnx else {})
    )
    yield entry(
        "Model", labelled(models), source.model, lambda new: lesson.with_source(replace(source, model=new))
    )
    own = Training(network=source.onnx, scaling=source.scaling)
    given = {"lenet": Training(start="lenet"), OWN: own}.get(source.model)
    if given and given.is_given:
        yield button("Train this network", lambda: link_to_train(given, lesson.notation))
    if source.model == TRAINED:
        epochs, moment = run_of(lesson.training).epochs, lesson.training.moment
        shown = epochs if moment is None else min(moment, epochs)
        yield entry("After epoch", whole(0, epochs), shown, lesson.setter("moment"), kind="slider")


def layer_controls(lesson: Exploring) -> Iterator[Control]:
    stages, view = lesson.stages, lesson.viewpoint
    names = enumerate(stages.network.names, 1)
    layers = {0: "The whole network"} | {k: f"{k} {stages.title(k)} {name:.30}".strip() for k, name in names}
    yield entry("Layer", labelled(layers), view.layer, lesson.at_layer, undoable=False)
    if chosen := lesson.chosen:
        yield from _cell_controls(lesson, chosen)
    if view.origin and view.direction != "forward":
        yield button("Start from the answer again", lambda: lesson.changed(origin=None))
    if off := lesson.experiment.off:
        yield button(
            f"Switch all channels on ({len(off)} off)", lambda: lesson.changed(off=()), name="All on"
        )


def input_controls(lesson: Exploring) -> Iterator[Control]:
    def use(upload: Upload | None) -> Exploring:
        return lesson.changed(image=(upload,) if upload else (), input=OWN if upload else "", origin=None)

    yield lesson.section("Change the input", lambda: _alterations(lesson))
    yield from own_data(lesson, [Slot("Input", next(iter(lesson.experiment.image), None), use)])


def own_model_controls(lesson: Exploring) -> Iterator[Control]:
    source = lesson.source

    def use(files: list[Upload]) -> Exploring:
        in_order = sorted(files, key=lambda file: not (file.origin and file.origin["name"].endswith(".onnx")))
        return lesson.with_source(Source(model=OWN, onnx=tuple(in_order[:2]), takes=source.takes))

    def content() -> Iterator[Control]:
        yield file_box(
            "file", "Choose an .onnx file, with its .data file if it has one", use, "bytes", several=True
        )
        yield lesson.control("takes", placeholder="3,224,224")
        if is_users(source):
            yield note("A pixel from 0 to 1 is scaled as the model expects:")
            yield from (lesson.control("white"), row(*map(lesson.control, ("mean", "deviation"))))
            yield lesson.control("classes")

    yield lesson.section("Your own model", content)
    if source.model == OWN and source.onnx and (file := source.onnx[0]):
        yield file_card(
            "Model", file.origin["name"] if file.origin else "yours", lambda: lesson.with_source(Source())
        )


def _usual_input(lesson: Exploring) -> str:
    if lesson.source.model == TRAINED and (data := lesson.inputs.data):
        return str(lesson.training.example_among(len(data.held_out)) + 1)
    return next(iter(lesson.inputs.choices()))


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
                f"{name.capitalize()} {word}", whole(*ends), value, partial(change, axis), kind="slider"
            )

    if inputs.data:
        number = experiment.input if experiment.input.isdecimal() else _usual_input(lesson)
        examples = whole(1, len(inputs.data.held_out))
        yield entry(
            "Held-out example", examples, int(number), lambda new: lesson.changed(input=str(new), origin=None)
        )
    yield from sliders("shift", experiment.shift or (0,) * len(sizes), [(-n // 2, n // 2) for n in sizes])
    last = [n - side + 1 for n, side in zip(sizes, Patches.over(sizes, experiment.patch).size, strict=True)]
    middle = tuple((n + 1) // 2 for n in last)
    yield entry(
        "Cover a patch", FLAG, bool(experiment.cover), lambda on: lesson.changed(cover=middle if on else None)
    )
    if experiment.cover:
        yield from sliders("cover", experiment.cover, [(1, n) for n in last])
    if experiment.cover or (lesson.viewpoint.direction, lesson.viewpoint.method) == ("why", "occlusion"):
        yield lesson.control("patch", kind="slider")
