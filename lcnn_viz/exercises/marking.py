"""Reading an answer in any ordinary spelling, and marking it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import Literal

from lcnn_viz.core.limits import RANK
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.exercises.question import Form, Question

TIDYING = [(r"[−–—‐]", "-"), (r"(?<=\d) *-(by-)?", " "), (r"- +", "-"), (r"\b(zero|none|nothing)\b", "0")]
_LABELS = (r"^[^=]*=|\b[a-z]\w* *=", " ")
_WORKING = (r"^.*=", "")
_THOUSANDS = (r"(?<=\d)[, '’_](?=\d{3}(?!\d))", "")
_DECIMAL_COMMA = (r"(?<=\d),(?=\d)", ".")
SPELLINGS = [[_LABELS], [_WORKING, _THOUSANDS], [_WORKING, _DECIMAL_COMMA]]
NUMBER = r"(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(?: */ *([1-9]\d*))?"

# In a cell or a shape, a number may name its axis. Each name becomes a tag: @a is axis 1, and @z the last.
_NAMES = {"a": "rows?|height|high", "b": "col(umn)?s?|width|wide", "c": "slices?", "z": "channels?|depth"}
_AXES = [*_NAMES.items(), *((tag, f"axis {n}") for n, tag in enumerate(ascii_lowercase[: RANK.most], 1))]
AXIS_TAGS = [(rf"(?<![a-z])({name})(?![a-z]) *[=:]?", f" @{tag} ") for tag, name in _AXES]
TAGGED = r"@([a-z]) *(-?\d+(?:\.\d+)?)|(-?\d+(?:\.\d+)?)(?:st|nd|rd|th)? *@([a-z])(?! *\d+\W*$)"

UNFINISHED = r"\d *([x×*,;/+]|by) *$"  # It breaks off before its next number.

LONGEST_ANSWER = 200  # Characters.
RIGHT = "Right."
WRONG_TRIES_TO_HINT, WRONG_TRIES_TO_SOLUTION = 2, 3


@dataclass(frozen=True)
class Verdict:
    """An "unread" answer has the wrong form, and does not count as a try."""

    kind: Literal["right", "wrong", "unread"]
    message: str


def readings(text: str, form: Form, notation: Notation = PAPER) -> Iterator[list[float]]:
    """Each way to read the text as numbers, since a comma may part them, group them or be a decimal point.

    >>> next(readings("3 columns, 5 rows", "shape")), list(readings("2,535", "number"))
    ([5.0, 3.0], [[2.0, 535.0], [2535.0], [2.535]])
    """
    tags = AXIS_TAGS if form in ("cell", "shape") else []
    for spelling in SPELLINGS:
        plain = unicodedata.normalize("NFKC", text).lower()
        for pattern, replacement in tags + TIDYING + spelling:
            plain = re.sub(pattern, replacement, plain, flags=re.ASCII)
        untagged = re.findall(NUMBER, re.sub(TAGGED, " ", plain, flags=re.ASCII), re.ASCII)
        numbers = [float(top) / float(bottom or 1) for top, bottom in untagged]
        tagged = re.findall(TAGGED, plain, re.ASCII)  # The tag stands before its number, or after it.
        for tag, number in sorted((before + after, float(n + m)) for before, n, m, after in tagged):
            numbers.insert(ascii_lowercase.index(tag), number)
        if tagged:
            numbers = list(notation.arranged(numbers))
        yield sorted(numbers) if form == "set" else numbers


def mark(question: Question, text: str) -> Verdict:
    tried = list(readings(text, question.form, question.notation))
    if re.search(UNFINISHED, text, re.IGNORECASE) and not any(map(question.answer.matches, tried)):
        return Verdict("unread", f"That answer looks unfinished. {question.instruction}")
    for answer in (question.answer, *question.mistakes):
        if any(map(answer.matches, tried)):
            return Verdict("wrong", answer.diagnosis) if answer.diagnosis else Verdict("right", RIGHT)
    any_length = question.form in ("set", "shape")
    if any(numbers and (any_length or len(numbers) == len(question.answer.numbers)) for numbers in tried):
        return Verdict("wrong", "Not yet, and it is none of the usual slips. Check your arithmetic.")
    return Verdict("unread", f"That does not look like an answer to this question. {question.instruction}")


def says_the_same(question: Question, text: str, other: str) -> bool:
    """Whether these are two spellings of the same numbers."""
    one, two = (list(readings(each, question.form, question.notation)) for each in (text, other))
    return any(numbers and numbers in two for numbers in one)


@dataclass(frozen=True)
class Attempt:
    """A student's way through one question: a diagnosis, then a hint, then the worked solution."""

    verdict: Verdict | None = None
    wrong_tries: int = 0
    hinted: bool = False
    solved: bool = False  # The worked solution is on show.
    seen: bool = False  # The answer was shown elsewhere first: presented, exported or in the other notation.

    def after(self, verdict: Verdict) -> "Attempt":
        if self.solved:
            return self
        tries = self.wrong_tries + (verdict.kind == "wrong")
        solved = verdict.kind == "right" or tries >= WRONG_TRIES_TO_SOLUTION
        return Attempt(verdict, tries, self.hinted or tries >= WRONG_TRIES_TO_HINT, solved, self.seen)

    def helped(self) -> "Attempt":
        """The next piece of help."""
        return self if self.solved else replace(self, hinted=True, solved=self.hinted)

    @property
    def counts(self) -> bool:
        return self.solved or self.wrong_tries > 0

    @property
    def is_right(self) -> bool:
        return self.verdict is not None and self.verdict.kind == "right"

    @property
    def scores(self) -> bool:
        """Right at the first try, with no help."""
        return self.is_right and not (self.wrong_tries or self.hinted or self.seen)

    @property
    def outcome(self) -> str:
        if not self.is_right:
            return "Solution shown" if self.solved else "Wrong" if self.wrong_tries else "Not answered"
        if self.seen:
            return "Right, but seen before"
        if self.wrong_tries:
            return f"Right at try {self.wrong_tries + 1}"
        return "Right after a hint" if self.hinted else "Right"
