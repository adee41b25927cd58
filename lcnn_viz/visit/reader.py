"""Reading a guide. Each step opens its link, while the student's own settings wait aside."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from lcnn_viz.core.errors import InputError
from lcnn_viz.exercises.marking import LONGEST_ANSWER
from lcnn_viz.lessons.catalogue import GUIDES, LESSONS, guide_after
from lcnn_viz.lessons.guides.guide import SELECTION, Guide, GuideStep, amended
from lcnn_viz.player import Scene
from lcnn_viz.player.html import pin_option
from lcnn_viz.settings.group import Parameters
from lcnn_viz.settings.link import Link
from lcnn_viz.settings.losses import work_parameters
from lcnn_viz.settings.pin import Pin
from lcnn_viz.visit.memory import Notice
from lcnn_viz.visit.state import State

QUESTION = "question"  # The place of a notice that stands under the step's question.
STRAYED = "The picture had changed, so that answer was not marked. Here is the question's picture again."


class GuideReader(State):
    @property
    def guide(self) -> Guide | None:
        return GUIDES.get(self.memory.bookmark.guide) if self.memory.aside is not None else None

    @property
    def steps(self) -> list[GuideStep]:
        return self.guide.steps if self.guide else []

    @property
    def place(self) -> int:
        """The step's index. The file may have been shortened since it was noted."""
        return max(0, min(self.memory.bookmark.step, len(self.steps) - 1))

    @property
    def question_notice(self) -> Notice | None:
        notice = self.memory.notice
        return notice if notice and notice.control == QUESTION else None

    def link(self) -> Link:
        """What the address bar holds."""
        if not self.guide:
            return self.lesson.link()
        step = {"step": str(self.place + 1)} if self.place else {}
        return Link(self.guide.slug, step | ({"present": "1"} if self.lesson.mode.present else {}))

    def arrive(self, link: Link) -> None:
        """At a lesson or a guide, through the menu or by an address."""
        if link.page not in GUIDES:
            self.memory = self.memory.without_guide()
            self._read()
            return self.open(link)
        stays, parameters = self.guide is GUIDES[link.page], link.parameters or {}
        if not stays:
            self.memory = replace(self.memory.for_guide(link.page), left={})
            self._read()
        asked = parameters.get("step", "1") if link.parameters is not None else str(self.place + 1)
        numbers = [str(n + 1) for n in range(len(self.steps))]
        place = numbers.index(asked) if asked in numbers else 0
        if not stays or place != self.place:  # Otherwise it is a reload.
            self._turn_to(place, 0, carries_on=stays)
        self._write(self.lesson.changed(present=parameters.get("present") == "1"))
        if asked not in numbers:
            raise InputError(f"This lesson has steps 1 to {len(numbers)}, so it opens on the first.")
        return None

    def follow(self, link: Link) -> None:
        """A link in a guide's words. Whoever is presenting goes on doing so."""
        present = self.lesson.mode.present
        self.arrive(link)
        if present:
            self._write(self.lesson.changed(present=True))

    def advance(self, by: int) -> None:
        """A clicker's press. Going back never shows an answer."""
        place, beat = self.place, self.memory.bookmark.beat + by
        if 0 <= beat < self.steps[place].beats:
            self._turn_to(place, beat)
        elif 0 <= place + by < len(self.steps):
            self._turn_to(place + by, 0 if by > 0 else len(self.steps[place + by].phrases))
        else:
            return
        bookmark = self.memory.bookmark
        if bookmark.beat > len(self.steps[self.place].phrases):
            self.answer(self.place, None)
        elif bookmark.answers.get(str(self.place), "") is None:
            del bookmark.answers[str(self.place)]

    def follow_phrase(self, place: int, number: int) -> None:
        if 0 <= place < len(self.steps) and 0 < number <= len(self.steps[place].phrases):
            self._turn_to(place, number)

    def answer(self, place: int, given: str | None) -> None:
        """A question is about its own scene. An answer that may be about another is not marked wrong."""
        answers, question = self.memory.bookmark.answers, self.steps[place].question
        has_strayed = place == self.place and self.has_strayed()
        if has_strayed:
            self.reset()
        if has_strayed and question and question.verdict(given).kind != "right":
            answers.pop(str(place), None)
            self.memory.notice = Notice(QUESTION, STRAYED, undoable=False)
        else:
            answers[str(place)] = given and given[:LONGEST_ANSWER]
            self.memory.notice = None

    def has_strayed(self) -> bool:
        """Whether the scene is another than the words are about. For a question, the selection counts."""
        step, scene = self.steps[self.place], self.scene()
        if self.memory.page != step.link.page:
            return True
        written = type(self.lesson).read(step.link_at(self.memory.bookmark.beat).parameters or {})[0].opened()
        if written.for_link() != self.lesson.for_link():
            return True
        if step.question and written.pin and scene:
            with suppress(InputError):
                return scene.find(written.pin) != scene.find(self.lesson.pin)
        return False

    def reset(self) -> None:
        """The step as it is written."""
        step = self.steps[self.place]
        if not step.question:
            self.memory.left = {**self.memory.left, str(step.origin): ""}
        self._turn_to(self.place, self.memory.bookmark.beat, carries_on=False)

    def _turn_to(self, place: int, beat: int, carries_on: bool = True) -> None:
        """A step shows what its words say. Only the reader's work, such as a drawing, comes along."""
        step, present, memory = self.steps[place], self.lesson.mode.present, self.memory
        if carries_on and not (last := self.steps[self.place]).question:
            memory.left = {**memory.left, str(last.origin): self.lesson.link().address("")}
        link = amended(step.link_at(beat), self._work_for(step), {"present": "1" if present else ""})
        self.memory = memory = memory.for_guide(memory.bookmark.guide)
        self.open(link)
        memory.undo, memory.bookmark = [], memory.bookmark._replace(step=place, beat=beat)

    def _work_for(self, step: GuideStep) -> Parameters:
        """From the steps that build on the same link, but for what they vary. A question takes none."""
        left = Link.parse(self.memory.left.get(str(step.origin), ""))
        if step.question or left.page != step.link.page:
            return {}
        chain = [each for each in self.steps if each.origin == step.origin]
        varied = {name for each in chain for name in each.varied}
        varied |= {name for each in chain for phrase in each.phrases for name in phrase.link.parameters or {}}
        names = work_parameters(LESSONS[left.page]) - varied
        return {name: text for name, text in (left.parameters or {}).items() if name in names}

    def reading(self, scene: Scene | None) -> dict[str, Any]:
        """Where the reader is, what each phrase of the step lights, and how each answer fared."""
        _, _, beat, answers = self.memory.bookmark
        verdicts = {
            n: {"given": answers[str(n)], **vars(step.question.verdict(answers[str(n)]))}
            for n, step in enumerate(self.steps)
            if step.question and str(n) in answers
        }
        if notice := self.question_notice:
            verdicts[self.place] = {"given": None, "kind": "unmarked", "message": notice.message}
        lights = [_lit(scene, phrase.link) for phrase in self.steps[self.place].phrases]
        return {
            "lesson": self.lesson.slug,
            "step": self.place,
            "beat": beat,
            "ends": (self.place + 1, beat + 1) == (len(self.steps), self.steps[-1].beats),
            "strayed": bool(scene) and self.has_strayed(),
            "lights": lights,
            "verdicts": verdicts,
        }


def _lit(scene: Scene | None, phrase: Link) -> dict[str, Any] | None:
    """None if the phrase does more than select, or if the reader's changes have taken its cells away."""
    (name, text), *others = (phrase.parameters or {}).items()
    with suppress(InputError):
        if scene and name in SELECTION and not others:
            return pin_option(scene.find(Pin.read(name, text)))
    return None


@cache
def article(guide: Guide) -> dict[str, Any]:
    """All of a guide's words. The answers stay here."""

    def described(step: GuideStep) -> dict[str, Any]:
        asked = step.question
        choices = [each.text for each in asked.options] if asked and not asked.typed else []
        return {
            "title": step.title,
            "words": step.words,
            "question": asked and asked.text,
            "choices": choices,
        }

    following = guide_after(guide)
    return {
        "opening": guide.opening.words,
        "steps": [*map(described, guide.steps)],
        "following": following and (following.slug, following.title),
    }
