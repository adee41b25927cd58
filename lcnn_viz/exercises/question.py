"""A question, its right answer, and the answer that each common mistake would give."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from typing import Literal

from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.core.words import cell_text, number_text, shape_text
from lcnn_viz.exercises.diagrams import Illustration

Form = Literal["number", "shape", "cell", "set"]
Numbers = float | Iterable[float]
Slips = Iterable[tuple[Numbers, str]]

AS_THE_PAPER = (
    "That is how the paper writes it. PyTorch counts cells from 0, and puts slices and channels first."
)
ROUNDING = 0.005  # A fraction may be given to three significant digits.


@dataclass(frozen=True)
class Answer:
    """It matches any numbers that are each within `tolerance` of its own."""

    numbers: tuple[float, ...]
    tolerance: float
    diagnosis: str = ""

    def matches(self, numbers: Sequence[float]) -> bool:
        return len(numbers) == len(self.numbers) and all(
            abs(given - wanted) <= self.tolerance for given, wanted in zip(numbers, self.numbers, strict=True)
        )


@dataclass(frozen=True)
class Question:
    """`facts` give the sizes, and `conventions` the rules that the answer depends on. Text is plain."""

    text: str
    facts: tuple[str, ...]
    conventions: tuple[str, ...]
    diagrams: tuple[Illustration, ...]
    form: Form
    answer: Answer
    mistakes: tuple[Answer, ...]
    hint: str
    solution: tuple[str, ...]
    topic: str = ""
    notation: Notation = PAPER

    def written_in(self, notation: Notation) -> "Question":
        """A topic gives cells and shapes as they are stored, and text that may be written both ways."""

        def worded(texts: Iterable[str]) -> tuple[str, ...]:
            return tuple(map(notation.worded, texts))

        def converted(answer: Answer) -> Answer:
            numbers = notation.arranged(answer.numbers) if self.form in ("cell", "shape") else answer.numbers
            if self.form == "cell" and len(numbers) == len(self.answer.numbers):
                numbers = tuple(i - 1 + notation.base for i in numbers)
            return Answer(numbers, answer.tolerance, notation.worded(answer.diagnosis))

        answer, mistakes = converted(self.answer), tuple(map(converted, self.mistakes))
        if not any(_overlap(self.answer, each) for each in (answer, *mistakes)):
            mistakes += (replace(self.answer, diagnosis=AS_THE_PAPER),)
        return replace(
            self,
            text=notation.worded(self.text),
            facts=worded(self.facts),
            conventions=worded(self.conventions),
            diagrams=tuple(replace(each, title=notation.worded(each.title)) for each in self.diagrams),
            answer=answer,
            mistakes=mistakes,
            hint=notation.worded(self.hint),
            solution=worded(self.solution),
            notation=notation,
        )

    @property
    def setting(self) -> str:
        return " ".join([f"{' · '.join(self.facts)}.", *self.conventions])

    @property
    def answer_text(self) -> str:
        return self.written(self.answer)

    @property
    def wrong_answers(self) -> dict[str, list[str]]:
        """By diagnosis."""
        grouped: dict[str, list[str]] = {}
        for mistake in self.mistakes:
            grouped.setdefault(mistake.diagnosis, []).append(self.written(mistake))
        return grouped

    def written(self, answer: Answer) -> str:
        if len(answer.numbers) == 1:
            return number_text(answer.numbers[0])
        whole = [int(number) for number in answer.numbers]
        if self.form == "set":
            return ", ".join(map(str, whole))
        return shape_text(whole) if self.form == "shape" else cell_text(whole)

    @property
    def instruction(self) -> str:
        """How to write the answer, without giving it away."""
        if self.form == "set":
            return "Give the numbers in any order, with commas between them."
        if self.form == "number":
            fractions = any(c.value % 1 for p in self.diagrams for c in p.cells if c.value is not None)
            return "Give one number" + (", to three significant digits or more." if fractions else ".")
        if self.form == "shape":
            return "Give one size per axis, with × or commas between them."
        names = {
            1: "its position",
            2: "row, column",
            3: self.notation.pick("row, column, slice", "slice, row, column"),
        }
        return f"Give the cell as {names.get(len(self.answer.numbers), 'one coordinate per axis')}."

    @property
    def clickable(self) -> bool:
        return any(diagram.clickable for diagram in self.diagrams)


def ask(
    text: str,
    *,
    facts: Iterable[str],
    diagrams: Iterable[Illustration],
    answer: Numbers,
    slips: Slips,
    hint: str,
    solution: Iterable[str],
    conventions: Iterable[str] = (),
    form: Form = "number",
    if_zero: str = "",
) -> Question:
    """A slip that happens to give the right answer, or the same as an earlier slip, is dropped.

    Too many slips give 0 for that to tell them apart, so only `if_zero` diagnoses it.
    """
    right, mistakes = _answer(answer, form), list[Answer]()
    if not all(map(isfinite, right.numbers)):
        raise InputError("These values are too large to multiply. Use smaller ones, or generated settings.")
    for numbers, diagnosis in [(0, if_zero), *slips] if if_zero else slips:
        wrong = _answer(numbers, form, diagnosis)
        usable = (any(wrong.numbers) or diagnosis == if_zero) and all(map(isfinite, wrong.numbers))
        if usable and not any(_overlap(wrong, other) for other in (right, *mistakes)):
            mistakes.append(wrong)
    return Question(
        text, (*facts,), (*conventions,), (*diagrams,), form, right, (*mistakes,), hint, (*solution,)
    )


def _answer(given: Numbers, form: Form, diagnosis: str = "") -> Answer:
    numbers = [float(number) for number in (given if isinstance(given, Iterable) else [given])]
    exact = len(numbers) != 1 or (numbers[0].is_integer() and abs(numbers[0]) < 1e15)
    tolerance = 0 if exact else ROUNDING * abs(numbers[0])
    return Answer(tuple(sorted(set(numbers)) if form == "set" else numbers), tolerance, diagnosis)


def _overlap(one: Answer, other: Answer) -> bool:
    return Answer(one.numbers, one.tolerance + other.tolerance).matches(other.numbers)
