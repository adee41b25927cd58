from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from lcnn_viz import InputError
from lcnn_viz.work import jobs
from lcnn_viz.work.cache import Cache
from lcnn_viz.work.jobs import Progress, Queue, SharedJob, finish, shared


@pytest.fixture(autouse=True)
def cache(monkeypatch):
    monkeypatch.setattr(jobs, "CACHE", cache := Cache(25_000))
    return cache


def counting(steps, log, holding=0):
    held = np.zeros(holding, np.uint8)
    for step in range(steps):
        log.append(step)
        yield Progress(step / steps, "Counting")
    return steps + held.size


def test_what_was_used_longest_ago_goes_first(cache):
    for key in "abac":
        cache.get(key, lambda: bytes(10_000))
    assert 20_000 < cache.size <= cache.budget
    assert [cache.get(key, lambda: None) is None for key in "acb"] == [False, False, True]


def test_the_newest_entry_stays_however_large_until_it_is_idle(cache):
    cache.put("large", bytes(99_000))
    cache.release(60)
    assert cache.get("large", pytest.fail)
    cache.release(0)
    assert cache.size == 0


def test_a_shared_job_takes_each_step_once():
    log = []
    SharedJob.shared("job", lambda: counting(200, log))
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda _: finish(shared("job", pytest.fail)), range(4)))
    assert (results, log) == ([200] * 4, list(range(200)))


def failing(error):
    yield Progress(0, "Starting")
    raise error


def test_a_refusal_is_kept_for_everyone():
    for start in lambda: failing(InputError("Too large.")), pytest.fail:
        with pytest.raises(InputError, match="Too large"):
            finish(shared("job", start))


def test_any_other_failure_reaches_those_who_wait_and_is_then_tried_again():
    task = SharedJob.shared("job", lambda: failing(MemoryError()))
    for ask in lambda: task.run(0), lambda: task.result:
        with pytest.raises(MemoryError):
            ask()
    assert finish(shared("job", lambda: counting(3, []))) == 3


def test_a_job_waits_behind_a_large_one_until_that_is_left(monkeypatch):
    monkeypatch.setattr(jobs, "TURN_SECONDS", 0)
    monkeypatch.setattr(jobs, "LEFT_SECONDS", 60)
    queue, log = Queue(), []
    large = SharedJob.shared("large", lambda: counting(9, [], holding=15_000))
    small = SharedJob.shared("small", lambda: counting(9, log))
    assert queue.work_on(large)[0].label == "Counting"
    assert "number 2 of 2 in the queue" in queue.work_on(small)[0].label and log == [0]
    monkeypatch.setattr(jobs, "LEFT_SECONDS", 0)
    assert queue.work_on(small)[0].label == "Counting" and log == [0, 1]
