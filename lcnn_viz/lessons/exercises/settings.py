"""Which exercises are set, and what the student has done with them."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self, cast

from lcnn_viz.core import limits
from lcnn_viz.exercises import LEVELS, TOPICS, Attempt, Verdict
from lcnn_viz.settings.fields import PAIRS, SEED, Spelling, choice, labelled, whole
from lcnn_viz.settings.group import Group, setting

ABOUT = {"generated": "Random settings", "setting": "My setting"}
LAST_QUESTION = 1_000_000_000


def _read_topics(text: str) -> tuple[str, ...]:
    """
    >>> _read_topics("sop, index;sop")
    ('index', 'sop')
    """
    named = {choice(*TOPICS).read(word) for word in text.replace(",", " ").replace(";", " ").split()}
    return tuple(name for name in TOPICS if name in named)


@dataclass(frozen=True, kw_only=True)
class Questions(Group):
    topics: tuple[str, ...] = setting(
        (), Spelling(_read_topics, ",".join)
    )  # None picked means the usual ones.
    level: int = setting(1, labelled(LEVELS), "Level")
    about: str = setting("generated", labelled(ABOUT), "Ask about")
    seed: int = setting(1, SEED, "Seed")
    questions: int = setting(0, whole(0, limits.QUESTIONS.most))  # 0 means endless.
    question: int = setting(1, whole(1, LAST_QUESTION))

    @property
    def last(self) -> int:
        return self.questions or LAST_QUESTION

    @property
    def number(self) -> int:
        """The question on show."""
        return min(self.question, self.last)


@dataclass(frozen=True)
class Record:
    """What the student has done with one question. Marking `text` gives the verdict's message again."""

    topic: str
    text: str = ""
    attempt: Attempt = Attempt()  # noqa: RUF009 (it is frozen)

    @classmethod
    def read(cls, line: str) -> Self | None:
        """None for a line that `write` did not make."""
        with suppress(ValueError, TypeError):
            match json.loads(line):
                case [str(topic), str(text), str() | None as kind, int(tries), bool(hinted), bool(solved)]:
                    verdict = Verdict(cast(Any, kind), "") if kind else None
                    return cls(topic, text, Attempt(verdict, tries, hinted, solved))
        return None

    def write(self) -> str:
        now = self.attempt
        return json.dumps(
            [self.topic, self.text, now.verdict and now.verdict.kind, now.wrong_tries, now.hinted, now.solved]
        )


@dataclass(frozen=True, kw_only=True)
class Answers(Group):
    """The browser keeps them for good, until the student asks it to forget."""

    records: tuple[tuple[str, str], ...] = setting((), PAIRS)  # By the quiz's name and the question's number.

    def all(self) -> dict[str, Record]:
        return {name: record for name, line in self.records if (record := Record.read(line))}

    def with_record(self, name: str, record: Record) -> Self:
        records = {**dict(self.records), name: record.write()}
        return replace(self, records=tuple(records.items())[-limits.KEPT_ANSWERS :])
