"""A long job is a generator: it yields its progress every few milliseconds, and returns its result.

It runs only while someone asks for it, so it needs no thread, and stops when its page is left.
A job makes its checks before it first yields, so that a refusal is quick.
"""

from collections.abc import Callable, Generator, Hashable
from contextlib import AbstractContextManager
from copy import copy
from math import inf
from threading import Lock
from time import monotonic
from typing import Generic, NamedTuple, TypeVar, cast

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.work.cache import CACHE
from lcnn_viz.work.priority import PRIORITY

T = TypeVar("T")
Report = TypeVar("Report")
TURN_SECONDS = 0.1


class Progress(NamedTuple):
    share: float
    label: str


Job = Generator[Progress, None, T]
Work = Generator[float, None, T]  # The mathematics yields just the share that is done.


def finish(job: Generator[object, None, T]) -> T:
    """Run it to its end."""
    try:
        while True:
            next(job)
    except StopIteration as end:
        return cast(T, end.value)


def finish_giving_way(work: Work[T]) -> T:
    """For work that a request cannot go on without. Quick requests go first, between its steps."""
    return finish(map_progress(work, lambda _: PRIORITY.give_way()))


def map_progress(work: Work[T], report: Callable[[float], Report]) -> Generator[Report, None, T]:
    """The same work, with each share put into other terms."""
    try:
        while True:
            yield report(next(work))
    except StopIteration as end:
        return cast(T, end.value)


def as_share(work: Work[T], before: float, part: float, total: float) -> Work[T]:
    """The same work, as one part of a larger one."""
    return map_progress(work, lambda share: (before + part * share) / total)


def within(context: Callable[[], AbstractContextManager[object]], work: Work[T]) -> Work[T]:
    """Each step in a context of its own. One round them all would hold between the steps too."""
    try:
        while True:
            with context():
                share = next(work)
            yield share
    except StopIteration as end:
        return cast(T, end.value)


class SharedJob(Generic[T]):
    """A job that everyone with the same key shares."""

    def __init__(self, key: Hashable, job: Job[T]) -> None:
        self.key, self.turns = key, 0
        self._weighed = -inf  # When the cache last did.
        self.progress: Progress | None = None  # None before the start, and after the end.
        self._job: Job[T] | None = job
        self._result: T | None = None
        self._failure: Exception | None = None
        self._lock = Lock()

    @classmethod
    def shared(cls, key: Hashable, start: Callable[[], Job[T]]) -> "SharedJob[T]":
        """The job of this key, with its checks made."""
        job = CACHE.get(key, lambda: cls(key, start()))
        if not job.progress:
            job.run(0)
        return job

    @property
    def result(self) -> T | None:
        """None until the end. Everyone who shares a job that has failed hears of it."""
        if self._failure:
            raise copy(self._failure)  # The original would keep every caller's frames alive.
        return self._result

    def run(self, seconds: float) -> T | None:
        """Go on for this long, and for one step at least."""
        with self._lock:
            if self._job:
                self._advance(self._job, monotonic() + seconds)
                self.turns += 1
                if not self._job:
                    CACHE.put(self.key, self)
        return self.result

    def _advance(self, job: Job[T], deadline: float) -> None:
        try:
            self.progress = next(job)
            while monotonic() < deadline:
                PRIORITY.give_way()
                self.progress = next(job)
            if monotonic() - self._weighed >= TURN_SECONDS:
                self._weighed = monotonic()
                limits.JOB_BYTES.check(CACHE.put(self.key, self), "The work on this setting")
        except StopIteration as end:
            self._result, self._job, self.progress = end.value, None, None
        except InputError as refusal:
            self._failure, self._job, self.progress = refusal.with_traceback(None), None, None
        except Exception as failure:
            # It may pass, as a lack of memory does, so the next request starts anew.
            self._failure, self._job, self.progress = failure, None, None
            CACHE.forget(self.key)
            raise


def shared(key: Hashable, start: Callable[[], Job[T]]) -> Job[T]:
    """A part of a job that other jobs may need too."""
    job = SharedJob.shared(key, start)
    while progress := job.progress:
        yield progress
        job.run(0)
    return cast(T, job.result)
