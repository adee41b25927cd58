"""From the settings to a Model: a bundled one, Train's, an upload, or one that this program has opened."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.datasets_file import DataOptions, read_data_set
from lcnn_viz.data.examples import DataSet
from lcnn_viz.lessons.cnn.runs import run_of
from lcnn_viz.lessons.cnn.settings import Training
from lcnn_viz.lessons.explore.inputs import Inputs, input_shape
from lcnn_viz.lessons.explore.own_examples import batch_of_data
from lcnn_viz.lessons.explore.settings import MEANINGS, OWN, Source
from lcnn_viz.nn import pretrained, unet
from lcnn_viz.nn.importing.files import load_model_in_slices
from lcnn_viz.nn.model import Model
from lcnn_viz.nn.outputs import kinds_for
from lcnn_viz.nn.tracing import Trace
from lcnn_viz.settings.data_sets import data_set_of
from lcnn_viz.work.cache import CACHE
from lcnn_viz.work.jobs import Job, Progress, finish_giving_way, map_progress, shared

TRAINED = "trained"
TITLES = {"lenet": "LeNet", "unet": unet.TITLE, "resnet18": "ResNet-18", TRAINED: "The Train page's network"}
OPENED: dict[str, Model] = {}  # By a trace in a notebook, or by the command line.
_EXAMPLES: dict[str, Trace | DataSet | None] = {}
_names = (f"opened{number}" for number in count(1))


def offer(model: Model, examples: Trace | DataSet | None = None) -> str:
    """Let Explore show a model. The result is its name in a link, for as long as this program runs."""
    if examples is None and (name := bundled_name(model)):
        return name
    same = (name for name, each in OPENED.items() if each is model and _EXAMPLES[name] is examples)
    name = next(same, None) or next(_names)
    OPENED[name], _EXAMPLES[name] = model, examples
    for old in list(OPENED)[: -limits.OPENED_MODELS]:
        del OPENED[old], _EXAMPLES[old]
    return name


def link_to_model(model: Model, paths: Sequence[Path] = ()) -> str:
    """For the command line. A data set that does not fit the model is refused before the app starts."""
    data = None
    if paths:
        with limits.own_computer():
            data = read_data_set(list(paths), **(reading_for(model) | {"guess": True}))
        batch_of_data(model, data)
    return f"explore?model={offer(model, data)}"


def reading_for(model: Model) -> DataOptions:
    """A folder's pictures are read at the model's size. Shrunk and enlarged again, they would be others."""
    if not Inputs(model).takes_pictures:
        return {}
    rows, columns = input_shape(model)[:2]
    return {"side": rows if rows == columns else f"{rows}x{columns}"}


def bundled_name(model: Model) -> str | None:
    for name, bundled in pretrained.MODELS.items():
        if model.name == TITLES[name] and pretrained.is_open(name) and model.network is bundled().network:
            return name
    return None


def examples_of(source: Source) -> Trace | DataSet | None:
    """An uploaded data set, or else those that the model was opened with."""
    if any(source.examples):
        return data_set_of(source.examples, source.examples_read)
    return _EXAMPLES.get(source.model)


def is_users(source: Source) -> bool:
    return source.model not in TITLES


def outline_of(source: Source, training: Training) -> Model:
    """The model, at once. Train's network and ResNet-18 have their layers, but not yet their weights."""
    if source.model in pretrained.MODELS:
        return pretrained.OUTLINES[source.model]()
    if source.model == TRAINED:
        run = run_of(training)
        return Model(TITLES[TRAINED], run.start, classes=run.data.classes)
    model = _users_model(source)
    if source.meaning and source.meaning not in kinds_for(model.network):
        raise InputError(f"This model's outputs cannot be taken as {MEANINGS[source.meaning].lower()}.")
    classes = source.classes or model.classes or _classes_of_data(source, model)
    return replace(model, classes=classes, scaling=source.scaling(model.scaling))


def fitted_source(source: Source) -> Source:
    """Without whatever cannot be this model's: the class names, the scaling or the kind of output."""
    if not is_users(source):
        return source
    model = _users_model(source)
    if source.meaning not in kinds_for(model.network):
        source = replace(source, meaning=None)
    try:
        replace(model, classes=source.classes)
    except InputError:
        source = replace(source, classes=())
    try:
        replace(model, scaling=source.scaling(model.scaling))
    except InputError:
        source = replace(source, white=None, mean=None, deviation=None)
    return source


def model_of(source: Source, training: Training) -> Job[Model]:
    model = outline_of(source, training)
    if source.model == "resnet18":
        return (yield from _resnet18())
    if source.model != TRAINED:
        return model
    return replace(model, network=(yield from run_of(training).history(training.moment))[-1].network)


def _classes_of_data(source: Source, model: Model) -> tuple[str, ...]:
    """A data set names the outputs, if it has a class for each."""
    data, count = examples_of(source), max(model.network.output_count, 2)
    return data.classes if isinstance(data, DataSet) and len(data.classes) == count else ()


def _resnet18() -> Job[Model]:
    """One job reads the weights for everyone."""

    def read() -> Job[None]:
        work = pretrained.resnet18_in_steps()
        yield from map_progress(work, lambda share: Progress(share, "Opening ResNet-18"))

    if not pretrained.is_open("resnet18"):
        yield from shared("opening ResNet-18", read)
    return pretrained.resnet18()


def _users_model(source: Source) -> Model:
    if source.model == OWN:
        return _uploaded(source)
    if source.model not in OPENED:
        raise InputError(
            "This link's model is not open here. Choose another, or start with: lcnn-viz open MODEL.onnx."
        )
    model = OPENED[source.model]
    return model if source.output is None else model.with_output(source.output - 1)


def _uploaded(source: Source) -> Model:
    if not (files := tuple(filter(None, source.onnx))):
        raise InputError("There is no model of yours yet. Choose an .onnx file, under Your own model.")

    def load() -> Model:
        graph, *weights = (file.content for file in files)
        work = load_model_in_slices(graph, source.takes, weights=next(iter(weights), None), name="Your model")
        return finish_giving_way(work)

    return CACHE.get(("model", files, source.takes), load)
