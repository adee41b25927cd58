"""Runs inside Pyodide, with its 32-bit integers and without SciPy or Pillow."""

import json
from pathlib import Path

from lcnn_viz import InputError
from lcnn_viz.hosts import in_browser
from lcnn_viz.lessons.catalogue import LESSONS, lesson_at
from lcnn_viz.work.jobs import finish
from tests.released import adapters
from tests.released.checksums import differences

FOLDER = Path(adapters.__file__).parent


def outcomes():
    """By link or file: the arrays that differ from the release's, or why it was not opened."""
    in_browser.start()
    record, found = json.loads((FOLDER / "numbers.json").read_text(encoding="utf-8")), {}

    def compare(name, recorded):
        is_file = name.endswith(".lcnn")
        arrays = (
            adapters.open_lesson_file((FOLDER / name).read_bytes())[1]
            if is_file
            else adapters.open_link(name)
        )
        return differences(arrays, recorded["arrays"])

    def draw(link):
        finish(lesson_at(link).for_scene().build())
        return []

    def attempt(check, name, *more):
        try:
            found[name] = found.get(name) or check(name, *more)
        except InputError as error:
            found[name] = str(error)
        except Exception as error:
            found[name] = repr(error)

    for name, recorded in (record["links"] | record["lessons"]).items():
        if "arrays" in recorded:
            attempt(compare, name, recorded)
        if "selection" in recorded or "view" in recorded:
            attempt(draw, name)
    for slug in LESSONS.keys() - {
        "train"
    }:  # Its runs take long, and the links above have their first epochs.
        for query in LESSONS[slug].examples.values():
            attempt(draw, f"{slug}?{query}")
    return json.dumps(found)
