"""Which exercises are set, and what the student has done with them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self, cast

from lcnn_viz.core import limits
from lcnn_viz.exercises import LEVELS, TOPICS, Attempt, Question, Verdict, mark
from lcnn_viz.exercises.marking import says_the_same
from lcnn_viz.settings.fields import PAIRS, SEED, Spelling, choice, labelled, whole
from lcnn_viz.settings.group import Group, setting

ABOUT = {"generated": "Random settings", "setting": "My setting"}
LAST_QUESTION = 1_000_000_000
PRACTICE = " practice"  # Ends the key of a record that is no homework's.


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
    questions: int = setting(0, whole(0, limits.QUESTIONS.most))  # 0 means endless; else it is homework.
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
    misses: tuple[str, ...] = ()  # The wrong answers that cost a try.
    repeats: int = 0  # How many of the latest answers were one of those again.

    def answered(self, question: Question, text: str) -> Self:
        verdict = mark(question, text)
        if verdict.kind == "wrong" and any(says_the_same(question, text, each) for each in self.misses):
            attempt = replace(self.attempt, verdict=verdict)
            return replace(self, text=text, attempt=attempt, repeats=self.repeats + 1)
        misses = (*self.misses, text) if verdict.kind == "wrong" else self.misses
        return replace(self, text=text, attempt=self.attempt.after(verdict), misses=misses, repeats=0)

    def with_attempt(self, **changes: Any) -> Self:
        """Once a question is solved, its outcome stands."""
        return self if self.attempt.solved else replace(self, attempt=replace(self.attempt, **changes))

    @classmethod
    def read(cls, line: str) -> Self | None:
        """None for a line that `write` did not make."""
        with suppress(ValueError, TypeError):
            match json.loads(line):
                case [str(topic), str(text), str() | None as kind, list(misses), int(repeats), *flags]:
                    verdict = Verdict(cast(Any, kind), "") if kind else None
                    attempt = Attempt(verdict, len(misses), *map(bool, flags))
                    return (
                        cls(topic, text, attempt, tuple(map(str, misses)), repeats)
                        if topic in TOPICS
                        else None
                    )
        return None

    def write(self) -> str:
        now = self.attempt
        kind = now.verdict and now.verdict.kind
        return json.dumps(
            [self.topic, self.text, kind, self.misses, self.repeats, now.hinted, now.solved, now.seen]
        )


@dataclass(frozen=True, kw_only=True)
class Answers(Group):
    """The browser keeps them for good, until the student asks it to forget."""

    records: tuple[tuple[str, str], ...] = setting((), PAIRS)  # By the quiz's name and the question's number.

    def all(self) -> dict[str, Record]:
        return {name: record for name, line in self.records if (record := Record.read(line))}

    def tried(self) -> list[Record]:
        """Each question once: as it was practised, or else as homework."""
        records = self.all()
        return [
            each for key, each in records.items() if each.attempt.counts and key + PRACTICE not in records
        ]

    def with_records(self, new: Mapping[str, Record]) -> Self:
        records = dict(self.records) | {name: record.write() for name, record in new.items()}
        return replace(self, records=tuple(records.items())[-limits.KEPT_ANSWERS :])
