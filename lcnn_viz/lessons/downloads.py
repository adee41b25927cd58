"""Downloads, and "Show the code"."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePath

from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.lessons.results import WEIGHTS, File, Results
from lcnn_viz.lessons.scripts import VALUES_FILE, Script
from lcnn_viz.player.controls import Control, Download, button, entry, note, row

FORMATS = {".csv": "CSV", ".npz": "SciPy .npz", ".mtx": "Matrix Market", ".graphml": "GraphML"}


def downloads(lesson: Lesson, results: Callable[[], Results]) -> Control:
    def content() -> Iterator[Control]:
        files, scripts = results()
        thing, menu = lesson.picker("Download", list(files), entry)
        yield menu
        yield row(*map(_download, files[thing]))
        if thing == WEIGHTS:
            yield note('The first axis runs fastest, so in Python the sop vector is W.T @ T.ravel("F").')
        if lesson.notation.is_pytorch:
            yield note("Files and code keep the paper's layout: channels last, and down each column.")
        yield button("Show the code", lambda: lesson.pick("The code for these numbers", True))
        yield lesson.section("The code for these numbers", lambda: _code(lesson, scripts), "dialog")

    return lesson.section("Downloads and code", content)


def _download(file: File) -> Control:
    def make() -> Download:
        file.check()
        return Download(file.name, file.make())

    suffix = PurePath(file.name).suffix
    return button(FORMATS.get(suffix, f"NumPy {suffix}"), make)


def _code(lesson: Lesson, scripts: Mapping[str, Callable[[], Script]]) -> Iterator[Control]:
    library, libraries = lesson.picker("Library", list(scripts))
    script, name = scripts[library](), f"convolution_{library.lower()}.py"
    buttons = [button(f"Save {name}", lambda: Download(name, script.code.encode()))]
    if script.stored:
        buttons.append(button(f"Save {VALUES_FILE}", lambda: Download(VALUES_FILE, script.values_file())))
    yield row(libraries, *buttons)
    yield Control("code", "The code", value=script.code)
