"""A real server and a real Chromium. Any page error, or request to another host, fails the test."""

import subprocess
from uuid import uuid4

import pytest
from playwright.sync_api import sync_playwright

from benchmarks.harness import COMMAND, launch_chromium, running_app, static_host
from benchmarks.jupyter import jupyter_lab
from lcnn_viz.player.html import page_html, plotly_file
from tests.browser.driver import Driver
from tests.browser.hosts import HEAVY, OWN_LESSON, Notebook, on_site

JUPYTERS_OWN = "/static/lab/"  # Its scripts raise errors of their own while it starts.


@pytest.fixture(scope="session")
def server_log(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "log.txt"


@pytest.fixture(scope="session")
def server(server_log):
    """The app's address."""
    with running_app(log=server_log) as app:
        yield app.url


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def new_page(browser):
    """Opens pages, each as a new visitor. Motion is reduced unless a test asks, so scenes open paused."""
    contexts, faults = [], []

    def open_page(**options):
        usual = {"viewport": {"width": 1366, "height": 768}, "reduced_motion": "reduce"}
        contexts.append(browser.new_context(**{**usual, **options}))
        page = contexts[-1].new_page()
        page.on(
            "pageerror", lambda error: JUPYTERS_OWN in str(error.stack) or faults.append(str(error.stack))
        )
        local = ("http://127.0.0.1:", "file:", "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults, "\n".join(faults)


@pytest.fixture
def app(server, server_log, new_page):
    """app("windows?shape=6,7") opens that link.

    Pass scene=False for a page that shows none, and clock=True to use `let_time_pass`.
    """
    logged = len(server_log.read_text())

    def open_link(link, scene=True, clock=False, **options):
        driver = Driver(new_page(**options))
        if clock:
            driver.page.clock.install()
        driver.page.goto(f"{server}/{link}")
        return driver.ready() if scene else driver.settled()

    yield open_link
    assert "Traceback" not in server_log.read_text()[logged:]


@pytest.fixture
def offline(new_page, tmp_path):
    """offline(scene) shows a scene with no server. Later calls reuse the page, which is much quicker."""
    drivers = []

    def show(scene):
        if drivers:
            return drivers[0].show(scene)
        file = tmp_path / "scene.html"
        file.write_text(
            f'{page_html(scene)}<link id="plotly" href="{plotly_file().as_uri()}">', encoding="utf-8"
        )
        drivers.append(Driver(new_page()))
        drivers[0].page.goto(file.as_uri())
        return drivers[0].ready()

    return show


@pytest.fixture(scope="session")
def site_folder(tmp_path_factory):
    """The course, with a teacher's lesson and a link too heavy for a browser. It may fetch the runtime."""
    folder, own = tmp_path_factory.mktemp("host") / "a course", tmp_path_factory.mktemp("lessons")
    (own / "My strides.md").write_text(OWN_LESSON)
    (own / "square.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    command = [COMMAND[0], "export", folder, "--require-python", "--lessons", own, "--ahead", HEAVY]
    subprocess.run(command, check=True)
    return folder


@pytest.fixture(scope="session")
def site_start(site_folder):
    """The address of its Start page, under a sub-path of a static host."""
    with static_host(site_folder.parent) as host:
        yield f"{host.url}/a%20course/index.html"


@pytest.fixture
def site(site_start, new_page):
    """As `app`. Pass another `start` to open it from elsewhere, such as a disk."""

    def open_link(link, start=site_start, **options):
        driver = Driver(new_page(**options))
        driver.page.goto(on_site(start, link))
        return driver.ready()

    return open_link


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebooks")
    with jupyter_lab(folder) as url:
        yield url, folder


@pytest.fixture
def notebook(lab, new_page):
    url, folder = lab
    page = new_page(viewport={"width": 1500, "height": 1800})
    opened = Notebook(page, url, folder / f"{uuid4().hex}.ipynb")
    yield opened
    opened.shut_down()


@pytest.fixture(params=["app", "site", "notebook"])
def anywhere(request):
    """anywhere(link) opens that link, in each host in turn."""
    host = request.getfixturevalue(request.param)
    return (lambda link: host.show(f"lv.scene({link!r})")) if request.param == "notebook" else host
