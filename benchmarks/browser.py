"""The pages against the baseline, in Chromium: from the input event to the painted frame."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.harness import launch_chromium, running_app
from benchmarks.tables import ms, ratio, row, table
from lcnn_viz.hosts.site import export_course
from lcnn_viz.lessons.convolution.lesson import EXAMPLES

HERE = Path(__file__).parent
PRIVATE = ["--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false"]
BASELINE = [
    sys.executable,
    "-m",
    "streamlit",
    "run",
    str(HERE / "baseline_app.py"),
    "--server.port={port}",
    *PRIVATE,
]
ROUNDS = 15
FRAME = 1000 / 60

Timing = dict[str, float]


@contextmanager
def visiting(browser: Browser, url: str, probe: str) -> Iterator[tuple[Page, float]]:
    """A new visitor with an empty cache, and the time to their first picture."""
    with browser.new_context(viewport={"width": 1366, "height": 768}, reduced_motion="reduce") as context:
        context.add_init_script(path=HERE / "stopwatch.js")
        page = context.new_page()
        page.goto(url, wait_until="commit")
        first = page.evaluate("probe => stopwatch.firstPicture(probe)", probe)
        page.wait_for_timeout(1200)
        yield page, first


def measure(
    page: Page, event: str, probe: str, act: Callable[[int], object], prepare: Callable[[int], object] = int
) -> Timing:
    """Medians over the rounds, after two to warm up; and the most frames that any took."""
    results = []
    for n in range(ROUNDS + 2):
        prepare(n)
        page.wait_for_timeout(40 if probe == "selection" else 350)
        page.evaluate("([event, probe]) => stopwatch.arm(event, probe)", [event, probe])
        act(n)
        results.append(page.evaluate("stopwatch.result"))
    timing = {name: median(each[name] for each in results[2:]) for name in ("latency", "work")}
    return {**timing, "frames": max(each["frames"] for each in results[2:])}


def retyping(page: Page, label: str, probe: str) -> float:
    """Enter a new value in a number box."""
    box = page.get_by_label(label, exact=True)
    values = int(box.input_value()) + np.resize([1, 2, 0], ROUNDS + 2)
    return measure(
        page, "keydown", probe, lambda _: page.keyboard.press("Enter"), lambda n: box.fill(str(values[n]))
    )["latency"]


def report(seed: int = 2027) -> None:
    with (
        TemporaryDirectory() as folder,
        running_app() as app,
        running_app(BASELINE, folder=Path(folder)) as baseline,
        sync_playwright() as playwright,
    ):
        browser = launch_chromium(playwright)
        rows, columns = np.random.RandomState(seed).randint(10, 18, 2)
        peers = {}
        for name in (
            "windows&shape=6,7",
            f"windows&shape={rows},{columns}",
            "windows&shape=216,216",
            "network&shape=6,7",
            "forward&shape=6,7",
        ):
            with visiting(browser, f"{baseline.url}/?lesson={name}", "charts") as (page, _):
                peers[name] = (
                    retyping(page, "Window", "charts"),
                    retyping(page, "Input size, axis 1", "charts"),
                )
        _pointing(browser, app.url, min(step for step, _ in peers.values()))
        _changing(browser, app.url, {name: change for name, (_, change) in peers.items()})
        export_course(Path(folder, "course"))
        _first_pictures(browser, app.url, baseline.url, Path(folder, "course", "windows.html").as_uri())


def _pointing(browser: Browser, url: str, baseline: float) -> None:
    columns = "Page", "Step: work", "Against the baseline", "Hover: work", "Most frames", "Messages sent"
    targets = "target 30x as the pages open, and one frame at any size"
    table(f"Stepping and pointing (the baseline's quickest step takes {ms(baseline)}; {targets})", *columns)
    links = {
        slug or "start": slug
        for slug in ("", "windows", "indices", "network", "forward", "backward", "train", "exercises")
    }
    large = {
        f"{slug}, Example 3": f"{slug}?{EXAMPLES['Example 3']}&net=own"
        for slug in ("windows", "indices", "network", "forward")
    }
    large |= {
        "windows, 2400×2400": "windows?shape=2400,2400&filter=3",
        "picture, 200×200": "picture",
        "volumes, 256×256": "volumes",
    }
    for name, link in (links | large).items():
        row(name, *_step_and_hover(browser, f"{url}/{link}", baseline, least=0 if name in large else 30))


def _step_and_hover(browser: Browser, url: str, baseline: float, least: int) -> tuple[object, ...]:
    with visiting(browser, url, "scene") as (page, _):
        page.locator("[data-scene]").focus()
        page.wait_for_timeout(1000)
        before = page.evaluate("stopwatch.messages")
        step = measure(page, "keydown", "selection", lambda _: page.keyboard.press("ArrowRight"))
        places = page.evaluate("stopwatch.twoPlaces()")
        hover = measure(page, "pointermove", "selection", lambda n: page.mouse.move(*places[n % 2]))
        sent = page.evaluate("stopwatch.messages") - before
    frames = max(step["frames"], hover["frames"])
    late = " **(miss)**" * (frames > 1 or max(step["work"], hover["work"]) > FRAME)
    return (
        ms(step["work"]),
        ratio(baseline / step["work"], least=least),
        ms(hover["work"]),
        f"{frames}{late}",
        sent,
    )


def _changing(browser: Browser, url: str, peers: dict[str, float]) -> None:
    title = "Changes (target 2x the baseline's setting change; large ones at most 3x Example 1)"
    table(title, "Change", "Picture", "Baseline", "Ratio", "Against Example 1", "Rest of the page")
    example_1: dict[str, float] = {}  # Each page is timed on it first.

    def compare(name: str, link: str, change: Callable[[Page, str], float], peer: float) -> None:
        with visiting(browser, f"{url}/{link}", "scene") as (page, _):
            picture = change(page, "scene")
        with visiting(browser, f"{url}/{link}", "scene") as (page, _):
            rest = change(page, "page")
        against = (ms(peer), ratio(peer / picture, least=2)) if peer else ("", "")
        own = example_1.setdefault(link.partition("?")[0], picture)
        row(name, ms(picture), *against, ratio(picture / own, most=3) if "shape" in link else "", ms(rest))

    def in_box(label: str) -> Callable[[Page, str], float]:
        return lambda page, probe: retyping(page, label, probe)

    others = {
        "indices&shape=6,7": peers["windows&shape=6,7"],
        "backward&shape=6,7": peers["forward&shape=6,7"],
    }
    slugs = "windows", "indices", "network", "forward", "backward"
    large = {f"{slug}&{EXAMPLES['Example 3']}": 0 for slug in slugs}
    for name, peer in {**peers, **others, **large}.items():
        slug, _, query = name.partition("&")
        size = query.partition("&")[0].removeprefix("shape=").replace(",", "×")
        link = f"{slug}?net=own&filter=2,3&stride=1,2&{query}"
        compare(f"A setting: {slug}, {size}", link, in_box("Input size, axis 1"), peer)
    compare("A setting: picture, 200×200", "picture", in_box("Stride down"), peers["windows&shape=216,216"])
    compare("Edit a cell: windows, 6×7", "windows?cell=4,3", _editing, peers["windows&shape=6,7"])
    compare("Draw a stroke: forward, a digit", "forward?net=trained", _drawing, peers["forward&shape=6,7"])


def _editing(page: Page, probe: str) -> float:
    page.locator("[data-scene]").focus()
    return measure(
        page,
        "keydown",
        probe,
        lambda _: page.keyboard.press("Enter"),
        lambda n: page.keyboard.type(str(10 + n)),
    )["latency"]


def _drawing(page: Page, probe: str) -> float:
    places = page.evaluate("stopwatch.canvasCells()")
    return measure(page, "pointerdown", probe, lambda n: page.mouse.click(*places[3 * n]))["latency"]


def _first_pictures(browser: Browser, url: str, baseline: str, course: str) -> None:
    table(
        "First picture with an empty cache",
        "Where",
        "Here",
        "Baseline",
        "Ratio",
        "Target",
        "Plotly has started",
    )
    visits = [(baseline, "charts"), *product((f"{url}/windows", course), ("scene", "figure"))]
    times: list[list[float]] = [[] for _ in visits]
    for _ in range(5):
        for own, (address, probe) in zip(times, visits, strict=True):
            with visiting(browser, address, probe) as (_, first):
                own.append(first)
    peer, app, app_plotted, offline, offline_plotted = map(median, times)
    row("The app", ms(app), ms(peer), ratio(peer / app, least=1), "ahead", ms(app_plotted))
    row(
        "The offline course", ms(offline), ms(peer), ratio(peer / offline, least=2), "2x", ms(offline_plotted)
    )
