"""Labelled examples, split into those to learn from and those held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Shape, first_cell
from lcnn_viz.core.checks import seeded
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.data.readers.reading import Choice, Preview, quoted

HELD_OUT_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Examples:
    """`vectors` has one row per example, vec(T), in its own number type. Labels count classes from 0."""

    shape: Shape
    vectors: NDArray[Any]
    labels: Ints
    divisor: int = 1  # 255 scales bytes to 0..1 as they are used, in an eighth of the memory.
    names: tuple[str, ...] = ()  # If each was a file, its path in the folder. Never show it as markup.

    def __len__(self) -> int:
        return len(self.labels)

    def only(self, examples: Ints) -> Self:
        names = tuple(self.names[n] for n in examples) if self.names else ()
        return replace(self, vectors=self.vectors[examples], labels=self.labels[examples], names=names)

    def tensor(self, example: int) -> Floats:
        return self.neurons(slice(example, example + 1 or None)).reshape(self.shape, order="F")

    def neurons(self, examples: Ints | slice) -> Floats:
        """Input neurons, one column per example."""
        neurons = self.vectors[examples].T.astype(np.float64, order="C")
        return neurons if self.divisor == 1 else neurons / self.divisor


@dataclass(frozen=True, eq=False)
class DataSet:
    classes: tuple[str, ...]
    training: Examples
    held_out: Examples
    notes: tuple[str, ...] = ()
    choices: tuple[Choice, ...] = ()
    preview: Preview | None = None

    @property
    def shape(self) -> Shape:
        return self.training.shape

    @property
    def is_colour(self) -> bool:
        """Whether its examples are pictures, H×W×3."""
        return self.shape[2:] == (3,)

    @property
    def as_read(self) -> str:
        """Plain text. It may quote the file, so never show it as markup."""
        total = len(self.training) + len(self.held_out)
        classes = f"{len(self.classes)} classes, {quoted(', '.join(self.classes))}"
        read = f"Read {total:,} examples of {shape_text(self.shape)} values, in {classes}."
        return " ".join([read, *self.notes])

    @property
    def summary(self) -> str:
        """`as_read`, and how the examples are split for training."""
        return f"{self.as_read} Held out {len(self.held_out):,}, leaving {len(self.training):,} to train on."


def data_set(
    inputs: ArrayLike,
    labels: ArrayLike,
    classes: Sequence[str] | None = None,
    seed: int = 0,
    *,
    held_out: int = 0,
    names: Sequence[str] = (),
) -> DataSet:
    """Examples lie along the first axis of `inputs`. A fifth of each class, chosen by `seed`, is held out.

    Labels are whole numbers, words, or one-hot rows. `classes` renames them, in their sorted order.
    With `held_out`, that many examples at the end are held out instead: a test set of their own.
    `names` has one for each example, such as its file's.

    >>> data = data_set(np.zeros((10, 3)), ["cat", "dog"] * 5)
    >>> data.classes, data.shape, len(data.training), len(data.held_out)
    (('cat', 'dog'), (3,), 8, 2)
    """
    tensors = _checked_inputs(inputs)
    found, numbers = _numbered(
        _array(labels, "The labels differ in shape. Give one label per example."), len(tensors)
    )
    if classes is not None and len(classes) != len(found):
        raise InputError(f"The labels have {len(found)} classes, but {len(classes)} are named. Name each.")
    if len(names) not in (0, len(tensors)):
        raise InputError(f"There are {len(tensors):,} examples, but {len(names):,} are named. Name each.")
    if not 0 <= held_out < len(tensors):
        raise InputError(
            f"{held_out:,} of {len(tensors):,} examples cannot be held out. Leave some to train on."
        )
    parts = np.split(np.arange(len(tensors)), [-held_out]) if held_out else _split(numbers, seed)
    axes_reversed = tensors.transpose(0, *range(tensors.ndim - 1, 0, -1))
    training, held = (
        Examples(
            tensors.shape[1:],
            axes_reversed[part].reshape(len(part), -1),
            numbers[part],
            names=tuple(str(names[n]) for n in part) if len(names) else (),
        )
        for part in parts
    )
    return DataSet(tuple(found if classes is None else map(str, classes)), training, held)


def _split(labels: Ints, seed: int) -> list[Ints]:
    """The examples to train on, and those held out."""
    order = seeded(seed).permutation(len(labels))
    held = np.zeros(len(order), bool)
    for number in range(labels.max() + 1):
        members = np.flatnonzero(labels[order] == number)
        held[members[: max(round(len(members) * HELD_OUT_SHARE), len(members) > 1)]] = True
    if not held.any():
        raise InputError("Every example has a label of its own, so none can be held out. Add more of each.")
    return [order[~held], order[held]]


def _array(values: ArrayLike, if_ragged: str) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(if_ragged) from None


def _checked_inputs(inputs: ArrayLike) -> NDArray[Any]:
    tensors = _array(inputs, "The inputs differ in shape. Crop or pad them to one shape.")
    if tensors.dtype.kind not in "biuf":
        raise InputError(f"The inputs are of type {tensors.dtype}. Give real numbers.")
    if tensors.ndim < 2 or not tensors.size:
        raise InputError(
            f"The inputs are {shape_text(tensors.shape) or 'one number'}. "
            "Put the examples along the first axis, and their cells along the others."
        )
    limits.RANK.check(tensors.ndim - 1, "Each example")
    limits.DATA_CELLS.check(tensors.size, "The data set")
    if not (finite := np.isfinite(tensors)).all():
        example = int(finite.reshape(len(finite), -1).all(axis=1).argmin())
        raise InputError(
            f"Example {example + 1} has {tensors[example][~finite[example]][0]} at cell "
            f"{first_cell(~finite[example])}. Every value must be finite."
        )
    return tensors


def _numbered(labels: NDArray[Any], examples: int) -> tuple[list[str], Ints]:
    """The classes' names, and each example's class."""
    if labels.shape == (examples, 1):
        labels = labels[:, 0]
    if labels.dtype.kind in "OT":  # As pandas holds words.
        given = labels.ravel().tolist()
        if gaps := [i for i, label in enumerate(given, 1) if not isinstance(label, str | int | np.integer)]:
            raise InputError(f"Label {gaps[0]} is {given[gaps[0] - 1]}. Use whole numbers or words.")
        labels = np.array(given).reshape(labels.shape)
    numeric = labels.dtype.kind in "biuf"
    if numeric and labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
        labels = labels.argmax(axis=1)
    if labels.shape != (examples,):
        raise InputError(
            f"There are {counted(examples, 'example')}, but the labels are "
            f"{shape_text(labels.shape) or 'one value'}. Give one label per example."
        )
    if labels.dtype.kind == "f":
        if (odd := ~(np.abs(labels) < 2.0**53) | (labels != np.round(labels))).any():
            raise InputError(f"Label {odd.argmax() + 1} is {labels[odd][0]}. Use whole numbers or words.")
        labels = labels.astype(np.int64)
    elif not numeric and labels.dtype.kind not in "US":
        raise InputError(f"The labels are of type {labels.dtype}. Use whole numbers or words.")
    found, numbers = np.unique(labels, return_inverse=True)
    limits.CLASSES.check(len(found), "The data set")
    if len(found) < 2:
        raise InputError("All the labels are the same. Give examples of at least two classes.")
    return [n.decode(errors="replace") if isinstance(n, bytes) else str(n) for n in found.tolist()], numbers
