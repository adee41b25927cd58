"""What the overview's columns are called: by the model's own names, wherever it has any."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lcnn_viz.lessons.explore.folding import Column, Path, column_ends
from lcnn_viz.lessons.explore.stages import Stages
from lcnn_viz.nn.explaining import Role

LONGEST = 13


class Heading(NamedTuple):
    title: str
    extent: str = ""  # Which layers it stands for, if the title does not tell.
    followers: str = ""


def headings(stages: Stages, columns: Sequence[Column]) -> list[Heading]:
    """A name that several modules have in them comes with its module's."""
    found = [_heading(stages, column) for column in columns]
    counts = Counter(each.title for each in found)
    for n, (heading, column) in enumerate(zip(found, columns, strict=True)):
        module = column_ends(stages, column)[0][:-1]
        if counts[heading.title] > 1 and module and not heading.extent and not column.block:
            found[n] = heading._replace(extent=f"in {_short(module)}")
    return found


def _heading(stages: Stages, column: Column) -> Heading:
    first, last = (_without(column.block, end) for end in column_ends(stages, column))
    if len(column.steps) == 1:
        closing, maker = stages.layer(column.stage), column.steps[0].maker
        followers = f"+ {closing.title}" if closing.role is Role.ACTIVATION and maker != column.stage else ""
        if first and not first[-1].isdecimal():
            return Heading(_clipped(first[-1]), "", followers)
        place = f" [{first[-1]}]" if first else ""  # In a Sequential.
        return Heading(_clipped(stages.layer(maker).short_title) + place, "", followers)
    if not first or not last:
        return Heading(f"layers {column.layers[0]}–{column.stage}")
    if first == last:
        return Heading(_short(first))
    if first[:-1] == last[:-1] and first[-1].isdecimal() and last[-1].isdecimal():
        return Heading(_short((*first[:-1], first[-1]), f"–{last[-1]}"))
    return Heading(_short(last), f"from {_short(first)}")


def _without(block: Path, path: Path) -> Path:
    """An opened block's frame has its name."""
    return path[len(block) :] or path


def _short(path: Path, more: str = "") -> str:
    """From the last part that is no number.

    >>> _short(("features", "denseblock1")), _short(("layer2", "1"), "–3"), _short(("4",))
    ('denseblock1', 'layer2.1–3', '[4]')
    """
    named = [n for n, part in enumerate(path) if not part.isdecimal()]
    if not named:
        return f"[{'.'.join(path)}{more}]"
    name, *numbers = path[named[-1] :]
    ending = "".join(f".{number}" for number in numbers) + more
    return _clipped(name, max(LONGEST + 1 - len(ending), 4)) + ending


def _clipped(name: str, most: int = LONGEST) -> str:
    """The end of a name often has its number."""
    return name if len(name) <= most else f"{name[: most - 3]}…{name[-2:]}"
