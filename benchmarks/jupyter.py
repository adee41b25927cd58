"""A real JupyterLab, for the benchmarks and the browser tests."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Locator, Page

from benchmarks.harness import running_app

PATIENCE = 60_000
RUN_CELL = """async (source) => {
  const panel = jupyterapp.shell.currentWidget, notebook = panel.content;
  await panel.sessionContext.ready;
  notebook.activeCellIndex = notebook.widgets.length - 1;
  notebook.activeCell.model.sharedModel.setSource(source);
  await jupyterapp.commands.execute("notebook:run-cell-and-insert-below");
}"""


@contextmanager
def jupyter_lab(folder: Path) -> Iterator[str]:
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

    def __init__(self, page: Page, url: str, file: Path) -> None:
        self.page, self.file, self.address = page, file, f"{url}/doc/tree/{file.name}?token=test"
        cell = {"cell_type": "code", "id": "0", "source": "", "metadata": {}, "outputs": []}
        metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        cells = [cell | {"execution_count": None}]
        file.write_text(
            json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})
        )
        page.set_default_timeout(PATIENCE)
        self.open()

    def open(self) -> None:
        self.page.goto(self.address)
        self.page.wait_for_function("globalThis.jupyterapp?.shell.currentWidget?.context?.isReady")

    def run(self, code: str) -> Locator:
        """Run a new cell that ends in a lesson. The result is that lesson's frame."""
        frames = self.page.locator("iframe.lcnn-live")
        count = frames.count()
        self.page.evaluate(RUN_CELL, f"import lcnn_viz as lv\n{code}")
        return frames.nth(count)

    def save(self) -> None:
        self.page.evaluate("jupyterapp.shell.currentWidget.context.save()")

    def shut_down(self) -> None:
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
