"""A small class of real WebSocket clients."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from benchmarks import lecture_hall
from benchmarks.harness import COMMAND, running_app


def test_a_class_fits_where_programs_start_with_few_open_files(monkeypatch):
    monkeypatch.setattr(lecture_hall, "PATIENCE", 30)
    with (
        running_app(["sh", "-c", 'ulimit -Sn 40; exec "$@"', "sh", *COMMAND]) as app,
        ThreadPoolExecutor() as thread,  # Playwright may have an event loop running in this one.
    ):
        times, errors = thread.submit(asyncio.run, lecture_hall.a_class(app.url, 30, 8, pause=1)).result()
    assert (len(times) >= 30, errors) == (True, 0)
