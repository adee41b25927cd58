"""Explore's controls. Those for a cell appear once one is chosen, and the rest are folded away."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.cnn.epochs import epoch_controls
from lcnn_viz.lessons.cnn.runs import link_to_train
from lcnn_viz.lessons.cnn.settings import Training
from lcnn_viz.lessons.explore.by_hand import what_opens, window_link
from lcnn_viz.lessons.explore.exploring import Exploring
from lcnn_viz.lessons.explore.method_controls import method_controls
from lcnn_viz.lessons.explore.models import OPENED, TITLES, TRAINED, reading_for
from lcnn_viz.lessons.explore.settings import DRAW, OF_BATCH, OWN
from lcnn_viz.lessons.explore.stages import plain_convolution
from lcnn_viz.lessons.own_data import Slot, as_read, data_set_boxes, file_card, own_data
from lcnn_viz.nn.attribution import Patches
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.model import Scaling
from lcnn_viz.player.controls import Control, button, entry, guess, note, row, switch
from lcnn_viz.settings.data_sets import DataReading, data_set_of, first_reading, with_choice
from lcnn_viz.settings.fields import FLAG, labelled, whole
from lcnn_viz.settings.files import account_of
from lcnn_viz.settings.uploads import Upload, Uploads

BY_HAND = {"windows": "Open in Windows", "network": "in Partial\N{NO-BREAK SPACE}network"}


def input_choice(lesson: Exploring) -> Iterator[Control]:
    """Bundled examples are picked by name, and a batch of the user's own is stepped through."""
    inputs, batch, name = lesson.inputs, lesson.inputs.batch, lesson.input_name
    is_stepped = inputs.own_batch is not None and lesson.source.model != TRAINED
    options = ({} if is_stepped else batch.choices()) | ({DRAW: "Draw"} if inputs.fits_digits else {})
    options |= {OWN: "Yours"} if lesson.experiment.image else {}

    def choose(name: str) -> Exploring:
        return (lesson.at_layer(0).changed(direction="forward") if name == DRAW else lesson).changed(
            input=name, origin=None
        )

    if batch.titles and lesson.viewpoint.direction == "why":  # The methods leave no room for buttons.
        yield entry("Input", labelled(options), name, choose)
    elif options:
        yield switch("Input", labelled(options), name, choose, undoable=True)
    has_more = batch.count > 1 or name in (OWN, DRAW)
    if has_more and not batch.titles and (is_stepped or lesson.viewpoint.direction != "why"):
        yield _stepper(lesson)


def _stepper(lesson: Exploring) -> Control:
    inputs, batch, name = lesson.inputs, lesson.inputs.batch, lesson.input_name
    is_in_batch = name not in (OWN, DRAW)
    example = batch.example(name) if is_in_batch else 0
    label = batch.label(example, inputs.model.classes) if inputs.has_labels else ""
    place = f"{example + 1:,} of {batch.count:,}{f': “{label:.14}”' if label else ''}"

    def step(sign: str, name: str, by: int) -> Control:
        to = (example + by) % batch.count if is_in_batch else 0
        return button(sign, lambda: lesson.at_example(to), name=name, help=name, repeats=True)

    here = button(
        place if is_in_batch else f"{batch.count:,} {batch.noun}",
        lambda: lesson.at_layer(0).changed(direction="examples"),
        name="All the examples",
        help="See all the examples",
        undoable=False,
    )
    return Control(
        "switch",
        "Step through the examples",
        None,
        [step("←", "Previous example", -1), here, step("→", "Next example", 1)],
    )


def file_of_input(lesson: Exploring) -> Iterator[Control]:
    """So that a mistake can be found on the disk."""
    with suppress(InputError):
        batch, name = lesson.inputs.batch, lesson.input_name
        if batch.files and name not in (OWN, DRAW):
            yield note(f"This example's file: {batch.files[batch.example(name)]}")


def examples_controls(lesson: Exploring) -> Iterator[Control]:
    """A labelled data set beside the model."""
    source, alters = lesson.source, ("examples",)

    def changed(files: Uploads, reading: DataReading) -> Exploring:
        return lesson.changed(examples=files, examples_read=reading, input="", origin=None, pair=None)

    def choose(argument: str, value: object) -> Exploring:
        return changed(source.examples, with_choice(source.examples_read, argument, value))

    def load(files: list[Upload]) -> Exploring:
        return changed(tuple(files), (*first_reading(files), *reading_for(lesson.inputs.model).items()))

    def boxes() -> Iterator[Control]:
        yield Control("list", children=data_set_boxes(load), alters=alters)

    if source.model == TRAINED:
        return
    yield lesson.section("Your own examples", boxes, name="own examples")
    if any(source.examples):
        data = data_set_of(source.examples, source.examples_read)
        names = ", ".join(file.origin["name"] for file in source.examples if file and file.origin)
        used = (
            "Explore uses them all, the held-out ones first. Classes go to outputs by name, or else in order."
        )
        account = note(f"{data.summary} {used}"), *as_read("Examples", account_of(data), choose)
        yield Control(
            "list",
            children=[file_card("Examples", names or "yours", lambda: changed((), ()), *account)],
            alters=alters,
        )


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
    data = Training(dataset=source.examples, reading=source.examples_read)
    uploaded = replace(data, network=source.onnx, scaling=source.scaling(Scaling()))
    given = {"lenet": replace(data, start="lenet"), OWN: uploaded}.get(source.model)
    if given and given.is_given:
        yield button("Train this network", lambda: link_to_train(given, lesson.notation))
    if source.model == TRAINED:
        yield from epoch_controls(lesson.training, lesson.setter("moment"))


def layer_controls(lesson: Exploring) -> Iterator[Control]:
    stages, view = lesson.stages, lesson.viewpoint
    layers = {0: "The whole network"}
    layers |= {k: f"{k} {stages.title(k)} {stages.own_name(k):.30}".strip() for k in range(1, len(stages))}
    yield entry("Layer", labelled(layers), view.layer, lesson.at_layer, undoable=False)
    if view.direction in ("forward", "backward"):
        yield lesson.control("colours")
    if view.direction == "why":
        yield from method_controls(lesson)
    if chosen := lesson.chosen:
        yield from _cell_controls(lesson, chosen)
    if view.pair and view.direction == "examples":
        yield button("Show the worst mistakes again", lambda: lesson.changed(pair=None))
    if view.origin and view.direction in ("backward", "why"):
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

    if lesson.viewpoint.direction in OF_BATCH:
        return
    yield lesson.section("Change the input", lambda: _alterations(lesson), name="input changes")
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
        is_users_batch = inputs.own_batch and lesson.source.model != TRAINED
        yield entry(
            "Example" if is_users_batch else "Held-out example",
            examples,
            number,
            lambda new: lesson.changed(input=str(new), origin=None),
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
    if experiment.cover and (lesson.viewpoint.direction, lesson.method) != ("why", "occlusion"):
        yield lesson.control("patch", kind="slider")
