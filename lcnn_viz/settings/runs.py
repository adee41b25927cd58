"""From the settings to a training run. A run follows from its settings alone, so a link reproduces it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from threading import Lock
from time import perf_counter
from typing import Any
from weakref import WeakValueDictionary

from lcnn_viz.core.errors import InputError
from lcnn_viz.data.datasets_file import AS_STORED, read_data_set
from lcnn_viz.data.examples import DataSet
from lcnn_viz.nn.files import load_network
from lcnn_viz.nn.tasks import TASKS, Recipe
from lcnn_viz.nn.training import Diverged, Moment
from lcnn_viz.settings import Settings
from lcnn_viz.settings.uploads import Upload

SLICE_SECONDS = 0.02


@dataclass(frozen=True)
class Plan:
    """Everything that decides a run. Files count by a digest of all their bytes."""

    source: str | Upload
    recipe: Recipe
    start: Upload | None


class Run:
    """The moments so far, one per epoch. Everyone with the same plan shares the work."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.data, self.epochs = plan, data_of(plan.source), plan.recipe.epochs
        self.moments: list[Moment] = []
        self.divergence = ""
        start = load_network(plan.start.values.tobytes()) if plan.start else None
        self._slices = plan.recipe.train_in_slices(self.data, start=start)
        self._lock = Lock()

    def has_reached(self, epoch: int | None) -> bool:
        """Whether there is no more to do before this epoch. None is the last."""
        return bool(self.divergence) or len(self.moments) > self._capped(epoch)

    def work(self, epoch: int | None) -> None:
        """One short slice of the way to this epoch."""
        with self._lock:
            deadline = perf_counter() + SLICE_SECONDS
            try:
                while not self.has_reached(epoch) and perf_counter() < deadline:
                    if moment := next(self._slices):
                        self.moments.append(moment)
            except Diverged as error:
                self.divergence = str(error)
            except StopIteration:  # Another visitor's slice of this run failed, for want of memory say.
                self.divergence = "The run stopped early. Change the seed to start again."

    def history(self, epoch: int | None) -> list[Moment]:
        while not self.has_reached(epoch):
            self.work(epoch)
        if not self.moments:
            raise InputError(self.divergence)
        return self.moments[: self._capped(epoch) + 1]

    def _capped(self, epoch: int | None) -> int:
        return self.epochs if epoch is None else min(epoch, self.epochs)


def plan_of(settings: Settings) -> Plan:
    cnn = settings.cnn
    source = next(filter(None, cnn.dataset), cnn.task)
    usual = TASKS[source].recipe if isinstance(source, str) else _recipe_for(data_of(source))
    changes: dict[str, Any] = {name: _one_for_all(value) for name, value in cnn.recipe}
    recipe = replace(usual, seed=settings.convolution.seed, **changes)
    return Plan(source, recipe, next(filter(None, cnn.network), None))


def run_of(settings: Settings) -> Run:
    return shared_run(plan_of(settings))


def shared_run(plan: Plan) -> Run:
    """A run lasts while anyone holds it. The latest few are kept anyway: fewer, if they hold users' files."""
    if not (run := _held_runs.get(plan)):
        run = _held_runs[plan] = (
            _task_run if isinstance(plan.source, str) and not plan.start else _file_run
        )(plan)
    return run


def data_of(source: str | Upload) -> DataSet:
    return TASKS[source].data if isinstance(source, str) else _file_data(source)


_held_runs: WeakValueDictionary[Plan, Run] = WeakValueDictionary()
_task_run = lru_cache(maxsize=16)(Run)
_file_run = lru_cache(maxsize=2)(Run)


@lru_cache(maxsize=2)
def _file_data(file: Upload) -> DataSet:
    return read_data_set(file.values.tobytes(), **AS_STORED)


def _recipe_for(data: DataSet) -> Recipe:
    """Filters of 3, or the whole of a short axis; pooling down to a few cells on each axis."""
    size = tuple(n if n <= 4 else 3 for n in data.shape)
    counts = [n - f + 1 for n, f in zip(data.shape, size, strict=True)]
    return Recipe(size=size, pool=tuple(min(q, max(2, q // 6)) for q in counts), rate=0.003, hidden=32)


def _one_for_all(value: Any) -> Any:
    return value[0] if isinstance(value, tuple) and len(value) == 1 else value
