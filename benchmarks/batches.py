"""Explore's views of a whole batch, on a model and examples that the host has not seen."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from warnings import catch_warnings

import numpy as np
import torch
from playwright.sync_api import Browser, Frame

import lcnn_viz as lv
from benchmarks.harness import COMMAND, running_app
from benchmarks.jupyter import Notebook, jupyter_lab
from benchmarks.small_cnn import colour_examples, small_cnn
from benchmarks.tables import ms, row, table
from benchmarks.visitor import answer_to, arriving, chromium, new_visitor

MOST_MILLISECONDS = 1000
IN_A_CELL = """import sys; sys.path.append({root!r})
from benchmarks.small_cnn import colour_examples, small_cnn
lv.trace(small_cnn({seed}), *colour_examples({count}, {seed}))"""


def report(seed: int) -> None:
    title = "A batch of 3×32×32 (target: a first picture within 1 s)"
    table(title, "Examples", "Host", "Explore's first picture", "Then Health", "Then Examples")
    with chromium() as browser, TemporaryDirectory() as folder, jupyter_lab(Path(folder)) as lab:
        for count in (256, 2560):
            row(count, "App", *_in_app(browser, Path(folder), count, seed))
            row(count, "Notebook", "", *_in_notebook(browser, lab, Path(folder), count, seed))
            module, examples, start = small_cnn(seed), colour_examples(count, seed), perf_counter()
            assert lv.trace(module, *examples).health.layers
            row(count, "`lv.trace`", "", ms(1000 * (perf_counter() - start)), "")


def _in_app(browser: Browser, folder: Path, count: int, seed: int) -> list[str]:
    (x, y), model, data = colour_examples(count, seed), folder / "model.onnx", folder / "examples.npz"
    np.savez(data, x=(255 * x).byte().numpy(), y=y.numpy())
    with catch_warnings(action="ignore"):
        torch.onnx.export(small_cnn(seed), (x[:1],), model, dynamo=False)
    log = folder / f"{count}.log"  # The command prints the model's link.
    with (
        running_app([COMMAND[0], "open", str(model), "--data", str(data), *COMMAND[1:]], log),
        arriving(browser, re.findall(r"http\S+", log.read_text())[0], "scene") as (page, first),
    ):
        return [_marked(first), *_views(page.main_frame)]


def _in_notebook(browser: Browser, lab: str, folder: Path, count: int, seed: int) -> list[str]:
    with new_visitor(browser) as page:
        notebook = Notebook(page, lab, folder / f"{count}.ipynb")
        element = notebook.run(IN_A_CELL.format(root=str(Path(__file__).parents[1]), count=count, seed=seed))
        frame = element.element_handle().content_frame()
        assert frame
        times = _views(frame)
        notebook.shut_down()
        return times


def _views(frame: Frame) -> list[str]:
    """From each click to its finished picture."""
    frame.wait_for_selector("[data-scene][aria-busy=false]")
    buttons = (frame.get_by_role("button", name=name, exact=True) for name in ("Health", "Examples"))
    return [_marked(answer_to(frame, "click", "page", button.click).latency) for button in buttons]


def _marked(time: float) -> str:
    return ms(time) if time <= MOST_MILLISECONDS else f"**{ms(time)} (miss)**"
