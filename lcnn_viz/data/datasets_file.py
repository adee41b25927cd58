"""A user's labelled data set, from an .npz file."""

from math import prod
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.examples import DataSet, data_set
from lcnn_viz.data.readers.archives import open_archive
from lcnn_viz.data.readers.npy import read_header
from lcnn_viz.data.readers.reading import quoted

INPUT_NAMES = ("inputs", "x", "images", "data", "x_train", "arr_0")
LABEL_NAMES = ("labels", "y", "targets", "target", "y_train", "arr_1")
HOW_TO_SAVE = 'Save it with numpy.savez("data.npz", inputs=…, labels=…).'


def read_data_set(data: bytes) -> DataSet:
    """The arrays `inputs` and `labels`, or their usual other names. Other arrays are never unpacked."""
    limits.UPLOAD_BYTES.check(len(data), "The file")
    with open_archive(data, f"The file is not a whole .npz archive. {HOW_TO_SAVE}") as archive:
        inputs, labels = _array(archive, INPUT_NAMES), _array(archive, LABEL_NAMES)
    return data_set(inputs, labels)


def _array(archive: ZipFile, names: tuple[str, ...]) -> NDArray[Any]:
    members = {member.removesuffix(".npy").lower(): member for member in archive.namelist()}
    name = next((name for name in names if name in members), None)
    if name is None:
        raise InputError(f"The file has no {names[0]}, only {quoted(', '.join(members))}. {HOW_TO_SAVE}")
    subject = f"The array {quoted(name)}"
    with archive.open(members[name]) as stream:
        shape, first_axis_fastest, dtype = read_header(stream, subject)
        if dtype.hasobject:
            raise InputError(f"{subject} holds pickled objects, which could run code. Use numbers or words.")
        size = prod(shape) * dtype.itemsize
        limits.DATA_CELLS.check(prod(shape), subject)
        limits.DATA_BYTES.check(size, subject)
        if not size or len(values := stream.read(size)) < size:
            raise InputError(f"{subject} is empty or cut short. {HOW_TO_SAVE}")
    return np.frombuffer(values, dtype).reshape(shape, order="F" if first_axis_fastest else "C")
