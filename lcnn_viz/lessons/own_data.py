"""The one set of controls for a user's own data: upload, paste or photograph it, and see how it was read."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from lcnn_viz.core import limits
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.player.controls import Control, button, entry, note
from lcnn_viz.settings.fields import labelled
from lcnn_viz.settings.files import named_files, read_upload
from lcnn_viz.settings.uploads import Origin, Upload

WAYS = {
    "Upload": ("file", "Choose a picture, a table or an array"),
    "Paste": ("paste", "Cells of a spreadsheet, or an array"),
    "Camera": ("camera", "Take a photo"),
}


class Slot(NamedTuple):
    """Something that own values can replace."""

    label: str
    upload: Upload | None  # What it holds now.
    use: Callable[[Upload | None], Lesson]


def own_data(
    lesson: Lesson, slots: Sequence[Slot], longest_side: int = limits.LONGEST_SIDE
) -> Iterator[Control]:
    def ways_in() -> Iterator[Control]:
        slot, use_as = lesson.picker("use of data", "Use it as", {each.label: each for each in slots}, entry)
        way, ways = lesson.picker("way in", "From", WAYS)
        yield from [use_as, ways] if len(slots) > 1 else [ways]
        yield file_box(*way, lambda files: slot.use(files[0]), "tensor", longest_side=longest_side)

    yield lesson.section("Your own data", ways_in, name="own data")
    for slot in slots:
        if slot.upload:
            yield _in_use(slot, slot.upload.origin)


def file_box(
    kind: str,
    label: str,
    use: Callable[[list[Upload]], Any],
    reader: str,
    several: bool = False,
    **options: Any,
) -> Control:
    """It lists no files: those in use are shown by `file_card`."""

    limit = limits.UPLOAD_BYTES if reader == "tensor" else limits.DATA_BYTES

    def take(sent: dict[str, Any]) -> Any:
        how = {**options, **sent.get("options", {})}
        origins = (
            Origin(file=file, name=name, reader=reader, options=how)
            for file, name in named_files(sent, limit)
        )
        return use(list(map(read_upload, origins)))

    return Control(kind, label, take, several=several)


def data_set_boxes(use: Callable[[list[Upload]], Any]) -> Iterator[Control]:
    """For a labelled data set. settings/data_sets.py reads what `use` is given."""
    yield file_box("file", "Load a data set", use, "bytes", several=True)
    yield file_box("folder", "Or choose its folder", use, "bytes")
    yield note(
        "A folder or a .zip with a folder of pictures for each class; a table with a label in each row; "
        "an .npz or .mat of inputs and labels; or the files of MNIST or CIFAR, picked together."
    )


def file_card(label: str, name: str, remove: Callable[[], Lesson], *account: Control) -> Control:
    """A file in use, with what was read from it."""
    removing = button("×", remove, name=f"Remove {label}", help=f"Remove {name}", alters=("uploads",))
    return Control("card", f"{label}: {name}", None, [removing, *account], name=f"{label} in use")


def as_read(label: str, account: Sequence[Any], choose: Callable[[str, Any], Any]) -> Iterator[Control]:
    """The table with its skipped cells, and a control for each choice that the reader made."""
    preview, choices = account or (None, ())
    if preview:
        yield Control("preview", "The table as read", name=f"{label} preview", value=preview)
    for argument, caption, value, options in choices:
        yield entry(
            caption, labelled(dict(options)), value, partial(choose, argument), name=f"{label} {argument}"
        )


def _in_use(slot: Slot, origin: Origin | None) -> Control:
    if not origin:
        return file_card(slot.label, "values from the link", lambda: slot.use(None))

    def choose(argument: str, value: Any) -> Lesson:
        return slot.use(read_upload({**origin, "options": {**origin["options"], argument: value}}))

    account = note(origin.get("note", "")), *as_read(slot.label, origin.get("account", ()), choose)
    return file_card(slot.label, origin["name"], lambda: slot.use(None), *account)
