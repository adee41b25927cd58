"""A class on one machine: real clients on loopback, for a bounded time. Each row has a server of its own."""

import time
import zlib
from base64 import b64encode
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from statistics import median
from threading import Event, Thread
from typing import NamedTuple, TypeVar

import numpy as np
import psutil
from PIL import Image

from benchmarks.harness import running_app
from benchmarks.student import Student
from benchmarks.tables import ms, ratio, row, table
from lcnn_viz.core import limits
from lcnn_viz.hosts.streamlit.server import RELEASE_SECONDS
from lcnn_viz.lessons.convolution.lesson import EXAMPLES
from lcnn_viz.paths import ASSETS

T = TypeVar("T")
STUDENTS, GROUP = 200, 60
PAGES = ("windows", "indices", "network", "forward", "backward")
SIZE = "Input size, axis 1"
LARGEST = (
    "network?shape=2440,2440&filter=3,3",
    "windows?shape=2440,2440&filter=3,3",
    "backward?net=own&shape=380,380&filter=7,7",
    "volumes?pixels=256",
    f"backward?net=own&{EXAMPLES['Example 3']}",
)


class Server(NamedTuple):
    url: str
    megabytes: list[float]  # Its memory, every 50 ms.


@contextmanager
def watched_server() -> Iterator[Server]:
    with running_app() as app:
        server, done, process = Server(app.url, []), Event(), psutil.Process(app.process.pid)

        def watch() -> None:
            while not done.wait(0.05):
                server.megabytes.append(process.memory_info().rss / 1e6)

        (watcher := Thread(target=watch)).start()
        try:
            yield server
        finally:
            done.set()
            watcher.join()


def together(count: int, work: Callable[[int], T]) -> list[T]:
    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(work, range(count)))


def study(url: str, number: int, seconds: float, pause: float) -> tuple[list[float], int]:
    """One student, who keeps changing a small setting of their own. The result is reply times and errors."""
    random, deadline, times = np.random.RandomState(number), time.monotonic() + seconds, []
    time.sleep(random.uniform(0, pause))
    student, size = Student(url), 6
    student.open(f"{PAGES[number % len(PAGES)]}?net=own&{EXAMPLES['Example 1']}&seed={number}")
    while (wait := pause * random.uniform(0.8, 1.2)) < deadline - time.monotonic():
        time.sleep(wait)
        size = random.choice([n for n in range(5, 10) if n != size])
        times.append(student.set(SIZE, str(size)))
    return times, len(student.errors)


def readers(url: str, count: int, seconds: float, pause: float) -> tuple[list[float], int]:
    results = together(count, lambda number: study(url, number, seconds, pause))
    return [each for times, _ in results for each in times], sum(errors for _, errors in results)


@cache
def phone_photo() -> bytes:
    """12 million pixels, with a sensor's noise."""
    picture = np.asarray(Image.open(ASSETS / "photos" / "cat.png").convert("RGB").resize((4000, 3000)))
    noisy = picture + np.random.RandomState(0).normal(0, 2, (3000, 4000, 1))
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(file := BytesIO(), "JPEG", quality=88)
    return file.getvalue()


@cache
def gif_frames() -> list[str]:
    """As many, and as large, as the player sends at most."""
    pixels = Image.open(ASSETS / "photos" / "cat.png").resize((28, 14)).resize((1400, 700), 0).convert("RGBA")
    return [b64encode(zlib.compress(pixels.tobytes())).decode()] * 48


def opening(url: str, link: str, number: int) -> tuple[float, Student]:
    """With a seed that nobody else has, so that no work is shared."""
    student = Student(url)
    return student.open(f"{link}&seed={1000 + number}&draw={1000 + number}"), student


def _crowds() -> None:
    table("Everyone opens a heavy link at once", "Who", "Errors", "Picture: median", "Slowest", "Peak memory")

    def crowd(who: str, count: int, *links: str) -> Server:
        with watched_server() as server:
            times, students = zip(
                *together(count, lambda n: opening(server.url, links[n % len(links)], n)), strict=True
            )
            peak = max(server.megabytes)
            memory = f"{peak:,.0f} MB" if peak < 1500 else f"**{peak:,.0f} MB (miss)**"
            queued = sum(any("queue" in label for label in each.labels) for each in students)
            errors = sum(len(each.errors) for each in students)
            row(
                f"{who} ({queued} saw their place in the queue)",
                errors,
                ms(median(times)),
                ms(max(times)),
                memory,
            )
            if count == STUDENTS:
                time.sleep(limits.CACHE_SECONDS + RELEASE_SECONDS + 5)
        return server

    crowd(f"{GROUP} on Forward, 256×256 with 7×7", GROUP, "forward?net=own&shape=256,256&filter=7,7")
    crowd(f"{GROUP} on Backward, Example 3", GROUP, LARGEST[-1])
    crowd(f"{GROUP} train at rank 6", GROUP, "train?task=colour-pairs")
    memory = crowd(f"{STUDENTS} on the largest links", STUDENTS, *LARGEST).megabytes
    print(f"\nThat server began with {memory[0]:.0f} MB, and has {memory[-1]:.0f} MB once idle.")


def _beside_heavy_work() -> None:
    def training(url: str, number: int, done: Event) -> None:
        _, student = opening(url, "train?task=colour-pairs&epoch=0", number)
        student.set("Run")
        while student.view["ticks"] and not done.wait(0.3):
            student.send({"type": "tick"})

    def largest(url: str, number: int, done: Event) -> None:
        for seed in range(1000):
            if not done.is_set():
                opening(url, LARGEST[0], seed)

    def exporting(url: str, number: int, done: Event) -> None:
        _, student = opening(url, f"windows?{EXAMPLES['Example 1']}", number)
        student.send(
            {"type": "action", "name": "gif", "frames": gif_frames(), "size": [1400, 700], "speed": 1}
        )
        assert student.download.startswith(b"GIF")

    with watched_server() as server:
        readers(server.url, len(PAGES), 2, pause=0.5)  # The first visit to each page imports its code.
        alone = median(each for number in range(len(PAGES)) for each in study(server.url, number, 3, 0.25)[0])
    columns = (
        "While",
        "Replies",
        "Errors",
        "Median",
        "95th percentile",
        "Against a lone student",
        "Peak memory",
    )
    table(f"Ten readers beside heavy work (a lone student's median reply takes {ms(alone)})", *columns)
    jobs = {
        "Nobody else works": (0, training),
        f"{GROUP} train at rank 6": (GROUP, training),
        "One asks for the largest network": (1, largest),
        "Ten export a GIF (target 4x)": (10, exporting),
    }
    for name, (count, job) in jobs.items():
        with watched_server() as server, ThreadPoolExecutor(GROUP) as threads:
            readers(server.url, len(PAGES), 1, pause=0.3)
            done = Event()
            running = [threads.submit(job, server.url, number, done) for number in range(count)]
            times, errors = readers(server.url, 10, 15, pause=1)
            done.set()
            for each in running:
                each.result()
        slow, most = float(np.percentile(times, 95)), 4 if job is exporting else np.inf
        row(
            name,
            len(times),
            errors,
            ms(median(times)),
            ms(slow),
            ratio(slow / alone, most=most),
            f"{max(server.megabytes):,.0f} MB",
        )


def report() -> None:
    _beside_heavy_work()
    _crowds()
