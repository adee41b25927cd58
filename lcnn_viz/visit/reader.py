"""Reading a guide. Each step opens its link, while the student's own settings wait aside."""

from contextlib import suppress
from functools import cache
from typing import Any

from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.catalogue import GUIDES
from lcnn_viz.lessons.guides.guide import SELECTION, Guide, Step, amended
from lcnn_viz.player import Scene
from lcnn_viz.player.html import pin_option
from lcnn_viz.settings.link import Link
from lcnn_viz.settings.pin import Pin
from lcnn_viz.visit.state import State


class GuideReader(State):
    @property
    def guide(self) -> Guide | None:
        return GUIDES.get(self.memory.bookmark.guide) if self.memory.aside is not None else None

    @property
    def steps(self) -> list[Step]:
        return self.guide.steps if self.guide else []

    @property
    def place(self) -> int:
        """The step's index. The file may have been shortened since it was noted."""
        return max(0, min(self.memory.bookmark.step, len(self.steps) - 1))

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
            self.memory = self.memory.for_guide(link.page)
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

    def advance(self, by: int) -> None:
        """A clicker's press. Going back never shows an answer."""
        place, beat = self.place, self.memory.bookmark.beat + by
        if 0 <= beat < self.steps[place].beats:
            self._turn_to(place, beat)
        elif 0 <= place + by < len(self.steps):
            self._turn_to(place + by, 0)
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
        self.memory.bookmark.answers[str(place)] = given and given[:200]

    def _turn_to(self, place: int, beat: int, carries_on: bool = True) -> None:
        """Steps that build on one link keep what the reader did to it, but for what they vary."""
        step, present, memory = self.steps[place], self.lesson.mode.present, self.memory
        link, origin = step.link_at(beat), self.steps[self.place].origin
        memory.left = {**memory.left, str(origin): self.lesson.link().address("")} if carries_on else {}
        if not carries_on or origin != step.origin:
            self.memory = memory = memory.for_guide(memory.bookmark.guide)
        if (left := memory.left.get(str(step.origin))) is not None and Link.parse(left).page == link.page:
            chain = [each for each in self.steps if each.origin == step.origin]
            changes = [each.varied for each in chain]
            changes += [frozenset(phrase.link.parameters or {}) for each in chain for phrase in each.phrases]
            varied = {name: (link.parameters or {}).get(name, "") for name in SELECTION.union(*changes)}
            link = amended(Link.parse(left), varied)
        self.open(amended(link, {"present": "1" if present else ""}))
        memory.undo, memory.bookmark = [], memory.bookmark._replace(step=place, beat=beat)

    def reading(self, scene: Scene | None) -> dict[str, Any]:
        """Where the reader is, what each phrase of the step lights, and how each answer fared."""
        _, _, beat, answers = self.memory.bookmark
        verdicts = {
            n: {"given": answers[str(n)], **vars(step.question.verdict(answers[str(n)]))}
            for n, step in enumerate(self.steps)
            if step.question and str(n) in answers
        }
        lights = [_lit(scene, phrase.link) for phrase in self.steps[self.place].phrases]
        return {"lesson": self.lesson.slug, "step": self.place, "beat": beat} | {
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

    def described(step: Step) -> dict[str, Any]:
        asked = step.question
        choices = [each.text for each in asked.options] if asked and not asked.typed else []
        return {
            "title": step.title,
            "words": step.words,
            "question": asked and asked.text,
            "choices": choices,
        }

    return {"opening": guide.opening[0], "steps": [*map(described, guide.steps)]}
