"""A server's threads share one Python, and slow each other down. So requests take it in turn, and heavy work
pauses for them between its steps."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Condition, Lock, get_ident
from time import monotonic
from typing import TypeVar

T = TypeVar("T")
QUICK_SECONDS = 0.05  # Nobody waits for a request that has run for longer,
MOST_AT_ONCE = 4  # unless so many are running. That bounds their memory.


class Priority:
    """The newest request goes first, so that a reader does not wait for a crowd that came just before."""

    def __init__(self) -> None:
        self._first, self._until = 0, 0.0  # The thread whose request goes first, and until when.
        self._running: set[int] = set()  # The threads in a request that have not given way.
        self._lock = Lock()
        self._waiting: list[Condition] = []  # One for each request, so that only the next is woken.
        self._changed = Condition(self._lock)

    @contextmanager
    def request(self) -> Iterator[None]:
        with self._lock:
            self._waiting.append(turn := Condition(self._lock))
            while turn is not self._waiting[-1] or self._seconds_left() or self._is_full():
                turn.wait(self._patience() if turn is self._waiting[-1] else None)
            self._waiting.pop()
            self._first, self._until = get_ident(), monotonic() + QUICK_SECONDS
            self._running.add(self._first)
            self._wake()
        try:
            yield
        finally:
            with self._lock:
                self._step_back()

    def give_way(self) -> None:
        """Wait until no quick request is running, and none is about to."""
        with self._lock:
            self._step_back()
            while self._seconds_left() or (self._waiting and not self._is_full()):
                self._changed.wait(self._patience())

    def giving_way(self, steps: Iterable[T]) -> Iterator[T]:
        for step in steps:
            self.give_way()
            yield step

    def _seconds_left(self) -> float:
        return max(self._until - monotonic(), 0)

    def _patience(self) -> float:
        """When to look again, since nobody announces that a request has stopped being quick."""
        return self._seconds_left() or QUICK_SECONDS

    def _is_full(self) -> bool:
        return len(self._running) >= MOST_AT_ONCE

    def _step_back(self) -> None:
        if (thread := get_ident()) in self._running:
            self._running.remove(thread)
            if thread == self._first:
                self._until = 0
            self._wake()

    def _wake(self) -> None:
        self._changed.notify_all()
        if self._waiting:
            self._waiting[-1].notify()


PRIORITY = Priority()
