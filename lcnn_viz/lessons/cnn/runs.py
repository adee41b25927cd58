"""From the settings to a training run. A run follows from its settings alone, so a link reproduces it."""

from contextlib import suppress
from dataclasses import replace
from threading import Lock
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.datasets_file import AS_STORED, DataOptions, read_data_set
from lcnn_viz.data.examples import DataSet
from lcnn_viz.data.readers.reading import quoted
from lcnn_viz.lessons.cnn.settings import Training
from lcnn_viz.nn.files import load_network
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.tasks import TASKS, Recipe
from lcnn_viz.nn.training import Diverged, Moment, check_run
from lcnn_viz.work.cache import CACHE
from lcnn_viz.work.jobs import Job, Progress


class Run:
    """The moments so far, one per epoch. Everyone with the same settings shares the work."""

    def __init__(self, training: Training) -> None:
        self.training, self.data, self.recipe = training, data_of(training), recipe_of(training)
        self.epochs = self.recipe.epochs
        self.moments: list[Moment] = []
        self.divergence = ""
        self._slices = self.recipe.train_in_slices(self.data, start=loaded_network(training))
        self._lock = Lock()

    @property
    def last_epoch(self) -> int:
        return len(self.moments) - 1 if self.divergence else self.epochs

    def history(self, epoch: int | None) -> Job[list[Moment]]:
        """The moments up to this epoch. None is the last."""
        wanted = self.epochs if epoch is None else min(epoch, self.epochs)
        while len(self.moments) <= wanted and not self.divergence:
            done = max(len(self.moments) - 1, 0)
            yield Progress(done / max(wanted, 1), f"Training: epoch {done + 1} of {self.epochs}")
            self._work()
        if not self.moments:
            raise InputError(self.divergence)
        CACHE.put(("run", self.training), self)
        return self.moments[: wanted + 1]

    def _work(self) -> None:
        with self._lock:
            try:
                if moment := next(self._slices):
                    self.moments.append(moment)
            except Diverged as error:
                self.divergence = str(error)
            except StopIteration:  # Another visitor has finished the run, or their slice of it has failed.
                if len(self.moments) <= self.epochs:
                    self.divergence = (
                        self.divergence or "The run stopped early. Change the seed to start again."
                    )


def run_of(training: Training) -> Run:
    plan = replace(training, moment=None, example=1)
    return CACHE.get(("run", plan), lambda: Run(plan))


def data_of(training: Training) -> DataSet:
    if not (files := tuple(filter(None, training.dataset))):
        return TASKS[training.task].data
    options: dict[str, Any] = dict(training.reading or AS_STORED)
    if unknown := options.keys() - DataOptions.__annotations__:
        raise InputError(f"A data set cannot be read with {quoted(min(unknown))}. Load it again.")
    return CACHE.get(
        ("data set", files, training.reading),
        lambda: read_data_set([file.values.tobytes() for file in files], **options),
    )


def recipe_of(training: Training) -> Recipe:
    usual = _recipe_for(data_of(training)) if training.dataset else TASKS[training.task].recipe
    changes: dict[str, Any] = {name: _one_for_all(value) for name, value in training.recipe}
    recipe = replace(usual, seed=training.seed, layers=training.layers, **changes)
    return recipe if "epochs" in changes else replace(recipe, epochs=_epochs_that_fit(training, recipe))


def loaded_network(training: Training) -> Network | None:
    if not (file := next(filter(None, training.network), None)):
        return None
    network = CACHE.get(("network", file), lambda: load_network(file.values.tobytes()))
    if abs(network.parameters).max(initial=0) > limits.LARGEST_WEIGHT:
        raise InputError(f"This network has weights past {limits.LARGEST_WEIGHT:g}. Load another.")
    return network


def _epochs_that_fit(training: Training, recipe: Recipe) -> int:
    """The usual number, or as many as the limits allow. If the fault is another, the run itself says so."""
    data = data_of(training)
    with suppress(InputError):
        network = loaded_network(training) or recipe.network(data)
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
