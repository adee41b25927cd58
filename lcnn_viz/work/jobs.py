"""A long job is a generator: it yields its progress every few milliseconds, and returns its result.

It runs only while someone asks for it, so it needs no thread, and stops when its page is left.
A job makes its checks before it first yields, so that a refusal is quick.
"""

from collections.abc import Callable, Generator, Hashable
from threading import Lock, Semaphore
from time import monotonic, sleep
from typing import Generic, NamedTuple, TypeVar, cast

from lcnn_viz.work.cache import CACHE

T = TypeVar("T")
TURN_SECONDS = 0.1
LEFT_SECONDS = 3  # A job that nobody has asked about for this long gives up its place in the queue.


class Progress(NamedTuple):
    share: float
    label: str


Job = Generator[Progress, None, T]


def finish(job: Job[T]) -> T:
    """Run a job to its end."""
    try:
        while True:
            next(job)
    except StopIteration as end:
        return cast(T, end.value)


class Task(Generic[T]):
    """A job that everyone with the same key shares."""

    def __init__(self, key: Hashable, job: Job[T]) -> None:
        self.key, self.size, self.asked = key, 0, monotonic()
        self.progress: Progress | None = None  # None before the start, and after the end.
        self._job: Job[T] | None = job
        self._result: T
        self._failure: Exception | None = None
        self._lock = Lock()

    @classmethod
    def shared(cls, key: Hashable, start: Callable[[], Job[T]]) -> "Task[T]":
        """The task of this key, with its checks made."""
        task = CACHE.get(key, lambda: cls(key, start()))
        if not task.progress:
            task.run(0)
        return task

    @property
    def result(self) -> T | None:
        return None if self._job else self._result

    def run(self, seconds: float) -> None:
        """Go on for this long, and for one step at least."""
        with self._lock:
            if self._job:
                self._advance(self._job, monotonic() + seconds)
                self.size = CACHE.put(self.key, self)
        if self._failure:
            raise self._failure.with_traceback(None)

    def _advance(self, job: Job[T], deadline: float) -> None:
        try:
            self.progress = next(job)
            while monotonic() < deadline:
                self.progress = next(job)
        except StopIteration as end:
            self._job, self.progress, self._result = None, None, end.value
        except Exception as failure:  # Everyone who shares the job hears of it.
            self._job, self.progress, self._failure = None, None, failure.with_traceback(None)
            raise


def shared(key: Hashable, start: Callable[[], Job[T]]) -> Job[T]:
    """A part of a job that other jobs may need too."""
    task = Task.shared(key, start)
    while task.progress:
        yield task.progress
        task.run(0)
    return cast(T, task.result)


class Queue:
    """Long jobs take turns, so that a class pressing Train together does not freeze those who are reading."""

    def __init__(self) -> None:
        self._tasks: list[Task[object]] = []
        self._lock, self._turn = Lock(), Semaphore()

    def work_on(self, task: Task[T]) -> Progress | None:
        """Give a task one turn, unless the unfinished ones before it already hold half of the cache."""
        ahead = self._ahead_of(cast(Task[object], task))
        if sum(each.size for each in ahead) > CACHE.budget / 2:
            sleep(TURN_SECONDS)
            return Progress(0, f"Waiting for the server: you are number {len(ahead) + 1} in the queue")
        if self._turn.acquire(timeout=TURN_SECONDS):
            try:
                task.run(TURN_SECONDS)
            finally:
                self._turn.release()
        return task.progress

    def _ahead_of(self, task: Task[object]) -> list[Task[object]]:
        with self._lock:
            task.asked = now = monotonic()
            self._tasks = [each for each in self._tasks if each.progress and now - each.asked < LEFT_SECONDS]
            if task not in self._tasks:
                self._tasks.append(task)
            return self._tasks[: self._tasks.index(task)]


QUEUE = Queue()
