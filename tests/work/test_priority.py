from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from lcnn_viz.work import priority
from lcnn_viz.work.priority import Priority


def beside_a_request(own, work):
    """What happened, in order, when the work began during a request that ends once it waits or is done."""
    log, moved = [], Event()
    wait = own._changed.wait
    own._changed.wait = lambda seconds: moved.set() or wait(seconds)
    with ThreadPoolExecutor(1) as thread, own.request():
        thread.submit(work, log).add_done_callback(lambda _: moved.set())
        assert moved.wait(30)
        log.append("answered")
    return log


@pytest.mark.parametrize(("seconds", "order"), [(60, ["answered", "other"]), (0, ["other", "answered"])])
def test_requests_and_heavy_steps_wait_for_a_quick_request_alone(monkeypatch, seconds, order):
    monkeypatch.setattr(priority, "QUICK_SECONDS", seconds)
    own = Priority()
    assert beside_a_request(own, own.request()(lambda log: log.append("other"))) == order
    own = Priority()
    assert beside_a_request(own, lambda log: log.extend(own.giving_way(["other"]))) == order


def test_a_request_that_gives_way_holds_nobody_up(monkeypatch):
    monkeypatch.setattr(priority, "QUICK_SECONDS", 60)
    own = Priority()
    with ThreadPoolExecutor(1) as thread, own.request():
        own.give_way()
        assert thread.submit(own.request()(lambda: "answered")).result(30) == "answered"
