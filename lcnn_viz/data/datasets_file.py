"""A labelled data set, from files as courses hand them out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import isqrt, prod
from os import PathLike
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape, whole_numbers
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.data.examples import DataSet, data_set
from lcnn_viz.data.readers.archives import ZIP, File, contents
from lcnn_viz.data.readers.arrays import Arrays, arrays_in
from lcnn_viz.data.readers.labelled_rows import are_bytes, read_labelled_rows
from lcnn_viz.data.readers.pictures import PICTURE
from lcnn_viz.data.readers.reading import YES_OR_NO, Account, Options, accounting, quoted
from lcnn_viz.data.readers.tables import find_table
from lcnn_viz.data.readers.text import decoded, plain
from lcnn_viz.data.readers.workbooks import workbook_table

Part = tuple[NDArray[Any], NDArray[Any]]  # Inputs and their labels: a training set, or a test set.

INPUT_NAMES = ("inputs", "x", "images", "data", "x_train", "train_images", "arr_0")
LABEL_NAMES = ("labels", "y", "targets", "target", "y_train", "train_labels", "arr_1")
TEST_NAMES = (("x_test", "y_test"), ("test_images", "test_labels"))  # Keras's, and MedMNIST's.
HOW_TO_SAVE = 'Use a table with a label in each row, or numpy.savez("data.npz", inputs=…, labels=…).'


class DataOptions(Options, total=False):
    label: str | None  # The column of a table that holds the labels: "first" or "last".
    shape: str | Shape | None  # What a row of values is folded into, row by row: (28, 28), "28x28" or "flat".
    scale: bool | None  # Whether bytes are divided by 255.
    split: bool | None  # Whether the files' own test set is what is held out.


AS_STORED: DataOptions = {"shape": "flat", "scale": False, "split": False}  # An .npz as `data_set` takes it.


def read_data_set(files: File | Sequence[File], **options: Unpack[DataOptions]) -> DataSet:
    """From a path or bytes, or several in any order: images and labels, or a training and a test set.

    >>> read_data_set(b"0,255,cat\\n9,200,cat\\n255,0,dog\\n200,9,dog").notes
    ('The labels are the last column.', 'Divided the values by 255, to lie from 0 to 1.')
    """
    with accounting(DataOptions, options) as account:
        parts = _parts([files] if isinstance(files, bytes | str | PathLike) else files, account)
        inputs, labels = _joined(parts)
        inputs = _folded(inputs, account)
        data = data_set(inputs, labels, held_out=sum(len(test) for test, _ in parts[1:]))
        divisor = _divisor(inputs, account)
        training, held_out = (replace(part, divisor=divisor) for part in (data.training, data.held_out))
        return DataSet(data.classes, training, held_out, *account.closed())


def _parts(files: Sequence[File], account: Account) -> list[Part]:
    """The training set, then any test set. Of two files, the larger is for training."""
    limits.DATA_FILES.check(len(files), "The data set")
    parts: list[Part] = []
    loose = []
    for file in files:
        data = contents(file, limits.DATA_BYTES)
        if "" in (arrays := arrays_in(data, limits.DATA_CELLS)):
            loose.append(arrays[""]())
        else:
            parts += _named_parts(arrays, account) if arrays else [_table_part(data, account)]
    parts += _paired(loose)
    if len(files) > 1:
        parts.sort(key=lambda part: -len(part[0]))
    if len(parts) not in (1, 2):
        raise InputError(f"There are {len(parts)} sets of examples. Give one, or a training and a test set.")
    return parts if len(parts) == 2 and _uses_test_set(account) else parts[:1]


def _uses_test_set(account: Account) -> bool:
    options = {True: "Its own test set", False: "A fifth of the training set"}
    if own := bool(account.choose("split", "Held out", options, True)):
        account.notes.append("It has a test set of its own.")
    return own


def _table_part(data: bytes, account: Account) -> Part:
    if PICTURE.match(data):
        raise InputError(f"The file is one picture, not a set of labelled examples. {HOW_TO_SAVE}")
    if data.startswith(ZIP):
        return read_labelled_rows(workbook_table(data, account, labelled=True), account)
    text = plain(decoded(data))
    limits.TEXT_ROWS.check(text.count("\n"), "The table")
    lines = text.split("\n")
    limits.DATA_ROW.check(max(map(len, lines)), "A row")
    return read_labelled_rows(find_table(lines, account, labelled=True), account)


def _named_parts(arrays: Arrays, account: Account) -> list[Part]:
    """Other arrays are never unpacked."""
    found = {name.lower(): array for name, array in arrays.items()}

    def first(names: tuple[str, ...]) -> NDArray[Any]:
        for name in filter(found.get, names):
            return found[name]()
        raise InputError(f"The file has no {names[0]}, only {quoted(', '.join(arrays))}. {HOW_TO_SAVE}")

    training = first(INPUT_NAMES), first(LABEL_NAMES)
    if "val_images" in found:
        account.notes.append("Its validation set is not used.")
    tests = [(found[x], found[y]) for x, y in TEST_NAMES if x in found and y in found]
    return [training, *((x(), y()) for x, y in tests[:1] if _uses_test_set(account))]


def _paired(arrays: list[NDArray[Any]]) -> list[Part]:
    """Files of one array each: images go with the labels of the same length."""
    parts = []
    for length in {len(array) for array in arrays}:
        pair = sorted((array for array in arrays if len(array) == length), key=np.size, reverse=True)
        if len(pair) != 2:
            shapes = " and ".join(shape_text(array.shape) for array in arrays)
            raise InputError(
                f"Give a file of images together with its file of labels. The files hold {shapes} values."
            )
        parts.append((pair[0], pair[1]))
    return parts


def _joined(parts: list[Part]) -> Part:
    if len(parts) == 1:
        return parts[0]
    if (
        len(
            {
                (x.shape[1:], y.shape[1:], len(x) - len(y), x.dtype.kind in "biuf", y.dtype.kind in "biuf")
                for x, y in parts
            }
        )
        > 1
    ):
        sizes = " and ".join(f"{shape_text(x.shape)} with {shape_text(y.shape)} labels" for x, y in parts)
        raise InputError(f"The training and the test set do not match: they are {sizes}. Pass split=False.")
    limits.DATA_CELLS.check(sum(x.size for x, _ in parts), "The data set")
    return np.concatenate([x for x, _ in parts]), np.concatenate([y for _, y in parts])


def _folded(inputs: NDArray[Any], account: Account) -> NDArray[Any]:
    """Rows of 784 values are 28×28 pictures. Other squares are offered."""
    cells, given = prod(inputs.shape[1:]), account.given.get("shape")
    side = isqrt(cells)
    if given in (None, "flat", f"{side}x{side}") and inputs.ndim == 2 and side > 1 and side**2 == cells:
        options = {"flat": f"A row of {cells}", f"{side}x{side}": f"{side}×{side}"}
        given = account.choose(
            "shape", "Each example is", options, f"{side}x{side}" if side == 28 else "flat"
        )
    if given in (None, "flat"):
        return inputs
    lengths = [int(n) for n in re.findall(r"\d{1,9}", given)] if isinstance(given, str) else given
    if prod(shape := whole_numbers(lengths, "shape", least=1)) != cells:
        raise InputError(f"Each example has {cells:,} values, which do not fill {given!r}. Change the shape.")
    account.notes.append(f"Folded each example into {shape_text(shape)}, row by row.")
    return inputs.reshape(len(inputs), *shape)


def _divisor(inputs: NDArray[Any], account: Account) -> int:
    """Small counts, such as 0 and 1, are no bytes of a picture."""
    if not account.given.get("scale") and not are_bytes(inputs):
        return 1
    if not account.choose("scale", "Divide by 255", YES_OR_NO, bool(inputs.max() > 16)):
        return 1
    account.notes.append("Divided the values by 255, to lie from 0 to 1.")
    return 255
