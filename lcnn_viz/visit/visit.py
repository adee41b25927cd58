"""A visit: which control or handler an event goes to, and what stays of an entry that is refused."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers import FileError
from lcnn_viz.lessons.lesson import Event, Lesson
from lcnn_viz.lessons.share import share_controls
from lcnn_viz.player.controls import Control, Download, button, note, row
from lcnn_viz.settings.files import account_of
from lcnn_viz.settings.link import Link
from lcnn_viz.visit.figures import EXPORTS, exported, with_selection
from lcnn_viz.visit.memory import Memory, Refusal
from lcnn_viz.visit.reader import GuideReader
from lcnn_viz.visit.refusals import BOXES, reporting, with_refusals
from lcnn_viz.work.jobs import SharedJob

Outcome = Lesson | Link | Download | SharedJob[Download] | Sequence["Outcome"] | None
PAGE = ""  # Stands for the control when a refusal has none.
LOOKING = ("select", "pin", "present", "share", "tick", "next", "step")  # Events that Undo passes over.
FORGET = "Forget my work"


class Visit(GuideReader):
    """
    >>> visit = Visit(Memory())
    >>> visit.handle({"type": "open", "link": "windows?shape=6,7&filter=2,3"})
    >>> visit.handle({"type": "control", "name": "Stride, axis 2", "value": "2"})
    >>> visit.lesson.link().query
    'shape=6,7&filter=2,3&stride=1,2'
    """

    download: Download | None = None
    # A file that is not ready. Its event is sent again until it is.
    making: SharedJob[Download] | None = None

    def handle(self, event: Event) -> None:
        with reporting(lambda message: self.memory.refused.update({PAGE: Refusal(None, message)})):
            match event:
                case {"type": "open", "link": link}:
                    self.arrive(Link.parse(link))
                case {"type": "go", "page": page}:
                    self.arrive(Link(page))
                case {"type": "advance", "by": 1 | -1 as by} if self.guide:
                    self.advance(by)
                case {"type": "phrase", "step": int(step), "phrase": int(number)}:
                    self.follow_phrase(step, number)
                case {"type": "answer", "step": int(step), "given": str() | None as given}:
                    self.answer(step, given)
                case {"type": "control", "name": name}:
                    self._operate(name, event.get("value"))
                case {"type": "action", "name": name} | {"type": name}:
                    chooses = name == "pin" and event.get("kind") in self.lesson.choices
                    self._attempt(PAGE, lambda: self._act(name, event), chooses or name not in LOOKING)
            self.drop_lost_pin()

    def must_wait(self, event: Event) -> bool:
        """A selection or an export needs the scene that the browser has, which the server may have lost."""
        if (event.get("kind") and self.memory.drawn) or event.get("name") in EXPORTS:
            with reporting(lambda _: None):  # The view says why there is no scene.
                return bool(self.job().progress)
        return False

    def controls(self, report: Callable[[str], object] = lambda _: None) -> dict[str, list[Control]]:
        """By their part of the page. Undo is always there, since a setting may not allow the others."""
        lesson, memory = self.lesson, self.memory
        undo = button("Undo", self.undo, disabled=not (memory.last_step(lesson) or memory.refused))
        own = row(undo, button(FORGET, lambda: lesson.pick(f"{FORGET}?", True)), label="Your work")
        parts: dict[str, list[Control]] = {"sidebar": [], "above": [], "below": []}
        makers = lesson.sidebar, lesson.above, lesson.below, self._dialogs
        for part, make in zip((*parts, "below"), makers, strict=True):
            with reporting(report), suppress(InputError):  # The scene's refusal says why.
                parts[part] += with_refusals(make(), memory.refused, self._enter)
        parts["notation"] = [lesson.notation_switch()]
        if type(lesson).sidebar is not Lesson.sidebar:
            parts["sidebar"].append(own)
        parts["settings"] = []
        if self.guide:  # Its words have the sidebar's room, so the controls fold away.
            parts["settings"], parts["sidebar"] = parts["notation"] + parts["sidebar"], []
            parts["notation"] = []
        return parts

    def _dialogs(self) -> Iterator[Control]:
        def forget() -> None:
            page, self.memory = self.link().page, Memory()
            self.arrive(Link(page, {}))

        kept = "This browser keeps your files, your answers and this tab's settings. Nobody else has them."
        forgetting = note(kept, "plain"), button("Forget them all", forget, primary=True)
        yield self.lesson.section(f"{FORGET}?", lambda: forgetting, "dialog")
        step = self.link() if self.guide else None
        yield self.lesson.section("Share", lambda: share_controls(self.lesson, step), "dialog")

    def _act(self, name: str, event: Event) -> Outcome:
        scene = self.scene()
        event = with_selection(scene, event)
        if scene and name in EXPORTS:
            return [
                self.lesson.on_export(event),
                exported(scene, event, f"lcnn-{self.lesson.slug or 'start'}"),
            ]
        handler: Callable[[Event], Outcome] | None = getattr(self.lesson, f"on_{name}", None)
        return handler(event) if handler else None

    def _operate(self, name: str, value: Any) -> None:
        """Once a box has taken its entry, those that were refused may fit. So sizes go in any order."""
        retrying = self._enter(name, value) in BOXES
        while retrying:
            typed = [(box, each.entry) for box, each in self.memory.refused.items() if each.is_typed]
            retrying = any(self._enter(*each) for each in typed)
        if refused := self.memory.refused:
            for gone in refused.keys() - {PAGE, *self._enabled()}:
                del refused[gone]

    def _enabled(self) -> dict[str, Control]:
        everything = (each for part in self.controls().values() for top in part for each in top)
        return {each.name: each for each in everything if each.change and not each.looks.get("disabled")}

    def _enter(self, name: str, value: Any) -> str | None:
        """The control's kind, if it took the value. One that has gone, or is disabled, takes nothing."""
        if not (control := self._enabled().get(name)) or not control.change:
            return None
        entry = value if control.kind in BOXES or isinstance(value, dict) else None
        taken = self._attempt(name, partial(control.change, value), control.undoable, entry)
        return control.kind if taken else None

    def _follow(self, outcome: Outcome, undoable: bool) -> None:
        match outcome:
            case Lesson():
                self.accept(outcome, undoable)
            case Link():
                self.open(outcome)
            case Download():
                self.download = outcome
            case SharedJob():
                self.download = outcome.result
                self.making = None if self.download else outcome
            case [*several]:
                for each in several:
                    self._follow(each, undoable)

    def _attempt(self, name: str, change: Callable[[], Outcome], undoable: bool, entry: Any = None) -> bool:
        try:
            outcome, old = change(), self.lesson
            self._follow(outcome, undoable)
        except InputError as error:
            account = account_of(error) if isinstance(error, FileError) else ()
            self.memory.refused[name] = Refusal(entry, str(error), account)
            return False
        if outcome or isinstance(entry, str):
            self.memory.refused.pop(name, None)
        if old.for_link() != self.lesson.for_link():
            still = self.memory.refused.items() if isinstance(entry, str) else ()
            self.memory.refused = {box: each for box, each in still if each.is_typed}
        return True
