"""From the settings to a training run. A run follows from its settings alone, so a link reproduces it."""

from array import array
from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.data.examples import DataSet
from lcnn_viz.lessons.cnn.settings import Training
from lcnn_viz.nn.files import load_network
from lcnn_viz.nn.health import Health, examine
from lcnn_viz.nn.importing.files import load_model_in_slices
from lcnn_viz.nn.losses import SoftmaxCrossEntropy
from lcnn_viz.nn.model import Model, Scaling
from lcnn_viz.nn.network import Network, Node
from lcnn_viz.nn.normalization import Scale
from lcnn_viz.nn.pretrained import lenet
from lcnn_viz.nn.softmax import Softmax
from lcnn_viz.nn.tasks import TASKS, Recipe
from lcnn_viz.nn.training import Diverged, Moment, check_run, train_in_slices
from lcnn_viz.settings.data_sets import data_set_of
from lcnn_viz.settings.link import Link
from lcnn_viz.work.cache import CACHE
from lcnn_viz.work.jobs import Job, Progress, finish_giving_way, map_progress

# The most parameters in float64, with room for the graph. A larger file is refused before it is read.
LARGEST_MODEL_BYTES = 10 * limits.PARAMETERS.most
EXAMINED = 64  # Examples.
LENET_RATE = 0.001  # Larger steps undo what it has learnt.


class RunRecord(NamedTuple):
    """A run, as far as it has come. There are no moments until the `start` has been scored."""

    data: DataSet
    start: Network
    epochs: int
    steps: int
    moments: Sequence[Moment]
    batch_losses: Sequence[float]
    healths: Sequence[Health]  # Of the first moments, as far as they were asked for.


class Run:
    """The moments so far, one per epoch. Everyone with the same settings shares the work."""

    def __init__(self, training: Training) -> None:
        recipe = recipe_of(training)
        data = recipe.learnt_from(data_of(training))
        self.start = _first_network(training, recipe)
        if "epochs" not in dict(training.recipe):
            recipe = replace(recipe, epochs=_epochs_that_fit(self.start, data, recipe))
        self.training, self.data, self.recipe, self.epochs = training, data, recipe, recipe.epochs
        self.steps, self._steps_per_epoch = check_run(self.start, data, self.epochs, recipe.batch)
        self.moments: list[Moment] = []
        self.healths: list[Health] = []
        self.batch_losses, self.divergence = array("f"), ""
        self._slices = train_in_slices(
            self.start,
            data,
            self.epochs,
            recipe.batch,
            recipe.new_optimizer(),
            recipe.seed,
            None,
            recipe.augmentation,
        )
        self._lock = Lock()

    @property
    def last_epoch(self) -> int:
        return len(self.moments) - 1 if self.divergence else self.epochs

    def record(self, epoch: int | None) -> RunRecord:
        """What is known up to this epoch. None is the last."""
        wanted = self.epochs if epoch is None else epoch
        losses = self.batch_losses[: wanted * self._steps_per_epoch]
        moments, healths = self.moments[: wanted + 1], self.healths[: wanted + 1]
        return RunRecord(self.data, self.start, self.epochs, self.steps, moments, losses, healths)

    def history(self, epoch: int | None) -> Job[list[Moment]]:
        """The moments up to this epoch. None is the last."""
        wanted = self.epochs if epoch is None else min(epoch, self.epochs)
        while len(self.moments) <= wanted and not self.divergence:
            share = len(self.batch_losses) / self.steps
            yield Progress(share, f"Training: epoch {len(self.moments) or 1} of {self.epochs}")
            self._work()
        if not self.moments:
            raise InputError(self.divergence)
        CACHE.put(("run", self.training), self)
        return self.moments[: wanted + 1]

    def examination(self) -> Job[None]:
        """The health of each moment so far. Few pages need it, so a run does not wait for it."""
        while (epoch := len(self.healths)) < len(self.moments):
            health = yield from examined(self.moments[epoch].network, self.data)
            with self._lock:
                if len(self.healths) == epoch:  # Or another visitor was quicker.
                    self.healths.append(health)

    def _work(self) -> None:
        with self._lock:
            try:
                match next(self._slices):
                    case Moment() as moment:
                        self.moments.append(moment)
                    case float(loss):
                        self.batch_losses.append(loss)
            except Diverged as error:
                self.divergence = str(error)
            except StopIteration:  # Another visitor has finished the run, or their slice of it has failed.
                if len(self.moments) <= self.epochs:
                    self.divergence = (
                        self.divergence or "The run stopped early. Change the seed to start again."
                    )


def examined(network: Network, data: DataSet) -> Job[Health]:
    """Always on the same few training examples, from all over the set."""
    chosen = np.linspace(0, len(data.training) - 1, min(EXAMINED, len(data.training))).astype(np.int64)
    model, examples = Model("The network", network, classes=data.classes), data.training
    work = examine(model, examples.neurons(chosen), labels=examples.labels[chosen], loss=network.loss)
    return map_progress(work, lambda share: Progress(share, "Measuring the layers"))


def run_of(training: Training) -> Run:
    return CACHE.get(("run", training.plan), lambda: Run(training.plan))


def can_run(training: Training) -> bool:
    """Whether the network fits the data, and the run the limits. Data that cannot be read is refused."""
    data_of(training)
    try:
        run_of(training)
    except InputError:
        return False
    return True


def data_of(training: Training) -> DataSet:
    if not any(training.dataset):
        return TASKS[training.task].data
    return data_set_of(training.dataset, training.reading)


def recipe_of(training: Training) -> Recipe:
    usual = _recipe_for(data_of(training)) if training.dataset else TASKS[training.task].recipe
    usual = replace(usual, rate=LENET_RATE) if training.start else usual
    changes: dict[str, Any] = {name: _one_for_all(value) for name, value in training.recipe}
    return replace(usual, seed=training.seed, layers=training.layers, **changes)


def _first_network(training: Training, recipe: Recipe) -> Network:
    """The recipe's, or one that is given, laid on the data."""
    data = data_of(training)
    if not training.is_given:
        return recipe.network(data)
    given = _given_network(training)
    nodes = list(map(Node, given.layers, given.reads, given.names))
    if len(nodes) > 1 and type(nodes[-1].layer) is Softmax and isinstance(given.loss, SoftmaxCrossEntropy):
        nodes.pop()  # The loss has its own.
    statistics = given.statistics[: len(nodes)]
    if training.scaling != Scaling():
        nodes, statistics = _after_scaling(given, training.scaling, nodes), [[], *statistics]
    shape = _example_shape(given) if given.shape != data.shape else given.shape
    channels = given.channels and shape == given.shape
    network = Network(shape, nodes, given.loss, recipe.seed, channels=channels, dtype=given.dtype)
    limits.PARAMETERS.check(network.parameter_count, "The network")
    if training.fresh:
        return recipe.with_scaled_weights(network)
    return network.with_parameters(given.parameters, statistics)


@np.errstate(over="ignore")  # The layer refuses what overflows.
def _after_scaling(given: Network, scaling: Scaling, nodes: list[Node]) -> list[Node]:
    """The scaling becomes layer 1, so it goes wherever the network does: to Forward, Explore and its file."""
    Model("The network", given, scaling=scaling)  # It checks the number of channels.
    factor, shift = (np.divide(each, scaling.deviation) for each in (scaling.top, np.negative(scaling.mean)))
    later = (replace(node, reads=[k + 1 for k in node.reads]) for node in nodes)
    return [Node(Scale(factor.tolist(), shift.tolist())), *later]


def link_to_train(training: Training, notation: Notation) -> Link:
    """The Train page on a given network, before its first step."""
    training = on_fitting_task(training)
    parameters = {**training.to_link(), "epoch": "0", **notation.pick({}, {"notation": notation.name})}
    return Link("train", parameters, list(filter(None, training.network + training.dataset)))


def _fits(training: Training) -> bool:
    """Whether the given network takes these examples, and has their classes."""
    given, data = _given_network(training), data_of(training)
    return data.shape in (given.shape, _example_shape(given)) and given.output_count == len(data.classes)


def on_fitting_task(training: Training) -> Training:
    """If the given network is for another built-in task, that task comes with it."""
    given = _given_network(training)
    fitting = [name for name, task in TASKS.items() if task.shape in (given.shape, _example_shape(given))]
    if _fits(training) or not fitting:
        return training
    kept = {name: getattr(training, name) for name in ("seed", "layers", "network", "start", "scaling")}
    return Training(task=fitting[0], **kept)


def _example_shape(network: Network) -> Shape:
    """A data set of grey pictures has no axis for its one channel."""
    return network.maps[0][0] if len(network.maps[0]) == 1 else network.shape


def _given_network(training: Training) -> Network:
    """A saved network is JSON. Anything else is taken for an .onnx file, which its weights may follow."""
    if not (files := tuple(filter(None, training.network))):
        return lenet().network

    def load() -> Network:
        content, *weights = (file.content for file in files)
        if content.removeprefix(BOM_UTF8).lstrip().startswith((b"{", b"[")):
            return load_network(content)
        if (size := sum(len(file.content) for file in files)) > LARGEST_MODEL_BYTES:
            raise InputError(
                f"This model takes {size / 1e6:,.0f} MB, and Train's limit is {limits.PARAMETERS.most:,} "
                "parameters. Load a smaller one, or open this one in Explore."
            )
        return finish_giving_way(load_model_in_slices(content, weights=next(iter(weights), None))).network

    network = CACHE.get(("network", files), load)
    if abs(network.parameters).max(initial=0) > limits.LARGEST_WEIGHT:
        raise InputError(f"This network has weights past {limits.LARGEST_WEIGHT:g}. Load another.")
    return network


def _epochs_that_fit(network: Network, data: DataSet, recipe: Recipe) -> int:
    """The usual number, or as many as the limits allow. If the fault is another, the run itself says so."""
    for epochs in range(recipe.epochs, 0, -1):
        with suppress(InputError):
            check_run(network, data, epochs, recipe.batch)
            return epochs
    return 1


def _recipe_for(data: DataSet) -> Recipe:
    """Filters of 3, or the whole of a short axis; pooling down to a few cells on each axis."""
    size = tuple(n if n <= 4 else 3 for n in data.shape)
    counts = [n - f + 1 for n, f in zip(data.shape, size, strict=True)]
    return Recipe(size=size, pool=tuple(min(q, max(2, q // 6)) for q in counts), rate=0.003, hidden=32)


def _one_for_all(value: Any) -> Any:
    return value[0] if isinstance(value, tuple) and len(value) == 1 else value
