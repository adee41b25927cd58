"""The one cache. Equal settings share their work, and all of it fits one budget."""

import gc
import sys
from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from time import monotonic
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from lcnn_viz.core import limits

T = TypeVar("T")
CODE = type, ModuleType, FunctionType  # It stays whatever the cache holds.


class Entry(NamedTuple):
    value: Any
    size: int
    used: float


NOTHING = Entry(None, 0, 0)


class Cache:
    """Whatever was used longest ago goes first. The newest entry stays, however large it is."""

    def __init__(self, budget: int) -> None:
        self.budget, self.size = budget, 0
        self._entries: OrderedDict[Hashable, Entry] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if entry := self._entries.pop(key, None):
                self._entries[key] = entry._replace(used=monotonic())
                return cast(T, entry.value)
        self.put(key, value := make())
        return value

    def put(self, key: Hashable, value: object) -> int:
        """Keep a value, or weigh it again after it has grown. The result is its size."""
        entry = Entry(value, size_of(key, value), monotonic())
        with self._lock:
            self.size += entry.size - self._entries.pop(key, NOTHING).size
            self._entries[key] = entry
            while self.size > self.budget and len(self._entries) > 1:
                self.size -= self._entries.popitem(last=False)[1].size
        return entry.size

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self.size -= self._entries.pop(key, NOTHING).size

    def release(self, idle_seconds: float) -> None:
        """Let go of everything that nobody has used for this long."""
        with self._lock:
            for key in [
                key for key, each in self._entries.items() if monotonic() - each.used >= idle_seconds
            ]:
                self.size -= self._entries.pop(key).size


def size_of(*values: object) -> int:
    """The bytes that these values keep alive, a paused generator's variables included.

    >>> size_of({"views": [(whole := np.zeros(1000))[:1], whole[1:]]}) // 1000
    8
    """
    seen: set[int] = set()
    size, reached = 0, list(values)
    while reached:  # A whole generation at a time, so that the loops run in C.
        found = dict(zip(map(id, reached), reached, strict=True))
        new = found.keys() - seen
        seen |= new
        own = [each for each in map(found.get, new) if not isinstance(each, CODE)]
        size += sum(map(sys.getsizeof, own))
        reached = gc.get_referents(*own) + [each.base for each in own if isinstance(each, np.ndarray)]
    return size


CACHE = Cache(limits.CACHE_BYTES)
