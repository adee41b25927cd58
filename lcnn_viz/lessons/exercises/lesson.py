"""Exercises: one question at a time, with its picture, the answer box, the help and the score."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, ClassVar, Self

from lcnn_viz.core import limits
from lcnn_viz.exercises import TOPICS, USUAL, Layer, Question, Quiz, mark
from lcnn_viz.exercises.scenes import click_answers, question_scene, walkthrough_scene
from lcnn_viz.exercises.worksheet import DEFAULT_TITLE, worksheet
from lcnn_viz.lessons.convolution.lesson import EXAMPLES, ConvolutionLesson
from lcnn_viz.lessons.exercises.settings import Answers, Questions, Record
from lcnn_viz.lessons.lesson import Event
from lcnn_viz.lessons.share import address_of, link_controls
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, Download, button, entry, note, row, switch
from lcnn_viz.settings.convolution import Convolution
from lcnn_viz.settings.fields import TEXT, whole
from lcnn_viz.settings.link import Link, group
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.settings.pin import Mode
from lcnn_viz.work.cache import CACHE

USUAL_COUNT = 10
LONGEST_ANSWER = 200
PRINTED_LINK = 300  # Characters; nobody would type a longer one.
SHEET_TITLE = "Title on the sheet"


@dataclass(frozen=True, kw_only=True)
class Exercises(ConvolutionLesson):
    """It asks about a copy of the lessons' setting, so that nothing done in a lesson changes a question."""

    slug: ClassVar = "exercises"
    title: ClassVar = "Exercises"
    lead: ClassVar = "Work it out, and if you slip, find out why."
    examples: ClassVar = {name: EXAMPLES[name].partition("&window")[0] for name in ("Example 1", "Example 3")}

    quiz: Questions = group(Questions())
    convolution: Convolution = group(Convolution(), key="subject", local=True)
    lessons: Convolution = group(Convolution(), key="convolution", linked=False)
    answers: Answers = group(Answers(), linked=False)
    solved: bool = False  # For the scene.

    def hidden(self) -> Collection[str]:
        return () if self.quiz.about == "setting" else ("convolution", "focus")

    @property
    def name(self) -> str:
        """The same for all the questions of one quiz, and different for any other quiz."""
        notation = self.notation.pick(None, self.notation.name)  # An answer holds in one notation alone.
        link = self.changed(question=1, questions=0, active=1, mode=Mode(), notation=notation).link()
        return sha256(link.query.encode()).hexdigest()[:10]

    def questions(self) -> Quiz:
        """
        >>> Exercises.from_query("topics=shape&about=setting").questions().question(1).answer_text
        '5×3'
        """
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
        line = dict(self.answers.records).get(f"{self.name} {self.quiz.number}")
        return Record.read(line or "") or Record(self.question.topic)

    def for_scene(self, before: Callable[[], Self | None] = lambda: None) -> Self:
        return replace(
            super().for_scene().changed(present=self.mode.present), solved=self.record.attempt.solved
        )

    def scene(self) -> Scene:
        if self.mode.present:
            return replace(walkthrough_scene(self.question), actions={"next": "Next question"})
        return question_scene(self.question, self.solved)

    def notes(self) -> str:
        return ""

    def above(self) -> Iterator[Control]:
        quiz, question = self.quiz, self.question
        of = f" of {quiz.questions}" if quiz.questions else ""
        yield note(
            f"Question {quiz.number}{of} · {self.notation.worded(TOPICS[question.topic].title)}", "plain"
        )
        yield note(question.text, "title")
        yield note(" · ".join(question.facts), "plain")
        yield note(" ".join(question.conventions))

    def below(self) -> Iterator[Control]:
        """Enter checks the answer, and once the question is solved it moves on."""
        quiz, record, attempt = self.quiz, self.record, self.record.attempt
        at_end = quiz.number == quiz.last
        yield Control(
            "answer",
            f"Your answer. {self.question.instruction}",
            lambda text: self._moved(1) if attempt.solved else self._answered(text),
            name="Answer",
            value=record.text,
            subject=f"{self.name} {quiz.number}",
            submit="Next" if attempt.solved else "Check",
            disabled=attempt.solved and at_end,
            undoable=False,
        )
        helped = replace(record, attempt=attempt.helped())
        yield row(
            button(
                "Show the solution" if attempt.hinted else "Hint",
                lambda: self._recorded(helped),
                name="Help",
                disabled=attempt.solved,
            ),
            button("Back", lambda: self._moved(-1), disabled=quiz.number == 1, undoable=False),
            button("Skip", lambda: self._moved(1), disabled=at_end or attempt.solved, undoable=False),
        )
        yield Control("status", "Feedback", children=self._feedback())
        yield from self._score()

    def _feedback(self) -> Iterator[Control]:
        question, record, attempt = self.question, self.record, self.record.attempt
        if attempt.verdict:
            verdict = mark(question, record.text)
            message = f"“{record.text}”: {verdict.message}" if verdict.kind == "wrong" else verdict.message
            yield note(message, "info" if verdict.kind == "unread" else verdict.kind)
        if attempt.solved:
            yield note(f"Answer: {question.answer_text}", "strong")
            yield from (note(f"{n}. {line}", "plain") for n, line in enumerate(question.solution, 1))
        elif attempt.hinted:
            yield note(f"Hint. {question.hint}", "info")
            yield button("Look at the lesson again →", lambda: Link(TOPICS[question.topic].lesson))

    def _score(self) -> Iterator[Control]:
        """Homework counts its own questions, and endless practice all that were ever tried."""
        quiz, records = self.quiz, self.answers.all()
        names = [f"{self.name} {n}" for n in range(1, quiz.questions + 1)] or records
        tried = [records[name] for name in names if name in records and records[name].attempt.counts]
        if quiz.number == quiz.last and self.record.attempt.solved:
            right = sum(each.attempt.scores for each in tried)
            yield note(f"That was the last one: {right} of {len(names)} right at the first try.", "strong")
        by_topic = {
            self.notation.worded(topic.title): [each.attempt.scores for each in tried if each.topic == name]
            for name, topic in TOPICS.items()
        }
        scores = [f"{title}: {sum(each)} of {len(each)}" for title, each in by_topic.items() if each]
        yield note(f"Right at the first try · {' · '.join(scores) or 'no answers yet'}")

    def _moved(self, by: int) -> Self:
        return self.changed(question=min(max(self.quiz.number + by, 1), self.quiz.last), pin=None)

    def _answered(self, text: str) -> Self:
        record, text = self.record, text[:LONGEST_ANSWER]
        if record.attempt.solved:
            return self
        return self._recorded(
            replace(record, text=text, attempt=record.attempt.after(mark(self.question, text)))
        )

    def _recorded(self, record: Record) -> Self:
        answers = self.answers.with_record(f"{self.name} {self.quiz.number}", record)
        return self.changed(answers=answers, pin=None if record.attempt.solved else self.pin)

    def on_pin(self, event: Event) -> Self:
        """A click on a cell may be an answer."""
        text = event["pin"] and not self.mode.present and click_answers(self.question)[event["index"]]
        return self.on_select(event)._answered(text) if text else self.on_select(event)

    def on_next(self, event: Event) -> Self:
        return self._moved(1)

    def sidebar(self) -> Iterator[Control]:
        quiz = self.quiz
        yield switch(
            "Level", self.setting("level").spelling, quiz.level, self._restarting("level"), True, titled=True
        )
        yield Control(
            "switch",
            "Topics" if quiz.topics else f"Topics: the first {len(USUAL)}, until you pick some",
            None,
            map(self._topic, TOPICS),
            name="Topics",
            titled=True,
        )
        yield switch("Ask about", self.setting("about").spelling, quiz.about, self._about, True, titled=True)
        yield self.section("Set homework", self._homework)
        if quiz.about == "setting":
            yield button(
                "Take the lessons' setting",
                lambda: self.with_convolution(self.lessons),
                disabled=self.lessons == self.convolution,
            )
            yield self.example_buttons()
            yield from self.convolution_controls()

    def _restarting(self, name: str) -> Callable[[Any], Self]:
        return self.setter(name, question=1, pin=None)

    def _topic(self, name: str) -> Control:
        topics = tuple(each for each in TOPICS if (each in self.quiz.topics) != (each == name))
        return button(
            TOPICS[name].title, lambda: self._restarting("topics")(topics), pressed=name in self.quiz.topics
        )

    def _about(self, about: str) -> Self:
        changed = self._restarting("about")(about)
        return changed.with_convolution(self.lessons) if about == "setting" != self.quiz.about else changed

    def with_convolution(self, convolution: Convolution) -> Self:
        """A link has one seed, for the values and the questions alike."""
        return super().with_convolution(convolution).changed(seed=convolution.seed, pin=None)

    def example(self, query: str) -> Self:
        return self.with_convolution(replace(self.from_query(query).convolution, seed=self.quiz.seed))

    def _homework(self) -> Iterator[Control]:
        count, title = self.quiz.questions or USUAL_COUNT, self.picked(SHEET_TITLE, "")
        address = address_of(self.changed(questions=count, question=1, mode=Mode()))

        def sheet(name: str, key: bool) -> Download:
            printed = address if address and len(address) <= PRINTED_LINK else ""
            return Download(
                f"lcnn-{name}.html", worksheet(self.questions(), count, title, printed, key).encode()
            )

        yield row(
            entry("Questions", whole(1, limits.QUESTIONS.most), count, self._restarting("questions")),
            self.control("seed", self._restarting("seed"), name="Seed of the questions"),
        )
        yield entry(
            SHEET_TITLE, TEXT, title, lambda new: self.pick(SHEET_TITLE, new[:100]), placeholder=DEFAULT_TITLE
        )
        if address:
            yield from link_controls("The link for your class", address)
        else:
            yield note("This data is too large for a link. Share offers a lesson file instead.")
        yield row(
            button("Worksheet", lambda: sheet("worksheet", False)),
            button("Answer key", lambda: sheet("answer-key", True)),
        )
        yield note("Open either file in a browser to print it.")
        if self.quiz.questions:
            yield button("Back to endless practice", lambda: self.changed(questions=0))
