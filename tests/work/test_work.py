from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

from lcnn_viz import InputError
from lcnn_viz.core import limits
from lcnn_viz.work import jobs
from lcnn_viz.work.cache import Cache, FileKey
from lcnn_viz.work.jobs import Progress, SharedJob, finish, shared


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


def test_an_array_is_charged_once_until_its_last_entry_has_gone(cache):
    weights = np.zeros(20_000, np.uint8)
    for student in range(5):
        cache.put(student, [weights[student:]])
    assert [cache.get(student, pytest.fail)[0].size for student in range(5)] == [*range(20_000, 19_995, -1)]
    for student in range(5):
        assert 20_000 < cache.size < 22_000
        cache.forget(student)
    assert cache.size == 0


def test_files_go_last_unless_they_fill_half_of_the_cache(cache):
    for key in FileKey("a"), "b", "c":
        cache.put(key, bytes(10_000))
    assert (cache.size_of([FileKey("a")]) > 0, cache.size_of(["b"])) == (True, 0)
    cache.put(FileKey("d"), bytes(10_000))
    assert (cache.size_of([FileKey("a")]), cache.size_of(["c"]) > 0) == (0, True)


def test_room_is_made_before_it_is_needed(cache):
    for key in "ab":
        cache.put(key, bytes(10_000))
    cache.make_room(10_000)
    assert (cache.size_of("a"), cache.size_of("b") > 0) == (0, True)


def test_what_a_request_has_used_stays_until_it_ends(cache):
    with cache.using():
        for key in "abc":
            cache.get(key, lambda: bytes(20_000))
        assert cache.size > 60_000
    cache.put("d", 0)
    assert cache.size <= cache.budget


def test_threads_that_lack_one_value_make_it_once(cache):
    made, asking = [], Barrier(4)

    def make():
        made.append(np.sort(np.random.RandomState(0).rand(200_000))[0])  # It lets the others run.
        return made[-1]

    def ask(_):
        asking.wait(30)
        return cache.get("model", make)

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(ask, range(4))) == made * 4


def test_a_job_that_cannot_fit_is_refused_at_its_first_step(monkeypatch):
    monkeypatch.setattr(limits, "JOB_BYTES", limits.Limit(50_000, "bytes in memory", "Use less."))
    log = []
    for _ in range(2):
        with pytest.raises(InputError, match="limit is 50,000"):
            finish(shared("job", lambda: counting(9, log, holding=60_000)))
    assert log == [0]
