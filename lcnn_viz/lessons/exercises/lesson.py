"""Exercises: one question at a time, with its picture, the answer box, the help and the score."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from lcnn_viz.core import limits
from lcnn_viz.exercises import TOPICS, USUAL, mark
from lcnn_viz.exercises.marking import LONGEST_ANSWER
from lcnn_viz.exercises.scenes import (
    HINT_STEP,
    SOLUTION_STEP,
    click_answers,
    question_scene,
    walkthrough_scene,
)
from lcnn_viz.lessons.convolution.lesson import EXAMPLES
from lcnn_viz.lessons.exercises.quiz import QuizLesson
from lcnn_viz.lessons.exercises.result import ASKED, RULE, result_controls, total
from lcnn_viz.lessons.exercises.settings import Questions, Record
from lcnn_viz.lessons.exercises.teacher import (
    HOMEWORK,
    TRYING,
    bank_controls,
    homework_section,
    is_off_homework,
)
from lcnn_viz.lessons.lesson import Event
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, button, guess, note, row, switch
from lcnn_viz.player.expressions import Value
from lcnn_viz.settings.convolution import ConvolutionSetting
from lcnn_viz.settings.link import Link


@dataclass(frozen=True, kw_only=True)
class Exercises(QuizLesson):
    """
    >>> Exercises.from_query("topics=shape&about=setting").question.answer_text
    '5×3'
    """

    slug: ClassVar = "exercises"
    title: ClassVar = "Exercises"
    lead: ClassVar = "Work it out, and if you slip, find out why."
    examples: ClassVar = {name: EXAMPLES[name].partition("&window")[0] for name in ("Example 1", "Example 3")}

    solved: bool = False  # For the scene.

    def opened(self) -> Self:
        """A link to the practice set folds "Set homework", which would now hand that set out."""
        return self.pick(HOMEWORK, False) if self.picked(HOMEWORK, False) and is_off_homework(self) else self

    def for_scene(self, before: Callable[[], Self | None] = lambda: None) -> Self:
        return replace(
            super().for_scene().changed(present=self.mode.present), solved=self.record.attempt.solved
        )

    def scene(self) -> Scene:
        if not self.mode.present:
            return question_scene(self.question, self.solved)
        scene = walkthrough_scene(self.question, f"{self._place} · ")
        actions: dict[str, Value] = {"next": "Next question"} if self.quiz.number < self.quiz.last else {}
        return replace(scene, actions=actions, slide=self.subject)

    @property
    def _place(self) -> str:
        return f"Question {self.quiz.number}" + (f" of {self.quiz.questions}" if self.quiz.questions else "")

    def notes(self) -> str:
        return ""

    def above(self) -> Iterator[Control]:
        question = self.question
        place = f"{self._place} · {self.notation.worded(TOPICS[question.topic].title)}"
        yield Control("note", value=place, tone="plain", news=str(self.quiz.number))
        yield Control("note", value=question.text, tone="title", terms=True)
        yield Control("note", value=" · ".join(question.facts), tone="plain", terms=True)
        yield note(" ".join(question.conventions))
        if self.quiz.questions:
            yield from self._other_score()

    def _other_score(self) -> Iterator[Control]:
        """An answer holds in one notation alone, so each has its own score."""
        other = self.in_other_notation()
        if tried := sum(each.attempt.counts for each in other.records()):
            name = other.notation.pick("the paper's", "PyTorch's")
            words = f"In {name} you have answered {tried}, and have {total(other)}."
            back = button(f"Go on in {name} notation", lambda: other, name="other notation", undoable=False)
            yield guess(f"Each notation has its own score. {words}", back)

    def below(self) -> Iterator[Control]:
        """Enter checks the answer, and once the question is solved it moves on."""
        quiz, record = self.quiz, self.record
        attempt, at_end = record.attempt, quiz.number == quiz.last
        onwards = self._finished if at_end else lambda: self._moved(1)
        yield Control(
            "answer",
            f"Your answer. {self.question.instruction}",
            lambda text: onwards() if attempt.solved else self._answered(text),
            name="Answer",
            value=record.text if attempt.solved else self.unchecked(quiz.number) or record.text,
            subject=f"{self.subject} solved" if attempt.solved else self.subject,
            submit="Check" if not attempt.solved else "Result" if at_end else "Next",
            undoable=False,
        )
        helped = replace(record, attempt=attempt.helped())
        yield row(
            button(
                "Show the solution" if attempt.hinted else "Hint",
                lambda: self._recorded(helped),
                name="Help",
                subject=f"{self.subject} {'solution' if attempt.hinted else 'hint'}",
                disabled=attempt.solved,
            ),
            button("Back", lambda: self._moved(-1), disabled=quiz.number == 1, undoable=False),
            button(
                "Finish" if at_end else "Skip", onwards, name="Skip", disabled=attempt.solved, undoable=False
            ),
            subject=self.subject,
        )
        news = record.write() if attempt.verdict or attempt.hinted else ""
        yield Control("status", "Feedback", children=self._feedback(), news=news, subject=self.subject)
        yield from self._result() if quiz.questions else self._score()

    def _feedback(self) -> Iterator[Control]:
        question, record, attempt = self.question, self.record, self.record.attempt
        if attempt.verdict:
            verdict = mark(question, record.text)
            message = f"“{record.text}”: {verdict.message}" if verdict.kind == "wrong" else verdict.message
            yield note(message, "info" if verdict.kind == "unread" else verdict.kind)
        if record.repeats and not attempt.solved:
            yield note("You have tried that answer before, so it costs no try.")
        if attempt.seen:
            yield note("This question or its answer was shown before in this browser, so it does not score.")
        if attempt.solved:
            yield note(f"Answer: {question.answer_text}", "strong")
            yield from (note(f"{n}. {line}", "plain") for n, line in enumerate(question.solution, 1))
        elif attempt.hinted:
            yield note(f"Hint. {question.hint}", "info")
            yield button("Look at the lesson again →", lambda: Link(TOPICS[question.topic].lesson))

    def _score(self) -> Iterator[Control]:
        """Endless practice counts all the questions that were ever tried."""
        tried = self.answers.tried()
        by_topic = {
            self.notation.worded(topic.title): [each.attempt.scores for each in tried if each.topic == name]
            for name, topic in TOPICS.items()
        }
        scores = [f"{title}: {sum(each)} of {len(each)}" for title, each in by_topic.items() if each]
        yield note(f"Right at the first try · {' · '.join(scores) or 'no answers yet'}")

    def _result(self) -> Iterator[Control]:
        """It shows once the last question, or every one, is done, and wherever the student asks for it."""
        solved = [each.attempt.solved for each in self.records()]
        subject, _, times = self.picked(ASKED, "").rpartition("#")
        asked = times if subject == self.subject else ""
        if asked or all(solved[self.quiz.number - 1 :] if self.quiz.number == self.quiz.last else solved):
            yield Control("panel", "Your result", children=result_controls(self), news=asked)
        else:
            yield note(f"{RULE} So far: {total(self)}.")

    def _finished(self) -> Self:
        times = self.picked(ASKED, "").rpartition("#")[2]
        return self.pick(ASKED, f"{self.subject}#{int(times or 0) + 1}")

    def _moved(self, by: int) -> Self:
        number = min(max(self.quiz.number + by, 1), self.quiz.last)
        return self if number == self.quiz.number else self.changed(question=number, pin=None)

    def _answered(self, text: str) -> Self:
        record = self.record
        if record.attempt.solved:
            return self
        return self._recorded(record.answered(self.question, text[:LONGEST_ANSWER])).with_unchecked("")

    def _recorded(self, record: Record) -> Self:
        answers = self.answers.with_records({self.subject: record})
        return self.changed(answers=answers, pin=None if record.attempt.solved else self.pin)

    def on_pin(self, event: Event) -> Self:
        """A click on a cell may fill the box. It costs no try, since a finger has no other way to point."""
        text = event["pin"] and not self.mode.present and click_answers(self.question)[event["index"]]
        return self.on_select(event).with_unchecked(text) if text else self.on_select(event)

    def on_draft(self, event: Event) -> Self:
        return self.with_unchecked(str(event.get("value", ""))[:LONGEST_ANSWER])

    def on_next(self, event: Event) -> Self:
        return self._moved(1)

    def on_step(self, event: Event) -> Self:
        """In presenter mode. A step past either end leads to the start of another question."""
        if event["beyond"]:
            return self._moved(event["beyond"])
        if event["index"] >= SOLUTION_STEP:
            return self.having_seen([self.quiz.number])
        if event["index"] == HINT_STEP and not self.record.attempt.solved:
            return self._recorded(self.record.with_attempt(hinted=True))
        return self

    def on_export(self, event: Event) -> Self:
        """A presented question's frames and live page hold its solution."""
        has_steps = self.mode.present and event["name"] != "pdf"
        return self.having_seen([self.quiz.number]) if has_steps else self

    def sidebar(self) -> Iterator[Control]:
        return self._students_controls() if self.quiz.questions else self._teachers_controls()

    def _students_controls(self) -> Iterator[Control]:
        def one(number: int, record: Record) -> Control:
            attempt, by = record.attempt, number - self.quiz.number
            label = f"{number} {'✓' if attempt.is_right else '✗'}" if attempt.counts else str(number)
            return button(
                label, lambda: self._moved(by), name=f"Question {number}", pressed=not by, undoable=False
            )

        numbers = (one(*each) for each in enumerate(self.records(), 1))
        yield Control("switch", "Your homework", None, numbers, titled=True)
        yield button("Show my result", self._finished)
        if self.picked(TRYING, "") == self.name:
            yield button("Back to the teacher's controls", lambda: self.restarting("questions")(0))
        else:
            practice = replace(
                Questions(), level=self.quiz.level, seed=(self.quiz.seed + 1) % limits.LAST_SEED
            )
            yield button("Leave the homework", lambda: self.changed(quiz=practice, pin=None))

    def _teachers_controls(self) -> Iterator[Control]:
        quiz = self.quiz
        yield switch(
            "Level", self.setting("level").spelling, quiz.level, self.restarting("level"), True, titled=True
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
        yield homework_section(self)
        yield self.section("Grade in Moodle", lambda: bank_controls(self), name="moodle")
        if quiz.about == "setting":
            yield button(
                "Take the lessons' setting",
                lambda: self.with_convolution(self.lessons),
                afresh=True,
                disabled=self.lessons == self.convolution,
            )
            yield self.example_buttons()
            yield from self.convolution_controls()

    def _topic(self, name: str) -> Control:
        topics = tuple(each for each in TOPICS if (each in self.quiz.topics) != (each == name))
        return button(
            TOPICS[name].title,
            lambda: self.restarting("topics")(topics),
            pressed=name in self.quiz.topics,
            repeats=True,
        )

    def _about(self, about: str) -> Self:
        changed = self.restarting("about")(about)
        return changed.with_convolution(self.lessons) if about == "setting" != self.quiz.about else changed

    def with_convolution(self, convolution: ConvolutionSetting) -> Self:
        """A link has one seed, for the values and the questions alike."""
        return super().with_convolution(convolution).changed(seed=convolution.seed, pin=None)

    def example(self, query: str) -> Self:
        return self.with_convolution(replace(self.from_query(query).convolution, seed=self.quiz.seed))
