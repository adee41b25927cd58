"""A lesson: a scene for any settings, with its switches, examples and prose."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from lcnn_viz.lessons.contents import TITLES
from lcnn_viz.paths import PACKAGE
from lcnn_viz.player import Scene
from lcnn_viz.settings import Settings


def markdown_table(heading: Sequence[object], *rows: Sequence[object]) -> str:
    """
    >>> print(markdown_table(("Axis", "Size"), (1, 6)))
    | Axis | Size |
    | --- | --- |
    | 1 | 6 |
    """
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (heading, ["---"] * len(heading), *rows))


def prose_sections(markdown: str) -> list[str]:
    """What comes before the first "###" heading, which may be nothing, then each heading with its text."""
    return re.split(r"^(?=### )", markdown, flags=re.MULTILINE)


class Switch(NamedTuple):
    """A choice of view, shown above the scene. `options` maps the setting's values to their labels."""

    setting: str
    label: str
    options: Mapping[Any, str]


@dataclass(frozen=True, eq=False)
class Lesson:
    slug: str
    lead: str  # One sentence under the title.
    build: Callable[[Settings], Scene]
    groups: tuple[str, ...] = ("convolution",)  # The settings that its links spell out.
    switches: tuple[Switch, ...] = ()
    examples: Mapping[str, str] = field(default_factory=dict)  # A name, and its link's query.
    notes: Callable[[Settings], str] | None = None  # Markdown on these very numbers. Never users' text.
    reads_pin: bool = False  # Whether a pin brings detail that is too large to send in advance.

    @property
    def title(self) -> str:
        return TITLES[self.slug]

    @cached_property
    def prose(self) -> str:
        return (PACKAGE / "lessons" / (self.slug or "start") / "prose.md").read_text(encoding="utf-8")
