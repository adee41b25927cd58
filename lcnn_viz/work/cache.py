"""The one cache. Equal settings share their work, and all of it fits one budget."""

import gc
import sys
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Lock, RLock
from time import monotonic
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakValueDictionary

import numpy as np

from lcnn_viz.core import limits

T = TypeVar("T")
CODE = type, ModuleType, FunctionType  # It stays whatever the cache holds.
LARGE_BYTES = 4096  # A larger object is charged once, however many entries refer to it.
SPARE_SHARE = 0.1  # Of the budget. Quick requests have this much, whatever is held.


class FileKey(NamedTuple):
    """The key of something that the server cannot make again: a browser would have to send its file."""

    file: str
    reading: Hashable = None


class LargeObject(NamedTuple):
    address: int
    size: int


class Weight(NamedTuple):
    large: frozenset[LargeObject]
    rest: int  # The bytes of all the small objects.

    @property
    def size(self) -> int:
        return self.rest + sum(each.size for each in self.large)


@dataclass
class Entry:
    value: Any
    weight: Weight
    used: float


class Cache:
    """What was used longest ago goes first, and files last. The newest entry stays, and so does what is held.

    >>> cache, array = Cache(budget=10**6), np.zeros(10_000)
    >>> cache.put("whole", array) // 1000, cache.put("part", array[:5]) // 1000, cache.size // 1000
    (80, 80, 80)
    """

    def __init__(self, budget: int) -> None:
        self.budget, self.size = budget, 0
        self._entries: OrderedDict[Hashable, Entry] = OrderedDict()
        self._referrers: Counter[LargeObject] = Counter()
        self._holds: dict[Hashable, set[Hashable]] = {}  # By their holder.
        self._in_use: ContextVar[set[Hashable]] = ContextVar("in use")
        self._makers: WeakValueDictionary[Hashable, RLock] = WeakValueDictionary()
        self._lock = Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """Of several threads that lack one value, the first makes it."""
        if not (entry := self._found(key)):
            with self._lock:
                maker = self._makers.setdefault(key, RLock())
            with maker:
                if not (entry := self._found(key)):
                    self.put(key, value := make())
                    return value
        return cast(T, entry.value)

    def put(self, key: Hashable, value: object) -> int:
        """Keep a value, or weigh it again after it has grown. The result is its size."""
        weight = weigh(key, value)
        with self._lock:
            self._remove(key)
            self._entries[key] = Entry(value, weight, monotonic())
            self.size += weight.rest + sum(each.size for each in weight.large if each not in self._referrers)
            self._referrers.update(weight.large)
            self._in_use.get(set()).add(key)
            if self.size > self.budget:
                self._evict(self.budget, key)
        return weight.size

    def make_room(self, size: int) -> None:
        """For so many bytes that are about to be in use."""
        with self._lock:
            if self.size + size > self.budget:
                self._evict(self.budget - size)

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._remove(key)

    def release(self, idle_seconds: float) -> None:
        """Let go of everything that nobody has used for this long."""
        with self._lock:
            for key, entry in list(self._entries.items()):
                if monotonic() - entry.used >= idle_seconds:
                    self._remove(key)

    @contextmanager
    def using(self) -> Iterator[set[Hashable]]:
        """Whatever this thread gets or puts is held until the block ends. It gives their keys."""
        self.hold(holder := object(), keys := set[Hashable]())
        token = self._in_use.set(keys)
        try:
            yield keys
        finally:
            self._in_use.reset(token)
            self.let_go(holder)

    def hold(self, holder: Hashable, keys: set[Hashable]) -> None:
        """In place of what this holder held before."""
        with self._lock:
            self._holds[holder] = keys

    def let_go(self, holder: Hashable) -> None:
        with self._lock:
            self._holds.pop(holder, None)

    def size_of(self, keys: Iterable[Hashable]) -> int:
        """The bytes of these entries together."""
        with self._lock:
            return self._size_of(keys)

    def files_in_use(self) -> int:
        """The bytes of the files that this thread is `using`."""
        return self.size_of(files_among(self._in_use.get(set())))

    def _found(self, key: Hashable) -> Entry | None:
        with self._lock:
            if entry := self._entries.get(key):
                entry.used = monotonic()
                self._entries.move_to_end(key)
                self._in_use.get(set()).add(key)
            return entry

    def _size_of(self, keys: Iterable[Hashable]) -> int:
        weights = [entry.weight for entry in map(self._entries.get, keys) if entry]
        large = frozenset[LargeObject]().union(*(each.large for each in weights))
        return Weight(large, sum(each.rest for each in weights)).size

    def _evict(self, wanted: int, newest: Hashable = None) -> None:
        held = set[Hashable]().union(*self._holds.values())
        most = max(wanted, self._size_of(held) + SPARE_SHARE * self.budget)
        held.add(newest)
        oldest_first = list(self._entries)
        if self._size_of(files_among(oldest_first)) <= self.budget / 2:
            oldest_first.sort(key=lambda key: isinstance(key, FileKey))
        for key in oldest_first:
            if self.size <= most:
                break
            if key not in held:
                self._remove(key)

    def _remove(self, key: Hashable) -> None:
        if entry := self._entries.pop(key, None):
            self.size -= entry.weight.rest
            for each in entry.weight.large:
                self._referrers[each] -= 1
                if not self._referrers[each]:
                    del self._referrers[each]
                    self.size -= each.size


def files_among(keys: Iterable[Hashable]) -> set[Hashable]:
    return {key for key in keys if isinstance(key, FileKey)}


def weigh(*values: object) -> Weight:
    """All that these values keep alive, a paused generator's variables included.

    >>> weigh({"views": [(whole := np.zeros(1000))[:1], whole[1:]]}).size // 1000
    8
    """
    sizes: dict[int, int] = {}  # By the object's address.
    reached = list(values)
    while reached:  # A whole generation at a time, so that the loops run in C.
        found = dict(zip(map(id, reached), reached, strict=True))
        new = [each for each in map(found.get, found.keys() - sizes.keys()) if not isinstance(each, CODE)]
        sizes.update(zip(map(id, new), map(sys.getsizeof, new), strict=True))
        reached = gc.get_referents(*new) + [each.base for each in new if isinstance(each, np.ndarray)]
    large = frozenset(LargeObject(address, size) for address, size in sizes.items() if size > LARGE_BYTES)
    return Weight(large, sum(sizes.values()) - sum(each.size for each in large))


CACHE = Cache(limits.CACHE_BYTES)
