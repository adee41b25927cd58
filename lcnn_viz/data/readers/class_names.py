"""Class names, as people keep them: a line each, a list with commas, or Python's or JSON's brackets."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from lcnn_viz.core.errors import InputError

LONGEST_TEXT = 200_000
NUMBERED = re.compile(r"(\d+)[\s:,.]+(\S.*)")
HOW = "Give one name on each line, names with commas, or a list such as ['cat', 'dog']."


def read_class_names(text: str) -> tuple[str, ...]:
    """No name has a comma or a line break in it, so a link can list them.

    >>> read_class_names("cat, dog") == read_class_names("classes = ('cat', 'dog')") == ("cat", "dog")
    True
    >>> read_class_names('{"id2label": {"1": "dog", "0": "cat, tabby"}}')
    ('cat / tabby', 'dog')
    >>> read_class_names(ascii(["cat " + chr(0xD83D)]))
    ('cat ?',)
    """
    if len(text) > LONGEST_TEXT:
        raise InputError(f"That is too long for a list of class names. {HOW}")
    text = re.sub(r"^\w+\s*=\s*", "", text.strip())
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if text.startswith(("[", "(", "{")):
        names = _listed(_literal(text))
    elif len(lines) > 1:
        names = _without_numbers([line.removesuffix(",") for line in lines])
    else:
        names = [each for each in text.split(",") if each.strip()]
    names = [str(name).encode(errors="replace").decode() for name in names]  # An escape may be half an emoji.
    cleaned = tuple(" ".join(name.strip().strip("'\"").replace(",", " / ").split()) for name in names)
    if not all(cleaned):
        raise InputError(f"Name {cleaned.index('') + 1} is empty. {HOW}")
    return cleaned


def _literal(text: str) -> Any:
    """It is parsed, and never run."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    raise InputError(f"The names in these brackets could not be read. {HOW}")


def _listed(found: Any) -> list[Any]:
    """A mapping may go from numbers to names, as on the Hugging Face hub, or back, as `class_to_idx` does."""
    if isinstance(found, dict):
        found = found.get("id2label", found)
    if isinstance(found, dict):
        is_reversed = all(isinstance(each, int) for each in found.values())
        by_number = {str(b if is_reversed else a): a if is_reversed else b for a, b in found.items()}
        if by_number.keys() != set(map(str, range(len(found)))):
            raise InputError(
                f"These {len(found):,} names are not numbered from 0 to {len(found) - 1:,}. {HOW}"
            )
        found = [by_number[str(number)] for number in range(len(found))]
    if not isinstance(found, list | tuple):
        raise InputError(f"That is no list of names. {HOW}")
    # Keras pairs each name with an identifier.
    return [each[-1] if isinstance(each, list | tuple) and each else each for each in found]


def _without_numbers(lines: list[str]) -> list[str]:
    """Lines that count themselves, from 0 or from 1, lose their numbers."""
    matches = [match for line in lines if (match := NUMBERED.fullmatch(line))]
    counts = [[str(first + n) for n in range(len(lines))] for first in (0, 1)]
    return [match[2] for match in matches] if [match[1] for match in matches] in counts else lines
