"""Downloads, and "Show the code"."""

from collections.abc import Callable, Iterator
from pathlib import PurePath

from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.lessons.results import Format, Results
from lcnn_viz.lessons.scripts import VALUES_FILE, ScriptPlan
from lcnn_viz.player.controls import Control, Download, button, entry, note, row

CODE = "code dialog"
FORMATS = {".csv": "CSV", ".npz": "SciPy .npz", ".mtx": "Matrix Market", ".graphml": "GraphML"}
IN_PYTORCH = (
    "Files and code have PyTorch's layout: channels first, and along each row. "
    "To load a file here again, download it in the paper's notation."
)


def downloads(lesson: Lesson, results: Callable[[], Results]) -> Control:
    def content() -> Iterator[Control]:
        files, plan = results()
        formats, menu = lesson.picker("thing to download", "Download", files, entry)
        yield menu
        yield row(*map(_download, formats))
        yield from (note(lesson.notation.worded(file.advice)) for file in formats if file.advice)
        if lesson.notation.is_pytorch:
            yield note(IN_PYTORCH)
        yield button("Show the code", lambda: lesson.pick(CODE, True))
        yield lesson.section("The code for these numbers", lambda: _code(lesson, plan()), "dialog", CODE)

    return lesson.section("Downloads and code", content, name="all downloads")


def _download(file: Format) -> Control:
    def make() -> Download:
        file.check()
        return Download(file.name, file.make())

    suffix = PurePath(file.name).suffix
    return button(FORMATS.get(suffix, f"NumPy {suffix}"), make)


def _code(lesson: Lesson, plan: ScriptPlan) -> Iterator[Control]:
    library, libraries = lesson.picker("code library", "Library", {each: each for each in plan.libraries})
    script, name = plan.script(library), f"convolution_{library.lower()}.py"
    buttons = [button(f"Save {name}", lambda: Download(name, script.code.encode()))]
    if script.stored:
        buttons.append(button(f"Save {VALUES_FILE}", lambda: Download(VALUES_FILE, script.values_file())))
    yield row(libraries, *buttons)
    yield Control("code", "The code", value=script.code)
