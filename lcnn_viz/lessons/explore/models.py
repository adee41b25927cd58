"""From the settings to a Model: a bundled one, Train's, an upload, or one that this program has opened."""

from dataclasses import replace
from itertools import count

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.cnn.runs import run_of
from lcnn_viz.lessons.cnn.settings import Training
from lcnn_viz.lessons.explore.settings import OWN, Source
from lcnn_viz.nn import pretrained
from lcnn_viz.nn.importing import load_model
from lcnn_viz.nn.model import Model, Scaling
from lcnn_viz.work.cache import CACHE
from lcnn_viz.work.jobs import Job

TRAINED = "trained"
TITLES = {"lenet": "LeNet", "resnet18": "ResNet-18", TRAINED: "The Train page's network"}
OPENED: dict[str, Model] = {}  # By a trace in a notebook, or by the command line.
_names = (f"opened{number}" for number in count(1))


def offer(model: Model) -> str:
    """Let Explore show a model. The result is its name in a link, for as long as this program runs."""
    for name, bundled in pretrained.MODELS.items():
        if model.name == TITLES[name] and pretrained.is_fetched(name) and model is bundled():
            return name
    name = next((name for name, each in OPENED.items() if each is model), None) or next(_names)
    OPENED[name] = model
    for old in list(OPENED)[: -limits.OPENED_MODELS]:
        del OPENED[old]
    return name


def is_users(source: Source) -> bool:
    return source.model not in TITLES


def outline_of(source: Source, training: Training) -> Model:
    """The model, at once. Train's network has its layers, but is not yet trained."""
    if source.model in pretrained.MODELS:
        return pretrained.MODELS[source.model]()
    if source.model == TRAINED:
        run = run_of(training)
        return Model(TITLES[TRAINED], run.start, classes=run.data.classes)
    model = _uploaded(source) if source.model == OWN else OPENED.get(source.model)
    if not model:
        raise InputError(
            "This link's model is not open here. Choose another, or start with: lcnn-viz open MODEL.onnx."
        )
    return replace(
        model,
        classes=source.classes or model.classes,
        scaling=model.scaling if source.scaling == Scaling() else source.scaling,
    )


def model_of(source: Source, training: Training) -> Job[Model]:
    model = outline_of(source, training)
    if source.model != TRAINED:
        return model
    return replace(model, network=(yield from run_of(training).history(training.moment))[-1].network)


def _uploaded(source: Source) -> Model:
    if not (files := tuple(filter(None, source.onnx))):
        raise InputError("There is no model of yours yet. Choose an .onnx file, under Your own model.")

    def load() -> Model:
        graph, *weights = (file.values.tobytes() for file in files)
        return load_model(graph, source.takes, weights=next(iter(weights), None), name="Your model")

    return CACHE.get(("model", files, source.takes), load)
