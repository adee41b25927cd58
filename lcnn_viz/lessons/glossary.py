"""The one glossary. Wherever a page has one of its terms, visit/web/glossary.js offers the definition."""

from pathlib import Path
from typing import NamedTuple

from lcnn_viz.data import paper

EXAMPLES = ("Example 1", "Example 2", "Example 3")


class Entry(NamedTuple):
    names: list[str]
    definition: str


def terms() -> list[Entry]:
    """
    >>> Entry(["filter", "kernel"], "A small grid of weights that slides over the input.") in terms()
    True
    """
    lines = Path(__file__).with_suffix(".md").read_text(encoding="utf-8").splitlines()
    entries = (line.removeprefix("- ").split(": ", 1) for line in lines if line.startswith("- "))
    return [Entry(names.split(", "), definition) for names, definition in entries]


def statements() -> list[Entry]:
    """The paper's, such as "Lemma 2". A data set has an "example 1" too, so its examples are left out."""
    every = (each for section in paper.SECTIONS.values() for each in section)
    return [Entry([each.name], f"From the paper. {each.says}") for each in every if each.name not in EXAMPLES]
