"""The paper page as Markdown, for the app and the offline course alike."""

from typing import ClassVar, NamedTuple

from lcnn_viz.core.notation import EVERYDAY, Notation
from lcnn_viz.core.words import anchor
from lcnn_viz.data import paper
from lcnn_viz.lessons.lesson import Lesson, markdown_table

KEEPS_ITS_OWN = "This page and its links keep the paper's notation: see [In PyTorch](#in-pytorch)."
IN_PYTORCH = [
    ("Counting", "from 1", "from 0"),
    ("Order", "down each column (column-major)", "across each row (row-major)"),
    ("Channels", "last: H×W×C", "first: C×H×W"),
    ("Cells 3, 4 and 5", "the run 3:5", "the slice 2:5"),
    *(("Word", *pair) for pair in EVERYDAY.items()),
]


class Paper(Lesson):
    slug: ClassVar = "paper"
    title: ClassVar = "The paper"
    lead: ClassVar = "Every statement in one plain sentence. Click its name to see it live."

    @classmethod
    def prose(cls) -> str:
        return "\n\n".join(each.text for section in SECTIONS for each in (section, *section.cards))

    @classmethod
    def text(cls, notation: Notation) -> str:
        """It reports the paper, so it keeps the paper's words and numbers, and so do its links."""
        parts = [f"# {cls.title}", f"{cls.lead} {notation.pick('', KEEPS_ITS_OWN)}", INTRODUCTION]
        for section in SECTIONS:
            parts += [
                f"## {section.title}\n\n{section.text}",
                *(f"### {c.title}\n\n{c.text}" for c in section.cards),
            ]
        return "\n\n".join(parts)


class Section(NamedTuple):
    """A heading with its text, and the cards that follow it."""

    title: str
    text: str = ""
    cards: tuple["Section", ...] = ()

    @property
    def anchor(self) -> str:
        return anchor(self.title)


def _card(correction: paper.Correction) -> Section:
    return Section(
        correction.place,
        f"**As printed.** {correction.printed}\n\n**We use.** {correction.right}\n\n"
        f"**For example.** {correction.example} [See it live]({correction.link})",
    )


def _row(statement: paper.Statement) -> tuple[str, str]:
    notes = "".join(
        f" *[Corrected\N{NO-BREAK SPACE}below.](#{_card(each).anchor})*" for each in statement.corrections
    )
    return f"**[{statement.name.replace(' ', chr(0xA0))}]({statement.link})**", statement.says + notes


SECTIONS = [
    *(
        Section(title, markdown_table(("Statement", "In plain words"), *map(_row, each)))
        for title, each in paper.SECTIONS.items()
    ),
    Section(
        "Notation",
        markdown_table(
            ("Symbol", "Meaning", "For example"), *((s.symbol, s.meaning, s.example) for s in paper.NOTATION)
        ),
    ),
    Section("In PyTorch", markdown_table(("What differs", "The paper", "PyTorch"), *IN_PYTORCH)),
    Section(
        "Corrections", paper.ON_CORRECTIONS, tuple(_card(c) for c in paper.CORRECTIONS if not c.in_article)
    ),
    Section(
        "The forward-pass article",
        paper.ON_THE_ARTICLE,
        tuple(_card(c) for c in paper.CORRECTIONS if c.in_article),
    ),
]

INTRODUCTION = (
    f"“{paper.CITATION.title}”. *{paper.CITATION.journal}* {paper.CITATION.details}. "
    f"[doi:{paper.CITATION.doi}]({paper.CITATION.url})\n\n"
    "Greek letters and other symbols are explained under [Notation](#notation).\n\n"
    + " · ".join(f"[{section.title}](#{section.anchor})" for section in SECTIONS[:-1])
)
