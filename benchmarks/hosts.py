"""Each lesson through each interface, at its usual size and at about ten times that."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import timeit
from typing import NamedTuple

from playwright.sync_api import Browser, Frame

import lcnn_viz as lv
from benchmarks.harness import running_app
from benchmarks.jupyter import Notebook, jupyter_lab
from benchmarks.tables import ms, row, table
from benchmarks.timing import one_thread
from benchmarks.visitor import ROUNDS, WARM_UP, chromium, measure, new_visitor, running_site, settle, visiting
from lcnn_viz.nn import pretrained
from lcnn_viz.settings.link import Link


class Change(NamedTuple):
    """A number that is raised in every round, so that no scene comes from a cache."""

    section: str
    label: str
    parameter: str  # How a link spells it, with {} for the number.


SEED, MORE_SEED = Change("Values", "Seed", "seed={}"), Change("More settings", "Seed", "seed={}")
WATCHED = Change("More settings", "Watched example", "example={}")
FILTERS = Change("Picture and filters", "Seed of the filters", "draw={}")
DIGIT = Change("Change the input", "Held-out example", "input={}")
SHIFT = Change("Change the input", "Shift down", "shift={},0")
SCAN_SHIFT = Change("Change the input", "Shift along axis 1", "shift={},0,0")
MEAN = Change("", "Samples in the mean", "smooth={}")
CASES = {
    "Windows, 216×216": ("windows?shape=216,216&filter=3,3", SEED),
    "Windows, 683×683": ("windows?shape=683,683&filter=3,3", SEED),
    "In space, 6×6×6": ("windows?shape=6,6,6&filter=3,3,3&view=space", SEED),
    "In space, 13×13×13": ("windows?shape=13,13,13&filter=3,3,3&view=space", SEED),
    "The heartbeat": ("picture?input=signal", MEAN),
    "Channels, 3×4×3": ("channels?shape=3,4", MORE_SEED),
    "Channels, 11×11×3": ("channels?shape=11,11", MORE_SEED),
    "Backward, 28×28": ("backward?net=own&shape=28,28&filter=3,3", SEED),
    "Backward, 89×89": ("backward?net=own&shape=89,89&filter=3,3", SEED),
    "Train, 20 epochs": ("train?recipe=epochs:20", WATCHED),
    "Train, 200 epochs": ("train?recipe=epochs:200", WATCHED),
    "Volumes, 40×40": ("volumes?pixels=40", FILTERS),
    "Volumes, 128×128": ("volumes?pixels=128", FILTERS),
    "Explore, LeNet": ("explore?model=lenet", DIGIT),
    "Explore, the U-Net": ("explore?model=unet", SCAN_SHIFT),
    "Grad-CAM, LeNet": ("explore?direction=why&method=gradcam", DIGIT),
    "Occlusion, LeNet": ("explore?direction=why&method=occlusion", DIGIT),
    "Fooling LeNet": ("explore?direction=why&method=fool", DIGIT),
    "Explore, ResNet-18": ("explore?model=resnet18", SHIFT),
}


def report() -> None:
    pretrained.fetch("resnet18")
    with (
        chromium() as browser,
        running_app() as app,
        running_site() as site,
        TemporaryDirectory() as folder,
        jupyter_lab(Path(folder)) as lab,
    ):
        table("A change in each host", "Lesson", "App", "Site", "Notebook", "`lv.scene`")
        for number, (name, (link, change)) in enumerate(CASES.items()):
            with visiting(browser, f"{app.url}/{link}") as page:
                in_app = _timed(page.main_frame, change)
            on_site = "Needs the app"
            if "resnet18" not in link:
                with visiting(browser, Link.parse(link).address(f"{site}/index.html")) as page:
                    on_site = _timed(page.main_frame, change)
            with _in_notebook(browser, lab, Path(folder, f"{number}.ipynb"), link) as frame:
                in_notebook = _timed(frame, change)
            row(name, in_app, on_site, in_notebook, _in_python(link, change))


@contextmanager
def _in_notebook(browser: Browser, lab: str, file: Path, link: str) -> Iterator[Frame]:
    with new_visitor(browser) as page:
        notebook = Notebook(page, lab, file)
        element = notebook.run(f"lv.scene({link!r})")
        element.content_frame.get_by_role("button", name="Settings").click()
        frame = element.element_handle().content_frame()
        assert frame
        yield frame
        notebook.shut_down()


def _timed(frame: Frame, change: Change) -> str:
    if change.section:
        frame.locator("summary", has_text=change.section).click()
    frame.get_by_label(change.label, exact=True).focus()
    settle(frame)
    return ms(measure(frame, "keydown", "page", lambda _: frame.page.keyboard.press("ArrowUp")).latency)


def _in_python(link: str, change: Change) -> str:
    links = (f"{link}&{change.parameter.format(n)}" for n in range(2, 2 + WARM_UP + ROUNDS))
    with one_thread():
        times = [1000 * timeit(partial(lv.scene, each), number=1) for each in links]
    return ms(median(times[WARM_UP:]))
