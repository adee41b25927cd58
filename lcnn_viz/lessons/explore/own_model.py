"""The controls for a user's own model: its files, its input's scaling and its class names."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from lcnn_viz.core.errors import InputError
from lcnn_viz.data.examples import DataSet
from lcnn_viz.data.readers.class_names import read_class_names
from lcnn_viz.data.readers.reading import quoted
from lcnn_viz.data.readers.text import decoded
from lcnn_viz.lessons.explore.exploring import Exploring
from lcnn_viz.lessons.explore.models import examples_of, is_users
from lcnn_viz.lessons.explore.runs import if_ready
from lcnn_viz.lessons.explore.scalings import OTHER, name_of, scalings_for
from lcnn_viz.lessons.explore.settings import MEANINGS, OWN
from lcnn_viz.lessons.own_data import file_box, file_card
from lcnn_viz.nn.importing.files import MissingWeights
from lcnn_viz.nn.model import Scaling
from lcnn_viz.nn.outputs import OutputKind, kinds_for
from lcnn_viz.nn.tracing import Trace
from lcnn_viz.player.controls import Control, entry, guess, note, row
from lcnn_viz.settings.fields import NUMBER, NUMBERS, Spelling, choice, labelled
from lcnn_viz.settings.uploads import Upload

CHOOSE = "Choose an .onnx file, with its .data file if it has one"
WEIGHTS_ENDINGS = ".data", "_data", ".weights"
SCALING = "white", "mean", "deviation"
TYPED_NAMES = Spelling(read_class_names, ", ".join)
TAKEN_AS = {
    OutputKind.LOGITS: "Its outputs are taken as scores of classes, and softmax makes them percentages.",
    OutputKind.PROBABILITIES: "Its outputs are taken as probabilities, and shown as they are.",
    OutputKind.YES_OR_NO: "Its one output is taken as a yes or no: the second class, or the first.",
    OutputKind.LABELS: "Each of its outputs is taken as a yes or no of its own.",
    OutputKind.VALUES: "Its outputs are taken as plain numbers, not as classes.",
    OutputKind.MASK: "Its outputs are taken as scores of classes at each cell.",
    OutputKind.MAPS: "Its outputs are taken as maps of plain numbers.",
}


def own_model_controls(lesson: Exploring) -> Iterator[Control]:
    source = lesson.source
    yield lesson.section("Your own model", lambda: _folded(lesson), name="own model")
    if source.model == OWN and source.onnx and (file := source.onnx[0]):
        without = replace(source, model="lenet", onnx=(), takes=None)
        yield file_card("Model", _name(file) or "yours", lambda: lesson.with_source(without))


def scaling_choice(lesson: Exploring) -> Iterator[Control]:
    """A model's file does not say how its pictures were scaled."""
    if not is_users(lesson.source):
        return
    inputs = lesson.inputs
    scalings, name = scalings_for(inputs.shape[-1]), name_of(inputs.model.scaling)

    def choose(new: str) -> Exploring:
        return _scaled(lesson, scalings[new]) if new in scalings else lesson

    names = choice(*scalings, *[OTHER] * (name == OTHER))
    is_traced = inputs.batch.origin is not None
    words = "Your examples go in as they are. A picture that you load is" if is_traced else "Each input is"
    yield guess(
        f"{words} scaled, which must be as in training.",
        entry("Scaling", names, name, choose, alters=SCALING),
    )


def trace_notes(lesson: Exploring) -> Iterator[Control]:
    """How the model was read, and what would stop its training though the picture shows no fault."""
    with suppress(InputError):
        model = lesson.inputs.model
        yield from (note(each, "info") for each in model.notes if each != model.broken)
    if isinstance(trace := examples_of(lesson.source), Trace):
        yield from (note(each, "info") for each in trace.notes)


def examples_summary(lesson: Exploring) -> Iterator[Control]:
    """How the command line's data set was read."""
    if not any(lesson.source.examples) and isinstance(data := examples_of(lesson.source), DataSet):
        yield lesson.section(
            "How the examples were read", lambda: [note(data.as_read)], name="examples as read"
        )


def output_choice(lesson: Exploring) -> Iterator[Control]:
    """Which of the model's outputs is shown, and what it is taken for."""
    if not is_users(lesson.source):
        return
    model = lesson.inputs.model
    if model.outputs:
        names = labelled({number: f"{name:.40}" for number, name in enumerate(model.outputs, 1)})
        yield entry(
            "Output",
            names,
            model.output + 1,
            lambda new: lesson.with_source(replace(lesson.source, output=new)),
        )
    if not model.broken and (run := if_ready(lesson.run())):
        kind, kinds = lesson.reading(run).kind, {each: MEANINGS[each] for each in kinds_for(model.network)}
        yield guess(
            TAKEN_AS[kind],
            entry(lesson.setting("meaning").label, labelled(kinds), kind, lesson.setter("meaning")),
        )


def _folded(lesson: Exploring) -> Iterator[Control]:
    source = lesson.source

    yield Control(
        "list",
        children=[file_box("file", CHOOSE, partial(_with_files, lesson), "bytes", several=True)],
        alters=("onnx",),
    )
    if waiting := next(filter(None, source.half), None):
        yield note(_what_is_missing(waiting), "info")
    yield lesson.control("takes", placeholder="3,224,224")
    if is_users(source):
        yield from _class_names(lesson)
        yield from _scaling_numbers(lesson)


def _with_files(lesson: Exploring, chosen: list[Upload]) -> Exploring:
    """A model and its weights may come one after the other. The first waits, and the picture stays."""
    if len(chosen) > 2:
        raise InputError(f"These are {len(chosen)} files. Choose one .onnx file, and at most one of weights.")
    source, files = lesson.source, sorted(chosen, key=lambda file: not _name(file).endswith(".onnx"))
    files += filter(None, source.half)
    graph = next((file for file in files if not _is_weights(file)), None)
    weights = [file for file in files if file is not graph and (file in chosen or _is_weights(file))]
    if graph is None:
        return lesson.changed(half=(chosen[0],))
    try:
        return lesson.with_source(
            replace(source, model=OWN, onnx=(graph, *weights[:1]), output=None, half=())
        )
    except MissingWeights:
        return lesson.changed(half=(graph,))


def _is_weights(file: Upload) -> bool:
    return _name(file).lower().endswith(WEIGHTS_ENDINGS)


def _what_is_missing(file: Upload) -> str:
    if _is_weights(file):
        return f"{quoted(_name(file))} has only weights. Now choose its .onnx file."
    return f"{quoted(_name(file))} keeps its weights in a second file. Now choose that .data file."


def _class_names(lesson: Exploring) -> Iterator[Control]:
    def use(files: list[Upload]) -> Exploring:
        return lesson.changed(classes=read_class_names(decoded(files[0].content)))

    names, alters = lesson.source.classes, ("classes",)
    yield entry(
        "Class names", TYPED_NAMES, names, lesson.setter("classes"), placeholder="cat, dog", alters=alters
    )
    boxes = (
        file_box("file", "Or choose a file of names", use, "bytes"),
        file_box("paste", "Or paste a list of names", use, "bytes"),
    )
    boxes[1].looks |= {"placeholder": "cat\ndog", "submit": "Use these names"}
    yield Control("list", children=boxes, alters=alters)


def _scaling_numbers(lesson: Exploring) -> Iterator[Control]:
    scaling = lesson.source.scaling(Scaling())
    with suppress(InputError):  # If the model cannot be opened, these may be why.
        scaling = lesson.inputs.model.scaling
    white, mean, deviation = (lesson.setting(name).label for name in SCALING)
    yield note("Each pixel, from 0 to 1, is scaled so:")
    yield entry(white, NUMBER, scaling.top, lesson.setter("white"), alters=SCALING)
    yield row(
        entry(mean, NUMBERS, scaling.mean, lesson.setter("mean")),
        entry(deviation, NUMBERS, scaling.deviation, lesson.setter("deviation")),
        alters=SCALING,
    )


def _scaled(lesson: Exploring, scaling: Scaling) -> Exploring:
    """The link names only what differs from the model's own scaling."""
    plain = lesson.changed(white=None, mean=None, deviation=None)
    usual = plain.inputs.model.scaling
    pairs = zip(SCALING, vars(scaling).values(), vars(usual).values(), strict=True)
    return plain.changed(**{name: new for name, new, old in pairs if new != old})


def _name(file: Upload) -> str:
    return file.origin["name"] if file.origin else ""
