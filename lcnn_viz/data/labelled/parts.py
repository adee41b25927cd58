"""Which examples are for training, and which are held out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Ints
from lcnn_viz.core.checks import seeded
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.data.readers.folders import role_of
from lcnn_viz.data.readers.reading import YES_OR_NO, Account, quoted


class Subset(NamedTuple):
    inputs: NDArray[Any]
    labels: NDArray[Any]
    name: str = ""  # Of its file or folder.
    files: tuple[str, ...] = ()  # Each example's own, if it has one.

    def sample(self, share: float) -> "Subset":
        some = sample_of(len(self.inputs), share)
        files = tuple(self.files[n] for n in some) if self.files else ()
        return Subset(self.inputs[some], self.labels[some], self.name, files)


def training_and_test(parts: Sequence[Subset], account: Account) -> list[Subset]:
    """The training set, then any test set. Their names say which is which; if not, the larger trains."""
    sets = list(parts)
    if len(batches := [each for each in sets if role_of(each.name) == "training"]) > 1:
        whole = joined(batches)._replace(name=", ".join(each.name for each in batches))
        sets = [whole, *(each for each in sets if role_of(each.name) != "training")]
    if len(sets) == 3 and len(rest := [each for each in sets if role_of(each.name) != "validation"]) == 2:
        account.notes.append("Its validation set is not used.")
        sets = rest
    if len(sets) not in (1, 2):
        raise InputError(f"There are {len(sets)} sets of examples. Give one, or a training and a test set.")
    if len(sets) == 1:
        return sets
    names = [quoted(each.name) if each.name else f"the {len(each.inputs):,} examples" for each in sets]
    order = ["training", None, "validation", "test"]
    first, second = (order.index(role_of(each.name)) for each in sets)
    likeliest = 1 if (first, -len(sets[0].inputs)) > (second, -len(sets[1].inputs)) else 2
    test = account.choose("test", "The test set is", dict(enumerate(names, 1)), likeliest) - 1
    if not uses_test_set(account):
        account.notes.append(f"Left out {names[test]}.")
        return [sets[1 - test]]
    reason = "as chosen" if test + 1 != likeliest else "by its name" if first != second else "as the smaller"
    account.notes.extend([f"Training uses {names[1 - test]}.", f"The test set is {names[test]}, {reason}."])
    return [sets[1 - test], sets[test]]


def uses_test_set(account: Account) -> bool:
    options = {True: "Its own test set", False: "A fifth of the training set"}
    return bool(account.choose("split", "Held out", options, True))


def joined(parts: Sequence[Subset]) -> Subset:
    if len(parts) == 1:
        return parts[0]
    forms = {
        (x.shape[1:], y.shape[1:], len(x) - len(y), x.dtype.kind in "biuf", y.dtype.kind in "biuf")
        for x, y, *_ in parts
    }
    if len(forms) > 1:
        sizes = " and ".join(f"{shape_text(x.shape)} with {shape_text(y.shape)} labels" for x, y, *_ in parts)
        raise InputError(f"The training and the test set do not match: they are {sizes}. Pass split=False.")
    limits.DATA_BYTES.check(sum(each.inputs.nbytes for each in parts), "The data set")
    inputs, labels, _, files = zip(*parts, strict=True)
    return Subset(np.concatenate(inputs), np.concatenate(labels), files=sum(files, ()) if all(files) else ())


def share_that_fits(cells: int, account: Account) -> float:
    """Of the examples. Past the limit, all of CIFAR for one, a sample can stand for the whole."""
    if cells <= (most := limits.DATA_CELLS.allowed):
        return 1
    doubt = f"The data set has {cells:,} cells, but the limit is {most:,}."
    if not account.choose("sample", "Use a sample that fits", YES_OR_NO, True, doubt):
        limits.DATA_CELLS.check(cells, "The data set")
    return most / cells


def sample_of(count: int, share: float) -> Ints:
    """The same one each time, in order."""
    return np.sort(seeded(0).permutation(count)[: int(count * share)])
