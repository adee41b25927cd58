"""Heavy work takes turns, so that a class pressing Train together does not freeze those who are reading."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

REST_SHARE = 0.5  # Of each slice's time, left to light reruns while others are waiting.

_turn = threading.Semaphore()  # Unlike a Lock, it wakes its waiters in order.
_waiting: set[int] = set()


@contextmanager
def heavy_turn() -> Iterator[None]:
    """Wrap each short slice of a long job in this. One slice runs at a time in the whole server."""
    me = threading.get_ident()
    _waiting.add(me)
    with _turn:
        _waiting.discard(me)
        started = time.perf_counter()
        yield
        if _waiting:
            time.sleep(min(REST_SHARE * (time.perf_counter() - started), 0.05))
    time.sleep(0.0005)  # Let the next in line take the turn before this job asks again.
