"""Which quiz is set, and how the student stands in it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Self

from lcnn_viz.exercises import USUAL, Layer, Question, Quiz
from lcnn_viz.lessons.convolution.lesson import ConvolutionLesson
from lcnn_viz.lessons.exercises.settings import PRACTICE, Answers, Questions, Record
from lcnn_viz.settings.convolution import ConvolutionSetting
from lcnn_viz.settings.link import group
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.settings.pin import Mode
from lcnn_viz.work.cache import CACHE


@dataclass(frozen=True, kw_only=True)
class QuizLesson(ConvolutionLesson):
    """It asks about a copy of the lessons' setting, so that nothing done in a lesson changes a question."""

    quiz: Questions = group(Questions())
    convolution: ConvolutionSetting = group(ConvolutionSetting(), key="subject", local=True)
    lessons: ConvolutionSetting = group(ConvolutionSetting(), key="convolution", linked=False)
    answers: Answers = group(Answers(), linked=False)

    def hidden(self) -> Collection[str]:
        return () if self.quiz.about == "setting" else ("convolution", "focus")

    @property
    def name(self) -> str:
        """The same for all the questions of one quiz, and different for any other quiz."""
        notation = self.notation.pick(None, self.notation.name)  # An answer holds in one notation alone.
        link = self.changed(question=1, questions=0, active=1, mode=Mode(), notation=notation).link()
        return sha256(link.query.encode()).hexdigest()[:10]

    @property
    def subject(self) -> str:
        return self._key(self.quiz.number)

    def _key(self, number: int) -> str:
        """Of a question's record. Practice has its own, so that it never counts as homework."""
        return f"{self.name} {number}" + ("" if self.quiz.questions else PRACTICE)

    @property
    def can_undo(self) -> bool:
        """In a homework there is nothing to undo but the link that opened it."""
        return not self.quiz.questions

    def in_other_notation(self) -> Self:
        return self.with_notation(self.notation.pick("pytorch", "paper"))

    def questions(self) -> Quiz:
        quiz, layer = self.quiz, None
        if quiz.about == "setting":
            numbers = numbers_of(self.convolution)
            layer = Layer(numbers.tensor, numbers.network)
        return Quiz(quiz.topics or USUAL, quiz.level, quiz.seed, layer, self.notation)

    @property
    def question(self) -> Question:
        key = "question", self.quiz, self.notation, self.shown().convolution
        return CACHE.get(key, lambda: self.questions().question(self.quiz.number))

    @property
    def record(self) -> Record:
        return self.records([self.quiz.number])[0]

    def records(self, numbers: Iterable[int] | None = None) -> list[Record]:
        """Of these questions, or of all the homework's. The other notation has the same questions.

        Until practice has a record of its own, it shows the homework's.
        """
        lines, quiz = dict(self.answers.records), self.questions()
        names = self.name, self.in_other_notation().name

        def line(key: str) -> str:
            return (not self.quiz.questions and lines.get(key + PRACTICE)) or lines.get(key, "")

        def record(number: int) -> Record:
            new = Record(quiz.topic(number))
            here, there = (Record.read(line(f"{name} {number}")) or new for name in names)
            met = there.attempt.counts or there.attempt.hinted or there.attempt.seen
            return here.with_attempt(seen=True) if met else here

        return list(map(record, range(1, self.quiz.questions + 1) if numbers is None else numbers))

    def unchecked(self, number: int) -> str:
        """What stands in a question's box, but was not checked. The tab remembers it."""
        return self.picked(f"unchecked {self._key(number)}", "")

    def with_unchecked(self, text: str) -> Self:
        return self.pick(f"unchecked {self.subject}", text)

    def having_seen(self, numbers: Sequence[int]) -> Self:
        """These questions' answers were shown, so those still open cannot score, here or as homework."""
        name, homework = self.name, self.changed(questions=max(numbers, default=1))
        records = zip(numbers, homework.records(numbers), strict=True)
        seen = {f"{name} {number}": record.with_attempt(seen=True) for number, record in records}
        for key, record in self.answers.all().items():
            if key.endswith(PRACTICE) and key.removesuffix(PRACTICE) in seen:
                seen[key] = record.with_attempt(seen=True)
        return self.changed(answers=self.answers.with_records(seen))

    def restarting(self, name: str) -> Callable[[Any], Self]:
        return self.setter(name, question=1, pin=None)
