"""A visitor in Chromium with a stopwatch, and the three servers that they visit."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from playwright.sync_api import Browser, Frame, Page, sync_playwright

from benchmarks.harness import launch_chromium, running_app, static_host
from lcnn_viz.hosts.site import export_course

HERE = Path(__file__).parent
PRIVATE = ["--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false"]
BASELINE = ["streamlit", "run", str(HERE / "baseline_app.py"), "--server.port={port}", *PRIVATE]
SLOW_LINK = {"offline": False, "latency": 100, "downloadThroughput": 625_000, "uploadThroughput": 625_000}
ROUNDS, WARM_UP = 15, 2
PAUSES = {"selection": 40, "page": 100, "charts": 350}  # Milliseconds before a round, for the last to end.
PATIENCE = 120_000


class Timing(NamedTuple):
    latency: float
    work: float
    frames: int


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@contextmanager
def running_baseline() -> Iterator[str]:
    """In an empty folder, so that it has none of our settings."""
    with (
        TemporaryDirectory() as folder,
        running_app([sys.executable, "-m", *BASELINE], folder=Path(folder)) as app,
    ):
        yield app.url


@contextmanager
def running_site() -> Iterator[str]:
    with static_host(Path(_exported().name)) as app:
        yield app.url


@cache
def _exported() -> TemporaryDirectory[str]:
    folder = TemporaryDirectory()
    if missing := export_course(Path(folder.name)):
        raise RuntimeError(missing)
    return folder


@contextmanager
def new_visitor(browser: Browser) -> Iterator[Page]:
    """With an empty cache."""
    with browser.new_context(viewport={"width": 1366, "height": 768}, reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE)
        context.add_init_script(path=HERE / "stopwatch.js")
        yield context.new_page()


@contextmanager
def arriving(browser: Browser, url: str, probe: str, slow: bool = False) -> Iterator[tuple[Page, float]]:
    """A new visitor, and the time to their first picture."""
    with new_visitor(browser) as page:
        if slow:
            page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", SLOW_LINK)
        page.goto(url, wait_until="commit")
        yield page, page.evaluate("probe => stopwatch.firstPicture(probe)", probe)


@contextmanager
def visiting(browser: Browser, url: str, probe: str = "page") -> Iterator[Page]:
    """Once the page has come to rest."""
    with arriving(browser, url, probe) as (page, _):
        if probe == "page":
            page.wait_for_selector("[data-scene][aria-busy=false]")
        page.wait_for_timeout(500 if probe == "page" else 1200)
        yield page


def settle(page: Page | Frame) -> None:
    page.wait_for_selector(".lcnn-page[data-waiting=false]", state="attached")


def enter(page: Page, label: str, value: object) -> None:
    box = page.get_by_label(label, exact=True)
    box.fill(str(value))
    box.press("Enter")
    settle(page)


def answer_to(page: Page | Frame, event: str, probe: str, act: Callable[[], object]) -> Timing:
    page.evaluate("([event, probe]) => stopwatch.arm(event, probe)", [event, probe])
    act()
    return Timing(**page.evaluate("stopwatch.result"))


def measure(
    page: Page | Frame,
    event: str,
    probe: str,
    act: Callable[[int], object],
    prepare: Callable[[int], object] = int,
) -> Timing:
    """Medians over the rounds that follow the warm-up; and the most frames that any took."""
    results = []
    for n in range(WARM_UP + ROUNDS):
        prepare(n)
        page.wait_for_timeout(PAUSES[probe])
        results.append(answer_to(page, event, probe, partial(act, n)))
    latencies, works, frames = zip(*results[WARM_UP:], strict=True)
    return Timing(median(latencies), median(works), max(frames))
