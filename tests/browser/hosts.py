"""The site and the notebook, as the tests open them."""

import json
import sys
from contextlib import contextmanager

from benchmarks.harness import running_app
from lcnn_viz.settings.link import Link
from tests.browser.driver import PATIENCE, Driver

HEAVY = "volumes?pixels=256&stack=conv:64;conv:32"  # Past a browser's limits, and within the app's.
OWN_LESSON = """# Strides
## First
Scene: windows?shape=6,7&filter=2,3&stride=1,2

A stride of $s_2 = 2$.
## Second
Scene: ?window=4,2

One window.
"""
RUN_CELL = """async (source) => {
  const panel = jupyterapp.shell.currentWidget, notebook = panel.content;
  await panel.sessionContext.ready;
  notebook.activeCellIndex = notebook.widgets.length - 1;
  notebook.activeCell.model.sharedModel.setSource(source);
  await jupyterapp.commands.execute("notebook:run-cell-and-insert-below");
}"""


def static_host(folder):
    """The plainest there is."""
    return running_app([sys.executable, "-m", "http.server", "{port}", "--bind=127.0.0.1"], folder=folder)


def on_site(start, link):
    """The address of a link, on the site that has this Start page."""
    return Link.parse(link).address(start)


@contextmanager
def jupyter_lab(folder):
    """Its address. It keeps all its files in the folder, and asks nothing of any other host."""
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port={port}",
        "--IdentityProvider.token=test",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    command = [
        "env",
        *(f"{name}={folder / f'.{name}'}" for name in homes),
        sys.executable,
        "-m",
        "jupyterlab",
    ]
    with running_app([*command, *options], folder=folder) as server:
        yield server.url


class Notebook:
    """A new notebook, open in JupyterLab."""

    def __init__(self, page, url, file):
        self.page, self.file, self.address = page, file, f"{url}/doc/tree/{file.name}?token=test"
        cell = {"cell_type": "code", "id": "0", "source": "", "metadata": {}, "outputs": []}
        metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        cells = [cell | {"execution_count": None}]
        file.write_text(
            json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})
        )
        page.set_default_timeout(PATIENCE)
        self.open()

    def open(self):
        self.page.goto(self.address)
        self.page.wait_for_function("globalThis.jupyterapp?.shell.currentWidget?.context?.isReady")

    def show(self, code):
        """Run a new cell that ends in a lesson. The result drives that lesson, with its settings unfolded."""
        frames = self.page.locator("iframe.lcnn-live")
        count = frames.count()
        self.page.evaluate(RUN_CELL, f"import lcnn_viz as lv\n{code}")
        driver = Driver(self.page, frames.nth(count).content_frame).ready()
        if driver.sidebar.locator("[data-kind]").count():
            driver.push("Settings")
        return driver.ready()

    def save(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.context.save()")

    def shut_down(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
