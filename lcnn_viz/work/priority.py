"""A server's threads share one Python, and slow each other down. So quick requests take it in turn, and
heavy work pauses for them between its steps."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Condition, get_ident
from time import monotonic
from typing import TypeVar

T = TypeVar("T")
QUICK_SECONDS = 0.05  # Nobody waits for a request that has run for longer.


class Priority:
    def __init__(self) -> None:
        self._thread, self._until = 0, 0.0  # Whose request goes first, and until when.
        self._changed = Condition()

    @contextmanager
    def request(self) -> Iterator[None]:
        with self._changed:
            self.give_way()
            self._thread, self._until = get_ident(), monotonic() + QUICK_SECONDS
        try:
            yield
        finally:
            self._step_back()

    def give_way(self) -> None:
        with self._changed:
            self._step_back()
            while (left := self._until - monotonic()) > 0:
                self._changed.wait(left)

    def giving_way(self, steps: Iterable[T]) -> Iterator[T]:
        for step in steps:
            self.give_way()
            yield step

    def _step_back(self) -> None:
        with self._changed:
            if self._thread == get_ident():
                self._thread, self._until = 0, 0
                self._changed.notify_all()


PRIORITY = Priority()
