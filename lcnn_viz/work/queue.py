"""Admitted work finishes. A running job and its files are never evicted; others wait, and see their place.

A visitor has a ticket for as long as their page waits for a job or a file. It holds what their last request
took from the cache, so a lesson need not say what its job depends on.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf
from threading import Lock, RLock
from time import monotonic
from typing import Any, NamedTuple

from lcnn_viz.work import jobs
from lcnn_viz.work.cache import CACHE, Cache, files_among
from lcnn_viz.work.jobs import Progress, SharedJob
from lcnn_viz.work.priority import PRIORITY

RUNNING = 2  # Jobs at the head of each line. One works while the other's reply travels.
SHORT_TURNS = 5  # After these, a job moves to the line of long jobs, and so holds no short one up.
GLANCE_SHARE = 0.2  # Of a turn. A new job gets this ahead of the line, and a quick one needs no more.
JOBS_SHARE, FILES_SHARE = 0.6, 0.35  # Of the cache. Once so much is held, no more jobs or files are admitted.
ABSENT_SECONDS, LEFT_SECONDS = 3, 15  # A silent visitor is passed over, and then loses the ticket.
LONGEST_WAIT = 1


class Turn(NamedTuple):
    """What a page is told of its job."""

    progress: Progress | None = None
    wait: float = 0  # Seconds before it asks again. Browsers wait, so that no thread has to.
    queued: bool = False  # Until the job's turn has come, it need only ask for its place.


@dataclass(eq=False)
class Ticket:
    job: Hashable = None  # The key of the job that the visitor waits for.
    turns: int = 0  # That it has had. A job that has had one is running.
    offer: int = 0  # The bytes that the visitor wishes to send,
    may_send: bool = False  # and whether there is room for them.
    lacks_file: bool = False
    is_wanted: bool = False  # Whether the request in hand has asked for that job.
    held: set[Hashable] = field(default_factory=set)
    joined: float = field(default_factory=monotonic)  # When it came into its line.
    heard: float = field(default_factory=monotonic)  # Infinite while a request is in hand.

    @property
    def is_long(self) -> bool:
        return self.turns >= SHORT_TURNS


class Queue:
    """Three lines: short jobs, long jobs and uploads."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._tickets: dict[str, Ticket] = {}  # By the visitor.
        self._lock, self._turn = RLock(), Lock()

    @contextmanager
    def serving(self, visitor: str) -> Iterator[Ticket]:
        """Around a request. If its reply leaves the visitor waiting, what it has used stays held."""
        with self._lock:
            self.forget_those_who_left()
            ticket = self._tickets.setdefault(visitor, Ticket())
            ticket.heard, ticket.is_wanted, ticket.lacks_file = inf, False, False
        with self._cache.using() as used:
            try:
                yield ticket
            finally:
                self._settle(visitor, ticket, used)

    def work_on(self, job: SharedJob[Any], ticket: Ticket) -> Turn:
        """Give the job a turn, if it is at the head of its line."""
        with self._lock:
            ticket.is_wanted = True
            if is_new := ticket.job != job.key:
                ticket.job, ticket.turns, ticket.joined = job.key, 0, monotonic()
        try:
            if is_new and job.turns == 1 and self._place_of_job(ticket):
                self._run(job, GLANCE_SHARE * jobs.TURN_SECONDS)
            if job.progress and (place := self._place_of_job(ticket)):
                return Turn(job.progress._replace(label=_waiting("Waiting", place)), _wait_at(place), True)
            wait = self._take_turn(job, ticket) if job.progress else 0
            return Turn(job.progress, wait)
        finally:
            if not job.progress:
                self._end(job.key)

    def place_of(self, visitor: str, offer: int = 0) -> tuple[str | None, float]:
        """In words, and the seconds to wait. None says to go ahead: with so many bytes, or with the job."""
        with self._lock:
            self.forget_those_who_left()
            ticket = self._tickets.setdefault(visitor, Ticket())
            if ticket.heard < inf:
                ticket.heard = monotonic()
            if offer != ticket.offer:
                ticket.offer, ticket.may_send, ticket.joined = offer, False, monotonic()
            place = self._place_of_upload(ticket) if offer else self._place_of_job(ticket)
        return (_waiting("Waiting to send" if offer else "Waiting", place) if place else None), _wait_at(
            place
        )

    def forget_those_who_left(self) -> None:
        with self._lock:
            for visitor, ticket in list(self._tickets.items()):
                if monotonic() - ticket.heard >= LEFT_SECONDS:
                    self._cache.let_go(self._tickets.pop(visitor))

    def _settle(self, visitor: str, ticket: Ticket, used: set[Hashable]) -> None:
        """Those who wait hold only their files. Their jobs have hardly begun, and can begin again."""
        with self._lock:
            ticket.heard, ticket.offer, ticket.may_send = monotonic(), 0, False
            if not ticket.is_wanted:
                ticket.job, ticket.turns = None, 0
            if ticket.job is None and not ticket.lacks_file:
                self._tickets.pop(visitor, None)
                self._cache.let_go(ticket)
                return
            used = used | ticket.held if ticket.lacks_file else used
            ticket.held = set(used) if ticket.turns else files_among(used)
            self._tickets[visitor] = ticket
            self._cache.hold(ticket, ticket.held)

    def _run(self, job: SharedJob[Any], seconds: float) -> bool:
        """One job works at a time, since a single step may take much memory. False if another keeps at it."""
        PRIORITY.give_way()
        if not self._turn.acquire(timeout=2 * jobs.TURN_SECONDS):
            return False
        try:
            job.run(seconds)
        finally:
            self._turn.release()
        return True

    def _take_turn(self, job: SharedJob[Any], ticket: Ticket) -> float:
        """The result is the seconds to wait: many who share a job need not all ask."""
        has_run = self._run(job, jobs.TURN_SECONDS)
        with self._lock:
            ticket.turns += has_run
            if has_run and ticket.turns == SHORT_TURNS:
                ticket.joined = monotonic()
            return _wait_at(sum(each.job == job.key for each in self._present()) - 1)

    def _end(self, job: Hashable) -> None:
        with self._lock:
            for ticket in self._tickets.values():
                if ticket.job == job:
                    ticket.job, ticket.turns = None, 0

    def _place_of_job(self, ticket: Ticket) -> int:
        """0 if it may run. With no room, running jobs go on one by one, and no other starts."""
        with self._lock:
            if ticket.job is None:
                return 0
            working = [each for each in self._present() if each.job is not None]
            line = [each for each in working if each.is_long == ticket.is_long]
            line.sort(key=lambda each: (not each.turns, each.joined))
            ahead = line[: next((n for n, each in enumerate(line) if each.job == ticket.job), len(line))]
            place = len({each.job for each in ahead})
            if place >= RUNNING:
                return place - RUNNING + 1
            if not place and (ticket.turns or not any(each.turns for each in working)):
                return 0
            return 0 if self._cache.size_of(self._held()) <= JOBS_SHARE * self._cache.budget else 1

    def _place_of_upload(self, ticket: Ticket) -> int:
        """0 if it may be sent. Each that fits is admitted, and so is the first if waiting frees nothing."""
        tickets = self._tickets.values()
        room = FILES_SHARE * self._cache.budget - self._cache.size_of(files_among(self._held()))
        room -= sum(each.offer for each in tickets if each.may_send)
        is_idle = not any(each.may_send or (not each.offer and files_among(each.held)) for each in tickets)
        line = [each for each in self._present() if each.offer and not each.may_send]
        waiting = []
        for each in sorted(line, key=lambda each: each.joined):
            if each.offer <= room or is_idle:
                each.may_send, room = True, room - each.offer
            else:
                waiting.append(each)
            is_idle = False
        return waiting.index(ticket) + 1 if ticket in waiting else 0

    def _present(self) -> list[Ticket]:
        return [each for each in self._tickets.values() if monotonic() - each.heard < ABSENT_SECONDS]

    def _held(self) -> set[Hashable]:
        return set[Hashable]().union(*(each.held for each in self._tickets.values()))


def _waiting(what: str, place: int) -> str:
    return f"{what}: the server is busy, and you are number {place} in the queue"


def _wait_at(place: int) -> float:
    return min(place * jobs.TURN_SECONDS, LONGEST_WAIT)


QUEUE = Queue(CACHE)
