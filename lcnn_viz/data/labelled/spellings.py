"""Labels that differ only in how they were typed are one class."""

import unicodedata
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.data.readers.reading import YES_OR_NO, Account, quoted


def unified(labels: NDArray[Any], account: Account) -> NDArray[Any]:
    """Each takes its commonest spelling. Capitals set single letters apart, as in a set of handwriting.

    >>> unified(np.array(["tea", "TEA", "tea. ", "tea", "a", "A"]), Account()).tolist()
    ['tea', 'tea', 'tea', 'tea', 'a', 'A']
    """
    if labels.dtype.kind != "U":
        return labels
    words, which, counts = np.unique(labels, return_inverse=True, return_counts=True)
    alike: dict[str, list[int]] = defaultdict(list)
    for number in np.argsort(-counts, kind="stable"):
        alike[_plainest(words[number])].append(number)
    groups = [numbers for numbers in alike.values() if len(numbers) > 1]
    if not groups or not account.choose("merge", "Join labels that are spelt alike", YES_OR_NO, True):
        return labels
    spellings = ("/".join(words[numbers]) for numbers in groups)
    account.notes.append(f"Labels that are spelt alike are one class: {quoted(', '.join(spellings), 80)}.")
    for commonest, *others in groups:
        words[others] = words[commonest]
    return np.asarray(words[which])


def _plainest(word: str) -> str:
    word = " ".join(unicodedata.normalize("NFKC", word).split()).rstrip(".,;") or word
    visible = "".join(each for each in word if unicodedata.category(each) != "Cf")
    return visible.casefold() if len(visible) > 1 else visible
