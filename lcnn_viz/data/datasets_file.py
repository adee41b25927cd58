"""A labelled data set, from files as courses hand them out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.data.examples import DataSet, data_set
from lcnn_viz.data.labelled import cifar
from lcnn_viz.data.labelled.class_folders import has_class_folders, read_class_folders
from lcnn_viz.data.labelled.layout import laid_out
from lcnn_viz.data.labelled.parts import (
    Subset,
    joined,
    share_that_fits,
    training_and_test,
    uses_test_set,
)
from lcnn_viz.data.labelled.spellings import unified
from lcnn_viz.data.readers.archives import ZIP, File, contents
from lcnn_viz.data.readers.arrays import Arrays, arrays_in
from lcnn_viz.data.readers.folders import FolderFile, archive_members, folder_members, role_of
from lcnn_viz.data.readers.foreign import refuse_foreign
from lcnn_viz.data.readers.labelled_rows import are_bytes, read_labelled_rows
from lcnn_viz.data.readers.pictures import PICTURE
from lcnn_viz.data.readers.reading import YES_OR_NO, Account, Options, accounting, quoted
from lcnn_viz.data.readers.tables import find_table
from lcnn_viz.data.readers.text import decoded, plain
from lcnn_viz.data.readers.workbooks import workbook_table

Named = tuple[str, bytes]  # A file's name, which may be empty, and its contents.

INPUT_NAMES = ("inputs", "x", "images", "data", "x_train", "train_images", "arr_0")
LABEL_NAMES = ("labels", "y", "targets", "target", "y_train", "train_labels", "arr_1")
TEST_NAMES = (("x_test", "y_test"), ("test_images", "test_labels"))  # Keras's, and MedMNIST's.
HOW_TO_SAVE = (
    "Use a folder of pictures for each class, a table with a label in each row, "
    'or numpy.savez("data.npz", inputs=…, labels=…).'
)
NO_DATA = re.compile(r"(readme|licen[cs]e|sample.?submission).*|.*\.(html?|md|pdf|py|ipynb|png|jpe?g)", re.I)


class DataOptions(Options, total=False):
    label: str | None  # The column of a table that holds the labels: "first" or "last".
    shape: str | Shape | None  # What a row of values is folded into: (28, 28), "28x28" or "flat".
    channels: str | None  # "first" moves an example's channels to its end; "stored" leaves it as it is.
    side: int | str | None  # What a folder's pictures are brought to: a square's side, "100x200" or "stored".
    skip: bool | None  # Whether a folder's pictures that cannot be used are left out.
    scale: bool | None  # Whether bytes are divided by 255.
    split: bool | None  # Whether the files' own test set is what is held out.
    test: int | None  # Which of two sets that is: 1 or 2, in the order given.
    merge: bool | None  # Whether labels that differ only in capitals, spaces or Unicode form are one class.
    zero: bool | None  # Whether the label 10 stands for the digit 0, as in SVHN.
    sample: bool | None  # Whether a data set past the limit is cut down to a sample.


# An .npz as `data_set` takes it.
AS_STORED: DataOptions = {
    "shape": "flat",
    "channels": "stored",
    "scale": False,
    "split": False,
    "merge": False,
}


def read_data_set(files: File | Sequence[File | Named], **options: Unpack[DataOptions]) -> DataSet:
    """From a file or a folder, or several in any order: images and labels, or a training and a test set.

    Each is a path, bytes, or a pair of a name and bytes.

    >>> read_data_set(b"0,255,cat\\n9,200,cat\\n255,0,dog\\n200,9,dog").notes
    ('The labels are the last column.', 'Divided the values by 255, to lie from 0 to 1.')
    """
    with accounting(DataOptions, options) as account:
        given = [files] if isinstance(files, bytes | str | PathLike) else files
        parts = _within_the_limit(training_and_test(_parts(given, account), account), account)
        inputs, labels, _, names = joined(parts)
        inputs = laid_out(inputs, account)
        held_out = len(inputs) - len(parts[0].inputs)
        data = data_set(inputs, unified(labels, account), held_out=held_out, names=names)
        _note_lone_examples(data, account)
        divisor = _divisor(inputs, account)
        training, held = (replace(part, divisor=divisor) for part in (data.training, data.held_out))
        return DataSet(data.classes, training, held, *account.closed())


def _parts(given: Sequence[File | Named], account: Account) -> list[Subset]:
    limits.DATA_FILES.check(len(given), "The data set")
    parts: list[Subset] = []
    files: list[Named] = []
    for each in given:
        name, file = (
            each if isinstance(each, tuple) else ("" if isinstance(each, bytes) else Path(each).name, each)
        )
        if not isinstance(file, bytes) and Path(file).is_dir():
            members = folder_members(Path(file))
        else:
            refuse_foreign(data := contents(file, limits.DATA_BYTES))
            if (packed := archive_members(data)) is None:
                files.append((name, data))
                continue
            members = packed
        if has_class_folders(members):
            parts += [part._replace(name=part.name or name) for part in read_class_folders(members, account)]
        else:
            files += _data_files(members, name if len(given) > 1 else "", account)
    return parts + _parts_of_files(files, account)


def _data_files(members: list[FolderFile], folder: str, account: Account) -> Iterator[Named]:
    used = [each for each in members if not NO_DATA.fullmatch(each.path[-1])]
    if not used:
        raise InputError(f"The folder has no classes' folders, and no file of examples. {HOW_TO_SAVE}")
    limits.DATA_FILES.check(len(used), "The folder, which has no pictures in classes' folders,")
    if len(used) < len(members):
        account.notes.append(f"Skipped {quoted(', '.join(m.path[-1] for m in members if m not in used))}.")
    total = 0
    for member in used:
        name = member.path[-1] if role_of(member.path[-1]) else "/".join(filter(None, (folder, member.name)))
        with _naming(name):
            refuse_foreign(data := contents(member.read(), limits.DATA_BYTES))
        limits.DATA_BYTES.check(total := total + len(data), "The folder")
        yield name, data


def _parts_of_files(files: list[Named], account: Account) -> list[Subset]:
    parts = [batch for name, data in files if (batch := cifar.read_batch(data, name))]
    if parts:
        return _with_class_names(parts, [file for file in files if not cifar.read_batch(file[1], "")])
    loose = []
    for name, data in files:
        with _naming(name if len(files) > 1 else ""):
            if "" in (arrays := arrays_in(data, limits.DATA_CELLS, limits.DATA_BYTES)):
                loose.append((name, arrays[""]()))
            else:
                parts += _named_parts(arrays, name, account) if arrays else [_table_part(data, name, account)]
    return parts + _paired(loose)


@contextmanager
def _naming(file: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{quoted(file)}: {error}" if file else str(error)) from None


def _with_class_names(batches: list[Subset], others: list[Named]) -> list[Subset]:
    """Of CIFAR-100's two lists of names, the longer is for the fine labels."""
    lists = [cifar.class_names(data) or [] for _, data in others]
    if not lists:
        return batches
    if not all(lists) or len(names := max(lists, key=len)) <= max(each.labels.max() for each in batches):
        name = others[min(range(len(lists)), key=lambda n: len(lists[n]))][0]
        raise InputError(
            f"{quoted(name or 'A file')} is no whole batch of CIFAR, nor the names of its classes."
        )
    return [each._replace(labels=np.array(names)[each.labels]) for each in batches]


def _table_part(data: bytes, name: str, account: Account) -> Subset:
    if PICTURE.match(data):
        raise InputError(f"The file is one picture, not a set of labelled examples. {HOW_TO_SAVE}")
    if data.startswith(ZIP):
        return Subset(*read_labelled_rows(workbook_table(data, account, labelled=True), account), name)
    text = plain(decoded(data))
    limits.TEXT_ROWS.check(text.count("\n"), "The table")
    lines = text.split("\n")
    limits.DATA_ROW.check(max(map(len, lines)), "A row")
    return Subset(*read_labelled_rows(find_table(lines, account, labelled=True), account), name)


def _named_parts(arrays: Arrays, file: str, account: Account) -> list[Subset]:
    """Other arrays are never unpacked."""
    found = {name.lower(): array for name, array in arrays.items()}

    def first(names: tuple[str, ...]) -> NDArray[Any]:
        for name in filter(found.get, names):
            return found[name]()
        raise InputError(f"The file has no {names[0]}, only {quoted(', '.join(arrays))}. {HOW_TO_SAVE}")

    training = _examples_first(Subset(first(INPUT_NAMES), first(LABEL_NAMES), file), account)
    if "val_images" in found:
        account.notes.append("Its validation set is not used.")
    for x, y in TEST_NAMES:
        if x in found and y in found and uses_test_set(account):
            test = _examples_first(Subset(found[x](), found[y](), x), account)
            return [training._replace(name=x.replace("test", "train")), test]
    return [training]


def _examples_first(part: Subset, account: Account) -> Subset:
    """MATLAB's custom is to have them along the last axis. SVHN does, and labels the digit 0 as 10."""
    inputs, labels, name, _ = part
    is_svhn = inputs.shape[:-1] == (32, 32, 3)
    if labels.size != inputs.shape[-1] or (len(inputs) == len(labels) and not is_svhn):
        return part
    account.notes.append("The examples lie along the last axis.")
    labels = labels.ravel()
    is_digits = is_svhn and labels.dtype.kind in "iuf" and labels.min() >= 1 and labels.max() == 10
    if is_digits and account.choose("zero", "The label 10 is the digit 0", YES_OR_NO, True):
        account.notes.append("The label 10 is the digit 0, as in SVHN.")
        labels = labels % 10
    return Subset(np.moveaxis(inputs, -1, 0), labels, name)


def _paired(arrays: list[tuple[str, NDArray[Any]]]) -> list[Subset]:
    """Files of one array each: images go with the labels of the same length, and if named, the same role."""
    has_roles = all(role_of(name) for name, _ in arrays)
    pairs = defaultdict(list)
    for name, array in arrays:
        pairs[len(array), has_roles and role_of(name)].append((name, array))
    parts = []
    for pair in pairs.values():
        if len(pair) != 2:
            shapes = " and ".join(shape_text(array.shape) for _, array in arrays)
            raise InputError(
                f"Give a file of images together with its file of labels. The files hold {shapes} values."
            )
        (name, inputs), (_, labels) = sorted(pair, key=lambda each: each[1].size, reverse=True)
        parts.append(Subset(inputs, labels, name))
    return parts


def _within_the_limit(parts: list[Subset], account: Account) -> list[Subset]:
    share = share_that_fits(sum(each.inputs.size for each in parts), account)
    if share == 1 or any(len(x) != len(y) for x, y, *_ in parts):  # data_set refuses those.
        return parts
    return [each.sample(share) for each in parts]


def _note_lone_examples(data: DataSet, account: Account) -> None:
    counts = np.bincount(np.concatenate([data.training.labels, data.held_out.labels]))
    if lone := [name for name, count in zip(data.classes, counts, strict=True) if count == 1]:
        account.notes.append(f"A class with only one example may be a slip: {quoted(', '.join(lone))}.")


def _divisor(inputs: NDArray[Any], account: Account) -> int:
    """Small counts, such as 0 and 1, are no bytes of a picture."""
    if not account.given.get("scale") and not are_bytes(inputs):
        return 1
    if not account.choose("scale", "Divide by 255", YES_OR_NO, bool(inputs.max() > 16)):
        return 1
    account.notes.append("Divided the values by 255, to lie from 0 to 1.")
    return 255
