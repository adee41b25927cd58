"""A class on one machine: real WebSocket clients on loopback, for a bounded time."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count, islice
from statistics import median

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed
from websockets.typing import Subprotocol

from benchmarks.harness import running_app
from benchmarks.tables import ms, ratio, row, table
from lcnn_viz.hosts.streamlit import express

PAGES = ("windows", "indices", "network", "forward", "backward")
STUDENTS, TRAINERS, PAUSE = 200, 60, 10
PATIENCE = 120
FRESH_SEEDS = count(1000)


class Student:
    """Speaks to the server as a browser tab does."""

    def __init__(self, socket: ClientConnection, page: str, query: str) -> None:
        self.socket, self.page, self.query = socket, page, query
        self.widgets: dict[str, str] = {}
        self.errors = 0
        self.token = ""

    async def act(self, label: str = "", value: float | None = None) -> float:
        """Type in a box, press a button, or just load the page. Returns the reply time in milliseconds."""
        message = BackMsg()
        state = message.rerun_script
        state.page_name, state.query_string = self.page, self.query
        if label:
            widget = state.widget_states.widgets.add(id=self.widgets[label], trigger_value=True)
            if value is not None:
                widget.double_value = value
        start, scenes = time.perf_counter(), 0
        await self.socket.send(message.SerializeToString())
        async with asyncio.timeout(PATIENCE):
            while True:
                reply = ForwardMsg.FromString(await self.socket.recv(decode=False))
                kind = reply.delta.new_element.WhichOneof("type")
                if kind in ("number_input", "button"):
                    element = getattr(reply.delta.new_element, kind)
                    self.widgets[element.label] = element.id
                if kind == "bidi_component":
                    scenes += 1
                    self.token = self.token or json.loads(reply.delta.new_element.bidi_component.json)["line"]
                self.errors += kind in ("exception", "alert")
                if reply.HasField("page_info_changed"):
                    self.query = reply.page_info_changed.query_string
                if (
                    reply.HasField("script_finished")
                    and reply.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
                ):
                    self.errors += not scenes
                    return 1000 * (time.perf_counter() - start)


def opening(url: str, path: str, subprotocol: str) -> connect:
    address = f"{url.replace('http', 'ws')}/{path}"
    return connect(
        address, subprotocols=[Subprotocol(subprotocol)], max_size=None, proxy=None, open_timeout=PATIENCE
    )


async def confirm_scenes(line: ClientConnection) -> None:
    with suppress(ConnectionClosed):
        async for _ in line:
            await line.send("received")


@asynccontextmanager
async def joining(url: str, page: str, query: str) -> AsyncIterator[Student]:
    async with opening(url, "_stcore/stream", "streamlit") as socket:
        student = Student(socket, page, query)
        await student.act()
        async with opening(url, express.PATH, student.token) as line:
            confirming = asyncio.create_task(confirm_scenes(line))
            yield student
        await confirming


async def study(url: str, number: int, seconds: float, pause: float = PAUSE) -> tuple[list[float], int]:
    """One student, who keeps changing a setting of their own. Returns their reply times and errors."""
    random, deadline, times = np.random.RandomState(number), time.monotonic() + seconds, []
    await asyncio.sleep(random.uniform(0, pause))
    async with joining(
        url, PAGES[number % len(PAGES)], f"net=own&shape=6,7&filter=2,3&stride=1,2&seed={number}"
    ) as student:
        size = 6
        while (wait := pause * random.uniform(0.8, 1.2)) < deadline - time.monotonic():
            await asyncio.sleep(wait)
            size = random.choice([n for n in range(5, 10) if n != size])
            times.append(await student.act("Input size, axis 1", size))
        return times, student.errors


async def a_class(url: str, size: int, seconds: float, pause: float = PAUSE) -> tuple[list[float], int]:
    results = await asyncio.gather(*(study(url, number, seconds, pause) for number in range(size)))
    return [each for times, _ in results for each in times], sum(errors for _, errors in results)


async def heavy_job(url: str, page: str, query: str, button: str = "") -> None:
    """Asks for the job again and again until it is cancelled, each time with a seed that no cache has."""
    for seed in islice(FRESH_SEEDS, 1000):
        async with joining(url, page, f"{query}&seed={seed}&draw={seed}") as student:
            if button:
                await student.act(button)


async def beside(url: str, jobs: list[tuple[str, ...]], seconds: float = 20) -> tuple[list[float], int]:
    """Ten readers' reply times while the jobs run. Then the jobs' tabs are closed."""
    running = [asyncio.create_task(heavy_job(url, *job)) for job in jobs]
    try:
        return await a_class(url, 10, seconds, pause=2)
    finally:
        for job in running:
            job.cancel()
        for outcome in await asyncio.gather(*running, return_exceptions=True):
            if not isinstance(outcome, asyncio.CancelledError):
                raise RuntimeError(f"A heavy job failed: {outcome!r}")


async def measure(url: str, server: psutil.Process, minutes: float) -> None:
    await a_class(url, len(PAGES), 2, pause=0.5)  # The first visit to each page imports its code.
    alone = median(
        [each for number in range(len(PAGES)) for each in (await study(url, number, 6, pause=0.4))[0]]
    )
    table(
        f"A class (a lone student's median reply takes {ms(alone)})",
        "Load",
        "Replies",
        "Errors",
        "Median",
        "95th percentile",
        "Against a lone student",
    )

    def summarise(load: str, times: list[float], errors: int, most: float = float("inf")) -> None:
        slow = float(np.percentile(times, 95))
        row(load, f"{len(times):,}", errors, ms(median(times)), ms(slow), ratio(slow / alone, most=most))

    crowd, memory = asyncio.create_task(a_class(url, STUDENTS, 60 * minutes + PAUSE)), []
    for _ in range(4):
        await asyncio.sleep(15 * minutes)
        memory.append(f"{server.memory_info().rss / 1e6:.0f}")
    summarise(f"{STUDENTS} students for {minutes:g} minutes (target 4x)", *await crowd, most=4)

    trainers: list[tuple[str, ...]] = [("train", "epoch=0", "Run")] * TRAINERS
    summarise(f"10 students, while {TRAINERS} train", *await beside(url, trainers))
    for name, job in LARGEST.items():
        summarise(f"10 students, while one asks for {name}", *await beside(url, [job]))
    await asyncio.sleep(3)
    print(f"\nServer memory at each quarter of the long run: {', '.join(memory)} MB.")
    print(f"Server CPU use three seconds after the last tab closed: {server.cpu_percent(2):.0f}%.")


LARGEST: dict[str, tuple[str, ...]] = {
    "the largest network": ("network", "shape=2440,2440&filter=3,3"),
    "the article's volumes": ("volumes", "pixels=256"),
    "the longest training": ("train", "task=colour-pairs&recipe=epochs:100&epoch=0", "Run"),
}


def report(minutes: float) -> None:
    with running_app() as app:
        asyncio.run(measure(app.url, psutil.Process(app.process.pid), minutes))
