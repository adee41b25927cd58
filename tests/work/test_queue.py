"""Admitted work finishes. The budgets are small, a turn is one step, and time passes only when told."""

import json
import random
from functools import partial

import numpy as np
import pytest

from lcnn_viz.core import limits
from lcnn_viz.data.downloads import npy, written
from lcnn_viz.settings.files import content_of, hold
from lcnn_viz.visit.view import reply_to
from lcnn_viz.work import jobs, queue
from lcnn_viz.work.cache import CACHE
from lcnn_viz.work.jobs import Progress, SharedJob
from lcnn_viz.work.queue import QUEUE
from tests.visit.student import Student

BUDGET = 1_000_000


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The seconds so far, as the queue sees them. Each look adds a trifle, so that arrivals have an order."""
    now = [1e9]

    def look():
        now[0] += 1e-6
        return now[0]

    monkeypatch.setattr(queue, "monotonic", look)
    monkeypatch.setattr(jobs, "TURN_SECONDS", 0)
    monkeypatch.setattr(CACHE, "budget", BUDGET)
    CACHE.release(0)
    QUEUE.forget_those_who_left()
    yield now
    now[0] += queue.LEFT_SECONDS
    QUEUE.forget_those_who_left()


def ask(visitor, log, steps=20, holding=0, key=None):
    """One request. The log gets the visitor at each step after the checks."""

    def job():
        yield Progress(0, "Checked")
        held = np.zeros(holding, np.uint8)
        for step in range(steps):
            log.append(visitor)
            yield Progress(step / steps, "Working")
        return held.size

    with QUEUE.serving(visitor) as ticket:
        shared = SharedJob.shared(key or visitor, job)
        return QUEUE.work_on(shared, ticket) if shared.progress else queue.Turn()


@pytest.mark.parametrize("holding", [0, BUDGET // 4, 2 * BUDGET])
def test_a_crowd_finishes_within_the_budget(holding):
    waiting, log, chance, most = [*"abcdefghijkl"], [], random.Random(0), 0
    for _ in range(20_000):
        if waiting and not ask(visitor := chance.choice(waiting), log, holding=holding).progress:
            waiting.remove(visitor)
        CACHE.put(chance.random(), bytes(BUDGET // 20))  # Others go on reading.
        most = max(most, CACHE.size)
        if not waiting:
            break
    assert not waiting
    assert most < BUDGET + 3 * holding


def test_a_running_job_outlives_any_pressure():
    log = []
    while ask("a", log, holding=2 * BUDGET).progress:
        CACHE.put(len(log), bytes(2 * BUDGET))
    assert len(log) == 20


def test_those_who_wait_see_their_place_and_move_up():
    log = []
    turns = [ask(visitor, log, steps=3) for visitor in "abcd"]
    assert [turn.queued for turn in turns] == [False, False, True, True]
    assert "number 2 in the queue" in turns[3].progress.label
    assert QUEUE.place_of("d")[0] == turns[3].progress.label
    while ask("a", log, steps=3).progress:
        pass
    assert QUEUE.place_of("c")[0] is None and "number 1 " in QUEUE.place_of("d")[0]


def test_no_step_after_the_checks_is_taken_beside_another_jobs():
    log = []
    with QUEUE._turn:
        assert all(ask(visitor, log).progress for visitor in "abcd")
    assert not log


def test_a_short_job_does_not_wait_for_long_ones():
    log = []
    for visitor in "abc":
        for _ in range(queue.SHORT_TURNS):
            ask(visitor, log)
    assert ask("c", log).queued and not ask("d", log).queued


def test_equal_settings_share_a_place_and_its_end():
    log = []
    assert not any(ask(visitor, log, key="same").queued for visitor in "abcde")
    while ask("a", log, key="same").progress:
        pass
    assert QUEUE.place_of("e")[0] is None and len(log) == 20


def test_a_visitor_who_changes_a_setting_leaves_the_old_job_at_once():
    assert not any(ask("a", [], key=f"setting {n}", holding=BUDGET).queued for n in range(5))


def test_one_who_falls_silent_is_passed_over_and_then_forgotten(clock):
    log = []
    ask("a", log, holding=BUDGET)
    assert ask("b", log).queued
    clock[0] += queue.ABSENT_SECONDS
    assert not ask("b", log).queued
    CACHE.put("other", bytes(BUDGET))
    assert CACHE.size_of(["a"]) > BUDGET
    clock[0] += queue.LEFT_SECONDS
    QUEUE.forget_those_who_left()
    CACHE.put("other", bytes(BUDGET))
    assert CACHE.size_of(["a"]) == 0


def test_uploads_are_admitted_in_turn_and_small_ones_pass():
    large = BUDGET // 4
    assert QUEUE.place_of("a", large)[0] is None
    assert ["number 1 " in QUEUE.place_of("b", large)[0], "number 2 " in QUEUE.place_of("c", large)[0]] == [
        1,
        1,
    ]
    assert QUEUE.place_of("d", 1000)[0] is None
    with QUEUE.serving("a"):
        pass
    assert QUEUE.place_of("c", large)[0] and QUEUE.place_of("b", large)[0] is None


def test_two_who_each_need_a_second_file_do_not_wait_for_each_other():
    for visitor in "ab":
        with QUEUE.serving(visitor) as ticket:
            hold(visitor, visitor.encode() * BUDGET)
            ticket.lacks_file = True
    assert QUEUE.place_of("a", BUDGET)[0] and QUEUE.place_of("b", BUDGET)[0]
    assert QUEUE.place_of("a", BUDGET)[0] is None and content_of("a") and content_of("b")


def test_equal_files_share_one_copy():
    for file in "abc":
        hold(file, bytes(BUDGET // 2))
    assert content_of("a") is content_of("c")


def uploading(number, content, sent):
    """A tab on Train that loads a data set, and trains an epoch. It yields after each request."""
    file = f"file {number}"
    events = [
        {"type": "open", "link": f"train?task=signals&epoch=0&seed={number}"},
        {"type": "control", "name": "own files", "value": True},
        {"type": "control", "name": "Load a data set", "value": {"files": [[file, "a.npz", len(content)]]}},
        {"type": "control", "name": "Step"},
    ]
    view, files = {"tab": {}, "browser": {}}, []

    def post(request, content=b""):
        message = json.dumps({"visitor": str(number), **request}).encode() + b"\n" + content
        return json.loads(reply_to(message).partition(b"\n")[0])

    while events or view["progress"]:
        while files and post({"offer": len(content)})["place"]:
            yield
        request = {"tab": view["tab"], "browser": view["browser"], "address": "", "digest": ""}
        reply = post({**request, "events": events, "files": files}, content if files else b"")
        sent += [number] * len(files)
        files = [[file, len(content)]] if "needs" in reply else []
        view, events = (view, events) if files else (reply, events[reply["handled"] :])
        yield
    assert "dataset=file" in view["query"] and "epoch=1" in view["query"]
    assert not view["parts"]["messages"]


def test_a_class_whose_files_exceed_the_cache_sends_each_once(monkeypatch):
    monkeypatch.setattr(CACHE, "budget", 200_000)
    sent, tabs = [], []
    for number in range(4):
        arrays = {"inputs": np.random.RandomState(number).rand(100, 160), "labels": np.arange(100) % 2}
        tabs.append(uploading(number, written(partial(np.savez, **arrays)), sent))
    for _ in range(500):
        tabs = [tab for tab in tabs if next(tab, "done") is None]
    assert (tabs, sent) == ([], [0, 1, 2, 3])


def test_a_file_that_cannot_fit_beside_the_others_is_refused_before_it_is_sent(monkeypatch):
    student = Student("windows").load(npy(np.ones((50, 50))))
    monkeypatch.setattr(limits, "PAGE_FILES", limits.Limit(30_000, "bytes", "Remove one."))
    files = {"files": [["never sent", "large.npy", 15_000]]}
    assert "other files" in student.set("Choose a picture, a table or an array", files).messages[0]
