"""A labelled data set in the settings: its files, and how they are read. These decide the examples."""

from collections.abc import Sequence
from typing import Any

from lcnn_viz.core.errors import InputError
from lcnn_viz.data.datasets_file import AS_STORED, DataOptions, read_data_set
from lcnn_viz.data.examples import DataSet
from lcnn_viz.data.readers.reading import quoted
from lcnn_viz.settings.uploads import Upload, Uploads
from lcnn_viz.work.cache import CACHE

DataReading = tuple[tuple[str, Any], ...]  # The options of `read_data_set`, and under "files" their names.
# A reading that names no files is from a version that made none of these guesses.
UNGUESSED: dict[str, Any] = {"channels": "stored", "merge": False, "totals": False, "corner": False}


def first_reading(files: Sequence[Upload]) -> DataReading:
    """For files that were just chosen. It has their names, which a lesson file would not keep."""
    origins = [file.origin for file in files if file.origin]
    names = "/".join(origin["name"].replace("/", " ") for origin in origins)
    return ("guess", True), ("files", names), *(origins[0]["options"].items() if origins else ())


def with_choice(reading: DataReading, argument: str, value: Any) -> DataReading:
    return tuple({**dict(reading or AS_STORED), argument: value}.items())


def data_set_of(uploads: Uploads, reading: DataReading) -> DataSet:
    """Everyone with the same files and reading shares one."""
    files = tuple(filter(None, uploads))
    return CACHE.get(("data set", files, reading), lambda: _read(files, dict(reading or AS_STORED)))


def _read(files: Sequence[Upload], options: dict[str, Any]) -> DataSet:
    if unknown := options.keys() - {"files", *DataOptions.__annotations__}:
        raise InputError(f"A data set cannot be read with {quoted(min(unknown))}. Load it again.")
    if "files" not in options:
        return _read_unguessed([file.content for file in files], UNGUESSED | options)
    names = str(options.pop("files")).split("/") + [""] * len(files)
    return read_data_set([(name, file.content) for name, file in zip(names, files, strict=False)], **options)


def _read_unguessed(files: list[bytes], options: dict[str, Any]) -> DataSet:
    """That version folded no row into a colour picture unasked."""
    data = read_data_set(files, **options)
    was_folded = data.is_colour and any(each.argument == "shape" for each in data.choices)
    flat: dict[str, Any] = {"shape": "flat", **options}
    return read_data_set(files, **flat) if was_folded else data
