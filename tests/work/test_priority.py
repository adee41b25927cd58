from concurrent.futures import ThreadPoolExecutor
from threading import Condition, Semaphore

import pytest

from lcnn_viz.work import priority
from lcnn_viz.work.priority import Priority


class Watched(Condition):
    waits = Semaphore(0)  # Released whenever a thread starts to wait.

    def wait(self, timeout=None):
        self.waits.release()
        return super().wait(timeout)


@pytest.fixture(autouse=True)
def watched(monkeypatch):
    monkeypatch.setattr(priority, "Condition", Watched)


def beside_a_request(turns, *works):
    """What happened, in order, when each work began during a request that ends once they wait or are done."""
    log, Watched.waits = [], Semaphore(0)
    with ThreadPoolExecutor(len(works)) as threads, turns.request():
        for work in works:
            threads.submit(work, log).add_done_callback(lambda _, waits=Watched.waits: waits.release())
            assert Watched.waits.acquire(timeout=30)
        log.append("answered")
    return log


@pytest.mark.parametrize(("seconds", "order"), [(60, ["answered", "other"]), (0, ["other", "answered"])])
def test_requests_and_heavy_steps_wait_for_a_quick_request_alone(monkeypatch, seconds, order):
    monkeypatch.setattr(priority, "QUICK_SECONDS", seconds)
    turns = Priority()
    assert beside_a_request(turns, turns.request()(lambda log: log.append("other"))) == order
    turns = Priority()
    assert beside_a_request(turns, lambda log: log.extend(turns.giving_way(["other"]))) == order


def test_a_request_that_gives_way_holds_nobody_up(monkeypatch):
    monkeypatch.setattr(priority, "QUICK_SECONDS", 60)
    turns = Priority()
    with ThreadPoolExecutor(1) as thread, turns.request():
        turns.give_way()
        assert thread.submit(turns.request()(lambda: "answered")).result(30) == "answered"


def test_the_newest_request_goes_before_a_crowd(monkeypatch):
    monkeypatch.setattr(priority, "QUICK_SECONDS", 60)
    turns = Priority()
    requests = (turns.request()(lambda log, n=n: log.append(n)) for n in range(3))
    assert beside_a_request(turns, *requests) == ["answered", 2, 1, 0]


def test_only_so_many_slow_requests_run_at_once(monkeypatch):
    monkeypatch.setattr(priority, "QUICK_SECONDS", 0)
    monkeypatch.setattr(priority, "MOST_AT_ONCE", 1)
    turns = Priority()
    assert beside_a_request(turns, turns.request()(lambda log: log.append("other"))) == ["answered", "other"]
