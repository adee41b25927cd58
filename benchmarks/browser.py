"""The pages against the baseline, in Chromium: from the input event to the painted frame."""

from collections.abc import Callable

import numpy as np
from playwright.sync_api import Browser, Page

from benchmarks.harness import running_app
from benchmarks.tables import ms, ratio, row, table
from benchmarks.visitor import chromium, enter, measure, running_baseline, running_site, settle, visiting
from lcnn_viz.lessons.convolution.lesson import EXAMPLES
from lcnn_viz.nn import pretrained

FRAME = 1000 / 60
SIZE, OTHER_SIZE = "Input size, axis 1", "Input size, axis 2"
SMALL, LARGE = (f"net=own&{EXAMPLES[name]}" for name in ("Example 1", "Example 3"))
STEPPED = (
    "",
    "windows",
    "indices",
    "network",
    "channels",
    "forward",
    "backward",
    "train",
    "explore",
    "exercises",
)
Change = Callable[[Page], float]


def pointing() -> None:
    pretrained.fetch("resnet18")
    large = {f"{slug}, Example 3": f"{slug}?{LARGE}" for slug in ("windows", "indices", "network", "forward")}
    large |= {
        "windows, 2400×2400": "windows?shape=2400,2400&filter=3",
        "picture, 200×200": "picture",
        "volumes, 256×256": "volumes",
        "explore, ResNet-18": "explore?model=resnet18",
        "explore, Health": "explore?direction=health",
        "explore, Examples": "explore?direction=examples",
        "explore, the U-Net": "explore?model=unet",
        "picture, the heartbeat": "picture?input=signal",
        "picture, the brain": "picture?input=scan",
        "in space, Example 1": "windows?view=space",
        "in space, Example 3": f"windows?{LARGE}&view=space",
        "in space, 10×10×10": "windows?shape=10,10,10&filter=3,3,3&view=space",
    }
    with chromium() as browser, running_app() as app:
        with (
            running_baseline() as url,
            visiting(browser, f"{url}/?lesson=windows&shape=6,7", "charts") as page,
        ):
            baseline = _retyping(page, "Window", "charts")
        columns = "Page", "Step: work", "Against the baseline", "Hover: work", "Most frames", "Messages sent"
        targets = "target 30x as the pages open, and one frame at any size"
        table(f"Stepping and pointing (the baseline's step takes {ms(baseline)}; {targets})", *columns)
        for name, link in ({slug or "start": slug for slug in STEPPED} | large).items():
            with visiting(browser, f"{app.url}/{link}") as page:
                row(name, *_step_and_hover(page, baseline, least=0 if name in large else 30))


def _step_and_hover(page: Page, baseline: float, least: int) -> tuple[object, ...]:
    page.locator("[data-scene]").focus()
    before = page.evaluate("stopwatch.messages")
    step = measure(page, "keydown", "selection", lambda _: page.keyboard.press("ArrowRight"))
    settle(page)
    places = page.evaluate("stopwatch.twoPlaces()")
    hover = measure(page, "pointermove", "selection", lambda n: page.mouse.move(*places[n % 2]))
    sent, frames = page.evaluate("stopwatch.messages") - before, max(step.frames, hover.frames)
    is_late = frames > 1 or max(step.work, hover.work) > FRAME
    against = ratio(baseline / step.work, least)
    return ms(step.work), against, ms(hover.work), f"**{frames} (miss)**" if is_late else frames, sent


def changes(seed: int) -> None:
    drawn = "{},{}".format(*np.random.RandomState(seed).randint(10, 18, 2))
    with chromium() as browser, running_app() as app:
        peers = {}
        with running_baseline() as url:
            for peer in (
                ("windows", "6,7"),
                ("windows", drawn),
                ("windows", "216,216"),
                ("network", "6,7"),
                ("forward", "6,7"),
            ):
                with visiting(browser, "{}/?lesson={}&shape={}".format(url, *peer), "charts") as page:
                    peers[peer] = _retyping(page, SIZE, "charts")
        peers |= {("indices", "6,7"): peers["windows", "6,7"], ("backward", "6,7"): peers["forward", "6,7"]}

        def compare(name: str, link: str, change: Change, peer: float = 0) -> None:
            ours = _timed(browser, f"{app.url}/{link}", change)
            row(name, ms(ours), *((ms(peer), ratio(peer / ours, least=4)) if peer else ("", "")))

        table("A change in the app, sidebar included (target 4x)", "Change", "Here", "Baseline", "Ratio")
        for (slug, shape), time in peers.items():
            link = f"{slug}?net=own&filter=2,3&stride=1,2&shape={shape}"
            compare(f"A setting: {slug}, {shape.replace(',', '×')}", link, _resizing, time)
        for slug in ("windows", "network", "backward"):
            compare(f"A setting: {slug}, Example 3", f"{slug}?{LARGE}", _resizing)
        compare(
            "A setting: picture, 200×200",
            "picture",
            _in_boxes("Stride down", "Size"),
            peers["windows", "216,216"],
        )
        compare("A setting: channels", "channels", _in_boxes("Channels", "Filters"), peers["windows", "6,7"])
        compare("Edit a cell: windows, 6×7", "windows?cell=4,3", _editing, peers["windows", "6,7"])


def explore() -> None:
    pretrained.fetch("resnet18")
    rows = (
        ("A new input: LeNet", "lenet", _next_digit, 2),
        ("A new input: ResNet-18", "resnet18", _shifting, 8),
        ("A cell's detail: LeNet", "lenet", _choosing_cells, 1),
        ("A cell's detail: ResNet-18", "resnet18", _choosing_cells, 1),
    )
    with chromium() as browser, running_app() as app:
        setting = _timed(browser, f"{app.url}/windows?{SMALL}", _resizing)
        title = f"Explore (a setting change on Example 1 takes {ms(setting)})"
        table(title, "Change", "Here", "Against that change", "At most")
        for name, model, change, most in rows:
            ours = _timed(browser, f"{app.url}/explore?model={model}", change)
            row(name, ms(ours), ratio(ours / setting, most=most), f"{most}x")


def site() -> None:
    links = {f"{slug}, Example 1": f"{slug}.html?{SMALL}" for slug in ("windows", "network", "backward")}
    with chromium() as browser, running_site() as url:
        table("A change on the site", "Change", "Here")
        for name, link in (links | {"windows, Example 3": f"windows.html?{LARGE}"}).items():
            row(f"A setting: {name}", ms(_timed(browser, f"{url}/{link}", _resizing)))


def _timed(browser: Browser, url: str, change: Change) -> float:
    with visiting(browser, url) as page:
        return change(page)


def _entering(page: Page, probe: str, prepare: Callable[[int], object]) -> float:
    return measure(page, "keydown", probe, lambda _: page.keyboard.press("Enter"), prepare).latency


def _retyping(page: Page, label: str, probe: str, between: Callable[[int], object] = int) -> float:
    """Enter three values in turn in a number box."""
    box = page.get_by_label(label, exact=True)
    first = int(box.input_value())

    def prepare(n: int) -> None:
        between(n)
        box.fill(str(first + (n + 1) % 3))

    return _entering(page, probe, prepare)


def _in_boxes(label: str, other: str) -> Change:
    """After every second value the other box goes up, untimed, so that no scene comes from the cache."""

    def change(page: Page) -> float:
        first = int(page.get_by_label(other, exact=True).input_value())

        def between(n: int) -> None:
            if n % 2 == 0:
                enter(page, other, first + n // 2)

        return _retyping(page, label, "page", between)

    return change


_resizing = _in_boxes(SIZE, OTHER_SIZE)


def _editing(page: Page) -> float:
    page.locator("[data-scene]").focus()
    return _entering(page, "page", lambda n: page.keyboard.type(str(100 + n)))


def _next_digit(page: Page) -> float:
    page.get_by_text("Change the input", exact=True).click()
    return _entering(page, "page", lambda n: page.get_by_label("Held-out example").fill(str(100 + n)))


def _shifting(page: Page) -> float:
    page.get_by_text("Change the input", exact=True).click()
    page.get_by_label("Shift down").focus()
    return measure(page, "keydown", "page", lambda _: page.keyboard.press("ArrowRight")).latency


def _choosing_cells(page: Page) -> float:
    def point(_: int) -> None:
        page.mouse.move(*page.evaluate("stopwatch.newCell()"))
        settle(page)
        page.mouse.down()

    return measure(page, "pointerup", "page", lambda _: page.mouse.up(), point).latency
