"""A guide and its steps. docs/guides.md describes the file."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from lcnn_viz.core.words import anchor
from lcnn_viz.lessons.guides.questions import Asked, read_question
from lcnn_viz.lessons.guides.slips import check_markdown, check_words
from lcnn_viz.lessons.guides.source import Line, Mistake, read_lines, sections
from lcnn_viz.lessons.guides.words import Reference, Renderer, pasted_link
from lcnn_viz.settings.group import Parameters
from lcnn_viz.settings.link import Link
from lcnn_viz.settings.pin import NAMED_KINDS

SELECTION = frozenset({*NAMED_KINDS, "at"})
SCENE = re.compile(r"\s*scene\s*:\s*(.*)", re.IGNORECASE)
QUESTION = re.compile(r"\s*question\s*:", re.IGNORECASE)


def is_guide(file: Path) -> bool:
    return file.suffix.lower() in (".md", ".markdown")


def amended(link: Link, *changes: Parameters) -> Link:
    """A selection replaces any other, and an empty value takes its parameter away.

    >>> amended(Link("windows", {"shape": "4,4", "cell": "1,1"}), {"window": "2,2"}, {"shape": ""}).query
    'window=2,2'
    """
    parameters = dict(link.parameters or {})
    for change in changes:
        replaced = SELECTION if SELECTION & change.keys() else ()
        kept = {name: text for name, text in parameters.items() if name not in (*replaced, *change)}
        parameters = kept | {name: text for name, text in change.items() if text}
    return Link(link.page, parameters)


class GuideStep(NamedTuple):
    title: str  # HTML, like the words.
    words: str
    link: Link
    line: Line  # Where the link is given.
    origin: int  # The step with the whole link that this one builds on; perhaps itself.
    varied: frozenset[str]  # The parameters that it changes in that link.
    phrases: list[Reference]
    references: list[Reference]  # Its links to other pages.
    question: Asked | None
    pictures: list[Path]

    def link_at(self, beat: int) -> Link:
        """A clicker goes through a step's beats: its scene, each phrase, and then the answer."""
        return amended(self.link, *(each.link.parameters or {} for each in self.phrases[:beat]))

    @property
    def beats(self) -> int:
        return 1 + len(self.phrases) + bool(self.question)


class Opening(NamedTuple):
    words: str
    references: list[Reference]
    pictures: list[Path]


@dataclass(frozen=True)
class Guide:
    """The steps are read when they are first needed."""

    file: Path

    @cached_property
    def slug(self) -> str:
        return anchor(
            unicodedata.normalize("NFKD", self.file.stem.casefold()).encode("ascii", "ignore").decode()
        )

    @cached_property
    def lines(self) -> list[Line]:
        return read_lines(self.file)

    @cached_property
    def digest(self) -> str:
        return sha256(str([line.text for line in self.lines]).encode()).hexdigest()[:8]

    @cached_property
    def title(self) -> str:
        first = next((line for line in self.lines if line.text.strip()), self.lines[0])
        if not re.match(r"# +\S", first.text):
            raise Mistake(first, 'Begin with the title, as in "# Strides".')
        return first.text[2:].strip()

    @cached_property
    def steps(self) -> list[GuideStep]:
        opening, *others = sections(self.lines)
        check_markdown(self.lines)
        check_words(opening[1:])
        if not others:
            raise Mistake(opening[0], 'There is no step. Begin each with a heading, as in "## One window".')
        steps: list[GuideStep] = []
        for heading, *lines in others:
            steps.append(_step(heading, lines, steps))
        return steps

    @property
    def files(self) -> dict[str, Path]:
        """Its own file and its pictures, by their paths within its folder."""
        pictures = [*self.opening.pictures, *(each for step in self.steps for each in step.pictures)]
        return {each.as_posix(): self.file.parent / each for each in (Path(self.file.name), *pictures)}

    @cached_property
    def opening(self) -> Opening:
        """The title and what stands before the first step, with the links in it."""
        words = Renderer()
        html = words.block(sections(self.lines)[0])
        if words.phrases:
            raise Mistake(words.phrases[0].line, "A phrase needs a scene. Move it into a step.")
        return Opening(html, words.references, words.pictures)


def _step(heading: Line, lines: list[Line], before: list[GuideStep]) -> GuideStep:
    scenes = [line for line in lines if line.matches(SCENE)]
    if len(scenes) > 1:
        raise Mistake(scenes[1], 'A step has one scene. Begin another step with "## " and its title.')
    line = scenes[0] if scenes else heading
    address = SCENE.sub(r"\1", line.text).strip() if scenes else "?"
    link, origin, varied = pasted_link(address), len(before), frozenset[str]()
    if address.startswith("?"):
        if not before:
            raise Mistake(line, 'The first step needs a whole link, as in "Scene: windows?shape=6,7".')
        changes, last = link.parameters or {}, before[-1]
        link, origin, varied = amended(last.link, changes), last.origin, frozenset(changes)
    elif not address:
        raise Mistake(line, 'Paste a link after "Scene:", on the same line.')

    lines = [each._replace(text="") if each in scenes else each for each in lines]
    asks = next((n for n, each in enumerate(lines) if each.matches(QUESTION)), len(lines))
    check_words(lines[:asks])
    words = Renderer()
    title, html = words.inline(heading, heading.text[3:].strip()), words.block(lines[:asks])
    question = read_question(lines[asks:], words) if asks < len(lines) else None
    return GuideStep(
        title, html, link, line, origin, varied, words.phrases, words.references, question, words.pictures
    )
