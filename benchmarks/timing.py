"""Timing calls side by side, on one thread."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any

import torch
from threadpoolctl import threadpool_limits


@contextmanager
def one_thread() -> Iterator[None]:
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield


def timed(*runs: Callable[[], Any], seconds: float = 0.5) -> list[float]:
    """Median milliseconds of each, taking turns so that all meet the same noise."""
    times: list[list[float]] = [[] for _ in runs]
    deadline = time.perf_counter() + seconds
    while len(times[0]) < 5 or (time.perf_counter() < deadline and len(times[0]) < 200):
        for run, its_times in zip(runs, times, strict=True):
            run()  # Otherwise it would pay for whatever the one before it did to the caches.
            start = time.perf_counter()
            run()
            its_times.append(1000 * (time.perf_counter() - start))
    return [median(its_times) for its_times in times]


def peak_megabytes(run: Callable[[], Any]) -> float:
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
