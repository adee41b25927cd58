"""A visit: which control or handler an event goes to, and what stays of an entry that is refused."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers import FileError
from lcnn_viz.lessons.lesson import SHARE, Event, Lesson
from lcnn_viz.lessons.share import share_controls
from lcnn_viz.player.controls import Control, Download, button, note, row
from lcnn_viz.settings.files import account_of
from lcnn_viz.settings.link import Link
from lcnn_viz.visit.figures import EXPORTS, exported, with_selection
from lcnn_viz.visit.memory import PAGE, Memory, Refusal
from lcnn_viz.visit.reader import GuideReader
from lcnn_viz.visit.refusals import BOXES, Messages, reporting
from lcnn_viz.work.jobs import SharedJob

Outcome = Lesson | Link | Download | SharedJob[Download] | Sequence["Outcome"] | None
# Undo passes over these.
LOOKING = ("select", "pin", "present", "share", "tick", "next", "step", "unroll", "draft")
TYPING = ("edit", "stroke")  # Events that are meant to replace the student's values.
UNASKED = ("select", "tick", "step", "draft")  # Events that the page sends by itself.
FORGET = "forget"  # The name of its dialog.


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

    @property
    def on_screen(self) -> dict[str, str]:
        """What the browser's events are to name, as `on`. A control's events name its subject instead."""
        page = f"{self.guide.slug} {self.place}" if self.guide else self.memory.page
        with suppress(InputError):  # The scene's refusal says why.
            return {"page": page, "subject": self.lesson.subject}
        return {"page": page, "subject": ""}

    def handle(self, event: Event) -> None:
        with reporting(lambda message: self.memory.refused.update({PAGE: Refusal(None, message)})):
            match event := _well_formed(event):
                case {"type": "open", "link": link, "back": True}:
                    self.arrive(self.revisited(Link.parse(link)))
                case {"type": "open", "link": link, "clicked": True} if self.guide:
                    self.follow(Link.parse(link))
                case {"type": "open", "link": link, "clicked": True} if (
                    Link.parse(link).page == self.lesson.slug
                ):
                    self.arrive(self.lesson.completed(Link.parse(link)))
                case {"type": "open", "link": link}:
                    self.arrive(Link.parse(link))
                case {"type": "go", "page": page} if self.guide:
                    self.follow(Link(page))
                case {"type": "go", "page": page}:
                    self.arrive(Link(page))
                case {"type": "advance", "by": 1 | -1 as by} if self.guide:
                    self.advance(by)
                case {"type": "phrase", "step": int(step), "phrase": int(number)}:
                    self.follow_phrase(step, number)
                case {"type": "answer", "step": int(step), "given": str() | None as given} if (
                    0 <= step < len(self.steps)
                ):
                    self.answer(step, given)
                case {"type": "reset"} if self.guide:
                    self.reset()
                case {"type": "control", "name": name}:
                    controls = self._enabled()
                    if name in controls and not self._is_late(event, controls[name].subject):
                        self._operate(controls, name, event.get("value"))
                case {"type": "action", "name": name} | {"type": name}:
                    if name == "present" or not self._is_late(event, self.on_screen["subject"]):
                        self._attempt(self._player_control(name, event), event)
            self.drop_lost_pin()

    def _is_late(self, event: Event, subject: str) -> bool:
        """Whether what it was made on has gone."""
        return "on" in event and event["on"] != self.on_screen | {"subject": subject}

    def must_wait(self, event: Event) -> bool:
        """A selection or an export needs the scene that the browser has, which the server may have lost.
        After a link that is the link's scene, unless a draft stands in for it."""
        memory, is_export = self.memory, event.get("name") in EXPORTS
        if is_export or (event.get("kind") and (memory.drawn or memory.as_linked)):
            with reporting(lambda _: None):  # The view says why there is no scene.
                return bool(self.job().progress) and (is_export or memory.drawn or not self.lesson.draft())
        return False

    def controls(self, report: Callable[[str], object] = lambda _: None) -> dict[str, list[Control]]:
        """By their part of the page. Undo is always there, since a setting may not allow the others."""
        lesson, memory = self.lesson, self.memory
        can_undo = lesson.can_undo and (memory.last_step(lesson) or memory.refused)
        undo = button("Undo", self.undo, name="undo", disabled=not can_undo, repeats=True)
        forget = button("Forget my work", lambda: lesson.pick(FORGET, True), name="ask to forget")
        work = row(undo, forget, label="Your work", name="work")
        parts: dict[str, list[Control]] = {"sidebar": [], "above": [], "below": []}
        makers = lesson.sidebar, lesson.above, lesson.below, self._dialogs
        notice = None if self.question_notice else memory.notice
        messages = Messages(memory.refused, notice, self._enter, self._undo_noticed)
        for part, make in zip((*parts, "below"), makers, strict=True):
            with reporting(report), suppress(InputError):  # The scene's refusal says why.
                parts[part] += messages.among(make())
        parts["above"] += messages.left_over()
        parts["notation"] = [lesson.notation_switch()]
        if type(lesson).sidebar is not Lesson.sidebar:
            parts["sidebar"].append(work)
        parts["settings"] = []
        if self.guide:  # Its words have the sidebar's room, so the controls fold away.
            parts["settings"], parts["sidebar"] = parts["notation"] + parts["sidebar"], []
            parts["notation"] = []
        return parts

    def _undo_noticed(self) -> None:
        for step in self.memory.undo[-1:]:
            self.take_back(step)

    def _dialogs(self) -> Iterator[Control]:
        def forget() -> None:
            page, self.memory = self.link().page, Memory()
            self.arrive(Link(page, {}))

        kept = "This browser keeps your files, your answers and this tab's settings. Nobody else has them."
        forgetting = note(kept, "plain"), button("Forget them all", forget, name="forget all", primary=True)
        yield self.lesson.section("Forget my work?", lambda: forgetting, "dialog", FORGET)
        step = self.link() if self.guide else None
        yield self.lesson.section("Share", lambda: share_controls(self.lesson, step), "dialog", SHARE)

    def _player_control(self, name: str, event: Event) -> Control:
        """The player's events are taken as a control's are."""
        chooses = name == "pin" and event.get("kind") in self.lesson.choices
        undoable = chooses or name not in LOOKING
        alters = self.lesson.members() if name in TYPING else ()
        return Control(name, PAGE, partial(self._act, name), undoable=undoable, alters=alters)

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

    def _operate(self, controls: dict[str, Control], name: str, value: Any) -> None:
        """Once a box has taken its entry, those that were refused may fit. So sizes go in any order."""
        is_box = controls[name].kind in BOXES
        retrying = self._attempt(controls[name], value) and is_box
        while retrying:
            typed = [(box, each.entry) for box, each in self.memory.refused.items() if each.is_typed]
            retrying = any(self._enter(*each) for each in typed)
        if refused := self.memory.refused:  # A message goes with its control, or if that was set anew.
            now = self._enabled()
            for each in refused.keys() - {PAGE}:
                if each not in now or (not is_box and _differ(controls.get(each, now[each]), now[each])):
                    del refused[each]

    def _enabled(self) -> dict[str, Control]:
        everything = (each for part in self.controls().values() for top in part for each in top)
        return {each.name: each for each in everything if each.change and not each.looks.get("disabled")}

    def _enter(self, name: str, value: Any) -> bool:
        """Whether the control took the value. One that has gone, or is disabled, takes nothing."""
        control = self._enabled().get(name)
        return control is not None and self._attempt(control, value)

    def _follow(self, outcome: Outcome, control: Control) -> None:
        match outcome:
            case Lesson():
                self.accept(outcome, control)
            case Link():
                self.open(outcome)
            case Download():
                self.download = outcome
            case SharedJob():
                self.download = outcome.result
                self.making = None if self.download else outcome
            case [*several]:
                for each in several:
                    self._follow(each, control)

    def _attempt(self, control: Control, value: Any) -> bool:
        """A message stays until its control is used, or an example. The page's own goes with any change."""
        assert control.change
        old = self.lesson
        try:
            outcome = control.change(value)
            self._follow(outcome, control)
        except InputError as error:
            is_entry = control.name != PAGE and (control.kind in BOXES or isinstance(value, dict))
            account = account_of(error) if isinstance(error, FileError) else ()
            self.memory.refused[control.name] = Refusal(value if is_entry else None, str(error), account)
            return False
        if control.afresh:
            self.memory.refused = {}
        elif control.kind not in UNASKED:
            if outcome or control.kind in BOXES:
                self.memory.refused.pop(control.name, None)
            if isinstance(value, dict):  # A file takes the place of a refused one, by whichever box it came.
                refused = self.memory.refused.items()
                self.memory.refused = {
                    name: each for name, each in refused if not isinstance(each.entry, dict)
                }
            if old.for_link() != self.lesson.for_link():
                self.memory.refused.pop(PAGE, None)
        return True


def _well_formed(sent: Any) -> Any:
    r"""A browser's text may hold half an emoji, which no link or file can.

    >>> _well_formed({"value": ["cat \ud83d"]})
    {'value': ['cat �']}
    """
    match sent:
        case str():
            return (
                sent if sent.isascii() else sent.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            )
        case list():
            return [_well_formed(each) for each in sent]
        case dict():
            return {name: _well_formed(each) for name, each in sent.items()}
    return sent


def _differ(before: Control, after: Control) -> bool:
    return (before.value_in_use, before.subject) != (after.value_in_use, after.subject)
