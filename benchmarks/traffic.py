"""What crosses the network: the bytes of a change, and a first visit on a slow link."""

from collections.abc import Callable
from functools import partial
from statistics import median

from playwright.sync_api import Browser, FilePayload, Page, Request

from benchmarks.harness import running_app
from benchmarks.lecture_hall import phone_photo
from benchmarks.tables import ms, row, table
from benchmarks.visitor import (
    answer_to,
    arriving,
    chromium,
    enter,
    running_baseline,
    running_site,
    settle,
    visiting,
)
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.lessons.convolution.lesson import EXAMPLES
from lcnn_viz.nn import pretrained

VISITS = 3
SIZE = "Input size, axis 1"
CHANGES = {  # In this order, controls are tried with their key until one gives a new scene.
    f"input[aria-label='{SIZE}']": "ArrowUp",
    "[aria-label=Input] button[aria-pressed=false]": "Enter",
    "button:text-is('Skip')": "Enter",
    ".lcnn-sidebar input[type=number]": "ArrowUp",
    ".lcnn-sidebar select": "ArrowDown",
    ".lcnn-sidebar button[aria-pressed=false]": "Enter",
}
ALSO = {
    "forward": {"Example 3": f"net=own&{EXAMPLES['Example 3']}"},
    "backward": {"Example 3": f"net=own&{EXAMPLES['Example 3']}"},
    "explore": {"LeNet": "model=lenet", "ResNet-18": "model=resnet18"},
}


def bytes_per_change() -> None:
    pretrained.fetch("resnet18")
    columns = "Page", "Examples", "Opening: most", "A change: median", "A change: most"
    table("The bytes of a change, both ways (target 300 kB)", *columns)
    with chromium() as browser, running_app() as app, visiting(browser, f"{app.url}/windows") as page:
        for slug, lesson in LESSONS.items():
            opening: dict[str, int] = {}
            changing: dict[str, int] = {}
            for name, query in {**lesson.examples, **ALSO.get(slug, {})}.items():
                opening[name] = _bytes_of(page, partial(page.goto, f"{app.url}/{slug}?{query}"))
                changing[name] = _bytes_of_a_change(page)
            if changing:
                row(
                    slug,
                    len(changing),
                    _most(opening, 300),
                    _size(median(changing.values())),
                    _most(changing, 300),
                )
        page.goto(f"{app.url}/windows?{EXAMPLES['Example 1']}")
        page.get_by_text("Your own data", exact=True).click()
        photo = _bytes_of(page, lambda: _upload_photo(page)) - len(phone_photo())
        row(f"A phone photo on Windows, beside its own {_size(len(phone_photo()))}", "", "", "", _size(photo))
        stride = _bytes_of(page, lambda: enter(page, "Stride, axis 1", 3))
        row("Then a new stride", "", "", "", _size(stride, 300))


def _upload_photo(page: Page) -> None:
    box = page.locator("input[type=file]")
    box.wait_for(state="attached")
    file: FilePayload = {"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": phone_photo()}
    answer_to(page, "change", "page", lambda: box.set_input_files(file))


def _bytes_of_a_change(page: Page) -> int:
    page.wait_for_selector(".lcnn-sidebar [data-kind]", state="attached")
    page.evaluate("stopwatch.hasNewScene()")
    for selector, key in CHANGES.items():
        for control in page.locator(f"{selector}:enabled:visible").all():
            count = _bytes_of(page, partial(control.press, key))
            if page.evaluate("stopwatch.hasNewScene()"):
                return count
            if page.get_by_role("alert").count():
                _bytes_of(page, page.get_by_role("button", name="Undo", exact=True).click)
    raise RuntimeError(f"Nothing changed the scene of {page.url}.")


def _bytes_of(page: Page, act: Callable[[], object]) -> int:
    """The bodies of the visit's requests and replies, as they are on the wire, until the page is at rest."""
    requests: list[Request] = []
    page.on("request", note := lambda request: requests.append(request))
    act()
    settle(page)
    page.wait_for_timeout(100)
    settle(page)
    page.remove_listener("request", note)
    messages = [
        each
        for request in requests
        if request.url.endswith("/visit")
        for each in (request, request.response())
    ]
    return sum(int(each.header_value("content-length") or 0) for each in messages if each)


def _size(count: float, most: float = float("inf")) -> str:
    written = f"{count / 1000:,.0f} kB"
    return written if count <= 1000 * most else f"**{written} (miss)**"


def _most(counts: dict[str, int], most: float = float("inf")) -> str:
    name = max(counts, key=counts.__getitem__)
    return f"{_size(counts[name], most)}, {name}"


def first_visits() -> None:
    with chromium() as browser, running_app() as app, running_baseline() as baseline, running_site() as site:
        table("A first visit, with an empty cache", "Until", "Link", "Time", "Target")
        slow, windows = "5 Mbit/s, 100 ms", f"{site}/windows.html"
        shared = f"{windows}?shape=9,11&filter=3,2&seed=5"  # No picture of it was computed in advance.
        for name, link, visit, target in (
            ("The baseline's picture", slow, partial(_picture, browser, baseline, "charts", True), 0),
            ("The app's picture: Start", slow, partial(_picture, browser, app.url, "scene", True), 4000),
            (
                "The app's picture: Windows",
                slow,
                partial(_picture, browser, f"{app.url}/windows", "scene", True),
                4000,
            ),
            ("The site's picture: Start", slow, partial(_picture, browser, site, "scene", True), 1000),
            ("The site's picture: Windows", slow, partial(_picture, browser, windows, "scene", True), 1000),
            ("The site's first live change", "loopback", partial(_live, browser, windows), 3000),
            ("A shared link's picture", "loopback", partial(_picture, browser, shared, "scene", False), 1800),
            ("The same, on a second visit", "loopback", partial(_again, browser, shared), 900),
        ):
            time = median(visit() for _ in range(VISITS))
            row(
                name,
                link,
                f"**{ms(time)} (miss)**" if 0 < target < time else ms(time),
                ms(target) if target else "",
            )


def _picture(browser: Browser, url: str, probe: str, slow: bool) -> float:
    with arriving(browser, url, probe, slow) as (_, time):
        return time


def _again(browser: Browser, url: str) -> float:
    """In a new tab, with all that the first has cached."""
    with arriving(browser, url, "scene") as (first, _):
        page = first.context.new_page()
        first.close()
        page.goto(url, wait_until="commit")
        return float(page.evaluate("stopwatch.firstPicture('scene')"))


def _live(browser: Browser, url: str) -> float:
    """A size that was not computed in advance is entered at the first picture, so Python must answer it."""
    with arriving(browser, url, "scene") as (page, _):
        box = page.get_by_label(SIZE, exact=True)
        box.fill("13")
        answer_to(page, "keydown", "page", lambda: box.press("Enter"))
        return float(page.evaluate("performance.now()"))
